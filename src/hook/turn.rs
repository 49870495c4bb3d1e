//! What every event's handler works with, and the one decision of what a matching rule leads to.

use std::io::ErrorKind;

use twiceshy_agents::{Adapter, Environment};
use twiceshy_core::event::{Agent, Event, EventKind, Reply};
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::Hit;
use twiceshy_language::request::{agreed_to, asks_for, asks_repeatedly};
use twiceshy_store::config::Config;
use twiceshy_store::log::Log;
use twiceshy_store::rules::cache::Compiled;
use twiceshy_store::{Project, allowance, faults, files, outbox};

const HELD: &str = "held";

pub(super) struct Turn<'a> {
    pub project: &'a Project,
    pub adapter: &'static dyn Adapter,
    pub environment: &'a Environment,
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
    pub(super) fn new(
        project: &'a Project,
        adapter: &'static dyn Adapter,
        environment: &'a Environment,
        event: &'a Event,
    ) -> Self {
        let agent = adapter.agent();
        Self {
            project,
            adapter,
            environment,
            agent,
            event,
            began: twiceshy_store::files::now(),
            log: Log::new(project, agent, &event.session),
            reply: Reply::default(),
        }
    }

    pub(super) fn into_reply(self) -> Reply {
        self.reply
    }

    pub(super) fn record(&mut self, entries: impl IntoIterator<Item = Entry>) -> Recorded {
        let Err(error) = self.log.append(entries) else { return Recorded::Yes };
        let folder = self.project.home.folder.display();
        if matches!(
            error.kind(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::NotADirectory
        ) {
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
            let _ = files::open_for_append(&self.log.companion(HELD))
                .and_then(|mut file| files::append_line(&mut file, text.as_bytes()));
        }
    }

    pub(super) fn release_context(&mut self) {
        let file = self.log.companion(HELD);
        if !self.adapter.abilities().advises_calls
            && let Ok(text) = std::fs::read_to_string(&file)
            && std::fs::remove_file(file).is_ok()
        {
            self.reply.context.push(text.trim().to_owned());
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

    /// What a hit leads to, before any pass is spent.
    pub(super) fn response_to(&self, hit: &Hit, fingerprint: &str, records: &[Record]) -> Response {
        let rule = hit.rule();
        let was_warned = || {
            firings(records).any(|firing| {
                firing.rule == rule.id && firing.fingerprint == fingerprint && firing.response == Response::Denied
            })
        };
        let asked = if self.adapter.abilities().asks { Response::Asked } else { Response::Denied };
        match rule.action {
            Action::Passive => Response::Counted,
            Action::Suggest => Response::Advised,
            _ if allowance::find(self.project, &rule.id, &self.event.session).is_some() => Response::Allowed,
            action if is_requested(hit, records) => {
                match hit.source.scope == Scope::Team && !rule.spec.unless_asked && action != Action::Warn {
                    true => asked,
                    false => Response::Requested,
                }
            }
            Action::Warn if was_warned() => Response::Overridden,
            Action::Ask => asked,
            Action::Warn | Action::Block => Response::Denied,
        }
    }
}

fn is_requested(hit: &Hit, records: &[Record]) -> bool {
    let turn = this_turn(records);
    let Some(Entry::Prompt(prompt)) = turn.first().map(|record| &record.entry) else { return false };
    let offer = records[..records.len() - turn.len()].iter().rev().find_map(|record| match &record.entry {
        Entry::Stop { reply, .. } => Some(agreed_to(&prompt.text, reply)),
        Entry::Prompt(_) => Some(None),
        _ => None,
    });
    let request = offer.flatten().unwrap_or_else(|| prompt.text.clone());
    // One request is good for one call, unless that call failed.
    let failed = |call: &str| {
        turn.iter().any(
            |record| matches!(&record.entry, Entry::Result { id, status, .. } if id == call && !status.is_success()),
        )
    };
    let is_used = || {
        firings(turn).any(|firing| {
            firing.rule == hit.rule().id && firing.response == Response::Requested && !failed(&firing.call)
        })
    };
    hit.findings.iter().all(|finding| asks_for(&request, finding))
        && !(hit.rule().spec.unless_asked && !asks_repeatedly(&request) && is_used())
}
