//! Reads the patch that git prints. A file's header ends at its first hunk, so a removed line that starts with `--`
//! is never taken for a header.

#[derive(Debug, Default, PartialEq)]
pub(super) struct File<'p> {
    pub path: String,
    pub fate: Fate,
    pub old_mode: Option<&'p str>,
    pub new_mode: Option<&'p str>,
    pub is_binary: bool,
    pub added: usize,
    pub removed: usize,
    /// From the first hunk's header to the end of the last hunk.
    hunks: &'p str,
}

#[derive(Debug, Default, PartialEq)]
pub(super) enum Fate {
    #[default]
    Changed,
    Added,
    Deleted,
    RenamedFrom(String),
    CopiedFrom(String),
}

/// The numbers are those of the line in the old file and in the new one.
#[derive(Debug, PartialEq)]
pub(super) enum Line<'p> {
    Hunk(&'p str),
    Same(usize, usize, &'p str),
    Removed(usize, &'p str),
    Added(usize, &'p str),
    /// The line before has no newline at its end.
    NoNewline,
}

pub(super) fn files(patch: &str) -> Vec<File<'_>> {
    // Each line of a hunk starts with a sign or a space, and a line of binary data has no space in it.
    let sections = patch.strip_prefix("diff --git ").into_iter().flat_map(|rest| rest.split("\ndiff --git "));
    sections.map(File::read).collect()
}

impl<'p> File<'p> {
    fn read(section: &'p str) -> Self {
        let (header, hunks) = section.split_at(section.find("\n@@ ").map_or(section.len(), |at| at + 1));
        let mut lines = header.split('\n');
        let mut file = Self { path: same_name_twice(lines.next().unwrap_or_default()), hunks, ..Self::default() };
        lines.for_each(|line| file.take_header(line));
        for line in file.lines() {
            file.added += usize::from(matches!(line, Line::Added(..)));
            file.removed += usize::from(matches!(line, Line::Removed(..)));
        }
        file
    }

    fn take_header(&mut self, line: &'p str) {
        let after = |prefix: &str| line.strip_prefix(prefix);
        if let Some(mode) = after("new file mode ") {
            (self.fate, self.new_mode) = (Fate::Added, Some(mode));
        } else if let Some(mode) = after("deleted file mode ") {
            (self.fate, self.old_mode) = (Fate::Deleted, Some(mode));
        } else if let Some(mode) = after("old mode ") {
            self.old_mode = Some(mode);
        } else if let Some(mode) = after("new mode ") {
            self.new_mode = Some(mode);
        } else if let Some((_, mode)) = after("index ").and_then(|rest| rest.split_once(' ')) {
            (self.old_mode, self.new_mode) = (Some(mode), Some(mode));
        } else if let Some(name) = after("rename from ") {
            self.fate = Fate::RenamedFrom(unquoted(name));
        } else if let Some(name) = after("copy from ") {
            self.fate = Fate::CopiedFrom(unquoted(name));
        } else if let Some(name) = after("rename to ").or(after("copy to ")) {
            self.path = unquoted(name);
        } else if line == "GIT binary patch" || line.starts_with("Binary files ") {
            self.is_binary = true;
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'p>> + use<'p> {
        let (mut old, mut new) = (0, 0);
        let next = |number: &mut usize| std::mem::replace(number, number.saturating_add(1));
        self.hunks.split_terminator('\n').map(move |line| match line.split_at_checked(1).unwrap_or_default() {
            ("@", _) => {
                (old, new) = (first_number(line, '-'), first_number(line, '+'));
                Line::Hunk(line)
            }
            ("-", text) => Line::Removed(next(&mut old), text),
            ("+", text) => Line::Added(next(&mut new), text),
            ("\\", _) => Line::NoNewline,
            (_, text) => Line::Same(next(&mut old), next(&mut new), text),
        })
    }
}

/// The number that follows `sign` in a header such as `@@ -3,7 +3,8 @@`.
fn first_number(header: &str, sign: char) -> usize {
    let rest = header.split_once(sign).unwrap_or_default().1;
    rest.split([',', ' ']).next().and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// Reads `a/NAME b/NAME`. A name may hold ` b/`, so the line is cut in its middle. If the two names differ, a later
/// line of the header gives each.
fn same_name_twice(names: &str) -> String {
    let second = unquoted(names.get(names.len() / 2 + 1..).unwrap_or(names));
    second.strip_prefix("b/").unwrap_or(&second).to_owned()
}

/// Git writes a name with unusual bytes as a string of C.
fn unquoted(name: &str) -> String {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.to_owned() };
    let (mut bytes, mut rest) = (Vec::new(), inner.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            // These letters stand for the control characters 7 to 13.
            [b'\\', letter, ..] => {
                (b"abtnvfr".iter().position(|&own| own == letter).map_or(letter, |at| at as u8 + 7), 2)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_look_like_headers_are_lines() {
        let patch = "diff --git a/q.sql b/q.sql\nindex 1..2 100644\n--- a/q.sql\n+++ b/q.sql\n\
                     @@ -7,3 +9,3 @@ a-b + c\n same\r\n--- comment\n-diff --git a/x b/x\n+++ i\n+@@ -1 +1 @@\n\
                     \\ No newline at end of file\n";
        let [file] = &files(patch)[..] else { panic!() };
        assert_eq!((file.path.as_str(), file.added, file.removed), ("q.sql", 2, 2));
        assert_eq!(
            file.lines().skip(1).collect::<Vec<_>>(),
            [
                Line::Same(7, 9, "same\r"),
                Line::Removed(8, "-- comment"),
                Line::Removed(9, "diff --git a/x b/x"),
                Line::Added(10, "++ i"),
                Line::Added(11, "@@ -1 +1 @@"),
                Line::NoNewline
            ]
        );
    }

    #[test]
    fn odd_names_are_read() {
        for (header, path) in [
            ("a/x b/y b/x b/y", "x b/y"),
            (r#""a/\303\251 \"x\"\t\\" "b/\303\251 \"x\"\t\\""#, "é \"x\"\t\\"),
            ("a/é b/é", "é"),
            ("a/éé b/x\nsimilarity index 100%\nrename from éé\nrename to \"a\\nb\"", "a\nb"),
        ] {
            assert_eq!(files(&format!("diff --git {header}\n"))[0].path, path);
        }
    }

    proptest::proptest! {
        #[test]
        fn no_text_makes_it_panic(text in "(diff --git |@@ -|[-+\\\\\" ,\n0-9é]|rename to ){0,40}") {
            let patch = format!("diff --git {text}");
            proptest::prop_assert!(!files(&patch).is_empty());
        }
    }
}
