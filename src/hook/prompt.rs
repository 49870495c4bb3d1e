//! When a prompt is sent: a pass for a rule, a lesson, and the start of a turn.

use anyhow::Result;
use twiceshy_agents::transcript;
use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::record::{Entry, Lesson, Record};
use twiceshy_core::rule::Scope;
use twiceshy_learn::keep::{Authority, Fate, Terms, keep};
use twiceshy_learn::{Deed, detect, facts, read};
use twiceshy_store::allowance::{self, Denial};
use twiceshy_store::baseline::Baseline;
use twiceshy_store::files;
use twiceshy_store::memory::Occasion;
use twiceshy_store::rules::cache::{Check, Compiled};

use super::turn::{Recorded, Turn};
use super::wording::{MARK, NUDGE, instruction};

impl Turn<'_> {
    pub(super) fn prompt(&mut self, prompt: &Prompt) -> Result<()> {
        if prompt.author == Author::Machine {
            return Ok(());
        }
        // The words are safe in the log before anything that could fail is tried.
        if self.record([Entry::Prompt(prompt.clone())]) == Recorded::ReadOnly {
            return Ok(());
        }
        let mut compiled = Compiled::open(self.project, Check::EveryFile);
        let is_pass = self.grant_pass(&prompt.text, &mut compiled)?;
        if !is_pass && prompt.author == Author::Person {
            let lessons = self.learn(&prompt.text)?;
            self.remember(&prompt.text, &lessons);
            if !lessons.is_empty() {
                compiled = Compiled::open(self.project, Check::EveryFile);
            }
        }
        if !is_pass && let Some(recalled) = self.recall(&prompt.text, &mut compiled)? {
            self.record([recalled]);
        }
        self.report(&compiled);
        if !prompt.text.is_empty() {
            twiceshy_store::rules::news::take(self.project, &mut compiled).iter().for_each(|news| self.tell(news));
        }
        self.deliver();
        self.release_context();
        // Without a baseline, the end of the turn is only not judged.
        if let Some(pending) = Baseline::begin(&self.log, compiled.notes.watches_files && self.project.is_git()) {
            // git is slow in a large repository, and the model's first call is at least a second away.
            crate::platform::in_background(|| drop(pending.finish(self.project)));
        }
        Ok(())
    }

    /// "allow no-npm", or a bare "allow" for the latest denial.
    fn grant_pass(&mut self, text: &str, compiled: &mut Compiled) -> Result<bool> {
        let text = twiceshy_core::text::clip(text, 300).trim_matches(['"', '`', ' ', '.', '!']).to_lowercase();
        let text = text.trim_start_matches("please ").trim_start_matches("twiceshy ");
        let Some(rest) = text
            .strip_prefix("allow")
            .filter(|rest| rest.is_empty() || rest.starts_with(' '))
            .or(text.strip_prefix("允许"))
        else {
            return Ok(false);
        };
        let named: Vec<String> = match rest.split([' ', ',', '，', '\n']).find(|word| !word.is_empty()) {
            Some(id) => vec![id.trim_matches(['"', '`', '.', '。']).to_owned()],
            None => Denial::latest(self.project).map(|denial| denial.rules).unwrap_or_default(),
        };
        let rules = compiled.rules()?;
        let granted: Vec<&String> = rules
            .iter()
            .map(|source| &source.rule.id)
            .filter(|id| named.iter().any(|name| name.to_lowercase() == id.to_lowercase()))
            .collect();
        for id in &granted {
            allowance::grant(self.project, id, Some(&self.event.session))?;
            self.tell(&format!("the next call that rule {id} would stop goes through."));
            self.reply
                .context
                .push(format!("{MARK} The user allows one call past rule {id}. Send the call that was stopped again."));
        }
        Ok(!granted.is_empty())
    }

    fn remember(&mut self, text: &str, lessons: &[String]) {
        for fact in facts::stated_in(text, files::now(), lessons) {
            match facts::keep(self.project, &fact, Occasion::Now) {
                Ok(news) => news.iter().for_each(|line| self.tell(line)),
                Err(error) => self.fault(&format!("a fact could not be remembered: {error:#}")),
            }
            // The model has just been told by the user.
            self.record([Entry::Injected { items: vec![fact.id()], tokens: 0 }]);
        }
    }

    /// Returns the texts of the rules that the grammar found.
    fn learn(&mut self, text: &str) -> Result<Vec<String>> {
        // Most prompts teach nothing, and then the log is not read.
        let earlier = std::cell::LazyCell::new(|| {
            let mut records = self.log.latest();
            records.pop();
            records
        });
        let from_transcript = || {
            Deed::recent(&without_prompt(
                self.event.transcript.as_deref().map(transcript::tail).unwrap_or_default(),
                text,
            ))
        };
        let readings = read::message(text, &self.project.root, || {
            Some(Deed::recent(&earlier)).filter(|deeds| !deeds.is_empty()).unwrap_or_else(from_transcript)
        });
        let has_check = readings.iter().any(|reading| !reading.rule.is_advice());
        let is_candidate = !has_check
            && (!readings.is_empty() || detect::has_cue(text) && detect::strength(text, &earlier) >= detect::THRESHOLD);
        drop(earlier);
        if is_candidate && self.config().learn.nudge {
            let nudged = self.inject(format!("{MARK} {NUDGE}"), Vec::new());
            self.record([nudged]);
        }
        for reading in &readings {
            let scope = if reading.everywhere { Scope::Global } else { Scope::Private };
            let kept = keep(
                self.project,
                reading.rule.clone(),
                &Terms { scope, authority: Authority::User, why: "learned from a prompt", dry_run: false },
            )?;
            let rule = &kept.source.rule;
            self.tell(&kept.announcement());
            let mut entries = vec![Entry::Lesson(Lesson {
                quote: text.to_owned(),
                mistake: reading.mistake.as_ref().map(|deed| deed.call.clone()),
                rule: (kept.fate != Fate::Overruled).then(|| rule.id.clone()),
                repeated: matches!(kept.fate, Fate::Known | Fate::Strengthened),
            })];
            if kept.fate != Fate::Overruled && rule.is_enabled() {
                entries.push(
                    self.inject(
                        format!("{MARK} Saved as rule {}: {}", rule.id, instruction(rule)),
                        vec![rule.id.clone()],
                    ),
                );
            }
            self.record(entries);
        }
        Ok(readings.into_iter().map(|reading| reading.rule.text).collect())
    }
}

/// The transcript usually lags behind the hook, but may already end with the prompt.
fn without_prompt(mut records: Vec<Record>, text: &str) -> Vec<Record> {
    records.pop_if(|last| matches!(&last.entry, Entry::Prompt(prompt) if prompt.text == text));
    records
}
