//! A scripted model that speaks Anthropic's, OpenAI's and Google's streaming APIs on loopback.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::{Value, json};

/// One reply of the scripted model.
pub(super) enum Step {
    Say(&'static str),
    Call(&'static str, Value),
    /// A harmless call, with a token count that makes the client compact.
    FillContext,
    /// A step that is computed from the request's JSON text, for a call that needs something the model was told.
    FromRequest(fn(&str) -> Step),
}

impl Step {
    fn words(&self) -> &str {
        if let Self::Say(text) = self { text } else { "Done." }
    }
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
    let dialect: Option<Dialect> = match path.unwrap_or_default() {
        "/v1/messages" => Some(anthropic_messages),
        "/v1/responses" => Some(openai_responses),
        "/v1/chat/completions" => Some(openai_completions),
        path if path.ends_with(":streamGenerateContent") => Some(google_content),
        _ => None,
    };
    let (status, reply) = match dialect.zip(serde_json::from_slice(&body).ok()) {
        Some((dialect, request)) => {
            ("200 OK", answer(dialect, request, &mut state.lock().expect("the server does not panic")))
        }
        None => ("404 Not Found", String::new()),
    };
    Ok(write!(
        stream,
        "HTTP/1.1 {status}\r\ncontent-type: text/event-stream\r\n\
         content-length: {}\r\nconnection: close\r\n\r\n{reply}",
        reply.len()
    )?)
}

/// Renders a step as one API's event stream. It is also given a number to make ids from, and the model's name.
type Dialect = fn(Step, usize, &Value) -> String;

fn answer(dialect: Dialect, request: Value, state: &mut State) -> String {
    state.replies += 1;
    let model = request["model"].clone();
    let mut step = Step::Say("Done.");
    // A request without tools is the client's own, such as one for a title, and uses up no step of the script.
    if request["tools"].as_array().is_some_and(|tools| !tools.is_empty()) {
        match state.script.pop_front() {
            Some(Step::FromRequest(make)) => step = make(&request.to_string()),
            Some(next) => step = next,
            None => {}
        }
        state.requests.push(request);
    }
    dialect(step, state.replies, &model)
}

fn stream(frames: &[Value]) -> String {
    frames.iter().map(|frame| format!("data: {frame}\n\n")).collect()
}

/// A call whose input is a string goes to a tool that takes free text.
fn openai_responses(step: Step, number: usize, _: &Value) -> String {
    let id = format!("call_{number}");
    let item = match step {
        Step::Call(name, input @ Value::String(_)) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": input })
        }
        Step::Call(name, input) => match name.rsplit_once("__") {
            Some((server, tool)) => {
                json!({
                    "type": "function_call",
                    "call_id": id,
                    "namespace": server,
                    "name": tool,
                    "arguments": input.to_string(),
                })
            }
            None => json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() }),
        },
        other => {
            json!({
                "type": "message",
                "role": "assistant",
                "content": [{ "type": "output_text", "text": other.words() }],
            })
        }
    };
    stream(&[
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id } }),
    ])
}

fn openai_completions(step: Step, number: usize, model: &Value) -> String {
    let (delta, end) = match step {
        Step::Call(name, input) => {
            let call = json!({
                "index": 0,
                "id": format!("call_{number}"),
                "type": "function",
                "function": { "name": name, "arguments": input.to_string() },
            });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
        other => (json!({ "role": "assistant", "content": other.words() }), "stop"),
    };
    let chunk = |choice: Value| {
        json!({
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": model,
            "choices": [choice],
        })
    };
    stream(&[
        chunk(json!({ "index": 0, "delta": delta })),
        chunk(json!({ "index": 0, "delta": {}, "finish_reason": end })),
    ]) + "data: [DONE]\n\n"
}

fn google_content(step: Step, _: usize, _: &Value) -> String {
    let part = match step {
        Step::Call(name, input) => json!({ "functionCall": { "name": name, "args": input } }),
        other => json!({ "text": other.words() }),
    };
    stream(&[json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] })])
}

fn anthropic_messages(mut step: Step, number: usize, model: &Value) -> String {
    let mut message = json!({
        "id": format!("msg_{number}"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": { "input_tokens": 100, "output_tokens": 1 },
    });
    if matches!(step, Step::FillContext) {
        (message["usage"]["input_tokens"], step) = (json!(990_000), Step::Call("Bash", json!({ "command": "true" })));
    }
    let (block, delta, stop) = match step {
        Step::FillContext | Step::FromRequest(_) => unreachable!("it has just been replaced"),
        Step::Say(text) => {
            (json!({ "type": "text", "text": "" }), json!({ "type": "text_delta", "text": text }), "end_turn")
        }
        Step::Call(name, input) => (
            json!({ "type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {} }),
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
