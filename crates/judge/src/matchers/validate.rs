//! Refuses a rule that could never work, when it is made or loaded and not when it is needed.

use twiceshy_core::rule::{Example, Matcher, Requirement, Spec};

use crate::content::code::CodePattern;
use crate::glob;
use crate::pattern::TextPattern;

#[derive(Debug, PartialEq)]
pub struct Flaw {
    /// The key at fault: `match`, `paths`, `action` or `examples`.
    pub key: &'static str,
    /// Which entry of `match`.
    pub entry: Option<usize>,
    pub message: String,
}

pub fn validate(spec: &Spec) -> Result<(), Flaw> {
    let flaw = |key, entry| move |message| Flaw { key, entry, message };
    if spec.action.is_none() && !spec.matchers.is_empty() {
        return Err(flaw("match", None)(
            "a rule with `match` needs an `action`: block, ask, warn, suggest or passive".into(),
        ));
    }
    for (entry, matcher) in spec.matchers.iter().enumerate() {
        check(matcher).map_err(flaw("match", Some(entry)))?;
    }
    spec.remind.iter().try_for_each(check).map_err(flaw("remind", None))?;
    if let Some(probation) = &spec.probation {
        probation.blocks.iter().try_for_each(check).and(globs(&probation.paths)).map_err(flaw("probation", None))?;
    }
    globs(&spec.paths).map_err(flaw("paths", None))?;
    globs(&spec.branches).map_err(flaw("branches", None))?;
    let is_empty = |example: &Example| example.call().is_none() && example.reply.is_none();
    match spec.examples.stop.iter().chain(&spec.examples.pass).any(is_empty) {
        true => Err(flaw("examples", None)("an example needs a `command`, a `path`, a `tool` or a `reply`".into())),
        false => Ok(()),
    }
}

fn globs(patterns: &[String]) -> Result<(), String> {
    patterns.iter().try_for_each(|pattern| glob::validate(pattern))
}

fn check(matcher: &Matcher) -> Result<(), String> {
    let needs = |present: bool, what: &str| if present { Ok(()) } else { Err(what.to_owned()) };
    match matcher {
        Matcher::Command(command) => {
            needs(!command.program.trim().is_empty(), "a `command` matcher needs a `program`")?;
            needs(
                !command.program.contains(['*', '|']),
                "`program` is one name, not a pattern; add an entry for each program",
            )?;
            if let Some(flag) = command.flags.iter().find(|flag| !flag.starts_with('-')) {
                return Err(format!(
                    "`{flag}` is not a flag; flags start with `-`, and other words go under `subcommand` or `args`"
                ));
            }
            globs(&command.args)?;
            command.message.iter().try_for_each(|message| TextPattern::new(message).map(drop))
        }
        Matcher::Path(path) => {
            needs(!path.glob.is_empty(), "a `path` matcher needs a `glob`").and_then(|()| globs(&path.glob))
        }
        Matcher::Dependency(package) => {
            needs(package.name.contains(char::is_alphanumeric), "a `dependency` matcher needs a `name`")
        }
        Matcher::Code(code) => {
            needs(!code.language.is_empty(), "a `code` matcher needs a `language`")?;
            code.language.iter().try_for_each(|&language| CodePattern::new(code, language).map(drop))
        }
        Matcher::Text(text) | Matcher::Reply(text) => TextPattern::new(text).map(drop),
        Matcher::Tool(tool) => {
            glob::validate(&tool.name)?;
            tool.input.iter().try_for_each(|input| TextPattern::new(input).map(drop))
        }
        Matcher::Require(Requirement { command, task, change, when, .. }) => {
            let runs = !command.is_empty() || task.is_some();
            needs(runs == change.is_empty(), "a `require` matcher needs either `command` or `task`, or else `change`")?;
            globs(change).and_then(|()| globs(when))
        }
    }
}
