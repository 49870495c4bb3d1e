//! Refining by talking: what the user says to a stop.

use anyhow::Result;
use twiceshy_core::record::{Entry, Record, Response, firings, this_turn};
use twiceshy_core::rule::{Example, Scope};
use twiceshy_core::text::clip;
use twiceshy_language::Utterance;
use twiceshy_learn::jobs::narrow::{self, Dispute};
use twiceshy_rules::cache::Compiled;
use twiceshy_store::redact;

use super::turn::Turn;
use super::wording;

const MAX_WORDS_BYTES: usize = 1000;

impl Turn<'_> {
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
