//! Starts a process that has none of this one's handles.
//!
//! `Command::spawn` passes on every handle that can be inherited. Among them are the client's pipes, also those of a
//! shell in between, and a client waits until the last holder has closed them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::process::Command;
use std::{env, io, ptr};

use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOW,
};

use super::{check, wide};

/// It gets a hidden console. With none at all, each git that it starts would open a window.
const FLAGS: u32 = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT;
const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;

/// The command's program has to be a whole path.
pub(crate) fn spawn(command: &Command) -> io::Result<()> {
    // A client may end its job, and all in it, with the hook. Not every job may be left.
    create(command, FLAGS | CREATE_BREAKAWAY_FROM_JOB).or_else(|_| create(command, FLAGS))
}

fn create(command: &Command, flags: u32) -> io::Result<()> {
    let (program, mut line, variables) = (wide(command.get_program()), command_line(command), variables(command));
    let folder = command.get_current_dir().map(wide);
    // Unless its standard streams are named, here as none, it may be given copies of this process's.
    let (cb, flag) = (size_of::<STARTUPINFOW>() as u32, STARTF_USESTDHANDLES);
    let startup = STARTUPINFOW { cb, dwFlags: flag, ..Default::default() };
    let mut started = PROCESS_INFORMATION::default();
    // SAFETY: each text ends with a zero and outlives the call. On success both handles are new, and ours to close.
    unsafe {
        check(CreateProcessW(
            program.as_ptr(),
            line.as_mut_ptr(),
            ptr::null(),
            ptr::null(),
            false.into(),
            flags,
            variables.as_ptr().cast(),
            folder.as_ref().map_or(ptr::null(), Vec::as_ptr),
            &startup,
            &mut started,
        ))?;
        drop([started.hProcess, started.hThread].map(|handle| OwnedHandle::from_raw_handle(handle)));
    }
    Ok(())
}

fn command_line(command: &Command) -> Vec<u16> {
    let words: Vec<Vec<u16>> = [command.get_program()].into_iter().chain(command.get_args()).map(quoted).collect();
    [words.join(&u16::from(b' ')), vec![0]].concat()
}

/// Backslashes are doubled only where a quote follows them.
fn quoted(word: &OsStr) -> Vec<u16> {
    let (mut quoted, mut backslashes) = (vec![QUOTE], 0);
    for unit in word.encode_wide() {
        if unit == QUOTE {
            quoted.extend([BACKSLASH].repeat(backslashes + 1));
        }
        backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
        quoted.push(unit);
    }
    [quoted, [BACKSLASH].repeat(backslashes), vec![QUOTE]].concat()
}

/// This process's variables with the command's changes, sorted by name. Case does not count in a name.
fn variables(command: &Command) -> Vec<u16> {
    let inherited = env::vars_os().map(|(name, value)| (name, Some(value)));
    let changed = command.get_envs().map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned)));
    let by_name: BTreeMap<_, _> = inherited.chain(changed).map(|pair| (pair.0.to_ascii_uppercase(), pair)).collect();
    let entries = by_name.into_values().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))));
    entries.flat_map(wide).chain([0]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_argument_stays_one_word() {
        let line = command_line(Command::new(r"C:\My Tools\a.exe").args(["", r#"say "hi\""#, r"C:\app\"]));
        assert_eq!(line, wide(r#""C:\My Tools\a.exe" "" "say \"hi\\\"" "C:\app\\""#));
    }
}
