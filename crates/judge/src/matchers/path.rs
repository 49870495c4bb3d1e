//! `path`: a file that would be created, edited or deleted.

use std::path::Path;

use twiceshy_core::effect::{Change, Content};
use twiceshy_core::rule::{FileOp, PathMatcher, Rule, Spec};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind, Opportunity, words_in};
use crate::content::file_name;
use crate::data::files::{LITTER_ENDINGS, LITTER_STARTS};
use crate::glob;
use crate::keys::{Lookups, Posting, Searched};
use crate::paths::{Case, composed, pattern_from_the_top};
use crate::scene::Scene;

pub(super) const KEY: &str = "path";

pub(super) struct PathKind<'a>(pub &'a PathMatcher);

impl<'a> Kind<'a> for PathKind<'a> {
    fn validate(&self) -> Result<(), String> {
        if self.0.glob.is_empty() {
            return Err("a `path` matcher needs a `glob`".into());
        }
        glob::validate_all(&self.0.glob)
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        glob::selects_nothing(&self.0.glob)
    }

    fn postings(&self) -> Vec<Posting> {
        postings(&self.0.glob)
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        if self.0.by_hand && scene.call.is_none() {
            return Vec::new();
        }
        // Without limits the rule is not confined to the project, because its `glob` may point outside.
        let has_limits = !rule.spec.paths.is_empty() || rule.spec.outside_tests;
        let is_selected = |(_, change): &(usize, &Change)| {
            (!has_limits || scene.is_file_in_scope(rule, &change.path))
                && self.selects(scene, &change.path)
                && !self.is_litter(&change.path)
        };
        let finding = |(number, change): (usize, &Change)| {
            let operation = operation(scene, change);
            let counts = self.0.on.is_empty() || self.0.on.contains(&operation);
            counts.then(|| Finding {
                is_new_file: operation == FileOp::Create,
                ..finding(scene, number, verb(operation))
            })
        };
        scene.effects.changes.iter().enumerate().filter(is_selected).filter_map(finding).collect()
    }

    fn facts(&self) -> Facts {
        Facts::FILES
    }

    fn head_words(&self) -> Vec<String> {
        words_in(self.0.glob.iter())
    }

    fn label(&self) -> Option<String> {
        Some(format!("edit {}", self.0.glob.first()?))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

impl PathKind<'_> {
    /// A ban on creating `*.JPG` may well be there to have the file named `*.jpg`.
    fn selects(&self, scene: &Scene, path: &Path) -> bool {
        match self.0.on[..] {
            [FileOp::Create] => scene.selects_exactly(&self.0.glob, path),
            _ => scene.selects(&self.0.glob, path),
        }
    }

    /// Files that tools leave lying about count only if the matcher names them.
    fn is_litter(&self, path: &Path) -> bool {
        let name = file_name(path);
        let endings = LITTER_ENDINGS.iter().filter(|litter| name.ends_with(litter));
        let starts = LITTER_STARTS.iter().filter(|litter| name.starts_with(litter));
        endings.chain(starts).any(|litter| !self.0.glob.concat().contains(litter))
    }
}

/// Postings for the changes to files that `patterns` select.
pub(crate) fn postings(patterns: &[String]) -> Vec<Posting> {
    postings_under(KEY, patterns)
}

pub(crate) fn postings_under(key: &str, patterns: &[String]) -> Vec<Posting> {
    let included = patterns.iter().filter(|pattern| !pattern.starts_with('!'));
    let postings: Vec<Posting> = included.map(|pattern| Posting::new(key, &needle(pattern))).collect();
    // With nothing but exclusions, every other file is selected.
    if postings.is_empty() { vec![Posting::always(key)] } else { postings }
}

/// One index serves every file system, so a needle is the same in all spellings.
fn needle(pattern: &str) -> String {
    Case::Ignored.comparable(glob::literal(pattern_from_the_top(pattern).unwrap_or(pattern))).into_owned()
}

/// The text that holds the needle of each pattern that selects the path, and that of each `file_name` that fits it.
pub(super) fn searched(path: &Path) -> Searched {
    let text = path.to_string_lossy();
    Searched::Text(match text.is_ascii() {
        true => text.into_owned(),
        false => [composed(&text), Case::Ignored.comparable(&text)].join("/"),
    })
}

pub(crate) fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
    for change in &scene.effects.changes {
        lookups.add([KEY], searched(&change.path));
    }
}

/// A finding about the whole of the change with this number.
pub(crate) fn finding(scene: &Scene, number: usize, verb: &str) -> Finding {
    let change = &scene.effects.changes[number];
    let path = scene.shown(&change.path);
    let mut names = vec![vec![file_name(&change.path)]];
    if let Some((folder, _)) = path.rsplit_once('/') {
        names.push(vec![format!("{}/", file_name(Path::new(folder)))]);
    }
    let what = format!("{verb} {}", one_line(&path, 120));
    Finding {
        what,
        span: change.span.clone(),
        path: Some(path),
        site: Site::Change(number),
        names,
        ..Finding::default()
    }
}

pub(super) fn operation(scene: &Scene, change: &Change) -> FileOp {
    match &change.content {
        Content::Deleted => FileOp::Delete,
        Content::Between { before: None, .. } => FileOp::Create,
        Content::Replaced(_) | Content::Appended(_) | Content::Unknown if !scene.world.exists(&change.path) => {
            FileOp::Create
        }
        _ => FileOp::Edit,
    }
}

fn verb(operation: FileOp) -> &'static str {
    match operation {
        FileOp::Create => "creates",
        FileOp::Edit => "edits",
        FileOp::Delete => "deletes",
    }
}
