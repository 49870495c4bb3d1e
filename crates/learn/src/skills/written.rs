//! A skill as a model wrote it: its proof, its text, and the draft that it becomes.

use anyhow::Result;
use serde::Deserialize;
use twiceshy_core::correction::SkillState;
use twiceshy_store::history::{History, Skill};
use twiceshy_store::{Project, redact};

use super::drafting::{STEPS_HEADING, document, list_section, proposed};
use super::naming;
use super::proof::Evidence;

pub(crate) const MAX_STEPS: usize = 20;
pub(crate) const MAX_PITFALLS: usize = 5;

#[derive(Deserialize)]
pub(crate) struct Written {
    name: Option<String>,
    description: Option<String>,
    steps: Option<Vec<WrittenStep>>,
    pitfalls: Option<Vec<String>>,
    pub merge_into: Option<String>,
}

#[derive(Deserialize)]
struct WrittenStep {
    text: String,
    command: Option<String>,
}

/// Where a model's text goes.
pub(crate) enum Target<'a> {
    /// A new draft, which takes the place of the mechanical one if there is one.
    New(Option<&'a Skill>),
    /// The draft of a twin, whose text it replaces.
    Draft(&'a Skill),
    /// An installed twin. The text becomes a draft of its own, which is added to the twin when the user accepts it.
    Installed(&'a Skill),
}

impl Written {
    fn steps(&self) -> &[WrittenStep] {
        self.steps.as_deref().unwrap_or_default()
    }

    fn pitfalls(&self) -> &[String] {
        self.pitfalls.as_deref().unwrap_or_default()
    }

    fn description(&self) -> &str {
        self.description.as_deref().unwrap_or_default().trim()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.steps().is_empty() && self.pitfalls().is_empty()
    }

    /// A name that the user chose stays, and so does a twin's good name if the model gives none.
    fn name<'a>(&'a self, replaced: Option<&'a Skill>) -> &'a str {
        match (replaced, &self.name) {
            (Some(skill), _) if naming::is_chosen(skill) => &skill.name,
            (Some(skill), None) if self.merge_into.is_some() => &skill.name,
            (_, name) => name.as_deref().unwrap_or_default(),
        }
    }

    /// Everything that is wrong with it. `taken` are the names of the skills that stay.
    pub(crate) fn flaws(&self, target: &Target, evidence: &Evidence, taken: &[&str]) -> Vec<String> {
        let mut flaws = Vec::new();
        let mut note = |place: &str, flaw: Option<String>| flaws.extend(flaw.map(|flaw| format!("{place}: {flaw}")));
        if let Some(replaced) = target.replaced() {
            let name = self.name(replaced);
            if !replaced.is_some_and(naming::is_chosen) {
                note("name", naming::flaw(name).map(|flaw| format!("it {flaw}")));
                note("name", (redact(name) != name).then(|| "it has a secret in it".into()));
                note("name", taken.contains(&name).then(|| "another skill has it. Merge, or choose another".into()));
            }
            note("description", self.description().is_empty().then(|| "say when to use the skill".into()));
            note("description", evidence.flaw_in_sentence(self.description(), false));
            let has_command = self.steps().iter().any(|step| step.command().is_some());
            note("steps", (!has_command).then(|| "at least one step needs a `command`".into()));
        }
        note("steps", (self.steps().len() > MAX_STEPS).then(|| format!("give at most {MAX_STEPS}")));
        note("pitfalls", (self.pitfalls().len() > MAX_PITFALLS).then(|| format!("give at most {MAX_PITFALLS}")));
        for (number, step) in (1..=MAX_STEPS).zip(self.steps()) {
            note(&format!("step {number}"), evidence.flaw_in_sentence(&step.text, false));
            note(&format!("step {number}"), step.command().and_then(|command| evidence.flaw_in_command(command)));
        }
        for (number, pitfall) in (1..=MAX_PITFALLS).zip(self.pitfalls()) {
            note(&format!("pitfall {number}"), evidence.flaw_in_sentence(pitfall, true));
        }
        flaws
    }

    /// Stores the draft, and returns it. `shape` is that of the procedure which it was written from.
    pub(crate) fn save(&self, history: &History, project: &Project, target: &Target, shape: &str) -> Result<Skill> {
        let steps: String = (1..).zip(self.steps()).map(|(number, step)| step.markdown(number)).collect();
        let pitfalls = list_section("Pitfalls", self.pitfalls());
        let mut skill = if let Target::Installed(twin) = target {
            let steps = if steps.is_empty() { steps } else { format!("\n## Further steps\n\n{steps}") };
            let name = naming::unused(history, &format!("{}-addition", twin.name))?;
            let body = (steps + &pitfalls).trim_start().to_owned();
            Skill { merges_into: Some(twin.name.clone()), ..proposed(project, name, shape.into(), body) }
        } else {
            let replaced = target.replaced().flatten();
            let name = self.name(replaced);
            // An agent's skills folder serves all projects.
            let description = format!("{} For the {} project.", self.description(), project.name());
            let body = document(name, &description, &format!("{STEPS_HEADING}{steps}{pitfalls}"));
            let shape = replaced.map_or(shape, |skill| &skill.shape);
            replaced.iter().try_for_each(|skill| history.delete_draft(&skill.name))?;
            let is_named = replaced.is_some_and(naming::is_chosen);
            Skill { is_named, ..proposed(project, name.into(), shape.into(), body) }
        };
        skill.is_written = true;
        history.save_skill(&skill)?;
        Ok(skill)
    }
}

impl<'a> Target<'a> {
    /// An archived skill, or a draft that only adds to another, takes no merge.
    pub(crate) fn twin(skill: &'a Skill) -> Option<Self> {
        match skill.state {
            SkillState::Proposed if skill.merges_into.is_none() => Some(Self::Draft(skill)),
            SkillState::Installed => Some(Self::Installed(skill)),
            _ => None,
        }
    }

    /// `None` if the text is only an addition. Otherwise the draft that it replaces, if any.
    pub(crate) fn replaced(&self) -> Option<Option<&'a Skill>> {
        match *self {
            Self::New(draft) => Some(draft),
            Self::Draft(twin) => Some(Some(twin)),
            Self::Installed(_) => None,
        }
    }
}

impl WrittenStep {
    fn command(&self) -> Option<&str> {
        self.command.as_deref().map(str::trim).filter(|command| !command.is_empty())
    }

    fn markdown(&self, number: usize) -> String {
        let text = self.text.trim();
        match self.command() {
            None => format!("{number}. {text}\n"),
            Some(command) if command.contains(['\n', '`']) => {
                format!("{number}. {text}\n\n        {}\n\n", command.replace('\n', "\n        "))
            }
            Some(command) => format!("{number}. {text}\n   Run `{command}`.\n"),
        }
    }
}
