//! What is masked and what is not. The cases are in the two text files.

use std::ops::Range;

use serde_json::{Value, json};
use twiceshy_store::{MASK, redact, redact_json, secrets_in};

/// Each text, with the places of its secrets.
fn cases() -> impl Iterator<Item = (String, Vec<Range<usize>>)> {
    let lines = include_str!("secrets.txt").lines().chain(include_str!("harmless.txt").lines());
    lines.filter(|line| !line.is_empty() && !line.starts_with("# ")).map(|line| {
        let (mut text, mut secrets) = (String::new(), Vec::new());
        for (number, part) in line.replace('⏎', "\n").split(['«', '»']).enumerate() {
            secrets.extend((number % 2 == 1).then_some(text.len()..text.len() + part.len()));
            text += part;
        }
        (text, secrets)
    })
}

#[test]
fn exactly_the_secrets_are_found() {
    let wrong: Vec<String> =
        cases().filter(|(text, secrets)| secrets_in(text) != *secrets).map(|(text, _)| redact(&text)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_second_redaction_changes_nothing_however_the_text_was_cut_or_joined() {
    let texts: Vec<String> = cases().map(|(text, _)| text).collect();
    let cut = texts.iter().flat_map(|text| text.char_indices().flat_map(|(at, _)| [&text[..at], &text[at..]]));
    let joined = texts.windows(2).flat_map(|pair| [pair.join(" "), pair.concat()]);
    for text in cut.map(str::to_owned).chain(joined) {
        let once = redact(&text);
        assert_eq!(redact(&once), once, "{text}");
    }
}

#[test]
fn json_stays_json() {
    for (text, secrets) in cases() {
        let mut value = json!({ "a": text, "b": ["it's", 1] });
        let redacted = redact(&value.to_string());
        assert_eq!(serde_json::from_str::<Value>(&redacted).expect(&redacted)["b"], value["b"]);
        assert!(secrets.is_empty() || text.contains(['\n', '"']) || redacted.contains(MASK), "{redacted}");
        redact_json(&mut value);
        assert_eq!(value["a"].as_str().unwrap().matches(MASK).count(), secrets.len(), "{text}");
    }
    assert_eq!(redact(r#"{"pin": 493817, "a": 1}"#), r#"{"pin": "[redacted]", "a": 1}"#);
    let mut fields = json!({ "login": { "password": "swordfish", "user": "marta" } });
    redact_json(&mut fields);
    assert_eq!(fields, json!({ "login": { "password": MASK, "user": "marta" } }));
}

#[test]
fn windows_line_ends_change_nothing() {
    for (text, _) in cases().filter(|(text, _)| !text.contains("\\\n")) {
        assert_eq!(redact(&text.replace('\n', "\r\n")).replace("\r\n", "\n"), redact(&text));
    }
}

#[test]
fn a_long_secret_goes_whole() {
    let long = "Zk8qLw2Xv9Rt4Bn7Yc1M".repeat(500);
    assert_eq!(redact(&format!("token=\"{long}\" a {long} b")), "token=\"[redacted]\" a [redacted] b");
}
