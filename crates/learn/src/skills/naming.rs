//! Names for skills. A name is also a folder, and the word by which an agent calls the skill.

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::text::digest;
use twiceshy_rules::naming::{advice, slug};
use twiceshy_store::history::{History, Procedure};

use super::commands::Role;
use super::drafting::without_version;
use super::recurring::acts_of;

/// The skill that `init` installs has this name.
const RESERVED: &str = "twiceshy";
/// Claude's apps refuse a skill with one of these in its name.
const VENDOR_WORDS: [&str; 2] = ["claude", "anthropic"];
const MAX_NAME_BYTES: usize = 64;

pub(super) fn require_unreserved(name: &str) -> Result<()> {
    let error = Error::invalid(format!("the name `{RESERVED}` is reserved for twiceshy's own skill"));
    ensure!(name != RESERVED, error.hint("Use `twiceshy skill create NAME` for another name."));
    Ok(())
}

/// Why some agent would not load a skill of this name, or could not tell from it what the skill does.
pub(super) fn flaw(name: &str) -> Option<&'static str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if name == RESERVED || VENDOR_WORDS.iter().any(|word| name.contains(word)) {
        Some("is reserved: it may not be `twiceshy`, or contain `claude` or `anthropic`")
    } else if name.len() > MAX_NAME_BYTES || !name.split('-').all(is_word) {
        Some("has to be at most 64 lowercase ASCII letters and digits, with single hyphens between the words")
    } else if !name.contains('-') || !name.starts_with(char::is_alphabetic) {
        Some("has to say what the task is, in two words or more, and start with a letter")
    } else {
        None
    }
}

/// Whether a draft's name is not valid, or is only a digest.
pub(crate) fn is_poor(name: &str) -> bool {
    let has_digest =
        name.split_once("note-").is_some_and(|(_, rest)| rest.chars().all(|c| c.is_ascii_hexdigit() || c == '-'));
    has_digest || flaw(name).is_some()
}

/// The user's name, as a folder can have it.
pub(super) fn given(words: &str) -> Result<String> {
    let name = slug(words);
    ensure!(!name.is_empty(), Error::invalid("a skill's name needs letters or digits"));
    require_unreserved(&name)?;
    Ok(name)
}

/// A name with no model's help. It comes from the request, unless that is a mere "ok", and otherwise from a command.
pub(super) fn mechanical(times: &[Procedure]) -> String {
    let from_request = slug(&advice(&without_version(&times[0].request).replace("<version>", "")).id);
    let main_act = |role| acts_of(&times[0]).filter(|act| act.role == role).last();
    let from_command = [Role::Telling, Role::Checks, Role::Everyday].into_iter().find_map(main_act);
    let mut names = [from_request].into_iter().chain(from_command.map(|act| slug(&format!("run {}", act.name))));
    names.find(|name| !is_poor(name)).unwrap_or_else(|| "recorded-steps".into())
}

/// `name`, or else `name` with an ending that no skill has.
pub(super) fn unused(history: &History, name: &str) -> Result<String> {
    let skills = history.skills()?;
    let mut candidate = name.to_owned();
    while skills.iter().any(|skill| skill.name == candidate) {
        candidate = format!("{name}-{}", &digest(&candidate)[..4]);
    }
    Ok(candidate)
}
