//! Refining by talking: what the user says to a stop, and to a proposal.

use std::collections::BTreeMap;

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::record::{Entry, Record, Response, firings, last_reply, this_turn};
use twiceshy_core::rule::{Example, Scope};
use twiceshy_core::text::{clip, one_line};
use twiceshy_language::Utterance;
use twiceshy_language::ballot::{self, Ballot, Choice};
use twiceshy_learn::jobs::narrow::{self, Dispute};
use twiceshy_learn::proposals;
use twiceshy_rules::cache::Compiled;
use twiceshy_store::conversation::offer;
use twiceshy_store::page::Page;
use twiceshy_store::redact;

use super::turn::Turn;
use super::wording::{self, MARK};

const MAX_WORDS_BYTES: usize = 1000;

impl Turn<'_> {
    /// "accept proposal 3", an answer to the proposals that the agent has just shown, or a plain yes or no to a single
    /// one. Returns whether the prompt was that.
    pub(super) fn rule_on_proposal(&mut self, text: &str, words: &Utterance, earlier: &[Record]) -> bool {
        let turn = this_turn(earlier);
        let (reply, offered) = (last_reply(turn).unwrap_or_default(), offer::take(&self.log));
        let choices = if let Some(agrees) = words.bare_answer() {
            let page = offered.map_or_else(|| self.page_shown_in(turn), |number| vec![number]);
            let choice = if agrees { Choice::Accept } else { Choice::Reject };
            // "Skip" reads as a no, but it must not reject a proposal for good.
            let is_clear = page.len() == 1 && (offered.is_some() || !ballot::puts_off(text));
            (is_clear && !Utterance::new(reply).asks_something_else()).then(|| BTreeMap::from([(page[0], choice)]))
        } else {
            Ballot::read(text).and_then(|ballot| proposals::choices(&ballot, reply, &self.page_shown_in(turn)))
        };
        let Some(choices) = choices else { return false };
        let mut lines = Vec::new();
        for (number, choice) in choices {
            let decided = match choice {
                Choice::Later => Ok(Some("It keeps waiting.".to_owned())),
                _ => self.app.decide_proposal(number, choice == Choice::Accept, Mode::Apply),
            };
            let line = decided.unwrap_or_else(|error| Some(error.to_string())).unwrap_or_default();
            if choice != Choice::Later {
                self.tell(&line);
            }
            lines.push(format!("\n- Proposal {number}: {}", one_line(&line, 300)));
        }
        self.say(format!("{MARK} The user has ruled on proposals, and you need not pass that on.{}", lines.concat()));
        true
    }

    /// The project's latest page of proposals, if it was this turn that fetched it.
    fn page_shown_in(&self, turn: &[Record]) -> Vec<i64> {
        let fetches = |record: &Record| match &record.entry {
            Entry::Call { call, .. } => match call.command() {
                Some(command) => command.contains("twiceshy review") && command.contains("--next"),
                None => call.tool.ends_with("proposal_next"),
            },
            _ => false,
        };
        let Some(at) = turn.iter().rposition(fetches) else { return Vec::new() };
        let (page, ended) = (Page::load(self.project), turn.last().map_or(0, |record| record.at));
        if (turn[at].at..=ended).contains(&page.shown_at) { page.proposals } else { Vec::new() }
    }

    /// "That's fine this time" lets the call through. "That's fine for releases" has the agent narrow the rule.
    pub(super) fn answer_a_stop(
        &mut self,
        text: &str,
        words: &Utterance,
        earlier: &[Record],
        compiled: &mut Compiled,
    ) -> Result<bool> {
        let turn = this_turn(earlier);
        let is_stop = |response| matches!(response, Response::Denied | Response::Asked | Response::SentBack);
        let stops: Vec<_> = firings(turn).rev().filter(|firing| is_stop(firing.response)).collect();
        let Some(stop) = stops.iter().find(|stop| words.mentions(&stop.rule)).or(stops.first()) else {
            return Ok(false);
        };
        if words.waves_through() {
            return self.let_past(std::slice::from_ref(&stop.rule), compiled);
        }
        if !words.disputes() && !words.mentions(&stop.rule) && words.is_readable() || words.bare_answer().is_some() {
            return Ok(false);
        }
        let Some(source) = compiled.rules()?.into_iter().find(|source| source.rule.id == stop.rule) else {
            return Ok(false);
        };
        if source.scope == Scope::Team {
            let id = &source.rule.id;
            self.tell(&format!("{id} is the team's rule. To narrow it for everyone: twiceshy rule edit {id}"));
            return Ok(false);
        }
        let stopped = turn.iter().rev().find_map(|record| match &record.entry {
            Entry::Call { id, call, cwd } if *id == stop.call => Example::of(call, cwd, &self.project.root),
            _ => None,
        });
        let words = clip(&redact(text), MAX_WORDS_BYTES).to_owned();
        let said = Dispute { words, agent: self.agent, session: self.event.session.clone() };
        let Some(job) = narrow::open(self.project, &source, stopped, Some(said))? else { return Ok(false) };
        self.say(wording::dispute(&source.rule.id, &job));
        Ok(true)
    }
}
