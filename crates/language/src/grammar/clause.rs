//! Sorts the clauses of an order into what is banned, what to use, what is allowed, and remarks. A clause that is
//! none of these ends the reading.

use super::limits::Limits;
use crate::token::{Kind, Token};
use crate::{Cue, Name, Words};

const MAX_ITEM_TOKENS: usize = 4;
/// "The logger" names a thing. More words may say when to use it.
const MAX_UNKNOWN_CHOICE_TOKENS: usize = 2;

pub(super) struct Clause<'t> {
    whole: Words<'t>,
    /// What follows "because".
    reason: Option<Words<'t>>,
    limits: Limits,
    without_limits: Vec<Token<'t>>,
}

impl<'t> Clause<'t> {
    pub(super) fn all(sentence: Words<'t>) -> Vec<Self> {
        let clause = |words: Words<'t>| {
            let (whole, reason) = words.around(Cue::Reason).map_or((words, None), |(own, why)| (own, Some(why)));
            let whole = without_fillers(whole);
            let (limits, without_limits) = Limits::take_from(whole);
            Self { whole, reason, limits, without_limits }
        };
        sentence.clauses().filter(|words| !words.is(Cue::ObjectionWord)).map(clause).collect()
    }

    /// The limits of all the clauses, and their other words in one run. It is `None` if a reason may limit the order.
    pub(super) fn merged(clauses: Vec<Self>) -> Option<(Limits, Vec<Token<'t>>)> {
        let (mut limits, mut tokens) = (Limits::default(), Vec::new());
        for clause in clauses {
            if clause.reason.is_some_and(|reason| reason.has(Cue::Qualifier) || reason.has(Cue::Temporary)) {
                return None;
            }
            limits.merge(clause.limits);
            tokens.extend(clause.without_limits);
        }
        Some((limits, tokens))
    }
}

fn without_fillers(words: Words) -> Words {
    let words = words.skip(Cue::Filler).trim(Cue::Tail);
    // "no use pnpm" objects, and bans nothing.
    let opens_order = |rest: &Words| [Cue::Use, Cue::Dont, Cue::Never].into_iter().any(|cue| rest.starts_with(cue));
    words.after(Cue::No).filter(opens_order).unwrap_or(words)
}

/// The sentence with "or" for each comma of a list, so that "no npm, yarn or bun" is one clause.
pub(super) fn with_lists_joined(sentence: Words) -> Vec<Token> {
    let is_comma = |token: &Token| token.kind == Kind::Pause && token.key == ",";
    let mut tokens: Vec<Token> = Vec::new();
    for (at, token) in sentence.0.iter().enumerate() {
        let rest = sentence.from(at + 1);
        let is_in_list = is_comma(token) && at > 0 && !sentence.up_to(at).is(Cue::ObjectionWord) && ends_list(rest);
        if !is_in_list {
            tokens.push(token.clone());
        } else if !rest.starts_with(Cue::Or) && !rest.starts_with(Cue::And) {
            tokens.push(Token::new("or", Kind::Word));
        }
    }
    tokens
}

/// Whether the words are more items of a list, of which the last has an "or".
fn ends_list(words: Words) -> bool {
    let openings = [Cue::Use, Cue::Dont, Cue::Never, Cue::No, Cue::Contrast, Cue::Remark, Cue::Lasting, Cue::Habit];
    for item in words.clauses() {
        let bare = item.after(Cue::Or).unwrap_or(item);
        let is_own_clause = openings.into_iter().any(|cue| bare.starts_with(cue)) || item.starts_with(Cue::Filler);
        if is_own_clause || bare.len() > MAX_ITEM_TOKENS {
            return false;
        }
        if item.has(Cue::Or) {
            return true;
        }
    }
    false
}

#[derive(Default)]
pub(super) struct Parts<'t> {
    pub bans: Vec<Ban<'t>>,
    pub choice: Option<Words<'t>>,
    pub allowed: Vec<Words<'t>>,
    /// Reasons, and other things to do. They change nothing, unless they name what is banned.
    pub remarks: Vec<Words<'t>>,
    pub limits: Limits,
    /// The cues that opened the clauses.
    openings: Vec<Cue>,
}

pub(super) struct Ban<'t> {
    /// What is banned. The words may start with a verb.
    pub words: Words<'t>,
    /// The verb, as a value of `Cue::Verb`, if the sentence gave it somewhere else.
    pub verb: Option<&'static str>,
}

impl Ban<'_> {
    /// Whether its words open with this value of `Cue::Verb`.
    pub(super) fn has_verb(&self, wanted: &str) -> bool {
        self.words.opening(Cue::Verb).is_some_and(|(verb, _)| verb == wanted)
    }
}

impl<'t> Parts<'t> {
    /// Of two sentences, the second may only add a choice, an exemption, a limit, or the ban that the first lacks.
    pub(super) fn read(sentences: &'t [Vec<Clause<'t>>]) -> Option<Self> {
        let mut parts = Self::default();
        for (number, clauses) in sentences.iter().enumerate() {
            let (bans, remarks) = (parts.bans.len(), parts.remarks.len());
            clauses.iter().try_for_each(|clause| parts.read_clause(clause))?;
            let is_another_order = bans > 0 && parts.bans.len() > bans || parts.remarks.len() > remarks;
            if number > 0 && is_another_order {
                return None;
            }
        }
        Some(parts)
    }

    pub(super) fn opened_with(&self, cue: Cue) -> bool {
        self.openings.contains(&cue)
    }

    pub(super) fn opened_with_any(&self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.opened_with(cue))
    }

    /// This method and the other `read_` methods return `None` to decline the words.
    fn read_clause(&mut self, clause: &'t Clause<'t>) -> Option<()> {
        let words = without_fillers(Words(&clause.without_limits));
        let follows_ban = !self.bans.is_empty();
        if follows_ban && let Some(form) = words.ending_in(Cue::Fine) {
            self.read_allowed(form, &clause.limits)?;
        } else if follows_ban && is_left_to_the_user(clause.whole) {
            self.openings.push(Cue::IWill);
        } else if follows_ban && clause.whole.starts_with(Cue::Remark) {
            self.read_remark(clause.whole)?;
        } else if words.is_empty() || self.read_ban(words).is_some() {
            self.limits.merge(clause.limits.clone());
        } else if self.read_choice(words, &clause.limits).is_none() {
            if !follows_ban {
                return None;
            }
            self.read_remedy(clause.whole)?;
        }
        clause.reason.map_or(Some(()), |reason| self.read_remark(reason))
    }

    fn add_ban(&mut self, opening: Cue, words: Words<'t>, verb: Option<&'static str>) -> Option<()> {
        self.openings.push(opening);
        if words.is_empty() {
            return None;
        }
        self.bans.push(Ban { words, verb });
        Some(())
    }

    fn read_ban(&mut self, words: Words<'t>) -> Option<()> {
        if let Some(act) = words.after(Cue::Only).and_then(|rest| rest.ending_in(Cue::WhenAsked)) {
            self.limits.mark(Cue::Permission);
            return self.add_ban(Cue::Never, act, None);
        }
        if let Some(tool) = words.after(Cue::DontUse) {
            return self.add_ban(Cue::DontUse, tool, Some("use"));
        }
        for opening in [Cue::Never, Cue::Dont, Cue::AskBefore, Cue::No, Cue::Contrast] {
            // A bare "not npm" needs a choice beside it, which `ban::order` sees to.
            let Some(rest) = words.after(opening) else { continue };
            // "Stop docker" is a task, and "stop using docker" a ban.
            if words.0[0].key == "stop" && !rest.0.first()?.key.ends_with("ing") {
                return None;
            }
            if opening == Cue::Dont
                && let Some((act, _)) = rest.around(Cue::Until)
            {
                self.limits.mark(Cue::Temporary);
                return self.add_ban(opening, act, None);
            }
            return self.add_ban(opening, rest, None);
        }
        if let Some(thing) = words.ending_in(Cue::Banned) {
            return self.add_ban(Cue::Banned, thing, None);
        }
        if let Some(files) = words.ending_in(Cue::ReadOnly) {
            return self.add_ban(Cue::ReadOnly, files, Some("edit"));
        }
        // Chinese may name the thing first: "sudo 不能用".
        let opening = [Cue::Never, Cue::Dont].into_iter().find(|&cue| words.has(cue))?;
        let (thing, verb) = words.around(opening).filter(|(_, verb)| verb.0.iter().all(Token::is_han))?;
        self.add_ban(opening, thing, Some(verb.value(Cue::Verb)?))
    }

    fn read_choice(&mut self, words: Words<'t>, limits: &Limits) -> Option<()> {
        let (opening, choice, rejected) = choice_in(words)?;
        let choice = choice.trim(Cue::Instead).skip(Cue::Article);
        let is_known = names_a_tool(choice);
        let is_short = choice.len() <= MAX_UNKNOWN_CHOICE_TOKENS && !choice.has(Cue::Pronoun);
        if choice.is_empty() || self.choice.is_some() || !is_known && !is_short {
            return None;
        }
        if rejected.is_some() || self.bans.is_empty() || !limits.has_place() {
            self.limits.merge(limits.clone());
        } else if is_known || limits.paths.iter().any(|path| path.ends_with('/')) {
            // In "no console.log, use the logger in src/log.ts" the place is the logger's. A folder may be the ban's.
            return None;
        }
        self.choice = Some(choice);
        self.openings.push(opening);
        rejected.map_or(Some(()), |rejected| self.add_ban(Cue::Contrast, rejected, None))
    }

    /// Reads an exemption: "--force-with-lease is fine", "tests are fine", "it's fine in scripts/".
    fn read_allowed(&mut self, form: Words<'t>, limits: &Limits) -> Option<()> {
        if form.is(Cue::Tests) && *limits == Limits::default() {
            self.limits.mark(Cue::OutsideTests);
        } else if form.is_empty() && matches!(limits.paths.as_slice(), [only] if !only.starts_with('!')) {
            self.limits.paths.push(format!("!{}", limits.paths[0]));
        } else if names_a_tool(form) && *limits == Limits::default() {
            self.allowed.push(form);
        } else {
            return None;
        }
        Some(())
    }

    /// Reads what to do instead, as in "Never run git add -A, stage files by name."
    fn read_remedy(&mut self, words: Words<'t>) -> Option<()> {
        let order = words.skip(Cue::Only).skip(Cue::Lasting);
        if order.starts_with(Cue::Imperative) && !order.has(Cue::Pronoun) { self.read_remark(order) } else { None }
    }

    fn read_remark(&mut self, words: Words<'t>) -> Option<()> {
        if words.has(Cue::Temporary) || words.has(Cue::Until) && self.opened_with(Cue::Dont) {
            self.limits.mark(Cue::Temporary);
        } else if words.has(Cue::Qualifier) {
            return None;
        }
        self.remarks.push(words);
        Some(())
    }
}

/// Reads "use A, not B" and its like as the opening cue, A and B.
fn choice_in(words: Words) -> Option<(Cue, Words, Option<Words>)> {
    if let Some((old, new)) = words.after(Cue::Replace).and_then(|rest| rest.around(Cue::ReplaceWith)) {
        return Some((Cue::Replace, new, Some(old)));
    }
    let opened = [Cue::Habit, Cue::Prefer, Cue::Use].into_iter().find_map(|cue| Some((cue, words.after(cue)?)));
    let (opening, rest) = opened.unwrap_or((Cue::Contrast, words));
    let pair =
        rest.around(Cue::Contrast).or_else(|| if opening == Cue::Prefer { rest.around(Cue::Over) } else { None });
    let (choice, rejected) = pair.map_or((rest, None), |(choice, rejected)| (choice, Some(rejected)));
    // Without a verb, the choice must be a known name: "pnpm, not npm".
    (opened.is_some() || choice.len() == 1 && names_a_tool(choice)).then_some((opening, choice, rejected))
}

/// Whether the words are a command, a flag or a package, and nothing more.
pub(super) fn names_a_tool(words: Words) -> bool {
    let is_part = |token: &Token| {
        token.kind == Kind::Code
            || token.text.starts_with('-')
            || [Name::Program, Name::WordlikeProgram, Name::Subcommand].iter().any(|name| name.has(&token.key))
    };
    let Some((first, rest)) = words.0.split_first() else { return false };
    let is_known = first.kind == Kind::Code
        || first.text.starts_with('-')
        || first.text.starts_with("./")
        || [Name::Program, Name::WordlikeProgram, Name::Package].iter().any(|name| name.has(&first.key));
    is_known && rest.iter().all(is_part)
}

/// Whether the user keeps the act for themselves: "I will merge", "that's my job".
fn is_left_to_the_user(words: Words) -> bool {
    let is_the_act = |rest: Words| {
        let after_verb = rest.after(Cue::Imperative).or(rest.after(Cue::RequestLead)).unwrap_or(rest);
        after_verb.skip(Cue::Pronoun).skip(Cue::NotARequest).is_empty()
    };
    words.after(Cue::IWill).is_some_and(is_the_act)
}
