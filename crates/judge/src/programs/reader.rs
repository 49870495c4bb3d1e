//! Reads a program's arguments, so that every spelling of one command gives the same `Run`.

use twiceshy_core::effect::{Flag, Operand, Run};

use super::cmdlets::{is_cmdlet, is_named_like_one};
use super::implied_flags::implied_flags;
use super::messages::inline_messages;
use super::names::{family, program_name};
use super::packages::is_script_shorthand;
use crate::data::programs::{
    ABBREVIATING_PROGRAMS, COMMON_SUBCOMMANDS, DEFAULT_SUBCOMMANDS, ONE_DASH_PROGRAMS, SUBCOMMAND_ALIASES,
    SUFFIXED_FLAGS,
};
use crate::data::{List, generated};

const MAX_SUBCOMMAND_WORDS: usize = 4;
const RUN: &str = "run";
/// Shorter than `--ab`, the start of a flag is too likely to fit one that the table lacks.
const MIN_ABBREVIATION: usize = 4;

static USAGES: &[Usage] = generated!("flags");

/// The flags of one command in `data/flags.txt`.
struct Usage {
    /// A program, or a program and its subcommand.
    command: &'static str,
    /// Every flag in every spelling.
    spellings: List,
    /// Flags that take a value, under their canonical names.
    valued_flags: List,
    /// Those of them that take a second value, as `jq --arg NAME VALUE` does.
    paired_flags: List,
    /// Each entry is `spelling=canonical`.
    synonyms: List,
}

/// Reads the words of a rule. They start with the program, and `settings` are variables, as `NAME=value`.
pub(crate) fn read(words: &[&str], settings: &[String]) -> Run {
    Reader::of(words).finish(settings)
}

/// Like `read`, for a command that is really run. A rule on `yarn` is about all of yarn, but the command installs.
pub(crate) fn read_call(words: &[&str], settings: &[String]) -> Run {
    let reader = Reader::of(words);
    let dropped_run = reader.dropped_run;
    let mut run = reader.finish(settings);
    if dropped_run {
        // As a word that may be skipped, it lets both `bun run` and `bun verify` match `bun run verify`.
        run.operands.insert(0, Operand { text: RUN.to_owned(), maybe_value: true });
    }
    if run.operands.is_empty() && !["--help", "-h", "--version", "-v"].iter().any(|flag| run.has(flag)) {
        let default = DEFAULT_SUBCOMMANDS.iter().find(|(program, _)| *program == family(&run.program));
        run.operands.extend(default.map(|(_, word)| Operand { text: (*word).to_owned(), maybe_value: false }));
    }
    run
}

struct Reader {
    run: Run,
    /// The program's family and the operands so far, while they may still be a subcommand.
    command: String,
    /// The usages of the program and of its subcommands so far, the most specific last.
    usages: Vec<&'static Usage>,
    /// The command has a `run` that it would mean the same without.
    dropped_run: bool,
}

impl Reader {
    fn of(words: &[&str]) -> Self {
        let written = words.first().copied().unwrap_or_default();
        let run = Run { program: program_name(written), written: written.to_owned(), ..Run::default() };
        let mut reader = Self { command: family(&run.program).to_owned(), run, usages: Vec::new(), dropped_run: false };
        reader.find_usage();
        let mut rest = words.iter().skip(1).copied();
        let mut maybe_value = false;
        while let Some(word) = rest.next() {
            if word == "--" {
                rest.by_ref().for_each(|word| reader.operand(word, false));
            } else if word.len() > 1 && word.starts_with('-') {
                // A flag that is not in the table may take the next word as its value.
                maybe_value = !reader.flag(word, &mut rest) && !reader.knows_last_flag();
            } else if reader.command == "cargo" && word.starts_with('+') {
                // The toolchain in `cargo +nightly build` is no subcommand.
                reader.push_flag(word, None);
            } else {
                reader.operand(word, std::mem::take(&mut maybe_value));
            }
        }
        reader
    }

    fn find_usage(&mut self) {
        self.usages.extend(USAGES.iter().filter(|usage| usage.command == self.command));
    }

    fn knows_last_flag(&self) -> bool {
        self.run.flags.last().is_some_and(|flag| self.usages.iter().any(|usage| usage.spellings.has(&flag.name)))
    }

    fn operand(&mut self, word: &str, maybe_value: bool) {
        if self.run.operands.len() >= MAX_SUBCOMMAND_WORDS {
            return self.run.operands.push(Operand { text: word.to_owned(), maybe_value });
        }
        let is_script = self.makes_run_optional(word);
        if is_script {
            self.run.operands.retain(|operand| operand.maybe_value);
            self.command.truncate(self.command.len() - RUN.len() - 1);
            self.dropped_run = true;
        }
        let command = format!("{} {word}", self.command);
        let maybe_value = maybe_value && !is_script && !is_subcommand(&command, word);
        self.run.operands.push(Operand { text: word.to_owned(), maybe_value });
        if maybe_value {
            return;
        }
        self.command = command;
        if let Some((_, canonical)) = SUBCOMMAND_ALIASES.iter().find(|(alias, _)| *alias == self.command) {
            let operand = |text: &str| Operand { text: text.to_owned(), maybe_value: false };
            self.run.operands = canonical.split_whitespace().map(operand).collect();
            self.command = format!("{} {canonical}", family(&self.run.program)).trim_end().to_owned();
        }
        self.find_usage();
    }

    /// Whether the words so far are like `bun run`, and `bun WORD` would run the same script.
    fn makes_run_optional(&self, word: &str) -> bool {
        let program = self.command.strip_suffix(RUN).and_then(|rest| rest.strip_suffix(' '));
        !self.dropped_run && word != "*" && program.is_some_and(|program| is_script_shorthand(program, word))
    }

    /// Reads one word that starts with a dash. Returns whether it came with a value.
    fn flag<'a>(&mut self, word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        if is_named_like_one(&self.run.written) && !is_cmdlet(&self.run.program) {
            return self.parameter_of_unknown_cmdlet(word);
        }
        let is_one_flag = word.starts_with("--")
            || ONE_DASH_PROGRAMS.has(family(&self.run.program))
            || ONE_DASH_PROGRAMS.has(&self.run.program)
            || is_cmdlet(&self.run.program)
            || word[1..].bytes().all(|byte| byte.is_ascii_digit());
        if is_one_flag { self.long_flag(word, rest) } else { self.short_flags(word, rest) }
    }

    /// PowerShell ignores case. A switch that is turned off, as in `-Force:$false`, is left out.
    fn parameter_of_unknown_cmdlet(&mut self, word: &str) -> bool {
        let (name, value) = word.split_once(':').map_or((word, None), |(name, value)| (name, Some(value)));
        if value != Some("False") {
            self.push_flag(&name.to_lowercase(), value);
        }
        value.is_some()
    }

    fn long_flag<'a>(&mut self, word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        let (name, mut value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let canonical = self.canonical(self.unabbreviated(name).unwrap_or(name));
        if value.is_none() && self.takes_value(canonical) {
            value = rest.next();
        }
        self.push_flag(canonical, value);
        if self.usages.iter().any(|usage| usage.paired_flags.has(canonical)) {
            self.push_flag(canonical, rest.next());
        }
        value.is_some()
    }

    /// Reads a cluster such as `-rf` or `-am"text"`, in which each letter is a flag until one takes a value.
    fn short_flags<'a>(&mut self, word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let canonical = self.canonical(&name);
            let attached = &word[at + letter.len_utf8()..];
            if self.takes_value(canonical) {
                let value = if attached.is_empty() { rest.next() } else { Some(attached.trim_start_matches('=')) };
                self.push_flag(canonical, value);
                return true;
            }
            self.push_flag(canonical, None);
            // Whoever writes `sed -ie` means `-i -e`.
            let has_suffix = SUFFIXED_FLAGS.has(canonical) && !attached.starts_with('e');
            if has_suffix || !attached.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                break;
            }
        }
        false
    }

    /// The one flag that starts with `start`, in a program that takes `--no-verif` for `--no-verify`.
    fn unabbreviated(&self, start: &str) -> Option<&'static str> {
        if start.len() < MIN_ABBREVIATION || !ABBREVIATING_PROGRAMS.has(family(&self.run.program)) {
            return None;
        }
        // git's own options cannot be shortened, only those of its subcommands.
        let usages = self.usages.iter().filter(|usage| usage.command != "git");
        let spellings = usages.flat_map(|usage| usage.spellings.if_it_mentions(start).iter());
        let mut fitting = spellings.filter(|spelling| spelling.starts_with(start));
        let first = fitting.next()?;
        fitting.all(|other| other == first).then_some(first)
    }

    fn canonical<'a>(&self, flag: &'a str) -> &'a str {
        let synonyms = self.usages.iter().rev().flat_map(|usage| usage.synonyms.if_it_mentions(flag).iter());
        let mut pairs = synonyms.filter_map(|synonym| synonym.split_once('='));
        pairs.find(|(spelling, _)| *spelling == flag).map_or(flag, |(_, canonical)| canonical)
    }

    fn takes_value(&self, canonical: &str) -> bool {
        self.usages.iter().any(|usage| usage.valued_flags.has(canonical))
    }

    /// One spelling may stand for several flags: `-D` is `--delete,--force`.
    fn push_flag(&mut self, names: &str, value: Option<&str>) {
        let flag = |name: &str| Flag { name: name.to_owned(), value: value.map(str::to_owned) };
        self.run.flags.extend(names.split(',').map(flag));
    }

    fn finish(mut self, settings: &[String]) -> Run {
        for flag in implied_flags(&self.command, &self.run, settings) {
            self.push_flag(flag, None);
        }
        self.run.variables = settings.to_vec();
        self.run.messages = inline_messages(&self.run);
        self.run
    }
}

/// Whether `word`, with which `command` ends, is known as a subcommand, and so is no flag's value.
fn is_subcommand(command: &str, word: &str) -> bool {
    let starts_with_it =
        |known: &str| known.strip_prefix(command).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    COMMON_SUBCOMMANDS.has(word)
        || USAGES.iter().any(|usage| starts_with_it(usage.command))
        || SUBCOMMAND_ALIASES.iter().any(|(alias, _)| starts_with_it(alias))
}
