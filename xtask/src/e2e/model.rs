//! A scripted model that speaks Anthropic's Messages API on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::{Value, json};

pub(super) enum Step {
    Say(&'static str),
    Call(&'static str, Value),
    /// A harmless call, with a token count that makes the client compact.
    FillContext,
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    requests: Vec<Value>,
    replies: usize,
}

pub(super) struct Model {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub(super) fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let model = Self { address: format!("http://{}", listener.local_addr()?), state: Arc::default() };
        let state = Arc::clone(&model.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        Ok(model)
    }

    pub(super) fn play(&self, script: Vec<Step>) {
        let mut state = self.state.lock().expect("the server does not panic");
        (state.script, state.requests) = (script.into(), Vec::new());
    }

    /// What the model was sent for each step since `play`, as JSON text.
    pub(super) fn requests(&self) -> Vec<String> {
        self.state.lock().expect("the server does not panic").requests.iter().map(Value::to_string).collect()
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1));
    let (status, reply) = match path {
        Some("/v1/messages") => {
            ("200 OK", events(serde_json::from_slice(&body)?, &mut state.lock().expect("the server does not panic")))
        }
        _ => ("404 Not Found", String::new()),
    };
    Ok(write!(
        stream,
        "HTTP/1.1 {status}\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{reply}",
        reply.len()
    )?)
}

fn events(request: Value, state: &mut State) -> String {
    state.replies += 1;
    let mut message = json!({ "id": format!("msg_{}", state.replies), "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": { "input_tokens": 100, "output_tokens": 1 } });
    // A request without tools is the client's own, such as one for a title.
    let step = request["tools"].as_array().is_some_and(|tools| !tools.is_empty()).then(|| {
        state.requests.push(request);
        state.script.pop_front()
    });
    let mut step = step.flatten().unwrap_or(Step::Say("Done."));
    if matches!(step, Step::FillContext) {
        (message["usage"]["input_tokens"], step) = (json!(990_000), Step::Call("Bash", json!({ "command": "true" })));
    }
    let (block, delta, stop) = match step {
        Step::FillContext => unreachable!("it has just been replaced"),
        Step::Say(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Step::Call(name, input) => (
            json!({ "type": "tool_use", "id": format!("toolu_{}", state.replies), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
    };
    let frames = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 10 } }),
        json!({ "type": "message_stop" }),
    ];
    frames
        .iter()
        .map(|frame| format!("event: {}\ndata: {frame}\n\n", frame["type"].as_str().unwrap_or_default()))
        .collect()
}
