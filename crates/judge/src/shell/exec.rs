//! One simple command: records the run, and looks through it to whatever it starts.

use std::rc::Rc;

use twiceshy_core::effect::Run;

use super::words::decode_escapes;
use super::{Flow, Input, MAX_COMMANDS, Origin, Outcome, PastLimit, Shell, Word};
use crate::data::programs::{ARGUMENT_FEEDERS, SHELLS};
use crate::programs::{self, Wrapped};

impl Shell<'_> {
    pub(super) fn count_command(&mut self) -> Result<(), PastLimit> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS { Err(PastLimit::Size) } else { Ok(()) }
    }

    /// `settings` are the `NAME=value` words in front of the command.
    pub(super) fn exec(&mut self, words: &[Word], settings: &[String], flow: &Flow) -> Result<Outcome, PastLimit> {
        self.count_command()?;
        let (Some(name), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::printing("")) };
        if let [python, module, rest @ ..] = words
            && let Some(attached) = module
                .text
                .strip_prefix("-m")
                .filter(|name| !name.is_empty() && programs::family(&programs::program_name(&python.text)) == "python")
        {
            let apart = [python.clone(), Word::known("-m", &module.span), Word::known(attached, &module.span)];
            return self.exec(&[&apart, rest].concat(), settings, flow);
        }
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let mut run = programs::read(&texts, settings);
        run.span = name.span.start..last.span.end.max(name.span.end);
        run.cwd.clone_from(&self.state.cwd);
        run.wrapper = flow.wrapper;
        run.after.clone_from(&flow.after);
        for file in programs::message_files(&run) {
            let text = match file.as_str() {
                "-" | "/dev/stdin" => flow.stdin.as_ref().map(|input| input.text.clone()),
                _ => self.file_text(&Word::known(file, &run.span)),
            };
            run.messages.extend(text);
        }
        self.effects.installs.extend(programs::installs(&run));
        self.change_files(&run, words, flow);

        let index = self.effects.runs.len();
        self.effects.runs.push(run.clone());
        let inner = Flow { wrapper: Some(index), ..flow.clone() };
        let mut outcome = match programs::unwrap(&run.program, &texts[1..]) {
            Some(wrapped) => {
                self.nested(|shell| shell.subshell(|shell| shell.wrapped(&run, &words[1..], wrapped, &inner)))?
            }
            None => self.builtin(&run, words, &inner)?,
        };
        outcome.succeeded.push(index);
        Ok(outcome)
    }

    fn wrapped(&mut self, run: &Run, arguments: &[Word], wrapped: Wrapped, flow: &Flow) -> Result<Outcome, PastLimit> {
        if let Some(folder) = wrapped.folder {
            self.state.cwd = self.resolve(&Word::known(folder, &run.span));
        }
        let mut words = arguments[wrapped.start..].to_vec();
        if run.program == "concurrently" {
            return words
                .chunks(1)
                .try_for_each(|script| self.script_from(script, flow).map(drop))
                .map(|()| Outcome::default());
        }
        if wrapped.is_script {
            return self.script_from(&words[..if wrapped.takes_rest { words.len() } else { 1 }], flow);
        }
        if ARGUMENT_FEEDERS.has(&run.program) {
            let items = flow.stdin.iter().flat_map(|input| input.text.split_whitespace()).take(64);
            let items: Vec<Word> = items.map(|item| Word::known(item, &(run.span.end..run.span.end))).collect();
            let placeholder = run.values("-I").next().unwrap_or("{}");
            if words.iter().any(|word| word.text.contains(placeholder)) {
                words = fill(&words, placeholder, items.first().map(|item| item.text.as_str()));
            } else {
                words.extend(items);
            }
            return self.exec(&words, &wrapped.settings, &Flow { stdin: None, ..flow.clone() });
        }
        self.exec(&words, &wrapped.settings, flow)
    }

    fn script_from(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return Ok(Outcome::default()) };
        let script = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        self.script(&script, Origin::Within(first.span.start..last.span.end), flow)
    }

    /// Commands that change the shell itself, run scripts, or print something that can be known.
    fn builtin(&mut self, run: &Run, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let arguments = &words[1..];
        let operands = || arguments.iter().filter(|word| !word.text.starts_with('-'));
        let stdin = || flow.stdin.as_ref().map(|input| input.text.clone());
        let stdout = match run.program.as_str() {
            "cd" | "pushd" => {
                self.state.cwd = match operands().next() {
                    Some(folder) if folder.unknown_from.is_none() => self.resolve(folder),
                    None if arguments.is_empty() => self.world.home().map(ToOwned::to_owned),
                    _ => None,
                };
                Some(String::new())
            }
            "popd" => {
                self.state.cwd = None;
                None
            }
            "set" => {
                let has = |test: fn(&str) -> bool| arguments.iter().any(|word| test(&word.text));
                self.state.exits_on_error |=
                    has(|word| word == "errexit" || word.starts_with('-') && word.contains('e'));
                self.state.exits_on_error &= !has(|word| word.starts_with('+') && word.contains('e'));
                self.state.pipefail |= has(|word| word == "pipefail");
                Some(String::new())
            }
            "exit" => return Ok(Outcome { exits: operands().all(|code| code.text != "0"), ..Outcome::default() }),
            "eval" => return self.nested(|shell| shell.script_from(arguments, flow)),
            "trap" if arguments.len() > 1 => {
                self.nested(|shell| shell.subshell(|shell| shell.script_from(&arguments[..1], flow)))?;
                None
            }
            "source" | "." => return self.nested(|shell| shell.script_file(arguments, flow)),
            program if SHELLS.has(program) => {
                return self.nested(|shell| shell.subshell(|shell| shell.child_shell(run, arguments, flow)));
            }
            "find" => return self.find(run, arguments, flow),
            "echo" => Some(echo(arguments)),
            "printf" => printf(arguments),
            "cat" | "tee" if run.program == "tee" || arguments.is_empty() => stdin(),
            "cat" => {
                let known: Vec<String> = arguments
                    .iter()
                    .filter_map(|file| if file.text == "-" { stdin() } else { self.written_text(file) })
                    .collect();
                (!known.is_empty()).then(|| known.concat())
            }
            "pwd" => self.state.cwd.as_ref().map(|cwd| cwd.to_string_lossy().into_owned()),
            "git" if run.has("--show-toplevel") => Some(self.world.root().to_string_lossy().into_owned()),
            "which" | "command" => operands().next().map(|name| format!("/usr/bin/{}", name.text)),
            ":" | "true" | "mkdir" => Some(String::new()),
            _ => match self.written_text(&words[0]).filter(|text| words[0].text.contains('/') && is_shell_script(text))
            {
                Some(script) => {
                    let origin = Origin::Within(run.span.clone());
                    return self.nested(|shell| shell.subshell(|shell| shell.script(&script, origin, flow)));
                }
                None => None,
            },
        };
        Ok(Outcome { stdout, ..Outcome::default() })
    }

    fn child_shell(&mut self, run: &Run, arguments: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let mut at = 0;
        while let Some(word) = arguments.get(at).filter(|word| word.text.starts_with(['-', '+'])) {
            at += if !word.text.starts_with("--") && word.text.ends_with(['o', 'O']) { 2 } else { 1 };
        }
        let (options, rest) = arguments.split_at(at.min(arguments.len()));
        let letters = |letter| {
            options
                .iter()
                .any(|word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains(letter))
        };
        (self.state.exits_on_error, self.state.pipefail) =
            (letters('e'), options.iter().any(|word| word.text == "pipefail"));
        if letters('n') || run.has("--version") {
            return Ok(Outcome::default());
        }
        if letters('c') && !rest.is_empty() {
            for (number, word) in rest[1..].iter().enumerate() {
                self.state.variables.insert(number.to_string(), word.clone());
            }
            return self.script_from(&rest[..1], flow);
        }
        if !rest.is_empty() && !letters('s') {
            return self.script_file(rest, flow);
        }
        let Some(Input { text, origin }) = flow.stdin.as_deref() else { return Ok(Outcome::default()) };
        self.script(text, origin.clone(), &Flow { stdin: None, ..flow.clone() })
    }

    /// A script on disk is only a program by that name; one that this command line wrote is read.
    fn script_file(&mut self, words: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let Some(file) = words.first() else { return Ok(Outcome::default()) };
        let input = match file.text.as_str() {
            "/dev/stdin" => flow.stdin.clone(),
            _ => self.written_text(file).map(|text| Rc::new(Input { text, origin: Origin::Within(file.span.clone()) })),
        };
        match input {
            Some(input) => self.script(&input.text, input.origin.clone(), &Flow { stdin: None, ..flow.clone() }),
            None => self.exec(words, &[], flow),
        }
    }

    fn find(&mut self, run: &Run, arguments: &[Word], flow: &Flow) -> Result<Outcome, PastLimit> {
        let position = |flags: &[&str]| arguments.iter().position(|word| flags.contains(&word.text.as_str()));
        let folder = arguments.first().filter(|word| !word.text.starts_with(['-', '(', '!']));
        let negates = position(&["-not", "!", "-prune", "-o"]).is_some();
        let name = position(&["-name", "-iname"]).filter(|_| !negates).and_then(|at| arguments.get(at + 1));
        let found = format!("{}/{}", folder.map_or(".", |word| &word.text), name.map_or("*", |word| &word.text));
        let found = folder.is_none_or(|word| word.unknown_from.is_none()).then_some(found);
        if let (Some(found), Some(_)) = (&found, position(&["-delete"])) {
            self.delete(&Word::known(found, &run.span));
        }
        let mut rest = arguments;
        while let Some(at) =
            rest.iter().position(|word| matches!(word.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir"))
        {
            rest = &rest[at + 1..];
            let end = rest.iter().position(|word| word.text == ";" || word.text == "+").unwrap_or(rest.len());
            let words = fill(&rest[..end], "{}", found.as_deref());
            self.nested(|shell| shell.subshell(|shell| shell.exec(&words, &[], flow)))?;
            rest = &rest[end..];
        }
        Ok(Outcome { stdout: found.filter(|_| position(&["-exec", "-printf"]).is_none()), ..Outcome::default() })
    }
}

fn fill(words: &[Word], placeholder: &str, value: Option<&str>) -> Vec<Word> {
    let filled = |word: &Word| match (word.text.find(placeholder), value) {
        (Some(_), Some(value)) => Word { text: word.text.replace(placeholder, value), ..word.clone() },
        (at, _) => Word { unknown_from: word.unknown_from.or(at), ..word.clone() },
    };
    words.iter().map(filled).collect()
}

fn is_shell_script(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    !first.starts_with("#!") || first.split(['/', ' ']).any(|word| SHELLS.has(word))
}

fn echo(arguments: &[Word]) -> String {
    let options =
        arguments.iter().take_while(|word| matches!(word.text.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en")).count();
    let has = |letter| arguments[..options].iter().any(|word| word.text.contains(letter));
    let text = arguments[options..].iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let text = if has('e') { decode_escapes(&text) } else { text };
    if has('n') { text } else { text + "\n" }
}

fn printf(arguments: &[Word]) -> Option<String> {
    let mut values = arguments.iter().map(|word| word.text.as_str()).skip_while(|&word| word == "--").peekable();
    let format = decode_escapes(values.next().filter(|&format| format != "-v")?);
    let mut out = String::new();
    loop {
        let (mut rest, mut took_value) = (format.as_str(), false);
        while let Some((before, after)) = rest.split_once('%') {
            out.push_str(before);
            let after = after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.".contains(c));
            let mut chars = after.chars();
            match chars.next() {
                Some('%') | None => out.push('%'),
                Some(conversion) => {
                    let value = values.next().unwrap_or_default();
                    out.push_str(&if conversion == 'b' { decode_escapes(value) } else { value.to_owned() });
                    took_value = true;
                }
            }
            rest = chars.as_str();
        }
        out.push_str(rest);
        if !took_value || values.peek().is_none() || out.len() > super::MAX_SCRIPT_BYTES {
            return Some(out);
        }
    }
}
