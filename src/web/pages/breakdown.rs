//! The page for when no other can be made, because the settings or the history cannot be read.

use maud::html;
use twiceshy_store::config::{Config, Flaw};
use twiceshy_store::{Home, InHome, files, redact};

use crate::web::Fields;
use crate::web::layout::{self, Look};
use crate::web::messages::{Language, text};
use crate::web::parts::{editor, in_english};

pub(in crate::web) fn document(
    home: &Home,
    language: Language,
    theme: Option<&str>,
    error: &anyhow::Error,
    form: &Fields,
) -> String {
    let (look, file) = (Look { language, theme, is_live: true }, home.path(InHome::Config));
    let (title, name) = (text!(look, "breakdown-title"), file.display().to_string());
    let main = html! {
        .heading {
            h1 { (title) }
        }
        section.card {
            @if let Some(Flaw { line, message }) = Config::flaw(home) {
                p.problem role="alert" {
                    (text!(look, "breakdown-settings", file = name, line = line))
                    (in_english(&message))
                }
                @let settings = files::read_text(&file).unwrap_or_default();
                @if let Some(wrong) = settings.lines().nth(line - 1).filter(|wrong| !wrong.trim().is_empty()) {
                    pre { (line) "  " (redact(wrong)) }
                }
                p { (text!(look, "breakdown-mend")) }
            } @else {
                p.problem role="alert" { (text!(look, "breakdown-data")) (in_english(&format!("{error:#}"))) }
                p { code.command { "twiceshy doctor" } }
            }
            @if let Some(written) = form.get("text") {
                p { (text!(look, "refusal-text-kept")) }
                (editor(text!(look, "refusal-your-text"), written))
            }
            a.button href="" { (text!(look, "breakdown-reload")) }
        }
    };
    layout::bare(&look, &title, &main)
}
