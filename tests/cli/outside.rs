//! What other programs write: reports for `ingest`, Codex's compressed history, and Claude Code's memory.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};

fn ingested(source: &str, input: impl AsRef<[u8]>) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.write("../input", input);
    fields(&scratch.json(&["ingest", source, "../input"])["proposals"], &["text"])
}

#[test]
fn only_a_vulnerability_of_cargo_audit_is_a_lesson() {
    let finding = |package: &str, informational: Value, withdrawn: Value| {
        let advisory = json!({ "package": package, "informational": informational, "withdrawn": withdrawn });
        json!({ "advisory": advisory, "versions": { "patched": [] } })
    };
    let list = [finding("leaky", Value::Null, Value::Null), finding("cleared", Value::Null, "2024-01-01".into())];
    let warnings = ["unmaintained", "unsound", "notice"].map(|kind| finding(kind, kind.into(), Value::Null));
    let report = json!({ "vulnerabilities": { "list": list }, "warnings": { "unmaintained": warnings } });
    let lessons = ingested("audit", report.to_string());
    assert!(!lessons.is_empty() && lessons.iter().all(|text| text.contains("leaky")), "{lessons:?}");
}

#[test]
fn a_bots_comment_is_no_lesson_even_when_a_person_quotes_it() {
    let comments = json!([
        { "user": { "login": "Helper", "type": "Bot" }, "body": "Never use curl." },
        { "author": { "login": "coderabbitai" }, "body": "Never use wget." },
        { "author": { "login": "house", "__typename": "Bot" }, "body": "Never use make." },
        { "author": { "login": "ci-robot" }, "body": "Never use pip." },
        { "author": { "login": "talbot" }, "body": "> Never use npm.\n\nNever use yarn." },
    ]);
    assert_eq!(ingested("pr", comments.to_string()), ["Never use yarn."]);
}

#[test]
fn insights_are_read_from_a_fence_and_refused_in_another_encoding() {
    for text in [
        "```json\n[\n  \"Never use yarn.\"\n]\n```\n",
        "Here they are:\r\n~~~\r\n[{\"text\": \"Never use yarn.\"}]\r\n~~~\r\nAnything else?",
        "```text\nNever use yarn.\n```",
    ] {
        assert_eq!(ingested("insights", text), ["Never use yarn."], "{text}");
    }
    let scratch = Scratch::new();
    scratch.write("../gbk.txt", b"Never use yarn.\n\xb2\xbb\xd2\xaa\xd3\xc3 npm\n");
    let error = scratch.fails(&["ingest", "insights", "../gbk.txt"]);
    assert!(error.contains("gbk.txt") && error.contains("line 2 is not UTF-8"), "{error}");
}

/// A zstd frame with one block, which is stored as it is.
fn frame(text: &str) -> Vec<u8> {
    let block_header = ((text.len() as u32) << 3 | 1).to_le_bytes();
    [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x58], &block_header[..3], text.as_bytes()].concat()
}

#[test]
fn codex_history_is_read_once_whether_it_is_compressed_or_not() {
    let scratch = Scratch::new();
    let line = |kind: &str, payload: Value| format!("{}\n", json!({ "type": kind, "payload": payload }));
    let said = |words: &str| line("event_msg", json!({ "type": "user_message", "message": words }));
    let lines =
        [line("session_meta", json!({ "id": "s", "cwd": scratch.project })), said("one"), said("two"), said("three")];
    let plain = scratch.home.join(".codex/sessions/2026/rollout-s.jsonl");
    let compressed = plain.with_added_extension("zst");
    let stored_after_learning = || {
        assert_eq!(scratch.run(&["learn"]).stderr, "");
        let history = rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap();
        let sql = "SELECT count(*), group_concat(CAST(body AS TEXT)) FROM chunks";
        let (chunks, text): (u32, String) = history.query_row(sql, [], |row| row.try_into()).unwrap();
        (chunks, ["\"one\"", "\"two\"", "\"three\""].map(|words| text.matches(words).count()))
    };
    scratch.write(&plain, lines[..2].concat());
    assert_eq!(stored_after_learning(), (1, [1, 0, 0]));

    fs::remove_file(&plain).unwrap();
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
    scratch.write(&compressed, [frame(&lines[..2].concat()), skippable, frame(&lines[2])].concat());
    assert_eq!(stored_after_learning(), (2, [1, 1, 0]));

    scratch.write(&plain, lines.concat());
    assert_eq!(stored_after_learning(), (3, [1, 1, 1]));

    let cut = scratch.write("../cut.jsonl.zst", &frame(&lines.concat())[..40]);
    assert!(scratch.run(&["learn", cut.to_str().unwrap()]).stderr.contains("zstd"));
}

#[test]
fn claude_codes_memory_is_found_where_its_settings_put_it() {
    let scratch = Scratch::new();
    let move_memory = |settings: &str, name: &str| {
        scratch.write(settings, json!({ "autoMemoryDirectory": format!("~/{name}") }).to_string());
        let memory = format!("---\nname: host\ndescription: host\ntype: project\n---\nThe host is called {name}.\n");
        scratch.write(format!("../home/{name}/host.md"), memory);
    };
    let imported = || scratch.ok(&["import", "claude-memory", "--dry-run", "--json"]);
    move_memory("../home/.claude/settings.json", "orion");
    move_memory(".claude/settings.json", "vega");
    assert!(imported().contains("orion"), "{}", imported());
    let trust = json!({ "projects": { scratch.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } } });
    scratch.write("../home/.claude.json", trust.to_string());
    assert!(imported().contains("vega"));
    move_memory(".claude/settings.local.json", "lyra");
    assert!(imported().contains("lyra"));
}

#[test]
fn pruning_the_marks_of_closed_jobs_opens_none_again() {
    let scratch = Scratch::teaching(&["Keep terraform's destroy away from this project, whatever happens"]);
    let id = scratch.json(&["job", "next"])["id"].as_str().unwrap().to_owned();
    let job = scratch.stored_files().into_iter().find(|file| file.ends_with(format!("{id}.json"))).unwrap();
    let closed = job.parent().unwrap().with_file_name("closed");
    // The job's own file is still there, as after a kill.
    for (name, days) in [(id.as_str(), 40), ("draft-recent", 2), ("narrow-old", 40)] {
        let mark = fs::File::options().write(true).open(scratch.write(closed.join(name), "")).unwrap();
        mark.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
    }
    scratch.ok(&["housekeeping", "--prune"]);
    assert_eq!(twiceshy_store::files::entries(&closed), [closed.join("draft-recent"), closed.join("narrow-old")]);
    assert!(!scratch.json(&["job", "list"]).to_string().contains(&id));
}
