//! Sharing through git, packs, scopes and trust.

use std::path::Path;

use serde_json::json;

use crate::scratch::{Scratch, fields};
use crate::system::{slashed, symlink};

/// Two people, each with a home of their own, and a bare repository between them.
pub(crate) fn teammates() -> [Scratch; 2] {
    let pair = [Scratch::new(), Scratch::new()];
    let remote = pair[0].project.with_file_name("remote.git").display().to_string();
    pair[0].commit();
    pair[0].git(&["clone", "--quiet", "--bare", ".", &remote]);
    for member in &pair {
        member.git(&["remote", "add", "origin", &remote]);
        pull(member);
    }
    pair
}

pub(crate) fn pull(member: &Scratch) {
    member.git(&["pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main"]);
}

pub(crate) fn push(member: &Scratch) {
    member.git(&["push", "--quiet", "origin", "main"]);
}

#[test]
fn a_shared_rule_stops_a_teammates_agent_after_a_pull() {
    let [author, teammate] = teammates();
    author.shell("npm install");
    author.prompt("Ugh, my landlord is calling. Use pnpm, not npm.");
    teammate.prompt("hello");
    assert_eq!(teammate.shell("npm ci").decision(), "pass");
    let shared = author.json(&["rule", "share", "no-npm"]);
    assert!(!shared["text"].as_str().unwrap().contains("landlord"));
    assert_eq!(fields(&author.json(&["rule", "list", "--all"]), &["id", "scope"]), ["no-npm team"]);
    author.commit();
    push(&author);

    pull(&teammate);
    assert!(teammate.prompt("set it up").notice().contains("new: no-npm"));
    assert_eq!(teammate.shell("npm ci").decision(), "deny");
    assert_eq!(teammate.prompt("go on").notice(), "");

    author.ok(&["rule", "revert", "no-npm"]);
    assert_eq!(fields(&author.json(&["rule", "list", "--all"]), &["id", "scope"]), ["no-npm private"]);
}

#[test]
fn two_who_share_one_id_at_once_merge_and_the_twins_count_as_one() {
    let pair = teammates();
    for (member, words) in pair.iter().zip(["Use pnpm, not npm.", "Never use npm."]) {
        member.ok(&["teach", words]);
        member.ok(&["rule", "share", "no-npm"]);
        member.commit();
    }
    push(&pair[0]);
    pull(&pair[1]);
    assert_eq!((pair[1].rules().len(), pair[1].shell("npm ci").decision()), (1, "deny"));
    pair[1].prompt("allow no-npm");
    assert_eq!(pair[1].shell("npm ci").decision(), "pass");
    pair[1].team_rule("no-npm@ffffff", "action: block\nmatch:\n  - command: npx");
    assert_eq!(["npm ci", "npx a"].map(|line| pair[1].shell(line).decision().to_owned()), ["deny", "deny"]);
}

#[test]
fn a_secret_or_a_home_path_is_not_shared_and_escapes_are_neutralised() {
    let scratch = Scratch::teaching(&["Never use yarn."]);
    let file = scratch.json(&["rule", "list"])[0]["file"].as_str().unwrap().to_owned();
    let own = scratch.read(&file);
    for (more, cause) in [("See /Users/kim/notes.", "home directory"), ("token=ghp_1234567890abcdefghij", "a secret")] {
        scratch.write(&file, format!("{own}\n{more}\n"));
        assert!(scratch.fails(&["rule", "share", "no-yarn"]).contains(cause));
    }
    assert!(!scratch.project.join(".twiceshy").exists());
    scratch.write(&file, format!("{own}\nSee pages/home/index.\u{1b}[2J\n"));
    assert!(
        !(scratch.ok(&["rule", "share", "no-yarn"]) + &scratch.read(".twiceshy/rules/no-yarn.md")).contains('\u{1b}')
    );
}

fn rule(program: &str, more: &str) -> String {
    format!("---\naction: block\nmatch:\n  - command: {program}\n{more}\n---\nNo {program}.\n")
}

#[test]
fn a_pack_is_pinned_and_an_update_shows_its_effect_before_it_changes_anything() {
    let (source, scratch) = (Scratch::named("house-rules"), Scratch::new());
    source.write("rules/no-yarn.md", rule("yarn", "supersedes: ours"));
    source.write("rules/run.sh", "touch ran");
    source.commit();
    scratch.team_rule("ours", "action: block\nmatch:\n  - command: make");
    scratch.write(".twiceshy/config.toml", "# ours\n");
    scratch.shell("bun install");
    let url = format!("file://{}", slashed(&source.project));
    let first = scratch.json(&["pack", "add", &url])["packs"][0]["commit"].as_str().unwrap().to_owned();
    let config = scratch.read(".twiceshy/config.toml");
    assert!(config.contains("# ours") && config.contains(&first));
    assert_eq!(twiceshy_store::files::entries(&scratch.project.join(".twiceshy/packs/house-rules")).len(), 1);
    assert_eq!(
        ["yarn", "make", "bun i"].map(|command| scratch.shell(command).decision().to_owned()),
        ["deny", "deny", "pass"]
    );

    source.git(&["rm", "--quiet", "rules/no-yarn.md"]);
    source.write("rules/no-bun.md", rule("bun", ""));
    source.commit();
    let unasked = scratch.run(&["pack", "update"]);
    assert!(
        unasked.code == 2 && unasked.stdout.contains("+ No bun.") && unasked.stdout.contains("matched 2 of"),
        "{}",
        unasked.stdout
    );
    assert_eq!(scratch.read(".twiceshy/config.toml"), config);
    scratch.ok(&["pack", "update", "--yes"]);
    assert_eq!(scratch.rules(), ["ours block", "no-bun block"]);

    symlink("/etc/passwd", source.project.join("rules/link.md")).unwrap();
    source.commit();
    assert!(scratch.fails(&["pack", "update", "--yes"]).contains("link.md is a link"));
    assert!(
        scratch
            .fails(&["pack", "add", &format!("ext::touch {}/ran", scratch.project.display())])
            .contains("not allowed")
    );
    scratch.ok(&["pack", "remove", "house-rules"]);
    assert_eq!(scratch.rules(), ["ours block"]);
    scratch.write(".twiceshy/config.toml", format!("[packs.\"../../out\"]\nurl = \"{url}\"\ncommit = \"{first}\"\n"));
    assert!(scratch.fails(&["pack", "update", "--yes"]).contains("cannot be a pack's name"));
}

#[test]
fn the_narrower_scope_wins_a_conflict_and_explain_says_so() {
    let scratch = Scratch::new();
    let global = |id: &str, text: String| {
        drop(scratch.write(scratch.home.join(Path::new(".twiceshy/rules").join(format!("{id}.md"))), text))
    };
    let explain = |command: &str, agent: &str| scratch.json(&["explain", command, "--agent", agent]);
    global("no-npm", rule("npm", "instead: pnpm"));
    global("no-pnpm", rule("pnpm", "instead: npm\nagents: codex"));
    assert_eq!(["claude-code", "codex"].map(|agent| explain("npm ci", agent)["decision"].clone()), ["deny", "pass"]);
    assert_eq!(explain("npm ci", "codex")["set_aside"][0]["why"], "the global rule no-pnpm wins over it");
    assert_eq!(explain("pnpm i", "gemini")["set_aside"][0]["why"], "it is only for codex");

    scratch.write(".twiceshy/rules/ours.md", rule("pnpm", "instead: npm"));
    assert_eq!(
        explain("npm ci", "claude-code")["set_aside"],
        json!([{ "rule": "no-npm", "scope": "global", "why": "the team rule ours wins over it" }])
    );
    scratch.ok(&["teach", "Never use make.", "--agent", "gemini"]);
    assert_eq!(["gemini", "codex"].map(|agent| explain("make", agent)["decision"].clone()), ["deny", "pass"]);
}

#[test]
fn trust_ends_when_a_command_changes() {
    let scratch = Scratch::new();
    scratch.write(".twiceshy/config.toml", "[plugins]\ninstall = [\"a@b\"]\n");
    assert!(scratch.fails(&["plugins", "install"]).contains("twiceshy trust"));
    assert!(scratch.fails(&["trust"]).contains("--yes"));
    assert_eq!(scratch.json(&["trust", "--yes"])["trusted"], true);
    scratch.write(".twiceshy/config.toml", "[plugins]\ninstall = [\"a@b\", \"c@d\"]\n");
    assert!(scratch.fails(&["plugins", "install"]).contains("changed since"));
}

#[test]
fn a_packs_rule_has_a_name_of_its_own_beside_the_teams() {
    let (source, scratch) = (Scratch::named("house-rules"), Scratch::new());
    source.write("rules/no-yarn.md", rule("yarn", ""));
    source.commit();
    scratch.ok(&["pack", "add", &format!("file://{}", slashed(&source.project))]);
    scratch.team_rule("no-yarn", "action: warn\nmatch:\n  - command: yarn");
    assert!(scratch.fails(&["allow", "pack:no-yarn"]).contains("stops nothing"));
    assert!(scratch.fails(&["pack", "update", "nope"]).contains("It has: house-rules"));

    scratch.ok(&["rule", "disable", "no-yarn"]);
    assert!(scratch.ok(&["pack", "remove", "house-rules"]).contains("rule revert pack:no-yarn"));
    scratch.ok(&["rule", "revert", "pack:no-yarn"]);
    assert!(scratch.read(".twiceshy/config.toml").contains("house-rules"));
    assert_eq!(scratch.shell("yarn").decision(), "pass", "the team's copy is still switched off");
}

#[test]
fn a_prompt_may_allow_a_rule_by_its_scope_and_id() {
    let scratch = Scratch::new();
    scratch.team_rule("no-yarn", "action: block\nmatch:\n  - command: yarn");
    scratch.prompt("allow global:no-yarn");
    assert_eq!(scratch.shell("yarn").decision(), "deny");
    scratch.prompt("allow team:no-yarn");
    assert_eq!(scratch.shell("yarn").decision(), "pass");
}

#[test]
fn removing_a_starter_pack_here_leaves_the_global_copy() {
    let scratch = Scratch::new();
    scratch.ok(&["pack", "add", "node"]);
    scratch.ok(&["pack", "add", "node", "--global"]);
    assert!(!scratch.ok(&["pack", "remove", "node"]).contains("all your projects"));
    assert!(scratch.ok(&["pack", "remove", "node"]).contains("all your projects"));
}
