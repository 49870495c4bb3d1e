//! All that a prompt could bring up, compiled into one mapped file. Like the rule index it is a cache.
//!
//! Its blobs are the notes, the vectors, each item's shape, the buckets of a hash table of postings, and the items.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::blobs::{Blobs, Damaged, pack, word};
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Action, List, Matcher, Rule, Scope};
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_embed::Model;
use twiceshy_rules::cache::Compiled;
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{InProject, Project, clock, files};
use xxhash_rust::xxh3::xxh3_64;

use crate::facts::{Held, Memory};
use crate::search_db::SearchDb;
use crate::words::{Lexicon, situation_and_subject};

const MAGIC: &[u8; 8] = b"twshyca1";
pub(crate) const VECTORS: usize = 1;
pub(crate) const SHAPES: usize = 2;
const FIRST_BUCKET: usize = 3;
/// A term's hash, an item, and the term's BM25 weight in it, which is negative for a term of the item's situation.
pub(crate) const POSTING: usize = 12;
const MAX_QUOTE_BYTES: usize = 400;
/// Words are as rare among five rules as among this many.
const LEAST_ITEMS: usize = 500;
const SATURATION: f32 = 1.2;
const LENGTH_DAMPING: f32 = 0.5;
const TRANSLATION_WEIGHT: f32 = 0.8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Item {
    /// A rule's id, or a fact's.
    pub id: String,
    pub text: String,
    /// For a fact: where it is kept, and its key.
    pub fact: Option<(Scope, String)>,
    pub agents: List<Agent>,
    pub branches: List,
}

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    sources: String,
    /// When the first fact expires.
    until: Option<Millis>,
    lacks_vectors: bool,
    problems: Vec<String>,
}

pub struct Catalogue {
    bytes: Box<dyn AsRef<[u8]>>,
    notes: Notes,
}

/// An item, and the texts by which it is found.
struct Entry {
    item: Item,
    words: String,
    quotes: String,
    /// The paths and commands that a rule is tied to.
    triggers: String,
}

impl Catalogue {
    /// `None` if it has to be built.
    pub fn open(project: &Project, rules: &Compiled, model: Option<&Model>) -> Option<Self> {
        // SAFETY: the file is only ever replaced by rename. If another program cuts it short, the hook catches the signal.
        let map = unsafe { memmap2::Mmap::map(&File::open(path(project)).ok()?) }.ok()?;
        let notes: Notes = serde_json::from_slice(Blobs::open(MAGIC, &map).ok()?.get(0).ok()?).ok()?;
        let is_current =
            notes.sources == sources(project, rules, model) && notes.until.is_none_or(|until| clock::now() < until);
        is_current.then(|| Self { bytes: Box::new(map), notes })
    }

    /// At most `budget` texts are embedded. An item that is left without vectors is found by its words.
    pub fn build(project: &Project, rules: &mut Compiled, model: Option<&Model>, mut budget: usize) -> Result<Self> {
        let mut notes = Notes { sources: sources(project, rules, model), ..Notes::default() };
        let mut facts = Vec::new();
        for memory in Memory::both(project) {
            match memory.facts() {
                Ok(held) => facts.extend(held.into_iter().filter(|held| !held.is_expired())),
                Err(error) => notes.problems.push(format!("{error:#}")),
            }
        }
        notes.until = facts.iter().filter_map(|held| held.expires).min();
        // A history that cannot be read is reported by the learner.
        let quotes = quotes(project).unwrap_or_default();
        // An adopted rule is in the agent's own instruction file.
        let is_told = |rule: &Rule| {
            rule.action != Action::Passive && rule.spec.source.as_ref().is_none_or(|source| source.file.is_none())
        };
        let rules = rules.rules()?.into_iter().map(|source| source.rule).filter(is_told);
        let entries: Vec<Entry> =
            facts.iter().map(Entry::of_fact).chain(rules.map(|rule| Entry::of_rule(rule, &quotes))).collect();

        let search_db = model.and_then(|_| SearchDb::open(&project.home, Duration::from_millis(200)).ok());
        let (mut vectors, mut shapes) = (Vec::new(), Vec::new());
        for entry in &entries {
            let embed = |(model, search_db): (&Model, &SearchDb)| {
                entry
                    .meanings()
                    .iter()
                    .map(|text| search_db.vector(model, text, &mut budget).ok()?)
                    .collect::<Option<Vec<_>>>()
            };
            let own = model.zip(search_db.as_ref()).and_then(embed).unwrap_or_default();
            notes.lacks_vectors |= model.is_some() && own.is_empty();
            shapes.extend([own.len() as u8, u8::from(situation_and_subject(&entry.words).is_some())]);
            vectors.extend(bytemuck::cast_slice::<i8, u8>(&own.concat()));
        }
        let buckets = postings(&entries);
        let count = buckets.len();
        let mut blobs = vec![serde_json::to_vec(&notes)?, vectors, shapes];
        blobs.extend(buckets);
        entries.iter().try_for_each(|entry| serde_json::to_vec(&entry.item).map(|item| blobs.push(item)))?;
        let bytes = pack(MAGIC, count, &blobs);
        if !entries.is_empty() || project.folder.exists() {
            let _ = project.create_folder(InProject::Index).and_then(|_| files::replace_cache(&path(project), &bytes));
        }
        Ok(Self { bytes: Box::new(bytes), notes })
    }

    pub fn lacks_vectors(&self) -> bool {
        self.notes.lacks_vectors
    }

    /// Memory files that could not be read.
    pub fn problems(&self) -> &[String] {
        &self.notes.problems
    }

    pub(crate) fn blobs(&self) -> Result<Blobs<'_>, Damaged> {
        Blobs::open(MAGIC, (*self.bytes).as_ref())
    }

    pub(crate) fn bucket(blobs: &Blobs, term: u32) -> usize {
        FIRST_BUCKET + term as usize % blobs.number.max(1)
    }

    pub fn item(&self, number: usize) -> Result<Item, Damaged> {
        let blobs = self.blobs()?;
        serde_json::from_slice(blobs.get(FIRST_BUCKET + blobs.number + number)?).map_err(|_| Damaged)
    }
}

pub(crate) fn term_hash(term: &str) -> u32 {
    xxh3_64(term.as_bytes()) as u32
}

impl Entry {
    fn of_fact(held: &Held) -> Self {
        let fact = Some((held.scope, held.fact.key.clone()));
        let item =
            Item { id: held.fact.id(), text: one_line(&crate::layers::line_of(held), 1000), fact, ..Item::default() };
        Self {
            item,
            words: one_line(&held.fact.text, 1000),
            quotes: held.fact.key.replace('-', " "),
            triggers: String::new(),
        }
    }

    fn of_rule(rule: Rule, quotes: &HashMap<String, String>) -> Self {
        let commands = rule.spec.remind.iter().chain(&rule.spec.matchers).filter_map(|matcher| match matcher {
            Matcher::Command(command) => Some(command.to_string()),
            _ => None,
        });
        let triggers = commands.chain(rule.spec.paths.iter().cloned()).collect::<Vec<_>>().join(" ");
        let words = one_line(&rule.instruction(), 1000);
        let quotes = quotes.get(&rule.id).filter(|quote| !words.contains(quote.trim())).cloned().unwrap_or_default();
        let yields = |agent: &&Agent| {
            rule.yields_in.contains(agent) || !rule.spec.agents.is_empty() && !rule.spec.agents.contains(agent)
        };
        let agents = Agent::ALL.iter().filter(|agent| !yields(agent)).copied().collect::<Vec<_>>();
        let agents = List(if agents == Agent::ALL { Vec::new() } else { agents });
        let place =
            if rule.spec.paths.is_empty() { String::new() } else { format!(" (in {})", rule.spec.paths.join(", ")) };
        let item =
            Item { id: rule.id, text: format!("{words}{place}"), fact: None, agents, branches: rule.spec.branches };
        Self { item, words, quotes, triggers }
    }

    /// The whole, the whole with the user's words, and last of all the situation and the subject.
    fn meanings(&self) -> Vec<String> {
        let quoted =
            (!self.quotes.is_empty() && self.item.fact.is_none()).then(|| format!("{} {}", self.words, self.quotes));
        let halves = situation_and_subject(&self.words).into_iter().flat_map(<[&str; 2]>::from).map(str::to_owned);
        [self.words.clone()].into_iter().chain(quoted).chain(halves).collect()
    }
}

fn postings(entries: &[Entry]) -> Vec<Vec<u8>> {
    let lexicon = Lexicon::new();
    let mut holders = BTreeMap::<String, Vec<(usize, f32, bool)>>::new();
    let mut lengths = Vec::new();
    for (number, entry) in entries.iter().enumerate() {
        let (situation, subject) = situation_and_subject(&entry.words).unwrap_or(("", &entry.words));
        // For each term: how often it occurs, its weight if it is only a translation, and whether it is of the situation.
        let mut counts = HashMap::<String, (f32, f32, bool)>::new();
        for (text, is_situation) in
            [(situation, true), (subject, false), (&entry.quotes, true), (&entry.triggers, true)]
        {
            let own = lexicon.telling(text).into_iter().map(|term| (term, 1.0, 0.0));
            for (term, times, share) in
                own.chain(lexicon.translations(text).into_iter().map(|(term, share)| (term, 0.0, share)))
            {
                let count = counts.entry(term).or_default();
                *count = (count.0 + times, count.1.max(share), count.2 || is_situation);
            }
        }
        lengths.push(counts.values().map(|count| count.0).sum::<f32>());
        for (term, (times, share, is_situation)) in counts {
            let strength = if times > 0.0 { times } else { -share * TRANSLATION_WEIGHT };
            holders.entry(term).or_default().push((number, strength, is_situation));
        }
    }
    let usual_length = (lengths.iter().sum::<f32>() / lengths.len() as f32).max(1.0);
    let mut buckets = vec![Vec::new(); (holders.len() / 4).next_power_of_two()];
    for (term, holders) in holders {
        let rarity = ((entries.len().max(LEAST_ITEMS) + 1) as f64 / (holders.len() as f64 + 0.5)).ln() as f32
            * lexicon.weight(&term);
        let (hash, count) = (term_hash(&term), buckets.len());
        for (number, strength, is_situation) in holders {
            let (times, share) = if strength > 0.0 { (strength, 1.0) } else { (1.0, -strength) };
            let damping = SATURATION * (1.0 - LENGTH_DAMPING + LENGTH_DAMPING * lengths[number] / usual_length);
            let weight = share * rarity * times * (SATURATION + 1.0) / (times + damping);
            buckets[hash as usize % count].extend(
                [hash.to_le_bytes(), word(number), if is_situation { -weight } else { weight }.to_le_bytes()].concat(),
            );
        }
    }
    buckets
}

/// For each rule, the words in which the user taught it.
fn quotes(project: &Project) -> Result<HashMap<String, String>> {
    if !History::exists(&project.home) {
        return Ok(HashMap::new());
    }
    let mut corrections = History::open(&project.home)?.corrections(&Filter::default())?;
    let is_global = |id: &str| project.rules_folder(Scope::Global).join(format!("{id}.md")).exists();
    corrections.retain(|correction| {
        correction.rule.as_ref().is_some_and(|id| correction.project == project.id || is_global(id))
    });
    Ok(corrections
        .into_iter()
        .filter_map(|correction| Some((correction.rule?, clip(&correction.quote, MAX_QUOTE_BYTES).to_owned())))
        .collect())
}

fn sources(project: &Project, rules: &Compiled, model: Option<&Model>) -> String {
    let memories = Memory::both(project).map(|memory| memory.stamp());
    digest(&format!("{} {} {memories:?} {:?}", env!("CARGO_PKG_VERSION"), rules.notes.files, model.map(Model::id)))
}

fn path(project: &Project) -> PathBuf {
    project.index_file("catalogue")
}
