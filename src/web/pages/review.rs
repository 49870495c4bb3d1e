//! What waits for the user's decision: a list of rules, proposals and skills, and one of them in full.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_app::proposals::Evidence;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::one_line;
use twiceshy_learn::review::Item;
use twiceshy_store::history::Skill;

use super::grounds::{self, grounds, provenance};
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, editor, empty_state, hidden_fields, own_words, with_code_spans};
use crate::web::view::View;
use crate::web::waiting::{Waiting, scope_of};

const ENTRIES_LISTED: usize = 30;
/// A shorter list has no search box.
const FILTERED_FROM: usize = 5;

#[derive(Clone, Copy)]
enum Entry<'a> {
    Rule(&'a Item),
    Skill(&'a Skill),
}

impl Entry<'_> {
    fn title(self, view: &View) -> String {
        match self {
            Self::Rule(item) => title(view, item),
            Self::Skill(skill) => skill.name.clone(),
        }
    }

    fn scope(self) -> Scope {
        match self {
            Self::Rule(item) => scope_of(item),
            Self::Skill(_) => Scope::Private,
        }
    }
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
    let mut entries: Vec<Entry> =
        view.rules.waiting.iter().map(Entry::Rule).chain(skills.iter().map(Entry::Skill)).collect();
    let (waiting, elsewhere) = (entries.len(), view.waiting_elsewhere(Waiting::reviews));
    let is_filtered = ["q", "scope", "sort"].iter().any(|name| view.parameter(name).is_some());
    if is_filtered {
        entries
            .retain(|entry| view.allows("scope", entry.scope().as_str()) && view.is_searched_for(&entry.title(view)));
        match view.parameter("sort") {
            Some("name") => entries.sort_by_cached_key(|entry| entry.title(view).to_lowercase()),
            Some("origin") => entries.sort_by_cached_key(|entry| origin(view, *entry)),
            _ => {}
        }
    }
    let orders =
        [("", text!(view, "sort-queue")), ("origin", text!(view, "sort-origin")), ("name", text!(view, "sort-name"))];
    let body = html! {
        (view.project_heading(text!(view, "section-review"), lead(view, waiting)))
        (tabs(view, "review"))
        @if waiting > FILTERED_FROM || is_filtered {
            (view.search_form(html! {
                (view.keyword_filter("scope", text!(view, "rules-any-scope"), &[Scope::Private, Scope::Global]))
                (view.select("sort", text!(view, "sort-label"), orders))
            }))
        }
        @if waiting == 0 {
            @if elsewhere.is_empty() {
                .card { (empty_state(text!(view, "review-empty"), Some("twiceshy learn"))) }
            }
        } @else if entries.is_empty() {
            .card { (empty_state(text!(view, "filter-no-match"), None)) }
        } @else if view.is_live {
            (list_and_detail(view, &entries)?)
        } @else {
            .card.inbox {
                @for entry in &entries {
                    p { (summary(view, *entry)) }
                }
            }
        }
        @if !elsewhere.is_empty() {
            (card(text!(view, "review-elsewhere"), html! {
                ul.rows { (view.rows_elsewhere("review", &text!(view, "section-review"), &elsewhere)) }
            }))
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
        Item::Rule { source, edition, .. } => format!("{} {edition}", source.key()),
    }
}

pub(in crate::web) fn title(view: &View, item: &Item) -> String {
    match item {
        Item::Proposal(proposal) => grounds::title(view, proposal),
        Item::Rule { source, .. } => source.rule.text.clone(),
    }
}

/// The links between the pages of this section.
pub(super) fn tabs(view: &View, current: &str) -> Markup {
    let tabs = [
        ("review", text!(view, "review-tab-waiting"), 0),
        ("rejected", text!(view, "review-tab-rejected"), 0),
        ("jobs", text!(view, "review-tab-jobs"), view.site.counts.of(&view.app.project).jobs),
        ("findings", text!(view, "review-tab-findings"), 0),
    ];
    html! {
        @if view.is_live {
            nav.tabs aria-label=(text!(view, "section-review")) {
                @for (page, label, count) in tabs {
                    a href=(view.link(page, &[])) aria-current=[(page == current).then_some("page")] {
                        (label)
                        @if count > 0 { span.count { (count) } }
                    }
                }
            }
        }
    }
}

fn lead(view: &View, waiting: usize) -> Markup {
    html! {
        (text!(view, "review-lead", count = waiting))
        @if view.is_live && waiting > 1 {
            span.keys { " " kbd { "j" } " " kbd { "k" } " " (text!(view, "review-keys")) }
        }
    }
}

/// `entries` must not be empty.
fn list_and_detail(view: &View, entries: &[Entry]) -> Result<Markup> {
    let selected = view.parameter("at").and_then(|at| at.parse().ok()).unwrap_or(0).min(entries.len() - 1);
    let first_listed = selected.saturating_sub(ENTRIES_LISTED / 2);
    Ok(html! {
        .columns.wide-right.review {
            nav.card.inbox aria-label=(text!(view, "review-inbox")) {
                @for (index, entry) in entries.iter().enumerate().skip(first_listed).take(ENTRIES_LISTED) {
                    a href=(view.link_here(&[("at", &index.to_string())]))
                        aria-current=[(index == selected).then_some("true")]
                        data-key=[shortcut(index, selected)]
                    {
                        (summary(view, *entry))
                    }
                }
                @if first_listed + ENTRIES_LISTED < entries.len() {
                    a.muted href=(view.link_here(&[("at", &(first_listed + ENTRIES_LISTED).to_string())])) {
                        (text!(view, "review-more", count = entries.len() - first_listed - ENTRIES_LISTED))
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
    html! {
        span {
            span.badge.calm { (origin(view, entry)) }
            @if entry.scope() == Scope::Global {
                " " span.badge.warn { (view.keyword(Scope::Global)) }
            }
        }
        // The title counts as a quote: nobody has reviewed it yet, and it may still be the user's own words.
        (own_words(&one_line(&view.quote(&entry.title(view)), 120)))
    }
}

fn origin(view: &View, entry: Entry) -> String {
    match entry {
        Entry::Rule(Item::Proposal(proposal)) => provenance(view, proposal).0,
        Entry::Rule(Item::Rule { source, .. }) if source.rule.is_on_probation() => view.keyword("on probation"),
        Entry::Rule(_) => view.keyword("learned"),
        Entry::Skill(_) => view.keyword("skill"),
    }
}

fn rule_detail(view: &View, item: &Item) -> Result<Markup> {
    let Evidence { rule, why, said, replay } = view.app.evidence_for(item)?;
    let state = match item {
        Item::Proposal(_) => text!(view, "review-proposal"),
        Item::Rule { is_doubtful: true, .. } => text!(view, "review-doubtful"),
        Item::Rule { .. } if rule.is_on_probation() => text!(view, "review-on-probation"),
        Item::Rule { .. } => text!(view, "review-in-force"),
    };
    Ok(html! {
        @let title = title(view, item);
        h3 { (own_words(&title)) " " (view.badge(rule.action)) }
        @if title != rule.text {
            p.muted { (view.explained(&text!(view, "gist-original"), &rule.text)) }
        }
        p.muted { b { (view.reach(scope_of(item))) } " · " (state) }
        @if let Item::Proposal(proposal) = item {
            (grounds(view, proposal, said))
        } @else if let Some(words) = why {
            blockquote { (with_code_spans(&words)) }
        }
        (view.check(&rule))
        (view.probation(&rule))
        @if let Some(replay) = replay {
            (view.replay(&replay))
        }
        (decision_forms(view, &item_key(item), &item.text()?, &RULE_VERBS))
    })
}

fn skill_detail(view: &View, skill: &Skill) -> Markup {
    html! {
        h3 { (own_words(&skill.name)) }
        p.muted {
            b { (text!(view, "skill-reach", project = view.project_label(&view.app.project))) } " · "
            (text!(view, "review-skill"))
        }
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
