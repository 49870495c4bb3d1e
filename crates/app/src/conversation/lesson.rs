//! What a prompt teaches: a rule, a check for this conversation, a fact, or enough for a nudge.

use anyhow::Result;
use twiceshy_agents::transcript;
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::deed::Deed;
use twiceshy_core::record::{Entry, Lesson, Record};
use twiceshy_core::rule::Scope;
use twiceshy_language::Utterance;
use twiceshy_learn::detect;
use twiceshy_learn::read::{self, ParsedRule};
use twiceshy_memory::facts::{self, Memory, Occasion};
use twiceshy_rules::Transaction;
use twiceshy_rules::cache::Compiled;
use twiceshy_rules::keep::{Authority, Fate, Terms, is_twin};
use twiceshy_store::conversation::holds;
use twiceshy_store::{clock, log, repeats};

use super::turn::Turn;
use super::wording::{self, MARK, NUDGE, instruction};

impl Turn<'_> {
    pub(super) fn learn(
        &mut self,
        text: &str,
        words: &Utterance,
        earlier: &[Record],
        compiled: &mut Compiled,
        may_nudge: bool,
    ) -> Result<()> {
        let from_transcript = || {
            let mut records = self.event.transcript.as_deref().map(transcript::tail).unwrap_or_default();
            records.iter_mut().for_each(|record| record.entry = log::for_storage(record.entry.clone()));
            // The transcript usually lags behind the hook, but may already end with the prompt.
            records.pop_if(|last| matches!(&last.entry, Entry::Prompt(prompt) if prompt.text == text));
            Deed::recent(&records)
        };
        let deeds = || Some(Deed::recent(earlier)).filter(|deeds| !deeds.is_empty()).unwrap_or_else(from_transcript);
        let mut heard = read::message(words, &self.project.root, deeds);
        heard.for_now.extend(read::put_off(text, words, earlier, &self.project.root));
        let in_force = if heard.about_the_task.is_empty() { Vec::new() } else { compiled.rules()? };
        for reading in std::mem::take(&mut heard.about_the_task) {
            // An order about the task is a repeated lesson if a standing rule says the same.
            if in_force.iter().any(|old| is_twin(&reading.rule, &old.rule)) {
                heard.standing.push(reading);
            } else {
                heard.for_now.push(reading.rule);
            }
        }

        let is_read = heard.standing.iter().any(|reading| !reading.wants_draft) || !heard.for_now.is_empty();
        let is_candidate = heard.may_be_lesson || !is_read && detect::strength(words, earlier) >= detect::THRESHOLD;
        if may_nudge && is_candidate && self.config().learn.nudge {
            self.say(format!("{MARK} {NUDGE}"));
        }
        for rule in heard.for_now {
            holds::add(&self.log, rule)?.iter().for_each(|line| self.tell(line));
        }
        heard.standing.iter().try_for_each(|reading| self.keep_rule(text, reading))
    }

    fn keep_rule(&mut self, text: &str, reading: &ParsedRule) -> Result<()> {
        let scope = if reading.everywhere { Scope::Global } else { Scope::Private };
        let terms = Terms { scope, authority: Authority::User, said_at: Some(self.began) };
        let keep = |change: &mut Transaction| change.keep(reading.rule.clone(), &terms);
        let kept = Transaction::run(self.project, ChangeReason::Learned, Mode::Apply, keep)?;
        let rule = &kept.source.rule;
        self.tell(&kept.announcement());
        let mut entries = vec![Entry::Lesson(Lesson {
            quote: text.to_owned(),
            mistake: reading.mistake.as_ref().map(|deed| deed.call.clone()),
            rule: (kept.fate != Fate::Overruled).then(|| rule.id.clone()),
            repeated: matches!(kept.fate, Fate::Known | Fate::Strengthened),
        })];
        if kept.fate != Fate::Overruled && rule.is_enabled() {
            let saved = format!("{MARK} Saved as rule {}: {}", rule.id, instruction(rule));
            entries.push(self.inject(saved, vec![rule.id.clone()]));
        }
        self.record(entries);
        if kept.fate == Fate::Known && rule.is_advice() && rule.is_enabled() {
            repeats::add_one(self.project, &rule.id, kept.source.scope == Scope::Global)?;
        }
        Ok(())
    }

    pub(super) fn remember(&mut self, words: &Utterance) {
        for fact in facts::stated_in(words, clock::now()) {
            match Memory::new(self.project, facts::usual_scope(&fact)).remember(&fact, Occasion::Now, false) {
                Ok(Some(stored)) => {
                    self.tell(&facts::announcement(&stored));
                    self.say(wording::remembered(&stored));
                }
                Ok(None) => {}
                Err(error) => self.fault(&format!("a fact could not be remembered: {error:#}")),
            }
            // The model has just been told by the user.
            self.record([Entry::Injected { items: vec![fact.id()], tokens: 0 }]);
        }
    }
}
