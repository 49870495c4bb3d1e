//! Notes in which checkout each private rule and fact was taught, so that it can follow a checkout that splits off.
//!
//! The file has a line for each time, with digests and no text.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use anyhow::Result;
use twiceshy_core::text::digest;

use super::marks;
use crate::{InProject, Project, files};

#[derive(Clone, Copy)]
pub enum Taught<'a> {
    /// Its file.
    Rule(&'a Path),
    /// Its text.
    Fact(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Teaching {
    First,
    /// The project had it already.
    Again,
}

/// What a checkout that leaves gets of a rule or a fact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claim {
    /// It was taught there and nowhere else.
    Sole,
    /// It was taught in another checkout too, so both projects have it.
    Shared,
}

impl Taught<'_> {
    fn name(self) -> String {
        match self {
            Self::Rule(file) => digest(&format!("rule {}", file.file_name().unwrap_or_default().display())),
            Self::Fact(text) => digest(&format!("fact {text}")),
        }
    }
}

impl Project {
    pub fn note_taught(&self, taught: Taught, teaching: Teaching) -> io::Result<()> {
        self.create()?;
        let checkout = mark(marks::serial(self.main_checkout()).as_deref(), self.main_checkout());
        let line =
            format!("{} {checkout} {}", taught.name(), if teaching == Teaching::First { "first" } else { "again" });
        files::append_line(&mut files::open_for_append(&self.path(InProject::TaughtIn))?, line.as_bytes())
    }

    /// The claim that the checkout with these marks has to each thing.
    pub(super) fn claims_of(&self, marks: &[String]) -> Result<impl Fn(Taught) -> Option<Claim> + use<>> {
        let bytes = files::read_if_present(&self.path(InProject::TaughtIn))?.unwrap_or_default();
        // Whether it was taught here, and whether elsewhere. What has no first line came from elsewhere.
        let mut places = HashMap::<String, (bool, bool)>::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let [name, checkout, teaching] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            let is_here = marks.iter().any(|own| own == checkout);
            let known = places.entry(name.to_owned()).or_insert((false, true));
            let (here, elsewhere) = if teaching == "first" { (false, false) } else { *known };
            *known = (here || is_here, elsewhere || !is_here);
        }
        Ok(move |taught: Taught| match places.get(&taught.name())? {
            (true, false) => Some(Claim::Sole),
            (true, true) => Some(Claim::Shared),
            (false, _) => None,
        })
    }
}

/// Names a checkout, by what stays the same when it is moved.
pub(super) fn mark(serial: Option<&str>, path: &Path) -> String {
    digest(serial.unwrap_or(&path.to_string_lossy()))
}
