//! Checks on code, from a sentence or a rule file to the hook's answer.

use crate::scratch::Scratch;

#[test]
fn a_banned_call_is_stopped_in_any_language() {
    let scratch = Scratch::new();
    scratch.write("App/List.swift", "func show() {\n    render()\n}\n");
    scratch.commit();
    scratch.ok(&["teach", "Never call `reloadData()`."]);
    let edit = |new| scratch.agent_edits("App/List.swift", "render()", new);
    assert_eq!(edit("tableView.reloadData()").decision(), "deny");
    assert_eq!(edit("render() // not reloadData()").decision(), "pass");
    assert_eq!(scratch.agent_writes("lib/list.dart", "void show() { reloadData(); }\n").decision(), "deny");
}

const ONE: &str = "def test_total():\n    assert total([1]) == 1\n";
const OTHER: &str = "def test_empty():\n    assert total([]) == 0\n";

fn keeping_tests() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tests/test_cart.py", [ONE, OTHER].concat());
    scratch.team_rule("keep-tests", "action: block\nmatch: [{ removal: tests }]");
    scratch.commit();
    scratch
}

#[test]
fn a_test_may_move_in_two_calls() {
    let scratch = keeping_tests();
    assert!(scratch.agent_edits("tests/test_cart.py", OTHER, "").reason().contains("test_empty"));
    scratch.write("tests/test_edges.py", OTHER);
    assert_eq!(scratch.agent_edits("tests/test_cart.py", OTHER, "").decision(), "pass");
}

#[test]
fn a_diff_may_rename_a_file_of_tests_but_not_delete_it() {
    let scratch = keeping_tests();
    scratch.git(&["rm", "--quiet", "tests/test_cart.py"]);
    assert_eq!(scratch.run(&["check"]).code, 1);
    scratch.write("tests/test_basket.py", [ONE, OTHER].concat());
    scratch.ok(&["check"]);
}

#[test]
fn a_diff_is_judged_by_the_packages_that_were_listed_before_it() {
    let scratch = Scratch::new();
    scratch.write("package.json", r#"{"dependencies": {"react": "18"}}"#);
    scratch.team_rule("no-new-packages", "action: block\nmatch: [{ dependency: '*' }]");
    scratch.commit();
    scratch.write("web/package.json", r#"{"dependencies": {"react": "19"}}"#);
    scratch.ok(&["check"]);
    scratch.write("package.json", r#"{"dependencies": {"react": "18", "zod": "3"}}"#);
    assert_eq!(scratch.run(&["check"]).code, 1);
}
