//! Keeps secrets out of rules. One may be in the user's words, or in a call that a model copies from.

use serde_json::{Value, json};
use twiceshy_core::event::Call;
use twiceshy_core::rule::{Example, Rule, Spec};
use twiceshy_judge::examples::Trial;
use twiceshy_store::log::stored_call;
use twiceshy_store::scrub::name_without_secrets;
use twiceshy_store::secret_files::is_private_file;
use twiceshy_store::{MASK, redact, secrets_in};

use crate::naming::advice;

/// The `sk_live_` or `AKIA` of a key says whose it is, and is no secret.
const MAX_PREFIX_BYTES: usize = 8;
/// The starts of keys of AWS and Google, and of a JWT, which no separator follows.
const BARE_PREFIXES: [&str; 3] = ["AKIA", "AIza", "eyJ"];
const LEAST_KEY_BYTES: usize = 20;
/// The check is tried for each character, so a longer example only gets the plain mask.
const MAX_FITTED_BYTES: usize = 600;

/// The rule with no secret in it. A check that spells one out cannot be kept, so the rule is then advice.
pub fn without_secrets(mut rule: Rule) -> Rule {
    if key_with_a_secret(&rule.spec, &rule.text).is_some() {
        let plain = advice(&rule.text);
        let Spec { agents, origin, source, .. } = rule.spec;
        return Rule { spec: Spec { agents, origin, source, ..plain.spec }, ..plain };
    }
    take_out_of_examples(&mut rule.spec);
    rule.spec.instead = rule.spec.instead.as_deref().map(redact);
    let id = name_without_secrets(&rule.id, &rule.text).unwrap_or(rule.id);
    Rule { id, text: redact(&rule.text), ..rule }
}

/// The key of the front matter whose check holds a secret, or one of `lesson`. A mask counts too, since a check for
/// that text would never fire, and as a pattern it would match any of its letters.
pub(crate) fn key_with_a_secret(spec: &Spec, lesson: &str) -> Option<&'static str> {
    let known: Vec<String> = secrets_in(lesson).into_iter().map(|secret| lesson[secret].to_lowercase()).collect();
    let is_secret = |text: &str| {
        let plain = text.replace('\\', "").to_lowercase();
        plain.contains(MASK) || !secrets_in(text).is_empty() || known.iter().any(|secret| plain.contains(secret))
    };
    let checks = [("match", json!(spec.matchers)), ("remind", json!(spec.remind)), ("paths", json!(spec.paths))];
    checks.into_iter().find(|(_, check)| has_string(check, &is_secret)).map(|(key, _)| key)
}

fn has_string(value: &Value, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_wanted(text),
        Value::Array(items) => items.iter().any(|item| has_string(item, is_wanted)),
        Value::Object(fields) => fields.values().any(|field| has_string(field, is_wanted)),
        _ => false,
    }
}

/// A check that is about secrets needs something of their shape to stop, so there they are masked and not cut out.
pub(crate) fn take_out_of_examples(spec: &mut Spec) {
    let whole = spec.clone();
    for example in &mut spec.examples.stop {
        let redacted = for_storage(example);
        let needs_its_shape = redacted != *example
            && whole.matchers.iter().all(|matcher| crate::proof::flaw_in(matcher).is_none())
            && Trial::of(&whole).on_example(&redacted).is_none();
        *example = if needs_its_shape { in_shape(example, &Trial::of(&whole)) } else { redacted };
    }
    spec.examples.pass.iter_mut().for_each(|example| *example = for_storage(example));
}

/// The example with no more in it than would be kept of such a call.
fn for_storage(example: &Example) -> Example {
    let mut kept = rewritten(example, &redact);
    if example.path.as_deref().is_some_and(is_private_file) {
        [&mut kept.was, &mut kept.content]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty())
            .for_each(|text| *text = MASK.into());
    }
    kept.command = kept.command.and_then(|line| Some(stored_call(&Call::shell(line)).command()?.to_owned()));
    kept
}

/// The example masked so that the check still stops it. Only the characters that the check itself spells out stay.
fn in_shape(example: &Example, trial: &Trial) -> Example {
    let (plain, stops) = (rewritten(example, &masked), |example: &Example| trial.on_example(example).is_some());
    if stops(&plain) || !stops(example) {
        return plain;
    }
    let fitted = |text: &str| {
        let (mut chars, mask): (Vec<char>, Vec<char>) = (text.chars().collect(), masked(text).chars().collect());
        if text.len() > MAX_FITTED_BYTES || chars.len() != mask.len() {
            return masked(text);
        }
        for (at, &masked) in mask.iter().enumerate() {
            let own = chars[at];
            let fits = |other: &char| {
                chars[at] = *other;
                stops(&rewritten(example, &|part| if part == text { chars.iter().collect() } else { part.to_owned() }))
            };
            // A pattern for hexadecimal digits takes no `x`.
            let other = if own == masked { None } else { [masked, '0', 'a', 'A'].into_iter().find(fits) };
            chars[at] = other.unwrap_or(own);
        }
        chars.into_iter().collect()
    };
    rewritten(example, &fitted)
}

fn rewritten(example: &Example, rewrite: &dyn Fn(&str) -> String) -> Example {
    let mut copy = example.clone();
    let Example { command, was, content, reply, after, .. } = &mut copy;
    [command, was, content, reply].into_iter().flatten().for_each(|text| *text = rewrite(text));
    after.iter_mut().for_each(|step| *step = rewritten(step, rewrite));
    copy
}

/// The text with `x` for each letter and `0` for each digit, from its first secret to its last.
fn masked(text: &str) -> String {
    let redacted = redact(text);
    let (before, after) = match (redacted.split_once(MASK), redacted.rsplit_once(MASK)) {
        (Some((before, _)), Some((_, after))) => (before, after),
        _ => return redacted,
    };
    let Some(secret) = text.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) else { return redacted };
    let start = if secret.len() >= LEAST_KEY_BYTES { secret.get(..MAX_PREFIX_BYTES).unwrap_or_default() } else { "" };
    let prefix = match BARE_PREFIXES.iter().find(|prefix| start.starts_with(**prefix)) {
        Some(prefix) => prefix.len(),
        None => start.rfind(['_', '-']).map_or(0, |at| at + 1),
    };
    let mask = |c: char| match c {
        _ if c.is_numeric() => '0',
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ => c,
    };
    [before, &secret[..prefix], &secret[prefix..].chars().map(mask).collect::<String>(), after].concat()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::draft::Draft;

    #[test]
    fn an_example_keeps_the_shape_of_a_secret_only_where_the_check_needs_it() {
        let example = json!({ "path": "a.py", "content": "api_key = 'sk_live_4eC39HqLyjWDarjtT1zdp7dc'" });
        let kept = |text: &str| {
            let draft = json!({ "match": [{ "text": { "regex": text } }], "examples": { "stop": [example] } });
            Draft::read(&draft, &[]).unwrap().spec.examples.stop.remove(0).content.unwrap()
        };
        assert_eq!(kept("api_key"), "api_key = '[redacted]'");
        assert_eq!(kept(r"sk_live_\w{10}"), "api_key = 'sk_live_0xX00XxXxxXXxxxxX0xxx0xx'");
    }

    #[test]
    fn a_draft_cannot_spell_out_a_secret() {
        let read = |lesson: &str, check| Draft::read(&json!({ "lesson": lesson, "match": [check] }), &[]);
        for (lesson, check) in [
            ("Read it from the vault.", json!({ "text": "Zk8qLw2Xv9Rt4Bn7Yc1MfEWnVzKB1Kkg" })),
            ("Never write the password kettle9drum.", json!({ "not": { "text": "kettle9drum" } })),
            ("Read it from the vault.", json!({ "text": { "regex": "key = \\[redacted\\]" } })),
        ] {
            assert!(read(lesson, check).unwrap_err().to_string().contains("`match` holds a secret"));
        }
        for harmless in [r#"credentials: "omit""#, r#"password\s*=\s*"[^"]+""#, "AKIA[0-9A-Z]{16}", "--password"] {
            read("Do not.", json!({ "text": { "regex": harmless } })).unwrap();
        }
        let named = json!({ "id": "use-kettle9drum-here", "lesson": "The password is kettle9drum." });
        assert_eq!(Draft::read(&named, &[]).unwrap().id, None);
    }

    #[test]
    fn a_masked_example_keeps_only_what_the_check_spells_out() {
        let kept = |regex: &str, content: &str| {
            let examples = json!({ "stop": [{ "path": "a.py", "content": content }] });
            let draft = json!({ "match": [{ "text": { "regex": regex } }], "examples": examples });
            Draft::read(&draft, &[]).unwrap().spec.examples.stop.remove(0).content.unwrap()
        };
        let token = "t = 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIx.c2ln'";
        assert_eq!(kept(r"eyJ\w+\.eyJ\w+\.", token), "t = 'eyJxxXxxXxXXXxX0XxX0.eyJxxXXxXxXx.x0xx'");
        assert_eq!(kept("'[a-f0-9]{12}'", "api_key = '4ec39bfd17ab'"), "api_key = '000000000000'");
    }
}
