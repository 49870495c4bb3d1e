use maud::html;

use crate::web::Fields;
use crate::web::layout::Page;
use crate::web::parts::{editor, hidden};
use crate::web::view::View;

/// Whatever the user wrote is handed back, to mend and send again or to copy.
pub(in crate::web) fn page(view: &View, error: &anyhow::Error, form: &Fields) -> Page {
    let others: Vec<(&str, &str)> =
        form.iter().filter(|(name, _)| *name != "text").map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let body = html! {
        .heading { h1 { @if form.is_empty() { (view.t("This cannot be shown", "无法显示")) } @else { (view.t("Nothing was changed", "未做任何改动")) } } }
        section.card {
            p.problem role="alert" { (format!("{error:#}")) }
            @if let Some(text) = form.get("text").filter(|text| !text.trim().is_empty()) {
                form method="post" {
                    p { (view.t("Your text is still here.", "你写的内容还在这里。")) }
                    (hidden(&others))
                    (editor(view.t("Your text", "你写的内容"), text))
                    .buttons {
                        button.primary { (view.t("Try again", "重试")) }
                        a.button href=(view.again(&[])) target="_blank" { (view.t("Open the current version", "打开当前版本")) }
                    }
                }
            } @else {
                a.button href=(if form.is_empty() { view.link("", &[]) } else { view.again(&[]) }) { (view.t("Go back", "返回")) }
            }
        }
    };
    Page { section: "none", body }
}
