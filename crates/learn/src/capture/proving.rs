//! Holds a model's draft to the user's words and to the proof. Nothing here writes.

use anyhow::Result;
use twiceshy_core::rule::{Example, Matcher, Rule, Scope, Spec};
use twiceshy_core::text::one_line;
use twiceshy_judge::matchers;
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds, Seen};
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::grounding::Source;
use twiceshy_rules::naming::advice;
use twiceshy_rules::proof::{self, Evidence, Proof};
use twiceshy_rules::replay;
use twiceshy_store::history::History;
use twiceshy_store::{Project, git, redact};

use super::Said;
use crate::read;

/// Of the earlier calls that a check matches, this many different ones are put to the proof.
const MAX_EARLIER: usize = 60;

pub(crate) struct Proved {
    /// With the entries that passed; advice if there are none.
    pub rule: Rule,
    pub proof: Proof,
    pub left_out: Vec<String>,
    /// Why even that may only be proposed.
    pub objection: Option<String>,
    /// The drafter's lesson, where the rule has to do with a poorer one until the user agrees.
    pub wording: Option<String>,
}

/// The draft, with the check and the id that the grammar reads in its lesson if it has no check of its own.
pub(crate) fn completed(draft: &Draft, lesson: &str, project: &Project) -> (Spec, Option<String>) {
    match read::instruction(lesson, &project.root).as_slice() {
        [only] if draft.spec.matchers.is_empty() && !only.rule.is_advice() && !only.wants_draft => {
            let supersedes = draft.spec.supersedes.clone();
            let spec = Spec { action: None, supersedes, ..draft.laid_over(&only.rule.spec) };
            (spec, draft.id.clone().or_else(|| Some(only.rule.id.clone())))
        }
        _ => (draft.spec.clone(), draft.id.clone()),
    }
}

pub(crate) fn prove(history: &History, project: &Project, said: &Said, draft: &Draft) -> Result<Proved> {
    let lesson =
        one_line(&redact(if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson }), MAX_LESSON_BYTES);
    let ((mut spec, id), words) = (completed(draft, &lesson, project), said.message());
    let around: Vec<String> = said.before.iter().chain(&said.accepted).map(text_of).collect();
    leave_out_foreign_choices(&mut spec, &Source::new(&words, &around));
    let mut proof = if spec.matchers.is_empty() {
        let flaw = twiceshy_judge::validate(&spec).err().map(|flaw| format!("`{}`: {}", flaw.key, flaw.message));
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
    let foreign = spec.instead.as_deref().and_then(|instead| source.foreign_in(instead));
    spec.instead.take_if(|_| foreign.is_some());
    grounded.left_out.extend(foreign.map(|word| format!("instead: {word}")));

    let is_about_the_words = proof.is_named || Source::new(&words, &[]).ground(&lesson).is_related;
    // The user's own sentence is a safe text, where the check shows that it is the right one.
    let may_stand_in = (proof.is_named || is_about_the_words && words.is_lasting() || said.is_meant_as_rule)
        && said.words.len() <= MAX_LESSON_BYTES;
    let text = grounded.text.clone().or_else(|| may_stand_in.then(|| one_line(&said.words, MAX_LESSON_BYTES)));
    // "Add this to CLAUDE.md" means nothing later, and what it points at may repeat a file. The mistake is safe.
    let of_the_mistake = proof.mistake_in_brief.as_ref().filter(|_| text.is_none() && !spec.matchers.is_empty());
    let wording = of_the_mistake.map(|_| lesson.clone());
    let text = text.or(of_the_mistake.map(|seen| format!("Do not repeat what the user corrected here: `{seen}`")));
    let objection = if !said.directs() || !is_about_the_words && !said.is_a_correction() {
        Some("the user's words do not read as this lesson".to_owned())
    } else if proof.stops_everyday_work && proof.mistake.is_some() && !said.looks_lasting() && !proof.has_rival {
        Some("it would stop everyday work, and the user may have meant this one time".to_owned())
    } else {
        text.is_none().then(|| "the lesson is not in the user's words; write it in their language and terms".to_owned())
    };

    // The user reads a proposal before it holds, so it can keep the drafter's words.
    let mut rule = Rule { spec, ..advice(text.as_deref().filter(|_| objection.is_none()).unwrap_or(&lesson)) };
    let id = id.map(|id| source.id(&id)).filter(|id| id.contains(char::is_alphabetic) && source.bears_on(id));
    let needs_a_name = !rule.id.is_ascii() || wording.is_some();
    rule.id = id.or_else(|| id_from_check(&rule, &source).filter(|_| needs_a_name)).unwrap_or(rule.id);
    let is_firm = proof.mistake.as_ref().is_some_and(|mistake| said.is_firm(mistake, rule.spec.instead.as_deref()));
    let rule = action::settle(rule, Grounds::Drafted(if is_firm { proof.seen() } else { Seen::Nothing }));
    Ok(Proved { rule, proof, left_out: grounded.left_out, objection, wording })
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

/// What the user saw of an action. A reply may repeat a file, so it does not count.
pub(crate) fn text_of(action: &Example) -> String {
    let Example { command, path, content, tool, .. } = action;
    [command, path, content, tool].into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// Of the commands that each meet a requirement, a foreign one loses its flags, or else goes if another stays.
fn leave_out_foreign_choices(spec: &mut Spec, source: &Source) {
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

/// An unmet requirement tells the agent what to run or write, so that is held to the user's words as a lesson is.
pub(crate) fn foreign_requirement(spec: &Spec, source: &Source) -> Option<String> {
    let demands = spec.matchers.iter().flat_map(|matcher| match matcher {
        Matcher::Require(need) => need.command.iter().chain(need.change.iter()).collect(),
        _ => Vec::new(),
    });
    let foreign = demands.into_iter().find_map(|demand| source.foreign_demand(demand))?;
    Some(format!(
        "it requires `{foreign}`, which the user did not name. Use their words or a `task`, or leave the entry out"
    ))
}

/// For a lesson whose own words make an id that is hard to type.
fn id_from_check(rule: &Rule, source: &Source) -> Option<String> {
    let name = format!("no {}", matchers::label(rule.spec.matchers.first()?)?);
    Some(source.id(&name)).filter(|id| id.contains('-'))
}

/// The same for words that were never said in a conversation, such as a line of an instruction file.
pub(crate) fn prove_line(project: &Project, line: &str, draft: &Draft) -> Option<Rule> {
    let words = Utterance::new(line);
    let evidence = Evidence {
        words: &words,
        lesson: &draft.lesson,
        before: &[],
        is_about_those: false,
        accepted: &[],
        earlier: &[],
        root: &project.root,
        files: &[],
    };
    let Proof { kept: mut spec, .. } = proof::prove(&draft.spec, &evidence);
    let source = Source::new(&words, &[]);
    spec.instead.take_if(|instead| source.foreign_in(instead).is_some());
    spec.supersedes = Default::default();
    let holds = !spec.matchers.is_empty() && foreign_requirement(&spec, &source).is_none();
    holds.then(|| action::settle(Rule { spec, ..advice(&redact(line)) }, Grounds::Drafted(Seen::Nothing)))
}
