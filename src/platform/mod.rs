//! What differs between operating systems.

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
mod quick_start;

use std::process::{Command, Stdio};

#[cfg(unix)]
const BACKGROUND_SECONDS: u32 = 4;

pub(crate) fn open_in_browser(address: &str) -> std::io::Result<()> {
    let opener = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    spawn_detached(Command::new(opener).arg(address))
}

pub(crate) fn discard_typed_ahead() {
    #[cfg(unix)]
    // SAFETY: `tcflush` only drops a terminal's unread input, and fails harmlessly on anything else.
    unsafe {
        libc::tcflush(0, libc::TCIFLUSH);
    }
}

/// Starts a process that outlives this one, and that the client does not wait for.
pub(crate) fn spawn_detached(command: &mut Command) -> std::io::Result<()> {
    #[cfg(unix)]
    // SAFETY: `setsid` is safe to call between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::setsid();
            Ok(())
        });
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// Does `work` in a copy of this process that the client does not wait for, or else at once. No other thread may be running.
pub(crate) fn in_background(work: impl FnOnce()) {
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
pub(crate) fn exit_at_once() -> ! {
    #[cfg(unix)]
    // SAFETY: `_exit` may be called at any time, also from a signal handler.
    unsafe {
        libc::_exit(0)
    }
    #[cfg(not(unix))]
    std::process::exit(0)
}

#[cfg(unix)]
pub(crate) use unix::{on_crash_or_deadline, set_deadline};

#[cfg(unix)]
mod unix {
    use std::sync::OnceLock;

    static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();

    /// Calls `handler` on a crash in C code, an index that was cut short under the map, a stack overflow, or the deadline.
    pub(crate) fn on_crash_or_deadline(handler: fn(&str) -> !) {
        extern "C" fn on_signal(signal: libc::c_int) {
            extern "C" fn give_up(_: libc::c_int) {
                super::exit_at_once()
            }
            // The handler allocates, which may hang or crash here. The process must then still end with 0.
            for second in [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT] {
                install(second, give_up);
            }
            set_deadline(1);
            HANDLER
                .get()
                .inspect(|handler| handler(if signal == libc::SIGALRM { "it took too long" } else { "it crashed" }));
        }
        HANDLER.get_or_init(|| handler);
        for signal in [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT] {
            install(signal, on_signal);
        }
    }

    fn install(signal: libc::c_int, handler: extern "C" fn(libc::c_int)) {
        // SAFETY: a zeroed `sigaction` is valid, and `handler` has the signature that these flags ask for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }

    pub(crate) fn set_deadline(seconds: u32) {
        // SAFETY: `alarm` only sets a timer.
        unsafe { libc::alarm(seconds) };
    }
}

/// The client's own timeout is the only deadline here.
#[cfg(not(unix))]
pub(crate) fn on_crash_or_deadline(_: fn(&str) -> !) {}

#[cfg(not(unix))]
pub(crate) fn set_deadline(_: u32) {}
