//! Follows a command into the package script or the shell script that it runs.
//!
//! The call does not show such a script, so only the commands that are sure to run count, and only as runs.

use serde_json::Value;
use tree_sitter::Node;
use twiceshy_core::effect::Run;

use super::limits::PastLimit;
use super::source::{Origin, Source};
use super::state::{Flow, Outcome, Shell, State, Word};
use crate::data::programs::{CONDITIONS, SHELLS};
use crate::programs::{self, Invoked};

const MAX_SCRIPT_DEPTH: usize = 4;
const MAX_SCRIPTS: usize = 24;
const MAX_FILE_BYTES: usize = 16 << 10;
/// The name of a script stands among this many words at the start of the command.
const NAME_WITHIN: usize = 16;

impl Shell<'_> {
    /// `words` are the package manager's own.
    pub(super) fn package_script(
        &mut self,
        run: &Run,
        invoked: &Invoked,
        words: &[Word],
        flow: &Flow,
    ) -> Result<Outcome, PastLimit> {
        let Some(at) = position_of(invoked.name, words) else { return Ok(Outcome::default()) };
        self.nested_subshell(|shell| {
            shell.state.cwd.clone_from(&run.cwd);
            let scripts = if invoked.is_in_own_package { shell.enter_package() } else { Value::Null };
            let script = |prefix: &str| scripts[format!("{prefix}{}", invoked.name)].as_str();
            if let Some(main) = script("") {
                let main = with_arguments(main, &words[at + 1..], invoked.may_be_program);
                let mut outcome = Outcome::default();
                for text in [script("pre"), Some(&main), script("post")].into_iter().flatten() {
                    outcome.succeeded.extend(shell.unseen_script(text, Self::script, run, &[], flow).succeeded);
                }
                Ok(outcome)
            } else if invoked.may_be_program && !invoked.name.contains(':') && invoked.name != "test" {
                shell.state.cwd.clone_from(&run.cwd);
                shell.installed_program(&words[at..], flow)
            } else {
                Ok(Outcome::default())
            }
        })
    }

    fn installed_program(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        // `bun ./x.ts` runs a file that is no shell script.
        if words[0].text.contains('.') { Ok(self.interpreted(words, flow)) } else { self.exec(words, &[], flow) }
    }

    /// Goes to the folder of the nearest `package.json`, and returns its scripts.
    fn enter_package(&mut self) -> Value {
        let Some(cwd) = self.state.cwd.clone().filter(|_| self.may_read_script()) else { return Value::Null };
        for folder in cwd.ancestors().take_while(|&folder| folder == cwd || self.world.inside(folder).is_some()) {
            let manifest = Word::known(folder.join("package.json").to_string_lossy(), &(0..0));
            if let Some(text) = self.file_text(&manifest) {
                self.state.cwd = Some(folder.to_owned());
                let package = serde_json::from_str::<Value>(&text).ok().filter(|_| !self.is_blurred(&manifest));
                return package.and_then(|mut package| Some(package.get_mut("scripts")?.take())).unwrap_or_default();
            }
        }
        Value::Null
    }

    /// Reads a program such as `./x.sh`. If this command line wrote it, then the call shows all that it does.
    pub(super) fn script_as_program(&mut self, run: &Run, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let program = &words[0];
        match program.text.contains('/').then(|| self.written_text(program)).flatten() {
            Some(script) if is_shell_script(&script) => {
                self.nested_subshell(|shell| shell.script(&script, Origin::Within(run.span.clone()), flow))
            }
            None if is_named_like_a_script(&program.text) => Ok(self.script_on_disk(run, words, flow)),
            _ => Ok(Outcome::default()),
        }
    }

    /// `words` are the file and its arguments.
    pub(super) fn script_on_disk(&mut self, run: &Run, words: &[Word], flow: &Flow) -> Outcome {
        match self.script_text(&words[0]) {
            Some(text) if is_shell_script(&text) => self.unseen_script(&text, Self::script, run, words, flow),
            _ => Outcome::default(),
        }
    }

    pub(super) fn script_text(&mut self, file: &Word) -> Option<String> {
        if self.is_blurred(file) || !self.may_read_script() { None } else { self.file_text(file) }
    }

    fn may_read_script(&mut self) -> bool {
        self.scripts_read += 1;
        self.scripts_read <= MAX_SCRIPTS && self.state.script_depth < MAX_SCRIPT_DEPTH && !self.state.is_remote
    }

    /// A script that is past a limit is left out, and never keeps the command line itself from being judged.
    pub(super) fn unseen_script(
        &mut self,
        text: &str,
        read: fn(&mut Self, &str, Origin, &Flow) -> Result<Outcome, PastLimit>,
        run: &Run,
        parameters: &[Word],
        flow: &Flow,
    ) -> Outcome {
        if text.len() > MAX_FILE_BYTES {
            return Outcome::default();
        }
        let parameter = |(number, word): (usize, &Word)| (number.to_string(), word.clone());
        let state = State {
            variables: parameters.iter().enumerate().map(parameter).collect(),
            script_depth: self.state.script_depth + 1,
            exits_on_error: false,
            pipefail: false,
            ..self.state.clone()
        };
        let counts = (self.commands, self.evaluated_bytes);
        let outcome = self.nested_subshell(|shell| {
            shell.state = state;
            read(shell, text, Origin::Within(run.span.clone()), &flow.without_stdin())
        });
        // Scripts within this one share its count.
        if self.state.script_depth == 0 {
            (self.commands, self.evaluated_bytes) = counts;
        }
        Outcome { succeeded: outcome.map(|outcome| outcome.succeeded).unwrap_or_default(), ..Outcome::default() }
    }

    /// Steps over a part of a script that may not run. The variables that it may set are no longer known.
    pub(super) fn skip(&mut self, node: Node, source: &Source) -> Outcome {
        let text = source.text(node);
        self.state.variables.retain(|name, _| !text.contains(&format!("{name}=")));
        Outcome { exits: text.contains("exit") && !text.contains("exit 0"), ..Outcome::default() }
    }
}

/// Whether the command only asks a question, so that what follows its `&&` may well not run.
pub(super) fn is_condition(command: &str) -> bool {
    command.split_whitespace().next().is_some_and(|word| CONDITIONS.has(word) || word.starts_with("(("))
}

/// Other programs are not opened, since most of them are large binaries.
pub(super) fn is_named_like_a_script(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    match parts.next().and_then(|name| name.rsplit_once('.')) {
        Some((_, extension)) => SHELLS.has(extension),
        None => matches!(parts.next(), Some("script" | "scripts")),
    }
}

fn is_shell_script(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    !first.starts_with("#!") || first.split(['/', ' ']).any(|word| SHELLS.has(word))
}

/// Where the operand `name` stands. A flag's value before it may have the same text.
fn position_of(name: &str, words: &[Word]) -> Option<usize> {
    let texts: Vec<&str> = words.iter().take(NAME_WITHIN).map(|word| word.text.as_str()).collect();
    let is_alias = |at: usize| texts[at] == "t" && name == "test";
    let ends_with_name = |at: usize| programs::read(&texts[..=at], &[]).words().last() == Some(name);
    (1..texts.len()).find(|&at| (texts[at] == name || is_alias(at)) && ends_with_name(at))
}

/// A package manager appends its arguments to the script. npm keeps the flags before `--` for itself.
fn with_arguments(script: &str, arguments: &[Word], hands_on_flags: bool) -> String {
    let separator = arguments.iter().position(|word| word.text == "--");
    let mut line = script.to_owned();
    for (at, word) in arguments.iter().enumerate() {
        let is_handed_on = hands_on_flags || !word.text.starts_with('-') || separator.is_some_and(|own| at > own);
        if is_handed_on && separator != Some(at) {
            line = line + " " + &quoted(&word.text);
        }
    }
    line
}

/// The text as one word for a shell.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
