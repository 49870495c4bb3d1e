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
