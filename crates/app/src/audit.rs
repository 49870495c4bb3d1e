//! The audit: once for the command, and kept current for the dashboard.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use twiceshy_reports::audit::{Audit, Auditor};
use twiceshy_rules::Rulebook;

use crate::snapshot::{ProjectRules, lock};
use crate::{App, Progress, Result};

impl App {
    /// Replays the rules in force over this project's history.
    pub fn audit(&self, progress: Progress) -> Result<Audit> {
        self.audit_with(&mut Auditor::default(), &self.rulebook(), progress)
    }

    fn audit_with(&self, auditor: &mut Auditor, book: &Rulebook, progress: Progress) -> Result<Audit> {
        Ok(auditor.audit(self.history()?, &self.project, book.in_force(), progress)?)
    }
}

/// What there is to show of a project's audit.
#[derive(Clone, Default)]
pub struct Shown {
    /// The latest that was finished, or why it failed. `None` until the first one ends.
    pub audit: Option<Result<Arc<Audit>, String>>,
    /// How many conversations the first one has to replay, and how many are done.
    pub progress: (u64, u64),
}

#[derive(Default)]
struct Slot {
    shown: Shown,
    /// The snapshot that the audit was started for. It is replaced when the rules or the history change.
    started_for: Weak<ProjectRules>,
    /// Taken by the thread that is at work.
    auditor: Option<Auditor>,
}

/// Audits that are worked out on other threads, and only while somebody looks at them.
#[derive(Default)]
pub struct Audits(Mutex<HashMap<String, Arc<Mutex<Slot>>>>);

impl Audits {
    /// Returns at once. If the audit is older than `rules`, a new one is started.
    pub fn latest(&self, app: &App, rules: &Arc<ProjectRules>) -> Shown {
        let idle = || Arc::new(Mutex::new(Slot { auditor: Some(Auditor::default()), ..Slot::default() }));
        let shared = Arc::clone(lock(&self.0).entry(app.project.id.clone()).or_insert_with(idle));
        let mut slot = lock(&shared);
        if !slot.started_for.ptr_eq(&Arc::downgrade(rules))
            && let Some(mut auditor) = slot.auditor.take()
        {
            slot.started_for = Arc::downgrade(rules);
            let (app, book, shared) = (app.for_a_new_request(), Arc::clone(&rules.book), Arc::clone(&shared));
            std::thread::spawn(move || {
                let progress = |total, done| lock(&shared).shown.progress = (total, done);
                let audit = app.without_catching_up().audit_with(&mut auditor, &book, &progress);
                let mut slot = lock(&shared);
                slot.shown.audit = Some(audit.map(Arc::new).map_err(|error| error.to_string()));
                slot.auditor = Some(auditor);
            });
        }
        slot.shown.clone()
    }
}
