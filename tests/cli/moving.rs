//! `export` and `import twiceshy`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};

/// A machine with a clone of `repository`.
fn machine(folder: &str, repository: &str) -> Scratch {
    let scratch = Scratch::named(folder);
    scratch.git(&["remote", "add", "origin", &format!("https://example.com/acme/{repository}.git")]);
    scratch
}

fn export(scratch: &Scratch, flags: &[&str]) -> String {
    let written = scratch.json(&[&["export", "../mine.json", "--force"], flags].concat());
    written["file"].as_str().unwrap().to_owned()
}

fn rules(scratch: &Scratch) -> Vec<String> {
    let mut rules = fields(&scratch.json(&["rule", "list", "--all"]), &["scope", "id", "action"]);
    rules.sort();
    rules
}

fn facts(scratch: &Scratch) -> Vec<String> {
    fields(&scratch.json(&["memory", "list"]), &["scope", "key", "text"])
}

fn private_rule(scratch: &Scratch, id: &str, text: &str) {
    let listed = scratch.json(&["rule", "list"]);
    let file = listed.as_array().unwrap().iter().find(|rule| rule["scope"] == "private").unwrap()["file"].as_str();
    scratch.write(PathBuf::from(file.unwrap()).with_file_name(format!("{id}.md")), text);
}

fn file_with(scratch: &Scratch, rules: &Value) -> String {
    let project = json!({ "name": "app", "repository": null, "rules": rules });
    let bundle = json!({ "format": "twiceshy-export", "version": 1, "projects": [project] });
    scratch.write("../theirs.json", bundle.to_string()).display().to_string()
}

#[test]
fn rules_and_facts_arrive_as_they_were_and_a_second_import_changes_nothing() {
    let (old, new) = (machine("app", "shop"), machine("shop", "shop"));
    old.prompt("Never push to main, it cost me my last job.");
    old.ok(&["teach", "Never use yarn."]);
    old.ok(&["rule", "disable", "no-yarn"]);
    old.ok(&["teach", "--global", "Never use sudo."]);
    let probation = "probation: { blocks: [command: go get -u] }";
    private_rule(
        &old,
        "go",
        &format!(
            "---\naction: warn\nmatch: [command: go get]\n{probation}\n---\nNo go get.\n\n\
            token=ghp_1234567890abcdefghij\n"
        ),
    );
    old.team_rule("teams", "action: block\nmatch: [command: bun]");
    old.ok(&["memory", "add", "The staging database is called orion.", "--key", "staging"]);
    old.write(old.home.join(".twiceshy/memory.md"), "# Me\nI read Chinese.\n");
    let file = export(&old, &[]);
    let text = old.read(&file);
    assert_eq!(["last job", "ghp_123", "bun", old.home.to_str().unwrap()].map(|own| text.contains(own)), [false; 4]);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&std::fs::metadata(&file).unwrap().permissions()) & 0o777,
        0o600
    );
    assert!(old.fails(&["export", &file]).contains("--force"));

    assert!(new.ok(&["import", "twiceshy", &file, "--dry-run"]).contains("4 new rules and 2 new facts"));
    assert!(!new.home.join(".twiceshy").exists());
    new.ok(&["import", "twiceshy", &file]);
    assert_eq!(rules(&new), rules(&old)[..4]);
    assert_eq!(new.json(&["memory", "list"]), old.json(&["memory", "list"]));
    let decisions =
        ["git push origin main", "sudo ls", "yarn", "go get -u x"].map(|line| new.shell(line).decision().to_owned());
    assert_eq!(decisions, ["deny", "deny", "pass", "deny"]);
    assert!(new.ok(&["rule", "show", "go"]).contains("probation"));

    let again = new.json(&["import", "twiceshy", &file]);
    assert_eq!(again, json!({ "rules": [], "facts": [], "kept": [], "known": 6, "skipped": [] }));
    new.ok(&["rule", "revert", "no-sudo"]);
    assert_eq!(rules(&new), [""; 0]);

    new.ok(&["import", "twiceshy", &export(&old, &["--with-quotes"])]);
    assert!(new.ok(&["correction", "list"]).contains("last job"));
}

#[test]
fn a_remark_in_advice_is_a_quote_and_its_rule_still_knows_itself() {
    let scratch = Scratch::teaching(&["Always write the test first, my boss yelled at me."]);
    let file = export(&scratch, &[]);
    assert!(scratch.read(&file).contains("\"Always write the test first.\""));
    assert_eq!(scratch.json(&["import", "twiceshy", &file])["known"], 1);
    assert!(scratch.read(export(&scratch, &["--with-quotes"])).contains("my boss"));
}

#[test]
fn both_sides_of_a_clash_stay_and_what_was_here_still_holds() {
    let (old, new) = (machine("app", "shop"), machine("app", "shop"));
    for (scratch, choice, database) in [(&old, "Use npm, not pnpm.", "orion"), (&new, "Use pnpm, not npm.", "lyra")] {
        scratch.ok(&["teach", choice]);
        scratch.ok(&["teach", "Never use yarn."]);
        private_rule(scratch, "style", &format!("Name things after {database}."));
        scratch.ok(&["memory", "add", &format!("The database is called {database}."), "--key", "database"]);
    }
    old.ok(&["rule", "disable", "no-yarn"]);
    let file = export(&old, &[]);
    let plan = new.ok(&["import", "twiceshy", &file]);
    for said in [
        "contradicts the private rule no-npm",
        "Another rule has the id style",
        "Kept no-yarn",
        "database says something else",
    ] {
        assert!(plan.contains(said), "{plan}");
    }
    assert_eq!(new.rules(), ["no-npm block", "no-yarn block", "style-2 suggest", "style suggest"]);
    assert!(rules(&new).contains(&"private no-pnpm block".to_owned()));
    assert_eq!(
        facts(&new),
        ["private database The database is called lyra.", "private database-2 The database is called orion."]
    );
    new.ok(&["memory", "forget", "database-2"]);
    assert!(new.ok(&["import", "twiceshy", &file]).contains("0 new rules and 0 new facts"));
}

#[test]
fn each_project_goes_to_its_own_repository() {
    let (mut old, mut new) = (machine("app", "shop"), machine("blog", "blog"));
    old.ok(&["teach", "Never use yarn."]);
    old.ok(&["teach", "--global", "Never use sudo."]);
    private_rule(&old, "no-sudo", "---\naction: warn\nmatch: [command: sudo]\n---\nMind sudo.\n");
    old.cwd = old.write("../site/README.md", "").with_file_name("");
    old.git(&["init", "--quiet"]);
    old.git(&["remote", "add", "origin", "git@example.com:acme/blog.git"]);
    old.ok(&["teach", "Never use bun."]);
    assert!(!old.read(export(&old, &[])).contains("shop"));
    let file = export(&old, &["--all-projects"]);

    assert!(new.ok(&["import", "twiceshy", &file]).contains("Left out the project app (example.com/acme/shop)"));
    assert_eq!(rules(&new), ["global no-sudo block", "private no-bun block"]);
    assert!(new.fails(&["import", "twiceshy", &file, "--here"]).contains("--here=NAME"));
    new.cwd = new.write("../fork/README.md", "").with_file_name("");
    new.git(&["init", "--quiet"]);
    new.ok(&["import", "twiceshy", &file, "--here=app"]);
    assert_eq!(new.rules(), ["no-sudo warn", "no-yarn block"]);
}

#[test]
fn a_file_cannot_loosen_a_rule_or_write_outside_the_rules() {
    let scratch = Scratch::teaching(&["Never use yarn."]);
    scratch.ok(&["teach", "--global", "Never use sudo."]);
    scratch.team_rule("no-bun", "action: warn\nmatch: [command: bun]");
    let rule =
        |id: &str, settings: &str| json!({ "id": id, "file": ["---", settings, "---", format!("Text of {id}.")] });
    let mut all = vec![
        rule("no-sudo", "enabled: false"),
        rule("NO-YARN", "action: passive"),
        rule("no-bun@abcdef", "enabled: false"),
        rule("boss", "supersedes: [no-sudo, no-yarn, no-bun]"),
        rule("quoted", "\"supersedes\": no-yarn"),
        rule("broken", "action: blok"),
        rule("huge", &format!("# {}", "x".repeat(300_000))),
    ];
    all.extend(["../../../escaped", "/tmp/escaped", r"..\escaped", ".hidden", "", "readme"].map(|id| rule(id, "")));
    let file = file_with(&scratch, &json!(all));
    assert_eq!(scratch.shell(&format!("twiceshy import twiceshy {file}")).decision(), "ask");
    assert_eq!(scratch.shell("twiceshy export /tmp/all.json --all-projects").decision(), "ask");
    assert_eq!(scratch.json(&["import", "twiceshy", &file])["skipped"].as_array().unwrap().len(), 8);
    assert_eq!(["sudo ls", "yarn", "bun i"].map(|line| scratch.shell(line).decision().to_owned()), ["deny"; 3]);
    assert!(!format!("{:?}", scratch.stored_files()).contains("escaped"));
    assert!(scratch.fails(&["export", ".twiceshy/rules/no-bun.md", "--force"]).contains("twiceshy's own files"));
}

#[test]
fn a_file_that_cannot_be_read_is_refused_by_its_cause() {
    let scratch = Scratch::new();
    for (text, cause) in [
        (r#"{"format": "twiceshy-export", "version": 2, "projects": 1}"#, "newer than this twiceshy"),
        (r#"{"format": "twiceshy-export", "version": 1, "projects": 1}"#, "line 1 column"),
        (r#"{"format": "other", "version": 1}"#, "not an export of twiceshy"),
        ("", "not an export of twiceshy"),
        (&" ".repeat(33 << 20), "at most 32 MiB"),
    ] {
        let file = scratch.write("../theirs.json", text);
        assert!(scratch.fails(&["import", "twiceshy", file.to_str().unwrap()]).contains(cause), "{cause}");
    }
    assert!(scratch.fails(&["import", "twiceshy"]).contains("<PATH>"));
}
