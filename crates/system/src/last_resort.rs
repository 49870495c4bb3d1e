//! Gets a process out of a crash or past its deadline, doing only what is safe in a signal handler.
//!
//! A handler may not allocate or take a lock, so it cannot write a log or an answer. It replaces the process with a new
//! run of the same binary, which can.

/// The last argument of the new run, which says what happened.
pub const CRASHED: &str = "--after-crash";
pub const TIMED_OUT: &str = "--after-deadline";

#[cfg(unix)]
pub use unix::{exit_on_signal, restart_on_signal};

#[cfg(windows)]
pub use crate::windows::last_resort::{exit_on_signal, restart_on_signal};

#[cfg(unix)]
mod unix {
    use std::ffi::CString;
    use std::os::unix::ffi::OsStringExt;
    use std::sync::OnceLock;

    /// The deadline, a fault in C code or a stack overflow, a mapped file that was cut short, and an abort.
    const SIGNALS: [libc::c_int; 4] = [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT];

    struct Restart {
        program: CString,
        arguments: [CString; 2],
        crashed: CString,
        timed_out: CString,
    }

    static RESTART: OnceLock<Restart> = OnceLock::new();

    /// On any of the signals, this binary starts again with `arguments` and then `CRASHED` or `TIMED_OUT`.
    pub fn restart_on_signal(arguments: [&str; 2]) {
        let text = |text: &str| CString::new(text).unwrap_or_default();
        let program = std::env::current_exe().unwrap_or_default().into_os_string().into_vec();
        RESTART.get_or_init(|| Restart {
            program: CString::new(program).unwrap_or_default(),
            arguments: arguments.map(text),
            crashed: text(super::CRASHED),
            timed_out: text(super::TIMED_OUT),
        });
        SIGNALS.into_iter().for_each(|signal| handle(signal, restart));
    }

    /// On any of the signals, the process ends at once with code 0.
    pub fn exit_on_signal() {
        SIGNALS.into_iter().for_each(|signal| handle(signal, exit));
    }

    extern "C" fn restart(signal: libc::c_int) {
        // Reading a `OnceLock` that has been set is one atomic load.
        if let Some(Restart { program, arguments: [first, second], crashed, timed_out }) = RESTART.get() {
            let cause = if signal == libc::SIGALRM { timed_out } else { crashed };
            let arguments = [program.as_ptr(), first.as_ptr(), second.as_ptr(), cause.as_ptr(), std::ptr::null()];
            // SAFETY: both calls are async-signal-safe, and the list holds valid strings and ends with a null. The
            // timer is cancelled because it would outlive `execv`, and end the new run with an error.
            unsafe {
                libc::alarm(0);
                libc::execv(program.as_ptr(), arguments.as_ptr());
            }
        }
        exit(signal)
    }

    extern "C" fn exit(_: libc::c_int) {
        crate::detach::exit_at_once()
    }

    fn handle(signal: libc::c_int, handler: extern "C" fn(libc::c_int)) {
        // SAFETY: a zeroed `sigaction` is valid, and `handler` has the signature that these flags ask for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handler as usize;
            // Rust's start-up has made the alternate stack. A signal that is blocked would stay so in the new run.
            action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
