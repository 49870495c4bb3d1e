//! Landing a run and cleaning up after it, from its page.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use super::dashboard;
use super::runs::{in_chinese, journal, once_it_says, start};
use crate::flow::repository;
use crate::scratch::Scratch;

#[cfg(unix)]
const PULL_REQUEST: &str = "https://example.com/app/pull/7";

fn approved(checks: &str) -> Scratch {
    let scratch = repository(checks);
    scratch.git(&["config", "user.name", "dev"]);
    scratch.git(&["config", "user.email", "dev@example.com"]);
    start(&scratch, &["Implementation"], "Implementation) echo right > answer;;");
    scratch.ok(&["flow", "decide", "go"]);
    scratch
}

fn last_subject(scratch: &Scratch) -> String {
    let output = scratch.command("git").args(["log", "-1", "--format=%s"]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn a_run_lands_after_its_plan_with_progress_and_only_once() {
    let scratch = approved(r#""while [ -e ~/hold ]; do sleep 0.1; done""#);
    scratch.write("other.txt", "meanwhile");
    scratch.commit();
    let site = dashboard(&scratch);
    in_chinese(&site, "run?plan=commit", "1 个新提交");
    let plan = site.open("run").says("has not landed yet").click("plan=commit");
    plan.says("one commit on main").says("1 new commit").says("answer+1");
    assert_eq!(last_subject(&scratch), "work");

    let hold = scratch.write(scratch.home.join("hold"), "");
    let land = || plan.send("value=\"land\"", &[("do", "land"), ("text", "--Answer rightly")]);
    assert!(land().notice().contains("landing was started") && land().notice().contains("no second one"));
    once_it_says(&site, "Landing: running the checks");
    std::fs::remove_file(hold).unwrap();
    once_it_says(&site, "Landed on main").says("right").lacks("Clean up…");
    assert_eq!((last_subject(&scratch), journal(&scratch, "landing_began").len()), ("--Answer rightly".into(), 1));
    in_chinese(&site, "run", "已合入");
}

#[test]
fn what_stands_in_the_way_is_said_and_a_plan_holds_only_for_its_branch() {
    let scratch = approved(r#""true""#);
    let site = dashboard(&scratch);
    let plan = site.open("run?plan=commit");
    scratch.git(&["switch", "--quiet", "--create", "other"]);
    plan.press("land").says("Look at the plan again");

    scratch.write("answer", "mine");
    plan.press("land").says("your uncommitted work in answer");
    site.open("run?plan=commit").says("uncommitted work").lacks("Land it");
    in_chinese(&site, "run?plan=commit", "尚未提交的修改");

    scratch.commit();
    site.open("run?plan=commit").says("These files conflict").press("land");
    once_it_says(&site, "conflicts with newer commits");
    in_chinese(&site, "run", "冲突的文件");
    assert_eq!(scratch.read("answer"), "mine");
}

#[test]
fn a_landing_that_asks_about_changed_checks_gets_its_yes_in_the_plan() {
    let scratch = approved(r#""sh check.sh""#);
    scratch.write("check.sh", "sh ./answer || true\n");
    scratch.commit();
    let site = dashboard(&scratch);
    site.open("run?plan=commit").press("land");
    let plan = once_it_says(&site, "Land it again").click("plan=commit");
    in_chinese(&site, "run", "请再次合入");
    in_chinese(&site, "run?plan=commit", "并同意接受");
    plan.says("answer changes what a check runs").press("land").says("needs your tick");
    assert_eq!((last_subject(&scratch).as_str(), journal(&scratch, "consented").len()), ("work", 0));

    let seal = super::between(&plan.html, "name=\"consent\" value=\"", "\"");
    plan.send("value=\"land\"", &[("do", "land"), ("consent", seal)]);
    once_it_says(&site, "Landed on main");
    assert_eq!(scratch.read("answer"), "right\n");
}

#[test]
fn a_check_that_fails_on_the_branch_is_named() {
    let scratch = approved(r#""test ! -e spoiler""#);
    scratch.write("spoiler", "");
    scratch.commit();
    let site = dashboard(&scratch);
    site.open("run?plan=commit").press("land");
    once_it_says(&site, "Nothing has landed").says("test ! -e spoiler exited with 1");
    in_chinese(&site, "run", "退出码为 1");
}

#[test]
#[cfg(unix)]
fn a_pull_request_is_opened_and_a_failure_in_the_background_is_shown() {
    let mut scratch = approved(r#""true""#);
    scratch.git(&["init", "--quiet", "--bare", "../remote.git"]);
    scratch.git(&["remote", "add", "origin", "../remote.git"]);
    scratch.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
    let gh = scratch.write("../bin/gh", "#!/bin/sh\necho 'not logged in' >&2; exit 1\n");
    std::fs::set_permissions(&gh, std::fs::Permissions::from_mode(0o755)).unwrap();
    scratch.variables.push(("PATH", format!("{}:/usr/bin:/bin", gh.parent().unwrap().display())));
    let site = dashboard(&scratch);
    in_chinese(&site, "run?plan=pull-request", "发起拉取请求");
    let land = || site.open("run?plan=pull-request&branch=rounding").says("rounding is pushed to origin").press("land");
    land();
    once_it_says(&site, "The last landing failed").says("not logged in");

    scratch.write(&gh, format!("#!/bin/sh\ncase $2 in list) echo [];; create) echo {PULL_REQUEST};; esac\n"));
    land();
    assert!(once_it_says(&site, "Landed as a pull request").html.contains(&format!("href=\"{PULL_REQUEST}\"")));
    scratch.git(&["--git-dir=../remote.git", "cat-file", "-e", "rounding:answer"]);
    assert_eq!(last_subject(&scratch), "work");
}

#[test]
fn cleaning_shows_its_plan_and_keeps_what_has_not_landed() {
    let scratch = approved(r#""true""#);
    let worktree = std::path::PathBuf::from(scratch.json(&["flow", "status"])["worktree"].as_str().unwrap());
    let site = dashboard(&scratch);
    in_chinese(&site, "run?plan=clean", "仍然可以合入");
    let plan = site.open("run").click("plan=clean");
    assert!(worktree.exists());
    plan.press("clean").says("git branch NAME refs/twiceshy/kept/").lacks("Clean up…");
    assert!(!worktree.exists() && plan.press("clean").notice().contains("done already"));
}

#[test]
fn a_landed_run_offers_to_clean_the_references_that_it_still_has() {
    let scratch = approved(r#""cp ~/secret left || true""#);
    scratch.write(scratch.home.join("secret"), format!("TOKEN=ghp_{}\n", "a1B2c3D4e5F6".repeat(3)));
    scratch.ok(&["flow", "land", "--yes"]);
    let site = dashboard(&scratch);
    in_chinese(&site, "run?plan=clean", "引用将被删除");
    site.open("run").click("plan=clean").says("refs/twiceshy/").press("clean").lacks("Clean up…");
}

#[test]
fn an_approved_run_can_still_be_sent_back() {
    let scratch = approved(r#""true""#);
    let site = dashboard(&scratch);
    site.open("run").send("value=\"rework\"", &[("do", "rework"), ("to", "Implementation"), ("text", "Once more.")]);
    once_it_says(&site, "last word is yours").says("2 attempts");
}

#[test]
fn an_edit_after_the_go_is_offered_for_verifying_and_not_for_landing() {
    let scratch = approved(r#""sh check.sh""#);
    let worktree = scratch.json(&["flow", "status"])["worktree"].take();
    scratch.write(std::path::Path::new(worktree.as_str().unwrap()).join("answer"), "right again\n");
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "已在继续之前撤销");
    let page = site.open("run");
    page.says("has to be verified again").lacks("has not landed yet").press("resume");
    once_it_says(&site, "right again");
}
