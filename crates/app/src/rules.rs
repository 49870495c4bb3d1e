//! Looking at one rule, and changing it.

use std::path::PathBuf;

use twiceshy_core::change::ChangeReason;
use twiceshy_core::record::Response;
use twiceshy_core::rule::{Action, Rule, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Millis, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_reports::story::{Story, StoryEvent, stories};
use twiceshy_rules::book::{self, Listed, Problem, RuleName, Winner};
use twiceshy_rules::replay::{self, Hit, Replay};
use twiceshy_rules::undo::{self, Reversal};
use twiceshy_rules::{Journal, Rulebook, Transaction};
use twiceshy_store::{backup, files};

use crate::{App, Result};

#[derive(Clone, Copy)]
pub enum Setting {
    SwitchOn,
    SwitchOff,
    Action(Action),
}

pub struct Amended {
    pub source: ScopedRule,
    pub reason: ChangeReason,
    /// The rule that wins over this one, so that the change has no effect for now.
    pub replaced_by: Option<Winner>,
    /// The name by which a command finds it.
    pub name: String,
    /// False if it was like that already, and there is nothing to undo.
    pub is_changed: bool,
    /// The names of the rules that it had replaced, and that are off like itself.
    pub left_off: Vec<String>,
}

/// A rule's file as it was when a person began to edit it.
pub struct OpenRule {
    pub file: PathBuf,
    pub edition: String,
    pub text: String,
}

pub struct Saved {
    pub rule: Rule,
    /// What is wrong with its examples. It is saved all the same.
    pub failures: Vec<String>,
    /// Where the old file is kept, if it was not text that twiceshy could read.
    pub copy: Option<PathBuf>,
}

pub struct RuleDetails {
    pub listed: Listed,
    pub text: String,
    /// `None` if the history cannot be read.
    pub past: Option<Past>,
}

pub struct Past {
    pub story: Story,
    /// How often it came up and stopped nothing, by what came of that.
    pub without_stop: Vec<(Response, u32)>,
}

pub struct Tested {
    /// Each rule, and what is wrong with its examples.
    pub rules: Vec<(Rule, Vec<String>)>,
    /// The files that do not load.
    pub problems: Vec<Problem>,
}

impl Tested {
    pub fn failing(&self) -> usize {
        self.problems.len() + self.rules.iter().filter(|(_, failures)| !failures.is_empty()).count()
    }
}

pub struct FullReplay {
    pub source: ScopedRule,
    pub calls: usize,
    pub before_it_was_taught: Vec<Hit>,
    pub since: Vec<Hit>,
}

impl App {
    /// The rules in force with that action, and with `words` in their id or text.
    pub fn find_rules(&self, words: &str, action: Option<Action>) -> Vec<ScopedRule> {
        let words = words.to_lowercase();
        let fits = |rule: &Rule| {
            action.is_none_or(|action| action == rule.action)
                && format!("{} {}", rule.id, rule.text).to_lowercase().contains(&words)
        };
        Rulebook::load(&self.project).in_force().filter(|source| fits(&source.rule)).cloned().collect()
    }

    pub fn find_rule(&self, name: &str) -> Result<ScopedRule> {
        Ok(Rulebook::load(&self.project).find(name)?.source.clone())
    }

    pub fn rule_details(&self, name: &str) -> Result<RuleDetails> {
        // Catching up may change the rule, so it comes first. A history that cannot be read must not hide the rule.
        let history = self.history().inspect_err(|error| self.warn(error)).ok();
        let book = Rulebook::load(&self.project);
        let listed = book.find(name)?.clone();
        let source = &listed.source;
        let mut past = None;
        if let Some(history) = history {
            let story = stories(history, &self.project, &book)?.remove(&source.key()).unwrap_or_default();
            let without_stop = self.count_touches(source)?;
            past = Some(Past { story, without_stop });
        }
        Ok(RuleDetails { text: files::read_text(&source.file)?, listed, past })
    }

    /// Oldest first. A rule that has been removed still has its events.
    pub fn rule_history(&self, name: &str) -> Result<Vec<(Millis, StoryEvent)>> {
        let (history, book) = (self.history()?, Rulebook::load(&self.project));
        let stories = stories(history, &self.project, &book)?;
        let not_in_the_book = match book.find(name) {
            Ok(listed) => return Ok(stories[&listed.source.key()].events()),
            Err(error) => error,
        };
        let name = RuleName::parse(name);
        let gone = stories.iter().filter(|(key, _)| name.fits(key.scope, &key.id)).map(|(_, story)| story);
        let latest = gone.max_by_key(|story| story.changes.last().map(|change| change.at));
        latest.map(Story::events).ok_or(not_in_the_book)
    }

    /// Tries one rule, or all of them, on their examples.
    pub fn test_rules(&self, name: Option<&str>) -> Result<Tested> {
        let book = Rulebook::load(&self.project);
        let tried = |listed: &Listed| (listed.source.rule.clone(), failures(&listed.source.rule));
        Ok(match name.map(|name| (name, book.problem_with(name))) {
            None => Tested { rules: book.rules.iter().map(tried).collect(), problems: book.problems },
            Some((_, Some(problem))) => Tested { rules: Vec::new(), problems: vec![problem.clone()] },
            Some((name, None)) => Tested { rules: vec![tried(book.find(name)?)], problems: Vec::new() },
        })
    }

    /// Tries a rule, which need not be stored, on this project's latest calls.
    pub fn replay(&self, scope: Scope, rule: &Rule) -> Result<Replay> {
        Ok(replay::quick(self.history()?, &self.project, scope, rule)?)
    }

    /// Tries a stored rule on the latest calls of the projects that it holds in.
    pub fn replay_stored(&self, source: &ScopedRule) -> Result<Replay> {
        Ok(replay::replay(self.history()?, source.limited_to(&self.project.id), source, replay::QUICK_CALLS)?)
    }

    /// Tries a rule on all of the history that it concerns.
    pub fn replay_in_full(&self, name: &str) -> Result<FullReplay> {
        let (source, history) = (self.find_rule(name)?, self.history()?);
        let Replay { calls, hits } = replay::replay(history, source.limited_to(&self.project.id), &source, usize::MAX)?;
        let taught = replay::Taught::load(history, &self.project)?.since(&source).0;
        let (before_it_was_taught, since) = hits.into_iter().partition(|hit| hit.at <= taught);
        Ok(FullReplay { source, calls, before_it_was_taught, since })
    }

    pub fn set_rule(&self, name: &str, setting: Setting, mode: Mode) -> Result<Amended> {
        // A name that is wrong must not create the home.
        self.find_rule(name)?;
        let reason = match setting {
            Setting::SwitchOn => ChangeReason::SwitchedOn,
            Setting::SwitchOff => ChangeReason::SwitchedOff,
            Setting::Action(action) => ChangeReason::ActionSet { action },
        };
        let mut transaction = Transaction::begin(&self.project, reason.clone(), mode)?;
        let book = transaction.book();
        let listed = book.find_to_change(&self.project, name)?.clone();
        let source = transaction.amend(&listed.source, |spec| match setting {
            Setting::SwitchOn => spec.enabled = spec.enabled.filter(|is_on| *is_on),
            Setting::SwitchOff => spec.enabled = Some(false),
            Setting::Action(action) => spec.action = Some(action),
        })?;
        transaction.finish()?;
        let mut left_off = Vec::new();
        if !source.rule.is_enabled() {
            let (replaced, _) = undo::replaced_by(&source, &Journal::load(&self.project), &book);
            left_off.extend(replaced.iter().map(|old| book.name_of(&old.key())));
        }
        let name = if source.is_in_a_pack() { book.name_in_pack(&source.rule.id) } else { book.name_of(&source.key()) };
        let is_changed = source.rule.spec != listed.source.rule.spec;
        Ok(Amended { source, reason, replaced_by: listed.replaced_by, name, is_changed, left_off })
    }

    /// A file that does not load can be opened too, so that it can be mended.
    pub fn open_rule(&self, name: &str) -> Result<OpenRule> {
        let book = Rulebook::load(&self.project);
        let file = match book.unreadable(&self.project, name) {
            Some(problem) => problem.file.clone(),
            None => book.find(name)?.source.file.clone(),
        };
        let edition = book::edition(&file)?;
        let text = match files::read_text(&file) {
            Ok(text) => text,
            Err(_) => String::from_utf8_lossy(&std::fs::read(&file)?).into_owned(),
        };
        Ok(OpenRule { file, edition, text })
    }

    /// Fails if `text` does not load, or if the file has changed since it was opened.
    pub fn save_rule(&self, opened: &OpenRule, text: &str, mode: Mode) -> Result<Saved> {
        let (rule, copy) = Transaction::run(&self.project, ChangeReason::Edited, mode, |change| {
            let rule = change.edit(&opened.file, &opened.edition, text)?;
            // The journal holds text, so it cannot give back a file that is in an unknown encoding.
            let needs_a_copy = mode == Mode::Apply && files::read_text(&opened.file).is_err();
            Ok((rule, needs_a_copy.then(|| backup::keep_copy(self.home(), &opened.file)).transpose()?))
        })?;
        Ok(Saved { failures: failures(&rule), rule, copy })
    }

    pub fn undo(&self, name: &str, mode: Mode) -> Result<Reversal> {
        Ok(undo::undo(&self.project, name, None, mode)?)
    }

    /// Fails unless `operation` is still the one that `undo` would reverse.
    pub fn undo_as_shown(&self, name: &str, operation: &str) -> Result<Reversal> {
        Ok(undo::undo(&self.project, name, Some(operation), Mode::Apply)?)
    }

    pub fn redo(&self, name: &str, mode: Mode) -> Result<Reversal> {
        Ok(undo::redo(&self.project, name, mode)?)
    }
}
