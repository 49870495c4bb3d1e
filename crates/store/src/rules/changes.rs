//! Every change that twiceshy makes to a rule file, with a journal from which it can be undone.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Millis, text};

use super::format;
use crate::{Project, files};

const UNDID: &str = "undid: ";
/// Sharing is two changes, which are undone together.
pub const SHARED: &str = "shared with the team";
const JOURNAL: &str = "rule-changes.jsonl";

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub at: Millis,
    pub rule: String,
    pub file: PathBuf,
    pub why: String,
    /// `None` where there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Held while reading rules in order to change them, so that two lessons at once cannot take one id.
pub fn lock(project: &Project) -> Result<File> {
    project
        .home
        .create(&project.home.folder)
        .with_context(|| format!("cannot create {}", project.home.folder.display()))?;
    files::lock(&project.home.join("rules.lock"))
}

pub fn create(project: &Project, scope: Scope, rule: &Rule, why: &str) -> Result<ScopedRule> {
    let file = project.rules_folder(scope).join(format!("{}.md", rule.id));
    let text = format::render(rule);
    let rule = format::parse(&rule.id, &text).context("the rule would not load")?;
    write(project, &file, Some(&text), why)?;
    Ok(ScopedRule { scope, file, rule })
}

/// Changes some settings, and keeps the rest of the file as it was written.
pub fn amend(project: &Project, source: &ScopedRule, why: &str, change: impl FnOnce(&mut Spec)) -> Result<ScopedRule> {
    reword(project, source, why, None, change)
}

/// The same, and with `lesson` in the place of the rule's first paragraph.
pub fn reword(
    project: &Project,
    source: &ScopedRule,
    why: &str,
    lesson: Option<&str>,
    change: impl FnOnce(&mut Spec),
) -> Result<ScopedRule> {
    let bytes = fs::read(&source.file).with_context(|| format!("cannot read {}", source.file.display()))?;
    let text = text::decode(&bytes)?;
    let old = format::parse(&source.rule.id, &text)?;
    let mut spec = old.spec.clone();
    change(&mut spec);
    let lesson = lesson.filter(|lesson| *lesson != old.text);
    let amended = format::amend(&text, &old.spec, &spec);
    let amended = lesson.map_or(amended.clone(), |lesson| format::with_lesson(&amended, &old.text, lesson));
    let rule = format::parse(&source.rule.id, &amended)
        .with_context(|| format!("cannot change {}; edit it by hand", source.file.display()))?;
    if spec != old.spec || lesson.is_some() {
        let keeps_crlf = bytes.windows(2).any(|pair| pair == b"\r\n");
        write(project, &source.file, Some(&if keeps_crlf { amended.replace('\n', "\r\n") } else { amended }), why)?;
    }
    Ok(ScopedRule { rule, ..source.clone() })
}

/// Tells one state of a file from another.
pub fn edition(file: &Path) -> Result<String> {
    Ok(text::digest(&String::from_utf8_lossy(&files::read_if_present(file)?.unwrap_or_default())))
}

/// Saves a person's text, unless the file has changed since they saw its edition `seen`.
pub fn edit(project: &Project, file: &Path, seen: &str, text: &str) -> Result<Rule> {
    let _lock = lock(project)?;
    ensure!(edition(file)? == seen, "{} changed while you were editing, so it was left alone.", file.display());
    let rule = format::parse(&super::id_of(file), text)?;
    if files::read_text(file).ok().as_deref() != Some(text) {
        write(project, file, Some(text), "edited")?;
    }
    Ok(rule)
}

/// `None` removes the file.
pub fn write(project: &Project, file: &Path, after: Option<&str>, why: &str) -> Result<()> {
    project.create("").with_context(|| format!("cannot create {}", project.folder.display()))?;
    let before = files::read_if_present(file)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let rule = super::id_of(file);
    match after {
        Some(text) => files::replace(file, text.as_bytes())?,
        None => fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?,
    }
    let change = Change {
        at: files::now(),
        rule,
        file: file.to_owned(),
        why: why.to_owned(),
        before,
        after: after.map(str::to_owned),
    };
    let folder =
        if file.starts_with(project.rules_folder(Scope::Global)) { &project.home.folder } else { &project.folder };
    Ok(files::append_line(&mut files::open_for_append(&folder.join(JOURNAL))?, &serde_json::to_vec(&change)?)?)
}

/// Undoes the latest change to a rule that has not been undone, and returns it. Switching off what the rule replaced
/// was part of making it, and is undone with it.
pub fn revert(project: &Project, id: &str, dry_run: bool) -> Result<Change> {
    let _lock = (!dry_run).then(|| lock(project)).transpose()?;
    let journal = journal(project);
    let latest = |id: &str| {
        let mut standing: Vec<&Change> = Vec::new();
        for change in journal.iter().filter(|change| change.rule == id) {
            if change.why.starts_with(UNDID) {
                standing.pop();
            } else {
                standing.push(change);
            }
        }
        standing.pop()
    };
    let change = latest(id).with_context(|| {
        format!("twiceshy has no change to `{id}` to undo. `twiceshy rule disable {id}` switches a rule off.")
    })?;
    let current = files::read_if_present(&change.file)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(
        current == change.after,
        "{} has been edited since, and undoing would lose that. Use `twiceshy rule edit {id}`.",
        change.file.display()
    );
    let replaced = change
        .after
        .as_deref()
        .and_then(|text| format::parse(id, text).ok())
        .map(|rule| rule.spec.supersedes.0)
        .unwrap_or_default();
    let with_it = replaced
        .iter()
        .filter_map(|id| latest(id))
        .filter(|other| other.why == replaced_by(id) && (other.at - change.at).abs() < 5000);
    let shared = journal.iter().rfind(|other| {
        change.why == SHARED
            && other.why == SHARED
            && other.rule == id
            && other.file != change.file
            && other.at <= change.at
            && change.after.is_none()
    });
    for change in [change].into_iter().chain(with_it).chain(shared).filter(|_| !dry_run) {
        write(project, &change.file, change.before.as_deref(), &format!("{UNDID}{}", change.why))?;
    }
    Ok(change.clone())
}

/// The journal's reason for switching off a rule that `id` supersedes.
pub fn replaced_by(id: &str) -> String {
    format!("replaced by {id}")
}

/// The changes to this project's rules and to the global ones, oldest first.
pub fn journal(project: &Project) -> Vec<Change> {
    let text = [&project.home.folder, &project.folder]
        .map(|folder| fs::read(folder.join(JOURNAL)).unwrap_or_default())
        .concat();
    let mut changes: Vec<Change> =
        text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
    changes.sort_by_key(|change| change.at);
    changes
}

/// Differs after any change that twiceshy makes to this project's rules or to the global ones.
pub fn stamp(project: &Project) -> [u64; 2] {
    [&project.home.folder, &project.folder]
        .map(|folder| fs::metadata(folder.join(JOURNAL)).map_or(0, |metadata| metadata.len()))
}
