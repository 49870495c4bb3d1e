//! The pass that brings logs and transcripts into the history, and learns from the conversations that are new.

mod folders;
mod keeper;
mod proposing;
mod reader;
mod threads;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::correction::Correction;
use twiceshy_core::record::Record;
use twiceshy_core::rule::Scope;
use twiceshy_core::{DAY, Millis, Mode};
use twiceshy_memory::facts::{self, Occasion};
use twiceshy_reports::marks;
use twiceshy_rules::Rulebook;
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms};
use twiceshy_store::history::{Excerpt, History, Session, SessionName, encode};
use twiceshy_store::log::Log;
use twiceshy_store::{Project, clock};

use self::keeper::Keeper;
use self::proposing::Proposer;
use self::reader::{ChangedFile, FilePart, PreparedPassage, Setting, stamp_of};
use crate::filing::{self, CorrectionFiler, Filing};
use crate::proposals::{self, ProposalOrigin};
use crate::read::Depth;
use crate::study::{Message, Study, study};
use crate::{coach, jobs};

pub use folders::{is_shared, transcripts_of};
pub use reader::{may_be_transcript, transcripts};

/// A database transaction ends after this much input, because other writers wait for it and a kill loses its work.
const BATCH_BYTES: u64 = 64 << 20;
const BATCH_CONVERSATIONS: usize = 100;
/// A message this recent belongs to a conversation that may still be going on.
const LIVE_FOR: Millis = DAY / 24;

pub struct Learner<'a> {
    pub history: &'a History,
    /// The project of a conversation that names no folder.
    pub here: &'a Project,
    /// Whether the prompts of an unattended run count as the user's own words.
    pub learns_unattended: bool,
    /// Nothing is put in force, not even from a conversation that a hook has seen.
    pub only_proposes: bool,
    /// For conversations that no hook has seen.
    pub depth: Depth,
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
    /// The projects that have new or longer conversations.
    pub projects: Vec<Project>,
    /// What a model would get to read of those conversations, by session and revision.
    pub excerpts: HashMap<(i64, i64), Vec<Excerpt>>,
}

#[derive(Default)]
struct Pass {
    report: Report,
    /// Conversations that were studied while their records were at hand, by session.
    studies: HashMap<i64, Study>,
    keeper: Keeper,
    proposer: Proposer,
    /// The transcripts that a hook has named.
    live_transcripts: HashSet<PathBuf>,
}

impl Learner<'_> {
    /// `progress` is called with the number of bytes to read, and the number read so far.
    pub fn run(&self, paths: &[PathBuf], progress: &dyn Fn(u64, u64)) -> Result<Report> {
        let live_transcripts = if self.only_proposes { HashSet::new() } else { paths.iter().cloned().collect() };
        let mut pass = Pass { live_transcripts, ..Pass::default() };
        let files = self.history.atomically(|| self.changed_files(paths, &mut pass.report.errors))?;
        pass.report.files = files.len();
        self.read_all(&files, &mut pass, progress)?;
        self.learn(&mut pass)?;
        pass.report.messages.sort_by_key(|message| message.sighting.at);
        Ok(pass.report)
    }

    fn changed_files<'p>(&self, paths: &'p [PathBuf], errors: &mut Vec<String>) -> Result<Vec<ChangedFile<'p>>> {
        let mut files = Vec::new();
        for path in paths {
            let metadata = match twiceshy_agents::transcript::stored_at(path).metadata() {
                Ok(metadata) => metadata,
                Err(error) => {
                    errors.push(format!("{}: {error}", path.display()));
                    continue;
                }
            };
            match self.history.cursor(path) {
                Ok(cursor) if cursor.stamp == stamp_of(path, &metadata) => {}
                cursor if metadata.is_file() => files.push(ChangedFile { path, cursor: cursor?, metadata }),
                _ => errors.push(format!("{} is not a file", path.display())),
            }
        }
        // Oldest first, so that a turn that a fork copied is credited to the original conversation.
        files.sort_by_key(|file| (file.metadata.created().or(file.metadata.modified()).ok(), file.path));
        files.dedup_by_key(|file| file.path);
        Ok(files)
    }

    /// Reads the files on other threads, and stores their parts in order on this one.
    fn read_all(&self, files: &[ChangedFile], pass: &mut Pass, progress: &dyn Fn(u64, u64)) -> Result<()> {
        let total = files.iter().map(|file| file.metadata.len().saturating_sub(file.cursor.offset)).sum();
        let setting =
            Setting { here: self.here, learns_unattended: self.learns_unattended, depth: self.depth, mode: self.mode };
        std::thread::scope(|scope| {
            let parts = threads::read_in_order(scope, files, setting);
            let mut parts = parts.peekable();
            let mut done = 0;
            while parts.peek().is_some() {
                let batch_end = done + BATCH_BYTES;
                self.history.atomically(|| {
                    while done < batch_end
                        && let Some((path, part)) = parts.next()
                    {
                        match part {
                            Ok(part) => done += self.store(path, part, pass)?,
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

    /// Returns the part's size in bytes.
    fn store(&self, path: &Path, part: FilePart, pass: &mut Pass) -> Result<u64> {
        if part.starts_over {
            self.history.forget_source(path)?;
        }
        pass.report.lines += part.lines;
        pass.report.broken_lines += part.broken_lines;
        let mut origin = None;
        for mut passage in part.passages {
            origin = self.drop_copied_turns(path, &mut passage)?.or(origin);
            if let Some(origin) = &origin {
                self.history.mark_fork(&passage.session_name, origin)?;
            }
            if passage.records.is_empty() {
                continue;
            }
            let name = SessionName { agent: passage.agent, name: &passage.session_name, project: &passage.project };
            let session = self.history.add_chunk(&name, path, &passage.records, &passage.encoded)?;
            if session.revision == 1
                && let Some(study) = passage.study
            {
                pass.studies.insert(session.id, study);
            }
        }
        self.history.set_cursor(path, &part.cursor)?;
        Ok(part.bytes)
    }

    /// A forked conversation starts with a copy of another's turns. They are dropped, so that no lesson counts twice.
    /// Returns the conversation that they were copied from.
    fn drop_copied_turns(&self, path: &Path, passage: &mut PreparedPassage) -> Result<Option<String>> {
        let count = passage.records.len();
        let mut original: Vec<Record> = Vec::with_capacity(count);
        let (mut is_original, mut origin) = (true, None);
        for (record, turn_id) in passage.records.drain(..).zip(passage.turn_ids.drain(..)) {
            if let Some(turn_id) = turn_id {
                is_original = self.history.claim_turn(&turn_id, path)?;
                if !is_original && origin.is_none() {
                    origin = self.history.owner_of_turn(&turn_id)?;
                }
            }
            if is_original {
                original.push(record);
            }
        }
        if original.len() < count {
            passage.encoded = encode(&original);
            passage.study = None;
        }
        passage.records = original;
        Ok(origin)
    }

    /// A conversation counts as studied only once all that it holds is filed, so a kill loses nothing.
    fn learn(&self, pass: &mut Pass) -> Result<()> {
        let sessions = self.history.sessions_to_study()?;
        // A lesson is noted as taught in its own conversation's checkout.
        let (mut touched, mut checkouts) = (BTreeMap::new(), BTreeMap::new());
        let mut filer = CorrectionFiler::new(self.history);
        pass.report.conversations = sessions.len();
        // Newest first, because the later of two contradicting lessons is the one that the user wants.
        for batch in sessions.rchunks(BATCH_CONVERSATIONS) {
            self.history.atomically(|| {
                for session in batch.iter().rev() {
                    let find = || self.here.other_once_at(&session.project, &session.root);
                    let project: Project =
                        checkouts.entry((&session.project, &session.root)).or_insert_with(find).clone();
                    let study = match pass.studies.remove(&session.id) {
                        Some(study) if session.revision == 1 => study,
                        _ => {
                            let depth = if was_hooked(&project, session) { Depth::Thorough } else { self.depth };
                            study(session, &self.history.records(session.id)?, depth)
                        }
                    };
                    self.file(session, &project, study, &mut filer, pass)?;
                    touched.insert(project.id.clone(), project);
                }
                Ok(())
            })?;
        }
        // A dry run shows no scores, and works on a copy.
        if self.mode == Mode::Apply {
            marks::recount(self.history)?;
        }
        for project in touched.values() {
            let ideas = coach::from_fixes(self.history, project)?;
            pass.report.proposals +=
                proposals::propose(self.history, project, ProposalOrigin::Failure, ideas, self.mode)?.len();
            self.history.atomically(|| {
                filing::retire_corrections(self.history, project, &Rulebook::load(project), clock::now())
            })?;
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
        Pass { report, keeper, proposer, live_transcripts, .. }: &mut Pass,
    ) -> Result<()> {
        if self.mode == Mode::Apply && study.messages.iter().any(Message::is_candidate) {
            project.create()?;
        }
        // An old conversation only proposes, also if the pass that read it was killed and this one takes it up.
        let is_hooked = was_hooked(project, session)
            || !live_transcripts.is_empty()
                && self.history.sources_of(session.id)?.iter().any(|source| live_transcripts.contains(source));
        let acts = is_hooked && !self.only_proposes;
        // Rules are made newest first, so that the later lesson wins. Corrections are then filed in the order of time.
        let mut newest_first = Vec::new();
        for mut message in study.messages.into_iter().rev() {
            let is_new = !message.is_candidate() || self.history.sighted(&message.key)?.is_empty();
            if is_new && acts {
                self.make_rules(session, project, &mut message, keeper, report)?;
            } else if is_new {
                proposer.find_rules(project, &mut message);
            }
            newest_first.push((message, is_new));
        }
        for (message, is_new) in newest_first.into_iter().rev() {
            if message.is_candidate() {
                let correction = file_correction(filer, project, &message)?;
                if is_new && (is_hooked || correction.recurrence == 1) {
                    self.history.set_from_history(correction.id, !is_hooked)?;
                }
                if is_new && !acts {
                    report.proposals += proposing::propose(self.history, project, &message, correction.id)?;
                }
            }
            if is_new {
                report.messages.push(message);
            }
        }
        if self.only_proposes {
            report.excerpts.insert((session.id, session.revision), study.excerpts);
        }
        if acts && self.mode == Mode::Apply {
            for fact in &study.facts {
                // A memory file that cannot be read must not hold up the lessons.
                match facts::keep(project, fact, Occasion::Found) {
                    Ok(Some(line)) => report.remembered.push((project.clone(), line)),
                    Ok(None) => {}
                    Err(error) => report.errors.push(format!("{error:#}")),
                }
            }
        }
        for fix in &study.fixes {
            self.history.add_fix(session.id, fix)?;
        }
        self.history.save_procedures(session.id, &study.procedures, &study.skills_used)?;
        self.history.save_touches(session.id, &crate::study::touches::settle(project, study.touches))?;
        self.history.save_results(session, &study.marks.settle(self.history)?.tally, &study.outcomes)
    }

    /// Stores the rules that the grammar reads in a new message, or opens a job if a model has to read it.
    fn make_rules(
        &self,
        session: &Session,
        project: &Project,
        message: &mut Message,
        keeper: &mut Keeper,
        report: &mut Report,
    ) -> Result<()> {
        let is_live = clock::now() - message.sighting.at < LIVE_FOR && session.transcript.is_some();
        let hook_missed_it = message.is_in_dialog && message.is_candidate() && message.parsed_rules.is_empty();
        if is_live && hook_missed_it && self.mode == Mode::Apply {
            jobs::open(
                project,
                jobs::Subject::Draft(jobs::draft::Words::Said { key: message.key.clone() }),
                jobs::Mention::Later,
            )?;
        }
        // An old message may add a rule, but must not undo what the user has decided since.
        let authority = if is_live { Authority::User } else { Authority::Other };
        for parsed in &mut message.parsed_rules {
            let scope = if parsed.everywhere { Scope::Global } else { Scope::Private };
            let terms = Terms { scope, authority, said_at: Some(message.sighting.at) };
            let kept = keeper.keep(project, &parsed.rule, &terms, self.mode)?;
            if kept.fate != Fate::Overruled {
                parsed.rule = kept.source.rule.clone();
                message.rule_ids.push(parsed.rule.id.clone());
            }
            let is_reported = report.kept.iter().any(|(_, other)| other.source.file == kept.source.file);
            if matches!(kept.fate, Fate::New | Fate::Strengthened) && !is_reported {
                report.kept.push((project.clone(), kept));
            }
        }
        Ok(())
    }
}

/// Whether a hook has logged the conversation, which it does only while the user is in it.
fn was_hooked(project: &Project, session: &Session) -> bool {
    session.agent.parse().is_ok_and(|agent| Log::new(project, agent, &session.name).companion("jsonl").exists())
}

/// Files the message once for each rule that was made from it, or once with no rule. Returns the last correction.
fn file_correction(filer: &mut CorrectionFiler, project: &Project, message: &Message) -> Result<Correction> {
    let filing =
        Filing { project: &project.id, key: &message.key, sighting: &message.sighting, rule: None, category: None };
    let Some((last, others)) = message.rule_ids.split_last() else {
        return filer.file_as(&filing, message.is_plain_lesson);
    };
    for id in others {
        filer.file(&Filing { rule: Some(id), ..filing })?;
    }
    filer.file(&Filing { rule: Some(last), ..filing })
}
