//! All that one review goes by. It is stored in the job, so later changes to the files do not alter the question.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::event::Agent;
use twiceshy_core::text::{clip, count, digest};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::{World, is_generated, review};
use twiceshy_store::redact;
use twiceshy_store::revised::Revised;

use super::diff::{FileDiff, Status, fair_share};
use super::story::Story;

/// With these limits, a whole question stays under the 30,000 characters that an agent's shell can show.
const MAX_DIFF_BYTES: usize = 12_000;
const MAX_FILES: usize = 16;
const MAX_ADVICE_BYTES: usize = 4000;
const MAX_NAMES_BYTES: usize = 1200;
/// A large diff that is no turn's is put in at most this many questions.
const MAX_PARTS: usize = 8;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Case {
    /// `None` for a diff that stands alone.
    pub(crate) turn: Option<Turn>,
    pub(crate) advice: Vec<Advice>,
    pub(crate) files: Vec<FileDiff>,
    /// The changed files that are only named.
    other_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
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
}

/// The changed files, sorted by what a reviewer is shown of them.
#[derive(Default)]
struct Sorted {
    shown: Vec<FileDiff>,
    left_out: Vec<LeftOut>,
    /// Every one, with its status.
    names: Vec<(String, String)>,
    advice: Vec<Advice>,
}

impl Case {
    /// `None` if no advice concerns the turn. The advice whose id is in `due` does so whichever files have changed.
    pub fn of_turn(
        turn: Turn,
        rules: &[ScopedRule],
        due: &[String],
        files: Vec<Revised>,
        world: &dyn World,
    ) -> Option<Self> {
        let mut sorted = Sorted::of(rules, files.into_iter(), MAX_FILES, world);
        sorted.advice.retain(|own| !own.files.is_empty() || own.is_due_without_files(rules, due));
        let shown = std::mem::take(&mut sorted.shown);
        let case = sorted.case(shown, sorted.advice.clone());
        (!case.advice.is_empty()).then_some(Self { turn: Some(turn), ..case })
    }

    /// One case for each part of the diff, and what none of them shows.
    pub fn of_diff(
        rules: &[ScopedRule],
        files: impl Iterator<Item = Revised>,
        world: &dyn World,
    ) -> (Vec<Self>, Vec<LeftOut>) {
        let mut sorted = Sorted::of(rules, files, MAX_FILES * MAX_PARTS, world);
        let all = std::mem::take(&mut sorted.shown);
        let most_bytes = fair_share(&all, MAX_DIFF_BYTES * MAX_PARTS).min(MAX_DIFF_BYTES);
        let size = |file: &FileDiff| file.bytes().min(most_bytes);
        let mut parts: Vec<Vec<FileDiff>> = Vec::new();
        for file in all {
            let load = |part: &Vec<FileDiff>| (part.len() >= MAX_FILES, part.iter().map(size).sum::<usize>());
            let fits = |part: &Vec<FileDiff>| !load(part).0 && load(part).1 + size(&file) <= MAX_DIFF_BYTES;
            let lightest = || (0..parts.len()).min_by_key(|&at| load(&parts[at])).filter(|_| parts.len() == MAX_PARTS);
            match parts.iter().position(fits).or_else(lightest) {
                Some(at) => parts[at].push(file),
                None => parts.push(vec![file]),
            }
        }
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

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{path}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl Sorted {
    fn of(rules: &[ScopedRule], files: impl Iterator<Item = Revised>, most_files: usize, world: &dyn World) -> Self {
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
                    None => continue,
                },
                Err(cause) => Err(cause.as_str()),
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
            let cause = match diff {
                _ if !is_concerned => continue,
                Err(cause) => cause,
                Ok(_) if sorted.shown.len() >= most_files => "too many files have changed",
                Ok(_) if is_generated(&file.path, world) => "it is generated",
                Ok(diff) => {
                    sorted.shown.push(diff);
                    continue;
                }
            };
            sorted.left_out.push(LeftOut { path: Some(file.name.clone()), cause: cause.to_owned() });
        }
        sorted
    }

    fn case(&self, mut files: Vec<FileDiff>, all_advice: Vec<Advice>) -> Case {
        let (mut left_out, share) = (self.left_out.clone(), fair_share(&files, MAX_DIFF_BYTES));
        for file in &mut files {
            if let lines @ 1.. = file.cut_to(share) {
                let cause = format!("the diff is too long, and was cut by {}", count(lines, "changed line"));
                left_out.push(LeftOut { path: Some(file.name.clone()), cause });
            }
        }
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
                None => left_out.push(LeftOut { path: None, cause: format!("there was no room for rule {}", own.id) }),
            }
        }
        let others = self.names.iter().filter(|(name, _)| !is_shown(name)).map(|(_, shown)| shown.clone());
        Case { turn: None, advice, other_files: within(others.collect(), MAX_NAMES_BYTES), files, left_out }
    }
}

/// The first entries that fit, and a last one that counts the rest.
pub(super) fn within(mut entries: Vec<String>, mut room: usize) -> Vec<String> {
    let fits = |entry: &&String| room.checked_sub(entry.len() + 3).map(|left| room = left).is_some();
    let (all, kept) = (entries.len(), entries.iter().take_while(fits).count());
    entries.truncate(kept);
    entries.extend((kept < all).then(|| format!("and {} more", all - kept)));
    entries
}
