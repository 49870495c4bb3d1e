//! Starting on Linux with as little as possible, since that is most of what a tool call's hook costs. See also `build.rs`.

use std::ffi::c_int;
use std::io::Write;
use std::process::ExitCode;

const SIGNAL_STACK_BYTES: usize = 256 << 10;

/// Does what Rust's own start does, except to read `/proc/self/maps` for the sake of a message on stack overflow.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: no other thread exists yet, and the signal stack is mapped for the life of the process.
    unsafe {
        // A stream that is closed must not have its number taken by a file.
        for _ in (0..3).filter(|&stream| libc::fcntl(stream, libc::F_GETFD) == -1) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let stack = libc::mmap(std::ptr::null_mut(), SIGNAL_STACK_BYTES, access, kind, -1, 0);
        if stack != libc::MAP_FAILED {
            libc::sigaltstack(
                &libc::stack_t { ss_sp: stack, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES },
                std::ptr::null_mut(),
            );
        }
    }
    let code = crate::main();
    let _ = std::io::stdout().flush();
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == code).map_or(2, c_int::from)
}

/// These are all that the binary needs of the system's maths library. With them defined here the linker leaves it out, as `ldd` shows.
#[cfg(not(target_feature = "crt-static"))]
mod maths {
    #[unsafe(no_mangle)]
    extern "C" fn log(x: f64) -> f64 {
        libm::log(x)
    }

    #[unsafe(no_mangle)]
    extern "C" fn exp2(x: f64) -> f64 {
        libm::exp2(x)
    }

    #[unsafe(no_mangle)]
    extern "C" fn pow(x: f64, y: f64) -> f64 {
        libm::pow(x, y)
    }
}
