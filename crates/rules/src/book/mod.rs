//! Rule files are the truth. This reads the three scopes, and settles which rules are in force.

mod conflicts;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::Result;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::verdict::{RuleKey, ScopedRule, is_pack_file};
use twiceshy_core::{Error, text};
use twiceshy_store::{Project, files};

use crate::format;

pub(crate) const MAX_RULE_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug)]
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

/// The rule that wins a conflict.
#[derive(Clone, Debug, PartialEq)]
pub struct Winner(pub RuleKey);

impl fmt::Display for Winner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} rule {}", self.0.scope, self.0.id)
    }
}

#[derive(Clone)]
pub struct Listed {
    pub source: ScopedRule,
    /// The rule that wins over this one.
    pub replaced_by: Option<Winner>,
    /// The rule that does so in the agents of its `yields_in`.
    pub yields_to: Option<Winner>,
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

/// The rule files as they were read, before it is settled which of them hold.
#[derive(Clone, Default)]
pub(crate) struct RuleFiles {
    rules: Vec<ScopedRule>,
    problems: Vec<Problem>,
}

impl RuleFiles {
    pub(crate) fn read(folders: Vec<(Scope, PathBuf)>) -> Self {
        let mut all = Self::default();
        for (scope, folder) in folders {
            for file in files::entries(&folder).into_iter().filter(|path| is_rule_file(path)) {
                match read(&file) {
                    Ok(rule) => all.rules.push(ScopedRule { scope, file, rule }),
                    // It was removed after the folder was listed.
                    Err(_) if file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) => {}
                    Err(format::Unreadable { line, message }) => all.problems.push(Problem { file, line, message }),
                }
            }
        }
        all
    }

    /// Makes it as if `file` held `text`, or were missing for `None`.
    pub(crate) fn overlay(&mut self, scope: Scope, file: &Path, text: Option<&str>) {
        self.rules.retain(|source| source.file != file);
        self.problems.retain(|problem| problem.file != file);
        let text = text.and_then(|text| text::decode(text.as_bytes()).ok());
        if let Some(rule) = text.and_then(|text| format::parse(&id_of(file), &text).ok()) {
            let is_before = |other: &ScopedRule| other.scope > scope || other.scope == scope && other.file < file;
            let place = self.rules.iter().take_while(|other| is_before(other)).count();
            self.rules.insert(place, ScopedRule { scope, file: file.to_owned(), rule });
        }
    }

    pub(crate) fn settle(self) -> Rulebook {
        let listed = |source| Listed { source, replaced_by: None, yields_to: None };
        let mut book = Rulebook { rules: self.rules.into_iter().map(listed).collect(), problems: self.problems };
        conflicts::settle(&mut book);
        book
    }
}

/// A rule as people name it: `no-npm`, or `global:no-npm` where two scopes have that id. `pack:no-npm` is a pack's
/// rule, which may have the id of one of the team's own.
#[derive(Clone, Copy)]
pub struct RuleName<'a> {
    pub scope: Option<Scope>,
    pub id: &'a str,
    only_in_packs: bool,
}

impl<'a> RuleName<'a> {
    pub fn parse(name: &'a str) -> Self {
        match name.split_once(':').map(|(scope, id)| (scope, scope.parse(), id)) {
            Some(("pack", _, id)) => Self { scope: Some(Scope::Team), id, only_in_packs: true },
            Some((_, Ok(scope), id)) => Self { scope: Some(scope), id, only_in_packs: false },
            _ => Self { scope: None, id: name, only_in_packs: false },
        }
    }

    pub(crate) fn fits_file(&self, key: &RuleKey, file: &Path) -> bool {
        self.fits(key.scope, &key.id) && (!self.only_in_packs || is_pack_file(file))
    }

    pub fn fits(&self, scope: Scope, id: &str) -> bool {
        self.scope.is_none_or(|own| own == scope) && self.id.to_lowercase() == id.to_lowercase()
    }
}

impl Rulebook {
    pub fn load(project: &Project) -> Self {
        RuleFiles::read(folders(project)).settle()
    }

    /// The rules as a member with none of their own has them.
    pub fn of_team(project: &Project) -> Self {
        RuleFiles::read(folders(project).into_iter().filter(|(scope, _)| *scope == Scope::Team).collect()).settle()
    }

    pub fn in_force(&self) -> impl Iterator<Item = &ScopedRule> {
        self.rules.iter().filter(|listed| listed.in_force()).map(|listed| &listed.source)
    }

    /// `name` is read as a [`RuleName`]. A bare id means the rule that wins among those that have it.
    pub fn get(&self, name: &str) -> Option<&Listed> {
        let name = RuleName::parse(name);
        let fitting = self.rules.iter().filter(|listed| name.fits_file(&listed.source.key(), &listed.source.file));
        fitting.min_by_key(|listed| listed.replaced_by.is_some())
    }

    /// Like `get`, with an error that helps.
    pub fn find(&self, name: &str) -> Result<&Listed, Error> {
        if let Some(listed) = self.get(name) {
            return Ok(listed);
        }
        if let Some(problem) = self.problem_with(name) {
            let error = Error::invalid(format!("the rule `{name}` does not load: {problem}"));
            return Err(error.hint(format!("Mend it with `twiceshy rule edit {name}`.")));
        }
        let hint = match self.closest(RuleName::parse(name).id) {
            Some(closest) => format!("Did you mean `{closest}`?"),
            None => "`twiceshy rule list` shows them all.".into(),
        };
        Err(Error::not_found(format!("there is no rule `{name}`")).hint(hint))
    }

    fn closest(&self, wanted: &str) -> Option<&str> {
        const LEAST_LIKENESS: f64 = 0.75;
        let ids = self.rules.iter().map(|listed| listed.source.rule.id.as_str());
        let (likeness, id) = ids.map(|id| (strsim::jaro_winkler(wanted, id), id)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (likeness > LEAST_LIKENESS).then_some(id)
    }

    /// The shortest name by which a command finds the rule with this key, or its changes once it is gone.
    pub fn name_of(&self, key: &RuleKey) -> String {
        let means_another = self.get(&key.id).is_some_and(|listed| listed.source.scope != key.scope);
        if means_another { key.to_string() } else { key.id.clone() }
    }

    /// The same for the rule of a pack from git.
    pub fn name_in_pack(&self, id: &str) -> String {
        let means_another = self.get(id).is_some_and(|listed| !listed.source.is_in_a_pack());
        if means_another { format!("pack:{id}") } else { id.to_owned() }
    }

    /// The file with this id that does not load.
    pub fn problem_with(&self, id: &str) -> Option<&Problem> {
        self.problems.iter().find(|problem| id_of(&problem.file) == id)
    }

    /// `wanted`, or the first of `wanted-2`, `wanted-3`, … that no file has.
    pub fn free_id(&self, wanted: &str) -> String {
        let mut ids = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
        ids.find(|id| self.get(id).is_none() && self.problem_with(id).is_none()).unwrap_or_default()
    }
}

pub(crate) fn folders(project: &Project) -> Vec<(Scope, PathBuf)> {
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

/// Tells one state of a file from another, and from a copy of it in another scope.
pub fn edition(file: &Path) -> Result<String> {
    let bytes = files::read_if_present(file)?.unwrap_or_default();
    Ok(text::digest(&format!("{}\n{}", file.display(), String::from_utf8_lossy(&bytes))))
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
