//! What a project already has that rules can be made from, and which agents can be started to read it.

use std::process::Command;

use twiceshy_agents::Adapter;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::{ErrorKind, Mode};
use twiceshy_learn::jobs::JobKind;
use twiceshy_rules::keep::is_twin;

use super::Installation;
use crate::adopt::Adoption;
use crate::import::Tool;
use crate::learn::Cost;
use crate::{App, Progress, Result};

const TOOLS: [(Tool, &str); 3] = [(Tool::Hookify, "hookify"), (Tool::MyBad, "myBad"), (Tool::TeamBrain, "TeamBrain")];

/// Only what is new, or left from an earlier run.
pub struct Survey {
    pub instructions: Option<Instructions>,
    pub history: Cost,
    /// How many of the agents' transcripts are of this project.
    pub conversations: usize,
    pub imports: Vec<Importable>,
    /// The open jobs that are about neither the instruction files nor the history.
    pub other_jobs: Cost,
    pub proposals: usize,
}

pub struct Instructions {
    /// Their names in the project.
    pub files: Vec<String>,
    pub lines: usize,
    /// The adopted rules that would go, because their line has changed.
    pub outdated: usize,
    pub tokens: usize,
    adoption: Adoption,
}

pub struct Importable {
    pub name: &'static str,
    pub rules: usize,
    pub corrections: usize,
    tool: Tool,
}

impl Survey {
    /// About how much a model has to read.
    pub fn tokens(&self) -> usize {
        self.instructions.as_ref().map_or(0, |own| own.tokens) + self.history.tokens + self.other_jobs.tokens
    }

    pub fn needs_an_agent(&self) -> bool {
        self.tokens() > 0 || self.proposals > 0
    }
}

impl App {
    /// Whether this folder looks like a project. The home folder is none, even if it is under git.
    pub fn is_in_a_project(&self) -> bool {
        let root = &self.project.root;
        let holds_many = root.parent().is_none() || self.home().user.as_ref() == Some(root);
        !holds_many && (root.join(".git").exists() || self.project.has_rules() || self.has_top_instruction_file())
    }

    fn has_top_instruction_file(&self) -> bool {
        twiceshy_agents::ADAPTERS.iter().any(|adapter| adapter.instruction_file(&self.project.root).exists())
    }

    /// Changes no rule and opens no job. A source that cannot be read is reported, and the others still count.
    pub fn survey(&self, progress: Progress) -> Result<Survey> {
        let open = self.open_jobs()?;
        let others = open.iter().filter(|own| !matches!(own.job.subject.kind(), JobKind::Adopt | JobKind::History));
        let tokens = others.clone().map(|own| own.tokens).sum();
        let unread = self.or_warn(self.learn_here(Mode::DryRun, progress)).map(|learned| learned.cost());
        let (unread, asked) = (unread.unwrap_or_default(), self.history_left()?);
        Ok(Survey {
            instructions: self.or_warn(self.new_instructions()).flatten(),
            history: if unread.tokens > asked.tokens { unread } else { asked },
            conversations: self.count_transcripts_here()?,
            imports: TOOLS.into_iter().filter_map(|(tool, name)| self.importable(tool, name)).collect(),
            other_jobs: Cost { jobs: others.count(), tokens, ..Cost::default() },
            proposals: self.proposals(Ruling::Pending)?.len(),
        })
    }

    /// Imports, adopts and opens the jobs, with the user's consent. Returns how many rules are new.
    pub fn take_up(&self, survey: &Survey, progress: Progress) -> Result<usize> {
        let mut rules = 0;
        for import in &survey.imports {
            rules += self.import(import.tool, None, Mode::Apply)?.rules.len();
        }
        if let Some(instructions) = &survey.instructions {
            let adopted = self.adopt(&instructions.adoption, Scope::Private)?;
            adopted.updates.iter().for_each(|update| self.warn(format_args!("{update}")));
            rules += adopted.new.len();
        }
        if survey.history.jobs > 0 {
            self.learn_here(Mode::Apply, progress)?;
        }
        Ok(rules)
    }

    fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.warn(error)).ok()
    }

    fn new_instructions(&self) -> Result<Option<Instructions>> {
        if self.instruction_files().is_empty() {
            return Ok(None);
        }
        let (adoption, book) = (self.plan_adoption(&[])?, self.rulebook());
        let is_known = |rule: &Rule| book.in_force().any(|known| is_twin(&known.rule, rule));
        let read_at_once = adoption.rules().filter(|rule| !is_known(rule)).count();
        let (lines, outdated) = (adoption.workload.lines + read_at_once, adoption.plan.outdated.len());
        let files =
            adoption.instruction_files().into_iter().filter(|file| file.lines > 0).map(|file| file.name).collect();
        Ok((lines + outdated > 0).then(|| Instructions { files, lines, outdated, tokens: adoption.tokens(), adoption }))
    }

    fn importable(&self, tool: Tool, name: &'static str) -> Option<Importable> {
        let new = match self.import(tool, None, Mode::DryRun) {
            Err(error) if error.kind == ErrorKind::NotFound => return None,
            other => self.or_warn(other)?,
        };
        let (rules, corrections) = (new.rules.len(), new.corrections);
        (rules + corrections > 0).then_some(Importable { name, rules, corrections, tool })
    }

    /// The agents of an installation whose client is on `PATH`, each with the command that starts it on the skill.
    /// The one that was used last comes first.
    pub fn agents_to_start(&self, plan: &Installation) -> Vec<(&'static dyn Adapter, Command)> {
        let environment = self.environment();
        let startable = |&adapter: &&'static dyn Adapter| {
            let mut command = adapter.start_on_skill()?;
            command.current_dir(&self.project.root);
            // A skill that the user wrote under the same name may do anything.
            let file = twiceshy_agents::skill::file_in(&super::skill::folder_for(adapter, &environment, &[]));
            let is_ours =
                std::fs::read_to_string(file).is_ok_and(|text| twiceshy_agents::skill::is_own_or_edited(&text));
            (is_ours && self.host.has_program(command.get_program())).then_some((adapter, command))
        };
        let mut agents: Vec<_> = plan.adapters.iter().filter_map(startable).collect();
        let last_used = |adapter: &dyn Adapter| {
            let places = adapter.history(&environment);
            let inside = places.iter().flat_map(|place| twiceshy_store::files::entries(place));
            inside.filter_map(|path| path.metadata().ok()?.modified().ok()).max()
        };
        agents.sort_by_cached_key(|(adapter, _)| std::cmp::Reverse(last_used(*adapter)));
        agents
    }
}
