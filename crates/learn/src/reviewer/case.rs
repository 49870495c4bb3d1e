//! All that one review goes by. It is stored in the job, so later changes to the files do not alter the question.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::event::Agent;
use twiceshy_core::text::{clip, count, digest};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::{World, is_generated, review, says_it_is_generated};
use twiceshy_store::redact;
use twiceshy_store::revised::{Means, Revised, Withheld};
use twiceshy_store::secrets::Secrets;

use super::diff::{FileDiff, LONGEST_LINE, Status, fair_share};
use super::story::Story;

/// With these limits, a whole question stays under the 30,000 characters that an agent's shell can show.
const MAX_DIFF_BYTES: usize = 12_000;
const MAX_FILES: usize = 16;
const MAX_ADVICE_BYTES: usize = 4000;
const MAX_NAMES_BYTES: usize = 1200;
/// A large diff that is no turn's is put in at most this many questions.
const MAX_PARTS: usize = 8;
/// What scripts wrote keeps this much of the room, however long the agent's own edits are.
const LEAST_SCRIPTED_BYTES: usize = MAX_DIFF_BYTES / 4;
const COMMENT_OPENINGS: [&str; 10] = ["//", "/*", "*", "#", "<!--", "--", ";", "%", "{", "\"\"\""];

/// They are looked for only if there is something to send.
type LazySecrets<'a> = LazyCell<Secrets, &'a dyn Fn() -> Secrets>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Case {
    /// `None` for a diff that stands alone.
    pub(crate) turn: Option<Turn>,
    pub(crate) advice: Vec<Advice>,
    pub(crate) files: Vec<FileDiff>,
    /// The changed files that are only named.
    other_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
    /// For a diff: the model that is asked, unless the agent is.
    #[serde(default)]
    pub(crate) model: Option<String>,
    /// For a diff: the checkout, and which of its changes. A later review of those replaces this one.
    #[serde(default)]
    pub(crate) scope: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub agent: Agent,
    pub session: String,
    pub story: Story,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Advice {
    pub id: String,
    text: String,
    /// The changed files that it concerns.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// `None` if it is advice that was left out.
    pub path: Option<String>,
    pub cause: String,
    /// It should have been reviewed, unlike a file of secrets or an image.
    #[serde(default)]
    pub is_gap: bool,
}

/// The changed files, sorted by what a reviewer is shown of them.
#[derive(Default)]
struct Sorted {
    shown: Vec<FileDiff>,
    left_out: Vec<LeftOut>,
    /// Every one, with its status.
    names: Vec<(String, String)>,
    advice: Vec<Advice>,
    /// How many of the files were moved, and not changed.
    only_moved: usize,
}

impl Case {
    /// `None` if no advice concerns the turn. The advice whose id is in `due` does so whichever files have changed.
    pub fn of_turn(
        mut turn: Turn,
        rules: &[ScopedRule],
        due: &[String],
        files: Vec<Revised>,
        secrets: &LazySecrets,
        world: &dyn World,
    ) -> Option<Self> {
        let mut sorted = Sorted::of(rules, files.into_iter(), MAX_FILES, secrets, world);
        if sorted.only_moved > 0 && sorted.only_moved == sorted.names.len() {
            return None;
        }
        sorted.advice.retain(|own| !own.files.is_empty() || own.is_due_without_files(rules, due));
        sorted.shown.iter_mut().for_each(FileDiff::clip_lines);
        let shown = std::mem::take(&mut sorted.shown);
        let case = sorted.case(shown, sorted.advice.clone());
        if case.advice.is_empty() {
            return None;
        }
        turn.story.mask(secrets);
        Some(Self { turn: Some(turn), ..case })
    }

    /// One case for each part of the diff, and what none of them shows.
    pub fn of_diff(
        rules: &[ScopedRule],
        files: impl Iterator<Item = Revised>,
        secrets: &LazySecrets,
        world: &dyn World,
    ) -> (Vec<Self>, Vec<LeftOut>) {
        let mut sorted = Sorted::of(rules, files, MAX_FILES * MAX_PARTS, secrets, world);
        sorted.shown.iter_mut().for_each(FileDiff::wrap_lines);
        let parts = spread(std::mem::take(&mut sorted.shown), &mut sorted.left_out);
        let case = |part: Vec<FileDiff>| {
            let concerns_it = |own: &&Advice| part.iter().any(|file| own.files.contains(&file.name));
            let advice = sorted.advice.iter().filter(concerns_it).cloned().collect();
            sorted.case(part, advice)
        };
        let cases: Vec<Self> = parts.into_iter().map(case).collect();
        let mut left_out = sorted.left_out.clone();
        for own in cases.iter().flat_map(|case| &case.left_out[sorted.left_out.len()..]) {
            left_out.extend((!left_out.contains(own)).then(|| own.clone()));
        }
        (cases, left_out)
    }

    /// It changes with the diff and the advice, and not with the reply.
    pub fn digest_of_changes(&self) -> String {
        let files: Vec<_> = self.files.iter().map(|file| (&file.name, &file.lines)).collect();
        digest(&json!([self.advice, files, self.other_files, self.left_out]).to_string())
    }

    pub(crate) fn input(&self) -> Value {
        let advice = |own: &Advice| match own.files.len() < self.files.len() {
            true => json!({ "id": own.id, "text": own.text, "concerns": within(own.files.clone(), 200) }),
            false => json!({ "id": own.id, "text": own.text }),
        };
        let change = |file: &FileDiff| {
            let mut shown = json!({ "file": file.name, "status": file.status, "diff": file.shown() });
            if self.turn.is_some() && file.is_by_subagent {
                shown["by"] = "a subagent".into();
            }
            if file.is_part {
                shown["part"] = "The rest of this file's diff is reviewed separately.".into();
            }
            shown
        };
        let mut input = json!({ "advice": self.advice.iter().map(advice).collect::<Vec<_>>() });
        if let Some(Turn { story, .. }) = &self.turn {
            input["earlier"] = json!(story.earlier);
            input["request"] = json!(story.request);
            input["steps"] = json!(story.steps);
            input["reply"] = json!(story.reply);
        }
        input["changes"] = self.files.iter().map(change).collect();
        input["other_changes"] = json!(self.other_files);
        input["left_out"] = json!(within(self.left_out.iter().map(ToString::to_string).collect(), MAX_NAMES_BYTES));
        input
    }
}

impl Advice {
    /// Advice on certain files is not due if the turn's changes to them were undone.
    fn is_due_without_files(&self, rules: &[ScopedRule], due: &[String]) -> bool {
        let is_for_any_file = |source: &ScopedRule| source.rule.id == self.id && source.rule.spec.paths.is_empty();
        due.contains(&self.id) && rules.iter().any(is_for_any_file)
    }
}

impl LeftOut {
    fn gap(path: Option<&String>, cause: String) -> Self {
        Self { path: path.cloned(), cause, is_gap: true }
    }

    fn cut(name: &String, lines: usize) -> Option<Self> {
        let cause = format!("the diff is too long, and was cut by {}", count(lines, "changed line"));
        (lines > 0).then(|| Self::gap(Some(name), cause))
    }
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{path}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl Sorted {
    fn of(
        rules: &[ScopedRule],
        files: impl Iterator<Item = Revised>,
        most_files: usize,
        secrets: &LazySecrets,
        world: &dyn World,
    ) -> Self {
        let mut seen = std::collections::HashSet::new();
        let mut rules: Vec<_> = rules.iter().map(|source| &source.rule).collect();
        rules.retain(|rule| review::is_for_review(rule, world) && seen.insert(&rule.id));
        // If there is too much advice, the last goes.
        rules.sort_by_key(|rule| (!rule.spec.review, rule.is_adopted(), rule.spec.paths.is_empty(), &rule.id));
        let advice = |rule: &&twiceshy_core::rule::Rule| {
            let details = clip(rule.details.trim(), 300);
            let text = redact(format!("{} {details}", rule.as_advice()).trim_end());
            Advice { id: rule.id.clone(), text, files: Vec::new() }
        };
        let mut sorted = Self { advice: rules.iter().map(advice).collect(), ..Self::default() };
        if rules.is_empty() {
            return sorted;
        }
        for file in files {
            let diff = match &file.texts {
                Ok(texts) => match FileDiff::of(&file, texts) {
                    Some(diff) => Ok(diff),
                    None => {
                        if let Some(old) = &file.moved_from {
                            sorted.names.push((file.name.clone(), format!("{} (moved from {old})", file.name)));
                            sorted.only_moved += 1;
                        }
                        continue;
                    }
                },
                Err(withheld) => Err(*withheld),
            };
            let status = match diff.as_ref().map(|diff| diff.status) {
                Ok(Status::New) => " (new)",
                Ok(Status::Deleted) => " (deleted)",
                _ => "",
            };
            sorted.names.push((file.name.clone(), format!("{}{status}", file.name)));
            let mut is_concerned = false;
            for (_, own) in
                rules.iter().zip(&mut sorted.advice).filter(|(rule, _)| review::concerns(rule, &file.path, world))
            {
                own.files.push(file.name.clone());
                is_concerned = true;
            }
            let withheld = match diff {
                _ if !is_concerned => continue,
                Err(withheld) => withheld,
                Ok(_) if is_work_of_a_generator(&file, world) => Withheld::Generated,
                Ok(_) if sorted.shown.len() >= most_files => {
                    sorted.left_out.push(LeftOut::gap(Some(&file.name), "too many files have changed".into()));
                    continue;
                }
                Ok(diff) => match diff.masked(secrets) {
                    Some(diff) => {
                        sorted.shown.push(diff);
                        continue;
                    }
                    None => Withheld::Secret,
                },
            };
            sorted.left_out.push(LeftOut { path: Some(file.name), cause: withheld.cause(), is_gap: withheld.is_gap() });
        }
        sorted
    }

    /// The `files` that tools edited come first.
    fn case(&self, mut files: Vec<FileDiff>, all_advice: Vec<Advice>) -> Case {
        let (mut left_out, by_tools) = (self.left_out.clone(), files.partition_point(|file| file.means == Means::Tool));
        let bytes = |files: &[FileDiff]| files.iter().map(FileDiff::bytes).sum::<usize>();
        let (edited, scripted) = files.split_at_mut(by_tools);
        left_out.extend(cut(edited, MAX_DIFF_BYTES - bytes(scripted).min(LEAST_SCRIPTED_BYTES)));
        left_out.extend(cut(scripted, MAX_DIFF_BYTES - bytes(edited)));
        let is_shown = |name: &String| files.iter().any(|file| file.name == *name);
        let (mut advice, mut room) = (Vec::new(), MAX_ADVICE_BYTES);
        for mut own in all_advice {
            own.files.retain(is_shown);
            let list_bytes = if own.files.len() < files.len() { own.files.concat().len().min(200) } else { 0 };
            match room.checked_sub(own.id.len() + own.text.len() + list_bytes + 40) {
                Some(left) => {
                    room = left;
                    advice.push(own);
                }
                None => left_out.push(LeftOut::gap(None, format!("there was no room for rule {}", own.id))),
            }
        }
        let others = self.names.iter().filter(|(name, _)| !is_shown(name)).map(|(_, shown)| shown.clone());
        Case { advice, other_files: within(others.collect(), MAX_NAMES_BYTES), files, left_out, ..Case::default() }
    }
}

/// What the agent wrote out itself is its own work. And a generator leaves its mark in a comment: in code or prose, the
/// same words are only mentioned.
fn is_work_of_a_generator(file: &Revised, world: &dyn World) -> bool {
    let text = file.texts.as_ref().ok().and_then(|texts| texts.after.as_deref()).unwrap_or_default();
    let is_comment = |line: &&str| COMMENT_OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening));
    let is_only_mentioned =
        || says_it_is_generated(text) && !text.lines().take(40).filter(is_comment).any(says_it_is_generated);
    file.means == Means::Unseen && is_generated(&file.path, world) && !is_only_mentioned()
}

/// Makes the files fit into `room`, and says what that took.
fn cut(files: &mut [FileDiff], room: usize) -> Vec<LeftOut> {
    let share = fair_share(files, room);
    let cut_one = |file: &mut FileDiff| {
        let lines = file.cut_to(share);
        LeftOut::cut(&file.name, lines)
    };
    files.iter_mut().filter_map(cut_one).collect()
}

/// Deals the files out to the questions. A file is split only if no question has room for all of it.
fn spread(mut files: Vec<FileDiff>, left_out: &mut Vec<LeftOut>) -> Vec<Vec<FileDiff>> {
    // Lines are not split, so each question may have nearly a line's room to spare.
    left_out.extend(cut(&mut files, (MAX_DIFF_BYTES - LONGEST_LINE) * MAX_PARTS));
    files.sort_by_key(|file| file.bytes() > MAX_DIFF_BYTES);
    let mut parts = vec![(MAX_DIFF_BYTES, Vec::new()); MAX_PARTS];
    for mut file in files {
        while !file.lines.is_empty() {
            let free = || (0..MAX_PARTS).filter(|&at| parts[at].1.len() < MAX_FILES);
            let bytes = file.bytes();
            let roomiest = || free().rev().filter(|&at| parts[at].0 >= LONGEST_LINE).max_by_key(|&at| parts[at].0);
            let Some(at) = free().find(|&at| parts[at].0 >= bytes).or_else(roomiest) else { break };
            let part = file.take_part(parts[at].0);
            parts[at].0 -= part.bytes();
            parts[at].1.push(part);
        }
        left_out.extend(LeftOut::cut(&file.name, file.changed_lines()));
    }
    parts.into_iter().map(|(_, files)| files).filter(|files| !files.is_empty()).collect()
}

/// The first entries that fit, and a last one that counts the rest.
pub(super) fn within(mut entries: Vec<String>, mut room: usize) -> Vec<String> {
    let fits = |entry: &&String| room.checked_sub(entry.len() + 3).map(|left| room = left).is_some();
    let (all, kept) = (entries.len(), entries.iter().take_while(fits).count());
    entries.truncate(kept);
    entries.extend((kept < all).then(|| format!("and {} more", all - kept)));
    entries
}
