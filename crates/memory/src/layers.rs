//! The layers of memory, and how much of them a hook tells the agent.
//!
//! From the broadest to the one that wins, they are the user's instruction file, the user's facts, the repository's
//! instruction files, the team's facts, the project's facts, and local instruction files.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::fact::Kind;
use twiceshy_core::markdown::{RULES_BLOCK, find_block, without_blocks};
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::one_line;
use twiceshy_store::{Project, clock, files};
use twiceshy_system::folders::RealPath;

use crate::facts::team::TeamMemory;
use crate::facts::{Memory, StoredFact};

const TEAM_LAYER: &str = "team memory";
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Imports of imports are followed this far.
const MAX_IMPORT_DEPTH: usize = 4;

/// What one file adds to a layer.
pub struct Part {
    pub layer: &'static str,
    pub source: PathBuf,
    pub text: String,
    /// For automatic memory: the fact on each line of the text.
    pub facts: Vec<StoredFact>,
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
        let mut folders: Vec<&Path> = cwd.ancestors().take_while(|folder| folder.starts_with(&project.root)).collect();
        folders.reverse();
        let files_in = |folder: &Path, names: &[&str]| names.iter().map(|name| folder.join(name)).collect::<Vec<_>>();
        let [user_memory, project_memory] = Memory::both(project);
        let team = TeamMemory::load(project);
        let mut user_files = files_in(&project.home.folder, &["AGENTS.md", "CLAUDE.md"]);
        user_files.extend_from_slice(agents_files);

        layers.add_first("user", &user_files);
        layers.add_memory("user memory", &user_memory, &team);
        for folder in &folders {
            layers.add_first("repository", &files_in(folder, &["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"]));
        }
        layers.add_facts(TEAM_LAYER, TeamMemory::folder(project), team.facts());
        layers.problems.extend_from_slice(&team.problems);
        layers.add_memory("project memory", &project_memory, &team);
        for folder in &folders {
            layers.add_first("local", &files_in(folder, &["AGENTS.local.md", "CLAUDE.local.md"]));
        }
        layers
    }

    /// Adds the first of `candidates` that exists. A file with only what twiceshy wrote does not hide the next one.
    fn add_first(&mut self, layer: &'static str, candidates: &[PathBuf]) {
        for source in candidates.iter().filter(|file| file.is_file()) {
            let text = match read_instructions(source) {
                Ok(text) => text,
                Err(error) => {
                    self.problems.push(format!("{error:#}"));
                    continue;
                }
            };
            let trimmed = text.trim();
            if !trimmed.is_empty() && self.parts.iter().all(|part| part.text != trimmed) {
                self.parts.push(Part { layer, source: source.clone(), text: trimmed.to_owned(), facts: Vec::new() });
            }
            let is_by_people = !without_blocks(&text).trim().is_empty();
            if is_by_people {
                return;
            }
        }
    }

    fn add_memory(&mut self, layer: &'static str, memory: &Memory, team: &TeamMemory) {
        match memory.facts() {
            Ok(facts) => self.add_facts(layer, memory.file.clone(), team.not_among(facts)),
            Err(error) => self.problems.push(format!("{error:#}")),
        }
    }

    fn add_facts(&mut self, layer: &'static str, source: PathBuf, mut facts: Vec<StoredFact>) {
        facts.retain(|stored| !stored.is_expired());
        // Facts written by hand come first and then the newest, so that they stay when not all fit.
        facts.sort_by_key(|stored| std::cmp::Reverse(stored.fact.at.unwrap_or(i64::MAX)));
        if !facts.is_empty() {
            let lines: Vec<String> = facts.iter().map(|stored| format!("- {}", line_of(stored))).collect();
            self.parts.push(Part { layer, source, text: lines.join("\n"), facts });
        }
    }
}

/// A fact in the words that the agent is given.
pub fn line_of(StoredFact { fact, scope, .. }: &StoredFact) -> String {
    let text = one_line(&fact.text, 4000);
    let text_has_key = (fact.at.is_some() || *scope == Scope::Team) && terms_of(&fact.key).is_subset(&terms_of(&text));
    let line = if text_has_key { text } else { format!("{}: {text}", fact.key) };
    match fact.at {
        Some(at) if fact.kind == Kind::Project => format!("{line} (said {})", clock::local_date(at)),
        _ => line,
    }
}

fn read_instructions(file: &Path) -> Result<String> {
    let shown = file.display();
    ensure!(
        file.metadata()?.len() <= MAX_FILE_BYTES,
        Error::invalid(format!("{shown} is larger than the limit of 1 MiB, and was left out"))
    );
    // A repository could link its AGENTS.md to a key of the user's, and have it sent to the model.
    let target = file.real_path()?;
    let is_markdown = target.extension().is_some_and(|extension| extension == "md");
    let folder = file.parent().and_then(|folder| folder.real_path().ok());
    let is_cursor_rules = folder.is_some_and(|folder| target == folder.join(".cursorrules"));
    ensure!(
        is_markdown || is_cursor_rules,
        Error::refused(format!("{shown} links to a file that is not Markdown, and was left out"))
    );
    files::read_text(file)
}

/// The text of the instruction files that an agent's client reads by itself, which a hook need not repeat.
pub struct Loaded(String);

impl Loaded {
    pub fn of(files: Vec<PathBuf>, follows_imports: bool) -> Self {
        let (mut all, mut next) = (String::new(), files);
        let depth = if follows_imports { MAX_IMPORT_DEPTH } else { 0 };
        for _ in 0..=depth {
            for file in std::mem::take(&mut next).iter().filter(|file| file.is_file()).take(100) {
                let text = read_instructions(file).unwrap_or_default();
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
    /// What the text has of each part.
    pub shares: Vec<Share>,
}

#[derive(Clone, Default)]
pub struct Share {
    /// With its heading. Empty if nothing of the part is told.
    pub text: String,
    /// There was no room for some of it.
    pub is_cut: bool,
}

impl Part {
    /// The text without the compiled rules, which the hook tells by itself.
    fn prose(&self) -> String {
        let mut lines: Vec<&str> = self.text.lines().collect();
        if let Ok(Some(block)) = find_block(&lines, RULES_BLOCK) {
            lines.drain(block);
        }
        lines.join("\n").trim().to_owned()
    }

    pub fn is_loaded(&self, loaded: &Loaded) -> bool {
        self.facts.is_empty() && loaded.holds(&self.text)
    }
}

/// The parts that the client has not loaded, in at most `room` UTF-16 units.
pub fn brief(parts: &[Part], loaded: &Loaded, mut room: usize) -> Briefing {
    let mut unread = Vec::new();
    for (place, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_loaded(loaded)) {
        let prose = part.prose();
        if !prose.is_empty() {
            unread.push((place, prose));
        }
    }
    // Each part may take an equal share of the room that is left. The shortest go first, so that a long part gets
    // what they leave, and cannot crowd them out.
    unread.sort_by_key(|(_, prose)| units(prose));
    let mut shares = vec![Share::default(); parts.len()];
    let mut items = Vec::new();
    for (done, (place, prose)) in unread.iter().enumerate() {
        let part = &parts[*place];
        shares[*place].is_cut = true;
        let Some((section, lines_shown)) = section_of(part, prose, room / (unread.len() - done)) else { continue };
        items.extend(part.facts.iter().take(lines_shown).map(|stored| stored.fact.id()));
        room -= units(&section);
        shares[*place] = Share { is_cut: !section.ends_with(prose), text: section };
    }
    Briefing { text: shares.iter().map(|share| share.text.as_str()).collect(), items, shares }
}

/// A heading and as much of `prose` as fits in `room`, with the number of its lines that are shown.
/// `None` if there is not even room to say where the rest is.
fn section_of(part: &Part, prose: &str, room: usize) -> Option<(String, usize)> {
    let heading = if part.facts.is_empty() {
        format!("\n\nFrom {}:\n", part.source.display())
    } else if part.layer == TEAM_LAYER {
        "\n\nWhat the team has noted in the repository:\n".to_owned()
    } else {
        format!("\n\nWhat the user has told you before ({}):\n", part.layer)
    };
    let room = room.saturating_sub(units(&heading));
    if units(prose) <= room {
        return Some((heading + prose, prose.lines().count()));
    }
    let pointer = format!("\n(There is more in {}.)", part.source.display());
    let start = start_of(prose, room.checked_sub(units(&pointer))?);
    Some((format!("{heading}{start}{pointer}"), start.lines().count()))
}

/// The length as JavaScript clients count it.
pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The start of `text` that fits in `room` UTF-16 units. It is whole lines, unless the first is already too long.
fn start_of(text: &str, room: usize) -> &str {
    let mut used = 0;
    let end = text.char_indices().find(|(_, c)| {
        used += c.len_utf16();
        used > room
    });
    let start = &text[..end.map_or(text.len(), |end| end.0)];
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::{Scratch, fact};

    fn load(scratch: &Scratch, folder: &str) -> Layers {
        Layers::load(&scratch.project, &scratch.project.root.join(folder), &[])
    }

    #[test]
    fn layers_go_from_broad_to_narrow_and_agents_md_hides_claude_md() {
        let scratch = Scratch::new();
        for name in ["AGENTS.md", "CLAUDE.md", "web/CLAUDE.md", "api/AGENTS.md", "AGENTS.local.md"] {
            scratch.write(name, name);
        }
        let layers = load(&scratch, "web");
        let found: Vec<_> = layers.parts.iter().map(|part| (part.layer, part.text.as_str())).collect();
        assert_eq!(found, [("repository", "AGENTS.md"), ("repository", "web/CLAUDE.md"), ("local", "AGENTS.local.md")]);
    }

    #[test]
    #[cfg(unix)]
    fn a_link_to_a_file_that_is_not_markdown_is_left_out() {
        let scratch = Scratch::new();
        std::os::unix::fs::symlink(scratch.write("key.pem", "secret"), scratch.project.root.join("AGENTS.md")).unwrap();
        let layers = load(&scratch, "");
        assert_eq!((layers.parts.len(), layers.problems.len()), (0, 1));
    }

    #[test]
    fn a_file_that_the_client_imports_is_not_repeated() {
        let scratch = Scratch::new();
        scratch.write("AGENTS.md", "Use tabs.");
        let importer = scratch.write("CLAUDE.md", "See @AGENTS.md.");
        let parts = load(&scratch, "").parts;
        let told = |follows_imports| brief(&parts, &Loaded::of(vec![importer.clone()], follows_imports), 1000).text;
        assert_eq!(told(true), "");
        assert!(told(false).ends_with("AGENTS.md:\nUse tabs."));
    }

    #[test]
    fn a_long_part_is_cut_and_never_crowds_out_a_short_one() {
        let scratch = Scratch::new();
        scratch.write("AGENTS.md", &"A long line of advice.\n".repeat(500));
        let staging = fact("staging", "Staging runs in Frankfurt.", 0);
        scratch.remember(&staging);
        let (parts, nothing) = (load(&scratch, "").parts, Loaded::of(Vec::new(), false));
        let briefing = brief(&parts, &nothing, 1000);
        assert_eq!(briefing.items, [staging.id()]);
        assert!(briefing.text.contains("advice.\n(There is more in "));
        for room in 0..1000 {
            assert!(units(&brief(&parts, &nothing, room).text) <= room);
        }
    }
}
