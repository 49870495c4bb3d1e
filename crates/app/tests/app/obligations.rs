//! Requirements and requests, read back from a real log and a real project.

use twiceshy_core::event::{Call, EventKind, Op};
use twiceshy_core::rule::Scope;

use crate::scratch::Scratch;

fn under(check: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_rule(Scope::Private, "duty", &format!("action: block\nmatch:\n  - {check}"));
    scratch.prompt("go on");
    scratch
}

fn tool(name: &str, input: &serde_json::Value) -> Call {
    Call { tool: name.into(), op: Op::Other { input: input.to_string() } }
}

#[test]
fn a_request_outlasts_much_writing() {
    let scratch = Scratch::new();
    scratch.write_rule(Scope::Private, "ask", "action: block\nunless_asked: true\nmatch:\n  - command: git commit");
    scratch.prompt("Write the pages, then commit.");
    for page in 0..260 {
        scratch.agent_writes(&format!("pages/{page}.html"), &"<p>Text</p>\n".repeat(1000));
    }
    assert_eq!(scratch.shell("git commit -m Pages").decision(), "pass");
    scratch.prompt("Thanks.");
    assert_eq!(scratch.shell("git commit -m More").decision(), "deny");
}

#[test]
fn a_piped_run_counts_by_its_output() {
    for (command, output, decision) in [
        ("npm test | tail", "Tests: 4 passed", "pass"),
        ("npm test | tail", "Tests: 1 failed, 3 passed", "deny"),
        ("npm test | tail -0", "", "deny"),
        ("npx tsc | tail", "", "pass"),
        ("npx tsc | tail", "Found 2 errors.", "deny"),
    ] {
        let scratch = under("require: { command: [npm test, tsc], before: git commit }");
        let call = Call::shell(command);
        scratch.event(EventKind::AfterCall { id: "run".into(), call, failed: false, output: output.into() });
        assert_eq!(scratch.shell("git commit -m a").decision(), decision, "{command}: {output}");
    }
}

#[test]
fn only_a_file_that_exists_has_to_be_read() {
    for (pattern, file) in [("STYLE.md", "STYLE.md"), ("AGENTS.md", "src/AGENTS.md"), ("docs/*.md", "docs/a.md")] {
        let scratch = under(&format!("require: {{ read: '{pattern}', before: edit }}"));
        scratch.write("docs/logo.svg", "");
        assert_eq!(scratch.agent_writes("src/a.ts", "a").decision(), "pass", "{pattern}");
        scratch.write(file, "Be brief.");
        assert_eq!(scratch.agent_writes("src/a.ts", "b").decision(), "deny", "{pattern}");
        scratch.call(tool("Read", &serde_json::json!({ "file_path": scratch.project.root.join(file) })));
        scratch.prompt("more");
        assert_eq!(scratch.agent_writes("src/a.ts", "c").decision(), "pass", "{pattern}");
    }
}

#[test]
fn a_subagent_may_edit_while_it_is_at_work() {
    let scratch = under("require: { subagent: engineer, before: edit }");
    assert!(scratch.agent_writes("a.ts", "a").reason().contains("the subagent engineer has not been used"));
    scratch
        .attempt(tool("Agent", &serde_json::json!({ "prompt": "Do it. ".repeat(300), "subagent_type": "engineer" })));
    assert_eq!(scratch.agent_writes("a.ts", "a").decision(), "pass");
}

#[test]
fn a_claim_without_evidence_sends_the_agent_back() {
    let scratch = under("claim: test");
    scratch.agent_writes("a.ts", "a");
    assert_eq!(scratch.stop("All tests pass.").decision(), "send back");
    scratch.shell("npm test");
    scratch.prompt("and now?");
    assert!(scratch.stop("All tests pass.").is_silent());
}
