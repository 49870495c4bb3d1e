//! Lessons from what people wrote: review comments, and lists of insights.

use std::path::Path;

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::text::{clip, one_line};
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds};

use super::json::{looks_like_json, objects};
use crate::detect::THRESHOLD;
use crate::proposals::Idea;
use crate::read;

const MAX_LESSONS_IN_COMMENT: usize = 3;

/// Reads the JSON that `gh` prints for a pull request's reviews and comments.
pub fn reviews(json: &str, root: &Path) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for comment in objects(json)? {
        let Some(body) = comment["body"].as_str() else { continue };
        let author = comment["user"]["login"].as_str().or(comment["author"]["login"].as_str()).unwrap_or("a reviewer");
        let is_pull_request_itself = comment.get("title").is_some();
        if author.ends_with("[bot]") || is_pull_request_itself {
            continue;
        }
        let why = format!("{author} wrote in a review: \"{}\"", one_line(body, 300));
        let sentences = Utterance::new(clip(body, 4000)).sentences.into_iter().map(|sentence| sentence.text);
        let lessons = sentences.filter(|sentence| Utterance::new(sentence).lesson_weight() > THRESHOLD);
        ideas.extend(lessons.take(MAX_LESSONS_IN_COMMENT).flat_map(|sentence| ideas_in(sentence, root, &why)));
    }
    Ok(ideas)
}

/// Reads a JSON list of strings or of objects with a `text`, or plain lines.
pub fn insights(text: &str, root: &Path) -> Result<Vec<Idea>> {
    ensure!(!text.contains('\0'), Error::invalid("it is not text"));
    let mut insights = if looks_like_json(text) {
        insights_in_json(text)?
    } else {
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        lines.map(|line| line.trim_start_matches(['-', '*', ' ']).to_owned()).collect()
    };
    insights.retain(|insight| insight.contains(char::is_alphabetic));
    Ok(insights.iter().flat_map(|insight| ideas_in(insight, root, "From an insights file.")).collect())
}

fn insights_in_json(json: &str) -> Result<Vec<String>> {
    if let Ok(strings) = serde_json::from_str(json) {
        return Ok(strings);
    }
    let texts: Vec<String> =
        objects(json)?.iter().filter_map(|insight| Some(insight["text"].as_str()?.to_owned())).collect();
    ensure!(!texts.is_empty(), Error::invalid("it is not a list of strings, and no object in it has a `text`"));
    Ok(texts)
}

/// A warning for each check that the grammar finds in the text, and advice for the rest.
pub(super) fn ideas_in(text: &str, root: &Path, why: &str) -> Vec<Idea> {
    read::instruction(&one_line(text, 400), root)
        .into_iter()
        .map(|parsed| Idea::inferred(action::settle(parsed.rule, Grounds::Inferred(None)), why.to_owned()))
        .collect()
}
