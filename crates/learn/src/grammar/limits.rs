//! The parts of a clause that say where and when: "in src/", "outside tests", "unless I ask".

use twiceshy_core::event::Agent;
use twiceshy_core::rule::Language;
use twiceshy_core::text::listed;

use super::phrase::{Phrase, Quote, Token};
use crate::draft::lexicon::{FOLDERS, TEST_PATHS, is_path};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Venue {
    Commits,
    PullRequests,
    Code,
    Comments,
    Replies,
}

const VENUES: &[(&str, Venue)] = &[
    (
        "commit messages|commit message|commits|commit|git commits|git commit messages|commit bodies|commit trailers",
        Venue::Commits,
    ),
    (
        "prs|pr|pull requests|pr descriptions|pr description|pr titles|pr bodies|pr comments|pull request descriptions|issues",
        Venue::PullRequests,
    ),
    ("code|queries|source code|source files|codebase|source|sources|scripts|committed code|new code", Venue::Code),
    ("comments|code comments", Venue::Comments),
    (
        "replies|reply|responses|response|answers|answer|final message|final answer|summaries|summary|chat|messages",
        Venue::Replies,
    ),
];

const MAX_PLACE_WORDS: usize = 12;

/// Kinds of file that are not a language with a grammar.
const FILE_KINDS: &[(&str, &str)] = &[
    ("css stylesheets", "*.css *.scss"),
    ("html", "*.html"),
    ("sql", "*.sql"),
    ("yaml", "*.yml *.yaml"),
    ("markdown", "*.md"),
    ("jsx", "*.tsx *.jsx"),
    ("vue", "*.vue"),
    ("headers", "*.hpp *.h"),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Limits {
    pub paths: Vec<String>,
    pub languages: Vec<Language>,
    pub branches: Vec<String>,
    pub agents: Vec<Agent>,
    pub venues: Vec<Venue>,
    pub outside_tests: bool,
    pub unless_asked: bool,
    pub by_hand: bool,
}

impl Limits {
    pub(crate) fn merge(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.languages.extend(other.languages);
        self.branches.extend(other.branches);
        self.agents.extend(other.agents);
        self.venues.extend(other.venues);
        self.outside_tests |= other.outside_tests;
        self.unless_asked |= other.unless_asked;
        self.by_hand |= other.by_hand;
    }

    /// Takes what it understands out of `words`.
    pub(crate) fn take_from(words: &mut Phrase) -> Self {
        let mut limits = Self {
            unless_asked: take_permission(words),
            by_hand: words.take("by hand|manually|directly|yourself|on your own")
                || words.has("hand-edit|hand-write|hand edit"),
            ..Self::default()
        };
        let mut at = 0;
        while at < words.0.len() {
            let excluding = words.length_at(at, "outside|outside of|except in|except for|except inside|except under|except|other than in|unless in|apart from");
            let opener =
                excluding
                    .or(words
                        .length_at(at, "in|inside|inside of|within|under|into|on|to|for|from|when writing|when using"));
            let mut rest = opener
                .map(|length| Phrase(words.0[at + length..].iter().take(MAX_PLACE_WORDS).cloned().collect()))
                .unwrap_or_default();
            let offered = rest.0.len();
            match opener.filter(|_| limits.take_places(&mut rest, &words.0[at].key, excluding.is_some())) {
                Some(length) => drop(words.0.drain(at..at + length + offered - rest.0.len())),
                None => at += 1,
            }
        }
        limits
    }

    /// Takes a list of places from the front of `words`.
    pub(crate) fn take_places(&mut self, words: &mut Phrase, preposition: &str, excluding: bool) -> bool {
        let mut any = false;
        loop {
            let mut rest = words.clone();
            let joined = rest.take_front("or|and|nor|or in|and in");
            while rest.take_front("the|a|any|our|your|my|all|of|files in|files under") {}
            if any && !joined || !self.take_place(&mut rest, preposition, excluding) {
                return any;
            }
            (*words, any) = (rest, true);
        }
    }

    fn take_place(&mut self, words: &mut Phrase, preposition: &str, excluding: bool) -> bool {
        let Some(first) = words.0.first().cloned() else { return false };
        let is_inside = !listed("to for from on", preposition);
        let names_folder = words.0.get(1).is_some_and(|noun| noun.is("folder directory dir folders directories"));
        let names_branch = words.0.get(1).is_some_and(|noun| noun.is("branch branches"));
        if (is_inside || excluding) && !names_folder && words.take_front("tests|test|test code|test files|unit tests|test modules") {
            self.outside_tests |= excluding;
            self.paths.extend(TEST_PATHS.split(' ').filter(|_| !excluding).map(str::to_owned));
        } else if !excluding && words.take_front("production code|prod code|non-test code|library code|application code|app code|non-test files|shipped code") {
            self.outside_tests = true;
        } else if (preposition == "on" || preposition == "in" && names_branch) && (first.is("main master develop trunk") || names_branch && first.quote == Quote::Code) {
            self.branches.push(first.text);
            words.0.drain(..=usize::from(names_branch));
        } else if is_inside && !(first.text.starts_with('.') && words.0.get(1).is_some_and(|noun| noun.is("files"))) && (is_path(&first.text) || names_folder || first.is(FOLDERS)) || is_inside && first.text.contains('*') {
            self.paths.push(format!("{}{}", if excluding { "!" } else { "" }, as_glob(&first.text, names_folder || first.is(FOLDERS))));
            words.0.drain(..=usize::from(names_folder));
            words.take_front("files");
        } else if excluding {
            return false;
        } else if let Some((_, globs)) = FILE_KINDS.iter().find(|row| is_inside && first.is(row.0)) {
            self.paths.extend(globs.split(' ').map(str::to_owned));
            words.0.remove(0);
            words.take_front("files|components");
        } else if let Some(language) = language(&first).filter(|_| is_inside || preposition == "for") {
            self.languages.push(language);
            words.0.remove(0);
            words.take_front("code|files|projects|sources|source files");
        } else if is_inside && first.text.starts_with('.') && words.0.get(1).is_some_and(|noun| noun.is("files")) {
            self.paths.push(format!("*{}", first.text));
            words.0.drain(..2);
        } else if let Some(agent) = first.key.parse::<Agent>().ok().filter(|_| is_inside) {
            self.agents.push(agent);
            words.0.remove(0);
            words.take_front("code|cli");
        } else {
            let fits = |venue: Venue| is_inside || preposition != "for" && venue != Venue::Code && !first.is("commit");
            let longest = VENUES.iter().filter(|row| fits(row.1)).filter_map(|row| Some((words.length_at(0, row.0)?, row.1))).max_by_key(|found| found.0);
            let Some((length, venue)) = longest else { return false };
            words.0.drain(..length);
            self.venues.push(venue);
        }
        true
    }
}

pub(crate) fn language(token: &Token) -> Option<Language> {
    token.key.parse().ok()
}

/// A path as people write it, as a pattern.
pub(crate) fn as_glob(path: &str, is_folder: bool) -> String {
    let path = path.trim_start_matches('@');
    let path = path.strip_prefix("./").map_or_else(|| path.to_owned(), |rest| format!("/{rest}"));
    let is_system =
        ["/etc", "/usr", "/var", "/opt", "/home", "/Users", "/tmp"].iter().any(|root| path.starts_with(root));
    let path = if is_system { format!("/{path}") } else { path };
    if is_folder && !path.ends_with(['/', '*']) { path + "/" } else { path }
}

/// "Unless I ask" in its many forms. Any other word in it makes it a condition that cannot be checked.
fn take_permission(words: &mut Phrase) -> bool {
    const CONSENT: &str = "ask asks asked asking say says tell tells told request requests requested permission approval authorization approve instructed confirm confirmation consent ok okay go-ahead";
    const AROUND: &str = "i i've i'm you you're you've we the user user's me my your are is am have been being explicit explicitly specifically directly first to for it so do one that them prior getting give otherwise";
    let only = words.find("only").filter(|_| words.has("when|if|after"));
    let Some(opener) = words.find(if only.is_some() { "when|if|after" } else { "unless|until|without|except when" })
    else {
        return false;
    };
    let rest = &words.0[opener.end..];
    let length = rest.iter().take_while(|token| token.is(CONSENT) || token.is(AROUND)).count();
    let ends_clause = rest[length..].first().is_none_or(|next| next.is("don't never do"));
    let is_permission = ends_clause && rest[..length].iter().any(|token| token.is(CONSENT));
    if is_permission {
        let keeps_verb = usize::from(length < rest.len() && rest[length - 1].is("do"));
        words.0.drain(opener.start..opener.end + length - keeps_verb);
        // "Only commit when I ask" is "never commit unless I ask".
        if only.is_some() && words.take("only") {
            words.0.insert(0, Token::word("never"));
        }
    }
    is_permission
}
