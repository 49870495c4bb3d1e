//! Turns a name in code, such as `os.system` or `dbg!`, into ast-grep patterns.

use twiceshy_core::rule::{Action, CodeMatcher, Example, Language, Matcher, Spec, TextMatcher, Within};
use twiceshy_core::text::listed;

use super::lexicon::{FREE_FUNCTIONS, METHODS, is_path, languages_of_code};
use super::{Check, Evidence};

const USUAL_LANGUAGES: &[Language] = &[
    Language::TypeScript,
    Language::JavaScript,
    Language::Python,
    Language::Go,
    Language::Rust,
    Language::Java,
    Language::CSharp,
    Language::Ruby,
];

pub(super) fn is_code(word: &str) -> bool {
    let is_camel_case = word.starts_with(char::is_lowercase)
        && word.contains(char::is_uppercase)
        && word.chars().all(char::is_alphanumeric);
    let is_member = word.contains('.')
        && !word.contains(['/', ' ', '-'])
        && word.starts_with(|c: char| c.is_alphabetic() || c == '.');
    word.starts_with("#[")
        || word.ends_with(['!', ')']) && !word.contains(' ')
        || word.contains("::")
        || is_member && (!is_path(word) || languages_of_code(word).is_some()) && !word.ends_with(".com")
        || is_camel_case && !listed("camelCase iOS macOS gRPC", word)
}

pub(super) fn check(written: &str, said: &[Language], evidence: &Evidence) -> Option<Check> {
    if written.starts_with("#[") {
        let text = TextMatcher { within: Some(Within::Code), ..written.into() };
        return Some(Check::new(
            written,
            vec![Matcher::Text(text)],
            Example::file("src/example.rs", &format!("{written}\nfn f() {{}}")),
        ));
    }
    let (name, is_call) = match written.split_once('(') {
        Some((name, ")" | "...)" | "…)")) => (name, true),
        Some(_) => return None,
        None => (written, false),
    };
    let known = languages_of_code(name).or(evidence.language.as_ref().map(std::slice::from_ref));
    let languages = if said.is_empty() { known.unwrap_or(USUAL_LANGUAGES) } else { said };
    let bare = name.trim_start_matches('.');
    let forms: Vec<String> = if name.ends_with('!') || listed(FREE_FUNCTIONS, name) {
        // Ruby's calls need no brackets.
        [format!("{name}($$$)")]
            .into_iter()
            .chain((languages == [Language::Ruby]).then(|| format!("{name} $$$")))
            .collect()
    } else if name.starts_with('.') || listed(METHODS, name) {
        vec![format!("$X.{bare}{}", if is_call || listed(METHODS, bare) { "($$$)" } else { "" })]
    } else if name.contains(['.', ':']) {
        // Java has no node for a method without its call.
        let qualified = (name.contains('.') && languages == [Language::Python]).then(|| format!("$X.{name}"));
        [name.to_owned()]
            .into_iter()
            .chain(qualified)
            .chain(languages.contains(&Language::Java).then(|| format!("{name}($$$)")))
            .collect()
    } else if is_call {
        vec![format!("{name}($$$)"), format!("$X.{name}($$$)")]
    } else {
        vec![name.to_owned(), format!("$X.{name}")]
    };
    let matcher = |form: &String| {
        let with = |language: Vec<Language>| {
            Matcher::Code(CodeMatcher {
                language: language.into_iter().collect(),
                pattern: Some(form.clone()),
                ..CodeMatcher::default()
            })
        };
        let parses = |language: &Language| {
            twiceshy_judge::validate(&Spec {
                action: Some(Action::Block),
                matchers: vec![with(vec![*language])],
                ..Spec::default()
            })
            .is_ok()
        };
        let languages: Vec<Language> = languages.iter().copied().filter(parses).collect();
        (!languages.is_empty()).then(|| with(languages))
    };
    let usage = forms[0].replace("$X", "value").replace("($$$)", "") + "(value)";
    let (extension, open, close) = match languages.first()? {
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
    };
    let example = Example::file(&format!("src/example.{extension}"), &[open, &usage, close].concat());
    Some(Check::new(name, forms.iter().filter_map(matcher).collect(), example))
        .filter(|check| !check.spec.matchers.is_empty())
}
