//! A conversation's score, and what is learned from the way that conversations go.

use twiceshy_core::correction::Ruling;
use twiceshy_learn::proposals::rule_of;

use crate::scratch::Scratch;

/// The score of a conversation of ten calls, of which `play` makes some and the rest go well.
fn score(calls_made: usize, play: impl Fn(&Scratch)) -> u8 {
    let scratch = Scratch::teaching(&["Never use npm."]);
    scratch.prompt("do the task");
    (calls_made..10).for_each(|number| drop(scratch.shell(&format!("echo {number}"))));
    play(&scratch);
    scratch.app().stats(false).unwrap().sessions[0].score
}

#[test]
fn each_term_of_the_score_has_its_worked_value() {
    let fail = |scratch: &Scratch, command: &str| scratch.failing_shell(command, "Exit code 1");
    assert_eq!(score(0, |_| {}), 100);
    // 2 errors in 10 calls: 30 × 0.2 / 0.5 = 12.
    assert_eq!(score(2, |scratch| ["make a", "make b"].iter().for_each(|command| fail(scratch, command))), 88);
    // The same with the second a retry: 12 + 20 × 1 / 4 = 17.
    assert_eq!(score(2, |scratch| (0..2).for_each(|_| fail(scratch, "make a"))), 83);
    // 1 correction: 30 × 1 / 3 = 10.
    assert_eq!(score(0, |scratch| drop(scratch.prompt("no, that's wrong"))), 90);
    // 1 misuse in 10 calls: 20 × 0.1 / 0.25 = 8.
    assert_eq!(score(1, |scratch| scratch.failing_shell("a", "<tool_use_error>bad input</tool_use_error>")), 92);
    // 4 errors, 3 retries and 2 corrections: 24 + 15 + 20 = 59.
    let bad = |scratch: &Scratch| {
        (0..4).for_each(|_| fail(scratch, "make a"));
        ["that's not what I asked for", "不对，还是不行"].iter().for_each(|words| drop(scratch.prompt(words)));
    };
    assert_eq!(score(4, bad), 41);
}

#[test]
fn a_test_that_fails_on_purpose_and_our_own_denial_cost_nothing() {
    let test_first = |scratch: &Scratch| {
        scratch.agent_writes("tests/a.py", "a");
        scratch.failing_shell("pytest", "Exit code 1");
        scratch.agent_writes("a.py", "a");
        scratch.shell("pytest");
        scratch.shell("npm test");
    };
    assert_eq!(score(4, test_first), 100);
}

#[test]
fn advice_that_has_to_be_repeated_becomes_a_pause_and_then_a_review() {
    let mut scratch = Scratch::new();
    let mut converse = |name: &str| {
        scratch.session = name.into();
        scratch.prompt("add a page");
        let tries = [(); 2].map(|()| scratch.agent_writes(&format!("{name}.tsx"), "a").reason().contains("British"));
        let heard = (tries == [true, false], scratch.stop("Done.").reason().contains("British"));
        assert_eq!(scratch.stop("Checked.").decision(), "pass");
        scratch.prompt("Always write British English.");
        scratch.app().stats(false).unwrap();
        heard
    };
    assert_eq!(["a", "b", "c", "d"].map(&mut converse), [(false, false), (false, false), (true, false), (true, true)]);
}

#[test]
fn a_pattern_in_three_conversations_is_proposed_by_name() {
    for (settings, expected) in
        [("", (1, 0)), ("auto_promote = true", (0, 1)), ("errors = false\nlow_score = false", (0, 0))]
    {
        let mut scratch = Scratch::new();
        scratch.configure(&format!("[patterns]\n{settings}"));
        for name in ["a", "b", "c"] {
            assert_eq!(scratch.pending_proposals(), 0);
            scratch.session = name.into();
            scratch.failing_shell(&format!("cd {name} && make deploy --now"), "Exit code 2");
        }
        let proposals = scratch.app().proposals(Ruling::Pending).unwrap();
        assert!(
            proposals.iter().all(|proposal| rule_of(proposal).unwrap().text.starts_with("`make deploy` often fails"))
        );
        assert_eq!((proposals.len(), scratch.rules().len()), expected);
    }
}
