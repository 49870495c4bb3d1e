//! The phrases of `data/cues.txt`, which says what each cue means.

use std::collections::HashMap;
use std::sync::LazyLock;

use twiceshy_core::text::is_cjk;

use crate::sections::{self, sections};
use crate::token::Token;

const CUES: &str = include_str!("../data/cues.txt");

sections! { Cue {
    Filler = "filler",
    ObjectionWord = "objection-word",
    Tail = "tail",
    Never = "never",
    Dont = "dont",
    DontUse = "dont-use",
    No = "no",
    Banned = "banned",
    ReadOnly = "read-only",
    AskBefore = "ask-before",
    Only = "only",
    WhenAsked = "when-asked",
    Habit = "habit",
    Prefer = "prefer",
    Use = "use",
    Contrast = "contrast",
    Over = "over",
    Instead = "instead",
    Replace = "replace",
    ReplaceWith = "replace-with",
    Fine = "fine",
    IWill = "i-will",
    Reason = "reason",
    Remark = "remark",
    Qualifier = "qualifier",
    Condition = "condition",
    Pronoun = "pronoun",
    Pointing = "pointing",
    AdviceOpening = "advice-opening",
    AdviceLead = "advice-lead",
    Imperative = "imperative",
    Verb = "verb",
    Or = "or",
    And = "and",
    Article = "article",
    Files = "files",
    Existing = "existing",
    Folder = "folder",
    PackageNoun = "package-noun",
    CodeNoun = "code-noun",
    CommandNoun = "command-noun",
    TextNoun = "text-noun",
    ToolNoun = "tool-noun",
    ServerNoun = "server-noun",
    With = "with",
    Without = "without",
    Lasting = "lasting",
    InProject = "in-project",
    Everywhere = "everywhere",
    EveryProject = "every-project",
    Here = "here",
    Merely = "merely",
    Temporary = "temporary",
    Until = "until",
    NotYet = "not-yet",
    Permission = "permission",
    Otherwise = "otherwise",
    ByHand = "by-hand",
    OutsideTests = "outside-tests",
    In = "in",
    InAfter = "in-after",
    ExceptIn = "except-in",
    Tests = "tests",
    Venue = "venue",
    Obliging = "obliging",
    Run = "run",
    Pass = "pass",
    Before = "before",
    BeforeAfter = "before-after",
    UnlessDone = "unless-done",
    AfterChanges = "after-changes",
    Moment = "moment",
    Task = "task",
    Changing = "changing",
    Needs = "needs",
    Companion = "companion",
    Remember = "remember",
    Fyi = "fyi",
    Ours = "ours",
    Our = "our",
    StandingVerb = "standing-verb",
    Copula = "copula",
    Addressee = "addressee",
    FactVerb = "fact-verb",
    NotAFact = "not-a-fact",
    AboutUser = "about-user",
    Taste = "taste",
    Reference = "reference",
    Guidance = "guidance",
    Future = "future",
    SaidBefore = "said-before",
    Absolute = "absolute",
    HouseStyle = "house-style",
    Preference = "preference",
    Tongue = "tongue",
    Consistency = "consistency",
    Prohibition = "prohibition",
    Swap = "swap",
    Recommendation = "recommendation",
    Reproach = "reproach",
    Reach = "reach",
    Norm = "norm",
    Emphasis = "emphasis",
    Directive = "directive",
    Objection = "objection",
    Praise = "praise",
    Courtesy = "courtesy",
    Yes = "yes",
    Refusal = "refusal",
    AnswerPadding = "answer-padding",
    Ruling = "ruling",
    Disputes = "disputes",
    AboutProposal = "about-proposal",
    Offer = "offer",
    RequestLead = "request-lead",
    Polite = "polite",
    NotARequest = "not-a-request",
    Unsettled = "unsettled",
    Doing = "doing",
    Writing = "writing",
    TakingOut = "taking-out",
    Means = "means",
    Described = "described",
    Then = "then",
    But = "but",
    LeftOut = "left-out",
    Repeatedly = "repeatedly",
    Alias = "alias",
    Category = "category",
    Nameless = "nameless",
    Glue = "glue",
} }

#[derive(Debug)]
pub(crate) struct Phrase {
    pub cue: Cue,
    pub value: &'static str,
    text: &'static str,
    opens_clause: bool,
    closes_clause: bool,
}

/// The phrases whose first token has this key.
pub(crate) fn starting_with(key: &str) -> &'static [Phrase] {
    static PHRASES: LazyLock<HashMap<&str, Vec<Phrase>>> = LazyLock::new(|| {
        let mut phrases = HashMap::<_, Vec<_>>::with_capacity(1024);
        all().for_each(|phrase| phrases.entry(phrase.first_key()).or_default().push(phrase));
        phrases
    });
    PHRASES.get(key).map_or(&[], Vec::as_slice)
}

fn all() -> impl Iterator<Item = Phrase> {
    sections::entries(CUES, Cue::named).map(|(cue, written, value)| Phrase {
        cue,
        value,
        text: written.trim_start_matches('^').trim_end_matches('$'),
        opens_clause: written.starts_with('^'),
        closes_clause: written.ends_with('$'),
    })
}

/// The values of a cue, in the order of the file.
pub(crate) fn values(cue: Cue) -> Vec<&'static str> {
    let mut values: Vec<&str> = all().filter(|phrase| phrase.cue == cue).map(|phrase| phrase.value).collect();
    values.dedup();
    values
}

impl Phrase {
    fn first_key(&self) -> &'static str {
        match self.text.chars().next() {
            Some(first) if is_cjk(first) => &self.text[..first.len_utf8()],
            _ => self.text.split(' ').next().unwrap_or_default(),
        }
    }

    /// How many tokens it takes up, if `tokens` start with it.
    pub(crate) fn length_in(&self, tokens: &[Token]) -> Option<usize> {
        if self.opens_clause && !tokens.first()?.opens_clause {
            return None;
        }
        let (mut rest, mut length) = (self.text, 0);
        while !rest.is_empty() {
            let token = tokens.get(length).filter(|token| !token.key.is_empty())?;
            let after = rest.strip_prefix(token.key.as_ref())?;
            if !token.is_han() && !after.is_empty() && !after.starts_with(' ') {
                return None;
            }
            (rest, length) = (after.trim_start(), length + 1);
        }
        (!self.closes_clause || tokens[length - 1].closes_clause).then_some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Utterance;

    #[test]
    fn every_cue_has_phrases_and_each_phrase_is_found_in_its_own_text() {
        assert!(Cue::ALL.iter().all(|&cue| all().any(|phrase| phrase.cue == cue)));
        for phrase in all() {
            let text = format!("x. {}", phrase.text);
            let text = if phrase.text.contains(char::is_alphabetic) { text } else { format!("{text} y") };
            assert!(Utterance::new(&text).has(phrase.cue), "{phrase:?}");
        }
    }
}
