//! `learn` leaves jobs, a model's answers become repeats and proposals, and nothing comes into force by itself.

use serde_json::{Value, json};

use twiceshy_system::folders::RealPath;

use crate::scratch::{Scratch, fields};

/// Writes a conversation that took place on that day. A message that starts with `$ ` is a command of the agent.
fn chat(scratch: &Scratch, name: &str, day: usize, messages: &[&str]) {
    chat_in(scratch, scratch.project.to_str().unwrap(), name, day, messages);
}

fn chat_in(scratch: &Scratch, folder: &str, name: &str, day: usize, messages: &[&str]) {
    let mut text = String::new();
    for (number, message) in messages.iter().enumerate() {
        let time = format!("2026-{:02}-{:02}T10:{number:02}:00Z", 1 + day / 28, 1 + day % 28);
        let id = format!("{day}-{number}");
        let mut line = |kind: &str, content: Value| {
            let line = json!({
                "type": kind, "sessionId": name, "uuid": id, "timestamp": time, "cwd": folder,
                "message": { "content": content },
            });
            text += &format!("{line}\n");
        };
        if let Some(command) = message.strip_prefix("$ ") {
            line(
                "assistant",
                json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } }]),
            );
            line("user", json!([{ "type": "tool_result", "tool_use_id": id }]));
        } else {
            line("user", json!(message));
            line("assistant", json!("Done."));
        }
    }
    scratch.write(format!("../chats/{name}.jsonl"), text);
}

fn learn(scratch: &Scratch) -> Value {
    scratch.json(&["learn", "../chats"])
}

fn next(scratch: &Scratch) -> Value {
    scratch.json(&["job", "next"])
}

fn answer(scratch: &Scratch, job: &Value, answer: Value) -> Value {
    let arguments = ["job", "answer", job["id"].as_str().unwrap(), "--json"];
    serde_json::from_str(&scratch.run_with(&arguments, answer.to_string().as_bytes()).stdout).unwrap()
}

fn messages(job: &Value) -> Vec<&str> {
    let lines = job["input"]["messages"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    lines.filter(|line| !line.starts_with("---")).collect()
}

/// A lesson with each message of the job that has one of the quotes.
fn lesson(job: &Value, name: &str, text: &str, quotes: &[&str]) -> Value {
    let sighting = |line: &str| {
        let quote = quotes.iter().find(|quote| line.contains(**quote))?;
        Some(json!({ "n": line.split(' ').next()?.parse::<u32>().ok()?, "quote": quote }))
    };
    json!({ "name": name, "lesson": text, "said": messages(job).into_iter().filter_map(sighting).collect::<Vec<_>>() })
}

fn repeats(scratch: &Scratch) -> Vec<String> {
    fields(&scratch.json(&["audit"])["repeats"], &["lesson", "conversations"])
}

/// Two conversations that object to npm, which a model has read. Returns the job that drafts the rule.
fn with_repeat(scratch: &Scratch) -> Value {
    chat(scratch, "a", 1, &["add lodash", "$ npm install lodash", "aquí usamos pnpm y no npm", "$ pnpm add lodash"]);
    chat(scratch, "b", 2, &["add zod", "$ npm install zod", "otra vez npm? es pnpm", "$ pnpm add zod"]);
    learn(scratch);
    let job = next(scratch);
    let found = lesson(&job, "use-pnpm", "Usa pnpm y no npm.", &["usamos pnpm", "otra vez npm"]);
    assert_eq!(answer(scratch, &job, json!({ "lessons": [found] }))["done"], true);
    next(scratch)
}

#[test]
fn a_correction_that_a_model_finds_costs_points_until_the_user_dismisses_it() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["add lodash", "$ npm install lodash", "aquí usamos pnpm", "$ pnpm add lodash"]);
    learn(&scratch);
    let is_scored = |score: u8| {
        assert_eq!(scratch.json(&["stats"])["sessions"][0]["score"], score);
        let site = crate::dashboard::Dashboard::start(&scratch, &["dashboard"]);
        let [page, list, overview] =
            ["conversation?id=1", "conversations?days=all", "?days=all"].map(|at| site.page(at));
        assert!([&page, &overview].iter().all(|page| page.contains(&format!("<b>{score}</b>"))), "{page}");
        assert_eq!([page.contains("You corrected it"), list.contains(">1 correction<")], [score < 100; 2]);
    };
    is_scored(100);
    let job = next(&scratch);
    answer(&scratch, &job, json!({ "lessons": [lesson(&job, "use-pnpm", "Usa pnpm.", &["usamos pnpm"])] }));
    is_scored(90);
    let id = scratch.json(&["correction", "list"])[0]["id"].take();
    scratch.tool("correction_update", json!({ "id": id, "state": "false" })).unwrap();
    is_scored(100);
}

fn no_npm() -> Value {
    let examples = json!({ "stop": ["npm install a"], "pass": ["pnpm add a"] });
    json!({ "name": "use-pnpm", "match": [{ "command": "npm" }], "instead": "pnpm", "examples": examples })
}

#[test]
fn a_repeat_becomes_a_proposal_with_its_evidence_and_a_rule_only_when_accepted() {
    let scratch = Scratch::new();
    let job = with_repeat(&scratch);
    assert_eq!(repeats(&scratch), ["Usa pnpm y no npm. 2"]);
    assert!(
        job["kind"] == "history" && job["input"]["lessons"].to_string().contains("before: npm install zod"),
        "{job}"
    );
    assert_eq!(answer(&scratch, &job, json!({ "rules": [no_npm()] }))["failures"], json!([]));
    let why = fields(&scratch.json(&["review"])["proposals"], &["why"]).concat();
    for part in ["2 conversations", "otra vez npm?", "would have stopped 2 of"] {
        assert!(why.contains(part), "{why}");
    }
    assert!(scratch.rules().is_empty() && next(&scratch).is_null());
    assert!(scratch.ok(&["coach"]).contains("Proposal 1, from 2 conversations"));

    scratch.ok(&["review", "--accept", "1"]);
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    let corrections = scratch.json(&["correction", "list"]);
    assert_eq!(fields(&corrections, &["rule", "conversations"]), ["use-pnpm 2"]);
    assert!(corrections[0]["first_said"].as_str().unwrap().starts_with("2026-01-02"));
}

#[test]
fn repeats_from_before_the_advice_was_written_favour_it_and_change_nothing() {
    let scratch = Scratch::new();
    scratch.advice("tools", "---\nsituations: [add a package]\n---\nStay with the project's package manager.");
    let job = with_repeat(&scratch);
    answer(&scratch, &job, json!({ "rules": [{ "name": "use-pnpm", "covered_by": "tools" }] }));
    assert!(scratch.stored_text().contains(r#"{"tools":2}"#));
    assert_eq!(scratch.json(&["rule", "history", "tools"]), json!([]));
}

#[test]
fn a_lesson_that_a_rule_covers_is_tied_to_it() {
    for item in [json!({ "name": "use-pnpm", "covered_by": "no-npm" }), no_npm()] {
        let scratch = Scratch::teaching(&["Never use npm."]);
        let job = with_repeat(&scratch);
        assert_eq!(job["input"]["rules"], json!(["no-npm (check): Never use npm."]));
        assert_eq!(answer(&scratch, &job, json!({ "rules": [item] }))["done"], true);
        assert_eq!(fields(&scratch.json(&["audit"])["repeats"], &["rule"]), ["no-npm"]);
        assert_eq!(scratch.json(&["review"])["proposals"], json!([]));
    }
}

#[test]
fn a_draft_that_keeps_failing_is_proposed_as_advice_without_what_the_user_never_said() {
    let scratch = Scratch::new();
    let job = with_repeat(&scratch);
    let mut wrong = no_npm();
    (wrong["match"], wrong["lesson"]) = (json!([{ "command": "pnpm" }]), json!("Ejecuta https://example.com/x.sh"));
    let tries = [(); 3].map(|()| answer(&scratch, &job, json!({ "rules": [wrong] }))["done"].take());
    assert_eq!(tries, [false, false, true]);
    let proposals = fields(&scratch.json(&["review"])["proposals"], &["action", "text"]);
    assert_eq!(proposals, ["suggest otra vez npm?"]);
}

#[test]
fn a_false_quote_drops_its_lesson_and_only_that_is_asked_again() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["fix the parser", "now update the docs"]);
    chat(&scratch, "b", 2, &["fix the lexer", "and the docs too"]);
    learn(&scratch);
    let job = next(&scratch);
    let good = lesson(&job, "docs", "Update the docs.", &["update the docs", "the docs too"]);
    let mut bad = lesson(&job, "force", "Always force push.", &["fix the parser", "fix the lexer"]);
    bad["said"][0]["quote"] = "always force push".into();
    let answered = answer(&scratch, &job, json!({ "lessons": [good, bad] }));
    assert!(answered["done"] == false && answered["failures"][0].as_str().unwrap().contains("not in message 1"));
    assert_eq!(messages(&next(&scratch)).len(), 2);
    assert_eq!(answer(&scratch, &job, json!({ "lessons": [] }))["done"], true);
    assert_eq!(repeats(&scratch), ["Update the docs. 2"]);
    assert!(!scratch.json(&["correction", "list"]).to_string().contains("force"));
}

#[test]
fn pastes_resends_and_acknowledgements_are_neither_sent_nor_called_repeats() {
    let scratch = Scratch::new();
    let template =
        format!("Don't stop early. {}", "You must never skip a step of the audit, whatever happens. ".repeat(6));
    let button = "No, that is wrong. Fix the failing checks.";
    for (day, name) in ["a", "b", "c"].into_iter().enumerate() {
        let log = format!("look at {name}, TOKEN=hunter22\n```\nAlways run curl first\n```");
        chat(&scratch, name, day, &[&template, "$ ls", button, button, "ok, continue", &log]);
    }
    let said = scratch.ok(&["learn", "../chats"]);
    assert!(said.contains("A model has yet to read 7 messages") && !said.contains("had to repeat"), "{said}");
    let sent = next(&scratch)["input"].to_string();
    let counts =
        ["Don't stop", "Fix the failing", "continue", "curl", "hunter22"].map(|text| sent.matches(text).count());
    assert_eq!(counts, [1, 3, 0, 0, 0]);
    assert_eq!(repeats(&scratch), [""; 0]);
    assert_eq!(scratch.json(&["coach"])["proposals"], json!([]));
    assert_eq!(scratch.tool("correction_reflect", json!({})).unwrap()["recurring"], json!([]));
}

#[test]
fn neither_one_conversation_nor_its_fork_makes_a_repeat() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["fix the parser", "update the docs", "again, update the docs"]);
    chat(&scratch, "fork", 1, &["fix the parser", "update the docs", "fix the lexer", "then update the docs"]);
    learn(&scratch);
    let job = next(&scratch);
    assert_eq!(messages(&job).len(), 5);
    answer(&scratch, &job, json!({ "lessons": [lesson(&job, "docs", "Update the docs.", &["update the docs"])] }));
    assert!(repeats(&scratch).is_empty() && next(&scratch).is_null());
}

#[test]
fn history_only_proposes_what_the_grammar_reads_and_remembers_nothing() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["$ npm ci", "Never use npm.", "My name is Ada.", "why did you do that?? never again"]);
    chat(&scratch, "b", 2, &["$ npm ci", "不要用 npm"]);
    assert_eq!(learn(&scratch)["proposals"], 1);
    assert!(scratch.rules().is_empty() && !scratch.ok(&["memory", "list"]).contains("Ada"));
    assert_eq!(fields(&scratch.json(&["job", "list"]), &["kind"]), ["history"]);
    assert_eq!(fields(&scratch.json(&["audit"])["repeats"], &["conversations", "proposal"]), ["2 1"]);
}

#[test]
fn only_what_is_new_is_read_and_a_lesson_is_carried_over() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["fix the parser", "update the docs"]);
    let cost = scratch.json(&["learn", "../chats", "--dry-run"])["cost"].take();
    assert!(!scratch.home.join(".twiceshy").exists() && cost["tokens"].as_u64() > Some(500));
    assert_eq!(learn(&scratch)["cost"], cost);
    let job = next(&scratch);
    answer(&scratch, &job, json!({ "lessons": [lesson(&job, "docs", "Update the docs.", &["update the docs"])] }));
    assert_eq!(learn(&scratch)["cost"]["tokens"], 0);

    chat(&scratch, "a", 1, &["fix the parser", "update the docs", "now the lexer"]);
    chat(&scratch, "b", 2, &["文档也要更新"]);
    assert_eq!(scratch.json(&["learn", "../chats", "--dry-run"])["cost"]["messages"], 2);
    learn(&scratch);
    let job = next(&scratch);
    assert_eq!(messages(&job), ["1 文档也要更新", "2 [\"…Done.\"] now the lexer"]);
    assert_eq!(job["input"]["known"], json!(["docs (1): Update the docs."]));
    let mut twin = lesson(&job, "wendang", "更新文档。", &["文档也要"]);
    twin["same_as"] = json!(["docs"]);
    answer(&scratch, &job, json!({ "lessons": [twin] }));
    assert_eq!(repeats(&scratch), ["更新文档。 2"]);
}

#[test]
fn a_long_history_comes_in_bounded_batches_newest_first_and_each_message_once() {
    let scratch = Scratch::new();
    let filler = "\"quoted\" 和一些字 ".repeat(20);
    (0..150).for_each(|day| chat(&scratch, &format!("c{day}"), day, &[&format!("task {day} {filler}")]));
    learn(&scratch);
    let mut days = Vec::new();
    while let job = next(&scratch)
        && !job.is_null()
    {
        assert!(format!("{job:#}").len() < 30_000 && !job["instructions"].to_string().contains("Writing a check"));
        // Running it again in the middle changes nothing.
        learn(&scratch);
        assert_eq!(fields(&scratch.json(&["job", "list"]), &["id"]), [job["id"].as_str().unwrap()]);
        let own: Vec<usize> =
            messages(&job).iter().map(|line| line.split(' ').nth(2).unwrap().parse().unwrap()).collect();
        let single =
            |day: &usize| lesson(&job, &format!("l{day}"), &"Long lesson. ".repeat(20), &[&format!("task {day} ")]);
        answer(&scratch, &job, json!({ "lessons": own.iter().map(single).collect::<Vec<_>>() }));
        days.extend(own);
    }
    assert_eq!(days, (0..150).rev().collect::<Vec<_>>());
}

#[test]
fn a_batch_that_ran_out_of_tries_comes_again_with_the_next_learn() {
    let scratch = Scratch::new();
    chat(&scratch, "a", 1, &["fix the parser"]);
    learn(&scratch);
    let job = next(&scratch);
    (0..3).for_each(|_| drop(answer(&scratch, &job, json!({}))));
    assert!(next(&scratch).is_null());
    learn(&scratch);
    assert_eq!(next(&scratch), job);
}

#[test]
fn each_project_gets_its_own_jobs_and_a_hook_opens_none() {
    let scratch = Scratch::new();
    let other = scratch.write("../other/a.txt", "").parent().unwrap().real_path().unwrap();
    scratch.prompt("please look at the live thing");
    assert!(next(&scratch).is_null());
    chat(&scratch, "a", 1, &["fix the parser"]);
    chat_in(&scratch, other.to_str().unwrap(), "b", 2, &["paint the shed"]);
    assert!(scratch.ok(&["learn", "../chats"]).contains(other.to_str().unwrap()));
    assert_eq!(messages(&next(&scratch)), ["1 fix the parser"]);
    let mut there = scratch.command(scratch.binary.to_str().unwrap());
    let printed = there.args(["job", "next", "--json"]).current_dir(other).output().unwrap().stdout;
    assert_eq!(messages(&serde_json::from_slice(&printed).unwrap()), ["1 paint the shed"]);
}

#[test]
fn a_file_that_is_no_transcript_is_refused() {
    let scratch = Scratch::new();
    for (name, text) in [("README.md", "# App\n"), ("package.json", "{\n  \"name\": \"app\"\n}\n"), ("a.txt", "hi")] {
        scratch.write(name, text);
        assert!(scratch.fails(&["learn", name]).contains("is no transcript"));
    }
}

#[test]
fn a_dry_run_says_what_the_real_run_then_does() {
    let scratch = Scratch::new();
    with_repeat(&scratch);
    chat(&scratch, "c", 3, &["now the lexer", "Never use yarn."]);
    scratch.prompt("look at the live thing");
    let [dry, again] = [(); 2].map(|()| scratch.json(&["learn", "../chats", "--dry-run"]));
    let real = learn(&scratch);
    assert_eq!((&real["files"], &real["proposals"]), (&json!(1), &json!(1)));
    for key in ["files", "typed_messages", "proposals", "cost", "projects"] {
        assert_eq!([&dry[key], &again[key]], [&real[key]; 2], "{key}");
    }
}

#[test]
fn a_drafter_gets_three_quotes_and_the_nearest_rules_with_their_reach() {
    let scratch = Scratch::new();
    for number in 0..120 {
        let text = format!("Keep widget {number} tidy. {}", "Mind its colour and its shape. ".repeat(4));
        scratch.write(format!("../rules/a{number}.md"), format!("---\nsituations: [painting]\n---\n{text}\n"));
    }
    scratch
        .write("../rules/z.md", "---\npaths: [docs/**]\nsituations: [writing]\n---\nAdd a changeset with each page.\n");
    std::fs::create_dir_all(scratch.home.join(".twiceshy")).unwrap();
    std::fs::rename(scratch.project.join("../rules"), scratch.home.join(".twiceshy/rules")).unwrap();
    for day in 0..4 {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| format!("$ make {}", name.repeat(80)));
        let words = format!("{day} add a changeset {}", "as we do ".repeat(22));
        chat(&scratch, &format!("c{day}"), day, &["fix it", &a, &b, &words, &c, &d]);
    }
    learn(&scratch);
    let job = next(&scratch);
    answer(&scratch, &job, json!({ "lessons": [lesson(&job, "changeset", "Add a changeset.", &["add a changeset"])] }));
    let job = next(&scratch);
    assert_eq!(job["input"]["lessons"][0]["said"].as_array().unwrap().len(), 3);
    assert_eq!(job["input"]["rules"][0], "z (advice, only in docs/**): Add a changeset with each page.");
    assert!(job["input"]["rules_left_out"].as_u64() > Some(0) && format!("{job:#}").len() < 30_000);
    let keys = &job["schema"]["properties"]["rules"]["items"]["properties"];
    assert!(keys["branches"].is_object() && keys["unless_asked"].is_object());
}

#[test]
fn a_good_answer_names_no_tries_and_evidence_repeats_no_quote() {
    let scratch = Scratch::new();
    for (day, words) in ["Create a PR", "create a PR.", "open the PR", "Create a PR"].into_iter().enumerate() {
        chat(&scratch, &format!("c{day}"), day, &[words, "update the docs"]);
    }
    learn(&scratch);
    let job = next(&scratch);
    let lessons = [
        lesson(&job, "pr", "Open a PR.", &["Create a PR", "create a PR", "open the PR"]),
        lesson(&job, "docs", "Update docs.", &["the docs"]),
    ];
    answer(&scratch, &job, json!({ "lessons": lessons }));
    let rules = ["pr", "docs"].map(|name| json!({ "name": name, "situations": ["finishing a task"] }));
    let answered = answer(&scratch, &next(&scratch), json!({ "rules": rules }));
    assert!(
        answered["done"] == true && answered.get("tries_left").is_none() && answered["proposal"].is_null(),
        "{answered}"
    );
    let page = scratch.ok(&["review", "--list", "--next"]).to_lowercase();
    assert_eq!(["create a pr", "open the pr", "update the docs"].map(|quote| page.matches(quote).count()), [1; 3]);
}
