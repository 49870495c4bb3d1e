//! What the pages' forms do: each is one call that a command also makes.

mod memory;
mod review;
mod rule;
mod run;
mod skill;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use twiceshy_core::text::one_line;

use super::Fields;
use super::messages::text;
use super::notices::{self, Notice, Remark, WayBack};
use super::pages::refusal::Refusal;
use super::view::View;

pub(super) use memory::memory;
pub(super) use review::review;
pub(super) use rule::rule;
pub(super) use run::run;
pub(super) use skill::skill;

pub(super) type Action = fn(&View, &Form) -> Result<Done>;

pub(super) struct Form<'a>(pub &'a Fields);

pub(super) struct Done {
    pub message: String,
    /// The address to go to afterwards.
    pub next: String,
    remarks: Vec<Remark>,
    way_back: Option<WayBack>,
}

/// Does what the form asks, refreshes what that has outdated, and returns the address that shows the outcome.
pub(super) fn perform(view: &View, form: &Form, act: Action) -> Result<String> {
    let Done { message, next, mut remarks, way_back } = match form.get("undo") {
        "" => act(view, form)?,
        notice => undo(view, notice)?,
    };
    let (site, project) = (view.site, &view.app.project);
    let mut remark = |sentence, original| remarks.push(Remark { sentence, original });
    match view.app.refresh_instructions() {
        Ok(notes) => notes.into_iter().for_each(|note| remark(text!(view, "done-instructions"), note)),
        Err(error) => remark(text!(view, "done-instructions-failed"), error.to_string()),
    }
    if let Err(error) = site.snapshots.refresh(project) {
        remark(text!(view, "done-not-refreshed"), error.to_string());
    }
    // If this fails, the background thread counts again.
    let _ = site.counts.refresh(site, project);
    let notice = site.notices.add(Notice { message, remarks, way_back, project: project.id.clone() });
    let (address, fragment) = next.split_at(next.find('#').unwrap_or(next.len()));
    let separator = if address.ends_with('?') { "" } else { "&" };
    Ok(format!("{address}{separator}{}={notice}{fragment}", notices::PARAMETER))
}

fn undo(view: &View, name: &str) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let notice = view.site.notices.get(name).filter(|notice| notice.project == view.app.project.id);
    let way_back = notice.and_then(|notice| notice.way_back);
    let done = (way_back.ok_or_else(|| Refusal::stale(text!(view, "refusal-undo-gone")))?.act)(view)?;
    view.site.notices.take(name);
    Ok(done)
}

impl Done {
    pub(super) fn new(message: String, next: String) -> Self {
        Self { message, next, remarks: Vec::new(), way_back: None }
    }

    /// For an action after which the same page is shown.
    fn here(view: &View, message: String) -> Self {
        Self::new(message, view.link_here(&[]))
    }

    /// Gives the message an Undo button.
    fn undone_by(self, act: impl Fn(&View) -> Result<Done> + Send + Sync + 'static) -> Self {
        Self { way_back: Some(WayBack { act: Arc::new(act), is_redo: false }), ..self }
    }

    fn redone_by(self, act: impl Fn(&View) -> Result<Done> + Send + Sync + 'static) -> Self {
        Self { way_back: Some(WayBack { act: Arc::new(act), is_redo: true }), ..self }
    }

    fn adding(mut self, sentences: impl IntoIterator<Item = String>) -> Self {
        sentences.into_iter().for_each(|sentence| self.message += &format!(" {sentence}"));
        self
    }
}

impl Form<'_> {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The text area, with the CRLF line ends that browsers send turned into LF.
    fn text(&self) -> String {
        self.get("text").replace("\r\n", "\n")
    }
}

fn require_current(view: &View, is_current: bool) -> Result<()> {
    ensure!(is_current, Refusal::stale(text!(view, "refusal-stale-page")));
    Ok(())
}

/// Two clicks must not both find the page current.
fn wait_for_other_forms() -> MutexGuard<'static, ()> {
    static BUSY: Mutex<()> = Mutex::new(());
    BUSY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As much of a rule's or a fact's text as names it in a message.
fn brief(text: &str) -> String {
    one_line(text, 120)
}

fn unknown_action(view: &View) -> anyhow::Error {
    Refusal::not_found(text!(view, "refusal-no-action")).into()
}
