use std::fs;

use twiceshy_core::fact::Fact;
use twiceshy_core::{Error, ErrorKind};

use super::{Occasion, keep_in_place_of};
use crate::scratch::{Scratch, fact};

fn texts(scratch: &Scratch) -> Vec<String> {
    scratch.memory().facts().unwrap().into_iter().map(|stored| stored.fact.text).collect()
}

#[test]
fn a_given_key_replaces_the_old_fact_which_can_be_restored() {
    let scratch = Scratch::new();
    scratch.remember(&fact("region", "We deploy to Paris.", 2));
    let remembered = scratch.remember(&fact("Region", "We deploy to Oslo.", 1)).unwrap();
    assert_eq!(remembered.replaced.unwrap().text, "We deploy to Paris.");
    assert!(scratch.remember(&fact("region", "We deploy to Rome.", 3)).is_none(), "an older fact replaces nothing");
    assert_eq!(texts(&scratch), ["We deploy to Oslo."]);

    scratch.memory().restore("region", false).unwrap();
    assert_eq!(texts(&scratch), ["We deploy to Paris."]);
}

#[test]
fn a_guessed_key_replaces_nothing() {
    let scratch = Scratch::new();
    scratch.remember(&fact("staging", "Staging is in Paris.", 2));
    let second = Fact { is_key_guessed: true, ..fact("staging", "Staging needs a VPN.", 1) };
    let remembered = scratch.remember(&second).unwrap();
    assert_eq!((remembered.fact.key.as_str(), remembered.beside.as_deref()), ("staging-needs", Some("staging")));
    assert_eq!(texts(&scratch).len(), 2);
}

#[test]
fn a_fact_that_was_edited_by_hand_is_never_replaced() {
    let scratch = Scratch::new();
    scratch.remember(&fact("region", "We deploy to Paris.", 2));
    let memory = scratch.memory();
    fs::write(&memory.file, memory.text().unwrap().replace("Paris", "Lyon")).unwrap();
    scratch.remember(&fact("region", "We deploy to Oslo.", 1));
    assert_eq!(texts(&scratch), ["We deploy to Lyon.", "We deploy to Oslo."]);
}

#[test]
fn saying_a_fact_again_is_counted_and_is_no_news() {
    let scratch = Scratch::new();
    scratch.remember(&fact("api", "The API uses C++.", 3));
    assert!(scratch.remember(&fact("other", "our API uses C++", 2)).is_none());
    assert_eq!(scratch.memory().facts().unwrap()[0].times, 2);
    assert!(scratch.remember(&fact("api", "The API uses C#.", 1)).is_some());
}

#[test]
fn a_forgotten_fact_is_not_found_again_and_cannot_be_restored() {
    let scratch = Scratch::new();
    scratch.remember(&fact("region", "We deploy to Paris.", 2));
    let memory = scratch.memory();
    memory.forget("region").unwrap();
    assert!(memory.remember(&fact("region", "We deploy to Paris.", 1), Occasion::Found, false).unwrap().is_none());
    assert!(memory.restore("region", false).unwrap().is_none());
    assert!(texts(&scratch).is_empty());
}

#[test]
fn using_a_fact_puts_off_its_expiry() {
    let scratch = Scratch::new();
    scratch.remember(&fact("region", "We deploy to Paris.", 100));
    assert!(scratch.memory().facts().unwrap()[0].is_expired());
    scratch.memory().mark_used("region").unwrap();
    assert!(!scratch.memory().facts().unwrap()[0].is_expired());
}

#[test]
fn a_dry_run_redacts_and_writes_nothing() {
    let scratch = Scratch::new();
    let remembered = scratch.memory().remember(&fact("db", "Use DB_PASSWORD=hunter22", 0), Occasion::Now, true);
    assert_eq!(remembered.unwrap().unwrap().fact.text, "Use DB_PASSWORD=[redacted]");
    assert!(!scratch.project.home.folder.exists());
}

#[test]
fn replacing_an_unknown_key_stores_nothing() {
    let scratch = Scratch::new();
    let refused = keep_in_place_of(&scratch.project, &fact("a", "New.", 0), Occasion::Now, Some("missing"));
    assert_eq!(Error::from(refused.unwrap_err()).kind, ErrorKind::NotFound);
    assert!(texts(&scratch).is_empty());
}
