//! Runs another program within limits, and leaves nothing of it behind.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::programs;
#[cfg(windows)]
use crate::windows::job::Group;

const MAX_OUTPUT_BYTES: usize = 4 << 20;
const POLL: Duration = Duration::from_millis(4);
/// How long a program gets to end what it started, and how long its last output may take to arrive.
const GRACE: Duration = Duration::from_secs(1);

/// What to do when a program floods standard output. Of a flood on standard error, the end is always kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Flood {
    /// The program is ended.
    Ends,
    /// The program goes on, and only the end of its output is kept.
    KeepsTheEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(i32),
    Killed,
    TimedOut(Duration),
    Flooded,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with {code}"),
            Self::Killed => write!(f, "was killed by a signal"),
            Self::TimedOut(limit) => {
                write!(f, "gave no answer in {}", twiceshy_core::text::count(limit.as_secs() as usize, "second"))
            }
            Self::Flooded => write!(f, "printed more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        }
    }
}

/// Runs `command` with `input` on its standard input. When this returns, all that it started has been ended too.
pub fn run(command: Command, input: &str, timeout: Duration, flood: Flood) -> Result<Finished> {
    let mut command = programs::startable(command);
    let started = Group::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    let (group, mut child) = started.with_context(|| format!("cannot run `{}`", command.get_program().display()))?;
    let (mut stdin, input) = (child.stdin.take().context("no input")?, input.to_owned());
    // A program that exits without reading still gets its output read.
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let stdout = Output::read(child.stdout.take().context("no output")?);
    let stderr = Output::read(child.stderr.take().context("no output")?);

    let is_flooded = || flood == Flood::Ends && stdout.total() > MAX_OUTPUT_BYTES;
    wait_until(timeout, || has_exited(&mut child) || is_flooded());
    let status = child.try_wait()?;
    if status.is_none() {
        group.ask_to_end();
        wait_until(GRACE, || has_exited(&mut child));
    }
    drop(group);
    let _ = child.kill();
    child.wait()?;
    // Something that left the group may hold the pipes open for ever.
    wait_until(GRACE, || stdout.reader.is_finished() && stderr.reader.is_finished());
    let ending = match status {
        _ if is_flooded() => Ending::Flooded,
        Some(status) => status.code().map_or(Ending::Killed, Ending::Exited),
        None => Ending::TimedOut(timeout),
    };
    Ok(Finished { ending, stdout: stdout.text(), stderr: stderr.text() })
}

/// Puts the program in a process group of its own, which Ctrl-C in the terminal does not reach.
pub fn shield_from_interrupts(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        command,
        windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP,
    );
}

fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

fn wait_until(limit: Duration, mut is_over: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_over() && since.elapsed() < limit {
        std::thread::sleep(POLL);
    }
}

#[derive(Default)]
struct Kept {
    latest: Vec<u8>,
    /// How many bytes there have been, with those that were dropped.
    total: usize,
}

/// One of a program's output streams, which a thread reads so that the pipe never fills.
struct Output {
    kept: Arc<Mutex<Kept>>,
    reader: JoinHandle<()>,
}

impl Output {
    fn read(mut pipe: impl Read + Send + 'static) -> Self {
        let kept = Arc::<Mutex<Kept>>::default();
        let shared = Arc::clone(&kept);
        let reader = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(read @ 1..) = pipe.read(&mut buffer)
                && let Ok(mut kept) = shared.lock()
            {
                if kept.latest.len() > MAX_OUTPUT_BYTES {
                    kept.latest.drain(..MAX_OUTPUT_BYTES / 2);
                }
                kept.latest.extend(&buffer[..read]);
                kept.total += read;
            }
        });
        Self { kept, reader }
    }

    fn total(&self) -> usize {
        self.kept.lock().map_or(0, |kept| kept.total)
    }

    fn text(&self) -> String {
        self.kept.lock().map(|kept| String::from_utf8_lossy(&kept.latest).into_owned()).unwrap_or_default()
    }
}

/// A process group that ends when this is dropped, and also when this process is killed.
/// Its leader is a shell that ends the group once the pipe from this process closes.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn spawn(command: &mut Command) -> Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        let mut leader = programs::shell("trap '' TERM HUP INT; read -r _; kill -TERM 0; sleep 1; kill -KILL 0");
        let leader = leader.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let group = Self(leader.context("cannot run sh")?);
        let child = command.process_group(group.0.id().cast_signed()).spawn()?;
        Ok((group, child))
    }

    fn ask_to_end(&self) {
        self.signal(libc::SIGTERM);
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the leader has not been waited for, so its id still names its own group.
        unsafe { libc::killpg(self.0.id().cast_signed(), signal) };
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        let _ = self.0.wait();
    }
}
