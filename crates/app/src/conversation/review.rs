//! A second model's review of a turn.
//!
//! The end of the turn opens a job, and a process of its own puts that to the extractor. A finding reaches the agent by
//! the first of these ways: the hook waits a little, a second hook wakes the agent, or the next prompt brings it.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record, Response};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::World;
use twiceshy_learn::extractor::{Extractor, LONGEST_REVIEW, out_of_calls};
use twiceshy_learn::jobs::review::firing;
use twiceshy_learn::reviewer::{self, Case, Finding, Outcome, Story};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::config::Config;
use twiceshy_store::conversation::reviews::{self, Reviews};
use twiceshy_store::conversation::{attention, edits};
use twiceshy_store::log::for_storage;
use twiceshy_store::secrets::Secrets;
use twiceshy_store::{Disk, clock, faults, outbox};

use super::turn::{Recorded, Turn};
use super::wording::MARK;
use crate::App;

/// A turn goes on when a subagent reports back, and each of its ends may have new changes.
const MAX_REVIEWS_OF_A_TURN: usize = 3;
/// The hook waits for a review until this long after it began. It has eight seconds in all.
const LONGEST_HOLD: Millis = 6000;
/// The hook that records the end of a turn has answered by then.
const TIME_FOR_THE_OTHER_HOOK: Duration = Duration::from_secs(10);
pub const LONGEST_WAIT_SECONDS: u32 = LONGEST_REVIEW.as_secs() as u32 + 30;
const POLL: Duration = Duration::from_millis(40);
const MEANWHILE: &str = "Meanwhile your agent reviews some turns itself, as far as the budget of pauses allows.";

/// How the second model stands at the end of a turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Readiness {
    /// It is not set up, or is down.
    Absent,
    /// It has made its calls for the day.
    Spent { daily_calls: u32 },
    /// Its last call failed. It is asked again, but the agent does not rely on it.
    Doubtful,
    /// `is_quick` unless its last call took longer than the hook can wait.
    Ready { is_quick: bool },
}

impl Turn<'_> {
    /// Keeps the index in step with the setting, so that no call has to read the settings.
    pub(super) fn begin_reviewed_turn(&mut self, compiled: &mut Compiled, is_from_guest: bool) -> Result<()> {
        let had_reviewer = compiled.notes.has_reviewer;
        compiled.follow_reviewer(self.config().reviewer.enabled);
        if had_reviewer != compiled.notes.has_reviewer || is_from_guest && had_reviewer {
            edits::clear(&self.log);
        }
        if !compiled.notes.keeps_edits {
            return Ok(());
        }
        let begin = |own: &mut Reviews| {
            let awaited = std::mem::take(&mut own.awaited);
            std::mem::replace(own, Reviews { awaited, knows_of_budget: own.knows_of_budget, ..Reviews::default() })
                .has_ended
        };
        // The edits of a turn that was cut short are reviewed with this one.
        if reviews::update(&self.log, begin)? {
            edits::clear(&self.log);
        }
        let findings = self.take_findings();
        self.reply.context.extend(findings);
        Ok(())
    }

    pub(super) fn readiness(&self) -> Readiness {
        // A mistake in the settings is reported at each prompt.
        let config = Config::load(&self.project.home).unwrap_or_default();
        // A workflow has a stage for the review, and its executor's last message has to be the stage's result.
        if !config.reviewer.enabled || (self.app.host.variable)(twiceshy_flow::INSIDE_RUN).is_some() {
            return Readiness::Absent;
        }
        let look = || {
            let history = self.app.stored_history()?;
            let (reviewer, daily_calls) = (self.app.reviewer(&config)?, config.reviewer.daily_calls);
            let last = history.last_review_call()?.unwrap_or_default();
            anyhow::Ok(match reviewer.obstacle_to_review(daily_calls)? {
                None if last.has_failed => Readiness::Doubtful,
                None => Readiness::Ready { is_quick: last.took < LONGEST_HOLD },
                Some(_) if reviewer.is_out_of_reviews(daily_calls)? => Readiness::Spent { daily_calls },
                Some(_) => Readiness::Absent,
            })
        };
        match look() {
            Ok(readiness) => readiness,
            Err(error) => {
                faults::log(&self.project.home, &format!("the reviewer cannot be asked: {error:#}"));
                Readiness::Absent
            }
        }
    }

    /// Tells the user once in a conversation, and again if the calls run out again.
    pub(super) fn tell_of_budget(&self, readiness: Readiness) -> Result<()> {
        let is_spent = matches!(readiness, Readiness::Spent { .. });
        let was_told = reviews::update(&self.log, |own| std::mem::replace(&mut own.knows_of_budget, is_spent))?;
        if let (Readiness::Spent { daily_calls }, false) = (readiness, was_told) {
            outbox::post(self.project, &format!("{}. {MEANWHILE}", out_of_calls(daily_calls)))?;
        }
        Ok(())
    }

    /// Asks for a review of the turn, unless it needs none. `due` is the advice that the judge found for review.
    pub(super) fn ask_for_review(
        &self,
        reply: &str,
        due: &[String],
        compiled: &mut Compiled,
        disk: &Disk,
    ) -> Result<()> {
        let earlier = reviews::load(&self.log);
        if earlier.has_sent_back || earlier.of_this_turn.len() >= MAX_REVIEWS_OF_A_TURN {
            return Ok(());
        }
        let files = edits::of_this_turn(&self.log, disk);
        if files.is_empty() && due.is_empty() {
            return Ok(());
        }
        let story = Story::of(disk.records(), reply, disk);
        let turn = reviewer::Turn { agent: self.agent, session: self.event.session.clone(), story };
        let secrets: &dyn Fn() -> Secrets =
            &|| Secrets::gather(self.project, disk.root(), disk.turn_changes().map(|turn| &turn.changes));
        let rules = self.rules_to_tell(compiled)?;
        let Some(case) = Case::of_turn(turn, &rules, due, files, &LazyCell::new(secrets), disk) else { return Ok(()) };
        let changes = case.digest_of_changes();
        if earlier.of_this_turn.iter().any(|(_, known)| *known == changes) {
            return Ok(());
        }
        let job = reviewer::open(self.project, case)?;
        reviews::update(&self.log, |own| {
            own.of_this_turn.push((job.clone(), changes));
            own.awaited.push((job.clone(), clock::now()));
        })?;
        Ok(self.app.start_detached(&["job", "review", &job])?)
    }

    /// For a client that no hook can wake. Returns the reason to send the agent back.
    pub(super) fn hold_for_review(&mut self, readiness: Readiness) -> Option<String> {
        let can_be_woken = || self.adapter.can_be_woken(&self.app.host.environment(&self.project.home));
        if !self.adapter.abilities().reopens_turns || reviews::load(&self.log).awaited.is_empty() || can_be_woken() {
            return None;
        }
        if readiness == (Readiness::Ready { is_quick: true }) {
            let left = u64::try_from(self.began + LONGEST_HOLD - clock::now()).unwrap_or(0);
            wait_until(Duration::from_millis(left), || self.has_latest_outcome());
        }
        self.take_findings()
    }

    /// For the second hook, which runs beside the one that ends the turn. Returns the reason to wake the agent.
    pub(super) fn await_review(&mut self, reply: &str) -> Option<String> {
        if !Compiled::open(self.project, Check::Folders).notes.keeps_edits {
            return None;
        }
        wait_until(TIME_FOR_THE_OTHER_HOOK, || self.has_stopped(reply));
        wait_until(LONGEST_REVIEW + TIME_FOR_THE_OTHER_HOOK, || self.has_latest_outcome());
        self.take_findings()
    }

    /// Whether the log has this end of the turn, and not just an earlier one. A review is asked for before that.
    fn has_stopped(&self, reply: &str) -> bool {
        let Entry::Stop { reply: expected, .. } =
            for_storage(Entry::Stop { reply: reply.to_owned(), transcript: None })
        else {
            return true;
        };
        let tells = |record: &Record| match &record.entry {
            Entry::Stop { reply, .. } => Some(*reply == expected && record.at > self.began - LONGEST_HOLD),
            Entry::Prompt(_) | Entry::Call { .. } if record.at < self.began => Some(false),
            _ => None,
        };
        self.log.latest().iter().rev().find_map(tells).unwrap_or(false)
    }

    fn has_latest_outcome(&self) -> bool {
        let latest = reviews::load(&self.log).awaited.pop();
        latest.is_none_or(|(job, opened)| is_lost(opened) || Outcome::of(self.project, &job).is_some())
    }

    /// The findings that have arrived and still hold, in words for the agent. Each is given out once.
    fn take_findings(&mut self) -> Option<String> {
        let mut found: Vec<(String, Finding)> = Vec::new();
        let take = |own: &mut Reviews| {
            own.awaited.retain(|(job, opened)| {
                let Some(outcome) = Outcome::of(self.project, job) else { return !is_lost(*opened) };
                let current = outcome.findings.into_iter().filter_map(Finding::if_current);
                found.extend(current.map(|finding| (job.clone(), finding)));
                false
            });
            let is_about_this_turn = found.iter().any(|(job, _)| own.is_of_this_turn(job));
            own.has_sent_back |= is_about_this_turn;
            if is_about_this_turn { "this turn" } else { "an earlier turn" }
        };
        let turn = reviews::update(&self.log, take).ok()?;
        if found.is_empty() {
            return None;
        }
        // The user may have switched a rule off meanwhile, and a guest may have begun to speak.
        let rules = self.rules_to_tell(&mut Compiled::open(self.project, Check::EveryFile)).ok()?;
        let (mut lines, mut entries, mut items) = (Vec::new(), Vec::new(), Vec::new());
        for (job, finding) in found {
            let source = rules.iter().find(|source| source.rule.id == finding.rule);
            let Some(source) = source.filter(|_| !items.contains(&finding.rule)) else { continue };
            lines.push(finding_line(source, &finding));
            entries.push(firing(&finding.rule, Response::Flagged, &job, &finding.quote));
            items.push(finding.rule);
        }
        let text = format!(
            "{MARK} A reviewer held {turn} against the user's advice. The quotes are from your own work.\n{}\n\
             Put right what breaks the advice. If the reviewer is wrong, or the user asked for it, say so in a line.",
            lines.join("\n")
        );
        entries.push(Entry::Injected { items, tokens: tokens(&text) });
        (!lines.is_empty() && self.record(entries) == Recorded::Yes).then_some(text)
    }

    /// The team's rules are in the repository. All others are the user's own, and a guest is not told them.
    fn rules_to_tell(&self, compiled: &mut Compiled) -> Result<Vec<ScopedRule>> {
        let (mut rules, serves_a_guest) = (compiled.rules()?, attention::serves_a_guest(&self.log));
        rules.retain(|source| !serves_a_guest || source.scope == Scope::Team);
        Ok(rules)
    }
}

impl App {
    fn reviewer<'a>(&'a self, config: &'a Config) -> Result<Extractor<'a>> {
        Ok(Extractor { is_in_background: true, ..self.extractor(self.stored_history()?, config) })
    }

    /// Nobody waits for this process, so what goes wrong is in the job's outcome, and the user is told of it once.
    pub fn review_in_background(&self, job: &str) -> crate::Result<()> {
        twiceshy_system::detach::set_deadline(LONGEST_WAIT_SECONDS);
        let config = self.config()?;
        let had_failed = self.stored_history()?.last_review_call()?.is_some_and(|last| last.has_failed);
        if Outcome::of(&self.project, job).is_none() {
            self.reviewer(&config)?.review(&self.project, job, config.reviewer.daily_calls)?;
        }
        let Some(cause) = Outcome::of(&self.project, job).and_then(|outcome| outcome.failure) else { return Ok(()) };
        faults::log(self.home(), &format!("a turn was not reviewed: {cause}"));
        let news = format!("a turn was not reviewed: {cause}. {MEANWHILE}");
        crate::background::tell_later(&self.project, (!had_failed).then_some(&news))
    }
}

/// The quote is written as a JSON string, so that it cannot pass for twiceshy's own words.
fn finding_line(source: &ScopedRule, finding: &Finding) -> String {
    let place = match &finding.place {
        Some(place) => format!("{}:{}", twiceshy_core::text::one_line(&place.name, 200), place.line),
        None => "your reply".into(),
    };
    format!("- {}\n  In {place}: {}", source.rule.as_advice(), serde_json::Value::from(finding.quote.as_str()))
}

/// A review that has no outcome by now will get none, because its process has died.
fn is_lost(opened: Millis) -> bool {
    clock::now() - opened > Millis::from(LONGEST_WAIT_SECONDS) * 1000
}

fn wait_until(longest: Duration, is_over: impl Fn() -> bool) {
    let end = Instant::now() + longest;
    while !is_over() && Instant::now() < end {
        std::thread::sleep(POLL);
    }
}
