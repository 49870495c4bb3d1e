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

/// For a rule that is being made. It also has to be able to fire.
pub fn validate_new(spec: &Spec) -> Result<(), Flaw> {
    validate(spec)?;
    let flaw = |key, entry, reason| Err(Flaw { key, entry, message: format!("the rule could never fire: {reason}") });
    for (key, patterns) in [("paths", &spec.paths), ("branches", &spec.branches)] {
        if let Some(reason) = glob::selects_nothing(patterns) {
            return flaw(key, None, reason);
        }
    }
    for (entry, matcher) in spec.matchers.iter().enumerate() {
        if let Some(reason) = matchers::never_fires(matcher, spec) {
            return flaw("match", Some(entry), reason);
        }
    }
    Ok(())
}

/// For any rule, also one that is stored.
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
        return Err(flaw_in("examples")(
            "an example needs a `command`, a `path`, a `read`, a `tool` or a `reply`".into(),
        ));
    }
    Ok(())
}
