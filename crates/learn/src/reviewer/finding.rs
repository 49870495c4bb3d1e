//! The proof of a reviewer's answer. Only a rule's id and words of the work itself get through it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::text::{clip, one_line};
use twiceshy_judge::FileState;
use twiceshy_store::files;
use twiceshy_store::revised::{MASK, redact_lines};

use super::case::Case;
use super::diff::MAX_LINE_BYTES;

/// A shorter piece of a line would be found almost anywhere.
const LEAST_QUOTE_BYTES: usize = 8;
const MAX_QUOTE_CHARS: usize = 200;
/// A turn gets one finding for each rule, and a diff this many.
const MAX_FOR_A_RULE: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub quote: String,
    /// `None` if the quote is from the reply.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The file's path in the project.
    pub name: String,
    pub line: usize,
    path: PathBuf,
    pub source: String,
}

impl Finding {
    /// With the line's number as it is now. `None` if the line has gone.
    pub fn if_current(mut self) -> Option<Self> {
        if let Some(place) = &mut self.place {
            let FileState::Text(text) = files::read_state(&place.path) else { return None };
            let text = redact_lines(&text);
            // The line may have had a value from a file of secrets, which only the reviewer's copy lacks.
            let source = place.source.trim();
            let is_it = |line: &str| match source.split_once(MASK) {
                Some((start, rest)) => {
                    line.trim().starts_with(start) && rest.split(MASK).all(|piece| line.contains(piece))
                }
                None => clip(line, MAX_LINE_BYTES).trim() == source,
            };
            let numbers = (1..).zip(text.lines()).filter(|(_, line)| is_it(line)).map(|(number, _)| number);
            place.line = numbers.min_by_key(|number: &usize| number.abs_diff(place.line))?;
        }
        Some(self)
    }
}

/// The findings that hold, after the `earlier` ones, and what is wrong with each of the others.
pub(crate) fn proved(case: &Case, answer: &Value, earlier: Vec<Finding>) -> Result<(Vec<Finding>, Vec<String>)> {
    let claims = answer["findings"].as_array().context("`findings` has to be a list, which may be empty")?;
    let (mut findings, mut dropped) = (earlier, Vec::new());
    let most = if case.turn.is_some() { 1 } else { MAX_FOR_A_RULE };
    for claim in claims {
        let Some(finding) = prove(case, claim) else {
            dropped.push(flaw(case, claim));
            continue;
        };
        let is_known = findings.iter().any(|own| own.rule == finding.rule && own.place == finding.place);
        if !is_known && findings.iter().filter(|own| own.rule == finding.rule).count() < most {
            findings.push(finding);
        }
    }
    Ok((findings, dropped))
}

fn flaw(case: &Case, claim: &Value) -> String {
    let [rule, quote] =
        ["rule", "quote"].map(|key| Value::from(one_line(claim[key].as_str().unwrap_or_default(), 120)));
    match case.advice.iter().any(|own| claim["rule"] == own.id) {
        true => format!("the quote {quote} is in no added line of a file that {rule} concerns: copy the line exactly"),
        false => format!("{rule} is not the id of any of the advice"),
    }
}

fn prove(case: &Case, claim: &Value) -> Option<Finding> {
    let advice = case.advice.iter().find(|own| claim["rule"] == own.id)?;
    let quote = claim["quote"].as_str()?;
    let mut files: Vec<_> = case.files.iter().filter(|file| advice.files.contains(&file.name)).collect();
    files.sort_by_key(|file| claim["file"] != file.name);
    // A model may copy the diff's mark, or go on to the next lines.
    let pieces: Vec<String> = quote.lines().map(|line| spaced(line.trim_start().trim_start_matches('+'))).collect();
    let piece = pieces.iter().find(|piece| piece.contains(char::is_alphanumeric))?;
    let in_a_file = files.iter().find_map(|file| {
        let whole = file.added().find(|(_, text)| spaced(text.trim_start().trim_start_matches('+')) == *piece);
        let partly = || file.added().find(|(_, text)| piece.len() >= LEAST_QUOTE_BYTES && spaced(text).contains(piece));
        let (line, source) = whole.or_else(partly)?;
        let place = Place { name: file.name.clone(), line, path: file.path.clone(), source: source.to_owned() };
        Some((piece.clone(), Some(place)))
    });
    let in_the_reply = || {
        let (reply, quote) = (without_emphasis(&case.turn.as_ref()?.story.reply), without_emphasis(quote));
        (quote.len() >= LEAST_QUOTE_BYTES.min(reply.len()).max(1) && reply.contains(&quote)).then_some((quote, None))
    };
    let (quote, place) = in_a_file.or_else(in_the_reply)?;
    Some(Finding { rule: advice.id.clone(), quote: one_line(&quote, MAX_QUOTE_CHARS), place })
}

fn spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn without_emphasis(markdown: &str) -> String {
    spaced(&markdown.replace(['*', '`'], ""))
}
