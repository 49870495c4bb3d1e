//! The spellings of a path on Windows. They are read as text, so that this works, and is tested, on every system.

use std::path::MAIN_SEPARATOR_STR;

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The one spelling that is compared: a drive in upper case or a share, and then plain names.
pub(super) fn absolute(base: &str, path: &str) -> String {
    let (own_volume, folder) = split_volume(base).unwrap_or_default();
    let (volume, parts) = match split_volume(path) {
        // `C:a` goes on from the current folder.
        Some((volume, rest)) if volume == own_volume && path.get(1..) == Some(&format!(":{rest}")) => {
            (volume, [if rest.starts_with(SEPARATORS) { "" } else { folder }, rest])
        }
        Some((volume, rest)) => (volume, ["", rest]),
        None if path.starts_with(SEPARATORS) => (own_volume, ["", path]),
        None => (own_volume, [folder, path]),
    };
    let mut names = Vec::new();
    for name in parts.iter().flat_map(|part| part.split(SEPARATORS)) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    volume + MAIN_SEPARATOR_STR + &names.join(MAIN_SEPARATOR_STR)
}

/// `C:` or `\\server\share`, and what follows it.
fn split_volume(path: &str) -> Option<(String, &str)> {
    let Some(rest) = path.strip_prefix(SEPARATORS).and_then(|rest| rest.strip_prefix(SEPARATORS)) else {
        return split_drive(path).or_else(|| split_shell_drive(path));
    };
    match first_name(rest) {
        ("?" | ".", rest) => split_drive(rest).or_else(|| match first_name(rest) {
            (kind, share) if kind.eq_ignore_ascii_case("UNC") => split_share(share),
            _ => None,
        }),
        _ => split_share(rest),
    }
}

fn split_drive(path: &str) -> Option<(String, &str)> {
    let (letter, rest) = path.split_once(':')?;
    Some((drive(letter)?, rest))
}

/// Git Bash's `/c/a`, Cygwin's `/cygdrive/c/a`, and the `/C:/a` of a file's URL.
fn split_shell_drive(path: &str) -> Option<(String, &str)> {
    let (letter, rest) = first_name(path.strip_prefix("/cygdrive/").or_else(|| path.strip_prefix('/'))?);
    Some((drive(letter.trim_end_matches(':'))?, rest))
}

fn split_share(path: &str) -> Option<(String, &str)> {
    let (server, rest) = first_name(path);
    let (share, rest) = first_name(rest);
    (!server.is_empty() && !share.is_empty()).then(|| (format!(r"\\{server}\{share}"), rest))
}

fn drive(letter: &str) -> Option<String> {
    matches!(letter.as_bytes(), [own] if own.is_ascii_alphabetic()).then(|| letter.to_ascii_uppercase() + ":")
}

fn first_name(path: &str) -> (&str, &str) {
    path.split_once(SEPARATORS).unwrap_or((path, ""))
}

/// `C:/a` is also `a`, and `c/a` as in Git Bash.
pub(super) fn spellings_from_the_top(path: &str) -> Vec<String> {
    let bare = |path: &str| path.trim_start_matches('/').to_owned();
    match split_drive(path) {
        Some((drive, rest)) => vec![bare(rest), drive[..1].to_ascii_lowercase() + rest, drive + rest],
        None => vec![bare(path)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_comes_to_one() {
        let tidy = |base, path| absolute(base, path).replace('/', r"\");
        for path in [
            r"src\a.ts",
            r".\lib\..\src/a.ts",
            r"C:src\a.ts",
            r"\app\src\a.ts",
            r"c:\app\src\a.ts",
            r"C:\..\app\\src\a.ts",
            "C:/app/src/a.ts",
            r"\\?\c:\app\src\a.ts",
            r"\\.\C:\app\src\a.ts",
            "//?/C:/app/src/a.ts",
            "/c/app/src/a.ts",
            "/C:/app/src/a.ts",
            "/cygdrive/c/app/src/a.ts",
        ] {
            for base in [r"C:\app", "c:/app/", r"\\?\C:\app"] {
                assert_eq!(tidy(base, path), r"C:\app\src\a.ts", "{path} in {base}");
            }
        }
        for path in [r"..\..\a", r"\\nas\work\a", "//nas/work/a", r"\\?\UNC\nas\work\a", r"\a"] {
            assert_eq!(tidy(r"\\nas\work\app", path), r"\\nas\work\a", "{path}");
        }
        for (path, expected) in [("/d", r"D:\"), (r"d:\a", r"D:\a"), ("/cd/a", r"C:\cd\a"), (r"\d\a", r"C:\d\a")] {
            assert_eq!(tidy(r"C:\app", path), expected);
        }
    }
}
