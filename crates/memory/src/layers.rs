//! The five layers of memory, from the broadest to the one that wins.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::fact::Kind;
use twiceshy_core::markdown::{RULES_BLOCK, find_block, without_blocks};
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::one_line;
use twiceshy_store::{Project, clock, files};

use crate::facts::{Held, Memory};

const MAX_FILE_BYTES: u64 = 1 << 20;
/// Imports of imports are followed this far.
const MAX_IMPORT_DEPTH: usize = 4;

pub struct Part {
    pub layer: &'static str,
    pub source: PathBuf,
    pub text: String,
    /// For automatic memory: the fact on each line of the text.
    pub facts: Vec<Held>,
}

#[derive(Default)]
pub struct Layers {
    pub parts: Vec<Part>,
    pub problems: Vec<String>,
}

impl Layers {
    /// `agents_files` are the user's own instruction files in their agents' folders.
    pub fn load(project: &Project, cwd: &Path, agents_files: &[PathBuf]) -> Self {
        let mut layers = Self::default();
        let mut chain: Vec<&Path> = cwd.ancestors().take_while(|folder| folder.starts_with(&project.root)).collect();
        chain.reverse();
        let at = |folder: &Path, names: &[&str]| names.iter().map(|name| folder.join(name)).collect::<Vec<_>>();
        let [user, own] = Memory::both(project);
        layers.add_first(
            "user",
            &[at(&project.home.folder, &["AGENTS.md", "CLAUDE.md"]), agents_files.to_vec()].concat(),
        );
        layers.add_memory("user memory", &user);
        chain.iter().for_each(|folder| {
            layers.add_first("repository", &at(folder, &["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"]))
        });
        layers.add_memory("project memory", &own);
        chain.iter().for_each(|folder| layers.add_first("local", &at(folder, &["AGENTS.local.md", "CLAUDE.local.md"])));
        layers
    }

    /// A file that holds only what twiceshy wrote does not hide the next one.
    fn add_first(&mut self, layer: &'static str, candidates: &[PathBuf]) {
        for source in candidates.iter().filter(|file| file.is_file()) {
            match read(source) {
                Ok(text) => {
                    let is_by_people = !without_blocks(&text).trim().is_empty();
                    if !text.trim().is_empty() && self.parts.iter().all(|part| part.text != text.trim()) {
                        self.parts.push(Part {
                            layer,
                            source: source.clone(),
                            text: text.trim().to_owned(),
                            facts: Vec::new(),
                        });
                    }
                    if is_by_people {
                        return;
                    }
                }
                Err(error) => self.problems.push(format!("{error:#}")),
            }
        }
    }

    fn add_memory(&mut self, layer: &'static str, memory: &Memory) {
        let mut facts =
            memory.facts().inspect_err(|error| self.problems.push(format!("{error:#}"))).unwrap_or_default();
        facts.retain(|held| !held.is_expired());
        // Where not all of them fit, what was written by hand and what is newest stay.
        facts.sort_by_key(|held| std::cmp::Reverse(held.fact.at.unwrap_or(i64::MAX)));
        if !facts.is_empty() {
            let lines: Vec<String> = facts.iter().map(|held| format!("- {}", line_of(held))).collect();
            self.parts.push(Part { layer, source: memory.file.clone(), text: lines.join("\n"), facts });
        }
    }
}

/// A fact as the agent is told it.
pub fn line_of(Held { fact, .. }: &Held) -> String {
    let text = one_line(&fact.text, 4000);
    let date = fact.at.filter(|_| fact.kind == Kind::Project).map(|at| format!(" (said {})", clock::local_date(at)));
    let says_its_key = fact.at.is_some() && terms_of(&fact.key).is_subset(&terms_of(&text));
    format!(
        "{}{text}{}",
        if says_its_key { String::new() } else { format!("{}: ", fact.key) },
        date.unwrap_or_default()
    )
}

fn read(file: &Path) -> Result<String> {
    ensure!(
        file.metadata()?.len() <= MAX_FILE_BYTES,
        "{} is larger than the limit of 1 MiB, and was left out",
        file.display()
    );
    // A repository could link its AGENTS.md to a key of the user's, and have it sent to the model.
    let target = file.canonicalize()?;
    let is_beside = file
        .parent()
        .and_then(|folder| folder.canonicalize().ok())
        .is_some_and(|folder| target.parent() == Some(&folder));
    ensure!(
        target.extension().is_some_and(|end| end == "md") || is_beside && target.ends_with(".cursorrules"),
        "{} links to a file that is not Markdown, and was left out",
        file.display()
    );
    files::read_text(file)
}

/// What a client has read by itself.
pub struct Loaded(String);

impl Loaded {
    pub fn of(files: Vec<PathBuf>, follows_imports: bool) -> Self {
        let (mut all, mut next) = (String::new(), files);
        for _ in 0..=if follows_imports { MAX_IMPORT_DEPTH } else { 0 } {
            for file in std::mem::take(&mut next).iter().filter(|file| file.is_file()).take(100) {
                let text = read(file).unwrap_or_default();
                let imports = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
                next.extend(imports.map(|path| file.with_file_name(path.trim_end_matches(['.', ',', ')']))));
                all.extend([&text, "\n"]);
            }
        }
        Self(all)
    }

    pub fn holds(&self, text: &str) -> bool {
        self.0.contains(text)
    }
}

/// What a hook adds of the layers, and the ids of the facts in it.
#[derive(Default)]
pub struct Briefing {
    pub text: String,
    pub items: Vec<String>,
}

impl Part {
    /// Without the compiled rules, which the hook tells by itself.
    fn prose(&self) -> String {
        let mut lines: Vec<&str> = self.text.lines().collect();
        find_block(&lines, RULES_BLOCK).ok().flatten().into_iter().for_each(|block| drop(lines.drain(block)));
        lines.join("\n").trim().to_owned()
    }

    pub fn is_loaded(&self, loaded: &Loaded) -> bool {
        self.facts.is_empty() && loaded.holds(&self.text)
    }
}

/// The parts that the client has not loaded, in at most `room` UTF-16 units. No long part can crowd out a short one.
pub fn brief(parts: &[Part], loaded: &Loaded, mut room: usize) -> Briefing {
    let unread = parts.iter().filter(|part| !part.is_loaded(loaded)).map(|part| (part, part.prose()));
    let mut sections: Vec<(usize, (&Part, String))> = unread.filter(|(_, text)| !text.is_empty()).enumerate().collect();
    sections.sort_by_key(|(_, (_, text))| units(text));
    let (mut items, mut left) = (Vec::new(), sections.len());
    for (_, (part, text)) in &mut sections {
        let head = match part.facts.is_empty() {
            true => format!("\n\nFrom {}:\n", part.source.display()),
            false => format!("\n\nWhat the user has told you before ({}):\n", part.layer),
        };
        let more = format!("\n(There is more in {}.)", part.source.display());
        let share = (room / left).saturating_sub(units(&head));
        let kept =
            if units(text) <= share { text.as_str() } else { start_of(text, share.saturating_sub(units(&more))) };
        let (shown, is_whole) = (kept.lines().count(), kept.len() == text.len());
        items.extend(part.facts.iter().take(shown).map(|held| held.fact.id()));
        *text = if share < units(&more) && !is_whole {
            String::new()
        } else {
            format!("{head}{kept}{}", if is_whole { "" } else { &more })
        };
        (room, left) = (room - units(text), left - 1);
    }
    sections.sort_by_key(|(order, _)| *order);
    Briefing { text: sections.into_iter().map(|(_, (_, text))| text).collect(), items }
}

/// The length as JavaScript clients count it.
pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Whole lines, unless the first is already too long.
fn start_of(text: &str, room: usize) -> &str {
    let mut used = 0;
    let end = text.char_indices().find(|(_, c)| {
        used += c.len_utf16();
        used > room
    });
    let start = &text[..end.map_or(text.len(), |end| end.0)];
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}
