//! Puts the draft for a repeated lesson through the proof and the grounding. Nothing here writes.

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::correction::Correction;
use twiceshy_core::paths::relative_in;
use twiceshy_core::rule::{Example, Rule, Scope, Spec};
use twiceshy_core::text::{count, one_line};
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::grounding::Source;
use twiceshy_rules::naming::advice;
use twiceshy_rules::proof::{self, Evidence};
use twiceshy_rules::replay::{self, Replay};
use twiceshy_store::{git, redact};

use crate::capture::proving::{foreign_requirement, text_of};
use crate::jobs::topic::Context;
use crate::said::Said;

/// The keys of an item that are not part of its draft.
const OTHER_KEYS: [&str; 5] = ["name", "lasting", "covered_by", "same_as", "conversations"];
const MAX_QUOTES: usize = 40;

pub(super) struct Proved {
    pub rule: Rule,
    /// What the user should know before they accept it.
    pub notes: Vec<String>,
}

/// The inner error is for the drafter. At the last try, a draft that fails is made advice, so that the lesson is kept.
pub(super) fn prove(
    context: &Context,
    lesson: &Correction,
    item: &Value,
    occasions: &[Said],
) -> Result<Result<Proved, String>> {
    let quotes: Vec<String> = context.history.quotes(lesson.id)?.into_iter().map(|quote| quote.text).collect();
    let said = quotes[..quotes.len().min(MAX_QUOTES)].join("\n");
    let words = Utterance::new(&said);
    let actions = occasions.iter().flat_map(|said| said.before.iter().chain(&said.accepted));
    let source = Source::new(&words, &actions.map(text_of).collect::<Vec<_>>());
    let case = Case { context, lesson, words: &words, source, occasions };

    let draft = Draft::read(item, &OTHER_KEYS).map_err(|error| format!("{error:#}"));
    let proved = match draft.clone().and_then(|draft| case.rule_from(&draft)) {
        Err(_) if context.is_last_try => {
            let Draft { lesson, spec, .. } = draft.unwrap_or_default();
            let Spec { before, after, situations, .. } = spec;
            let spec = Spec { before, after, situations, ..Spec::default() };
            let quote = quotes.first().cloned().unwrap_or_default();
            case.rule_from(&Draft { lesson, spec, ..Draft::default() })
                .or_else(|_| case.rule_from(&Draft { lesson: quote, ..Draft::default() }))
        }
        proved => proved,
    };
    let Ok(mut proved) = proved else { return Ok(proved) };
    if !proved.rule.is_advice() {
        let replay = replay::quick(context.history, context.project, Scope::Private, &proved.rule)?;
        proved.notes.insert(0, describe(&replay, context));
    }
    Ok(Ok(proved))
}

struct Case<'a> {
    context: &'a Context<'a>,
    lesson: &'a Correction,
    /// All the quotes.
    words: &'a Utterance<'a>,
    source: Source<'a>,
    occasions: &'a [Said],
}

impl Case<'_> {
    fn rule_from(&self, draft: &Draft) -> Result<Proved, String> {
        if !draft.spec.supersedes.is_empty() {
            return Err("an answer cannot supersede a rule".into());
        }
        let mut notes = Vec::new();
        let text = self.grounded_text(draft, &mut notes)?;
        let mut spec =
            if draft.spec.matchers.is_empty() { self.advice(draft)? } else { self.check(draft, &text, &mut notes)? };
        spec.instead.take_if(|instead| self.source.foreign_in(instead).is_some());
        let plain = advice(&text);
        let rule = Rule { id: self.lesson.name.clone().unwrap_or_else(|| plain.id.clone()), spec, ..plain };
        // It takes effect only once the user has read it, with its replay.
        Ok(Proved { rule: action::settle(rule, Grounds::Written(None)), notes })
    }

    /// An address, a path or code that the user never gave is cut. A mere word stays, since they read the proposal.
    fn grounded_text(&self, draft: &Draft, notes: &mut Vec<String>) -> Result<String, String> {
        let text = if draft.lesson.trim().is_empty() { self.lesson.lesson.as_deref() } else { Some(&*draft.lesson) };
        let text = one_line(&redact(text.unwrap_or_default()), MAX_LESSON_BYTES);
        let Some(name) = names_in(&text).find(|name| self.source.foreign_in(name).is_some()) else { return Ok(text) };
        let name = name.trim_matches('`');
        match self.source.ground(&text).text.filter(|grounded| !grounded.contains(name)) {
            Some(grounded) => {
                notes.push(format!("A part of the draft was left out, because you never said `{name}`."));
                Ok(grounded)
            }
            None => Err(format!("the lesson names `{name}`, which is not in the user's words or in the actions")),
        }
    }

    fn advice(&self, draft: &Draft) -> Result<Spec, String> {
        let spec = Spec { examples: Default::default(), ..draft.spec.clone() };
        twiceshy_judge::validate_new(&spec).map_err(|flaw| format!("`{}`: {}", flaw.key, flaw.message))?;
        let has_moment = !spec.before.is_empty() || !spec.after.is_empty() || !spec.situations.is_empty();
        if !has_moment && !self.context.is_last_try {
            return Err("advice has to say when it matters: give `before` or `after`, and `situations`".into());
        }
        Ok(spec)
    }

    /// The entries that pass the proof on one of the occasions. The agent did not always put things right at once, so
    /// what followed one of them may hold the mistake again.
    fn check(&self, draft: &Draft, text: &str, notes: &mut Vec<String>) -> Result<Spec, String> {
        let root = &self.context.project.root;
        let files = git::files(root);
        let on = |before: &[Example], accepted: &[Example]| {
            let (words, lesson, files) = (self.words, text, files.as_slice());
            let evidence =
                Evidence { words, lesson, before, is_about_those: false, accepted, earlier: &[], root, files };
            proof::prove(&draft.spec, &evidence)
        };
        let proofs = self.occasions.iter().map(|said| on(&said.before, &said.accepted));
        let best = proofs.min_by_key(|proof| std::cmp::Reverse(proof.kept.matchers.len()));
        let proof = best.unwrap_or_else(|| on(&[], &[]));
        if proof.kept.matchers.is_empty() {
            return Err([proof.failures, proof.held_back].concat().join("; ") + ". Mend it, or make it advice");
        }
        if let Some(failure) = foreign_requirement(&proof.kept, &self.source) {
            return Err(failure);
        }
        if !proof.held_back.is_empty() {
            notes.push("A part of the drafted check was left out, because it stops more than you named.".into());
        }
        Ok(proof.kept)
    }
}

/// The code in backticks, and the words that look like an address, a path or a flag.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let marks: Vec<usize> = text.match_indices('`').map(|(at, _)| at).collect();
    let code: Vec<&str> = marks.as_chunks().0.iter().map(|&[open, close]| &text[open..=close]).collect();
    let words = text.split(|c: char| c.is_whitespace() || !c.is_ascii() || "`,;()\"".contains(c));
    let is_name = |word: &&str| word.starts_with("--") || word.contains(['/', '.', '@', '=', '$', '|', '_']);
    let is_abbreviation = |word: &str| word.split('.').all(|part| part.len() < 2);
    let names = words.map(|word| word.trim_end_matches(['.', ':', '!', '?'])).filter(is_name);
    code.into_iter().chain(names.filter(move |word| !is_abbreviation(word)))
}

fn describe(replay: &Replay, context: &Context) -> String {
    let root = &context.project.root;
    let calls = replay.stopped().rev().map(|hit| if hit.example.is_some() { &hit.call } else { &hit.what });
    // A call that was cut short may have lost the part that the rule is about.
    let whole = calls.map(|call| one_line(&relative_in(call, root), 120)).find(|call| !call.ends_with('…'));
    let example = whole.map(|call| format!(", such as `{call}`"));
    let (stopped, calls) = (replay.stopped().count(), count(replay.calls, "call"));
    format!("It would have stopped {stopped} of your agent's last {calls}{}.", example.unwrap_or_default())
}
