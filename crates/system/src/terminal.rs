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

pub fn discard_typed_ahead() {
    #[cfg(unix)]
    // SAFETY: `tcflush` only drops a terminal's unread input, and fails harmlessly on anything else.
    unsafe {
        libc::tcflush(0, libc::TCIFLUSH);
    }
}
