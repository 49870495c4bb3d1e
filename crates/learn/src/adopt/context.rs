//! Whether a line means just what it says where it stands.
//!
//! The grammar's checks stop calls with no probation, and the grammar reads one line. So all that surrounds the line
//! has to be known to leave its meaning alone. Anything else is for a model to read.

use twiceshy_core::markdown::{LineKind, line_kinds};
use twiceshy_core::text::listed;
use twiceshy_language::{Cue, Name, Utterance};

use super::directives::{Form, is_limiting, opens_a_condition, sets_a_mood};
use super::document::Document;

/// Words that name a topic, and say nothing about who has to obey, where or when.
const TOPIC_WORDS: &str = include_str!("words/topics.txt");

/// `is_an_order` says whether the grammar reads all of a text.
pub(super) fn is_plain(document: &Document, place: usize, is_an_order: &dyn Fn(&str) -> bool) -> bool {
    let own = &document.directives[place];
    let text_at = |place: usize| document.directives[place].text.as_str();
    let is_label = |&above: &usize| {
        let text = text_at(above);
        // A file's title may start with the name of the project.
        let rest = if is_title(document, above) { text.split_once(' ').map_or("", |(_, rest)| rest) } else { text };
        is_topic(rest, &own.text) && !opens_a_condition(text)
    };
    let is_harmless = |&above: &usize| is_label(&above) || is_an_order(text_at(above));
    !is_quoted(document, place)
        && own.headings.iter().chain(&own.lead_in).all(is_label)
        && introductions(document, place).iter().all(is_harmless)
        && !has_a_sequel(document, place, is_an_order)
}

fn is_topic(label: &str, line: &str) -> bool {
    let mut label = label.to_lowercase().replace('’', "'");
    // Chinese has no spaces between its words.
    TOPIC_WORDS.lines().filter(|word| !word.is_ascii()).for_each(|word| label = label.replace(word, " "));
    let line = Utterance::new(line);
    let is_known = |word: &str| {
        listed(TOPIC_WORDS, word)
            || word.strip_suffix('s').is_some_and(|one| listed(TOPIC_WORDS, one))
            || sets_a_mood(word)
            || Name::Program.has(word)
            || line.mentions(word)
    };
    let words = label.split(|c: char| !c.is_alphanumeric() && c != '\'');
    words.filter(|word| word.contains(char::is_alphabetic)).all(is_known)
}

fn first_line(document: &Document, place: usize) -> &str {
    &document.lines[document.directives[place].number - 1]
}

fn indent(document: &Document, place: usize) -> usize {
    let line = first_line(document, place);
    line.len() - line.trim_start().len()
}

fn is_item(document: &Document, place: usize) -> bool {
    let line = first_line(document, place).trim_start();
    line.starts_with(['•', '❌', '🚫', '✅']) || line_kinds(line).first() == Some(&LineKind::ListItem)
}

/// A quotation may be there to be contradicted.
fn is_quoted(document: &Document, place: usize) -> bool {
    first_line(document, place).chars().take_while(|c| !c.is_alphabetic() && *c != '`').any(|c| c == '>')
}

/// The first line of the file, if no other heading has its rank.
fn is_title(document: &Document, place: usize) -> bool {
    let directives = &document.directives;
    place == 0
        && directives[0].form == Form::Heading
        && first_line(document, 0).starts_with("# ")
        && !directives[1..].iter().any(|own| own.form == Form::Heading && own.headings.is_empty())
}

/// The items that the line is nested in, and the paragraph that opens its list.
fn introductions(document: &Document, place: usize) -> Vec<usize> {
    let (mut found, mut depth, mut is_in_list) = (Vec::new(), indent(document, place), is_item(document, place));
    for above in (0..place).rev().take_while(|&above| document.directives[above].form != Form::Heading) {
        if depth == 0 && !is_in_list {
            break;
        }
        let opens_the_list = indent(document, above) == 0 && !is_item(document, above);
        let is_prose = matches!(document.directives[above].form, Form::Prose | Form::LeadIn);
        if is_prose && (opens_the_list || indent(document, above) < depth) {
            found.push(above);
            (depth, is_in_list) = (indent(document, above), !opens_the_list);
        }
    }
    found.retain(|&above| !document.directives[above].text.split_whitespace().all(|word| word.starts_with('@')));
    found
}

/// Whether the line goes on below: in text that is indented under it, or in a paragraph that may make an exception.
fn has_a_sequel(document: &Document, place: usize, is_an_order: &dyn Fn(&str) -> bool) -> bool {
    let below = (place + 1..document.directives.len()).map(|next| (next, &document.directives[next]));
    let mut below =
        below.take_while(|(_, next)| next.form != Form::Heading).filter(|(_, next)| next.form != Form::Code);
    let mut nested = below.clone().take_while(|&(next, _)| indent(document, next) > indent(document, place));
    let paragraph = below.find(|&(next, _)| indent(document, next) == 0 && !is_item(document, next));
    nested.any(|(_, next)| !is_an_order(&next.text))
        || paragraph.is_some_and(|(_, next)| {
            next.form == Form::Prose
                && (is_limiting(&next.text) || Utterance::new(&next.text).has(Cue::Qualifier))
                && !is_an_order(&next.text)
        })
}
