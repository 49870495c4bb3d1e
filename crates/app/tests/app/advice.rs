//! When advice is said, and what it may cost.

use twiceshy_core::event::{Agent, Author, Call, Event, EventKind, Op, Prompt};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::tokens;
use twiceshy_store::repeats;

use crate::conversation::Answer;
use crate::scratch::Scratch;

/// Each rule's text is "Follow ID."
fn advising(rules: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    rules.iter().for_each(|(id, front_matter)| drop(scratch.write_rule(Scope::Private, id, front_matter)));
    scratch.start();
    scratch.prompt("Carry on.");
    scratch
}

fn read(scratch: &Scratch, path: &str) -> Call {
    let input = serde_json::json!({ "file_path": scratch.project.root.join(path) }).to_string();
    Call { tool: "Read".into(), op: Op::Other { input } }
}

fn turns(scratch: &Scratch, count: usize) {
    (0..count).for_each(|_| drop(scratch.prompt("Carry on.")));
}

#[track_caller]
fn assert_paused(answer: &Answer, text: &str) {
    assert!(answer.decision() == "deny" && answer.reason().contains(text), "{answer:?}");
    assert_eq!(answer.notice(), "", "a pause is not shown as a stop");
}

#[test]
fn each_command_moment_pauses_once_and_no_other_call() {
    for (moment, call) in [
        ("commit", "cd web && git -c a=b commit -am x"),
        ("push", "git push -u origin fix"),
        ("pull-request", "gh pr create --fill"),
        ("commit, pull-request", "gh pr create"),
        ("Pull Request", "glab mr new"),
        ("terraform apply", "terraform -chdir=infra apply"),
    ] {
        let scratch = advising(&[("one", &format!("before: {moment}"))]);
        for other in ["git status", "git add -A", "echo git commit", "terraform plan", "gh pr view"] {
            assert!(scratch.shell(other).is_silent(), "{moment}: {other}");
        }
        assert_paused(&scratch.shell(call), "Follow one.");
        assert!(scratch.shell(call).is_silent(), "{moment}");
    }
}

#[test]
fn one_pause_carries_all_that_is_due_and_what_follows_waits_for_the_call() {
    let scratch = advising(&[("one", "before: commit"), ("two", "before: [push]"), ("next", "after: push")]);
    let paused = scratch.shell("git commit -m x && git push");
    assert_paused(&paused, "Follow one.");
    assert!(paused.reason().contains("Follow two.") && !paused.reason().contains("Follow next."));
    let ran = scratch.shell("git commit -m x && git push");
    assert!(ran.decision() == "pass" && ran.context().contains("Follow next."), "{ran:?}");
}

#[test]
fn reading_a_file_spares_the_pause() {
    let mut scratch = advising(&[("cards", "before: edit\npaths: [src/cards/]")]);
    assert!(scratch.call(read(&scratch, "src/app.ts")).is_silent());
    assert!(scratch.shell("cat src/cards/a.ts").context().contains("Follow cards."));
    assert!(scratch.agent_writes("src/cards/a.ts", "a").is_silent());

    scratch.session = "without-reading".into();
    assert!(scratch.agent_writes("src/app.ts", "a").is_silent());
    assert_paused(&scratch.agent_writes("src/cards/b.ts", "a"), "Follow cards.");
    assert!(scratch.stop("Done.").reason().is_empty(), "the edit was not made");
}

#[test]
fn with_no_pause_left_advice_comes_a_step_early() {
    let scratch = advising(&[("one", "before: commit"), ("two", "before: pull-request")]);
    assert_paused(&scratch.shell("git commit -m x"), "Follow one.");
    let early = scratch.shell("git push");
    assert!(early.decision() == "pass" && early.context().contains("Follow two."), "{early:?}");
    assert!(scratch.shell("gh pr create").is_silent());
}

#[test]
fn paths_limit_a_command_moment_to_work_on_those_files() {
    let scratch = advising(&[("db", "after: commit\npaths: [db/]")]);
    assert!(scratch.agent_writes("src/a.ts", "a").is_silent() && scratch.shell("git commit -am a").is_silent());
    assert!(scratch.agent_writes("db/a.sql", "a").is_silent());
    assert!(scratch.shell("git commit -am b").context().contains("Follow db."));
}

#[test]
fn advice_comes_again_after_some_turns_and_after_compaction() {
    let scratch = advising(&[]);
    scratch.write_rule(Scope::Private, "plan", "before: task");
    let said: Vec<bool> = (0..6).map(|_| scratch.prompt("Carry on.").context().contains("Follow plan.")).collect();
    assert_eq!(said, [true, false, false, false, true, false]);
    scratch.event(EventKind::Compact);
    assert!(scratch.prompt("Carry on.").context().contains("Follow plan."));
}

#[test]
fn a_turn_is_reviewed_once_against_only_what_it_changed() {
    let rules = [("ui", "paths: [ui/]"), ("db", "before: finish\npaths: [db/]"), ("any", "before: commit")];
    let scratch = advising(&rules);
    assert_eq!(scratch.stop("Nothing to do.").decision(), "pass");
    turns(&scratch, 1);
    scratch.agent_writes("db/a.sql", "a");
    let review = scratch.stop("Done.");
    assert!(review.reason().contains("Follow db.") && review.reason().matches("Follow").count() == 1, "{review:?}");
    assert!(scratch.stop("Checked.").is_silent());

    turns(&scratch, 1);
    scratch.agent_writes("ui/a.ts", "a");
    assert!(scratch.stop("Done.").is_silent(), "the budget has no pause left");
}

#[test]
fn review_and_remind_work_as_their_names_say() {
    let scratch = advising(&[("always", "review: true"), ("tf", "remind:\n  - command: terraform")]);
    for _ in 0..2 {
        scratch.agent_writes("a.ts", "a");
        assert!(scratch.stop("Done.").reason().contains("Follow always."));
        turns(&scratch, 1);
    }
    let reminded = scratch.shell("terraform plan");
    assert!(reminded.decision() == "pass" && reminded.context().contains("Follow tf."));
}

#[test]
fn a_flood_of_advice_stays_within_the_budget_and_the_repeated_comes_first() {
    let scratch = Scratch::new();
    let text = "Think of everything that could go wrong with this, and say so. ".repeat(3);
    for number in 0..60 {
        let moment = ["task", "edit", "commit", "finish"][number % 4];
        scratch.advice(&format!("a{number}"), &format!("---\nbefore: {moment}\n---\nRule {number}: {text}\n"));
    }
    scratch.advice("z", "---\nbefore: commit\n---\nThe repeated one.\n");
    scratch.start();
    repeats::save(&scratch.project, &[("z".to_owned(), 4)].into()).unwrap();
    let (mut pauses, mut spent, mut repeated) = (0, 0, 0);
    for _ in 0..30 {
        let answers = [
            scratch.prompt("Carry on."),
            scratch.agent_writes("a.ts", "a"),
            scratch.shell("git commit -am a"),
            scratch.stop("Done."),
        ];
        for answer in answers {
            let said = answer.context() + answer.reason();
            pauses += usize::from(answer.decision() != "pass");
            spent += tokens(&said);
            repeated += usize::from(said.contains("The repeated one."));
        }
    }
    assert!((1..=10).contains(&pauses) && (3000..=30 * 200).contains(&spent), "{pauses} pauses, {spent} tokens");
    assert!(repeated >= 8, "{repeated}");
}

#[test]
fn what_a_subagent_hears_does_not_count_for_its_parent() {
    let scratch = advising(&[("src", "paths: [src/]")]);
    let kind = EventKind::BeforeCall { id: "a".into(), call: read(&scratch, "src/a.ts"), is_echo: false };
    let (session, cwd) = (scratch.session.clone(), scratch.project.root.clone());
    let mut event = Event { session, cwd, transcript: None, took: None, subagent: Some("explorer".into()), kind };
    let reply = scratch.app().respond(twiceshy_agents::adapter(Agent::ClaudeCode), &mut event).unwrap();
    assert!(reply.context.concat().contains("Follow src."));
    assert!(scratch.call(read(&scratch, "src/a.ts")).context().contains("Follow src."));
}

#[test]
fn a_client_that_takes_no_context_at_a_call_gets_the_pause() {
    let scratch = advising(&[("src", "before: edit\npaths: [src/]")]);
    let before =
        |call| scratch.hook(Agent::OpenClaw, "chat", EventKind::BeforeCall { id: "a".into(), call, is_echo: false });
    before(read(&scratch, "src/a.ts"));
    assert!(before(Call::write(scratch.project.root.join("src/a.ts"), "a")).intervention.is_some());
}

#[test]
fn a_guest_in_a_chat_gets_only_the_teams_advice() {
    for agent in [Agent::Hermes, Agent::OpenClaw] {
        let scratch = advising(&[("mine", "before: [task, commit, finish]"), ("late", "after: push"), ("plain", "{}")]);
        scratch.advice("ours", "---\nbefore: commit\n---\nFollow ours.\n");
        let say = |kind| format!("{:?}", scratch.hook(agent, "chat", kind));
        let call = |line| say(EventKind::BeforeCall { id: "a".into(), call: Call::shell(line), is_echo: false });
        let user = || EventKind::OpeningPrompt(Prompt { text: "Carry on.".into(), author: Author::Person });
        assert!(say(user()).contains("Follow mine."));
        call("git push");
        turns(&scratch, 1);
        let told = say(EventKind::OpeningPrompt(Prompt::foreign())) + &call("git commit -m a && git push");
        assert!(
            told.contains("Follow ours.") && told.matches("Follow ").count() == told.matches("Follow ours.").count(),
            "{told}"
        );
        assert!(say(user()).contains("Follow mine."));
    }
}

#[test]
fn a_pause_counts_for_no_standing() {
    let scratch = advising(&[("one", "before: commit")]);
    assert_paused(&scratch.shell("git commit -m x"), "Follow one.");
    scratch.shell("git commit -m x");
    scratch.stop("Done.");
    scratch.learn();
    let history = twiceshy_store::history::History::open(&scratch.project.home).unwrap();
    assert!(history.outcomes(None).unwrap().is_empty());
    assert!(twiceshy_store::allowance::Denial::latest(&scratch.project).is_none());
}

#[test]
fn a_moment_that_would_never_come_is_named() {
    for (front_matter, cause) in [
        ("before: done", "write `finish`"),
        ("after: task", "before: finish"),
        ("before: comit", "write `commit`"),
        ("before: [edit, merge]", "give the command"),
    ] {
        let scratch = Scratch::new();
        scratch.write_rule(Scope::Private, "odd", front_matter);
        assert!(scratch.start().notice().contains(cause), "{front_matter}");
    }
}

#[test]
fn an_agent_that_delegates_hears_the_advice_for_that_work() {
    let rules =
        [("pr", "before: pull-request"), ("ui", "before: edit\npaths: [ui/]"), ("db", "before: edit\npaths: [db/]")];
    let scratch = advising(&rules);
    let input = r#"{"prompt":"Restyle `ui/card.ts`, and open a PR.","subagent_type":"engineer"}"#.into();
    let told = scratch.call(Call { tool: "Agent".into(), op: Op::Other { input } }).context();
    assert!(told.contains("Follow pr.") && told.contains("Follow ui.") && !told.contains("Follow db."), "{told}");
}

#[test]
fn a_named_command_borrows_the_next_pause() {
    let rules = [("one", "before: commit"), ("two", "before: terraform apply"), ("three", "before: npm publish")];
    let scratch = advising(&rules);
    assert_paused(&scratch.shell("git commit -m x"), "Follow one.");
    assert_paused(&scratch.shell("terraform apply"), "Follow two.");
    assert_eq!(scratch.shell("npm publish").decision(), "pass");
    turns(&scratch, 5);
    assert_eq!(scratch.shell("git commit -m x").decision(), "pass", "the borrowed pause is still being paid off");
}

#[test]
fn a_failed_call_does_not_use_up_what_has_to_follow_it() {
    let scratch = advising(&[("next", "after: push")]);
    scratch.failing_shell("git push", "rejected");
    assert!(scratch.shell("git push").context().contains("has succeeded:\n- Follow next."));
    assert!(scratch.shell("git push").is_silent());
}
