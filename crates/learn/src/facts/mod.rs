//! Facts for the automatic memory: from the grammar, from the agent and from the extractor. Only what the user said.

mod dates;
mod grammar;
mod updates;

use anyhow::{Result, ensure};
use serde::Deserialize;
use twiceshy_core::Millis;
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::{likeness, terms_of};
use twiceshy_core::text::{clip, listed, one_line, shell_word};
use twiceshy_store::history::{Filter, History};
use twiceshy_store::memory::{Held, Memory, Occasion, Remembered};
use twiceshy_store::{Project, files};

use crate::capture::Said;
use crate::grammar::phrase::sentences;
use crate::proposals::Idea;
use crate::read::{self, MAX_MESSAGE_BYTES};

const MAX_SENTENCE_BYTES: usize = 300;
const MAX_PER_MESSAGE: usize = 3;
const SAID_AGAIN_LIKENESS: f64 = 0.6;

/// The facts in a message that was typed `at` that time. `lessons` are the texts of the rules that it made.
pub fn stated_in(message: &str, at: Millis, lessons: &[String]) -> Vec<Fact> {
    if message.len() > MAX_MESSAGE_BYTES {
        return Vec::new();
    }
    let message = message.replace('’', "'");
    let short = sentences(&message).into_iter().filter(|sentence| sentence.len() <= MAX_SENTENCE_BYTES);
    let is_a_rule = |text: &str| lessons.iter().any(|lesson| likeness(lesson, text) > 0.5);
    let statements = short.filter_map(grammar::read).filter(|statement| !is_a_rule(statement.text));
    let fact = |statement: grammar::Statement| dated(statement.kind, statement.key().as_deref(), statement.text, at);
    statements.take(MAX_PER_MESSAGE).map(fact).collect()
}

/// What a model or a person gives. The type and the key are worked out where they are missing.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub fact: String,
    pub key: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<Kind>,
}

impl Draft {
    pub fn said_at(&self, at: Millis) -> Fact {
        let asked = format!("Remember that {}", self.fact);
        let read = grammar::read(&asked);
        let kind = self.kind.or(read.as_ref().map(|statement| statement.kind)).unwrap_or(Kind::Feedback);
        let key = self.key.clone().or(read.and_then(|statement| statement.key()));
        Fact { is_key_guessed: self.key.is_none(), ..dated(kind, key.as_deref(), &self.fact, at) }
    }

    /// A model may tidy the user's words, and add nothing to them.
    pub fn backed_by(&self, said: &Said) -> Result<Fact> {
        let fact = if self.fact.trim().is_empty() { &said.words } else { &self.fact };
        let (own, known) = (terms_of(fact), terms_of(&said.words));
        let is_invented = |word: &str| {
            let word = word.trim_matches(|c: char| !c.is_alphanumeric());
            let is_date = word.parse::<jiff::civil::Date>().is_ok();
            word.is_ascii()
                && word.contains(|c: char| c.is_ascii_digit() || "/@.".contains(c))
                && !is_date
                && !said.words.contains(word)
        };
        ensure!(
            2 * own.intersection(&known).count() >= own.len() && !fact.split_whitespace().any(is_invented),
            "the fact says more than the user did. Write it in their language and terms, and infer nothing."
        );
        Ok(Self { fact: fact.clone(), key: self.key.clone(), kind: self.kind }.said_at(said.at()))
    }
}

fn dated(kind: Kind, subject: Option<&str>, text: &str, at: Millis) -> Fact {
    let from_words = || {
        let words = text
            .split_whitespace()
            .filter(|word| !listed("the a an our my we i i'm to of is are that", &word.to_lowercase()));
        words.take(5).collect::<Vec<_>>().join(" ")
    };
    let key = plain_key(clip(&subject.map_or_else(from_words, str::to_owned), 60));
    Fact { kind, key, is_key_guessed: true, text: dates::absolute(text.trim(), files::local_date(at)), at: Some(at) }
}

/// Who the user is holds in every project.
pub fn usual_scope(fact: &Fact) -> Scope {
    if fact.kind == Kind::User { Scope::Global } else { Scope::Private }
}

pub fn store(memory: &Memory, fact: &Fact, occasion: Occasion, dry_run: bool) -> Result<Option<Remembered>> {
    memory.remember(fact, updates::replaces(fact), occasion, dry_run)
}

/// Stores the fact in its usual place. If that is news, returns the line that says so.
pub fn keep(project: &Project, fact: &Fact, occasion: Occasion) -> Result<Option<String>> {
    Ok(store(&Memory::new(project, usual_scope(fact)), fact, occasion, false)?.as_ref().map(announcement))
}

pub fn announcement(Remembered { fact: Fact { kind, key, text, .. }, scope, replaced }: &Remembered) -> String {
    let (key, reach) = (plain_key(key), if *scope == Scope::Global { " --global" } else { "" });
    let undo = match replaced {
        Some(old) => format!(
            "It replaces an earlier fact. Undo: twiceshy memory add {} --key {} --type {}",
            shell_word(&one_line(&old.text, 2000)),
            shell_word(&key),
            old.kind
        ),
        None => format!("Undo: twiceshy memory forget {}", shell_word(&key)),
    };
    format!("Remembered ({kind}): \"{}\" {undo}{reach}", one_line(text, 100))
}

/// Rules for the feedback that can be checked, or that the user has given more than once.
pub fn as_rules(history: &History, project: &Project, memories: &[Held]) -> Result<Vec<Idea>> {
    let feedback: Vec<&Held> = memories.iter().filter(|held| held.fact.kind == Kind::Feedback).collect();
    let here = Filter { project: Some(&project.id), ..Filter::default() };
    let corrections = if feedback.is_empty() { Vec::new() } else { history.corrections(&here)? };
    let idea = |held: &&Held| {
        // What follows the first paragraph gives reasons.
        let text = one_line(held.fact.text.split("\n\n").next()?.split("\n**").next()?, 400);
        let rule = read::instruction(&text, &project.root).swap_remove(0).rule;
        let alike = corrections.iter().filter(|correction| likeness(&correction.quote, &text) >= SAID_AGAIN_LIKENESS);
        let times = held.times.max(alike.map(|correction| correction.recurrence).sum());
        let reason = if rule.is_advice() {
            (times > 1).then(|| format!("you have said it {times} times"))?
        } else {
            "it can be checked".into()
        };
        let why = format!("The memory \"{}\" could be a rule: {reason}.", held.fact.key);
        Some(Idea { rule, why, scope: held.scope, correction: None })
    };
    Ok(feedback.iter().filter_map(idea).collect())
}

#[cfg(test)]
mod tests {
    fn read(message: &str) -> String {
        super::stated_in(message, 0, &[]).iter().map(|fact| format!("{} {}", fact.kind, fact.key)).collect()
    }

    #[test]
    fn a_fact_gets_a_type_and_the_key_of_its_subject() {
        for (message, wanted) in [
            ("Remember that the staging database is called orion.", "project staging-database"),
            ("Our staging database is now vega. Add an index.", "project staging-database"),
            ("FYI, we deploy from the release branch", "project deploy-from-release-branch"),
            ("The runbook is at https://wiki.example.com/ops", "reference runbook"),
            ("I’m a data scientist.", "user role"),
            ("I prefer short answers.", "feedback prefer-short-answers"),
            ("记住：测试环境的数据库叫 orion", "project 测试环境的数据库"),
            ("我们的文档在 https://wiki.example.com", "reference 文档"),
        ] {
            assert_eq!(read(message), wanted, "{message}");
        }
    }

    #[test]
    fn a_report_a_choice_or_an_order_is_no_fact() {
        for message in [
            "Our staging database is down again.",
            "I prefer the second option.",
            "Remember to run the tests.",
            "Remember when we moved the cache?",
            "I'm a bit confused.",
            "The server is slow",
            "我们的数据库挂了，帮我看看",
        ] {
            assert_eq!(read(message), "", "{message}");
        }
    }
}
