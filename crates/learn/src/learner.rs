//! The pass that brings logs and transcripts into the history, and learns from the conversations that are new.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Result;
use twiceshy_agents::transcript::{self, Passage, Reading};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::event::Author;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::digest;
use twiceshy_core::{DAY, Mode};
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms};
use twiceshy_rules::{Rulebook, Transaction};
use twiceshy_store::history::{Cursor, History, Session, SessionName, encode};
use twiceshy_store::{Project, clock, log};

use crate::filing::{self, CorrectionFiler, Filing};
use crate::study::{Message, Study, study};
use crate::{jobs, proposals};

const READERS: usize = 2;
/// Other writers wait while a transaction is open, and a kill loses its work.
const BATCH_BYTES: u64 = 64 << 20;

pub struct Learner<'a> {
    pub history: &'a History,
    /// For a conversation that names no folder.
    pub here: &'a Project,
    pub learns_unattended: bool,
    pub mode: Mode,
}

#[derive(Default)]
pub struct Report {
    pub files: usize,
    pub lines: usize,
    pub broken_lines: usize,
    /// Files that could not be read, each with the cause.
    pub errors: Vec<String>,
    pub conversations: usize,
    /// Typed messages that had not been filed before, oldest first.
    pub messages: Vec<Message>,
    pub kept: Vec<(Project, Kept)>,
    /// The lines that announce new facts.
    pub remembered: Vec<(Project, String)>,
    pub proposals: usize,
    /// The projects whose conversations had news.
    pub projects: Vec<Project>,
}

/// Part of a file, read on another thread.
struct Slice {
    reading: Reading,
    /// One for each passage.
    work: Vec<Prepared>,
    /// The file was rewritten, so that what was read of it before no longer counts.
    starts_over: bool,
    bytes: u64,
    cursor: Cursor,
}

/// A passage, encoded and studied on the reader's thread in the hope that it is a whole conversation and no fork.
struct Prepared {
    agent: &'static str,
    name: String,
    project: Project,
    records: Vec<Record>,
    lines: Vec<Option<String>>,
    body: Vec<u8>,
    study: Option<Study>,
}

impl Prepared {
    fn new(Passage { agent, session: name, cwd, records }: Passage, here: &Project, is_start: bool) -> Self {
        let project = cwd
            .filter(|cwd| cwd.is_absolute())
            .map_or_else(|| here.clone(), |cwd| Project::find(&here.home, &cwd, None));
        let (records, lines): (Vec<_>, Vec<_>) = records.into_iter().unzip();
        let session = Session {
            agent: agent.into(),
            name: name.clone(),
            project: project.id.clone(),
            root: project.root.clone(),
            ..Session::default()
        };
        Self {
            agent,
            name,
            project,
            body: encode(&records),
            study: is_start.then(|| study(&session, &records)),
            records,
            lines,
        }
    }
}

#[derive(Default)]
struct Pass {
    report: Report,
    /// Conversations that were studied while their records were at hand, by session.
    studies: HashMap<i64, Study>,
}

/// The transcripts in and below `path`. A file that is named is taken at its word.
pub fn transcripts(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let inside = |entry: std::fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true if entry.file_name() == "node_modules" || entry.file_name() == ".git" => Vec::new(),
        true => transcripts(&entry.path()),
        false => Some(entry.path()).into_iter().filter(|path| transcript::is_transcript(path)).collect(),
    };
    std::fs::read_dir(path).into_iter().flatten().flatten().flat_map(inside).collect()
}

impl Learner<'_> {
    /// `progress` is told of the bytes to read, and then of those read so far.
    pub fn run(&self, paths: &[PathBuf], progress: &dyn Fn(u64, u64)) -> Result<Report> {
        let mut pass = Pass::default();
        let mut jobs = Vec::new();
        self.history.atomically(|| {
            for path in paths {
                match path.metadata().map(|metadata| (self.history.cursor(path), metadata)) {
                    Ok((Ok(cursor), metadata)) if cursor.stamp == stamp_of(path, &metadata) => {}
                    Ok((cursor, metadata)) if metadata.is_file() => jobs.push((path.as_path(), cursor?, metadata)),
                    Ok(_) => pass.report.errors.push(format!("{} is not a file", path.display())),
                    Err(error) => pass.report.errors.push(format!("{}: {error}", path.display())),
                }
            }
            Ok(())
        })?;
        // Oldest first, so that a turn belongs to the conversation that a fork copied it from.
        jobs.sort_by_key(|(path, _, metadata)| (metadata.created().or(metadata.modified()).ok(), *path));
        jobs.dedup_by_key(|job| job.0);
        pass.report.files = jobs.len();
        self.read_all(&jobs, &mut pass, progress)?;
        self.learn(&mut pass)?;
        pass.report.messages.sort_by_key(|message| message.sighting.at);
        Ok(pass.report)
    }

    fn read_all(
        &self,
        jobs: &[(&Path, Cursor, std::fs::Metadata)],
        pass: &mut Pass,
        progress: &dyn Fn(u64, u64),
    ) -> Result<()> {
        let total = jobs.iter().map(|(_, cursor, metadata)| metadata.len().saturating_sub(cursor.offset)).sum();
        let (here, learns_unattended) = (self.here, self.learns_unattended);
        std::thread::scope(|scope| {
            // Each reader takes every other file, so that their slices can be stored in order with little held in memory.
            let start_reader = |first: usize| {
                let (sender, receiver) = mpsc::sync_channel(8);
                scope.spawn(move || {
                    jobs.iter().skip(first).step_by(READERS).try_for_each(|(path, cursor, metadata)| {
                        slices(path, cursor.clone(), metadata, here, learns_unattended)
                            .map(Some)
                            .chain([None])
                            .try_for_each(|slice| sender.send(slice).map_err(drop))
                    })
                });
                receiver
            };
            let receivers: Vec<_> = (0..READERS.min(jobs.len())).map(start_reader).collect();
            let mut all = jobs
                .iter()
                .enumerate()
                .flat_map(|(number, job)| {
                    receivers[number % READERS].iter().map_while(move |slice| Some((job.0, slice?)))
                })
                .peekable();
            let mut done = 0;
            while all.peek().is_some() {
                let batch_end = done + BATCH_BYTES;
                self.history.atomically(|| {
                    while let Some((path, slice)) = all.next_if(|_| done < batch_end) {
                        match slice {
                            Ok(slice) => done += self.store(path, slice, pass)?,
                            Err(error) => pass.report.errors.push(format!("{}: {error:#}", path.display())),
                        }
                        progress(total, done);
                    }
                    Ok(())
                })?;
            }
            Ok(())
        })
    }

    fn store(&self, path: &Path, slice: Slice, pass: &mut Pass) -> Result<u64> {
        if slice.starts_over {
            self.history.forget_source(path)?;
        }
        pass.report.lines += slice.reading.lines;
        pass.report.broken_lines += slice.reading.broken;
        for Prepared { agent, name, project, mut records, lines, mut body, mut study } in slice.work {
            let mut is_own_turn = true;
            let mut is_own = Vec::with_capacity(lines.len());
            for line in lines {
                is_own_turn = line.map_or(Ok(is_own_turn), |line| self.history.claim_turn(&line, path))?;
                is_own.push(is_own_turn);
            }
            if is_own.contains(&false) {
                records =
                    records.into_iter().zip(is_own).filter_map(|(record, is_own)| is_own.then_some(record)).collect();
                (body, study) = (encode(&records), None);
            }
            if !records.is_empty() {
                let session = self.history.add_chunk(
                    &SessionName { agent, name: &name, project: &project },
                    path,
                    &records,
                    &body,
                )?;
                pass.studies.extend(study.filter(|_| session.revision == 1).map(|study| (session.id, study)));
            }
        }
        self.history.set_cursor(path, &slice.cursor)?;
        Ok(slice.bytes)
    }

    /// A conversation counts as studied only once all that it holds is filed, so a kill loses nothing.
    fn learn(&self, pass: &mut Pass) -> Result<()> {
        let sessions = self.history.sessions_to_study()?;
        let mut touched = BTreeMap::new();
        let mut filer = CorrectionFiler::new(self.history);
        pass.report.conversations = sessions.len();
        // Newest first: of two lessons that contradict each other, the later one is the user's mind.
        for batch in sessions.rchunks(100) {
            self.history.atomically(|| {
                for session in batch.iter().rev() {
                    let study = match pass.studies.remove(&session.id) {
                        Some(study) if session.revision == 1 => study,
                        _ => study(session, &self.history.records(session.id)?),
                    };
                    let find = || Project::find(&self.here.home, &session.root, None).with_id(&session.project);
                    let project: Project = touched.get(&session.project).cloned().unwrap_or_else(find);
                    self.file(session, &project, study, &mut filer, &mut pass.report)?;
                    touched.insert(project.id.clone(), project);
                }
                Ok(())
            })?;
        }
        for project in touched.values() {
            let ideas = proposals::from_fixes(self.history, project)?;
            pass.report.proposals += proposals::propose(self.history, project, "failure", ideas, self.mode)?.len();
            self.history.atomically(|| filing::age(self.history, project, &Rulebook::load(project), clock::now()))?;
        }
        pass.report.projects = touched.into_values().collect();
        Ok(())
    }

    fn file(
        &self,
        session: &Session,
        project: &Project,
        study: Study,
        filer: &mut CorrectionFiler,
        report: &mut Report,
    ) -> Result<()> {
        if self.mode == Mode::Apply && study.messages.iter().any(Message::is_candidate) {
            project.create()?;
        }
        let mut messages = Vec::new();
        for mut message in study.messages.into_iter().rev() {
            let is_new = !message.is_candidate() || self.history.sighted(&message.key)?.is_empty();
            let is_live = clock::now() - message.sighting.at < DAY / 24 && session.transcript.is_some();
            let is_unheard = is_new && message.is_in_dialog && message.is_candidate() && message.readings.is_empty();
            if is_live && is_unheard && self.mode == Mode::Apply {
                jobs::open(project, jobs::Subject::Said { key: message.key.clone() }, jobs::Mention::Later)?;
            }
            for reading in message.readings.iter_mut().filter(|_| is_new) {
                // Old words may add a rule, but not undo what the user has decided since.
                let authority = if is_live { Authority::User } else { Authority::Other };
                let scope = if reading.everywhere { Scope::Global } else { Scope::Private };
                let terms = Terms { scope, authority, said_at: Some(message.sighting.at) };
                let keep = |change: &mut Transaction| change.keep(reading.rule.clone(), &terms);
                let kept = Transaction::run(project, ChangeReason::Learned, self.mode, keep)?;
                if kept.fate != Fate::Overruled {
                    reading.rule = kept.source.rule.clone();
                    message.rules.push(reading.rule.id.clone());
                }
                let is_listed = report.kept.iter().any(|(_, other)| other.source.file == kept.source.file);
                report.kept.extend(
                    (matches!(kept.fate, Fate::New | Fate::Strengthened) && !is_listed)
                        .then(|| (project.clone(), kept)),
                );
            }
            messages.push((message, is_new));
        }
        for (message, is_new) in messages.into_iter().rev() {
            let rules =
                message.rules.iter().map(|rule| Some(rule.as_str())).chain(message.rules.is_empty().then_some(None));
            for rule in rules.filter(|_| message.is_candidate()) {
                filer.file(&Filing {
                    project: &project.id,
                    key: &message.key,
                    sighting: &message.sighting,
                    rule,
                    category: None,
                })?;
            }
            report.messages.extend(is_new.then_some(message));
        }
        for fact in study.facts.iter().filter(|_| self.mode == Mode::Apply) {
            // A memory file that cannot be read must not hold up the lessons.
            match twiceshy_memory::facts::keep(project, fact, twiceshy_memory::facts::Occasion::Found) {
                Ok(news) => report.remembered.extend(news.map(|line| (project.clone(), line))),
                Err(error) => report.errors.push(format!("{error:#}")),
            }
        }
        study.fixes.iter().try_for_each(|fix| self.history.add_fix(session.id, fix))?;
        self.history.save_procedures(session.id, &study.procedures, &study.skills_used)?;
        self.history.save_touches(session.id, &study.touches)?;
        self.history.save_results(session, &study.tally, &study.outcomes)
    }
}

fn slices<'a>(
    path: &'a Path,
    cursor: Cursor,
    metadata: &'a std::fs::Metadata,
    here: &'a Project,
    learns_unattended: bool,
) -> impl Iterator<Item = Result<Slice>> + 'a {
    let prepare = move |Record { at, mut entry }| {
        if let Entry::Prompt(prompt) = &mut entry
            && prompt.author == Author::Unattended
            && !prompt.text.is_empty()
            && learns_unattended
        {
            prompt.author = Author::Person;
        }
        Record { at, entry: log::for_storage(entry) }
    };
    let final_stamp = stamp_of(path, metadata);
    let (seal, state) = cursor.state.split_once(' ').unwrap_or_default();
    let goes_on = cursor.offset > 0 && seal_at(path, cursor.offset).is_ok_and(|now| now == seal);
    let mut next = Some(if goes_on { (cursor.offset, state.to_owned()) } else { (0, String::new()) });
    std::iter::from_fn(move || {
        let (offset, state) = next.take()?;
        Some(transcript::read(path, offset, &state, &prepare).and_then(|mut reading| {
            let work = reading.passages.drain(..).map(|passage| Prepared::new(passage, here, offset == 0)).collect();
            next = reading.has_more.then(|| (reading.offset, reading.state.clone()));
            let stamp = if reading.has_more { String::new() } else { final_stamp.clone() };
            let cursor = Cursor {
                offset: reading.offset,
                stamp,
                state: format!("{} {}", seal_at(path, reading.offset)?, reading.state),
            };
            Ok(Slice { starts_over: offset == 0, bytes: reading.offset.saturating_sub(offset), cursor, reading, work })
        }))
    })
}

fn stamp_of(path: &Path, metadata: &std::fs::Metadata) -> String {
    let beside = transcript::write_ahead_log(path).and_then(|log| log.metadata().ok()).filter(|log| log.len() > 0);
    [metadata].into_iter().chain(&beside).map(Cursor::stamp_of).collect()
}

/// A digest of the file's start and of the bytes before `offset`. It differs once the file has been rewritten.
fn seal_at(path: &Path, offset: u64) -> std::io::Result<String> {
    if transcript::write_ahead_log(path).is_some() {
        return Ok("rows".into());
    }
    let length = offset.min(1024);
    let (mut head, mut tail) = (vec![0; length as usize], vec![0; length as usize]);
    let mut file = File::open(path)?;
    file.read_exact(&mut head)?;
    file.seek(SeekFrom::Start(offset - length))?;
    file.read_exact(&mut tail)?;
    Ok(digest(&String::from_utf8_lossy(&[head, tail].concat())))
}
