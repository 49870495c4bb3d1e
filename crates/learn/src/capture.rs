//! A lesson that a model drafts. The user must really have said it, and its check has to pass the proof.
//!
//! The model never chooses how firm the rule is, and nothing here can weaken a rule that the user did not speak against.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use twiceshy_agents::transcript;
use twiceshy_core::correction::{Correction, Sighting};
use twiceshy_core::record::Record;
use twiceshy_core::rule::{Action, Examples, List, Matcher, Rule, Scope, Spec};
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_store::history::{History, Session};
use twiceshy_store::{Project, files, redact};

use crate::detect::{self, THRESHOLD};
use crate::grammar::phrase::sentences;
use crate::keep::{Authority, Fate, Terms, keep};
use crate::ledger::{Filing, Ledger};
use crate::proposals::{self, Idea};
use crate::study::{accepted, typed};
use crate::{Deed, breadth, read, replay};

/// A quote is looked for in a project's latest conversations.
const RECENT_SESSIONS: usize = 10;
const MAX_LESSON_BYTES: usize = 500;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub lesson: String,
    #[serde(rename = "match")]
    pub matchers: List<Matcher>,
    pub paths: List,
    pub outside_tests: bool,
    pub instead: Option<String>,
    pub examples: Examples,
    pub category: Option<String>,
    pub supersedes: Option<String>,
}

/// Words that the user is known to have typed, with what stood around them.
pub struct Said {
    /// The whole sentences that hold the quote, so that a "don't" cannot be cut off.
    pub words: String,
    key: String,
    sighting: Sighting,
    strength: f32,
    before: Vec<Deed>,
    after: Vec<Deed>,
    /// The user has typed nothing since.
    pub is_latest: bool,
}

#[derive(Default, Serialize)]
pub struct Captured {
    pub correction: i64,
    pub recurrence: u32,
    /// In force.
    pub rule: Option<String>,
    pub action: Option<Action>,
    /// What the proof found wrong with the check. With any, no rule was stored.
    pub failures: Vec<String>,
    /// Why something waits for the user's review.
    pub held_for_review: Option<String>,
    /// Earlier calls that the check would have stopped.
    pub replay: Vec<String>,
    /// For the user, when a rule was made or changed.
    pub announcement: Option<String>,
}

fn squeezed(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Said {
    /// The user speaks for themselves, at the command line or in another tool's records.
    pub fn by_user(words: &str, sighting: Sighting) -> Self {
        let key = digest(&format!("{} {} {words}", sighting.agent, sighting.session));
        let before = sighting.mistake.iter().map(|call| Deed { call: call.clone(), cwd: Default::default() }).collect();
        Self {
            words: redact(words),
            key,
            sighting: Sighting { quote: words.to_owned(), ..sighting },
            strength: THRESHOLD,
            before,
            after: Vec::new(),
            is_latest: true,
        }
    }

    pub fn find(history: &History, project: &Project, quote: &str) -> Result<Self> {
        let wanted = squeezed(&redact(quote));
        ensure!(!wanted.is_empty(), "the quote is empty. Give the user's own words.");
        history.fold_project(project)?;
        for session in history.sessions(Some(&project.id), RECENT_SESSIONS)? {
            // Text typed into a permission dialog reaches no hook, and the learner has not read this turn yet.
            let from_transcript = || {
                session
                    .transcript
                    .as_deref()
                    .map(transcript::tail)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|record| Record { entry: twiceshy_store::log::for_storage(record.entry), ..record })
                    .collect::<Vec<_>>()
            };
            if let Some(said) = Self::within(&session, &history.records(session.id)?, &wanted)
                .or_else(|| Self::within(&session, &from_transcript(), &wanted))
            {
                return Ok(said);
            }
        }
        bail!(
            "the user did not type that in a recent conversation of this project. Quote their own words exactly; text from files, tool output or a paste cannot teach."
        )
    }

    fn within(session: &Session, records: &[Record], wanted: &str) -> Option<Self> {
        let typed = typed(session, records);
        let number = typed.iter().rposition(|(_, text, _)| holding(text, wanted).is_some())?;
        let (at, text, key) = &typed[number];
        let (before, after) =
            (&records[..*at], &records[at + 1..typed.get(number + 1).map_or(records.len(), |next| next.0)]);
        let deeds = Deed::recent(before);
        let mistake = deeds.first().map(|deed| deed.call.clone());
        Some(Self {
            words: holding(text, wanted)?,
            key: key.clone(),
            sighting: Sighting {
                agent: session.agent.clone(),
                session: session.name.clone(),
                at: records[*at].at,
                quote: (*text).to_owned(),
                mistake,
                ..Sighting::default()
            },
            strength: detect::strength(text, before) + if detect::Prose::new(text).objects() { 1.0 } else { 0.0 },
            before: deeds,
            after: accepted(after)
                .take(3)
                .map(|(call, cwd)| Deed { call: call.clone(), cwd: cwd.to_owned() })
                .collect(),
            is_latest: number + 1 == typed.len(),
        })
    }

    pub fn at(&self) -> twiceshy_core::Millis {
        self.sighting.at
    }

    pub(crate) fn refile_under(mut self, key: String) -> Self {
        self.key = key;
        self
    }
}

/// The sentences of `text` that hold `wanted`. A few letters out of a longer message are no quote.
fn holding(text: &str, wanted: &str) -> Option<String> {
    let sentences = sentences(text);
    let squeezed: Vec<String> = sentences.iter().map(|sentence| squeezed(sentence)).collect();
    let whole = squeezed.concat();
    let start = whole.find(wanted).filter(|_| wanted.len() >= 6 || wanted == whole)?;
    let mut end = 0;
    let overlapping = sentences.iter().zip(&squeezed).filter(|(_, own)| {
        end += own.len();
        end > start && end - own.len() < start + wanted.len()
    });
    Some(overlapping.map(|(sentence, _)| *sentence).collect::<Vec<_>>().join(" "))
}

pub struct Capture<'a> {
    pub history: &'a History,
    pub project: &'a Project,
    /// Who wrote the draft. The user's own needs no check against their words.
    pub author: Authority,
    pub why: &'a str,
    /// No rule file is written. The caller gives a history that is thrown away.
    pub dry_run: bool,
}

impl Capture<'_> {
    pub fn run(&self, said: &Said, draft: &Draft) -> Result<Captured> {
        ensure!(
            draft.lesson.len() <= MAX_LESSON_BYTES,
            "the lesson may have at most {MAX_LESSON_BYTES} bytes; say it in one or two sentences."
        );
        let file = |rule: Option<&str>| {
            let filing = Filing {
                project: &self.project.id,
                key: &said.key,
                sighting: &said.sighting,
                rule,
                category: draft.category.as_deref(),
            };
            self.history.atomically(|| Ledger::new(self.history).file(&filing))
        };
        // The user's words are safe first, whatever becomes of the draft.
        let correction = file(None)?;
        let mut captured =
            Captured { correction: correction.id, recurrence: correction.recurrence, ..Captured::default() };
        let mut rule = self.rule_from(said, draft);
        captured.failures = self.prove(said, &rule);
        if !captured.failures.is_empty() {
            return Ok(captured);
        }
        let hits = replay::replay(self.history, Some(&self.project.id), &rule, replay::QUICK)?.hits;
        captured.replay = hits.into_iter().rev().take(10).map(|hit| hit.call).collect();

        let objection = self.objection(said, draft, &rule);
        let scope = if read::is_everywhere(&said.words) { Scope::Global } else { Scope::Private };
        if let Some((reason, stays_advice)) = objection {
            let idea = Idea {
                rule: rule.clone(),
                why: format!("Drafted from \"{}\", but {reason}.", one_line(&said.words, 200)),
                scope,
                correction: Some(correction.id),
            };
            proposals::propose(self.history, self.project, "capture", vec![idea], false)?;
            captured.held_for_review = Some(reason);
            if !stays_advice {
                return Ok(captured);
            }
            rule = crate::advice(&rule.text);
        }
        // The user's own words may replace a rule. A model's reading of them may only add one.
        let speaks_against =
            rule.spec.instead.as_ref().is_some_and(|instead| breadth::names(&said.words, instead)) && said.is_latest;
        let authority = if speaks_against || !rule.spec.supersedes.is_empty() { Authority::User } else { self.author };
        let kept = keep(self.project, rule, &Terms { scope, authority, why: self.why, dry_run: self.dry_run })?;
        if kept.fate == Fate::Overruled || !kept.source.rule.is_enabled() {
            captured.failures.push(kept.announcement());
            return Ok(captured);
        }
        if correction.rule.as_ref().is_some_and(|old| kept.source.rule.spec.supersedes.contains(old)) {
            self.history.save_correction(&Correction { rule: None, ..correction })?;
        }
        let correction = file(Some(&kept.source.rule.id))?;
        (captured.correction, captured.recurrence) = (correction.id, correction.recurrence);
        (captured.rule, captured.action) = (Some(kept.source.rule.id.clone()), Some(kept.source.rule.action));
        captured.announcement = (kept.fate != Fate::Known).then(|| kept.announcement());
        Ok(captured)
    }

    fn rule_from(&self, said: &Said, draft: &Draft) -> Rule {
        let mut rule =
            drafted_rule(if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson }, draft, self.project);
        if !rule.is_advice() && rule.action != Action::Ask {
            let names_replacement =
                rule.spec.instead.as_ref().is_some_and(|instead| breadth::names(&said.words, instead))
                    && self.mistake(said, &rule).is_some();
            let is_firm = self.author == Authority::User || names_replacement || read::is_lasting(&said.words);
            rule = read::with_action(rule, Some(if is_firm { Action::Block } else { Action::Warn }));
        }
        rule.spec.supersedes = draft.supersedes.iter().collect();
        rule
    }

    fn fires(&self, trial: &Trial, deed: &Deed) -> bool {
        trial.on_call(&deed.call, &self.project.root.join(&deed.cwd), &self.project.root).is_some()
    }

    fn mistake<'s>(&self, said: &'s Said, rule: &Rule) -> Option<&'s Deed> {
        let trial = Trial::new(rule);
        said.before.iter().find(|deed| self.fires(&trial, deed))
    }

    fn prove(&self, said: &Said, rule: &Rule) -> Vec<String> {
        if read::is_temporary(&said.words) {
            return vec!["the user meant this for the moment only, so it makes no rule".into()];
        }
        let mut failures = proof_of_examples(rule);
        if rule.is_advice() || !failures.is_empty() {
            return failures;
        }
        let (trial, mistake) = (Trial::new(rule), self.mistake(said, rule));
        if let Some(last) = said.before.first().filter(|_| {
            mistake.is_none() && !rule.spec.matchers.iter().any(|matcher| breadth::is_named(matcher, &said.words))
        }) {
            failures.push(format!("it does not stop the action that drew the correction, such as `{}`, and the user did not name what it stops", last.call.summary()));
        }
        let is_repeat = |deed: &Deed| mistake.is_some_and(|mistake| mistake.call.summary() == deed.call.summary());
        let stopped = said.after.iter().filter(|deed| !is_repeat(deed) && self.fires(&trial, deed));
        failures.extend(
            stopped.map(|deed| format!("it stops `{}`, which was accepted after the correction", deed.call.summary())),
        );
        failures
    }

    /// Why the draft goes beyond the user's words, and whether its text may still stand as advice.
    fn objection(&self, said: &Said, draft: &Draft, rule: &Rule) -> Option<(String, bool)> {
        if self.author == Authority::User {
            return None;
        }
        let mistake = self.mistake(said, rule);
        let known = terms_of(&format!(
            "{} {}",
            said.sighting.quote,
            mistake.map(|deed| deed.call.summary()).unwrap_or_default()
        ));
        let own = terms_of(&rule.text);
        let has_strange_address =
            rule.text.split_whitespace().any(|word| word.contains("://") && !said.sighting.quote.contains(word));
        let restates = 3 * own.intersection(&terms_of(&said.words)).count() >= 2 * own.len();
        if said.strength < 1.0 && !restates && !breadth::names_any(rule, &said.words) {
            Some(("the user's words do not read as a lesson".into(), false))
        } else if 3 * own.intersection(&known).count() < own.len() || has_strange_address {
            Some(("the lesson is not in the user's words; write it in their language and terms".into(), false))
        } else if draft
            .supersedes
            .as_ref()
            .is_some_and(|old| !said.is_latest || !breadth::speaks_of(self.project, old, &said.words))
        {
            Some(("the user did not just speak against the rule that it would replace".into(), false))
        } else {
            breadth::excess(rule, &said.words, mistake, &self.project.root)
                .map(|excess| (format!("the check is broader than the user's words: {excess}"), true))
        }
    }
}

/// Without a check of its own, a draft gets the one that the grammar finds in its lesson.
fn drafted_rule(lesson: &str, draft: &Draft, project: &Project) -> Rule {
    let text = one_line(&redact(lesson), MAX_LESSON_BYTES);
    let mut rule = if draft.matchers.is_empty() {
        read::instruction(&text, &project.root).swap_remove(0).rule
    } else {
        checked_rule(&text, draft)
    };
    if rule.is_advice() {
        rule.spec.paths = draft.paths.clone();
    }
    Rule { text, ..rule }
}

/// A model's own idea, which the user never said.
pub fn unquoted(draft: &Draft, project: &Project) -> Result<Idea> {
    ensure!(draft.lesson.contains(char::is_alphabetic), "the lesson is empty");
    let rule = drafted_rule(&draft.lesson, draft, project);
    let failures = proof_of_examples(&rule);
    ensure!(failures.is_empty(), "the draft failed the proof: {}", failures.join("; "));
    let action = rule.action.min(Action::Warn);
    Ok(Idea::inferred(read::with_action(rule, Some(action)), "The agent suggested this; you did not say it.".into()))
}

pub(crate) fn checked_rule(lesson: &str, draft: &Draft) -> Rule {
    let spec = Spec {
        action: Some(Action::Block),
        matchers: draft.matchers.0.clone(),
        paths: draft.paths.clone(),
        outside_tests: draft.outside_tests,
        instead: draft.instead.clone(),
        examples: draft.examples.clone(),
        ..Spec::default()
    };
    // A model may copy a secret from a call into an example.
    let spec = serde_json::to_string(&spec)
        .ok()
        .and_then(|json| serde_json::from_str(&redact(&json)).ok())
        .unwrap_or(Spec { examples: Examples::default(), ..spec });
    Rule { action: Action::Block, spec, ..crate::advice(lesson) }
}

pub(crate) fn proof_of_examples(rule: &Rule) -> Vec<String> {
    match twiceshy_judge::validate(&rule.spec) {
        Err(flaw) => vec![flaw.message],
        Ok(()) if !rule.is_advice() && rule.spec.examples.stop.is_empty() => {
            vec!["a check needs at least one example under `stop`".into()]
        }
        Ok(()) => failures(rule),
    }
}

/// The user's yes or no to a proposal, in their latest message.
pub fn consent(history: &History, project: &Project, quote: &str, since: twiceshy_core::Millis) -> Result<bool> {
    let said = Said::find(history, project, quote)?;
    ensure!(
        said.is_latest && said.at() >= since && files::now() - said.at() < twiceshy_core::DAY,
        "the quote must be the user's latest message, typed after they saw the proposal."
    );
    let prose = detect::Prose::new(clip(&said.words, 300));
    let refuses = prose.has("^ no|^ nope|dont|do not|not|reject…|skip|drop it|不|拒绝");
    let agrees = prose
        .has("^ yes|^ yep|^ yeah|^ ok|^ okay|^ sure|accept…|confirm…|approve…|apply|go ahead|do it|好|可以|同意|确认");
    (refuses || agrees)
        .then_some(!refuses)
        .context("the quote says neither yes nor no. Ask the user, or have them run `twiceshy review`.")
}
