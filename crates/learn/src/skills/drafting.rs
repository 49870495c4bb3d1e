//! Writes the text of a SKILL.md from the times that a procedure was carried out.

use anyhow::Result;
use twiceshy_core::correction::SkillState;
use twiceshy_core::text::listed;
use twiceshy_store::history::{History, Procedure, Skill, Step};
use twiceshy_store::{Project, clock};

use super::naming;
use crate::study::procedures::words;

/// Tells a skill that twiceshy wrote from one that the user did.
pub const MARK: &str = "<!-- Written by twiceshy from work that succeeded. -->";
pub(super) const BEFORE_REQUEST: &str = "when asked something like: ";
pub(super) const STEPS_HEADING: &str = "\n## Steps\n\n";
/// A command with one of these among its first words can verify the work.
const VERIFYING_WORDS: &str = include_str!("words/verifying.txt");

/// `times` are the times that one procedure was carried out. What differs between them becomes a variable.
pub fn draft(history: &History, project: &Project, times: &[Procedure], name: Option<&str>) -> Result<Skill> {
    let task = without_version(&times[0].request);
    let is_named = name.is_some();
    let name = naming::unused(history, &name.map_or_else(|| Ok(naming::mechanical(times)), naming::given)?)?;
    let description =
        format!("Use in the {} project {BEFORE_REQUEST}{}", project.name(), task.replace("<version>", "X.Y.Z"));
    let body = document(&name, &description, &sections(times));
    Ok(Skill { is_named, ..proposed(project, name, times[0].shape.clone(), body) })
}

pub(super) fn proposed(project: &Project, name: String, shape: String, body: String) -> Skill {
    Skill {
        name,
        project: project.id.clone(),
        state: SkillState::Proposed,
        shape,
        body,
        files: Vec::new(),
        uses: 0,
        active_at: clock::now(),
        is_named: false,
        is_written: false,
        merges_into: None,
    }
}

/// A whole SKILL.md. Its front matter has only the two keys that every agent reads.
pub(super) fn document(name: &str, description: &str, sections: &str) -> String {
    // A JSON string is also a quoted YAML string. Claude takes angle brackets in a description for XML tags.
    let description = serde_json::json!(description.replace(['<', '>'], ""));
    format!("---\nname: {name}\ndescription: {description}\n---\n{MARK}\n{sections}")
}

fn sections(times: &[Procedure]) -> String {
    let mut variables = Variables::default();
    let mut steps = String::new();
    let mut verify = "Every step exits with 0.".to_owned();
    for (index, step) in times[0].steps.iter().enumerate() {
        let variants = times.iter().filter_map(|time| time.steps.get(index));
        let variants: Vec<&str> = variants.map(|(Step::Run(text) | Step::Edit(text))| text.as_str()).collect();
        let (number, text) = (index + 1, variables.generalise(&variants));
        steps += &match step {
            Step::Edit(_) => format!("{number}. Edit `{text}`.\n"),
            Step::Run(_) if text.contains(['\n', '`']) => {
                format!("{number}. Run:\n\n       {}\n\n", text.replace('\n', "\n       "))
            }
            Step::Run(_) => format!("{number}. Run `{text}`.\n"),
        };
        if matches!(step, Step::Run(_)) && can_verify(&text) {
            verify = format!("`{text}` succeeds.");
        }
    }
    let mut pitfalls: Vec<String> =
        times.iter().flat_map(|time| &time.pitfalls).map(|pitfall| without_version(pitfall)).collect();
    pitfalls.sort();
    pitfalls.dedup();
    let variables = list_section("Variables", &variables.descriptions());
    let pitfalls = list_section("Pitfalls", &pitfalls);
    format!("{variables}{STEPS_HEADING}{steps}{pitfalls}\n## Verify\n\n{verify}\n")
}

pub(super) fn list_section(title: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("\n## {title}\n\n- {}\n", items.join("\n- ")) }
}

fn can_verify(command: &str) -> bool {
    let mut first_words = command.split(|c: char| !c.is_alphabetic()).take(5);
    !command.contains('\n') && first_words.any(|word| listed(VERIFYING_WORDS, word))
}

#[derive(Default)]
struct Variables(Vec<Variable>);

struct Variable {
    name: String,
    /// Its value at each time that the procedure was carried out.
    values: Vec<String>,
}

impl Variables {
    /// The first of a step's variants, with a placeholder for a version and for each word that differs in the others.
    fn generalise(&mut self, variants: &[&str]) -> String {
        if let Some(version) = version_in(variants[0])
            && !self.0.iter().any(|known| known.name == "version")
        {
            self.0.push(Variable { name: "version".into(), values: vec![version.into()] });
        }
        let variants: Vec<Vec<String>> =
            variants.iter().map(|text| words(text).into_iter().map(without_version).collect()).collect();
        let mut general = Vec::new();
        for (index, word) in variants[0].iter().enumerate() {
            let values: Vec<String> =
                variants.iter().map(|words| words.get(index).cloned().unwrap_or_default()).collect();
            let is_constant = values.iter().all(|value| value == word);
            general.push(if is_constant { word.clone() } else { self.placeholder(values) });
        }
        general.join(" ")
    }

    /// Words that vary in the same way share one variable.
    fn placeholder(&mut self, values: Vec<String>) -> String {
        if let Some(known) = self.0.iter().find(|known| known.values == values) {
            return format!("<{}>", known.name);
        }
        let name = format!("value-{}", self.0.len() + 1);
        let placeholder = format!("<{name}>");
        self.0.push(Variable { name, values });
        placeholder
    }

    fn descriptions(&self) -> Vec<String> {
        self.0.iter().map(|Variable { name, values }| format!("`<{name}>`, such as `{}`", values[0])).collect()
    }
}

fn version_in(text: &str) -> Option<&str> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|number| number.trim_matches('.'));
    numbers.find(|number| number.matches('.').count() == 2)
}

pub(super) fn without_version(text: &str) -> String {
    version_in(text).map_or_else(|| text.to_owned(), |version| text.replace(version, "<version>"))
}
