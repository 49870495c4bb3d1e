//! The end of a turn: obligations, the reply, and what scripts changed in the working tree.

use anyhow::Result;
use twiceshy_core::event::Intervention;
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::verdict::{Hit, Timing, Verdict};
use twiceshy_judge::policy::Circumstances;
use twiceshy_judge::{Subject, World, policy};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_rules::requested::is_requested;
use twiceshy_store::conversation::{edits, reviews};
use twiceshy_store::{Disk, faults, outbox};

use super::call::firing;
use super::review::Readiness;
use super::scripted_changes::Scripted;
use super::turn::{Recorded, Turn};
use super::{advice, scripted_changes, wording};

/// The user is told of at most this many rules that are still broken.
const MAX_TOLD: usize = 3;

impl Turn<'_> {
    pub(super) fn stop(&mut self, reply: &str, again: bool) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::Folders);
        let disk = Disk::new(self.project, Some(self.agent), Some(&self.log));
        if again && is_reported_twice(this_turn(disk.records()), reply) {
            return Ok(());
        }
        let mut verdict = compiled.judge(|| Subject::Finish { reply }, &disk)?;
        let Scripted { own, doubtful, gap } = if compiled.notes.watches_files {
            scripted_changes::judge(self.project, &disk, self.began)?
        } else {
            Scripted::default()
        };
        for hit in own {
            if !verdict.hits.iter().any(|known| known.rule().id == hit.rule().id) {
                verdict.hits.push(hit);
            }
        }
        let has_reviewer = compiled.notes.keeps_edits;
        let readiness = if has_reviewer { self.readiness() } else { Readiness::Absent };
        if has_reviewer && let Err(error) = self.tell_of_budget(readiness) {
            faults::log(&self.project.home, &format!("the reviewer's budget cannot be reported: {error:#}"));
        }
        let is_for_review = |hit: &Hit| hit.first().timing == Timing::Review;
        let due = advice::ids_of(&verdict.hits.iter().filter(|hit| is_for_review(hit)).collect::<Vec<_>>());
        // The agent does not review what a second model will, or has, even if that was its last call for the day.
        if matches!(readiness, Readiness::Ready { .. })
            || has_reviewer && !reviews::load(&self.log).of_this_turn.is_empty()
        {
            verdict.hits.retain(|hit| !is_for_review(hit));
        }
        // Most turns break no rule, and then the conversation need not be read.
        let records = if verdict.hits.is_empty() && doubtful.is_empty() { &[] } else { disk.records() };
        let mut ruling = self.rule(records, |circumstances| policy::on_finish(&verdict, again, circumstances));
        self.pace(&mut ruling);
        let doubts = doubts(doubtful, records);
        let mut broken = ruling.responses.clone();
        broken.retain(|(_, response)| matches!(response, Response::SentBack | Response::Counted));
        let (sent_back, reviewed) = (ruling.hits_with(Response::SentBack), ruling.hits_with(Response::Reviewed));
        let responses = broken.iter().copied().chain(reviewed.iter().map(|&hit| (hit, Response::Reviewed)));
        let mut entries: Vec<Entry> = responses.map(|(hit, own)| Entry::Fired(firing(hit, own, "", ""))).collect();
        let mut reasons = Vec::from_iter((!sent_back.is_empty()).then(|| wording::send_back(&sent_back)));
        if !reviewed.is_empty() {
            let review = wording::review(&reviewed);
            entries.push(advice::cost_of(&review, &reviewed));
            reasons.push(review);
        }
        // A turn that is sent back is not over, and is reviewed when it is.
        if has_reviewer && reasons.is_empty() {
            let asked = reviews::update(&self.log, |own| own.has_ended = true).and_then(|()| match readiness {
                Readiness::Absent | Readiness::Spent { .. } => Ok(()),
                _ => self.ask_for_review(reply, &due, &mut compiled, &disk),
            });
            if let Err(error) = asked {
                self.fault(&format!("this turn cannot be reviewed: {error:#}"));
            }
        }
        entries.push(Entry::Stop { reply: reply.to_owned(), transcript: self.event.transcript.clone() });
        // The agent is sent back only if that can be remembered, so that it cannot be sent back for ever.
        if self.record(entries) == Recorded::Yes && !reasons.is_empty() {
            self.reply.intervention = Some(Intervention::SendBack(reasons.join("\n\n")));
            return Ok(());
        }
        if has_reviewer && let Some(findings) = self.hold_for_review(readiness) {
            self.reply.intervention = Some(Intervention::SendBack(findings));
            return Ok(());
        }
        for (hit, _) in broken.iter().filter(|(hit, _)| hit.action().stops()).take(MAX_TOLD) {
            self.tell_now_or_later(&wording::still_broken(hit));
        }
        for news in doubts.iter().chain(&gap) {
            self.tell_now_or_later(news);
        }
        self.deliver();
        self.start_learner();
        Ok(())
    }

    /// Where nobody would hear it now, it waits for the next prompt.
    fn tell_now_or_later(&mut self, news: &str) {
        if self.adapter.abilities().notifies || outbox::post(self.project, news).is_err() {
            self.tell(news);
        }
    }

    /// The transcript is only complete now.
    pub(super) fn end(&mut self) {
        self.record([Entry::End { transcript: self.event.transcript.clone() }]);
        edits::clear(&self.log);
        self.start_learner();
    }

    pub(super) fn start_learner(&mut self) {
        if self.project.folder.exists()
            && self.config().learn.automatic
            // A learner that is running looks again before it goes, and a second one would only end at once.
            && self.app.try_learner_lock().map(drop).is_some()
            && let Err(error) = self.app.start_learner()
        {
            faults::log(&self.project.home, &format!("the learner did not start: {error:#}"));
        }
    }
}

/// What to tell the user of changes that may not be the agent's. They do not count against it, and spend no pass.
fn doubts(hits: Vec<Hit>, records: &[Record]) -> Vec<String> {
    let circumstances = Circumstances {
        client_asks: false,
        client_reopens_turns: false,
        records,
        has_pass: &|_| false,
        is_requested: &|hit| is_requested(hit, records),
    };
    let verdict = Verdict { hits, ..Verdict::default() };
    let broken = policy::on_finish(&verdict, true, &circumstances).hits_with(Response::Counted);
    broken.into_iter().filter(|hit| hit.action().stops()).take(MAX_TOLD).map(wording::in_doubt).collect()
}

/// Whether this end of a turn is in the log already. Some clients report it twice.
fn is_reported_twice(turn: &[Record], reply: &str) -> bool {
    // A second model's review is logged when it arrives.
    let is_review = |entry: &&Entry| matches!(entry, Entry::Fired(firing) if firing.response == Response::Reviewed);
    let last = turn.iter().map(|record| &record.entry).rfind(|entry| !is_review(entry));
    let Some(Entry::Stop { reply: logged, .. }) = last else { return false };
    reply.ends_with(logged.as_str()) && !firings(turn).any(|firing| firing.holds_the_turn())
}
