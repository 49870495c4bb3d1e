//! Files such as `.env` and keys. Nothing that is in one is kept, whether or not it looks like a secret.

use std::sync::LazyLock;

use twiceshy_core::text::one_line;

use crate::MASK;

const NAMES: &str = include_str!("../data/secret-files.txt");
/// A file with one of these in its name shows what the real one looks like, or is the public half of a key.
const PUBLIC_PARTS: [&str; 7] = ["example", "sample", "template", "tpl", "dist", "defaults", "pub"];

/// Whether the file, or a folder above it, has the name of one that holds secrets.
pub fn is_secret_file(path: &str) -> bool {
    // What a name starts with, and what it ends with if it has a `*`.
    static PATTERNS: LazyLock<Vec<(&str, Option<&str>)>> = LazyLock::new(|| {
        let names = NAMES.lines().filter(|line| !line.starts_with('#'));
        names.map(|name| name.split_once('*').map_or((name, None), |(start, end)| (start, Some(end)))).collect()
    });
    let is_same = |text: &[u8], part: &str| text.eq_ignore_ascii_case(part.as_bytes());
    let fits = |name: &[u8]| {
        PATTERNS.iter().any(|&(start, end)| match end {
            None => is_same(name, start),
            Some(end) => {
                name.len() >= start.len() + end.len()
                    && is_same(&name[..start.len()], start)
                    && is_same(&name[name.len() - end.len()..], end)
            }
        })
    };
    let bytes = path.as_bytes();
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    let last_two = bytes.iter().enumerate().rev().filter(|(_, byte)| is_separator(byte)).nth(1);
    bytes.split(is_separator).any(fits) || fits(&bytes[last_two.map_or(0, |(at, _)| at + 1)..])
}

/// Like [`is_secret_file`], but false for a file such as `.env.example`, which is meant to be read by all.
pub fn is_private_file(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    is_secret_file(path) && !name.split(['.', '-', '_']).any(|part| PUBLIC_PARTS.contains(&part))
}

/// Whether any word of a command, or of a tool's input, is the path of such a file.
pub(crate) fn names_private_file(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_' | '-' | '/'));
    let may_be_one = |word: &&str| word.contains(['.', '_']) || word.ends_with("kubeconfig");
    // In code, these two are the environment itself.
    words.filter(may_be_one).any(|word| is_private_file(word) && !["process.env", "import.meta.env"].contains(&word))
}

/// The diff with one line in place of the changes to each file of secrets.
pub fn diff_without_them(diff: &str) -> String {
    let (mut kept, mut is_private, mut is_masked) = (String::with_capacity(diff.len()), false, false);
    for line in diff.split_inclusive('\n') {
        let header = line
            .strip_prefix("diff --git ")
            .or_else(|| line.strip_prefix("*** ")?.split_once("File:").map(|own| own.1));
        let new_name = line.strip_prefix("+++ ").filter(|_| !is_private);
        if let Some(names) = header.or(new_name) {
            (is_private, is_masked) = (names_private_file(names), false);
            kept += line;
        } else if !is_private || !is_masked && (line.starts_with("--- ") || line.starts_with("+++ ")) {
            kept += line;
        } else if !line.starts_with(['+', '-', ' ']) {
            // The heading of a hunk may quote a line of the file.
            kept += if line.starts_with("@@") { "@@\n" } else { line };
        } else if !is_masked {
            kept.extend(["+", MASK, "\n"]);
            is_masked = true;
        }
    }
    kept
}

/// What a failed call printed, less the settings that it lists, as `env` and `grep -r` do.
pub(crate) fn output_without_them(output: &str) -> String {
    let kept = output.split('\n').map(|line| {
        let file =
            line.split_once(':').map(|(file, _)| file).filter(|file| !file.contains(' ') && is_private_file(file));
        match (file, setting_name(line)) {
            (Some(file), _) => format!("{file}:{MASK}"),
            (None, Some(name)) => format!("{name}={MASK}"),
            (None, None) => line.to_owned(),
        }
    });
    diff_without_them(&kept.collect::<Vec<_>>().join("\n"))
}

/// What is kept of the output of a call that names a file of secrets: the line that says how it failed.
pub(crate) fn verdict_in(output: &str) -> String {
    let first = output.lines().next().unwrap_or_default();
    let is_sentence = first.split(' ').count() > 3 && first.starts_with(char::is_uppercase) && !first.contains('=');
    let says_why = is_sentence || first.starts_with("Exit code") || first.starts_with("<tool_use_error>");
    match (says_why, output.trim_end().len() > first.len()) {
        (true, true) => format!("{}\n{MASK}", one_line(first, usize::MAX)),
        (true, false) => first.to_owned(),
        (false, _) if output.is_empty() => String::new(),
        (false, _) => MASK.to_owned(),
    }
}

/// What stands before the `=` in a line such as `NAME=value`, `export NAME=value` or `12:NAME=value`.
fn setting_name(line: &str) -> Option<&str> {
    let (before, value) = line.split_once('=')?;
    let name = before.trim_start_matches(|c: char| c.is_ascii_digit() || " \t:+-<>".contains(c));
    let name = name.trim_start_matches("export ").trim_start_matches("declare -x ");
    let is_name = name.len() > 1 && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    (is_name && !value.is_empty()).then_some(before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_secrets_are_known_at_any_depth() {
        let names = [".env", "api/.env.local", "prod.env", "certs/Server.PEM", "home/.ssh/config", "id_rsa"];
        for name in names.into_iter().chain(["/me/.docker/config.json", r"C:\app\.env", "secrets.yaml"]) {
            assert!(is_private_file(name), "{name}");
        }
        for name in ["src/env.ts", "src/secrets.rs", "keyboard.ts", "src/credentials/form.tsx", ".env.example"] {
            assert!(!is_private_file(name), "{name}");
        }
    }

    #[test]
    fn a_diff_keeps_its_other_files() {
        let file = |name: &str, hunk: &str| format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{hunk}");
        let code = file("a.js", "@@ -1 +1 @@\n-one\n+two\n");
        let diff = file(".env", "@@ -2 +2 @@ A=one\n B=two\n-C=three\n+C=four\n") + &code;
        assert_eq!(diff_without_them(&diff), file(".env", "@@\n+[redacted]\n") + &code);
    }

    #[test]
    fn listed_settings_lose_their_values() {
        let output = "Exit code 1\napi/.env:3:shop: inner\nSHOP=inner\nsrc/a.js:1: x = 1";
        assert_eq!(output_without_them(output), "Exit code 1\napi/.env:[redacted]\nSHOP=[redacted]\nsrc/a.js:1: x = 1");
    }
}
