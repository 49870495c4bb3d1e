//! Which rules a call breaks, and where.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::effect::Effects;
use crate::rule::{Action, Rule, Scope};

/// A rule in force, with the place it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScopedRule {
    pub scope: Scope,
    pub file: PathBuf,
    pub rule: Rule,
}

/// What identifies a rule. Rules of different scopes may have one id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RuleKey {
    pub scope: Scope,
    pub id: String,
}

impl std::fmt::Display for RuleKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.scope, self.id)
    }
}

impl ScopedRule {
    pub fn key(&self) -> RuleKey {
        RuleKey { scope: self.scope, id: self.rule.id.clone() }
    }

    /// The project whose history bears on it, or `None` if that of every project does.
    pub fn limited_to<'a>(&self, project: &'a str) -> Option<&'a str> {
        (self.scope != Scope::Global).then_some(project)
    }

    /// Whether it is one of the team's rules that came from a pack from git.
    pub fn is_in_a_pack(&self) -> bool {
        self.scope == Scope::Team && is_pack_file(&self.file)
    }

    /// Its scope as people are shown it, which tells a pack's rule from the team's own.
    pub fn owner(&self) -> &'static str {
        if self.is_in_a_pack() { "pack" } else { self.scope.as_str() }
    }
}

pub fn is_pack_file(file: &Path) -> bool {
    file.ancestors().nth(2).is_some_and(|folder| folder.ends_with(".twiceshy/packs"))
}

#[derive(Debug, Default)]
pub struct Verdict {
    /// At most one for each rule, strongest action first.
    pub hits: Vec<Hit>,
    /// Set when the call would loosen twiceshy itself, which only the user may do.
    pub loosens: Option<String>,
    /// The arguments, when the call runs `twiceshy teach`, `correction` or `memory`.
    pub teaches: Option<Vec<String>>,
    /// Set when the call is past a stated limit, and so was not judged.
    pub unjudged: Option<String>,
    /// What the call would do, if it was judged. It is kept so that no later step has to parse the call again.
    pub effects: Effects,
}

impl Verdict {
    pub fn stops(&self) -> bool {
        self.hits.iter().any(|hit| hit.action().stops())
    }
}

/// What the policy decides about a call or the end of a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    /// The call does not run until the user allows it.
    Block,
    /// The call does not run now, and does if the agent sends it again.
    Warn,
    /// The call would loosen twiceshy, and the client cannot ask the user. It does not run.
    LeaveToUser,
    /// The user has to confirm the call.
    Ask,
    /// The turn does not end yet.
    SendBack,
    /// The call waits until the agent has read some advice, and runs when it is sent again. That is no stop.
    Pause,
    /// The turn does not end until the agent has held its changes against some advice. That is no stop either.
    Review,
    /// The call runs, and the agent gets advice.
    Advise,
    /// A rule would stop it, but the user asked for it or allowed it, or the agent has been warned already.
    LetThrough,
    /// A rule matches, and that is only counted.
    Count,
    Pass,
}

impl Decision {
    pub fn stops(self) -> bool {
        matches!(self, Self::Block | Self::Warn | Self::LeaveToUser | Self::Ask | Self::SendBack)
    }

    /// `deny`, `ask`, `pause` or `pass`, as the JSON output has it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Block | Self::Warn | Self::LeaveToUser | Self::SendBack => "deny",
            Self::Ask => "ask",
            Self::Pause | Self::Review => "pause",
            Self::Advise | Self::LetThrough | Self::Count | Self::Pass => "pass",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub source: ScopedRule,
    /// Never empty.
    pub findings: Vec<Finding>,
}

impl Hit {
    pub fn rule(&self) -> &Rule {
        &self.source.rule
    }

    pub fn action(&self) -> Action {
        self.source.rule.action
    }

    pub fn first(&self) -> &Finding {
        &self.findings[0]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Finding {
    /// What matched, in a few words.
    pub what: String,
    /// Bytes of the command line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Range<usize>>,
    /// Relative to the project's root when inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(skip)]
    pub site: Site,
    #[serde(skip)]
    pub timing: Timing,
    /// What matched is the running of a program, and not something that it writes.
    #[serde(skip)]
    pub is_run: bool,
    /// What matched is that the file is new, and not something in it.
    #[serde(skip)]
    pub is_new_file: bool,
    /// Words by which a person would ask for this very thing: each entry is one way, all of whose words are needed.
    #[serde(skip)]
    pub names: Vec<Vec<String>>,
}

/// How the event stands to the moment for which some advice is meant. From the least pressing to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// The moment may come later in this turn, as a push does after a commit.
    Early,
    /// The moment is near, as an edit is when its file is read.
    Ahead,
    /// The advice is about this very event, and need not come before it.
    #[default]
    Along,
    /// The advice says what has to follow this call.
    After,
    /// The advice has to be heard before this call runs.
    Before,
    /// The turn ends, and has changed what the advice is about.
    Review,
}

/// The effect that a finding is about, by its index in `Effects`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Site {
    /// The call or the reply as a whole.
    #[default]
    Whole,
    Run(usize),
    Change(usize),
    Read(usize),
}

/// A place in the file as it would be after the change. Lines and columns count characters from 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub end_column: usize,
    pub source: String,
}

impl Place {
    /// The first line of `range` in `text`.
    pub fn of(text: &str, range: &Range<usize>) -> Self {
        let line_start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[range.start..].find('\n').map_or(text.len(), |at| range.start + at);
        let column = text[line_start..range.start].chars().count() + 1;
        Self {
            line: text[..line_start].bytes().filter(|&byte| byte == b'\n').count() + 1,
            column,
            end_column: column + text[range.start..range.end.min(line_end)].chars().count(),
            source: crate::text::clip(text[line_start..line_end].trim_end(), 400).to_owned(),
        }
    }
}
