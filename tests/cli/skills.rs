//! Skills that a model names and writes, through jobs.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};
use crate::system::slashed;

fn task(scratch: &mut Scratch, request: &str, commands: &[&str]) {
    scratch.session += "x";
    scratch.prompt(request);
    ["git status", "git diff", "ls"].iter().chain(commands).for_each(|command| drop(scratch.shell(command)));
}

/// The same steps three times, so that there is a mechanical draft.
pub(crate) fn with_releases() -> Scratch {
    let mut scratch = Scratch::new();
    for version in ["1.0.1", "1.0.2", "1.0.3"] {
        task(&mut scratch, "approved", &["npm test", &format!("git tag v{version}"), "npm publish"]);
    }
    scratch
}

/// One task with other steps each time.
fn pull_requests(scratch: &mut Scratch) {
    for topic in ["cart", "login", "search"] {
        let create = format!(
            "gh pr create --base next --body \"$(cat <<'EOF'\nMend {topic}\n{}\nEOF\n)\"",
            "More. ".repeat(300)
        );
        task(scratch, "ok", &[&format!("git push -u origin {topic}"), &create]);
    }
}

fn release() -> Value {
    json!({
        "name": "ship-package",
        "description": "Tags and publishes the package: use when asked to \"ship\".",
        "steps": [{ "text": "Tag it.", "command": "git tag v<version>" }, { "text": "Publish.", "command": "npm publish" }],
    })
}

fn answer(scratch: &Scratch, answer: &Value) -> Value {
    let job = scratch.json(&["job", "next"]);
    assert_eq!(job["kind"], "skill");
    scratch.tool("job_answer", json!({ "id": job["id"], "answer": answer })).unwrap()
}

fn skills(scratch: &Scratch) -> Vec<String> {
    fields(&scratch.json(&["skill", "list"]), &["name", "state"])
}

fn history(scratch: &Scratch) -> rusqlite::Connection {
    rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap()
}

#[test]
fn a_model_names_the_draft_and_the_agent_hears_nothing_of_it_until_it_is_accepted() {
    let mut scratch = with_releases();
    scratch.ok(&["init", "--agent", "claude-code", "--yes"]);
    assert_eq!(skills(&scratch), ["run-npm-publish proposed"]);
    assert_eq!(answer(&scratch, &release())["done"], true);
    assert_eq!(skills(&scratch), ["ship-package proposed"]);

    scratch.session = "later".into();
    let told = [
        scratch.start("startup").0.to_string(),
        scratch.prompt("ship the package, tag and publish it").0.to_string(),
        scratch.ok(&["search", "ship package publishes"]),
        scratch.ok(&["compile", "--dry-run"]),
        scratch.ok(&["flow", "skills", "list"]),
        scratch.tool("search", json!({ "query": "ship package publishes" })).unwrap().to_string(),
        scratch.tool("memory_recall", json!({ "query": "ship package publishes" })).unwrap().to_string(),
        scratch.tool("correction_stats", json!({})).unwrap().to_string(),
    ];
    let file = scratch.home.join(".claude/skills/ship-package/SKILL.md");
    assert!(
        !file.exists() && !told.concat().contains("ship-package") && !told.concat().contains("Tags and"),
        "{told:?}"
    );

    scratch.ok(&["skill", "accept", "ship-package"]);
    let text = fs::read_to_string(file).unwrap();
    assert!(text.starts_with("---\nname: ship-package\ndescription: \"Tags and publishes the package: use"), "{text}");
    assert!(text.contains("1. Tag it.\n   Run `git tag v<version>`."), "{text}");
    task(&mut scratch, "again", &["npm test", "git tag v1.0.4", "npm publish"]);
    assert_eq!((skills(&scratch).len(), scratch.json(&["job", "list"])), (1, json!([])));
    let said = scratch.ok(&["skill", "create"]);
    assert!(said.starts_with("The installed skill ship-package has") && !said.contains("To install"), "{said}");
}

#[test]
fn an_answer_that_is_not_proved_changes_nothing() {
    let scratch = with_releases();
    let mut wrong = release();
    wrong["name"] = "twiceshy".into();
    wrong["description"] = ["Use with ghp", "_a1B2c3D4e5F6g7H8i9J0"].concat().into();
    wrong["steps"][0]["text"] = "Read https://docs.example first.".into();
    wrong["steps"][1]["command"] = "npm publish --force".into();
    let failures = answer(&scratch, &wrong)["failures"].to_string();
    for cause in
        ["name: it is reserved", "description: it has a secret", "docs.example", "step 2: `npm publish --force`"]
    {
        assert!(failures.contains(cause), "{cause}: {failures}");
    }
    assert!(answer(&scratch, &json!({ "steps": "all" }))["failures"].to_string().contains("schema"));
    assert_eq!(skills(&scratch), ["run-npm-publish proposed"]);
    assert!(scratch.fails(&["skill", "create", "TwiceShy"]).contains("reserved"));
}

#[test]
fn work_that_is_no_skill_is_not_offered_again() {
    let mut scratch = with_releases();
    assert_eq!(answer(&scratch, &json!({ "skill": false }))["done"], true);
    task(&mut scratch, "again", &["npm test", "git tag v1.0.4", "npm publish"]);
    assert_eq!(
        (skills(&scratch), scratch.json(&["job", "list"])),
        (vec!["run-npm-publish archived".into()], json!([]))
    );
}

#[test]
fn a_name_that_the_user_gave_stays() {
    let mut scratch = Scratch::new();
    task(&mut scratch, "go", &["git tag v1.0.0", "npm publish"]);
    assert!(scratch.ok(&["skill", "create", "mine"]).contains("do twiceshy job skill-"));
    assert_eq!(answer(&scratch, &release())["done"], true);
    assert!(scratch.ok(&["skill", "show", "mine"]).contains("name: mine\ndescription: \"Tags"));
}

#[test]
fn a_twin_of_a_draft_is_merged_into_it() {
    let mut scratch = with_releases();
    answer(&scratch, &release());
    pull_requests(&mut scratch);
    let mut merged = release();
    merged["merge_into"] = "ship-package".into();
    merged["steps"][0] = json!({ "text": "Propose it.", "command": "gh pr create --base next --body \"<text>\"" });
    assert_eq!(answer(&scratch, &merged)["failures"], json!([]));
    assert_eq!(skills(&scratch), ["ship-package proposed"]);
    assert!(scratch.ok(&["skill", "show", "ship-package"]).contains("Propose it."));
}

#[test]
fn a_merge_into_an_installed_skill_waits_for_the_user_and_keeps_the_edits_of_each_copy() {
    let mut scratch = with_releases();
    ["claude-code", "codex"].iter().for_each(|agent| drop(scratch.ok(&["init", "--agent", agent, "--yes"])));
    answer(&scratch, &release());
    let installed = scratch.json(&["skill", "accept", "ship-package"]);
    let copies: Vec<&str> = installed["files"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let read = |copy: usize| fs::read_to_string(copies[copy]).unwrap();
    pull_requests(&mut scratch);
    let step = json!({ "text": "Propose it.", "command": "gh pr create --base next --body \"<text>\"" });
    assert_eq!(answer(&scratch, &json!({ "merge_into": "ship-package", "steps": [step] }))["failures"], json!([]));
    assert!(!read(0).contains("Propose it."));

    let edited = [0, 1].map(|copy| read(copy).replace("Tag it.", &format!("Edit {copy}.")));
    [0, 1].into_iter().for_each(|copy| fs::write(copies[copy], &edited[copy]).unwrap());
    assert!(scratch.ok(&["skill", "accept", "ship-package-addition"]).contains("added to the skill ship-package"));
    assert!([0, 1].into_iter().all(|copy| read(copy).starts_with(&edited[copy]) && read(copy).contains("Propose it.")));

    let marked = read(1);
    fs::write(copies[1], "My own now.").unwrap();
    assert!(scratch.fails(&["skill", "remove", "ship-package"]).contains("nothing was changed"));
    fs::write(copies[1], marked).unwrap();
    scratch.ok(&["skill", "remove", "ship-package"]);
    assert!(scratch.stored_text().contains("Edit 0.") && scratch.stored_text().contains("Edit 1."));
}

#[test]
fn ordinary_work_opens_no_job_and_many_tasks_open_few() {
    let mut scratch = Scratch::new();
    for name in ["cart", "login", "search"] {
        task(&mut scratch, "mend it", &[&format!("npm test -- {name}"), &format!("git add {name}"), "git push"]);
    }
    assert_eq!((skills(&scratch).len(), scratch.json(&["job", "list"])), (0, json!([])));
    for tool in ["helm", "fly", "vercel"].repeat(3) {
        task(&mut scratch, "go", &[&format!("{tool} login"), &format!("{tool} deploy")]);
    }
    scratch.ok(&["teach", "Keep terraform's destroy away from this project, whatever happens"]);
    assert_eq!(fields(&scratch.json(&["job", "list"]), &["kind"]), ["draft", "skill", "skill"]);
}

#[test]
fn an_old_history_opens_a_job_only_for_a_frequent_task() {
    let scratch = Scratch::new();
    let skill_jobs_after = |conversations: std::ops::Range<usize>| {
        for number in conversations {
            let line = |kind: &str, payload: Value| json!({ "type": kind, "timestamp": "2020-01-01T00:00:00Z", "payload": payload });
            let mut lines = vec![line("session_meta", json!({ "id": format!("s{number}"), "cwd": scratch.project }))];
            lines.push(line("event_msg", json!({ "type": "user_message", "message": "ship" })));
            for command in ["ls", "pwd", "git status", &format!("git add {}", "f".repeat(number + 1)), "fly deploy"] {
                let item = json!({ "type": "CommandExecution", "id": command, "command": ["sh", "-c", command], "exit_code": 0 });
                lines.push(line("event_msg", json!({ "type": "item_completed", "item": item })));
            }
            scratch.write(
                format!("../chats/{number}.jsonl"),
                lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
            );
        }
        scratch.ok(&["learn", "../chats"]);
        fields(&scratch.json(&["job", "list"]), &["kind"]).iter().filter(|kind| *kind == "skill").count()
    };
    assert_eq!([skill_jobs_after(0..7), skill_jobs_after(7..8)], [0, 1]);
}

#[test]
fn a_stored_draft_with_a_poor_name_gets_a_job_even_when_its_conversations_are_gone() {
    let scratch = with_releases();
    answer(&scratch, &json!({ "skill": false }));
    let store_as = |name: &str| {
        let as_released = format!("UPDATE skills SET name = '{name}', state = 'proposed'; DELETE FROM procedures");
        history(&scratch).execute_batch(&as_released).unwrap();
    };
    // The user gave this name, since it is not made from the request.
    store_as("publish");
    assert_eq!(scratch.json(&["job", "list"]), json!([]));
    for name in ["approved", "5-note-1fdff4"] {
        store_as(name);
        assert_eq!(scratch.json(&["job", "next"])["kind"], "skill");
    }
    assert_eq!(answer(&scratch, &release())["failures"], json!([]));
    assert_eq!(skills(&scratch), ["ship-package proposed"]);
}

#[test]
fn archiving_loses_no_agents_edit_and_says_only_what_is_so() {
    let scratch = with_releases();
    let agents = [".claude", ".codex", ".gemini"];
    agents.iter().for_each(|agent| std::fs::create_dir_all(scratch.home.join(agent)).unwrap());
    let name = "run-npm-publish";
    scratch.ok(&["skill", "accept", name]);
    let copies = agents.map(|agent| scratch.home.join(format!("{agent}/skills/{name}/SKILL.md")));
    let original = scratch.read(&copies[0]);
    for edits in [["", "Mine.\n", ""], ["One.\n", "Two.\n", ""], ["", "", ""]] {
        let texts = edits.map(|edit| format!("{original}{edit}"));
        copies.iter().zip(&texts).for_each(|(copy, text)| drop(scratch.write(copy, text)));
        let said = scratch.ok(&["skill", "remove", name]);
        assert!(copies.iter().all(|copy| !copy.exists() && slashed(&said).contains(&slashed(copy))), "{said}");
        assert!(scratch.ok(&["skill", "remove", name]).contains("archived already"));
        scratch.ok(&["skill", "accept", name]);
        assert_eq!(copies.each_ref().map(|copy| scratch.read(copy)), texts);
    }
    scratch.write(&copies[1], original.replace("<!-- Written by twiceshy from work that succeeded. -->\n", ""));
    for flags in [&[][..], &["--dry-run"]] {
        assert!(scratch.fails(&[&["skill", "remove", name], flags].concat()).contains("nothing was changed"));
    }
    assert!(copies.iter().all(|copy| copy.exists()) && skills(&scratch) == [format!("{name} installed")]);
}
