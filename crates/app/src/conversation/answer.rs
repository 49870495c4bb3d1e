//! What the user says to proposals.

use std::collections::BTreeMap;

use anyhow::Result;
use twiceshy_core::correction::Ruling;
use twiceshy_core::record::{Entry, Record, last_reply, this_turn};
use twiceshy_core::text::one_line;
use twiceshy_core::{DAY, Mode};
use twiceshy_language::ballot::{self, Ballot, Choice, asks_which_to_accept};
use twiceshy_language::{Cue, Utterance};
use twiceshy_learn::proposals;
use twiceshy_store::clock;
use twiceshy_store::conversation::offer;
use twiceshy_store::page::{Answering, Page};

use super::turn::Turn;
use super::wording::MARK;

/// How the project's latest page of proposals bears on a prompt.
#[derive(Clone, Copy, PartialEq)]
enum Bearing {
    /// The turn that has just ended fetched it.
    Fresh,
    /// An earlier turn fetched it, and the talk has been about it since.
    Lasting,
    Gone,
}

impl Turn<'_> {
    /// "accept proposal 3", an answer to the page of proposals that is being discussed, or a plain yes or no to a
    /// single one. Returns whether the prompt was that and nothing else.
    pub(super) fn rule_on_proposal(&mut self, text: &str, words: &Utterance, earlier: &[Record]) -> Result<bool> {
        let turn = this_turn(earlier);
        let (reply, offered) = (last_reply(turn).unwrap_or_default(), offer::take(&self.log));
        let page = Page::load(self.project);
        let bearing = self.bearing_of(&page, turn, reply);
        let shown: &[i64] = if bearing == Bearing::Gone { &[] } else { &page.proposals };
        let (bare_answer, ballot) = (words.bare_answer(), Ballot::read(text));
        let is_aside = bare_answer.is_some() && Utterance::new(reply).asks_something_else();
        let choices = match (bare_answer, offered, shown) {
            _ if is_aside => None,
            (Some(agrees), Some(number), _) => Some(plain_choice(number, agrees)),
            // "Skip" reads as a no, but must not reject. An "ok" to an explanation answers no question.
            (Some(agrees), None, &[number]) => (!ballot::puts_off(text)
                && (bearing == Bearing::Fresh || reply.contains(['?', '？'])))
            .then(|| plain_choice(number, agrees)),
            (Some(_), ..) => None,
            (None, ..) => ballot.as_ref().and_then(|ballot| proposals::choices(ballot, reply, shown)),
        };
        let is_unclear =
            choices.is_none() && bearing != Bearing::Gone && (bare_answer.is_some() || ballot::may_be_an_answer(text));
        self.carry_over(&page, bearing, is_unclear)?;
        if let Some(choices) = choices {
            let is_named = |number| ballot.as_ref().is_some_and(|ballot| ballot.names(number, shown));
            self.carry_out(choices, &is_named)?;
            return Ok(true);
        }
        if is_unclear && !is_aside {
            self.report_no_decision(&page, "it is unclear, or has a condition")?;
            return Ok(bare_answer.is_some() || ballot::has_only_its_words(text));
        }
        let is_recent = !page.proposals.is_empty() && clock::now() - page.shown_at < DAY;
        if is_recent && ballot.is_some_and(|ballot| ballot.is_explicit || ballot.names_proposals) {
            self.report_no_decision(&page, "it does not follow a list of proposals")?;
        }
        Ok(false)
    }

    fn bearing_of(&self, page: &Page, turn: &[Record], reply: &str) -> Bearing {
        if page.proposals.is_empty() {
            return Bearing::Gone;
        }
        if let Some(fetch) = turn.iter().rfind(|record| proposals::fetches_a_page(record)) {
            let is_this_one = (fetch.at..=turn.last().map_or(0, |record| record.at)).contains(&page.shown_at);
            return if is_this_one { Bearing::Fresh } else { Bearing::Gone };
        }
        let Some(answering) = page.answering.as_ref().filter(|own| own.session == self.event.session) else {
            return Bearing::Gone;
        };
        let said = Utterance::new(reply);
        let is_about_them =
            said.has(Cue::AboutProposal) && (!said.asks_something_else() || asks_which_to_accept(reply));
        let is_work = |record: &Record| matches!(&record.entry, Entry::Call { call, .. } if call.path().is_some());
        let goes_on = (is_about_them || answering.was_unclear) && !turn.iter().any(is_work);
        if goes_on && clock::now() - page.shown_at < DAY { Bearing::Lasting } else { Bearing::Gone }
    }

    /// Notes whether this conversation's next prompt may still be an answer to the page.
    fn carry_over(&self, page: &Page, bearing: Bearing, was_unclear: bool) -> Result<()> {
        let session = self.event.session.clone();
        if bearing == Bearing::Gone && page.answering.as_ref().is_none_or(|own| own.session != session) {
            return Ok(());
        }
        let answering = (bearing != Bearing::Gone).then_some(Answering { session, was_unclear });
        Page { answering, ..page.clone() }.save(self.project)
    }

    /// "All" and "the rest" leave alone what the user has decided already.
    fn carry_out(&mut self, choices: BTreeMap<i64, Choice>, is_named: &dyn Fn(i64) -> bool) -> Result<()> {
        let (waiting, mut lines) = (self.waiting_proposals()?, Vec::new());
        for (number, choice) in choices {
            let line = match (choice, waiting.contains(&number)) {
                (Choice::Later, true) => "It keeps waiting.".to_owned(),
                (_, false) if choice == Choice::Later || !is_named(number) => "It was decided before.".to_owned(),
                _ => {
                    let decided = self.app.decide_proposal(number, choice == Choice::Accept, Mode::Apply);
                    let line = decided.unwrap_or_else(|error| Some(error.to_string())).unwrap_or_default();
                    self.tell(&line);
                    line
                }
            };
            lines.push(format!("\n- Proposal {number}: {}", one_line(&line, 300)));
        }
        self.say(format!("{MARK} The user has ruled on proposals, and you need not pass that on.{}", lines.concat()));
        Ok(())
    }

    /// Tells both the user and the agent, unless nothing on the page waits any more.
    fn report_no_decision(&mut self, page: &Page, cause: &str) -> Result<()> {
        let waiting = self.waiting_proposals()?;
        let Some(number) = page.proposals.iter().find(|number| waiting.contains(number)) else { return Ok(()) };
        let forms = format!("\"accept proposal {number}\" or \"reject proposal {number}\"");
        self.tell(&format!("that answer decided no proposal, because {cause}. You can type {forms}."));
        self.say(format!(
            "{MARK} This message decided no proposal, because {cause}. Do not pass it on. If it was meant for the \
             proposals, ask again which of them the user accepts."
        ));
        Ok(())
    }

    fn waiting_proposals(&self) -> Result<Vec<i64>> {
        Ok(self.app.proposals(Ruling::Pending)?.iter().map(|proposal| proposal.id).collect())
    }
}

fn plain_choice(number: i64, agrees: bool) -> BTreeMap<i64, Choice> {
    BTreeMap::from([(number, if agrees { Choice::Accept } else { Choice::Reject })])
}
