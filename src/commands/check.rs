use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::rule::{Action, Rule};
use twiceshy_core::text::count;
use twiceshy_core::verdict::Finding;
use twiceshy_judge::Subject;
use twiceshy_store::Disk;
use twiceshy_store::git::{self, Side};
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::cache::{Check, Compiled};

use crate::context::Context;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only what is staged, as in a pre-commit hook
    #[arg(long)]
    staged: bool,
    /// Everything since this branch left REF, as in CI
    #[arg(long, value_name = "REF", conflicts_with = "staged")]
    since: Option<String>,
    /// How to print what is found
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

struct Violation<'a> {
    rule: &'a Rule,
    finding: &'a Finding,
    path: &'a str,
    line: usize,
}

pub(crate) fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let project = &context.project;
    ensure!(
        project.is_git(),
        "{} is not in a git repository, so there are no changes to check.",
        context.cwd.display()
    );
    let base = match &args.since {
        Some(name) => {
            let commit = git::commit(&project.root, name)
                .with_context(|| format!("`{name}` is not a commit here. In CI, fetch the whole history first."))?;
            Some(
                git::run(&project.root, &["merge-base", &commit, "HEAD"]).map_or(commit, |base| base.trim().to_owned()),
            )
        }
        None => git::commit(&project.root, "HEAD"),
    };
    let changes = git::changes(
        &project.root,
        base.as_deref(),
        if args.staged { Side::Staged } else { Side::WorkingTree },
        |_| true,
    )?;
    let mut compiled = Compiled::open(project, Check::EveryFile);
    compiled.notes.problems.iter().for_each(|problem| ui::warn(problem));
    let verdict =
        compiled.judge(|| Subject::Changes(changes.clone()), &Disk::new(project, None, None).without_working_tree())?;

    let mut violations = Vec::new();
    for hit in verdict.hits.iter().filter(|hit| hit.action().stops()) {
        for finding in &hit.findings {
            let line = finding.place.as_ref().map_or(1, |place| place.line);
            violations.push(Violation {
                rule: hit.rule(),
                finding,
                path: finding.path.as_deref().unwrap_or_default(),
                line,
            });
        }
    }
    violations.sort_by_key(|violation| (violation.path, violation.line));
    match if args.json { Format::Json } else { args.format } {
        Format::Text => text(&violations, changes.len()),
        Format::Json => {
            ui::json(&json!({ "violations": violations.iter().map(Violation::to_json).collect::<Vec<_>>() }))?
        }
        Format::Sarif => ui::json(&sarif(&violations))?,
        Format::Github => violations.iter().for_each(|violation| say!("{}", violation.annotation())),
    }
    // Or a bad merge would switch a rule off, and leave CI green.
    let broken = if compiled.notes.problems.is_empty() { 0 } else { Rulebook::of_team(project).problems.len() };
    ensure!(broken == 0, "{} of the team's cannot be used, so the check is not complete.", count(broken, "rule file"));
    Ok(if violations.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn text(violations: &[Violation], files: usize) {
    for Violation { rule, finding, path, line } in violations {
        say!(
            "{} {} {}: {}",
            ui::bold(format_args!("{path}:{line}:")),
            ui::action(rule.action),
            ui::plain(&rule.id),
            ui::plain(rule.instruction())
        );
        match &finding.place {
            Some(place) => ui::underline(&place.source, place.column, place.end_column),
            None => say!("    {}", ui::plain(&finding.what)),
        }
    }
    ui::note(&format!("{} in {}.", count(violations.len(), "violation"), count(files, "changed file")));
}

impl Violation<'_> {
    fn level(&self) -> &'static str {
        if self.rule.action == Action::Block { "error" } else { "warning" }
    }

    fn to_json(&self) -> Value {
        let column = self.finding.place.as_ref().map(|place| place.column);
        json!({ "rule": self.rule.id, "path": self.path, "line": self.line, "column": column, "action": self.rule.action, "text": self.rule.text, "found": self.finding.what })
    }

    /// Escaped, so that a rule or a file name cannot end the annotation and start a workflow command.
    fn annotation(&self) -> String {
        let data = |text: &str| ui::plain(text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let columns = self
            .finding
            .place
            .as_ref()
            .map(|place| format!(",col={},endColumn={}", place.column, place.end_column))
            .unwrap_or_default();
        format!(
            "::{} file={},line={}{columns},title={}::{}",
            self.level(),
            property(self.path),
            self.line,
            property(&self.rule.id),
            data(&self.rule.instruction())
        )
    }
}

fn sarif(violations: &[Violation]) -> Value {
    let rules: std::collections::BTreeMap<&str, Value> = violations
        .iter()
        .map(|Violation { rule, .. }| {
            (rule.id.as_str(), json!({ "id": rule.id, "shortDescription": { "text": rule.text } }))
        })
        .collect();
    let result = |violation: &Violation| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
        let uri: String = violation
            .path
            .bytes()
            .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
            .collect();
        let region = match &violation.finding.place {
            Some(place) => {
                json!({ "startLine": place.line, "startColumn": place.column, "endColumn": place.end_column })
            }
            None => json!({ "startLine": 1 }),
        };
        json!({
            "ruleId": violation.rule.id,
            "level": violation.level(),
            "message": { "text": violation.rule.instruction() },
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } }],
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "twiceshy", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().collect::<Vec<_>>() } },
            "columnKind": "unicodeCodePoints",
            "results": violations.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
