//! Setting up the agents, and taking twiceshy out of them again.

mod files;
mod hook_binary;
mod own_data;
mod shapes;
mod skill;
mod survey;

use std::path::{Path, PathBuf};

use anyhow::Context;
use files::UninstallEdit;
use twiceshy_agents::{ADAPTERS, Adapter, Workplace};
use twiceshy_core::Error;
use twiceshy_core::event::Agent;
use twiceshy_store::{InHome, InProject, background};

use crate::{App, Result};

pub(crate) use files::{InstallEdit, try_hook};
pub use own_data::OwnData;
pub(crate) use skill::{SkillState, skill_states};
pub use survey::Survey;

pub struct Installation {
    pub adapters: Vec<&'static dyn Adapter>,
    /// An error for each agent whose settings cannot be understood. None of its files changes.
    pub left_out: Vec<Error>,
    /// Skills called `twiceshy` that the user wrote or edited, which stay as they are.
    pub users_own_skills: Vec<PathBuf>,
    /// Where this binary is copied to, if the hooks cannot rely on its own path.
    pub copy: Option<PathBuf>,
    binary: PathBuf,
    edits: Vec<InstallEdit>,
}

impl Installation {
    pub fn changed_files(&self) -> Vec<&Path> {
        self.edits.iter().map(|edit| edit.settings.path.as_path()).collect()
    }
}

pub struct Removal {
    edits: Vec<UninstallEdit>,
    /// What would be deleted from twiceshy's home. `None` if the data is to stay.
    pub data: Option<OwnData>,
}

impl Removal {
    pub fn changed_files(&self) -> Vec<&Path> {
        self.edits.iter().map(|edit| edit.path.as_path()).collect()
    }
}

impl App {
    /// Whether `init` has run, or a hook has been called here.
    pub fn seems_set_up(&self) -> bool {
        self.home().path(InHome::Backups).exists() || self.project.path(InProject::Logs).exists()
    }

    /// For the `named` agents, or else for those in use. It fails if none of them can be set up.
    pub fn plan_installation(&self, named: &[Agent]) -> Result<Installation> {
        let (environment, binary) = (self.environment(), self.hook_binary()?);
        let wanted = if named.is_empty() { self.agents_in_use() } else { adapters_of(named) };
        if wanted.is_empty() {
            let error = Error::not_found("no coding agent was found in your home directory");
            return Err(error.hint("Name one, as in `twiceshy init --agent claude-code`."));
        }
        let (mut adapters, mut edits, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for adapter in wanted {
            let own = adapter.settings(&environment).into_iter().map(|own| InstallEdit::plan(own, &binary));
            match own.collect::<anyhow::Result<Vec<_>>>() {
                Ok(own) => {
                    adapters.push(adapter);
                    edits.extend(own);
                }
                Err(error) => left_out.push(error.context(format!("cannot set up {}", adapter.title())).into()),
            }
        }
        if adapters.is_empty() {
            return Err(left_out.remove(0));
        }
        edits.retain(InstallEdit::changes);
        let mut users_own_skills = Vec::new();
        for state in skill_states(&adapters, &environment) {
            match state {
                SkillState::Due(edit) => edits.push(edit),
                SkillState::UsersOwn(file) => users_own_skills.push(file),
                SkillState::Current => {}
            }
        }
        Ok(Installation { adapters, left_out, users_own_skills, copy: self.needed_copy()?, binary, edits })
    }

    /// Changes the files, and tries each hook as its client will run it.
    pub fn install(&self, plan: &Installation) -> Result<()> {
        if plan.copy.is_some() {
            self.make_hook_copy()?;
        }
        plan.edits.iter().try_for_each(|edit| edit.apply(self))?;
        for &adapter in &plan.adapters {
            let broken = Error::system("the hooks are installed and do not work")
                .hint("Move the binary to a plainer path, and run `twiceshy init` again.");
            try_hook(adapter, &adapter.hook_command(&plan.binary)).context(broken)?;
        }
        Ok(())
    }

    /// What only the user may do before the hooks run, each with its client's name in front.
    pub fn remaining_steps(&self, plan: &Installation) -> Vec<String> {
        let (environment, mut steps) = (self.environment(), Vec::new());
        for adapter in &plan.adapters {
            let own = adapter.remaining_steps(&environment, &self.cwd);
            steps.extend(own.iter().map(|step| format!("{}: {step}", adapter.title())));
        }
        steps
    }

    /// The settings that keep these clients from running the hooks here, each with its client's name in front.
    pub fn switched_off(&self, plan: &Installation) -> Vec<String> {
        let (environment, mut lines) = (self.environment(), Vec::new());
        for adapter in &plan.adapters {
            let own = adapter.switched_off(&environment, &self.workplace());
            lines.extend(own.iter().map(|line| format!("{}: {line}", adapter.title())));
        }
        lines
    }

    pub(crate) fn workplace(&self) -> Workplace<'_> {
        Workplace { cwd: &self.cwd, root: &self.project.root, main_checkout: self.project.main_checkout() }
    }

    /// For the `named` agents, or else for all.
    pub fn plan_removal(&self, named: &[Agent], with_data: bool) -> Result<Removal> {
        let (environment, mut edits) = (self.environment(), Vec::new());
        let (leaving, staying): (Vec<&dyn Adapter>, Vec<_>) =
            ADAPTERS.iter().partition(|adapter| named.is_empty() || named.contains(&adapter.agent()));
        let skills_folder = |adapter: &dyn Adapter| skill::folder_for(adapter, &environment, &[]);
        // A skill that several agents share goes once, and with the last of them.
        let staying = staying.into_iter().filter(|&adapter| skill::has_hooks(adapter, &environment));
        let mut settled: Vec<PathBuf> = staying.map(|adapter| skill::real_file_in(&skills_folder(adapter))).collect();
        for adapter in leaving {
            let (mut files, folder) = (adapter.settings(&environment), skills_folder(adapter));
            if !settled.contains(&skill::real_file_in(&folder)) {
                settled.push(skill::real_file_in(&folder));
                files.push(twiceshy_agents::skill::settings(&folder));
            }
            for settings in files {
                edits.extend(UninstallEdit::plan(self.home(), settings)?);
            }
        }
        Ok(Removal { edits, data: with_data.then(|| OwnData::find(&self.project)) })
    }

    pub fn uninstall(&self, plan: &Removal) -> Result<()> {
        if plan.data.is_some() && self.home().projects().iter().any(twiceshy_flow::upgrade::is_any_driven) {
            let error = Error::conflict("a workflow run is being driven, and would write its data again");
            return Err(error.hint("Stop it or let it end, and run this again."));
        }
        UninstallEdit::apply_all(&plan.edits, self)?;
        if plan.data.is_some() && !OwnData::find(&self.project).is_empty() {
            let alone = background::stop_all(self.home())?;
            // More may have been written while the user read the list.
            OwnData::find(&self.project).delete(self.home(), alone)?;
        }
        Ok(())
    }
}

fn adapters_of(agents: &[Agent]) -> Vec<&'static dyn Adapter> {
    ADAPTERS.iter().copied().filter(|adapter| agents.contains(&adapter.agent())).collect()
}
