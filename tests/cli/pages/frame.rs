use serde_json::json;

use super::dashboard;
use crate::browser::Browser;
use crate::dashboard::Dashboard;
use crate::scratch::Scratch;

#[test]
fn a_message_belongs_to_the_tab_that_acted() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm.", "Never use yarn."]);
    let site = dashboard(&scratch);
    let [one, other] = ["no-npm", "no-yarn"].map(|id| site.open(&format!("rule?id={id}")).press("disable"));
    assert!(one.notice().contains("no-npm") && other.notice().contains("no-yarn"));
    site.open("rules").lacks("is switched off");
    assert!(one.links().iter().all(|link| !link.contains("done=")));
    site.open(&one.path).undo();
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn an_unknown_project_shows_and_changes_nothing() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let site = dashboard(&scratch);
    for path in ["?", "rules?", "rule?id=no-npm&", "memory?", "review?", "conversations?"] {
        let page = site.open(&format!("{path}project=none"));
        assert_eq!(page.says("a project that twiceshy does not know").lacks("pnpm").status, 404, "{path}");
        assert_eq!(page.click("rules").status, 200);
    }
    let mut page = site.open("rule?id=no-npm");
    page.path += "&project=none";
    assert_eq!((page.press("disable").status, scratch.rules()), (409, vec!["no-npm block".into()]));
}

#[test]
fn broken_settings_name_their_file_and_line_at_the_start_and_later() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    scratch.configure("[learn]\nnudge = true\n[score\n");
    let site = dashboard(&scratch);
    site.open("rules").says("Line 3 of").says("config.toml").says("[score");
    scratch.configure("");
    let page = site.open("rule?id=no-npm");
    assert_eq!(page.status, 200);

    scratch.configure("[learn]\nnudge = 7\n");
    site.open("?lang=zh").says("config.toml 的第 2 行有问题");
    page.write("save", "My new words.").says("Line 2 of").says("My new words.");
    assert_eq!(site.open("style.css").status, 200);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_no_page_is_wider_than_a_phone() {
    let scratch = Scratch::new();
    let (site, browser) = (Dashboard::start(&scratch, &["demo", "--dashboard"]), Browser::start(&scratch));
    browser.open(&site.unused);
    browser.act_as_a_phone();
    let pages = "? audit? rules? rule?id=no-npm& share?id=no-npm& review? rejected? jobs? findings? conversations? \
        conversation?id=1& memory? skills? workflow? run?";
    for page in pages.split(' ') {
        for language in ["en", "zh"] {
            browser.open(&format!("{}{page}lang={language}", site.address));
            assert_eq!(browser.value("document.documentElement.scrollWidth"), json!(375), "{page}{language}");
        }
    }
}
