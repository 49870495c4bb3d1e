//! One rule's match at one step of a conversation, and what the step itself shows about it.

use std::path::Path;

use twiceshy_core::effect::{Change, Content, Effects, Route, Run};
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{FileOp, Matcher};
use twiceshy_core::verdict::{Finding, Hit, Site};
use twiceshy_judge::{FileState, Index, Subject, compile, is_document, judge, matchers};
use twiceshy_store::log;

use super::course::{Course, Fate, Step};
use super::cues;
use super::excuse::Excuse;
use super::then::Then;

pub(super) struct Case<'a> {
    pub course: &'a Course,
    pub step: &'a Step,
    pub record: &'a Record,
    pub then: Then<'a>,
    pub hit: &'a Hit,
    pub effects: &'a Effects,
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
        self.matches(Self::subject_of(self.record), then)
    }

    fn matches(&self, subject: Subject, then: &Then) -> bool {
        let compiled = compile(std::slice::from_ref(&self.hit.source), &[]);
        let verdict = Index::open(&compiled).and_then(|index| judge(&index, subject, then));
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
    pub(super) fn is_obligation(&self) -> bool {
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
    pub(super) fn identity(&self, finding: &Finding) -> String {
        match (&finding.path, &finding.place, finding.site) {
            (Some(path), Some(place), _) if !self.is_about_length() => {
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
    pub(super) fn doubt(&self) -> Option<Excuse> {
        let (is_cut, is_masked) = match &self.record.entry {
            Entry::Call { call, .. } => (
                call.texts().into_iter().any(log::is_clipped) || log::may_have_lost_input(call),
                call.command().is_some_and(cues::is_masked),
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
    pub(super) fn is_guess(&self, finding: &Finding) -> bool {
        if cues::is_masked(&finding.what) || finding.place.as_ref().is_some_and(|at| cues::is_masked(&at.source)) {
            return true;
        }
        if let Site::Run(run) = finding.site {
            let run = &self.effects.runs[run];
            // A script may supply the wrapper or the flag that the command lacks.
            let starts_script = self.effects.runs.iter().any(|own| own.route == Route::Script && self.is_excepted(own));
            return starts_script || run.route == Route::Script || run.cwd.is_none() && run.route == Route::Direct;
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

    fn is_excepted(&self, run: &Run) -> bool {
        let is_there = |part: &String| {
            let first = part.split(' ').next().unwrap_or_default();
            run.program == first || run.has(first) || run.variables.iter().any(|own| own.starts_with(first))
        };
        self.has(|matcher| match matcher {
            Matcher::Command(own) => own.except.iter().chain(&*own.must_have).any(is_there),
            _ => false,
        })
    }

    pub(super) fn is_about_length(&self) -> bool {
        self.has(|matcher| matches!(matcher, Matcher::Length(_)))
    }

    /// The file and the line, for a finding that is about what one line says.
    pub(super) fn added_line<'f>(&self, finding: &'f Finding) -> Option<(&'a Path, &'f str)> {
        let line = finding.place.as_ref()?.source.trim();
        let is_added = !self.is_about_length() && !self.has(|matcher| matches!(matcher, Matcher::Removal(_)));
        Some((self.change_of(finding).filter(|_| is_added)?.path.as_path(), line))
    }

    /// The call that took a file or a function past the limit is the breach, and not each later one that adds to it.
    pub(super) fn was_too_long(&self, finding: &Finding) -> bool {
        let Some(change) = self.change_of(finding).filter(|_| self.is_about_length()) else { return false };
        let FileState::Text(after) = self.then.tree.read(&change.path, self.then.at) else { return false };
        let as_new =
            Change { path: change.path.clone(), content: Content::Between { before: None, after }, span: None };
        self.matches(Subject::Changes(vec![as_new]), &self.then)
    }

    /// A rule that names no files is about code. A plan or an instruction file has to be able to name what it bans.
    pub(super) fn is_mention(&self, finding: &Finding) -> bool {
        let (Some((path, _)), Some(place)) = (self.added_line(finding), &finding.place) else { return false };
        let is_free_text = |matcher: &Matcher| match matcher {
            Matcher::Text(text) | Matcher::Anywhere(text) => text.within.is_none() && !text.makes_demands(),
            _ => false,
        };
        let before: String = place.source.chars().take(place.column - 1).collect();
        let found: String = place.source.chars().take(place.end_column - 1).skip(place.column - 1).collect();
        if !self.has(is_free_text) || !found.is_ascii() {
            return false;
        }
        let is_quoted = !before.matches('`').count().is_multiple_of(2);
        let is_words = found.chars().all(|c| c.is_ascii_alphabetic() || " '-,".contains(c));
        let is_comment = ["//", "/*", "* ", "# "].iter().any(|start| before.trim_start().starts_with(start));
        match is_document(path) {
            true => self.hit.rule().spec.paths.is_empty() && (is_quoted || !is_words),
            false => is_comment && found.contains(['(', '.']),
        }
    }

    pub(super) fn is_own_file(&self, finding: &Finding) -> bool {
        let spares_new_files = |matcher: &Matcher| match matcher {
            Matcher::Path(path) => !path.on.is_empty() && !path.on.contains(&FileOp::Create),
            _ => false,
        };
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
