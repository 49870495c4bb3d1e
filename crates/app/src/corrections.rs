//! Recording corrections, and looking at those that were recorded.

use twiceshy_core::correction::{Correction, LinkKind, Sighting, State};
use twiceshy_core::{DAY, Error, Millis, Mode};
use twiceshy_learn::capture::{Capture, Captured};
use twiceshy_learn::filing;
use twiceshy_learn::said::Said;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::keep::Authority;
use twiceshy_store::history::{Filter, History, Link};
use twiceshy_store::{agent_call, clock};

use crate::background::tell_later;
use crate::{App, Result};

/// Which corrections are wanted. The aliases are the names that myBad's tools have.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Selection {
    pub category: Option<String>,
    #[serde(alias = "status")]
    pub state: Option<State>,
    #[serde(alias = "platform")]
    pub agent: Option<String>,
    /// The first day, as 2026-01-31.
    #[serde(alias = "date_from")]
    pub since: Option<String>,
    /// The last day.
    #[serde(alias = "date_to")]
    pub until: Option<String>,
    pub min_recurrence: Option<u32>,
    /// An agent can never set this.
    #[serde(skip)]
    pub in_every_project: bool,
}

pub struct Recorded {
    pub captured: Captured,
    pub is_by_agent: bool,
}

pub struct CorrectionDetails {
    pub correction: Correction,
    pub sightings: Vec<Sighting>,
    pub links: Vec<Link>,
}

impl App {
    /// Records a correction that was given at the command line, by the user or by an agent.
    pub fn add_correction(&self, quote: &str, draft: &Draft, mode: Mode) -> Result<Recorded> {
        if !quote.contains(char::is_alphabetic) {
            return Err(Error::invalid("the quote is empty"));
        }
        let history = self.history_to_write(mode)?;
        if agent_call::agent_saying(&self.project, quote).is_some() {
            return Ok(Recorded { captured: self.capture_in(history, quote, draft, mode)?, is_by_agent: true });
        }
        let at = clock::now();
        let said =
            Said::by_user(quote, Sighting { agent: "cli".into(), session: at.to_string(), at, ..Sighting::default() });
        let capture = Capture { history, project: &self.project, author: Authority::User, in_place_of: None, mode };
        Ok(Recorded { captured: capture.run(&said, draft)?, is_by_agent: false })
    }

    /// Proves an agent's draft of words that the user must have typed. The next hook tells the user what came of it.
    pub fn capture(&self, quote: &str, draft: &Draft) -> Result<Captured> {
        self.capture_in(self.history()?, quote, draft, Mode::Apply)
    }

    fn capture_in(&self, history: &History, quote: &str, draft: &Draft, mode: Mode) -> Result<Captured> {
        let said = Said::find(history, &self.project, quote)?;
        let capture = Capture { history, project: &self.project, author: Authority::Other, in_place_of: None, mode };
        let captured = capture.run(&said, draft)?;
        if mode == Mode::Apply {
            tell_later(&self.project, &captured.announcement)?;
        }
        Ok(captured)
    }

    /// The most recently said first.
    pub fn corrections(&self, selection: &Selection) -> Result<Vec<Correction>> {
        let filter = Filter {
            project: if selection.in_every_project { None } else { Some(&self.project.id) },
            category: selection.category.as_deref(),
            state: selection.state,
            agent: selection.agent.as_deref(),
            since: selection.since.as_deref().map(start_of).transpose()?,
            until: selection.until.as_deref().map(start_of).transpose()?.map(|start| start + DAY),
            min_recurrence: selection.min_recurrence.unwrap_or(0),
            ..Filter::default()
        };
        Ok(self.history()?.corrections(&filter)?)
    }

    /// This project's corrections that hold the words, best first.
    pub fn search_corrections(&self, words: &str) -> Result<Vec<Correction>> {
        let here = Filter { project: Some(&self.project.id), ..Filter::default() };
        Ok(filing::search(self.history()?, &here, words)?)
    }

    pub fn correction_details(&self, id: i64) -> Result<CorrectionDetails> {
        let history = self.history()?;
        let correction = history.correction(id)?;
        Ok(CorrectionDetails { correction, sightings: history.sightings(id)?, links: history.links(Some(id))? })
    }

    /// The links that start at one of `corrections`.
    pub fn links_from(&self, corrections: &[Correction]) -> Result<Vec<Link>> {
        let mut links = self.history()?.links(None)?;
        links.retain(|link| corrections.iter().any(|correction| correction.id == link.from));
        Ok(links)
    }

    /// No rule changes by this.
    pub fn update_correction(&self, id: i64, state: Option<State>, category: Option<String>) -> Result<Correction> {
        let (history, mut correction) = (self.history()?, self.own_correction(id)?);
        if let Some(state) = state {
            correction = history.move_correction(id, state)?;
        }
        correction.category = category.unwrap_or(correction.category);
        history.save_correction(&correction)?;
        Ok(correction)
    }

    pub fn link_corrections(&self, from: i64, to: i64, kind: LinkKind) -> Result<Link> {
        let link = Link { from: self.own_correction(from)?.id, to: self.own_correction(to)?.id, kind };
        self.history()?.link(&link)?;
        Ok(link)
    }

    fn own_correction(&self, id: i64) -> Result<Correction> {
        let correction = self.history()?.correction(id)?;
        if correction.project != self.project.id {
            return Err(Error::refused(format!("correction {id} belongs to another project")));
        }
        Ok(correction)
    }
}

fn start_of(date: &str) -> Result<Millis> {
    let day = date.parse().map_err(|_| Error::invalid(format!("`{date}` is not a date such as 2026-01-31")))?;
    Ok(clock::start_of_day(day)?)
}
