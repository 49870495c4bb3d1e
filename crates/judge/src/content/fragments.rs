//! Rewrites text that a grammar would not parse as it stands, such as a piece cut out of a function.

use twiceshy_core::rule::Language;

const MAX_PREFIX_BYTES: usize = 200;

/// A text to parse in place of another. The original's bytes keep their places in `body`.
pub(super) struct Rewrite {
    pub prefix: String,
    pub body: String,
    /// How many of the prefix's bytes open a function or a class that was put around it all.
    pub wrapper: usize,
}

/// What goes before and after some code to put it inside a function, or a class.
pub(super) fn function_around(language: Language) -> (&'static str, &'static str) {
    match language {
        Language::Go => ("func f() {\n", "\n}"),
        Language::C | Language::Cpp => ("void f() {\n", ";\n}"),
        Language::Java | Language::CSharp => ("class C { void f() {\n", ";\n} }"),
        Language::Rust => ("fn f() {\n", "\n}"),
        Language::TypeScript | Language::Tsx | Language::JavaScript => ("class C {\n", "\n}"),
        Language::Swift => ("func f() {\n", "\n}"),
        Language::Kotlin => ("fun f() {\n", "\n}"),
        Language::Php => ("function f() {\n", ";\n}"),
        _ => ("", ""),
    }
}

/// `println!(a.b())` becomes `println (a.b())`, whose arguments the grammar does parse.
pub(super) fn macros_as_calls(text: &str) -> Rewrite {
    let mut bytes = text.as_bytes().to_vec();
    for at in 1..bytes.len().saturating_sub(1) {
        if bytes[at] == b'!' && bytes[at - 1].is_ascii_alphanumeric() && b"([".contains(&bytes[at + 1]) {
            bytes[at] = b' ';
        }
    }
    Rewrite { prefix: String::new(), body: String::from_utf8(bytes).unwrap_or_default(), wrapper: 0 }
}

/// Ways to make a fragment whole.
pub(super) fn completions(text: &str, language: Language) -> Vec<Rewrite> {
    if language == Language::Python {
        return with_opening_clause(text).into_iter().collect();
    }
    let balanced = with_brackets_balanced(text);
    let was_balanced = balanced.prefix.is_empty() && balanced.body.trim_end() == text.trim_end();
    // These grammars misread a statement that is not in a function.
    let needs_a_function = matches!(language, Language::Go | Language::C | Language::Cpp);
    if was_balanced && !needs_a_function {
        return Vec::new();
    }
    let (open, close) = function_around(language);
    let in_function = Rewrite {
        prefix: [open, &balanced.prefix].concat(),
        body: [&balanced.body, close].concat(),
        wrapper: open.len(),
    };
    vec![balanced, in_function]
}

/// Python that starts with `except` or `else` needs the `try` or `if` that it continues.
fn with_opening_clause(text: &str) -> Option<Rewrite> {
    let start = text.trim_start();
    let opener = if start.starts_with("except") || start.starts_with("finally") {
        "try"
    } else if start.starts_with("elif") || start.starts_with("else") {
        "if x"
    } else {
        return None;
    };
    let indent = text[..text.len() - start.len()].trim_start_matches('\n');
    let missing_block = if text.trim_end().ends_with(':') { " pass" } else { "" };
    Some(Rewrite {
        prefix: format!("{indent}{opener}: pass\n"),
        body: [text.trim_end(), missing_block].concat(),
        wrapper: 0,
    })
}

/// Opens what the text only closes, and closes what it only opens.
fn with_brackets_balanced(text: &str) -> Rewrite {
    let continues_a_chain = text.trim_start().starts_with('.');
    let mut prefix = String::from(if continues_a_chain { "x" } else { "" });
    let mut closers = Vec::new();
    for c in text.chars() {
        match c {
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            ')' | ']' | '}' => {
                let was_open = closers.pop().is_some();
                if !was_open && prefix.len() < MAX_PREFIX_BYTES {
                    prefix.insert_str(0, opener_for(c, text));
                }
            }
            _ => {}
        }
    }
    Rewrite { prefix, body: text.chars().chain(['\n']).chain(closers.into_iter().rev()).collect(), wrapper: 0 }
}

fn opener_for(closer: char, text: &str) -> &'static str {
    match closer {
        ')' => "f(",
        ']' => "[",
        _ if text.contains("catch") || text.contains("finally") => "try {",
        _ => "if (x) {",
    }
}

/// Blanks all but the `<script>` blocks, keeping every byte's place. Text with no tags is a fragment of a script.
pub(super) fn scripts_only(text: &str) -> String {
    if !text.contains("<script") && !text.contains("<template") {
        return text.to_owned();
    }
    let mut out = String::with_capacity(text.len());
    for (at, _) in text.match_indices("<script") {
        let Some(start) = text[at..].find('>').map(|end| at + end + 1).filter(|&start| start >= out.len()) else {
            continue;
        };
        out.push_str(&" ".repeat(start - out.len()));
        out.push_str(text[start..].split("</script").next().unwrap_or_default());
    }
    out
}
