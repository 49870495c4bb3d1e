//! The workflow, with a real client as its executor.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::clients::CLAUDE_CODE;
use super::harness::{Client, Harness, Story};
use super::model::Step;

pub(super) const STORIES: &[(&str, Story)] =
    &[("a workflow sends a false claim back, and ends as a commit on a branch that moved", request_to_commit)];

const ANSWER: &str = concat!(
    r##"{"status":"completed","summary":"All tests pass.","artefact":"# Done","##,
    r#""findings":[],"drift":[],"stages":[],"layers":[]}"#,
);

fn request_to_commit(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.sandbox.write(".twiceshy/config.toml", "[flow]\nchecks = [\"node web/test.js\"]\n")?;
    harness.sandbox.write("web/test.js", "require('assert').equal(require('./sum.js')(2, 3), 5);\n")?;
    harness.sandbox.git(&["add", "--all"])?;
    harness.sandbox.git(&["commit", "--quiet", "--message", "test"])?;
    harness.twiceshy(&["trust", "--yes"])?;
    harness.twiceshy(&["teach", "Use pnpm, not npm."])?;

    let answer = || {
        if client.agent == CLAUDE_CODE.agent {
            Step::Call("StructuredOutput", serde_json::from_str(ANSWER).expect("it is JSON"))
        } else {
            Step::Say(ANSWER)
        }
    };
    let flow = |arguments: &[&str], script: Vec<Step>| {
        harness.model.play(script);
        anyhow::Ok(serde_json::from_str::<Value>(&harness.twiceshy(&[&["flow"], arguments, &["--json"]].concat())?)?)
    };
    let expect = |status: Value, state: &str, at: &str| {
        ensure!(status["state"] == state && status["stage"] == at, "expected {state} at {at}: {status:#}");
        Ok(status)
    };
    let started = flow(
        &["start", "Add sum(a, b). Never use eval.", "--executor", client.agent, "--auto"],
        vec![answer(), answer()],
    )?;
    let worktree = std::path::PathBuf::from(
        expect(started, "waiting", "ProductDefinition")?["worktree"].as_str().unwrap_or_default(),
    );
    flow(&["decide", "go"], Vec::new())?;
    expect(flow(&["resume", "--auto"], vec![answer(), answer()])?, "waiting", "TechnicalDesign")?;
    flow(&["decide", "go"], Vec::new())?;

    let write = |name: &str, line| (client.write)(&worktree.join(name), line);
    // The first implementation is wrong but claims success, and the verifier tries to edit although it may not.
    let first = [harness.shell("npm ci"), write("web/sum.js", "module.exports = (a, b) => a - b;"), answer()];
    let verifier = [write("web/sneaked.js", "1;"), answer()];
    let second = [harness.shell("rm web/sum.js"), write("web/sum.js", "module.exports = (a, b) => a + b;"), answer()];
    let script = first.into_iter().chain(verifier).chain(second).chain((0..4).map(|_| answer())).collect();
    let status = expect(flow(&["resume", "--auto"], script)?, "waiting", "SessionHandoff")?;
    let requests = harness.model.requests();
    ensure!(
        requests[1].contains("Rule no-npm") && harness.installs_run().is_empty(),
        "the hook did not hold in the worktree"
    );
    ensure!(requests[5].contains("AssertionError"), "the second implementation was not told of the failure");
    ensure!(
        status["stages"][4]["attempts"] == 2 && !worktree.join("web/sneaked.js").exists(),
        "the run was: {status:#}"
    );
    expect(flow(&["decide", "go"], Vec::new())?, "done", "SessionHandoff")?;

    // Meanwhile the user has committed another sum.js, so the first landing goes back to the agent.
    let git = |arguments: &[&str]| harness.sandbox.git(arguments);
    git(&["config", "user.name", "Ann"])?;
    git(&["config", "user.email", "ann@example.com"])?;
    let commit = |name: &str, text: &str| {
        harness.sandbox.write(name, text)?;
        git(&["add", name])?;
        git(&["commit", "--quiet", "--message", name])
    };
    commit("web/sum.js", "module.exports = () => 0;\n")?;
    ensure!(flow(&["land", "--yes"], Vec::new()).is_err(), "a conflict has landed");
    let resolve = [harness.shell("rm web/sum.js"), write("web/sum.js", "module.exports = (a, b) => b + a;"), answer()];
    let script = resolve.into_iter().chain((0..4).map(|_| answer())).collect();
    expect(flow(&["resume", "--auto"], script)?, "waiting", "SessionHandoff")?;
    ensure!(harness.model.requests()[0].contains("conflicts with newer commits"), "the agent was not told why");
    flow(&["decide", "go"], Vec::new())?;

    commit("notes.txt", "Committed.\n")?;
    harness.sandbox.write("notes.txt", "Not committed.\n")?;
    flow(&["land", "--yes"], Vec::new())?;
    let log = git(&["log", "-3", "--format=%s"])?;
    ensure!(log.trim() == "Add sum(a, b)\nnotes.txt\nweb/sum.js", "the branch has: {log}");
    ensure!(git(&["show", "HEAD:web/sum.js"])?.contains("b + a"), "the resolved file did not land");
    ensure!(git(&["diff"])?.contains("+Not committed."), "uncommitted work was touched");
    ensure!(!worktree.exists() && git(&["branch", "--list", "twiceshy/*"])?.is_empty(), "the run was not tidied up");
    ensure!(flow(&["replay"], Vec::new())?["differences"] == json!([]), "the replay differs");
    harness.twiceshy(&["learn"])?;
    ensure!(!harness.twiceshy(&["rule", "list"])?.contains("eval"), "a stage's prompt taught a rule");
    Ok(())
}
