//! Demands on what is new: how a branch or a file is named, and how a file starts.

use twiceshy_core::rule::{Example, Language, Matcher, TextMatcher};
use twiceshy_judge::extensions;
use twiceshy_judge::pattern::escape;

use super::Check;
use super::form::{Fit, Form};
use super::limits::Limits;
use crate::token::Kind;
use crate::{Cue, Name, Utterance, Words};

/// Names that tools and custom dictate: `.gitignore`, `_app.tsx`, `[id].tsx`, `0001_init.sql`, `README.md`.
const DICTATED_NAMES: &str = r"[^A-Za-z]|[A-Z_-]+(\.md|\.txt|$)|(index|main|Cargo|Dockerfile|Makefile|Gemfile)\b";

pub(super) fn demanded(words: Words, limits: &Limits) -> Option<Check> {
    Form::BranchPrefix
        .read(words, branch_prefix)
        .or_else(|| Form::FileNameCase.read(words, |fit| file_name_case(fit, limits)))
        .or_else(|| Form::FileHeader.read(words, file_header))
}

fn must_match(regex: String) -> TextMatcher {
    TextMatcher { must_match: Some(regex), ..TextMatcher::default() }
}

fn has_placeholder(literal: &str) -> bool {
    let mut words = literal.split(|c: char| !c.is_alphanumeric());
    literal.contains(['<', '{', '[', '…'])
        || literal.contains("...")
        || words.any(|word| Name::Placeholder.has(&word.to_lowercase()))
}

fn branch_prefix(fit: &Fit) -> Option<Check> {
    let is_prefix = |text: &&str| {
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_".contains(c));
        is_plain && text.len() > 1 && text.ends_with(['/', '-', '_']) && !has_placeholder(text)
    };
    let items = fit.get("prefix")?.split(Cue::Or).into_iter();
    let prefixes: Vec<&str> = items.map(|item| Some(item.only()?.text).filter(is_prefix)).collect::<Option<_>>()?;
    let matcher = Matcher::BranchName(must_match(format!("^({})", prefixes.join("|"))));
    let check = Check::new(&format!("branch prefix {}", prefixes[0]), vec![matcher], "git switch -c example".into());
    Some(check.passing(format!("git switch -c {}example", prefixes[0]).as_str().into()))
}

fn file_name_case(fit: &Fit, limits: &Limits) -> Option<Check> {
    // The name of a case is often in backticks, where no cue is found.
    let written = fit.get("case")?.text();
    let case = Utterance::new(&written).sentences.first()?.words().value(Cue::LetterCase)?;
    let (stem, right, wrong) = match case {
        "kebab-case" => ("[a-z0-9-]+", "user-card", "userCard"),
        // Every project has files that tools name in kebab-case, so the other cases need a place.
        _ if limits.paths.iter().all(|path| path.starts_with('!')) && limits.languages.is_empty() => return None,
        "snake_case" => ("[a-z0-9_]+", "user_card", "userCard"),
        "camelCase" => ("[a-z][A-Za-z0-9]*", "userCard", "user-card"),
        _ => ("[A-Z][A-Za-z0-9]*", "UserCard", "user-card"),
    };
    let matcher = Matcher::FileName(must_match(format!(r"^({stem}(\.|$)|{DICTATED_NAMES})")));
    let named = |stem: &str| Example::file(&format!("src/{stem}.ts"), "");
    Some(Check::new(&format!("{case} file names"), vec![matcher], named(wrong)).passing(named(right)))
}

fn file_header(fit: &Fit) -> Option<Check> {
    let kind = fit.get("kind")?.only()?;
    let endings: Vec<&str> = match kind.text.trim_start_matches('*').strip_prefix('.') {
        Some(extension) => Name::Extension.has(extension).then(|| vec![extension])?,
        None => extensions(kind.key.parse::<Language>().ok()?).collect(),
    };
    let written = fit.get("header")?.only().filter(|header| header.kind == Kind::Code)?.text;
    // An ellipsis at the end leaves the rest of the line open.
    let header = written.trim_end_matches('…').trim_end_matches("...").trim();
    if header.is_empty() || has_placeholder(header) {
        return None;
    }
    // A script's first line has to stay its first.
    let matcher = Matcher::Text(must_match(format!(r"\A(#!.*\n)?\s*{}", escape(header))));
    let path = format!("src/example.{}", endings.first()?);
    let mut check =
        Check::new(&format!("{} file header", endings[0]), vec![matcher], Example::file(&path, "example\n"));
    check.spec.paths = endings.iter().map(|ending| format!("*.{ending}")).collect();
    Some(check.passing(Example::file(&path, &format!("{header}\nexample\n"))))
}
