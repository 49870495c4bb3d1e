//! Which of the client's prompts a person typed.

use std::path::{Path, PathBuf};

use twiceshy_core::event::{Author, Prompt};

use super::settings::config_files;
use crate::decoding::typed_text;
use crate::settings::{json_file, read_text};

/// How the client's own commands `/init` and `/review` begin.
const BUILT_IN_COMMANDS: [&str; 2] = ["Create or update `AGENTS.md` for this repository.", "You are a code reviewer."];
/// The names under which commands are kept, as a folder or in the settings.
const COMMAND_KEYS: [&str; 2] = ["command", "commands"];
/// A shorter piece of a command's text could be in any prompt.
const MIN_TELLING_BYTES: usize = 24;
/// How deep a folder of commands is searched, which also ends a circle of links.
const MAX_DEPTH: usize = 3;

/// `is_attended` if the message came from an interface for people. Only a hook knows `client_folder`.
pub(super) fn read(message: &str, is_attended: bool, directory: &Path, client_folder: Option<&Path>) -> Prompt {
    if is_attended && !is_a_commands_text(message, directory, client_folder) {
        return typed_text::prompt(message, Author::Person);
    }
    // `opencode run` puts quotes around an argument that has a space in it.
    let quoted = message.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    typed_text::prompt(
        &quoted.map_or_else(|| message.to_owned(), |text| text.replace("\\\"", "\"")),
        Author::Unattended,
    )
}

/// The client sends the text of a slash command as if it had been typed.
fn is_a_commands_text(message: &str, directory: &Path, client_folder: Option<&Path>) -> bool {
    // The user's home is usually among the folders above.
    let above =
        directory.ancestors().flat_map(|folder| [".opencode", ".config/opencode"].map(|name| folder.join(name)));
    let folders: Vec<PathBuf> = above.chain(client_folder.map(Path::to_owned)).collect();
    let mut templates = Vec::new();
    for folder in &folders {
        COMMAND_KEYS.iter().for_each(|name| add_files(&folder.join(name), MAX_DEPTH, &mut templates));
    }
    for file in folders.iter().map(PathBuf::as_path).chain(directory.ancestors()).flat_map(config_files) {
        let config = json_file::read(&file);
        let commands = COMMAND_KEYS.iter().filter_map(|key| config[key].as_object()).flatten();
        templates.extend(commands.filter_map(|(_, command)| command["template"].as_str().map(str::to_owned)));
    }
    BUILT_IN_COMMANDS.iter().any(|opening| message.starts_with(opening))
        || templates.iter().any(|template| fills(template, message))
}

fn add_files(folder: &Path, depth: usize, templates: &mut Vec<String>) {
    for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == "md") {
            let text = read_text(&path);
            let body = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---")).map(|(_, body)| body);
            templates.push(body.unwrap_or(&text).to_owned());
        } else if depth > 1 {
            add_files(&path, depth - 1, templates);
        }
    }
}

/// Whether the message has the longest piece of the template that is sent unchanged.
fn fills(template: &str, message: &str) -> bool {
    // The client replaces `$ARGUMENTS`, `$1` and !`command`.
    let outside_commands = template.split("!`").enumerate().map(|(number, part)| match number {
        0 => part,
        _ => part.split_once('`').map_or(part, |(_, rest)| rest),
    });
    let pieces = outside_commands.flat_map(|part| part.split("$ARGUMENTS")).flat_map(|part| part.split('$'));
    let lines = pieces.flat_map(str::lines).map(|line| line.trim_start_matches(|c: char| c.is_ascii_digit()).trim());
    lines.max_by_key(|line| line.len()).is_some_and(|line| match line.len() {
        0 => false,
        MIN_TELLING_BYTES.. => message.contains(line),
        _ => message.trim_start().starts_with(template.trim()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_of_a_command_is_not_a_persons() {
        let project = tempfile::tempdir().unwrap();
        let commands = project.path().join(".opencode/commands/git");
        std::fs::create_dir_all(&commands).unwrap();
        for (name, text) in [
            (
                "ship.md",
                "---\r\ndescription: Ships the branch, with checks\r\n---\r\nShip $1, and never use npm for that.",
            ),
            ("log.md", "!`git log --oneline --decorate --graph --all` Never rebase any of these."),
            ("short.md", "Never use yarn."),
            ("any.md", "$ARGUMENTS"),
        ] {
            std::fs::write(commands.join(name), text).unwrap();
        }
        let config = r#"{ "command": { "lint": { "template": "Lint $ARGUMENTS. Never touch the lock file." } } }"#;
        std::fs::write(project.path().join("opencode.jsonc"), config).unwrap();
        let users = tempfile::tempdir().unwrap();
        std::fs::write(users.path().join("opencode.json"), r#"{"commands": {"a": {"template": "Never push."}}}"#)
            .unwrap();
        for (message, author) in [
            ("Never push.", Author::Unattended),
            ("Ship web, and never use npm for that.", Author::Unattended),
            ("1a2b start\n Never rebase any of these.", Author::Unattended),
            ("Never use yarn.\n\nplease", Author::Unattended),
            ("Lint web. Never touch the lock file.", Author::Unattended),
            ("You are a code reviewer. Never guess.", Author::Unattended),
            ("Ship it, and never use npm.", Author::Person),
            ("No. Never use yarn.", Author::Person),
        ] {
            assert_eq!(
                read(message, true, &project.path().join("web"), Some(users.path())).author,
                author,
                "{message}"
            );
        }
    }

    #[test]
    fn only_the_quotes_that_a_run_added_are_taken_off() {
        let text = |is_attended| read(r#""Say \"no\" to npm""#, is_attended, Path::new(""), None).text;
        assert_eq!([text(false), text(true)], [r#"Say "no" to npm"#, r#""Say \"no\" to npm""#]);
    }
}
