//! Which parts of a rule twiceshy wrote, from what somebody typed or a model drafted. The rest is a person's own work.

use std::collections::{HashMap, HashSet};

use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Spec;
use twiceshy_core::text::front_matter;

use crate::journal::Change;
use crate::{Journal, format};

/// What the journal shows that twiceshy put into rule files.
#[derive(Default)]
pub(super) struct Generated {
    by_id: HashMap<String, GeneratedParts>,
    /// Those of all rules, for a file that a person has renamed.
    paragraphs: HashSet<String>,
}

#[derive(Default)]
struct GeneratedParts {
    has_id: bool,
    paragraphs: Vec<String>,
    /// The front matter before and after each change.
    settings: Vec<[String; 2]>,
}

impl Generated {
    pub(super) fn of(journal: &Journal) -> Self {
        let mut all = Self::default();
        for Change { rule, reason, before, after, .. } in &journal.changes {
            let (Some(key), Some(after), true) = (rule, after, may_hold_typed_words(reason)) else { continue };
            let [(old_settings, old_body), (settings, body)] =
                [before.as_deref().unwrap_or_default(), after].map(|text| front_matter(text).unwrap_or(("", text)));
            let old = paragraphs(old_body);
            let new: Vec<String> = paragraphs(body).into_iter().filter(|own| !old.contains(own)).collect();
            let parts = all.by_id.entry(key.id.clone()).or_default();
            parts.has_id |= before.is_none();
            parts.settings.push([old_settings.to_owned(), settings.to_owned()]);
            parts.paragraphs.extend(new.iter().cloned());
            all.paragraphs.extend(new);
        }
        all
    }

    /// A rule gets a number after its id when two projects that both have that id are merged.
    fn parts(&self, id: &str) -> Option<&GeneratedParts> {
        let unnumbered = || id.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        self.by_id.get(id).or_else(|| self.by_id.get(unnumbered()?.0))
    }

    pub(super) fn has_id(&self, id: &str) -> bool {
        self.parts(id).is_some_and(|parts| parts.has_id)
    }

    /// The longest part of `paragraph` that twiceshy wrote. A person may have added words around it.
    pub(super) fn words_in<'a>(&'a self, id: &str, paragraph: &str) -> Option<&'a str> {
        let own = self.parts(id).into_iter().flat_map(|parts| &parts.paragraphs);
        let within = own.map(|own| own.trim_end_matches(['.', '。'])).filter(|own| paragraph.contains(own));
        self.paragraphs.get(paragraph).map(String::as_str).or(within.max_by_key(|own| own.len()))
    }

    /// The rule's settings before and after each change that twiceshy made to them.
    pub(super) fn settings(&self, id: &str) -> Vec<[Spec; 2]> {
        let all = self.parts(id).into_iter().flat_map(|parts| &parts.settings);
        all.map(|pair| pair.each_ref().map(|yaml| format::from_yaml(yaml).unwrap_or_default())).collect()
    }
}

/// A pack's words are public already, an undo brings no new ones, and what was shared has been through all this.
fn may_hold_typed_words(reason: &ChangeReason) -> bool {
    use ChangeReason::{Edited, PackAdded, PackUpdated, Redone, Shared, Undone};
    !matches!(reason, Edited | Shared | PackAdded | PackUpdated | Undone { .. } | Redone { .. })
}

/// Each paragraph on one line.
fn paragraphs(body: &str) -> Vec<String> {
    let body = body.replace('\r', "");
    body.split("\n\n").map(on_one_line).filter(|paragraph| !paragraph.is_empty()).collect()
}

/// Without the mark of a title.
pub(super) fn on_one_line(paragraph: &str) -> String {
    paragraph.trim_start().trim_start_matches("# ").split_whitespace().collect::<Vec<_>>().join(" ")
}
