//! When a prompt is sent: a pass for a rule, a lesson, and the start of a turn.

use anyhow::Result;
use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::record::{Entry, Record, this_turn};
use twiceshy_language::Utterance;
use twiceshy_learn::{detect, jobs};
use twiceshy_rules::book::RuleName;
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::allowance::{self, Denial};
use twiceshy_store::conversation::baseline::Baseline;
use twiceshy_store::conversation::{attention, holds};

use super::turn::{Recorded, Turn};
use super::wording::{self, MARK};

impl Turn<'_> {
    pub(super) fn prompt(&mut self, prompt: &Prompt) -> Result<()> {
        if prompt.author == Author::Machine {
            return Ok(());
        }
        let is_typed = prompt.author == Author::Person;
        let earlier = if is_typed { self.log.last_turns() } else { Vec::new() };
        // The words are safe in the log before anything that could fail is tried.
        if self.record([Entry::Prompt(prompt.clone())]) == Recorded::ReadOnly {
            return Ok(());
        }
        Baseline::clear(&self.log);
        let is_from_guest = prompt.is_foreign() && self.adapter.abilities().serves_chats;
        if let Err(error) = attention::start_turn(&self.log, is_from_guest) {
            self.fault(&format!("advice may not be given in this turn: {error}"));
        }
        let mut compiled = Compiled::open(self.project, Check::EveryFile);
        let is_pass = self.grant_pass(&prompt.text, &mut compiled)?;
        if !is_pass && is_typed {
            let rules_before = self.app.rules_stamp();
            // Whatever is made of the words is stored, and a sentence alone may not show that it holds a secret.
            self.hear(&twiceshy_store::redact(&prompt.text), &earlier, &mut compiled)?;
            if self.app.rules_stamp() != rules_before {
                compiled = Compiled::open(self.project, Check::EveryFile);
            }
        }
        if !is_pass && let Some(recalled) = self.recall(&prompt.text, &earlier, &mut compiled)? {
            self.record([recalled]);
        }
        if let Err(error) = self.begin_reviewed_turn(&mut compiled, is_from_guest) {
            self.fault(&format!("this turn cannot be reviewed: {error:#}"));
        }
        self.report(&compiled);
        if !prompt.text.is_empty() {
            twiceshy_rules::news::take(self.project, &mut compiled).iter().for_each(|news| self.tell(news));
        }
        self.deliver();
        // What was held back may be the user's own advice.
        if !is_from_guest {
            self.release_context();
        }
        self.report_rules_left_out();
        Ok(())
    }

    /// What a person typed may answer a proposal, dispute a stop, teach a lesson or state a fact.
    fn hear(&mut self, text: &str, earlier: &[Record], compiled: &mut Compiled) -> Result<()> {
        let words = Utterance::opening(text);
        if self.rule_on_proposal(text, &words, earlier)? {
            return Ok(());
        }
        let is_about_a_stop = self.answer_a_stop(text, &words, earlier, compiled)?;
        self.learn(text, &words, earlier, compiled, !is_about_a_stop)?;
        self.remember(&words);
        // It is quiet when the last turn came to its end, and this prompt has drawn nothing else.
        if self.reply.context.is_empty() && !words.objects() && !detect::was_stopped(this_turn(earlier)) {
            let ids = jobs::take_unmentioned(self.project);
            if !ids.is_empty() {
                self.say(wording::open_jobs(&ids));
            }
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
        let is_pass = self.let_past(&named, compiled)?;
        // A longer prompt, or one with a plain word, may well be about something else.
        if let [id] = &named[..]
            && !is_pass
            && rest.trim() == id
            && id.contains(['-', ':'])
        {
            self.tell(&format!("no rule in force is called {id}. `twiceshy rule list` shows their ids."));
        }
        Ok(is_pass)
    }

    /// Returns whether any of the ids is a rule's or a hold's.
    pub(super) fn let_past(&mut self, ids: &[String], compiled: &mut Compiled) -> Result<bool> {
        let rules = compiled.rules()?;
        // A call that reached into another project may have been stopped by a rule of that one.
        let stopped_by = Denial::latest(self.project).map(|denial| denial.rules).unwrap_or_default();
        let mut is_any = false;
        for wanted in ids {
            let name = RuleName::parse(wanted);
            let known = rules.iter().find(|source| name.fits(source.scope, &source.rule.id));
            if let Some(id) = known.map(|source| &source.rule.id).or(stopped_by.iter().find(|id| *id == wanted)) {
                allowance::grant(self.project, id, Some(&self.event.session))?;
                self.tell(&format!("the next call that rule {id} would stop goes through."));
                let line =
                    format!("{MARK} The user allows one call past rule {id}. Send the call that was stopped again.");
                self.reply.context.push(line);
                is_any = true;
            } else if holds::lift(&self.log, wanted)? {
                self.tell(&format!("{wanted} no longer holds."));
                self.reply.context.push(format!("{MARK} The user has lifted {wanted}."));
                is_any = true;
            }
        }
        Ok(is_any)
    }
}
