//! Knowledge about programs, kept as tables, and the one reader that applies it to an argument list.

mod abilities;
pub(crate) mod git;
mod usage;
mod wrappers;

pub use abilities::performs;
pub(crate) use abilities::{Writes, installs, package_name, writes};
use twiceshy_core::effect::{Flag, Operand, Run};
use twiceshy_core::text::listed;
use usage::*;
pub(crate) use wrappers::{Wrapped, unwrap};

/// Reads a program and its arguments, so that every spelling of one command gives the same `Run`.
pub(crate) fn read(words: &[&str], settings: &[String]) -> Run {
    let mut reader = Reader::new(words.first().copied().unwrap_or_default());
    let mut rest = words.iter().skip(1).copied();
    let mut maybe_value = false;
    while let Some(word) = rest.next() {
        if word == "--" {
            rest.by_ref().for_each(|word| reader.operand(word, false));
        } else if word.len() > 1 && word.starts_with('-') {
            maybe_value = reader.flag(word, &mut rest);
        } else if reader.command == "cargo" && word.starts_with('+') {
            reader.push_flag(word, None);
        } else {
            reader.operand(word, std::mem::take(&mut maybe_value));
        }
    }
    reader.finish(settings)
}

/// `/usr/bin/NPM.cmd` and `npm@10` are `npm`.
pub(crate) fn program_name(written: &str) -> String {
    let name = written.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let name = name.split('@').next().unwrap_or_default();
    [".exe", ".cmd", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name).to_owned()
}

/// The program without its version or alias: `pip3.12` is `pip`, and `egrep` is `grep`.
pub fn family(program: &str) -> &str {
    let bare = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let bare = if bare.len() < 2 || listed("base64 pm2 sha256 md5 s3 ec2 k6", program) { program } else { bare };
    // A search for the bare name turns most programs away at a tenth of the cost.
    let aliases = if PROGRAM_ALIASES.contains(bare) { PROGRAM_ALIASES } else { "" };
    pairs(aliases).find(|&(alias, _)| alias == bare).map_or(bare, |(_, family)| family)
}

/// Whether a rule that names `wanted` means `program`. `python3` means `python3.12`, but not `python`.
pub(crate) fn is_program(program: &str, wanted: &str) -> bool {
    family(program) == wanted
        || program
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && family(program) == family(wanted))
}

/// How many operands the subcommand takes up, if the run starts with it. `*` stands for any one word.
pub(crate) fn subcommand_length<'a>(run: &Run, subcommand: impl Iterator<Item = &'a str>) -> Option<usize> {
    let mut at = 0;
    for word in subcommand {
        while run.operands.get(at).is_some_and(|operand| operand.maybe_value && operand.text != word) {
            at += 1;
        }
        run.operands.get(at).filter(|operand| word == "*" || operand.text == word)?;
        at += 1;
    }
    Some(at)
}

pub(crate) fn message_files(run: &Run) -> Vec<String> {
    flag_values(run, MESSAGE_FILE_FLAGS)
}

fn flag_values(run: &Run, flags: &str) -> Vec<String> {
    let flags = run.flags.iter().filter(|flag| listed(MESSAGE_PROGRAMS, &run.program) && listed(flags, &flag.name));
    flags.filter_map(|flag| flag.value.clone()).collect()
}

fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split_ascii_whitespace().filter_map(|pair| pair.split_once('='))
}

struct Reader {
    run: Run,
    /// The program's family and the operands so far, while they may still be a subcommand.
    command: String,
    /// The most specific last.
    usages: Vec<&'static Usage>,
}

impl Reader {
    fn new(written: &str) -> Self {
        let program = program_name(written);
        let mut reader =
            Self { command: family(&program).to_owned(), run: Run { program, ..Run::default() }, usages: Vec::new() };
        reader.find_usage();
        reader
    }

    fn find_usage(&mut self) {
        self.usages.extend(USAGES.iter().find(|usage| usage.command == self.command));
    }

    fn operand(&mut self, word: &str, maybe_value: bool) {
        self.run.operands.push(Operand { text: word.to_owned(), maybe_value });
        if self.run.operands.len() > 3 {
            return;
        }
        let program = family(&self.run.program);
        for &(_, spelling, canonical) in SUBCOMMAND_ALIASES.iter().filter(|alias| alias.0 == program) {
            if self.run.words().eq(spelling.split(' ')) {
                let operands =
                    canonical.split_whitespace().map(|text| Operand { text: text.to_owned(), maybe_value: false });
                self.run.operands = operands.collect();
            }
        }
        self.command = [program].into_iter().chain(self.run.words()).collect::<Vec<_>>().join(" ");
        self.find_usage();
    }

    fn synonym<'a>(&self, flag: &'a str) -> Option<&'a str> {
        self.usages.iter().rev().find_map(|usage| pairs(usage.synonyms).find(|pair| pair.0 == flag)).map(|pair| pair.1)
    }

    fn takes_value(&self, canonical: &str) -> bool {
        self.usages.iter().any(|usage| listed(usage.valued, canonical))
    }

    /// Returns whether the next word may be this flag's value, for all that is known.
    fn flag<'a>(&mut self, word: &str, rest: &mut impl Iterator<Item = &'a str>) -> bool {
        let is_long = word.starts_with("--")
            || listed(ONE_DASH_PROGRAMS, family(&self.run.program))
            || word[1..].bytes().all(|byte| byte.is_ascii_digit());
        if is_long {
            let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let canonical = self.synonym(name).unwrap_or(name);
            let value = value.or_else(|| self.takes_value(canonical).then(|| rest.next()).flatten());
            self.push_flag(canonical, value);
            return value.is_none() && self.usages.is_empty();
        }
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let canonical = self.synonym(&name).unwrap_or(&name);
            let attached = &word[at + letter.len_utf8()..];
            if self.takes_value(canonical) {
                self.push_flag(
                    canonical,
                    if attached.is_empty() { rest.next() } else { Some(attached.trim_start_matches('=')) },
                );
                return false;
            }
            self.push_flag(canonical, None);
            let has_suffix = listed(SUFFIXED_FLAGS, canonical) && !attached.starts_with('e');
            if has_suffix || !attached.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                break;
            }
        }
        self.usages.is_empty()
    }

    /// One spelling may stand for several flags: `-D` is `--delete,--force`.
    fn push_flag(&mut self, names: &str, value: Option<&str>) {
        self.run
            .flags
            .extend(names.split(',').map(|name| Flag { name: name.to_owned(), value: value.map(str::to_owned) }));
    }

    fn finish(mut self, settings: &[String]) -> Run {
        for equivalent in EQUIVALENTS.iter().filter(|equivalent| equivalent.applies(&self.command, &self.run)) {
            let mut said = self.run.words().chain(self.run.values("-c")).chain(settings.iter().map(String::as_str));
            if said.any(|word| equivalent.is_written(word)) {
                drop(said);
                self.run.flags.push(Flag { name: equivalent.means.to_owned(), value: None });
                break;
            }
        }
        self.run.messages = flag_values(&self.run, MESSAGE_FLAGS);
        self.run
    }
}

impl Equivalent {
    fn applies(&self, command: &str, run: &Run) -> bool {
        command.strip_prefix(self.command).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            && !self.unless.split_whitespace().any(|flag| run.has(flag))
    }

    fn is_written(&self, word: &str) -> bool {
        match self.written.strip_suffix('…') {
            Some(prefix) => word.len() > prefix.len() && word.starts_with(prefix),
            None => listed(self.written, word),
        }
    }
}

/// Whether `operand` is only another way of writing one of the run's flags, as `.` is for `git add --all`.
pub(crate) fn stands_for_flag(run: &Run, operand: &str) -> bool {
    let command = format!("{} {}", run.program, run.words().next().unwrap_or_default());
    EQUIVALENTS.iter().any(|equivalent| {
        equivalent.applies(&command, run) && !equivalent.written.ends_with('…') && equivalent.is_written(operand)
    })
}

/// How many of a rule's words are the subcommand.
pub(crate) fn subcommand_words(words: &[String]) -> usize {
    words.iter().position(|word| listed(LAST_SUBCOMMANDS, word)).map_or(words.len(), |last| last + 1)
}
