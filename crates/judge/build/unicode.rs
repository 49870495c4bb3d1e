//! Writes out the Unicode classes that a rule's regex may name. The small regex engine of the hook has no such tables.

use std::path::Path;
use std::{env, fs};

use regex_syntax::hir::{Class, HirKind};

/// Unicode's own `Emoji` includes the digits, `#` and `©`, which nobody who bans emoji means.
const EMOJI: &str = r"[\p{Emoji_Presentation}[\p{Emoji}&&[\u2600-\u27bf\U0001f000-\U0001ffff]]\ufe0f]";
const SCRIPTS: &str = "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Han Hangul Hebrew Hiragana Katakana \
                       Latin Tamil Thai";

/// Each line has a name, a space, and ranges of characters as they stand between `[` and `]`.
pub(crate) fn write_classes() {
    let scripts = SCRIPTS.split(' ').map(|name| (name, format!(r"\p{{sc={name}}}")));
    let classes = [("Emoji", EMOJI.to_owned())].into_iter().chain(scripts);
    let lines: String = classes.map(|(name, class)| format!("{name} {}\n", ranges(&class))).collect();
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("classes.txt"), lines).expect("OUT_DIR is writable");
}

fn ranges(class: &str) -> String {
    let parsed = regex_syntax::parse(class).expect("the class is valid");
    let HirKind::Class(Class::Unicode(class)) = parsed.kind() else { panic!("`{class}` is no class") };
    class.iter().map(|range| format!("{}-{}", range.start(), range.end())).collect()
}
