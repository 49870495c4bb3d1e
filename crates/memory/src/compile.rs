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
use twiceshy_rules::{Journal, Rulebook};
use twiceshy_store::history::History;
use twiceshy_store::{Project, git};

use crate::block::{Document, Edit};

pub const MAX_TOKENS: usize = 3000;
/// For the markers and the heading.
const FRAME_TOKENS: usize = 60;
const NEAR_DUPLICATE: f64 = 0.75;
const RULES_FILE: &str = ".claude/rules/twiceshy.md";
pub const PRIVATE_FILE: &str = ".claude/rules/twiceshy.local.md";
/// Where a block is looked for.
const FILES: &[&str] = &[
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
pub const CAPTURE: &str = "When the user corrects you in a way that should last, call twiceshy's correction_capture tool with their exact words, a one-line lesson and, if a machine could spot the mistake, a check. Without the tool, run `twiceshy correction add \"THEIR WORDS\" --lesson \"LESSON\"` if it is installed.";

pub struct Compiled {
    pub edit: Edit,
    pub rules: usize,
    /// Near-duplicates, and what did not fit.
    pub left_out: usize,
    pub tokens: usize,
    pub is_private: bool,
    /// The block that is there says what the rules do, though perhaps in another order.
    pub is_current: bool,
}

/// The files that hold a block, or damaged markers.
pub fn compiled_files(project: &Project) -> Vec<PathBuf> {
    let has_block = |file: &PathBuf| {
        file.is_file() && Document::read(file, RULES_BLOCK).map_or(true, |document| document.block().is_some())
    };
    distinct(FILES.iter().map(|name| project.root.join(name)).filter(has_block))
}

/// CLAUDE.md is often a link to AGENTS.md.
pub fn distinct(files: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    files.filter(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone()))).collect()
}

pub fn is_ignored(project: &Project, file: &Path) -> bool {
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    project.is_git() && git::run(&project.root, &["check-ignore", "--quiet", "--", &real.to_string_lossy()]).is_ok()
}

pub fn plan(project: &Project, file: &Path) -> Result<Compiled> {
    let document = Document::read(file, RULES_BLOCK)?;
    let (is_private, is_own_file) = (is_ignored(project, file), file.ends_with(PRIVATE_FILE));
    // The team's block must not depend on what one member has switched off.
    let book = if is_private { Rulebook::load(project) } else { Rulebook::of_team(project) };
    let mut rules: Vec<&ScopedRule> =
        book.in_force().filter(|source| !is_own_file || source.scope != Scope::Team).collect();
    let own_name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_there = |rule: &Rule| rule.spec.source.as_ref().and_then(|source| source.file.as_deref()) == Some(&own_name);
    rules.retain(|source| source.rule.action != Action::Passive && !is_there(&source.rule));
    let lines: Vec<String> = by_standing(project, rules)?.iter().map(|source| line_of(&source.rule)).collect();
    let chosen = choose(&lines);

    let frame = |rules: &[String]| {
        let capture = (!is_own_file).then(|| [CAPTURE.to_owned(), String::new()]).into_iter().flatten();
        [HEADING.to_owned(), String::new()].into_iter().chain(capture).chain(rules.iter().cloned()).collect::<Vec<_>>()
    };
    // Standing differs from one member to the next, so any order of the right lines is current.
    let is_current = document.block().is_some_and(|block| {
        let present: Vec<String> = block.iter().filter(|line| lines.contains(line)).cloned().collect();
        block[1..block.len() - 1] == frame(&present) && choose(&[present.clone(), lines.clone()].concat()) == present
    });
    let body = frame(&chosen);
    let (rules, left_out) = (chosen.len(), lines.len() - chosen.len());
    Ok(Compiled {
        edit: document.with_block(REMARK, &body),
        rules,
        left_out,
        tokens: tokens(&body.join("\n")),
        is_private,
        is_current,
    })
}

pub fn removal(file: &Path) -> Result<Option<Edit>> {
    Ok(Document::read(file, RULES_BLOCK)?.without_block())
}

/// Rewrites the blocks that no longer say what the rules do, and returns their files.
pub fn refresh(project: &Project) -> Result<Vec<PathBuf>> {
    let mut changed = Vec::new();
    // In a workflow's worktree the change would be put down to the agent.
    for file in compiled_files(project).into_iter().filter(|_| !project.is_mid_merge() && !project.is_workflows()) {
        let compiled = plan(project, &file)?;
        // A rule that does not load for the moment is not a rule that was removed.
        if !compiled.is_current && Rulebook::of_team(project).problems.is_empty() {
            compiled.edit.apply()?;
            changed.push(file);
        }
    }
    Ok(changed)
}

pub fn line_of(rule: &Rule) -> String {
    let agents: Vec<String> = rule.spec.agents.iter().map(ToString::to_string).collect();
    let limits = [("in", &rule.spec.paths.0), ("on the branches", &rule.spec.branches.0), ("for", &agents)];
    let limits = limits
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(word, list)| format!(" (Only {word} `{}`.)", list.join("`, `")));
    format!("- {}", inert(&format!("{}{}", rule.instruction(), limits.collect::<String>())))
}

fn by_standing<'a>(project: &Project, rules: Vec<&'a ScopedRule>) -> Result<Vec<&'a ScopedRule>> {
    let has_history = History::exists(&project.home);
    let outcomes =
        if has_history { History::open(&project.home)?.outcomes(Some(&project.id))? } else { Default::default() };
    let journal = Journal::load(project);
    let rank = |source: &ScopedRule| {
        let standing =
            standing_of(source, outcomes.get(&source.rule.id).map_or(&[], Vec::as_slice), journal.of(source));
        std::cmp::Reverse((standing.tier, (standing.confidence * 100.0) as u32, source.rule.action))
    };
    let mut rules = rules;
    rules.sort_by_cached_key(|source| (rank(source), source.rule.id.clone()));
    Ok(rules)
}

fn choose(lines: &[String]) -> Vec<String> {
    let mut room = MAX_TOKENS - FRAME_TOKENS - tokens(CAPTURE);
    let mut chosen: Vec<(&String, HashSet<String>)> = Vec::new();
    for line in lines {
        let Some(left) = room.checked_sub(tokens(line) + 1) else { continue };
        let terms = terms_of(line);
        let is_twin = |(other, known): &(&String, HashSet<String>)| {
            *other == line || jaccard(&terms, known) >= NEAR_DUPLICATE && is_negative(line) == is_negative(other)
        };
        if !chosen.iter().any(is_twin) {
            chosen.push((line, terms));
            room = left;
        }
    }
    chosen.into_iter().map(|(line, _)| line.clone()).collect()
}
