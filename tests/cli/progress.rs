use serde_json::json;

use crate::scratch::{Scratch, bash, fields};

#[test]
fn weights_are_configurable_and_odd_conversations_still_score() {
    let scratch = Scratch::new();
    scratch.hook("SessionStart", json!({}));
    assert_eq!(fields(&scratch.json(&["stats"])["sessions"], &["id", "score"]), ["first 100"]);
    scratch.shell("ls");
    scratch.shell("pwd");
    scratch.shell("id");
    scratch.failing_shell("make", "Exit code 1");
    scratch.hook("PostToolUseFailure", bash("make"));
    scratch.write("../home/.twiceshy/config.toml", "[score]\nerrors = 1\nretries = 0\ncorrections = 0\nmisuse = 0\n");
    assert_eq!(scratch.json(&["stats"])["sessions"][0]["score"], 50);
    scratch.write("../home/.twiceshy/config.toml", "[patterns]\n\nretries = \"many\"\n");
    assert!(scratch.fails(&["stats"]).contains("config.toml:3: expected a whole number"));
}

#[test]
fn only_a_related_call_counts_as_heeding_and_trying_a_rule_never_counts() {
    let mut scratch = Scratch::teaching(&["Never force push."]);
    for (session, next) in [("a", "git status"), ("b", "git push --force-with-lease")] {
        scratch.session = session.into();
        ["git push -f", "git push --force", next].iter().for_each(|command| drop(scratch.shell(command)));
    }
    [&["explain", "git push -f"][..], &["rule", "test"], &["rule", "replay", "no-force-push"], &["verify"], &["demo"]]
        .iter()
        .for_each(|arguments| drop(scratch.ok(arguments)));
    assert_eq!(
        scratch.json(&["rule", "show", "no-force-push"])["outcomes"],
        json!({ "heeded": 1, "overridden": 0, "allowed": 0, "wrong": 0, "missed": 0, "unknown": 1 })
    );
}

#[test]
fn a_false_block_becomes_an_example_and_a_narrower_rule() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    scratch.shell("npm view zod");
    scratch.ok(&["allow", "--wrong"]);
    assert_eq!(scratch.shell("npm view zod").decision(), "pass");
    assert_eq!(scratch.run(&["verify"]).code, 1);
    scratch.ok(&["review", "--accept", "1"]);
    assert_eq!([scratch.shell("npm view react").decision(), scratch.shell("npm ci").decision()], ["pass", "deny"]);
    assert_eq!(scratch.json(&["verify"])["correct_stops"], 1.0);
}

#[test]
fn a_check_that_missed_gains_the_call_as_an_example() {
    let mut scratch = Scratch::new();
    scratch.prompt("Never use npm.");
    scratch.session = "later".into();
    scratch.shell("make deps");
    scratch.prompt("I said never use npm!");
    assert_eq!(scratch.json(&["rule", "show", "no-npm"])["examples"]["stop"], json!(["npm install", "make deps"]));
}

#[test]
fn a_shared_rule_keeps_its_conversations_before_and_after() {
    for scope in [&[][..], &["--global"]] {
        let mut scratch = Scratch::new();
        for number in 0..4 {
            if number == 2 {
                scratch.ok(&[&["teach", "Never use npm."], scope].concat());
            }
            scratch.session = number.to_string();
            scratch.shell("npm ci");
        }
        let effect = || scratch.json(&["rule", "show", "no-npm"])["effect"].clone();
        let own = effect();
        assert_eq!(own["after"]["opportunities"], 2, "{own}");
        scratch.ok(&["rule", "share", "no-npm", "--yes"]);
        assert_eq!(effect(), own);
    }
}

#[test]
fn a_rule_that_changed_nothing_is_reverted_only_if_that_is_switched_on() {
    let mut scratch = Scratch::new();
    for number in 0..13 {
        if number == 3 {
            scratch.ok(&["teach", "Never use npm."]);
            scratch.ok(&["rule", "edit", "no-npm", "--action", "suggest"]);
        }
        assert!(number < 4 || fields(&scratch.json(&["stats"])["effects"], &["judgement"]) == ["too early to tell"]);
        scratch.session = number.to_string();
        scratch.shell("npm ci");
    }
    assert_eq!(
        (fields(&scratch.json(&["stats"])["effects"], &["judgement", "score"]), scratch.rules().len()),
        (vec!["flagged 0".to_owned()], 1)
    );
    scratch.write("../home/.twiceshy/config.toml", "[effects]\nauto_revert = true");
    scratch.shell("ls");
    scratch.ok(&["stats"]);
    assert!(scratch.rules().is_empty());
}

#[test]
fn one_release_done_three_times_gives_one_skill_with_the_version_as_its_variable() {
    let mut scratch = Scratch::new();
    let token = ["ghp", "_a1B2c3D4e5F6g7H8i9J0"].concat();
    for version in ["1.2.0", "1.3.0", "2.0.1"] {
        scratch.session = version.replace('.', "-");
        scratch.prompt(&format!("Release version {version}"));
        scratch.shell("git status");
        scratch.agent_edits("Cargo.toml", "version", &format!("version {version}"));
        scratch.failing_shell("cargo release", "Exit code 101\nno such command in /home/sam/.cargo");
        for command in [
            "cargo test".to_owned(),
            format!("git commit -am \"Release {version}\""),
            format!("git tag v{version}"),
            format!("GH_TOKEN={token} /home/sam/bin/publish"),
        ] {
            scratch.shell(&command);
        }
    }
    assert_eq!(fields(&scratch.json(&["skill", "list"]), &["name", "state"]), ["release-version proposed"]);
    scratch.ok(&["init", "--agent", "claude-code", "--yes"]);
    scratch.ok(&["skill", "accept", "release-version"]);
    let file = scratch.home.join(".claude/skills/release-version/SKILL.md");
    let text = std::fs::read_to_string(&file).unwrap();
    for part in [
        "name: release-version\n",
        "`<version>`, such as `2.0.1`",
        "3. Run `git commit -am \"Release <version>\"`.\n4. Run `git tag v<version>`.",
        "`cargo release` failed",
        "`cargo test` succeeds",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert!(
        ![token.as_str(), "/home/sam", "git status", "value-"].iter().any(|left_out| text.contains(left_out)),
        "{text}"
    );

    for session in ["d", "e"] {
        scratch.session = session.into();
        scratch.call(json!({ "tool_name": "Skill", "tool_input": { "skill": "release-version" } }));
        scratch.shell("cargo test");
        scratch.prompt("you forgot the slow suite again");
    }
    assert_eq!(scratch.json(&["skill", "list"])[0]["uses"], 2);
    let coached = scratch.ok(&["coach"]) + &scratch.ok(&["correction", "list"]);
    // The first proposal is about the command that failed.
    let reviewed = scratch.run_with(&["review"], b"r\na\n");
    assert!(std::fs::read_to_string(&file).unwrap().contains("slow suite"), "{coached} {}", reviewed.stdout);
    assert!(scratch.rules().is_empty());

    let history = rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap();
    history.execute_batch("UPDATE skills SET active_at = 0; DELETE FROM skill_uses").unwrap();
    scratch.session = "much-later".into();
    scratch.shell("ls");
    assert_eq!(scratch.json(&["skill", "list"])[0]["state"], "archived");
    assert!(!file.exists() && scratch.ok(&["skill", "show", "release-version"]).contains("slow suite"));
    scratch.write(&file, "my own");
    assert!(scratch.fails(&["skill", "accept", "release-version"]).contains("of your own"));
}

#[test]
fn a_lesson_from_two_listed_projects_is_proposed_for_all() {
    let mut scratch = Scratch::teaching(&["Never use npm.", "Never use yarn."]);
    scratch.cwd = scratch.write("../other/.git/HEAD", "").ancestors().nth(2).unwrap().into();
    scratch.ok(&["teach", "不要用 npm"]);
    scratch.ok(&["project", "remove"]);
    assert_eq!(
        (
            scratch.json(&["project", "list"]).as_array().unwrap().len(),
            &scratch.json(&["coach", "--global"])["proposals"]
        ),
        (1, &json!([]))
    );
    scratch.ok(&["project", "add"]);
    assert_eq!(
        fields(&scratch.json(&["coach", "--global"])["proposals"], &["text", "scope"]),
        ["Never use npm. global"]
    );
    scratch.ok(&["review", "--accept", "1"]);
    scratch.cwd = scratch.home.clone();
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
}

#[test]
fn a_replay_says_which_matches_the_effect_leaves_out() {
    let scratch = Scratch::new();
    scratch.prompt("Run npm install for me.");
    scratch.shell("npm install");
    scratch.stop("Done.");
    scratch.ok(&["learn"]);
    scratch.team_rule("no-npm", "action: block\nmatch:\n  - command: { program: npm }");
    let replayed = scratch.ok(&["rule", "replay", "no-npm"]);
    assert!(replayed.contains("Of 2 past calls and replies"), "{replayed}");
    assert!(replayed.contains("leaves out 1 of them") && replayed.contains("1  you asked for it"), "{replayed}");
    let effects = scratch.ok(&["stats", "effects"]);
    assert!(effects.contains("in 0 of 1 conversations before") && effects.contains("rule replay"), "{effects}");
    assert_eq!(scratch.json(&["stats", "effects"]), scratch.json(&["stats"]), "JSON always has every section");
}
