//! A conversation's page, the list, the overview and `stats` show one count.

use serde_json::json;

use crate::dashboard::Dashboard;
use crate::scratch::{Scratch, bash, fields};

/// What follows each `start`, up to `end`.
fn between<'p>(page: &'p str, start: &str, end: &str) -> Vec<&'p str> {
    page.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

/// The points on the entries that are marked with this part.
fn marks<'p>(page: &'p str, part: &str) -> Vec<&'p str> {
    let marks = page.split(&format!("class=\"mark {part}\"")).skip(1).collect::<Vec<_>>();
    marks.into_iter().map(|mark| between(mark, "badge\">", "<")[0]).collect()
}

fn link_to(page: &str, label: &str) -> String {
    let before = page.split_once(&format!(">{label}</a>")).unwrap_or_else(|| panic!("no link {label}: {page}")).0;
    before.rsplit("href=\"").next().unwrap().split('"').next().unwrap().replace("&amp;", "&")
}

fn scores(list: &str) -> Vec<&str> {
    between(list, "<span class=\"score ", "<").into_iter().map(|score| score.split_once('>').unwrap().1).collect()
}

/// A conversation of 2020, whose first calls failed.
fn write_old_chat(scratch: &Scratch, name: &str, prompt: &str, failures: usize, calls: usize) {
    let line = |kind: &str, id: &str, content| {
        let (time, message) = ("2020-01-01T10:00:00Z", json!({ "content": content }));
        let cwd = &scratch.project;
        json!({ "type": kind, "sessionId": name, "uuid": id, "timestamp": time, "cwd": cwd, "message": message })
    };
    let mut text = format!("{}\n", line("user", name, json!(prompt)));
    for number in 0..calls {
        let (id, input) = (format!("{name}-{number}"), json!({ "command": format!("make part-{number}") }));
        let call = json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": input }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": id, "is_error": number < failures }]);
        text += &format!("{}\n{}\n", line("assistant", &id, call), line("user", &id, result));
    }
    scratch.write(format!("../chats/{name}.jsonl"), text);
}

fn old_chat(scratch: &Scratch, name: &str, prompt: &str, failures: usize, calls: usize) {
    write_old_chat(scratch, name, prompt, failures, calls);
    scratch.ok(&["learn", "../chats"]);
}

#[test]
fn each_lost_point_is_a_marked_entry_and_a_right_recovery_is_no_retry() {
    let scratch = Scratch::new();
    scratch.prompt("Fix the build.");
    let mut write = json!({ "tool_name": "Write", "tool_input": { "file_path": "a.txt", "content": "a" } });
    scratch.hook("PreToolUse", write.clone());
    write["error"] = "<tool_use_error>File has not been read yet.</tool_use_error>".into();
    scratch.hook("PostToolUseFailure", write);
    scratch.call(json!({ "tool_name": "Read", "tool_input": { "file_path": "a.txt" } }));
    scratch.agent_writes("a.txt", "a");
    scratch.failing_shell("grep -r todo src", "Exit code 1");
    scratch.failing_shell("make", "Exit code 2");
    scratch.failing_shell("make", "Exit code 2");
    scratch.shell("npm install");
    scratch.prompt("No, that is the wrong folder.");
    scratch.prompt("Always use pnpm, not npm.");

    let session = scratch.json(&["stats"])["sessions"][0].take();
    let counts = fields(&json!([session["terms"]]), &["calls", "errors", "retries", "corrections", "misuse"]);
    assert_eq!((counts, &session["score"]), (vec!["7 2 1 2 1".to_owned()], &json!(46)));
    assert_eq!(session["lost"], json!({ "errors": 17, "retries": 5, "corrections": 20, "misuse": 12 }));
    assert!(scratch.ok(&["stats", "scores"]).contains("errors -17, retries -5, corrections -20, misuse -12"));

    let site = Dashboard::start(&scratch, &["dashboard"]);
    let page = site.page("conversation?id=1");
    let all = ["errors", "retries", "corrections", "misuse"].map(|part| marks(&page, part).join(" "));
    assert_eq!(all, ["−8.5 −8.5", "−5", "−10 −10", "−12"]);
    assert!(page.contains("<b>46</b>") && page.contains("It checked, and the answer was no"));
    let list = site.page("conversations");
    assert!(scores(&list) == ["46"] && list.contains(">2 corrections<") && list.contains(">2 failed<"), "{list}");
    assert!(site.page("").contains("<b>46</b>"));
}

#[test]
fn a_part_links_to_its_entries_on_every_page_of_the_timeline() {
    let scratch = Scratch::new();
    old_chat(&scratch, "long", "Build it all.", 210, 420);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let part = link_to(&site.page("conversation?id=1"), "Failed calls");
    let [first, second] = [0, 1].map(|page| site.page(&format!("conversation{part}&page={page}")));
    let points = [marks(&first, "errors"), marks(&second, "errors")].concat();
    let sum: f64 = points.iter().map(|points| points.trim_start_matches('−').parse::<f64>().unwrap()).sum();
    assert_eq!((points.len(), format!("{sum:.2}")), (210, "30.00".to_owned()));

    let in_context = link_to(&second, "See it in context");
    let (address, entry) = in_context.split_once('#').unwrap();
    assert!(site.page(&format!("conversation{address}")).contains(&format!("id=\"{entry}\"")), "{in_context}");
}

#[test]
fn calls_that_a_transcript_has_twice_count_once() {
    let scratch = Scratch::new();
    write_old_chat(&scratch, "a", "Build it.", 1, 10);
    let text = scratch.read("../chats/a.jsonl");
    scratch.write("../chats/a.jsonl", [&text, text.split_once('\n').unwrap().1].concat());
    scratch.ok(&["learn", "../chats"]);
    assert_eq!(fields(&json!([scratch.json(&["stats"])["sessions"][0]["terms"]]), &["calls", "errors"]), ["10 1"]);
}

#[test]
fn tallies_that_the_release_stored_are_counted_again() {
    let scratch = Scratch::new();
    scratch.failing_shell("grep -r todo src", "Exit code 1");
    scratch.ok(&["stats"]);
    // This is what the migration leaves of a conversation that the release had studied.
    let history = rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap();
    history.execute(r#"UPDATE sessions SET tally = '{"calls":1,"errors":1}', is_counted = 0"#, []).unwrap();
    assert_eq!(scratch.json(&["stats"])["sessions"][0]["score"], 100);
}

#[test]
fn the_list_sorts_and_searches_and_says_how_many_are_older() {
    let scratch = Scratch::new();
    old_chat(&scratch, "a", "Add a login page.", 1, 10);
    old_chat(&scratch, "b", "Mend the <b>parser</b>.", 4, 10);
    old_chat(&scratch, "c", "Add a parser test.", 0, 12);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    for page in ["conversations", ""].map(|path| site.page(path)) {
        assert!(page.contains("3 are older.") && !page.contains("twiceshy learn"), "{page}");
        assert_eq!(link_to(&page, "Show all time"), "?days=all");
    }
    let listed = |query: &str| scores(&site.page(&format!("conversations?days=all&{query}"))).join(" ");
    assert_eq!(["sort=worst", "sort=best", "sort=errors"].map(listed), ["76 94 100", "100 94 76", "76 94 100"]);
    assert_eq!(
        ["q=PARSER&sort=calls", "q=add+login", "q=nothing", "agent=codex"].map(listed),
        ["100 76", "94", "", ""]
    );
    assert!(site.page("conversations?q=login").contains("1 is older."));
}

#[test]
fn one_call_that_two_rules_stop_is_one_repeat_and_one_allow_is_no_verdict() {
    let scratch = Scratch::teaching(&["Never use npm.", "Never force push."]);
    assert_eq!(scratch.shell("npm ci && git push --force").decision(), "deny");
    assert_eq!(scratch.json(&["stats"])["repeats"]["stopped"], 1);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    assert!(site.page("").contains("Repeats stopped</h2><p class=\"figure\"><b>1</b>"));
    assert!(site.page("conversations").contains(">1 stop<"));
    let page = site.page("conversation?id=1");
    assert_eq!((page.matches("id=\"entry-").count(), page.matches("./rule?").count()), (1, 2));

    scratch.ok(&["allow"]);
    scratch.call(bash("npm ci && git push --force"));
    assert_eq!(fields(&json!([scratch.json(&["stats"])["repeats"]]), &["stopped", "judged"]), ["0 1"]);
    assert!(scratch.ok(&["stats", "repeats"]).contains("Rule precision   too early to tell"));
}

#[test]
fn a_rule_that_was_undone_is_named_without_a_link() {
    let mut scratch = Scratch::new();
    for session in ["first", "second"] {
        scratch.session = session.into();
        scratch.shell("npm install");
        scratch.prompt("Never use npm.");
    }
    scratch.ok(&["stats"]);
    assert!(Dashboard::start(&scratch, &["dashboard"]).page("").contains("./rule?"));
    while !scratch.rules().is_empty() {
        scratch.ok(&["rule", "revert", "no-npm"]);
    }
    let site = Dashboard::start(&scratch, &["dashboard"]);
    let pages = ["", "conversation?id=1", "conversation?id=2"].map(|path| site.page(path));
    assert!(pages.iter().all(|page| !page.contains("./rule?")) && pages[2].contains("no longer a rule"));
}

#[test]
fn a_rules_page_gets_its_replay_and_a_trial_names_the_rules_that_are_off() {
    let scratch = Scratch::new();
    scratch.shell("npm ci");
    scratch.ok(&["teach", "Never use npm."]);
    scratch.ok(&["teach", "Never use yarn."]);
    scratch.ok(&["rule", "disable", "no-yarn"]);
    let site = Dashboard::start(&scratch, &["dashboard"]);
    crate::scratch::eventually(|| site.page("rule?id=no-npm").contains("<code>npm ci</code><time"));
    assert!(site.page("rules?command=yarn+add+a").contains("it is switched off"));
    assert!(!site.page("rules?command=npm+ci").contains("it is switched off"));
}

#[test]
fn a_global_proposal_names_only_the_projects_that_taught_it() {
    let mut scratch = Scratch::new();
    for (name, manager) in [("api", "bun"), ("shop", "pnpm"), ("web", "pnpm")] {
        scratch.cwd = scratch.write(format!("../{name}/.git/HEAD"), "").ancestors().nth(2).unwrap().into();
        scratch.ok(&["teach", &format!("Use {manager}, not npm.")]);
        scratch
            .ok(&["teach", &format!("Describe each new {manager} workspace package briefly in the changelog file.")]);
    }
    let mut proposals = fields(&scratch.json(&["coach", "--global"])["proposals"], &["text", "why"]);
    proposals.sort();
    assert_eq!(proposals.len(), 2, "{proposals:?}");
    assert!(proposals[0].starts_with("Describe each new pnpm") && proposals[0].contains("this in shop and web."));
    assert_eq!(
        proposals[1],
        "Use pnpm, not npm. You have taught this in shop and web. In api you taught: \"Use bun, not npm.\""
    );
}
