//! Work that goes on after the process that started it has ended.

use std::process::Command;

#[cfg(unix)]
const BACKGROUND_SECONDS: u32 = 4;

/// Starts a process that outlives this one, and that the client does not wait for.
#[cfg(unix)]
pub fn spawn(command: &mut Command) -> std::io::Result<()> {
    use std::process::Stdio;
    // SAFETY: `setsid` is safe to call between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::setsid();
            Ok(())
        });
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

#[cfg(windows)]
pub fn spawn(command: &mut Command) -> std::io::Result<()> {
    crate::windows::detached::spawn(command)
}

/// Does `work` in a copy of this process that the client does not wait for, or at once on Windows.
/// No other thread may be running.
pub fn in_background(work: impl FnOnce()) {
    #[cfg(unix)]
    // SAFETY: with one thread, the copy may do anything that this process could.
    match unsafe { libc::fork() } {
        1.. => return,
        0 => {
            // SAFETY: these only replace the standard streams, whose other ends the client reads until they close.
            unsafe {
                let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
                (0..3).for_each(|stream| _ = libc::dup2(null, stream));
            }
            set_deadline(BACKGROUND_SECONDS);
            work();
            exit_at_once()
        }
        _ => {}
    }
    work();
}

/// Exits with 0, without the runtime's tidying up. Output must have been flushed.
pub fn exit_at_once() -> ! {
    #[cfg(unix)]
    // SAFETY: `_exit` may be called at any time, also from a signal handler.
    unsafe {
        libc::_exit(0)
    }
    #[cfg(not(unix))]
    std::process::exit(0)
}

/// Ends this process after that long, unless `last_resort` has another plan. It replaces any earlier deadline.
pub fn set_deadline(seconds: u32) {
    #[cfg(unix)]
    // SAFETY: `alarm` only sets a timer.
    unsafe {
        libc::alarm(seconds);
    }
    #[cfg(windows)]
    crate::windows::last_resort::set_deadline(seconds);
}
