//! Imports facts from the automatic memory of Claude Code and of X-Code.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Millis};
use twiceshy_memory::facts::format::{sections, start_of_day};
use twiceshy_memory::facts::{FactDraft, usual_scope};
use twiceshy_store::{clock, files};

use super::found::Found;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Opens each entry of an X-Code topic file. JSON about the entry follows, and then `-->` and its text.
const TOPIC_MARK: &str = "<!-- x-memory:";

/// `path` is the folder with MEMORY.md and a file for each fact, or one of those files.
pub fn claude_memory(path: &Path) -> Result<Found> {
    // MEMORY.md is the index of its folder, so to name it is to name the folder.
    let place = match path.parent() {
        Some(folder) if is_index(path) && path.exists() => folder,
        _ => path,
    };
    read_each(&[place.to_owned()], |file, text, at| {
        if is_index(file) {
            return index_notes(text, at);
        }
        let (header, body) = header_and_body(text);
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let key = header_value(header, "name").unwrap_or(&stem);
        let text = if body.is_empty() { header_value(header, "description").unwrap_or_default() } else { body };
        vec![fact(header_value(header, "type").map(kind), Some(key), text, at)]
    })
}

fn is_index(file: &Path) -> bool {
    file.ends_with("MEMORY.md")
}

/// The lines of MEMORY.md that are facts themselves, and no links to files.
fn index_notes(text: &str, at: Millis) -> Vec<Fact> {
    let (mut facts, mut heading) = (Vec::new(), None);
    for line in text.lines().map(str::trim) {
        if line.starts_with('#') {
            heading = line.split([' ', '#']).find_map(|word| word.parse().ok());
        } else if let Some(note) =
            line.strip_prefix(['-', '*']).filter(|note| note.starts_with(' ') && !note.contains(".md)"))
        {
            facts.push(fact(heading, None, note, at));
        }
    }
    facts
}

/// Each place is a memory folder, or a file from one. What is found `in_home` holds in every project.
pub fn x_code(places: &[PathBuf], in_home: impl Fn(&Path) -> bool) -> Result<Found> {
    let places: Vec<&PathBuf> = places.iter().filter(|place| place.exists()).collect();
    ensure!(
        !places.is_empty(),
        Error::not_found("X-Code's memory was not found").hint("Name its auto.md, or its memory folder.")
    );
    let mut all = Found::default();
    for place in places {
        let found = read_each(&[place.clone(), place.join("topics")], |file, text, at| match header_and_body(text) {
            _ if is_index(file) => Vec::new(),
            (header, body) if body.contains(TOPIC_MARK) => topic_facts(header, body, at),
            _ => auto_md_facts(text, at),
        })?;
        all.facts.extend(
            found.facts.into_iter().map(|(scope, fact)| (if in_home(place) { Scope::Global } else { scope }, fact)),
        );
        all.skipped.extend(found.skipped);
    }
    Ok(all)
}

/// X-Code's auto.md has `### category` headings over lines of `- [date] key: fact`, and sections written by hand.
fn auto_md_facts(text: &str, at: Millis) -> Vec<Fact> {
    let (mut facts, mut category, mut by_hand) = (Vec::new(), Kind::Project, String::new());
    for line in text.lines() {
        let entry = line.trim().strip_prefix("- [").and_then(|rest| rest.split_once(']'));
        match entry.and_then(|(date, rest)| Some((start_of_day(date)?, rest.split_once(':')?))) {
            Some((at, (key, text))) => facts.push(fact(Some(category), Some(key), text, at)),
            None if line.starts_with("### ") => category = kind(&line[4..]),
            None if line.trim() == "## Auto Memory" => {}
            None => by_hand.extend([line, "\n"]),
        }
    }
    let written = sections(&by_hand, Kind::Project).into_iter().map(|section| section.fact);
    facts.extend(written.filter(|note| !note.text.is_empty()).map(|note| fact(None, Some(&note.key), &note.text, at)));
    facts
}

fn topic_facts(header: &str, body: &str, at: Millis) -> Vec<Fact> {
    let entry = |entry: &str| {
        let (notes, rest) = entry.split_once("-->")?;
        let notes: serde_json::Value = serde_json::from_str(notes).ok()?;
        let time = |name: &str| notes[name].as_str().and_then(start_of_day);
        let is_live = notes["status"].as_str().is_none_or(|status| status == "active")
            && time("expiresAt").is_none_or(|end| end > clock::now());
        let text = rest.trim().split("\n#").next()?.trim_start_matches("- ");
        is_live.then(|| {
            fact(header_value(header, "type").map(kind), notes["id"].as_str(), text, time("observedAt").unwrap_or(at))
        })
    };
    body.split(TOPIC_MARK).skip(1).filter_map(entry).collect()
}

/// Reads the Markdown files in each place, which may also be a single file. The first place has to exist.
fn read_each(places: &[PathBuf], facts_in: impl Fn(&Path, &str, Millis) -> Vec<Fact>) -> Result<Found> {
    ensure!(places[0].exists(), Error::not_found(format!("there is no memory at {}", places[0].display())));
    let mut found = Found::default();
    for place in places {
        let mut paths = files::entries(place);
        paths.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
        if place.is_file() {
            paths.push(place.clone());
        }
        for file in paths {
            match text_and_time(&file) {
                Ok((text, at)) => {
                    found.facts.extend(facts_in(&file, &text, at).into_iter().map(|fact| (usual_scope(&fact), fact)));
                }
                Err(error) => found.skipped.push(format!("{error:#}")),
            }
        }
    }
    Ok(found)
}

/// A file's text, and when it was last changed.
fn text_and_time(file: &Path) -> Result<(String, Millis)> {
    let metadata = file.metadata()?;
    ensure!(
        metadata.is_file() && metadata.len() <= MAX_FILE_BYTES,
        "{} is not a file of at most 1 MiB",
        file.display()
    );
    Ok((files::read_text(file)?, clock::millis(metadata.modified()?)))
}

fn fact(kind: Option<Kind>, key: Option<&str>, text: &str, at: Millis) -> Fact {
    FactDraft { fact: text.trim().to_owned(), key: key.map(str::to_owned), kind }.said_at(at)
}

/// The kind of fact for a category. Early versions of X-Code used names that are no kind here.
fn kind(name: &str) -> Kind {
    let earlier = if matches!(name.trim(), "preferences" | "conventions") { Kind::Feedback } else { Kind::Project };
    name.parse().unwrap_or(earlier)
}

fn header_and_body(text: &str) -> (&str, &str) {
    twiceshy_core::text::front_matter(text).unwrap_or(("", text.trim()))
}

/// The value of `key` at any depth. Models write these headers, and they are often not valid YAML.
fn header_value<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let found = header.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'))?;
    Some(found.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
