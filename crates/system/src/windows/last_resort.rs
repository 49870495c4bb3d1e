//! A sleeping thread stands in for the alarm, and the filter for unhandled exceptions for the signal handlers.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, io, process, thread};

use windows_sys::Win32::System::Diagnostics::Debug::{EXCEPTION_POINTERS, SetUnhandledExceptionFilter};

use crate::last_resort::{CRASHED, TIMED_OUT};

enum Plan {
    Fail,
    Exit,
    Restart([String; 2]),
}

static PLAN: Mutex<Plan> = Mutex::new(Plan::Fail);
/// How many deadlines have been set. Only the latest counts.
static DEADLINES: AtomicU32 = AtomicU32::new(0);

/// After a crash or at the deadline, this binary starts again with `arguments` and then `CRASHED` or `TIMED_OUT`.
pub fn restart_on_signal(arguments: [&str; 2]) {
    adopt(Plan::Restart(arguments.map(str::to_owned)));
}

/// After a crash or at the deadline, the process ends at once with code 0.
pub fn exit_on_signal() {
    adopt(Plan::Exit);
}

pub(crate) fn set_deadline(seconds: u32) {
    let own = DEADLINES.fetch_add(1, Ordering::SeqCst) + 1;
    // Without the thread, the client's own timeout is the deadline.
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(Duration::from_secs(seconds.into()));
        if DEADLINES.load(Ordering::SeqCst) == own {
            follow_plan(TIMED_OUT);
        }
    });
}

fn plan() -> MutexGuard<'static, Plan> {
    PLAN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn adopt(new: Plan) {
    *plan() = new;
    // SAFETY: the filter has the signature that the system expects, and never returns.
    unsafe { SetUnhandledExceptionFilter(Some(after_crash)) };
}

extern "system" fn after_crash(_: *const EXCEPTION_POINTERS) -> i32 {
    // This thread may have run out of stack.
    let _ = thread::Builder::new().spawn(|| follow_plan(CRASHED)).map(thread::JoinHandle::join);
    process::exit(0)
}

fn follow_plan(cause: &str) {
    match &*plan() {
        Plan::Fail => process::exit(1),
        Plan::Exit => {}
        Plan::Restart(arguments) => {
            // A slow main thread is still at work, and must not answer as well. A crashed one may hold this lock.
            let _output = (cause == TIMED_OUT).then(|| io::stdout().lock());
            let run = |binary| Command::new(binary).args(arguments).arg(cause).stdin(Stdio::null()).status();
            let _ = env::current_exe().and_then(run);
            process::exit(0)
        }
    }
    process::exit(0)
}
