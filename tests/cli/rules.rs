use crate::scratch::Scratch;
use crate::system::slashed;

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
    scratch.variables.push(("EDITOR", "sed -i.old s/block/ask/".into()));
    scratch.ok(&["rule", "edit", "no-npm"]);
    assert_eq!(scratch.shell("npm i").decision(), "ask");
    scratch.variables.push(("VISUAL", "sed -i.old s/ask/nonsense/".into()));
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
    assert!(scratch.ok(&["adopt", "CLAUDE.md", "--yes"]).contains("Left for a model: "));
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

#[test]
fn a_later_language_replaces_an_earlier_one() {
    let scratch = Scratch::teaching(&["Always reply in English.", "Always write commit messages in English."]);
    scratch.ok(&["teach", "Always reply in Chinese."]);
    assert_eq!(scratch.stop("已修复购物车金额的取整问题。").decision(), "pass");
    assert_eq!(scratch.shell("git commit -m 修复购物车金额的取整问题").decision(), "deny");
}

#[test]
fn a_moment_beside_a_check_is_refused_and_a_stored_one_still_holds() {
    let mut scratch = Scratch::teaching(&["Never use yarn."]);
    let file = scratch.team_rule("no-npm", "action: block\nmatch: [{ command: npm }]\nbefore: commit");
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    let cause = "has no effect beside `match`";
    assert!(scratch.run(&["rule", "test"]).stdout.contains(cause) && scratch.run(&["doctor"]).stdout.contains(cause));
    scratch.variables.push(("EDITOR", format!("cp {}", slashed(&file))));
    assert!(scratch.fails(&["rule", "edit", "no-yarn"]).contains(cause));
    let check = "{match: [{command: bun}], after: push, examples: {stop: [bun install], pass: [ls]}}";
    assert!(scratch.fails(&["correction", "add", "Never use bun.", "--check", check]).contains(cause));
}
