//! What a verdict leads to. The hook, `explain`, replay and the dashboard all ask here.
//!
//! These functions are pure: they spend no pass and record nothing. Which of the advice is said is left to `pacing`.

use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::verdict::{Decision, Hit, Timing, Verdict};

/// All that the policy knows besides the verdict.
pub struct Circumstances<'a> {
    /// The client can have the user confirm a call.
    pub client_asks: bool,
    /// The client sends the agent back also after a turn in which something was run or written.
    pub client_reopens_turns: bool,
    /// The conversation before this call or this end of a turn.
    pub records: &'a [Record],
    /// Whether the user has granted a pass for the hit's rule.
    pub has_pass: &'a dyn Fn(&Hit) -> bool,
    /// Whether the user's prompt asked for what the hit found.
    pub is_requested: &'a dyn Fn(&Hit) -> bool,
}

pub struct Ruling<'v> {
    pub decision: Decision,
    /// What comes of each hit. A denied call does not run, so it has only the hits that deny it.
    pub responses: Vec<(&'v Hit, Response)>,
}

impl<'v> Ruling<'v> {
    pub fn hits_with(&self, wanted: Response) -> Vec<&'v Hit> {
        self.responses.iter().filter(|(_, response)| *response == wanted).map(|&(hit, _)| hit).collect()
    }
}

/// Decides on a call that has not run yet.
pub fn on_call<'v>(verdict: &'v Verdict, call: &Call, circumstances: &Circumstances) -> Ruling<'v> {
    let respond = |hit| (hit, response_to_call(hit, call, circumstances));
    let mut responses: Vec<(&Hit, Response)> = verdict.hits.iter().map(respond).collect();
    let has = |wanted: Response| responses.iter().any(|(_, response)| *response == wanted);
    let is_blocked = responses.iter().any(|(hit, own)| *own == Response::Denied && hit.action() != Action::Warn);
    let decision = if is_blocked {
        Decision::Block
    } else if has(Response::Denied) {
        Decision::Warn
    } else if verdict.loosens.is_some() && !circumstances.client_asks {
        Decision::LeaveToUser
    } else if verdict.loosens.is_some() || has(Response::Asked) {
        Decision::Ask
    } else {
        without_a_stop(&responses)
    };
    if matches!(decision, Decision::Block | Decision::Warn | Decision::LeaveToUser) {
        responses.retain(|(_, response)| *response == Response::Denied);
    }
    Ruling { decision, responses }
}

/// Decides on the start of a turn, at which only advice can be due.
pub fn on_prompt(verdict: &Verdict) -> Ruling<'_> {
    let told = verdict.hits.iter().filter(|hit| hit.action() != Action::Passive);
    let responses: Vec<_> = told.map(|hit| (hit, Response::Advised)).collect();
    Ruling { decision: without_a_stop(&responses), responses }
}

/// Decides on the end of a turn. `again` is the client's sign that a hook has sent the agent back in this turn.
pub fn on_finish<'v>(verdict: &'v Verdict, again: bool, circumstances: &Circumstances) -> Ruling<'v> {
    let turn = this_turn(circumstances.records);
    // An agent is sent back once in a turn, so that no rule can make it loop.
    let was_sent_back = again || firings(turn).any(|firing| firing.holds_the_turn());
    let can_send_back = !was_sent_back && (circumstances.client_reopens_turns || !has_acted(turn));
    let respond = |hit: &'v Hit| {
        let stops = hit.action().stops();
        let response = if stops && (circumstances.has_pass)(hit) {
            Response::Allowed
        } else if stops && yields_to_a_request(hit) && (circumstances.is_requested)(hit) {
            Response::Requested
        } else if can_send_back && stops {
            Response::SentBack
        } else if can_send_back && is_for_review(hit) && hit.action() == Action::Suggest {
            Response::Reviewed
        } else {
            Response::Counted
        };
        (hit, response)
    };
    let mut responses: Vec<_> = verdict.hits.iter().filter(|hit| !was_settled(hit, turn)).map(respond).collect();
    // Nothing shows that advice was broken, so there is nothing to count.
    responses.retain(|(hit, response)| *response != Response::Counted || !is_for_review(hit));
    let sends_back = responses.iter().any(|(_, response)| *response == Response::SentBack);
    Ruling { decision: if sends_back { Decision::SendBack } else { without_a_stop(&responses) }, responses }
}

fn is_for_review(hit: &Hit) -> bool {
    hit.first().timing == Timing::Review
}

fn response_to_call(hit: &Hit, call: &Call, circumstances: &Circumstances) -> Response {
    let ask = if circumstances.client_asks { Response::Asked } else { Response::Denied };
    match hit.action() {
        Action::Passive => Response::Counted,
        Action::Suggest => Response::Advised,
        _ if (circumstances.has_pass)(hit) => Response::Allowed,
        _ if (circumstances.is_requested)(hit) => {
            if yields_to_a_request(hit) {
                Response::Requested
            } else {
                ask
            }
        }
        Action::Warn if was_warned(hit, call, circumstances.records) => Response::Overridden,
        Action::Ask => ask,
        Action::Warn | Action::Block => Response::Denied,
    }
}

/// One member's prompt does not lift a firm rule of the whole team, unless the rule says so.
fn yields_to_a_request(hit: &Hit) -> bool {
    hit.source.scope != Scope::Team || hit.rule().spec.unless_asked || hit.action() == Action::Warn
}

fn was_warned(hit: &Hit, call: &Call, records: &[Record]) -> bool {
    let fingerprint = call.fingerprint();
    firings(records).any(|firing| {
        firing.rule == hit.rule().id && firing.fingerprint == fingerprint && firing.response == Response::Denied
    })
}

/// Whether a call of this turn was let past the rule. The end of the turn does not hold it against the agent again.
fn was_settled(hit: &Hit, turn: &[Record]) -> bool {
    let let_past = [Response::Asked, Response::Overridden, Response::Allowed, Response::Requested];
    firings(turn).any(|firing| firing.rule == hit.rule().id && let_past.contains(&firing.response))
}

fn has_acted(turn: &[Record]) -> bool {
    let acts = |call: &Call| !matches!(call.op, Op::Other { .. });
    turn.iter().any(|record| matches!(&record.entry, Entry::Result { call, .. } if acts(call)))
}

pub(crate) fn without_a_stop(responses: &[(&Hit, Response)]) -> Decision {
    let has = |wanted: &[Response]| responses.iter().any(|(_, response)| wanted.contains(response));
    if has(&[Response::Allowed, Response::Requested, Response::Overridden]) {
        Decision::LetThrough
    } else if has(&[Response::Advised]) {
        Decision::Advise
    } else if has(&[Response::Counted]) {
        Decision::Count
    } else {
        Decision::Pass
    }
}

#[cfg(test)]
mod tests {
    use twiceshy_core::record::Firing;
    use twiceshy_core::rule::Rule;
    use twiceshy_core::verdict::{Finding, ScopedRule};

    use super::*;

    const PLAIN: Circumstances = Circumstances {
        client_asks: true,
        client_reopens_turns: true,
        records: &[],
        has_pass: &|_| false,
        is_requested: &|_| false,
    };

    fn verdict(scope: Scope, actions: &[Action]) -> Verdict {
        let hit = |&action: &Action| {
            let rule = Rule { id: action.to_string(), action, ..Rule::default() };
            Hit { source: ScopedRule { scope, file: Default::default(), rule }, findings: vec![Finding::default()] }
        };
        Verdict { hits: actions.iter().map(hit).collect(), ..Verdict::default() }
    }

    fn decide(scope: Scope, action: Action, circumstances: &Circumstances) -> Decision {
        on_call(&verdict(scope, &[action]), &Call::shell("npm i"), circumstances).decision
    }

    fn fired(action: Action, response: Response, call: &Call) -> [Record; 1] {
        let (rule, fingerprint) = (action.to_string(), call.fingerprint());
        let (call, what, instead) = Default::default();
        [Record { at: 0, entry: Entry::Fired(Firing { rule, action, response, call, fingerprint, what, instead }) }]
    }

    #[test]
    fn each_action_has_its_decision() {
        let decisions: Vec<_> = Action::ALL.iter().map(|&action| decide(Scope::Private, action, &PLAIN)).collect();
        assert_eq!(decisions, [Decision::Count, Decision::Advise, Decision::Warn, Decision::Ask, Decision::Block]);
    }

    #[test]
    fn a_client_that_cannot_ask_denies() {
        let mute = Circumstances { client_asks: false, ..PLAIN };
        assert_eq!(decide(Scope::Private, Action::Ask, &mute), Decision::Block);
        let loosening = Verdict { loosens: Some("run `twiceshy allow`".into()), ..Verdict::default() };
        assert_eq!(on_call(&loosening, &Call::shell("x"), &mute).decision, Decision::LeaveToUser);
        assert_eq!(on_call(&loosening, &Call::shell("x"), &PLAIN).decision, Decision::Ask);
    }

    #[test]
    fn a_warning_lets_only_the_same_call_through() {
        for (earlier, expected) in [("npm i", Decision::LetThrough), ("npm ci", Decision::Warn)] {
            let records = fired(Action::Warn, Response::Denied, &Call::shell(earlier));
            assert_eq!(decide(Scope::Private, Action::Warn, &Circumstances { records: &records, ..PLAIN }), expected);
        }
    }

    #[test]
    fn a_request_lifts_the_users_own_block_and_not_the_teams() {
        let requested = Circumstances { is_requested: &|_| true, ..PLAIN };
        assert_eq!(decide(Scope::Private, Action::Block, &requested), Decision::LetThrough);
        assert_eq!(decide(Scope::Team, Action::Block, &requested), Decision::Ask);
    }

    #[test]
    fn a_denied_call_uses_no_pass() {
        let both = verdict(Scope::Private, &[Action::Block, Action::Warn]);
        let with_pass = Circumstances { has_pass: &|hit| hit.action() == Action::Block, ..PLAIN };
        let ruling = on_call(&both, &Call::shell("x"), &with_pass);
        assert_eq!((ruling.decision, ruling.hits_with(Response::Allowed).len()), (Decision::Warn, 0));
    }

    #[test]
    fn an_agent_is_sent_back_once() {
        let broken = verdict(Scope::Private, &[Action::Block]);
        assert_eq!(on_finish(&broken, false, &PLAIN).decision, Decision::SendBack);
        assert_eq!(on_finish(&broken, true, &PLAIN).decision, Decision::Count);
        let records = fired(Action::Block, Response::SentBack, &Call::shell(""));
        assert_eq!(on_finish(&broken, false, &Circumstances { records: &records, ..PLAIN }).decision, Decision::Count);
    }
}
