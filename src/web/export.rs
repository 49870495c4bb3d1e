//! The dashboard as one file, for other people to read. It is about this project only.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_core::paths::relative_in;
use twiceshy_core::rule::Scope;
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_rules::share::{Publisher, without_homes};
use twiceshy_store::{backup, files, redact};

use super::messages::text;
use super::view::View;
use super::{Fields, Language, Site, layout, pages};
use crate::ui;

/// The words by which an export without quotes shows each rule: those that sharing it would write.
pub(super) struct PublicWords<'p> {
    publisher: Publisher<'p>,
    sources: HashMap<RuleKey, &'p ScopedRule>,
    known: RefCell<HashMap<RuleKey, Option<[String; 2]>>>,
}

pub(crate) fn export(app: App, file: &Path, language: &str, shows_quotes: bool) -> Result<()> {
    let (target, home) = (app.place_for_an_export(file)?, app.home().clone());
    let page = render(&Site::new(app)?, Language::requested(language), shows_quotes)?;
    if target.is_file() && !is_an_export(&target) {
        let copy = backup::keep_copy(&home, &target)?;
        ui::note(&ui::plain(format!("This replaces {}, which is kept as {}.", file.display(), copy.display())));
    }
    files::replace(&target, page.as_bytes())?;
    let quotes = if shows_quotes {
        "It holds your own words."
    } else {
        "It holds this project's figures and checks. Your own words are left out; --with-quotes adds them."
    };
    ui::note(&format!("Wrote {}. {quotes}", file.display()));
    Ok(())
}

fn is_an_export(file: &Path) -> bool {
    files::read_text(file).is_ok_and(|text| text.starts_with("<!DOCTYPE html>") && text.contains(" · twiceshy</title>"))
}

fn render(site: &Site, language: Language, shows_quotes: bool) -> Result<String> {
    let project = &site.project;
    let query = Fields::from([("days".into(), "all".into()), ("project".into(), project.id.clone())]);
    let book = std::sync::Arc::clone(&site.snapshots.rules(project)?.book);
    let sources = book.rules.iter().map(|listed| (listed.source.key(), &listed.source)).collect();
    let public_words = PublicWords { publisher: Publisher::new(project), sources, known: RefCell::default() };
    let public_words = (!shows_quotes).then_some(&public_words);
    let view = View { is_live: false, shows_quotes, public_words, ..View::new(site, query, language)? };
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
    let root = maud::html! { (project.root.display()) }.into_string();
    let page = layout::standalone(&view, &pages);
    Ok(without_homes(&if root.len() > 1 { relative_in(&page, root.as_ref()) } else { page }, project))
}

impl PublicWords<'_> {
    /// The id and the text. `None` for advice in typed words, which may itself be an aside: nobody picks it here.
    fn of(&self, key: &RuleKey) -> Option<[String; 2]> {
        let work_out = || {
            let ScopedRule { scope, rule, .. } = self.sources.get(key)?;
            if *scope == Scope::Team {
                return Some([rule.id.clone(), rule.text.clone()]);
            }
            let public = self.publisher.public(rule);
            (!public.is_typed_advice).then_some([public.rule.id, public.rule.text])
        };
        self.known.borrow_mut().entry(key.clone()).or_insert_with(work_out).clone()
    }
}

impl View<'_> {
    /// A rule's text as this page may show it.
    pub(super) fn rule_text(&self, key: &RuleKey, text: &str) -> String {
        let shown = match self.public_words {
            Some(public) => public.of(key).map_or_else(|| text!(self, "text-left-out"), |[_, text]| text),
            None => text.to_owned(),
        };
        if self.is_live { shown } else { redact(&shown).to_string() }
    }

    /// The same for its id, which is often the first words of a sentence.
    pub(super) fn rule_id(&self, key: &RuleKey) -> String {
        self.public_words.map_or_else(|| key.id.clone(), |public| public.of(key).map_or("…".into(), |[id, _]| id))
    }

    /// The same for a rule that the history names.
    pub(super) fn rule_named(&self, id: &str) -> String {
        let key = self.rules.book.get(id).map(|listed| listed.source.key());
        key.map_or_else(|| self.quote(id), |key| self.rule_id(&key))
    }
}
