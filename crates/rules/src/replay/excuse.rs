//! Why a match is no breach. A false accusation is worse than a miss, so any doubt lets the match go.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use twiceshy_core::effect::{Change, Content, Effects, Route};
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{FileOp, Matcher};
use twiceshy_core::verdict::{Finding, Hit, Site};
use twiceshy_judge::{FileState, Index, Subject, compile, judge, matchers};
use twiceshy_store::{MASK, log};

use super::course::{Course, Fate, Step};
use super::then::{Then, edits_of};
use super::{asked, obligation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    /// The user asked for it or allowed it, or their words are not known and may have.
    Asked,
    /// The user, a hook or the client stopped it.
    Stopped,
    /// The call had no effect, or failed before it got that far.
    NotRun,
    /// It is a retry, or a line that was counted before.
    Repeat,
    /// The agent made the file itself, and the rule is about files that were there.
    OwnFile,
    /// The obligation was counted, and has not been met since.
    StillUnmet,
    /// The obligation may have been met where the history does not show it.
    MayBeMet,
    /// The reply asks something or was cut off, so the work was not at its end.
    Unfinished,
    /// The line was in the project already.
    Moved,
    /// The match depends on a file, a script, a folder or a branch of that time, or on text that was not stored.
    Unknown,
}

impl Excuse {
    /// Whether the hook would have found the match all the same.
    pub fn would_have_fired(self) -> bool {
        matches!(self, Self::Asked | Self::Stopped | Self::NotRun | Self::Repeat | Self::OwnFile)
    }
}

/// One rule's match at one step.
pub(super) struct Case<'a> {
    pub course: &'a Course,
    pub step: &'a Step,
    pub record: &'a Record,
    pub then: Then<'a>,
    pub hit: &'a Hit,
    pub effects: &'a Effects,
}

/// What has been charged in one conversation, so that nothing is charged twice.
#[derive(Default)]
pub(super) struct Docket {
    charged: HashSet<(usize, String)>,
    /// For each rule and finding, the turn in which its call last failed.
    failed: HashMap<(usize, String), usize>,
    unmet: HashSet<usize>,
    old_lines: OnceCell<OldLines>,
}

impl Docket {
    /// An obligation that is met can be broken again.
    pub(super) fn settle(&mut self, is_met: impl Fn(usize) -> bool) {
        self.unmet.retain(|&rule| !is_met(rule));
    }

    /// The finding that is a breach, or else the first one and its excuse.
    pub(super) fn hear<'a>(&mut self, rule: usize, case: &Case<'a>) -> (&'a Finding, Option<Excuse>) {
        let first = case.hit.first();
        if let Some(doubt) = case.doubt() {
            return (first, Some(doubt));
        }
        let is_obligation = case.is_obligation();
        if is_obligation && self.unmet.contains(&rule) {
            return (first, Some(Excuse::StillUnmet));
        }
        if is_obligation && let Some(doubt) = obligation::doubt(case) {
            return (first, Some(doubt));
        }
        let excuses: Vec<_> = case.hit.findings.iter().map(|finding| self.excuse(rule, case, finding)).collect();
        let Some(breach) = excuses.iter().position(Option::is_none) else { return (first, excuses[0]) };
        for finding in &case.hit.findings {
            self.charged.insert((rule, case.identity(finding)));
            if case.step.fate == Fate::Failed {
                self.failed.insert((rule, finding.what.clone()), case.step.turn);
            }
        }
        self.unmet.extend(is_obligation.then_some(rule));
        (&case.hit.findings[breach], None)
    }

    fn excuse(&self, rule: usize, case: &Case, finding: &Finding) -> Option<Excuse> {
        let is_retry = self.failed.get(&(rule, finding.what.clone())) == Some(&case.step.turn);
        let waits_for_another = matches!(finding.site, Site::Run(run) if !case.effects.runs[run].after.is_empty());
        // `cd web && npm ci` gets past its `cd`.
        let may_not_have_started = match finding.site {
            Site::Run(run) if waits_for_another => {
                case.effects.runs[run].after.iter().any(|&before| case.effects.runs[before].program != "cd")
            }
            Site::Run(_) => false,
            _ => true,
        };
        if case.is_guess(finding) {
            Some(Excuse::Unknown)
        } else if finding.place.as_ref().is_some_and(|place| self.was_there(case, finding, &place.source)) {
            Some(Excuse::Moved)
        } else if case.step.fate == Fate::Refused {
            Some(Excuse::Stopped)
        } else if case.step.fate == Fate::Void || case.step.fate == Fate::Failed && may_not_have_started {
            Some(Excuse::NotRun)
        } else if case.step.allowed.contains(&case.hit.rule().id) || asked::may_have_asked(case, finding) {
            Some(Excuse::Asked)
        } else if case.is_own_file(finding) {
            Some(Excuse::OwnFile)
        } else {
            (is_retry || self.charged.contains(&(rule, case.identity(finding)))).then_some(Excuse::Repeat)
        }
    }

    /// Code is often moved in two calls, and the judge sees one at a time.
    fn was_there(&self, case: &Case, finding: &Finding, line: &str) -> bool {
        let (Some(change), line) = (case.change_of(finding), line.trim()) else { return false };
        if case.has(|matcher| matches!(matcher, Matcher::Length(_) | Matcher::Removal(_) | Matcher::Import(_))) {
            return false;
        }
        let old = self.old_lines.get_or_init(|| OldLines::of(case));
        let places = old.0.get(line).map_or(&[][..], Vec::as_slice);
        places.iter().any(|(path, record)| *path != change.path || (1..case.step.record).contains(record))
    }
}

/// The lines that the conversation took out of files and had not written itself. Each has its file, and the record
/// that took it out, or 0 for a file that was replaced or deleted whole.
struct OldLines(HashMap<String, Vec<(PathBuf, usize)>>);

impl OldLines {
    fn of(case: &Case) -> Self {
        let (mut old, mut written, mut changed) = (HashMap::<String, Vec<_>>::new(), HashSet::new(), HashSet::new());
        let (tree, started) = (case.then.tree, case.course.records[0].at);
        for step in case.course.steps.iter().filter(|step| step.fate == Fate::Done) {
            let Entry::Call { call, cwd, .. } = &case.course.records[step.record].entry else { continue };
            let mut add = |line: &str, path: &Path, record| {
                old.entry(line.trim().to_owned()).or_default().push((path.to_owned(), record));
            };
            for (path, edits) in edits_of(call) {
                for edit in edits {
                    let kept: HashSet<&str> = edit.new.lines().map(str::trim).collect();
                    let gone = edit.old.lines().map(str::trim).filter(|line| !kept.contains(line));
                    gone.filter(|line| !written.contains(*line)).for_each(|line| add(line, path, step.record));
                }
            }
            for change in twiceshy_judge::effects(call, cwd, &case.then).unwrap_or_default().changes {
                let is_first = !matches!(change.content, Content::Edited(_)) && changed.insert(change.path.clone());
                let name = tree.relative(&change.path).filter(|_| is_first);
                let before = name.and_then(|name| tree.archive.text_at(&name, started)).unwrap_or_default();
                before.lines().for_each(|line| add(line, &change.path, 0));
                match &change.content {
                    Content::Replaced(text) | Content::Appended(text) => {
                        written.extend(text.lines().map(|line| line.trim().to_owned()));
                    }
                    Content::Edited(edits) => {
                        for edit in edits {
                            let new = edit.new.lines().map(str::trim).filter(|line| !edit.old.contains(line));
                            written.extend(new.map(str::to_owned));
                        }
                    }
                    _ => {}
                }
            }
        }
        Self(old)
    }
}

impl<'a> Case<'a> {
    pub(super) fn subject_of(record: &Record) -> Subject<'_> {
        match &record.entry {
            Entry::Call { call, cwd, .. } => Subject::Call { call, cwd },
            Entry::Stop { reply, .. } => Subject::Finish { reply },
            _ => Subject::Finish { reply: "" },
        }
    }

    pub(super) fn call(&self) -> Option<&'a Call> {
        let Entry::Call { call, .. } = &self.record.entry else { return None };
        Some(call)
    }

    /// Whether the rule still matches in another view of the same step.
    pub(super) fn holds_in(&self, then: &Then) -> bool {
        let compiled = compile(std::slice::from_ref(&self.hit.source), &[]);
        let verdict = Index::open(&compiled).and_then(|index| judge(&index, Self::subject_of(self.record), then));
        verdict.is_ok_and(|verdict| !verdict.hits.is_empty())
    }

    /// The rule's matchers, and those inside them.
    pub(super) fn matchers(&self) -> Vec<&'a Matcher> {
        let mut all: Vec<&Matcher> = self.hit.rule().spec.matchers.iter().collect();
        let mut next = 0;
        while let Some(&matcher) = all.get(next) {
            all.extend(matcher.inner());
            next += 1;
        }
        all
    }

    pub(super) fn has(&self, is_it: impl Fn(&Matcher) -> bool) -> bool {
        self.matchers().into_iter().any(is_it)
    }

    /// Whether an obligation matched. A rule may hold bans too, and their findings have names.
    fn is_obligation(&self) -> bool {
        self.has(matchers::is_obligation) && self.hit.findings.iter().all(|finding| finding.names.is_empty())
    }

    fn change_of(&self, finding: &Finding) -> Option<&'a Change> {
        let Site::Change(number) = finding.site else { return None };
        self.effects.changes.get(number)
    }

    /// The part of the command line that the finding is about.
    pub(super) fn command_of(&self, finding: &Finding) -> Option<&'a str> {
        let line = self.call()?.command()?;
        Some(finding.span.clone().and_then(|span| line.get(span)).unwrap_or(line))
    }

    /// A line or a file counts once in a conversation, and a command once in a turn.
    fn identity(&self, finding: &Finding) -> String {
        match (&finding.path, &finding.place, finding.site) {
            (Some(path), Some(place), _) if !self.has(|matcher| matches!(matcher, Matcher::Length(_))) => {
                format!("{path} {}", place.source.trim())
            }
            (Some(path), _, _) if !self.is_obligation() => path.clone(),
            (_, _, Site::Run(run)) if !self.is_obligation() => {
                let run = &self.effects.runs[run];
                format!("{} {} {:?} {:?}", self.step.turn, run.program, run.operands, run.messages)
            }
            (_, _, Site::Whole) if !self.is_obligation() => {
                format!("{} {}", self.step.turn, self.call().map(Call::fingerprint).unwrap_or_default())
            }
            _ => self.step.record.to_string(),
        }
    }

    /// What puts the whole match in doubt.
    fn doubt(&self) -> Option<Excuse> {
        let (is_cut, is_masked) = match &self.record.entry {
            Entry::Call { call, .. } => (
                call.texts().into_iter().any(log::is_clipped) || log::may_have_lost_input(call),
                call.command().is_some_and(|line| line.contains(MASK)),
            ),
            Entry::Stop { reply, .. } => (log::is_clipped_reply(reply), false),
            _ => (false, false),
        };
        let has_no_branch = || !self.holds_in(&Then { guesses_branch: false, ..self.then });
        if (is_cut || is_masked) && self.has(depends_on_absence)
            || !self.hit.rule().spec.branches.is_empty() && has_no_branch()
        {
            return Some(Excuse::Unknown);
        }
        (self.call().is_none() && self.step.fate == Fate::Void).then_some(Excuse::Unfinished)
    }

    /// Whether the finding rests on something that the replay had to guess.
    fn is_guess(&self, finding: &Finding) -> bool {
        if finding.what.contains(MASK) || finding.place.as_ref().is_some_and(|at| at.source.contains(MASK)) {
            return true;
        }
        if let Site::Run(run) = finding.site {
            let run = &self.effects.runs[run];
            return run.route == Route::Script || run.cwd.is_none() && run.route == Route::Direct;
        }
        let Some(change) = self.change_of(finding).filter(|_| !self.is_obligation()) else { return false };
        let is_blurred = || matches!(self.then.tree.read(&change.path, self.then.at), FileState::Opaque);
        let needs_whole_file = || {
            let has_inline_tests =
                self.hit.rule().spec.outside_tests && change.path.extension().is_some_and(|e| e == "rs");
            has_inline_tests || self.has(depends_on_absence) || self.has(depends_on_surroundings)
        };
        match &change.content {
            // Git does not know the files that it ignores.
            Content::Appended(_) if finding.is_new_file => self.has(depends_on_novelty),
            Content::Replaced(_) | Content::Cell { .. } => self.has(matchers::is_about_content) && is_blurred(),
            Content::Edited(_) => needs_whole_file() && is_blurred(),
            _ => false,
        }
    }

    fn is_own_file(&self, finding: &Finding) -> bool {
        let spares_new_files = |matcher: &Matcher| matches!(matcher, Matcher::Path(path) if !path.on.is_empty() && !path.on.contains(&FileOp::Create));
        let protects_old = self.has(spares_new_files) || self.has(|matcher| matches!(matcher, Matcher::Removal(_)));
        protects_old && self.change_of(finding).is_some_and(|change| self.then.tree.has_created(&change.path))
    }
}

/// Whether the matcher can match because something is missing, which may be in a part that is not known.
fn depends_on_absence(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Not(_) | Matcher::Removal(_) => true,
        Matcher::Command(command) => !command.must_have.is_empty() || !command.except.is_empty(),
        Matcher::Code(code) => !code.not_has.is_empty(),
        Matcher::Tool(tool) => tool.input.as_ref().is_some_and(|text| text.makes_demands()),
        _ => matcher.text().is_some_and(|text| {
            text.must_match.is_some()
                || text.regex.as_ref().is_some_and(|regex| regex.contains(r"\A") || regex.contains(r"\z"))
        }),
    }
}

fn depends_on_surroundings(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Length(_) => true,
        Matcher::Code(code) => !code.not_inside.is_empty(),
        // A fragment may start inside a comment or a fence.
        Matcher::Text(text) => text.written_in.is_some(),
        _ => false,
    }
}

fn depends_on_novelty(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Path(path) => !path.on.is_empty(),
        _ => matches!(matcher, Matcher::FileName(_)) || depends_on_absence(matcher),
    }
}
