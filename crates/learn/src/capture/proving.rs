//! Checks a model's draft against the user's words and puts it through the proof. Nothing here writes.
//!
//! A word of the draft is *foreign* if it is neither in the user's message nor in the actions around it. It may come
//! from a file or a web page, so it must not reach a rule unless the user has read it.

use anyhow::Result;
use twiceshy_core::rule::{Example, Matcher, Rule, Scope, Spec};
use twiceshy_core::text::one_line;
use twiceshy_judge::matchers;
use twiceshy_rules::action::{self, Grounds, Seen};
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::grounding::Source;
use twiceshy_rules::naming::advice;
use twiceshy_rules::proof::{self, Evidence, Proof};
use twiceshy_rules::replay;
use twiceshy_store::history::History;
use twiceshy_store::{Project, git, redact};

use crate::read;
use crate::said::Said;

/// Of the earlier calls that a check matches, this many different ones are put to the proof.
const MAX_EARLIER: usize = 60;

pub(super) struct Proved {
    /// The rule with the matchers that passed. It is advice if none did.
    pub rule: Rule,
    pub proof: Proof,
    /// The foreign words that were dropped from the draft.
    pub left_out: Vec<String>,
    /// Why the rule may only be proposed.
    pub objection: Option<String>,
    /// The model's lesson, if the rule has a stand-in text until the user agrees to this one.
    pub drafted_text: Option<String>,
}

/// The draft's spec and id. A draft with no check gets the one that the grammar reads in its lesson, if any.
pub(super) fn spec_and_id(draft: &Draft, lesson: &str, project: &Project) -> (Spec, Option<String>) {
    match read::instruction(lesson, &project.root).as_slice() {
        [only] if draft.spec.matchers.is_empty() && !only.rule.is_advice() && !only.wants_draft => {
            let supersedes = draft.spec.supersedes.clone();
            let spec = Spec { action: None, supersedes, ..draft.laid_over(&only.rule.spec) };
            (spec, draft.id.clone().or_else(|| Some(only.rule.id.clone())))
        }
        _ => (draft.spec.clone(), draft.id.clone()),
    }
}

pub(super) fn prove(history: &History, project: &Project, said: &Said, draft: &Draft) -> Result<Proved> {
    let lesson = if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson };
    let lesson = one_line(&redact(lesson), MAX_LESSON_BYTES);
    let (mut spec, id) = spec_and_id(draft, &lesson, project);
    let words = said.message();
    let around: Vec<String> = said.before.iter().chain(&said.accepted).map(text_of).collect();
    leave_out_foreign_choices(&mut spec, &Source::new(&words, &around));
    let mut proof = if spec.matchers.is_empty() {
        let flaw = twiceshy_judge::validate_new(&spec).err().map(|flaw| format!("`{}`: {}", flaw.key, flaw.message));
        Proof::of_advice(Spec { examples: Default::default(), ..spec }, flaw)
    } else {
        let evidence = Evidence {
            words: &words,
            lesson: &lesson,
            before: &said.before,
            is_about_those: said.points_at_an_action(),
            accepted: &said.accepted,
            earlier: &earlier_calls(history, project, said, &spec)?,
            root: &project.root,
            files: &git::files(&project.root),
        };
        proof::prove(&spec, &evidence)
    };

    let corrected = proof.mistake.as_ref().or(said.before.first());
    let actions: Vec<String> = corrected.into_iter().chain(&said.accepted).map(text_of).collect();
    let source = Source::new(&words, &actions);
    proof.failures.extend(foreign_requirement(&proof.kept, &source));
    let mut grounded = source.ground(&lesson);
    let mut spec = proof.kept.clone();
    if let Some(word) = spec.instead.as_deref().and_then(|instead| source.foreign_in(instead)) {
        grounded.left_out.push(format!("instead: {word}"));
        spec.instead = None;
    }

    let is_about_the_words = proof.is_named || Source::new(&words, &[]).ground(&lesson).is_related;
    // The user's own sentence can be the rule's text, if the draft is clearly about that sentence.
    let is_same_lesson = proof.is_named || (is_about_the_words && words.is_lasting()) || said.is_meant_as_rule;
    let mut text = grounded.text;
    if text.is_none() && is_same_lesson && said.words.len() <= MAX_LESSON_BYTES {
        text = Some(one_line(&said.words, MAX_LESSON_BYTES));
    }
    // Words such as "Add this to CLAUDE.md" mean nothing later, and the model's lesson may repeat a file. A text that
    // only names the mistake is safe.
    let mut drafted_text = None;
    if text.is_none()
        && !spec.matchers.is_empty()
        && let Some(mistake) = &proof.mistake_in_brief
    {
        text = Some(format!("Do not repeat what the user corrected here: `{mistake}`"));
        drafted_text = Some(lesson.clone());
    }
    let objection = if !said.directs() || (!is_about_the_words && !said.is_a_correction()) {
        Some("the user's words do not read as this lesson")
    } else if proof.stops_everyday_work && proof.mistake.is_some() && !said.looks_lasting() && !proof.has_rival {
        Some("it would stop everyday work, and the user may have meant this one time")
    } else if text.is_none() {
        Some("the lesson is not in the user's words; write it in their language and terms")
    } else {
        None
    };

    // The user reads a proposal before it takes effect, so a proposal can keep the model's words.
    let text = match &text {
        Some(text) if objection.is_none() => text,
        _ => &lesson,
    };
    let mut rule = Rule { spec, ..advice(text) };
    let id = id.and_then(|id| source.id(&id)).filter(|id| id.contains(char::is_alphabetic) && source.bears_on(id));
    if let Some(id) = id {
        rule.id = id;
    } else if !rule.id.is_ascii() || drafted_text.is_some() {
        rule.id = id_from_check(&rule, &source).unwrap_or(rule.id);
    }
    let is_firm = proof.mistake.as_ref().is_some_and(|mistake| said.is_firm(mistake, rule.spec.instead.as_deref()));
    let rule = action::settle(rule, Grounds::Drafted(if is_firm { proof.seen() } else { Seen::Nothing }));
    Ok(Proved { rule, proof, left_out: grounded.left_out, objection: objection.map(str::to_owned), drafted_text })
}

/// The calls before the message that the check matches, without repeats.
fn earlier_calls(history: &History, project: &Project, said: &Said, spec: &Spec) -> Result<Vec<Example>> {
    let mut usable = spec.clone();
    usable.matchers.retain(|matcher| proof::flaw_in(matcher).is_none());
    let rule = Rule { spec: usable, ..Rule::default() };
    let hits = replay::quick(history, project, Scope::Private, &rule)?.hits.into_iter().rev();
    let mut earlier = Vec::new();
    for example in hits.filter(|hit| hit.at <= said.at()).filter_map(|hit| hit.example) {
        if earlier.len() < MAX_EARLIER && !earlier.contains(&example) {
            earlier.push(example);
        }
    }
    Ok(earlier)
}

/// The text of an action that a draft may draw on. The agent's reply is left out, because it may repeat a file.
pub(crate) fn text_of(action: &Example) -> String {
    let Example { command, read, path, content, tool, .. } = action;
    [command, read, path, content, tool].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// A `require` matcher lists commands, any of which meets it. A foreign command loses its flags. If it is still
/// foreign it is dropped, unless that would leave no command.
pub(crate) fn leave_out_foreign_choices(spec: &mut Spec, source: &Source) {
    for matcher in &mut spec.matchers {
        let Matcher::Require(need) = matcher else { continue };
        let backed = |line: &String| {
            let bare = line.split(" -").next().unwrap_or_default();
            [line.as_str(), bare].into_iter().find(|form| source.foreign_demand(form).is_none()).map(str::to_owned)
        };
        let choices: Vec<String> = need.command.iter().filter_map(backed).collect();
        if !choices.is_empty() {
            need.command.0 = choices;
        }
    }
}

/// The failure to report if a matcher demands something foreign. An unmet demand tells the agent what to run or write,
/// so it needs the user's backing as much as the lesson does.
pub(crate) fn foreign_requirement(spec: &Spec, source: &Source) -> Option<String> {
    let foreign = spec.matchers.iter().flat_map(demands).find_map(|demand| source.foreign_demand(&demand))?;
    Some(format!(
        "it requires `{foreign}`, which the user did not name. Use their words or a `task`, or leave the entry out"
    ))
}

/// What the matcher would tell the agent to run, use or write.
fn demands(matcher: &Matcher) -> Vec<String> {
    let named: Vec<&str> = match matcher {
        Matcher::Require(need) => {
            let lists = [&need.command, &need.change, &need.read, &need.skill, &need.subagent];
            lists.into_iter().flat_map(|list| list.iter().map(String::as_str)).collect()
        }
        Matcher::Claim(claim) => claim.command.iter().map(String::as_str).collect(),
        // A variable without a value, such as `VIRTUAL_ENV`, only says in which state the command has to run.
        Matcher::Command(command) => {
            let is_a_state = |part: &&str| !part.contains('=') && !part.contains(char::is_lowercase);
            command
                .must_have
                .iter()
                .map(String::as_str)
                .filter(|part| part.starts_with('-') || !is_a_state(part))
                .collect()
        }
        // A convention's regex is full of words that nobody says, so only an address in it needs backing.
        Matcher::Text(text) | Matcher::Commit(text) | Matcher::PullRequest(text) | Matcher::Reply(text) => {
            return twiceshy_rules::grounding::addresses_in(text.must_match.as_deref().unwrap_or_default());
        }
        _ => Vec::new(),
    };
    let mut named: Vec<String> = named.into_iter().map(str::to_owned).collect();
    if !matches!(matcher, Matcher::Not(_)) {
        named.extend(matcher.inner().iter().flat_map(demands));
    }
    named
}

/// An id made from the rule's first matcher, for a rule whose text gives an id that is hard to type or says nothing.
fn id_from_check(rule: &Rule, source: &Source) -> Option<String> {
    let name = format!("no {}", matchers::label(rule.spec.matchers.first()?)?);
    source.id(&name).filter(|id| id.contains('-'))
}
