//! Reads the command line that `cmd /c` is given.

use std::ops::Range;

use super::limits::{MAX_SCRIPT_BYTES, PastLimit};
use super::state::{Flow, Outcome, Shell, Word};
use super::walk::remember;
use crate::data::programs::{CMD_COMMANDS, CMD_SWITCHES};

const OPERATORS: [&str; 12] = ["&&", "||", "2>&1", "1>&2", "2>>", "2>", ">>", ">", "<", "&", "|", "\n"];

/// One command, up to the operator that ends it.
#[derive(Default)]
struct Command {
    words: Vec<Word>,
    /// Each is an operator and its file.
    redirects: Vec<(&'static str, Word)>,
    ending: &'static str,
}

impl Shell<'_> {
    pub(super) fn child_cmd(&mut self, arguments: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        // Git Bash needs `//c`.
        let starts_line = |word: &Word| matches!(&*word.text.to_ascii_lowercase(), "/c" | "//c" | "/k");
        let words = arguments.iter().position(starts_line).map_or(&[][..], |at| &arguments[at + 1..]);
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::default()) };
        let requoted = |word: &Word| match words.len() > 1 && word.text.contains(' ') {
            true => format!("\"{}\"", word.text),
            false => word.text.clone(),
        };
        let line = words.iter().map(requoted).collect::<Vec<_>>().join(" ");
        if line.len() > MAX_SCRIPT_BYTES {
            return Err(PastLimit::Size);
        }
        let (mut inner, mut succeeded) = (flow.clone(), Vec::new());
        for command in commands(&line, &(first.span.start..last.span.end)) {
            let mark = self.mark();
            remember(&mut succeeded, &self.cmd_command(&command, &inner)?);
            let feed = (command.ending == "|").then(|| self.pipe(mark, &inner));
            if !matches!(command.ending, "&&" | "") {
                succeeded.clear();
            }
            inner = Flow { feed, stdin: None, after: [&flow.after[..], &succeeded].concat(), wrapper: flow.wrapper };
        }
        Ok(Outcome { succeeded, ..Outcome::default() })
    }

    /// Returns the runs that must have succeeded if the command did.
    fn cmd_command(&mut self, command: &Command, flow: &Flow) -> Result<Vec<usize>, PastLimit> {
        let is = |word: &Word, keyword: &str| word.text.eq_ignore_ascii_case(keyword);
        let mut words = &command.words[..];
        loop {
            words = match words {
                [first, rest @ ..] if is(first, "call") => rest,
                [first, exist, _, rest @ ..] if is(first, "if") && is(exist, "exist") => rest,
                [first, not, exist, _, rest @ ..] if is(first, "if") && is(not, "not") && is(exist, "exist") => rest,
                [first, setting] if is(first, "set") && setting.text.contains('=') => {
                    self.state.environment.set(&setting.text);
                    return Ok(Vec::new());
                }
                _ => break,
            };
        }
        let mark = self.mark();
        let mut outcome = self.exec(&as_posix(words), &[], flow)?;
        for (operator, file) in command.redirects.iter().filter(|(operator, _)| *operator != "<") {
            let takes_stdout = operator.starts_with('>');
            if takes_stdout {
                self.divert(mark);
            }
            if let Some(path) = self.resolve(file).filter(|_| !is(file, "nul")) {
                let text = outcome.stdout.take_if(|_| takes_stdout);
                self.write(path, text, outcome.is_partial, operator.ends_with(">>"), &file.span);
            }
        }
        Ok(outcome.succeeded)
    }
}

/// `rd /s /q a` as `rm -r -f a`.
fn as_posix(words: &[Word]) -> Vec<Word> {
    let listed = |table: &[(&str, &'static str)], word: &Word| {
        table
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(&word.text))
            .map(|(_, text)| Word::known(*text, &word.span))
    };
    let Some(program) = words.first().and_then(|name| listed(CMD_COMMANDS, name)) else { return words.to_vec() };
    let argument = |word: &Word| match word.text.len() == 2 && word.text.starts_with('/') {
        true => listed(CMD_SWITCHES, word),
        false => Some(word.clone()),
    };
    [program].into_iter().chain(words[1..].iter().filter_map(argument)).collect()
}

fn commands(mut rest: &str, span: &Range<usize>) -> Vec<Command> {
    let (mut commands, mut command, mut redirect) = (Vec::new(), Command::default(), None);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        if rest.is_empty() {
            commands.push(command);
            return commands;
        }
        let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) else {
            let word = with_slashes_if_path(with_variables(take_word(&mut rest, "&|<>", Some('^')), span));
            match redirect.take() {
                Some(operator) => command.redirects.push((operator, word)),
                None => command.words.push(word),
            }
            continue;
        };
        rest = &rest[operator.len()..];
        if operator.ends_with(['<', '>']) {
            redirect = Some(operator);
        } else if !operator.contains('>') {
            commands.push(Command { ending: operator, ..std::mem::take(&mut command) });
        }
    }
}

/// `%NAME%` is not known. It becomes `$NAME`, which is how every matcher tells that.
fn with_variables(text: String, span: &Range<usize>) -> Word {
    let parts: Vec<&str> = text.splitn(3, '%').collect();
    match parts[..] {
        [before, name, after] if name.len() > 1 && name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            Word { unknown_from: Some(before.len()), ..Word::known(format!("{before}${name}{after}"), span) }
        }
        _ => Word { is_glob: text.contains('*'), unknown_from: text.find('$'), ..Word::known(&text, span) },
    }
}

/// The words that a Windows program makes of its command line.
pub(super) fn arguments(mut line: &str) -> Vec<String> {
    let next = || {
        line = line.trim_start_matches([' ', '\t', '\r', '\n']);
        (!line.is_empty()).then(|| take_word(&mut line, "", None))
    };
    std::iter::from_fn(next).collect()
}

/// Outside double quotes, a blank or one of `stops` ends the word.
fn take_word(rest: &mut &str, stops: &str, escape: Option<char>) -> String {
    let (mut word, mut is_quoted, mut chars) = (String::new(), false, rest.chars());
    while let Some(c) = chars.clone().next().filter(|&c| is_quoted || !" \t\r\n".contains(c) && !stops.contains(c)) {
        chars.next();
        match c {
            '"' => is_quoted = !is_quoted,
            _ if Some(c) == escape && !is_quoted => word.extend(chars.next()),
            _ => word.push(c),
        }
    }
    *rest = chars.as_str();
    word
}

/// Rules name paths with slashes. In a message, a pattern or a script, a backslash stays.
pub(super) fn with_slashes_if_path(mut word: Word) -> Word {
    let text = &word.text;
    let is_rooted = text.starts_with(['/', '~']) || text.starts_with(".\\") || text.get(1..3) == Some(":\\");
    let is_plain = text == "\\" || !text.starts_with('\\') && !text.contains([' ', '/', '(', '+']);
    if (is_rooted || is_plain) && !text.contains(['\n', '"', '\'', '|', '^', '{', ';', '<', '>']) {
        word.text = text.replace('\\', "/");
    }
    word
}
