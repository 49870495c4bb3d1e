//! Turns the lines of instruction files such as CLAUDE.md into rules.
//!
//! `discovery` finds the files, and `directives` cuts them into lines. The grammar reads the `closed_forms`. The other
//! lines are packed into jobs (`batch`), whose answers are proved (`drafting`) and stored (`settling`).

mod batch;
mod closed_forms;
mod commits;
mod directives;
mod discovery;
mod document;
mod drafting;
mod facts;
mod ledger;
mod plan;
mod samples;
mod scope;
mod settling;

pub(crate) use self::facts::layout;
use std::collections::{HashMap, HashSet};

use twiceshy_core::rule::{Rule, Scope, Source};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::{Project, redact};

pub use self::batch::Batch;
pub use self::closed_forms::Line;
pub(crate) use self::closed_forms::confined;
pub use self::discovery::instruction_files;
pub use self::plan::{Consent, Plan, Workload, follow};
pub(crate) use self::settling::{Settled, settle};

/// Adopted rules whose line has since been changed or removed. It reads only the files that these rules name.
pub fn outdated<'a>(project: &Project, rules: impl Iterator<Item = &'a ScopedRule>) -> Vec<&'a ScopedRule> {
    let mut lines_by_file = HashMap::<&str, HashSet<String>>::new();
    let mut outdated = Vec::new();
    for scoped in rules {
        let Some(Source { file: Some(file), line: Some(line), .. }) = &scoped.rule.spec.source else { continue };
        if !lines_by_file.entry(file).or_insert_with(|| source_lines(project, file)).contains(line) {
            outdated.push(scoped);
        }
    }
    outdated
}

/// The file's lines as the `source` of a rule has them.
fn source_lines(project: &Project, file: &str) -> HashSet<String> {
    let text = document::read_text(&project.root.join(file)).unwrap_or_default();
    directives::directives(&text).iter().map(|directive| redact(&directive.text)).collect()
}

/// A rule for every project names its file in full, or other projects would take its line for deleted.
pub fn with_source_for(mut rule: Rule, scope: Scope, project: &Project) -> Rule {
    if scope == Scope::Global
        && let Some(Source { file: Some(file), .. }) = &mut rule.spec.source
    {
        *file = project.root.join(&file).to_string_lossy().into_owned();
    }
    rule
}
