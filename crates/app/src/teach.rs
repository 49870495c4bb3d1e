//! Making rules from sentences that the user gives as rules.

use twiceshy_core::change::ChangeReason;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::jobs::{self, Mention, Subject};
use twiceshy_learn::read;
use twiceshy_rules::Transaction;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms};
use twiceshy_rules::replay::Replay;
use twiceshy_store::{InProject, agent_call};

use crate::corrections::Recorded;
use crate::{App, Result};

const MAX_SENTENCE_BYTES: usize = 2000;
pub const TRY_A_SENTENCE: &str = "Try `twiceshy teach \"Use pnpm, not npm.\"`.";

pub enum Teaching {
    ByUser(Vec<Taught>),
    /// An agent ran the command. Its words are a draft, which has to pass the proof.
    ByAgent(Box<Recorded>),
}

pub struct Taught {
    pub kept: Kept,
    /// Some of the rule's text gives an order that no check holds.
    pub wants_draft: bool,
    /// The job in which a model can draft that check.
    pub job: Option<String>,
    /// `None` for advice, and where there is no history.
    pub replay: Option<Replay>,
}

impl App {
    /// With any `agents`, the rules hold only in those.
    pub fn teach(&self, sentence: &str, scope: Scope, agents: &[Agent], mode: Mode) -> Result<Teaching> {
        self.require_lesson(sentence)?;
        if agent_call::agent_saying(&self.project, sentence).is_some() {
            return Ok(Teaching::ByAgent(self.add_correction(sentence, &Draft::default(), mode)?.into()));
        }
        let readings = read::instruction(sentence, &self.project.root);
        let mut transaction = Transaction::begin(&self.project, ChangeReason::Taught, mode)?;
        let mut all_kept = Vec::new();
        for reading in &readings {
            let mut rule = reading.rule.clone();
            rule.spec.agents.0.extend(agents);
            let scope = if reading.everywhere { Scope::Global } else { scope };
            let kept = transaction.keep(rule, &Terms::new(scope, Authority::User))?;
            if kept.fate == Fate::Overruled {
                return Err(Error::refused(kept.announcement()));
            }
            all_kept.push(kept);
        }
        transaction.finish()?;
        let taught = readings.into_iter().zip(all_kept).map(|(reading, kept)| self.follow_up(reading, kept, mode));
        Ok(Teaching::ByUser(taught.collect::<Result<_>>()?))
    }

    fn require_lesson(&self, sentence: &str) -> Result<()> {
        if !sentence.contains(char::is_alphabetic) {
            return Err(Error::invalid("the sentence is empty").hint(TRY_A_SENTENCE));
        }
        if sentence.len() > MAX_SENTENCE_BYTES {
            let error = Error::invalid(format!("a lesson may have at most {MAX_SENTENCE_BYTES} bytes"));
            return Err(error.hint("For a whole file, use `twiceshy adopt FILE`."));
        }
        if read::is_for_now(sentence, &self.project.root) {
            let error = Error::invalid("that is meant for the moment only, so no rule was stored");
            return Err(error.hint("Leave out words such as \"for now\" to make one."));
        }
        Ok(())
    }

    fn follow_up(&self, reading: read::ParsedRule, kept: Kept, mode: Mode) -> Result<Taught> {
        let mut taught = Taught { kept, wants_draft: reading.wants_draft, job: None, replay: None };
        if mode.is_dry_run() {
            return Ok(taught);
        }
        let rule = &taught.kept.source.rule;
        // Advice that a check already holds needs no other.
        if reading.wants_draft && (rule.is_advice() || taught.kept.fate == Fate::New) {
            let subject =
                Subject::Draft(jobs::draft::Words::Taught { rule: rule.id.clone(), words: reading.rule.text });
            taught.job = Some(jobs::reopen(&self.project, subject, Mention::Later)?);
        }
        if !rule.is_advice() && self.project.path(InProject::Logs).exists() {
            // The rule is stored, so a history that cannot be read must not fail the operation.
            let replay = self.replay(taught.kept.source.scope, rule).inspect_err(|error| self.warn(error));
            taught.replay = replay.ok().filter(|replay| replay.calls > 0);
        }
        Ok(taught)
    }
}
