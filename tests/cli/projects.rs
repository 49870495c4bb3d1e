//! A project is known by its repository: what follows a move or holds in a clone, and what stays apart.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::scratch::{Scratch, bash, fields};
use crate::system::slashed;

pub(crate) const REMOTE: &str = "https://github.com/acme/app.git";

/// A repository `app` with two commits and a private rule against npm.
pub(crate) fn taught(remote: Option<&str>) -> Scratch {
    let scratch = Scratch::new();
    scratch.configure("[learn]\nautomatic = false\n");
    for file in ["README.md", "main.js"] {
        scratch.write(file, file);
        scratch.commit();
    }
    remote.iter().for_each(|url| scratch.git(&["remote", "add", "origin", url]));
    scratch.ok(&["teach", "Use pnpm, not npm."]);
    scratch
}

impl Scratch {
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.home.with_file_name(name)
    }

    pub(crate) fn enter(&mut self, name: &str) -> &mut Self {
        self.project = self.beside(name);
        self.cwd = self.project.clone();
        self
    }

    /// Runs a script in the folder that holds the checkouts.
    #[track_caller]
    pub(crate) fn arrange(&mut self, script: &str) -> &mut Self {
        let script =
            format!("git() {{ command git -c user.name=dev -c user.email=dev@example.com \"$@\"; }}\n{script}");
        let output = self.command("sh").current_dir(self.beside("")).args(["-ec", &script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        self
    }

    /// Whether the rule of `taught` holds in the folder, at the very next call.
    pub(crate) fn stops_npm_in(&mut self, name: &str) -> bool {
        self.enter(name).session = format!("in-{name}");
        self.hook("PreToolUse", bash("npm install")).decision() == "deny"
    }

    pub(crate) fn facts(&self) -> Vec<String> {
        fields(&self.json(&["memory", "list"]), &["text"])
    }

    /// The name and the content of each file in the home.
    pub(crate) fn home_state(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let mut files = self.stored_files();
        files.sort();
        files.into_iter().map(|file| (file.clone(), fs::read(file).unwrap())).collect()
    }
}

/// Each case is a script, and the folder that it leaves.
#[track_caller]
fn check(remote: Option<&str>, is_the_project: bool, cases: &[(&str, &str)]) {
    for (script, folder) in cases {
        let mut scratch = taught(remote);
        assert_eq!(scratch.arrange(script).stops_npm_in(folder), is_the_project, "{script}");
        assert_eq!(scratch.stops_npm_in(folder), is_the_project, "the second call after {script}");
    }
}

#[test]
fn rules_memory_history_and_runs_follow_a_move() {
    let mut scratch = crate::flow::repository(r#""test -f PRD.md""#);
    scratch.prompt("No, use pnpm, not npm.");
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    let run = scratch.start_run("Implementation) echo right > answer;;");
    let id = scratch.json(&["project", "list"])[0]["id"].take();

    assert!(scratch.arrange("mv app app2").stops_npm_in("app2"));
    assert_eq!(scratch.facts(), ["The staging database is called orion."]);
    assert_eq!(fields(&scratch.json(&["correction", "list", "--here"]), &["quote"]), ["No, use pnpm, not npm."]);
    let checkouts = json!([{ "path": scratch.project, "is_present": true }]);
    let listed = json!([{ "id": id, "path": scratch.project, "checkouts": checkouts }]);
    assert_eq!(scratch.json(&["project", "list"]), listed);
    assert_eq!(scratch.json(&["flow", "status"])["id"], run["id"]);
    assert_eq!(scratch.json(&["flow", "decide", "go"])["state"], "done");
    assert_eq!(scratch.start("startup").notice(), "");
}

#[test]
fn a_repository_without_a_remote_is_followed() {
    let cases = [
        ("mv app app2", "app2"),
        ("mkdir -p deep/er; mv app deep/er; mv deep deeper", "deeper/er/app"),
        // This is what a move to another file system does.
        ("cp -R app app2; rm -rf app", "app2"),
        ("cp -R app kept; rm -rf app; mv kept app", "app"),
        ("git clone -q app copy", "copy"),
        ("git clone -q --depth 1 file://$PWD/app copy", "copy"),
        ("git clone -q --bare app kept.git; rm -rf app; git clone -q kept.git app", "app"),
        ("git -C app worktree add -q ../fix", "fix"),
        ("ln -s app link", "link"),
        ("mv app app2; ln -s app2 app", "app2"),
        ("cp -R app app2; rm -rf app; ln -s app2 app", "app"),
        ("git -C app remote add origin host:acme/app", "app"),
        ("rm -rf app/.git; git init -q app", "app"),
        // No hook has seen the remote being added.
        ("git clone -q --bare app hub.git; git -C app remote add origin ../hub.git; git clone -q hub.git two", "two"),
    ];
    check(None, true, &cases);
}

#[test]
fn a_second_clone_is_the_same_project() {
    let clone = |url: &str| format!("git clone -q app two; git -C two remote set-url origin {url}");
    let scripts = [
        clone("git@github.com:Acme/App"),
        clone("https://me:hunter2@github.com/acme/app/"),
        clone("github-work:acme/app.git"),
        clone(REMOTE) + "; rm -rf app",
        clone(REMOTE) + "; git -C two commit -q --allow-empty -m later; git -C two checkout -q --orphan pages",
        clone("git@github.com:me/app.git") + "; git -C two remote add upstream " + REMOTE,
        clone("host:acme/renamed") + "; git -C app remote set-url origin host:acme/renamed",
        format!("git clone -q --bare app two.git; git -C two.git remote set-url origin {REMOTE}")
            + "; git -C two.git worktree add -q ../two",
    ];
    check(Some(REMOTE), true, &scripts.iter().map(|script| (script.as_str(), "two")).collect::<Vec<_>>());
    check(Some(REMOTE), true, &[(&(clone(REMOTE) + "; rm -rf app; mv two app"), "app")]);
}

#[test]
fn a_shallow_clone_that_is_ahead_is_the_same_project() {
    let mut scratch = taught(None);
    scratch.arrange(
        "git clone -q --bare app hub.git; git -C app remote add origin file://$PWD/hub.git
         git clone -q hub.git mate; git -C mate commit -q --allow-empty -m later; git -C mate push -q
         git clone -q --depth 1 file://$PWD/hub.git two",
    );
    assert!(scratch.stops_npm_in("two"));
}

#[test]
fn repositories_from_one_template_stay_apart() {
    let cases = [
        ("git clone -q app two; git -C two remote set-url origin git@github.com:acme/shop.git", "two"),
        ("git clone -q app two; git -C two remote set-url origin git@github.com:other/app.git", "two"),
        ("git clone -q app two; git -C two remote remove origin", "two"),
        ("cp -R app two; git -C two remote rename origin upstream; git -C two remote add origin host:me/shop", "two"),
        ("git init -q two; git -C two pull -q ../app main", "two"),
        ("git init -q two; git -C two pull -q ../app main; rm -rf app", "two"),
    ];
    check(Some(REMOTE), false, &cases);
    check(None, false, &[("cp -R app two", "two"), ("cp -a app two", "two"), cases[2], cases[5]]);
}

#[test]
fn a_stranger_gets_nothing_by_the_path_or_by_naming_the_remote() {
    let other = "git init -q other; git -C other commit -q --allow-empty -m other";
    let scripts = [
        (format!("{other}; rm -rf app; git clone -q other app"), "app"),
        (format!("{other}; rm -rf app/.git app/*; git clone -q other app"), "app"),
        (format!("{other}; mv app app2; mv other app"), "app"),
        (format!("{other}; git -C other remote add origin {REMOTE}"), "other"),
        (format!("{other}; git -C other remote add origin ../app"), "other"),
        (
            format!("{other}; git clone -q --depth 1 file://$PWD/other two; git -C two remote set-url origin {REMOTE}"),
            "two",
        ),
        (format!("git init -q two; git -C two remote add origin {REMOTE}"), "two"),
        ("rm -rf app; mkdir app".to_owned(), "app"),
    ];
    let cases: Vec<_> = scripts.iter().map(|(script, folder)| (script.as_str(), *folder)).collect();
    check(Some(REMOTE), false, &cases);
    check(None, false, &cases);
}

#[test]
fn a_project_is_still_found_after_a_stranger_has_taken_its_path() {
    let mut scratch = taught(None);
    assert!(!scratch.arrange("mv app app2; git init -q app").stops_npm_in("app"));
    assert!(scratch.stops_npm_in("app2"));
    assert!(scratch.arrange("mv app swap; mv app2 app; mv swap app2").stops_npm_in("app"));
    assert!(!scratch.stops_npm_in("app2"));
}

#[test]
fn a_copy_that_is_seen_first_does_not_take_a_moved_checkouts_project_away() {
    let mut scratch = taught(None);
    assert!(!scratch.arrange("cp -R app copy; mv app app2").stops_npm_in("copy"));
    assert!(scratch.stops_npm_in("app2"));
    scratch.arrange("cp -R app2 other; mkdir far; mv app2 far").stops_npm_in("other");
    assert!(scratch.stops_npm_in("far/app2"));
}

#[test]
fn a_new_clone_that_is_pointed_elsewhere_leaves_and_a_renamed_remote_does_not() {
    let mut scratch = taught(Some(REMOTE));
    scratch.arrange("cp -R app two; cp -R app three");
    assert!(scratch.stops_npm_in("two") && scratch.stops_npm_in("three"));
    assert!(!scratch.arrange("git -C two remote set-url origin host:acme/shop").stops_npm_in("two"));
    assert!(scratch.start("startup").notice().contains("until its remote changed"));

    scratch.arrange("for clone in app three; do git -C $clone remote set-url origin host:acme/renamed; done");
    assert!(scratch.stops_npm_in("three") && scratch.stops_npm_in("app"));
    // The old remote is a template by now.
    scratch.arrange(&format!("git clone -q app four; git -C four remote set-url origin {REMOTE}"));
    assert!(!scratch.stops_npm_in("four"));
}

#[test]
fn a_folder_outside_git_is_followed_through_a_rename_and_git_init() {
    let mut scratch = Scratch::new();
    scratch.arrange("mkdir -p notes/inner").enter("notes").ok(&["teach", "Use pnpm, not npm."]);
    if fs::metadata(&scratch.project).unwrap().created().is_err() {
        return;
    }
    assert!(scratch.arrange("mv notes diary").stops_npm_in("diary/inner"));
    assert!(!scratch.arrange("cp -R diary copy").stops_npm_in("copy"));
    assert!(scratch.arrange("git init -q diary").stops_npm_in("diary"));
    assert!(scratch.arrange("mv diary book").stops_npm_in("book"));
}

#[test]
fn reading_leaves_no_trace_and_credentials_are_never_stored() {
    let mut scratch = taught(Some("https://me:hunter2@github.com/acme/app"));
    let before = scratch.home_state();
    scratch.arrange("cp -R app two; find two/.git | sort > listing").enter("two");
    assert_eq!(scratch.facts(), [""; 0]);
    assert!(scratch.ok(&["project", "separate", "--dry-run"]).contains("a new project"));
    assert!(scratch.home_state() == before);
    assert!(scratch.stops_npm_in("two") && !scratch.stored_text().contains("hunter2"));
    scratch.arrange("find two/.git | sort | cmp - listing");
}

#[test]
fn a_passing_call_in_a_known_checkout_needs_neither_git_nor_the_register() {
    let mut scratch = taught(Some(REMOTE));
    assert!(scratch.arrange("cp -R app two").stops_npm_in("two"));
    let register = scratch.write(scratch.home.join(".twiceshy/checkouts.json"), "{");
    scratch.variables.push(("PATH", String::new()));
    assert!(scratch.stops_npm_in("two"));
    assert_eq!(scratch.read(register), "{");
}

#[test]
fn a_call_that_reaches_into_a_new_clone_is_judged_by_its_project() {
    let mut scratch = taught(Some(REMOTE));
    scratch.arrange("cp -R app two; git init -q blog").enter("blog");
    assert_eq!(scratch.shell("cd ../two && npm install").decision(), "deny");
    scratch.variables.push(("PATH", String::new()));
    assert_eq!(scratch.shell("cd ../two && npm ci").decision(), "deny");
}

#[test]
fn a_replay_reads_the_branches_of_a_checkout_that_has_moved() {
    let mut scratch = Scratch::new();
    // The reflog has to say which branch it was well before the call.
    scratch.variables.push(("GIT_COMMITTER_DATE", "2020-01-05T10:00:00Z".into()));
    scratch.commit();
    scratch.shell("yarn install");
    scratch.team_rule("no-yarn", "action: block\nbranches: [main]\nmatch:\n  - command: yarn");
    let broken = |scratch: &Scratch| {
        let replay = scratch.json(&["rule", "replay", "no-yarn"]);
        ["before", "after"].iter().map(|when| replay[when].as_array().unwrap().len()).sum::<usize>()
    };
    assert_eq!(broken(&scratch), 1);
    assert_eq!(broken(scratch.arrange("mv app app2").enter("app2")), 1);
}

#[test]
fn a_damaged_register_is_made_again() {
    let mut scratch = taught(Some(REMOTE));
    assert!(scratch.arrange("mv app app2").stops_npm_in("app2"));
    scratch.arrange("echo '{' > home/.twiceshy/checkouts.json; rm -r home/.twiceshy/checkout-links; cp -R app2 two");
    assert!(scratch.stops_npm_in("two") && scratch.stops_npm_in("app2"));
}

#[test]
fn hooks_that_race_in_new_clones_make_one_project() {
    let mut scratch = Scratch::new();
    scratch.commit();
    scratch.git(&["remote", "add", "origin", REMOTE]);
    let call = |folder: &str| {
        let mut call = bash("ls");
        (call["hook_event_name"], call["session_id"]) = ("PreToolUse".into(), folder.into());
        call["cwd"] = json!(scratch.beside(folder));
        format!("echo '{call}' | {} hook claude-code &\n", slashed(&scratch.binary))
    };
    let script = ["app", "two", "three"].map(call).concat().repeat(3);
    scratch.arrange(&format!("cp -R app two; cp -R app three\n{script}wait"));
    let projects = scratch.json(&["project", "list"]);
    assert_eq!(projects.as_array().unwrap().len(), 1, "{projects}");
    assert_eq!(projects[0]["checkouts"].as_array().unwrap().len(), 3);
}

#[test]
fn a_project_is_listed_at_a_checkout_that_is_left() {
    let mut scratch = taught(Some(REMOTE));
    assert!(scratch.arrange("cp -R app two").stops_npm_in("two"));
    let (app, two) = (scratch.beside("app"), scratch.beside("two"));
    assert_eq!(scratch.ok(&["project", "list"]), format!("{}\n  also {}\n", app.display(), two.display()));
    assert_eq!(scratch.arrange("rm -rf app").json(&["project", "list"])[0]["path"], json!(two));
}

#[test]
fn a_change_to_a_team_rule_is_undone_after_a_move() {
    let mut scratch = taught(None);
    scratch.team_rule("no-yarn", "action: block\nmatch:\n  - command: yarn");
    scratch.ok(&["rule", "disable", "no-yarn"]);
    scratch.arrange("mv app app2").enter("app2").ok(&["rule", "revert", "no-yarn"]);
    assert_eq!(scratch.shell("yarn").decision(), "deny");
    assert!(!scratch.beside("app").exists());
}

#[test]
fn a_run_belongs_to_the_clone_that_started_it() {
    let mut scratch = crate::flow::repository(r#""test -f PRD.md""#);
    scratch.start_run("Implementation) echo right > answer;;");
    scratch.arrange("git clone -q app two; mv app moved; git -C two remote set-url origin ../moved");
    scratch.enter("moved").start("startup");
    scratch.enter("two").ok(&["flow", "decide", "go"]);
    let refusal = scratch.fails(&["flow", "land", "--yes"]);
    assert!(refusal.contains(&format!("Land it from {}", scratch.beside("moved").display())), "{refusal}");
}

fn transcript(scratch: &Scratch, session: &str, folder: &str, words: &str) -> String {
    let (cwd, message) = (scratch.beside(folder), json!({ "content": words }));
    let line = json!({
        "type": "user", "sessionId": session, "uuid": session, "timestamp": "2020-01-05T10:00:00Z",
        "cwd": cwd, "message": message,
    });
    let file = scratch.write(scratch.beside("transcripts").join(format!("{session}.jsonl")), format!("{line}\n"));
    file.parent().unwrap().display().to_string()
}

fn quotes(corrections: Value) -> Vec<String> {
    let mut quotes = fields(&corrections, &["quote"]);
    quotes.sort();
    quotes
}

#[test]
fn transcripts_under_old_paths_and_other_clones_are_the_projects() {
    let mut scratch = taught(Some(REMOTE));
    scratch.arrange("mv app app2; cp -R app2 two; git init -q app");
    transcript(&scratch, "old", "app/src", "No, never use yarn.");
    let folder = transcript(&scratch, "clone", "two", "No, never force push.");
    scratch.enter("app2").ok(&["learn", &folder]);
    let learnt = quotes(scratch.json(&["correction", "list", "--here"]));
    assert!(
        ["No, never use yarn.", "No, never force push."].iter().all(|own| learnt.contains(&own.to_string())),
        "{learnt:?}"
    );
    assert_eq!(quotes(scratch.enter("app").json(&["correction", "list", "--here"])), [""; 0]);
}

#[test]
fn learning_from_two_clones_that_are_both_new_makes_one_project() {
    let mut scratch = Scratch::new();
    scratch.commit();
    scratch.arrange(&format!("git -C app remote add origin {REMOTE}; cp -R app two"));
    transcript(&scratch, "one", "app", "No, never use yarn.");
    scratch.ok(&["learn", &transcript(&scratch, "two", "two", "No, never force push.")]);
    assert_eq!(
        quotes(scratch.json(&["correction", "list", "--here"])),
        ["No, never force push.", "No, never use yarn."]
    );
}
