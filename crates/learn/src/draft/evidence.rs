//! What the agent had just done. It settles what a word in the correction means.

use std::path::{Path, PathBuf};

use twiceshy_core::effect::Effects;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::Language;
use twiceshy_judge::programs::family;
use twiceshy_judge::{Imagined, effects, language_of};

/// A correction is about one of the last few actions.
const RECENT_CALLS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub call: Call,
    pub cwd: PathBuf,
}

impl Deed {
    /// The calls that lead up to the end of `records`, latest first: this turn's, or the last turn's if it has none.
    pub fn recent(records: &[Record]) -> Vec<Self> {
        let mut deeds: Vec<(&str, Self)> = Vec::new();
        let mut prompts = 0;
        for record in records.iter().rev() {
            match &record.entry {
                Entry::Prompt(prompt) if !prompt.text.is_empty() => prompts += 1,
                Entry::Call { id, call, cwd } | Entry::Result { id, call, cwd, .. } => {
                    // The call has the file's text, which its result leaves out.
                    deeds.retain(|(seen, deed)| {
                        seen != id || deed.call.command() != call.command() || deed.call.path() != call.path()
                    });
                    deeds.push((id, Self { call: call.clone(), cwd: cwd.clone() }));
                }
                _ => {}
            }
            if deeds.len() > RECENT_CALLS || prompts > usize::from(deeds.is_empty()) {
                break;
            }
        }
        deeds.into_iter().take(RECENT_CALLS).map(|(_, deed)| deed).collect()
    }
}

#[derive(Default)]
pub(crate) struct Evidence {
    effects: Effects,
    written: String,
    pub language: Option<Language>,
    pub occasion: Occasion,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Occasion {
    #[default]
    Conversation,
    /// A line of an instruction file, most of which are prose.
    Adopting,
    /// The user means to make a rule, so a strange word is likely a name.
    Teaching,
}

impl Evidence {
    pub(crate) fn of(deeds: &[Deed], root: &Path, occasion: Occasion) -> Self {
        let mut evidence = Self { occasion, ..Self::default() };
        for deed in deeds {
            let Ok(found) = effects(&deed.call, &deed.cwd, &Imagined::at(root)) else { continue };
            if !found.changes.is_empty() {
                evidence.written.extend(deed.call.texts());
            }
            evidence.language = evidence.language.or(found.changes.iter().find_map(|change| language_of(&change.path)));
            evidence.effects.runs.extend(found.runs);
            evidence.effects.changes.extend(found.changes);
            evidence.effects.installs.extend(found.installs);
        }
        evidence
    }

    pub(crate) fn ran(&self, program: &str) -> bool {
        self.effects.runs.iter().any(|run| run.program == program || family(&run.program) == program)
    }

    pub(crate) fn passed(&self, argument: &str) -> bool {
        self.effects.runs.iter().any(|run| run.words().any(|word| word == argument))
    }

    pub(crate) fn touched(&self, name: &str) -> bool {
        self.effects.changes.iter().any(|change| change.path.iter().any(|part| part == name))
    }

    pub(crate) fn depends_on(&self, package: &str) -> bool {
        let imports = [
            format!("from '{package}'"),
            format!("from \"{package}\""),
            format!("require('{package}')"),
            format!("import {package}\n"),
            format!("from {package} import"),
        ];
        self.effects.installs.iter().any(|install| install.name == package)
            || imports.iter().any(|import| self.written.contains(import))
    }

    /// The program, and its subcommand, that was given `flag`.
    pub(crate) fn command_with_flag(&self, flag: &str) -> Option<String> {
        let run = self.effects.runs.iter().rfind(|run| run.has(flag))?;
        let subcommand =
            run.words().next().filter(|word| twiceshy_core::text::listed(super::lexicon::SUBCOMMANDS, word));
        Some([run.program.as_str()].into_iter().chain(subcommand).collect::<Vec<_>>().join(" "))
    }
}
