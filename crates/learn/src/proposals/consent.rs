//! What the user has said about proposals. An agent shows them and asks, but only the user's typed words decide.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use twiceshy_core::correction::Ruling;
use twiceshy_core::{DAY, Error};
use twiceshy_language::ballot::{Ballot, Choice, asks_which_to_accept, puts_off};
use twiceshy_language::{Cue, Utterance};
use twiceshy_store::history::{History, Proposal};
use twiceshy_store::page::Page;
use twiceshy_store::{Project, clock};

use super::decision::rule_of;
use crate::said::Said;

const ASK_BY_NUMBER: &str = "Ask them to type it as in \"accept proposals 1 and 2\", or to run `twiceshy review`.";

/// What a ballot decides, given the agent's `reply` before it and the `page` of proposals which that showed.
/// `None` if it may be about something else, or names a number that is not on the page.
pub fn choices(ballot: &Ballot, reply: &str, page: &[i64]) -> Option<BTreeMap<i64, Choice>> {
    let choices = ballot.choices(page)?;
    if ballot.names_proposals && ballot.is_explicit && ballot.is_by_number() {
        return Some(choices);
    }
    let said = Utterance::new(reply);
    let is_about_them = if ballot.is_only_a_list {
        asks_which_to_accept(reply)
    } else {
        // "Yes to 1 and 2" fits a list of proposals, however the question after it is put. "Yes to all" fits anything.
        let fits_the_list = ballot.is_by_number() && said.has(Cue::AboutProposal);
        ballot.is_explicit || ballot.names_proposals || fits_the_list || !said.asks_something_else()
    };
    (is_about_them && !choices.is_empty() && choices.keys().all(|number| page.contains(number))).then_some(choices)
}

/// Whether the user agrees to a proposal. `quote` must come from their latest message, and say yes or no to it.
pub fn consent(history: &History, project: &Project, quote: &str, proposal: &Proposal) -> Result<bool> {
    let said = Said::find(history, project, quote)?;
    ensure!(
        said.is_latest && said.at() >= proposal.at && clock::now() - said.at() < DAY,
        Error::refused("the quote must be the user's latest message, typed after they saw the proposal.")
    );
    let reply = said.before.iter().find_map(|action| action.reply.as_deref()).unwrap_or_default();
    // The whole message counts, so that a quote cannot leave out an exception.
    let message = &said.sighting.quote;
    let ballot = Ballot::read(message);
    let is_named = ballot.as_ref().is_some_and(|ballot| ballot.names(proposal.id, &[]));
    ensure!(
        proposal.ruling != Ruling::Rejected || is_named,
        Error::refused(format!("proposal {} was rejected, and the user did not name it", proposal.id))
            .hint(ASK_BY_NUMBER)
    );
    let Some(ballot) = ballot else { return plain_answer(history, project, &said, reply, proposal) };
    let page = candidates(history, project, &ballot, &said, reply)?;
    match choices(&ballot, reply, &page).and_then(|choices| choices.get(&proposal.id).copied()) {
        Some(Choice::Accept) => Ok(true),
        Some(Choice::Reject) => Ok(false),
        _ => bail!(Error::refused(format!("the user did not decide on proposal {}", proposal.id)).hint(ASK_BY_NUMBER)),
    }
}

/// The proposals that a ballot can mean when the agent has listed them by itself.
fn candidates(history: &History, project: &Project, ballot: &Ballot, said: &Said, reply: &str) -> Result<Vec<i64>> {
    let is_about_proposals = reply.is_empty() || Utterance::new(reply).has(Cue::AboutProposal);
    // While a page waits, a number from outside it is likely one that the agent made up.
    let (page, mut numbers) = (Page::load(project), Vec::new());
    let is_paging = !page.proposals.is_empty() && said.at() - page.shown_at < DAY;
    // Those that are decided count too, since one answer is passed on a proposal at a time.
    for ruling in [Ruling::Pending, Ruling::Accepted, Ruling::Rejected] {
        for proposal in history.proposals(&project.id, ruling)?.iter().filter(|own| own.at <= said.at()) {
            // Only the end of a reply is kept, so it need not show a proposal that the user names by its number.
            let may_be_named = ballot.is_by_number() && is_about_proposals;
            if may_be_named && (!is_paging || page.proposals.contains(&proposal.id)) || is_shown_in(reply, proposal) {
                numbers.push(proposal.id);
            }
        }
    }
    numbers.sort_unstable();
    Ok(numbers)
}

fn is_shown_in(reply: &str, proposal: &Proposal) -> bool {
    let text = rule_of(proposal).map(|rule| rule.text).unwrap_or_default();
    let text = text.trim().trim_end_matches(['.', '。']);
    !text.is_empty() && reply.contains(text)
}

/// A yes or no that names no proposal is the answer to one only.
fn plain_answer(history: &History, project: &Project, said: &Said, reply: &str, proposal: &Proposal) -> Result<bool> {
    let words = Utterance::new(&said.words);
    if !words.has(Cue::AboutProposal) && Utterance::new(reply).asks_something_else() {
        let error = Error::refused("the user was answering another question of yours");
        bail!(error.hint("Ask them about the proposal itself."));
    }
    let has_numbers = said.sighting.quote.contains(char::is_numeric);
    let is_plain =
        |&agrees: &bool| !has_numbers && !said.message().has(Cue::But) && (agrees || !puts_off(&said.sighting.quote));
    let Some(agrees) = words.answer().filter(is_plain) else {
        bail!(Error::refused("the quote says neither yes nor no").hint(ASK_BY_NUMBER));
    };
    let mut page = Page::load(project);
    let pending = history.proposals(&project.id, Ruling::Pending)?;
    let is_paging = said.at() - page.shown_at < DAY && !is_shown_in(reply, proposal);
    let may_be_meant = |own: &Proposal| is_shown_in(reply, own) || is_paging && page.proposals.contains(&own.id);
    let is_unclear = pending.iter().any(|own| own.id != proposal.id && may_be_meant(own));
    let is_spent = page.plain_answer.is_some_and(|(at, number)| at == said.at() && number != proposal.id);
    ensure!(!is_unclear && !is_spent, Error::refused("the user did not say which proposal").hint(ASK_BY_NUMBER));
    page.plain_answer = Some((said.at(), proposal.id));
    page.save(project)?;
    Ok(agrees)
}
