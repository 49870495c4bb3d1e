//! `config.toml` in the user's own folder. A repository cannot set any of this.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use twiceshy_core::score::{Section, Weights};
use twiceshy_core::{Error, text};

use crate::{Home, InHome, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<twiceshy_core::format::Version>,
    pub learn: Learn,
    pub extractor: Extractor,
    pub reviewer: Reviewer,
    pub recall: Recall,
    pub advice: twiceshy_core::attention::Budget,
    pub score: Weights,
    pub patterns: Patterns,
    pub effects: Effects,
    pub stats: Stats,
    pub retention: Retention,
    pub update: Update,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// After its last event, a conversation is kept for this long.
    pub days: std::num::NonZeroU16,
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: const { std::num::NonZeroU16::new(365).unwrap() } }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Update {
    /// A list of releases in GitHub's format, such as `https://api.github.com/repos/OWNER/NAME/releases`.
    pub url: Option<String>,
    /// The minisign key that the releases' checksums are signed with.
    pub public_key: Option<String>,
    pub automatic: bool,
    pub interval_minutes: std::num::NonZeroU32,
}

impl Default for Update {
    fn default() -> Self {
        Self {
            url: None,
            public_key: None,
            automatic: false,
            interval_minutes: const { std::num::NonZeroU32::new(60).unwrap() },
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Patterns {
    /// In percent of a conversation's calls.
    pub errors: Threshold,
    pub corrections: Threshold,
    pub retries: Threshold,
    pub low_score: Threshold,
    /// In how many conversations a pattern has to show before it becomes a proposal.
    pub occurrences: std::num::NonZeroU32,
    pub auto_promote: bool,
}

impl Default for Patterns {
    fn default() -> Self {
        let [errors, corrections, retries, low_score] = [20, 2, 3, 60].map(Threshold::At);
        Self {
            errors,
            corrections,
            retries,
            low_score,
            occurrences: const { std::num::NonZeroU32::new(3).unwrap() },
            auto_promote: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or false to switch the pattern off")]
pub enum Threshold {
    At(u16),
    #[serde(deserialize_with = "only_false")]
    Off(bool),
}

fn only_false<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    if bool::deserialize(deserializer)? { Err(serde::de::Error::custom("true")) } else { Ok(false) }
}

impl Threshold {
    /// Whether `by` holds for the limit. Always false when the pattern is switched off.
    pub fn exceeded(self, by: impl Fn(f64) -> bool) -> bool {
        matches!(self, Self::At(limit) if by(limit.into()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effects {
    /// Switch off a rule of your own whose mistake has not become rarer.
    pub auto_revert: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stats {
    pub sections: Vec<Section>,
    /// How many conversations, patterns and rules are listed.
    pub length: u16,
}

impl Default for Stats {
    fn default() -> Self {
        Self { sections: Section::ALL.to_vec(), length: 15 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Learn {
    /// Ask the agent to capture a message that looks like a lesson.
    pub nudge: bool,
    /// Read the conversation in the background after each turn.
    pub automatic: bool,
    /// Your own ids in the chats that Hermes or OpenClaw serves. Nobody else there can teach.
    #[serde(deserialize_with = "words_or_numbers")]
    pub senders: Vec<String>,
}

fn words_or_numbers<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let ids = Vec::<serde_json::Value>::deserialize(deserializer)?;
    Ok(ids.iter().map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned)).collect())
}

impl Default for Learn {
    fn default() -> Self {
        Self { nudge: true, automatic: true, senders: Vec::new() }
    }
}

pub const DEFAULT_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recall {
    /// Bring up rules and facts that fit a prompt.
    pub prompts: bool,
    /// A name on the hub, a folder, or `none`.
    pub model: String,
}

impl Default for Recall {
    fn default() -> Self {
        Self { prompts: true, model: DEFAULT_MODEL.into() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    #[default]
    None,
    Claude,
    Codex,
    OpenAi,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Extractor {
    pub provider: Provider,
    pub model: Option<String>,
    /// The base of an OpenAI-compatible API, up to and with its `/v1`.
    pub url: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    pub daily_calls: u32,
    pub timeout_seconds: std::num::NonZeroU16,
}

impl Default for Extractor {
    fn default() -> Self {
        let timeout_seconds = const { std::num::NonZeroU16::new(60).unwrap() };
        Self { provider: Provider::None, model: None, url: None, key_env: None, daily_calls: 20, timeout_seconds }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reviewer {
    /// The extractor reviews each turn, in place of the agent.
    pub enabled: bool,
    /// For turns, `check --review` and workflows together. They do not count against the extractor's own calls.
    pub daily_calls: u32,
}

impl Default for Reviewer {
    fn default() -> Self {
        Self { enabled: false, daily_calls: 50 }
    }
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.path(InHome::Config);
        Ok(parse(&read(&path)?).map_err(|error| in_file(&path, error))?)
    }

    /// Where the file goes wrong, if it can be read and does not load.
    pub fn flaw(home: &Home) -> Option<Flaw> {
        parse(&read(&home.path(InHome::Config)).ok()?).err()?.downcast().ok()
    }

    /// Changes one `section.key`, and keeps the file's comments and layout.
    pub fn set(home: &Home, key: &str, value: &str) -> Result<Self> {
        Self::load(home)?;
        let mut document: toml_edit::DocumentMut = read(&home.path(InHome::Config))?.parse()?;
        let Some((section, name)) = key.split_once('.') else {
            return Err(Error::invalid(format!("`{key}` is not of the form section.key")).into());
        };
        document.entry(section).or_insert(toml_edit::table())[name] =
            toml_edit::value(value.parse().unwrap_or_else(|_| toml_edit::Value::from(value)));
        let config = parse(&document.to_string())?;
        home.create(&home.folder)?;
        files::replace_text(&home.path(InHome::Config), &document.to_string())?;
        Ok(config)
    }
}

pub(crate) fn read(path: &std::path::Path) -> Result<String> {
    text::decode(&files::read_if_present(path)?.unwrap_or_default())
        .with_context(|| format!("cannot read {}", path.display()))
}

/// Puts the file's name before an error that starts with a line number.
pub(crate) fn in_file(path: &std::path::Path, error: anyhow::Error) -> Error {
    Error::invalid(format!("{}:{error}", path.display()))
}

/// Parses TOML. An error starts with its line number, and names no Rust type.
pub fn from_toml<T: serde::de::DeserializeOwned>(toml: &str) -> Result<T> {
    toml_edit::de::from_str(toml).map_err(|error| {
        let mut message = error.message().to_owned();
        for rust_type in ["u16", "u32"] {
            message = message.replace(&format!("a nonzero {rust_type}"), "a whole number above 0");
            message = message.replace(rust_type, "a whole number");
        }
        error_at(toml, error.span().map_or(0, |span| span.start), &message)
    })
}

/// What is wrong with a TOML file.
#[derive(Debug)]
pub struct Flaw {
    pub line: usize,
    pub message: String,
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.line, self.message)
    }
}

impl std::error::Error for Flaw {}

fn error_at(toml: &str, offset: usize, message: &str) -> anyhow::Error {
    let line = text::clip(toml, offset).matches('\n').count() + 1;
    Flaw { line, message: message.to_owned() }.into()
}

fn parse(text: &str) -> Result<Config> {
    let config: Config = from_toml(text)?;
    if config.extractor.provider == Provider::OpenAi
        && (config.extractor.url.is_none() || config.extractor.model.is_none())
    {
        return Err(error_at(
            text,
            text.find("openai").unwrap_or(0),
            "the provider `openai` needs a `url` and a `model`",
        ));
    }
    if config.reviewer.enabled && config.extractor.provider == Provider::None {
        let message = "the reviewer needs a model; set `provider` under `[extractor]`";
        return Err(error_at(text, text.find("reviewer").unwrap_or(0), message));
    }
    let Weights { errors, retries, corrections, misuse } = config.score;
    if [errors, retries, corrections, misuse] == [0; 4] {
        return Err(error_at(text, text.find("[score]").unwrap_or(0), "at least one weight must be above 0"));
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn setting_a_value_keeps_comments_and_a_bad_one_changes_nothing() {
        let (_folder, project) = scratch::project();
        let file = project.home.path(InHome::Config);
        scratch::write(&file, "# Mine\n[learn]\nnudge = true\n");
        assert!(!Config::set(&project.home, "learn.nudge", "false").unwrap().learn.nudge);
        assert!(Config::set(&project.home, "learn.unknown", "1").is_err());
        assert_eq!(read(&file).unwrap(), "# Mine\n[learn]\nnudge = false\n");
    }

    #[test]
    fn an_error_names_its_line_in_plain_words() {
        let message = parse("[retention]\ndays = 0\n").unwrap_err().to_string();
        assert!(message.starts_with("2: ") && message.ends_with("a whole number above 0"), "{message}");
    }
}
