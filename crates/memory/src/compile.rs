//! Writes the rules into instruction files, for agents that run without the hooks.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use twiceshy_core::markdown::{RULES_BLOCK, inert};
use twiceshy_core::rule::{Action, Rule, Scope};
use twiceshy_core::terms::{is_negative, jaccard, terms_of};
use twiceshy_core::text::tokens;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::journal::standing_of;
use twiceshy_rules::{Journal, Rulebook, format};
use twiceshy_store::history::History;
use twiceshy_store::{Project, git};
use twiceshy_system::folders::RealPath;

use crate::block::{Document, Edit};

pub const MAX_TOKENS: usize = 3000;
/// The tokens that are set aside for the markers and the heading.
const FRAME_TOKENS: usize = 60;
/// Two lines that share this much of their terms say the same, and only the first is written.
const NEAR_DUPLICATE: f64 = 0.75;
const RULES_FILE: &str = ".claude/rules/twiceshy.md";
pub const PRIVATE_FILE: &str = ".claude/rules/twiceshy.local.md";
/// The files in which a block is looked for.
const INSTRUCTION_FILES: &[&str] = &[
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    "HERMES.md",
    ".hermes.md",
    RULES_FILE,
    PRIVATE_FILE,
];
const REMARK: &str = "(written by `twiceshy compile`; change the rules, not this block)";
const HEADING: &str = "## Standing rules";
pub const CAPTURE: &str = "When the user corrects you in a way that should last, call twiceshy's correction_capture \
    tool with their exact words, a one-line lesson and, if a machine could spot the mistake, a check. Without the \
    tool, run `twiceshy correction add \"THEIR WORDS\" --lesson \"LESSON\"` if it is installed.";

/// The block of rules that one file should have.
pub struct BlockPlan {
    pub edit: Edit,
    pub rules: usize,
    /// How many rules were near-duplicates, or did not fit.
    pub left_out: usize,
    pub tokens: usize,
    /// Git ignores the file, so it may hold the user's own rules.
    pub is_private: bool,
    /// The file's block already has the right rules, though perhaps in another order.
    pub is_current: bool,
}

/// The files that hold a block, or damaged markers.
pub fn compiled_files(project: &Project) -> Vec<PathBuf> {
    let has_block = |file: &PathBuf| {
        file.is_file() && Document::read(file, RULES_BLOCK).map_or(true, |document| document.block().is_some())
    };
    distinct(INSTRUCTION_FILES.iter().map(|name| project.root.join(name)).filter(has_block))
}

/// Drops paths that lead to the same file as an earlier one. CLAUDE.md is often a link to AGENTS.md.
pub fn distinct(files: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    files.filter(|file| seen.insert(file.real_path().unwrap_or_else(|_| file.clone()))).collect()
}

pub fn is_ignored(project: &Project, file: &Path) -> bool {
    let real = file.real_path().unwrap_or_else(|_| file.to_owned());
    project.is_git() && git::run(&project.root, &["check-ignore", "--quiet", "--", &real.to_string_lossy()]).is_ok()
}

pub fn plan(project: &Project, file: &Path) -> Result<BlockPlan> {
    let document = Document::read(file, RULES_BLOCK)?;
    let is_private = is_ignored(project, file);
    // The private file is read beside the team's, so it repeats neither their rules nor the request to capture.
    let is_supplement = file.ends_with(PRIVATE_FILE);
    // The team's block must not depend on what one member has switched off.
    let book = if is_private { Rulebook::load(project) } else { Rulebook::of_team(project) };
    let mut rules: Vec<&ScopedRule> = book.in_force().collect();
    rules.retain(|source| source.rule.action != Action::Passive && !is_adopted_from(&source.rule, file));
    if is_supplement {
        rules.retain(|source| source.scope != Scope::Team);
    }
    sort_by_standing(project, &mut rules)?;
    let lines: Vec<String> = rules.iter().map(|source| line_of(&source.rule)).collect();
    let chosen = choose(&lines);

    // Standing differs from one member to the next, so any order of the right lines is current.
    let is_current = document.block().is_some_and(|block| {
        let present: Vec<String> = block.iter().filter(|line| lines.contains(line)).cloned().collect();
        let has_nothing_else = block[1..block.len() - 1] == body_of(&present, is_supplement);
        has_nothing_else && choose(&[present.clone(), lines.clone()].concat()) == present
    });
    let body = body_of(&chosen, is_supplement);
    let (rules, left_out) = (chosen.len(), lines.len() - chosen.len());
    let edit = document.with_block(REMARK, &body);
    Ok(BlockPlan {
        edit: if is_current { edit } else { guarding_hand_edits(edit, &document, project) },
        rules,
        left_out,
        tokens: tokens(&body.join("\n")),
        is_private,
        is_current,
    })
}

/// Has the edit keep a copy of the file if its block has a line that comes from no rule, past or present.
fn guarding_hand_edits(edit: Edit, document: &Document, project: &Project) -> Edit {
    let Some(block) = document.block() else { return edit };
    let mut known: HashSet<String> = body_of(&[], false).into_iter().collect();
    known.extend(Rulebook::load(project).rules.iter().map(|listed| line_of(&listed.source.rule)));
    let mut unknown: HashSet<&String> =
        block[1..block.len() - 1].iter().filter(|line| !known.contains(*line)).collect();
    for change in Journal::load(project).changes.iter().rev() {
        if unknown.is_empty() {
            break;
        }
        if let Some(rule) = change.before.as_deref().and_then(|text| format::parse("earlier", text).ok()) {
            unknown.remove(&line_of(&rule));
        }
    }
    if unknown.is_empty() { edit } else { edit.keeping_a_copy(&project.home) }
}

fn is_adopted_from(rule: &Rule, file: &Path) -> bool {
    let Some(origin) = rule.spec.source.as_ref().and_then(|source| source.file.as_deref()) else { return false };
    origin == file.file_name().unwrap_or_default().to_string_lossy()
}

fn body_of(rule_lines: &[String], is_supplement: bool) -> Vec<String> {
    let mut body = vec![HEADING.to_owned(), String::new()];
    if !is_supplement {
        body.extend([CAPTURE.to_owned(), String::new()]);
    }
    body.extend_from_slice(rule_lines);
    body
}

/// The edit that takes the block out of `file`, if it has one.
pub fn removal(project: &Project, file: &Path) -> Result<Option<Edit>> {
    let document = Document::read(file, RULES_BLOCK)?;
    Ok(document.without_block().map(|edit| guarding_hand_edits(edit, &document, project)))
}

/// Rewrites the blocks that no longer say what the rules do, and returns those edits.
pub fn refresh(project: &Project) -> Result<Vec<Edit>> {
    let files = compiled_files(project);
    // In a merge the files are not settled, and in a workflow's worktree the change would be put down to the agent.
    if files.is_empty() || project.is_mid_merge() || project.is_workflow_worktree() {
        return Ok(Vec::new());
    }
    let mut changed = Vec::new();
    for file in files {
        let compiled = plan(project, &file)?;
        // A rule that does not load for the moment is not a rule that was removed.
        if !compiled.is_current && Rulebook::of_team(project).problems.is_empty() {
            compiled.edit.apply()?;
            changed.push(compiled.edit);
        }
    }
    Ok(changed)
}

pub fn line_of(rule: &Rule) -> String {
    let agents: Vec<String> = rule.spec.agents.iter().map(ToString::to_string).collect();
    let limits = [("in", &rule.spec.paths.0), ("on the branches", &rule.spec.branches.0), ("for", &agents)];
    let mut text = rule.instruction();
    for (word, list) in limits {
        if !list.is_empty() {
            text += &format!(" (Only {word} `{}`.)", list.join("`, `"));
        }
    }
    format!("- {}", inert(&text))
}

/// Puts the most trusted rules first, so that they stay when not all fit.
fn sort_by_standing(project: &Project, rules: &mut [&ScopedRule]) -> Result<()> {
    let has_history = History::exists(&project.home);
    let outcomes =
        if has_history { History::open(&project.home)?.outcomes(Some(&project.id))? } else { Default::default() };
    let journal = Journal::load(project);
    let rank = |source: &ScopedRule| {
        let standing =
            standing_of(source, outcomes.get(&source.rule.id).map_or(&[], Vec::as_slice), journal.of(source));
        std::cmp::Reverse((standing.tier, (standing.confidence * 100.0) as u32, source.rule.action))
    };
    rules.sort_by_cached_key(|source| (rank(source), source.rule.id.clone()));
    Ok(())
}

/// The lines that fit in `MAX_TOKENS`, in their order and without near-duplicates.
fn choose(lines: &[String]) -> Vec<String> {
    let mut room = MAX_TOKENS - FRAME_TOKENS - tokens(CAPTURE);
    let mut chosen: Vec<(&String, HashSet<String>)> = Vec::new();
    for line in lines {
        let Some(left) = room.checked_sub(tokens(line) + 1) else { continue };
        let terms = terms_of(line);
        let is_duplicate = |(other, known): &(&String, HashSet<String>)| {
            *other == line || jaccard(&terms, known) >= NEAR_DUPLICATE && is_negative(line) == is_negative(other)
        };
        if !chosen.iter().any(is_duplicate) {
            chosen.push((line, terms));
            room = left;
        }
    }
    chosen.into_iter().map(|(line, _)| line.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn a_shared_file_gets_only_the_teams_rules_and_follows_them() {
        let scratch = Scratch::new();
        scratch.add_advice(Scope::Team, "cents", "Store amounts in cents.");
        scratch.add_advice(Scope::Private, "brief", "Answer briefly.");
        let file = scratch.write("AGENTS.md", "# Ours\n");
        let first = plan(&scratch.project, &file).unwrap();
        assert_eq!((first.rules, first.is_private, first.is_current), (1, false, false));
        first.edit.apply().unwrap();
        assert!(refresh(&scratch.project).unwrap().is_empty());

        scratch.add_advice(Scope::Team, "utc", "Log times as UTC.");
        assert_eq!(refresh(&scratch.project).unwrap().iter().map(|edit| &edit.path).collect::<Vec<_>>(), [&file]);
        let text = std::fs::read_to_string(&file).unwrap();
        let bullets: Vec<&str> = text.lines().filter(|line| line.starts_with("- ")).collect();
        assert_eq!(bullets, ["- Store amounts in cents.", "- Log times as UTC."]);

        removal(&scratch.project, &file).unwrap().unwrap().apply().unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "# Ours\n");
    }

    #[test]
    fn a_file_that_changed_after_planning_is_left_alone() {
        let scratch = Scratch::new();
        let file = scratch.write("AGENTS.md", "one\n");
        let edit = plan(&scratch.project, &file).unwrap().edit;
        scratch.write("AGENTS.md", "two\n");
        assert_eq!(twiceshy_core::Error::from(edit.apply().unwrap_err()).kind, twiceshy_core::ErrorKind::Conflict);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "two\n");
    }

    #[test]
    fn near_duplicates_and_overlong_lines_are_left_out_but_opposites_stay() {
        let (rule, opposite) = ("- Squash merge commits", "- Never squash merge commits");
        let lines = [rule, "- Squash merged commits", &"x".repeat(4 * MAX_TOKENS), opposite].map(str::to_owned);
        assert_eq!(choose(&lines), [rule, opposite]);
    }
}
