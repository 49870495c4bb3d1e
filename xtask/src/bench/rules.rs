//! Rules of every kind in about the mix that people teach, with many of them on the programs that the calls run.

use anyhow::Result;

use crate::sandbox::Sandbox;

pub(crate) fn write(sandbox: &Sandbox, count: usize) -> Result<()> {
    for n in 0..count {
        let matcher = match (n, n % 10) {
            (0, _) => "command: { program: npm }".to_owned(),
            (1, _) => "code: { language: typescript, pattern: console.log }".to_owned(),
            (_, 0 | 1) => format!("command: {{ program: tool{n}x }}"),
            (_, 2) => format!(
                "command: {{ program: git, subcommand: {}, flags: --flag-{n} }}",
                ["commit", "push", "status", "diff"][n / 10 % 4]
            ),
            (_, 3) => format!("command: {{ program: pnpm, args: script-{n} }}"),
            (_, 4) => format!("path: generated-{n}/"),
            (_, 5) => format!("dependency: library{n}"),
            (_, 6) => format!("code: {{ language: typescript, pattern: \"legacy{n}.call($$$)\" }}"),
            (_, 7) => format!("text: {{ regex: 'SECRET_{n}_\\w+' }}"),
            (_, 8) => format!("tool: mcp__server{n}__*"),
            _ => String::new(),
        };
        let header = if matcher.is_empty() {
            String::new()
        } else {
            format!("---\naction: block\nmatch:\n  - {matcher}\n---\n")
        };
        sandbox.write(
            format!(".twiceshy/rules/rule-{n}.md"),
            &format!("{header}Follow convention number {n} of this project.\n"),
        )?;
    }
    sandbox.git(&["add", "--all"])?;
    // A collection in the background would be timed too.
    sandbox.git(&["-c", "gc.auto=0", "commit", "--quiet", "--message", "rules"]).map(drop)
}
