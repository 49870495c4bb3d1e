//! No front end imports another. What two of them need belongs in `twiceshy-app`, and `main.rs` hands over from the
//! command line to the others.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const FRONT_ENDS: [&str; 4] = ["cli", "hook", "mcp", "web"];

#[test]
fn no_front_end_imports_another() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut seen, mut imports) = (BTreeSet::new(), Vec::new());
    for file in rust_files(&root) {
        let module = module_path(file.strip_prefix(&root).unwrap());
        if module[0] == "main" {
            continue;
        }
        // The shared modules are held to this too, or a front end could reach another through one of them.
        for used in top_modules_used(&fs::read_to_string(&file).unwrap(), module.len()) {
            if used != module[0] && (used == "*" || FRONT_ENDS.contains(&used)) {
                imports.push(format!("{} imports {used}", file.display()));
            }
        }
        seen.insert(module[0].clone());
    }
    assert!(FRONT_ENDS.iter().all(|name| seen.contains(*name)), "a front end has moved; there are {seen:?}");
    assert_eq!(imports, [""; 0]);
}

#[test]
fn each_way_to_write_an_import_is_seen() {
    for (source, depth, expected) in [
        ("use crate::cli::render;", 2, &["cli"][..]),
        ("fn run() { crate::web::serve(app, port) }", 2, &["web"]),
        ("use crate::{json::{self, rule},\n    mcp as server, ui};", 2, &["json", "mcp", "ui"]),
        ("use crate::*;", 2, &["*"]),
        ("use super::cli;", 1, &["cli"]),
        ("use super::super::{hook, web::Site};", 2, &["hook", "web"]),
        ("use super::hook;", 2, &[]),
        ("/// Unlike crate::cli.\npub(crate) fn web() {}", 2, &[]),
    ] {
        assert_eq!(top_modules_used(source, depth), expected, "{source}");
    }
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// `["cli", "rule"]` for both `cli/rule.rs` and `cli/rule/mod.rs`.
fn module_path(file: &Path) -> Vec<String> {
    let path = file.with_extension("");
    path.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod").collect()
}

/// The names that `source` takes from the crate's root, which is `depth` modules above it.
fn top_modules_used(source: &str, depth: usize) -> Vec<&str> {
    let mut names = Vec::new();
    for root in ["crate::".to_owned(), "super::".repeat(depth)] {
        for (at, _) in source.match_indices(&root) {
            let line_so_far = source[..at].rsplit('\n').next().unwrap();
            if !line_so_far.trim_start().starts_with("//") {
                names.extend(first_segments(&source[at + root.len()..]));
            }
        }
    }
    names
}

/// The first name of the path that `text` starts with, or of each path in a group such as `{a::b, c}`.
fn first_segments(text: &str) -> Vec<&str> {
    let name_at = |at: usize| {
        let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_' || c == '*';
        text[at..].trim_start().split(|c| !is_in_a_name(c)).next().unwrap()
    };
    if !text.starts_with('{') {
        return vec![name_at(0)];
    }
    let (mut names, mut open_braces) = (Vec::new(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '{' => open_braces += 1,
            '}' if open_braces == 1 => break,
            '}' => open_braces -= 1,
            _ => {}
        }
        if open_braces == 1 && matches!(character, '{' | ',') {
            names.push(name_at(at + 1));
        }
    }
    names
}
