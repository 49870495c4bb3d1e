//! Takes secrets out of the rules that an earlier version wrote, and out of their journals.
//!
//! This is no [`crate::Transaction`], whose journal would keep the very text that has to go. A rule's file and its
//! lines in the journal change in the same way, so each change can still be undone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::rule::{Example, Scope};
use twiceshy_core::text::front_matter;
use twiceshy_store::scrub::{self, Scrub, name_without_secrets};
use twiceshy_store::{Home, InHome, InProject, files, redact, secrets_in};

use crate::book::id_of;
use crate::format;

/// The rule files that the journals know.
pub struct Written {
    /// With the global one last, since the others may name its rules.
    journals: Vec<PathBuf>,
    /// The user's own, each with every text that it has had.
    own: BTreeMap<PathBuf, String>,
    team: Vec<PathBuf>,
}

impl Written {
    pub fn find(home: &Home) -> Result<Self> {
        let projects = home.projects();
        let mut journals: Vec<PathBuf> = projects.iter().map(|project| project.path(InProject::Journal)).collect();
        journals.push(home.path(InHome::Journal));
        let mut folders: Vec<PathBuf> = projects.iter().map(|project| project.rules_folder(Scope::Private)).collect();
        folders.push(home.path(InHome::Rules));
        let (mut own, mut team) = (BTreeMap::<PathBuf, String>::new(), Vec::new());
        for (journal, folder) in journals.iter().zip(&folders) {
            for line in files::read_if_present(journal)?.unwrap_or_default().split(|&byte| byte == b'\n') {
                let line: Value = serde_json::from_slice(line).unwrap_or_default();
                let Some(file) = line["file"].as_str().map(Path::new) else { continue };
                // The home may have been somewhere else when the line was written.
                let in_home = folder.strip_prefix(&home.folder)?;
                if file.with_file_name("").ends_with(in_home) {
                    let texts = own.entry(folder.join(file.file_name().unwrap_or_default())).or_default();
                    texts.extend(["before", "after"].map(|side| format!("{}\n", line[side].as_str().unwrap_or(""))));
                } else if !team.iter().any(|known| known == file) {
                    team.push(file.to_owned());
                }
            }
        }
        Ok(Self { journals, own, team })
    }

    /// The ids that hold a part of a secret, each with its new id.
    pub fn renames(&self) -> Vec<(String, String)> {
        let renamed =
            |(file, texts): (&PathBuf, &String)| Some((id_of(file), name_without_secrets(&id_of(file), texts)?));
        self.own.iter().filter_map(renamed).collect()
    }

    /// The team's files that twiceshy wrote a secret into. They are the repository's, so only the user changes them.
    pub fn shared_with_secrets(&self) -> impl Iterator<Item = &PathBuf> {
        self.team.iter().filter(|file| files::read_text(file).is_ok_and(|text| redacted(&text) != text))
    }

    /// The journals go last, because [`Self::renames`] is worked out from them again after a kill.
    pub fn scrub(&self, home: &Home, scrub: &dyn Scrub) -> Result<()> {
        let _lock = files::lock(&home.path(InHome::RulesLock))?;
        for (file, texts) in &self.own {
            scrub::rewrite(file, |text| Ok(scrub.rule_file(text)))?;
            if let Some(id) = name_without_secrets(&id_of(file), texts).filter(|_| file.exists()) {
                fs::rename(file, file.with_file_name(format!("{id}.md")))?;
            }
        }
        for journal in &self.journals {
            let lines = |text: &str| text.split('\n').map(|line| journal_line(line, scrub)).collect::<Vec<_>>();
            scrub::rewrite(journal, |text| Ok(lines(text).join("\n")))?;
        }
        Ok(())
    }
}

fn journal_line(line: &str, scrub: &dyn Scrub) -> String {
    let Ok(Value::Object(fields)) = serde_json::from_str(line) else { return scrub.text(line) };
    let mut scrubbed = fields.clone();
    for (key, value) in &mut scrubbed {
        match (key.as_str(), value) {
            ("before" | "after", Value::String(text)) => *text = scrub.rule_file(text),
            (_, value) => _ = scrub.strings_in(value),
        }
    }
    if scrubbed == fields { line.to_owned() } else { Value::Object(scrubbed).to_string() }
}

/// A rule file with no secret in its words and examples. Its checks stay as they are, or it would stop other calls.
pub fn redacted(text: &str) -> String {
    if secrets_in(text).is_empty() {
        return text.to_owned();
    }
    let Ok(rule) = format::parse("stored", text) else { return redact(text) };
    let mut spec = rule.spec.clone();
    let is_clean = |example: &Example| {
        let texts = [&example.command, &example.was, &example.content, &example.reply];
        texts.into_iter().flatten().all(|text| secrets_in(text).is_empty())
    };
    // A masked example may no longer be what the check matches.
    spec.examples.stop.retain(is_clean);
    spec.examples.pass.retain(is_clean);
    spec.instead = spec.instead.as_deref().map(redact);
    let amended = if spec == rule.spec { text.to_owned() } else { format::amend(text, &rule.spec, &spec) };
    let body = front_matter(&amended).map_or(amended.trim_end(), |(_, body)| body);
    let start = amended.rfind(body).unwrap_or(0);
    format!("{}{}", &amended[..start], redact(&amended[start..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_and_examples_lose_a_secret_and_the_check_stays() {
        let check = "---\naction: block\nmatch:\n  - text: DB_PASSWORD=hunter22\n";
        let rule = |example: &str, words: &str| format!("{check}examples:\n  pass:\n{example}    - ls\n---\n{words}\n");
        let redacted = super::redacted(&rule("    - DB_PASSWORD=hunter22 make\n", "Use DB_PASSWORD=hunter22 here."));
        assert_eq!(redacted, rule("", "Use DB_PASSWORD=[redacted] here."));
        assert_eq!(super::redacted(&redacted), redacted);
    }
}
