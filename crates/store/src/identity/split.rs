//! Has what was taught in a checkout follow it, when it leaves a project and becomes one of its own.
//!
//! The register notes the departure together with the checkout's new project, and keeps it until all has followed. Each
//! step does nothing if it has been done, so after a kill they are simply taken again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record};

use super::marks::Marks;
use super::merge::{forget_search_index, journal_of, save_journal, shift, with_stem};
use super::moves::without_symlinks;
use super::recognise::Newcomer;
use super::register::{Register, Seen};
use super::taught::{self, Claim, Taught, Teaching};
use crate::history::History;
use crate::{InProject, Project, files, scrub};

/// What a checkout was in the project that it has left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Departure {
    from: String,
    /// Each name under which its lessons were noted.
    marks: Vec<String>,
    /// Each path that it had.
    paths: Vec<PathBuf>,
    /// Earlier conversations at those paths were another checkout's.
    since: Millis,
}

pub struct Split {
    pub old: Project,
    pub new: Project,
    departure: Departure,
}

impl Register {
    /// The newcomer as it was in another project than `id`, if it is that clone with a new remote.
    pub(super) fn left_by(&self, newcomer: &Newcomer, id: &str) -> Option<&Seen> {
        let is_elsewhere = |seen: &&Seen| seen.until.is_none() && seen.project != id && seen.is_on_trial();
        self.checkouts.iter().filter(is_elsewhere).find(|seen| newcomer.has_grown_out_of(seen))
    }

    pub(super) fn departure_of(&self, seen: &Seen) -> Departure {
        let earlier =
            |later: &&Seen| self.of(&seen.project).rfind(|old| old.moved_to.as_ref() == Some(&later.marks.path));
        let places: Vec<&Seen> = std::iter::successors(Some(seen), earlier).take(self.checkouts.len()).collect();
        // An entry for an earlier path has a serial only if the checkout was copied from there.
        let named = places.iter().filter(|place| place.marks.serial.is_some() || seen.marks.serial.is_none());
        Departure {
            from: seen.project.clone(),
            marks: named.map(|place| taught::mark(place.marks.serial.as_deref(), &place.marks.path)).collect(),
            paths: places.iter().map(|place| place.marks.path.clone()).collect(),
            since: seen.joined.unwrap_or_default(),
        }
    }
}

impl Project {
    /// The splits that are not complete. It first records this checkout, and this project's others, if they have left.
    pub fn splits(&self) -> Vec<Split> {
        let (home, register) = (&self.home, Register::load(&self.home));
        let is_repointed = |seen: &&Seen| {
            seen.until.is_none() && seen.is_on_trial() && Marks::read(&seen.marks.path).origin() != seen.marks.origin()
        };
        let others = register.of(&self.id).filter(is_repointed).map(|seen| Self::find(home, &seen.marks.path, None));
        let mut has_recorded = false;
        for checkout in others.chain([self.clone()]).filter(|checkout| checkout.unrecorded.is_some()) {
            if register.left_by(&Newcomer::at(checkout.main_checkout()), &checkout.id).is_some() {
                has_recorded |= checkout.settled().unrecorded.is_none();
            }
        }
        let register = if has_recorded { Register::load(home) } else { register };
        let split = |seen: &Seen| {
            let departure = seen.departure.clone().filter(|departure| super::is_id(&departure.from))?;
            let new = Self::known(home, &seen.project, &seen.marks.path);
            Some(Split { old: new.with_id(&departure.from), new, departure })
        };
        register.checkouts.iter().filter_map(split).collect()
    }

    /// The split that `separate` would begin.
    pub fn split_to_come(&self) -> Option<Split> {
        let (register, path) = (Register::load(&self.home), super::storable(self.main_checkout()));
        let seen = register.of(&self.id).rfind(|seen| seen.until.is_none() && seen.marks.path == path)?;
        Some(Split { old: self.clone(), new: self.on_its_own(), departure: register.departure_of(seen) })
    }
}

impl Split {
    pub fn claims(&self) -> Result<impl Fn(Taught) -> Option<Claim> + use<>> {
        // The two may have been merged again.
        self.old.claims_of(if self.old.id == self.new.id { &[] } else { &self.departure.marks })
    }

    /// The old project's rule files that were taught in the checkout.
    pub fn rules(&self) -> Result<Vec<(PathBuf, Claim)>> {
        let claim_to = self.claims()?;
        let claimed = |file: PathBuf| claim_to(Taught::Rule(&file)).map(|claim| (file, claim));
        Ok(files::entries(&self.old.path(InProject::Rules)).into_iter().filter_map(claimed).collect())
    }

    /// Each rule takes its lines of the journal along, which tell its typed words and undo it. The caller holds the
    /// rules' lock. Returns how many are new to the new project.
    pub fn move_rules(&self) -> Result<usize> {
        let (rules, mut added) = (self.rules()?, 0);
        if rules.is_empty() {
            return Ok(0);
        }
        self.new.create_folder(InProject::Rules)?;
        let (mut old_journal, mut new_journal) = (journal_of(&self.old)?, journal_of(&self.new)?);
        let mut copies = Vec::new();
        for (file, _) in &rules {
            let bytes = fs::read(file)?;
            let Some(copy) = self.place_for(file, &bytes) else { continue };
            for mut line in old_journal.iter().filter(|line| is_about(line, file)).cloned() {
                line["file"] = copy.to_string_lossy().into();
                line["rule"] = copy.file_stem().unwrap_or_default().to_string_lossy().into();
                if !new_journal.contains(&line) {
                    new_journal.push(line);
                }
            }
            copies.push((copy, bytes));
        }
        save_journal(&self.new, &new_journal)?;
        for (copy, bytes) in copies {
            self.new.note_taught(Taught::Rule(&copy), Teaching::First)?;
            files::replace(&copy, &bytes)?;
            added += 1;
        }
        let leaving: Vec<&PathBuf> = rules.iter().filter(|own| own.1 == Claim::Sole).map(|own| &own.0).collect();
        self.restore_replaced(&leaving, &mut old_journal)?;
        leaving.iter().try_for_each(fs::remove_file)?;
        old_journal.retain(|line| !leaving.iter().any(|file| is_about(line, file)));
        save_journal(&self.old, &old_journal)?;
        scrub::drop_indexes(&self.old)?;
        Ok(added)
    }

    /// Its own name, or that with a number if a different rule has it. `None` if the rule is there already.
    fn place_for(&self, file: &Path, bytes: &[u8]) -> Option<PathBuf> {
        let wanted = self.new.path(InProject::Rules).join(file.file_name()?);
        let id = file.file_stem()?.to_string_lossy();
        let numbered = (2..).map(|number| with_stem(&wanted, &format!("{id}-{number}")));
        let mut places = std::iter::once(wanted.clone()).chain(numbered);
        places.find(|place| fs::read(place).ok().is_none_or(|there| there == bytes)).filter(|place| !place.exists())
    }

    /// A lesson that leaves may have switched off a rule that it contradicts. That one holds again.
    fn restore_replaced(&self, leaving: &[&PathBuf], journal: &mut Vec<Value>) -> Result<()> {
        let is_leaving = |line: &Value| leaving.iter().any(|file| is_about(line, file));
        let operations: Vec<Value> =
            journal.iter().filter(|line| is_leaving(line)).map(|line| line["operation"]["id"].clone()).collect();
        for position in (0..journal.len()).rev() {
            let line = &journal[position];
            let (Some(file), Some(before)) = (line["file"].as_str().map(Path::new), line["before"].as_str()) else {
                continue;
            };
            let is_by_a_leaver = line["operation"].is_object() && operations.contains(&line["operation"]["id"]);
            let stays = file.starts_with(self.old.path(InProject::Rules)) && !is_leaving(line);
            if is_by_a_leaver && stays && fs::read_to_string(file).is_ok_and(|text| line["after"] == text) {
                files::replace(file, before.as_bytes())?;
                journal.remove(position);
            }
        }
        Ok(())
    }

    /// Moves the conversations that were held in the checkout, and ends the split. The caller holds the learner's lock.
    pub fn move_conversations(&self) -> Result<()> {
        let home = &self.new.home;
        let logs = if self.old.id == self.new.id { Vec::new() } else { self.logs() };
        if History::exists(home) {
            let history = History::open(home)?;
            history.atomically(|| {
                let rows = history.rows_from(&self.old.id, self.departure.since, |root| self.was_at(root))?;
                history.move_rows(&rows, &self.old.id, &self.new.id)?;
                logs.iter().try_for_each(|(from, to)| history.rename_source(from, to))
            })?;
        }
        if !logs.is_empty() {
            self.new.create()?;
        }
        logs.iter().try_for_each(|(from, to)| shift(home, from, to))?;
        forget_search_index(home)?;
        let end = |register: &mut Register| {
            let own = register.checkouts.iter_mut().filter(|seen| seen.departure.as_ref() == Some(&self.departure));
            own.for_each(|seen| seen.departure = None);
            Ok(())
        };
        Register::change(home, end).map(drop)
    }

    /// Each file of the checkout's conversations, and where it goes. A log comes after the files that belong to it.
    fn logs(&self) -> Vec<(PathBuf, PathBuf)> {
        let (all, mut moves) = (files::entries(&self.old.path(InProject::Logs)), Vec::new());
        let target = |file: &Path| self.new.path(InProject::Logs).join(file.file_name().unwrap_or_default());
        let is_log = |file: &&PathBuf| file.extension().is_some_and(|extension| extension == "jsonl");
        for log in all.iter().filter(is_log).filter(|log| self.was_written_here(log)) {
            if target(log).exists() {
                // The conversation has gone on in the new project.
                let stem = log.file_stem().unwrap_or_default().to_string_lossy();
                moves.push((log.clone(), with_stem(&target(log), &format!("{stem}~{}", self.old.id))));
                continue;
            }
            let companions = all.iter().filter(|file| *file != log && file.file_stem() == log.file_stem());
            moves.extend(companions.chain([log]).map(|file| (file.clone(), target(file))));
        }
        moves
    }

    fn was_written_here(&self, log: &Path) -> bool {
        let first = File::open(log).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
        match first.and_then(|line| serde_json::from_str(&line).ok()) {
            Some(Record { at, entry: Entry::Header { root, .. } }) => at >= self.departure.since && self.was_at(&root),
            _ => false,
        }
    }

    fn was_at(&self, root: &Path) -> bool {
        let real = without_symlinks(root);
        self.departure.paths.iter().any(|path| path == root || Some(path) == real.as_ref())
    }
}

fn is_about(line: &Value, file: &Path) -> bool {
    line["file"].as_str().is_some_and(|own| Path::new(own) == file)
}
