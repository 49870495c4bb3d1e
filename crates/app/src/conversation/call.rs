//! Before and after a tool call. This is the hot path: no database, no model and no network.

use anyhow::Result;
use twiceshy_core::event::{Call, Intervention};
use twiceshy_core::record::{Entry, Firing, Record, Response, Status, firings, this_turn};
use twiceshy_core::rule::{Action, Example};
use twiceshy_core::verdict::{Decision, Hit, Verdict};
use twiceshy_judge::policy::{self, Ruling};
use twiceshy_judge::{Index, Subject, World, compile, judge, pacing};
use twiceshy_learn::jobs::narrow;
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::allowance::Denial;
use twiceshy_store::conversation::baseline::Baseline;
use twiceshy_store::conversation::{edits, holds};
use twiceshy_store::{Disk, agent_call, clock};

use super::turn::{Recorded, Turn};
use super::{advice, wording};

impl Turn<'_> {
    pub(super) fn has_judged(&self, id: &str) -> bool {
        self.log.latest().iter().any(|record| matches!(&record.entry, Entry::Call { id: own, .. } if own == id))
    }

    pub(super) fn before_call(&mut self, id: &str, call: &Call) -> Result<()> {
        let mut compiled = Compiled::open(self.project, Check::Folders);
        let (mut verdict, records) = self.judge_call(call, &mut compiled)?;
        let mut ruling = self.rule(&records, |circumstances| policy::on_call(&verdict, call, circumstances));
        self.pace(&mut ruling);
        match self.record_call(id, call, &ruling) {
            Recorded::Yes => {}
            Recorded::ReadOnly => return Ok(()),
            // A warning that could not be recorded would be given for ever, so it is not given.
            Recorded::No if ruling.decision == Decision::Warn => {
                verdict.hits.retain(|hit| hit.action() != Action::Warn);
                ruling = self.rule(&records, |circumstances| policy::on_call(&verdict, call, circumstances));
                pacing::silence(&mut ruling);
            }
            Recorded::No => {}
        }
        self.answer_call(call, &ruling, &verdict, &records);
        for &(hit, response) in &ruling.responses {
            // The call goes ahead whatever becomes of this.
            if let Err(error) = self.follow_up(hit, response, call) {
                self.fault(&format!("{error:#}"));
            }
        }
        if !self.adapter.abilities().advises_calls {
            self.hold_context();
        }
        if matches!(self.reply.intervention, Some(Intervention::Deny(_))) {
            return Ok(());
        }
        if let Some(arguments) = &verdict.teaches {
            agent_call::note_agent(self.project, self.agent, &self.event.session, arguments)?;
        }
        if compiled.notes.keeps_edits {
            let (disk, changes) = (Disk::new(self.project, Some(self.agent), None), &verdict.effects.changes);
            twiceshy_store::secrets::Secrets::before_call(self.project, changes, &disk);
            // Without the note the call's lines are not reviewed, and that is no reason to hold it up.
            let _ = edits::before_call(&self.log, changes, self.event.subagent.is_some(), &disk);
        }
        if compiled.notes.watches_files && self.project.is_git() {
            let disk = Disk::new(self.project, Some(self.agent), None);
            Baseline::before_call(self.project, &self.log, call, &verdict, &self.event.cwd, &disk);
        }
        Ok(())
    }

    /// Also returns the conversation so far, which is only read if a rule could stop the call.
    fn judge_call(&mut self, call: &Call, compiled: &mut Compiled) -> Result<(Verdict, Vec<Record>)> {
        let disk = Disk::new(self.project, Some(self.agent), Some(&self.log));
        let subject = || Subject::Call { call, cwd: &self.event.cwd };
        let mut verdict = compiled.judge_everywhere(subject, &disk)?;
        let held = holds::all(&self.log);
        if !held.is_empty() {
            verdict.hits.extend(judge(&Index::open(&compile(&held, &[]))?, subject(), &disk)?.hits);
        }
        let records = if verdict.stops() { disk.records().to_vec() } else { Vec::new() };
        if compiled.was_rebuilt {
            self.report(compiled);
        }
        if let Some(limit) = &verdict.unjudged {
            self.tell(&format!("this call was not checked: {limit}."));
        }
        Ok((verdict, records))
    }

    fn record_call(&mut self, id: &str, call: &Call, ruling: &Ruling) -> Recorded {
        let mut entries = vec![Entry::Call { id: id.to_owned(), cwd: self.event.cwd.clone(), call: call.clone() }];
        for &(hit, response) in &ruling.responses {
            entries.push(Entry::Fired(firing(hit, response, id, &call.fingerprint())));
        }
        let (advised, paused) = (ruling.hits_with(Response::Advised), ruling.hits_with(Response::Paused));
        if !advised.is_empty() {
            entries.push(self.inject(wording::advice(&advised), advice::ids_of(&advised)));
        }
        if !paused.is_empty() {
            entries.push(advice::cost_of(&wording::pause(&paused), &paused));
        }
        self.record(entries)
    }

    /// Puts the ruling into words, for the model and for the user.
    fn answer_call(&mut self, call: &Call, ruling: &Ruling, verdict: &Verdict, records: &[Record]) {
        let loosens = verdict.loosens.as_deref();
        match ruling.decision {
            Decision::Block | Decision::Warn => {
                let denied = ruling.hits_with(Response::Denied);
                let is_same_denial =
                    |own: &&Firing| own.rule == denied[0].rule().id && own.response == Response::Denied;
                let attempt = firings(this_turn(records)).filter(is_same_denial).count() + 1;
                self.reply.intervention = Some(Intervention::Deny(wording::denial(&denied, attempt)));
                self.tell(&wording::stopped(denied[0], call));
                self.remember_denial(&denied, call);
            }
            Decision::LeaveToUser => {
                self.reply.intervention = Some(Intervention::Deny(wording::left_to_user(loosens.unwrap_or_default())));
            }
            Decision::Ask => {
                let asked = ruling.hits_with(Response::Asked);
                self.reply.intervention = Some(Intervention::Ask(wording::question(&asked, loosens)));
                self.remember_denial(&asked, call);
            }
            Decision::Pause => {
                self.reply.intervention = Some(Intervention::Deny(wording::pause(&ruling.hits_with(Response::Paused))));
            }
            Decision::SendBack
            | Decision::Review
            | Decision::Advise
            | Decision::LetThrough
            | Decision::Count
            | Decision::Pass => {}
        }
        for hit in ruling.hits_with(Response::Requested).iter().filter(|hit| !hit.rule().spec.unless_asked) {
            self.tell(&format!("you asked for this, so rule {} lets it through for this turn.", hit.rule().id));
        }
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

    fn remember_denial(&self, hits: &[&Hit], call: &Call) {
        if !hits.is_empty() {
            let rules = hits.iter().map(|hit| hit.rule().id.clone()).collect();
            // Without it `twiceshy allow` needs the rule's id, which the user has been shown.
            let _ = Denial { at: clock::now(), rules, call: twiceshy_store::log::stored_call(call) }.save(self.project);
        }
    }

    pub(super) fn after_call(&mut self, id: &str, call: &Call, failed: bool, output: &str) {
        if call.command().unwrap_or(&call.tool).contains("twiceshy") {
            agent_call::clear(self.project);
            self.deliver();
        }
        if self.adapter.abilities().notifies {
            self.release_context();
        }
        if let Some(took) = self.event.took.filter(|_| call.path().is_none()) {
            Baseline::after_call(&self.log, id, took);
        }
        let status = twiceshy_agents::status_of(failed, output);
        if status == Status::Failed && call.command().is_some() {
            self.take_back_advice_at(id);
        }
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
