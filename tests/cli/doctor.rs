//! Each thing that `doctor` looks at, broken on purpose.

use std::fs;

use serde_json::Value;

use crate::scratch::{Scratch, fields};
use crate::system::slashed;

fn healthy() -> Scratch {
    let scratch = Scratch::teaching(&["Never use yarn."]);
    scratch.ok(&["init", "--agent", "claude-code", "--yes"]);
    scratch.advice("money", "Store money as cents.");
    scratch.ok(&["compile", "--yes"]);
    scratch.shell("ls");
    scratch.ok(&["stats"]);
    scratch
}

fn problems(scratch: &Scratch, flags: &[&str]) -> Vec<String> {
    let output = scratch.run(&[&["doctor", "--json"], flags].concat());
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(output.code, i32::from(report["problems"] != 0));
    fields(&report["findings"], &["state", "area", "message"])
        .into_iter()
        .filter(|line| line.starts_with("problem"))
        .collect()
}

fn rewrite(scratch: &Scratch, name: &str, change: impl Fn(String) -> String) {
    let file = scratch.home.join(name);
    fs::write(&file, change(fs::read_to_string(&file).unwrap_or_default())).unwrap();
}

#[test]
fn a_healthy_set_up_has_no_problem_and_says_what_it_lacks() {
    assert!(problems(&Scratch::new(), &[])[0].contains("twiceshy init"));
    let report = healthy().ok(&["doctor"]);
    assert!(
        ["stops a call", "last called the hook", "BM25", "0 problems"].iter().all(|text| report.contains(text)),
        "{report}"
    );
}

#[test]
fn each_fault_is_reported_and_mended_where_it_can_be() {
    type Harm = fn(&Scratch);
    let cases: [(Harm, &str, bool); 13] = [
        (
            |own| {
                rewrite(own, ".claude/settings.json", |text| {
                    text.replace(&slashed(&own.binary), &slashed(own.home.join("twiceshy")))
                })
            },
            "does not stop a call",
            true,
        ),
        (
            |own| rewrite(own, ".claude/settings.json", |text| text.replace("\"PreToolUse\"", "\"Other\"")),
            "The hooks in",
            true,
        ),
        (
            |own| rewrite(own, ".claude/settings.json", |text| text.replacen('{', "{\"disableAllHooks\": true,", 1)),
            "disableAllHooks",
            false,
        ),
        (|own| rewrite(own, ".claude.json", |_| "{}".into()), "The MCP server", true),
        (|own| drop(own.ok(&["init", "--agent", "codex", "--yes"])), "Hooks need review", false),
        (|own| drop(own.write(".twiceshy/config.toml", "[flow]\nchecks = [\"make\"]")), "twiceshy trust", false),
        (|own| drop(own.advice("torn", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n")), "merge conflict", false),
        (
            |own| drop(own.team_rule("idle", "action: block\nmatch:\n  - command: nmp\nexamples: { stop: [npm ci] }")),
            "idle fails its own",
            false,
        ),
        (
            |own| fs::write(own.home.join(".twiceshy/history.db"), "rubbish ".repeat(99)).unwrap(),
            "history.db is damaged",
            true,
        ),
        (
            |own| {
                own.stored_files()
                    .iter()
                    .filter(|file| file.parent().unwrap().ends_with("index"))
                    .for_each(|file| fs::write(file, "x").unwrap())
            },
            "index is damaged",
            true,
        ),
        (
            |own| {
                own.configure("[recall]\nmodel = \"toy\"");
                own.write(own.home.join(".twiceshy/models/toy.bin"), "x");
            },
            "model is damaged",
            false,
        ),
        (
            |own| {
                rewrite(own, ".twiceshy/faults.log", |_| {
                    format!("{} learning failed: no space", twiceshy_store::clock::now())
                })
            },
            "learning failed",
            true,
        ),
        (|own| drop(own.advice("dates", "Keep times in UTC.")), "are stale", true),
    ];
    for (harm, report, is_mendable) in cases {
        let scratch = healthy();
        harm(&scratch);
        let found = problems(&scratch, &[]);
        assert!(found.iter().any(|line| line.contains(report)), "{report}: {found:?}");
        assert_eq!(problems(&scratch, &["--fix"]).is_empty(), is_mendable, "{report}");
    }
}

#[test]
fn each_setting_that_makes_gemini_ignore_twiceshy_is_named() {
    for (setting, name) in [
        (r#""hooksConfig": {"enabled": false}"#, "hooksConfig.enabled"),
        (r#""hooksConfig": {"disabled": ["HOOK"]}"#, "hooksConfig.disabled"),
        (r#""mcp": {"allowed": ["other"]}"#, "mcp.allowed"),
        (r#""mcp": {"allowed": [], "excluded": ["twiceshy"]}"#, "mcp.excluded"),
    ] {
        let scratch = Scratch::new();
        let setting = setting.replace("HOOK", &format!("{} hook gemini", slashed(&scratch.binary)));
        let settings = format!(r#"{{"security": {{"folderTrust": {{"enabled": false}}}}, {setting}}}"#);
        scratch.write(scratch.home.join(".gemini/settings.json"), settings);
        scratch.ok(&["init", "--agent", "gemini", "--yes"]);
        let found = problems(&scratch, &[]);
        assert!(found.len() == 1 && found[0].contains(name), "{name}: {found:?}");
    }
}

#[test]
fn a_note_that_can_be_mended_is_not_counted_among_the_problems() {
    let scratch = healthy();
    fs::remove_file(scratch.home.join(".claude/skills/twiceshy/SKILL.md")).unwrap();
    assert!(scratch.ok(&["doctor"]).ends_with("0 problems. `twiceshy doctor --fix` mends 1 note.\n"));
    rewrite(&scratch, ".claude.json", |_| "{}".into());
    let report = scratch.run(&["doctor"]).stdout;
    assert!(report.ends_with("1 problem. `twiceshy doctor --fix` mends 1 problem and 1 note.\n"), "{report}");
}
