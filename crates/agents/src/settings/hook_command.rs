//! Writes the command line that a client runs for each event, and recognises it again.
//!
//! On Windows, Codex and Gemini CLI give the line to PowerShell. Claude Code gives it to Git Bash, or to PowerShell
//! if there is no Git Bash. So a line for a Windows path has to mean the same to both.

use std::path::{Path, PathBuf};

use serde_json::Value;
use twiceshy_core::event::Agent;
use twiceshy_core::paths::is_windows_path;
use twiceshy_core::text::shell_word;

use super::json_file;

/// With this flag the hook only waits for a review, and wakes the agent for its findings.
pub const WAKE_FLAG: &str = "--wake";
const HIDE_FAILURE: &str = " 2>/dev/null || true";
/// What goes around the line in PowerShell, which has no `/dev/null`, and before version 7 no `||`.
const CATCH_FAILURE: [&str; 2] = ["try { ", " } catch {}; exit 0"];
/// PowerShell takes each of these for a single quote.
const APOSTROPHES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

pub(crate) fn plain(agent: Agent, binary: &Path) -> String {
    format!("{} hook {agent}", binary_as_shell_word(binary))
}

/// A command line that succeeds in silence even if the binary is missing.
pub(crate) fn never_failing(agent: Agent, binary: &Path) -> String {
    let line = plain(agent, binary);
    if is_windows_path(binary) { CATCH_FAILURE.join(&line) } else { line + HIDE_FAILURE }
}

/// A Windows path gets forward slashes, because Git Bash would drop backslashes. Its names are quoted one by one,
/// because PowerShell does not run a word that starts with a quote.
pub(crate) fn binary_as_shell_word(binary: &Path) -> String {
    let path = binary.to_string_lossy();
    if !is_windows_path(binary) {
        return shell_word(&path);
    }
    // The two shells escape an apostrophe in different ways, and neither needs to in double quotes.
    let quoted = |name: &str| if name.contains(APOSTROPHES) { format!("\"{name}\"") } else { shell_word(name) };
    path.split(['\\', '/']).map(quoted).collect::<Vec<_>>().join("/")
}

/// The program that a hook's line runs, if the line does nothing else.
pub fn binary_of(command: &str) -> Option<PathBuf> {
    let (binary, _) = binary_and_arguments(command)?;
    let is_on_a_share = cfg!(windows) && binary.starts_with("//");
    Some(if is_on_a_share || is_windows_path(binary.as_ref()) { binary.replace('/', "\\") } else { binary }.into())
}

/// Whether the line runs twiceshy's hook and nothing else. A line that also runs something else is the user's.
pub(crate) fn is_own(command: &str) -> bool {
    binary_and_arguments(command)
        .is_some_and(|(binary, agent)| binary.contains("twiceshy") && agent.parse::<Agent>().is_ok())
}

fn binary_and_arguments(command: &str) -> Option<(String, &str)> {
    let caught = command.strip_prefix(CATCH_FAILURE[0]).and_then(|rest| rest.strip_suffix(CATCH_FAILURE[1]));
    let (binary, arguments) = caught.unwrap_or(command).trim_end_matches(HIDE_FAILURE).rsplit_once(" hook ")?;
    Some((unquoted(binary)?, arguments))
}

/// Whether an entry in a client's list of hooks is twiceshy's.
pub(crate) fn is_own_entry(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(is_own)
}

/// The first string in a settings file that is twiceshy's command line. The file need not be valid JSON.
pub(crate) fn find_in_json(text: &str) -> Option<String> {
    let mut strings = text.match_indices('"').filter_map(|(at, _)| json_file::leading_string(&text[at..]));
    strings.find(|string| is_own(string))
}

/// `None` unless the text is one word to a shell.
fn unquoted(text: &str) -> Option<String> {
    let (mut word, mut open_quote, mut characters) = (String::new(), None, text.chars().peekable());
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (Some(quote), _) if quote == character => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, ' ' | ';' | '|' | '&') => return None,
            (None, '\\') => word.push(characters.next_if_eq(&'\'').unwrap_or(character)),
            _ => word.push(character),
        }
    }
    open_quote.is_none().then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binary_is_one_word_with_forward_slashes() {
        assert_eq!(binary_as_shell_word(Path::new(r"C:\Tools\twiceshy.exe")), "C:/Tools/twiceshy.exe");
        assert_eq!(binary_as_shell_word(Path::new("/opt/it's $mine/twiceshy")), r"'/opt/it'\''s $mine/twiceshy'");
    }

    #[test]
    fn a_windows_path_never_starts_with_a_quote() {
        for (path, word) in [
            (r"C:\Users\Jo $mith\twiceshy.exe", "C:/Users/'Jo $mith'/twiceshy.exe"),
            (r"C:\Users\O'Brien\twiceshy.exe", r#"C:/Users/"O'Brien"/twiceshy.exe"#),
            (r"\\server\my share\twiceshy.exe", "//server/'my share'/twiceshy.exe"),
        ] {
            assert_eq!(binary_as_shell_word(Path::new(path)), word);
        }
    }

    #[test]
    fn powershell_catches_a_missing_binary() {
        let line = never_failing(Agent::Gemini, Path::new(r"C:\Tools\twiceshy.exe"));
        assert_eq!(line, "try { C:/Tools/twiceshy.exe hook gemini } catch {}; exit 0");
    }

    #[test]
    fn each_line_is_recognised_and_gives_its_binary_back() {
        for binary in ["/bin/twiceshy", "/opt/it's $mine/twiceshy", r"C:\A & B\O'Brien\twiceshy.exe"].map(Path::new) {
            for line in [plain(Agent::Gemini, binary), never_failing(Agent::Gemini, binary)] {
                assert!(is_own(&line), "{line}");
                assert_eq!(binary_of(&line).as_deref(), Some(binary));
            }
        }
        assert!(!is_own("try { notify; C:/Tools/twiceshy.exe hook gemini } catch {}; exit 0"));
    }
}
