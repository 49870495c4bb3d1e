//! `uninstall --delete-data` deletes all that twiceshy made, and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::scratch::{Scratch, data, eventually};
use crate::system::symlink;

const DELETE: &[&str] = &["uninstall", "--delete-data", "--yes"];
const FOREIGN_INSIDE: &[(&str, &str)] = &[
    ("models/llama.bin", "weights"),
    ("models/bert/config.json", "{}"),
    ("projects/thesis/root", "/srv/thesis"),
    ("projects/thesis/log/2020.jsonl", "{}"),
    ("projects/site-0123456789/index.html", "mine"),
    ("rules/house.md", "No shoes indoors."),
    ("rules/react.md", "---\npaths: [src/]\n---\nAnother tool's rule."),
    ("rules/firewall.conf", "deny all"),
    ("backups/2024-photos.tar", "photos"),
    ("backups/history-notes/history.db", "mine"),
    ("updates/1.2.0/notes.txt", "mine"),
    ("updates/state.json", "{\"version\": 3}"),
    ("notices/rent.txt", "due"),
    ("archived-skills/juggling.md", "Three balls."),
    (".twiceshy-notes", "mine"),
    ("taxes.pdf", "%PDF"),
];

/// Every file and link below the folder, with what it holds.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in twiceshy_store::files::entries(folder) {
        if path.is_dir() && !path.is_symlink() {
            found.extend(tree(&path));
        } else {
            found.insert(path.clone(), fs::read(path).unwrap_or_default());
        }
    }
    found
}

fn with_home_holding(files: &[(&str, &str)]) -> (Scratch, PathBuf) {
    let mut scratch = Scratch::new();
    let home = scratch.home.join("stuff");
    scratch.variables.push(("TWICESHY_HOME", home.display().to_string()));
    files.iter().for_each(|(path, text)| drop(scratch.write(home.join(path), text)));
    (scratch, home)
}

fn use_it(scratch: &Scratch) {
    scratch.ok(&["init", "--agent", "claude-code", "--yes"]);
    scratch.ok(&["teach", "Never use npm."]);
    scratch.ok(&["teach", "--global", "Always write the test first."]);
    scratch.ok(&["memory", "add", "--global", "I am a backend engineer."]);
    scratch.ok(&["memory", "add", "The database is called ledger."]);
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    scratch.ok(&["allow"]);
    scratch.ok(&["search", "ledger"]);
    scratch.ok(&["stats"]);
}

#[test]
fn a_folder_with_other_things_is_left_as_it_was() {
    let (scratch, home) = with_home_holding(FOREIGN_INSIDE);
    let before = tree(&home);
    use_it(&scratch);
    scratch.write(home.join("models/owner-model~0123456789abcdef.bin"), "damaged");
    scratch.write(home.join(format!("updates/0.9.0/twiceshy{}", std::env::consts::EXE_SUFFIX)), "kept binary");
    scratch.write(home.join("rules/by-hand.md"), "---\naction: block\nmatch: [{ command: yarn }]\n---\nNo yarn.");
    scratch.ok(DELETE);
    assert_eq!(tree(&home).keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    assert_eq!(tree(&home), before);
    assert!(scratch.ok(DELETE).contains("has no data"));
}

#[test]
fn a_name_alone_does_not_make_a_file_its_own() {
    let (scratch, home) = with_home_holding(&[
        ("config.toml", "[server]\nport = 80\n"),
        ("memory.md", "# Summer\nWe went to the sea.\n"),
        ("memory.json", "{\"ram\": 16}"),
        ("format", "A4\n"),
        ("faults.log", "San Andreas\n"),
        ("pruned", "the roses"),
        ("models", "a file"),
    ]);
    rusqlite::Connection::open(home.join("history.db")).unwrap().execute_batch("CREATE TABLE sessions (url)").unwrap();
    let before = tree(&home);
    assert_eq!(scratch.json(DELETE)["deleted_data"], false);
    assert_eq!(tree(&home), before);

    scratch.write(
        home.join("memory.md"),
        "# Summer\nThe sea.\n\n# role\n<!-- type: user, date: 2026-01-01 -->\nA cook.\n",
    );
    assert!(scratch.ok(DELETE).contains("memory.md, but only the facts"));
    assert_eq!(scratch.read(home.join("memory.md")).trim_end(), "# Summer\nThe sea.");
}

#[test]
fn no_link_is_followed() {
    let (scratch, home) = with_home_holding(&[("projects/.keep", "")]);
    let outside = scratch.home.join("dotfiles");
    scratch.write(outside.join("config.toml"), "[learn]\nautomatic = false\n");
    scratch.write(outside.join("old/root"), "/old");
    fs::create_dir(outside.join("rules")).unwrap();
    for (target, link) in [("config.toml", "config.toml"), ("rules", "rules"), ("old", "projects/old-0123456789")] {
        symlink(outside.join(target), home.join(link)).unwrap();
    }
    use_it(&scratch);
    let log = tree(&home).into_keys().find(|file| file.parent().unwrap().ends_with("log")).unwrap();
    symlink(&outside, log.with_file_name("link")).unwrap();
    let before = tree(&outside);
    scratch.ok(DELETE);
    assert_eq!((tree(&outside), tree(&home).len()), (before, 4));
}

#[test]
fn the_question_lists_what_goes_and_names_the_export() {
    let (scratch, home) = with_home_holding(&[("models/llama.bin", "weights")]);
    use_it(&scratch);
    let before = tree(&home);
    let asked = scratch.run_with(&DELETE[..2], b"\n").stderr;
    let shown = scratch.ok(&[DELETE, &["--dry-run"]].concat());
    for text in [asked, shown] {
        let (goes, stays) = text.split_once("These stay").unwrap();
        assert!(
            goes.contains("\n  history.db\n") && goes.contains("\n  projects\n") && !goes.contains("models"),
            "{text}"
        );
        assert!(["models", "cannot be undone", "twiceshy export"].iter().all(|words| stays.contains(words)), "{text}");
    }
    assert_eq!(tree(&home), before);
}

#[test]
fn each_stored_format_goes_whole() {
    for stored in twiceshy_store::files::entries(&data("homes")).iter().filter(|folder| folder.is_dir()) {
        let (scratch, home) = with_home_holding(&[]);
        for (file, bytes) in tree(stored) {
            scratch.write(home.join(file.strip_prefix(stored).unwrap()), bytes);
        }
        let said = scratch.ok(DELETE);
        assert!(!home.exists(), "{said}");
    }
}

#[test]
fn no_background_process_brings_anything_back() {
    for foreign in [&[][..], &[("taxes.pdf", "%PDF")]] {
        let (scratch, home) = with_home_holding(foreign);
        let before = tree(&home);
        use_it(&scratch);
        let start =
            |arguments: &[&str]| scratch.command(scratch.binary.to_str().unwrap()).args(arguments).spawn().unwrap();
        // This keeps the first process in the middle of its work.
        let memory = twiceshy_store::files::lock(&home.join("memory.lock")).unwrap();
        let mut processes = vec![start(&["housekeeping", "--prune"])];
        eventually(|| fs::File::open(home.join("background.lock")).is_ok_and(|lock| lock.try_lock().is_err()));
        processes.push(start(&["learn", "--background"]));
        scratch.ok(DELETE);
        drop(memory);
        processes.extend([start(&["learn", "--background"]), start(&["housekeeping", "--prune"])]);
        processes.into_iter().for_each(|mut process| drop(process.wait()));
        assert_eq!((home.exists(), tree(&home)), (!foreign.is_empty(), before));
    }
}

#[test]
fn a_database_that_was_only_begun_goes_too() {
    let (scratch, home) = with_home_holding(&[("history.db-journal", ""), ("history.db-wal", "")]);
    let begun = rusqlite::Connection::open(scratch.write("../begun.db", "")).unwrap();
    begun.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL").unwrap();
    fs::copy(scratch.project.join("../begun.db"), home.join("history.db")).unwrap();
    let said = scratch.ok(DELETE);
    assert!(!home.exists(), "{said}");
}
