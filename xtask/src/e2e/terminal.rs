//! A pseudo-terminal, in which a test types as a person would.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const PATIENCE: Duration = Duration::from_secs(180);
/// A client takes keys that come faster than this for a paste, or drops those that come as a dialog opens.
const PAUSE: Duration = Duration::from_millis(1200);
/// What a program may ask of a terminal at its start, and the answer.
const QUERIES: [(&str, &str); 2] = [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c")];

pub(super) struct Terminal {
    program: Child,
    keyboard: File,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub(super) fn start(mut command: Command) -> Result<Self> {
        let (mut ours, mut theirs) = (0, 0);
        let mut size = libc::winsize { ws_row: 60, ws_col: 160, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the pointers are valid or null, and on success both descriptors are open and ours alone.
        let (keyboard, screen) = unsafe {
            ensure!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), &raw mut size) == 0, "no terminal");
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        command.env("TERM", "xterm-256color").stdin(screen.try_clone()?).stdout(screen.try_clone()?).stderr(screen);
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let terminal = Self { program: command.spawn()?, keyboard, output: Arc::default() };
        let (mut screen, output) = (terminal.keyboard.try_clone()?, Arc::clone(&terminal.output));
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 14];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                let text = String::from_utf8_lossy(&bytes[..length]);
                for (_, answer) in QUERIES.iter().filter(|(query, _)| text.contains(query)) {
                    let _ = screen.write_all(answer.as_bytes());
                }
                output.lock().expect("the reader does not panic").extend(&bytes[..length]);
            }
        });
        Ok(terminal)
    }

    /// All that has been printed, without escape sequences.
    pub(super) fn text(&self) -> String {
        let output = String::from_utf8_lossy(&self.output.lock().expect("the reader does not panic")).into_owned();
        let after_sequence = |piece: &str| match piece.strip_prefix('[') {
            Some(rest) => rest.split_once(|c: char| c.is_ascii_alphabetic()).unwrap_or_default().1.to_owned(),
            None => String::new(),
        };
        format!("[m{output}").split('\x1b').map(after_sequence).collect()
    }

    /// Spaces are ignored, because a client may move the cursor in their place.
    pub(super) fn wait_for(&self, words: &str) -> Result<()> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        self.wait_until(words, || squeezed(&self.text()).contains(&squeezed(words)))
    }

    pub(super) fn wait_until(&self, what: &str, has_happened: impl Fn() -> bool) -> Result<()> {
        let start = Instant::now();
        while !has_happened() {
            let text = self.text();
            let end = &text[text.ceil_char_boundary(text.len().saturating_sub(3000))..];
            ensure!(start.elapsed() < PATIENCE, "waited in vain for \"{what}\". The screen ends in:\n{end}");
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(())
    }

    /// Types the keys, and then Enter.
    pub(super) fn enter(&mut self, keys: &str) -> Result<()> {
        for keys in [keys, "\r"] {
            std::thread::sleep(PAUSE);
            self.keyboard.write_all(keys.as_bytes())?;
        }
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // SAFETY: the program leads a process group of its own, and has not been waited for, so the id is still its.
        unsafe { libc::killpg(self.program.id().cast_signed(), libc::SIGKILL) };
        let _ = self.program.wait();
    }
}
