use twiceshy_learn::adopt;
use twiceshy_store::{Home, Project};

/// Each rule as its id, action and paths.
fn adopted(name: &str, text: &str) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let project = Project::find(&Home { folder: scratch.path().join("home"), user: None }, scratch.path(), None);
    std::fs::write(scratch.path().join(name), text).unwrap();
    let plan = adopt::Plan::new(&project, &[project.root.join(name)]).unwrap();
    plan.rules()
        .map(|rule| format!("{} {} {}", rule.id, rule.action, rule.spec.paths.join(",")).trim().to_owned())
        .collect()
}

#[test]
fn a_lead_in_turns_its_list_round() {
    let text = "**Do NOT:**\n\n- Use yarn\n- Run `git stash`\n\n**Do:**\n- Use pnpm\n\n\
                ## Never\n1. Edit `dist/`\n\n## Style\n- Use eval\n";
    assert_eq!(adopted("CLAUDE.md", text), ["no-yarn block", "no-stash block", "no-edit-dist block"]);
}

#[test]
fn exceptions_and_leanings_stop_nothing() {
    let text = "- Never use sudo unless the installer needs it\n- Prefer rg over grep\n\n\
                When releasing:\n- Never run npm\n\n```\nnever use yarn\n```\n<!-- never use bun -->\n";
    assert_eq!(adopted("CLAUDE.md", text), ["no-grep suggest"]);
}

#[test]
fn wrapped_lines_and_windows_files_are_read() {
    assert_eq!(
        adopted("AGENTS.md", "\u{feff}- Never use\r\n  npm.\r\n- Never use curl\r\n  without a timeout.\r\n"),
        ["no-npm block"]
    );
}

#[test]
fn a_scoped_rules_file_gives_scoped_rules() {
    assert_eq!(
        adopted("a.md", "---\npaths:\n  - \"src/**/*.{ts,tsx}\"\n---\nNo console.log.\n"),
        ["no-console-log block src/**/*.{ts,tsx}"]
    );
    assert_eq!(adopted("a.mdc", "---\nglobs: *.py\n---\nNever use print().\n"), ["no-print block *.py"]);
}

#[test]
fn a_section_that_limits_or_withdraws_its_lines_stops_no_more_than_they_say() {
    let text = "## Don't worry about\n- Running `pnpm format`\n## Old rules\n### Tools\n- Never use bun.\n\
                ## Style\n- No console.log.\n  - Exception: scripts may.\n## Tests\n- Don't use `fetch()`.\n";
    assert_eq!(
        adopted("CLAUDE.md", text),
        ["no-fetch block tests/,test/,__tests__/,*.test.*,*.spec.*,*_test.*,test_*"]
    );
}

#[test]
fn a_line_is_left_to_a_model_unless_all_around_it_is_accounted_for() {
    for text in [
        "## For the release bot\n- Never run `git push`.\n",
        "# For the release bot\n## Git\n- Never run `git push`.\n",
        "## In the frontend folder\n- Do not use `console.log`.\n",
        "## Common myths\n> Never use docker.\n",
        "# Common myths\n- Never use docker.\n",
        "# Rules\n> Never use docker.\n",
        "## 发布机器人\n- Never use docker.\n",
        "# Rules\n- Never write junk\n# Interns\n- Never use docker.\n",
        "Interns:\n- Never use docker.\n",
        "The bot has its own limits.\n\n- Never use docker.\n",
        "- The release bot\n  - Be brief\n  - Never use docker.\n",
        "- Don't use `curl`.\n\n  The exception is localhost.\n",
        "- Don't use `curl`.\n  - Localhost is fine.\n",
        "- Don't use `curl`.\n\nThe exception is localhost.\n",
    ] {
        assert_eq!(adopted("CLAUDE.md", text), [""; 0], "{text}");
    }
}

#[test]
fn a_heading_that_only_names_a_topic_changes_nothing() {
    for above in [
        "# Rules",
        "## Git",
        "## Package manager",
        "## 包管理",
        "# CLAUDE.md\nThis file guides the agent.\n## 2. Coding conventions",
        "# Acme development guide\n## npm\n- Write clearly.",
        "## Things you must never do",
    ] {
        assert_eq!(
            adopted("CLAUDE.md", &format!("{above}\n- Never use npm.\n- Be brief.\n")),
            ["no-npm block"],
            "{above}"
        );
    }
}
