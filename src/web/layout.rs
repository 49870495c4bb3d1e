//! The frame around every page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::view::View;

pub(super) const STYLE: &str = include_str!("assets/style.css");
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='%230f766e'%3E%3Crect x='2' y='2' width='5' height='12' rx='2'/%3E%3Crect x='9' y='7' width='5' height='7' rx='2'/%3E%3C/svg%3E";

/// Path, English and Chinese.
pub(super) const SECTIONS: [(&str, &str, &str); 7] = [
    ("", "Overview", "总览"),
    ("rules", "Rules", "规则"),
    ("review", "Review", "待审"),
    ("conversations", "Conversations", "对话"),
    ("memory", "Memory", "记忆"),
    ("skills", "Skills", "技能"),
    ("workflow", "Workflow", "工作流"),
];

pub(super) struct Page {
    pub section: &'static str,
    pub body: Markup,
}

pub(super) fn document(view: &View, page: &Page) -> String {
    let waiting = view.shelf.waiting.len() + view.proposed_skills().map_or(0, |skills| skills.len());
    let head = html! {
        link rel="stylesheet" href="style.css";
        script type="module" src="app.js" {}
    };
    let bar = html! {
        nav aria-label=(view.t("Sections", "栏目")) {
            @for (path, english, chinese) in SECTIONS {
                a href=(view.link(path, &[])) aria-current=[(path == page.section).then_some("page")] {
                    (view.t(english, chinese))
                    @if path == "review" && waiting > 0 { span.count { (waiting) } }
                }
            }
        }
        .switches {
            a href=(view.again(&[("lang", view.t("zh", "en"))])) lang=(view.t("zh-CN", "en")) { (view.t("中文", "English")) }
            a.to-dark href=(view.again(&[("theme", "dark")])) { (view.t("Dark", "深色")) }
            a.to-light href=(view.again(&[("theme", "light")])) { (view.t("Light", "浅色")) }
        }
    };
    let main = html! {
        @if let Some(message) = view.site.take_message() { p.flash role="status" { (message) } }
        (page.body)
    };
    let title = SECTIONS.iter().find(|section| section.0 == page.section).map(|section| view.t(section.1, section.2));
    frame(view, title.unwrap_or_default(), &head, &bar, &main)
}

/// All sections on one page that loads nothing and runs nothing.
pub(super) fn standalone(view: &View, pages: &[Page]) -> String {
    let head = html! {
        meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
        style { (PreEscaped(STYLE)) }
    };
    let bar = html! { nav { @for (path, english, chinese) in SECTIONS { a href={ "#at-" (path) } { (view.t(english, chinese)) } } } };
    let main = html! { @for page in pages { section.exported id={ "at-" (page.section) } { (page.body) } } };
    frame(view, &crate::ui::date(twiceshy_store::files::now()), &head, &bar, &main)
}

fn frame(view: &View, title: &str, head: &Markup, bar: &Markup, main: &Markup) -> String {
    let document = html! {
        (DOCTYPE)
        html lang=(view.t("en", "zh-CN")) data-theme=[view.get("theme")] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · twiceshy" }
                (head)
                @if view.is_live { link rel="icon" href=(ICON); }
            }
            body {
                a.skip href="#main" { (view.t("Skip to the content", "跳到正文")) }
                header.top { .inner { span.brand { "twice" b { "shy" } } (bar) } }
                main #main { (main) }
            }
        }
    };
    document.into_string()
}
