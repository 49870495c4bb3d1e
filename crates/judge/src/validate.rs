//! Refuses a rule that could never work, when it is made or loaded and not when it is needed.

use twiceshy_core::rule::{Example, Spec};

use crate::{glob, matchers};

#[derive(Debug, PartialEq)]
pub struct Flaw {
    /// The key of the front matter that is at fault, such as `match` or `paths`.
    pub key: &'static str,
    /// Which entry of `match`, counted from 0.
    pub entry: Option<usize>,
    pub message: String,
}

pub fn validate(spec: &Spec) -> Result<(), Flaw> {
    let flaw_in = |key| move |message| Flaw { key, entry: None, message };
    if spec.action.is_none() && !spec.matchers.is_empty() {
        return Err(flaw_in("match")(
            "a rule with `match` needs an `action`: block, ask, warn, suggest or passive".into(),
        ));
    }
    for (entry, matcher) in spec.matchers.iter().enumerate() {
        matchers::validate(matcher).map_err(|message| Flaw { key: "match", entry: Some(entry), message })?;
    }
    spec.remind.iter().try_for_each(matchers::validate).map_err(flaw_in("remind"))?;
    if let Some(probation) = &spec.probation {
        probation.blocks.iter().try_for_each(matchers::validate).map_err(flaw_in("probation"))?;
        glob::validate_all(&probation.paths).map_err(flaw_in("probation"))?;
    }
    glob::validate_all(&spec.paths).map_err(flaw_in("paths"))?;
    glob::validate_all(&spec.branches).map_err(flaw_in("branches"))?;
    let is_empty = |example: &Example| example.call().is_none() && example.reply.is_none();
    if spec.examples.stop.iter().chain(&spec.examples.pass).any(is_empty) {
        return Err(flaw_in("examples")("an example needs a `command`, a `path`, a `tool` or a `reply`".into()));
    }
    Ok(())
}
