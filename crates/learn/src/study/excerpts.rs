//! Chooses what a model gets to read of a conversation: the user's own words, each with a little of what preceded it.
//!
//! Only the form of a text decides what is left out. What it means, in whatever language, is for the model to say.

use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::event::{Call, Op};
use twiceshy_core::paths::relative_in;
use twiceshy_core::record::{Entry, Record, Status, this_turn};
use twiceshy_core::text::{clip, digest, listed, printable, tail, tokens};
use twiceshy_store::MASK;
use twiceshy_store::history::{Excerpt, Session};

use super::turns::TypedMessage;
use crate::proposals::{fetches_a_page, is_for_twiceshy};

/// Stands for what was left out of a message.
pub(crate) const CUT: &str = "[…]";
const ACKNOWLEDGEMENTS: &str = include_str!("../words/acknowledgements.txt");
/// A lesson opens a long message, or rides at its end.
const HEAD_BYTES: usize = 540;
const TAIL_BYTES: usize = 460;
const REPLY_BYTES: usize = 64;
const COMMAND_BYTES: usize = 36;
/// A single line of code or output up to this size is part of what the user says.
const MENTION_BYTES: usize = 80;
/// From this size on, a text with headings is a document: a plan, a report or an expanded command.
const DOCUMENT_BYTES: usize = 600;
/// This many lines in a row that open with the same mark are a program's.
const LOG_LINES: usize = 4;
/// What a message's number, indentation and punctuation add to a job.
const FRAME_BYTES: usize = 18;
/// Clients put this behind the option that the model suggests.
const SUGGESTED_OPTION: &str = "(Recommended)";
/// What a client writes in the agent's place when it resumes a conversation.
const NO_REPLY: &str = "No response requested.";

pub(crate) fn of(session: &Session, messages: &[TypedMessage]) -> Vec<Excerpt> {
    let mut seen = HashSet::new();
    let mut excerpts = Vec::new();
    let first_page = messages.last().and_then(|last| last.before.iter().position(fetches_a_page));
    for (number, message) in messages.iter().enumerate() {
        let is_rewritten = messages.get(number + 1).is_some_and(|next| is_sent_again(message, next));
        if is_rewritten || !seen.insert(message.text) {
            continue;
        }
        let turn = this_turn(message.before);
        let words = shortened(&own_words(message.text, turn));
        if says_nothing(&words) || is_for_twiceshy(message.text, turn, first_page.is_some_and(|at| at < message.index))
        {
            continue;
        }
        let context = context(turn, message.at, &session.root);
        let line = serde_json::to_string(&line(&context, &words)).unwrap_or_default();
        excerpts.push(Excerpt {
            key: message.key.clone(),
            at: message.at,
            digest: digest(&format!("{} {}", session.project, in_one_line(message.text))),
            is_cut_short: message.after.iter().any(|record| record.entry == Entry::Interrupt),
            bytes: (line.len() + FRAME_BYTES) as u32,
            tokens: (tokens(&line) + FRAME_BYTES / 4) as u32,
            context,
            words,
        });
    }
    excerpts
}

/// The message as it stands in a job, after its number.
pub(crate) fn line(context: &str, words: &str) -> String {
    let words = in_one_line(words);
    if context.is_empty() { words } else { format!("[{context}] {words}") }
}

fn in_one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The user took the message back before the agent had answered, and sent it again with more words.
fn is_sent_again(message: &TypedMessage, next: &TypedMessage) -> bool {
    let is_answered = message.after.iter().any(|record| matches!(record.entry, Entry::Stop { .. }));
    !is_answered && next.text.starts_with(message.text)
}

/// The text with `CUT` in the place of each run of lines that the user did not write.
fn own_words(text: &str, turn: &[Record]) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let is_shown = shown_lines(&lines, text.len(), turn);
    let mut kept: Vec<&str> = Vec::new();
    for (line, is_shown) in lines.into_iter().zip(is_shown) {
        if kept.last() == Some(&CUT) && (is_shown || line.trim().is_empty()) {
            continue;
        }
        kept.push(if is_shown { CUT } else { line });
    }
    kept.join("\n")
}

/// For each line, whether it was pasted or picked, and not typed.
fn shown_lines(lines: &[&str], bytes: usize, turn: &[Record]) -> Vec<bool> {
    let mut is_output: Vec<bool> = lines.iter().map(|line| looks_like_output(line)).collect();
    for (at, run) in lines.windows(LOG_LINES).enumerate() {
        if run.iter().all(|line| log_prefix(line).is_some() && log_prefix(line) == log_prefix(run[0])) {
            is_output[at..at + LOG_LINES].fill(true);
        }
    }
    let (offered, document) = (offered_text(turn), document_in(lines, bytes));
    let mut is_fenced = false;
    let is_shown = |(at, line): (usize, &&str)| {
        let line = line.trim();
        let has_fence = line.matches("```").count() % 2 == 1;
        is_fenced ^= has_fence;
        // A fence may open at the end of a sentence.
        let is_code = if has_fence { !is_fenced || line.starts_with("```") } else { is_fenced };
        let output_at = |step: isize| at.checked_add_signed(step).and_then(|at| is_output.get(at)) == Some(&true);
        let is_in_output = if is_output[at] {
            // A mask is twiceshy's own, and must not turn a mention into a paste.
            line.replace(MASK, "").len() > MENTION_BYTES || [-2, -1, 1, 2].into_iter().any(output_at)
        } else {
            output_at(-1) && output_at(1)
        };
        let is_picked = line.ends_with(SUGGESTED_OPTION) || offered.is_some_and(|offered| offered.has(line));
        is_code || is_in_output || is_picked || line.starts_with("> ") || document.contains(&at)
    };
    lines.iter().enumerate().map(is_shown).collect()
}

/// What the agent has just written, from which the user may have picked or copied a line.
#[derive(Clone, Copy)]
enum Offered<'a> {
    Options(&'a str),
    Reply(&'a str),
}

impl Offered<'_> {
    fn has(self, line: &str) -> bool {
        match self {
            Self::Options(input) => !line.is_empty() && input.contains(&format!("\"{line}\"")),
            Self::Reply(reply) => line.len() > MENTION_BYTES / 2 && reply.contains(line),
        }
    }
}

fn offered_text(turn: &[Record]) -> Option<Offered<'_>> {
    turn.iter().rev().take(2).find_map(|record| match &record.entry {
        Entry::Stop { reply, .. } => Some(Offered::Reply(reply)),
        Entry::Call { call: Call { op: Op::Other { input }, .. }, .. } => Some(Offered::Options(input)),
        _ => None,
    })
}

/// The lines from the first heading on. A last paragraph of one plain line is the user's again, if they also wrote
/// something before the document.
fn document_in(lines: &[&str], bytes: usize) -> std::ops::Range<usize> {
    let is_heading = |line: &&str| line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let has_front_matter = lines.first() == Some(&"---") && lines[1..].contains(&"---");
    let start = if has_front_matter { Some(0) } else { lines.iter().position(is_heading) };
    let is_document = has_front_matter || lines.iter().copied().filter(is_heading).count() >= 2;
    let Some(start) = start.filter(|_| is_document && bytes >= DOCUMENT_BYTES) else { return 0..0 };
    let ends_with_remark = matches!(lines, [.., "", last] if start > 0 && last.starts_with(char::is_alphabetic));
    start..lines.len() - usize::from(ends_with_remark)
}

/// A first word such as `web:build:` or an emoji. People repeat only plain words and bullets.
fn log_prefix(line: &str) -> Option<&str> {
    let (first, _) = line.trim_start().split_once(' ')?;
    let is_plain = first.chars().all(|c| c.is_alphanumeric() || "-*•'’.,".contains(c));
    (!is_plain).then_some(first)
}

/// A line of code, a diff, a log, a stack trace or a terminal.
fn looks_like_output(line: &str) -> bool {
    let line = clip(line.trim(), 400);
    let Some(first) = line.chars().next() else { return false };
    let is_drawing = matches!(first, '\u{2300}'..='\u{23ff}' | '\u{2500}'..='\u{27bf}');
    let is_frame = (line.starts_with("at ") || line.starts_with("File \"")) && line.contains(char::is_numeric);
    let first_word = line.split(' ').next().unwrap_or_default();
    let is_level = ["ERROR", "WARN", "INFO", "DEBUG", "FAIL", "PASS"].iter().any(|level| first_word.contains(level));
    let is_time = first_word.bytes().filter(u8::is_ascii_digit).count() >= 6 && first_word.contains([':', '-']);
    if is_drawing || is_frame || is_level || is_time || "$|+{}".contains(first) || line.starts_with("@@") {
        return true;
    }
    // Code in backticks and the words of any script are prose.
    let outside_code = || line.split('`').step_by(2).flat_map(str::bytes);
    let symbols = outside_code().filter(|byte| b"{}[]()=<>;|\\$#\"_:".contains(byte)).count();
    symbols > 3 && symbols * 7 > line.len() || line.ends_with([';', '{']) && symbols > 1
}

fn shortened(words: &str) -> String {
    let words = words.trim();
    if words.len() <= HEAD_BYTES + TAIL_BYTES + 50 {
        return words.to_owned();
    }
    let (head, end) = (clip(words, HEAD_BYTES), tail(words, TAIL_BYTES));
    // A text with no spaces near the cut, as in Chinese, is cut where it is.
    let head = head.rsplit_once(char::is_whitespace).filter(|(_, rest)| rest.len() < 30).map_or(head, |(head, _)| head);
    let end = end.split_once(char::is_whitespace).filter(|(rest, _)| rest.len() < 30).map_or(end, |(_, end)| end);
    format!("{head}\n{CUT}\n{end}")
}

/// A bare acknowledgement, a number, or a client's command with no words after it.
fn says_nothing(words: &str) -> bool {
    let is_command = words.starts_with('/') && !words.contains(char::is_whitespace);
    let is_filler = |word: &str| {
        (word.len() < 2 || !word.contains(char::is_alphabetic)) || listed(ACKNOWLEDGEMENTS, &word.to_lowercase())
    };
    is_command || words.split(|c: char| !c.is_alphanumeric()).all(is_filler)
}

/// What the agent did in `turn`: whether it changed files, its last command, and how the turn ended.
fn context(turn: &[Record], at: Millis, root: &Path) -> String {
    // The answers to a form come back as the result of the call that showed it.
    if let Some(last) = turn.last().filter(|last| last.at == at && at > 0)
        && let Entry::Result { call: Call { op: Op::Other { .. }, .. }, status: Status::Succeeded, .. } = last.entry
    {
        return "offered options".to_owned();
    }
    let calls = || {
        turn.iter().rev().filter_map(|record| match &record.entry {
            Entry::Call { call, .. } | Entry::Result { call, .. } => Some(call),
            _ => None,
        })
    };
    let mut parts = Vec::new();
    if let Some(name) = calls().find_map(|call| call.path()?.strip_prefix(root).ok()?.file_name()) {
        parts.push(format!("edited {}", clip(&name.to_string_lossy(), COMMAND_BYTES)));
    }
    if let Some(command) = calls().find_map(Call::command) {
        let after_cd = command.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
        let command = clip(after_cd.map_or(command, |(_, rest)| rest), 400);
        let command = in_one_line(&relative_in(command, root));
        parts.push(format!("ran {}", clip(&command, COMMAND_BYTES).trim_end()));
    }
    parts.extend(turn.iter().rev().take(3).find_map(|record| match &record.entry {
        Entry::Interrupt | Entry::Result { status: Status::Rejected, .. } => Some("was stopped".to_owned()),
        Entry::Stop { reply, .. } if reply != NO_REPLY => {
            Some(format!("\"…{}\"", in_one_line(tail(reply.trim_end(), REPLY_BYTES))))
        }
        _ => None,
    }));
    parts.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_pasted_is_cut_and_the_words_around_it_stay() {
        let plan = format!("# Plan\n\n## Steps\n{}\n", "Always run the installer first. ".repeat(30));
        for (text, expected) in [
            ("see:\n```\nnever use npm\n```\n\nand add a test", "see:\n[…]\nand add a test"),
            ("it fails\n$ npm test\nsome failure\n  at f (a.js:1:2)\nrun it first", "it fails\n[…]\nrun it first"),
            ("10:01:02 started\n10:01:03 never stop", "[…]"),
            ("why?\nweb: warn a\nweb: b c\nweb: never d\nweb: e f", "why?\n[…]"),
            ("- use a\n- use b\n- use c\n- use d", "- use a\n- use b\n- use c\n- use d"),
            ("> Always use yarn\nno, pnpm", "[…]\nno, pnpm"),
            ("use this:\n$ pnpm test", "use this:\n$ pnpm test"),
            ("Yes, review it (Recommended)\nand push", "[…]\nand push"),
            ("1. 先跟我討論（不要動手）\n2. usa `a(b[0]);`", "1. 先跟我討論（不要動手）\n2. usa `a(b[0]);`"),
            (&plan, "[…]"),
            (&format!("do this\n{plan}\nbut ask me first"), "do this\n[…]\nbut ask me first"),
        ] {
            assert_eq!(own_words(text, &[]), expected);
        }
    }

    #[test]
    fn a_long_message_keeps_its_start_and_its_end() {
        for filler in ["word ", "字"] {
            let short = shortened(&format!("start {} end", filler.repeat(2000)));
            assert!(short.starts_with("start") && short.ends_with("end") && short.contains(CUT) && short.len() < 1020);
        }
    }

    #[test]
    fn only_a_bare_acknowledgement_says_nothing() {
        assert_eq!(["ok, go ahead!", "2", "好的，繼續", "/compact", CUT, "B"].map(says_nothing), [true; 6]);
        assert_eq!(["ok commit", "测试", "no, pnpm", "/review before pushing", "тесты"].map(says_nothing), [false; 5]);
    }
}
