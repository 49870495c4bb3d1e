//! What waits for the user's decision: a list of rules, proposals and skills, and one of them in full.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_app::proposals::Evidence;
use twiceshy_core::text::one_line;
use twiceshy_learn::review::Item;
use twiceshy_store::history::Skill;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{editor, empty_state, hidden_fields, with_code_spans};
use crate::web::view::View;

const ENTRIES_LISTED: usize = 30;

#[derive(Clone, Copy)]
enum Entry<'a> {
    Rule(&'a Item),
    Skill(&'a Skill),
}

/// The values of the `do` field that an entry's three buttons send.
struct Verbs {
    accept: &'static str,
    accept_edited: &'static str,
    reject: &'static str,
}

const RULE_VERBS: Verbs = Verbs { accept: "accept", accept_edited: "save", reject: "reject" };
const SKILL_VERBS: Verbs = Verbs { accept: "install", accept_edited: "install-edited", reject: "archive" };

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let skills = view.proposed_skills()?;
    let entries: Vec<Entry> =
        view.rules.waiting.iter().map(Entry::Rule).chain(skills.iter().map(Entry::Skill)).collect();
    let body = html! {
        (view.project_heading(text!(view, "section-review"), lead(view, entries.len())))
        @if entries.is_empty() {
            .card { (empty_state(text!(view, "review-empty"), Some("twiceshy learn"))) }
        } @else if view.is_live {
            (list_and_detail(view, &entries)?)
        } @else {
            .card.inbox {
                @for entry in &entries {
                    p { (summary(view, *entry)) }
                }
            }
        }
        @if view.is_live {
            form.buttons method="post" {
                button name="do" value="coach" { (text!(view, "review-coach")) }
            }
        }
    };
    Ok(Page { section: "review", body })
}

/// Names an item in a form. Editing a rule changes its key, so a decision on the old text is refused.
pub(in crate::web) fn item_key(item: &Item) -> String {
    match item {
        Item::Proposal(proposal) => proposal.id.to_string(),
        Item::Rule { source, edition, .. } => format!("{} {edition}", source.rule.id),
    }
}

fn lead(view: &View, waiting: usize) -> Markup {
    html! {
        (text!(view, "review-lead", count = waiting))
        @if view.is_live && waiting > 1 {
            " " kbd { "j" }
            " " kbd { "k" }
            " " (text!(view, "review-keys"))
        }
    }
}

/// `entries` must not be empty.
fn list_and_detail(view: &View, entries: &[Entry]) -> Result<Markup> {
    let selected = view.parameter("at").and_then(|at| at.parse().ok()).unwrap_or(0).min(entries.len() - 1);
    let first_listed = selected.saturating_sub(ENTRIES_LISTED / 2);
    Ok(html! {
        .columns.wide-right {
            nav.card.inbox aria-label=(text!(view, "review-inbox")) {
                @for (index, entry) in entries.iter().enumerate().skip(first_listed).take(ENTRIES_LISTED) {
                    a href=(view.link_here(&[("at", &index.to_string())]))
                        aria-current=[(index == selected).then_some("true")]
                        data-key=[shortcut(index, selected)]
                    {
                        (summary(view, *entry))
                    }
                }
            }
            section.card {
                @match entries[selected] {
                    Entry::Rule(item) => (rule_detail(view, item)?),
                    Entry::Skill(skill) => (skill_detail(view, skill)),
                }
            }
        }
    })
}

/// The key that moves from the selected entry to the one at `index`, if they are neighbours.
fn shortcut(index: usize, selected: usize) -> Option<&'static str> {
    if index == selected + 1 {
        Some("j")
    } else if index + 1 == selected {
        Some("k")
    } else {
        None
    }
}

fn summary(view: &View, entry: Entry) -> Markup {
    let (origin, title) = match entry {
        Entry::Rule(item) => (origin(item), item.rule().map(|rule| rule.text).unwrap_or_default()),
        Entry::Skill(skill) => ("skill", skill.name.clone()),
    };
    html! {
        (view.badge(origin))
        // The title counts as a quote: nobody has reviewed it yet, and it may still be the user's own words.
        span { (with_code_spans(&one_line(&view.quote(&title), 120))) }
    }
}

fn origin(item: &Item) -> &str {
    match item {
        Item::Proposal(proposal) => &proposal.origin,
        Item::Rule { .. } => "learned",
    }
}

fn rule_detail(view: &View, item: &Item) -> Result<Markup> {
    let Evidence { rule, why, replay } = view.app.evidence_for(item)?;
    let state = match item {
        Item::Proposal(_) => text!(view, "review-proposal"),
        Item::Rule { is_doubtful: true, .. } => text!(view, "review-doubtful"),
        Item::Rule { .. } if rule.is_on_probation() => text!(view, "review-on-probation"),
        Item::Rule { .. } => text!(view, "review-in-force"),
    };
    Ok(html! {
        h3 { (with_code_spans(&rule.text)) " " (view.badge(rule.action)) }
        p.muted { (state) }
        @if let Some(why) = why {
            blockquote { (with_code_spans(&why)) }
        }
        (view.check(&rule))
        @if let Some(replay) = replay {
            (view.replay(&replay))
        }
        (decision_forms(view, &item_key(item), &item.text()?, &RULE_VERBS))
    })
}

fn skill_detail(view: &View, skill: &Skill) -> Markup {
    html! {
        h3 { (skill.name) }
        p.muted { (text!(view, "review-skill")) }
        (view.text_block(&skill.body))
        (decision_forms(view, &skill.name, &skill.body, &SKILL_VERBS))
    }
}

fn decision_forms(view: &View, key: &str, file_text: &str, verbs: &Verbs) -> Markup {
    html! {
        form.buttons method="post" {
            (hidden_fields(&[("item", key)]))
            button.primary name="do" value=(verbs.accept) data-key="a" {
                (text!(view, "review-accept"))
                kbd { "a" }
            }
            button name="do" value=(verbs.reject) data-key="r" {
                (text!(view, "review-reject"))
                kbd { "r" }
            }
        }
        details {
            summary data-key="e" {
                (text!(view, "review-edit")) " "
                kbd { "e" }
            }
            form method="post" {
                (hidden_fields(&[("item", key), ("do", verbs.accept_edited)]))
                (editor(text!(view, "review-file"), file_text))
                button.primary {
                    (text!(view, "review-save"))
                    kbd { "Ctrl ↵" }
                }
            }
        }
    }
}
