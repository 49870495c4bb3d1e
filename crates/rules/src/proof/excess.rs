//! What an entry stops that the user did not forbid. Each finding is a sentence for the drafter.

use twiceshy_core::rule::{Example, Matcher};
use twiceshy_judge::matchers::is_obligation;
use twiceshy_judge::programs::family;
use twiceshy_language::are_rivals;

use super::entry::{Catch, Entry};
use super::near_miss::NearMiss;
use super::{Case, everyday, shown, without_past};

/// A part of a name that is this short says little.
const LEAST_PART_BYTES: usize = 3;

impl Case<'_> {
    pub(super) fn excess(&self, entry: &Entry) -> Option<String> {
        if is_obligation(&entry.matcher) {
            return None;
        }
        let is_content = matches!(entry.matcher, Matcher::Text(_) | Matcher::Code(_));
        let is_named = !is_content
            && self.is_named_alone(entry)
            && !(self.mistake.is_some() && entry.drops_a_condition(self.evidence.words, self.spec));
        let everyday: Vec<Catch> = everyday::work().iter().filter_map(|example| entry.catch(example)).collect();
        (self.unbacked(entry))
            .or_else(|| self.fragment_of_a_quotation(entry).filter(|_| !everyday.is_empty()))
            .or_else(|| self.fragment_of_a_name(entry))
            .or_else(|| match is_named {
                true => None,
                false => (self.everyday_work(entry, &everyday))
                    .or_else(|| self.near_miss(entry))
                    .or_else(|| self.tolerated(entry)),
            })
    }

    /// Whether it is the same kind of action as the mistake, or as one of the drafter's `stop` examples.
    pub(super) fn is_claimed(&self, entry: &Entry, catch: &Catch) -> bool {
        let kind = entry.kind_of(catch);
        self.claimed().filter_map(|example| entry.catch(example)).any(|own| entry.kind_of(&own) == kind)
    }

    fn claimed(&self) -> impl Iterator<Item = &Example> {
        self.mistake.into_iter().chain(&self.spec.examples.stop)
    }

    fn is_forbidden(&self, entry: &Entry, catch: &Catch) -> bool {
        let is_content = matches!(entry.matcher, Matcher::Text(_) | Matcher::Code(_));
        is_content && self.evidence.words.mentions(&entry.kind_of(catch)) || self.is_claimed(entry, catch)
    }

    /// An entry that stops no example, and bans what the user asks for, or a program or package of the drafter's own.
    fn unbacked(&self, entry: &Entry) -> Option<String> {
        let words = self.evidence.words;
        if self.claimed().any(|example| entry.stops(example)) {
            return None;
        }
        let (name, is_akin) = match &entry.matcher {
            Matcher::Command(own) => {
                if let Some(wanted) = entry.heads().first().filter(|head| words.is_only_for(head)) {
                    return Some(format!("bans `{wanted}`, which the user seems to ask for"));
                }
                let program = family(&own.program);
                let mut runs = self.claimed().flat_map(twiceshy_judge::examples::runs_of);
                (&own.program, runs.any(|run| family(&run.program) == program || are_rivals(&run.program, program)))
            }
            Matcher::Dependency(own) => {
                (&own.name, own.name.split(['-', '.', '/', '_']).any(|part| words.mentions(part)))
            }
            _ => return None,
        };
        let is_its_own = self.mistake.is_some() && !is_akin && !entry.is_named_in(words) && !words.mentions(name);
        is_its_own.then(|| format!("bans `{name}`, which neither the user nor an example names"))
    }

    /// One word of a phrase that the user quoted is enough for the entry.
    fn fragment_of_a_quotation(&self, entry: &Entry) -> Option<String> {
        let mut phrases = self.evidence.words.quotations().filter(|phrase| phrase.contains(' '));
        phrases.find_map(|phrase| {
            let word = phrase.split(' ').find(|word| entry.stops_text(word, self.mistake))?;
            Some(format!("stops \"{word}\" alone, but the user spoke of \"{phrase}\""))
        })
    }

    /// The user named `context.TODO` in the mistake, and the entry stops `context.Other` too.
    fn fragment_of_a_name(&self, entry: &Entry) -> Option<String> {
        let content = self.mistake_for(entry)?.example.content.as_deref()?;
        let is_a_name = |word: &&str| word.contains(['.', '=', '@']) && !word.contains('/') && content.contains(*word);
        let stops = |text: &str| entry.stops_text(text, self.mistake);
        self.evidence.words.spellings().filter(is_a_name).filter(|name| stops(name)).find_map(|name| {
            let is_in_all = |part: &&str| {
                let mut own = self.spec.examples.stop.iter().filter(|example| entry.stops(example));
                own.all(|example| example.content.as_deref().is_some_and(|content| content.contains(*part)))
            };
            let parts = name.split(|c: char| !c.is_alphanumeric() && c != '_');
            let parts = parts.filter(|part| part.len() >= LEAST_PART_BYTES && !part.contains(char::is_numeric));
            let other =
                parts.filter(is_in_all).map(|part| name.replacen(part, "Other", 1)).find(|other| stops(other))?;
            Some(format!("also stops `{other}`, but the user spoke of `{name}`"))
        })
    }

    fn everyday_work(&self, entry: &Entry, caught: &[Catch]) -> Option<String> {
        let is_the_mistake = |catch: &Catch| self.is_like_the_mistake(entry, catch);
        let is_excused = |catch: &Catch| match (&entry.matcher, &catch.example.command) {
            // A pattern over a call's input has no name of its own.
            (Matcher::Tool(_), Some(_)) => is_the_mistake(catch) || catch.is_named_in(self.evidence.words),
            // An example is the drafter's word, which is not enough to ban an everyday command.
            (_, Some(_)) => is_the_mistake(catch),
            _ => self.is_forbidden(entry, catch),
        };
        let catches_most = caught.len() > everyday::work().len() / 10;
        let catch = caught.iter().find(|catch| !is_excused(catch)).or(caught.first().filter(|_| catches_most))?;
        Some(format!("stops everyday work, such as `{}`", shown(catch)))
    }

    fn near_miss(&self, entry: &Entry) -> Option<String> {
        let is_confirmed = |near: &NearMiss| {
            let is_other = |example: &&Example| {
                self.mistake.is_none_or(|mistake| without_past(mistake).summary() != example.summary())
            };
            let lacks_detail = |example: &Example| !near.names().any(|name| example.summary().contains(name.as_str()));
            self.spec.examples.stop.iter().filter(is_other).any(|example| entry.stops(example) && lacks_detail(example))
                && entry.is_named_in(self.evidence.words)
        };
        let near = self.named_details(entry).into_iter().find(|near| !is_confirmed(near))?;
        Some(format!("also stops `{}`, but the user spoke of `{}`", near.example.summary(), near.detail))
    }

    fn tolerated(&self, entry: &Entry) -> Option<String> {
        let mut earlier = self.evidence.earlier.iter().filter_map(|example| entry.catch(example));
        let tolerated = earlier.find(|catch| !self.is_forbidden(entry, catch))?;
        Some(format!("also stops `{}`, which the user let pass earlier", shown(&tolerated)))
    }
}
