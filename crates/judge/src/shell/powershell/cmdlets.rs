//! Records the run of a cmdlet, and works out what it does.

use std::ops::Range;

use twiceshy_core::effect::Run;

use super::binding::{Argument, Bound, bind};
use super::items::drive_of;
use super::parse::parse;
use super::syntax::Member;
use super::value::{Nature, TRUE, Value};
use super::{Output, Session};
use crate::data::programs::DOTNET_METHODS;
use crate::programs::cmdlets::{self, Does};
use crate::programs::family;
use crate::shell::cmd;
use crate::shell::limits::PastLimit;
use crate::shell::source::Origin;
use crate::shell::state::{Flow, Word};

const PATH_PARAMETERS: [&str; 4] = ["Path", "LiteralPath", "FilePath", "Destination"];
/// Their values are text that is handed on, and no arguments that a rule could mean.
const CONTENT_PARAMETERS: [&str; 3] = ["Value", "Body", "Command"];

impl Session<'_, '_> {
    pub(super) fn cmdlet(
        &mut self,
        name: &Word,
        bound: &Bound,
        span: &Range<usize>,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        self.shell.count_command()?;
        if self.is_dry_run(bound) {
            return Ok(Value::unknown().into());
        }
        // Removing a variable or a key of the registry is no `rm`.
        if bound.cmdlet.does == Does::Deletes && names_no_file(bound) {
            return self.nested(|session| session.act(bound, span, flow));
        }
        let full_name = bound.cmdlet.name().to_ascii_lowercase();
        let (mut flow, mut words) = (flow.clone(), self.words_of(bound));
        let mut succeeded = Vec::new();
        // A rule may name the alias or the cmdlet, so the first counts as a wrapper of the second.
        let alias = name.text.to_ascii_lowercase();
        let needs_own_run = alias != full_name && alias != family(&full_name);
        for program in needs_own_run.then_some(alias).into_iter().chain([full_name]) {
            words[0].text.clone_from(&program);
            let run =
                Run { span: span.clone(), cwd: self.shell.state.cwd.clone(), ..self.shell.read_run(&words, &flow) };
            flow.wrapper = Some(self.shell.push_run(Run { program, ..run }, &flow));
            succeeded.extend(flow.wrapper);
        }
        let mut output = self.nested(|session| session.act(bound, span, &flow))?;
        output.succeeded.extend(succeeded);
        Ok(output)
    }

    fn is_dry_run(&self, bound: &Bound) -> bool {
        let is_preferred = self.variables.get("whatifpreference").and_then(Value::as_text) == Some(TRUE);
        bound.has("WhatIf") || is_preferred && bound.cmdlet.has_dry_run()
    }

    /// The call in one spelling: paths first, and each parameter by its full name. The first word is left empty.
    fn words_of(&self, bound: &Bound) -> Vec<Word> {
        let (mut words, mut options) = (vec![Word::default()], Vec::new());
        for (parameter, value) in bound.values.iter().filter(|(parameter, _)| !parameter.is_common) {
            if PATH_PARAMETERS.contains(&parameter.name) {
                words.extend(value.items.iter().map(|path| self.as_file(path).unwrap_or_else(|| path.clone())));
                continue;
            }
            options.push(Word::known(format!("-{}", parameter.name), &(0..0)));
            let is_content = CONTENT_PARAMETERS.contains(&parameter.name) || matches!(value.nature, Nature::Script(_));
            if !parameter.is_switch && !is_content {
                options.extend(value.items.iter().cloned());
            }
        }
        [words, bound.strays.clone(), options].concat()
    }

    fn act(&mut self, bound: &Bound, span: &Range<usize>, flow: &Flow) -> Result<Output, PastLimit> {
        let value = match bound.cmdlet.does {
            Does::Loops | Does::Filters => return self.each(bound, flow),
            Does::Invokes | Does::StartsJob => return self.invoke(bound, flow),
            Does::Evaluates => return self.invoke_expression(bound, span, flow),
            Does::StartsProcess => return self.start_process(bound, span, flow),
            Does::Unknown => Value::unknown(),
            Does::FindsProgram => bound.get("Name").map_or_else(Value::unknown, |name| name.joined(" ").into()),
            Does::Discards => Value::default(),
            Does::Selects if leaves_text_out(bound) => Value::unknown(),
            Does::Echoes | Does::Displays | Does::Passes | Does::Selects => {
                self.shell.show_input(flow);
                self.shell.show(bound.get("InputObject").into_iter().flat_map(Value::holds));
                match bound.cmdlet.does {
                    Does::Echoes => bound.content().cloned().unwrap_or_default(),
                    Does::Displays => Value::default(),
                    _ => Value::unknown(),
                }
            }
            Does::Waits => {
                self.shell.wait(&[]);
                Value::unknown()
            }
            Does::SetsVariable => {
                if let Some(name) = bound.get("Name").and_then(Value::as_text) {
                    self.set_variable(name, bound.content().cloned().unwrap_or_default());
                }
                Value::default()
            }
            _ => self.act_on_items(bound, flow)?,
        };
        Ok(value.into())
    }

    /// `ForEach-Object` and `Where-Object`.
    fn each(&mut self, bound: &Bound, flow: &Flow) -> Result<Output, PastLimit> {
        let mut items = bound.input.cloned().unwrap_or_else(Value::unknown);
        if let (Some(first), Some(feed)) = (items.items.first_mut(), &flow.feed) {
            first.holds.clone_from(&feed.files);
        }
        let inner = flow.without_stdin();
        let mut value = Value::unknown();
        for (_, given) in &bound.values {
            let Nature::Script(body) = &given.nature else { continue };
            if bound.cmdlet.does == Does::Filters {
                self.captured(|session| session.for_each("_", &items, body, &inner))?;
            } else if matches!(items.nature, Nature::Content { .. }) {
                // The same replacement in each line is one in the file.
                self.set_variable("_", items.clone());
                value = Some(self.call(body, &inner)?.value)
                    .filter(|own| matches!(own.nature, Nature::Content { .. }))
                    .unwrap_or(value);
                self.set_variable("_", Value::unknown());
            } else {
                self.for_each("_", &items, body, &inner)?;
            }
        }
        if bound.cmdlet.does == Does::Filters {
            self.shell.show_input(flow);
        }
        Ok(value.into())
    }

    fn invoke(&mut self, bound: &Bound, flow: &Flow) -> Result<Output, PastLimit> {
        let Some(Value { nature: Nature::Script(body), .. }) = bound.get("ScriptBlock") else {
            return Ok(Value::unknown().into());
        };
        let is_remote =
            ["ComputerName", "Session", "HostName", "ContainerId", "VMName"].iter().any(|name| bound.has(name));
        if !is_remote && bound.cmdlet.does == Does::Invokes {
            return self.call(body, flow);
        }
        self.apart(|session| {
            session.enter_working_directory(bound);
            session.shell.state.is_remote |= is_remote;
            if is_remote { session.block(body, flow) } else { session.job(body, flow) }
        })
    }

    fn invoke_expression(&mut self, bound: &Bound, span: &Range<usize>, flow: &Flow) -> Result<Output, PastLimit> {
        let script = bound.get("Command").or(bound.input).and_then(|script| script.printed("\n").stdout);
        let block = parse(&script.unwrap_or_default(), &Origin::Within(span.clone()), self.shell.depth)?;
        self.block(&block, &flow.without_stdin())
    }

    /// Its exit code never decides anything.
    fn start_process(&mut self, bound: &Bound, span: &Range<usize>, flow: &Flow) -> Result<Output, PastLimit> {
        let Some(program) = bound.get("FilePath") else {
            return Ok(Output::default());
        };
        // The arguments are joined by spaces, and the program cuts them again.
        let line = bound.get("ArgumentList").map(|list| list.joined(" ")).unwrap_or_default();
        let word =
            |text: String| Word { unknown_from: line.unknown_from.and(text.find('$')), ..Word::known(text, span) };
        let mut words = vec![Word { span: span.clone(), ..program.joined(" ") }];
        words.extend(cmd::arguments(&line.text).into_iter().map(word));
        let (mark, last_programs) = (self.shell.mark(), self.last_programs.clone());
        self.apart(|session| {
            session.enter_working_directory(bound);
            session.start(words, &flow.without_stdin())
        })?;
        self.last_programs = last_programs;
        if !bound.has("Wait") {
            self.shell.start_job(mark);
        }
        if bound.has("RedirectStandardOutput") || !bound.has("NoNewWindow") {
            self.shell.divert(mark);
        }
        for name in ["RedirectStandardOutput", "RedirectStandardError"] {
            self.write_each(&self.files_in(bound.get(name)), &Value::unknown(), "", false);
        }
        Ok(Value::unknown().into())
    }

    fn enter_working_directory(&mut self, bound: &Bound) {
        self.files_in(bound.get("WorkingDirectory")).iter().for_each(|folder| self.shell.enter(folder));
    }

    /// A method such as `[IO.File]::WriteAllText` is read as the cmdlet that does the same.
    pub(super) fn static_method(
        &mut self,
        class: &str,
        method: &Member,
        span: &Range<usize>,
    ) -> Result<Value, PastLimit> {
        let values = method.arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
        let name = format!("{}::{}", class.trim_matches(['[', ']']).trim_start_matches("system."), method.name);
        let listed = DOTNET_METHODS.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name));
        let mut words = listed.map_or("", |(_, call)| call).split(' ');
        let Some(cmdlet) = words.next().and_then(cmdlets::called) else { return Ok(Value::unknown()) };
        let mut values = values.into_iter();
        let argument = |word: &str| match word {
            "_" => Argument::Plain(values.next().unwrap_or_default()),
            "?" => Argument::Plain(Value::unknown()),
            name => Argument::Named(Word::known(name, span), None),
        };
        let bound = bind(cmdlet, &words.map(argument).collect::<Vec<_>>(), None);
        let location = std::mem::replace(&mut self.shell.state.cwd, self.started_in.clone());
        let output = self.captured(|session| session.act(&bound, span, &Flow::default()));
        self.shell.state.cwd = location;
        Ok(output?.value)
    }
}

/// Of a match's properties, only `Line` has the file's text.
fn leaves_text_out(selection: &Bound) -> bool {
    let properties = selection.get("ExpandProperty").or(selection.get("Property"));
    properties
        .is_some_and(|names| !names.items.iter().any(|name| name.text == "*" || name.text.eq_ignore_ascii_case("Line")))
}

fn names_no_file(bound: &Bound) -> bool {
    let paths = bound.get("Path").or(bound.get("LiteralPath"));
    paths.is_some_and(|paths| !paths.items.is_empty() && paths.items.iter().all(|path| drive_of(path).len() > 1))
}
