//! Claude Code's and X-Code's automatic memory.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::Millis;
use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::rule::Scope;
use twiceshy_memory::facts::format::{sections, start_of_day};
use twiceshy_memory::facts::{FactDraft, usual_scope};
use twiceshy_store::{clock, files};

use super::Found;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// `path` is the folder with MEMORY.md and a file for each fact, or one of those files.
pub fn claude_memory(path: &Path) -> Result<Found> {
    let is_index = |file: &Path| file.ends_with("MEMORY.md");
    let path = path.parent().filter(|_| is_index(path) && path.exists()).unwrap_or(path);
    read_each(&[path.to_owned()], |file, text, at| match header_and_body(text) {
        _ if is_index(file) => index_notes(text, at),
        (header, body) => {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let key = value(header, "name").unwrap_or(&stem);
            let text = Some(body).filter(|body| !body.is_empty()).or(value(header, "description")).unwrap_or_default();
            vec![fact(value(header, "type").map(kind), Some(key), text, at)]
        }
    })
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
    ensure!(!places.is_empty(), "X-Code's memory was not found. Name its auto.md, or its memory folder.");
    let mut all = Found::default();
    for place in places {
        let found = read_each(&[place.clone(), place.join("topics")], |file, text, at| match header_and_body(text) {
            _ if file.ends_with("MEMORY.md") => Vec::new(),
            (header, body) if body.contains(TOPIC_MARK) => topic(header, body, at),
            _ => auto(text, at),
        })?;
        all.facts.extend(
            found.facts.into_iter().map(|(scope, fact)| (if in_home(place) { Scope::Global } else { scope }, fact)),
        );
        all.skipped.extend(found.skipped);
    }
    Ok(all)
}

/// `### category` over lines of `- [date] key: fact`, and sections that were written by hand.
fn auto(text: &str, at: Millis) -> Vec<Fact> {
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
    facts.extend(written.filter(|own| !own.text.is_empty()).map(|own| fact(None, Some(&own.key), &own.text, at)));
    facts
}

const TOPIC_MARK: &str = "<!-- x-memory:";

fn topic(header: &str, body: &str, at: Millis) -> Vec<Fact> {
    let entry = |entry: &str| {
        let (notes, rest) = entry.split_once("-->")?;
        let notes: serde_json::Value = serde_json::from_str(notes).ok()?;
        let time = |name: &str| notes[name].as_str().and_then(start_of_day);
        let is_live = notes["status"].as_str().is_none_or(|status| status == "active")
            && time("expiresAt").is_none_or(|end| end > clock::now());
        let text = rest.trim().split("\n#").next()?.trim_start_matches("- ");
        is_live.then(|| {
            fact(value(header, "type").map(kind), notes["id"].as_str(), text, time("observedAt").unwrap_or(at))
        })
    };
    body.split(TOPIC_MARK).skip(1).filter_map(entry).collect()
}

/// The first place has to exist.
fn read_each(places: &[PathBuf], read: impl Fn(&Path, &str, Millis) -> Vec<Fact>) -> Result<Found> {
    ensure!(places[0].exists(), "there is no memory at {}", places[0].display());
    let mut found = Found::default();
    for place in places {
        let is_markdown = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "md");
        for file in files::entries(place).into_iter().filter(is_markdown).chain(place.is_file().then(|| place.clone()))
        {
            let text = || {
                let metadata = file.metadata()?;
                ensure!(
                    metadata.is_file() && metadata.len() <= MAX_FILE_BYTES,
                    "{} is not a file of at most 1 MiB",
                    file.display()
                );
                Ok((files::read_text(&file)?, clock::millis(metadata.modified()?)))
            };
            match text() {
                Ok((text, at)) => {
                    found.facts.extend(read(&file, &text, at).into_iter().map(|fact| (usual_scope(&fact), fact)))
                }
                Err(error) => found.skipped.push(format!("{error:#}")),
            }
        }
    }
    Ok(found)
}

fn fact(kind: Option<Kind>, key: Option<&str>, text: &str, at: Millis) -> Fact {
    FactDraft { fact: text.trim().to_owned(), key: key.map(str::to_owned), kind }.said_at(at)
}

/// Early X-Code had other categories.
fn kind(name: &str) -> Kind {
    let earlier = if matches!(name.trim(), "preferences" | "conventions") { Kind::Feedback } else { Kind::Project };
    name.parse().unwrap_or(earlier)
}

fn header_and_body(text: &str) -> (&str, &str) {
    twiceshy_core::text::front_matter(text).unwrap_or(("", text.trim()))
}

/// At any depth. Models write these headers, and they are often not valid YAML.
fn value<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    let found = header.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(':'))?;
    Some(found.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
