//! Lessons from what people wrote: review comments, and lists of insights.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use twiceshy_core::Error;
use twiceshy_core::text::{clip, listed, one_line};
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds};

use super::json::{is_fence, looks_like_json, objects, unfenced};
use crate::detect::THRESHOLD;
use crate::proposals::Idea;
use crate::read;

const MAX_LESSONS_IN_COMMENT: usize = 3;
/// `gh pr view --json` gives an app's login with nothing to tell it from a person's.
const BOTS: &str = include_str!("words/bots.txt");

/// Reads the JSON that `gh` prints for a pull request's reviews and comments.
pub fn reviews(json: &str, root: &Path) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for comment in objects(json)? {
        let Some(body) = comment["body"].as_str() else { continue };
        let author = comment["user"]["login"].as_str().or(comment["author"]["login"].as_str()).unwrap_or("a reviewer");
        let is_pull_request_itself = comment.get("title").is_some();
        if is_by_bot(&comment, author) || is_pull_request_itself {
            continue;
        }
        let why = format!("{author} wrote in a review: \"{}\"", one_line(body, 300));
        // A quoted line is someone else's, and often a bot's.
        let own_words: String = body.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('>')).collect();
        let sentences = Utterance::new(clip(&own_words, 4000)).sentences.into_iter().map(|sentence| sentence.text);
        let lessons = sentences.filter(|sentence| Utterance::new(sentence).lesson_weight() > THRESHOLD);
        ideas.extend(lessons.take(MAX_LESSONS_IN_COMMENT).flat_map(|sentence| ideas_in(sentence, root, &why)));
    }
    Ok(ideas)
}

fn is_by_bot(comment: &Value, login: &str) -> bool {
    let is_marked =
        |author: &Value| author["type"] == "Bot" || author["__typename"] == "Bot" || author["is_bot"] == true;
    let login = login.to_lowercase();
    is_marked(&comment["user"])
        || is_marked(&comment["author"])
        || login.starts_with("app/")
        || ["[bot]", "-bot", "-robot"].iter().any(|ending| login.ends_with(ending))
        || listed(BOTS, &login)
}

/// Reads a JSON list of strings or of objects with a `text`, or plain lines. The JSON may stand in a fence.
pub fn insights(text: &str, root: &Path) -> Result<Vec<Idea>> {
    ensure!(!text.contains('\0'), Error::invalid("it is not text"));
    let text = unfenced(text);
    let mut insights = if looks_like_json(&text) {
        insights_in_json(&text)?
    } else {
        let lines = text.lines().filter(|line| !line.starts_with('#') && !is_fence(line));
        lines.map(|line| line.trim_start_matches(['-', '*', ' ']).to_owned()).collect()
    };
    insights.retain(|insight| insight.contains(char::is_alphabetic));
    Ok(insights.iter().flat_map(|insight| ideas_in(insight, root, "From an insights file.")).collect())
}

fn insights_in_json(json: &str) -> Result<Vec<String>> {
    let lists: Result<Vec<Vec<String>>, _> = serde_json::Deserializer::from_str(json).into_iter().collect();
    if let Ok(lists) = lists {
        return Ok(lists.concat());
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
