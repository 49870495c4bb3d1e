//! The frame around every page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::messages::{Language, text};
use super::notices;
use super::view::View;
use super::waiting::Waiting;

pub(super) const STYLE: &str = include_str!("assets/style.css");
const ICON: &str = "data:image/svg+xml,\
    %3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='%230f766e'%3E\
    %3Crect x='2' y='2' width='5' height='12' rx='2'/%3E\
    %3Crect x='9' y='7' width='5' height='7' rx='2'/%3E\
    %3C/svg%3E";
const EXPORT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub(super) struct Page {
    /// The path of the section that the navigation bar marks as current.
    pub section: &'static str,
    pub body: Markup,
}

/// What the frame needs to know of a request.
pub(super) struct Look<'a> {
    pub language: Language,
    pub theme: Option<&'a str>,
    pub is_live: bool,
}

impl<'a> Look<'a> {
    fn of(view: &'a View) -> Self {
        Self { language: view.language, theme: view.parameter("theme"), is_live: view.is_live }
    }
}

/// A page as the server sends it.
pub(super) fn document(view: &View, page: &Page) -> String {
    let head = html! {
        link rel="stylesheet" href="style.css";
        script type="module" src="app.js" {}
    };
    let bar = html! {
        (navigation(view, page.section))
        (switches(view))
    };
    let main = html! {
        (notices::shown(view).unwrap_or_default())
        (page.body)
        (super::live::notices(view))
    };
    let title = sections(view).into_iter().find(|(path, _)| *path == page.section).map(|(_, title)| title);
    frame(&Look::of(view), &title.unwrap_or_else(|| text!(view, "refusal-not-shown")), &head, &bar, &main)
}

/// A page without the navigation, for when nothing can be read.
pub(super) fn bare(look: &Look, title: &str, main: &Markup) -> String {
    frame(look, title, &html! { link rel="stylesheet" href="style.css"; }, &html! {}, main)
}

/// All sections on one page that loads nothing and runs nothing.
pub(super) fn standalone(view: &View, pages: &[Page]) -> String {
    let head = html! {
        meta http-equiv="content-security-policy" content=(EXPORT_SECURITY_POLICY);
        style { (PreEscaped(STYLE)) }
    };
    let bar = html! {
        nav {
            @for (path, title) in sections(view) {
                a href={ "#at-" (path) } { (title) }
            }
        }
    };
    let main = html! {
        @for page in pages {
            section.exported id={ "at-" (page.section) } { (page.body) }
        }
    };
    frame(&Look::of(view), &twiceshy_store::clock::local_time(twiceshy_store::clock::now()), &head, &bar, &main)
}

/// The path and the title of each section.
fn sections(view: &View) -> [(&'static str, String); 8] {
    [
        ("", text!(view, "section-overview")),
        ("audit", text!(view, "section-audit")),
        ("rules", text!(view, "section-rules")),
        ("review", text!(view, "section-review")),
        ("conversations", text!(view, "section-conversations")),
        ("memory", text!(view, "section-memory")),
        ("skills", text!(view, "section-skills")),
        ("workflow", text!(view, "section-workflow")),
    ]
}

fn navigation(view: &View, current: &str) -> Markup {
    let mut waiting = view.rules.waiting.len() + view.proposed_skills().map_or(0, |skills| skills.len());
    if view.parameter("project").is_none() {
        waiting += view.waiting_elsewhere(Waiting::reviews).iter().map(|(_, count)| count).sum::<usize>();
    }
    html! {
        nav aria-label=(text!(view, "layout-sections")) {
            @for (path, title) in sections(view) {
                a href=(view.link(path, &[])) aria-current=[(path == current).then_some("page")] {
                    (title)
                    @if path == "review" && waiting > 0 {
                        span.count { (waiting) }
                    }
                }
            }
        }
    }
}

/// Links that change the language and the theme. The style sheet hides the link to the theme in use.
fn switches(view: &View) -> Markup {
    let other = view.language.other();
    html! {
        .switches {
            a href=(view.link_here(&[("lang", other.parameter())])) lang=(other.tag()) {
                (text!(view, "layout-other-language"))
            }
            a.to-dark href=(view.link_here(&[("theme", "dark")])) { (text!(view, "layout-dark")) }
            a.to-light href=(view.link_here(&[("theme", "light")])) { (text!(view, "layout-light")) }
        }
    }
}

fn frame(view: &Look, title: &str, head: &Markup, bar: &Markup, main: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang=(view.language.tag()) data-theme=[view.theme] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · twiceshy" }
                (head)
                @if view.is_live {
                    link rel="icon" href=(ICON);
                }
            }
            body {
                a.skip href="#main" { (text!(view, "layout-skip")) }
                header.top {
                    .inner {
                        span.brand { "twice" b { "shy" } }
                        (bar)
                    }
                }
                main #main { (main) }
            }
        }
    };
    document.into_string()
}
