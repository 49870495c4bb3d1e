use serde_json::Value;

use crate::scratch::{Scratch, fields};
use crate::system::slashed;

fn violations(scratch: &Scratch, arguments: &[&str]) -> Vec<String> {
    let output = scratch.run(&[&["check", "--json"], arguments].concat());
    let found =
        fields(&serde_json::from_str::<Value>(&output.stdout).unwrap()["violations"], &["rule", "path", "line"]);
    assert_eq!(output.code, i32::from(!found.is_empty()));
    found
}

#[test]
fn uncommitted_staged_and_branch_changes_are_told_apart() {
    let mut scratch = Scratch::teaching(&["No console.log.", "Never edit files in vendor/."]);
    scratch.write("src/old.ts", "console.log(0);\n");
    scratch.write("vendor/a", "a");
    assert_eq!(violations(&scratch, &[]), ["no-console-log src/old.ts 1", "no-edit-vendor vendor/a 1"]);
    scratch.commit();
    scratch.git(&["switch", "--quiet", "--create", "work"]);
    scratch.git(&["rm", "--quiet", "vendor/a"]);
    scratch.commit();
    scratch.write("src/名 a.ts", "a();\r\nconsole.log(1);\r\n");
    scratch.git(&["add", "--all"]);
    scratch.write("src/名 a.ts", "a();\n");
    std::fs::rename(scratch.project.join("src/old.ts"), scratch.project.join("src/moved.ts")).unwrap();

    scratch.cwd = scratch.project.join("src");
    assert_eq!(violations(&scratch, &[]), [""; 0]);
    assert_eq!(violations(&scratch, &["--staged"]), ["no-console-log src/名 a.ts 2"]);
    assert_eq!(violations(&scratch, &["--since", "main"]), ["no-edit-vendor vendor/a 1"]);
}

#[test]
fn a_change_that_needs_another_is_found_in_a_diff() {
    let scratch = Scratch::teaching(&["A change under packages/ needs a changeset."]);
    scratch.write("packages/a/b.ts", "a");
    assert_eq!(violations(&scratch, &[]), ["changeset-for-packages packages/a/b.ts 1"]);
    scratch.write(".changeset/c.md", "a");
    assert_eq!(violations(&scratch, &[]), [""; 0]);
}

#[test]
fn sarif_names_the_place() {
    let scratch = Scratch::teaching(&["No console.log."]);
    scratch.write("a,b c.ts", "a(); console.log(1);");
    let sarif: Value = serde_json::from_str(&scratch.run(&["check", "--format", "sarif"]).stdout).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startColumn"]),
        (&"a%2Cb%20c.ts".into(), &6.into())
    );
}

#[test]
fn a_line_that_moves_to_another_file_is_not_new() {
    let scratch = Scratch::teaching(&["No console.log in src/."]);
    scratch.write("src/a.js", "console.log(1);\nrun();\n");
    scratch.write("tools/b.js", "console.log(2);\n");
    scratch.commit();
    let moving = |old: &str, lines: &str| scratch.shell(&format!("rm {old} && cat > src/z.js <<E\n{lines}\nE"));
    assert_eq!(moving("src/a.js", "console.log(1);").decision(), "pass");
    assert_eq!(moving("src/a.js", "console.log(1);\nconsole.log(1);").decision(), "deny");
    assert_eq!(moving("tools/b.js", "console.log(2);").decision(), "deny");
    scratch.write("src/a.js", "run();\n");
    scratch.write("src/z.js", "console.log(1);\nconsole.log(3);\n");
    assert_eq!(violations(&scratch, &[]), ["no-console-log src/z.js 2"]);
}

/// A repository whose `main` has these team rules, on a new branch.
fn branch_under(rules: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    rules.iter().for_each(|(id, check)| drop(scratch.team_rule(id, &format!("action: block\nmatch: [{check}]"))));
    scratch.write("a.ts", "var a = 1;\ndebugger;\n");
    scratch.commit();
    scratch.git(&["switch", "--quiet", "--create", "work"]);
    scratch
}

const NO_DEBUGGER: (&str, &str) = ("no-debugger", "{ text: { contains: debugger } }");

#[test]
fn a_branch_that_deletes_or_weakens_a_rule_is_still_held_to_it() {
    for edition in [
        None,
        Some("action: suggest\nmatch: [{ text: { contains: debugger } }]"),
        Some("action: warn\nmatch: [{ text: { contains: debugger } }]"),
    ] {
        let scratch = branch_under(&[NO_DEBUGGER]);
        scratch.git(&["rm", "--quiet", ".twiceshy/rules/no-debugger.md"]);
        edition.map(|front_matter| scratch.team_rule("no-debugger", front_matter));
        scratch.write("b.ts", "b();\ndebugger; // here\n");
        scratch.commit();
        assert_eq!(violations(&scratch, &["--since", "main"]), ["no-debugger b.ts 2"]);
        assert!(scratch.run(&["check", "--since", "main"]).stdout.contains("block no-debugger"));
    }
}

#[test]
fn a_shallow_clone_is_named_as_the_cause() {
    let mut scratch = branch_under(&[NO_DEBUGGER]);
    scratch.commit();
    scratch.git(&["switch", "--quiet", "main"]);
    scratch.write("a.ts", "");
    scratch.commit();
    let origin = format!("file://{}", slashed(&scratch.project));
    scratch.git(&["clone", "--quiet", "--depth=1", "--no-single-branch", "--branch=work", &origin, "../clone"]);
    scratch.cwd = scratch.project.with_file_name("clone");
    assert!(scratch.fails(&["check", "--since", "origin/main"]).contains("this is a shallow clone"));
}

#[test]
fn a_merge_in_progress_is_judged_on_what_was_done_by_hand() {
    let scratch = branch_under(&[NO_DEBUGGER]);
    scratch.commit();
    scratch.git(&["switch", "--quiet", "main"]);
    scratch.write("theirs.ts", "debugger; // theirs\n");
    scratch.commit();
    scratch.git(&["switch", "--quiet", "work"]);
    scratch.git(&["merge", "--quiet", "--no-commit", "main"]);
    scratch.write("mine.ts", "debugger; // mine\n");
    scratch.git(&["add", "--all"]);
    for arguments in [&[][..], &["--staged"], &["--since", "main"]] {
        assert_eq!(violations(&scratch, arguments), ["no-debugger mine.ts 1"]);
    }
    // An older git does not keep its own result of the merge.
    scratch.git(&["update-ref", "-d", "AUTO_MERGE"]);
    assert_eq!(violations(&scratch, &[]), ["no-debugger mine.ts 1"]);
    assert!(scratch.run(&["check"]).stdout.contains("theirs.ts: skipped: a merge is in progress"));
}

#[test]
fn a_rename_breaks_the_rules_that_did_not_hold_at_the_old_path() {
    let scratch = branch_under(&[
        NO_DEBUGGER,
        ("no-new-js", "{ path: { glob: '*.js', on: [create] } }"),
        ("no-var", "{ code: { language: javascript, kind: variable_declaration } }"),
    ]);
    scratch.git(&["mv", "a.ts", "a.js"]);
    assert_eq!(violations(&scratch, &[]), ["no-new-js a.js 1", "no-var a.js 1"]);
}

#[test]
fn utf_16_is_read_and_each_skipped_file_is_named_in_every_format() {
    let scratch = branch_under(&[NO_DEBUGGER, ("no-dumps", "{ path: '*.sql' }")]);
    let utf_16: Vec<u8> = "\u{feff}a();\r\ndebugger;\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("wide.ts", utf_16);
    scratch.write("big.sql", "debugger;\n".repeat(230_000));
    scratch.write("logo.png", b"\x89PNG\0");
    assert_eq!(violations(&scratch, &[]), ["no-dumps big.sql 1", "no-debugger wide.ts 2"]);
    for format in ["text", "json", "sarif", "github"] {
        let output = scratch.run(&["check", "--format", format]).stdout;
        assert!(["logo.png", "it is binary", "it is too large"].iter().all(|part| output.contains(part)), "{output}");
    }
}

#[test]
fn a_sparse_checkout_is_held_to_rules_and_changes_that_it_leaves_out() {
    let scratch = branch_under(&[NO_DEBUGGER]);
    scratch.write("far/b.ts", "debugger; // far\n");
    scratch.commit();
    scratch.git(&["sparse-checkout", "set", "near"]);
    scratch.write("near/c.ts", "debugger; // near\n");
    assert_eq!(violations(&scratch, &[]), ["no-debugger near/c.ts 1"]);
    assert_eq!(violations(&scratch, &["--since", "main"]), ["no-debugger far/b.ts 1", "no-debugger near/c.ts 1"]);
}

#[test]
fn uncommitted_changes_in_a_submodule_are_judged_and_its_commits_are_named_as_skipped() {
    let scratch = branch_under(&[NO_DEBUGGER]);
    let origin = scratch.project.display().to_string();
    scratch.git(&["-c", "protocol.file.allow=always", "submodule", "add", "--quiet", &origin, "lib"]);
    scratch.commit();
    scratch.write("lib/b.ts", "debugger; // new\n");
    assert_eq!(violations(&scratch, &[]), ["no-debugger lib/b.ts 1"]);
    assert!(scratch.run(&["check", "--since", "main"]).stdout.contains("lib: skipped: it is a submodule"));
}

#[test]
fn a_deleted_file_has_no_content_to_break_a_rule() {
    let scratch = branch_under(&[("keep", "{ removal: { text: { contains: debugger } } }")]);
    scratch.write("a.ts", "");
    assert_eq!(violations(&scratch, &[]), ["keep a.ts 1"]);
    std::fs::remove_file(scratch.project.join("a.ts")).unwrap();
    assert_eq!(violations(&scratch, &[]), [""; 0]);
}
