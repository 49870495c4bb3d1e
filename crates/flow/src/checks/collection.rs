//! Which tests a runner never finds, although their code is there and nothing marks them as skipped.

use std::collections::{HashMap, HashSet};

use twiceshy_judge::glob;

use super::list;
use super::tokens::Token;

/// Whether a runner finds the tests at `path`. Runners of one language differ, so the name has to be of the same kind
/// as one of `known`, the files that had tests before the change.
pub(super) fn is_found_by_name(path: &str, known: &[&str]) -> bool {
    let has = |path: &str, pattern: &str| path.split('/').any(|part| glob::fits(pattern, part));
    let follows = |path: &str, (language, names): (&str, &str)| {
        has(path, language) && names.split(' ').any(|name| has(path, name))
    };
    let conventions = list("test-file-names").filter_map(|line| line.split_once(' '));
    let in_use: Vec<_> =
        conventions.filter(|own| has(path, own.0) && known.iter().any(|known| follows(known, *own))).collect();
    in_use.is_empty() || in_use.iter().any(|own| follows(path, *own))
}

/// A line of Python or Ruby, with the place of the line under which it is indented.
struct Line<'t, 'a> {
    at: usize,
    parent: Option<usize>,
    tokens: &'t [Token<'a>],
}

impl<'a> Line<'_, 'a> {
    fn word(&self, at: usize) -> &'a str {
        let skipped = usize::from(self.tokens[0].text == "async");
        self.tokens.get(at + skipped).map_or("", |token| token.text)
    }

    /// The name that the line gives a new meaning, or takes away.
    fn binds(&self) -> Option<&'a str> {
        match [self.word(0), self.word(1), self.word(2)] {
            ["def" | "class" | "del", name, next] if next != "." => Some(name),
            [name, "=", "None" | "lambda"] => Some(name),
            _ => None,
        }
    }

    fn bases(&self) -> impl Iterator<Item = &'a str> {
        let inside = self.tokens.iter().skip(3).take_while(|token| token.depth > 0);
        inside.map(|token| token.text).filter(|base| *base != "object")
    }
}

/// The first tokens of the definitions that no runner reaches: those that a later one of the same name replaces, and
/// those inside a function or a class that is not collected. With `needs_base`, a class has to extend `TestCase`.
pub(super) fn unreachable(path: &str, tokens: &[Token], needs_base: bool) -> HashSet<usize> {
    let is_python = path.ends_with(".py");
    if !is_python && !path.ends_with(".rb") {
        return HashSet::new();
    }
    let lines = lines(tokens);
    let bound = lines.iter().filter_map(|line| Some(((line.parent, line.binds()?), line.at)));
    let last_bound: HashMap<_, _> = bound.collect();
    let inherited: HashSet<&str> = lines.iter().filter(|line| line.word(0) == "class").flat_map(Line::bases).collect();
    let hides_its_tests = |line: &Line| match line.word(0) {
        "def" => is_python,
        "class" if is_python && line.bases().next().is_none() && !inherited.contains(line.word(1)) => {
            needs_base || !line.word(1).starts_with("Test")
        }
        _ => false,
    };
    let mut found = HashSet::new();
    for line in &lines {
        // In Ruby a second `class` adds to the first.
        let name = line.binds().filter(|_| is_python || line.word(0) == "def");
        let is_replaced = name.is_some_and(|name| last_bound[&(line.parent, name)] > line.at);
        let parent = line.parent.map(|parent| &lines[parent]);
        if is_replaced || parent.is_some_and(|parent| found.contains(&parent.at) || hides_its_tests(parent)) {
            found.insert(line.at);
        }
    }
    found
}

fn lines<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Line<'t, 'a>> {
    let (mut lines, mut open) = (Vec::new(), Vec::<(usize, usize)>::new());
    for (at, token) in tokens.iter().enumerate() {
        let Some(indent) = token.indent.filter(|_| token.depth == 0 && !")]}".contains(token.text)) else { continue };
        open.truncate(open.partition_point(|(outer, _)| *outer < indent));
        lines.push(Line { at, parent: open.last().map(|(_, place)| *place), tokens: &tokens[at..] });
        open.push((indent, lines.len() - 1));
    }
    lines
}
