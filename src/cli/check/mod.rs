//! `twiceshy check`, and its formats.

mod review;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::check::{Changes, Checked, Skip, Violation};
use twiceshy_core::Error;
use twiceshy_core::rule::Action;
use twiceshy_core::rule::{Matcher, TextMatcher};
use twiceshy_core::text::count;

use self::review::Review;
use super::Next;
use crate::{json, ui};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only what is staged, as in a pre-commit hook
    #[arg(long)]
    staged: bool,
    /// Everything since this branch left REF, as in CI
    #[arg(long, value_name = "REF", conflicts_with = "staged")]
    since: Option<String>,
    /// Also have a model hold the changes against your advice: the extractor, or else your agent through a job
    #[arg(long)]
    review: bool,
    /// Fail on the review's findings too, and if it is not complete. Otherwise these are warnings
    #[arg(long, requires = "review")]
    strict: bool,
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

pub(super) fn run(app: &App, args: &Args) -> Result<Next> {
    let which = match &args.since {
        Some(name) => Changes::Since(name),
        None if args.staged => Changes::Staged,
        None => Changes::Uncommitted,
    };
    let Checked { violations, skipped, changed_files, unusable_team_rules, .. } = app.check(which)?;
    let review = args.review.then(|| app.review(which)).transpose()?;
    let review = review.as_ref().map(|reviewed| Review { reviewed, is_strict: args.strict });
    match if args.json { Format::Json } else { args.format } {
        Format::Text => {
            violations.iter().for_each(show);
            skipped.iter().for_each(|(path, cause)| say!("{} skipped: {cause}", ui::bold(format!("{path}:"))));
            ui::note(&format!("{} in {}.", count(violations.len(), "violation"), count(changed_files, "changed file")));
            review.iter().for_each(Review::show);
        }
        Format::Json => {
            let skipped = json::list(&skipped, |(path, cause)| json!({ "path": path, "cause": cause.to_string() }));
            let mut report = json!({ "violations": json::list(&violations, to_json), "skipped": skipped });
            review.iter().for_each(|review| report["review"] = review.to_json());
            ui::json(&report)?;
        }
        Format::Sarif => {
            let mut report = sarif(&violations, &skipped);
            review.iter().for_each(|review| review.add_to_sarif(&mut report["runs"][0]));
            ui::json(&report)?;
        }
        Format::Github => {
            violations.iter().for_each(|violation| say!("{}", annotation(violation)));
            skipped.iter().for_each(|(path, cause)| say!("::notice file={},title=skipped::{cause}", property(path)));
            review.iter().for_each(Review::annotate);
        }
    }
    if unusable_team_rules > 0 {
        let broken = count(unusable_team_rules, "rule file");
        bail!(Error::invalid(format!("{broken} of the team's cannot be used, so the check is not complete")));
    }
    match review {
        Some(review) => review.exit(!violations.is_empty()),
        None => Ok(Next::failing_if(!violations.is_empty())),
    }
}

fn show(violation: &Violation) {
    let Violation { rule, finding } = violation;
    let place = ui::bold(format!("{}:{}:", violation.path(), violation.line()));
    say!("{place} {} {}: {}", ui::action(rule.action), ui::plain(&rule.id), ui::plain(rule.instruction()));
    // A banned piece of text speaks for itself once it is underlined. The mere place of a fault does not.
    let is_about_the_line = |matcher: &Matcher| match matcher {
        Matcher::Length(_) | Matcher::Removal(_) => false,
        other => !other.text().is_some_and(TextMatcher::makes_demands),
    };
    if finding.place.is_none() || !rule.spec.matchers.iter().all(is_about_the_line) {
        say!("    {}", ui::plain(&finding.what));
    }
    finding.place.iter().for_each(ui::underline);
}

fn level(violation: &Violation) -> &'static str {
    if violation.rule.action == Action::Block { "error" } else { "warning" }
}

fn to_json(violation: &Violation) -> Value {
    let Violation { rule, finding } = violation;
    json!({
        "rule": rule.id,
        "path": violation.path(),
        "line": violation.line(),
        "column": finding.place.as_ref().map(|place| place.column),
        "action": rule.action,
        "text": rule.text,
        "found": finding.what,
    })
}

/// Escaped, so that a rule or a file name cannot end an annotation and start a workflow command.
fn data(text: &str) -> String {
    ui::plain(text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(violation: &Violation) -> String {
    let Violation { rule, finding } = violation;
    let columns = finding.place.as_ref().map(|place| format!(",col={},endColumn={}", place.column, place.end_column));
    let place = format!("file={},line={}{}", property(violation.path()), violation.line(), columns.unwrap_or_default());
    format!("::{} {place},title={}::{}", level(violation), property(&rule.id), data(&rule.instruction()))
}

fn sarif(violations: &[Violation], skipped: &[(String, Skip)]) -> Value {
    let texts: BTreeMap<_, _> = violations.iter().map(|Violation { rule, .. }| (&rule.id, &rule.text)).collect();
    let rules = json::list(texts, |(id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "twiceshy", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": json::list(skipped, sarif_notification),
            }],
            "columnKind": "unicodeCodePoints",
            "results": json::list(violations, sarif_result),
        }],
    })
}

fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    let encoded = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    path.bytes().map(encoded).collect()
}

fn sarif_notification((path, cause): &(String, Skip)) -> Value {
    json!({
        "level": "warning",
        "message": { "text": format!("{path} was skipped: {cause}") },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri(path) } } }],
    })
}

fn sarif_result(violation: &Violation) -> Value {
    let uri = uri(violation.path());
    let region = match &violation.finding.place {
        Some(place) => json!({ "startLine": place.line, "startColumn": place.column, "endColumn": place.end_column }),
        None => json!({ "startLine": 1 }),
    };
    json!({
        "ruleId": violation.rule.id,
        "level": level(violation),
        "message": { "text": violation.rule.instruction() },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } }],
    })
}
