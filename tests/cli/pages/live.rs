//! What the script does to a run's page, in Chromium.

use serde_json::json;

use super::dashboard;
use super::runs::{at_design, journal, start};
use crate::browser::Browser;
use crate::dashboard::Dashboard;
use crate::flow::repository;
use crate::scratch::Scratch;

fn open_run(scratch: &Scratch) -> (Dashboard, Browser) {
    let (site, browser) = (dashboard(scratch), Browser::start(scratch));
    browser.open(&format!("{}run", site.unused));
    (site, browser)
}

fn give_feedback(scratch: &Scratch, words: &str) {
    scratch.ok(&["flow", "feedback", "--target", "Implementation", "--issue", words]);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn nothing_moves_while_the_rest_of_the_page_is_updated() {
    let scratch = repository(r#""true""#);
    let worktree = start(&scratch, &["Implementation"], "Implementation) seq 250 > numbers.txt;;")["worktree"].take();
    let (_site, browser) = open_run(&scratch);
    for control in ["#rework summary", "option[value=Route]", "#request summary", "#Verification summary", "#note"] {
        browser.click(control);
    }
    browser.press("Half a thou");
    browser
        .value("window.line = document.querySelector('.diff').children[120], line.scrollIntoView({ block: 'center' })");
    let place = "[Math.round(line.getBoundingClientRect().top), line.isConnected, document.activeElement.id, \
        note.value, note.selectionStart, document.querySelector('[name=to]').value, \
        rework.open, request.open, Verification.open]";
    let before = browser.value(place);
    assert_eq!(
        before.as_array().unwrap()[2..],
        *json!(["note", "Half a thou", 11, "Route", true, true, false]).as_array().unwrap()
    );

    // A card and a file appear above what is being read, and Go gives way to Resume.
    give_feedback(&scratch, "The button is off centre");
    scratch.write(format!("{}/a-first.txt", worktree.as_str().unwrap()), "new\n".repeat(30));
    browser.wait_for("a-first.txt");
    browser.wait_for("off centre");
    assert_eq!(browser.value(place), before);

    browser.value("getSelection().selectAllChildren(line.lastChild)");
    scratch.write(
        format!("{}/numbers.txt", worktree.as_str().unwrap()),
        (1..=260).map(|number| format!("{number}\n")).collect::<String>(),
    );
    browser.wait_for("+260");
    assert_eq!(browser.value("String(getSelection())"), "120");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_form_waits_until_the_reader_has_seen_what_it_now_decides_on() {
    let scratch = at_design("");
    let (_site, browser) = open_run(&scratch);
    browser.click("#note");
    browser.press("A fine design.");
    scratch.ok(&["flow", "decide", "go"]);
    scratch.ok(&["flow", "resume", "--auto"]);
    browser.wait_for("last word is yours");
    browser.wait_for("Read it again before you decide");
    browser.click("[value=go]");
    assert_eq!(
        browser.value("[note.value, 'sending' in document.documentElement.dataset]"),
        json!(["A fine design.", false])
    );

    browser.click("[data-unseen] button");
    browser.click("[value=go]");
    browser.wait_for("It is approved");
    browser.wait_for("A fine design.");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn typed_text_outlasts_its_form() {
    let scratch = at_design("");
    let (_site, browser) = open_run(&scratch);
    browser.click("#note");
    browser.press("Worth keeping.");
    scratch.ok(&["flow", "decide", "no-go"]);
    browser.wait_for("You said no");
    let state = "[note.value, note.checkVisibility(), document.querySelector('[value=go]').checkVisibility()]";
    assert_eq!(browser.value(state), json!(["Worth keeping.", true, false]));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
#[cfg(unix)]
fn a_page_says_when_it_has_lost_the_server_and_when_it_has_it_back() {
    let scratch = at_design("");
    super::runs::executor(&scratch, &[], "Implementation) while [ -e ~/hold ]; do sleep 0.1; done;;");
    let hold = scratch.write(scratch.home.join("hold"), "");
    let (site, browser) = open_run(&scratch);
    let claims_work = || browser.value("/at work|running/.test(document.body.innerText)");
    browser.click("[value=go]");
    browser.wait_for("The agent is at work");

    site.server.signal(libc::SIGSTOP);
    browser.wait_for("does not answer");
    assert_eq!(claims_work(), false);
    site.server.signal(libc::SIGCONT);
    browser.wait_for("The dashboard is back");
    assert_eq!(claims_work(), true);
    drop(site);
    browser.wait_for("does not answer");
    assert_eq!(claims_work(), false);

    std::fs::remove_file(hold).unwrap();
    crate::scratch::eventually(|| scratch.json(&["flow", "status"])["state"] == "waiting");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_double_click_on_go_is_one_go() {
    let scratch = repository(r#""true""#);
    scratch.ok(&["flow", "start", "Add a flag", "--executor", "dry-run", "--auto"]);
    let (_site, browser) = open_run(&scratch);
    let click_twice = "(() => { const sent = []; \
        addEventListener('submit', (event) => sent.push(!event.defaultPrevented)); \
        const go = document.querySelector('[value=go]'); go.click(); go.click(); return sent; })()";
    assert_eq!(browser.value(click_twice), json!([true, false]));
    browser.wait_for("Your go is recorded");
    browser.wait_for("“Design” has written");
    assert_eq!(journal(&scratch, "decided").len(), 1);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_go_for_changed_checks_is_sent_only_with_its_tick() {
    let scratch = repository(r#""sh check.sh""#);
    start(&scratch, &["Implementation"], "Implementation) echo true > check.sh;;");
    let (_site, browser) = open_run(&scratch);
    browser.click("[value=go]");
    assert_eq!(browser.value("document.activeElement.name"), "consent");
    browser.click("[name=consent]");
    browser.click("[value=go]");
    browser.wait_for("It is approved");
    assert_eq!(journal(&scratch, "consented").len(), 1);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_design_is_rendered_and_a_no_go_is_asked_first() {
    let scratch = at_design("");
    let (_site, browser) = open_run(&scratch);
    let design = "[TechnicalDesign.querySelector('td').innerText, TechnicalDesign.querySelector('input').checked, \
        window.ran, document.querySelector('img, [href^=javascript]')]";
    assert_eq!(browser.value(design), json!(["Cart", true, null, null]));

    assert_eq!(browser.value("document.querySelector('[value=no-go]').checkVisibility()"), false);
    browser.click("#no-go summary");
    browser.wait_for("ends the run for good");
    assert!(journal(&scratch, "decided").is_empty());
    browser.click("[value=no-go]");
    browser.wait_for("You said no");
}
