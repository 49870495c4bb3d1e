//! Names for skills. A name is also a folder, and the word by which an agent calls the skill.

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::text::{digest, listed};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_store::history::{History, Procedure, Skill};

use super::commands::Role;
use super::drafting::{BEFORE_REQUEST, without_version};
use super::recurring::acts_of;

/// The skill that `init` installs has this name.
const RESERVED: &str = "twiceshy";
/// Claude's apps refuse a skill with one of these in its name.
const VENDOR_WORDS: [&str; 2] = ["claude", "anthropic"];
/// First words of a message that only answers the agent.
const REPLIES: &str = include_str!("words/replies.txt");
const FALLBACK: &str = "recorded-steps";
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

/// Whether a draft's name is not valid, or is a mere reply or a digest.
pub(crate) fn is_poor(name: &str) -> bool {
    let is_reply = name.split('-').next().is_some_and(|word| listed(REPLIES, word));
    is_reply || has_digest(name) || flaw(name).is_some()
}

fn has_digest(name: &str) -> bool {
    name.split_once("note-").is_some_and(|(_, rest)| rest.chars().all(|c| c.is_ascii_hexdigit() || c == '-'))
}

/// Whether the user chose the name. A stored draft may not say, and then any name counts that twiceshy would not give.
pub(crate) fn is_chosen(skill: &Skill) -> bool {
    if skill.is_named || skill.is_written {
        return skill.is_named;
    }
    let request = skill.body.lines().find_map(|line| line.split_once(BEFORE_REQUEST)).map_or("", |(_, rest)| rest);
    let (name, usual) = (&skill.name, from_request(&request.replace("X.Y.Z", "")));
    let is_given_here = [&usual, "run-", FALLBACK].iter().any(|start| name.starts_with(start));
    !is_given_here && !has_digest(name) && name.is_ascii()
}

fn from_request(request: &str) -> String {
    slug(&advice(&without_version(request).replace("<version>", "")).id)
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
    let main_act = |role| acts_of(&times[0]).filter(|act| act.role == role).last();
    let from_command = [Role::Telling, Role::Checks, Role::Everyday].into_iter().find_map(main_act);
    let mut names =
        [from_request(&times[0].request)].into_iter().chain(from_command.map(|act| slug(&format!("run {}", act.name))));
    names.find(|name| !is_poor(name)).unwrap_or_else(|| FALLBACK.into())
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
