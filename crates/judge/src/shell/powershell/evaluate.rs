//! Works out an expression as far as it can be known without running anything.

use std::path::Path;
use std::rc::Rc;

use super::Session;
use super::syntax::{Expression, Kind, Member, Statement};
use super::value::{FALSE, Nature, TRUE, Value};
use super::walk::{in_environment, variable_key};
use crate::shell::limits::PastLimit;
use crate::shell::state::{Flow, Word};

impl Session<'_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value, PastLimit> {
        let mut value = match &expression.kind {
            Kind::Bare(text) | Kind::Text(text) => Value::known(text),
            Kind::Variable(name) | Kind::Splat(name) => self.variable(name),
            Kind::Script(body, text, place) => Value::known(&text[place.clone()]).with(Nature::Script(Rc::clone(body))),
            Kind::Type(_) => Value::unknown(),
            _ => self.nested(|session| session.compound(expression))?,
        };
        self.shell.count_evaluated(value.size())?;
        if !matches!(expression.kind, Kind::List(_)) {
            value.place_at(&expression.span);
        }
        Ok(value)
    }

    fn compound(&mut self, expression: &Expression) -> Result<Value, PastLimit> {
        match &expression.kind {
            Kind::Joined(parts) => self.expanded(parts),
            Kind::Parameter(name, value) => {
                Ok(Value::known(format!("{name}:")).concatenated(&self.evaluate(value)?, ","))
            }
            Kind::List(items) => self.list(items),
            Kind::Group(block) => Ok(self.captured(|session| session.block(block, &Flow::default()))?.value),
            Kind::Table(entries) => self.table(entries),
            Kind::Unary(operator, operand) => self.unary(operator, operand),
            Kind::Binary(first, rest) => self.binary(first, rest),
            Kind::Access(base, members) => self.access(base, members),
            _ => Ok(Value::unknown()),
        }
    }

    fn expanded(&mut self, parts: &[Expression]) -> Result<Value, PastLimit> {
        let mut whole = Word::default();
        for part in parts {
            whole.push(&self.evaluate(part)?.joined(" "));
        }
        Ok(whole.into())
    }

    fn list(&mut self, items: &[Expression]) -> Result<Value, PastLimit> {
        let mut whole = Value::default();
        for item in items {
            whole.append(self.evaluate(item)?);
        }
        Ok(if matches!(whole.nature, Nature::Plain) { whole.with(Nature::List) } else { whole })
    }

    fn table(&mut self, entries: &[(Expression, Statement)]) -> Result<Value, PastLimit> {
        let mut table = Vec::new();
        for (key, value) in entries {
            let value = self.captured(|session| session.statement(value, &Flow::default()))?.value;
            table.push((self.evaluate(key)?.joined(" ").text, value.items));
        }
        Ok(Value::unknown().with(Nature::Table(table)))
    }

    fn variable(&self, name: &str) -> Value {
        let unknown = || Value::from(Word::unknown(&format!("${name}")));
        let folder = |path: Option<&Path>| path.map_or_else(unknown, |path| Value::known(path.to_string_lossy()));
        let status = |runs: &[usize], is_true_on_success| {
            unknown().with(Nature::Status { runs: runs.to_vec(), is_true_on_success })
        };
        if let Some(name) = in_environment(name) {
            let mut settings =
                self.shell.state.environment.settings().iter().rev().filter_map(|own| own.split_once('='));
            return match settings.find(|(own, _)| own.eq_ignore_ascii_case(name)) {
                Some((_, text)) => Word { unknown_from: text.find('$'), ..Word::known(text, &(0..0)) }.into(),
                None if ["home", "userprofile"].contains(&&*name.to_lowercase()) => folder(self.shell.world.home()),
                None => unknown(),
            };
        }
        match variable_key(name).as_str() {
            "null" => Value::default(),
            "true" => Value::known(TRUE),
            "false" => Value::known(FALSE),
            "?" => status(&self.last_runs, true),
            "lastexitcode" => status(&self.last_programs, false),
            "home" => folder(self.shell.world.home()),
            "pwd" => folder(self.shell.state.cwd.as_deref()),
            key => self.variables.get(if key == "psitem" { "_" } else { key }).cloned().unwrap_or_else(unknown),
        }
    }

    fn unary(&mut self, operator: &str, operand: &Expression) -> Result<Value, PastLimit> {
        let value = self.evaluate(operand)?;
        Ok(match operator {
            "!" | "-not" => value.as_condition(false),
            "[void]" => Value::default(),
            "[string]" => value.joined(" ").into(),
            "," | "[string[]]" | "[array]" | "[ordered]" => value,
            "++" | "--" => {
                self.assign(operand, Value::unknown());
                Value::unknown()
            }
            _ => Value::unknown(),
        })
    }

    fn binary(&mut self, first: &Expression, rest: &[(String, Expression)]) -> Result<Value, PastLimit> {
        let mut whole = self.evaluate(first)?;
        for (operator, operand) in rest {
            let operand = self.evaluate(operand)?;
            // A separator is copied once for each item.
            self.shell.count_evaluated(whole.size() + operand.size().saturating_mul(whole.items.len()))?;
            whole = whole.combined(operator, &operand);
        }
        Ok(whole)
    }

    fn access(&mut self, base: &Expression, members: &[Member]) -> Result<Value, PastLimit> {
        let (mut value, rest) = match (&base.kind, members) {
            (Kind::Type(name), [method, rest @ ..]) => (self.static_method(name, method, &base.span)?, rest),
            _ => (self.evaluate(base)?, members),
        };
        for Member { name, arguments } in rest {
            self.shell.count_evaluated(value.size())?;
            let arguments = arguments.iter().map(|argument| self.evaluate(argument)).collect::<Result<Vec<_>, _>>()?;
            value = match (name.as_str(), &arguments[..]) {
                ("foreach" | "where", [Value { nature: Nature::Script(body), .. }]) => {
                    self.captured(|session| session.for_each("_", &value, body, &Flow::default()))?.value
                }
                ("delete", _) if matches!(value.nature, Nature::Files) => {
                    value.items.iter().for_each(|file| self.shell.delete(file));
                    Value::default()
                }
                _ => value.member(name, &arguments),
            };
        }
        Ok(value)
    }
}

impl Value {
    pub(super) fn combined(mut self, operator: &str, other: &Self) -> Self {
        let is_number = |value: &Self| value.as_text().is_some_and(|text| text.parse::<f64>().is_ok());
        match (operator, other.as_text()) {
            ("+", _) if matches!(self.nature, Nature::List | Nature::Files) => {
                self.append(other.clone());
                if self.items.len() == 1 { self.with(Nature::List) } else { self }
            }
            ("+", _) if !is_number(&self) => self.concatenated(other, " "),
            ("-join", Some(separator)) => self.joined(separator).into(),
            ("-eq", Some("0" | FALSE)) | ("-ne", Some(TRUE)) => self.as_condition(false),
            ("-ne" | "-gt", Some("0" | FALSE)) | ("-eq", Some(TRUE)) => self.as_condition(true),
            ("-replace" | "-ireplace" | "-creplace", _) => match &other.items[..] {
                [pattern, rest @ ..] if other.items.iter().all(|item| item.unknown_from.is_none()) => {
                    let replacement = rest.first().map_or("", |replacement| &replacement.text);
                    let flags = if operator == "-creplace" { "g" } else { "gI" };
                    self.edited(&pattern.text, &escaped(replacement, r"\&"), flags)
                }
                _ => self.blurred(),
            },
            ("-split", _) => self.blurred(),
            _ => Self::unknown(),
        }
    }

    fn concatenated(&self, other: &Self, separator: &str) -> Self {
        let mut whole = self.joined(" ");
        whole.push(&other.joined(separator));
        whole.into()
    }

    /// Whether the value's truth is `wanted`. That is only followed for a status, `$true` and `$false`.
    fn as_condition(&self, wanted: bool) -> Self {
        if let Some(truth) = self.truth() {
            return Self::known(if truth == wanted { TRUE } else { FALSE });
        }
        let Nature::Status { runs, is_true_on_success } = &self.nature else { return Self::unknown() };
        Self::unknown().with(Nature::Status { runs: runs.clone(), is_true_on_success: *is_true_on_success == wanted })
    }

    fn member(self, name: &str, arguments: &[Self]) -> Self {
        match (name, arguments) {
            ("path" | "fullname" | "providerpath" | "source", []) if self.holds().next().is_none() => self,
            ("tostring", []) => self,
            ("trim", []) if let Some(text) = self.as_text() => {
                Word { text: text.trim().into(), ..self.items[0].clone() }.into()
            }
            ("replace", [old, new]) if let (Some(old), Some(new)) = (old.as_text(), new.as_text()) => {
                self.edited(&escaped(old, r"\.+*?()|[]{}^$"), &escaped(new, r"\&$"), "g")
            }
            (Member::INDEX | "trim" | "trimend" | "trimstart" | "replace" | "split" | "substring", _) => self.blurred(),
            _ => Self::unknown(),
        }
    }

    /// Adds a replacement to what a file holds, in the syntax of `sed -E`.
    fn edited(self, pattern: &str, replacement: &str, flags: &str) -> Self {
        let blurred = self.blurred();
        let Nature::Content { file, edits } = self.nature else { return blurred };
        let in_script = |text: &str| text.replace(r"\/", "/").replace('/', r"\/").replace('\n', r"\n");
        let edits = format!("{edits}s/{}/{}/{flags}\n", in_script(pattern), in_script(replacement));
        blurred.with(Nature::Content { file, edits })
    }
}

/// With a backslash before each of the `special` characters.
fn escaped(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
