//! Starts a program that is installed as a batch file.
//!
//! `cmd.exe` cannot pass on a line break, or more than 8,191 characters, and a prompt has both. So the program behind
//! one of npm's batch files is started directly.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use crate::programs::find;

/// In npm's batch files, this stands for their own folder.
const OWN_FOLDER: &str = r"%dp0%\";

pub(crate) fn past_batch_file(command: Command, search_path: &OsStr) -> Command {
    let found = find(command.get_program(), search_path);
    let Some(batch_file) = found.filter(|file| file.extension().is_some_and(|ending| ending != "exe")) else {
        return command;
    };
    let mut direct = started_by_npm(&batch_file).unwrap_or_else(|| Command::new(batch_file));
    direct.args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => direct.env(name, value),
            None => direct.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        direct.current_dir(folder);
    }
    direct
}

/// The last line ends in the program or script in quotes, and then `%*` for the arguments.
fn started_by_npm(batch_file: &Path) -> Option<Command> {
    let text = std::fs::read_to_string(batch_file).ok()?;
    let (before, target) = text.trim_end().strip_suffix("%*")?.trim_end().strip_suffix('"')?.rsplit_once('"')?;
    let target = batch_file.with_file_name(target.strip_prefix(OWN_FOLDER)?);
    if before.ends_with('\n') {
        return Some(Command::new(target));
    }
    let flags = before.rsplit_once(r#""%_prog%""#).filter(|_| text.contains(r#""_prog=node""#))?.1;
    let own_node = Some(batch_file.with_file_name("node.exe")).filter(|node| node.is_file());
    let mut node = Command::new(own_node.unwrap_or("node".into()));
    node.args(flags.split_whitespace()).arg(target);
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of `tool ask`, with `.` for the folder that holds `tool.cmd`.
    fn started(batch_file: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("tool"), "#!/bin/sh").unwrap();
        std::fs::write(folder.path().join("tool.cmd"), batch_file.replace('\n', "\r\n")).unwrap();
        let mut command = Command::new("tool");
        command.arg("ask").env("KEPT", "1").current_dir("work");
        let command = past_batch_file(command, folder.path().as_os_str());
        assert_eq!((command.get_envs().count(), command.get_current_dir()), (1, Some(Path::new("work"))));
        let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
        words.join(OsStr::new(" ")).to_str().unwrap().replace(folder.path().to_str().unwrap(), ".")
    }

    #[test]
    fn what_npm_installed_is_started_directly() {
        assert_eq!(started("CALL :find_dp0\n\"%dp0%\\lib\\tool.exe\"   %*\n"), r".\lib\tool.exe ask");
        let script = "SET \"_prog=node\"\ntitle %COMSPEC% & \"%_prog%\" --no-warnings \"%dp0%\\lib\\tool.js\" %*\n";
        assert_eq!(started(script), r"node --no-warnings .\lib\tool.js ask");
    }

    #[test]
    fn another_batch_file_is_run_as_it_is() {
        assert_eq!(started("@python \"%~dp0\\tool.py\" %*\n"), r".\tool.cmd ask");
    }
}
