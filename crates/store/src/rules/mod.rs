//! Rule files are the truth. This reads the three scopes, and settles which rules are in force.

pub mod cache;
pub mod changes;
mod conflicts;
pub mod format;
pub mod news;

use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use twiceshy_core::rule::{Rule, Scope};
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
    /// The rule that does so in the agents of its `yields_in`.
    pub yields_to: Option<String>,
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
                    Ok(rule) => book.rules.push(Listed {
                        source: ScopedRule { scope, file, rule },
                        replaced_by: None,
                        yields_to: None,
                    }),
                    // It was removed after the folder was listed.
                    Err(_) if file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) => {}
                    Err(format::Unreadable { line, message }) => book.problems.push(Problem { file, line, message }),
                }
            }
        }
        conflicts::settle(&mut book);
        book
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
        self.problems.iter().find(|problem| id_of(&problem.file) == id)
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
    let packs = files::entries(&project.packs_folder()).into_iter().filter(|pack| pack.is_dir());
    folders.splice(2..2, packs.map(|pack| (Scope::Team, pack)));
    // In the user's home directory, the team's folder is the global one.
    folders.retain(|(scope, _)| *scope != Scope::Team || project.team_folder() != project.home.folder);
    folders
}

/// The file's name, without the `@` and six digits that keep two teammates' files apart.
pub fn id_of(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_mark = |mark: &str| mark.len() == 6 && mark.bytes().all(|byte| byte.is_ascii_hexdigit());
    stem.rsplit_once('@').filter(|(_, mark)| is_mark(mark)).map_or(stem.as_ref(), |(id, _)| id).to_owned()
}

pub fn is_rule_file(path: &Path) -> bool {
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
    format::parse(&id_of(file), &text)
}
