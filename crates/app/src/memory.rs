//! Facts, the layers of memory, and the part of AGENTS.md that describes a project.

use twiceshy_agents::{ADAPTERS, Adapter};
use twiceshy_core::event::Agent;
use twiceshy_core::fact::{Fact, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::said::Said;
use twiceshy_memory::describe::{self, Description};
use twiceshy_memory::facts::{self, FactDraft, KEPT_DAYS, Memory, Occasion, Remembered, Statements, StoredFact};
use twiceshy_memory::layers::{Layers, Loaded, Part};
use twiceshy_memory::search::{self, Query};
use twiceshy_store::config::Provider;
use twiceshy_store::{agent_call, clock, scrub};

use crate::background::tell_later;
use crate::{App, Result};

const MAX_RECALLED: usize = 100;
/// Of the facts that a search finds, this many count as having been needed.
const COUNTED_AS_USED: usize = 3;

pub struct LayerPart {
    pub part: Part,
    /// The agents that read it by themselves, without the hook.
    pub loaded_by: Vec<Agent>,
}

pub struct Forgotten {
    pub scope: Scope,
    /// They are nowhere else now, so the user has to be shown them. Empty if only earlier values were left.
    pub facts: Vec<Fact>,
}

pub enum Added {
    New(Remembered),
    Known(Fact),
}

impl App {
    pub fn layers(&self) -> Layers {
        let environment = self.environment();
        let shared: Vec<_> = ADAPTERS.iter().filter_map(|own| own.shared_user_instructions(&environment)).collect();
        Layers::load(&self.project, &self.cwd, &shared)
    }

    /// The parts of the memory as an agent gets them, from the broadest to the one that wins.
    pub fn memory_layers(&self) -> Vec<LayerPart> {
        let Layers { parts, problems } = self.layers();
        problems.iter().for_each(|problem| self.warn(problem));
        let loaded: Vec<(Agent, Loaded)> = ADAPTERS.iter().map(|own| (own.agent(), self.loaded_by(*own))).collect();
        let with_readers = |part: Part| {
            let loaded_by = loaded.iter().filter(|(_, own)| part.is_loaded(own)).map(|(agent, _)| *agent).collect();
            LayerPart { part, loaded_by }
        };
        parts.into_iter().map(with_readers).collect()
    }

    /// What a client reads by itself when it is started here.
    pub(crate) fn loaded_by(&self, adapter: &dyn Adapter) -> Loaded {
        let instructions = adapter.instructions(&self.environment(), &self.project.root, &self.cwd);
        Loaded::of(instructions.files, instructions.follows_imports)
    }

    /// The user's facts and then the project's, also those that have expired.
    pub fn facts(&self) -> Result<Vec<StoredFact>> {
        Ok(Memory::all_facts(&self.project)?)
    }

    /// The facts that fit `query`, best first. Without one, all that have not expired.
    pub fn recall_facts(&self, query: Option<&str>) -> Result<Vec<StoredFact>> {
        let mut facts = self.facts()?;
        let Some(text) = query.filter(|text| !text.trim().is_empty()) else {
            facts.retain(|held| !held.is_expired());
            return Ok(facts);
        };
        let hits = self.search(&Query { text, kind: Some("memory"), here: true, limit: MAX_RECALLED }, &|_, _| {})?;
        let place =
            |held: &StoredFact| hits.iter().position(|hit| plain_key(&hit.passage.id) == plain_key(&held.fact.key));
        facts.retain(|held| place(held).is_some());
        facts.sort_by_key(place);
        for held in facts.iter().take(COUNTED_AS_USED) {
            self.memory(held.scope).mark_used(&held.fact.key)?;
        }
        Ok(facts)
    }

    /// Remembers a fact that was given at the command line. From an agent, it has to be in the user's own words.
    /// `arguments` are the command's, by which the agent's call is known.
    pub fn add_fact(&self, draft: &FactDraft, arguments: &[String], scope: Scope, mode: Mode) -> Result<Added> {
        let is_by_agent = arguments.iter().any(|words| agent_call::agent_saying(&self.project, words).is_some());
        let fact = if is_by_agent {
            Said::find(self.history()?, &self.project, &draft.fact)?.fact(draft)?
        } else {
            draft.said_at(clock::now())
        };
        let memory = self.memory(scope.min(facts::usual_scope(&fact)));
        let Some(stored) = memory.remember(&fact, Occasion::Now, mode.is_dry_run())? else {
            return Ok(Added::Known(fact));
        };
        if is_by_agent && mode == Mode::Apply {
            tell_later(&self.project, [&facts::announcement(&stored)])?;
        }
        Ok(Added::New(stored))
    }

    /// Remembers a fact that an agent found in `quote`, and forgets the one with the key `outdated`. Returns the lines
    /// that the user will be shown.
    pub fn remember(&self, quote: &str, draft: &FactDraft, outdated: Option<&str>) -> Result<Vec<String>> {
        let said = Said::find(self.history()?, &self.project, quote)?;
        let fact = said.fact(draft)?;
        if outdated.is_some() && !said.is_latest {
            return Err(Error::refused("only the user's latest message can outdate a fact"));
        }
        let occasion = if said.is_latest { Occasion::Now } else { Occasion::Found };
        let news = facts::keep_in_place_of(&self.project, &fact, occasion, outdated)?;
        tell_later(&self.project, &news)?;
        Ok(news)
    }

    /// Forgets the narrowest fact with this key in `scope` or a broader one, and takes it off the disk.
    pub fn forget_fact(&self, key: &str, scope: Scope, mode: Mode) -> Result<Forgotten> {
        let values: Vec<_> =
            self.memories_from(scope).map(|memory| Ok((memory.values_of(key)?, memory))).collect::<Result<_>>()?;
        let in_force = values.iter().find(|((facts, _), _)| !facts.is_empty());
        if in_force.is_none() && facts::team::TeamMemory::load(&self.project).has_key(key) {
            let hint = format!("To take it out of the repository: twiceshy memory unshare {}", plain_key(key));
            return Err(Error::refused(format!("`{key}` is the team's fact")).hint(hint));
        }
        let Some(((facts, earlier), memory)) = in_force.or(values.iter().find(|((_, earlier), _)| !earlier.is_empty()))
        else {
            let error = Error::not_found(format!("no fact has the key `{key}`"));
            return Err(error.hint("`twiceshy memory list` shows them all."));
        };
        if mode == Mode::Apply {
            // The fact goes last, so that after a kill it can be forgotten again.
            if let Err(error) = self.erase(&Statements::of(facts.iter().chain(earlier)), memory.scope) {
                self.warn(format_args!("the stored conversations may still state the fact: {error}"));
            }
            memory.forget(key)?;
        }
        Ok(Forgotten { scope: memory.scope, facts: facts.clone() })
    }

    fn erase(&self, statements: &Statements, scope: Scope) -> Result<()> {
        let only = (scope != Scope::Global).then_some(&self.project);
        for damaged in scrub::conversations(self.home(), self.history()?, only, statements)? {
            self.warn(format_args!(
                "{} is damaged, and may still state the fact. You can delete it.",
                damaged.display()
            ));
        }
        Ok(search::scrub(self.home(), statements)?)
    }

    pub fn restore_fact(&self, key: &str, scope: Scope, mode: Mode) -> Result<Remembered> {
        for memory in self.memories_from(scope) {
            if let Some(restored) = memory.restore(key, mode.is_dry_run())? {
                return Ok(restored);
            }
        }
        let cause = format!("no fact with the key `{key}` was replaced in the last {KEPT_DAYS} days");
        Err(Error::not_found(cause))
    }

    /// One memory file, for a person to edit as a whole.
    pub fn memory(&self, scope: Scope) -> Memory<'_> {
        Memory::new(&self.project, scope)
    }

    pub(crate) fn memories_from(&self, scope: Scope) -> impl Iterator<Item = Memory<'_>> {
        Memory::both(&self.project).into_iter().rev().filter(move |memory| memory.scope <= scope)
    }

    /// Plans the part of AGENTS.md that says how to work here. The extractor adds to it, unless this is a dry run.
    pub fn describe_project(&self, mode: Mode) -> Result<Description> {
        let config = self.config()?;
        let plain = describe::plan(&self.project, None);
        if config.extractor.provider == Provider::None || mode.is_dry_run() {
            return Ok(plain?);
        }
        let extractor = self.extractor(self.history()?, &config);
        match describe::plan(&self.project, Some(&|task, input, schema| extractor.ask(task, input, schema))) {
            Ok(description) => Ok(description),
            Err(error) => {
                let plain = plain?;
                self.warn(format_args!("it is written without the model, because {error:#}"));
                Ok(plain)
            }
        }
    }
}
