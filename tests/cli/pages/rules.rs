use super::{dashboard, enter_project};
use crate::scratch::Scratch;

const FAILING: &str =
    "---\naction: block\nmatch: [command: yarn]\nexamples: { stop: [npm ci], pass: [yarn test] }\n---\nMy own words.";

#[test]
fn an_edit_that_fails_its_examples_is_refused_with_the_text_kept() {
    let scratch = Scratch::new();
    scratch.prompt("Use pnpm, not npm.");
    let (site, before) = (dashboard(&scratch), scratch.json(&["rule", "list"]));
    for path in ["rule?id=no-npm", "review"] {
        let refused = site.open(path).write("save", FAILING);
        refused.says("It misses npm ci").says("It stops yarn test").says("My own words.");
        assert_eq!((refused.status, &scratch.json(&["rule", "list"])), (409, &before), "{path}");
    }
    let unreadable = site.open("rule?id=no-npm").write("save", "---\naction: blok\n---\nMy own words.");
    unreadable.says("Line 2 of the rule").write("save", "Mended words.").says("Rule no-npm is saved").undo();
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
}

#[test]
fn a_file_that_was_edited_by_hand_is_shown_as_it_behaves_and_can_be_mended() {
    let scratch = Scratch::new();
    scratch.advice("failing", FAILING);
    scratch.advice("broken", "---\naction: blok\n---\nText.");
    let site = dashboard(&scratch);
    site.open("rule?id=failing").says("should stop, and does notnpm ci").says("should pass, and is stoppedyarn test");
    site.open("rules").says("Line 2 of").click("broken").write("save", "Sound words.").says("is saved");
    site.open("rules").lacks("Line 2 of");
}

#[test]
fn after_a_stale_edit_the_text_is_shown_beside_the_new_version_and_can_be_saved() {
    let scratch = Scratch::new();
    scratch.prompt("Use pnpm, not npm.");
    let site = dashboard(&scratch);
    for (path, action) in [("review", "ask"), ("rule?id=no-npm", "passive")] {
        let page = site.open(path);
        scratch.ok(&["rule", "edit", "no-npm", "--action", action]);
        let refused = page.write("save", "---\naction: warn\nmatch: [command: npm]\n---\nMy new words.");
        assert_eq!(refused.says(&format!("action: {action}")).status, 409);
        assert_eq!((refused.press("save").status, scratch.rules()), (200, vec!["no-npm warn".into()]));
    }
}

#[test]
fn switching_off_a_teams_rule_says_that_it_changes_their_file_and_is_undone_and_redone() {
    let scratch = Scratch::new();
    let file = scratch.team_rule("no-npm", "action: block\nmatch: [command: npm]");
    let (site, before) = (dashboard(&scratch), scratch.read(&file));
    let off = site.open("rule?id=no-npm").says("changes a file in the repository").press("disable");
    assert!(off.notice().contains("Rule no-npm is switched off. This has changed the team's file"));
    let undone = off.undo();
    assert_eq!(scratch.read(&file), before);
    undone.undo().says("Done again").undo();
    assert_eq!(scratch.read(&file), before);
    site.open("rule?id=no-npm").press("redo");
    assert!(scratch.rules().is_empty());
}

#[test]
fn an_undo_does_not_reach_past_a_later_change() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let site = dashboard(&scratch);
    let off = site.open("rule?id=no-npm").press("disable");
    scratch.ok(&["rule", "enable", "no-npm"]);
    assert_eq!((off.undo().status, scratch.rules()), (409, vec!["no-npm block".into()]));
}

#[test]
fn nothing_is_shared_in_a_project_that_was_deleted() {
    let mut scratch = Scratch::new();
    enter_project(&mut scratch, "gone");
    scratch.ok(&["teach", "Use pnpm, not npm."]);
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    let site = dashboard(&scratch);
    let previews = [site.open("share?id=no-npm"), site.open("memory").click("share-fact")];
    std::fs::remove_dir_all(&scratch.cwd).unwrap();
    for preview in previews {
        assert_eq!(preview.press("share").says("is gone, so nothing can be shared there").status, 409);
    }
    site.open("rules").says("its folder is gone");
    assert!(!scratch.cwd.exists());
}

#[test]
fn a_rule_on_probation_says_what_it_blocks_and_is_accepted_on_its_page() {
    let scratch = crate::probation::on_probation();
    let site = dashboard(&scratch);
    let page = site.open("rules?state=probation").click("no-docker-prune");
    page.says("you forbade:docker system prune").says("About the rest it only warns").says("heeded 3 warnings");
    let accepted = page.press("accept");
    assert_eq!(scratch.rules(), ["no-docker-prune block"]);
    accepted.lacks("About the rest").undo().says("About the rest");
}

#[test]
fn advice_shows_its_moments_and_the_list_sorts() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    scratch.advice("a-changelog", "---\nbefore: [commit, make release]\n---\nUpdate the changelog.");
    let site = dashboard(&scratch);
    site.open("rule?id=no-npm").says("No stop has a known outcome").lacks("0%");
    site.open("rule?id=a-changelog").says("before a commit").says("before make release");
    site.open("rule?id=a-changelog&lang=zh").says("提交之前");
    let is_advice_first = |order: &str| {
        let text = site.open(&format!("rules?sort={order}")).text();
        text.find("a-changelog") < text.find("no-npm")
    };
    assert_eq!(["name", "changed"].map(is_advice_first), [true, false]);
}
