use crate::scratch::Scratch;

#[test]
fn a_lesson_is_never_stored_twice_and_a_repeated_warning_blocks() {
    let scratch = Scratch::new();
    scratch.prompt("don't use git add -A");
    assert_eq!(scratch.rules(), ["no-git-add-a warn"]);
    assert!(scratch.prompt("don't run `git add .`").notice().contains("Strengthened"));
    assert!(scratch.ok(&["teach", "不要用 git add --all"]).contains("Already known"));
    assert_eq!(scratch.rules(), ["no-git-add-a block"]);
}

#[test]
fn a_change_of_mind_replaces_the_old_rule_and_can_be_undone() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm.", "Use yarn, not pnpm."]);
    let verdicts = || ["npm i", "pnpm i", "yarn"].map(|command| scratch.shell(command).decision().to_owned());
    assert_eq!(verdicts(), ["deny", "deny", "pass"]);
    scratch.ok(&["rule", "revert", "no-pnpm"]);
    assert_eq!(verdicts(), ["deny", "pass", "pass"]);
    scratch.ok(&["teach", "Use npm, not pnpm."]);
    assert_eq!(verdicts(), ["pass", "deny", "pass"]);
}

#[test]
fn the_narrower_scope_wins_but_not_over_a_teams_block() {
    let mut scratch = Scratch::teaching(&["Use pnpm, not npm, everywhere.", "Use npm, not pnpm."]);
    assert_eq!(scratch.rules(), ["no-pnpm block"]);
    scratch.team_rule("team", "action: block\nmatch: [{ command: rg }]");

    let private = scratch.json(&["rule", "show", "no-pnpm"])["file"].as_str().unwrap().replace("no-pnpm", "mine");
    scratch.write(private, "---\nsupersedes: team\n---\nrg is fine.");
    let answer = scratch.shell("rg a");
    assert!(answer.decision() == "deny" && answer.notice().contains("cannot switch off"));

    scratch.cwd = scratch.write("../other/.git/HEAD", "").ancestors().nth(2).unwrap().into();
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn rules_are_switched_and_edited() {
    let mut scratch = Scratch::teaching(&["Never use npm."]);
    scratch.ok(&["rule", "disable", "no-npm"]);
    assert_eq!(scratch.shell("npm i").decision(), "pass");
    scratch.ok(&["rule", "enable", "no-npm"]);
    scratch.variables.push(("EDITOR", "perl -pi -e s/block/ask/".into()));
    scratch.ok(&["rule", "edit", "no-npm"]);
    assert_eq!(scratch.shell("npm i").decision(), "ask");
    scratch.variables.push(("VISUAL", "perl -pi -e s/ask/nonsense/".into()));
    assert!(scratch.fails(&["rule", "edit", "no-npm"]).contains("line 2"));
    assert_eq!(scratch.rules(), ["no-npm ask"]);
    assert_eq!(scratch.json(&["rule", "history", "no-npm"]).as_array().unwrap().len(), 4);
}

#[test]
fn terminal_escapes_in_a_rule_stay_text() {
    let scratch = Scratch::new();
    scratch.write(".twiceshy/rules/a.md", "---\naction: block\nmatch: [{ command: npm }]\n---\nNo \x1b[2Jnpm.");
    let shown = [
        scratch.ok(&["rule", "list"]),
        scratch.ok(&["rule", "show", "a"]),
        scratch.ok(&["explain", "npm"]),
        scratch.shell("npm").notice().into(),
    ];
    assert!(shown.iter().all(|text| text.contains("[2Jnpm") && !text.contains('\x1b')));
}

#[test]
fn adopt_leaves_the_file_alone_and_follows_it() {
    let scratch = Scratch::new();
    let text = "# Rules\n\n- Never use npm.\n- Write clearly.\n";
    let file = scratch.write("CLAUDE.md", text);
    assert!(scratch.ok(&["adopt", "CLAUDE.md", "--yes"]).contains("Write clearly."));
    scratch.ok(&["adopt", "--yes"]);
    assert_eq!(
        (scratch.rules(), std::fs::read_to_string(file).unwrap().as_str()),
        (vec!["no-npm block".to_owned()], text)
    );

    scratch.write("CLAUDE.md", text.replace("npm", "yarn"));
    assert!(scratch.hook("SessionStart", serde_json::json!({})).notice().contains("has changed"));
    scratch.ok(&["adopt", "--yes"]);
    assert_eq!(scratch.rules(), ["no-yarn block"]);
}
