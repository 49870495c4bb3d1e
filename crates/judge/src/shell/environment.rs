//! The variables that a command line passes to its programs.

use std::path::Path;
use std::rc::Rc;

use tree_sitter::Node;

use super::limits::PastLimit;
use super::source::{Source, children};
use super::state::{Outcome, Shell, Word};
use crate::data::programs::{VIRTUAL_ENVIRONMENT_NAMES, VIRTUAL_ENVIRONMENT_PARENTS};
use crate::programs::{family, program_name};

/// Each run gets a copy of the variables, so their number and size are bounded. The latest ones are kept.
const MAX_VARIABLES: usize = 64;
const MAX_SETTING_BYTES: usize = 1024;
const VIRTUAL_ENV: &str = "VIRTUAL_ENV";

#[derive(Clone, Default)]
pub(super) struct Environment {
    /// Each is `NAME=value`.
    settings: Rc<Vec<String>>,
    /// After `set -a`, every assignment is exported.
    pub exports_all: bool,
}

impl Environment {
    pub(super) fn settings(&self) -> &[String] {
        &self.settings
    }

    pub(super) fn set(&mut self, setting: &str) {
        self.unset(name_of(setting));
        let settings = Rc::make_mut(&mut self.settings);
        settings.push(twiceshy_core::text::clip(setting, MAX_SETTING_BYTES).to_owned());
        settings.drain(..settings.len().saturating_sub(MAX_VARIABLES));
    }

    pub(super) fn unset(&mut self, name: &str) {
        if self.has(name) {
            Rc::make_mut(&mut self.settings).retain(|setting| name_of(setting) != name);
        }
    }

    pub(super) fn deactivate(&mut self) {
        self.unset(VIRTUAL_ENV);
    }

    fn has(&self, name: &str) -> bool {
        self.settings.iter().any(|setting| name_of(setting) == name)
    }
}

impl Shell<'_> {
    pub(super) fn assign(&mut self, name: &str, value: Word) {
        let environment = &mut self.state.environment;
        if environment.exports_all || environment.has(name) {
            environment.set(&format!("{name}={}", value.text));
        }
        self.state.variables.insert(name.to_owned(), value);
    }

    /// Reads `export`, `declare`, `local`, `unset` and the like.
    pub(super) fn declaration(&mut self, node: Node, source: &Source) -> Result<Outcome, PastLimit> {
        let parts = children(node);
        let Some((&keyword, parts)) = parts.split_first() else { return Ok(Outcome::default()) };
        let keyword = source.text(keyword);
        let has_option = |letter| {
            parts.iter().map(|&part| source.text(part)).any(|text| text.starts_with('-') && text.contains(letter))
        };
        let exports = keyword == "export" && !has_option('n') || has_option('x');
        for &part in parts {
            let name = if part.kind() == "variable_assignment" {
                self.assignment(part, source)?.to_owned()
            } else {
                self.declared_name(part, source)?
            };
            if keyword == "unset" {
                self.state.variables.remove(&name);
            }
            if exports && let Some(value) = self.state.variables.get(&name) {
                self.state.environment.set(&format!("{name}={}", value.text));
            } else if matches!(keyword, "unset" | "export") {
                self.state.environment.unset(&name);
            }
        }
        Ok(Outcome::silent())
    }

    /// In `export "A=1"`, the assignment is a word like any other.
    fn declared_name(&mut self, node: Node, source: &Source) -> Result<String, PastLimit> {
        let word = self.word(node, source)?;
        let Some((name, value)) = word.text.split_once('=') else { return Ok(word.text) };
        self.assign(name, Word { text: value.to_owned(), unknown_from: word.unknown_from.map(|_| 0), ..word.clone() });
        Ok(name.to_owned())
    }

    /// Sets `VIRTUAL_ENV` if `script` is the `activate` of a virtual environment.
    pub(super) fn activate(&mut self, script: &Word) {
        if let Some((folder, name)) = split_at_bin(&script.text)
            && name.split('.').next().is_some_and(|stem| stem.eq_ignore_ascii_case("activate"))
        {
            let setting = self.virtual_env_setting(folder, script);
            self.state.environment.set(&setting);
        }
    }

    /// `VIRTUAL_ENV=…` for a program such as `.venv/bin/pip`.
    pub(super) fn virtual_env_of(&self, program: &Word) -> Option<String> {
        let (folder, name) = split_at_bin(&program.text)?;
        let mut names = folder.rsplit(['/', '\\']).map(str::to_ascii_lowercase);
        let is_named_so = names.next().is_some_and(|own| own.contains("venv") || VIRTUAL_ENVIRONMENT_NAMES.has(&own))
            || names.next().is_some_and(|parent| VIRTUAL_ENVIRONMENT_PARENTS.has(&parent));
        let is_marked = || {
            matches!(family(&program_name(name)), "python" | "pip")
                && folder != "/usr"
                && self.resolve(&Word::known(folder, &program.span)).is_some_and(|path| self.has_marker(&path))
        };
        (is_named_so || is_marked()).then(|| self.virtual_env_setting(folder, program))
    }

    fn has_marker(&self, folder: &Path) -> bool {
        self.world.exists(&folder.join("pyvenv.cfg"))
    }

    fn virtual_env_setting(&self, folder: &str, within: &Word) -> String {
        match self.resolve(&Word { text: folder.to_owned(), ..within.clone() }) {
            Some(path) => format!("{VIRTUAL_ENV}={}", path.display()),
            None => format!("{VIRTUAL_ENV}={folder}"),
        }
    }
}

fn name_of(setting: &str) -> &str {
    setting.split_once('=').map_or(setting, |(name, _)| name)
}

/// `FOLDER/bin/NAME` as its folder and name. On Windows, `bin` is `Scripts`.
fn split_at_bin(path: &str) -> Option<(&str, &str)> {
    let (parent, name) = path.rsplit_once(['/', '\\'])?;
    let (folder, bin) = parent.rsplit_once(['/', '\\']).unwrap_or((".", parent));
    matches!(bin, "bin" | "Scripts").then_some((folder, name))
}
