//! Rule files are the truth. This reads the three scopes, and settles which rules are in force.

pub mod cache;
pub mod changes;
pub mod format;

use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use twiceshy_core::rule::{Action, Rule, Scope};
use twiceshy_core::text;
use twiceshy_core::verdict::ScopedRule;

use crate::{Project, files};

const MAX_RULE_BYTES: u64 = 256 << 10;

#[derive(Debug)]
pub struct Problem {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file.display(), self.line, self.message)
    }
}

pub struct Listed {
    pub source: ScopedRule,
    /// The rule that wins over this one.
    pub replaced_by: Option<String>,
}

impl Listed {
    pub fn in_force(&self) -> bool {
        self.replaced_by.is_none() && self.source.rule.is_enabled()
    }
}

/// Every rule that loads, narrowest scope first, and what is wrong with the others.
#[derive(Default)]
pub struct Rulebook {
    pub rules: Vec<Listed>,
    pub problems: Vec<Problem>,
}

impl Rulebook {
    pub fn load(project: &Project) -> Self {
        Self::from_folders(folders(project))
    }

    /// As a member with no rules of their own has it.
    pub fn of_team(project: &Project) -> Self {
        Self::from_folders(folders(project).into_iter().filter(|(scope, _)| *scope == Scope::Team).collect())
    }

    fn from_folders(folders: Vec<(Scope, PathBuf)>) -> Self {
        let mut book = Self::default();
        for (scope, folder) in folders {
            for file in files::entries(&folder).into_iter().filter(|path| is_rule_file(path)) {
                match read(&file) {
                    Ok(rule) => book.rules.push(Listed { source: ScopedRule { scope, file, rule }, replaced_by: None }),
                    Err(format::Unreadable { line, message }) => book.problems.push(Problem { file, line, message }),
                }
            }
        }
        book.settle_conflicts();
        book
    }

    /// The narrower scope wins an id, and a rule wins over those that it `supersedes` in its own scope or a broader one.
    fn settle_conflicts(&mut self) {
        let mut by_id = HashMap::<String, Vec<usize>>::new();
        self.rules
            .iter()
            .enumerate()
            .for_each(|(at, listed)| by_id.entry(listed.source.rule.id.clone()).or_default().push(at));
        for winner in 0..self.rules.len() {
            if self.rules[winner].replaced_by.is_some() {
                continue;
            }
            let ScopedRule { scope, file, rule } = &self.rules[winner].source;
            let (scope, file, id) = (*scope, file.clone(), rule.id.clone());
            let named = rule.spec.supersedes.iter().filter(|_| rule.is_enabled()).chain([&rule.id]);
            let losers: Vec<usize> =
                named.filter_map(|id| by_id.get(id)).flatten().copied().filter(|&loser| loser != winner).collect();
            for loser in losers {
                let other = &self.rules[loser].source;
                if (scope, other.scope, other.rule.action) == (Scope::Private, Scope::Team, Action::Block)
                    && other.rule.is_enabled()
                {
                    let message = format!(
                        "a private rule cannot switch off the team's block `{}`, which still holds",
                        other.rule.id
                    );
                    if other.rule.id == id {
                        self.rules[winner].replaced_by = Some(format!("the team's {id}"));
                    }
                    self.problems.push(Problem { file: file.clone(), line: 1, message });
                } else if other.scope <= scope {
                    self.rules[loser].replaced_by = Some(format!("the {scope} rule {id}"));
                }
            }
        }
    }

    pub fn in_force(&self) -> impl Iterator<Item = &ScopedRule> {
        self.rules.iter().filter(|listed| listed.in_force()).map(|listed| &listed.source)
    }

    pub fn get(&self, id: &str) -> Option<&Listed> {
        self.rules
            .iter()
            .filter(|listed| listed.source.rule.id.eq_ignore_ascii_case(id))
            .min_by_key(|listed| listed.replaced_by.is_some())
    }

    /// Like `get`, with an error that helps.
    pub fn find(&self, id: &str) -> Result<&Listed> {
        if let Some(listed) = self.get(id) {
            return Ok(listed);
        }
        if let Some(problem) = self.problem_with(id) {
            bail!("the rule `{id}` does not load: {problem}\nMend it with `twiceshy rule edit {id}`.");
        }
        let ids = self.rules.iter().map(|listed| &listed.source.rule.id);
        match ids
            .map(|other| (strsim::jaro_winkler(id, other), other))
            .filter(|(likeness, _)| *likeness > 0.75)
            .max_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((_, closest)) => bail!("there is no rule `{id}`. Did you mean `{closest}`?"),
            None => bail!("there is no rule `{id}`. `twiceshy rule list` shows them all."),
        }
    }

    pub fn problem_with(&self, id: &str) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.file.file_stem().is_some_and(|stem| stem == id))
    }

    /// `wanted`, or the first of `wanted-2`, `wanted-3`, … that no file has.
    pub fn free_id(&self, wanted: &str) -> String {
        let mut ids = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
        ids.find(|id| self.get(id).is_none() && self.problem_with(id).is_none()).unwrap_or_default()
    }
}

fn folders(project: &Project) -> Vec<(Scope, PathBuf)> {
    let mut folders: Vec<_> =
        [Scope::Private, Scope::Team, Scope::Global].map(|scope| (scope, project.rules_folder(scope))).into();
    // In the user's home directory, the team's folder is the global one.
    folders.retain(|(scope, _)| *scope != Scope::Team || project.team_folder() != project.home.folder);
    folders
}

fn is_rule_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.ends_with(".md") && !name.starts_with('.') && name != "readme.md"
}

pub fn read(file: &Path) -> Result<Rule, format::Unreadable> {
    let whole_file = |message: String| format::Unreadable { line: 1, message };
    let metadata = fs::metadata(file).map_err(|error| whole_file(error.to_string()))?;
    if !metadata.is_file() || metadata.len() > MAX_RULE_BYTES {
        return Err(whole_file(format!("a rule must be a file of at most {} KiB", MAX_RULE_BYTES >> 10)));
    }
    let bytes = fs::read(file).map_err(|error| whole_file(error.to_string()))?;
    let text = text::decode(&bytes).map_err(|error| format::Unreadable {
        line: error.line,
        message: "this is not UTF-8; save the file as UTF-8".into(),
    })?;
    format::parse(&file.file_stem().unwrap_or_default().to_string_lossy(), &text)
}
