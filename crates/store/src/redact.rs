//! Takes secrets out of text. It runs on every call, so it is one pass with no regex to compile.

use std::ops::Range;
use std::sync::LazyLock;

pub const MASK: &str = "[redacted]";
const MIN_TOKEN_BYTES: usize = 16;

/// How the tokens of well-known services start.
const TOKEN_PREFIXES: &str = include_str!("../data/token-prefixes.txt");

/// The end of a name that announces a secret: `DB_PASSWORD`, `apiKey`, `--token`.
const SECRET_NAMES: &str = include_str!("../data/secret-names.txt");

/// `text` with `MASK` in place of each secret.
pub fn redact(text: &str) -> String {
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets_in(text) {
        out.extend([&text[copied..secret.start], MASK]);
        copied = secret.end;
    }
    out + &text[copied..]
}

/// Where the secrets are, sorted and disjoint.
pub fn secrets_in(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let (mut found, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let length = bytes[at..].iter().position(|&byte| !in_word(byte)).unwrap_or(bytes.len() - at);
        let secret = match length {
            // Comparing the first byte keeps other text off the slower path.
            0 if bytes[at] == "密".as_bytes()[0] => after_chinese_name(text, at),
            0 | 1 => None,
            _ => secret_at(text, at..at + length),
        };
        at += length.max(1);
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            at = secret.end;
            found.push(secret);
        }
    }
    found
}

/// The secret that the word at `range` is, or that it announces.
fn secret_at(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let (word, after) = (&text[range.clone()], &text[range.end..]);
    if is_known_token(word) {
        return Some(range.start..range.start + word.trim_end_matches('.').len());
    }
    if !after.starts_with([':', '=', ' ', '"', '\'', '\\']) {
        return None;
    }
    if word == "-----BEGIN" && after.lines().next().is_some_and(|line| line.contains("PRIVATE KEY")) {
        return Some(range.start..range.end + private_key_length(after).unwrap_or(after.len()));
    }
    if let Some(address) = after.strip_prefix("://") {
        return password_in_address(text, address);
    }
    match word {
        "Bearer" | "bearer" | "Basic" => authorization(text, after),
        "-u" | "--user" => password_of_user(text, after),
        _ => value_of_secret_name(text, word, after),
    }
}

/// Where `rest` starts in `text`. Here and below, `rest`, `after` and `address` reach to the end of `text`.
fn offset(text: &str, rest: &str) -> usize {
    text.len() - rest.len()
}

fn is_known_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_BYTES && looks_random(word) && TOKEN_PREFIXES.lines().any(|prefix| word.starts_with(prefix))
}

/// The bytes up to the end of the `-----END … KEY-----` line.
fn private_key_length(rest: &str) -> Option<usize> {
    let (_, last_line) = rest.split_once("-----END")?;
    let (_, after_key) = last_line.split_once("-----")?;
    Some(offset(rest, after_key))
}

/// The password in `user:password@host/path`.
fn password_in_address(text: &str, address: &str) -> Option<Range<usize>> {
    let authority = address.split(|c: char| c == '/' || c.is_whitespace()).next()?;
    let (credentials, _) = authority.rsplit_once('@')?;
    let start = offset(text, address);
    Some(start + credentials.find(':')? + 1..start + credentials.len())
}

/// The token after `Bearer` or `Basic`.
fn authorization(text: &str, after: &str) -> Option<Range<usize>> {
    let token = value(text, after.trim_start_matches(' '))?;
    (token.len() >= 12 && looks_random(&text[token.clone()])).then_some(token)
}

/// The password in `curl -u user:password`.
fn password_of_user(text: &str, after: &str) -> Option<Range<usize>> {
    let found = value(text, after.trim_start_matches([' ', '=']))?;
    let credentials = &text[found.clone()];
    let password = found.start + credentials.find(':')? + 1..found.end;
    (password.len() > 4 && !credentials.contains("//")).then_some(password)
}

/// The value in `DB_PASSWORD=value`, `"apiKey": "value"`, `--token value` or `my password is value`.
fn value_of_secret_name(text: &str, name: &str, after: &str) -> Option<Range<usize>> {
    let is_flag = name.starts_with('-') && !name.starts_with("--no-");
    let rest = after.trim_start_matches(['"', '\'', '\\', ' ']);
    let given = if let Some(assigned) = rest.strip_prefix([':', '=']) {
        assigned.trim_start_matches([' ', '=', '>'])
    } else if let Some(stated) = rest.strip_prefix("is ") {
        stated
    } else if is_flag {
        // A log may quote each argument: `"--otp" "123456"` or `'--otp', '123456'`.
        let closed = after.trim_start_matches('\\').strip_prefix(['"', '\'']);
        closed.map_or(after, |rest| rest.trim_start_matches(',')).trim_start()
    } else {
        return None;
    };
    // A flag has hyphens where a variable has underscores.
    if !(is_secret_name(name) || is_flag && is_secret_name(&name.replace('-', "_"))) {
        return None;
    }
    let found = value(text, given)?;
    // In `token: string` and `the token is missing`, what follows is code or prose.
    let is_literal = after.starts_with('=') || is_flag || text[..found.start].ends_with(['"', '\'']);
    (found.len() >= 4 && is_literal || found.len() >= 6 && looks_random(&text[found.clone()])).then_some(found)
}

fn is_secret_name(name: &str) -> bool {
    // The list is split once, since code is full of names with values.
    static ENDINGS: LazyLock<Vec<&str>> = LazyLock::new(|| SECRET_NAMES.lines().collect());
    let ends_with = |ending: &&str| {
        let start = name.len().checked_sub(ending.len());
        start.is_some_and(|start| name.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    ENDINGS.iter().any(ends_with)
}

/// The value after the Chinese for "password" or "key".
fn after_chinese_name(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = ["密码", "密钥"].iter().find_map(|name| text[at..].strip_prefix(name))?;
    let found = value(text, rest.trim_start_matches(['是', '为', '：', ':', '=', ' ']))?;
    (found.len() >= 6).then_some(found)
}

/// The value that `rest` starts with, without its quotes. A variable or a call is `None`, as it is no secret itself.
fn value(text: &str, rest: &str) -> Option<Range<usize>> {
    let rest = rest.trim_start_matches('\\');
    let quote = rest.chars().next().filter(|c| "\"'".contains(*c));
    let rest = &rest[usize::from(quote.is_some())..];
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n' || c == '\\',
        None => c.is_whitespace() || !c.is_ascii() || "\"'`;,&|)\\".contains(c),
    };
    let found = rest.split(ends).next()?;
    let is_reference = found.starts_with(['$', '{', '<', '[', '-'])
        || quote.is_none() && (found.contains('(') || found.contains("env."));
    let start = offset(text, rest);
    (!is_reference).then_some(start..start + found.len())
}

fn looks_random(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
        || word.len() >= 20 && !word.contains(['.', ' ']) && word.bytes().filter(u8::is_ascii_uppercase).count() > 4
        || word.len() > 35
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_go() {
        let token = ["ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2"].concat();
        for (text, expected) in [
            (format!("git clone https://{token}@example.com/a"), "git clone https://[redacted]@example.com/a"),
            ("DB_PASSWORD=hunter22 npm start".into(), "DB_PASSWORD=[redacted] npm start"),
            ("psql postgres://app:s3cr@t@db/x".into(), "psql postgres://app:[redacted]@db/x"),
            (r#"{"apiKey": "abc def"}"#.into(), r#"{"apiKey": "[redacted]"}"#),
            (
                "curl -H 'Authorization: Bearer abc123def456ghi' x".into(),
                "curl -H 'Authorization: Bearer [redacted]' x",
            ),
            ("curl -u dev:letmein x".into(), "curl -u dev:[redacted] x"),
            ("login --password swordfish now".into(), "login --password [redacted] now"),
            ("> npm publish --otp 220286 --tag next".into(), "> npm publish --otp [redacted] --tag next"),
            ("NPM_CONFIG_OTP=220286 x --totp=220286".into(), "NPM_CONFIG_OTP=[redacted] x --totp=[redacted]"),
            (r#"argv "publish" "--otp" "220286""#.into(), r#"argv "publish" "--otp" "[redacted]""#),
            ("['--token', 'swordfish']".into(), "['--token', '[redacted]']"),
            ("x --secret-key abcdef --token-code 220286".into(), "x --secret-key [redacted] --token-code [redacted]"),
            ("x -password swordfish --db-pass letmein".into(), "x -password [redacted] --db-pass [redacted]"),
            ("my password is hunter22, ok".into(), "my password is [redacted], ok"),
            ("密码是 hunter22，别忘了".into(), "密码是 [redacted]，别忘了"),
            (
                ["a -----BEGIN RSA PRIVATE", " KEY-----\nMII\n-----END RSA PRIVATE KEY----- b"].concat(),
                "a [redacted] b",
            ),
        ] {
            assert_eq!(redact(&text), expected);
        }
    }

    #[test]
    fn code_and_prose_stay() {
        for text in [
            "function f(token: string) { const password = read(); }",
            "serve --no-auth public --otp $CODE --key name",
            "the token is missing, 对不对",
            "TOKEN=$GITHUB_TOKEN git push -u origin main",
            "sk-learn-is-a-library https://example.com:8080/a@b",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
