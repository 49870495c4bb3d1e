//! What is said after a form has been sent. The redirect names its notice, so no other tab gets it.
//!
//! Notices are in memory only, because the undo of a forgotten fact holds that fact's text.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use maud::{Markup, html};

use super::actions::Done;
use super::messages::text;
use super::parts::with_code_spans;
use super::view::View;

/// The query parameter that names a notice.
pub(super) const PARAMETER: &str = "done";
const KEPT_FOR: Duration = Duration::from_secs(30 * 60);
const MOST_KEPT: usize = 200;

type Act = dyn Fn(&View) -> Result<Done> + Send + Sync;

/// Reverses an action. It is given the request in which the button was pressed.
#[derive(Clone)]
pub(super) struct WayBack {
    pub act: Arc<Act>,
    /// The action was itself an undo.
    pub is_redo: bool,
}

/// A sentence in the reader's language, and the library's own words on the matter, which are English.
#[derive(Clone)]
pub(super) struct Remark {
    pub sentence: String,
    pub original: String,
}

#[derive(Clone)]
pub(super) struct Notice {
    pub message: String,
    pub remarks: Vec<Remark>,
    pub way_back: Option<WayBack>,
    /// The id of the project in which it was done.
    pub project: String,
}

#[derive(Default)]
pub(super) struct Notices(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    last_number: u64,
    /// Oldest first.
    kept: VecDeque<(String, Instant, Notice)>,
}

impl Notices {
    /// Returns the notice's name.
    pub(super) fn add(&self, notice: Notice) -> String {
        let mut shelf = self.current();
        shelf.last_number += 1;
        let name = shelf.last_number.to_string();
        shelf.kept.push_back((name.clone(), Instant::now(), notice));
        if shelf.kept.len() > MOST_KEPT {
            shelf.kept.pop_front();
        }
        name
    }

    pub(super) fn take(&self, name: &str) -> Option<Notice> {
        let mut shelf = self.current();
        let place = shelf.kept.iter().position(|(own, ..)| own == name)?;
        shelf.kept.remove(place).map(|(.., notice)| notice)
    }

    pub(super) fn get(&self, name: &str) -> Option<Notice> {
        self.current().kept.iter().find(|(own, ..)| own == name).map(|(.., notice)| notice.clone())
    }

    pub(super) fn drop_expired(&self) {
        drop(self.current());
    }

    fn current(&self) -> MutexGuard<'_, Shelf> {
        let mut shelf = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        shelf.kept.retain(|(_, since, _)| since.elapsed() < KEPT_FOR);
        shelf
    }
}

/// The notice that the address names. One with an undo outlasts a reload, and any other is shown once.
pub(super) fn shown(view: &View) -> Option<Markup> {
    let name = view.parameter(PARAMETER)?;
    let notice = view.site.notices.get(name)?;
    if notice.way_back.is_none() {
        view.site.notices.take(name);
    }
    Some(html! {
        .flash role="status" {
            div {
                p { (with_code_spans(&notice.message)) }
                @for remark in &notice.remarks {
                    p { (view.explained(&remark.sentence, &remark.original)) }
                }
            }
            @if let Some(way_back) = &notice.way_back {
                form method="post" {
                    button name="undo" value=(name) data-key="u" {
                        @if way_back.is_redo { (text!(view, "done-redo")) } @else { (text!(view, "done-undo")) }
                        kbd { "u" }
                    }
                }
            }
        }
    })
}
