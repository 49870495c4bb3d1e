//! A lesson that is said again, and one that is taken back.

use twiceshy_app::teach::Teaching;
use twiceshy_core::Mode;
use twiceshy_core::rule::Scope;

use crate::scratch::Scratch;

#[test]
fn a_lesson_is_never_stored_twice_and_a_repeated_warning_blocks() {
    let scratch = Scratch::new();
    scratch.prompt("don't use git add -A");
    assert_eq!(scratch.rules(), ["no-git-add-a warn"]);
    assert!(scratch.prompt("don't run `git add .`").notice().contains("Strengthened"));
    let teaching = scratch.app().teach("不要用 git add --all", Scope::Private, &[], Mode::Apply).unwrap();
    assert!(matches!(teaching, Teaching::ByUser(taught) if taught[0].kept.announcement().contains("Already known")));
    assert_eq!(scratch.rules(), ["no-git-add-a block"]);
}

#[test]
fn a_change_of_mind_replaces_the_old_rule_and_can_be_undone() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm.", "Use yarn, not pnpm."]);
    let verdicts = || ["npm i", "pnpm i", "yarn"].map(|command| scratch.shell(command).decision());
    assert_eq!(verdicts(), ["deny", "deny", "pass"]);
    scratch.app().undo("no-pnpm", Mode::Apply).unwrap();
    assert_eq!(verdicts(), ["deny", "pass", "pass"]);
    scratch.teach("Use npm, not pnpm.");
    assert_eq!(verdicts(), ["pass", "deny", "pass"]);
}
