//! A stand-in for Slack's Web API on loopback. It hands out two messages a page.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const TOKEN: &str = "the-bot-token";

#[derive(Default)]
pub struct Workspace {
    pub messages: Vec<Value>,
    /// For a method, the error of its next calls, and how many of them.
    pub faults: HashMap<&'static str, (&'static str, usize)>,
}

pub struct Slack {
    server: Arc<Server>,
    workspace: Arc<Mutex<Workspace>>,
}

impl Slack {
    pub fn start() -> Self {
        let slack = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            workspace: Arc::default(),
        };
        let (server, workspace) = (slack.server.clone(), slack.workspace.clone());
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| workspace.lock().unwrap().serve(request))
        });
        slack
    }

    pub fn url(&self) -> String {
        format!("http://{}/api", self.server.server_addr())
    }

    pub fn state(&self) -> MutexGuard<'_, Workspace> {
        self.workspace.lock().unwrap()
    }

    /// Adds a message to the channel, and returns its id.
    pub fn post(&self, mut message: Value) -> String {
        message["channel"] = "C1".into();
        self.state().add(message)
    }

    pub fn reply(&self, user: &str, text: &str) {
        self.post(json!({"user": user, "text": text, "thread_ts": self.briefing()["ts"]}));
    }

    pub fn briefing(&self) -> Value {
        self.state()
            .messages
            .iter()
            .rfind(|message| message["text"].as_str().unwrap().starts_with("[Spec Gate]"))
            .unwrap()
            .clone()
    }

    pub fn react(&self, user: &str, name: &str) {
        let ts = self.briefing()["ts"].clone();
        self.state().react(&ts, user, name);
    }

    pub fn direct_messages(&self) -> Vec<String> {
        self.state()
            .messages
            .iter()
            .filter(|message| message["channel"] == "UOWNER")
            .map(|message| message["text"].to_string())
            .collect()
    }
}

impl Drop for Slack {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Workspace {
    fn add(&mut self, mut message: Value) -> String {
        let ts = format!("1700000000.{:06}", self.messages.len() + 1);
        message["ts"] = ts.clone().into();
        self.messages.push(message);
        ts
    }

    fn react(&mut self, ts: &Value, user: &str, name: &str) {
        let message = self.messages.iter_mut().find(|message| message["ts"] == *ts).unwrap();
        let mut reactions = message["reactions"].as_array().cloned().unwrap_or_default();
        reactions.push(json!({"name": name, "count": 1, "users": [user]}));
        message["reactions"] = reactions.into();
    }

    fn serve(&mut self, mut request: Request) {
        let mut arguments: Value =
            serde_json::from_reader(request.as_reader()).unwrap_or(json!({}));
        let url = request.url().trim_start_matches("/api/").to_owned();
        let (method, query) = url.split_once('?').unwrap_or((&url, ""));
        query
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .for_each(|(name, value)| arguments[name] = value.into());
        let is_authed =
            request.headers().iter().any(|header| header.value == format!("Bearer {TOKEN}"));
        let fault =
            self.faults.get_mut(method).filter(|(_, left)| *left > 0).map(|(error, left)| {
                *left -= 1;
                *error
            });
        let mut body = fault
            .or((!is_authed).then_some("invalid_auth"))
            .map_or_else(|| self.answer(method, arguments), |error| json!({"error": error}));
        body["ok"] = body.get("error").is_none().into();
        let response = Response::from_string(body.to_string())
            .with_header(Header::from_bytes("Retry-After", "1").unwrap());
        let _ = request.respond(response.with_status_code(if fault == Some("ratelimited") {
            429
        } else {
            200
        }));
    }

    fn answer(&mut self, method: &str, mut arguments: Value) -> Value {
        let page = |wanted: &dyn Fn(&Value) -> bool| {
            let mut all: Vec<&Value> = self
                .messages
                .iter()
                .filter(|message| message["channel"] == arguments["channel"] && wanted(message))
                .collect();
            if method == "conversations.history" {
                all.reverse();
            }
            let from: usize =
                arguments["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
            let next = if from + 2 < all.len() { (from + 2).to_string() } else { String::new() };
            json!({"messages": all.iter().skip(from).take(2).collect::<Vec<_>>(), "response_metadata": {"next_cursor": next}})
        };
        match method {
            "auth.test" => json!({"user_id": "UALFRED", "bot_id": "BALFRED"}),
            "conversations.history" => page(&|message| {
                message["thread_ts"].is_null()
                    && message["ts"].as_str() > arguments["oldest"].as_str()
            }),
            "conversations.replies" => page(&|message| {
                message["ts"] == arguments["ts"] || message["thread_ts"] == arguments["ts"]
            }),
            "reactions.get" => {
                json!({"message": self.messages.iter().find(|message| message["ts"] == arguments["timestamp"])})
            }
            "reactions.add" => {
                self.react(&arguments["timestamp"], "UALFRED", arguments["name"].as_str().unwrap());
                json!({})
            }
            "chat.postMessage" => {
                (arguments["user"], arguments["bot_id"]) = ("UALFRED".into(), "BALFRED".into());
                json!({"ts": self.add(arguments)})
            }
            _ => json!({"error": "unknown_method"}),
        }
    }
}
