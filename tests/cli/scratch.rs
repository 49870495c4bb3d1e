//! A scratch home and repository. The binary runs there with a cleared environment.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use twiceshy_system::folders::RealPath;

use crate::system;

pub(crate) struct Scratch {
    _folder: tempfile::TempDir,
    pub binary: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub cwd: PathBuf,
    pub session: String,
    pub variables: Vec<(&'static str, String)>,
    calls: Cell<usize>,
}

pub(crate) struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap_or_else(|| panic!("the process ended with {}", output.status));
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// The hook's answer; `null` when it said nothing.
#[derive(Debug)]
pub(crate) struct Answer(pub Value);

impl Answer {
    /// Whatever happens, a hook exits with 0 and writes nothing to stderr.
    #[track_caller]
    pub(crate) fn of(output: Output) -> Self {
        assert_eq!((output.code, output.stderr.as_str()), (0, ""));
        Self(if output.stdout.is_empty() { Value::Null } else { serde_json::from_str(&output.stdout).unwrap() })
    }

    pub(crate) fn decision(&self) -> &str {
        self.0["hookSpecificOutput"]["permissionDecision"].as_str().or(self.0["decision"].as_str()).unwrap_or("pass")
    }

    pub(crate) fn reason(&self) -> &str {
        self.0["hookSpecificOutput"]["permissionDecisionReason"]
            .as_str()
            .or(self.0["reason"].as_str())
            .unwrap_or_default()
    }

    pub(crate) fn context(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
    }

    pub(crate) fn notice(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }
}

pub(crate) fn data(name: &str) -> PathBuf {
    absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)).unwrap()
}

pub(crate) fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command } })
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self::named("app")
    }

    pub(crate) fn named(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().real_path().unwrap();
        let (home, project) = (top.join("home"), top.join(name));
        [&home, &project, &top.join("tmp")].iter().for_each(|path| fs::create_dir(path).unwrap());
        let variables = vec![("TMPDIR", top.join("tmp").display().to_string())];
        let scratch = Self {
            _folder: folder,
            binary: absolute(env!("CARGO_BIN_EXE_twiceshy")).unwrap(),
            home,
            cwd: project.clone(),
            project,
            session: "first".into(),
            variables,
            calls: Cell::new(0),
        };
        if cfg!(windows) && system::git().is_none() {
            system::write_empty_repository(&scratch.project);
        } else {
            scratch.git(&["init", "--quiet", "--initial-branch=main"]);
        }
        scratch
    }

    pub(crate) fn teaching(sentences: &[&str]) -> Self {
        let scratch = Self::new();
        sentences.iter().for_each(|sentence| drop(scratch.ok(&["teach", sentence])));
        scratch
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.cwd)
            .env_clear()
            .envs(system::variables(&self.home))
            .env("TWICESHY_SYSTEM_ROOT", self.home.with_file_name("system"))
            .envs(self.variables.iter().cloned());
        command
    }

    pub(crate) fn git(&self, arguments: &[&str]) {
        let output = self
            .command("git")
            .args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub(crate) fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "work"]);
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn team_rule(&self, id: &str, front_matter: &str) -> PathBuf {
        self.write(format!(".twiceshy/rules/{id}.md"), format!("---\n{front_matter}\n---\nText of {id}.\n"))
    }

    pub(crate) fn run_with(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut command = self.command(self.binary.to_str().unwrap());
        let mut child = command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Output {
        self.run_with(arguments, b"")
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.code, 0, "{arguments:?}: {}", output.stderr);
        output.stdout
    }

    /// Returns the error's text.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.code, 2, "{arguments:?}: {}", output.stdout);
        output.stderr
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The rules in force, each as `id action`.
    pub(crate) fn rules(&self) -> Vec<String> {
        fields(&self.json(&["rule", "list"]), &["id", "action"])
    }

    #[track_caller]
    pub(crate) fn raw_hook(&self, payload: &[u8]) -> Answer {
        Answer::of(self.run_with(&["hook", "claude-code"], payload))
    }

    pub(crate) fn hook(&self, event: &str, mut payload: Value) -> Answer {
        self.calls.set(self.calls.get() + usize::from(event == "PreToolUse"));
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.as_str().into();
        payload["tool_use_id"] = format!("call-{}", self.calls.get()).into();
        payload["cwd"] = json!(self.cwd);
        self.raw_hook(payload.to_string().as_bytes())
    }

    pub(crate) fn start(&self, source: &str) -> Answer {
        self.hook("SessionStart", json!({ "source": source }))
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub(crate) fn configure(&self, settings: &str) {
        self.write(self.home.join(".twiceshy/config.toml"), settings);
    }

    /// A team rule with no check.
    pub(crate) fn advice(&self, id: &str, text: &str) -> PathBuf {
        self.write(format!(".twiceshy/rules/{id}.md"), text)
    }

    pub(crate) fn prompt(&self, text: &str) -> Answer {
        self.hook("UserPromptSubmit", json!({ "prompt": text }))
    }

    /// Tries a call, and reports that it succeeded unless it was stopped.
    pub(crate) fn call(&self, call: Value) -> Answer {
        let answer = self.hook("PreToolUse", call.clone());
        if answer.decision() == "pass" {
            self.hook("PostToolUse", call);
        }
        answer
    }

    pub(crate) fn shell(&self, command: &str) -> Answer {
        self.call(bash(command))
    }

    pub(crate) fn failing_shell(&self, command: &str, error: &str) {
        let mut call = bash(command);
        assert_eq!(self.hook("PreToolUse", call.clone()).decision(), "pass");
        call["error"] = error.into();
        self.hook("PostToolUseFailure", call);
    }

    pub(crate) fn agent_writes(&self, path: &str, content: &str) -> Answer {
        self.call(
            json!({ "tool_name": "Write", "tool_input": { "file_path": self.project.join(path), "content": content } }),
        )
    }

    pub(crate) fn agent_edits(&self, path: &str, old: &str, new: &str) -> Answer {
        let input = json!({ "file_path": self.project.join(path), "old_string": old, "new_string": new });
        self.call(json!({ "tool_name": "Edit", "tool_input": input }))
    }

    pub(crate) fn stop(&self, reply: &str) -> Answer {
        self.hook("Stop", json!({ "last_assistant_message": reply }))
    }

    /// Every file that twiceshy keeps.
    pub(crate) fn stored_files(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.home.join(".twiceshy")];
        while let Some(at) = paths.iter().position(|path| path.is_dir()) {
            let folder = paths.swap_remove(at);
            paths.extend(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
        }
        paths.retain(|path| path.is_file());
        paths
    }

    pub(crate) fn stored_text(&self) -> String {
        self.stored_files()
            .iter()
            .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned())
            .collect()
    }
}

/// Each object of a list as the named fields, with spaces between them.
pub(crate) fn fields(list: &Value, names: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| names.iter().map(|name| text(&item[name])).collect::<Vec<_>>().join(" "))
        .collect()
}

/// For what another process does in its own time.
#[track_caller]
pub(crate) fn eventually(mut has_happened: impl FnMut() -> bool) {
    let since = std::time::Instant::now();
    while !has_happened() {
        assert!(since.elapsed().as_secs() < 60, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}
