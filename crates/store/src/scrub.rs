//! Takes words out of what is stored already: secrets at an upgrade, and a fact when the user forgets it.
//!
//! Each step leaves every file readable, and does nothing the second time. So after a kill it is all simply done again.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use twiceshy_core::text::digest;

use crate::conversation::held_context;
use crate::history::History;
use crate::{Home, InHome, InProject, MASK, Project, files, redact};

/// Stands in the place of a sentence that was forgotten.
pub const FORGOTTEN: &str = "[forgotten]";

/// Their values are names by which things are found, and can look as random as a secret.
const NAMING_KEYS: [&str; 9] = ["id", "key", "session", "call", "fingerprint", "sha256", "tree", "base", "verified"];

/// What is taken out. Each method returns its input unchanged if there is nothing to take.
pub trait Scrub {
    fn text(&self, text: &str) -> String;

    /// One line of a conversation's log.
    fn record(&self, line: &str) -> String {
        self.json_or_text(line)
    }

    /// A small file, or a value in the history.
    fn stored(&self, text: &str) -> String {
        self.json_or_text(text)
    }

    fn rule_file(&self, text: &str) -> String {
        self.text(text)
    }

    /// In JSON only the strings change, so that it still parses.
    fn json_or_text(&self, text: &str) -> String {
        let parsed = text.starts_with(['{', '[']).then(|| serde_json::from_str::<Value>(text).ok()).flatten();
        let Some(mut value) = parsed else { return self.text(text) };
        if self.strings_in(&mut value) { value.to_string() } else { text.to_owned() }
    }

    /// Returns whether any has changed.
    fn strings_in(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => {
                let scrubbed = self.text(text);
                std::mem::replace(text, scrubbed) != *text
            }
            Value::Array(items) => items.iter_mut().filter_map(|item| self.strings_in(item).then_some(())).count() > 0,
            Value::Object(fields) => {
                let worded =
                    fields.iter_mut().filter(|(key, own)| !own.is_string() || !NAMING_KEYS.contains(&&key[..]));
                worded.filter_map(|(_, own)| self.strings_in(own).then_some(())).count() > 0
            }
            _ => false,
        }
    }
}

/// Scrubs the conversations of one project, or of all: the logs, the history and its copies, and the small files that
/// quote them. Returns the copies of the history that are too damaged for that.
pub fn conversations(
    home: &Home,
    history: &History,
    only: Option<&Project>,
    scrub: &dyn Scrub,
) -> Result<Vec<PathBuf>> {
    // A line that a kill tears below is then in the history already.
    history.fold_logs(home)?;
    for project in only.map_or_else(|| home.projects(), |project| vec![project.clone()]) {
        for file in files::entries(&project.path(InProject::Logs)) {
            match file.extension().and_then(|extension| extension.to_str()) {
                // The history's lock keeps the learner from reading a line while it is written.
                Some("jsonl") => history
                    .atomically(|| log_in_place(&file, scrub))
                    .with_context(|| format!("cannot rewrite {}", file.display()))?,
                Some(held_context::EXTENSION) => text_file(&file, scrub)?,
                _ => {}
            }
        }
        quoting_files(&project).iter().try_for_each(|file| text_file(file, scrub))?;
        drop_indexes(&project)?;
    }
    let project = only.map(|project| project.id.as_str());
    history.scrub(project, scrub)?;
    [InHome::Faults, InHome::OldFaults].into_iter().try_for_each(|log| text_file(&home.path(log), scrub))?;
    History::for_each_copy(home, |copy| copy.scrub(project, scrub))
}

/// A name that was made of the words of `source`, less those that are part of a secret. `None` if it has none.
pub fn name_without_secrets(name: &str, source: &str) -> Option<String> {
    let (whole, harmless) = (source.to_lowercase(), redact(source).to_lowercase());
    // A word may be cut short, or have a flag in front of the secret, as in `mysql -pS`.
    let is_secret = |word: &str| whole.contains(word) && !harmless.contains(word);
    let (secret, mut kept): (Vec<&str>, Vec<&str>) = name.split('-').partition(|word| is_secret(&word.to_lowercase()));
    // Two names that differed only in the secret stay apart.
    let mark = digest(name);
    kept.push(&mark[..4]);
    // A word such as "no" or "2" is in a secret by chance.
    (secret.concat().len() > 4).then(|| kept.join("-"))
}

/// The files outside the logs that hold words from a conversation.
pub(crate) fn quoting_files(project: &Project) -> Vec<PathBuf> {
    let mut reviews = files::entries(&project.path(InProject::Reviews));
    reviews.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    let single = [InProject::LatestDenial, InProject::Outbox].map(|entry| project.path(entry));
    [single.into(), files::entries(&project.path(InProject::OpenJobs)), reviews].concat()
}

/// The caches of the rules and facts, which are rebuilt when they are needed.
pub(crate) fn indexes(project: &Project) -> Vec<PathBuf> {
    let mut indexes = files::entries(&project.path(InProject::Index));
    // A `.told` file notes which rules the user has heard of, and cannot be rebuilt.
    indexes.retain(|file| file.extension().is_none_or(|extension| extension != "told"));
    indexes
}

pub fn drop_indexes(project: &Project) -> Result<()> {
    indexes(project).iter().try_for_each(|file| files::remove_if_present(file))
}

pub fn text_file(file: &Path, scrub: &dyn Scrub) -> Result<()> {
    rewrite(file, |text| Ok(scrub.stored(text)))
}

/// Keeps the file's time, by which things expire and are sorted. A file that is missing or is no text is left.
pub fn rewrite(file: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    let Some(Ok(before)) = files::read_if_present(file)?.map(String::from_utf8) else { return Ok(()) };
    let after = change(&before)?;
    if after != before {
        let written = fs::metadata(file)?.modified()?;
        files::replace(file, after.as_bytes())?;
        File::options().write(true).open(file)?.set_modified(written)?;
    }
    Ok(())
}

/// Each line keeps its length. So a hook can go on appending, and the history's place in the file stays right.
fn log_in_place(log: &Path, scrub: &dyn Scrub) -> Result<()> {
    let (mut reader, mut writer) = (BufReader::new(File::open(log)?), OpenOptions::new().write(true).open(log)?);
    let written = writer.metadata()?.modified()?;
    let (mut line, mut start, mut has_changed) = (Vec::new(), 0, false);
    while reader.read_until(b'\n', &mut line)? > 0 {
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        let scrubbed = scrub.record(&String::from_utf8_lossy(text));
        if scrubbed.as_bytes() != text {
            writer.seek(SeekFrom::Start(start))?;
            writer.write_all(&fitted(&scrubbed, text.len()))?;
            has_changed = true;
        }
        start += line.len() as u64;
        line.clear();
    }
    if has_changed {
        writer.sync_data()?;
        writer.set_modified(written)?;
    }
    Ok(())
}

/// A mask can be longer than what it hides, and is then shortened. A line that still does not fit is left blank.
fn fitted(line: &str, length: usize) -> Vec<u8> {
    let shortened = line.replace(MASK, "***").replace(FORGOTTEN, "***");
    let mut bytes = [line, &shortened].into_iter().find(|own| own.len() <= length).unwrap_or("").as_bytes().to_vec();
    bytes.resize(length, b' ');
    bytes
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::{Agent, Author, Prompt};
    use twiceshy_core::record::{Entry, Record};

    use super::*;
    use crate::log::Log;
    use crate::scratch;

    struct Names;

    impl Scrub for Names {
        fn text(&self, text: &str) -> String {
            text.replace("vega", MASK).replace("betelgeuse-and-rigel", MASK)
        }
    }

    fn prompt(text: &str) -> Entry {
        Entry::Prompt(Prompt { text: text.into(), author: Author::Person })
    }

    #[test]
    fn a_name_loses_each_word_that_has_a_part_of_a_secret() {
        let source = "Never run mysql -pwalrus4tin against prod.";
        let renamed = |name| name_without_secrets(name, source).map(|new| new.rsplit_once('-').unwrap().0.to_owned());
        assert_eq!(renamed("never-run-mysql-pwalrus4tin-against").as_deref(), Some("never-run-mysql-against"));
        assert_eq!(renamed("mysql-pwalrus").as_deref(), Some("mysql"));
        assert_eq!(renamed("no-mysql-4"), None);
    }

    #[test]
    fn a_scrubbed_log_goes_on_and_each_line_counts_once() {
        let (_folder, project) = scratch::project();
        let (log, history) = (Log::new(&project, Agent::Codex, "vega"), History::open(&project.home).unwrap());
        log.append([prompt("use vega"), prompt("or betelgeuse-and-rigel")]).unwrap();
        conversations(&project.home, &history, None, &Names).unwrap();
        log.append([prompt("go on")]).unwrap();
        history.fold_logs(&project.home).unwrap();

        let entries = |records: Vec<Record>| records.into_iter().map(|record| record.entry).collect::<Vec<_>>();
        assert_eq!(entries(log.recent())[1..], ["use ***", "or [redacted]", "go on"].map(prompt));
        let session = history.session_named("codex", "vega", &project.id).unwrap().unwrap();
        assert_eq!(
            entries(history.records(session.id).unwrap()),
            ["use [redacted]", "or [redacted]", "go on"].map(prompt)
        );
    }
}
