//! The end of a turn: obligations, the reply, and what scripts changed in the working tree.

use anyhow::Result;
use twiceshy_core::event::{Decision, Op};
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::text::listed;
use twiceshy_core::verdict::{Finding, Hit};
use twiceshy_judge::{Subject, World, effects};
use twiceshy_store::baseline::Baseline;
use twiceshy_store::rules::cache::{Check, Compiled};
use twiceshy_store::{Disk, allowance, faults, outbox};

use super::call::firing;
use super::turn::{Recorded, Turn};
use super::wording;

/// After one of these, what differs from the start of the turn is other people's commits as well.
const MOVES_HEAD: &str = "pull merge rebase checkout switch reset cherry-pick revert am bisect";
/// After one of these, even uncommitted changes may not be the agent's.
const BRINGS_CHANGES: &str = "stash apply";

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
        let mut hits = compiled.judge(|| Subject::Finish { reply }, &disk)?.hits;
        for hit in self.scripted_changes(&mut compiled, &disk, turn) {
            if !hits.iter().any(|known| known.rule().id == hit.rule().id) {
                hits.push(hit);
            }
        }
        // The user has been asked about these, or has let them through.
        let is_settled = |hit: &Hit| {
            firings(turn).any(|firing| {
                firing.rule == hit.rule().id
                    && !matches!(
                        firing.response,
                        Response::Denied | Response::SentBack | Response::Counted | Response::Advised
                    )
            }) || hit.action().stops()
                && allowance::find(self.project, &hit.rule().id, &self.event.session)
                    .is_some_and(allowance::Pass::spend)
                || self.response_to(hit, "", disk.records()) == Response::Requested
        };
        hits.retain(|hit| !is_settled(hit));
        let has_acted = || {
            turn.iter().any(
                |record| matches!(&record.entry, Entry::Result { call, .. } if !matches!(call.op, Op::Other { .. })),
            )
        };
        let is_final = again
            || firings(turn).any(|firing| firing.response == Response::SentBack)
            || !self.adapter.abilities().reopens_turns && has_acted();

        let response = |hit: &Hit| {
            if (hit.action().stops() || hit.rule().spec.review) && !is_final {
                Response::SentBack
            } else {
                Response::Counted
            }
        };
        let fired = hits.iter().map(|hit| Entry::Fired(firing(hit, response(hit), "", "")));
        let ended = Entry::Stop { reply: reply.to_owned(), transcript: self.event.transcript.clone() };
        let recorded = self.record(fired.chain([ended]).collect::<Vec<_>>());
        hits.retain(|hit| hit.action().stops() || response(hit) == Response::SentBack);
        // Once only, and only if that can be remembered: no stop hook may loop.
        if !hits.is_empty() && !is_final && recorded == Recorded::Yes {
            self.reply.decision = Some(Decision::SendBack(wording::send_back(&hits)));
            return Ok(());
        }
        for hit in hits.iter().take(3) {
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
            && let Err(error) = crate::worker::start(self.project)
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
            let is_new = finding.what.starts_with("creates") && !baseline.was_dirty(path);
            is_new || twiceshy_judge::is_generated(&self.project.root.join(path), disk)
        };
        for hit in &mut hits {
            hit.findings.retain(|finding| !is_generated(finding) && !baseline.had(self.project, finding));
        }
        hits.retain(|hit| !hit.findings.is_empty());
        hits
    }
}
