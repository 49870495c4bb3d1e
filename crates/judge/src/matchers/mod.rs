//! The kinds of matcher, one in each file, and what other code may ask about a matcher of any kind.
//!
//! To add a kind, add its written form to `Matcher` in `twiceshy-core`, implement `Kind` in a file here, and name that
//! file in this one. Nothing compiles until all three are done.

mod kind;

mod all;
mod any;
mod anywhere;
mod branch_name;
mod claim;
mod code;
mod command;
mod commit;
mod dependency;
mod file_name;
mod import;
mod length;
mod not;
pub(crate) mod path;
mod pull_request;
pub(crate) mod read;
mod removal;
pub(crate) mod reply;
mod require;
mod text;
mod tool;

use kind::Kind;
pub use kind::{Facts, Opportunity};
pub(crate) use require::{Commands, is_compound};
use twiceshy_core::rule::{Matcher, Rule, Spec};
use twiceshy_core::verdict::Finding;

use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

/// Both functions come from one list, and the `match` has to be complete, so no kind can be left out of the lookups.
macro_rules! kinds {
    ($($variant:ident => $kind:path,)+) => {
        fn kind_of(matcher: &Matcher) -> Box<dyn Kind<'_> + '_> {
            match matcher {
                $(Matcher::$variant(written) => Box::new($kind(written)),)+
            }
        }

        pub(crate) fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
            $(<$kind>::add_lookups(scene, lookups);)+
        }
    };
}

kinds! {
    Command => command::CommandKind,
    Path => path::PathKind,
    Dependency => dependency::DependencyKind,
    Code => code::CodeKind,
    Text => text::TextKind,
    Tool => tool::ToolKind,
    Reply => reply::ReplyKind,
    Require => require::RequireKind,
    Read => read::ReadKind,
    FileName => file_name::FileNameKind,
    Import => import::ImportKind,
    Removal => removal::RemovalKind,
    Length => length::LengthKind,
    Commit => commit::CommitKind,
    PullRequest => pull_request::PullRequestKind,
    BranchName => branch_name::BranchNameKind,
    Anywhere => anywhere::AnywhereKind,
    Claim => claim::ClaimKind,
    All => all::AllKind,
    Any => any::AnyKind,
    Not => not::NotKind,
}

pub(crate) fn validate(matcher: &Matcher) -> Result<(), String> {
    kind_of(matcher).validate()
}

pub(crate) fn never_fires(matcher: &Matcher, rule: &Spec) -> Option<String> {
    kind_of(matcher).never_fires(rule)
}

pub(crate) fn postings(matcher: &Matcher) -> Vec<Posting> {
    kind_of(matcher).postings()
}

pub(crate) fn findings(matcher: &Matcher, scene: &Scene, rule: &Rule) -> Vec<Finding> {
    kind_of(matcher).findings(scene, rule)
}

pub fn facts(matcher: &Matcher) -> Facts {
    kind_of(matcher).facts()
}

/// See [`Facts::is_about_files`].
pub fn is_about_files(matcher: &Matcher) -> bool {
    kind_of(matcher).facts().is_about_files
}

/// See [`Facts::is_about_content`].
pub fn is_about_content(matcher: &Matcher) -> bool {
    kind_of(matcher).facts().is_about_content
}

/// See [`Facts::is_obligation`].
pub fn is_obligation(matcher: &Matcher) -> bool {
    kind_of(matcher).facts().is_obligation
}

/// The words by which a person would name what the matcher is about.
pub fn head_words(matcher: &Matcher) -> Vec<String> {
    kind_of(matcher).head_words()
}

/// What the matcher forbids, in a few words that can follow "no" in a rule's id.
pub fn label(matcher: &Matcher) -> Option<String> {
    kind_of(matcher).label()
}

/// The program or package that the matcher is against.
pub fn banned_name(matcher: &Matcher) -> Option<&str> {
    kind_of(matcher).banned_name()
}

/// The work in which an agent could break the matcher.
pub fn opportunity(matcher: &Matcher) -> Option<Opportunity<'_>> {
    kind_of(matcher).opportunity()
}
