//! The user's terminal and browser.

use std::process::Command;

pub fn open_in_browser(address: &str) -> std::io::Result<()> {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    crate::detach::spawn(Command::new(opener).arg(address))
}

/// Gives the terminal to another program for good, so that Ctrl-C and Ctrl-Z are that program's alone.
pub fn hand_over_to(mut command: Command) -> std::io::Result<()> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    command.status().map(drop)
}

pub fn discard_typed_ahead() {
    #[cfg(unix)]
    // SAFETY: `tcflush` only drops a terminal's unread input, and fails harmlessly on anything else.
    unsafe {
        libc::tcflush(0, libc::TCIFLUSH);
    }
}
