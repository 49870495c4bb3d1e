//! Each operation is undone whole, and can be redone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use twiceshy_app::rules::Setting;
use twiceshy_core::ErrorKind;
use twiceshy_core::Mode::{Apply, DryRun};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_store::{InProject, files, git};

use crate::scratch::Scratch;

const NO_NPM: &str = "action: block\nmatch:\n  - command: npm";

/// Every rule file and the team's config, with their bytes.
fn rule_files(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let project = &scratch.project;
    let mut pending =
        vec![project.rules_folder(Scope::Global), project.rules_folder(Scope::Private), project.team_folder()];
    let mut found = BTreeMap::new();
    while let Some(path) = pending.pop() {
        pending.extend(files::entries(&path));
        found.extend(std::fs::read(&path).ok().map(|bytes| (path, bytes)));
    }
    found
}

/// Asserts that the operation changes files, that one undo through `rule` restores them all, and that it can be redone.
#[track_caller]
fn assert_reversible(scratch: &Scratch, rule: &str, operation: impl FnOnce()) {
    let before = rule_files(scratch);
    operation();
    let after = rule_files(scratch);
    assert_ne!(before, after);
    scratch.app().undo(rule, DryRun).unwrap();
    assert_eq!(rule_files(scratch), after);
    for _ in 0..2 {
        let undone = scratch.app().undo(rule, Apply).unwrap();
        assert_eq!(rule_files(scratch), before);
        scratch.app().redo(&undone.name, Apply).unwrap();
        assert_eq!(rule_files(scratch), after);
    }
}

fn teach(scratch: &Scratch, scope: Scope, sentence: &str) {
    scratch.app().teach(sentence, scope, &[], Apply).unwrap();
}

#[test]
fn a_lesson_is_undone_with_the_rule_that_it_replaced() {
    let scratch = Scratch::new();
    assert_reversible(&scratch, "no-npm", || teach(&scratch, Scope::Private, "Use pnpm, not npm."));
    assert_reversible(&scratch, "no-pnpm", || teach(&scratch, Scope::Private, "Use yarn, not pnpm."));
    assert_eq!(scratch.in_force(), ["private:no-pnpm"]);
}

#[test]
fn sharing_and_each_setting_are_undone() {
    let scratch = Scratch::new();
    scratch.write_rule(Scope::Private, "no-npm", NO_NPM);
    for setting in [Setting::SwitchOff, Setting::SwitchOn, Setting::Action(Action::Warn)] {
        assert_reversible(&scratch, "no-npm", || drop(scratch.app().set_rule("no-npm", setting, Apply).unwrap()));
    }
    let app = scratch.app();
    assert_reversible(&scratch, "no-npm", || {
        app.share(&app.plan_sharing("no-npm", Default::default(), None).unwrap()).unwrap()
    });
    assert_eq!(scratch.in_force(), ["team:no-npm"]);
    let past: Vec<String> = app.rule_history("no-npm").unwrap().iter().map(|(_, event)| event.to_string()).collect();
    assert_eq!((past[0].as_str(), past.last().unwrap().as_str()), ("switched off", "redid: shared with the team"));
}

#[test]
fn a_starter_pack_is_added_and_removed_as_one_operation() {
    let scratch = Scratch::new();
    let first = &scratch.app().add_starter_pack("git-safety", Scope::Private, DryRun).unwrap()[0].rule.id;
    assert!(!scratch.project.folder.exists(), "a dry run leaves no trace");
    assert_reversible(&scratch, first, || drop(scratch.app().add_starter_pack("git-safety", Scope::Private, Apply)));
    assert!(scratch.in_force().len() > 1);
    assert_reversible(&scratch, first, || drop(scratch.app().remove_starter_pack("git-safety", Scope::Private, Apply)));
}

fn commit_pack(repository: &Path, rules: &[(&str, &str)]) {
    let _ = std::fs::remove_dir_all(repository.join("rules"));
    for (id, text) in rules {
        files::replace_cache(&repository.join(format!("rules/{id}.md")), text.as_bytes()).unwrap();
    }
    let commit = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qnm pack";
    for line in ["init -q", "add -A", commit] {
        git::run(repository, &line.split(' ').collect::<Vec<_>>()).unwrap();
    }
}

#[test]
fn a_pack_from_git_is_undone_with_its_pin() {
    let (scratch, folder) = (Scratch::new(), tempfile::tempdir().unwrap());
    let (app, pack) = (scratch.app(), folder.path().join("house"));
    commit_pack(&pack, &[("short", "Be short."), ("kind", "Be kind.")]);
    let offer = app.fetch_pack(pack.to_str().unwrap(), None, Apply).unwrap();
    assert_reversible(&scratch, "kind", || app.pin_pack(&offer).unwrap());
    commit_pack(&pack, &[("short", "Be very short."), ("clear", "Be clear.")]);
    assert_reversible(&scratch, "short", || app.pin_pack(&app.fetch_pack_updates(None, Apply).unwrap()[0]).unwrap());
    assert_reversible(&scratch, "clear", || drop(app.remove_pinned_pack("house", Apply).unwrap()));
    assert!(!scratch.project.packs_folder().exists());
}

#[test]
fn an_adoption_is_one_operation_and_its_rules_see_each_other() {
    let scratch = Scratch::new();
    let lines = "- Never use npm.\n- Never force push.\n- Never use npm.\n";
    files::replace_cache(&scratch.project.root.join("AGENTS.md"), lines.as_bytes()).unwrap();
    let app = scratch.app();
    assert_reversible(&scratch, "no-npm", || drop(app.adopt(&app.plan_adoption(&[]).unwrap(), Scope::Private)));
    assert_eq!(scratch.in_force().len(), 2);
}

#[test]
fn rules_of_two_scopes_with_one_id_keep_their_own_changes() {
    let scratch = Scratch::new();
    let global = scratch.write_rule(Scope::Global, "no-npm", NO_NPM);
    scratch.write_rule(Scope::Private, "no-npm", NO_NPM);
    scratch.app().set_rule("global:no-npm", Setting::Action(Action::Ask), Apply).unwrap();
    assert!(scratch.app().rule_history("no-npm").unwrap().is_empty());

    let refused = scratch.app().undo("no-npm", Apply).unwrap_err();
    assert_eq!(refused.kind, ErrorKind::NotFound);
    assert!(refused.hint.unwrap().contains("rule revert global:no-npm"));
    assert_eq!(scratch.app().undo("global:no-npm", Apply).unwrap().name, "global:no-npm");
    assert!(files::read_text(&global).unwrap().contains("action: block"));
}

#[test]
fn an_undo_that_would_lose_an_edit_changes_nothing() {
    let scratch = Scratch::new();
    let added = scratch.app().add_starter_pack("git-safety", Scope::Private, Apply).unwrap();
    std::fs::write(&added[1].file, "My own words.").unwrap();
    let edited = rule_files(&scratch);
    for rule in &added[..2] {
        assert_eq!(scratch.app().undo(&rule.rule.id, Apply).unwrap_err().kind, ErrorKind::Conflict);
    }
    assert_eq!(rule_files(&scratch), edited);
}

#[test]
fn a_new_change_ends_what_can_be_redone() {
    let scratch = Scratch::new();
    scratch.write_rule(Scope::Private, "no-npm", NO_NPM);
    scratch.app().set_rule("no-npm", Setting::SwitchOff, Apply).unwrap();
    scratch.app().undo("no-npm", Apply).unwrap();
    scratch.app().set_rule("no-npm", Setting::Action(Action::Ask), Apply).unwrap();
    assert_eq!(scratch.app().redo("no-npm", Apply).unwrap_err().kind, ErrorKind::NotFound);
}

#[test]
fn half_an_operation_is_not_undone_from_another_project() {
    let scratch = Scratch::new();
    teach(&scratch, Scope::Private, "Use pnpm, not npm.");
    teach(&scratch, Scope::Global, "Use yarn, not pnpm.");
    assert_eq!(scratch.app_in_another_project().undo("no-pnpm", Apply).unwrap_err().kind, ErrorKind::Conflict);
    scratch.app().undo("no-pnpm", Apply).unwrap();
    assert_eq!(scratch.in_force(), ["private:no-npm"]);
}

#[test]
fn an_operation_that_was_killed_half_way_can_be_undone() {
    let scratch = Scratch::new();
    let added = scratch.app().add_starter_pack("git-safety", Scope::Private, Apply).unwrap();
    added[1..].iter().for_each(|unwritten| std::fs::remove_file(&unwritten.file).unwrap());
    scratch.app().undo(&added[0].rule.id, Apply).unwrap();
    assert!(rule_files(&scratch).is_empty());
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_takes_the_others_back() {
    let scratch = Scratch::new();
    let app = scratch.app();
    teach(&scratch, Scope::Private, "Never use npm.");
    let (sharing, before) = (app.plan_sharing("no-npm", Default::default(), None).unwrap(), app.rules_stamp());
    // A link that leads nowhere stands where the team's folder would be made.
    std::os::unix::fs::symlink("nowhere", scratch.project.team_folder()).unwrap();
    assert_eq!(app.share(&sharing).unwrap_err().kind, ErrorKind::System);
    assert_eq!((scratch.in_force(), app.rules_stamp()), (vec!["private:no-npm".to_owned()], before));
}

#[test]
fn a_file_keeps_its_line_ends_and_an_undo_its_very_bytes() {
    let scratch = Scratch::new();
    let file = scratch.write_rule(Scope::Private, "no-npm", NO_NPM);
    std::fs::write(&file, format!("\u{feff}{}", files::read_text(&file).unwrap().replace('\n', "\r\n"))).unwrap();
    assert_reversible(&scratch, "no-npm", || drop(scratch.app().set_rule("no-npm", Setting::SwitchOff, Apply)));
    assert!(std::fs::read_to_string(&file).unwrap().contains("enabled: false\r\n"));
}

#[test]
fn operations_in_a_journal_of_the_first_format_are_undone_whole() {
    let scratch = Scratch::new();
    teach(&scratch, Scope::Private, "Use pnpm, not npm.");
    let before = rule_files(&scratch);
    teach(&scratch, Scope::Private, "Use yarn, not pnpm.");
    scratch.app().set_rule("no-pnpm", Setting::SwitchOff, Apply).unwrap();
    scratch.app().undo("no-pnpm", Apply).unwrap();

    let journal = scratch.project.path(InProject::Journal);
    let as_first_format = |(line, seconds): (&str, i64)| {
        let mut change: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        change.retain(|key, _| key != "reason" && key != "operation");
        change["at"] = (1000 * seconds).into();
        format!("{}\n", serde_json::Value::from(change))
    };
    let text = files::read_text(&journal).unwrap();
    let lines = text.lines().filter(|line| !line.is_empty()).zip(1..).map(as_first_format);
    std::fs::write(&journal, lines.collect::<String>()).unwrap();

    let undone = scratch.app().undo("no-pnpm", Apply).unwrap();
    assert_eq!((undone.reason.to_string().as_str(), undone.effects.len()), ("taught", 2));
    assert_eq!(rule_files(&scratch), before);
}
