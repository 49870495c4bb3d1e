//! Before and after a tool call. This is the hot path: no database, no model and no network.

use anyhow::Result;
use twiceshy_core::event::{Call, Decision};
use twiceshy_core::record::{Entry, Firing, Record, Response, Status, firings, this_turn};
use twiceshy_core::rule::{Action, Example};
use twiceshy_core::verdict::{Hit, Verdict};
use twiceshy_judge::{Index, Subject, World, compile, judge};
use twiceshy_learn::jobs::narrow;
use twiceshy_store::allowance::{self, Denial};
use twiceshy_store::baseline::Baseline;
use twiceshy_store::rules::cache::{Check, Compiled};
use twiceshy_store::{Disk, files, holds, speaker};

use super::turn::{Recorded, Turn};
use super::wording;

impl Turn<'_> {
    pub(super) fn has_judged(&self, id: &str) -> bool {
        self.log.latest().iter().any(|record| matches!(&record.entry, Entry::Call { id: own, .. } if own == id))
    }

    pub(super) fn before_call(&mut self, id: &str, call: &Call) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::Folders);
        if compiled.notes.watches_files {
            Baseline::wait(&self.log);
        }
        let disk = Disk::new(self.project, Some(self.agent), Some(&self.log));
        let subject = || Subject::Call { call, cwd: &self.event.cwd };
        let mut verdict = compiled.judge(subject, &disk)?;
        let held = holds::all(&self.log);
        if !held.is_empty() {
            verdict.hits.extend(judge(&Index::open(&compile(&held, &[]))?, subject(), &disk)?.hits);
        }
        let records = if verdict.hits.is_empty() { Vec::new() } else { disk.records().to_vec() };
        if compiled.was_rebuilt {
            self.report(&compiled);
        }
        if let Some(limit) = &verdict.unjudged {
            self.tell(&format!("this call was not checked: {limit}."));
        }

        let fingerprint = if verdict.hits.is_empty() { String::new() } else { call.fingerprint() };
        let responses = self.settle(&verdict, &fingerprint, &records);
        let fired = responses.iter().map(|&(hit, response)| Entry::Fired(firing(hit, response, id, &fingerprint)));
        let mut entries: Vec<Entry> =
            [Entry::Call { id: id.to_owned(), cwd: self.event.cwd.clone(), call: call.clone() }]
                .into_iter()
                .chain(fired)
                .collect();
        let with =
            |wanted: Response| responses.iter().filter(move |(_, response)| *response == wanted).map(|&(hit, _)| hit);
        entries.extend(self.advise(with(Response::Advised), &records));
        let recorded = self.record(entries);
        if recorded == Recorded::ReadOnly {
            return Ok(());
        }

        // A warning that could not be recorded would be given for ever.
        let denied: Vec<&Hit> =
            with(Response::Denied).filter(|hit| recorded == Recorded::Yes || hit.action() != Action::Warn).collect();
        let asked: Vec<&Hit> = with(Response::Asked).collect();
        if let Some(first) = denied.first() {
            let earlier = firings(this_turn(&records))
                .filter(|firing| firing.rule == first.rule().id && firing.response == Response::Denied);
            self.reply.decision = Some(Decision::Deny(wording::denial(&denied, earlier.count() + 1)));
            self.tell(&wording::stopped(first, call));
            self.remember_denial(&denied, call);
        } else if let Some(what) = verdict.loosens.as_ref().filter(|_| !self.adapter.abilities().asks) {
            self.reply.decision = Some(Decision::Deny(wording::left_to_user(what)));
        } else if !asked.is_empty() || verdict.loosens.is_some() {
            self.reply.decision = Some(Decision::Ask(wording::question(&asked, verdict.loosens.as_deref())));
            self.remember_denial(&asked, call);
        }
        for &(hit, response) in &responses {
            // The call goes ahead whatever becomes of this.
            if let Err(error) = self.follow_up(hit, response, call) {
                self.fault(&format!("{error:#}"));
            }
        }
        for hit in with(Response::Requested).filter(|hit| !hit.rule().spec.unless_asked) {
            self.tell(&format!("you asked for this, so rule {} lets it through for this turn.", hit.rule().id));
        }
        if !self.adapter.abilities().advises_calls {
            self.hold_context();
        }
        if let Some(arguments) = verdict.teaches.as_ref().filter(|_| denied.is_empty()) {
            speaker::note_agent(self.project, self.agent, &self.event.session, arguments)?;
        }
        Ok(())
    }

    /// A hold ends when a call goes past it. A check on probation that the agent went past may be too wide.
    fn follow_up(&self, hit: &Hit, response: Response, call: &Call) -> Result<()> {
        let has_passed = matches!(response, Response::Overridden | Response::Allowed | Response::Requested);
        if has_passed
            && !holds::lift(&self.log, &hit.rule().id)?
            && response == Response::Overridden
            && hit.rule().is_on_probation()
        {
            let stopped = Example::of(&twiceshy_store::log::stored_call(call), &self.event.cwd, &self.project.root);
            narrow::open(self.project, &hit.source, stopped, None)?;
        }
        Ok(())
    }

    /// A denied call does not run, so then nothing else that matched has happened, and no pass is spent.
    fn settle<'v>(&self, verdict: &'v Verdict, fingerprint: &str, records: &[Record]) -> Vec<(&'v Hit, Response)> {
        let mut responses: Vec<(&Hit, Response)> =
            verdict.hits.iter().map(|hit| (hit, self.response_to(hit, fingerprint, records))).collect();
        let is_denied =
            |responses: &[(&Hit, Response)]| responses.iter().any(|(_, response)| *response == Response::Denied);
        if !is_denied(&responses) {
            for (hit, response) in responses.iter_mut().filter(|(_, response)| *response == Response::Allowed) {
                if !allowance::find(self.project, &hit.rule().id, &self.event.session)
                    .is_some_and(allowance::Pass::spend)
                {
                    *response = Response::Denied;
                }
            }
        }
        if is_denied(&responses) {
            responses.retain(|(_, response)| *response == Response::Denied);
        }
        responses
    }

    /// Each piece of advice is given once, until the context is compacted.
    fn advise<'v>(&mut self, hits: impl Iterator<Item = &'v Hit>, records: &[Record]) -> Option<Entry> {
        let in_view = &records[records.iter().rposition(|record| record.entry == Entry::Compact).unwrap_or(0)..];
        let is_new = |hit: &&Hit| {
            !firings(in_view).any(|firing| firing.rule == hit.rule().id && firing.response == Response::Advised)
        };
        let new: Vec<&Hit> = hits.filter(is_new).take(3).collect();
        (!new.is_empty())
            .then(|| self.inject(wording::advice(&new), new.iter().map(|hit| hit.rule().id.clone()).collect()))
    }

    fn remember_denial(&self, hits: &[&Hit], call: &Call) {
        if !hits.is_empty() {
            let rules = hits.iter().map(|hit| hit.rule().id.clone()).collect();
            // Without it `twiceshy allow` needs the rule's id, which the user has been shown.
            let _ = Denial { at: files::now(), rules, call: twiceshy_store::log::stored_call(call) }.save(self.project);
        }
    }

    pub(super) fn after_call(&mut self, id: &str, call: &Call, failed: bool, output: &str) {
        if call.command().unwrap_or(&call.tool).contains("twiceshy") {
            speaker::clear(self.project);
            self.deliver();
        }
        if self.adapter.abilities().notifies {
            self.release_context();
        }
        let status = twiceshy_agents::status_of(failed, output);
        let excerpt =
            if status == Status::Failed { twiceshy_core::text::clip(output, 4000).to_owned() } else { String::new() };
        self.record([Entry::Result {
            id: id.to_owned(),
            cwd: self.event.cwd.clone(),
            call: call.clone(),
            status,
            excerpt,
        }]);
    }
}

pub(super) fn firing(hit: &Hit, response: Response, call: &str, fingerprint: &str) -> Firing {
    Firing {
        rule: hit.rule().id.clone(),
        action: hit.action(),
        response,
        call: call.to_owned(),
        fingerprint: fingerprint.to_owned(),
        what: hit.first().what.clone(),
        instead: hit.rule().spec.instead.clone(),
    }
}
