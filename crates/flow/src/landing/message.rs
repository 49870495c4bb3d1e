//! The commit message, made from the request and from what the stages reported.

use std::path::Path;

use anyhow::Result;
use twiceshy_core::Error;
use twiceshy_core::paths::spellings;
use twiceshy_core::text::{clip, one_line, printable};
use twiceshy_store::{git, redact};
use twiceshy_system::folders::RealPath;

use crate::journal::Step;
use crate::run::Run;
use crate::stage::Stage;

const COURTESIES: &str = include_str!("../../data/courtesies.txt");
const WIDTH: usize = 72;
const MAX_REQUEST_BYTES: usize = 2000;
const MAX_SUMMARY_CHARS: usize = 600;
const MAX_GIVEN_BYTES: usize = 32 << 10;

pub(super) fn given(message: &str) -> Result<String> {
    if message.trim().is_empty() || message.len() > MAX_GIVEN_BYTES {
        return Err(Error::invalid("a commit message has to have some text, and at most 32 KiB").into());
    }
    Ok(printable(&redact(message.trim())))
}

/// Ways to word the message, best first. The project's rules may allow only a later one.
pub(super) fn candidates(run: &Run, onto: &str) -> Vec<String> {
    let request = as_an_order(&publishable(run, run.order.request.trim()));
    let sentence = first_sentence(&request);
    let mut subjects = [shortened(sentence), shortened(&conventional(sentence))];
    if is_history_conventional(&run.start.root, onto) {
        subjects.reverse();
    }
    let with_body = |subject: &String| {
        let is_said = !subject.ends_with('…');
        let rest = if is_said { after(&request, sentence) } else { &request };
        let mut parts = vec![subject.clone(), wrapped(rest)];
        parts.extend([Stage::TechnicalDesign, Stage::Implementation].map(|stage| wrapped(&summary(run, stage))));
        parts.retain(|part| !part.is_empty());
        parts.dedup();
        parts.join("\n\n")
    };
    subjects.iter().map(with_body).chain(subjects.clone()).collect()
}

/// `text` without its secrets, and without the paths of this machine.
pub(super) fn publishable(run: &Run, text: &str) -> String {
    let home = &run.project.home;
    let places = [(Some(run.worktree().folder), "."), (Some(run.start.root.clone()), ".")];
    let homes = [(Some(home.folder.clone()), "~/.twiceshy"), (home.user.clone(), "~")];
    let mut text = printable(&redact(text));
    for (path, short) in places.into_iter().chain(homes) {
        let Some(path) = path.filter(|path| path.parent().is_some()) else { continue };
        for spelling in path.real_path().into_iter().chain([path]).flat_map(|path| spellings(&path)) {
            text = with_path_replaced(&text, &spelling, short);
        }
    }
    text
}

/// `/app` is not replaced in `src/app` or in `/apple`.
fn with_path_replaced(text: &str, path: &str, short: &str) -> String {
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(path) {
        if !text[..at].ends_with(is_in_a_name) && !text[at + path.len()..].starts_with(is_in_a_name) {
            replaced.extend([&text[done..at], short]);
            done = at + path.len();
        }
    }
    replaced + &text[done..]
}

/// What the stage said of its work. After a setback, Implementation speaks only of mending that.
fn summary(run: &Run, stage: Stage) -> String {
    let before_setbacks = run.entries().split(|entry| entry.step == Step::SentBack).next().unwrap_or_default();
    let result = before_setbacks.iter().rfind(|entry| entry.step == Step::ResultSubmitted && entry.stage == stage);
    let real = result.filter(|entry| entry.output["is_placeholder"] != true);
    let said = real.and_then(|entry| entry.output["answer"]["summary"].as_str()).unwrap_or_default();
    one_line(&publishable(run, said), MAX_SUMMARY_CHARS)
}

/// The request without its opening courtesy, and with a first sentence that was broken across lines on one line.
fn as_an_order(request: &str) -> String {
    let mut order = request.to_owned();
    for courtesy in COURTESIES.lines().filter(|line| !line.starts_with('#')) {
        let (start, rest) = order.split_at_checked(courtesy.len()).unwrap_or_default();
        let is_whole_word = rest.starts_with([' ', ',']) || !courtesy.is_ascii();
        let mut letters = rest.trim_start_matches([' ', ',', '，']).chars();
        if let Some(first) = letters.next().filter(|_| is_whole_word && start.eq_ignore_ascii_case(courtesy)) {
            order = first.to_uppercase().chain(letters).collect();
        }
    }
    while let Some((line, rest)) = order.split_once('\n').filter(|(_, rest)| rest.starts_with(char::is_lowercase)) {
        order = format!("{} {rest}", line.trim_end());
    }
    order
}

fn first_sentence(request: &str) -> &str {
    let lines = request.lines().map(|line| line.trim_start_matches(['#', '*', '-', '>', ' ']).trim_end());
    let line = lines.into_iter().find(|line| line.contains(char::is_alphanumeric)).unwrap_or(request);
    let ends_here = |&(at, c): &(usize, char)| {
        let rest = &line[at + c.len_utf8()..];
        // A capital has to follow, or "e.g. this" would end a sentence.
        let starts_another = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_uppercase));
        at > 0 && ("。！？".contains(c) || ".!?".contains(c) && (rest.is_empty() || starts_another))
    };
    &line[..line.char_indices().find(ends_here).map_or(line.len(), |(at, _)| at)]
}

fn after<'a>(request: &'a str, sentence: &str) -> &'a str {
    let rest = request.split_once(sentence).map_or("", |(_, rest)| rest);
    rest.strip_prefix(['.', '!', '?', '。', '！', '？']).unwrap_or(rest).trim()
}

/// Cuts a long subject between two words.
fn shortened(subject: &str) -> String {
    let line = one_line(subject, WIDTH);
    match line.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')) {
        Some((words, _)) if words.len() > WIDTH / 2 => format!("{}…", words.trim_end_matches([',', ';', ':'])),
        _ => line,
    }
}

/// The subject in the form of Conventional Commits.
fn conventional(subject: &str) -> String {
    if is_conventional(subject) {
        return subject.to_owned();
    }
    let (first, rest) = subject.split_at(subject.find(' ').unwrap_or(subject.len()));
    let kind = match first.to_lowercase().as_str() {
        "fix" | "repair" | "correct" => "fix",
        "refactor" | "rename" | "simplify" => "refactor",
        "document" => "docs",
        _ => "feat",
    };
    let is_plain_word = first.chars().skip(1).all(char::is_lowercase);
    format!("{kind}: {}{rest}", if is_plain_word { first.to_lowercase() } else { first.to_owned() })
}

fn is_conventional(subject: &str) -> bool {
    let kind = subject.split_once(": ").and_then(|(prefix, _)| prefix.split(['(', '!']).next());
    let kinds = ["feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert"];
    kind.is_some_and(|kind| kinds.contains(&kind))
}

fn is_history_conventional(root: &Path, onto: &str) -> bool {
    let log = git::run(root, &["log", "-20", "--no-merges", "--no-show-signature", "--format=%s", onto, "--"]);
    let subjects = log.unwrap_or_default();
    2 * subjects.lines().filter(|subject| is_conventional(subject)).count() > subjects.lines().count()
}

/// Breaks long lines between words. An indented line may be code, and stays as it is.
fn wrapped(text: &str) -> String {
    let kept = clip(text, MAX_REQUEST_BYTES);
    let mut lines: Vec<String> = Vec::new();
    for line in kept.lines() {
        if line.chars().count() <= WIDTH || line.starts_with(char::is_whitespace) {
            lines.push(line.to_owned());
            continue;
        }
        let first = lines.len();
        for word in line.split_whitespace() {
            match lines[first..].last_mut() {
                Some(last) if last.chars().count() + word.chars().count() < WIDTH => last.extend([" ", word]),
                _ => lines.push(word.to_owned()),
            }
        }
    }
    lines.join("\n") + if kept.len() < text.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_is_the_first_sentence_and_the_rest_is_the_body() {
        for (request, subject, rest) in [
            ("Add a flag.", "Add a flag", ""),
            ("Add v1.2, e.g. for CI. Never use eval.", "Add v1.2, e.g. for CI", "Never use eval."),
            ("## Add a flag\n\nIt prints.", "Add a flag", "It prints."),
            ("加一个开关。默认关闭。", "加一个开关", "默认关闭。"),
            ("?!", "?", ""),
        ] {
            assert_eq!((first_sentence(request), after(request, subject)), (subject, rest));
        }
        let orders =
            ["Can you please add a\nflag?\nNow.", "Pleased users", "请帮我加开关", "请求要重试"].map(as_an_order);
        assert_eq!(orders, ["Add a flag?\nNow.", "Pleased users", "加开关", "请求要重试"]);
        assert_eq!(shortened(&"word ".repeat(30)), format!("{}word…", "word ".repeat(13)));
        assert!(wrapped(&"word ".repeat(60)).lines().all(|line| line.len() <= WIDTH));
    }

    #[test]
    fn a_conventional_subject_keeps_names_and_its_own_kind() {
        let made = ["Fix the sum", "README in Chinese", "docs(api)!: drop v1"].map(conventional);
        assert_eq!(made, ["fix: fix the sum", "feat: README in Chinese", "docs(api)!: drop v1"]);
    }

    #[test]
    fn only_a_whole_path_is_replaced() {
        assert_eq!(with_path_replaced("/app/a src/app /apple (/app)", "/app", "."), "./a src/app /apple (.)");
    }
}
