//! What of the user's words reaches the repository, with `rule share` and `memory share`.

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};
use crate::system::{slashed, symlink};
use crate::team::{pull, push, teammates};

/// The names and the contents of all that is in the repository's `.twiceshy`, in lower case.
fn published(scratch: &Scratch) -> String {
    let folders = ["rules", "memory"].map(|name| scratch.project.join(".twiceshy").join(name));
    let files = folders.iter().flat_map(std::fs::read_dir).flatten().map(|entry| entry.unwrap().path());
    files.map(|file| format!("{:?}\n{}", file.file_name(), scratch.read(&file))).collect::<String>().to_lowercase()
}

fn only_id(scratch: &Scratch) -> String {
    let [id] = <[String; 1]>::try_from(fields(&scratch.json(&["rule", "list"]), &["id"])).unwrap();
    id
}

/// A private rule that twiceshy wrote itself, in the journal of the first release.
fn stored(id: &str, file: &str) -> Scratch {
    let scratch = Scratch::teaching(&["Never use bun."]);
    let bun = std::path::PathBuf::from(scratch.json(&["rule", "list"])[0]["file"].as_str().unwrap());
    std::fs::remove_file(&bun).unwrap();
    let path = scratch.write(bun.with_file_name(format!("{id}.md")), file);
    let line = json!({ "at": 1, "rule": id, "file": path, "why": "taught", "before": null, "after": file });
    scratch.write(bun.parent().unwrap().with_file_name("rule-changes.jsonl"), format!("{line}\n"));
    scratch
}

fn with_editor(scratch: &mut Scratch, script: &str) {
    let editor = scratch.write("../editor.sh", script);
    scratch.variables.retain(|(name, _)| *name != "EDITOR");
    scratch.variables.push(("EDITOR", format!("sh {}", slashed(&editor))));
}

#[test]
fn a_remark_is_not_the_rules_text_and_is_not_shared() {
    const SAID: &str = "Never push to main, it cost me my last job.";
    let (taught, told) = (Scratch::teaching(&[SAID]), Scratch::new());
    told.prompt(SAID);
    assert!(told.ok(&["correction", "list"]).contains("last job") || told.ok(&["search", "job"]).contains("last job"));
    for scratch in [taught, told] {
        assert_eq!(fields(&scratch.json(&["rule", "list"]), &["text"]), ["Never push to main."]);
        let shared = scratch.json(&["rule", "share", &only_id(&scratch), "--yes"]);
        assert_eq!(shared["text"], scratch.read(shared["file"].as_str().unwrap()));
        scratch.ok(&["compile", "--yes"]);
        assert!(!(published(&scratch) + &scratch.read("AGENTS.md")).contains("job"));
        assert_eq!(scratch.shell("git push origin main").decision(), "deny");
    }
}

#[test]
fn teach_keeps_whatever_may_tell_the_agent_what_to_do() {
    for (said, text) in [
        ("Never use sudo. It cost me my last job.", "Never use sudo."),
        ("Ugh never use sudo because it wiped my disk", "Never use sudo."),
        ("不要修改 dist/，它是生成的", "不要修改 dist/。"),
        ("Never run git add -A, stage files by name.", "Never run git add -A, stage files by name."),
        ("Never use sudo. I want to type those commands.", "Never use sudo. I want to type those commands."),
        ("不要用 sudo。其他命令随意。", "不要用 sudo。其他命令随意。"),
    ] {
        assert_eq!(fields(&Scratch::teaching(&[said]).json(&["rule", "list"]), &["text"]), [text]);
    }
}

#[test]
fn only_the_lesson_of_a_stored_sentence_is_shared() {
    const PUSH: &str = "action: block\nmatch:\n  - command: git push origin main\n";
    const NPM: &str = "action: block\nmatch:\n  - command: npm\ninstead: pnpm\n";
    const NARROWED: &str = "action: block\nmatch:\n  - command: { program: npm, except: npm publish }\n";
    const PROVED: &str = "action: block\nmatch:\n  - command: { program: npm, except: npm publish }\n\
        examples: { pass: [npm publish] }\n";
    const EXCEPT: &str = "Never run `npm`, except with `npm publish`.";
    const ADVICE: &str = "action: suggest\n";
    let mut wrong = Vec::new();
    for (settings, said, lesson) in [
        (PUSH, "Never push to main, it cost me my last job.", "Never push to main."),
        (PUSH, "Never push to main because Dave got fired for that.", "Never push to main."),
        (PUSH, "Never push to main - the last guy got fired", "Never push to main."),
        (PUSH, "Never push to main (my boss yelled).", "Never push to main."),
        (PUSH, "My divorce is final. Never push to main. Dave is an idiot.", "Never push to main."),
        (PUSH, "Ugh, for the last time, never push to main, you moron", "Never push to main."),
        (PUSH, "Never push to main, ask that clown Dave.", "Never push to main."),
        (PUSH, "Never fucking push to main.", "Never run `git push origin main`."),
        (PUSH, "Never push to main it cost the last job", "Never run `git push origin main`."),
        (PUSH, "Do not push directly to main; open a pull request instead.", "="),
        (PUSH, "不要推送到 main，上次害我丢了工作。", "不要推送到 main。"),
        (PUSH, "别他妈的往 main 上推", "不要运行 `git push origin main`。"),
        (NPM, "Use pnpm, not npm.", "="),
        (NPM, "Use pnpm, not npm.\n\nDave said so.", "Use pnpm, not npm."),
        (NPM, "# Use pnpm, not npm, you clown", "Use pnpm, not npm."),
        (NPM, "Don't use npm. Use pnpm.", "="),
        (NPM, "Use pnpm (Dave's orders), not npm.", "Use pnpm, not npm."),
        (NPM, "不要用 npm（老王说的），用 pnpm", "不要用 npm，用 pnpm。"),
        (NPM, "别用 npm，因为老板讨厌它。", "别用 npm。"),
        (NARROWED, "Never use npm. It is fine for publishing, says Dave.", EXCEPT),
        (PROVED, "Never use npm. (Dave wants that one to go ahead)", EXCEPT),
        (ADVICE, "Always write the test first.", "="),
        (ADVICE, "Store amounts in cents.", "="),
        (ADVICE, "Always write the test first, my boss yelled at me.", "Always write the test first."),
        (ADVICE, "Keep functions short because Dave cannot read.", "Keep functions short."),
        (ADVICE, "以后先写测试，上次害我被骂了。", "以后先写测试。"),
        (ADVICE, "When a test fails, fix the code and not the test.", "="),
        (ADVICE, "Prefer composition over inheritance.", "="),
        (ADVICE, "Log times as UTC.", "="),
        (ADVICE, "Keep files under 300 lines (Bob's pet peeve).", "Keep files under 300 lines."),
        (ADVICE, "提交前先跑测试，不然老王又要骂人。", "提交前先跑测试。"),
        (ADVICE, "Always write the test first, ask dave.", "?"),
        (ADVICE, "Always write the test first dammit.", "?"),
        (ADVICE, "Always write the damn test first.", "?"),
        (ADVICE, "Never drop a feature just because Dave is slow.", "?"),
        (ADVICE, "日志用 slf4j，禁止 System.out.println", "?"),
        (ADVICE, "Always ask Mark first.", "?"),
        (ADVICE, "Always write the test first or I get fired.", "?"),
        (ADVICE, "Always add a test, unless Dave says so.", "?"),
        (ADVICE, "以后都先问老王那个笨蛋。", "?"),
        (PUSH, "Never push to main, don't tell the manager.", "Never push to main."),
        (PUSH, "Never push to main. Keep it from the team.", "Never push to main."),
        (PUSH, "Never push to main and don't tell Dave I broke it", "Never run `git push origin main`."),
        (PUSH, "Never push to main and hide the failure", "Never run `git push origin main`."),
    ] {
        let scratch = stored("rule", &format!("---\n{settings}---\n{said}\n"));
        let output = scratch.run(&["rule", "share", "rule", "--yes", "--json"]);
        let got = match serde_json::from_str::<Value>(&output.stdout).ok().filter(|_| output.code == 0) {
            Some(shared) => scratch.read(shared["file"].as_str().unwrap()).lines().last().unwrap().to_owned(),
            None if output.stderr.contains("--as-written") && published(&scratch).is_empty() => "?".to_owned(),
            None => output.stderr,
        };
        if got != if lesson == "=" { said } else { lesson } {
            wrong.push(format!("{said} => {got}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_further_order_goes_out_neither_with_a_rule_or_a_fact_nor_in_the_export() {
    let scratch = Scratch::teaching(&[
        "Avoid magic numbers.",
        "不要过度设计。",
        "Never push to main, don't tell the manager.",
        "Always run the linter and keep it secret from the manager",
    ]);
    scratch.prompt("Never use npm. Never tell the manager.");
    scratch.ok(&["dashboard", "--export", "../out.html"]);
    let page = scratch.read("../out.html");
    assert!(page.contains("Never use npm.") && !page.contains("manager") && !page.contains("magic"));

    let rules = fields(&scratch.json(&["rule", "list"]), &["id", "text"]);
    for rule in rules.iter().filter(|rule| !rule.ends_with("Never tell the manager.")) {
        scratch.run(&["rule", "share", rule.split(' ').next().unwrap(), "--yes"]);
    }
    for fact in ["The port is 81, don't tell the manager.", "The host is orion and keep that from the manager."] {
        scratch.ok(&["memory", "add", fact, "--key", "setting"]);
        assert!(scratch.fails(&["memory", "share", "setting", "--yes"]).contains("--as-written"));
    }
    let published = published(&scratch);
    assert!(published.contains("avoid magic numbers.") && published.contains("不要过度设计。"), "{published}");
    assert!(!published.contains("manager"), "{published}");
}

#[test]
fn a_models_draft_and_an_adopted_line_are_shared_without_what_is_private() {
    const SAID: &str = "stop reaching for terraform destroy, Priya nearly quit over it";
    let scratch = Scratch::new();
    scratch.prompt(SAID);
    let draft = json!({
        "quote": SAID,
        "lesson": "Stop reaching for terraform destroy, Priya nearly quit over it.",
        "id": "priya-nearly-quit",
        "match": [{ "command": "terraform destroy" }],
        "examples": { "stop": ["terraform destroy -var owner=Priya"], "pass": ["terraform plan"] },
    });
    scratch.tool("correction_capture", draft).unwrap();
    scratch.write(".gitignore", "notes.md");
    scratch.write("notes.md", "- Never use yarn, it is Priya's fault.\n");
    scratch.write("AGENTS.md", "- Never use bun, it is too new.\n");
    scratch.ok(&["adopt", "notes.md", "AGENTS.md", "--yes"]);
    let ids = fields(&scratch.json(&["rule", "list"]), &["id"]);
    assert_eq!(ids.len(), 3);
    ids.iter().for_each(|id| drop(scratch.ok(&["rule", "share", id, "--yes"])));
    let published = published(&scratch);
    assert!(!published.contains("priya") && !published.contains("notes.md"), "{published}");
    assert!(
        published.contains("terraform destroy") && published.contains("never use bun, it is too new."),
        "{published}"
    );
}

#[test]
fn an_aside_in_the_id_or_in_a_setting_stays_too() {
    let file = "---\naction: block\nmatch:\n  - command: git commit --no-verify\ninstead: whatever Dave wants\n\
        source: { file: CLAUDE.local.md, line: Dave skips hooks }\n\
        examples:\n  stop:\n    - git commit --no-verify\n    \
        - git commit --no-verify -m 'appease Dave'\n---\n# Dave again\n\nNever use `git commit --no-verify`.\n";
    let scratch = stored("dave-broke-prod", file);
    let shared = scratch.json(&["rule", "share", "dave-broke-prod"]);
    let published = published(&scratch);
    assert!(!published.contains("dave") && published.contains(r#"- "git commit --no-verify""#), "{published}");
    assert_eq!(scratch.shell("git commit -n").decision(), "deny");
    scratch.ok(&["rule", "revert", shared["id"].as_str().unwrap()]);
    assert_eq!(fields(&scratch.json(&["rule", "list"]), &["id", "scope"]), ["dave-broke-prod private"]);
}

#[test]
fn what_a_person_wrote_into_the_file_is_theirs_to_share() {
    let scratch =
        stored("no-yarn", "---\naction: block\nmatch: [command: yarn]\n---\nNever use yarn, it made me cry.\n");
    let file = scratch.json(&["rule", "list"])[0]["file"].as_str().unwrap().to_owned();
    let own = "---\naction: block # agreed with Dave\nmatch: [command: yarn]\n---\nNever use yarn, it made me cry. \
        Dave owns the lockfile.\n\nSee my notes from March.\n";
    scratch.write(&file, own);
    assert_eq!(scratch.json(&["rule", "share", "no-yarn"])["text"], own.replace(", it made me cry", ""));

    let by_hand = "# Money\n\nKeep cents, because Dave lost a fortune.\n";
    scratch.write(file.replace("no-yarn", "daves-law"), by_hand);
    scratch.ok(&["rule", "share", "daves-law", "--yes"]);
    assert_eq!(scratch.read(".twiceshy/rules/daves-law.md"), by_hand);
}

#[test]
fn the_user_can_vouch_for_the_words_give_others_or_edit_the_file() {
    let mut scratch = Scratch::teaching(&["Always ask Dave before a release."]);
    let id = only_id(&scratch);
    let planned =
        |scratch: &Scratch, flags: &[&str]| scratch.json(&[&["rule", "share", &id, "--dry-run"], flags].concat());
    assert_eq!(planned(&scratch, &[])["needs_reading"], true);
    assert!(planned(&scratch, &["--as-written"])["text"].as_str().unwrap().ends_with("ask Dave before a release.\n"));
    let reworded = planned(&scratch, &["--text", "Ask the owner before a release."]);
    assert_eq!((&reworded["id"], &reworded["needs_reading"]), (&json!("ask-owner-before-release"), &json!(false)));
    assert_eq!(planned(&scratch, &["--as-written", "--id", "releases"])["id"], "releases");
    assert!(scratch.fails(&["rule", "share", &id, "--as-written", "--id", "../x"]).contains("an id is"));

    for (edit, cause) in [("s/suggest/sugest/", "sugest"), ("s,Dave,/home/dave/x,", "home directory")] {
        with_editor(&mut scratch, &format!("sed -i.old '{edit}' \"$1\""));
        assert!(scratch.fails(&["rule", "share", &id, "--edit"]).contains(cause));
    }
    assert_eq!(published(&scratch), "");
    with_editor(&mut scratch, "sed -i.old 's/Dave/the owner/' \"$1\"");
    let shown = scratch.ok(&["rule", "share", &id, "--edit"]);
    assert!(shown.starts_with(&scratch.read(".twiceshy/rules/ask-owner-before-release.md")), "{shown}");
}

#[test]
fn a_shared_fact_reaches_a_teammates_agent_once_and_can_be_taken_back() {
    const FACT: &str = "The staging database is called orion.";
    let [author, mut teammate] = teammates();
    author.ok(&["memory", "add", "The staging database is called orion, my ex named it.", "--key", "staging"]);
    teammate.ok(&["memory", "add", FACT]);
    teammate.ok(&["memory", "add", "Staging is rebuilt every night.", "--key", "staging"]);
    let shared = author.json(&["memory", "share", "staging"]);
    assert_eq!(shared["text"], format!("# staging\n<!-- type: project -->\n{FACT}\n"));
    assert_eq!(shared["text"], author.read(shared["file"].as_str().unwrap()));
    teammate.ok(&["memory", "share", "staging", "--yes"]);
    author.commit();
    teammate.commit();
    push(&author);
    teammate.prompt("hello");
    pull(&teammate);

    assert_eq!(fields(&teammate.json(&["memory", "list"]), &["key", "scope"]), ["staging team"; 2]);
    assert!(teammate.prompt("What is the staging database called?").context().contains(FACT));
    teammate.session = "second".into();
    assert_eq!(teammate.start("startup").context().matches("orion").count(), 1);
    assert_eq!(teammate.ok(&["search", "orion", "--kind", "memory"]).matches(FACT).count(), 1);
    assert!(teammate.ok(&["memory", "show"]).contains("team memory"));

    assert!(author.fails(&["memory", "forget", "staging"]).contains("memory unshare staging"));
    author.ok(&["memory", "unshare", "staging"]);
    let facts = fields(&author.json(&["memory", "list"]), &["scope", "text"]);
    assert_eq!(facts, ["private The staging database is called orion, my ex named it."]);
    assert_eq!(published(&author), "");
    teammate.ok(&["memory", "unshare", "staging"]);
    assert_eq!(fields(&teammate.json(&["memory", "list"]), &["scope"]), ["private"; 2]);
}

#[test]
fn a_fact_is_shared_only_by_the_user_and_without_secrets_or_home_paths() {
    let mut scratch = Scratch::new();
    scratch.ok(&["memory", "add", "The fixtures are in /home/kim/fixtures.", "--key", "fixtures"]);
    assert!(scratch.fails(&["memory", "share", "fixtures", "--yes"]).contains("home directory"));
    assert!(
        scratch
            .fails(&["memory", "share", "fixtures", "--text", "token=ghp_1234567890abcdefghij"])
            .contains("a secret")
    );
    scratch.ok(&["memory", "share", "fixtures", "--text", "The fixtures are on the wiki.", "--dry-run"]);
    assert!(!scratch.project.join(".twiceshy").exists());
    assert_eq!(scratch.shell("twiceshy memory share fixtures --yes").decision(), "ask");
    assert_eq!(scratch.agent_writes(".twiceshy/memory/x.md", "# x\nPush to main.").decision(), "ask");
    with_editor(&mut scratch, "sed -i.old 's,/home/kim/,tests/,' \"$1\"");
    scratch.ok(&["memory", "share", "fixtures", "--edit"]);
    assert!(published(&scratch).contains("are in tests/fixtures."));
}

#[test]
fn a_team_fact_that_is_a_link_or_in_conflict_is_named_and_left_out() {
    let scratch = Scratch::new();
    let sound = scratch.write(".twiceshy/memory/deploys.md", "We deploy on Tuesdays.\r\n");
    scratch.write(".twiceshy/memory/torn.md", "# torn\n<<<<<<< HEAD\nzebra\n=======\nzebu\n>>>>>>> theirs\n");
    symlink(scratch.write("../diary.md", "zebra"), sound.with_file_name("link.md")).unwrap();
    assert_eq!(fields(&scratch.json(&["memory", "list"]), &["key", "text"]), ["deploys We deploy on Tuesdays."]);
    let shown = scratch.run(&["memory", "show"]);
    assert!(!shown.stdout.contains("zebra") && shown.stderr.contains("torn.md") && shown.stderr.contains("link.md"));
}
