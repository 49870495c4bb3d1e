//! Headless Chromium, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::scratch::{Scratch, eventually};

/// A program that is ended with the test.
pub(crate) struct Running(Child, BufReader<ChildStdout>);

impl Running {
    /// Also returns the first line of its output that holds `sign`.
    pub(crate) fn until(command: &mut Command, sign: &str) -> (Self, String) {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("it is on PATH");
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut running = Self(child, output);
        let line = running.next_line_with(sign);
        (running, line)
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }

    pub(crate) fn next_line_with(&mut self, sign: &str) -> String {
        (&mut self.1).lines().map(Result::unwrap).find(|line| line.contains(sign)).expect("it prints that")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0).build().new_agent()
}

pub(crate) struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub(crate) fn start(scratch: &Scratch) -> Self {
        let path = std::env::var_os("PATH").unwrap();
        let on_path = |name: &str| twiceshy_system::programs::find(name.as_ref(), &path).expect(name);
        let (driver, line) = Running::until(
            scratch.command(on_path("chromedriver").to_str().unwrap()).arg("--port=0"),
            "successfully on port",
        );
        let address = format!("http://127.0.0.1:{}/session", line.rsplit(' ').next().unwrap().trim_end_matches('.'));
        let flags = "--headless --disable-gpu --disable-quic --no-first-run \
            --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage --lang=en";
        #[cfg(unix)]
        // SAFETY: `geteuid` has no preconditions.
        let flags = if unsafe { libc::geteuid() } == 0 { format!("{flags} --no-sandbox") } else { flags.to_owned() };
        let options = json!({ "binary": on_path("chromium"), "args": flags.split(' ').collect::<Vec<_>>() });
        let made = post(&address, json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": options } } }));
        Self {
            session: format!("{address}/{}", made["sessionId"].as_str().unwrap_or_else(|| panic!("{made}"))),
            _driver: driver,
        }
    }

    fn send(&self, path: &str, body: Value) -> Value {
        post(&format!("{}/{path}", self.session), body)
    }

    pub(crate) fn open(&self, url: &str) {
        assert_eq!(self.send("url", json!({ "url": url })), Value::Null);
    }

    pub(crate) fn act_as_a_phone(&self) {
        let screen = json!({ "width": 375, "height": 740, "deviceScaleFactor": 1, "mobile": true });
        self.send("goog/cdp/execute", json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": screen }));
    }

    pub(crate) fn value(&self, expression: &str) -> Value {
        self.send("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The cookies that go with a request for the page that is open.
    pub(crate) fn cookies(&self) -> Value {
        let text = client().get(format!("{}/cookie", self.session)).call().unwrap().body_mut().read_to_string();
        serde_json::from_str::<Value>(&text.unwrap()).unwrap()["value"].take()
    }

    /// A page ignores its forms for a moment after they have appeared, which no person notices.
    fn wait_until_settled(&self) {
        let is_settled = "document.readyState == 'complete' && !document.documentElement.matches('[data-settling]')";
        eventually(|| self.value(is_settled) == true);
    }

    pub(crate) fn click(&self, selector: &str) {
        self.wait_until_settled();
        let found = self.send("element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().and_then(|found| found.values().next()?.as_str()).unwrap();
        assert_eq!(self.send(&format!("element/{id}/click"), json!({})), Value::Null, "{selector}");
    }

    pub(crate) fn press(&self, keys: &str) {
        self.wait_until_settled();
        let actions: Vec<Value> = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })))
            .collect();
        assert_eq!(
            self.send("actions", json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] })),
            Value::Null
        );
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, text: &str) {
        let shown = || self.value("document.readyState == 'complete' && document.body.innerText");
        eventually(|| shown().as_str().is_some_and(|shown| shown.contains(text)));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).call();
    }
}

fn post(url: &str, body: Value) -> Value {
    let text = client().post(url).send(body.to_string()).unwrap().body_mut().read_to_string().unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["value"].take()
}
