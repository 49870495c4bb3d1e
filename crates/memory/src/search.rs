//! Searches rules, corrections, memory and past conversations, by their words and by their meaning.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Row, params};
use serde::Serialize;
use twiceshy_core::correction::Correction;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::terms::terms;
use twiceshy_core::text::{clip, digest, is_cjk};
use twiceshy_core::{Error, Millis};
use twiceshy_embed::{Model, cosine};
use twiceshy_rules::Rulebook;
use twiceshy_store::history::{Filter, History, Session};
use twiceshy_store::scrub::Scrub;
use twiceshy_store::{Home, InHome, Project};

use crate::facts::Memory;
use crate::search_db::{SearchDb, hash, retry_if_damaged};
use crate::words::Lexicon;

const RULE: &str = "rule";
const CORRECTION: &str = "correction";
const MEMORY: &str = "memory";
const CONVERSATION: &str = "conversation";
/// The kinds of passage, as they are stored and as a query names them.
pub const KINDS: [&str; 4] = [RULE, CORRECTION, MEMORY, CONVERSATION];
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_QUERY_BYTES: usize = 1000;
const MAX_NEIGHBOUR_BYTES: usize = 600;
/// How many passages the words and the meaning each put forward for scoring.
const CANDIDATES: usize = 300;
/// A hit has at least this share of the query's terms, or at least this cosine with the query.
const MIN_COVERAGE: f32 = 0.33;
const MIN_COSINE: f32 = 0.35;
const COVERAGE_WEIGHT: f32 = 0.6;
const BM25_WEIGHT: f32 = 0.3;
/// Starts the name of a source that is one conversation.
const SESSION_SOURCE: &str = "session ";

#[derive(Clone, Default, Serialize)]
pub struct Passage {
    pub kind: String,
    pub text: String,
    /// A rule's or a correction's id, a fact's key, or the agent's id for a conversation.
    pub id: String,
    pub project: String,
    /// `user` or `agent`, in a conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    #[serde(skip)]
    pub at: Option<Millis>,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub passage: Passage,
    /// In a conversation, the turns before and after the passage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

pub struct Query<'a> {
    pub text: &'a str,
    pub kind: Option<&'a str>,
    /// Leave out other projects' corrections and conversations.
    pub here: bool,
    pub limit: usize,
}

/// The index of passages. Each comes from a source, such as one conversation, which is indexed again when it changes.
pub struct SearchIndex<'a> {
    search_db: SearchDb,
    project: &'a Project,
    model: Option<&'a Model>,
}

const COLUMNS: &str = "kind, text, name, project, speaker, at";
/// The SQL condition for a query's kind (?2), project (?3) and `here` (?4). Rules and facts are always this project's.
const WANTED: &str =
    "(?2 IS NULL OR kind = ?2) AND (project = ?3 OR NOT ?4 AND kind IN ('correction', 'conversation'))";

impl<'a> SearchIndex<'a> {
    /// Indexes whatever has changed since last time, and then does `work`.
    pub fn with<T>(
        project: &'a Project,
        history: &History,
        model: Option<&'a Model>,
        work: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        retry_if_damaged(&project.home, || work(&Self::open(project, history, model)?))
    }

    fn open(project: &'a Project, history: &History, model: Option<&'a Model>) -> Result<Self> {
        let index = Self { search_db: SearchDb::open(&project.home, BUSY_TIMEOUT)?, project, model };
        index.refresh(history)?;
        Ok(index)
    }

    fn refresh(&self, history: &History) -> Result<()> {
        let db = &self.search_db.db;
        let transaction = db.unchecked_transaction()?;
        let mut stamps: HashMap<String, String> = db
            .prepare("SELECT name, stamp FROM sources")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        for session in history.sessions(None, usize::MAX)? {
            let source = format!("{SESSION_SOURCE}{}", session.id);
            let stamp = format!("{} {} {}", session.name, session.revision, session.ended);
            if stamps.remove(&source).as_ref() != Some(&stamp) {
                self.replace_source(&source, &stamp, &turns(&session, &history.records(session.id)?))?;
            }
        }
        for (source, passages) in [
            ("corrections".to_owned(), corrections(history)?),
            (format!("project {}", self.project.id), rules_and_facts(self.project)?),
        ] {
            let stamp = digest(&serde_json::to_string(&passages)?);
            if stamps.get(&source) != Some(&stamp) {
                self.replace_source(&source, &stamp, &passages)?;
            }
        }
        // The conversations that are left over have been deleted from the history.
        let pruned: Vec<&String> = stamps.keys().filter(|source| source.starts_with(SESSION_SOURCE)).collect();
        for source in &pruned {
            self.search_db.remove_vectors_of(source)?;
            self.search_db.remove_source(source)?;
        }
        transaction.commit()?;
        if pruned.is_empty() { Ok(()) } else { self.search_db.compact() }
    }

    fn replace_source(&self, source: &str, stamp: &str, passages: &[Passage]) -> Result<()> {
        self.search_db.remove_source(source)?;
        let db = &self.search_db.db;
        let mut add = db.prepare_cached(&format!(
            "INSERT INTO passages (source, hash, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        for Passage { kind, text, id, project, speaker, at } in passages {
            let row = add.insert(params![source, hash(text), kind, text, id, project, speaker, at])?;
            let words = searchable(&format!("{text} {}", if speaker.is_none() { id } else { "" }));
            db.prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?
                .execute(params![row, words.join(" ")])?;
        }
        db.execute("INSERT INTO sources VALUES (?, ?)", [source, stamp])?;
        Ok(())
    }

    /// Embeds up to `budget` passages: conversations last, the newest first, and only what the user said in them.
    /// `progress` is told how many there are to do and how many are done.
    pub fn embed(&self, mut budget: usize, progress: &dyn Fn(u64, u64)) -> Result<()> {
        let Some(model) = self.model else { return Ok(()) };
        let mut query = self.search_db.db.prepare(
            "SELECT text FROM passages p
             WHERE speaker IS NOT 'agent' AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.hash = p.hash AND model = ?)
             ORDER BY kind = 'conversation', at DESC LIMIT ?",
        )?;
        let texts: Vec<String> = query
            .query_map(params![model.id(), budget.min(1 << 40) as i64], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        for (done, text) in (1..).zip(&texts) {
            self.search_db.vector(model, text, &mut budget)?;
            progress(texts.len() as u64, done);
        }
        Ok(())
    }

    /// The passages that fit the query, best first.
    pub fn search(&self, query: &Query) -> Result<Vec<Hit>> {
        ensure!(query.text.contains(char::is_alphanumeric), Error::invalid("the query has no words"));
        ensure!(
            query.text.len() <= MAX_QUERY_BYTES,
            Error::invalid(format!("a query may have at most {MAX_QUERY_BYTES} bytes"))
        );
        let mut wanted: HashSet<String> = Lexicon::new().content_terms(query.text).into_iter().collect();
        if wanted.is_empty() {
            wanted.extend(terms(query.text));
        }
        let (by_words, by_meaning) = (self.by_words(query, &wanted)?, self.by_meaning(query)?);
        let candidates: HashSet<i64> = by_words.keys().chain(by_meaning.keys()).copied().collect();
        let mut select = self.search_db.db.prepare_cached(&format!("SELECT {COLUMNS} FROM passages WHERE id = ?"))?;
        let mut scored = Vec::new();
        for row in candidates {
            let passage = select.query_row([row], read_passage)?;
            let own_terms = searchable(&format!("{} {}", passage.text, passage.id));
            let coverage = wanted.iter().filter(|term| own_terms.contains(term)).count() as f32 / wanted.len() as f32;
            let words = by_words.get(&row).copied().unwrap_or(0.0);
            let meaning = by_meaning.get(&row).copied().unwrap_or(0.0);
            if coverage >= MIN_COVERAGE || meaning >= MIN_COSINE {
                let score = COVERAGE_WEIGHT * coverage + BM25_WEIGHT * words + meaning + self.bonus(&passage, query);
                scored.push((score, row, passage));
            }
        }
        // Of two passages with one score, the one that was indexed later comes first.
        scored.sort_by(|(a_score, a_row, _), (b_score, b_row, _)| b_score.total_cmp(a_score).then(b_row.cmp(a_row)));
        scored.into_iter().take(query.limit).map(|(_, row, passage)| self.with_surroundings(row, passage)).collect()
    }

    /// Favours the exact phrase, anything that is not mere conversation, rules above all, and this project.
    fn bonus(&self, passage: &Passage, query: &Query) -> f32 {
        let bonuses = [
            (passage.text.to_lowercase().contains(&query.text.to_lowercase()), 0.3),
            (passage.speaker.is_none(), 0.15),
            (passage.kind == RULE, 0.15),
            (passage.project == self.project.id, 0.1),
        ];
        bonuses.iter().filter(|(applies, _)| *applies).map(|(_, bonus)| bonus).sum()
    }

    /// For each candidate's row, its BM25 score as a share of the best one.
    fn by_words(&self, query: &Query, wanted: &HashSet<String>) -> Result<HashMap<i64, f32>> {
        // A term has only letters and digits, so in quotes it is never an operator.
        let any: Vec<String> = wanted.iter().map(|term| format!("\"{term}\"")).collect();
        let sql = format!(
            "SELECT id, -rank FROM words JOIN passages ON id = words.rowid
             WHERE words MATCH ?1 AND {WANTED} ORDER BY rank LIMIT {CANDIDATES}"
        );
        let mut statement = self.search_db.db.prepare(&sql)?;
        let values = params![any.join(" OR "), query.kind, self.project.id, query.here];
        let rows: Vec<(i64, f32)> =
            statement.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
        Ok(rows.iter().map(|(row, score)| (*row, score / rows[0].1.max(f32::MIN_POSITIVE))).collect())
    }

    /// For each candidate's row, its cosine with the query.
    fn by_meaning(&self, query: &Query) -> Result<HashMap<i64, f32>> {
        let Some(model) = self.model else { return Ok(HashMap::new()) };
        let meaning = model.meaning(query.text)?;
        let mut statement = self.search_db.db.prepare(&format!(
            "SELECT id, vector FROM passages JOIN vectors USING (hash) WHERE model = ?1 AND {WANTED}"
        ))?;
        let near = |row: &Row| Ok((row.get(0)?, cosine(&meaning, bytemuck::cast_slice(row.get_ref(1)?.as_bytes()?))));
        let mut rows: Vec<(i64, f32)> = statement
            .query_map(params![model.id(), query.kind, self.project.id, query.here], near)?
            .collect::<Result<_, _>>()?;
        rows.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(rows.into_iter().take(CANDIDATES).collect())
    }

    fn with_surroundings(&self, row: i64, passage: Passage) -> Result<Hit> {
        let mut statement = self.search_db.db.prepare_cached(
            "SELECT (SELECT text FROM passages WHERE id = p.id + ?2 AND source = p.source AND speaker IS NOT NULL)
             FROM passages p WHERE id = ?1",
        )?;
        let mut neighbour = |step: i64| -> Result<Option<String>> {
            let text: Option<String> = statement.query_row([row, step], |row| row.get(0))?;
            Ok(text.map(|text| clip(&text, MAX_NEIGHBOUR_BYTES).to_owned()))
        };
        Ok(Hit { before: neighbour(-1)?, after: neighbour(1)?, passage })
    }
}

/// Takes out of the index, and out of its bytes, each source with a passage that `scrub` would change.
pub fn scrub(home: &Home, scrub: &dyn Scrub) -> Result<()> {
    if !home.path(InHome::Search).exists() {
        return Ok(());
    }
    retry_if_damaged(home, || SearchDb::open(home, BUSY_TIMEOUT)?.scrub(scrub))
}

/// The terms of `text`, and its single Chinese characters too, since many Chinese words have only one.
fn searchable(text: &str) -> Vec<String> {
    terms(text).into_iter().chain(text.chars().filter(|&c| is_cjk(c)).map(String::from)).collect()
}

fn read_passage(row: &Row) -> rusqlite::Result<Passage> {
    Ok(Passage {
        kind: row.get(0)?,
        text: row.get(1)?,
        id: row.get(2)?,
        project: row.get(3)?,
        speaker: row.get(4)?,
        at: row.get(5)?,
    })
}

fn turns(session: &Session, records: &[Record]) -> Vec<Passage> {
    let turn = |record: &Record| {
        let (speaker, text) = match &record.entry {
            Entry::Prompt(prompt) if prompt.author != Author::Machine => ("user", &prompt.text),
            Entry::Stop { reply, .. } if !reply.trim().is_empty() => ("agent", reply),
            _ => return None,
        };
        let (id, project) = (session.name.clone(), session.project.clone());
        Some(Passage {
            kind: CONVERSATION.into(),
            text: text.clone(),
            id,
            project,
            speaker: Some(speaker.into()),
            at: Some(record.at),
        })
    };
    records.iter().filter_map(turn).collect()
}

fn corrections(history: &History) -> Result<Vec<Passage>> {
    let passage = |correction: Correction| {
        let (id, at) = (correction.id.to_string(), Some(correction.first_at));
        Passage { kind: CORRECTION.into(), text: correction.quote, id, project: correction.project, speaker: None, at }
    };
    Ok(history.corrections(&Filter::default())?.into_iter().map(passage).collect())
}

/// The rules in force and the facts, also those that have expired.
fn rules_and_facts(project: &Project) -> Result<Vec<Passage>> {
    let passage = |kind: &str, id: &str, text: &str, at| Passage {
        kind: kind.into(),
        // A person may have written a secret into the file.
        text: twiceshy_store::redact(text),
        id: id.into(),
        project: project.id.clone(),
        speaker: None,
        at,
    };
    let book = Rulebook::load(project);
    let mut passages: Vec<Passage> =
        book.in_force().map(|source| passage(RULE, &source.rule.id, &source.rule.text, None)).collect();
    let facts = Memory::all_facts(project)?;
    passages.extend(facts.iter().map(|stored| passage(MEMORY, &stored.fact.key, &stored.fact.text, stored.fact.at)));
    Ok(passages)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use twiceshy_core::event::Prompt;
    use twiceshy_core::rule::Scope;
    use twiceshy_store::history::{SessionName, encode};

    use super::*;
    use crate::scratch::{Scratch, fact};

    fn query(text: &str) -> Query<'_> {
        Query { text, kind: None, here: false, limit: 10 }
    }

    fn search(scratch: &Scratch, query: &Query) -> Vec<Hit> {
        let history = History::open(&scratch.project.home).unwrap();
        SearchIndex::with(&scratch.project, &history, None, |index| index.search(query)).unwrap()
    }

    fn ids(scratch: &Scratch, query: &Query) -> Vec<String> {
        search(scratch, query).into_iter().map(|hit| hit.passage.id).collect()
    }

    fn add_conversation(project: &Project, prompt: &str, reply: &str) {
        let prompt = Entry::Prompt(Prompt { text: prompt.into(), author: Author::Person });
        let records =
            [prompt, Entry::Stop { reply: reply.into(), transcript: None }].map(|entry| Record { at: 1, entry });
        let session = SessionName { agent: "claude", name: "chat", project };
        History::open(&project.home)
            .unwrap()
            .add_chunk(&session, Path::new("log"), &records, &encode(&records))
            .unwrap();
    }

    #[test]
    fn rules_come_before_facts_and_facts_before_conversations() {
        let scratch = Scratch::new();
        scratch.add_advice(Scope::Private, "cents", "Store invoices as cents.");
        scratch.remember(&fact("billing", "Finance owns the invoices.", 0));
        add_conversation(&scratch.project, "Where do invoices go?", "Into the ledger.");
        assert_eq!(ids(&scratch, &query("invoice")), ["cents", "billing", "chat"]);
        assert_eq!(ids(&scratch, &Query { kind: Some(MEMORY), ..query("invoice") }), ["billing"]);

        scratch.memory().forget("billing").unwrap();
        assert_eq!(ids(&scratch, &query("invoice")), ["cents", "chat"]);
    }

    #[test]
    fn a_turn_comes_with_its_neighbours_and_here_leaves_out_other_projects() {
        let scratch = Scratch::new();
        add_conversation(&scratch.project.with_id("other"), "锁在哪里", "In the ledger.");
        let hit = search(&scratch, &query("锁")).remove(0);
        assert_eq!((hit.before, hit.after.as_deref()), (None, Some("In the ledger.")));
        assert!(ids(&scratch, &Query { here: true, ..query("锁") }).is_empty());
    }

    #[test]
    fn a_damaged_index_is_built_again() {
        let scratch = Scratch::new();
        scratch.add_advice(Scope::Private, "cents", "Store invoices as cents.");
        std::fs::write(scratch.project.home.path(InHome::Search), "not a database".repeat(100)).unwrap();
        assert_eq!(ids(&scratch, &query("invoice")), ["cents"]);
    }
}
