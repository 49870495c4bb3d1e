//! A banned thing that is a name in code, such as `os.system`, `dbg!` or `reloadData()`.

use twiceshy_core::rule::{Action, CodeMatcher, Example, Language, Matcher, Spec};

use super::Check;
use crate::token::Kind;
use crate::{Cue, Name, Words};

pub(super) fn check(thing: Words, said_languages: &[Language]) -> Option<Check> {
    let token = thing.trim(Cue::CodeNoun).only().filter(|token| matches!(token.kind, Kind::Word | Kind::Code))?;
    let (name, is_call) = match token.text.split_once('(') {
        Some((name, ")" | "...)" | "…)")) => (name, true),
        Some(_) => return None,
        None => (token.text, false),
    };
    let is_identifier = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !name.trim_end_matches('!').split(['.', ':']).all(is_identifier) || !name.contains(char::is_alphabetic) {
        return None;
    }
    let known = languages_of(name);
    let is_whole_name = Name::FreeFunction.has(name) || Name::Method.has(name) || name.contains(char::is_uppercase);
    let is_code = is_call || name.contains(['.', ':', '!']) || is_whole_name && !known.is_empty();
    let languages = if said_languages.is_empty() { known.as_slice() } else { said_languages };
    // `exec()` is a call in whatever language the project is written in.
    if languages.is_empty() || said_languages.is_empty() && is_call && Name::FreeFunction.has(name) {
        return is_call.then(|| call_in_any_language(name));
    }
    let is_certain = is_call || !known.is_empty() || token.kind == Kind::Code;
    if is_code && is_certain { in_languages(name, is_call, languages) } else { None }
}

/// The languages that a name is known to belong to.
fn languages_of(name: &str) -> Vec<Language> {
    let bare = name.trim_start_matches('.');
    let owner = bare.split('.').next().unwrap_or_default();
    if name.strip_suffix('!').is_some_and(|name| Name::Macro.has(name)) {
        return vec![Language::Rust];
    }
    let known = Name::CodeOwner.value_of(bare).or_else(|| Name::CodeOwner.value_of(owner)).unwrap_or_default();
    known.split(' ').flat_map(str::parse).collect()
}

/// A plain call needs no grammar, so this holds in every file of code, with a receiver or without.
fn call_in_any_language(name: &str) -> Check {
    let bare = name.trim_start_matches('.');
    let receiver = if name.starts_with('.') { "$X." } else { "" };
    let matcher = CodeMatcher::from(format!("{receiver}{bare}($$$)").as_str());
    let usage = format!("{}{bare}()", receiver.replace("$X", "value"));
    Check::new(bare, vec![Matcher::Code(matcher)], Example::file("src/example.py", &usage))
}

fn in_languages(name: &str, is_call: bool, languages: &[Language]) -> Option<Check> {
    let patterns = patterns(name, is_call, languages);
    let matcher = |pattern: &String| {
        let written_in = |languages: &[Language]| {
            let language = languages.iter().copied().collect();
            Matcher::Code(CodeMatcher { language, pattern: Some(pattern.clone()), ..CodeMatcher::default() })
        };
        let parses = |language: &Language| {
            let spec =
                Spec { action: Some(Action::Block), matchers: vec![written_in(&[*language])], ..Spec::default() };
            twiceshy_judge::validate(&spec).is_ok()
        };
        let languages: Vec<Language> = languages.iter().copied().filter(parses).collect();
        (!languages.is_empty()).then(|| written_in(&languages))
    };
    let usage = patterns[0].replace("$X->", "$value->").replace("$X", "value").replace("($$$)", "") + "(value)";
    let matchers: Vec<Matcher> = patterns.iter().filter_map(matcher).collect();
    (!matchers.is_empty()).then(|| Check::new(name, matchers, statement_in(languages[0], &usage)))
}

/// ast-grep patterns for the uses of a name.
fn patterns(name: &str, is_call: bool, languages: &[Language]) -> Vec<String> {
    let bare = name.trim_start_matches('.');
    let is_only = |language| languages == [language];
    let on_a_receiver = if is_only(Language::Php) { "$X->" } else { "$X." };
    if name.ends_with('!') || Name::FreeFunction.has(name) {
        // Ruby's calls need no brackets.
        [format!("{name}($$$)")].into_iter().chain(is_only(Language::Ruby).then(|| format!("{name} $$$"))).collect()
    } else if name.starts_with('.') || Name::Method.has(name) {
        vec![format!("{on_a_receiver}{bare}{}", if is_call || Name::Method.has(bare) { "($$$)" } else { "" })]
    } else if name.contains(['.', ':']) {
        let qualified = is_only(Language::Python).then(|| format!("$X.{name}"));
        // Java has no node for a method without its call.
        let called = languages.contains(&Language::Java).then(|| format!("{name}($$$)"));
        [name.to_owned()].into_iter().chain(qualified).chain(called).collect()
    } else if is_call {
        vec![format!("{name}($$$)"), format!("{on_a_receiver}{name}($$$)")]
    } else {
        vec![name.to_owned(), format!("$X.{name}")]
    }
}

fn statement_in(language: Language, code: &str) -> Example {
    let (extension, open, close) = match language {
        Language::TypeScript => ("ts", "", ";"),
        Language::Tsx => ("tsx", "", ";"),
        Language::JavaScript => ("js", "", ";"),
        Language::Python => ("py", "", ""),
        Language::Ruby => ("rb", "", ""),
        Language::Rust => ("rs", "fn f() { ", "; }"),
        Language::Go => ("go", "package example\nfunc f() { ", " }"),
        Language::Java => ("java", "class A { void f() { ", "; } }"),
        Language::CSharp => ("cs", "class A { void F() { ", "; } }"),
        Language::C => ("c", "void f() { ", "; }"),
        Language::Cpp => ("cpp", "void f() { ", "; }"),
        Language::Php => ("php", "<?php ", ";"),
        _ => (twiceshy_judge::extensions(language).next().unwrap_or_default(), "", ""),
    };
    Example::file(&format!("src/example.{extension}"), &[open, code, close].concat())
}
