//! Turns a call into its effects, and judges them against the compiled rules.
//!
//! The hook, `explain`, `check`, examples and replay all go through [`judge`]. It touches the outside only through
//! [`World`], and it never runs anything.
//!
//! `effects` works out what a call would do, with `shell` and `programs`. `index` finds the rules that are worth
//! trying, `rule` tries each of them, and `matchers` gives each kind of matcher its meaning.

mod additions;
mod advice;
mod content;
mod data;
mod diff;
mod effects;
pub mod examples;
pub mod glob;
mod guard;
mod index;
mod keys;
mod landing;
pub mod matchers;
mod message;
pub mod pacing;
mod past;
pub mod paths;
pub mod pattern;
pub mod policy;
pub mod programs;
pub mod review;
mod rule;
mod scene;
mod shell;
mod tools;
mod validate;
mod verdict;
mod world;

pub use content::language::{
    extensions, is_document, is_foreign, is_generated, is_test_file, language_of, says_it_is_generated,
};
pub use content::outline::Outline;
pub use content::test_cases::{is_named_for_tests, may_hold_tests};
pub use diff::{Diff, DiffFile, DiffVerdict, Skip, judge_diff};
pub use effects::effects;
pub use guard::WORKTREES;
pub use index::{Damaged, Haystack, Index, compile};
pub use landing::places;
pub use paths::{Case, absolute};
pub use rule::holds_here;
pub use shell::PastLimit;
pub use validate::{Flaw, validate, validate_new};
pub use verdict::{Subject, advice_for_a_task, judge};
pub use world::{Branch, FileState, Imagined, MAX_FILE_BYTES, Uncommitted, World};
