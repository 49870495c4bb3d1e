//! Landings that send the run back to Implementation.

use super::*;

impl Scratch {
    #[track_caller]
    fn sent_back(&self) -> Value {
        let before = self.checkout_state();
        let output = self.run(&["flow", "land", "--yes", "--json"]);
        assert_eq!((output.code, self.checkout_state()), (1, before), "{}", output.stderr);
        let status: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!((text(&status["state"]), text(&status["stage"])), ("running", "Implementation"));
        status
    }

    fn mend(&self, work: &str) -> Value {
        self.json(&["flow", "resume", "--auto", "--command", &agent(work)])
    }

    fn last_prompt(&self) -> String {
        self.read(self.home.join("prompt"))
    }
}

#[test]
fn a_conflict_goes_back_and_its_markers_never_land() {
    let scratch = project();
    scratch.approved("sed -i 5s/5/ours/ lines; printf 'Title\\n=======\\n<<<<<<< example\\n' > notes.md");
    scratch.sh("sed -i 5s/5/theirs/ lines; echo new > other; git commit -qam Theirs");
    assert_eq!(scratch.run(&["flow", "land", "--dry-run"]).code, 1);
    assert_eq!(scratch.sent_back()["landing"]["conflicts"], json!(["lines"]));

    scratch.ok(&["flow", "resume", "--command", &agent("true")]);
    assert!(scratch.last_prompt().contains("conflicts with newer commits of main in lines"));
    for (half_hearted, file) in [("true", "lines"), ("mv lines moved || :", "moved")] {
        let blocked = scratch.mend(half_hearted);
        assert!(text(&blocked["blocker"]).contains(&format!("{file} still has conflict markers")), "{blocked:#}");
        scratch.ok(&["flow", "decide", "rework", "--to", "Implementation"]);
    }
    assert_eq!(scratch.mend("mv moved lines; sed -i '/^[<>]/d' lines")["state"], "blocked");
    assert!(scratch.landing_refused(&[]).contains("is blocked"));
    scratch.ok(&["flow", "decide", "rework", "--to", "Implementation"]);
    assert_eq!(scratch.mend("sed -i '/^=/d' lines")["state"], "waiting");
    assert!(scratch.landing_refused(&[]).contains("has not had your last go"));
    assert!(!scratch.ok(&["flow", "diff", "--stat"]).contains("other"));
    scratch.ok(&["flow", "decide", "go"]);
    scratch.land();
    assert_eq!(
        scratch.sh("sed -n 4,7p lines; git log --format=%s"),
        "4\ntheirs\nours\n6\nAdd the answer\nTheirs\nwork"
    );
    scratch.assert_tidy();
}

#[test]
fn a_conflict_without_markers_is_explained() {
    let scratch = project();
    scratch.approved("echo more >> other; printf '\\0ours' > blob");
    scratch.sh("git rm -q other; printf '\\0theirs' > blob; git add blob; git commit -qm Theirs");
    assert_eq!(scratch.sent_back()["landing"]["conflicts"], json!(["blob", "other"]));
    scratch.mend("git show $(sed -n 's/.*this run: `git show \\(.*\\):PATH`/\\1/p' ~/prompt):blob > blob; rm other");
    assert!(scratch.last_prompt().contains("CONFLICT (modify/delete): other"), "{}", scratch.last_prompt());
    scratch.ok(&["flow", "decide", "go"]);
    scratch.land();
    assert_eq!(scratch.read("blob"), "\0ours");
}

#[test]
fn a_conflict_in_another_stages_layer_is_implementations_to_resolve() {
    let scratch = project();
    scratch.write(".twiceshy/flow/layers.toml", "L1 = [\"lines\"]\n");
    scratch.commit();
    let worktree = PathBuf::from(text(&scratch.verified("echo 42 > answer")["worktree"]));
    scratch.write(worktree.join("lines"), "ours\n");
    scratch.ok(&["flow", "resume", "--auto"]);
    scratch.ok(&["flow", "decide", "go"]);
    scratch.sh("echo theirs > lines; git commit -qam Theirs");
    scratch.sent_back();
    let status = scratch.mend("echo both > lines");
    assert_eq!(status["state"], "waiting", "{status:#}");
}

#[test]
fn a_check_or_a_rule_that_fails_after_the_update_goes_back() {
    let scratch = project();
    scratch.approved("echo 'console.log(42)' > answer.js");
    scratch.sh("echo 'the sum is off' > broken; git add broken; git commit -qm Theirs");
    scratch.sent_back();
    scratch.mend("rm broken");
    let prompt = scratch.last_prompt();
    assert!(prompt.contains("on top of the latest commit of main") && prompt.contains("the sum is off"), "{prompt}");
    scratch.ok(&["flow", "decide", "go"]);

    scratch.ok(&["teach", "Never use console.log."]);
    assert!(text(&scratch.sent_back()["landing"]["reason"]).contains("answer.js:1 breaks the rule no-console-log"));
    assert_eq!(scratch.json(&["flow", "replay"])["differences"], json!([]));
}

#[test]
fn until_it_lands_a_run_can_be_reworked() {
    let scratch = project();
    scratch.approved("echo 42 > answer");
    scratch.ok(&["flow", "clean", "--yes"]);
    scratch.fails(&["flow", "decide", "rework"]);
    assert_eq!(scratch.json(&["flow", "status"])["state"], "done");
    scratch.ok(&["flow", "decide", "rework", "--to", "Implementation", "--note", "Say it twice."]);
    scratch.mend("echo 42 >> answer");
    scratch.ok(&["flow", "decide", "go"]);
    scratch.land();
    assert_eq!(scratch.read("answer"), "42\n42\n");
    scratch.assert_tidy();
}
