//! What Windows has in place of signals, sessions, process groups and file modes.

pub(crate) mod detached;
pub(crate) mod job;
pub(crate) mod last_resort;
pub(crate) mod numbers;
pub(crate) mod private;
pub(crate) mod shims;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;

use windows_sys::core::BOOL;

/// Text as the system takes it, with a zero at the end.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(has_worked: BOOL) -> io::Result<()> {
    if has_worked == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
