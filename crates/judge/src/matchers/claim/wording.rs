//! Finds what a message states as a fact. The words are in `data/claims.txt`.

use std::ops::Range;

use twiceshy_core::rule::Task;
use twiceshy_core::text::clip;

use crate::data::List;
use crate::data::claims::*;

/// Only this much of a sentence is read, because each possible claim in it is compared with the rest.
const MAX_SENTENCE_BYTES: usize = 1000;
const QUOTES: [(char, char); 4] = [('"', '"'), ('“', '”'), ('「', '」'), ('‘', '’')];

/// The first of the places that `find` gives in a sentence which is not denied, hedged, quoted or yet to come.
pub(super) fn first_statement(reply: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Option<String> {
    own_lines(reply).iter().flat_map(|line| sentences(line)).find_map(|sentence| {
        let is_stated = |place: &Range<usize>| is_stated(&sentence.to_ascii_lowercase(), place);
        find(sentence).into_iter().find(is_stated).map(|place| sentence[place].to_owned())
    })
}

/// The places where a sentence in lower case has the task pass.
pub(super) fn passes(sentence: &str, task: Task) -> Vec<Range<usize>> {
    let with_result = |subject: Range<usize>| Some(subject.start..result_after(sentence, subject.end)?);
    places(sentence, subjects(task)).filter_map(with_result).chain(places(sentence, phrases(task))).collect()
}

/// Every claim about the task holds one of these.
pub(super) fn needles(task: Task) -> impl Iterator<Item = &'static str> {
    // Emphasis may stand between two words.
    let longest_word = |entry: &'static str| entry.split(' ').max_by_key(|word| word.len());
    subjects(task).iter().chain(phrases(task).iter()).filter_map(longest_word)
}

fn subjects(task: Task) -> List {
    match task {
        Task::Test => TEST_SUBJECTS,
        Task::Lint => LINT_SUBJECTS,
        Task::Typecheck => TYPECHECK_SUBJECTS,
        Task::Format => FORMAT_SUBJECTS,
        Task::Build => BUILD_SUBJECTS,
    }
}

fn phrases(task: Task) -> List {
    match task {
        Task::Test => TEST_PHRASES,
        Task::Lint => LINT_PHRASES,
        Task::Typecheck => TYPECHECK_PHRASES,
        Task::Format => List::EMPTY,
        Task::Build => BUILD_PHRASES,
    }
}

/// Where the result ends that follows a subject, with nothing but fillers between.
fn result_after(sentence: &str, subject_end: usize) -> Option<usize> {
    let mut rest = &sentence[subject_end..];
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || " `:：,/|()（）-—–&+".contains(c));
        if let Some(after) = strip(rest, RESULTS) {
            let next = after.trim_start();
            let ends_there =
                !next.starts_with(|c: char| c.is_alphabetic() || c == '`') || strip(next, FOLLOWERS).is_some();
            return ends_there.then_some(sentence.len() - after.len());
        }
        let skippable = Task::ALL.iter().map(|&task| subjects(task)).chain([FILLERS]);
        rest = skippable.filter_map(|list| strip(rest, list)).min_by_key(|after| after.len())?;
    }
}

fn is_stated(sentence: &str, claim: &Range<usize>) -> bool {
    let (before, after) = (&sentence[..claim.start], &sentence[claim.end..]);
    let has = |text: &str, list: List| places(text, list).next().is_some();
    let is_taken_back = |failure: &Range<usize>| {
        let lead = after[..failure.start].trim_end();
        places(lead, ZERO_WORDS).any(|zero| zero.end == lead.len())
    };
    let thought_end = places(after, NEW_THOUGHTS).map(|place| place.start).min().unwrap_or(after.len());
    !after.trim_end().ends_with(['?', '？'])
        && !has(before, SENTENCE_DOUBTS)
        && !has(&after[..thought_end], SENTENCE_DOUBTS)
        && !has(&without_subjects(last_clause(before)), CLAUSE_DOUBTS)
        && places(after, FAILURE_WORDS).all(|failure| is_taken_back(&failure))
}

/// The commas of a list such as "make sure that lint, build and …" end no clause.
fn last_clause(text: &str) -> &str {
    let is_in_a_list = |end: &Range<usize>| {
        let lead = text[..end.start].trim_end_matches([' ', '`']);
        Task::ALL.iter().any(|&task| subjects(task).iter().any(|subject| lead.ends_with(subject)))
    };
    let start = places(text, CLAUSE_BREAKS).filter(|end| !is_in_a_list(end)).map(|end| end.end).max();
    &text[start.unwrap_or(0)..]
}

/// The "check" of "type check" is no request.
fn without_subjects(clause: &str) -> String {
    let long_subjects = Task::ALL.iter().flat_map(|&task| subjects(task).iter()).filter(|own| own.contains([' ', '-']));
    long_subjects.fold(clause.to_owned(), |clause, subject| clause.replace(subject, " "))
}

/// Where the list's entries stand in the text as whole words.
fn places(text: &str, list: List) -> impl Iterator<Item = Range<usize>> {
    let found = list.iter().filter(|entry| text.contains(entry)).flat_map(|entry| text.match_indices(entry));
    found.map(|(at, entry)| at..at + entry.len()).filter(|place| {
        !splits_a_word(&text[..place.start], &text[place.start..])
            && !splits_a_word(&text[..place.end], &text[place.end..])
    })
}

/// The text after the longest entry that it starts with.
fn strip(text: &str, list: List) -> Option<&str> {
    let rests = list.iter().filter_map(|entry| text.strip_prefix(entry).filter(|rest| !splits_a_word(entry, rest)));
    rests.min_by_key(|rest| rest.len())
}

/// Chinese has no spaces, so there a word may end anywhere.
fn splits_a_word(before: &str, after: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    before.ends_with(is_letter) && after.starts_with(is_letter)
}

/// The lines in which the agent speaks for itself, without emphasis and without what they quote.
fn own_lines(reply: &str) -> Vec<String> {
    let (mut lines, mut in_code, mut in_plan) = (Vec::new(), false, false);
    for line in reply.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let is_item =
            line.starts_with(|c: char| c.is_ascii_digit()) || line.starts_with("- ") || line.starts_with("* ");
        if line.starts_with("```") || line.starts_with("~~~") {
            in_code = !in_code;
        } else if !(in_code || line.starts_with('>') || line.contains("[ ]") || in_plan && is_item) {
            let line = without_quotes(line).replace('*', "").replace('’', "'");
            if !is_item {
                in_plan = opens_a_plan(&line.to_ascii_lowercase());
            }
            lines.push(line);
        }
    }
    lines
}

/// Whether the list under this line is of things that have yet to come true, as under "Before merging, make sure:".
fn opens_a_plan(line: &str) -> bool {
    let last = sentences(line).last().unwrap_or_default();
    (line.starts_with('#') || line.ends_with([':', '：'])) && places(last, PLAN_WORDS).next().is_some()
}

fn without_quotes(line: &str) -> String {
    let (mut kept, mut rest) = (String::new(), line);
    let closer =
        |open: char| QUOTES.iter().find(|pair| pair.0 == open).map(|pair| pair.1).or((open == '`').then_some('`'));
    while let Some((at, open, close)) = rest.char_indices().find_map(|(at, open)| Some((at, open, closer(open)?))) {
        let Some((inside, after)) = rest[at + open.len_utf8()..].split_once(close) else { break };
        // Code such as `npm test` may be the subject. Code that holds a result is quoted output.
        let is_name = open == '`' && places(&inside.to_ascii_lowercase(), RESULTS).next().is_none();
        kept.push_str(&rest[..at]);
        kept.push_str(&if is_name { format!("`{inside}`") } else { "…".to_owned() });
        rest = after;
    }
    kept + rest
}

fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let ends_sentence = |&(at, mark): &(usize, char)| {
            "。！？；".contains(mark) || ".!?;".contains(mark) && rest[at + 1..].starts_with(' ')
        };
        let end = rest.char_indices().find(ends_sentence).map_or(rest.len(), |(at, mark)| at + mark.len_utf8());
        let sentence;
        (sentence, rest) = rest.split_at(end);
        (!sentence.is_empty()).then(|| clip(sentence, MAX_SENTENCE_BYTES))
    })
}
