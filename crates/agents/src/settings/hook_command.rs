//! Writes the command line that a client runs for each event, and recognises it again.

use std::path::Path;

use serde_json::Value;
use twiceshy_core::event::Agent;

use super::json_file;

/// With this flag the hook only waits for a review, and wakes the agent for its findings.
pub const WAKE_FLAG: &str = "--wake";
const HIDE_FAILURE: &str = " 2>/dev/null || true";

pub(crate) fn plain(agent: Agent, binary: &Path) -> String {
    format!("{} hook {agent}", binary_as_shell_word(binary))
}

/// A command line that succeeds in silence even if the binary is missing.
pub(crate) fn never_failing(agent: Agent, binary: &Path) -> String {
    plain(agent, binary) + HIDE_FAILURE
}

/// A Windows path gets forward slashes, because Git Bash would drop backslashes.
pub(crate) fn binary_as_shell_word(binary: &Path) -> String {
    let path = binary.to_string_lossy();
    let path = if path.get(1..3) == Some(":\\") { path.replace('\\', "/") } else { path.into_owned() };
    twiceshy_core::text::shell_word(&path)
}

/// Whether the line runs twiceshy's hook and nothing else. A line that also runs something else is the user's.
pub(crate) fn is_own(command: &str) -> bool {
    let Some((binary, agent)) = command.trim_end_matches(HIDE_FAILURE).rsplit_once(" hook ") else { return false };
    binary.contains("twiceshy") && is_one_shell_word(binary) && agent.parse::<Agent>().is_ok()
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

fn is_one_shell_word(text: &str) -> bool {
    let is_quoted_with = |quote: char| text.starts_with(quote) && text.ends_with(quote);
    !text.contains([' ', ';', '|', '&']) || is_quoted_with('\'') || is_quoted_with('"')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binary_is_one_word_with_forward_slashes() {
        assert_eq!(binary_as_shell_word(Path::new(r"C:\Tools\twiceshy.exe")), "C:/Tools/twiceshy.exe");
        assert_eq!(binary_as_shell_word(Path::new("/opt/it's $mine/twiceshy")), r"'/opt/it'\''s $mine/twiceshy'");
    }
}
