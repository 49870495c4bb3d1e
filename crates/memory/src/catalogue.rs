//! The rules and facts that a prompt could bring up, compiled into one mapped file. Like the rule index, it is a cache.
//!
//! The file's blobs are the header, the vectors, each item's shape, the buckets of the word index, and the items.
//! A shape is three bytes: how many vectors the item has, whether it has requests, and whether its text names a
//! situation.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::blobs::{Blobs, Damaged, pack};
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Action, List, Matcher, Moment, Rule, Scope};
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_embed::{Model, Vector, blend};
use twiceshy_rules::cache::Compiled;
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{InProject, Project, clock, files};

use crate::facts::team::TeamMemory;
use crate::facts::{Memory, StoredFact};
use crate::layers::line_of;
use crate::postings::{self, ItemTexts};
use crate::search_db::SearchDb;
use crate::words::situation_and_subject;

const MAGIC: &[u8; 8] = b"twshyca3";
const HEADER: usize = 0;
pub(crate) const VECTORS: usize = 1;
pub(crate) const SHAPES: usize = 2;
const FIRST_BUCKET: usize = 3;
const MAX_QUOTE_BYTES: usize = 400;
const MAX_REQUESTS: usize = 16;
const MAX_ITEM_CHARS: usize = 1000;

/// A rule or a fact, as it is shown to the agent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Item {
    /// A rule's id, or a fact's.
    pub id: String,
    pub text: String,
    /// For a fact: where it is kept, and its key.
    pub fact: Option<(Scope, String)>,
    pub is_adopted: bool,
    pub agents: List<Agent>,
    pub branches: List,
}

#[derive(Default, Serialize, Deserialize)]
struct Header {
    /// A digest of all that the catalogue was built from.
    sources: String,
    /// When the first fact expires.
    until: Option<Millis>,
    lacks_vectors: bool,
    problems: Vec<String>,
}

pub struct Catalogue {
    bytes: Box<dyn AsRef<[u8]>>,
    header: Header,
}

/// An item that is being indexed.
struct Candidate {
    item: Item,
    texts: ItemTexts,
}

impl Catalogue {
    /// `None` if the catalogue is missing, damaged or out of date, and so has to be built.
    pub fn open(project: &Project, rules: &Compiled, model: Option<&Model>) -> Option<Self> {
        let file = File::open(path(project)).ok()?;
        // SAFETY: the file is only replaced by rename. If another program cuts it short, the hook catches the signal.
        let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        let blobs = Blobs::open(MAGIC, &map).ok()?;
        let header: Header = serde_json::from_slice(blobs.get(HEADER).ok()?).ok()?;
        let has_expired_fact = header.until.is_some_and(|until| until <= clock::now());
        if has_expired_fact || header.sources != sources(project, rules, model) {
            return None;
        }
        Some(Self { bytes: Box::new(map), header })
    }

    /// At most `budget` texts are embedded. An item that is left without vectors is found by its words.
    pub fn build(project: &Project, rules: &mut Compiled, model: Option<&Model>, mut budget: usize) -> Result<Self> {
        let mut header = Header { sources: sources(project, rules, model), ..Header::default() };
        let mut facts = Vec::new();
        for memory in Memory::both(project) {
            match memory.facts() {
                Ok(stored) => facts.extend(stored.into_iter().filter(|stored| !stored.is_expired())),
                Err(error) => header.problems.push(format!("{error:#}")),
            }
        }
        let team = TeamMemory::load(project);
        let facts = team.joined_with(facts);
        header.problems.extend(team.problems);
        header.until = facts.iter().filter_map(|stored| stored.expires).min();
        // A history that cannot be read is reported by the learner.
        let quotes = quotes_by_rule(project).unwrap_or_default();
        let mut candidates: Vec<Candidate> = facts.iter().map(Candidate::of_fact).collect();
        for source in rules.rules()? {
            if can_be_brought_up(&source.rule) {
                candidates.push(Candidate::of_rule(source.rule, &quotes));
            }
        }

        let search_db = match model {
            Some(_) => SearchDb::open(&project.home, Duration::from_millis(200)).ok(),
            None => None,
        };
        let (mut vectors, mut shapes) = (Vec::new(), Vec::new());
        for candidate in &candidates {
            let own_vectors = match (model, &search_db) {
                (Some(model), Some(search_db)) => candidate.vectors(model, search_db, &mut budget).unwrap_or_default(),
                _ => Vec::new(),
            };
            header.lacks_vectors |= model.is_some() && own_vectors.is_empty();
            let has_situation = situation_and_subject(&candidate.texts.own).is_some();
            let has_requests = !candidate.texts.requests.is_empty();
            shapes.extend([own_vectors.len() as u8, u8::from(has_requests), u8::from(has_situation)]);
            vectors.extend(bytemuck::cast_slice::<i8, u8>(&own_vectors.concat()));
        }
        let texts: Vec<&ItemTexts> = candidates.iter().map(|candidate| &candidate.texts).collect();
        let buckets = postings::build(&texts);
        let bucket_count = buckets.len();
        let mut blobs = vec![serde_json::to_vec(&header)?, vectors, shapes];
        blobs.extend(buckets);
        for candidate in &candidates {
            blobs.push(serde_json::to_vec(&candidate.item)?);
        }
        let bytes = pack(MAGIC, bucket_count, &blobs);
        // An empty catalogue is no reason to create the project's folder. One that cannot be saved is built again.
        let is_worth_saving = !candidates.is_empty() || project.folder.exists();
        if is_worth_saving && project.create_folder(InProject::Index).is_ok() {
            let _ = files::replace_cache(&path(project), &bytes);
        }
        Ok(Self { bytes: Box::new(bytes), header })
    }

    pub fn lacks_vectors(&self) -> bool {
        self.header.lacks_vectors
    }

    /// Memory files that could not be read.
    pub fn problems(&self) -> &[String] {
        &self.header.problems
    }

    pub(crate) fn blobs(&self) -> Result<Blobs<'_>, Damaged> {
        Blobs::open(MAGIC, (*self.bytes).as_ref())
    }

    /// The number of the blob that holds the postings of the term with this hash.
    pub(crate) fn bucket(blobs: &Blobs, hash: u32) -> usize {
        FIRST_BUCKET + hash as usize % blobs.number.max(1)
    }

    pub fn item(&self, number: usize) -> Result<Item, Damaged> {
        let blobs = self.blobs()?;
        serde_json::from_slice(blobs.get(FIRST_BUCKET + blobs.number + number)?).map_err(|_| Damaged)
    }
}

/// A passive rule is never told, and an adopted rule is already in the agent's own instruction file. That is worth
/// a reminder only in the situations that were written for it.
fn can_be_brought_up(rule: &Rule) -> bool {
    rule.action != Action::Passive && (!rule.is_adopted() || !rule.spec.situations.is_empty())
}

impl Candidate {
    fn of_fact(stored: &StoredFact) -> Self {
        let item = Item {
            id: stored.fact.id(),
            text: one_line(&line_of(stored), MAX_ITEM_CHARS),
            fact: Some((stored.scope, stored.fact.key.clone())),
            ..Item::default()
        };
        let own = one_line(&stored.fact.text, MAX_ITEM_CHARS);
        Self { item, texts: ItemTexts { own, quote: stored.fact.key.replace('-', " "), ..ItemTexts::default() } }
    }

    fn of_rule(rule: Rule, quotes: &HashMap<String, String>) -> Self {
        let commands = rule.spec.remind.iter().chain(&rule.spec.matchers).filter_map(|matcher| match matcher {
            Matcher::Command(command) => Some(command.to_string()),
            _ => None,
        });
        let moments = rule.spec.moments_before().chain(rule.spec.moments_after());
        let commands =
            commands.chain(moments.filter(|own| matches!(own, Moment::Command(_))).map(|own| own.to_string()));
        let triggers = commands.chain(rule.spec.paths.iter().cloned()).collect::<Vec<_>>().join(" ");
        let own = one_line(&rule.instruction(), MAX_ITEM_CHARS);
        let quote = match quotes.get(&rule.id) {
            Some(quote) if !own.contains(quote.trim()) => quote.clone(),
            _ => String::new(),
        };
        let requests = rule.spec.situations.iter().take(MAX_REQUESTS).cloned().collect();
        let (text, agents, is_adopted) = (rule.as_advice(), agents_of(&rule), rule.is_adopted());
        let item = Item { id: rule.id, text, fact: None, is_adopted, agents, branches: rule.spec.branches };
        Self { item, texts: ItemTexts { own, quote, triggers, requests } }
    }

    /// With requests: the vector of each, and last their blend with the text. Otherwise the vectors of the whole text,
    /// of that with the user's quote, and of its situation and its subject. `None` if `budget` is not enough for all.
    fn vectors(&self, model: &Model, search_db: &SearchDb, budget: &mut usize) -> Option<Vec<Vector>> {
        let ItemTexts { own, quote, requests, .. } = &self.texts;
        let mut embed = |text: &String| search_db.vector(model, text, budget).ok().flatten();
        if !requests.is_empty() {
            let (own, mut vectors) = (embed(own)?, requests.iter().map(embed).collect::<Option<Vec<_>>>()?);
            // The text counts twice, so that a prompt that names the rule's subject still finds it.
            vectors.push(blend(&vectors.iter().chain([&own, &own]).collect::<Vec<_>>()));
            return Some(vectors);
        }
        let mut texts = vec![own.clone()];
        if !quote.is_empty() && self.item.fact.is_none() {
            texts.push(format!("{own} {quote}"));
        }
        if let Some((situation, subject)) = situation_and_subject(own) {
            texts.extend([situation.to_owned(), subject.to_owned()]);
        }
        texts.iter().map(embed).collect()
    }
}

/// The agents that are told the rule. An empty list stands for all of them.
fn agents_of(rule: &Rule) -> List<Agent> {
    let is_told = |agent: &Agent| {
        let is_named = rule.spec.agents.is_empty() || rule.spec.agents.contains(agent);
        is_named && !rule.yields_in.contains(agent)
    };
    let agents: Vec<Agent> = Agent::ALL.iter().copied().filter(is_told).collect();
    List(if agents == Agent::ALL { Vec::new() } else { agents })
}

/// For each rule, the words in which the user taught it.
fn quotes_by_rule(project: &Project) -> Result<HashMap<String, String>> {
    if !History::exists(&project.home) {
        return Ok(HashMap::new());
    }
    let is_global = |id: &str| project.rules_folder(Scope::Global).join(format!("{id}.md")).exists();
    let mut quotes = HashMap::new();
    for correction in History::open(&project.home)?.corrections(&Filter::default())? {
        let Some(rule) = correction.rule else { continue };
        if correction.project == project.id || is_global(&rule) {
            quotes.insert(rule, clip(&correction.quote, MAX_QUOTE_BYTES).to_owned());
        }
    }
    Ok(quotes)
}

fn sources(project: &Project, rules: &Compiled, model: Option<&Model>) -> String {
    let memories = (Memory::both(project).map(|memory| memory.stamp()), TeamMemory::stamp(project));
    let occasions = files::stamp_at(&project.path(InProject::Occasions));
    digest(&format!(
        "{} {} {memories:?} {occasions:?} {:?}",
        env!("CARGO_PKG_VERSION"),
        rules.notes.files,
        model.map(Model::id)
    ))
}

fn path(project: &Project) -> PathBuf {
    project.index_file("catalogue")
}
