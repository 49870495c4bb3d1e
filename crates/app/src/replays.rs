//! Replays of single rules for the dashboard. They are worked out on other threads and kept, so no page waits long.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::Duration;

use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::replay::Replay;

use crate::App;
use crate::snapshot::{ProjectRules, lock};

/// A short history is replayed within this time, and its page is then whole at once.
const WAITED_FOR: Duration = Duration::from_millis(60);
const RULES_KEPT: usize = 64;

/// A replay, or why it failed.
pub type Replayed = Result<Arc<Replay>, String>;

#[derive(Default)]
pub struct Replays {
    /// The one that was looked at last comes last.
    kept: Mutex<VecDeque<Kept>>,
    /// Held by the thread that is at work, so that replays take one core at most.
    turn: Arc<Mutex<()>>,
}

struct Kept {
    project: String,
    /// A rule that was edited is another one, so it never shows the replay of its old check.
    source: ScopedRule,
    slot: Arc<Mutex<Slot>>,
}

#[derive(Default)]
struct Slot {
    replayed: Option<Replayed>,
    /// The snapshot that the replay was started for. It is replaced when the rules or the history change.
    started_for: Weak<ProjectRules>,
    is_at_work: bool,
}

impl Replays {
    /// The latest that was finished, which is `None` until the first ends. If it is older than `rules`, another starts.
    pub fn latest(&self, app: &App, rules: &Arc<ProjectRules>, source: &ScopedRule) -> Option<Replayed> {
        let shared = self.slot_of(&app.project.id, source);
        let mut slot = lock(&shared);
        if slot.is_at_work || slot.started_for.ptr_eq(&Arc::downgrade(rules)) {
            return slot.replayed.clone();
        }
        (slot.started_for, slot.is_at_work) = (Arc::downgrade(rules), true);
        drop(slot);

        let (app, source, own, turn) =
            (app.for_a_new_request(), source.clone(), Arc::clone(&shared), Arc::clone(&self.turn));
        let (done, finished) = mpsc::channel();
        std::thread::spawn(move || {
            let _turn = lock(&turn);
            let replayed = app.without_catching_up().replay_stored(&source);
            let mut slot = lock(&own);
            (slot.replayed, slot.is_at_work) = (Some(replayed.map(Arc::new).map_err(|error| error.to_string())), false);
            // The page may have stopped waiting.
            let _ = done.send(());
        });
        let _ = finished.recv_timeout(WAITED_FOR);
        lock(&shared).replayed.clone()
    }

    fn slot_of(&self, project: &str, source: &ScopedRule) -> Arc<Mutex<Slot>> {
        let mut kept = lock(&self.kept);
        let place = kept.iter().position(|own| own.project == project && own.source == *source);
        let new = || Kept { project: project.to_owned(), source: source.clone(), slot: Arc::default() };
        let found = place.and_then(|place| kept.remove(place)).unwrap_or_else(new);
        let slot = Arc::clone(&found.slot);
        kept.push_back(found);
        if kept.len() > RULES_KEPT {
            kept.pop_front();
        }
        slot
    }
}
