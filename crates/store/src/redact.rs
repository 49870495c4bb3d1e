//! Takes secrets out of text. It runs on every call, so it is one pass with no regex to compile.

use std::ops::Range;

pub const MASK: &str = "[redacted]";
const MIN_TOKEN_BYTES: usize = 16;

const TOKEN_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "npm_",
    "pypi-",
    "hf_",
    "eyJ",
    "SG.",
    "dop_v1_",
    "shpat_",
    "gsk_",
    "xai-",
    "sbp_",
    "dp.st.",
    "lin_api_",
];

/// The end of a name that announces a secret: `DB_PASSWORD`, `apiKey`, `--token`.
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "_pwd",
    "_pass",
    "secret",
    "token",
    "api_key",
    "api-key",
    "apikey",
    "access_key",
    "accesskey",
    "secret_key",
    "secretkey",
    "private_key",
    "privatekey",
    "credentials",
    "_auth",
    "cookie",
];

pub fn redact(text: &str) -> String {
    let bytes = text.as_bytes();
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let mut out = String::with_capacity(text.len());
    let (mut at, mut copied) = (0, 0);
    while at < bytes.len() {
        let length = bytes[at..].iter().position(|&byte| !in_word(byte)).unwrap_or(bytes.len() - at);
        let secret = match length {
            0 if bytes[at] == "密".as_bytes()[0] => after_chinese_name(text, at),
            0 | 1 => None,
            _ => secret_at(text, at..at + length),
        };
        at += length.max(1);
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            out.extend([&text[copied..secret.start], MASK]);
            (at, copied) = (secret.end, secret.end);
        }
    }
    out + &text[copied..]
}

/// The secret that `word` is, or that it announces.
fn secret_at(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let (word, after) = (&text[range.clone()], &text[range.end..]);
    let start_of = |rest: &str| text.len() - rest.len();
    if word.len() >= MIN_TOKEN_BYTES
        && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && looks_random(word)
    {
        return Some(range.start..range.start + word.trim_end_matches('.').len());
    }
    if !after.starts_with([':', '=', ' ', '"', '\'', '\\']) {
        return None;
    }
    if word == "-----BEGIN" && after.lines().next().is_some_and(|line| line.contains("PRIVATE KEY")) {
        let end = after.find("-----END").and_then(|end| Some(end + 8 + after[end + 8..].find("-----")? + 5));
        return Some(range.start..range.end + end.unwrap_or(after.len()));
    }
    if let Some(address) = after.strip_prefix("://") {
        let authority = address.split(|c: char| c == '/' || c.is_whitespace()).next()?;
        let (user, _) = authority.rsplit_once('@')?;
        return Some(start_of(address) + user.find(':')? + 1..start_of(address) + user.len());
    }
    if matches!(word, "Bearer" | "bearer" | "Basic") {
        return value(text, start_of(after.trim_start_matches(' ')))
            .filter(|found| found.len() >= 12 && looks_random(&text[found.clone()]));
    }
    if matches!(word, "-u" | "--user") {
        let found = value(text, start_of(after.trim_start_matches([' ', '='])))?;
        let colon = text[found.clone()].find(':').filter(|_| !text[found.clone()].contains("//"))?;
        return Some(found.start + colon + 1..found.end).filter(|password| password.len() > 4);
    }
    let ends_with = |name: &&str| {
        word.len() >= name.len() && word.as_bytes()[word.len() - name.len()..].eq_ignore_ascii_case(name.as_bytes())
    };
    let rest = after.trim_start_matches(['"', '\'', '\\', ' ']);
    let is_given_value = rest.starts_with([':', '=']) || rest.starts_with("is ") || word.starts_with("--");
    if !is_given_value || !SECRET_NAMES.iter().any(ends_with) {
        return None;
    }
    let assigned = rest.strip_prefix([':', '=']).map(|rest| rest.trim_start_matches([' ', '=', '>']));
    let found = value(
        text,
        start_of(assigned.or(rest.strip_prefix("is ")).or(word.starts_with("--").then_some(after.trim_start()))?),
    )?;
    // In `token: string` and `the token is missing`, what follows is code or prose.
    let is_literal = after.starts_with('=') || word.starts_with("--") || text[..found.start].ends_with(['"', '\'']);
    (found.len() >= 4 && is_literal || found.len() >= 6 && looks_random(&text[found.clone()])).then_some(found)
}

fn after_chinese_name(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = ["密码", "密钥"].iter().find_map(|name| text[at..].strip_prefix(name))?;
    let found = value(text, text.len() - rest.trim_start_matches(['是', '为', '：', ':', '=', ' ']).len())?;
    (found.len() >= 6).then_some(found)
}

/// The value that starts at `at`, without its quotes. A variable or a call only points at a secret.
fn value(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].trim_start_matches('\\');
    let quote = rest.chars().next().filter(|c| "\"'".contains(*c));
    let rest = &rest[usize::from(quote.is_some())..];
    let ends = |c: char| match quote {
        Some(quote) => c == quote || c == '\n' || c == '\\',
        None => c.is_whitespace() || !c.is_ascii() || "\"'`;,&|)\\".contains(c),
    };
    let found = rest.split(ends).next()?;
    let refers = found.starts_with(['$', '{', '<', '[', '-'])
        || quote.is_none() && (found.contains('(') || found.contains("env."));
    let start = text.len() - rest.len();
    (!refers).then_some(start..start + found.len())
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
            "the token is missing, 对不对",
            "TOKEN=$GITHUB_TOKEN git push -u origin main",
            "sk-learn-is-a-library https://example.com:8080/a@b",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
