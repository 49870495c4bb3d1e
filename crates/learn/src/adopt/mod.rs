//! Reads instruction files such as CLAUDE.md, and finds the lines that a check can enforce.

mod directives;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use twiceshy_core::Error;
use twiceshy_core::markdown::without_blocks;
use twiceshy_core::rule::{List, Rule, Source};
use twiceshy_core::text::front_matter;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers;
use twiceshy_language::Utterance;
use twiceshy_language::grammar::{self, Setting, TEST_PATHS};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_store::{Project, files, redact};

use self::directives::{Directive, Mood, directives, starts_negative};
use crate::read::{LazySurroundings, rule_of};

const MAX_FILE_BYTES: u64 = 1 << 20;
const FILES: &str = include_str!("instruction-files.txt");
const FOLDERS: &[&str] = &[".claude/rules", ".cursor/rules"];

/// A list item or a paragraph of an instruction file, with the rules that enforce it.
pub struct Line {
    pub number: usize,
    pub text: String,
    /// Empty when the line stays prose.
    pub rules: Vec<Rule>,
    /// Some of the line stays prose although it has a check.
    pub partial: bool,
}

impl Line {
    fn new(directive: &Directive, file: &str, scope: &[String], surroundings: &LazySurroundings) -> Self {
        let text = standalone_text(directive);
        let source = Source { file: Some(file.to_owned()), line: Some(redact(&directive.text)), ..Source::default() };
        let parsed = grammar::read(&Utterance::new(&redact(&text)), Setting::Instruction, surroundings);
        let mut rules = Vec::new();
        for order in &parsed.orders {
            if directive.mood == Mood::Unclear || order.is_for_now || order.check.is_none() {
                continue;
            }
            let Some(mut rule) = within_section(rule_of(order), directive, scope) else { continue };
            rule.spec.source = Some(source.clone());
            rules.push(action::settle(rule, Grounds::Adopted { order, is_leaning: directive.mood == Mood::Leaning }));
        }
        let is_fully_checked = parsed.unread.is_empty() && rules.len() == parsed.orders.len();
        Self {
            number: directive.number,
            text: directive.text.clone(),
            partial: !rules.is_empty() && !is_fully_checked,
            rules,
        }
    }
}

/// The directive as it reads without its heading: under "Do NOT:", "Use yarn" becomes "Never use yarn".
fn standalone_text(directive: &Directive) -> String {
    let text = &directive.text;
    if directive.mood != Mood::Forbidden || starts_negative(text) {
        return text.clone();
    }
    let is_gerund = text.split(' ').next().is_some_and(|word| word.ends_with("ing"));
    let opening = if is_gerund {
        "Avoid"
    } else if text.starts_with('`') {
        "Never use"
    } else {
        "Never"
    };
    format!("{opening} {}", lower_first(text))
}

/// The instruction files at the top of a project.
pub fn instruction_files(root: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = FILES.lines().map(|name| root.join(name)).filter(|path| path.is_file()).collect();
    let mut folders: Vec<PathBuf> = FOLDERS.iter().map(|name| root.join(name)).collect();
    while let Some(folder) = folders.pop() {
        for path in files::entries(&folder) {
            match path.extension() {
                _ if path.is_dir() && !path.is_symlink() => folders.push(path),
                Some(extension) if extension == "md" || extension == "mdc" => found.push(path),
                _ => {}
            }
        }
    }
    // CLAUDE.md is often a link to AGENTS.md.
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    found
}

pub fn read(path: &Path, project: &Project) -> Result<Vec<Line>> {
    ensure!(
        path.metadata().map_or(0, |metadata| metadata.len()) <= MAX_FILE_BYTES,
        Error::invalid(format!("{} is larger than 1 MiB, the limit for an instruction file", path.display()))
    );
    let text = without_blocks(&files::read_text(path)?);
    let relative = path.strip_prefix(&project.root).ok();
    let name = relative.unwrap_or(path).to_string_lossy().replace('\\', "/");
    let mut scope = declared_scope(&text);
    if scope.is_empty() && relative.is_some() {
        scope.extend(folder_scope(&name));
    }
    let surroundings = LazySurroundings::new(&project.root, Vec::new);
    Ok(directives(&text).iter().map(|directive| Line::new(directive, &name, &scope, &surroundings)).collect())
}

/// The glob for the folder of a file such as `web/CLAUDE.md`, whose instructions are about that folder.
fn folder_scope(name: &str) -> Option<String> {
    let (folder, _) = name.rsplit_once('/')?;
    let has_standard_name = FILES.lines().any(|file| name.ends_with(&format!("/{file}")));
    (has_standard_name && !folder.starts_with('.')).then(|| format!("/{folder}/"))
}

/// Under "Tests", a ban on some code or package is about test files.
fn within_section(rule: Rule, directive: &Directive, scope: &[String]) -> Option<Rule> {
    let is_about_code = rule.spec.matchers.iter().all(matchers::is_about_content);
    let is_unlimited = scope.is_empty() && rule.spec.paths.is_empty() && !rule.spec.outside_tests;
    let tests = TEST_PATHS.map(str::to_owned);
    confined(rule, if directive.in_tests && is_about_code && is_unlimited { &tests } else { scope })
}

/// The rule limited to `paths`, if it still has something to stop there.
pub(crate) fn confined(rule: Rule, paths: &[String]) -> Option<Rule> {
    Some(Rule { spec: grammar::confine(rule.spec, paths)?, ..rule })
}

/// Adopted rules whose line has since been changed or removed.
pub fn outdated<'a>(project: &Project, rules: impl Iterator<Item = &'a ScopedRule>) -> Vec<&'a ScopedRule> {
    let current_lines = |file: &str| -> Vec<String> {
        let text = files::read_text(&project.root.join(file)).unwrap_or_default();
        directives(&text).iter().map(|directive| redact(&directive.text)).collect()
    };
    let mut lines_by_file = HashMap::<&str, Vec<String>>::new();
    let mut outdated = Vec::new();
    for scoped in rules {
        let Some(Source { file: Some(file), line: Some(line), .. }) = &scoped.rule.spec.source else { continue };
        if !lines_by_file.entry(file).or_insert_with(|| current_lines(file)).contains(line) {
            outdated.push(scoped);
        }
    }
    outdated
}

/// The globs that a file's front matter limits it to: `paths:` in Claude Code's rules, and `globs:` in Cursor's.
fn declared_scope(text: &str) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Header {
        paths: List,
    }
    let Some((header, _)) = front_matter(text) else { return Vec::new() };
    // Cursor's `globs: *.ts` is not valid YAML.
    let list = match header.lines().find_map(|line| line.strip_prefix("globs:")) {
        Some(globs) if !header.contains("alwaysApply: true") => globs.trim_matches([' ', '[', ']']).to_owned(),
        _ => serde_saphyr::from_str::<Header>(header).unwrap_or_default().paths.join(","),
    };
    // A comma inside braces belongs to its glob, as in `*.{ts,tsx}`.
    let mut depth = 0;
    let globs = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    globs.map(|glob| glob.trim_matches([' ', '"', '\'']).to_owned()).filter(|glob| !glob.is_empty()).collect()
}

/// Lowers the first letter, unless the first word is a name such as `GitHub` or `README.md`.
fn lower_first(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    let is_plain_word = first_word.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-');
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if is_plain_word => first.to_lowercase().chain(chars).collect(),
        _ => text.to_owned(),
    }
}
