//! Lets a regex name emoji and scripts, as in `\p{Emoji}` and `[\p{Han}\p{Hiragana}]`.

use std::borrow::Cow;

use regex_syntax::ast::{self, Ast, ClassSetItem, ClassUnicode, ClassUnicodeKind, Visitor};

/// Each line has a name, a space, and ranges of characters.
const CLASSES: &str = include_str!(concat!(env!("OUT_DIR"), "/classes.txt"));

/// The regex with each such class replaced by its ranges.
pub(super) fn spelled_out(source: &str) -> Result<Cow<'_, str>, String> {
    if !source.contains(r"\p") && !source.contains(r"\P") {
        return Ok(source.into());
    }
    // The caller reports a regex that does not parse.
    let Ok(parsed) = ast::parse::Parser::new().parse(source) else { return Ok(source.into()) };
    ast::visit(&parsed, Speller { source, copied: 0, spelled: String::new() }).map(Cow::Owned)
}

struct Speller<'a> {
    source: &'a str,
    /// How much of `source` has gone into `spelled`.
    copied: usize,
    spelled: String,
}

impl Speller<'_> {
    fn replace(&mut self, class: &ClassUnicode, open: &str, close: &str) -> Result<(), String> {
        let before = &self.source[self.copied..class.span.start.offset];
        self.spelled.extend([before, open, ranges(class)?, close]);
        self.copied = class.span.end.offset;
        Ok(())
    }
}

impl Visitor for Speller<'_> {
    type Output = String;
    type Err = String;

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), String> {
        match ast {
            Ast::ClassUnicode(class) => self.replace(class, if class.is_negated() { "[^" } else { "[" }, "]"),
            _ => Ok(()),
        }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), String> {
        match item {
            ClassSetItem::Unicode(class) if class.is_negated() => {
                Err(r"`\P{…}` cannot stand in brackets; write `[^\p{…}]`".into())
            }
            ClassSetItem::Unicode(class) => self.replace(class, "", ""),
            _ => Ok(()),
        }
    }

    fn finish(self) -> Result<String, String> {
        Ok(self.spelled + &self.source[self.copied..])
    }
}

fn ranges(class: &ClassUnicode) -> Result<&'static str, String> {
    let name = match &class.kind {
        ClassUnicodeKind::OneLetter(letter) => letter.to_string(),
        ClassUnicodeKind::Named(name) | ClassUnicodeKind::NamedValue { value: name, .. } => name.clone(),
    };
    // These are the names by which other engines know emoji.
    let is_emoji = ["Extended_Pictographic", "Emoji_Presentation"].contains(&name.as_str());
    let wanted = if is_emoji { "Emoji" } else { &name };
    let classes = || CLASSES.lines().filter_map(|line| line.split_once(' '));
    classes().find(|(own, _)| own.eq_ignore_ascii_case(wanted)).map(|(_, ranges)| ranges).ok_or_else(|| {
        let known: Vec<&str> = classes().map(|(name, _)| name).collect();
        format!("`{name}` is not a class of characters; there are {}", known.join(", "))
    })
}
