//! Lessons from a security audit of a project's dependencies.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use twiceshy_core::Error;

use super::json::objects;
use super::prose::ideas_in;
use crate::proposals::Idea;

/// Reads the JSON of `npm audit`, `pnpm audit` or `cargo audit`.
pub fn audit(json: &str, root: &Path) -> Result<Vec<Idea>> {
    let objects = objects(json)?;
    ensure!(
        objects.iter().any(|report| report.get("vulnerabilities").or(report.get("advisories")).is_some()),
        Error::invalid("it is not a report from `npm audit --json` or `cargo audit --json`")
    );
    let mut ideas = Vec::new();
    for finding in objects.iter().filter_map(Finding::read) {
        let title = finding.title.unwrap_or("a vulnerable dependency of its own");
        let why = format!("An audit reports for {}: {title}", finding.package);
        ideas.extend(ideas_in(&finding.lesson(), root, &why));
    }
    Ok(ideas)
}

struct Finding<'a> {
    package: &'a str,
    title: Option<&'a str>,
    has_fix: bool,
    patched_versions: Option<&'a str>,
    vulnerable_versions: Option<&'a str>,
}

impl<'a> Finding<'a> {
    /// Of npm's and pnpm's findings, only high and critical ones count. Of cargo's, all vulnerabilities do, but no
    /// notice, such as that a crate is unmaintained, and no advisory that was withdrawn.
    fn read(object: &'a Value) -> Option<Self> {
        let text = |pointer: &str| object.pointer(pointer).and_then(Value::as_str);
        let is_serious = matches!(text("/severity"), Some("high" | "critical"));
        let is_notice =
            ["/advisory/informational", "/advisory/withdrawn", "/kind"].into_iter().any(|key| text(key).is_some());
        let (package, title, has_fix) = match (text("/name"), text("/module_name"), text("/advisory/package")) {
            // npm
            (Some(name), ..) if is_serious && object.get("via").is_some() => {
                (name, text("/via/0/title"), object["fixAvailable"] != false)
            }
            // pnpm
            (_, Some(name), _) if is_serious => (name, text("/title"), text("/patched_versions") != Some("<0.0.0")),
            // cargo
            (.., Some(name)) if !is_notice => (name, text("/advisory/title"), text("/versions/patched/0").is_some()),
            _ => return None,
        };
        let patched_versions = text("/versions/patched/0").or(text("/patched_versions"));
        Some(Self { package, title, has_fix, patched_versions, vulnerable_versions: text("/range") })
    }

    fn lesson(&self) -> String {
        let package = self.package;
        if !self.has_fix {
            format!("Don't install `{package}`. It has a known problem and no fixed version.")
        } else if let Some(patched) = self.patched_versions {
            format!("Keep {package} at {patched}: earlier versions are vulnerable.")
        } else {
            let vulnerable = self.vulnerable_versions.unwrap_or("see the audit");
            format!("Keep {package} out of its vulnerable versions ({vulnerable}).")
        }
    }
}
