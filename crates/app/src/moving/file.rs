//! The file that `export` writes and `import twiceshy` reads.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_core::fact::Kind;
use twiceshy_core::{Error, text};
use twiceshy_store::files;

const FORMAT: &str = "twiceshy-export";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 32 << 20;
const MAX_ENTRIES: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Bundle {
    format: String,
    version: u32,
    #[serde(default)]
    pub global: Belongings,
    #[serde(default)]
    pub projects: Vec<ProjectPart>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ProjectPart {
    pub name: String,
    /// As `Project::repository` gives it.
    pub repository: Option<String>,
    #[serde(flatten)]
    pub own: Belongings,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Belongings {
    pub rules: Vec<RuleEntry>,
    pub facts: Vec<FactEntry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RuleEntry {
    pub id: String,
    /// The lines of the rule's file.
    pub file: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<Quote>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Quote {
    pub text: String,
    /// Each date is as in `2026-03-02`.
    pub said: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FactEntry {
    pub key: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub text: String,
    /// A fact that a person wrote into the file has no date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed: Option<String>,
}

impl Bundle {
    pub(super) fn new(global: Belongings, projects: Vec<ProjectPart>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, global, projects }
    }

    /// How many rules, and how many facts.
    pub(super) fn counts(&self) -> (usize, usize) {
        let parts = self.projects.iter().map(|part| &part.own).chain([&self.global]);
        parts.fold((0, 0), |(rules, facts), own| (rules + own.rules.len(), facts + own.facts.len()))
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let (shown, mut bytes) = (path.display(), Vec::new());
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read {shown}"))?;
        require_size(bytes.len(), 0)?;
        let not_ours = |cause: &dyn std::fmt::Display| {
            Error::invalid(format!("{shown} is not an export of twiceshy: {}", text::one_line(&cause.to_string(), 200)))
                .hint("`twiceshy export FILE` writes one.")
        };
        let text = text::decode(&bytes).map_err(|error| not_ours(&error))?;

        /// A newer version may have any shape but for this.
        #[derive(Deserialize)]
        struct Head {
            format: String,
            version: u64,
        }
        let head: Head = serde_json::from_str(&text).map_err(|error| not_ours(&error))?;
        ensure!(head.format == FORMAT, not_ours(&format_args!("its `format` is not `{FORMAT}`")));
        files::require_known(path, head.version, VERSION)?;
        let bundle: Self = serde_json::from_str(&text).map_err(|error| not_ours(&error))?;
        let (rules, facts) = bundle.counts();
        require_size(0, rules + facts + bundle.projects.len())?;
        Ok(bundle)
    }

    /// Fails for a file that could not be imported.
    pub(super) fn to_text(&self) -> Result<String> {
        let (text, (rules, facts)) = (serde_json::to_string_pretty(self)? + "\n", self.counts());
        require_size(text.len(), rules + facts + self.projects.len())?;
        Ok(text)
    }
}

fn require_size(bytes: usize, entries: usize) -> Result<()> {
    if bytes > MAX_BYTES || entries > MAX_ENTRIES {
        let cause = format!("an export may have at most {} MiB, and {MAX_ENTRIES} rules and facts", MAX_BYTES >> 20);
        bail!(Error::invalid(cause).hint("Export one project at a time."));
    }
    Ok(())
}

/// Writes a file that only the user can read, in one step. A link in its place is not followed.
pub(super) fn write_private(path: &Path, text: &str, overwrites: bool) -> std::io::Result<()> {
    // A temporary file has the mode 0600 from the start.
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_data()?;
    if overwrites { draft.persist(path) } else { draft.persist_noclobber(path) }.map(drop).map_err(|own| own.error)
}
