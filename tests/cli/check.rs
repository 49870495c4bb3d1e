use serde_json::Value;

use crate::scratch::{Scratch, fields};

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
