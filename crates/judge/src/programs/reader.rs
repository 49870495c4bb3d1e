//! Reads a program's arguments, so that every spelling of one command gives the same `Run`.

use twiceshy_core::effect::{Flag, Operand, Run};

use super::implied_flags::implied_flag;
use super::messages::inline_messages;
use super::names::{family, program_name};
use crate::data::programs::{ONE_DASH_PROGRAMS, SUBCOMMAND_ALIASES, SUFFIXED_FLAGS};
use crate::data::{List, generated};

const MAX_SUBCOMMAND_WORDS: usize = 3;

static USAGES: &[Usage] = generated!("flags");

/// The flags of one command in `data/flags.txt`.
struct Usage {
    /// A program, or a program and its subcommand.
    command: &'static str,
    /// Flags that take a value, under their canonical names.
    valued_flags: List,
    /// Those of them that take a second value, as `jq --arg NAME VALUE` does.
    paired_flags: List,
    /// Each entry is `spelling=canonical`.
    synonyms: List,
}

/// `words` start with the program. `settings` are its variables, as `NAME=value`.
pub(crate) fn read(words: &[&str], settings: &[String]) -> Run {
    let mut reader = Reader::new(words.first().copied().unwrap_or_default());
    let mut rest = words.iter().skip(1).copied();
    let mut maybe_value = false;
    while let Some(word) = rest.next() {
        if word == "--" {
            rest.by_ref().for_each(|word| reader.operand(word, false));
        } else if word.len() > 1 && word.starts_with('-') {
            let has_value = reader.flag(word, &mut rest);
            // Of a program that is not in the table, any flag may take the next word as its value.
            maybe_value = !has_value && reader.usages.is_empty();
        } else if reader.command == "cargo" && word.starts_with('+') {
            // The toolchain in `cargo +nightly build` is no subcommand.
            reader.push_flag(word, None);
        } else {
            reader.operand(word, std::mem::take(&mut maybe_value));
        }
    }
    reader.finish(settings)
}

struct Reader {
    run: Run,
    /// The program's family and the operands so far, while they may still be a subcommand.
    command: String,
    /// The usages of the program and of its subcommands so far, the most specific last.
    usages: Vec<&'static Usage>,
}

impl Reader {
    fn new(written: &str) -> Self {
        let program = program_name(written);
        let command = family(&program).to_owned();
        let mut reader =
            Self { command, run: Run { program, written: written.to_owned(), ..Run::default() }, usages: Vec::new() };
        reader.find_usage();
        reader
    }

    fn find_usage(&mut self) {
        self.usages.extend(USAGES.iter().filter(|usage| usage.command == self.command));
    }

    fn operand(&mut self, word: &str, maybe_value: bool) {
        self.run.operands.push(Operand { text: word.to_owned(), maybe_value });
        if self.run.operands.len() > MAX_SUBCOMMAND_WORDS {
            return;
        }
        let program = family(&self.run.program);
        for (alias, canonical) in SUBCOMMAND_ALIASES.iter().filter(|(alias, _)| alias.starts_with(program)) {
            if alias.split(' ').eq([program].into_iter().chain(self.run.words())) {
                let operand = |text: &str| Operand { text: text.to_owned(), maybe_value: false };
                self.run.operands = canonical.split_whitespace().map(operand).collect();
            }
        }
        self.command = [program].into_iter().chain(self.run.words()).collect::<Vec<_>>().join(" ");
        self.find_usage();
    }

    /// Reads one word that starts with a dash. Returns whether it came with a value.
    fn flag<'a>(&mut self, word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        let is_one_flag = word.starts_with("--")
            || ONE_DASH_PROGRAMS.has(family(&self.run.program))
            || word[1..].bytes().all(|byte| byte.is_ascii_digit());
        if is_one_flag { self.long_flag(word, rest) } else { self.short_flags(word, rest) }
    }

    fn long_flag<'a>(&mut self, word: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        let (name, mut value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let canonical = self.canonical(name);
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
        if let Some(flag) = implied_flag(&self.command, &self.run, settings) {
            self.push_flag(flag, None);
        }
        self.run.variables = settings.to_vec();
        self.run.messages = inline_messages(&self.run);
        self.run
    }
}
