//! Finds the programs and shells that twiceshy starts.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

/// On Windows, npm also leaves a script for Git Bash under the bare name, which Windows cannot start.
const ENDINGS: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat"] } else { &[""] };

/// The file that a bare name stands for, in a list of folders such as `PATH`.
pub fn find(name: &OsStr, search_path: &OsStr) -> Option<PathBuf> {
    env::split_paths(search_path)
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| ENDINGS.iter().map(move |ending| folder.join(name).with_added_extension(ending)))
        .find(|file| file.is_file())
}

/// The same command, in a form that the system can start. Call this before choosing the command's standard streams.
///
/// Windows looks only for an `.exe`, while npm installs a program as a batch file.
pub fn startable(command: Command) -> Command {
    #[cfg(windows)]
    return crate::windows::shims::past_batch_file(command, &env::var_os("PATH").unwrap_or_default());
    #[cfg(not(windows))]
    command
}

/// Runs a POSIX command line. On Windows the shell is the one that comes with git.
pub fn shell(line: &str) -> Command {
    let mut command =
        Command::new(if cfg!(windows) { shell_of_git().unwrap_or("sh".into()) } else { "/bin/sh".into() });
    command.args(["-c", line]);
    command
}

/// Git's installer puts only its `cmd` folder on `PATH`. `bin\sh.exe` adds the other tools for what it runs.
fn shell_of_git() -> Option<PathBuf> {
    let git = find("git".as_ref(), &env::var_os("PATH")?)?;
    git.ancestors().skip(2).take(2).map(|top| top.join(r"bin\sh.exe")).find(|shell| shell.is_file())
}

/// Runs a hook's command line as the agents' clients do.
pub fn hook_shell(line: &str) -> Command {
    if cfg!(windows) {
        let mut command = Command::new("powershell");
        command.args(["-NoProfile", "-NonInteractive", "-Command", line]);
        return command;
    }
    shell(line)
}
