//! Refuses a rule that could never work, when it is made or loaded and not when it is needed.

use twiceshy_core::rule::{Example, Spec};

use crate::{advice, glob, matchers};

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
    why_it_never_fires(spec).map_or(Ok(()), Err)
}

pub(crate) fn why_it_never_fires(spec: &Spec) -> Option<Flaw> {
    let flaw = |key, entry, reason| Flaw { key, entry, message: format!("the rule could never fire: {reason}") };
    let in_limit = |key, patterns| Some(flaw(key, None, glob::selects_nothing(patterns)?));
    let in_entry = |(entry, matcher)| Some(flaw("match", Some(entry), matchers::never_fires(matcher, spec)?));
    let in_limits = in_limit("paths", &spec.paths).or_else(|| in_limit("branches", &spec.branches));
    in_limits.or_else(|| spec.matchers.iter().enumerate().find_map(in_entry)).or_else(|| idle_moment(spec))
}

/// A check is tried at every call, so a moment beside it would promise a limit that it does not have.
fn idle_moment(spec: &Spec) -> Option<Flaw> {
    let moments = [("before", &spec.before), ("after", &spec.after)];
    let (key, _) = moments.into_iter().find(|(_, moments)| !moments.is_empty() && !spec.matchers.is_empty())?;
    let message = format!(
        "`{key}` says when advice is given, and has no effect beside `match`. Take one of them out. To demand a step \
         before a command, write `require: {{ command: …, before: … }}` under `match`"
    );
    Some(Flaw { key, entry: None, message })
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
    advice::validate(spec).map_err(|(key, message)| Flaw { key, entry: None, message })?;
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
