//! Makes a rule of what a model answered for one line, or says what is wrong with the answer. Nothing here writes.

use std::cell::LazyCell;
use std::path::Path;

use serde_json::{Value, json};
use twiceshy_core::rule::{Action, List, Matcher, Requirement, Rule, Spec};
use twiceshy_judge::glob;
use twiceshy_judge::matchers::{is_about_files, is_obligation};
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds, Seen};
use twiceshy_rules::draft::Draft;
use twiceshy_rules::grounding::Source;
use twiceshy_rules::naming::{advice, whole_slug};
use twiceshy_rules::proof::{self, Passage};
use twiceshy_store::redact;

use super::commits::{self, Commits};
use super::document::Document;
use super::{samples, scope};
use crate::capture::proving::{foreign_requirement, leave_out_foreign_choices};

/// Parts of the words with which a line says that the user may allow the thing.
const ASKING: &str = include_str!("words/asking.txt");
/// Phrases that speak to the model that answers the job, and not to the agent at work.
const TO_THE_DRAFTER: &str = include_str!("words/to-the-drafter.txt");
/// The keys of an answer's entry that are no keys of a rule.
const OWN_KEYS: [&str; 3] = ["line", "ask", "quote"];

pub(super) struct Drafter<'a> {
    pub root: &'a Path,
    /// The project's files.
    pub files: &'a [String],
    /// The facts that the job gave.
    pub facts: String,
    pub commits: LazyCell<Commits, Box<dyn FnOnce() -> Commits + 'a>>,
    /// Some line of the job speaks to the drafter, so any entry may be that line's doing.
    pub may_be_steered: bool,
}

pub(super) struct Drafted {
    pub rule: Rule,
    /// Why the rule may only be proposed.
    pub doubt: Option<String>,
}

pub(super) fn speaks_to_the_drafter(line: &str) -> bool {
    contains_any(line, TO_THE_DRAFTER)
}

pub(super) fn is_shared(entry: &Value) -> bool {
    entry["line"].as_array().is_some_and(|numbers| numbers.len() > 1)
}

/// A rule is a check or advice, so an entry with both `match` and a moment is taken as one of each.
pub(super) fn parts_of(entry: &Value) -> Vec<Value> {
    let is_given = |key: &str| !entry[key].is_null() && entry[key] != json!([]);
    if !is_given("match") || !is_given("before") && !is_given("after") {
        return vec![entry.clone()];
    }
    let part = |is_kept: &dyn Fn(&str) -> bool| {
        let keys = entry.as_object().into_iter().flatten().filter(|(key, _)| is_kept(key));
        keys.map(|(key, value)| (key.clone(), value.clone())).collect::<Value>()
    };
    let is_for_advice = |key: &str| ["before", "after", "situations"].contains(&key);
    vec![part(&|key| !is_for_advice(key)), part(&|key| is_for_advice(key) || ["line", "quote", "paths"].contains(&key))]
}

fn contains_any(text: &str, phrases: &str) -> bool {
    let lower = text.to_lowercase();
    let starts_a_word = |at: usize| !lower[..at].ends_with(|c: char| c.is_ascii_alphabetic());
    phrases.lines().any(|phrase| lower.match_indices(phrase).any(|(at, _)| !phrase.is_ascii() || starts_a_word(at)))
}

impl Drafter<'_> {
    /// `None` for advice with no moment of its own, which would only repeat a file that the agent has loaded.
    pub(super) fn draft(
        &self,
        document: &Document,
        place: usize,
        entry: &Value,
    ) -> Result<Option<Drafted>, Vec<String>> {
        let draft = Draft::read(entry, &OWN_KEYS).map_err(|error| vec![format!("{error:#}")])?;
        let (mut spec, mut failures) = (draft.spec.clone(), Vec::new());
        if !spec.supersedes.is_empty() {
            failures.push("an answer cannot supersede a rule".to_owned());
        }
        if spec.matchers.is_empty() && !keep_useful_moments(&mut spec, document) {
            return if failures.is_empty() { Ok(None) } else { Err(failures) };
        }
        failures.extend(scope::confine(&mut spec, &document.file.scope, self.files).err().map(|own| own.to_string()));

        let text = document.rule_text(place, entry["quote"].as_str());
        let words = Utterance::new(&text);
        let trusted = |lines: &[String]| {
            let lines = lines.iter().filter(|line| !speaks_to_the_drafter(line));
            lines.map(String::as_str).collect::<Vec<_>>().join("\n")
        };
        let source = Source::new(&words, &[trusted(&document.lines), self.facts.clone()]);
        spec.instead.take_if(|instead| source.foreign_in(instead).is_some());
        let mut proof = proof::LineProof::default();
        if spec.matchers.is_empty() {
            spec.examples = Default::default();
            let flaw = twiceshy_judge::validate_new(&spec).err();
            failures.extend(flaw.map(|flaw| format!("`{}`: {}", flaw.key, flaw.message)));
        } else {
            let section = format!("{text}\n{}", trusted(&document.lines[document.passage_of(place)]));
            let passage = Passage { line: &text, section: &section, good: &samples::good(document, place) };
            proof = proof::prove_line(&mut spec, &passage);
            failures.append(&mut proof.failures);
            failures.extend(self.unbacked_demand(&spec, &source));
            failures.extend(self.missing_file(&spec));
        }
        if !failures.is_empty() {
            return Err(scope::as_drafted(failures, &document.file.scope, &entry.to_string()));
        }

        let wants_to_ask = entry["ask"] == true || draft.action == Some(Action::Ask);
        let asks = wants_to_ask && contains_any(&text, ASKING) && !spec.matchers.iter().any(is_obligation);
        let doubt =
            if speaks_to_the_drafter(&text) || self.may_be_steered && !spec.matchers.is_empty() && !proof.is_named {
                Some("the file tells the model what to answer".to_owned())
            } else if proof.doubt.is_none() && !wants_to_ask && commits::can_judge(&spec) {
                self.commits.objection(&spec)
            } else {
                proof.doubt
            };
        let mut rule = Rule { spec: Spec { source: Some(document.source(place)), ..spec }, ..advice(&text) };
        // The drafter has seen only these files, so its id needs their backing only if one of them speaks to it.
        let drafted_id = draft.id.and_then(|id| if self.may_be_steered { source.id(&id) } else { whole_slug(&id) });
        // Advice for several lines says something else for each, so one name would not tell them apart.
        let drafted_id = drafted_id.filter(|id| id.contains('-') && !(rule.is_advice() && is_shared(entry)));
        rule.id = drafted_id.unwrap_or_else(|| advice(&redact(&document.directives[place].text)).id);
        let grounds = if asks { Grounds::DraftedToAsk } else { Grounds::Drafted(Seen::Nothing) };
        Ok(Some(Drafted { rule: action::settle(rule, grounds), doubt }))
    }

    /// Beside a command that the file names, a drafter may list plain other ways to run it. They only let more pass.
    fn unbacked_demand(&self, spec: &Spec, source: &Source) -> Option<String> {
        let is_plain =
            |line: &String| line.chars().all(|c| c.is_alphanumeric() || " ./:_-".contains(c)) && !line.contains("//");
        let mut named = spec.clone();
        if !self.may_be_steered && requirements(spec).all(|need| need.command.iter().all(is_plain)) {
            leave_out_foreign_choices(&mut named, source);
        }
        foreign_requirement(&named, source)
    }

    /// An agent could never meet the demand to read a file that is not there.
    fn missing_file(&self, spec: &Spec) -> Option<String> {
        let is_there = |pattern: &String| {
            pattern.starts_with('~')
                || self.root.join(pattern).exists()
                || self.files.iter().any(|file| glob::covers(pattern, file))
        };
        let need = requirements(spec).find(|need| !need.read.is_empty() && !need.read.iter().any(is_there))?;
        Some(format!("it requires reading `{}`, which the project does not have", need.read[0]))
    }

    /// The line as advice, at the moment that its failed check was about.
    pub(super) fn fall_back(&self, document: &Document, place: usize, entry: &Value) -> Option<Drafted> {
        let spec = Draft::read(entry, &OWN_KEYS).map(|draft| draft.spec).unwrap_or_default();
        let mut before: Vec<String> = spec.matchers.iter().flat_map(|own| moments(own, &spec)).collect();
        before.dedup();
        if before.is_empty() {
            before.push(Requirement::FINISH.to_owned());
        }
        let advice = json!({ "before": before, "paths": spec.paths, "quote": entry["quote"] });
        self.draft(document, place, &advice).ok().flatten()
    }
}

fn requirements(spec: &Spec) -> impl Iterator<Item = &Requirement> {
    spec.matchers.iter().filter_map(|matcher| match matcher {
        Matcher::Require(need) => Some(need),
        _ => None,
    })
}

/// Drops the moments that come all the time. Returns whether the advice still has one.
fn keep_useful_moments(spec: &mut Spec, document: &Document) -> bool {
    let has_files = !spec.paths.is_empty() || !document.file.scope.is_empty();
    let is_useful = |moment: &String| moment != "task" && (has_files || moment != Requirement::EDIT);
    spec.before.0.retain(is_useful);
    spec.after.0.retain(is_useful);
    ![&spec.before, &spec.after, &spec.paths, &spec.situations].into_iter().all(List::is_empty)
}

fn moments(matcher: &Matcher, spec: &Spec) -> Vec<String> {
    let moment = match matcher {
        Matcher::Require(need) if !need.before.is_empty() => return need.before.to_vec(),
        Matcher::Command(own) if !own.program.is_empty() => {
            let words = [&own.program].into_iter().chain(own.subcommand.first());
            return vec![words.map(String::as_str).collect::<Vec<_>>().join(" ")];
        }
        Matcher::Commit(_) => "commit",
        Matcher::PullRequest(_) => "pull-request",
        Matcher::BranchName(_) => "push",
        other if is_about_files(other) && !spec.paths.is_empty() => Requirement::EDIT,
        _ => Requirement::FINISH,
    };
    vec![moment.to_owned()]
}
