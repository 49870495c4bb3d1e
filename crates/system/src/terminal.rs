//! The user's terminal and browser.

use std::path::Path;
use std::process::Command;

pub fn open_in_browser(address: &str) -> std::io::Result<()> {
    let opener = match std::env::consts::OS {
        "macos" => "open".into(),
        "windows" => Path::new(&std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into())).join("explorer.exe"),
        _ => "xdg-open".into(),
    };
    crate::detach::spawn(Command::new(opener).arg(address))
}

/// Gives the terminal to another program for good, so that Ctrl-C and Ctrl-Z are that program's alone.
#[cfg(unix)]
pub fn hand_over_to(mut command: Command) -> std::io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

/// Windows cannot replace a process, so this one waits, and takes no notice of Ctrl-C.
#[cfg(windows)]
pub fn hand_over_to(command: Command) -> std::io::Result<()> {
    extern "system" fn ignore(_: u32) -> windows_sys::core::BOOL {
        true.into()
    }
    // SAFETY: the handler has the signature that the system expects. Unlike a null handler, it is not inherited.
    unsafe { windows_sys::Win32::System::Console::SetConsoleCtrlHandler(Some(ignore), true.into()) };
    crate::programs::startable(command).status().map(drop)
}

pub fn discard_typed_ahead() {
    #[cfg(unix)]
    // SAFETY: `tcflush` only drops a terminal's unread input, and fails harmlessly on anything else.
    unsafe {
        libc::tcflush(0, libc::TCIFLUSH);
    }
}
