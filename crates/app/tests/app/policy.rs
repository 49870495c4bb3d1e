//! `explain`, replay and the hook come to one decision.

use proptest::prelude::*;
use proptest::sample::select;
use twiceshy_app::explain::Act;
use twiceshy_core::Mode;
use twiceshy_core::event::{Agent, Author, Call, EventKind, Intervention, Op, Prompt, Reply};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::verdict::Decision;

use crate::scratch::Scratch;

const MATCHERS: &[&str] = &[
    "command: npm",
    "command: git push --force",
    "path: dist/",
    "text: console.log",
    "dependency: moment",
    "tool: mcp__db__drop_*",
    "reply: absolutely right",
    "require: { task: test, before: git push }",
];

/// Each matcher above has an act here that it matches.
fn acts() -> Vec<Result<Call, &'static str>> {
    let commands =
        ["npm i", "ls", "npm i moment && git push -f", "twiceshy rule disable rule-0", "npm ci; twiceshy allow"];
    let edits = [("dist/app.js", "1"), ("src/a.ts", "console.log(1)"), ("src/a.ts", "1"), (".twiceshy/rules/x.md", "")];
    let calls = commands.map(Call::shell).into_iter().chain(edits.map(|(path, text)| Call::write(path, text)));
    let tool = Call { tool: "mcp__db__drop_table".into(), op: Op::Other { input: "{}".into() } };
    calls.chain([tool]).map(Ok).chain([Err("You are absolutely right."), Err("Done.")]).collect()
}

#[derive(Clone, Debug)]
struct WrittenRule {
    scope: Scope,
    action: Action,
    matcher: &'static str,
    only_for: Option<Agent>,
    has_pass: bool,
}

fn written_rule() -> impl Strategy<Value = WrittenRule> {
    let only_for = prop::option::weighted(0.2, select(Agent::ALL));
    (select(Scope::ALL), select(Action::ALL), select(MATCHERS), only_for, prop::bool::weighted(0.2)).prop_map(
        |(scope, action, matcher, only_for, has_pass)| WrittenRule { scope, action, matcher, only_for, has_pass },
    )
}

fn project_with(rules: &[WrittenRule]) -> Scratch {
    let scratch = Scratch::new();
    for (number, WrittenRule { scope, action, matcher, only_for, has_pass }) in rules.iter().enumerate() {
        let (id, agents) =
            (format!("rule-{number}"), only_for.map(|own| format!("\nagents: {own}")).unwrap_or_default());
        scratch.write_rule(*scope, &id, &format!("action: {action}\nmatch:\n  - {matcher}{agents}"));
        if *has_pass {
            scratch.app().allow(Some(&id), Mode::Apply).unwrap();
        }
    }
    assert!(scratch.app().rulebook().problems.is_empty());
    scratch
}

/// Explains the act and then sends it to the hook, in a conversation of its own. Returns what both came to.
fn agreed_decision(scratch: &Scratch, agent: Agent, session: &str, act: &Result<Call, &str>) -> Decision {
    let (explained, event) = match act {
        Ok(call) => (Act::Call(call), EventKind::BeforeCall { id: "1".into(), call: call.clone(), is_echo: false }),
        Err(reply) => (Act::Reply(reply), EventKind::Stop { reply: (*reply).into(), again: false }),
    };
    let app = scratch.app();
    let decision = app.explain(explained, agent, &app.rulebook()).unwrap().decision;
    let Reply { intervention, .. } = scratch.hook(agent, session, event);
    let agrees = match (decision, &intervention) {
        (Decision::Block, Some(Intervention::Deny(reason))) => reason.contains("Only the user can let it through"),
        (Decision::Warn, Some(Intervention::Deny(reason))) => reason.contains("send it again"),
        (Decision::LeaveToUser, Some(Intervention::Deny(reason))) => reason.contains("Only the user may"),
        (Decision::Ask, Some(Intervention::Ask(_))) | (Decision::SendBack, Some(Intervention::SendBack(_))) => true,
        (decision, None) => !decision.stops(),
        _ => false,
    };
    assert!(agrees, "{agent}, {act:?}: explain says {decision:?}, and the hook {intervention:?}");
    decision
}

#[test]
fn explain_and_the_hook_agree_for_every_action_and_agent() {
    let mut seen = Vec::new();
    for &action in Action::ALL {
        let rule = |&matcher| WrittenRule { scope: Scope::Private, action, matcher, only_for: None, has_pass: false };
        let scratch = project_with(&MATCHERS.iter().map(rule).collect::<Vec<_>>());
        for &agent in Agent::ALL {
            for (number, act) in acts().iter().enumerate() {
                seen.push(agreed_decision(&scratch, agent, &number.to_string(), act));
            }
        }
    }
    use Decision::*;
    for decision in [Block, Warn, LeaveToUser, Ask, SendBack, Advise, Count, Pass] {
        assert!(seen.contains(&decision), "no case came to {decision:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn explain_and_the_hook_agree_for_any_mix_of_rules(
        rules in prop::collection::vec(written_rule(), 1..7),
        tries in prop::collection::vec((select(Agent::ALL), select(acts())), 12),
    ) {
        let scratch = project_with(&rules);
        for (number, (agent, act)) in tries.iter().enumerate() {
            agreed_decision(&scratch, *agent, &number.to_string(), act);
        }
    }
}

#[test]
fn a_replay_does_not_count_a_call_that_the_user_asked_for_as_stopped() {
    let scratch = Scratch::new();
    for (session, prompt) in [("asked", "Run npm install."), ("unasked", "Add the dependencies.")] {
        let prompt = Prompt { text: prompt.into(), author: Author::Person };
        scratch.hook(Agent::ClaudeCode, session, EventKind::Prompt(prompt));
        let call = EventKind::BeforeCall { id: "1".into(), call: Call::shell("npm install"), is_echo: false };
        scratch.hook(Agent::ClaudeCode, session, call);
    }
    scratch.write_rule(Scope::Private, "no-npm", "action: block\nmatch:\n  - command: npm");
    let app = scratch.app();
    let replay = app.replay_stored(&app.find_rule("no-npm").unwrap()).unwrap();
    assert_eq!(replay.hits.len(), 2);
    assert_eq!(replay.stopped().map(|hit| hit.session.as_str()).collect::<Vec<_>>(), ["unasked"]);
}
