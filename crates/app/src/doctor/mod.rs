//! Looks for everything that keeps rules from holding and would fail in silence.

mod agents;
mod data;
mod projects;

use std::fmt::Display;

use serde::Serialize;

use crate::{App, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    Note,
    Problem,
    Fixed,
}

type Remedy<'a> = Box<dyn Fn() -> anyhow::Result<()> + 'a>;

pub struct Finding<'a> {
    /// An agent's name, or a part of twiceshy such as `rules`.
    pub area: &'static str,
    pub health: Health,
    pub message: String,
    remedy: Option<Remedy<'a>>,
}

impl Finding<'_> {
    /// Whether it can be mended without the user's consent or the network.
    pub fn is_mendable(&self) -> bool {
        self.remedy.is_some()
    }
}

#[derive(Default)]
struct Findings<'a>(Vec<Finding<'a>>);

impl<'a> Findings<'a> {
    fn ok(&mut self, area: &'static str, message: impl Display) {
        self.add(area, Health::Ok, message, None);
    }

    fn note(&mut self, area: &'static str, message: impl Display) {
        self.add(area, Health::Note, message, None);
    }

    fn problem(&mut self, area: &'static str, message: impl Display) {
        self.add(area, Health::Problem, message, None);
    }

    fn mendable(&mut self, area: &'static str, message: impl Display, remedy: impl Fn() -> anyhow::Result<()> + 'a) {
        self.add(area, Health::Problem, message, Some(Box::new(remedy)));
    }

    fn add(&mut self, area: &'static str, health: Health, message: impl Display, remedy: Option<Remedy<'a>>) {
        self.0.push(Finding { area, health, message: format!("{message:#}"), remedy });
    }
}

impl App {
    pub fn examine(&self) -> Result<Vec<Finding<'_>>> {
        let mut findings = Findings::default();
        agents::examine(self, &mut findings)?;
        data::examine(self, &mut findings);
        projects::examine(self, &mut findings);
        Ok(findings.0)
    }

    /// Mends what can be mended. Returns what was fixed, and then what a new examination finds.
    pub fn mend(&self) -> Result<Vec<Finding<'_>>> {
        let mut findings = Vec::new();
        for finding in self.examine()? {
            match finding.remedy.as_ref().map(|remedy| remedy()) {
                Some(Ok(())) => findings.push(Finding { health: Health::Fixed, remedy: None, ..finding }),
                Some(Err(error)) => self.warn(error),
                None => {}
            }
        }
        findings.extend(self.examine()?);
        Ok(findings)
    }
}
