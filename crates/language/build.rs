//! Turns the files of cues, names and forms into enums and sorted tables, so that the hook need not read them at each
//! prompt.
//!
//! A file has `[section]` lines, each a variant, with the comment above it as its doc. Under it are its entries, as
//! `entry` or `entry = value`.

use std::path::Path;
use std::{env, fs, io};

struct Entry<'a> {
    variant: String,
    text: &'a str,
    value: &'a str,
    line: usize,
}

fn main() -> io::Result<()> {
    generate("cues", "pub", "Cue", "Phrase", |Entry { variant, text, value, line }| {
        let (opens_clause, closes_clause) = (text.starts_with('^'), text.ends_with('$'));
        let text = text.trim_start_matches('^').trim_end_matches('$');
        // Each Chinese character is a token.
        let key_length = text.chars().next().filter(|first| !first.is_ascii()).map(char::len_utf8);
        let key = &text[..key_length.or_else(|| text.find(' ')).unwrap_or(text.len())];
        let fields = format!("cue: Cue::{variant}, text: {text:?}, value: {value:?}, line: {line}");
        (key, format!("{fields}, opens_clause: {opens_clause}, closes_clause: {closes_clause}"))
    })?;
    generate("names", "pub", "Name", "Known", |Entry { variant, text, value, line }| {
        (text, format!("name: Name::{variant}, value: {value:?}, line: {line}"))
    })?;
    generate("forms", "pub(super)", "Form", "Wording", |Entry { variant, text, .. }| {
        (text, format!("form: Form::{variant}"))
    })
}

/// `fields` gives an entry's key, by which the table is sorted, and its other fields as Rust.
fn generate(
    file: &str,
    visibility: &str,
    enum_name: &str,
    row_type: &str,
    fields: fn(Entry<'_>) -> (&str, String),
) -> io::Result<()> {
    let path = format!("data/{file}.txt");
    println!("cargo::rerun-if-changed={path}");
    let source = fs::read_to_string(path)?;
    let (mut variants, mut arms, mut rows) = (String::new(), String::new(), Vec::new());
    let (mut variant, mut comment) = (String::new(), "");
    for (line, text) in source.lines().enumerate().filter(|(_, text)| !text.is_empty()) {
        if let Some(own) = text.strip_prefix('#') {
            comment = own;
        } else if let Some(section) = text.strip_prefix('[') {
            let section = section.trim_end_matches(']');
            let words = section.split('-');
            variant = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
            variants += &format!("///{comment}\n{variant},\n");
            arms += &format!("{section:?} => Ok(Self::{variant}),\n");
        } else {
            let (text, value) = text.split_once('=').unwrap_or((text, ""));
            rows.push(fields(Entry {
                variant: variant.clone(),
                text: text.trim_end(),
                value: value.trim_start(),
                line,
            }));
        }
    }
    rows.sort_by_key(|(key, _)| *key);
    let rows: Vec<String> =
        rows.iter().map(|(key, fields)| format!("{row_type} {{ key: {key:?}, {fields} }}")).collect();
    let code = format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)]\n{visibility} enum {enum_name} {{\n{variants}}}\n\n\
         impl std::str::FromStr for {enum_name} {{\ntype Err = ();\n\
         fn from_str(section: &str) -> Result<Self, ()> {{\nmatch section {{\n{arms}_ => Err(()),\n}}\n}}\n}}\n\n\
         static TABLE: &[{row_type}] = &[\n{}\n];\n",
        rows.join(",\n")
    );
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(format!("{file}.rs")), code)
}
