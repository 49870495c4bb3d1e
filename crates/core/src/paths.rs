//! Paths as text. A Windows path is read in the same way on every system.

use std::path::Path;

/// Whether the path starts with a drive or a server.
pub fn is_windows_path(path: &Path) -> bool {
    match path.as_os_str().as_encoded_bytes() {
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] => letter.is_ascii_alphabetic(),
        bytes => bytes.starts_with(br"\\"),
    }
}

/// How a command or a message may write the path. On Windows, JSON, git and Git Bash each have their own way.
pub fn spellings(path: &Path) -> Vec<String> {
    let text = path.to_string_lossy();
    if !is_windows_path(path) {
        return vec![text.into_owned()];
    }
    let slashed = text.replace('\\', "/");
    let (starts, in_git_bash) = match slashed.split_once(':') {
        Some((drive, rest)) => {
            let (upper, lower) = (drive.to_uppercase(), drive.to_lowercase());
            (vec![format!("{upper}:{rest}"), format!("{lower}:{rest}")], Some(format!("/{lower}{rest}")))
        }
        None => (vec![slashed], None),
    };
    let separated = starts.iter().flat_map(|path| [r"\\", r"\", "/"].map(|separator| path.replace('/', separator)));
    separated.chain(in_git_bash).collect()
}

/// What comes before a user's name in the path of their home, on each system.
pub fn folders_of_homes() -> impl Iterator<Item = String> {
    [r"C:\Users\", "/home/", "/Users/"].into_iter().flat_map(|folder| spellings(folder.as_ref()))
}

/// The text with each path below `folder` made relative to it.
pub fn relative_in(text: &str, folder: &Path) -> String {
    let separators: &[&str] = if is_windows_path(folder) { &[r"\\", r"\", "/"] } else { &["/"] };
    let spellings = spellings(folder);
    let starts = spellings.iter().flat_map(|folder| separators.iter().map(move |end| format!("{folder}{end}")));
    starts.fold(text.to_owned(), |text, start| text.replace(&start, ""))
}

/// The text with `.` for the folder itself, also at the start of a longer path.
pub fn with_dot_for(text: &str, folder: &Path) -> String {
    spellings(folder).iter().fold(text.to_owned(), |text, folder| text.replace(folder, "."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_folder_is_taken_out_in_each_spelling() {
        for folder in [r"C:\Users\jo\app", "c:/Users/jo/app"].map(Path::new) {
            let text = r"C:\Users\jo\app\a c:/Users/jo/app/b C:\\Users\\jo\\app\\c /c/Users/jo/app/d C:\Users\jo\apple";
            assert_eq!(relative_in(text, folder), r"a b c d C:\Users\jo\apple");
            assert_eq!(with_dot_for("cd /c/Users/jo/app", folder), "cd .");
        }
        assert_eq!(relative_in(r"\\nas\app\a //nas/app/b", Path::new(r"\\nas\app")), "a b");
    }

    #[test]
    fn elsewhere_a_backslash_separates_nothing() {
        assert_eq!(relative_in(r"/app/a /app\b \app\c", Path::new("/app")), r"a /app\b \app\c");
    }
}
