//! The end of a turn: obligations, the reply, and what scripts changed in the working tree.

use anyhow::Result;
use twiceshy_core::event::Intervention;
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::verdict::Decision;
use twiceshy_judge::{Subject, World, policy};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::{Disk, faults, outbox};

use super::call::firing;
use super::turn::{Recorded, Turn};
use super::{scripted_changes, wording};

/// The user is told of at most this many rules that are still broken.
const MAX_TOLD: usize = 3;

impl Turn<'_> {
    pub(super) fn stop(&mut self, reply: &str, again: bool) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::Folders);
        let disk = Disk::new(self.project, Some(self.agent), Some(&self.log));
        let turn = this_turn(disk.records());
        if again && is_reported_twice(turn, reply) {
            return Ok(());
        }
        let mut verdict = compiled.judge(|| Subject::Finish { reply }, &disk)?;
        for hit in scripted_changes::hits(self.project, &self.log, &mut compiled, &disk) {
            if !verdict.hits.iter().any(|known| known.rule().id == hit.rule().id) {
                verdict.hits.push(hit);
            }
        }
        let ruling = self.rule(disk.records(), |circumstances| policy::on_finish(&verdict, again, circumstances));
        let mut broken = ruling.responses.clone();
        broken.retain(|(_, response)| matches!(response, Response::SentBack | Response::Counted));
        let fired = broken.iter().map(|&(hit, response)| Entry::Fired(firing(hit, response, "", "")));
        let ended = Entry::Stop { reply: reply.to_owned(), transcript: self.event.transcript.clone() };
        // The agent is sent back only if that can be remembered, so that it cannot be sent back for ever.
        if self.record(fired.chain([ended])) == Recorded::Yes && ruling.decision == Decision::SendBack {
            self.reply.intervention =
                Some(Intervention::SendBack(wording::send_back(&ruling.hits_with(Response::SentBack))));
            return Ok(());
        }
        for (hit, _) in broken.iter().filter(|(hit, _)| hit.action().stops()).take(MAX_TOLD) {
            let news = format!("the turn ends with rule {} still broken: {}.", hit.rule().id, hit.first().what);
            // Where nobody would hear it now, it waits for the next prompt.
            if self.adapter.abilities().notifies || outbox::post(self.project, &news).is_err() {
                self.tell(&news);
            }
        }
        self.deliver();
        self.start_learner();
        Ok(())
    }

    /// The transcript is only complete now.
    pub(super) fn end(&mut self) {
        self.record([Entry::End { transcript: self.event.transcript.clone() }]);
        self.start_learner();
    }

    pub(super) fn start_learner(&mut self) {
        if self.project.folder.exists()
            && self.config().learn.automatic
            && let Err(error) = self.app.start_learner()
        {
            faults::log(&self.project.home, &format!("the learner did not start: {error:#}"));
        }
    }
}

/// Whether this end of a turn is in the log already. Some clients report it twice.
fn is_reported_twice(turn: &[Record], reply: &str) -> bool {
    let Some(Entry::Stop { reply: logged, .. }) = turn.last().map(|last| &last.entry) else { return false };
    reply.ends_with(logged.as_str()) && !firings(turn).any(|firing| firing.response == Response::SentBack)
}
