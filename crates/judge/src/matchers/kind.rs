//! What each kind of matcher has to provide.

use twiceshy_core::rule::{Rule, Spec};
use twiceshy_core::verdict::Finding;

use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

/// A matcher as it is written in a rule, with its meaning. Only what is safe to leave out has a default.
pub(super) trait Kind<'a> {
    /// Refuses a matcher that could never work. The message says how to mend it.
    fn validate(&self) -> Result<(), String>;

    /// Why a valid matcher could never match in this rule. A new rule is refused for that, but not a stored one.
    fn never_fires(&self, _rule: &Spec) -> Option<String> {
        None
    }

    /// What the index files the matcher under.
    fn postings(&self) -> Vec<Posting>;

    /// What a scene looks up. If a matcher has findings in the scene, these lookups must find one of its postings.
    fn add_lookups(scene: &Scene, lookups: &mut Lookups)
    where
        Self: Sized;

    /// Each place where the scene matches. `rule` has the limits, such as `paths`.
    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding>;

    fn facts(&self) -> Facts;

    /// The words by which a person would name what the matcher is about. Any one of them is enough.
    fn head_words(&self) -> Vec<String>;

    /// What the matcher forbids, in a few words that can follow "no" in a rule's id: `git push`, `edit dist/`.
    fn label(&self) -> Option<String> {
        None
    }

    /// The program or package that the matcher is against, which another rule's `instead` could name.
    fn banned_name(&self) -> Option<&'a str> {
        None
    }

    /// The work in which an agent could break the matcher, if that can be told without a match.
    fn opportunity(&self) -> Option<Opportunity<'a>> {
        None
    }
}

/// What other code has to know about a matcher.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// It can match a call.
    pub judges_calls: bool,
    /// It can match at the end of a turn.
    pub judges_replies: bool,
    /// It can forbid a change to a file, so files that a script has changed are worth checking against it.
    pub is_about_files: bool,
    /// It looks at what a change adds to a file, so it still makes sense when limited to test files.
    pub is_about_content: bool,
    /// It demands something instead of forbidding it, so its verdict depends on the conversation so far.
    pub is_obligation: bool,
}

impl Facts {
    /// For a ban on what a call does, other than changing a file.
    pub(super) const CALLS: Self = Self {
        judges_calls: true,
        judges_replies: false,
        is_about_files: false,
        is_about_content: false,
        is_obligation: false,
    };
    /// For a ban on changes to some files.
    pub(super) const FILES: Self = Self { is_about_files: true, ..Self::CALLS };
    /// For a ban on what a change does inside a file.
    pub(super) const CONTENT: Self = Self { is_about_content: true, ..Self::FILES };
    /// For a ban on what the final message says.
    pub(super) const REPLIES: Self = Self { judges_calls: false, judges_replies: true, ..Self::CALLS };
}

/// Work that gives an agent the chance to break a rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opportunity<'a> {
    /// Running this program, with this subcommand if there is one.
    Running { program: &'a str, subcommand: Option<&'a str> },
    /// Editing any file.
    Editing,
}

/// The words in some patterns, for [`Kind::head_words`]. A pattern that starts with `!` is an exception and gives none.
pub(super) fn words_in<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let included = patterns.into_iter().filter(|pattern| !pattern.starts_with('!'));
    let words = included.flat_map(|pattern| pattern.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| word.len() > 1).map(str::to_owned).collect()
}
