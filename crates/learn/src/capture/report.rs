//! The result of a capture, and the text that tells the author of the draft about it.

use serde::Serialize;
use twiceshy_core::rule::Action;
use twiceshy_core::text::count;

#[derive(Default, Serialize)]
pub struct Captured {
    pub correction: i64,
    pub recurrence: u32,
    /// The id of the rule that is now in force.
    pub rule: Option<String>,
    pub action: Option<Action>,
    /// The rule only warns until it has proved itself, except for an action that the user firmly forbade.
    pub probation: bool,
    /// What is wrong with the draft. If there is anything, no rule was stored.
    pub failures: Vec<String>,
    /// Why entries of `match` are not in force.
    pub held_back: Vec<String>,
    /// What the check in force would also stop.
    pub also_stops: Vec<String>,
    /// What the lesson said that the user did not.
    pub left_out: Vec<String>,
    /// Why all or part of the draft waits for the user, as the proposal numbered `proposal`.
    pub held_for_review: Option<String>,
    pub proposal: Option<i64>,
    /// The latest few of the earlier calls that the check would have stopped.
    pub replay: Vec<String>,
    pub would_have_fired: usize,
    pub calls_replayed: usize,
    /// For the user, when a rule was made or changed.
    pub announcement: Option<String>,
    /// What is in force, in a sentence.
    #[serde(skip)]
    pub outcome: String,
}

impl Captured {
    pub(super) fn failed(failures: Vec<String>) -> Self {
        Self { failures, ..Self::default() }
    }

    /// The sentence of an announcement that says how often the rule would have fired. It starts with a space.
    pub(super) fn replay_remark(&self) -> String {
        match self.calls_replayed {
            0 => String::new(),
            calls => format!(" It would have fired on {} of {}.", self.would_have_fired, count(calls, "earlier call")),
        }
    }

    pub fn report(&self) -> String {
        if !self.failures.is_empty() {
            return format!(
                "The correction is recorded, but its draft failed the proof: {}. Mend the draft and try again. \
                 correction_guide, or `twiceshy correction guide`, shows each kind of check.",
                self.failures.join("; ")
            );
        }
        let quoted = |items: &[String]| items.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ");
        let mut parts = vec![self.outcome.clone()];
        if !self.left_out.is_empty() {
            parts.push(format!(
                "The user did not say {}, so that is not in the rule. To reword it, send the draft again in \
                 their terms.",
                quoted(&self.left_out)
            ));
        }
        if !self.held_back.is_empty() {
            parts.push(format!(
                "Not in force: {}. Narrow it and send the draft again; if the user did forbid that, add it to \
                 `examples.stop`.",
                self.held_back.join("; ")
            ));
        }
        if let Some(reason) = &self.held_for_review {
            let number = self.proposal.map(|id| format!(" as proposal {id}")).unwrap_or_default();
            parts.push(format!("The draft waits for the user in `twiceshy review`{number}, because {reason}."));
        }
        if !self.also_stops.is_empty() {
            parts.push(format!(
                "It would also stop {}. Did the user forbid those? If not, narrow the check and send the draft again.",
                quoted(&self.also_stops)
            ));
        }
        if !self.replay.is_empty() {
            parts.push(format!(
                "Of {}, it would have stopped: {}.",
                count(self.calls_replayed, "earlier call"),
                self.replay.join(" · ")
            ));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}
