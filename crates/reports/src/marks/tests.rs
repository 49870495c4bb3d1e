use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::event::{Author, Call, Op, Prompt};
use twiceshy_core::record::Firing;
use twiceshy_core::rule::Action;

use super::Reason::*;
use super::*;
use crate::scratch::Scratch;

const NOT_READ: &str = "<tool_use_error>File has not been read yet.</tool_use_error>";

fn ran(call: Call, status: Status, output: &str) -> Vec<Entry> {
    let (id, cwd) = (String::new(), std::path::PathBuf::from("/app"));
    let bare = if call.command().is_some() { call.clone() } else { call.map_texts(|_| String::new()) };
    vec![
        Entry::Call { id: id.clone(), cwd: cwd.clone(), call },
        Entry::Result { id, cwd, call: bare, status, excerpt: output.into() },
    ]
}

fn ok(call: Call) -> Vec<Entry> {
    ran(call, Status::Succeeded, "")
}

fn fails(command: &str, output: &str) -> Vec<Entry> {
    ran(Call::shell(command), Status::Failed, output)
}

fn tool(name: &str) -> Call {
    Call { tool: name.into(), op: Op::Other { input: "{}".into() } }
}

fn says(text: &str) -> Vec<Entry> {
    vec![Entry::Prompt(Prompt { text: text.into(), author: Author::Person })]
}

fn fired(rule: &str, response: Response) -> Entry {
    let (call, fingerprint, what) = ("1".into(), "f".into(), String::new());
    Entry::Fired(Firing { rule: rule.into(), action: Action::Warn, response, call, fingerprint, what, instead: None })
}

fn marked(steps: &[Vec<Entry>]) -> Marks {
    let records: Vec<Record> = steps.concat().into_iter().map(|entry| Record { at: 1, entry }).collect();
    let session = Session { root: "/app".into(), ..Session::default() };
    of(&History::in_memory().unwrap(), &session, &records).unwrap()
}

fn reasons(steps: &[Vec<Entry>]) -> Vec<Reason> {
    marked(steps).all.iter().map(|mark| mark.reason).collect()
}

#[test]
fn a_failure_is_charged_only_if_the_agent_is_at_fault() {
    for (command, output, expected) in [
        ("make", "Exit code 2\nerror", Failed),
        ("grep -rn todo src", "Exit code 1", Answered),
        ("grep -rn todo src", "", Answered),
        ("cd src && git log | rg fix", "Exit code 1", Answered),
        ("grep -c todo a.txt", "0\nExit Code: 1", Answered),
        ("grep '[' a.txt", "Exit code 2\ngrep: unbalanced", Failed),
        ("cd gone && grep a b", "Exit code 1\n(eval):cd:1: no such file or directory: gone", Failed),
        ("make && grep a b", "Exit code 1\nmake: error", Failed),
        ("grep a b; make", "Exit code 1", Failed),
        ("kill 12; lsof -ti:7890", "Exit code 1", Answered),
        ("test -f a.txt && echo yes", "Exit code 1", Answered),
        ("ls docs/plans", "Exit code 2\nls: docs/plans: No such file or directory", Answered),
        ("git diff --exit-code", "Exit code 1\n-a\n+b", Answered),
        ("git diff nowhere", "Exit code 1\nfatal", Failed),
        ("gh pr checks 7", "Exit code 8\nbuild pending", Answered),
        ("gh pr merge 7", "Hook PreToolUse:Bash denied this tool", Blocked),
        ("make", "<tool_use_error>Sibling tool call errored</tool_use_error>", Cancelled),
        ("pytest", "Exit code 1\n1 failed", RedTest),
        ("pytest", "Exit code 127\npytest: command not found", Failed),
    ] {
        assert_eq!(reasons(&[fails(command, output)]), [expected], "{command}");
    }
}

#[test]
fn a_red_test_is_free_until_the_code_has_been_changed() {
    let red = || fails("cargo test", "Exit code 101");
    let edit = |path: &str, new: &str| ok(Call::edit(path, "", new));
    assert_eq!(reasons(&[edit("/app/src/a.rs", "x"), red()]), [Failed]);
    assert_eq!(reasons(&[edit("/app/src/a.rs", "x"), edit("/app/tests/a.rs", "x"), red()]), [RedTest]);
    assert_eq!(reasons(&[edit("/app/src/a.rs", "#[test]\nfn a() {}"), edit("/app/PLAN.md", "x"), red()]), [RedTest]);
    assert_eq!(reasons(&[red(), red()]), [RedTest, Failed, Retried]);
}

#[test]
fn recovering_rightly_is_no_retry() {
    let write = |content: &str| Call::write("/app/a.txt", content);
    let refused = |content: &str| ran(write(content), Status::Failed, NOT_READ);
    assert_eq!(reasons(&[refused("a"), ok(tool("Read")), ok(write("a"))]), [Refused]);
    assert_eq!(reasons(&[refused("a"), ok(Call::shell("cat a.txt")), ok(write("a"))]), [Refused]);
    assert_eq!(reasons(&[refused("a"), ok(write("b"))]), [Refused]);
    assert_eq!(reasons(&[refused("a"), refused("a")]), [Refused, Refused, Retried]);

    let again = |between: Vec<Entry>| reasons(&[fails("make", "Exit code 2"), between, ok(Call::shell("make"))]);
    for mending in [ok(Call::shell("npm ci")), ok(Call::shell("echo a > b")), ok(write("a")), says("Try it now.")] {
        assert_eq!(again(mending), [Failed]);
    }
    for looking in [Vec::new(), ok(tool("Read")), ok(Call::shell("git status && cat Makefile"))] {
        assert_eq!(again(looking), [Failed, Retried]);
    }
}

#[test]
fn one_act_of_the_user_or_the_agent_is_charged_once() {
    let rejected = |call: Call| ran(call, Status::Rejected, "");
    let push = || rejected(Call::shell("git push"));
    assert_eq!(reasons(&[push(), rejected(tool("Agent")), says("Go on.")]), [Rejected, Cancelled]);
    assert_eq!(reasons(&[push(), says("No, that is wrong.")]), [RejectedToCorrect, Corrected]);
    assert_eq!(reasons(&[rejected(tool("ExitPlanMode"))]), [Declined]);
    assert_eq!(reasons(&[vec![fired("a", Response::Overridden), fired("b", Response::Overridden)]]), [Overridden]);
    assert_eq!(reasons(&[says("No, that is wrong.")]), []);
}

#[test]
fn an_answer_is_no_correction_and_one_that_is_sent_twice_counts_once() {
    let replies = |reply: &str| vec![Entry::Stop { reply: reply.into(), transcript: None }];
    assert_eq!(reasons(&[ok(tool("AskUserQuestion")), says("No, skip it")]), []);
    assert_eq!(reasons(&[replies("Shall I push it?"), says("No, leave it for now.")]), []);
    assert_eq!(reasons(&[replies("Shall I push it?"), says("No, this is not what I wanted.")]), [Corrected]);
    assert_eq!(reasons(&[replies("I pushed it."), says("No, leave it for now.")]), [Corrected]);

    let wrong = || says("No, that is wrong.");
    assert_eq!(reasons(&[replies("Done."), wrong(), vec![Entry::Interrupt], wrong()]), [Corrected, Resent]);
    assert_eq!(reasons(&[replies("Done."), wrong(), replies("API Error: 401"), wrong()]), [Corrected, Resent]);
    assert_eq!(reasons(&[replies("Done."), wrong(), ok(Call::shell("make")), wrong()]), [Corrected, Corrected]);
}

#[test]
fn a_dont_that_is_not_said_to_the_agent_is_no_correction() {
    let after_work = |text: &str| reasons(&[ok(Call::shell("make")), says(text)]);
    for text in [
        "請新增一個選項，讓使用者可以選擇不要這個行為。",
        "允许管理员不要通知",
        "你看要不要加个缓存",
        "把不要的文件列出来",
    ] {
        assert_eq!(after_work(text), [], "{text}");
    }
    for text in ["不要改这个文件", "函数不要写这么长", "我让你不要改测试", "让用户可以不要通知，另外你改错了"]
    {
        assert_eq!(after_work(text), [Corrected], "{text}");
    }
}

#[test]
fn a_pause_for_advice_is_neither_a_call_nor_an_error() {
    let (id, cwd, call) = ("1".to_owned(), std::path::PathBuf::from("/app"), Call::shell("git push"));
    let marks = marked(&[vec![
        Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() },
        fired("advice", Response::Paused),
        Entry::Result { id, cwd, call, status: Status::Failed, excerpt: "Read this first.".into() },
    ]]);
    assert_eq!((marks.all[0].reason, marks.tally), (Blocked, Tally::default()));
}

#[test]
fn the_marks_add_up_to_the_lost_points_whatever_the_counts_and_weights() {
    let odd = Weights { errors: 7, retries: 0, corrections: 13, misuse: 3 };
    for weights in [Weights::default(), odd, Weights { errors: 0, retries: 0, corrections: 0, misuse: 0 }] {
        for counts in 0..7 * 7 * 7 * 7usize {
            let times = |place: u32| counts / 7usize.pow(place) % 7;
            let each = (0..).zip([Failed, Retried, Corrected, Refused]);
            let all: Vec<Mark> = each.flat_map(|(at, reason)| vec![Mark::new(0, reason, None); times(at)]).collect();
            let marks = Marks { tally: sum(Tally { calls: 12 + counts as u32 % 400, ..Tally::default() }, &all), all };
            let lost = 100 - marks.tally.score(weights);
            assert_eq!(marks.tally.losses(weights).iter().sum::<u8>(), lost);
            assert_eq!(marks.costs(weights).into_iter().sum::<Points>(), Points::whole(lost));
        }
    }
}

#[test]
fn the_stored_tally_follows_what_is_later_said_of_a_message() {
    let scratch = Scratch::new();
    let history = &scratch.history;
    let session = scratch.add_entries(0, [ok(Call::shell("make")), says("Shorter next time.")].concat());
    history.save_results(&session, &Tally::default(), &[]).unwrap();
    let corrections = || {
        recount(history).unwrap();
        history.tallies(None, 1).unwrap()[0].1.corrections
    };
    let records = history.records(session.id).unwrap();
    let (_, _, key) = session.typed_in(&records).next().unwrap();
    let mut correction = Correction { project: session.project.clone(), ..Correction::default() };
    correction.id = history.save_correction(&correction).unwrap();
    let sighting = Sighting { agent: session.agent.clone(), session: session.name.clone(), ..Sighting::default() };
    history.save_sighting(correction.id, &key, &sighting).unwrap();
    assert_eq!(corrections(), 0, "only cue words suggest it");

    history.save_correction(&Correction { lesson: Some("Be brief.".into()), ..correction.clone() }).unwrap();
    assert_eq!(corrections(), 1);
    history.move_correction(correction.id, State::False).unwrap();
    assert_eq!(corrections(), 0);
    history.move_correction(correction.id, State::Pending).unwrap();
    assert_eq!(corrections(), 1);
}
