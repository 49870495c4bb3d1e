//! What every event's handler works with: the log, and the reply that is being put together.

use std::io::ErrorKind;

use twiceshy_agents::Adapter;
use twiceshy_core::event::{Agent, Event, EventKind, Reply};
use twiceshy_core::record::{Entry, Record, Response};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::Hit;
use twiceshy_judge::policy::{Circumstances, Ruling};
use twiceshy_rules::cache::Compiled;
use twiceshy_rules::requested::is_requested;
use twiceshy_store::allowance::{self, Pass};
use twiceshy_store::config::Config;
use twiceshy_store::conversation::held_context;
use twiceshy_store::log::Log;
use twiceshy_store::{Project, clock, faults, outbox};

use crate::App;

pub(super) struct Turn<'a> {
    pub app: &'a App,
    pub project: &'a Project,
    pub adapter: &'static dyn Adapter,
    pub agent: Agent,
    pub event: &'a Event,
    /// Before anything of the event was logged.
    pub began: twiceshy_core::Millis,
    pub log: Log,
    pub reply: Reply,
}

/// Whether the log took a record.
#[derive(PartialEq)]
pub(super) enum Recorded {
    Yes,
    /// For example on a full disk. What needs no memory goes on working.
    No,
    /// Nothing can be written here, so `allow` could not work either, and a block would have no way past.
    ReadOnly,
}

impl<'a> Turn<'a> {
    pub(super) fn new(app: &'a App, adapter: &'static dyn Adapter, event: &'a Event) -> Self {
        let (project, agent) = (&app.project, adapter.agent());
        let log = Log::new(project, agent, &event.session);
        Self { app, project, adapter, agent, event, began: clock::now(), log, reply: Reply::default() }
    }

    pub(super) fn record(&mut self, entries: impl IntoIterator<Item = Entry>) -> Recorded {
        let Err(error) = self.log.append(entries) else { return Recorded::Yes };
        let folder = self.project.home.folder.display();
        let file_in_the_way = if cfg!(windows) { ErrorKind::AlreadyExists } else { ErrorKind::NotADirectory };
        if [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem, file_in_the_way].contains(&error.kind()) {
            self.fault(&format!(
                "cannot write to {folder} ({error}), so no rule is enforced. Make it writable, or set TWICESHY_HOME."
            ));
            return Recorded::ReadOnly;
        }
        self.fault(&format!("cannot write to {folder} ({error}), so nothing is being recorded."));
        Recorded::No
    }

    /// Tells the user once, and logs it then.
    pub(super) fn fault(&mut self, message: &str) {
        if self.tell_once(message) {
            faults::log(&self.project.home, message);
        }
    }

    pub(super) fn tell_once(&mut self, message: &str) -> bool {
        let is_news = faults::is_news(&self.project.home, &std::env::temp_dir(), message);
        if is_news {
            self.tell(message);
        }
        is_news
    }

    pub(super) fn tell(&mut self, message: &str) {
        self.reply.notices.push(format!("twiceshy: {}", twiceshy_core::text::one_line(message, 600)));
    }

    pub(super) fn report(&mut self, compiled: &Compiled) {
        if compiled.was_damaged {
            self.fault("the rule index was damaged, and has been rebuilt from the rule files.");
        }
        for problem in &compiled.notes.problems {
            self.fault(&format!("{problem}. The other rules still hold."));
        }
    }

    pub(super) fn report_rules_left_out(&mut self) {
        if twiceshy_rules::check::is_left_out_of_the_checkout(self.project) {
            self.tell_once(super::wording::RULES_LEFT_OUT);
        }
    }

    /// Shows what was learned where nobody could be told.
    pub(super) fn deliver(&mut self) {
        let is_heard = match &self.event.kind {
            EventKind::Prompt(prompt) | EventKind::OpeningPrompt(prompt) => !prompt.text.is_empty(),
            _ => self.adapter.abilities().notifies,
        };
        if is_heard {
            outbox::take(self.project).iter().for_each(|line| self.tell(line));
        }
    }

    /// Keeps context that the client would drop now, for the next event that carries it.
    pub(super) fn hold_context(&mut self) {
        for text in self.reply.context.drain(..) {
            // It is only advice.
            let _ = held_context::add(&self.log, &text);
        }
    }

    pub(super) fn release_context(&mut self) {
        let may_hold_a_briefing = self.adapter.is_silent_after_compaction() && self.event.subagent.is_none();
        if may_hold_a_briefing || !self.adapter.abilities().advises_calls {
            self.reply.context.extend(held_context::take(&self.log));
        }
    }

    /// A mistake in the settings is reported, and then the defaults hold.
    pub(super) fn config(&mut self) -> Config {
        Config::load(&self.project.home).inspect_err(|error| self.fault(&format!("{error:#}"))).unwrap_or_default()
    }

    /// Adds to the model's context. The entry that is returned accounts for it.
    pub(super) fn inject(&mut self, text: String, items: Vec<String>) -> Entry {
        let entry = Entry::Injected { items, tokens: tokens(&text) };
        self.reply.context.push(text);
        entry
    }

    /// The same for text that names no rule or fact, recorded at once.
    pub(super) fn say(&mut self, text: String) {
        let said = self.inject(text, Vec::new());
        self.record([said]);
    }

    /// Asks the policy, and spends the passes that its ruling uses. `records` is the conversation so far.
    pub(super) fn rule<'v>(&self, records: &[Record], decide: impl Fn(&Circumstances) -> Ruling<'v>) -> Ruling<'v> {
        let abilities = self.adapter.abilities();
        let pass_for = |hit: &Hit| allowance::find(self.project, &hit.rule().id, Some(&self.event.session));
        let circumstances = Circumstances {
            client_asks: abilities.asks,
            client_reopens_turns: abilities.reopens_turns,
            records,
            has_pass: &|hit| pass_for(hit).is_some(),
            is_requested: &|hit| is_requested(hit, records),
        };
        let ruling = decide(&circumstances);
        let mut lost = ruling.hits_with(Response::Allowed);
        lost.retain(|hit| !pass_for(hit).is_some_and(Pass::spend));
        if lost.is_empty() {
            return ruling;
        }
        // Another call was quicker to spend a pass.
        let was_spent = |hit: &Hit| {
            let is_it = |other: &&Hit| other.rule().id == hit.rule().id;
            ruling.hits_with(Response::Allowed).iter().any(is_it) && !lost.iter().any(is_it)
        };
        decide(&Circumstances { has_pass: &was_spent, ..circumstances })
    }
}
