//! Each test starts this test binary again, to play a part that `PART` names.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::process::{self, Ending, Flood};
use crate::{detach, last_resort};

const PART: &str = "TWICESHY_TEST_PART";
const PLAYER: &str = "windows::tests::play";
const LONG: Duration = Duration::from_secs(60);

fn playing(part: &str, folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([PLAYER, "--ignored", "--nocapture"]).env(PART, part).current_dir(folder);
    command
}

#[test]
#[ignore = "the other tests start it"]
#[expect(clippy::zombie_processes, reason = "the child is meant to outlive its parent")]
fn play() {
    match env::var(PART).unwrap_or_default().as_str() {
        "holder" => {
            let lock = fs::File::create("lock").unwrap();
            lock.lock().unwrap();
            fs::write("started", "").unwrap();
            wait_for(|| Path::new("stop").exists());
        }
        "parent" => {
            playing("holder", ".".as_ref()).spawn().unwrap();
            wait_for(|| Path::new("started").exists());
        }
        "detacher" => detach::spawn(&mut playing("holder", &env::current_dir().unwrap())).unwrap(),
        "crasher" => {
            last_resort::restart_on_signal(["--list", "--"]);
            // SAFETY: it is not; the write is there to crash.
            unsafe { std::ptr::dangling_mut::<u8>().write_volatile(1) };
        }
        _ => {}
    }
}

#[track_caller]
fn wait_for(has_happened: impl Fn() -> bool) {
    let since = Instant::now();
    while !has_happened() {
        assert!(since.elapsed() < LONG, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

fn holder_runs(folder: &Path) -> bool {
    fs::File::open(folder.join("lock")).unwrap().try_lock().is_err()
}

#[test]
fn what_a_program_started_ends_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let finished = process::run(playing("parent", folder.path()), "", LONG, Flood::Ends).unwrap();
    assert!(finished.ending == Ending::Exited(0), "{}", finished.stderr);
    let since = Instant::now();
    wait_for(|| !holder_runs(folder.path()));
    assert!(since.elapsed() < LONG / 2, "it ended only by itself");
}

#[test]
fn a_detached_process_outlives_its_parent_and_holds_none_of_its_pipes() {
    let folder = tempfile::tempdir().unwrap();
    assert!(playing("detacher", folder.path()).output().unwrap().status.success());
    wait_for(|| folder.path().join("started").exists());
    assert!(holder_runs(folder.path()));
    fs::write(folder.path().join("stop"), "").unwrap();
    wait_for(|| !holder_runs(folder.path()));
}

#[test]
fn after_a_crash_a_new_run_answers() {
    let output = playing("crasher", &env::temp_dir()).output().unwrap();
    // The new run lists the tests whose names hold `--after-crash`.
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("0 tests, 0 benchmarks"));
}
