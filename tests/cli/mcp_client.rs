//! Talks to `twiceshy mcp` as Claude Code does, with a new server for each request.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::Scratch;

impl Scratch {
    /// The server's greeting, and its answer to the request.
    pub(crate) fn mcp(&self, method: &str, params: Value) -> (Value, Value) {
        let mut command = self.command(self.binary.to_str().unwrap());
        let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = server.stdin.take().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut ask = |method: &str, params: Value| {
            let request = json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params });
            writeln!(input, "{request}").unwrap();
            serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
        };
        let client = json!({ "name": "test", "version": "1" });
        let greeting =
            ask("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }));
        let answer = ask(method, params);
        drop(input);
        assert!(server.wait().unwrap().success());
        (greeting, answer)
    }

    /// `Err` holds the text of a refusal.
    pub(crate) fn tool(&self, name: &str, arguments: Value) -> Result<Value, String> {
        let (_, result) = self.mcp("tools/call", json!({ "name": name, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true {
            Err(text.to_owned())
        } else {
            Ok(serde_json::from_str(text).unwrap_or_else(|_| text.into()))
        }
    }
}
