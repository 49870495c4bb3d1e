//! What `check --review` adds to each format.

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::check::Reviewed;
use twiceshy_core::Error;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::count;
use twiceshy_learn::reviewer::Place;

use super::{data, property, uri};
use crate::cli::Next;
use crate::{json, ui};

/// The exit code while a job has no answer. It is no error, and no clean review either.
const WAITING: u8 = 3;
const NO_ADVICE: &str = "No advice concerns what could be reviewed. Advice is reviewed once it has `paths`, or the \
                         moment `edit` or `finish`. Your agent gives it those when it answers the open jobs.";

pub(super) struct Review<'a> {
    pub reviewed: &'a Reviewed,
    pub is_strict: bool,
}

impl Review<'_> {
    pub(super) fn show(&self) {
        for (rule, place) in self.findings() {
            let at = ui::bold(format!("{}:{}:", place.name, place.line));
            say!("{at} advice {}: {}", ui::plain(&rule.id), ui::plain(rule.instruction()));
            say!("    {}", ui::plain(place.source.trim()));
        }
        self.reviewed.left_out.iter().for_each(|own| say!("Not reviewed: {}", ui::plain(own.to_string())));
        let Reviewed { findings, advice, failure, .. } = self.reviewed;
        let summary = match self.gap() {
            _ if failure.is_some() => return,
            Some(gap) => gap,
            None if advice.is_empty() => NO_ADVICE.into(),
            None => format!("{} on {}.", count(findings.len(), "finding"), count(advice.len(), "reviewed rule")),
        };
        ui::note(&summary);
    }

    pub(super) fn to_json(&self) -> Value {
        let Reviewed { advice, dropped, left_out, waiting, failure, .. } = self.reviewed;
        let finding = |(rule, place): (&Rule, &Place)| {
            let (path, line, quote) = (&place.name, place.line, place.source.trim());
            json!({ "rule": rule.id, "path": path, "line": line, "text": rule.text, "quote": quote })
        };
        json!({
            "complete": self.gap().is_none(),
            "findings": json::list(self.findings(), finding),
            "advice": advice,
            "dropped": dropped,
            "left_out": left_out,
            "jobs": waiting,
            "failure": failure,
        })
    }

    pub(super) fn add_to_sarif(&self, run: &mut Value) {
        let mut add = |pointer: &str, entry: Value| {
            let is_same_rule = |other: &Value| !entry["id"].is_null() && other["id"] == entry["id"];
            if let Some(list) = run.pointer_mut(pointer).and_then(Value::as_array_mut)
                && !list.iter().any(is_same_rule)
            {
                list.push(entry);
            }
        };
        for (rule, place) in self.findings() {
            add("/tool/driver/rules", json!({ "id": rule.id, "shortDescription": { "text": rule.text } }));
            let region = json!({ "startLine": place.line, "snippet": { "text": place.source } });
            let location = json!({ "artifactLocation": { "uri": uri(&place.name) }, "region": region });
            let result = json!({
                "ruleId": rule.id,
                "level": self.level(),
                "message": { "text": rule.instruction() },
                "locations": [{ "physicalLocation": location }],
            });
            add("/results", result);
        }
        let left_out = self.reviewed.left_out.iter().map(|own| ("warning", format!("Not reviewed: {own}")));
        for (level, text) in left_out.chain(self.gap().map(|gap| (self.level_of_gap(), gap))) {
            add("/invocations/0/toolExecutionNotifications", json!({ "level": level, "message": { "text": text } }));
        }
        run["invocations"][0]["executionSuccessful"] = self.gap().is_none().into();
    }

    pub(super) fn annotate(&self) {
        for (rule, place) in self.findings() {
            let (file, title) = (property(&place.name), property(&rule.id));
            say!("::{} file={file},line={},title={title}::{}", self.level(), place.line, data(&rule.instruction()));
        }
        for own in &self.reviewed.left_out {
            let file = own.path.as_ref().map(|path| format!("file={},", property(path))).unwrap_or_default();
            say!("::notice {file}title=not reviewed::{}", data(&own.cause));
        }
        self.gap().iter().for_each(|gap| say!("::{} title=not reviewed::{}", self.level_of_gap(), data(gap)));
    }

    pub(super) fn exit(&self, has_violations: bool) -> Result<Next> {
        if let Some(cause) = &self.reviewed.failure {
            bail!(Error::system(format!("the review is not complete: {cause}")));
        }
        let fails = has_violations || self.is_strict && !self.reviewed.findings.is_empty();
        let is_waiting = !fails && !self.reviewed.waiting.is_empty();
        let fails = fails || self.is_strict && self.gap().is_some();
        Ok(if is_waiting { Next::Exit(ExitCode::from(WAITING)) } else { Next::failing_if(fails) })
    }

    fn findings(&self) -> impl Iterator<Item = (&Rule, &Place)> {
        self.reviewed.findings.iter().filter_map(|(source, finding)| Some((&source.rule, finding.place.as_ref()?)))
    }

    fn level(&self) -> &'static str {
        if self.is_strict { "error" } else { "warning" }
    }

    fn level_of_gap(&self) -> &'static str {
        if self.reviewed.failure.is_some() || !self.reviewed.waiting.is_empty() { "error" } else { self.level() }
    }

    /// Why the review is not complete.
    fn gap(&self) -> Option<String> {
        let Reviewed { waiting, failure, .. } = self.reviewed;
        let failure = failure.as_ref().map(|cause| format!("The review is not complete: {cause}."));
        let waiting = || {
            let first = waiting.first()?;
            Some(format!(
                "The review waits for {}, since no extractor is set up. Have your agent answer, starting with \
                 `twiceshy job next {first}`, and then run this again.",
                count(waiting.len(), "job")
            ))
        };
        let shortfalls = self.reviewed.shortfalls().join(", and ");
        let shortfalls = (!shortfalls.is_empty()).then(|| format!("The review is not complete: {shortfalls}."));
        failure.or_else(waiting).or(shortfalls)
    }
}
