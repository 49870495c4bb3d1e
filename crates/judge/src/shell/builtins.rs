//! Commands that change the shell itself, run scripts, or print something that can be known.

use std::path::PathBuf;

use twiceshy_core::effect::Run;

use super::limits::PastLimit;
use super::printing::{echo, printf};
use super::scripts::is_named_like_a_script;
use super::state::{Flow, Outcome, Shell, Word};
use crate::data::programs::SHELLS;
use crate::programs;

impl Shell<'_> {
    /// Any other command has an outcome of which nothing is known.
    pub(super) fn builtin(&mut self, run: &Run, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let arguments = &words[1..];
        let printing = |stdout| Ok(Outcome { stdout, ..Outcome::default() });
        let program = programs::without_gnu_prefix(&run.program);
        match program {
            "cd" | "pushd" | "popd" if self.state.is_remote => Ok(Outcome::silent()),
            "cd" | "pushd" => {
                self.state.cwd = self.folder_entered(arguments);
                Ok(Outcome::silent())
            }
            "popd" => {
                self.state.cwd = None;
                Ok(Outcome::default())
            }
            "set" => {
                self.set_options(arguments);
                Ok(Outcome::silent())
            }
            "exit" => Ok(Outcome { exits: operands(arguments).all(|code| code.text != "0"), ..Outcome::default() }),
            "eval" => self.nested(|shell| shell.script_from(arguments, flow)),
            "trap" if arguments.len() > 1 => {
                self.nested_subshell(|shell| shell.script_from(&arguments[..1], flow))?;
                Ok(Outcome::default())
            }
            "source" | "." => {
                arguments.iter().take(1).for_each(|script| self.activate(script));
                self.nested(|shell| shell.script_file(arguments, flow))
            }
            "deactivate" => {
                self.state.environment.deactivate();
                Ok(Outcome::silent())
            }
            "wait" => {
                self.wait(arguments);
                Ok(Outcome::silent())
            }
            "read" => {
                self.read_into(arguments, flow);
                Ok(Outcome::silent())
            }
            program if SHELLS.has(program) => self.nested_subshell(|shell| shell.child_shell(run, arguments, flow)),
            "pwsh" | "powershell" => self.nested_subshell(|shell| shell.child_powershell(run, arguments, flow)),
            "cmd" => self.nested_subshell(|shell| shell.child_cmd(arguments, flow)),
            program if program.ends_with(".ps1") => self.powershell_file(run, &words[0], flow),
            "find" => self.find(run, arguments, flow),
            "echo" | "printf" => {
                self.show(arguments.iter().flat_map(|word| word.holds.iter().cloned()));
                let stdout = if program == "echo" { Some(echo(arguments)) } else { printf(arguments) };
                let is_partial = arguments.iter().any(|word| word.unknown_from.is_some());
                Ok(Outcome { stdout, is_partial, ..Outcome::default() })
            }
            "tee" => Ok(self.cat(&[], flow)),
            "cat" => Ok(self.cat(arguments, flow)),
            // Without a command, `xargs` prints its input.
            "xargs" => {
                self.show_input(flow);
                Ok(Outcome::default())
            }
            "pwd" => printing(self.state.cwd.as_ref().map(|cwd| cwd.to_string_lossy().into_owned())),
            "git" if run.has("--show-toplevel") => printing(Some(self.world.root().to_string_lossy().into_owned())),
            "which" | "command" => printing(operands(arguments).next().map(|name| format!("/usr/bin/{}", name.text))),
            ":" | "true" | "mkdir" => Ok(Outcome::silent()),
            _ => match programs::invoked(run) {
                Some(invoked) => self.package_script(run, &invoked, words, flow),
                None => self.script_as_program(run, words, flow),
            },
        }
    }

    fn folder_entered(&self, arguments: &[Word]) -> Option<PathBuf> {
        match operands(arguments).next() {
            Some(folder) if folder.unknown_from.is_none() => self.resolve(folder),
            None if arguments.is_empty() => self.world.home().map(ToOwned::to_owned),
            _ => None,
        }
    }

    fn set_options(&mut self, arguments: &[Word]) {
        let has = |test: fn(&str) -> bool| arguments.iter().any(|word| test(&word.text));
        self.state.exits_on_error |= has(|word| word == "errexit" || word.starts_with('-') && word.contains('e'));
        self.state.exits_on_error &= !has(|word| word.starts_with('+') && word.contains('e'));
        self.state.pipefail |= has(|word| word == "pipefail");
        let exports_all = &mut self.state.environment.exports_all;
        *exports_all |= has(|word| word == "allexport" || word.starts_with('-') && word.contains('a'));
        *exports_all &= !has(|word| word.starts_with('+') && word.contains('a'));
    }

    /// Only the input, and files that this command line wrote, are known.
    pub(super) fn cat(&self, files: &[Word], flow: &Flow) -> Outcome {
        if files.is_empty() {
            return Outcome { stdout: flow.stdin_text(), is_partial: flow.has_partial_stdin(), ..Outcome::default() };
        }
        let mut whole = Outcome::silent();
        for file in files {
            match file.text.as_str() {
                "-" => whole.append_output(flow.stdin_text(), flow.has_partial_stdin()),
                _ => whole.append_output(self.written_text(file), self.is_blurred(file)),
            }
        }
        whole
    }

    /// `bash` and its like take their script from `-c`, from a file, or from their input.
    fn child_shell(&mut self, run: &Run, arguments: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let (options, rest) = arguments.split_at(shell_option_count(arguments));
        let clusters = || options.iter().filter(|word| word.text.starts_with('-') && !word.text.starts_with("--"));
        let has_option = |letter| clusters().any(|word| word.text.contains(letter));
        self.state.exits_on_error = has_option('e');
        self.state.pipefail = options.iter().any(|word| word.text == "pipefail");
        // `-n` only checks the syntax.
        if has_option('n') || run.has("--version") {
            return Ok(Outcome::default());
        }
        if has_option('c') && !rest.is_empty() {
            for (number, word) in rest[1..].iter().enumerate() {
                self.state.variables.insert(number.to_string(), word.clone());
            }
            return self.script_from(&rest[..1], flow);
        }
        if !rest.is_empty() && !has_option('s') {
            let mut outcome = self.script_file(rest, flow)?;
            // A file that `./x.sh` would read has been read by now.
            if !is_named_like_a_script(&rest[0].text) && self.written_text(&rest[0]).is_none() {
                outcome.succeeded.extend(self.script_on_disk(run, rest, flow).succeeded);
            }
            return Ok(outcome);
        }
        self.script_from_input(flow)
    }

    /// A script that this command line wrote is read. One on disk counts as a program by that name.
    fn script_file(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let Some(file) = words.first() else { return Ok(Outcome::default()) };
        let input = match file.text.as_str() {
            "/dev/stdin" => flow.stdin.clone(),
            _ => self.written_input(file),
        };
        match input {
            Some(input) => self.script(&input.text, input.origin.clone(), &flow.without_stdin()),
            None => self.exec(words, &[], flow),
        }
    }

    fn find(&mut self, run: &Run, arguments: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let found = found_pattern(arguments);
        if let Some(found) = &found
            && position(arguments, &["-delete"]).is_some()
        {
            self.delete(&Word::known(found, &run.span));
        }
        let mut rest = arguments;
        while let Some(at) = position(rest, &["-exec", "-execdir", "-ok", "-okdir"]) {
            rest = &rest[at + 1..];
            let end = position(rest, &[";", "+"]).unwrap_or(rest.len());
            let words: Vec<Word> = rest[..end].iter().map(|word| word.filled("{}", found.as_deref())).collect();
            self.nested_subshell(|shell| shell.exec(&words, &[], flow))?;
            rest = &rest[end..];
        }
        let prints_paths = position(arguments, &["-exec", "-printf"]).is_none();
        Ok(Outcome { stdout: if prints_paths { found } else { None }, ..Outcome::default() })
    }
}

/// A pattern such as `src/*.log` that stands for what `find` would find. `None` if its folder is not known.
fn found_pattern(arguments: &[Word]) -> Option<String> {
    let is_option =
        |word: &&Word| word.text.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| "EHLPXdsx".contains(c)));
    let folder =
        match arguments.iter().find(|word| !is_option(word)).filter(|word| !word.text.starts_with(['-', '(', '!'])) {
            Some(folder) if folder.unknown_from.is_some() => return None,
            Some(folder) => &folder.text,
            None => ".",
        };
    let may_find_other_names = position(arguments, &["-not", "!", "-prune", "-o"]).is_some();
    let name = match position(arguments, &["-name", "-iname"]).and_then(|at| arguments.get(at + 1)) {
        Some(name) if !may_find_other_names => &name.text,
        _ => "*",
    };
    Some(format!("{folder}/{name}"))
}

fn position(words: &[Word], wanted: &[&str]) -> Option<usize> {
    words.iter().position(|word| wanted.contains(&word.text.as_str()))
}

fn operands(arguments: &[Word]) -> impl Iterator<Item = &Word> {
    arguments.iter().filter(|word| !word.text.starts_with('-'))
}

/// How many of a shell's first arguments are options. `-o` and `-O` take a value.
fn shell_option_count(arguments: &[Word]) -> usize {
    let mut count = 0;
    while let Some(word) = arguments.get(count).filter(|word| word.text.starts_with(['-', '+'])) {
        count += if !word.text.starts_with("--") && word.text.ends_with(['o', 'O']) { 2 } else { 1 };
    }
    count.min(arguments.len())
}
