use super::{dashboard, enter_project, propose};
use crate::browser::Browser;
use crate::scratch::{Scratch, eventually};

#[test]
fn a_decision_names_its_item_and_is_undone_at_once_or_later() {
    let scratch = Scratch::new();
    propose(&scratch, &["Never use yarn.", "Never use bun."]);
    let site = dashboard(&scratch);
    let accepted = site.open("review").press("accept");
    assert!(accepted.notice().contains("Never use yarn.") && scratch.shell("yarn add zod").decision() == "deny");
    let rejected = accepted.undo().says("2 waiting").press("reject");
    assert!(rejected.notice().contains("Rejected: “Never use yarn.”") && scratch.rules().is_empty());
    rejected.says("1 waiting").undo().says("2 waiting").press("reject");

    drop(site);
    let later = dashboard(&scratch);
    later.open("rejected").says("Never use yarn.").lacks("bun").press("reopen").says("You have rejected nothing");
    later.open("review?q=yarn").says("2 waiting").lacks("bun");
}

#[test]
fn a_learned_rule_that_was_kept_or_rejected_can_wait_again() {
    let scratch = Scratch::new();
    scratch.prompt("Never use yarn.");
    let site = dashboard(&scratch);
    site.open("review").press("accept").says("0 waiting").undo().says("1 waiting").press("reject");
    assert!(scratch.rules().is_empty());
    site.open("rejected").press("reopen").says("It is in force again");
    site.open("review").says("1 waiting");
    assert_eq!(scratch.shell("yarn add zod").decision(), "deny");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_two_quick_presses_reject_one_proposal_and_a_key_undoes_that() {
    let scratch = Scratch::new();
    propose(&scratch, &["Never use yarn.", "Never use bun."]);
    let (site, browser) = (dashboard(&scratch), Browser::start(&scratch));
    browser.open(&format!("{}review", site.unused));
    browser.press("rr");
    browser.wait_for("Rejected: “Never use yarn.”");
    site.open("review").says("1 waiting");
    browser.press("u");
    browser.wait_for("2 waiting");
}

#[test]
fn all_projects_counts_what_waits_in_another_one() {
    let mut scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    enter_project(&mut scratch, "shop");
    scratch.prompt("Set it up.");
    propose(&scratch, &["Never use yarn.", "Never use bun."]);
    scratch.cwd = scratch.project.clone();
    let site = dashboard(&scratch);
    let overview = site.open("");
    overview.says("to review · shop2").lacks("Nothing waits for you");
    site.open("review").says("Project: app").says("Review · shop2").lacks("Nothing waits for you");
    overview.click("review?project=shop").says("Project: shop").press("reject");
    site.open("").says("to review · shop1");
    scratch.cwd = scratch.project.with_file_name("shop");
    propose(&scratch, &["Never use deno.", "Never use pip."]);
    eventually(|| site.open("").text().contains("to review · shop3"));
}

#[test]
fn the_overview_tells_another_projects_skills_and_jobs_from_its_proposals() {
    let mut scratch = crate::skills::with_releases();
    scratch.ok(&["skill", "create", "release"]);
    enter_project(&mut scratch, "shop");
    let site = dashboard(&scratch);
    let overview = site.open("");
    overview.says("Skills to look at · app").says("wait for a model · app").lacks("proposals to review");
    overview.says("jobs still wait for one");
}

#[test]
fn a_global_item_says_so_and_projects_of_one_name_show_their_paths() {
    let mut scratch = Scratch::new();
    for path in ["one/web", "two/web"] {
        enter_project(&mut scratch, path);
        scratch.ok(&["teach", "Use pnpm, not npm."]);
    }
    scratch.ok(&["coach", "--global"]);
    let site = dashboard(&scratch);
    let page = site.open("review");
    page.says("global, in every project").says("one/web)").says("two/web)");
    assert!(page.press("accept").notice().contains("That holds in every project"));
    site.open("conversations").says("one/web)").says("two/web)");
}

#[test]
fn a_skill_is_installed_and_archived_with_an_undo() {
    let scratch = crate::skills::with_releases();
    scratch.write("../home/.claude/settings.json", "{}");
    scratch.ok(&["skill", "create", "release"]);
    let (site, file) = (dashboard(&scratch), scratch.home.join(".claude/skills/release/SKILL.md"));
    let installed = site.open("skills?q=release").press("install");
    assert!(installed.notice().contains("The skill release is installed") && file.exists());
    installed.undo().says("release is proposed again");
    assert!(!file.exists());
    let archived = site.open("skills?q=release").press("install").press("archive");
    assert!(!file.exists());
    site.open("skills?state=installed").says("Nothing fits that");
    archived.undo();
    assert!(file.exists());
}

#[test]
fn open_jobs_are_listed_with_the_way_to_get_them_answered() {
    let scratch = Scratch::teaching(&["Keep the payment code free of floating point arithmetic."]);
    let site = dashboard(&scratch);
    let page = site.open("").click("jobs");
    page.says("Draft a rule from your words").says("floating point").says("Work through twiceshy's open jobs");
    scratch.ok(&["teach", "Keep the error messages free of internal jargon."]);
    site.open("jobs?q=jargon&kind=draft").says("error messages").lacks("floating point");
    site.open("jobs?kind=skill").says("Nothing fits that");
    let newest = site.open("jobs?sort=newest").text();
    assert!(newest.find("error messages") < newest.find("floating point"));
}
