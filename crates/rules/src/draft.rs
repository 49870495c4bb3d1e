//! What a model sends for a rule: a lesson, and any key of a rule's front matter.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};
use twiceshy_core::rule::{Action, Matcher, Spec};
use twiceshy_core::text::one_line;
use twiceshy_store::redact;
use twiceshy_store::scrub::name_without_secrets;

/// One example of each kind of check, for any model.
pub const GUIDE: &str = include_str!("../data/guide.md");

pub const MAX_BYTES: usize = 64 << 10;
pub const MAX_LESSON_BYTES: usize = 500;
const MAX_ENTRIES: usize = 200;
const MAX_SITUATIONS: usize = 12;
const MAX_SITUATION_CHARS: usize = 150;
const MAX_EXAMPLES: usize = 40;
/// A draft may have these keys, as a rule file does, but they are ignored.
const SET_BY_TWICESHY: [&str; 6] = ["version", "action", "probation", "origin", "source", "enabled"];
const EXAMPLE_SHAPES: &str = "An example is a shell command as a string, {\"path\", \"content\", \"was\"}, \
    {\"read\"}, {\"tool\", \"content\"} or {\"reply\"}. For `require` it is {\"command\", \"after\": [earlier examples]}";

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub id: Option<String>,
    pub lesson: String,
    pub category: Option<String>,
    /// The id or the text of the advice whose lesson the user has said again.
    pub repeats: Option<String>,
    /// Without the keys that twiceshy sets.
    pub spec: Spec,
    /// The action that was asked for. It counts only if a person wrote the draft.
    pub action: Option<Action>,
    /// The keys of the front matter that were given.
    pub keys: Vec<String>,
}

impl Draft {
    /// `others` are the keys that the caller reads itself. An error names the key, or the entry, that is at fault.
    pub fn read(value: &Value, others: &[&str]) -> Result<Self> {
        let table = value.as_object().context("it has to be one JSON object")?;
        ensure!(value.to_string().len() <= MAX_BYTES, "it may have at most {} KiB", MAX_BYTES >> 10);
        let (mut draft, mut front_matter) = (Self::default(), Map::new());
        for (key, value) in table.iter().filter(|(key, value)| !value.is_null() && !others.contains(&key.as_str())) {
            let text = || value.as_str().map(str::to_owned).with_context(|| format!("`{key}` has to be a string"));
            match key.as_str() {
                "id" => draft.id = Some(text()?),
                "repeats" => draft.repeats = Some(text()?).filter(|id| !id.trim().is_empty()),
                "lesson" => draft.lesson = text()?,
                "category" => draft.category = Some(one_line(&redact(&text()?), 40)),
                "action" => draft.action = text()?.parse().ok(),
                key if SET_BY_TWICESHY.contains(&key) => {}
                _ => {
                    check_key(key, value)?;
                    front_matter.insert(key.clone(), value.clone());
                }
            }
        }
        ensure!(
            draft.lesson.len() <= MAX_LESSON_BYTES,
            "the lesson may have at most {MAX_LESSON_BYTES} bytes; say it in one or two sentences"
        );
        draft.keys = front_matter.keys().cloned().collect();
        draft.spec = serde_json::from_value(front_matter.into())?;
        check_entries_and_examples(&draft.spec)?;
        if let Some(key) = crate::secrets::key_with_a_secret(&draft.spec, &draft.lesson) {
            bail!("`{key}` holds a secret, or the mask of one. Match its form with a regex, or give no check");
        }
        draft.id = draft.id.filter(|id| redact(id) == *id && name_without_secrets(id, &draft.lesson).is_none());
        draft.lesson = redact(&draft.lesson);
        draft.spec.instead = draft.spec.instead.as_deref().map(redact);
        let situations = draft.spec.situations.iter().take(MAX_SITUATIONS);
        draft.spec.situations = situations.map(|own| one_line(&redact(own), MAX_SITUATION_CHARS)).collect();
        crate::secrets::take_out_of_examples(&mut draft.spec);
        Ok(draft)
    }

    /// `old` with the keys that this draft gives.
    pub fn laid_over(&self, old: &Spec) -> Spec {
        let (mut merged, own) = (json!(old), json!(self.spec));
        for key in &self.keys {
            if let Some(value) = own.get(key) {
                merged[key] = value.clone();
            } else if let Some(table) = merged.as_object_mut() {
                // The draft gave the key its default, which is not written.
                table.remove(key);
            }
        }
        let merged: Spec = serde_json::from_value(merged).unwrap_or_else(|_| old.clone());
        Spec { supersedes: old.supersedes.clone(), ..merged }
    }
}

fn check_entries_and_examples(Spec { matchers, remind, examples, .. }: &Spec) -> Result<()> {
    ensure!(matchers.len() + remind.len() <= MAX_ENTRIES, "`match` may have at most {MAX_ENTRIES} entries");
    ensure!(examples.stop.len() + examples.pass.len() <= MAX_EXAMPLES, "give at most {MAX_EXAMPLES} examples");
    for example in examples.stop.iter().chain(&examples.pass) {
        ensure!(example.call().is_some() || example.reply.is_some(), "an example is empty. {EXAMPLE_SHAPES}");
    }
    Ok(())
}

/// Reads one key alone, so that an error can say which key or entry is at fault.
fn check_key(key: &str, value: &Value) -> Result<()> {
    let known = schema();
    let keys: Vec<&str> = known["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
    ensure!(keys.contains(&key), "`{}` is not a key of a rule. They are: {}", one_line(key, 40), keys.join(", "));
    let entries = match (key, value) {
        ("match" | "remind", Value::Array(entries)) => entries.as_slice(),
        _ => &[],
    };
    for (number, entry) in (1..).zip(entries) {
        if let Err(error) = serde_json::from_value::<Matcher>(entry.clone()) {
            let error = one_line(&error.to_string(), 300);
            bail!("entry {number} of `{key}` is not valid: {error}{}", hint_for_entry(entry));
        }
    }
    if let Err(error) = serde_json::from_value::<Spec>(json!({ key: value })) {
        let shapes = if key == "examples" { format!(". {EXAMPLE_SHAPES}") } else { String::new() };
        bail!("`{key}` is not valid: {}{shapes}", one_line(&error.to_string(), 300));
    }
    Ok(())
}

/// Says which part of an entry of `match` cannot be read.
fn hint_for_entry(entry: &Value) -> String {
    let only = entry.as_object().filter(|table| table.len() == 1).and_then(|table| table.iter().next());
    let Some((kind, settings)) = only else { return r#". An entry has one key, as in {"command": "npm"}"#.into() };
    let is_wrong = |entry: &Value| serde_json::from_value::<Matcher>(entry.clone()).is_err();
    let inner = match kind.as_str() {
        "all" | "any" => settings.as_array().into_iter().flatten().find(|inner| is_wrong(inner)),
        "not" => Some(settings),
        _ => None,
    };
    if let Some(inner) = inner {
        return hint_for_entry(inner);
    }
    let mut keys = settings.as_object().into_iter().flatten().filter(|_| kinds().contains(&kind.as_str()));
    match keys.find(|&(key, value)| is_wrong(&json!({ kind: { key: value } }))) {
        Some((key, _)) if key == "except" => {
            ". `except` takes a list of plain texts. For a regex, use `all` with a `not`".into()
        }
        Some((key, _)) => format!(". See `{}` in `{kind}`", one_line(key, 40)),
        None => String::new(),
    }
}

/// The JSON Schema of a draft, from the types that a rule file is read into.
pub fn schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(build_schema);
    &SCHEMA
}

fn build_schema() -> Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    let of_rule = settings.into_generator().into_root_schema_for::<Spec>().to_value();
    let text = |description: &str| json!({ "type": "string", "description": description });
    let mut properties = Map::from_iter([
        ("lesson".into(), text("One imperative sentence that needs no context, in the user's language and terms.")),
        ("id".into(), text("A short name for the rule, in English, such as no-force-push.")),
        ("repeats".into(), text("The id or text of advice that has this lesson already.")),
        ("category".into(), text("Such as git, testing or dependencies.")),
    ]);
    for (key, property) in of_rule["properties"].as_object().into_iter().flatten() {
        if !SET_BY_TWICESHY.contains(&key.as_str()) {
            properties.insert(key.clone(), property.clone());
        }
    }
    let definitions = used_definitions(&of_rule["definitions"], &properties);
    json!({ "type": "object", "properties": properties, "definitions": definitions })
}

/// The definitions that the properties refer to, directly or through other definitions.
fn used_definitions(all: &Value, properties: &Map<String, Value>) -> Map<String, Value> {
    let mut used = Map::new();
    loop {
        let text = json!([properties, used]).to_string();
        let is_wanted = |name: &String| !used.contains_key(name) && text.contains(&format!("#/definitions/{name}\""));
        let wanted = all.as_object().into_iter().flatten().filter(|(name, _)| is_wanted(name));
        let wanted: Vec<_> = wanted.map(|(name, definition)| (name.clone(), definition.clone())).collect();
        if wanted.is_empty() {
            return used;
        }
        used.extend(wanted);
    }
}

/// Each key of [`schema`] with its JSON type and no more, for a prompt that has to be short.
pub fn outline() -> Map<String, Value> {
    let whole = schema();
    let outline_of = |property: &Value| match json_type(property, whole) {
        "array" => {
            let list = alternatives(property, whole).into_iter().find(|own| own["type"] == "array");
            json!({ "type": "array", "items": { "type": json_type(&list.unwrap_or(property)["items"], whole) } })
        }
        other => json!({ "type": other }),
    };
    let properties = whole["properties"].as_object().into_iter().flatten();
    properties.map(|(key, property)| (key.clone(), outline_of(property))).collect()
}

/// The kinds of check, as an entry of `match` names them.
pub fn kinds() -> Vec<&'static str> {
    let variants = schema()["definitions"]["Matcher"]["oneOf"].as_array().into_iter().flatten();
    variants.filter_map(|variant| variant["required"][0].as_str()).collect()
}

/// What a value may be, with references followed.
fn alternatives<'a>(property: &'a Value, whole: &'a Value) -> Vec<&'a Value> {
    if let Some(target) = property["$ref"].as_str().and_then(|to| whole.pointer(to.trim_start_matches('#'))) {
        return alternatives(target, whole);
    }
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| property[key].as_array()) {
        Some(inner) => inner.iter().flat_map(|own| alternatives(own, whole)).collect(),
        None => vec![property],
    }
}

/// The widest of the types that a value may have.
fn json_type(property: &Value, whole: &Value) -> &'static str {
    let types = json!(alternatives(property, whole).iter().map(|own| &own["type"]).collect::<Vec<_>>()).to_string();
    ["array", "object", "boolean"].into_iter().find(|name| types.contains(name)).unwrap_or("string")
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Rule;

    use super::*;

    #[test]
    fn the_guide_has_an_example_of_each_kind_and_each_holds() {
        let drafts = GUIDE.lines().filter(|line| line.starts_with("{\""));
        let drafts: Vec<Value> = drafts.map(|line| serde_json::from_str(line).expect(line)).collect();
        for draft in &drafts {
            let spec = Spec { action: Some(Action::Warn), ..Draft::read(draft, &[]).unwrap().spec };
            twiceshy_judge::validate_new(&spec).unwrap();
            let has_examples = !spec.examples.stop.is_empty() && !spec.examples.pass.is_empty();
            assert!(has_examples || spec.matchers.is_empty(), "{draft}");
            assert_eq!(twiceshy_judge::examples::failures(&Rule { spec, ..Rule::default() }), [""; 0], "{draft}");
        }
        assert!(kinds().contains(&"command"), "the schema has changed its shape");
        for kind in kinds() {
            let has_example = drafts.iter().any(|draft| draft["match"].to_string().contains(&format!("{{\"{kind}\":")));
            assert!(has_example, "data/guide.md needs an example of `{kind}`");
        }
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        for (draft, cause) in [
            (json!([]), "one JSON object"),
            (json!({ "path": "src/" }), "`path` is not a key of a rule"),
            (json!({ "match": [{ "command": "npm" }, { "comand": "yarn" }] }), "entry 2 of `match`"),
            (json!({ "examples": { "stop": [{ "before": "git commit" }] } }), "For `require` it is"),
            (json!({ "match": [{ "text": { "regex": "a", "except": { "regex": "b" } } }] }), "list of plain texts"),
            (json!({ "match": [{ "all": [{ "text": { "regex": ["a"] } }] }] }), "See `regex` in `text`"),
            (json!({ "match": [{ "command": "npm", "text": "a" }] }), "An entry has one key"),
            (json!({ "lesson": 3 }), "`lesson` has to be a string"),
        ] {
            let error = Draft::read(&draft, &[]).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_outline_has_the_drafters_keys_only() {
        let outline = outline();
        assert_eq!(outline["match"], json!({ "type": "array", "items": { "type": "object" } }));
        assert_eq!(outline["paths"], json!({ "type": "array", "items": { "type": "string" } }));
        assert_eq!(
            (&outline["examples"]["type"], &outline["unless_asked"]["type"]),
            (&json!("object"), &json!("boolean"))
        );
        assert!(!outline.contains_key("action") && !schema().to_string().contains("Probation"));
    }
}
