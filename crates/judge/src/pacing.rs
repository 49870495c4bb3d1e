//! Chooses which of the advice that is due is said, and whether it is worth a pause. It is pure, as the policy is.

use std::cmp::Reverse;

use twiceshy_core::attention::{Attention, Budget};
use twiceshy_core::record::Response;
use twiceshy_core::rule::{Moment, Rule, Scope};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::{Decision, Hit, Timing};

use crate::policy::{Ruling, without_a_stop};

/// More advice than this at once would not be read.
const MAX_AT_ONCE: usize = 6;
/// About what the words around the advice cost.
const FRAME_TOKENS: usize = 15;
const PAUSE_FRAME_TOKENS: usize = 45;
/// What has to follow an action is forgotten sooner than how to do a thing.
const TURNS_TO_REPEAT_AN_AFTER: u32 = 2;
/// Advice whose last chance has come may borrow this much more, in percent of a turn's tokens.
const LAST_CHANCE_CREDIT: i64 = 70;

/// Whose claim on the budget comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The agent has it in its instruction file too.
    Adopted,
    Ordinary,
    /// The user has had to say it this many times.
    Repeated(u32),
}

impl Claim {
    pub fn of(times_said: u32, is_adopted: bool) -> Self {
        match times_said {
            2.. => Self::Repeated(times_said),
            _ if is_adopted => Self::Adopted,
            _ => Self::Ordinary,
        }
    }

    /// It is said again after this many turns.
    fn interval(self) -> u32 {
        match self {
            Self::Adopted => 8,
            Self::Ordinary => 4,
            Self::Repeated(_) => 3,
        }
    }

    /// What it has to leave for those with a better claim, in percent of a turn's tokens. Below zero, it
    /// may borrow that much.
    fn reserve(self) -> i64 {
        match self {
            Self::Adopted => 70,
            Self::Ordinary => 20,
            Self::Repeated(_) => -80,
        }
    }
}

/// Who is to be advised.
pub struct Listener<'a> {
    pub attention: &'a mut Attention,
    pub budget: Budget,
    /// Context that is given at a call arrives before the agent's next call.
    pub hears_within_a_turn: bool,
    /// How often the user has had to say the lesson of the rule with this id.
    pub times_said: &'a dyn Fn(&str) -> u32,
}

/// Whether the ruling has advice in it, and so has to be paced.
pub fn has_advice(ruling: &Ruling) -> bool {
    ruling.responses.iter().any(|(_, response)| is_advice(*response))
}

fn is_advice(response: Response) -> bool {
    matches!(response, Response::Advised | Response::Reviewed)
}

/// Takes all advice out of the ruling, for when nothing can be remembered of it.
pub fn silence(ruling: &mut Ruling) {
    replace_advice(ruling, Vec::new());
}

/// A check that only suggests has matched, whether or not that is said. So it is counted.
fn replace_advice<'v>(ruling: &mut Ruling<'v>, said: Vec<(&'v Hit, Response)>) {
    ruling.responses.retain_mut(|(hit, response)| {
        let is_kept = !is_advice(*response);
        if !is_kept {
            *response = Response::Counted;
        }
        is_kept || !hit.rule().is_advice() && !said.iter().any(|(other, _)| std::ptr::eq(*other, *hit))
    });
    ruling.responses.extend(said);
    if !ruling.decision.stops() {
        ruling.decision = without_a_stop(&ruling.responses);
    }
}

impl Listener<'_> {
    /// Leaves in the ruling the advice that is said now, and notes it as heard.
    pub fn pace(&mut self, ruling: &mut Ruling) {
        let mut due: Vec<(&Hit, Timing)> = Vec::new();
        for &(hit, _) in ruling.responses.iter().filter(|(_, response)| is_advice(*response)) {
            let timings = hit.findings.iter().map(|finding| finding.timing);
            due.extend(timings.filter(|&timing| self.is_due(hit, timing)).max().map(|timing| (hit, timing)));
        }
        due.sort_by_key(|&(hit, timing)| {
            let unheard_for = self.attention.turns_since_heard(&hit.rule().id).unwrap_or(u32::MAX);
            Reverse((hit.rule().spec.review, timing >= Timing::Before, self.claim(hit.rule()), unheard_for))
        });
        let pauses = !ruling.decision.stops() && due.iter().any(|&(hit, timing)| self.is_worth_a_pause(hit, timing));
        if pauses {
            // The call does not run, so it is too soon for what has to follow it.
            due.retain(|(_, timing)| *timing != Timing::After);
        } else if ruling.decision != Decision::SendBack {
            due.retain(|(_, timing)| *timing != Timing::Review);
        }
        let said = self.within_budget(due);
        let is_review = said.iter().any(|(_, timing)| *timing == Timing::Review);
        let pauses = pauses && said.iter().any(|(_, timing)| *timing >= Timing::Before);
        let response = match (is_review, pauses) {
            (true, _) => Response::Reviewed,
            (false, true) => Response::Paused,
            (false, false) => Response::Advised,
        };
        replace_advice(ruling, said.iter().map(|&(hit, _)| (hit, response)).collect());
        if !said.is_empty() {
            self.attention.spend(if pauses { PAUSE_FRAME_TOKENS } else { FRAME_TOKENS }, self.budget);
        }
        if pauses {
            self.attention.note_pause(self.budget);
            ruling.decision = if is_review { Decision::Review } else { Decision::Pause };
            // The call does not run, so nothing else has come of it.
            ruling.responses.retain(|(_, own)| is_review || *own == Response::Paused);
        }
    }

    /// For advice that a prompt brought up. Returns whether it is said, and if so notes it as heard.
    pub fn admit(&mut self, id: &str, text: &str, is_adopted: bool) -> bool {
        let claim = Claim::of((self.times_said)(id), is_adopted);
        let is_said = self.attention.turns_since_heard(id).is_none_or(|turns| turns >= claim.interval())
            && self.attention.percent_left(self.budget) > claim.reserve();
        if is_said {
            self.attention.spend(tokens(text), self.budget);
            self.attention.note_heard(id);
        }
        is_said
    }

    fn claim(&self, rule: &Rule) -> Claim {
        Claim::of((self.times_said)(&rule.id), rule.is_adopted())
    }

    fn is_due(&self, hit: &Hit, timing: Timing) -> bool {
        let (rule, attention) = (hit.rule(), &self.attention);
        let interval = self.claim(rule).interval();
        let is_stale = |interval| attention.turns_since_heard(&rule.id).is_none_or(|turns| turns >= interval);
        // The team's rules are in the repository. All others are the user's own.
        let may_be_told = !attention.serves_a_guest || hit.source.scope == Scope::Team;
        may_be_told
            && match timing {
                Timing::Early => self.hears_within_a_turn && !attention.can_pause(self.budget) && is_stale(interval),
                Timing::Ahead => self.hears_within_a_turn && is_stale(interval),
                Timing::Along | Timing::Before => is_stale(interval),
                Timing::After => is_stale(TURNS_TO_REPEAT_AN_AFTER),
                Timing::Review if rule.spec.review => true,
                Timing::Review => attention.turns_since_reviewed(&rule.id).is_none_or(|turns| turns >= interval),
            }
    }

    fn is_worth_a_pause(&self, hit: &Hit, timing: Timing) -> bool {
        let rule = hit.rule();
        match timing {
            // Nothing announces a command such as a deployment, and advice that comes after it is of no use.
            Timing::Before if rule.spec.moments_before().any(|own| matches!(own, Moment::Command(_))) => {
                self.attention.can_borrow_a_pause(self.budget)
            }
            Timing::Before => self.attention.can_pause(self.budget),
            // `review` asks for one in every turn.
            Timing::Review if rule.spec.review => true,
            // An instruction file has advice on nearly every file, and that alone is no reason to hold up a turn.
            Timing::Review if self.claim(rule) == Claim::Adopted && !rule.spec.comes_before(Moment::Finish) => false,
            Timing::Review => self.attention.can_pause(self.budget),
            Timing::Early | Timing::Ahead | Timing::Along | Timing::After => false,
        }
    }

    /// Advice is never cut short, so the last piece may overdraw the budget.
    fn within_budget<'v>(&mut self, due: Vec<(&'v Hit, Timing)>) -> Vec<(&'v Hit, Timing)> {
        let mut said = Vec::new();
        for (hit, timing) in due {
            let rule = hit.rule();
            let credit = if timing >= Timing::After { LAST_CHANCE_CREDIT } else { 0 };
            let is_demanded = timing == Timing::Review && rule.spec.review;
            let fits = said.len() < MAX_AT_ONCE
                && self.attention.percent_left(self.budget) > self.claim(rule).reserve() - credit;
            if !fits && !is_demanded {
                continue;
            }
            self.attention.spend(tokens(&rule.as_advice()), self.budget);
            self.attention.note_heard(&rule.id);
            if timing == Timing::Review {
                self.attention.note_reviewed(&rule.id);
            }
            said.push((hit, timing));
        }
        said
    }
}
