//! twiceshy's own skill in the agents' folders.

use std::fs;

use twiceshy_core::text::digest;

use crate::scratch::Scratch;
use crate::system::symlink;

const CLAUDE: &str = "../home/.claude/skills/twiceshy/SKILL.md";
const CODEX: &str = "../home/.codex/skills/twiceshy/SKILL.md";
const INIT: &[&str] = &["init", "--agent", "claude-code", "--agent", "codex", "--yes"];

#[test]
fn a_skill_that_the_user_wrote_or_edited_is_never_lost() {
    let scratch = Scratch::new();
    let own = scratch.write(CLAUDE, b"My twiceshy skill \xff");
    assert!(scratch.ok(INIT).contains("your own"));
    let edited = scratch.read(CODEX).replace("up to five", "up to two");
    scratch.write(CODEX, &edited);
    scratch.ok(INIT);
    assert!(scratch.run(&["doctor", "--fix"]).stdout.contains("is your own, or edited"));
    scratch.ok(&["housekeeping"]);
    scratch.ok(&["uninstall", "--yes", "--delete-data"]);
    assert_eq!((fs::read(own).unwrap(), scratch.read(CODEX)), (b"My twiceshy skill \xff".to_vec(), edited));
}

#[test]
fn an_earlier_versions_skill_is_refreshed_and_a_deleted_one_stays_away() {
    let scratch = Scratch::new();
    scratch.ok(INIT);
    let current = scratch.read(CLAUDE);
    let (body, mark) = current.trim_end().rsplit_once('\n').unwrap();
    scratch.write(CLAUDE, format!("Older.\n{}\n", mark.replace(&digest(body), &digest("Older."))));
    fs::remove_file(scratch.project.join(CODEX)).unwrap();
    let findings = scratch.run(&["doctor"]).stdout;
    assert!(findings.contains("SKILL.md is out of date") && findings.contains("SKILL.md is missing"), "{findings}");
    scratch.ok(&["housekeeping"]);
    assert!(scratch.read(CLAUDE) == current && !scratch.project.join(CODEX).exists());
    scratch.run(&["doctor", "--fix"]);
    assert_eq!(scratch.read(CODEX), current);
    scratch.ok(&["uninstall", "--yes", "--delete-data"]);
    assert_eq!(fs::read_dir(&scratch.home).unwrap().count(), 0);
}

#[test]
fn agents_that_share_a_folder_get_one_skill_which_goes_with_the_last_of_them() {
    for link in [".codex/skills", ".agents/skills"] {
        let scratch = Scratch::new();
        let (shared, link) = (scratch.home.join(".claude/skills"), scratch.home.join(link));
        fs::create_dir_all(&shared).unwrap();
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(&shared, &link).unwrap();
        assert_eq!(scratch.json(INIT)["changed"].to_string().matches("SKILL.md").count(), 1);
        assert_eq!(scratch.json(INIT)["changed"].to_string(), "[]");
        scratch.ok(&["uninstall", "--agent", "claude-code", "--yes"]);
        assert!(scratch.project.join(CLAUDE).exists());
        scratch.ok(&["uninstall", "--agent", "codex", "--yes"]);
        assert!(link.is_symlink() && fs::read_dir(&shared).unwrap().count() == 0);
    }
}
