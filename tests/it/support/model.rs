//! A scripted model on loopback, for the real agent clients. Each request takes the next turn.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone)]
pub enum Turn {
    Text(String),
    /// A tool's name and arguments; for Codex's `apply_patch` the arguments are one string.
    Tool(&'static str, Value),
    TooManyRequests,
    NoCredit,
}

pub struct Model {
    pub url: String,
    turns: Arc<Mutex<Vec<Turn>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    pub fn start() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let model = Self {
            url: format!("http://{}", server.server_addr()),
            turns: Arc::default(),
            requests: Arc::default(),
        };
        let (turns, requests) = (model.turns.clone(), model.requests.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
                let Some(speak) = dialect(request.url()) else { continue };
                let mut requests = requests.lock().unwrap();
                requests.push(body);
                let mut turns = turns.lock().unwrap();
                let turn = if turns.len() > 1 { turns.remove(0) } else { turns[0].clone() };
                let _ = request.respond(respond(&turn, speak(&turn, requests.len())));
            }
        });
        model
    }

    /// The last turn repeats.
    pub fn script(&self, turns: Vec<Turn>) {
        *self.turns.lock().unwrap() = turns;
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

type Dialect = fn(&Turn, usize) -> Vec<Value>;

fn dialect(url: &str) -> Option<Dialect> {
    let dialects: [(&str, Dialect); 3] =
        [("/messages", claude), ("/responses", codex), (":streamGenerateContent", gemini)];
    dialects
        .iter()
        .find(|(end, _)| url.split('?').next().unwrap().ends_with(end))
        .map(|(_, speak)| *speak)
}

fn respond(turn: &Turn, events: Vec<Value>) -> Response<std::io::Cursor<Vec<u8>>> {
    let typed = |kind| Header::from_bytes("Content-Type", kind).unwrap();
    if matches!(turn, Turn::TooManyRequests) {
        let error = json!({"type": "error", "error": {"type": "rate_limit_error", "code": 429, "status": "RESOURCE_EXHAUSTED", "message": "slow down"}});
        return Response::from_string(error.to_string())
            .with_status_code(429)
            .with_header(typed("application/json"));
    }
    if matches!(turn, Turn::NoCredit) {
        let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"}});
        return Response::from_string(error.to_string())
            .with_status_code(400)
            .with_header(typed("application/json"));
    }
    let frame = |event: &Value| {
        format!(
            "{}data: {event}\n\n",
            event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default()
        )
    };
    Response::from_string(events.iter().map(frame).collect::<String>())
        .with_header(typed("text/event-stream"))
}

fn claude(turn: &Turn, id: usize) -> Vec<Value> {
    let (block, delta, stop) = match turn {
        Turn::Tool(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Turn::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Turn::TooManyRequests | Turn::NoCredit => return Vec::new(),
    };
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": {"input_tokens": 100, "output_tokens": 1}});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}}),
        json!({"type": "message_stop"}),
    ]
}

fn codex(turn: &Turn, id: usize) -> Vec<Value> {
    let call_id = format!("call_{id}");
    let item = match turn {
        Turn::Tool(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": call_id, "name": name, "input": input})
        }
        Turn::Tool(name @ "exec_command", input) => {
            json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": input.to_string()})
        }
        Turn::Tool(name, input) => {
            json!({"type": "function_call", "call_id": call_id, "name": name, "namespace": "mcp__alfred", "arguments": input.to_string()})
        }
        Turn::Text(text) => {
            json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": [{"type": "output_text", "text": text}]})
        }
        Turn::TooManyRequests | Turn::NoCredit => return Vec::new(),
    };
    let response = json!({"id": format!("resp_{id}"), "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}});
    vec![
        json!({"type": "response.created", "response": response}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]
}

fn gemini(turn: &Turn, _: usize) -> Vec<Value> {
    let part = match turn {
        Turn::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Turn::Text(text) => json!({"text": text}),
        Turn::TooManyRequests | Turn::NoCredit => return Vec::new(),
    };
    let usage =
        json!({"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120});
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": usage}),
    ]
}
