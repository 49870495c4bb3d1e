//! When a conversation's calls ran. A call's *window* is the time from its start to its result.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;

use memchr::memmem;
use twiceshy_core::Millis;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_judge::World;

use super::baseline::Baseline;
use super::reach::Reach;
use super::turn_changes::Author;
use crate::files::{CLOCK_TICK, Times};
use crate::log::{self, Log};

/// Of a longer turn, only the end is read.
const MAX_TURN_BYTES: usize = 16 << 20;
/// How much of another conversation's log is read.
const MAX_OTHER_BYTES: usize = 1 << 20;

struct Window {
    id: String,
    start: Millis,
    /// Later than `start` if the call is known to have waited for permission.
    real_start: Millis,
    end: Millis,
    reach: Reach,
}

/// In the order of their starts.
#[derive(Clone)]
pub(crate) struct Windows {
    all: Rc<[Window]>,
    /// How many of them count.
    count: usize,
}

impl Windows {
    /// `None` if no call of the turn can have changed a file unseen.
    pub(crate) fn of_this_turn(log: &Log, world: &dyn World) -> Option<Self> {
        let records = read_end(&log.companion("jsonl"), MAX_TURN_BYTES, |bytes| {
            // Inside a string the quotes would be escaped, so only a record's own fields are found.
            let turn = &bytes[memmem::rfind(bytes, br#""kind":"prompt""#).unwrap_or(0)..];
            let has = |field: &str| memmem::find(turn, field.as_bytes()).is_some();
            if has(r#""op":"shell""#) || has(r#""tool":"mcp"#) { log::parse(turn) } else { Vec::new() }
        });
        let (mut windows, real_starts) = (Self::of(&records, 0, world), Baseline::real_starts(log));
        for window in &mut windows {
            window.real_start = real_starts.get(&window.id).map_or(window.start, |&at| at.max(window.start));
        }
        let windows = Self::new(windows);
        windows.all.iter().any(|window| window.reach.strongest() != Author::Other).then_some(windows)
    }

    /// The calls of the project's other conversations in this checkout that ran after `since`.
    pub(super) fn of_others(log: &Log, since: Millis, world: &dyn World) -> Self {
        let own = log.companion("jsonl");
        let mut windows = Vec::new();
        for entry in own.parent().and_then(|logs| fs::read_dir(logs).ok()).into_iter().flatten().flatten() {
            let path = entry.path();
            // A call that is still running was logged before `since`, and calls seldom take ten minutes.
            let is_recent = || Times::at(&path).is_some_and(|times| times.latest_change() > since - 600_000);
            if path != own && path.extension() == own.extension() && is_recent() {
                windows.extend(Self::of(&read_end(&path, MAX_OTHER_BYTES, log::parse), since, world));
            }
        }
        windows.sort_by_key(|window| window.start);
        Self::new(windows)
    }

    fn new(windows: Vec<Window>) -> Self {
        Self { count: windows.len(), all: windows.into() }
    }

    /// Without the call that had just been logged at this moment, and without later ones.
    pub(super) fn before_the_call_at(&self, at: Millis) -> Self {
        Self { count: self.all.partition_point(|window| window.start <= at).saturating_sub(1), ..self.clone() }
    }

    fn of(records: &[Record], since: Millis, world: &dyn World) -> Vec<Window> {
        let mut windows = Vec::new();
        for Timed { id, call, cwd, start, end, turn_end } in timed_calls(records) {
            if turn_end < since {
                continue;
            }
            let mut reach = Reach::of(call, cwd, world);
            // A call in another worktree of the repository changes that one.
            let is_here = world.inside(cwd).is_some() || !cwd.ancestors().any(|folder| folder.join(".git").exists());
            if !is_here && since > 0 {
                reach.elsewhere = Author::Other;
            }
            let end = end.filter(|_| !reach.is_in_background);
            if end.is_none_or(|end| end - start > reach.short_for) {
                reach.elsewhere = reach.elsewhere.min(Author::Unsure);
            }
            if end.is_none() {
                reach.of_named = reach.of_named.min(Author::Unsure);
            }
            if reach.touches_files || !reach.named.is_empty() {
                windows.push(Window {
                    id: id.to_owned(),
                    start,
                    real_start: start,
                    end: end.unwrap_or(turn_end),
                    reach,
                });
            }
        }
        windows
    }

    pub(super) fn start(&self) -> Millis {
        self.all.first().map_or(Millis::MAX, |window| window.start)
    }

    /// Whose a change to `path` is, if it happened at some moment within `time`.
    pub(super) fn author(&self, path: &Path, time: RangeInclusive<Millis>) -> Author {
        let mut author = Author::Other;
        for window in self.during(&time) {
            let is_named = window.reach.names(path);
            let is_inside = window.real_start - CLOCK_TICK <= *time.start() && *time.end() <= window.end;
            let own = if is_named { window.reach.of_named } else { window.reach.elsewhere };
            if is_named && is_inside && own == Author::Other {
                return Author::Other;
            }
            author = author.max(if is_inside { own } else { own.min(Author::Unsure) });
        }
        author
    }

    /// The same for a change that git dates only to the second, and that no call foresaw.
    pub(super) fn strongest(&self, time: RangeInclusive<Millis>) -> Author {
        self.during(&time).map(|window| window.reach.elsewhere).max().unwrap_or_default()
    }

    /// Whether a call that could commit was running.
    pub(super) fn could_commit(&self, time: RangeInclusive<Millis>) -> bool {
        self.during(&time).any(|window| window.reach.touches_files)
    }

    /// Whose a change by the calls within `time` that name `path` would be. `None` if no call names it.
    pub(super) fn naming(&self, path: &Path, time: RangeInclusive<Millis>) -> Option<Author> {
        self.during(&time).filter(|window| window.reach.names(path)).map(|window| window.reach.of_named).max()
    }

    /// When the last call that was running at this moment began.
    pub(super) fn start_of_call_at(&self, at: Millis) -> Option<Millis> {
        self.during(&(at..=at)).map(|window| window.start).max()
    }

    fn during(&self, time: &RangeInclusive<Millis>) -> impl Iterator<Item = &Window> {
        let (first, last) = (*time.start(), *time.end());
        let begun = &self.all[..self.all[..self.count].partition_point(|window| window.start - CLOCK_TICK <= last)];
        begun.iter().filter(move |window| first <= window.end)
    }
}

fn read_end(log: &Path, length: usize, parse: impl Fn(&[u8]) -> Vec<Record>) -> Vec<Record> {
    // SAFETY: a log only grows. If another program cuts it short, the hook catches the signal.
    let map = File::open(log).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    let bytes = map.as_deref().unwrap_or_default();
    parse(&bytes[bytes.len().saturating_sub(length)..])
}

struct Timed<'a> {
    id: &'a str,
    call: &'a Call,
    cwd: &'a Path,
    start: Millis,
    /// `None` if no result was reported.
    end: Option<Millis>,
    turn_end: Millis,
}

/// The calls that were not denied.
fn timed_calls(records: &[Record]) -> Vec<Timed<'_>> {
    let mut calls: Vec<Option<Timed>> = Vec::new();
    // Each running call's id and number. Some clients give all calls the same id.
    let mut running: Vec<(&str, usize)> = Vec::new();
    let mut first_of_turn = 0;
    for Record { at, entry } in records {
        match entry {
            Entry::Call { id, call, cwd } => {
                running.push((id, calls.len()));
                calls.push(Some(Timed { id, call, cwd, start: *at, end: None, turn_end: Millis::MAX }));
            }
            Entry::Result { id, call, .. } => {
                let is_same =
                    |number: usize| calls[number].as_ref().is_some_and(|own| own.call.command() == call.command());
                let with_id = |&(own, _): &(&str, usize)| own == id;
                let exact = running.iter().rposition(|entry| with_id(entry) && is_same(entry.1));
                if let Some(place) = exact.or_else(|| running.iter().rposition(with_id))
                    && let Some(timed) = &mut calls[running.remove(place).1]
                {
                    timed.end = Some(*at);
                }
            }
            Entry::Fired(firing) if firing.response.holds_the_call() => {
                if let Some((_, number)) = running.pop_if(|(id, _)| *id == firing.call) {
                    calls[number] = None;
                }
            }
            Entry::Stop { .. } | Entry::Prompt(_) | Entry::End { .. } => {
                calls[first_of_turn..].iter_mut().flatten().for_each(|timed| timed.turn_end = *at);
                first_of_turn = calls.len();
            }
            _ => {}
        }
    }
    calls.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use twiceshy_core::record::Status;
    use twiceshy_judge::Imagined;

    use super::*;

    fn author_of_a_change(call: Call, end: Option<Millis>, time: RangeInclusive<Millis>) -> Author {
        let (id, cwd) = (String::from("1"), std::path::PathBuf::from("/app"));
        let mut records =
            vec![Record { at: 1000, entry: Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() } }];
        let result = Entry::Result { id, cwd, call, status: Status::Succeeded, excerpt: String::new() };
        records.extend(end.map(|at| Record { at, entry: result }));
        Windows::new(Windows::of(&records, 0, &Imagined::at("/app"))).author(Path::new("/app/a.ts"), time)
    }

    #[test]
    fn only_a_short_call_that_was_running_owns_a_change() {
        for (end, time, expected) in [
            (Some(1500), 1200..=1200, Author::Agent),
            // The file clock lags.
            (Some(1500), 996..=996, Author::Agent),
            (Some(1500), 900..=900, Author::Other),
            (Some(1500), 1501..=1501, Author::Other),
            // The file system keeps only even seconds.
            (Some(1500), 0..=2000, Author::Unsure),
            (Some(5000), 2000..=4000, Author::Agent),
            (Some(60_000), 1200..=1200, Author::Unsure),
            (None, 1200..=1200, Author::Unsure),
        ] {
            assert_eq!(author_of_a_change(Call::shell("./tool"), end, time.clone()), expected, "{end:?} {time:?}");
        }
    }

    #[test]
    fn a_call_in_the_background_leaves_the_rest_of_the_turn_in_doubt() {
        let op = twiceshy_core::event::Op::Shell { command: "./tool".into(), background: true };
        assert_eq!(author_of_a_change(Call { tool: "Bash".into(), op }, Some(1010), 9000..=9000), Author::Unsure);
    }
}
