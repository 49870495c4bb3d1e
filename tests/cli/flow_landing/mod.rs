//! The end of a run: `flow land`, and the commands around it.

mod branch;
mod checkout;
mod killed;
/// The stand-in for `gh` is a shell script.
#[cfg(unix)]
mod pull_request;
mod reading;
mod setbacks;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::system::slashed;

const REQUEST: &str = "Add the answer. It is needed for the quiz.";
const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A project on `main` whose check fails once there is a file `broken`, and runs the user's `~/during-check` once.
fn project() -> Scratch {
    let scratch = Scratch::new();
    let check = "if [ -f ~/during-check ]; then mv ~/during-check ~/did; sh ~/did; fi; ! cat brok?n 2>/dev/null";
    scratch.write(".twiceshy/config.toml", format!("[flow]\nchecks = [\"{check}\"]\n"));
    scratch.write(".gitignore", "*.log\n");
    scratch.write("lines", LINES);
    scratch.write("other", "other\n");
    scratch
        .sh("git symbolic-ref HEAD refs/heads/main; git config user.name Ann; git config user.email ann@example.com");
    scratch.commit();
    scratch.ok(&["trust", "--yes"]);
    scratch
}

/// An executor that runs `work` as its Implementation, and keeps that stage's prompt in `~/prompt`.
fn agent(work: &str) -> String {
    let answer = json!({
        "status": "completed", "summary": "The answer is 42.", "artefact": "# Done", "stages": ["Implementation"],
    });
    format!("if [ $TWICESHY_FLOW_STAGE = Implementation ]; then cat > ~/prompt; {work}; fi; echo '{answer}'")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

impl Scratch {
    /// Runs a line in the project, and returns what it printed.
    #[track_caller]
    fn sh(&self, line: &str) -> String {
        let output = self.command("sh").args(["-ec", line]).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    fn script(&self, path: impl AsRef<Path>, body: &str) {
        let file = self.write(path, format!("#!/bin/sh\n{body}\n"));
        self.sh(&format!("chmod +x '{}'", slashed(file)));
    }

    /// The status of a new run that waits for the last go.
    fn verified(&self, work: &str) -> Value {
        let status = self.json(&["flow", "start", REQUEST, "--auto", "--command", &agent(work)]);
        assert_eq!(status["state"], "waiting", "{status:#}");
        status
    }

    /// The worktree of a new run that has had its last go.
    fn approved(&self, work: &str) -> PathBuf {
        self.verified(work);
        text(&self.json(&["flow", "decide", "go"])["worktree"]).into()
    }

    fn during_the_next_check(&self, line: &str) {
        self.write(self.home.join("during-check"), format!("cd '{}'; {line}", self.project.display()));
    }

    #[track_caller]
    fn land(&self) -> Value {
        self.json(&["flow", "land", "--yes"])["landing"].take()
    }

    /// The branches, the index and every file.
    fn checkout_state(&self) -> String {
        self.sh("git for-each-ref refs/heads/main refs/stash; git ls-files --stage; git status --short --ignored
                 find . -name .git -prune -o -type f -exec cksum {} + | sort")
    }

    /// Returns the refusal, which has to leave the checkout as it was.
    #[track_caller]
    fn landing_refused(&self, flags: &[&str]) -> String {
        let before = self.checkout_state();
        let refusal = self.fails(&[&["flow", "land", "--yes"], flags].concat());
        assert_eq!(self.checkout_state(), before);
        refusal
    }

    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(self.sh("git branch --list 'twiceshy/*'; git worktree list | sed 1d; ls ~/.twiceshy/worktrees"), "");
        assert_eq!(self.json(&["flow", "replay"])["differences"], json!([]));
    }

    /// What a terminal shows of `twiceshy ARGUMENTS`. Each answer is typed once its question has appeared.
    #[cfg(target_os = "linux")]
    fn on_a_terminal(&self, arguments: &str, dialogue: &[(&str, &str)]) -> String {
        use std::io::{Read, Write};
        let line = format!("stty cols 200; {} {arguments}", env!("CARGO_BIN_EXE_twiceshy"));
        let mut script = self.command("timeout");
        script.args(["60", "script", "-qc", &line, "/dev/null"]).env("TERM", "xterm");
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut keys, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (mut screen, mut buffer) = (String::new(), [0; 4096]);
        for (question, answer) in dialogue {
            let seen = screen.len();
            while !screen[seen..].contains(question) {
                let read = output.read(&mut buffer).unwrap();
                assert!(read > 0, "`{question}` was not asked: {screen}");
                screen += &String::from_utf8_lossy(&buffer[..read]);
            }
            write!(keys, "{answer}\r").unwrap();
        }
        screen += &std::io::read_to_string(output).unwrap();
        child.wait().unwrap();
        screen
    }
}
