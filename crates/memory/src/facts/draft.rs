//! Facts for the automatic memory: those that the user asks to have kept, and those that a model finds in their words.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{clip, listed, one_line, shell_word};
use twiceshy_core::{Error, Millis};
use twiceshy_language::{Utterance, dates, fact};
use twiceshy_rules::grounding::Source;
use twiceshy_store::{Project, clock};

use super::file::{Memory, Occasion, Remembered};

const MAX_PER_MESSAGE: usize = 3;
const LEFT_OUT_OF_KEYS: &str = include_str!("../../data/words-left-out-of-keys.txt");

/// The facts that a message, typed `at` that time, asks to have remembered.
pub fn stated_in(message: &Utterance, at: Millis) -> Vec<Fact> {
    let statements = fact::to_remember(message).into_iter().take(MAX_PER_MESSAGE);
    statements.map(|statement| dated(statement.kind, statement.subject.as_deref(), &statement.text, at)).collect()
}

/// A fact as a model or a person gives it. The type and the key are worked out where they are missing.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct FactDraft {
    pub fact: String,
    pub key: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
}

impl FactDraft {
    pub fn said_at(&self, at: Millis) -> Fact {
        let read = fact::describe(&self.fact);
        let key = self.key.clone().or(read.subject);
        Fact {
            is_key_guessed: self.key.is_none(),
            ..dated(self.kind.unwrap_or(read.kind), key.as_deref(), &self.fact, at)
        }
    }

    /// The fact, if the user's words bear it out: a model may tidy those words, and add nothing to them.
    /// `quote` is the part of `message` that states the fact, and `at` is when that was typed.
    pub fn backed_by(&self, quote: &str, message: &Utterance, at: Millis) -> Result<Fact> {
        let fact = if self.fact.trim().is_empty() { quote } else { &self.fact };
        // A model may have made a date absolute.
        let is_date =
            |word: &&str| word.trim_matches(|c: char| !c.is_ascii_digit()).parse::<jiff::civil::Date>().is_ok();
        let dates: Vec<String> = fact.split_whitespace().filter(is_date).map(str::to_owned).collect();
        let source = Source::new(message, &dates);
        let grounded = source.ground(fact);
        if grounded.text.is_none() || !grounded.left_out.is_empty() || !grounded.is_related {
            let excess = one_line(grounded.left_out.first().map_or(fact, String::as_str), 80);
            bail!(
                Error::invalid(format!("the fact says more than the user did ({excess})"))
                    .hint("Write it in their language and terms, and infer nothing.")
            );
        }
        let key = self.key.as_deref().and_then(|key| source.id(key));
        Ok(Self { fact: fact.to_owned(), key, kind: self.kind }.said_at(at))
    }
}

/// A fact with absolute dates. Its key is guessed from `subject`, or else from the first words of `text`.
fn dated(kind: Kind, subject: Option<&str>, text: &str, at: Millis) -> Fact {
    let subject = match subject {
        Some(subject) => subject.to_owned(),
        None => {
            let words = text.split_whitespace().filter(|word| !listed(LEFT_OUT_OF_KEYS, &word.to_lowercase()));
            words.take(5).collect::<Vec<_>>().join(" ")
        }
    };
    let key = plain_key(clip(&subject, 60));
    Fact { kind, key, is_key_guessed: true, text: dates::absolute(text.trim(), clock::local_date(at)), at: Some(at) }
}

/// A fact about the user holds in every project, and any other in this project only.
pub fn usual_scope(fact: &Fact) -> Scope {
    if fact.kind == Kind::User { Scope::Global } else { Scope::Private }
}

/// Stores the fact in its usual place. If that is news, returns the line that says so.
pub fn keep(project: &Project, fact: &Fact, occasion: Occasion) -> Result<Option<String>> {
    Ok(Memory::new(project, usual_scope(fact)).remember(fact, occasion, false)?.as_ref().map(announcement))
}

/// Stores the fact like [`keep`], and then retires the fact with the key `outdated`. Returns the lines that say so.
pub fn keep_in_place_of(
    project: &Project,
    fact: &Fact,
    occasion: Occasion,
    outdated: Option<&str>,
) -> Result<Vec<String>> {
    let Some(key) = outdated else { return Ok(keep(project, fact, occasion)?.into_iter().collect()) };
    let stored = Memory::all_facts(project)?;
    let Some(old) = stored.iter().rfind(|stored| plain_key(&stored.fact.key) == plain_key(key)) else {
        let cause = format!("no fact has the key `{}`", one_line(key, 80));
        bail!(Error::not_found(cause).hint("memory_recall lists them."));
    };
    ensure!(old.scope != Scope::Team, Error::refused("that fact is the team's, so only the user can change it"));
    ensure!(old.fact.at.is_some(), Error::refused("the user wrote that fact by hand, so only they can change it"));
    let mut lines: Vec<String> = keep(project, fact, occasion)?.into_iter().collect();
    let memory = Memory::new(project, old.scope);
    let is_still_there = memory.facts()?.iter().any(|now| now.fact == old.fact) && old.fact.text != fact.text;
    if is_still_there {
        memory.retire(key)?;
        let (text, undo) = (one_line(&old.fact.text, 100), memory_command("restore", key, old.scope));
        lines.push(format!("Forgot \"{text}\", which is out of date. Undo: {undo}"));
    }
    Ok(lines)
}

fn memory_command(verb: &str, key: &str, scope: Scope) -> String {
    let flag = if scope == Scope::Global { " --global" } else { "" };
    format!("twiceshy memory {verb} {}{flag}", shell_word(&plain_key(key)))
}

/// The line that tells the user what was remembered, and how to undo that.
pub fn announcement(Remembered { fact: Fact { kind, key, text, .. }, scope, replaced, beside }: &Remembered) -> String {
    let command = |verb: &str, key: &str| memory_command(verb, key, *scope);
    let undo = match (replaced, beside) {
        (Some(old), _) => format!("It replaces \"{}\" Undo: {}", one_line(&old.text, 60), command("restore", key)),
        (_, Some(other)) => format!(
            "An earlier fact on that subject stays; if it is out of date: {}. Undo: {}",
            command("forget", other),
            command("forget", key)
        ),
        _ => format!("Undo: {}", command("forget", key)),
    };
    format!("Remembered ({kind}): \"{}\" {undo}", one_line(text, 100))
}
