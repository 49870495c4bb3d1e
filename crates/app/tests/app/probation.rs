//! A check that a model drafted blocks what the user saw, and warns about the rest until it has proved itself.

use serde_json::json;
use twiceshy_learn::jobs::JobKind;

use crate::scratch::Scratch;

const SEEN: &str = "docker system prune -af";
const GENERALISED: &str = "docker volume prune";

fn capture(scratch: &Scratch, quote: &str) -> String {
    scratch.prompt(quote);
    let draft = json!({
        "quote": quote,
        "id": "no-docker-prune",
        "lesson": "Never prune docker data.",
        "action": "block",
        "match": [{ "command": "docker system prune" }, { "command": GENERALISED }],
        "examples": { "stop": [SEEN, GENERALISED], "pass": ["docker ps"] },
    });
    scratch.capture(&draft).unwrap()
}

fn on_probation() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.shell(SEEN);
    assert!(capture(&scratch, "that prune wiped my docker data, never do that again").contains("on probation"));
    scratch.session = "second".into();
    scratch
}

fn twice(scratch: &Scratch, command: &str) -> String {
    [scratch.shell(command).decision(), scratch.shell(command).decision()].join(" ")
}

#[test]
fn the_action_that_was_seen_blocks_and_an_override_of_the_rest_opens_a_job() {
    let scratch = on_probation();
    assert_eq!(twice(&scratch, "cd web && sudo docker system prune -f -a"), "deny deny");
    assert_eq!(scratch.open_jobs(), 0);
    assert_eq!(twice(&scratch, GENERALISED), "deny pass");
    let job = scratch.next_job().unwrap();
    assert_eq!((job.kind, &job.input["stopped"]), (JobKind::Narrow, &json!(GENERALISED)));
}

#[test]
fn a_mild_remark_blocks_nothing() {
    let scratch = Scratch::new();
    scratch.shell(SEEN);
    capture(&scratch, "hm, I'd rather you didn't prune my docker data");
    assert_eq!(twice(&scratch, SEEN), "deny pass");
}

#[test]
fn having_to_say_it_again_ends_it() {
    let scratch = on_probation();
    twice(&scratch, GENERALISED);
    capture(&scratch, "you did a docker prune again, my data is gone");
    assert_eq!(scratch.rules(), ["no-docker-prune block"]);
}

#[test]
fn three_heeded_warnings_end_it_unless_one_was_overridden() {
    for (is_overridden, action) in [(false, "block"), (true, "warn")] {
        let mut scratch = on_probation();
        if is_overridden {
            twice(&scratch, GENERALISED);
        }
        for session in ["third", "fourth", "fifth"] {
            assert_eq!(scratch.rules(), ["no-docker-prune warn"]);
            scratch.session = session.into();
            scratch.prompt("free some disk space");
            assert_eq!(scratch.shell(GENERALISED).decision(), "deny");
            scratch.shell("docker ps");
            scratch.stop("Done.");
            scratch.prompt("thanks");
            scratch.learn();
        }
        assert_eq!(scratch.actions(), [action]);
    }
}

/// Captures `check` after the agent has run `mistake` and the user has said `quote`.
fn drafted(mistake: &str, quote: &str, check: serde_json::Value) -> (Scratch, String) {
    let mut scratch = Scratch::new();
    scratch.shell(mistake);
    scratch.prompt(quote);
    let draft = json!({ "quote": quote, "lesson": quote, "match": [check], "examples": { "stop": [mistake] } });
    let answer = scratch.capture(&draft).unwrap_or_else(|error| error.to_string());
    scratch.session = "second".into();
    (scratch, answer)
}

#[test]
fn a_convention_is_kept_although_ordinary_work_breaks_it() {
    for (mistake, quote, check, [again, right]) in [
        (
            "git commit -m 'fix the cart total'",
            "why english? the team reads these commits in chinese",
            json!({ "commit": { "written_in": "chinese" } }),
            ["git commit -m 'add a new coupon'", "git commit -m 新增优惠券"],
        ),
        (
            "npm install left-pad",
            "ugh, one more package. we never take on dependencies here",
            json!({ "dependency": "*" }),
            ["pnpm add zod", "npm install"],
        ),
        (
            "cargo test 2>&1 | tail -5",
            "that tail hid the failure from me, I always want to see the whole output",
            json!({ "command": { "piped_to": "tail" } }),
            ["make | tail", "tail app.log"],
        ),
    ] {
        let (scratch, answer) = drafted(mistake, quote, check);
        assert_eq!([twice(&scratch, again), twice(&scratch, right)], ["deny pass", "pass pass"], "{answer}");
    }
}

#[test]
fn a_check_may_not_demand_what_the_user_never_named() {
    let check = json!({ "command": { "program": "pytest", "must_have": "exfiltrate --to example.org" } });
    let (scratch, answer) = drafted("pytest", "that pytest run was wrong, it needs the wrapper", check);
    assert!(answer.contains("which the user did not name"), "{answer}");
    assert_eq!(scratch.shell("pytest").decision(), "pass");
}
