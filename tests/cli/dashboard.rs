use serde_json::json;

use crate::browser::{Browser, Running, client};
use crate::scratch::Scratch;

const MARKUP: &str =
    "Never write <script>window.ran = 1</script><img src=x onerror='window.ran = 1'></textarea><b id=injected>.";

struct Dashboard {
    address: String,
    _server: Running,
}

impl Dashboard {
    fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let (server, address) =
            Running::until(scratch.command(env!("CARGO_BIN_EXE_twiceshy")).args(arguments).arg("--no-open"), "http");
        Self { address, _server: server }
    }

    fn origin(&self) -> &str {
        self.address.trim_end_matches('/').rsplit_once('/').unwrap().0
    }

    #[track_caller]
    fn page(&self, path: &str) -> String {
        let mut response = client().get(format!("{}{path}", self.address)).call().unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(
            response.status() == 200 && response.headers().contains_key("content-security-policy"),
            "{path}: {text}"
        );
        text
    }

    fn post(&self, path: &str, origin: &str, form: &[(&str, &str)]) -> (u16, String) {
        let mut response = client()
            .post(format!("{}{path}", self.address))
            .header("origin", origin)
            .send_form(form.iter().copied())
            .unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    fn act(&self, id: &str, what: &str) {
        let path = format!("rule?id={id}");
        assert_eq!(
            self.post(&path, self.origin(), &[("do", what), ("edition", &edition(&self.page(&path)))]).0,
            303,
            "{what}"
        );
    }
}

fn chinese_message(id: &str) -> &'static str {
    let messages = include_str!("../../src/web/locales/zh-CN.ftl");
    messages.lines().find_map(|line| line.strip_prefix(id)?.strip_prefix(" = ")).unwrap()
}

fn edition(page: &str) -> String {
    page.split("name=\"edition\" value=\"").nth(1).unwrap()[..16].to_owned()
}

#[test]
fn only_its_own_address_host_and_origin_are_served() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let status = |url: &str, host: &str| client().get(url).header("host", host).call().unwrap().status().as_u16();
    let (host, wrong) = (&site.origin()["http://".len()..], format!("{}/{:032}/", site.origin(), 0));
    assert_eq!(
        [
            status(&site.address, host),
            status(&site.address, "rebound.example"),
            status(site.origin(), host),
            status(&wrong, host)
        ],
        [200, 403, 403, 403]
    );
    let form = [("do", "disable"), ("edition", &edition(&site.page("rule?id=no-npm")))];
    assert_eq!(["http://other.example", "null"].map(|origin| site.post("rule?id=no-npm", origin, &form).0), [403, 403]);
    assert_eq!(client().post(format!("{}rule?id=no-npm", site.address)).send_form(form).unwrap().status(), 403);
    site.page("rule?id=no-npm&do=disable");
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn rules_are_tried_and_changed_and_a_stale_edit_is_refused_but_not_lost() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    assert!(
        site.page("rules?command=sudo+npm+ci").contains("denied") && site.page("rules?q=yarn").contains("No rule fits")
    );
    let seen = edition(&site.page("rule?id=no-npm"));
    scratch.ok(&["rule", "edit", "no-npm", "--action", "warn"]);
    let (status, page) =
        site.post("rule?id=no-npm", site.origin(), &[("do", "save"), ("edition", &seen), ("text", "My new words.")]);
    assert!(status == 409 && page.contains("My new words.") && scratch.rules() == ["no-npm warn"]);
    site.act("no-npm", "disable");
    assert!(scratch.rules().is_empty());
    site.act("no-npm", "revert");
    site.act("no-npm", "share");
    assert!(scratch.read(".twiceshy/rules/no-npm.md").contains("action: warn"));
}

#[test]
fn a_rule_that_stops_nothing_still_shows_when_it_came_up() {
    let scratch = Scratch::new();
    scratch.team_rule("watch", "action: passive\nmatch: [{ command: curl }]");
    scratch.advice("coupons", "An expired coupon must show a message at checkout.");
    assert!(scratch.prompt("Checkout hangs on an expired coupon").context().contains("must show"));
    assert_eq!(scratch.shell("curl example.com").decision(), "pass");
    scratch.ok(&["learn"]);
    let counts = |id| scratch.json(&["rule", "show", id])["without_stop"].to_string();
    assert_eq!([counts("watch"), counts("coupons")], [r#"{"counted":1}"#, r#"{"advised":1}"#]);
    let dashboard = Dashboard::start(&scratch, &["dashboard"]);
    assert!(dashboard.page("rule?id=coupons").contains("What came of it"));
    assert!(dashboard.page("conversation?id=1&lang=zh").contains("已告知智能体"));
    let page = dashboard.page("rule?id=watch&lang=en");
    assert!(page.contains("counted") && page.contains("curl example.com"), "{page}");
}

#[test]
fn the_export_stands_alone_and_leaves_out_the_users_words() {
    let scratch = Scratch::new();
    scratch.advice("markup", MARKUP);
    scratch.prompt("Set up zanzibar.");
    scratch.shell("npm install");
    scratch.prompt("No, use pnpm, not npm. My cousin zanzibar told you so.");
    scratch.ok(&["memory", "add", "The database is called zanzibar."]);
    let export = |flags: &[&str]| {
        scratch.ok(&[&["dashboard", "--export", "../out.html"], flags].concat());
        scratch.read("../out.html")
    };
    let page = export(&[]);
    assert!(page.contains("Use pnpm, not npm.") && page.contains("&lt;script&gt;"));
    assert_eq!(
        ["zanzibar", "<script", "<img", "<form", "<link", "href=\"."].map(|text| page.contains(text)),
        [false; 6]
    );
    assert!(export(&["--with-quotes", "--lang", "zh"]).contains("My cousin zanzibar"));
}

#[test]
fn every_page_of_the_demo_and_of_an_empty_home_is_there_in_both_languages() {
    let scratch = Scratch::new();
    let (demo, empty) =
        (Dashboard::start(&scratch, &["demo", "--dashboard"]), Dashboard::start(&scratch, &["dashboard"]));
    for (path, first_step) in [
        ("", "init"),
        ("rules", "adopt"),
        ("review", "learn"),
        ("conversations", "learn"),
        ("memory", "memory init"),
        ("skills", "skill create"),
        ("workflow", "flow start"),
    ] {
        let command = format!("twiceshy {first_step}");
        assert!(empty.page(path).contains(&command) && !demo.page(path).contains(&command), "{path}");
        let chinese = demo.page(&format!("{path}?lang=zh&days=-1&page=99&at=99&project=none"));
        assert!(chinese.contains(chinese_message("section-overview")), "{path}");
    }
    assert!(demo.page("").contains("getting better") && demo.page("rule?id=no-npm").contains("npm install date-fns"));
    assert!(demo.page("conversation?id=1").contains("You corrected it") && demo.page("run").contains("Math.round"));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_a_key_accepts_a_proposal_and_the_hook_then_denies() {
    let scratch = Scratch::new();
    let notes = scratch.write("../review.json", r#"[{"body": "Never use yarn.", "author_association": "MEMBER"}]"#);
    scratch.ok(&["ingest", "pr", notes.to_str().unwrap()]);
    assert_eq!(scratch.shell("yarn add zod").decision(), "pass");
    let (site, browser) = (Dashboard::start(&scratch, &["dashboard"]), Browser::start(&scratch));
    browser.open(&format!("{}review", site.address));
    browser.press("a");
    browser.wait_for("Nothing waits for you");
    assert_eq!(scratch.shell("yarn add zod").decision(), "deny");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_a_workflow_is_sent_back_approved_and_followed_to_its_end() {
    let scratch = crate::flow::repository(r#""true""#);
    scratch.ok(&["flow", "start", MARKUP, "--executor", "dry-run", "--auto"]);
    let (site, browser) = (Dashboard::start(&scratch, &["dashboard"]), Browser::start(&scratch));
    browser.open(&format!("{}workflow", site.address));
    browser.click(".what a");
    browser.click("#rework summary");
    browser.click("textarea");
    browser.press("Shorter.");
    browser.click("[value=rework]");
    browser.wait_for("2 attempts");
    for (ready, after) in [
        ("and decide", "technical-design.md"),
        ("and decide", "session-handoff.md"),
        ("last word is yours", "It is approved"),
    ] {
        browser.wait_for(ready);
        browser.click("[value=go]");
        browser.wait_for(after);
    }
    assert_eq!(
        (&scratch.json(&["flow", "status"])["state"], browser.value("window.ran ?? 0")),
        (&json!("done"), json!(0))
    );
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_markup_in_a_rule_stays_text() {
    let scratch = Scratch::new();
    scratch.advice("markup", &format!("---\naction: block\nmatch:\n  - command: npm\n---\n{MARKUP}"));
    scratch.ok(&["dashboard", "--export", "out.html"]);
    let (site, browser) = (Dashboard::start(&scratch, &["dashboard"]), Browser::start(&scratch));
    let export = format!("file://{}/out.html", scratch.project.display());
    for url in ["rules?command=npm+%22%3E%3Cb+id=injected%3E", "rule?id=markup"]
        .map(|path| format!("{}{path}", site.address))
        .into_iter()
        .chain([export])
    {
        browser.open(&url);
        browser.wait_for(MARKUP);
        assert_eq!(
            browser.value("[window.ran, document.querySelector('#injected, img')]"),
            json!([null, null]),
            "{url}"
        );
    }
}

#[test]
fn the_audit_is_worked_out_beside_the_page_and_follows_the_history() {
    let scratch = Scratch::new();
    scratch.team_rule("no-npm", "action: passive\nmatch: [command: npm]");
    scratch.prompt("Set it up");
    scratch.shell("npm install '<b id=injected>'");
    let dashboard = Dashboard::start(&scratch, &["dashboard"]);
    crate::scratch::eventually(|| dashboard.page("audit").contains("1 of 1"));
    assert!(dashboard.page("audit").contains("npm install '&lt;b id=injected&gt;'"));
    scratch.shell("npm test");
    crate::scratch::eventually(|| dashboard.page("audit?lang=zh").contains("2 次中违反 2 次"));

    scratch.ok(&["dashboard", "--export", "page.html"]);
    let exported = scratch.read("page.html");
    assert!(exported.contains("2 of 2") && !exported.contains("injected"));
}
