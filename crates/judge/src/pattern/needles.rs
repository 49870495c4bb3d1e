//! Finds the literal text that every match of a pattern holds, so that the index need not compile its regex.

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem, ClassUnicode, ClassUnicodeKind};
use twiceshy_core::rule::TextMatcher;

/// A needle that stands for any character that is not ASCII.
pub(crate) const BEYOND_ASCII: &str = "\u{fffd}";

/// Pieces of text of which every match holds at least one. `[""]` when nothing is known.
pub(crate) fn needles(matcher: &TextMatcher) -> Vec<String> {
    match (&matcher.contains, &matcher.regex) {
        (Some(literal), _) => vec![literal.lines().max_by_key(|line| line.len()).unwrap_or_default().to_owned()],
        (_, Some(source)) => regex_needles(source),
        _ => vec![String::new()],
    }
}

pub(crate) fn regex_needles(source: &str) -> Vec<String> {
    let parsed = ast::parse::Parser::new().parse(source).ok();
    parsed.and_then(|ast| required(&ast)).unwrap_or_else(|| vec![String::new()])
}

/// Pieces of which every match of `ast` holds at least one, if that can be told.
fn required(ast: &Ast) -> Option<Vec<String>> {
    match ast {
        Ast::Literal(literal) => Some(vec![literal.c.to_string()]),
        Ast::Group(group) => required(&group.ast),
        Ast::Repetition(repetition) if repetition.op.kind == ast::RepetitionKind::OneOrMore => {
            required(&repetition.ast)
        }
        Ast::Alternation(alternation) => {
            Some(alternation.asts.iter().map(required).collect::<Option<Vec<_>>>()?.concat())
        }
        Ast::Concat(concat) => required_in_sequence(&concat.asts),
        Ast::ClassUnicode(class) => required_in_script(class),
        Ast::ClassBracketed(class) => match &class.kind {
            ClassSet::Item(item) if !class.negated => required_in_class(item),
            _ => None,
        },
        _ => None,
    }
}

fn required_in_class(item: &ClassSetItem) -> Option<Vec<String>> {
    match item {
        ClassSetItem::Literal(literal) => Some(vec![literal.c.to_string()]),
        ClassSetItem::Range(range) if !range.start.c.is_ascii() => Some(vec![BEYOND_ASCII.into()]),
        ClassSetItem::Unicode(class) => required_in_script(class),
        ClassSetItem::Union(union) => {
            let mut needles = union.items.iter().map(required_in_class).collect::<Option<Vec<_>>>()?.concat();
            needles.dedup();
            Some(needles)
        }
        _ => None,
    }
}

fn required_in_script(class: &ClassUnicode) -> Option<Vec<String>> {
    let is_beyond_ascii = matches!(&class.kind, ClassUnicodeKind::Named(name) if !name.eq_ignore_ascii_case("latin"));
    (is_beyond_ascii && !class.negated).then(|| vec![BEYOND_ASCII.into()])
}

/// Any part of a sequence would do, so this takes the one whose shortest needle is longest.
fn required_in_sequence(parts: &[Ast]) -> Option<Vec<String>> {
    let literal = |ast: &Ast| match ast {
        Ast::Literal(literal) if literal.c != '\n' => Some(literal.c),
        _ => None,
    };
    let needles = |chunk: &[Ast]| match chunk.iter().map(literal).collect::<Option<String>>() {
        Some(text) => Some(vec![text]),
        None => required(&chunk[0]),
    };
    let chunks = parts.chunk_by(|a, b| literal(a).is_some() && literal(b).is_some());
    chunks.filter_map(needles).max_by_key(|needles| needles.iter().map(String::len).min())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needles_are_in_every_match() {
        assert_eq!(regex_needles(r"/(home|Users)/\w+"), ["home", "Users"]);
        assert_eq!(regex_needles(r"\bTODOs?\b"), ["TODO"]);
        assert_eq!(regex_needles(r"a|\d+"), [""]);
        assert_eq!(regex_needles(r"[—–]"), ["—", "–"]);
        assert_eq!(regex_needles(r"[\p{Emoji}一-鿿]+"), [BEYOND_ASCII]);
        assert_eq!(regex_needles(r"[^—]"), [""]);
        assert_eq!(regex_needles(r"\p{Latin}"), [""]);
    }
}
