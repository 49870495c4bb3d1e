//! One simple command: records the run, and looks through a wrapper to the command that it starts.

use std::ops::Range;

use twiceshy_core::effect::Run;

use super::environment::Environment;
use super::limits::PastLimit;
use super::source::Origin;
use super::state::{Flow, Outcome, Shell, Word};
use crate::data::programs::ARGUMENT_FEEDERS;
use crate::programs::{self, Wrapped};

const MAX_FED_ARGUMENTS: usize = 64;

impl Shell<'_> {
    /// `settings` are the `NAME=value` words in front of the command.
    pub(super) fn exec(&mut self, words: &[Word], settings: &[String], flow: &Flow) -> Result<Outcome, PastLimit> {
        self.count_command()?;
        let (Some(name), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::silent()) };
        if let Some(apart) = with_python_module_apart(words) {
            return self.exec(&apart, settings, flow);
        }
        let span = name.span.start..last.span.end.max(name.span.end);
        let virtual_env = self.virtual_env_of(name);
        if settings.is_empty() && virtual_env.is_none() {
            return self.start(words, span, flow);
        }
        let outer = self.state.environment.clone();
        virtual_env.iter().chain(settings).for_each(|setting| self.state.environment.set(setting));
        let outcome = self.start(words, span, flow);
        self.state.environment = outer;
        outcome
    }

    fn start(&mut self, words: &[Word], span: Range<usize>, flow: &Flow) -> Result<Outcome, PastLimit> {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let read = programs::read(&texts, self.state.environment.settings());
        let mut run = Run { span, wrapper: flow.wrapper, after: flow.after.clone(), ..read };
        self.act(&mut run, words, flow);

        let index = self.effects.runs.len();
        self.effects.runs.push(run.clone());
        self.connect(index, flow);
        let inner = Flow { wrapper: Some(index), ..flow.clone() };
        let mut outcome = match programs::unwrap(&run.program, &texts[1..]) {
            Some(wrapped) => {
                let (mark, detaches) = (self.mark(), wrapped.detaches);
                let outcome = self.nested_subshell(|shell| shell.wrapped(&run, &words[1..], wrapped, &inner))?;
                if detaches {
                    self.detach(mark);
                }
                outcome
            }
            None => self.builtin(&run, words, &inner)?,
        };
        outcome.succeeded.push(index);
        Ok(outcome)
    }

    /// Works out the folder that the run acts in, and records what it does there.
    fn act(&mut self, run: &mut Run, words: &[Word], flow: &Flow) {
        let outer = self.state.cwd.clone();
        for folder in programs::folders(run) {
            let folder = Word::among(&folder, words, run);
            self.state.cwd = self.resolve(&folder).filter(|_| folder.unknown_from.is_none());
        }
        run.cwd.clone_from(&self.state.cwd);
        self.read_message(run, words, flow);
        self.effects.installs.extend(programs::installs(run));
        self.change_files(run, words, flow);
        self.show_files(run, words, flow);
        self.state.cwd = outer;
    }

    /// Reads the words, joined by spaces, as a script.
    pub(super) fn script_from(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::default()) };
        let script = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        self.script(&script, Origin::Within(first.span.start..last.span.end), flow)
    }

    fn wrapped(&mut self, run: &Run, arguments: &[Word], wrapped: Wrapped, flow: &Flow) -> Result<Outcome, PastLimit> {
        if let Some(folder) = &wrapped.folder {
            let folder = Word::among(folder, arguments, run);
            self.state.cwd = self.resolve(&folder).filter(|_| folder.unknown_from.is_none());
        }
        if wrapped.clears_variables {
            self.state.environment = Environment::default();
        }
        wrapped.unset.iter().for_each(|name| self.state.environment.unset(name));
        wrapped.settings.iter().for_each(|setting| self.state.environment.set(setting));
        let words = &arguments[wrapped.start..];
        if run.program == "concurrently" {
            // Each argument is a script of its own.
            for script in words.chunks(1) {
                self.script_from(script, flow)?;
            }
            Ok(Outcome::default())
        } else if wrapped.is_script {
            self.script_from(if wrapped.takes_rest { words } else { &words[..1] }, flow)
        } else if ARGUMENT_FEEDERS.has(&run.program) {
            self.exec(&with_input_as_arguments(run, words, flow), &[], &flow.without_stdin())
        } else {
            self.exec(words, &[], flow)
        }
    }
}

/// `python -mpip` as `python -m pip`. `None` for any other command.
fn with_python_module_apart(words: &[Word]) -> Option<Vec<Word>> {
    let [python, flag, rest @ ..] = words else { return None };
    let module = flag.text.strip_prefix("-m")?;
    if module.is_empty() || programs::family(&programs::program_name(&python.text)) != "python" {
        return None;
    }
    let apart = [python.clone(), Word::known("-m", &flag.span), Word::known(module, &flag.span)];
    Some([&apart, rest].concat())
}

/// The command that `xargs` would run. With a placeholder, the first word of the input stands for all of them.
fn with_input_as_arguments(xargs: &Run, command: &[Word], flow: &Flow) -> Vec<Word> {
    let mut items = flow.stdin.iter().flat_map(|input| input.text.split_whitespace()).take(MAX_FED_ARGUMENTS);
    let placeholder = xargs.values("-I").next().unwrap_or("{}");
    if command.iter().any(|word| word.text.contains(placeholder)) {
        let first = items.next();
        return command.iter().map(|word| word.filled(placeholder, first)).collect();
    }
    let end = xargs.span.end..xargs.span.end;
    command.iter().cloned().chain(items.map(|item| Word::known(item, &end))).collect()
}
