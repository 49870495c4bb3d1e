//! What people type at the prompt: a remark stores nothing, and a lesson is not lost.

use twiceshy_core::Mode;
use twiceshy_core::event::Call;
use twiceshy_core::rule::Scope;
use twiceshy_memory::facts::FactDraft;

use crate::scratch::Scratch;

#[test]
fn a_remark_stores_nothing() {
    let scratch = Scratch::new();
    for remark in [
        "We don't need auth on this endpoint.",
        "The helper makes the folder, but never creates the database.",
        "My name is not showing on the profile page.",
        "I'm a bit lost here.",
    ] {
        assert_eq!(scratch.prompt(remark).notice(), "", "{remark}");
    }
    scratch.learn();
    assert_eq!((scratch.rules(), scratch.facts()), (vec![], vec![]));
}

#[test]
fn an_order_about_the_task_holds_in_its_conversation_only() {
    let mut scratch = Scratch::new();
    scratch.shell("npm test");
    scratch.prompt("No, don't run npm test, just run the build.");
    let held = scratch.prompt("don't touch config/routes.rb, it is being reshuffled until after lunch");
    assert!(held.notice().contains("For this conversation only"), "{held:?}");
    let verdicts = |scratch: &Scratch| {
        [scratch.shell("npm test"), scratch.agent_writes("config/routes.rb", "a")].map(|answer| answer.decision())
    };
    assert_eq!(verdicts(&scratch), ["deny", "deny"]);
    scratch.learn();
    scratch.session = "second".into();
    assert_eq!(verdicts(&scratch), ["pass", "pass"]);
    assert_eq!(scratch.rules(), [""; 0]);
}

#[test]
fn a_closed_form_makes_a_check_that_fires() {
    let mut scratch = Scratch::new();
    scratch.prompt("Never use `--no-verify`.");
    scratch.prompt("Never force push. Always run tests before committing.");
    scratch.prompt("Never open or cat the .env file.");
    scratch.shell("gh pr merge 3");
    scratch.prompt("don't merge PRs, i will merge");
    let ids = scratch.in_force();
    assert!(["no-force-push", "test-before-commit"].iter().all(|id| ids.contains(&format!("private:{id}"))), "{ids:?}");
    scratch.session = "second".into();
    for command in ["git commit --no-verify", "gh pr merge 4"] {
        assert_eq!([scratch.shell(command).decision(), scratch.shell(command).decision()], ["deny"; 2], "{command}");
    }
    assert_eq!(scratch.shell("open index.html").decision(), "pass");
}

#[test]
fn a_lesson_that_the_grammar_declines_draws_a_nudge() {
    let nudges = |scratch: &Scratch, text: &str| scratch.prompt(text).context().contains("correction_capture");
    let log = "Error: cannot find module 'left-pad' in the build of the web client\n".repeat(25);
    assert!(nudges(&Scratch::new(), &format!("Use pnpm, not npm.\n{log}")));

    let (japanese, spanish) = ("npm は使わないでください", "así no, hazlo de otra manera");
    let scratch = Scratch::new();
    assert!(!nudges(&scratch, japanese) && !nudges(&scratch, spanish));
    scratch.shell("npm install");
    assert!(nudges(&scratch, japanese));
    // A call with no result and no end of the turn was rejected, or interrupted.
    scratch.attempt(Call::shell("make deploy"));
    assert!(nudges(&scratch, spanish));
}

#[test]
fn a_fact_stays_until_its_key_or_the_agent_replaces_it() {
    let scratch = Scratch::new();
    scratch.prompt("Remember that the staging database is called orion.");
    scratch.prompt("Our staging database is unreachable.");
    scratch.prompt("FYI our backups run on Sunday.");
    scratch.prompt("Remember that Service A listens on port 80.");
    scratch.prompt("Remember that Service B listens on port 80.");
    assert!(scratch.prompt("Remember that Service B listens on port 81.").context().contains("`replaces`"));
    let before = scratch.facts();
    assert_eq!(before[..2], ["the staging database is called orion.", "our backups run on Sunday."]);
    assert_eq!(before.len(), 5);

    let newer = FactDraft { fact: "Service B listens on port 81.".into(), ..FactDraft::default() };
    scratch.app().remember("Remember that Service B listens on port 81.", &newer, Some("service-b")).unwrap();
    assert!(!scratch.facts().contains(&"Service B listens on port 80.".to_owned()));
    scratch.app().restore_fact("service-b", Scope::Private, Mode::Apply).unwrap();
    assert!(scratch.facts().contains(&"Service B listens on port 80.".to_owned()));
}
