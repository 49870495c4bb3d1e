//! The end of a turn: obligations, the reply, and what scripts changed in the working tree.

use anyhow::Result;
use twiceshy_core::event::Intervention;
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::text::listed;
use twiceshy_core::verdict::{Decision, Finding, Hit};
use twiceshy_judge::{Subject, World, effects, policy};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::conversation::baseline::Baseline;
use twiceshy_store::{Disk, faults, outbox};

use super::call::firing;
use super::turn::{Recorded, Turn};
use super::wording;

/// After one of these, what differs from the start of the turn is other people's commits as well.
const MOVES_HEAD: &str = "pull merge rebase checkout switch reset cherry-pick revert am bisect";
/// After one of these, even uncommitted changes may not be the agent's.
const BRINGS_CHANGES: &str = "stash apply";

/// The user is told of at most this many rules that are still broken.
const MAX_TOLD: usize = 3;

impl Turn<'_> {
    pub(super) fn stop(&mut self, reply: &str, again: bool) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::Folders);
        let disk = Disk::new(self.project, Some(self.agent), Some(&self.log));
        let turn = this_turn(disk.records());
        // Hermes reports the end of some turns twice.
        let is_over = matches!(turn.last().map(|last| &last.entry), Some(Entry::Stop { reply: own, .. }) if reply.ends_with(own.as_str()));
        if again && is_over && !firings(turn).any(|firing| firing.response == Response::SentBack) {
            return Ok(());
        }
        let mut verdict = compiled.judge(|| Subject::Finish { reply }, &disk)?;
        for hit in self.scripted_changes(&mut compiled, &disk, turn) {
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

    /// Edits were judged before they were made. Only a shell command or another tool can have changed a file unseen.
    fn scripted_changes(&self, compiled: &mut Compiled, disk: &Disk, turn: &[Record]) -> Vec<Hit> {
        let calls = turn.iter().filter_map(|record| match &record.entry {
            Entry::Call { call, cwd, .. } | Entry::Result { call, cwd, .. }
                if call.command().is_some() || call.tool.starts_with("mcp") =>
            {
                Some((call, cwd))
            }
            _ => None,
        });
        let Some(baseline) = calls.clone().next().and_then(|_| Baseline::load(&self.log)) else { return Vec::new() };
        let runs: Vec<_> =
            calls.filter_map(|(call, cwd)| effects(call, cwd, disk).ok()).flat_map(|found| found.runs).collect();
        let ran = |subcommands: &str| {
            let only_looks =
                |run: &twiceshy_core::effect::Run| run.words().nth(1).is_some_and(|word| listed("list show", word));
            runs.iter().any(|run| {
                listed("git gh", &run.program)
                    && run.words().take(2).any(|word| listed(subcommands, word))
                    && !only_looks(run)
            })
        };
        let is_mid_merge = self.project.is_mid_merge();
        let Some(changes) = (!ran(BRINGS_CHANGES) && !is_mid_merge)
            .then(|| baseline.changes(self.project, ran(MOVES_HEAD)).ok())
            .flatten()
        else {
            return Vec::new();
        };
        let mut hits =
            compiled.judge(|| Subject::Changes(changes.clone()), disk).map(|verdict| verdict.hits).unwrap_or_default();
        // A generator is the right way to make a protected file, and to update a lockfile.
        let is_generated = |finding: &Finding| {
            let path = finding.path.as_deref().unwrap_or_default();
            let is_new = finding.is_new_file && !baseline.was_dirty(path);
            is_new || twiceshy_judge::is_generated(&self.project.root.join(path), disk)
        };
        for hit in &mut hits {
            hit.findings.retain(|finding| !is_generated(finding) && !baseline.had(self.project, finding));
        }
        hits.retain(|hit| !hit.findings.is_empty());
        hits
    }
}
