//! `file_name`: the name of a file that would be created.

use regex_syntax::hir::{Hir, HirKind};
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::rule::{FileOp, Rule, Spec, TextMatcher};
use twiceshy_core::verdict::Finding;

use super::kind::{Facts, Kind, Opportunity};
use super::path;
use crate::content::file_name;
use crate::keys::{Lookups, Posting};
use crate::paths::composed;
use crate::pattern::{self, TextPattern};
use crate::scene::Scene;

pub(super) struct FileNameKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for FileNameKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate_name(self.0, "file_name")
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        let regex = self.0.regex.as_deref().and_then(|regex| regex_syntax::parse(regex).ok());
        let has_folder = regex.is_some_and(|regex| needs_a_slash(&regex));
        if has_folder || self.0.contains.as_ref().is_some_and(|text| text.contains(['*', '/'])) {
            return Some(
                "`file_name` takes text or a regex for a name without its folder; for a glob, use `path`".into(),
            );
        }
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(path::KEY, &pattern::needles(&self.composed()))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        path::add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let mut matcher = self.composed();
        matcher.regex = matcher.contains.take().map(|text| as_part_of_a_name(&text)).or(matcher.regex);
        let Ok(pattern) = TextPattern::new(&matcher) else { return Vec::new() };
        let finding = |(number, change): (usize, &Change)| {
            let name = composed(&file_name(&change.path)).into_owned();
            // What `mv` or `cp -r` makes under a name without an extension is most likely a folder.
            if change.content == Content::Unknown && !name.contains('.') || scene.world.is_folder(&change.path) {
                return None;
            }
            let fault = pattern.fault(&name).filter(|_| path::operation(scene, change) == FileOp::Create)?;
            let created = path::finding(scene, number, "creates");
            Some(Finding { what: format!("{}, whose name {fault}", created.what), is_new_file: true, ..created })
        };
        scene.changes_in_scope(rule).filter_map(finding).collect()
    }

    fn facts(&self) -> Facts {
        Facts::FILES
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        Some(format!("{} in file names", self.0.contains.as_ref()?))
    }

    fn opportunity(&self) -> Option<Opportunity<'a>> {
        Some(Opportunity::Editing)
    }
}

impl FileNameKind<'_> {
    /// Case counts on every file system. How an accent is encoded does not, since nobody can see it.
    fn composed(&self) -> TextMatcher {
        let mut matcher = self.0.clone();
        for text in [&mut matcher.contains, &mut matcher.regex, &mut matcher.must_match].into_iter().flatten() {
            *text = composed(text).into_owned();
        }
        matcher.except = self.0.except.iter().map(|text| composed(text).into_owned()).collect();
        matcher
    }
}

/// Whether each match has a `/`. One of `(^|/)name` need not.
fn needs_a_slash(regex: &Hir) -> bool {
    match regex.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'/'),
        HirKind::Capture(group) => needs_a_slash(&group.sub),
        HirKind::Repetition(repeated) => repeated.min > 0 && needs_a_slash(&repeated.sub),
        HirKind::Concat(parts) => parts.iter().any(needs_a_slash),
        HirKind::Alternation(choices) => choices.iter().all(needs_a_slash),
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => false,
    }
}

/// A regex for `text` outside a longer word. In a name, `_` parts words: `_v2` is in `cart_v2.ts`.
fn as_part_of_a_name(text: &str) -> String {
    let is_in_a_word = |c: char| c.is_ascii_alphanumeric();
    let start = if text.starts_with(is_in_a_word) { "(?:^|[^A-Za-z0-9])" } else { "" };
    let end = if text.ends_with(is_in_a_word) { "(?:$|[^A-Za-z0-9])" } else { "" };
    format!("{start}{}{end}", pattern::escape(text))
}
