//! One simple command: records the run, and looks through a wrapper to the command that it starts.

use twiceshy_core::effect::Run;

use super::environment::Environment;
use super::limits::PastLimit;
use super::source::Origin;
use super::state::{Flow, Outcome, Shell, Word};
use crate::data::programs::ARGUMENT_FEEDERS;
use crate::programs::{self, Rest, Wrapped};

const MAX_FED_ARGUMENTS: usize = 64;

impl Shell<'_> {
    /// `settings` are the `NAME=value` words in front of the command.
    pub(super) fn exec(&mut self, words: &[Word], settings: &[String], flow: &Flow) -> Result<Outcome, PastLimit> {
        self.count_command()?;
        let Some(name) = words.first() else { return Ok(Outcome::silent()) };
        if let Some(apart) = with_python_module_apart(words) {
            return self.exec(&apart, settings, flow);
        }
        let virtual_env = self.virtual_env_of(name);
        if settings.is_empty() && virtual_env.is_none() {
            return self.start(words, flow);
        }
        let outer = self.state.environment.clone();
        virtual_env.iter().chain(settings).for_each(|setting| self.state.environment.set(setting));
        let outcome = self.start(words, flow);
        self.state.environment = outer;
        outcome
    }

    fn start(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (run, index) = self.add_run(words, flow);
        let inner = Flow { wrapper: Some(index), ..flow.clone() };
        let equivalent = self.add_equivalent(&run, words, &inner);
        let mut outcome = match programs::unwrap(&run.program, &texts[1..]) {
            Some(wrapped) => {
                let (mark, detaches) = (self.mark(), wrapped.detaches);
                let outcome = self.nested_subshell(|shell| shell.wrapped(&run, words, wrapped, &inner))?;
                if detaches {
                    self.detach(mark);
                }
                outcome
            }
            None => self.builtin(&run, words, &inner)?,
        };
        outcome.succeeded.extend(equivalent.into_iter().chain([index]));
        Ok(outcome)
    }

    /// Returns the run and its index. `words` are not empty.
    fn add_run(&mut self, words: &[Word], flow: &Flow) -> (Run, usize) {
        let mut run = self.read_run(words, flow);
        self.act(&mut run, words, flow);
        (run.clone(), self.push_run(run, flow))
    }

    /// The run without its folder and its message. `words` are not empty.
    pub(super) fn read_run(&self, words: &[Word], flow: &Flow) -> Run {
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let read = programs::read_call(&texts, self.state.environment.settings());
        let span = words[0].span.start..words[words.len() - 1].span.end.max(words[0].span.end);
        Run { span, wrapper: flow.wrapper, after: flow.after.clone(), route: self.state.route(), ..read }
    }

    pub(super) fn push_run(&mut self, run: Run, flow: &Flow) -> usize {
        let index = self.effects.runs.len();
        self.effects.runs.push(run);
        self.connect(index, flow);
        index
    }

    /// Records a script that an interpreter runs, such as `manage.py`, as a program. It is not read as shell.
    pub(super) fn interpreted(&mut self, words: &[Word], flow: &Flow) -> Outcome {
        let (run, index) = self.add_run(words, flow);
        // Without a folder, the script's twin is the interpreter's own run.
        let equivalent = if run.written == run.program { None } else { self.add_equivalent(&run, words, flow) };
        Outcome { succeeded: equivalent.into_iter().chain([index]).collect(), ..Outcome::default() }
    }

    /// Works out the folder that the run acts in, and records what it does there.
    fn act(&mut self, run: &mut Run, words: &[Word], flow: &Flow) {
        let outer = self.state.cwd.clone();
        for folder in programs::folders(run) {
            self.enter(&Word::among(&folder, words, run));
        }
        run.cwd.clone_from(&self.state.cwd);
        self.read_message(run, words, flow);
        if self.state.is_direct() {
            self.effects.installs.extend(programs::installs(run));
            self.change_files(run, words, flow);
        }
        self.show_files(run, words, flow);
        self.state.cwd = outer;
    }

    /// Reads the words, joined by spaces, as a script.
    pub(super) fn script_from(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::default()) };
        let script = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        self.script(&script, Origin::Within(first.span.start..last.span.end), flow)
    }

    /// `words` are the wrapper's own.
    fn wrapped(&mut self, run: &Run, words: &[Word], wrapped: Wrapped, flow: &Flow) -> Result<Outcome, PastLimit> {
        if let Some(folder) = &wrapped.folder {
            self.enter(&Word::among(folder, words, run));
        }
        if wrapped.clears_variables || wrapped.is_remote {
            self.state.environment = Environment::default();
        }
        if wrapped.is_remote {
            self.state.is_remote = true;
            self.state.variables.clear();
        }
        wrapped.unset.iter().for_each(|name| self.state.environment.unset(name));
        wrapped.settings.iter().for_each(|setting| self.state.environment.set(setting));
        let program = wrapped.program.map(|program| Word::among(&program, words, run));
        let words: Vec<Word> = program.into_iter().chain(words[1 + wrapped.start..].iter().cloned()).collect();
        match wrapped.rest {
            // Each argument is a script of its own.
            _ if run.program == "concurrently" => {
                for script in words.chunks(1) {
                    self.script_from(script, flow)?;
                }
                Ok(Outcome::default())
            }
            Rest::Script => self.script_from(&words[..1], flow),
            Rest::JoinedScript if words.is_empty() => self.script_from_input(flow),
            Rest::JoinedScript => self.script_from(&words, flow),
            Rest::Interpreted => Ok(self.interpreted(&words, flow)),
            Rest::Command if ARGUMENT_FEEDERS.has(&run.program) => {
                self.exec(&with_input_as_arguments(run, &words, flow), &[], &flow.without_stdin())
            }
            Rest::Command => self.exec(&words, &[], flow),
        }
    }

    pub(super) fn script_from_input(&mut self, flow: &Flow) -> Result<Outcome, PastLimit> {
        let Some(input) = &flow.stdin else { return Ok(Outcome::default()) };
        self.script(&input.text, input.origin.clone(), &flow.without_stdin())
    }

    /// Changes the working folder. Elsewhere than on this machine, it stays that of the wrapper.
    pub(super) fn enter(&mut self, folder: &Word) {
        if !self.state.is_remote {
            self.state.cwd = self.resolve(folder).filter(|_| folder.unknown_from.is_none());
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
    let placeholder = xargs.values("-I").chain(xargs.values("-J")).next().unwrap_or("{}");
    if command.iter().any(|word| word.text.contains(placeholder)) {
        let first = items.next();
        return command.iter().map(|word| word.filled(placeholder, first)).collect();
    }
    let end = xargs.span.end..xargs.span.end;
    command.iter().cloned().chain(items.map(|item| Word::known(item, &end))).collect()
}
