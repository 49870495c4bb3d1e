//! What a call is about, in few enough words that calls of different conversations can be compared.

use std::path::Path;

use twiceshy_core::event::Call;
use twiceshy_judge::paths::name_in;

/// What a call is about: a file's path in the project, which starts with `/`, or a command's first words, which do not.
pub fn subject_of(call: &Call, root: &Path) -> Option<String> {
    if let Some(path) = call.path() {
        return Some(format!("/{}", name_in(root, path)?));
    }
    let words = main_words(call.command()?)?;
    if words[0].starts_with('/') {
        return None;
    }
    let is_subcommand =
        |word: &str| !word.starts_with('-') && word.chars().all(|c| c.is_ascii_alphabetic() || "-_:./".contains(c));
    let subcommands = words[1..].iter().take(2).take_while(|word| is_subcommand(word)).count();
    Some(words[..=subcommands].join(" "))
}

/// The words of the only command in a line, without a `cd` before it or a pipe or a redirection after it.
pub fn main_words(line: &str) -> Option<Vec<&str>> {
    let mut commands = line.split("&&").filter(|part| !part.trim_start().starts_with("cd "));
    let only = commands.next()?;
    if commands.next().is_some() || line.contains(['\n', ';']) {
        return None;
    }
    let words: Vec<&str> = only.split('|').next()?.split_whitespace().take_while(|word| !word.contains('>')).collect();
    (!words.is_empty()).then_some(words)
}
