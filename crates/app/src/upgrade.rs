//! Brings a home of format 1 up to date, by redacting what it holds as if it were stored today.
//! Its projects, which it knew by their paths, also learn their repositories.
//!
//! Nothing here changes a file's format, so rules hold all the while. The home is marked only at the end, and an
//! upgrade that was killed is done again by the next command.

use std::path::PathBuf;

use anyhow::Context;
use twiceshy_core::event::Call;
use twiceshy_core::record::Record;
use twiceshy_memory::facts::Memory;
use twiceshy_rules::upgrade::{self as rules, Written};
use twiceshy_store::allowance::Denial;
use twiceshy_store::history::History;
use twiceshy_store::scrub::{self, Scrub};
use twiceshy_store::{InHome, InProject, Project, files, log, redact};

use crate::background::tell_later;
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

    /// What a call wrote into a file of secrets is known only from the call as a whole.
    fn stored(&self, text: &str) -> String {
        let whole = if let Ok(call) = serde_json::from_str::<Call>(text) {
            serde_json::to_string(&log::stored_call(&call)).ok()
        } else if let Ok(denial) = serde_json::from_str::<Denial>(text) {
            serde_json::to_string(&Denial { call: log::stored_call(&denial.call), ..denial }).ok()
        } else {
            None
        };
        self.json_or_text(whole.as_deref().unwrap_or(text))
    }

    fn rule_file(&self, text: &str) -> String {
        rules::redacted(&self.renamed(text))
    }
}

impl App {
    /// Makes the home private, upgrades it if it is older, and completes splits. Returns what the user should know.
    /// Whatever fails here, the command can still do its work.
    pub fn prepare_home(&self) -> Vec<String> {
        // `doctor` reports a home that stays open.
        let _ = self.home().make_private();
        let warn = |error: &twiceshy_core::Error| self.warn(format!("{error}. The next command tries again."));
        let notices = self.upgrade_home().inspect_err(warn).unwrap_or_default();
        let _ = self.follow_splits().inspect_err(warn);
        notices
    }

    /// For an upgrade that ran where nobody reads its output. The project that was last worked in gets the lines.
    pub fn tell_at_next_hook(&self, lines: &[String]) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let last_used = |project: &Project| files::modified(&project.path(InProject::Logs));
        self.home().projects().into_iter().max_by_key(last_used).map_or(Ok(()), |project| tell_later(&project, lines))
    }

    pub(crate) fn upgrade_home(&self) -> Result<Vec<String>> {
        let home = self.home();
        // The version that drives a run would go on writing to its journal.
        if !home.needs_upgrade() || home.projects().iter().any(twiceshy_flow::upgrade::is_any_driven) {
            return Ok(Vec::new());
        }
        let upgrade = || {
            let _lock = files::lock(&home.path(InHome::UpgradeLock))?;
            if !home.needs_upgrade() {
                return Ok(Vec::new());
            }
            home.identify_projects()?;
            let notices = self.redact_stored()?;
            home.mark_as_upgraded()?;
            anyhow::Ok(notices)
        };
        Ok(upgrade().context("what an earlier version stored could not be redacted")?)
    }

    fn redact_stored(&self) -> anyhow::Result<Vec<String>> {
        let (home, projects) = (self.home(), self.home().projects());
        let written = Written::find(home)?;
        let mut renames = written.renames();
        renames.extend(projects.iter().flat_map(twiceshy_flow::upgrade::renames));
        // One id can be the start of another.
        renames.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        let redaction = Redaction { renames };

        let mut notices = vec!["What an earlier version stored is now redacted, in today's format.".to_owned()];
        notices
            .extend(redaction.renames.iter().map(|(_, id)| format!("An id had a part of a secret, and is now {id}.")));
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
        Ok(notices)
    }
}
