//! What changed in the working tree during a turn, and who changed it.

use std::cell::{LazyCell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use twiceshy_core::verdict::Finding;
use twiceshy_judge::{Skip, World};

use super::baseline::Baseline;
use super::candidates::Candidates;
use super::version::{Hashes, OPENING, Version, WHOLE_LINE, line_hash};
use super::windows::Windows;
use crate::Project;
use crate::files::CLOCK_TICK;
use crate::git::{self, After, ChangedFile, Changes, Checkout};
use crate::log::Log;
use crate::revised::Texts;
use crate::secret_files::is_secret_file;

/// Who made a change, from the least blame to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// The user, another conversation or git. An edit that the hook has judged already counts as this too.
    #[default]
    Other,
    Unsure,
    Agent,
}

/// A file's versions with their authors, oldest first.
type Steps = Vec<(Version, Author)>;

pub struct TurnChanges {
    /// Empty unless the agent may have changed one of the files.
    pub changes: Changes,
    /// Git failed or took too long, so nothing is known.
    pub is_unknown: bool,
    root: PathBuf,
    histories: HashMap<String, History>,
    /// The versions of each file that the baseline has, also of those that have gone since.
    noted: HashMap<String, Steps>,
    /// For each line in `noted`, the first file that has it.
    owners_of_lines: OnceCell<HashMap<u64, String>>,
    /// The commit that the turn began at.
    first_commit: Option<String>,
    /// The new files that have the content of a file in that commit.
    copies: OnceCell<HashSet<String>>,
}

struct History {
    /// The last is the file as it is now.
    steps: Steps,
    /// Its place in `changes`.
    number: usize,
    /// The baseline shows the file as it was before the agent's calls, or shows that it was committed.
    is_start_known: bool,
    /// Git may have merged other people's commits into the file's uncommitted changes.
    may_be_merged: bool,
    /// The steps with the file's current lines, after those of the file that it is a copy of.
    lineage: OnceCell<Steps>,
}

impl TurnChanges {
    pub(crate) fn find(
        project: &Project,
        log: &Log,
        windows: &Windows,
        checkouts: Option<&[Checkout]>,
        world: &dyn World,
    ) -> Self {
        let (root, baseline) = (&project.root, Baseline::load(log));
        let found = checkouts.map(|all| Candidates::find(root, all, windows, &baseline)).unwrap_or_default();
        let others = LazyCell::new(|| Windows::of_others(log, windows.start(), world));
        let most = if found.has_foreign_changes { Author::Unsure } else { Author::Agent };
        let step = |version: Version, windows: &Windows| {
            let author = author_of(&version, root, windows, &baseline, &|| &others).min(most);
            (version, author)
        };
        // The file clock is too coarse to show that a noted version is older than the call that it was noted for.
        let noted_step = |version: &Version| {
            let earlier = if version.is_late { windows.clone() } else { windows.before_the_call_at(version.at) };
            step(version.clone(), &earlier)
        };
        let steps_of = |versions: &Vec<Version>| versions.iter().map(noted_step).collect();
        let noted: HashMap<String, Steps> =
            baseline.versions.iter().map(|(name, versions)| (name.clone(), steps_of(versions))).collect();

        let (mut files, mut histories) = (Vec::new(), HashMap::new());
        for mut file in found.files {
            let Some(mut now) = Version::now(root, &file.name) else { continue };
            let mut steps = noted.get(&file.name).cloned().unwrap_or_default();
            let may_be_merged = found.has_foreign_commits && steps.iter().any(|step| step.1 == Author::Other);
            if let Some(time) = found.left_behind.get(&file.name) {
                // A version that was noted says more than the time of the commit does.
                let by_time = windows.strongest(time.clone()).min(most);
                let author = steps.last().map_or(by_time, |step| step.1);
                steps.push((Version { stamp: Some([0; 3]), ..now }, author));
            } else {
                if now.stamp.is_none() {
                    file.after = After::Deleted;
                }
                if now.times.latest_change() < windows.start() || now.stamp.is_none() && file.before.is_none() {
                    continue;
                }
                if steps.last().is_none_or(|(last, _)| last.stamp != now.stamp) {
                    if !steps.is_empty() {
                        now.content = Changes::text_on_disk(root, &file.name).ok().map(|text| Hashes::of(&text));
                    }
                    steps.push(step(now, windows));
                }
            }
            let is_start_known = is_start_known(&baseline, &steps[0]);
            let history =
                History { steps, number: files.len(), is_start_known, may_be_merged, lineage: OnceCell::new() };
            histories.insert(file.name.clone(), history);
            files.push(file);
        }
        // Other people's files stay in the list, since a line that came from one of them has only moved.
        if histories.values().all(|history| history.author() == Author::Other) {
            (files, histories) = Default::default();
        }
        Self {
            changes: Changes::new(root, files),
            is_unknown: checkouts.is_none(),
            root: root.clone(),
            histories,
            noted,
            owners_of_lines: OnceCell::new(),
            first_commit: baseline.looks.first().and_then(|look| look.head.clone()),
            copies: OnceCell::new(),
        }
    }

    /// The files that the agent's calls have changed unseen, whoever changed them afterwards.
    pub(crate) fn files_of_the_agent(&self) -> impl Iterator<Item = &str> {
        let is_own = |name: &&str| self.histories[*name].authors_since_the_start().contains(&Author::Agent);
        self.changes.files.iter().map(|file| file.name.as_str()).filter(is_own)
    }

    /// The file's committed text and its text now, with the lines in which the agent's scripts had no certain part.
    pub(super) fn texts(&self, name: &str) -> Result<Texts, Skip> {
        let history = &self.histories[name];
        let file = &self.changes.files[history.number];
        if file.renamed_from.as_deref().is_some_and(is_secret_file) {
            return Err(Skip::Unreadable);
        }
        let mut texts = Texts::of(&self.changes, file)?;
        let numbers = |side: &Option<String>, is_foreign: &dyn Fn(&str) -> bool| {
            let lines = side.as_deref().unwrap_or_default().lines().enumerate();
            lines.filter(|(_, line)| is_foreign(line)).map(|(at, _)| at).collect()
        };
        let is_foreign = |line: &str| !history.is_start_known || self.author_of_line(history, line) != Author::Agent;
        let is_shared = !history.is_start_known || history.is_shared();
        texts.foreign_after = numbers(&texts.after, &is_foreign);
        texts.foreign_before = numbers(&texts.before, &|_| is_shared);
        Ok(texts)
    }

    /// Who changed the file with this path in the project.
    pub fn author_of_file(&self, name: &str) -> Author {
        self.histories.get(name).map_or(Author::Other, History::author)
    }

    /// Whether the file existed before the agent's calls, if only as an untracked file.
    pub fn was_there(&self, name: &str) -> bool {
        let first = self.histories.get(name).and_then(|history| history.steps.first());
        first.is_some_and(|(version, author)| version.stamp.is_some() && *author == Author::Other)
    }

    /// Who brought about what a rule found in `changes`. If the finding `is_about_content` and names no line, as when
    /// a test is removed, then anybody who changed the file may have caused it.
    pub fn author_of(&self, finding: &Finding, is_about_content: bool) -> Author {
        let Some(history) = finding.path.as_ref().and_then(|name| self.histories.get(name)) else {
            return Author::Other;
        };
        let author = match (history.author(), &finding.place) {
            (Author::Other, _) => Author::Other,
            (_, Some(place)) => self.author_of_line(history, &place.source),
            (author, None) if history.may_be_merged || is_about_content && history.is_shared() => {
                author.min(Author::Unsure)
            }
            (author, None) => author,
        };
        if history.is_start_known { author } else { author.min(Author::Unsure) }
    }

    /// The author of the last version that added such a line.
    fn author_of_line(&self, history: &History, line: &str) -> Author {
        let steps = history.lineage.get_or_init(|| self.lineage(history));
        let hash = line_hash(line);
        // A finding about a blank line is about the change as a whole.
        if steps.last().is_none_or(|(now, _)| now.count(hash, WHOLE_LINE).unwrap_or(0) == 0) {
            return if history.is_shared() { history.author().min(Author::Unsure) } else { history.author() };
        }
        for pair in steps.windows(2).rev() {
            let [(earlier, _), (later, author)] = pair else { continue };
            let has_more = |mask| Some(later.count(hash, mask)? > earlier.count(hash, mask)?);
            match (has_more(WHOLE_LINE), has_more(OPENING)) {
                (Some(false), _) => {}
                (Some(true), Some(true)) => return *author,
                // It may be a line that was there, reworded.
                _ => return history.author().min(Author::Unsure),
            }
        }
        steps[0].1
    }

    fn lineage(&self, history: &History) -> Steps {
        let file = &self.changes.files[history.number];
        let mut steps = history.steps.clone();
        let (Some((now, _)), Ok(text)) = (steps.last_mut(), self.changes.text_after(file)) else { return steps };
        now.content = Some(Hashes::of(&text));
        if file.before.is_some() && file.renamed_from.is_none() {
            return steps;
        }
        if let Some(origin) = self.origin(&steps[0].0) {
            return [origin.as_slice(), &steps].concat();
        }
        if self.is_copy_of_a_committed_file(file) {
            steps.iter_mut().for_each(|(_, author)| *author = Author::Other);
        }
        steps
    }

    /// The other uncommitted file that has at least half the lines of this new one.
    fn origin(&self, new: &Version) -> Option<&Steps> {
        let owners = self.owners_of_lines.get_or_init(|| {
            let mut files: Vec<(&String, &Steps)> = self.noted.iter().collect();
            files.sort_by_key(|(name, steps)| (steps[0].1, *name));
            let mut owners = HashMap::new();
            for (name, steps) in files {
                for &line in steps.iter().filter_map(|(version, _)| version.content.as_ref()).flat_map(|own| &own.lines)
                {
                    owners.entry(line).or_insert_with(|| name.clone());
                }
            }
            owners
        });
        let lines = &new.content.as_ref()?.lines;
        let mut shared: HashMap<&String, usize> = HashMap::new();
        for name in lines.iter().filter_map(|line| owners.get(line)).filter(|name| **name != new.name) {
            *shared.entry(name).or_default() += 1;
        }
        let (name, count) = shared.into_iter().max_by_key(|&(name, count)| (count, name))?;
        (2 * count >= lines.len()).then(|| &self.noted[name])
    }

    fn is_copy_of_a_committed_file(&self, file: &ChangedFile) -> bool {
        let Some(commit) = &self.first_commit else { return false };
        let copies = self.copies.get_or_init(|| git::copies(&self.root, commit, &self.new_files()));
        copies.contains(&file.name)
    }

    fn new_files(&self) -> Vec<&str> {
        let is_new = |file: &&ChangedFile| file.before.is_none() && file.after == After::WorkingTree;
        let names = self.changes.files.iter().filter(is_new).map(|file| file.name.as_str());
        names.filter(|name| self.author_of_file(name) != Author::Other).collect()
    }
}

impl History {
    /// A file is the agent's if the agent was the last to change it. If somebody else has changed it since, putting it
    /// right could destroy their work.
    fn author(&self) -> Author {
        let authors = self.authors_since_the_start();
        let Some(&last) = authors.last() else { return Author::Other };
        last.max(authors.iter().copied().max().unwrap_or(last).min(Author::Unsure))
    }

    fn is_shared(&self) -> bool {
        self.authors_since_the_start().iter().any(|author| *author != Author::Agent)
    }

    /// The authors of the changes that stand. A change that gives an earlier text back undoes those in between.
    fn authors_since_the_start(&self) -> Vec<Author> {
        let mut standing: Vec<&(Version, Author)> = Vec::new();
        for step in &self.steps {
            match standing.iter().position(|(earlier, _)| earlier.is_same_as(&step.0)) {
                Some(place) => standing.truncate(place + 1),
                None => standing.push(step),
            }
        }
        standing.into_iter().map(|(_, author)| *author).collect()
    }
}

fn author_of<'a>(
    version: &Version,
    root: &Path,
    own: &Windows,
    baseline: &Baseline,
    others: &dyn Fn() -> &'a Windows,
) -> Author {
    let (path, times) = (root.join(&version.name), version.times);
    let changed = times.changed..=times.changed + times.rounding;
    let mut author = own.author(&path, changed.clone());
    let call_start = own.start_of_call_at(times.changed).unwrap_or(own.start());
    let was_looked_for = baseline.has_look_for(call_start, times.latest_change());
    if version.stamp.is_none() {
        // The folder's time only says that the file had gone by then.
        let so_far = own.start()..=*changed.end();
        author = match own.naming(&path, so_far.clone()) {
            Some(Author::Other) => Author::Other,
            _ if author == Author::Agent && was_looked_for => Author::Agent,
            named => own.strongest(so_far).max(named.unwrap_or_default()).min(Author::Unsure),
        };
    } else if own.author(&path, times.written..=times.written + times.rounding) != Author::Agent {
        // It was renamed or given another mode, and its text is older.
        author = author.min(Author::Unsure);
    }
    if author == Author::Other || others().naming(&path, changed.clone()).is_some() {
        return Author::Other;
    }
    let is_shared = others().author(&path, changed) != Author::Other
        || others().naming(&path, call_start - CLOCK_TICK..=times.changed).is_some();
    // Looks stop after a slow one. With no rule about files there are none at all, and the times alone decide.
    let was_missed = version.is_late || !was_looked_for && !baseline.looks.is_empty();
    if is_shared || was_missed { Author::Unsure } else { author }
}

/// Whether the first version is from before the agent's calls, or a look before it would have listed the file.
fn is_start_known(baseline: &Baseline, (first, author): &(Version, Author)) -> bool {
    let look = baseline.looks.iter().rfind(|look| look.at <= first.times.latest_change());
    *author == Author::Other
        || look.is_some_and(|look| !look.unlisted.iter().any(|prefix| first.name.starts_with(prefix)))
}
