//! Brings a home of format 1 up to date, by redacting what it holds as if it were stored today.
//! Its projects, which it knew by their paths, also learn their repositories.
//!
//! Nothing here changes a file's format, so rules hold all the while. The home is marked only at the end, and an
//! upgrade that was killed is done again by the next command.

use std::path::PathBuf;

use anyhow::Context;
use twiceshy_core::record::Record;
use twiceshy_memory::facts::Memory;
use twiceshy_rules::upgrade::{self as rules, Written};
use twiceshy_store::history::History;
use twiceshy_store::scrub::{self, Scrub};
use twiceshy_store::{InHome, InProject, files, log, outbox, redact};

use crate::{App, Result};

struct Redaction {
    /// The ids of rules and runs that hold a part of a secret, with their new ids.
    renames: Vec<(String, String)>,
}

impl Redaction {
    fn renamed(&self, text: &str) -> String {
        self.renames.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    }
}

impl Scrub for Redaction {
    fn text(&self, text: &str) -> String {
        redact(&self.renamed(text))
    }

    fn record(&self, line: &str) -> String {
        let line = self.renamed(line);
        let Ok(Record { at, entry }) = serde_json::from_str(&line) else { return redact(&line) };
        let stored = log::for_storage(entry.clone());
        if stored == entry { line } else { serde_json::to_string(&Record { at, entry: stored }).unwrap_or_default() }
    }

    fn rule_file(&self, text: &str) -> String {
        rules::redacted(&self.renamed(text))
    }
}

impl App {
    /// Makes the home private, and upgrades it if it is older. Whatever fails here, the command can still do its work.
    pub fn prepare_home(&self) {
        // `doctor` reports a home that stays open.
        let _ = self.home().make_private();
        if let Err(error) = self.upgrade_home() {
            self.warn(format_args!("{error}. The next command tries again."));
        }
    }

    pub(crate) fn upgrade_home(&self) -> Result<()> {
        let home = self.home();
        // The version that drives a run would go on writing to its journal.
        if !home.needs_upgrade() || home.projects().iter().any(twiceshy_flow::upgrade::is_any_driven) {
            return Ok(());
        }
        let upgrade = || {
            let _lock = files::lock(&home.path(InHome::UpgradeLock))?;
            if home.needs_upgrade() {
                home.identify_projects()?;
                self.redact_stored()?;
                home.mark_as_upgraded()?;
            }
            anyhow::Ok(())
        };
        Ok(upgrade().context("what an earlier version stored could not be redacted")?)
    }

    fn redact_stored(&self) -> anyhow::Result<()> {
        let (home, projects) = (self.home(), self.home().projects());
        let written = Written::find(home)?;
        let mut renames = written.renames();
        renames.extend(projects.iter().flat_map(twiceshy_flow::upgrade::renames));
        // One id can be the start of another.
        renames.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        let redaction = Redaction { renames };

        let mut notices = Vec::new();
        for damaged in scrub::conversations(home, &History::open(home)?, None, &redaction)? {
            notices.push(format!("{} is damaged, so it was not redacted. You can delete it.", damaged.display()));
        }
        twiceshy_memory::search::scrub(home, &redaction)?;
        files::under(&home.path(InHome::ArchivedSkills))
            .iter()
            .try_for_each(|file| scrub::text_file(file, &redaction))?;
        Memory::both(&self.project)[0].redact_again()?;
        for project in &projects {
            Memory::both(project)[1].redact_again()?;
            // A pass is named after its rule, and lasts an hour.
            let is_renamed = |pass: &&PathBuf| redaction.renamed(&pass.to_string_lossy()) != pass.to_string_lossy();
            let passes = files::entries(&project.path(InProject::Passes));
            passes.iter().filter(is_renamed).try_for_each(|pass| files::remove_if_present(pass))?;
            twiceshy_flow::upgrade::scrub(project, &redaction)?;
        }
        notices.extend(written.shared_with_secrets().map(|file| {
            format!("{} seems to hold a secret. Take it out, and change the secret if it was pushed.", file.display())
        }));
        written.scrub(home, &redaction)?;
        for project in &projects {
            // A hook may have built an index from the old text meanwhile.
            scrub::drop_indexes(project)?;
            let mut drafts = files::under(&project.folder);
            drafts.retain(|file| files::is_abandoned_draft(file));
            drafts.iter().try_for_each(|file| files::remove_if_present(file))?;
        }
        // The upgrade may run where nobody reads a warning.
        for notice in &notices {
            self.warn(notice);
            let here = projects.iter().find(|project| project.id == self.project.id);
            here.map_or(Ok(()), |project| outbox::post(project, notice))?;
        }
        Ok(())
    }
}
