//! Reads instruction files, and finds the lines that a check can hold.

mod directives;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;
use twiceshy_core::rule::{List, Rule, Source};
use twiceshy_core::text::front_matter;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers;
use twiceshy_language::grammar::{self, Setting, TEST_PATHS};
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_store::{Project, files, redact};

use self::directives::{Directive, Mood, directives, starts_negative};
use crate::extractor::Extractor;
use crate::read::{Scene, rule_of};

const MAX_FILE_BYTES: u64 = 1 << 20;
const FILES: &[&str] = &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".cursorrules"];
const FOLDERS: &[&str] = &[".claude/rules", ".cursor/rules"];

pub struct Line {
    pub number: usize,
    pub text: String,
    /// Empty when the line stays prose.
    pub rules: Vec<Rule>,
    /// Some of the line stays prose although it has a check.
    pub partial: bool,
    /// The line as it is meant, if it holds without conditions and the grammar found no check in it.
    unread: Option<String>,
    source: Source,
    scope: Vec<String>,
}

impl Line {
    /// Asks the extractor about a line that forbids or demands something. Each line costs one call.
    pub fn extract(&mut self, extractor: &Extractor, project: &Project) -> Result<()> {
        let is_firm = |said: &String| {
            let words = Utterance::new(said);
            let has = |cues: &[Cue]| cues.iter().any(|&cue| words.has(cue));
            has(&[Cue::Never, Cue::Dont, Cue::No, Cue::Lasting, Cue::Norm, Cue::Swap])
                && !has(&[Cue::Qualifier, Cue::Prefer])
        };
        let Some(said) = self.unread.take().filter(|said| self.rules.is_empty() && is_firm(said)) else {
            return Ok(());
        };
        if let Some(mut rule) = extractor.check_for(&said, project)?.and_then(|rule| confined(rule, &self.scope)) {
            rule.spec.source = Some(self.source.clone());
            self.rules.push(rule);
        }
        Ok(())
    }
}

/// The instruction files at the top of a project.
pub fn instruction_files(root: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = FILES.iter().map(|name| root.join(name)).filter(|path| path.is_file()).collect();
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
    let mut seen = std::collections::HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    found
}

pub fn read(path: &Path, project: &Project) -> Result<Vec<Line>> {
    ensure!(
        path.metadata().map_or(0, |metadata| metadata.len()) <= MAX_FILE_BYTES,
        "{} is larger than 1 MiB, the limit for an instruction file",
        path.display()
    );
    let text = twiceshy_core::markdown::without_blocks(&files::read_text(path)?);
    let relative = path.strip_prefix(&project.root).ok();
    let name = relative.unwrap_or(path).to_string_lossy().replace('\\', "/");
    // An instruction file in a subfolder is about that folder.
    let is_standard = FILES.iter().any(|file| name.ends_with(&format!("/{file}")));
    let folder = relative
        .and(name.rsplit_once('/'))
        .filter(|(folder, _)| is_standard && !folder.starts_with('.'))
        .map(|(folder, _)| format!("/{folder}/"));
    let scope = scope_of(&text).or(folder.map(|folder| vec![folder])).unwrap_or_default();

    let scene = Scene::new(&project.root, Vec::new);
    let to_line = |item: Directive| {
        let is_reversed = item.mood == Mood::Forbidden && !starts_negative(&item.text);
        let is_gerund = item.text.split(' ').next().is_some_and(|word| word.ends_with("ing"));
        let opening = if is_gerund {
            "Avoid"
        } else if item.text.starts_with('`') {
            "Never use"
        } else {
            "Never"
        };
        let said = if is_reversed { format!("{opening} {}", lower_first(&item.text)) } else { item.text.clone() };
        let source = Source { file: Some(name.clone()), line: Some(redact(&item.text)), ..Source::default() };
        let unread = matches!(item.mood, Mood::Plain | Mood::Forbidden).then(|| said.clone());
        let mut line = Line {
            number: item.number,
            text: item.text.clone(),
            rules: Vec::new(),
            partial: false,
            unread,
            source,
            scope: scope.clone(),
        };
        let reading = grammar::read(&Utterance::new(&redact(&said)), Setting::Instruction, &scene);
        line.partial = !reading.unread.is_empty();
        for order in &reading.orders {
            let is_clear = item.mood != Mood::Unclear && !order.is_for_now && order.check.is_some();
            let Some(mut rule) = is_clear.then(|| within_section(rule_of(order), &item, &scope)).flatten() else {
                line.partial = true;
                continue;
            };
            rule.spec.source = Some(line.source.clone());
            line.rules.push(action::settle(rule, Grounds::Adopted { order, is_leaning: item.mood == Mood::Leaning }));
        }
        line.partial &= !line.rules.is_empty();
        line
    };
    Ok(directives(&text).into_iter().map(to_line).collect())
}

/// Under "Tests", a ban on some code or package is about test files.
fn within_section(rule: Rule, item: &Directive, scope: &[String]) -> Option<Rule> {
    let is_about_code = rule.spec.matchers.iter().all(matchers::is_about_content);
    let is_unlimited = scope.is_empty() && rule.spec.paths.is_empty() && !rule.spec.outside_tests;
    let tests = TEST_PATHS.map(str::to_owned);
    confined(rule, if item.in_tests && is_about_code && is_unlimited { &tests } else { scope })
}

/// The rule limited to `paths`, if it still has something to stop there.
pub(crate) fn confined(rule: Rule, paths: &[String]) -> Option<Rule> {
    Some(Rule { spec: grammar::confine(rule.spec, paths)?, ..rule })
}

/// Adopted rules whose line is no longer in its file as it was.
pub fn outdated<'a>(project: &Project, rules: impl Iterator<Item = &'a ScopedRule>) -> Vec<&'a ScopedRule> {
    let mut read = std::collections::HashMap::<&str, Vec<String>>::new();
    let is_gone = |source: &&'a ScopedRule| {
        let Some(Source { file: Some(file), line: Some(line), .. }) = &source.rule.spec.source else { return false };
        let lines = || {
            directives(&files::read_text(&project.root.join(file)).unwrap_or_default())
                .iter()
                .map(|item| redact(&item.text))
                .collect()
        };
        !read.entry(file).or_insert_with(lines).contains(line)
    };
    rules.filter(is_gone).collect()
}

/// `paths:` in Claude Code's rules, and `globs:` in Cursor's.
fn scope_of(text: &str) -> Option<Vec<String>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Header {
        paths: List,
    }
    let (header, _) = front_matter(text)?;
    // Cursor's `globs: *.ts` is not valid YAML.
    let globs =
        header.lines().find_map(|line| line.strip_prefix("globs:")).filter(|_| !header.contains("alwaysApply: true"));
    let listed = globs
        .map(|globs| globs.trim_matches([' ', '[', ']']).to_owned())
        .or_else(|| Some(serde_saphyr::from_str::<Header>(header).ok()?.paths.join(",")))?;
    let mut depth = 0;
    let patterns = listed.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let patterns: Vec<String> =
        patterns.map(|glob| glob.trim_matches([' ', '"', '\'']).to_owned()).filter(|glob| !glob.is_empty()).collect();
    (!patterns.is_empty()).then_some(patterns)
}

fn lower_first(text: &str) -> String {
    let is_word =
        text.split(' ').next().is_some_and(|word| word.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-'));
    let mut chars = text.chars();
    chars
        .next()
        .filter(|_| is_word)
        .map_or_else(|| text.to_owned(), |first| first.to_lowercase().chain(chars).collect())
}
