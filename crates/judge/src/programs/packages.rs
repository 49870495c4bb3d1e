//! Which script or installed program a command such as `npm run build` or `yarn jest` starts.

use twiceshy_core::effect::Run;

use super::names::family;
use crate::data::programs::OTHER_PACKAGE_FLAGS;
use crate::data::{List, generated};

static MANAGERS: &[Manager] = generated!("package-managers");

/// A section of `data/package-managers.txt`, which explains the fields.
struct Manager {
    commands: List,
    builtins: List,
    only_scripts: List,
}

impl Manager {
    const EMPTY: Self = Self { commands: List::EMPTY, builtins: List::EMPTY, only_scripts: List::EMPTY };

    fn of(program: &str) -> Option<&'static Self> {
        MANAGERS.iter().find(|manager| manager.commands.has(program))
    }

    fn runs_any_name(&self) -> bool {
        self.only_scripts.iter().next().is_none()
    }

    fn is_shorthand(&self, word: &str) -> bool {
        if self.runs_any_name() { !self.builtins.has(word) } else { self.only_scripts.has(word) }
    }
}

/// The name that a package manager is asked to run.
pub(crate) struct Invoked<'a> {
    pub name: &'a str,
    /// The name is looked up in the nearest `package.json`, and not in other packages of a workspace.
    pub is_in_own_package: bool,
    /// Without a script of that name, an installed program runs. All the words after the name are handed on.
    pub may_be_program: bool,
}

/// Whether `PROGRAM WORD` is short for `PROGRAM run WORD`.
pub(super) fn is_script_shorthand(program: &str, word: &str) -> bool {
    Manager::of(program).is_some_and(|manager| manager.is_shorthand(word))
}

pub(crate) fn invoked(run: &Run) -> Option<Invoked<'_>> {
    let manager = Manager::of(family(&run.program))?;
    let mut words: Vec<&str> = run.words().take(5).collect();
    // In `npm --unknown value test`, the first operand belongs to the flag.
    if let [value, next, ..] = words[..]
        && run.operands[0].maybe_value
        && value != "run"
        && (next == "run" || manager.builtins.has(next) || manager.only_scripts.has(next))
    {
        words.remove(0);
    }
    let (words, is_elsewhere) = match &words[..] {
        ["workspace", _, rest @ ..] => (rest, true),
        all => (all, run.flags.iter().any(|flag| OTHER_PACKAGE_FLAGS.has(&flag.name))),
    };
    let name = match *words {
        ["run", name, ..] => name,
        [name, ..] if manager.is_shorthand(name) => name,
        _ => return None,
    };
    Some(Invoked { name, is_in_own_package: !is_elsewhere, may_be_program: manager.runs_any_name() })
}
