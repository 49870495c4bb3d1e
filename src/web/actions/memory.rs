//! The forms of the Memory page.

use std::cell::RefCell;

use anyhow::{Result, bail, ensure};
use twiceshy_app::memory::Added;
use twiceshy_core::Mode;
use twiceshy_core::fact::{Fact, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_memory::facts::{FactDraft, MAX_FACT_BYTES, StoredFact};
use twiceshy_rules::share::Wording;

use super::{Done, Form, brief, require_current, unknown_action, wait_for_other_forms};
use crate::web::messages::text;
use crate::web::notices::Remark;
use crate::web::pages::memory::{edition, facts};
use crate::web::pages::refusal::Refusal;
use crate::web::pages::share::require_folder;
use crate::web::view::View;

pub(in crate::web) fn memory(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let scope = form.get("scope").parse().map_err(|_| unknown_action(view))?;
    match (form.get("do"), scope) {
        ("unshare", Scope::Team) => unshare(view, find(view, form, scope)?.fact),
        (_, Scope::Team) => Err(unknown_action(view)),
        ("add", _) => add(view, form, scope),
        ("save", _) => save(view, form, find(view, form, scope)?),
        ("renew", _) => renew(view, find(view, form, scope)?),
        ("forget", _) => forget(view, &find(view, form, scope)?.fact.key, scope),
        ("forget-earlier", _) => {
            require_current(view, with_key(view, form.get("key"), scope).is_empty())?;
            forget(view, form.get("key"), scope)
        }
        ("restore", _) => restore(view, form.get("key"), scope),
        ("share", _) => share(view, form, find(view, form, scope)?),
        _ => Err(unknown_action(view)),
    }
}

fn with_key(view: &View, key: &str, scope: Scope) -> Vec<StoredFact> {
    facts(view).into_iter().filter(|held| held.scope == scope && plain_key(&held.fact.key) == plain_key(key)).collect()
}

/// The fact that the form was about, if it still reads as it did on the page.
fn find(view: &View, form: &Form, scope: Scope) -> Result<StoredFact> {
    let mut namesakes = with_key(view, form.get("key"), scope);
    if let Some(place) = namesakes.iter().position(|held| edition(&held.fact) == form.get("edition")) {
        return Ok(namesakes.swap_remove(place));
    }
    let stale = Refusal::stale(text!(view, "refusal-stale-page"));
    match namesakes.last() {
        Some(now) => bail!(stale.now(&now.fact.text, "edition", &edition(&now.fact))),
        None => bail!(stale),
    }
}

fn written(view: &View, form: &Form) -> Result<String> {
    let text = form.text().trim().to_owned();
    ensure!(text.contains(char::is_alphanumeric), Refusal::invalid(text!(view, "refusal-fact-empty")));
    ensure!(text.len() <= MAX_FACT_BYTES, Refusal::invalid(text!(view, "refusal-fact-long", size = MAX_FACT_BYTES)));
    Ok(text)
}

fn add(view: &View, form: &Form, scope: Scope) -> Result<Done> {
    let draft = FactDraft { fact: written(view, form)?, key: None, kind: form.get("kind").parse().ok() };
    let stored = match view.app.add_fact(&draft, &[], scope, Mode::Apply)? {
        Added::New(stored) => stored,
        Added::Known(fact) => return Ok(Done::here(view, text!(view, "done-fact-known", fact = brief(&fact.text)))),
    };
    let message = text!(view, "done-fact-added", fact = brief(&stored.fact.text), reach = view.reach(stored.scope));
    // A filter could hide the new fact.
    let done = Done::new(message, view.link("memory", &[]));
    Ok(match with_key(view, &stored.fact.key, stored.scope).pop() {
        Some(held) => revertible(done, held.scope, held.fact, stored.replaced),
        None => done,
    })
}

fn save(view: &View, form: &Form, StoredFact { fact, scope, .. }: StoredFact) -> Result<Done> {
    let kind = form.get("kind").parse().unwrap_or(fact.kind);
    let new = view.app.memory(scope).reword(&fact, &written(view, form)?, kind)?;
    Ok(revertible(Done::here(view, text!(view, "done-fact-saved", fact = brief(&new.text))), scope, new, Some(fact)))
}

fn renew(view: &View, StoredFact { fact, scope, .. }: StoredFact) -> Result<Done> {
    let new = view.app.memory(scope).reword(&fact, &fact.text, fact.kind)?;
    Ok(revertible(Done::here(view, text!(view, "done-fact-renewed", fact = brief(&new.text))), scope, new, Some(fact)))
}

fn revertible(done: Done, scope: Scope, current: Fact, earlier: Option<Fact>) -> Done {
    done.undone_by(move |view| {
        require_current(view, with_key(view, &current.key, scope).iter().any(|held| held.fact == current))?;
        view.app.memory(scope).revert(&current, earlier.as_ref())?;
        Ok(match &earlier {
            Some(earlier) => is_back(view, earlier),
            None => Done::here(view, text!(view, "done-fact-removed", fact = brief(&current.text))),
        })
    })
}

fn is_back(view: &View, fact: &Fact) -> Done {
    Done::here(view, text!(view, "done-fact-back", fact = brief(&fact.text)))
}

#[cfg_attr(windows, allow(clippy::missing_const_for_thread_local, reason = "it is const; clippy errs for MinGW"))]
fn forget(view: &View, key: &str, scope: Scope) -> Result<Done> {
    thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });
    let (current, earlier) = view.app.memory(scope).values_of(key)?;
    // With nothing under that key here, the fact of a broader scope would be forgotten.
    let gone: Vec<Fact> = if current.is_empty() { earlier.last().cloned().into_iter().collect() } else { current };
    require_current(view, !gone.is_empty())?;
    let is_in_force = !with_key(view, key, scope).is_empty();
    ensure!(
        is_in_force || scope == Scope::Global || with_key(view, key, Scope::Global).is_empty(),
        Refusal::stale(text!(view, "refusal-fact-namesake"))
    );
    // The user has to know if a stored conversation may still state the fact.
    let mut app = view.app.for_a_new_request();
    app.host.warn = |warning| WARNINGS.with_borrow_mut(|all| all.push(warning.to_owned()));
    let forgotten = app.forget_fact(key, scope, Mode::Apply);
    let remark = |original| Remark { sentence: text!(view, "done-fact-traces"), original };
    let remarks = WARNINGS.take().into_iter().map(remark).collect();
    forgotten?;
    let words: Vec<String> = gone.iter().map(|fact| brief(&fact.text)).collect();
    let done = Done { remarks, ..Done::here(view, text!(view, "done-fact-forgotten", fact = words.join(" / "))) };
    Ok(done.undone_by(move |view| {
        let memory = view.app.memory(scope);
        memory.put_back(&gone)?;
        if !is_in_force {
            memory.retire(&gone[0].key)?;
        }
        Ok(is_back(view, &gone[0]))
    }))
}

fn restore(view: &View, key: &str, scope: Scope) -> Result<Done> {
    let restored = view.app.memory(scope).restore(key, false)?;
    let restored = restored.ok_or_else(|| Refusal::stale(text!(view, "refusal-stale-page")))?;
    Ok(is_back(view, &restored.fact).undone_by(move |view| {
        let (memory, fact) = (view.app.memory(scope), &restored.fact);
        require_current(view, memory.facts()?.iter().any(|held| held.fact == *fact))?;
        Ok(match &restored.replaced {
            Some(replaced) => memory.restore(&fact.key, false).map(|_| is_back(view, replaced))?,
            None => {
                memory.retire(&fact.key)?;
                Done::here(view, text!(view, "done-fact-removed", fact = brief(&fact.text)))
            }
        })
    }))
}

fn share(view: &View, form: &Form, held: StoredFact) -> Result<Done> {
    require_folder(view)?;
    let sharing = view.app.plan_sharing_of(held, Wording::File(&form.text()))?;
    if let Err(error) = sharing.require_harmless(&view.app.project) {
        bail!(Refusal::invalid(text!(view, "share-harmful")).because(error.cause));
    }
    view.app.share_fact(&sharing)?;
    let message = text!(view, "done-fact-shared", fact = brief(&sharing.fact.text));
    Ok(Done::new(message, view.link("memory", &[])).undone_by(move |view| {
        sharing.take_back(&view.app.project)?;
        Ok(Done::here(view, text!(view, "done-fact-unshared", fact = brief(&sharing.source.fact.text))))
    }))
}

fn unshare(view: &View, fact: Fact) -> Result<Done> {
    let had_own = !with_key(view, &fact.key, Scope::Private).is_empty();
    let taken = view.app.take_fact_from_team(&fact.key)?;
    let done = Done::here(view, text!(view, "done-fact-unshared", fact = brief(&fact.text)));
    Ok(done.adding([text!(view, "done-rule-of-team")]).undone_by(move |view| {
        view.app.share_again(&taken)?;
        if !had_own {
            view.app.memory(Scope::Private).retire(&fact.key)?;
        }
        Ok(Done::here(view, text!(view, "done-fact-shared", fact = brief(&fact.text))))
    }))
}
