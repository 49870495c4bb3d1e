//! Path patterns that read as in `.gitignore`, with `{a,b}` as well.

use fast_glob::glob_match;

/// Each `{…}` multiplies the work.
const MAX_ALTERNATIONS: usize = 3;

pub fn validate(pattern: &str) -> Result<(), String> {
    if pattern.trim_start_matches('!').trim().is_empty() {
        return Err("a pattern is empty".into());
    }
    if pattern.matches('{').count() > MAX_ALTERNATIONS {
        return Err(format!("`{pattern}` has more than {MAX_ALTERNATIONS} groups in braces; write several patterns"));
    }
    fast_glob::validate(pattern).map_err(|error| format!("`{pattern}` is not a valid pattern: {error}"))
}

pub(crate) fn validate_all(patterns: &[String]) -> Result<(), String> {
    patterns.iter().try_for_each(|pattern| validate(pattern))
}

/// Why the patterns select nothing, if later ones plainly take back all that earlier ones give.
pub(crate) fn selects_nothing(patterns: &[String]) -> Option<String> {
    if let [only] = patterns
        && only.contains(", ")
        && !only.contains('{')
    {
        return Some(format!("`{only}` is one pattern with a comma in it; write a list, as in `[{only}]`"));
    }
    let takes_back = |later: &String, pattern: &str| {
        later.strip_prefix('!').is_some_and(|later| later == pattern || ["*", "**", "**/*"].contains(&later))
    };
    let survives = |(at, pattern): (usize, &String)| {
        !pattern.starts_with('!') && !patterns[at..].iter().any(|later| takes_back(later, pattern))
    };
    let starts_full = patterns.iter().all(|pattern| pattern.starts_with('!') && !takes_back(pattern, "*"));
    let is_empty = !starts_full && !patterns.iter().enumerate().any(survives);
    is_empty.then(|| format!("the patterns `{}` leave nothing", patterns.join("`, `")))
}

/// Applies `patterns` in order, so a later `!pattern` takes back an earlier one. With only those, all else is in.
pub fn selects(patterns: &[String], matches: impl Fn(&str) -> bool) -> bool {
    let initially = patterns.iter().all(|pattern| pattern.starts_with('!'));
    patterns.iter().fold(initially, |selected, pattern| match pattern.strip_prefix('!') {
        Some(excluded) => selected && !matches(excluded),
        None => selected || matches(pattern),
    })
}

/// Whether the relative `path`, or a folder above it, matches. A pattern with no inner slash matches at any depth.
pub fn covers(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    let anchored = pattern.contains('/');
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let folder = pattern.strip_suffix("/**");
    let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.any(|end| {
        let prefix = &path[..end];
        let candidate = if anchored { prefix } else { prefix.rsplit('/').next().unwrap_or(prefix) };
        glob_match(pattern, candidate) || folder.is_some_and(|folder| glob_match(folder, candidate))
    })
}

/// Whether the pattern is for folders and what is in them, as `build/` and `packages/*/**` are.
pub(crate) fn names_folders(pattern: &str) -> bool {
    let last_name = pattern.strip_suffix("/**").and_then(|folder| folder.rsplit('/').next());
    pattern.ends_with('/') || last_name.is_some_and(|name| !["", ".", "**"].contains(&name))
}

/// Whether the pattern has letters in brackets, as `*[A-Z]*` has. Without their case it would mean something else.
pub(crate) fn is_about_case(pattern: &str) -> bool {
    let mut openings = pattern.match_indices('[').filter(|&(at, _)| !pattern[..at].ends_with('\\'));
    openings.any(|(at, _)| pattern[at..].chars().take_while(|&c| c != ']').any(char::is_alphabetic))
}

/// For names that are not paths, where `*` also crosses a slash. A lone `*` matches only a literal `*`.
pub fn fits(pattern: &str, name: &str) -> bool {
    // With slashes swapped for another character, the matcher sees no folders.
    pattern == name || pattern != "*" && glob_match(pattern.replace('/', "\u{1}"), name.replace('/', "\u{1}"))
}

/// The longest run of text that every match holds.
pub(crate) fn literal(pattern: &str) -> &str {
    let mut depth = 0_usize;
    let pieces = pattern.trim_start_matches('~').split(|c| {
        let was_inside = depth > 0;
        match c {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_inside || "{[*?/\\".contains(c)
    });
    pieces.filter(|&piece| piece != ".").max_by_key(|piece| piece.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        for (pattern, path, expected) in [
            ("migrations/", "app/migrations/0007.py", true),
            ("migrations/", "migrations", true),
            ("migrations/", "docs/migrations.md", false),
            ("/src", "packages/src/a.ts", false),
            ("src/**", "src", true),
            ("src/*.ts", "src/deep/a.ts", false),
            ("*.{lock,sum}", "a/b/go.sum", true),
            (".env", ".env.example", false),
        ] {
            assert_eq!(covers(pattern, path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn the_literal_is_in_every_match() {
        assert_eq!(literal("src/**/*.{typescript,js}"), "src");
        assert_eq!(literal("*"), "");
    }
}
