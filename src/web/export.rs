//! The dashboard as one file.

use anyhow::Result;

use super::view::View;
use super::{Fields, Language, Site, layout, pages};

pub(crate) fn export(site: &Site, language: Language, shows_quotes: bool) -> Result<String> {
    let query = Fields::from([("days".into(), "all".into())]);
    let view = View { is_live: false, shows_quotes, ..View::new(site, query, language)? };
    let sections = [
        pages::overview::page,
        pages::rules::page,
        pages::review::page,
        pages::conversations::list,
        pages::memory::page,
        pages::skills::page,
        pages::workflow::page,
    ];
    let pages = sections.iter().map(|render| render(&view)).collect::<Result<Vec<_>>>()?;
    Ok(layout::standalone(&view, &pages))
}
