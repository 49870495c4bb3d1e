//! A rule and its front matter. A rule is data: it can never run a command or grant a permission.

mod example;
mod matcher;
mod moment;
pub(crate) mod shorthand;

pub use example::{Example, Examples};
pub use matcher::*;
pub use moment::Moment;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use shorthand::List;
use shorthand::list;

use crate::event::Agent;

const MAX_ADVICE_CHARS: usize = 1000;

keywords! {
    /// From the weakest to the strongest.
    #[derive(Default)]
    Action {
        Passive = "passive",
        #[default]
        Suggest = "suggest",
        Warn = "warn",
        Ask = "ask",
        Block = "block",
    }
}

impl Action {
    /// Whether a call that matches is held up, if only for one retry.
    pub fn stops(self) -> bool {
        self >= Self::Warn
    }
}

keywords! {
    /// From the broadest to the narrowest.
    Scope { Global = "global", Team = "team", Private = "private" }
}

keywords! {
    /// How a rule came about. What the user stated is never weakened by silence.
    #[derive(Default)]
    Origin {
        #[default]
        Stated = "stated",
        Inferred = "inferred",
    }
}

/// The front matter of a twiceshy rule file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "twiceshy rule")]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    /// The format of this file; 1 when left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<crate::format::Version>,
    /// What happens when a check matches. Required with `match`; `suggest` for plain advice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The rule fires when any entry matches. Leave it out for plain advice.
    #[serde(rename = "match", skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub matchers: Vec<Matcher>,
    /// A model drafted the check, so it warns until it has proved itself. twiceshy sets this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probation: Option<Probation>,
    /// For advice: when it matters. `task`, `edit`, `commit`, `push`, `pull-request`, `finish`, or a command.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub before: List,
    /// For advice: what it has to follow. `edit`, `commit`, `push`, `pull-request`, or a command.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub after: List,
    /// For advice: a few requests for which it matters, as the user would type them. A like prompt brings it up.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub situations: List,
    /// For advice: it is shown again when one of these matches.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub remind: Vec<Matcher>,
    /// For advice: the agent checks its changes against it before it finishes a turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub review: bool,
    /// The command or package to use instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
    /// The files that the rule concerns, as in `.gitignore`.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub paths: List,
    /// Test files and inline test modules pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outside_tests: bool,
    /// The rule holds only in these agents.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub agents: List<Agent>,
    /// The rule holds only on branches that match; `!` excludes.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub branches: List,
    /// One call passes when the user's prompt asked for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unless_asked: bool,
    /// Ids of rules that this one replaces.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub supersedes: List,
    /// `inferred` when twiceshy proposed the rule from what it observed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The line of an instruction file, the pack or the import that the rule came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// `false` switches the rule off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    #[serde(skip_serializing_if = "Examples::is_empty")]
    pub examples: Examples,
}

/// The part of a check on probation that blocks already: the very action that the user saw and firmly forbade.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Probation {
    /// What the rule matches is blocked if one of these matches it too.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "list")]
    pub blocks: Vec<Matcher>,
    /// The files in which that holds.
    #[serde(skip_serializing_if = "List::is_empty")]
    pub paths: List,
}

/// A whole rule file, as it is loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The file's name.
    pub id: String,
    pub action: Action,
    /// The first paragraph: what the agent is told.
    pub text: String,
    /// The rest of the file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub details: String,
    pub spec: Spec,
    /// The agents in which a narrower rule takes its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub yields_in: Vec<Agent>,
}

impl Rule {
    /// Advice is a rule with no `match`. It is shown to the agent, and stops nothing.
    pub fn is_advice(&self) -> bool {
        self.spec.matchers.is_empty()
    }

    /// A person who sets another action has ended the probation.
    pub fn is_on_probation(&self) -> bool {
        self.spec.probation.is_some() && self.spec.action == Some(Action::Warn)
    }

    /// A note such as "only for codex", or `None` if the rule is for every agent.
    pub fn only_for(&self) -> Option<String> {
        let names: Vec<&str> = self.spec.agents.iter().map(|agent| agent.as_str()).collect();
        (!names.is_empty()).then(|| format!("only for {}", names.join(", ")))
    }

    pub fn is_enabled(&self) -> bool {
        self.spec.enabled != Some(false)
    }

    /// Whether it is a line of an instruction file, which the agent has been given already.
    pub fn is_adopted(&self) -> bool {
        self.spec.source.as_ref().is_some_and(|source| source.file.is_some())
    }

    /// The instruction, with the files that it is about.
    pub fn as_advice(&self) -> String {
        let text = crate::text::one_line(&self.instruction(), MAX_ADVICE_CHARS);
        if self.spec.paths.is_empty() { text } else { format!("{text} (in {})", self.spec.paths.join(", ")) }
    }

    /// The text, and the replacement if the text does not name it.
    pub fn instruction(&self) -> String {
        match &self.spec.instead {
            Some(instead) if !self.text.contains(instead.as_str()) => format!("{} Use `{instead}` instead.", self.text),
            _ => self.text.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line as it stood when it was adopted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<String>,
    /// In a proposal: the skill that the text would be added to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rule.schema.json");
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(Spec)).unwrap() + "\n";
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        let published = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(
            published == schema,
            "docs/rule.schema.json is stale: run `UPDATE_DOCS=1 cargo test --workspace is_current`"
        );
    }

    #[test]
    fn a_quoted_command_becomes_a_matcher() {
        let matcher = CommandMatcher::from("git stash drop --quiet stash@{0}");
        assert_eq!(matcher.subcommand.0, ["stash drop"]);
        assert_eq!(matcher.flags.0, ["--quiet"]);
        assert_eq!(matcher.args.0, ["stash@{0}"]);
    }
}
