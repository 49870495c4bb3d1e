//! Turns the files in `data` into Rust tables, so that the hook parses nothing when it starts.
//!
//! Every file is a series of sections: a `[heading]` and the lines below it. Blank lines and lines that start with `#`
//! are skipped. Each function below reads one layout of those lines, and `src/data.rs` includes what it writes.

#[path = "build/unicode.rs"]
mod unicode;

use std::path::Path;
use std::{env, fs};

struct Section<'a> {
    heading: &'a str,
    lines: Vec<&'a str>,
}

fn main() {
    println!("cargo::rerun-if-changed=data");
    for file in ["advice", "claims", "obligations", "programs", "files", "languages", "guard"] {
        generate(file, |sections| sections.iter().map(constant).collect());
    }
    for (file, name) in [
        ("writers", "Writes"),
        ("installers", "Ecosystem"),
        ("manifests", "Ecosystem"),
        ("checkers", "Task"),
        ("task-words", "Task"),
        ("extensions", "Language"),
    ] {
        generate(file, |sections| slice(sections.iter().map(|section| group(name, section))));
    }
    for (file, name) in [
        ("wrappers", "Wrapper"),
        ("implied-flags", "ImpliedFlag"),
        ("viewers", "Viewer"),
        ("tools", "Tool"),
        ("equivalents", "Equivalent"),
        ("idle-tests", "Idle"),
        ("package-managers", "Manager"),
        ("cmdlets", "Cmdlet"),
    ] {
        generate(file, |sections| slice(sections.iter().map(|section| record(name, section))));
    }
    generate("flags", |sections| slice(sections.iter().flat_map(usages)));
    unicode::write_classes();
}

fn generate(file: &str, code: impl Fn(&[Section]) -> String) {
    let path = format!("data/{file}.txt");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let mut sections: Vec<Section> = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            sections.push(Section { heading, lines: Vec::new() });
        } else {
            sections.last_mut().unwrap_or_else(|| panic!("{path}: `{line}` has no heading")).lines.push(line);
        }
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join(format!("{file}.rs")), code(&sections)).expect("OUT_DIR is writable");
}

/// A constant named after the heading: a list, or pairs if the lines are `key = value`.
fn constant(Section { heading, lines }: &Section) -> String {
    let name = heading.to_uppercase().replace('-', "_");
    if lines.iter().any(|line| line.contains(" =")) {
        let pairs = slice(lines.iter().map(|line| format!("{:?}", pair(line))));
        format!("pub(crate) static {name}: &[(&str, &str)] = {pairs};\n")
    } else {
        format!("pub(crate) const {name}: crate::data::List = {};\n", list(lines.iter().copied()))
    }
}

/// A variant of the enum `name`, and its list. A second word in the heading is the variant's argument.
fn group(name: &str, Section { heading, lines }: &Section) -> String {
    let variant = match heading.split_once(' ') {
        Some((variant, argument)) => format!("{variant}({argument:?})"),
        None => heading.to_string(),
    };
    format!("({name}::{variant}, {})", list(lines.iter().copied()))
}

/// The struct `name`, from `field = value` lines. Its other fields come from its constant `EMPTY`.
fn record(name: &str, Section { heading, lines }: &Section) -> String {
    let field = |(field, value): &(&str, String)| {
        let value = match *field {
            "own-operands" | "file-operands" | "joins-rest" | "detaches" | "is-remote" | "interprets"
            | "takes-rest" | "slash-flags" => value.to_owned(),
            "marker" => format!("Some({value:?})"),
            "does" => format!("Does::{value}"),
            "means" => format!("{value:?}"),
            _ => list(value.split_whitespace()),
        };
        format!("{}: {value}, ", field.replace('-', "_"))
    };
    let fields: String = fields_of(lines).iter().map(field).collect();
    format!("{name} {{ commands: {}, {fields}..{name}::EMPTY }}", list(commands(heading)))
}

/// A long list takes several lines, each of which repeats the field's name.
fn fields_of<'a>(lines: &[&'a str]) -> Vec<(&'a str, String)> {
    let mut fields: Vec<(&str, String)> = Vec::new();
    for (field, value) in lines.iter().map(|line| pair(line)) {
        match fields.last_mut() {
            Some((last, values)) if *last == field => *values = format!("{values} {value}"),
            _ => fields.push((field, value.to_owned())),
        }
    }
    fields
}

/// A `Usage` for each command in the heading, from lines such as `--message VALUE -m`.
fn usages(Section { heading, lines }: &Section) -> Vec<String> {
    let (mut valued, mut paired, mut synonyms) = (Vec::new(), Vec::new(), Vec::new());
    for line in lines {
        let words: Vec<&str> = line.split_whitespace().collect();
        for word in &words[1..] {
            if *word == "VALUE" && valued.last() == Some(&words[0]) {
                paired.push(words[0]);
            } else if *word == "VALUE" {
                valued.push(words[0]);
            } else {
                assert!(word.starts_with('-'), "`{word}` under [{heading}] is neither VALUE nor a flag");
                synonyms.push(format!("{word}={}", words[0]));
            }
        }
    }
    let (valued, synonyms) = (list(valued), list(synonyms.iter().map(String::as_str)));
    let words = lines.iter().flat_map(|line| line.split([' ', ',']));
    let (spellings, paired) = (list(words.filter(|word| word.starts_with('-'))), list(paired));
    let fields =
        format!("spellings: {spellings}, valued_flags: {valued}, paired_flags: {paired}, synonyms: {synonyms}");
    let usage = |command| format!("Usage {{ command: {command:?}, {fields} }}");
    commands(heading).map(usage).collect()
}

fn commands(heading: &str) -> impl Iterator<Item = &str> {
    heading.split('|').map(str::trim)
}

fn pair(line: &str) -> (&str, &str) {
    let (key, value) = line.split_once(" =").unwrap_or_else(|| panic!("`{line}` is not `key = value`"));
    (key.trim(), value.trim())
}

fn list<'a>(entries: impl IntoIterator<Item = &'a str>) -> String {
    format!("crate::data::List::new({:?})", entries.into_iter().collect::<Vec<_>>().join("\n"))
}

fn slice(rows: impl Iterator<Item = String>) -> String {
    format!("&[\n{}\n]", rows.collect::<Vec<_>>().join(",\n"))
}
