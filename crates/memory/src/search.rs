//! Full text and meaning, over rules, corrections, memory and past conversations.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Row, params};
use serde::Serialize;
use twiceshy_core::Millis;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::terms::terms;
use twiceshy_core::text::{clip, digest, is_cjk};
use twiceshy_embed::{Model, cosine};
use twiceshy_rules::Rulebook;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Session};

use crate::facts::Memory;
use crate::search_db::{SearchDb, hash};
use crate::words::Lexicon;

pub const KINDS: [&str; 4] = ["rule", "correction", "memory", "conversation"];
const MAX_QUERY_BYTES: usize = 1000;
const CANDIDATES: usize = 300;
const LEAST_COVERAGE: f32 = 0.33;
const LEAST_COSINE: f32 = 0.35;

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
    /// The turns around it.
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

pub struct Library<'a> {
    search_db: SearchDb,
    project: &'a Project,
    model: Option<&'a Model>,
}

const COLUMNS: &str = "kind, text, name, project, speaker, at";
/// Rules and facts are always this project's.
const WANTED: &str =
    "(?2 IS NULL OR kind = ?2) AND (project = ?3 OR NOT ?4 AND kind IN ('correction', 'conversation'))";

impl<'a> Library<'a> {
    /// Indexes whatever has changed since last time, and then does `work`.
    pub fn with<T>(
        project: &'a Project,
        history: &History,
        model: Option<&'a Model>,
        work: impl Fn(&Self) -> Result<T>,
    ) -> Result<T> {
        crate::search_db::mending(&project.home, || work(&Self::open(project, history, model)?))
    }

    fn open(project: &'a Project, history: &History, model: Option<&'a Model>) -> Result<Self> {
        let library = Self { search_db: SearchDb::open(&project.home, Duration::from_secs(20))?, project, model };
        let db = &library.search_db.db;
        let transaction = db.unchecked_transaction()?;
        let mut known: HashMap<String, String> = db
            .prepare("SELECT name, stamp FROM sources")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        for session in history.sessions(None, usize::MAX)? {
            let (source, stamp) =
                (format!("session {}", session.id), format!("{} {} {}", session.name, session.revision, session.ended));
            if known.remove(&source).as_ref() != Some(&stamp) {
                library.replace(&source, Some(&stamp), &turns(&session, &history.records(session.id)?))?;
            }
        }
        for (source, passages) in
            [("corrections".to_owned(), corrections(history)?), (format!("project {}", project.id), standing(project)?)]
        {
            let stamp = digest(&serde_json::to_string(&passages)?);
            if known.get(&source) != Some(&stamp) {
                library.replace(&source, Some(&stamp), &passages)?;
            }
        }
        known
            .keys()
            .filter(|source| source.starts_with("session "))
            .try_for_each(|source| library.replace(source, None, &[]))?;
        transaction.commit()?;
        Ok(library)
    }

    fn replace(&self, source: &str, stamp: Option<&str>, passages: &[Passage]) -> Result<()> {
        let db = &self.search_db.db;
        for sql in [
            "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE source = ?)",
            "DELETE FROM passages WHERE source = ?",
            "DELETE FROM sources WHERE name = ?",
        ] {
            db.prepare_cached(sql)?.execute([source])?;
        }
        let mut add = db.prepare_cached(&format!(
            "INSERT INTO passages (source, hash, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        for Passage { kind, text, id, project, speaker, at } in passages {
            let row = add.insert(params![source, hash(text), kind, text, id, project, speaker, at])?;
            let words = searchable(&format!("{text} {}", if speaker.is_none() { id } else { "" }));
            db.prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?
                .execute(params![row, words.join(" ")])?;
        }
        stamp.map(|stamp| db.execute("INSERT INTO sources VALUES (?, ?)", [source, stamp])).transpose()?;
        Ok(())
    }

    /// Embeds up to `budget` passages: conversations last, the newest first, and only what the user said in them.
    /// `progress` is told how many there are to do and how many are done.
    pub fn embed(&self, mut budget: usize, progress: &dyn Fn(u64, u64)) -> Result<()> {
        let Some(model) = self.model else { return Ok(()) };
        let mut query = self.search_db.db.prepare(
            "SELECT text FROM passages p WHERE speaker IS NOT 'agent' AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.hash = p.hash AND model = ?)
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

    /// Best first.
    pub fn search(&self, query: &Query) -> Result<Vec<Hit>> {
        ensure!(query.text.contains(char::is_alphanumeric), "the query has no words");
        ensure!(query.text.len() <= MAX_QUERY_BYTES, "a query may have at most {MAX_QUERY_BYTES} bytes");
        let telling = Some(Lexicon::new().telling(query.text)).filter(|telling| !telling.is_empty());
        let wanted: HashSet<String> = telling.unwrap_or_else(|| terms(query.text)).into_iter().collect();
        let (by_words, by_meaning) = (self.by_words(query, &wanted)?, self.by_meaning(query)?);
        let mut scored = Vec::new();
        for row in by_words.keys().chain(by_meaning.keys()).collect::<HashSet<_>>() {
            let passage = self
                .search_db
                .db
                .prepare_cached(&format!("SELECT {COLUMNS} FROM passages WHERE id = ?"))?
                .query_row([row], passage)?;
            let own = searchable(&format!("{} {}", passage.text, passage.id));
            let coverage = wanted.iter().filter(|term| own.contains(term)).count() as f32 / wanted.len() as f32;
            let [words, meaning] = [&by_words, &by_meaning].map(|scores| scores.get(row).copied().unwrap_or(0.0));
            let bonuses = [
                (passage.text.to_lowercase().contains(&query.text.to_lowercase()), 0.3),
                (passage.speaker.is_none(), 0.15),
                (passage.kind == "rule", 0.15),
                (passage.project == self.project.id, 0.1),
            ];
            let bonus: f32 = bonuses.iter().filter(|bonus| bonus.0).map(|bonus| bonus.1).sum();
            if coverage >= LEAST_COVERAGE || meaning >= LEAST_COSINE {
                scored.push((0.6 * coverage + 0.3 * words + meaning + bonus, *row, passage));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        scored.into_iter().take(query.limit).map(|(_, row, passage)| self.with_surroundings(row, passage)).collect()
    }

    /// BM25, as a share of the best.
    fn by_words(&self, query: &Query, wanted: &HashSet<String>) -> Result<HashMap<i64, f32>> {
        // A term has only letters and digits, so in quotes it is never an operator.
        let any: Vec<String> = wanted.iter().map(|term| format!("\"{term}\"")).collect();
        let sql = format!(
            "SELECT id, -rank FROM words JOIN passages ON id = words.rowid WHERE words MATCH ?1 AND {WANTED} ORDER BY rank LIMIT {CANDIDATES}"
        );
        let mut statement = self.search_db.db.prepare(&sql)?;
        let values = params![any.join(" OR "), query.kind, self.project.id, query.here];
        let rows: Vec<(i64, f32)> =
            statement.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
        Ok(rows.iter().map(|(row, score)| (*row, score / rows[0].1.max(f32::MIN_POSITIVE))).collect())
    }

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
            "SELECT (SELECT text FROM passages WHERE id = p.id + ?2 AND source = p.source AND speaker IS NOT NULL) FROM passages p WHERE id = ?1",
        )?;
        let mut turn = |step: i64| {
            statement
                .query_row([row, step], |row| row.get::<_, Option<String>>(0))
                .map(|text| text.map(|text| clip(&text, 600).to_owned()))
        };
        Ok(Hit { before: turn(-1)?, after: turn(1)?, passage })
    }
}

/// Single characters too, since many Chinese words have only one.
fn searchable(text: &str) -> Vec<String> {
    terms(text).into_iter().chain(text.chars().filter(|&c| is_cjk(c)).map(String::from)).collect()
}

fn passage(row: &Row) -> rusqlite::Result<Passage> {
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
            kind: "conversation".into(),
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
    let passage = |correction: twiceshy_core::correction::Correction| {
        let (id, at) = (correction.id.to_string(), Some(correction.first_at));
        Passage {
            kind: "correction".into(),
            text: correction.quote,
            id,
            project: correction.project,
            speaker: None,
            at,
        }
    };
    Ok(history.corrections(&Filter::default())?.into_iter().map(passage).collect())
}

/// The rules in force and the facts, also those that have expired.
fn standing(project: &Project) -> Result<Vec<Passage>> {
    let passage = |kind: &str, id: &str, text: &str, at| Passage {
        kind: kind.into(),
        text: text.into(),
        id: id.into(),
        project: project.id.clone(),
        speaker: None,
        at,
    };
    let book = Rulebook::load(project);
    let mut passages: Vec<Passage> =
        book.in_force().map(|source| passage("rule", &source.rule.id, &source.rule.text, None)).collect();
    for memory in Memory::both(project) {
        passages.extend(
            memory.facts()?.iter().map(|held| passage("memory", &held.fact.key, &held.fact.text, held.fact.at)),
        );
    }
    Ok(passages)
}
