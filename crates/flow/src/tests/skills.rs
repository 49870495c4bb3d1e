use twiceshy_core::ErrorKind;

use super::scratch::Scratch;
use crate::preferences::{Preferences, SkillsByStage};
use crate::skills::{SkillLibrary, SkillScope};
use crate::stage::Stage::{self, *};

#[test]
fn the_repository_overrides_the_user_and_a_broken_skill_hides_no_other() {
    let scratch = Scratch::new();
    scratch.write("../user/plan/SKILL.md", "Mine.");
    scratch.write("../user/e2e-coverage/SKILL.md", "Mine.");
    scratch.write(".twiceshy/flow/skills/plan/SKILL.md", "---\nstages: [technical-design]\n---\nOurs.");
    scratch.write(".twiceshy/flow/skills/broken/SKILL.md", "---\nstages: [Nowhere]\n---\nOurs.");
    let library = SkillLibrary::load(&scratch.project, &[scratch.folder.path().join("user")]);

    let scopes = ["plan", "e2e-coverage", "security-audit"].map(|name| library.find(name).unwrap().scope);
    assert_eq!(scopes, [SkillScope::Project, SkillScope::User, SkillScope::BuiltIn]);
    assert_eq!(library.problems.len(), 1);
    assert!(library.require_suitable(TechnicalDesign, "plan").is_ok());
    assert_eq!(library.require_suitable(Route, "plan").unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(library.require_suitable(Route, "broken").unwrap_err().kind, ErrorKind::NotFound);
}

#[cfg(unix)]
#[test]
fn a_repositorys_skill_cannot_link_to_files_outside_it() {
    let scratch = Scratch::new();
    let private = scratch.write("../private.md", "Private.");
    let skill = scratch.write(".twiceshy/flow/skills/kit/SKILL.md", "---\ndelivery: files\n---\nUse the kit.");
    let notes = scratch.write(".twiceshy/flow/skills/linked/notes.md", "");
    std::os::unix::fs::symlink(&private, skill.with_file_name("link.md")).unwrap();
    std::os::unix::fs::symlink(&private, notes.with_file_name("SKILL.md")).unwrap();
    let library = SkillLibrary::load(&scratch.project, &[]);
    assert!(library.problems[0].ends_with("it links out of the repository"));

    let copies = scratch.folder.path().join("copies");
    assert_eq!(library.deliver(&["kit".into(), "linked".into()], &copies).unwrap().len(), 1);
    assert_eq!(twiceshy_store::files::entries(&copies.join("kit")), [copies.join("kit/SKILL.md")]);
}

#[test]
fn a_default_wins_over_the_last_choice_and_a_run_counts_a_skill_once() {
    let by_stage = |pairs: &[(Stage, &str)]| -> SkillsByStage {
        pairs.iter().map(|(stage, name)| (*stage, vec![name.to_string()])).collect()
    };
    let mut preferences = Preferences::default();
    preferences.defaults = by_stage(&[(Route, "default")]);
    let named = by_stage(&[(Route, "plan"), (Acceptance, "plan")]);
    preferences.remember(named.clone(), &named);
    assert_eq!(preferences.usual(), by_stage(&[(Route, "default"), (Acceptance, "plan")]));
    assert_eq!(preferences.uses["plan"], 1);
}
