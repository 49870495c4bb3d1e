//! The dashboard as one file.

use std::path::Path;

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_store::files;

use super::view::View;
use super::{Fields, Language, Site, layout, pages};
use crate::ui;

pub(crate) fn export(app: App, file: &Path, language: &str, shows_quotes: bool) -> Result<()> {
    let target = app.cwd.join(file);
    let page = render(&Site::new(app)?, Language::requested(language), shows_quotes)?;
    files::replace(&target, page.as_bytes())?;
    let quotes = if shows_quotes {
        "It holds your own words."
    } else {
        "It holds the text of your rules. Your other words are left out; --with-quotes adds them."
    };
    ui::note(&format!("Wrote {}. {quotes}", file.display()));
    Ok(())
}

fn render(site: &Site, language: Language, shows_quotes: bool) -> Result<String> {
    let query = Fields::from([("days".into(), "all".into())]);
    let view = View { is_live: false, shows_quotes, ..View::new(site, query, language)? };
    let sections = [
        pages::overview::page,
        pages::audit::page,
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
