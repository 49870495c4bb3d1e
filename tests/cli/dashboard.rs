use serde_json::json;

use crate::browser::{Browser, Running, client};
use crate::scratch::Scratch;

const MARKUP: &str =
    "Never write <script>window.ran = 1</script><img src=x onerror='window.ran = 1'></textarea><b id=injected>.";

pub(crate) struct Dashboard {
    /// Where the pages are, for whoever has the cookie.
    pub address: String,
    pub cookie: String,
    /// The address that it printed last, which nobody has used.
    pub unused: String,
    pub server: Running,
}

impl Dashboard {
    pub(crate) fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let (server, unused) =
            Running::until(scratch.command(env!("CARGO_BIN_EXE_twiceshy")).args(arguments).arg("--no-open"), "http");
        let mut site = Self { address: unused.clone(), cookie: String::new(), unused, server };
        site.enter();
        site
    }

    /// Uses the address up, as a new browser does. Returns the cookie with its attributes.
    fn enter(&mut self) -> String {
        let response = client().get(&self.unused).call().unwrap();
        let [path, cookie] = ["location", "set-cookie"].map(|name| response.headers()[name].to_str().unwrap());
        self.address = format!("{}{path}", self.origin());
        self.cookie = cookie.split(';').next().unwrap().to_owned();
        self.unused = self.server.next_line_with("http");
        cookie.to_owned()
    }

    pub(crate) fn origin(&self) -> &str {
        self.address.trim_end_matches('/').rsplit_once('/').unwrap().0
    }

    #[track_caller]
    pub(crate) fn page(&self, path: &str) -> String {
        let mut response =
            client().get(format!("{}{path}", self.address)).header("cookie", &self.cookie).call().unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(
            response.status() == 200 && response.headers().contains_key("content-security-policy"),
            "{path}: {text}"
        );
        text
    }

    pub(crate) fn post(&self, path: &str, origin: &str, form: &[(&str, &str)]) -> (u16, String) {
        let mut response = client()
            .post(format!("{}{path}", self.address))
            .header("origin", origin)
            .header("cookie", &self.cookie)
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
    let status = |url: &str, host: &str| {
        client().get(url).header("host", host).header("cookie", &site.cookie).call().unwrap().status().as_u16()
    };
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
    assert_eq!(
        client()
            .post(format!("{}rule?id=no-npm", site.address))
            .header("cookie", &site.cookie)
            .send_form(form)
            .unwrap()
            .status(),
        403
    );
    site.page("rule?id=no-npm&do=disable");
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn an_address_is_good_once_and_the_cookie_is_for_no_other_path_or_dashboard() {
    let scratch = Scratch::new();
    let [mut site, other] = [(); 2].map(|()| Dashboard::start(&scratch, &["dashboard"]));
    let status = |url: &str, name: &str, value: &str| client().get(url).header(name, value).call().unwrap().status();
    let (printed, first_cookie) = (site.unused.clone(), site.cookie.clone());
    assert_eq!(status(&printed, "sec-purpose", "prefetch;prerender"), 503);
    assert_eq!(client().head(&printed).call().unwrap().status(), 503);
    assert_eq!(status(&printed, "host", "rebound.example"), 403);

    let cookie = site.enter();
    let path = &site.address[site.origin().len()..];
    assert!(cookie.ends_with(&format!("; Path={path}; HttpOnly; SameSite=Lax")) && !printed.contains(path), "{cookie}");
    assert_eq!([&printed, &format!("{printed}rules"), &site.address].map(|url| status(url, "cookie", "a=b")), [403; 3]);
    assert_eq!(status(&site.address, "cookie", &other.cookie), 403);
    assert_ne!(site.cookie.split('=').next(), other.cookie.split('=').next());
    assert_eq!(status(&site.address, "cookie", &format!("theme=dark; {first_cookie}; {}", other.cookie)), 200);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn in_a_browser_two_dashboards_stay_open_and_no_other_address_gets_their_cookies() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let (sites, browser) = ([(); 2].map(|()| Dashboard::start(&scratch, &["dashboard"])), Browser::start(&scratch));
    sites.iter().for_each(|site| browser.open(&site.unused));
    for site in &sites {
        browser.open(&format!("{}rules", site.address));
        browser.wait_for("Use pnpm, not npm.");
    }
    browser.open(&sites[0].unused);
    browser.wait_for("is good once");
    assert_eq!(browser.cookies(), json!([]));

    browser.open(&format!("{}share?id=no-npm", sites[0].address));
    browser.click("textarea");
    browser.press("Ask in the chat.");
    let shown = browser.value("document.querySelector('textarea').value");
    browser.click("button.primary");
    browser.wait_for("It is in the repository");
    assert_eq!(json!(scratch.read(".twiceshy/rules/no-npm.md")), shown);
}

#[test]
fn the_share_page_writes_what_is_in_its_box_if_that_is_a_sound_rule() {
    let scratch = Scratch::teaching(&["Never use yarn, my boss hates it.", "Always write the damn test first."]);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let share = |id: &str, text: Option<&str>| {
        let seen = edition(&site.page(&format!("share?id={id}")));
        let form: Vec<_> =
            [("do", "share"), ("edition", &seen)].into_iter().chain(text.map(|text| ("text", text))).collect();
        site.post(&format!("rule?id={id}"), site.origin(), &form).0
    };
    let page = site.page("share?id=never-use-yarn-my-boss");
    assert!(page.contains("Never use yarn.\n</textarea>") && page.contains("<blockquote>my boss hates it"), "{page}");
    assert!(site.page("share?id=write-damn-test-first").contains("Read the text first"));
    for unsound in [None, Some("---\naction: blok\n---\nText."), Some("See /home/kim/notes.")] {
        assert_eq!(share("write-damn-test-first", unsound), 409);
    }
    assert!(!scratch.project.join(".twiceshy").exists());
    assert_eq!(share("write-damn-test-first", Some("Write the test first.\r\n\r\nIt finds bugs.")), 303);
    assert_eq!(scratch.read(".twiceshy/rules/write-test-first.md"), "Write the test first.\n\nIt finds bugs.");
}

#[test]
fn the_export_has_no_other_project_no_home_path_and_no_sentence_that_was_only_typed() {
    let mut scratch = Scratch::new();
    scratch.ok(&["teach", "--global", "Never use yarn."]);
    let other = scratch.write("../moonshot/README.md", "").with_file_name("");
    for (folder, session) in [(other, "there"), (scratch.project.clone(), "here")] {
        (scratch.cwd, scratch.session) = (folder, session.into());
        scratch.git(&["init", "--quiet"]);
        scratch.prompt(&format!("Set up quokka {session}."));
        (0..if session == "there" { 3 } else { 1 }).for_each(|_| drop(scratch.shell("yarn add quokka")));
        scratch.stop("Done.");
    }
    scratch.prompt("Never push to main, it cost me my last job.");
    scratch.prompt("Always ask Gwendolyn before you touch the ledger.");
    scratch.prompt("以后先写测试，上次害我被老板骂了。");
    scratch.advice("notes", &format!("Read {}/notes and /Users/kim/notes.", scratch.home.display()));
    scratch.ok(&["learn"]);
    assert_eq!(scratch.rules().len(), 5);
    let export = |flags: &[&str]| {
        scratch.ok(&[&["dashboard", "--export", "../out.html"], flags].concat());
        scratch.read("../out.html").to_lowercase()
    };
    let top = scratch.home.parent().unwrap().display().to_string().to_lowercase();
    let (plain, quoted) = (export(&[]), export(&["--with-quotes"]));
    for private in ["moonshot", "quokka there", "kim", &top] {
        assert!(!plain.contains(private) && !quoted.contains(private), "{private}");
    }
    for typed in ["last job", "gwendolyn", "老板", "quokka here"] {
        assert!(!plain.contains(typed) && quoted.contains(typed), "{typed}");
    }
    assert!(plain.contains("never push to main.") && plain.contains("~/notes"));
    assert_eq!(plain.matches("class=\"score ").count(), 1);
    assert!(scratch.fails(&["dashboard", "--export", ".twiceshy/rules/notes.md"]).contains("twiceshy's own files"));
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
        let chinese = demo.page(&format!("{path}?lang=zh&days=-1&page=99&at=99"));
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
    browser.open(&format!("{}review", site.unused));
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
    browser.open(&format!("{}workflow", site.unused));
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
    browser.open(&site.unused);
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

fn undo_form(page: &str) -> [(&'static str, String); 3] {
    let operation = page.split("name=\"operation\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    [("do", "revert".into()), ("edition", edition(page)), ("operation", operation.into())]
}

#[test]
fn a_double_click_on_undo_removes_one_rule_and_says_how_to_have_it_back() {
    let scratch = crate::undo::with_namesakes();
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let page = site.page("rule?id=no-npm");
    assert!(page.contains("Undo: remove this rule"));
    let form = undo_form(&page);
    let click = || site.post("rule?id=no-npm", site.origin(), &form.each_ref().map(|(key, value)| (*key, &**value)));
    let mut answers =
        std::thread::scope(|scope| [scope.spawn(click), scope.spawn(click)].map(|own| own.join().unwrap()));
    answers.sort();
    let shown = site.open("rules?done=1");
    assert_eq!([answers[0].0, answers[1].0, click().0], [303, 409, 409]);
    assert_eq!(crate::scratch::fields(&scratch.json(&["rule", "list", "--all"]), &["scope"]), ["global"]);
    assert!(shown.notice().contains("The rule is removed."));
    assert!(shown.undo().notice().contains("Done again"));
    assert_eq!(scratch.json(&["rule", "list", "--all"]).as_array().unwrap().len(), 2);
}

#[test]
fn rejecting_a_learned_rule_names_the_one_that_holds_again() {
    let scratch = crate::undo::with_a_replaced_rule();
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let page = site.open("review").press("reject");
    assert!(page.notice().contains("no-npm, which it had replaced, holds again"), "{}", page.notice());
    assert_eq!(scratch.rules(), ["no-npm block"]);
    page.undo();
    assert_eq!(scratch.rules(), ["no-pnpm block"]);
}
