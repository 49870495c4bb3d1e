//! What is stored: that it opens, that a newer format is refused, and that it does not grow for ever.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;
use twiceshy_store::files::entries;

use crate::scratch::{Scratch, data, eventually, fields};
use crate::system::in_json;

/// The home in `tests/data/homes/NAME`, as its own project's. It was written in `/tmp/formats`, and is never edited.
pub(crate) fn restored(name: &str) -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    let home = scratch.home.join(".twiceshy");
    assert!(scratch.command("cp").arg("-R").arg(data("homes").join(name)).arg(&home).status().unwrap().success());
    let place = twiceshy_store::Home { folder: home.clone(), user: None };
    let (old, project) =
        (entries(&home.join("projects")).remove(0), twiceshy_store::Project::find(&place, &scratch.project, None));
    fs::rename(&old, &project.folder).unwrap();
    let moved = |text: String| text.replace("/tmp/formats/app", scratch.project.to_str().unwrap());
    let journal = scratch.read(project.folder.join("rule-changes.jsonl"));
    let stored = format!("/tmp/formats/home/.twiceshy/projects/{}", old.file_name().unwrap().display());
    scratch.write(project.folder.join("rule-changes.jsonl"), journal.replace(&stored, &in_json(&project.folder)));
    scratch.write(project.folder.join("root"), moved(scratch.read(project.folder.join("root"))));
    let db = rusqlite::Connection::open(home.join("history.db")).unwrap();
    for table in ["sessions", "corrections", "proposals", "outcomes", "skills"] {
        db.execute(&format!("UPDATE {table} SET project = ?"), [&project.id]).unwrap();
    }
    for (table, column) in [("cursors", "path"), ("chunks", "source")] {
        let update = format!("UPDATE {table} SET {column} = replace(replace({column}, ?, ?), '/', ?)");
        db.execute(&update, [&stored, project.folder.to_str().unwrap(), std::path::MAIN_SEPARATOR_STR]).unwrap();
    }
    (scratch, project.folder)
}

#[test]
fn a_home_in_the_first_formats_opens_whole() {
    let (scratch, _) = restored("1");
    assert_eq!(scratch.rules(), ["no-npm block", "no-force-push block"]);
    assert_eq!(fields(&scratch.json(&["stats"])["sessions"], &["id", "score"]), ["tuesday 100", "monday 90"]);
    assert_eq!(
        fields(&scratch.json(&["correction", "list"]), &["quote", "rule", "recurrence"]),
        ["No, use pnpm, not npm. no-npm 1"]
    );
    assert_eq!(scratch.json(&["rule", "show", "no-npm"])["outcomes"]["heeded"], 1);
    assert_eq!(fields(&scratch.json(&["review"])["proposals"], &["text"]), ["Never use yarn."]);
    assert_eq!(
        fields(&scratch.json(&["memory", "list"]), &["text"]),
        ["I am a backend engineer.", "The staging database is called orion."]
    );
    assert!(scratch.ok(&["search", "lodash"]).contains("Add lodash."));
    assert_eq!(scratch.json(&["flow", "skills", "preferences"])["defaults"], json!({ "TechnicalDesign": ["plan"] }));
    assert_eq!(
        fields(&json!([scratch.json(&["flow", "replay"]), scratch.json(&["flow", "status"])]), &["state"]),
        ["done", "done"]
    );
    assert_eq!(scratch.json(&["update"])["failures"], 1);
    scratch.ok(&["rule", "revert", "no-bun"]);
    assert_eq!(
        ["npm ci", "bun install", "pnpm install"].map(|line| scratch.shell(line).decision().to_owned()),
        ["deny", "deny", "pass"]
    );
}

#[test]
fn a_home_in_the_second_formats_opens_whole() {
    let (scratch, _) = restored("2");
    assert_eq!(scratch.rules(), ["no-npm block", "no-force-push block"]);
    let mut scores = fields(&scratch.json(&["stats"])["sessions"], &["id", "score"]);
    scores.sort();
    assert_eq!(scores, ["friday 100", "monday 90", "thursday 100", "tuesday 100", "wednesday 100"]);
    assert_eq!(fields(&scratch.json(&["correction", "list"]), &["quote", "rule"]), ["No, use pnpm, not npm. no-npm"]);
    assert_eq!(fields(&scratch.json(&["skill", "list"]), &["name"]), ["run-pnpm-publish"]);
    // The job is open only as long as the project has its line.
    scratch.write("CLAUDE.md", "- Keep the handlers thin, and put the logic into services.\n");
    let jobs = scratch.ok(&["job", "list"]);
    assert!(jobs.contains("1 line of CLAUDE.md"), "{jobs}");
    assert!(scratch.ok(&["search", "lodash"]).contains("Add lodash."));
    assert!(scratch.ok(&["flow", "list"]).contains("landed"));
    assert_eq!(scratch.json(&["flow", "replay"])["differences"], json!([]));

    let facts = || fields(&scratch.json(&["memory", "list"]), &["text"]);
    assert_eq!(facts(), ["I am a backend engineer.", "The staging database is called orion."]);
    scratch.ok(&["memory", "restore", "staging"]);
    assert_eq!(facts()[1], "The staging database is called vega.");
    scratch.ok(&["rule", "revert", "no-bun"]);
    assert_eq!(
        ["npm ci", "bun install", "pnpm install"].map(|line| scratch.shell(line).decision().to_owned()),
        ["deny", "deny", "pass"]
    );
}

#[test]
fn each_newer_format_is_refused_by_name_and_left_as_it_is() {
    let newer =
        |text: String| text.replace("\"version\":1", "\"version\":2").replace("\"version\": 1", "\"version\": 2");
    let (scratch, project) = restored("1");
    let (home, log) = (scratch.home.join(".twiceshy"), project.join("log/codex.new.jsonl"));
    let journal = entries(&project.join("flow"))[0].join("journal.jsonl");
    let stated = |file: PathBuf| (newer(scratch.read(&file)), file);
    let cases: [((String, PathBuf), &[&str]); 9] = [
        (("3\n".into(), home.join("format")), &["rule", "list"]),
        (("version = 2\nnew_key = 1\n".into(), home.join("config.toml")), &["stats"]),
        (("version = 2\n".into(), scratch.project.join(".twiceshy/config.toml")), &["trust"]),
        (("---\nversion: 2\nnew_key: 1\n---\nNew.".into(), home.join("rules/new.md")), &["rule", "show", "new"]),
        ((stated(project.join("log/claude-code.monday.jsonl")).0, log), &["stats"]),
        (stated(project.join("memory.json")), &["memory", "add", "The server is called vega."]),
        (stated(project.join("flow-skills.json")), &["flow", "skills", "preferences", "--reset"]),
        (stated(journal), &["flow", "resume"]),
        (stated(home.join("updates/state.json")), &["update"]),
    ];
    for ((text, file), arguments) in cases {
        let before = fs::read(&file);
        scratch.write(&file, &text);
        assert!(scratch.fails(arguments).contains("update twiceshy") && scratch.read(&file) == text, "{file:?}");
        assert_eq!(scratch.shell("npm ci").decision(), "deny");
        before.map_or_else(|_| fs::remove_file(&file), |bytes| fs::write(&file, bytes)).unwrap();
    }
    rusqlite::Connection::open(home.join("history.db")).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(scratch.fails(&["stats"]).contains("update twiceshy"));
}

#[test]
fn old_conversations_are_pruned_at_a_start_and_what_they_taught_stays() {
    let (scratch, project) = restored("1");
    scratch.configure("[retention]\ndays = 7\n[learn]\nautomatic = false\n");
    scratch.ok(&["search", "lodash"]);
    let (home, long_ago) = (scratch.home.join(".twiceshy"), SystemTime::now() - Duration::from_secs(8 * 24 * 3600));
    let log = project.join("log/claude-code.monday.jsonl");
    for file in [&log, &scratch.write(home.join("pruned"), "")] {
        File::options().write(true).open(file).unwrap().set_modified(long_ago).unwrap();
    }
    let db = rusqlite::Connection::open(home.join("history.db")).unwrap();
    db.execute("UPDATE sessions SET ended = iif(name = 'monday', 1, ?)", [twiceshy_store::clock::now()]).unwrap();
    scratch.start("startup");
    eventually(|| !scratch.ok(&["search", "lodash"]).contains("Add lodash."));
    assert!(!log.exists() && project.join("log/claude-code.tuesday.jsonl").exists());
    assert!(
        scratch.ok(&["stats", "--json"]).contains("tuesday")
            && scratch.ok(&["correction", "list"]).contains("use pnpm")
    );
}
