//! The Workflow page and a run's page, up to the last decision.

use std::process::Stdio;

use serde_json::{Value, json};

use super::chinese::english_in;
use super::{Tab, dashboard, enter_project};
use crate::dashboard::Dashboard;
use crate::flow::repository;
use crate::scratch::{Scratch, eventually};
use crate::system::slashed;

pub(super) const DESIGN: &str = "# Design\n\n| Part | Cost |\n|---|--:|\n| Cart | 3 |\n\n- [x] measured\n\n\
    <img src=x onerror=window.ran=1> [run](javascript:window.ran=1) ![chart](https://example.com/chart.png)";

/// An executor that does what the `case` arms say, and keeps each stage's prompt in the scratch home.
/// `say STATUS SUMMARY` answers and ends it. Otherwise it claims success, with `DESIGN` as its artefact.
pub(super) fn executor(scratch: &Scratch, stages: &[&str], arms: &str) -> String {
    let answer = json!({ "status": "completed", "summary": "Fine.", "artefact": DESIGN, "stages": stages });
    let script = format!(
        r#"cat > "$HOME/$TWICESHY_FLOW_STAGE.prompt"
        say() {{ printf '{{"status": "%s", "summary": "%s", "artefact": "Text."}}' "$1" "$2"; exit; }}
        case $TWICESHY_FLOW_STAGE in {arms} esac
        printf %s '{answer}'"#
    );
    format!("sh {}", slashed(scratch.write(scratch.home.join("executor.sh"), script)))
}

pub(super) fn start(scratch: &Scratch, stages: &[&str], arms: &str) -> Value {
    scratch.json(&["flow", "start", "Round the total", "--auto", "--command", &executor(scratch, stages, arms)])
}

/// A run that waits for the approval of its design.
pub(super) fn at_design(arms: &str) -> Scratch {
    let scratch = repository(r#""true""#);
    assert_eq!(start(&scratch, &["TechnicalDesign", "Implementation"], arms)["stage"], "TechnicalDesign");
    scratch
}

pub(super) fn journal(scratch: &Scratch, step: &str) -> Vec<Value> {
    let entries = scratch.json(&["flow", "status", "--verbose"])["journal"].take();
    entries.as_array().unwrap().iter().filter(|entry| entry["step"] == step).cloned().collect()
}

/// The page of the latest run once it says this.
#[track_caller]
pub(super) fn once_it_says<'d>(site: &'d Dashboard, words: &str) -> Tab<'d> {
    eventually(|| site.open("run").text().contains(words));
    site.open("run")
}

/// The Chinese page at `path` has these words, and no English sentence of twiceshy's own.
#[track_caller]
pub(super) fn in_chinese(site: &Dashboard, path: &str, words: &str) {
    let page = site.open(&format!("{path}{}lang=zh", if path.contains('?') { '&' } else { '?' }));
    assert_eq!(english_in(&page.says(words).html, &[]), [""; 0]);
}

fn prompt(scratch: &Scratch, stage: &str) -> String {
    scratch.read(scratch.home.join(format!("{stage}.prompt")))
}

#[test]
fn a_note_with_a_go_is_kept_shown_and_passed_on() {
    let scratch = at_design("");
    let site = dashboard(&scratch);
    site.open("run").send("value=\"go\"", &[("do", "go"), ("text", "Keep <b>cents</b>.\r\nThanks.")]);
    once_it_says(&site, "last word is yours").says("With your go on “Design”").says("Keep <b>cents</b>.\nThanks.");
    assert!(["Implementation", "Verification"].iter().all(|stage| prompt(&scratch, stage).contains("Keep <b>cents")));
    assert_eq!(scratch.rules(), [""; 0]);
    in_chinese(&site, "run", "通过“技术设计”时");
}

#[test]
fn the_command_line_keeps_a_note_too_and_announces_a_rule() {
    let scratch = at_design("");
    assert!(
        scratch.ok(&["flow", "decide", "go", "--note", "Keep cents."]).contains("Your note on TechnicalDesign: Keep")
    );
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["notes"][0]["decision"], "go");
    assert!(prompt(&scratch, "Implementation").contains("Keep cents."));
    let sent = scratch.run(&["flow", "decide", "rework", "--to", "Implementation", "--note", "Never edit schema.sql."]);
    assert!(sent.stderr.contains("Learned") && sent.stderr.contains("Undo: twiceshy rule"), "{}", sent.stderr);
    scratch.fails(&["flow", "decide", "go", "--note", "Too early."]);
    assert_eq!(scratch.json(&["flow", "decide", "no-go", "--note", "Not now."])["notes"].as_array().unwrap().len(), 3);
    scratch.ok(&["flow", "replay"]);
}

#[test]
fn a_rule_that_a_note_makes_is_announced_with_its_undo() {
    for language in ["en", "zh"] {
        let scratch = at_design("");
        let site = dashboard(&scratch);
        let page = site.open(&format!("run?lang={language}"));
        let form = [("do", "rework"), ("to", "TechnicalDesign"), ("text", "Never edit schema.sql.")];
        // After a double click, a browser shows only the second answer.
        let [first, second] = [(); 2].map(|()| page.send("value=\"rework\"", &form));
        let rule = scratch.rules().concat().replace(" block", "");
        assert!([&first, &second].iter().all(|tab| tab.notice().contains(&rule)), "{}", second.notice());
        assert_eq!(journal(&scratch, "decided").len(), 1);
        assert_eq!(scratch.agent_writes("schema.sql", "x").decision(), "deny");
        second.undo().says("Never edit schema.sql.");
        assert_eq!(scratch.rules(), [""; 0]);
        once_it_says(&site, "and decide");
    }
}

#[test]
fn a_second_post_is_answered_truthfully_and_decides_nothing() {
    let scratch = repository(r#""true""#);
    scratch.ok(&["flow", "start", "Add a flag", "--executor", "dry-run", "--auto"]);
    let site = dashboard(&scratch);
    let page = site.open("run");
    let mut notices = std::thread::scope(|scope| {
        let revision = super::between(&page.html, "name=\"revision\" value=\"", "\"");
        let click = || site.post("run", site.origin(), &[("do", "go"), ("revision", revision)]).0;
        assert_eq!([scope.spawn(click), scope.spawn(click)].map(|own| own.join().unwrap()), [303, 303]);
        ["run?done=1", "run?done=2"].map(|path| site.open(path).notice())
    });
    notices.sort();
    assert!(notices[0].contains("done already") && notices[1].contains("go is recorded"), "{notices:?}");

    once_it_says(&site, "“Design” has written");
    assert!(page.press("go").notice().contains("done already"));
    for other in [page.press("no-go"), page.send("value=\"go\"", &[("do", "go"), ("text", "Another note.")])] {
        assert_eq!(other.says("this was not done").status, 409);
    }
    assert_eq!(journal(&scratch, "decided").len(), 1);
}

#[test]
fn a_go_is_refused_if_the_files_are_not_those_that_were_shown() {
    let scratch = at_design("");
    let site = dashboard(&scratch);
    let page = site.open("run");
    scratch.write(format!("{}/unseen.txt", scratch.json(&["flow", "status"])["worktree"].as_str().unwrap()), "x");
    page.send("value=\"go\"", &[("do", "go"), ("text", "My note.")]).says("The run has changed").says("My note.");
    assert!(journal(&scratch, "decided").is_empty());
}

#[test]
fn a_failed_acceptance_has_no_tick() {
    let scratch = repository(r#""true""#);
    let status = start(&scratch, &["Implementation", "Acceptance"], "Acceptance) say failed 'It misses the point.';;");
    assert_eq!(status["stages"][7]["status"], "failed");
    let site = dashboard(&scratch);
    let page = site.open("run");
    page.says("Acceptance has failed").says("It advises against this change").says("It misses the point.");
    assert!(super::between(&page.html, "id=\"stage-Acceptance\"", "</li>").contains('✕'));
    in_chinese(&site, "run", "不建议接受这次改动");
}

#[test]
fn a_run_whose_process_has_died_is_not_at_work_and_can_be_resumed_with_a_note() {
    let scratch = repository(r#""true""#);
    let agent =
        executor(&scratch, &["Implementation"], "Implementation) [ -e ~/slept ] || { touch ~/slept; sleep 60; };;");
    let mut command = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
    let start = command.args(["flow", "start", "Wait", "--auto", "--command", &agent]);
    let mut driver = start.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| scratch.home.join("slept").exists());
    let site = dashboard(&scratch);
    site.open("run").says("The agent is at work");
    site.open("workflow?state=at-work").says("Wait");
    driver.kill().and_then(|()| driver.wait()).unwrap();

    let page = once_it_says(&site, "No process is driving");
    page.lacks("at work");
    site.open("workflow?state=needs-you").says("not running");
    page.send("value=\"resume\"", &[("do", "resume"), ("text", "Be quick.")]).lacks("No process");
    once_it_says(&site, "last word is yours");
    assert!(prompt(&scratch, "Implementation").contains("Be quick."));
}

#[test]
fn an_agents_question_is_answered() {
    let scratch = repository(r#""true""#);
    let asks = "Implementation) grep -q 'Half up' ~/Implementation.prompt || say blocked 'Round **how**?';;";
    start(&scratch, &["Implementation"], asks);
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "需要你的答复");
    let page = site.open("run");
    page.says("Round how?").press("answer").says("The answer is empty");
    page.send("value=\"answer\"", &[("do", "answer"), ("text", "Half up.")]);
    once_it_says(&site, "last word is yours").says("Half up.");
}

#[test]
fn changed_checks_need_a_tick() {
    let scratch = repository(r#""make test || true""#);
    start(&scratch, &["Implementation"], r"Implementation) printf 'test:\n\ttrue\n' > Makefile;;");
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "并同意接受");
    let page = site.open("run");
    page.says("Makefile changes what a check runs").press("go").says("needs your tick");
    let seal = super::between(&page.html, "name=\"consent\" value=\"", "\"");
    page.send("value=\"go\"", &[("do", "go"), ("consent", seal)]).says("It is approved");
}

#[test]
fn suggested_checks_are_accepted_on_the_page_but_only_as_they_were_shown() {
    let scratch = Scratch::new();
    scratch.write("Makefile", "check:\n\ttrue\n");
    scratch.commit();
    scratch.write("Makefile", "test:\n\ttrue\n");
    assert_eq!(start(&scratch, &["Implementation"], "Implementation) echo 1 > a;;")["state"], "blocked");
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "采用并继续");
    let outdated = site.open("run");
    scratch.commit();
    assert_eq!(outdated.says("make check").press("resume").status, 409);
    assert_eq!(scratch.json(&["flow", "checks"])["checks"], json!([]));

    assert!(site.open("run").says("make test").press("resume").notice().contains("The checks are saved"));
    assert_eq!(scratch.json(&["flow", "checks"])["checks"], json!(["make test"]));
    once_it_says(&site, "Exit code").lacks("suggest these commands");
}

#[test]
fn a_run_that_lacked_checks_says_when_the_project_has_some() {
    let scratch = repository("");
    start(&scratch, &["Implementation"], "");
    scratch.ok(&["flow", "checks", "accept", "--check", "true"]);
    dashboard(&scratch).open("run").says("It has some now");
}

#[test]
fn a_failed_setup_and_an_ignored_source_file_are_explained_in_both_languages() {
    let scratch = repository("");
    let setup = "test -e ~/online || { echo '<b>no network'; exit 7; }";
    scratch.write(".twiceshy/config.toml", format!("[flow]\nsetup = {}\nchecks = [\"true\"]\n", json!(setup)));
    scratch.write(".gitignore", "lib/\n");
    scratch.commit();
    scratch.ok(&["trust", "--yes"]);
    start(&scratch, &["Implementation"], "Implementation) mkdir lib; touch lib/sum.py;;");
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "准备环境的命令");
    scratch.write(scratch.home.join("online"), "");
    site.open("run").says("The set-up command").says("exited with 7.<b>no network").press("resume");
    once_it_says(&site, "last word is yours").says("Git ignores lib/sum.py");
    in_chinese(&site, "run", "不会被合入");
}

#[test]
fn the_overview_counts_the_runs_that_the_list_says_need_you() {
    let scratch = repository(r#""true""#);
    start(&scratch, &["Implementation"], "");
    scratch.ok(&["flow", "decide", "go"]);
    scratch.ok(&["flow", "start", "Interrupted", "--executor", "dry-run"]);
    let site = dashboard(&scratch);
    assert_eq!(site.open("workflow?state=needs-you").html.matches("id=\"run-").count(), 2);
    site.open("").says("need you · app2");
    assert!(super::between(&site.open("workflow").html, "id=\"stage-Verification\"", "</li>").contains("<i>1</i>"));
}

#[test]
fn each_reason_for_a_block_is_worded_in_chinese() {
    for (checks, arms, words) in [
        (r#""true""#, "Route) echo 出错 >&2; exit 3;;", "退出码为 3"),
        (r#""true""#, "Route) echo nonsense; exit;;", "格式不对"),
        (r#""true""#, "Route) touch edit;;", "不允许修改文件"),
        (r#""true""#, "Implementation) echo >> .twiceshy/config.toml;;", "只能由人来修改"),
        (r#""false""#, "", "已自动返工 3 轮"),
        ("", "", "还没有配置检查项"),
    ] {
        let scratch = repository(checks);
        assert_eq!(start(&scratch, &["Implementation"], arms)["state"], "blocked", "{arms}");
        in_chinese(&dashboard(&scratch), "run", words);
    }
    let scratch = at_design("");
    std::fs::remove_dir_all(scratch.json(&["flow", "status"])["worktree"].as_str().unwrap()).unwrap();
    let site = dashboard(&scratch);
    in_chinese(&site, "run", "不见了");
    site.open("run").press("no-go").says("You said no");
    in_chinese(&site, "run?id=none", "没有这次运行");
}

#[test]
fn a_broken_rule_and_the_reviewers_finding_lead_to_their_rules() {
    let scratch = repository(r#""true""#);
    scratch.team_rule("cards", "paths: [web/]");
    scratch.ok(&["teach", "Never edit schema.sql."]);
    scratch.commit();
    let finding = json!({ "findings": [{ "rule": "cards", "why": "Pink.", "file": "", "quote": "hotpink card" }] });
    let arms = format!(
        "Implementation) if [ -e schema.sql ]; then rm schema.sql; mkdir web; echo hotpink card > web/a.txt; \
         else echo x > schema.sql; fi;; AdviceReview) echo '{finding}'; exit;;"
    );
    start(&scratch, &["Implementation"], &arms);
    let site = dashboard(&scratch);
    site.open("run").says("The reviewer's findings").says("web/a.txt:1 may go against").click("id=cards").says("cards");
    in_chinese(&site, "run", "违反了规则");
}

#[test]
fn a_diff_is_shown_by_file_as_git_has_it() {
    let scratch = repository(r#""true""#);
    scratch.write("q.sql", "select 1;\n-- a comment\nselect 2;\n");
    scratch.write("old name.txt", "one\ntwo\nthree\n");
    scratch.commit();
    let edits = r#"Implementation) printf 'select 1;\n++ more\nselect 2;' > q.sql; mv 'old name.txt' '新 "名".txt';
        printf '\0\1' > logo.png; chmod +x check.sh; rm PRD.md; ln -s q.sql PRD.md; touch empty; seq 5000 > big.txt;;"#;
    start(&scratch, &["Implementation"], edits);
    let site = dashboard(&scratch);
    let page = site.open("run");
    let line = |class: &str, numbers: &str, rest: &str| format!("<div class=\"{class}\">{numbers}<b>{rest}</span>");
    assert!(page.html.contains(&line("removed", "<i data-line=\"2\"></i><i></i>", "-</b><span>-- a comment")));
    assert!(page.html.contains(&line("added", "<i></i><i data-line=\"2\"></i>", "+</b><span>++ more")));
    for words in [
        "q.sql +2 −2",
        "No newline at the end",
        "old name.txt → 新 \"名\".txt renamed",
        "A binary file",
        "check.sh now executable",
        "PRD.md new symbolic link",
        "An empty file",
        "big.txt new +5000",
        "3501 more lines are not shown",
    ] {
        page.says(words);
    }
    in_chinese(&site, "run", "二进制文件");
}

#[test]
fn an_export_renders_artefacts_only_with_quotes() {
    let scratch = at_design("");
    scratch.ok(&["dashboard", "--export", "../plain.html"]);
    assert!(["Cart", "round-the", "Round the"].iter().all(|words| !scratch.read("../plain.html").contains(words)));
    scratch.ok(&["dashboard", "--export", "../quoted.html", "--with-quotes"]);
    let page = scratch.read("../quoted.html");
    assert!(page.contains("<td>Cart</td>") && !page.contains("<img") && !page.contains("href=\"javascript"));
}

#[test]
fn the_list_has_each_projects_runs_and_sorts_and_filters() {
    let mut scratch = repository(r#""true""#);
    let start = |scratch: &Scratch, request| scratch.ok(&["flow", "start", request, "--executor", "dry-run", "--auto"]);
    start(&scratch, "Alpha");
    enter_project(&mut scratch, "shop");
    scratch.commit();
    start(&scratch, "Beta");
    scratch.ok(&["flow", "decide", "no-go"]);
    let site = dashboard(&scratch);
    let listed = |query: &str| {
        let text = site.open(&format!("workflow?{query}")).text();
        let mut names: Vec<_> = ["Alpha", "Beta"].into_iter().filter(|name| text.contains(name)).collect();
        names.sort_by_key(|name| text.find(name));
        names.join(" ")
    };
    let queries = ["", "sort=latest", "sort=oldest", "state=ended", "q=ALPHA", "q=none"];
    assert_eq!(queries.map(listed), ["Alpha Beta", "Beta Alpha", "Alpha Beta", "Beta", "Alpha", ""]);
    site.open("workflow").says("Alphaapp").says("Betashop").click("id=alpha").press("no-go").says("You said no");
    in_chinese(&site, "workflow", "已结束");
}
