//! Fits the arguments of a call to the parameters of a cmdlet.

use super::value::{FALSE, TRUE, Value};
use crate::programs::cmdlets::{Cmdlet, Parameter};
use crate::shell::state::Word;

pub(super) enum Argument {
    /// `-Name`, with the value after its colon.
    Named(Word, Option<Value>),
    Plain(Value),
    /// Values between commas.
    Listed(Value),
    /// A splat that could hold any parameter.
    Unknown(Value),
}

impl Argument {
    /// An array in a variable is spread, but `--json a,b` stays one word.
    pub(super) fn for_program(&self) -> Vec<Word> {
        match self {
            Self::Named(name, None) => vec![name.clone()],
            Self::Named(name, Some(value)) => {
                let mut whole = Word::known(format!("{}:", name.text), &name.span);
                whole.push(&value.joined(","));
                vec![whole]
            }
            Self::Listed(value) => {
                let span =
                    value.items.first().zip(value.items.last()).map(|(first, last)| first.span.start..last.span.end);
                span.map(|span| Word { span, ..value.joined(",") }).into_iter().collect()
            }
            Self::Plain(value) | Self::Unknown(value) => value.items.clone(),
        }
    }

    pub(super) fn is_what_if(&self) -> bool {
        let Self::Named(name, value) = self else { return false };
        name.text.eq_ignore_ascii_case("-WhatIf") && value.as_ref().and_then(Value::truth) != Some(false)
    }

    fn value(&self) -> Value {
        match self {
            Self::Plain(value) | Self::Listed(value) | Self::Unknown(value) => value.clone(),
            Self::Named(..) => Value { items: self.for_program(), ..Value::default() },
        }
    }
}

/// One call of a cmdlet.
pub(super) struct Bound<'a> {
    pub cmdlet: &'static Cmdlet,
    /// A switch that is off is left out.
    pub values: Vec<(Parameter, Value)>,
    /// The arguments that fit no parameter. With any, PowerShell may refuse the call.
    pub strays: Vec<Word>,
    /// What the pipeline hands to it.
    pub input: Option<&'a Value>,
    has_full_name: bool,
}

pub(super) fn bind<'a>(cmdlet: &'static Cmdlet, arguments: &[Argument], input: Option<&'a Value>) -> Bound<'a> {
    let mut bound = Bound { cmdlet, values: Vec::new(), strays: Vec::new(), input, has_full_name: false };
    let (mut arguments, mut unnamed) = (arguments.iter(), Vec::new());
    while let Some(argument) = arguments.next() {
        match argument {
            Argument::Named(name, value) if let Some(parameter) = cmdlet.parameter(&name.text[1..]) => {
                bound.has_full_name |= parameter.name.eq_ignore_ascii_case(&name.text[1..]);
                let value = match value {
                    Some(value) => value.clone(),
                    None if parameter.is_switch => Value::known(TRUE),
                    None => arguments.next().map(Argument::value).unwrap_or_default(),
                };
                bound.set(parameter, value);
            }
            Argument::Named(..) if !cmdlet.takes_rest => bound.strays.extend(argument.for_program()),
            Argument::Unknown(value) => bound.strays.extend(value.items.iter().cloned()),
            _ => unnamed.push(argument.value()),
        }
    }
    // `-LiteralPath` takes the place of `-Path`.
    let is_open = |name: &&str| !(bound.has(name) || name.ends_with("Path") && bound.has("LiteralPath"));
    let mut open = cmdlet.positional.iter().filter(is_open).collect::<Vec<_>>().into_iter();
    let mut has_placed = false;
    for value in unnamed {
        match (open.next().and_then(|name| cmdlet.parameter(name)), bound.values.last_mut()) {
            (Some(parameter), _) => {
                bound.values.push((parameter, value));
                has_placed = true;
            }
            (None, Some((_, last))) if cmdlet.takes_rest && has_placed => last.append(value),
            _ => bound.strays.extend(value.items),
        }
    }
    bound
}

impl Bound<'_> {
    fn set(&mut self, parameter: Parameter, value: Value) {
        let is_on = match value.as_text() {
            Some(text) => !matches!(text, FALSE | "0"),
            // In doubt, the call changes less.
            None => parameter.name == "WhatIf",
        };
        if (is_on || !parameter.is_switch) && !self.has(parameter.name) {
            self.values.push((parameter, value));
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(parameter, _)| parameter.name == name).map(|(_, value)| value)
    }

    /// What the cmdlet is to write or hand on.
    pub(super) fn content(&self) -> Option<&Value> {
        self.get("Value").or(self.get("InputObject")).or(self.input)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// `rm -rf` and `curl -s` are written for the programs of those names.
    pub(super) fn is_meant_by(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let is_rare = self.cmdlet.rare_aliases.has(&name);
        !is_rare && !self.cmdlet.programs.has(&name) || self.strays.is_empty() && (!is_rare || self.has_full_name)
    }
}
