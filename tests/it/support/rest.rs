//! A stand-in on loopback for the REST calls that CI jobs make. A test says what each path answers;
//! comments are kept as GitHub and GitLab keep them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::Project;

#[derive(Default)]
pub struct State {
    /// By the path's end.
    pub answers: HashMap<String, Vec<u8>>,
    pub comments: Vec<Value>,
    /// The path and the body of each request that writes.
    pub writes: Vec<(String, Value)>,
}

pub struct Rest {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Rest {
    pub fn start(project: &mut Project) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let rest = Self { server: server.clone(), state: Arc::default() };
        let (proxy, state) = (format!("http://{}", server.server_addr()), rest.state.clone());
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| state.lock().unwrap().serve(request))
        });
        let variables = [
            ("HTTP_PROXY", &*proxy),
            ("http_proxy", &proxy),
            ("GH_TELEMETRY", "0"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
        ];
        project.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        rest
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn answer(&self, path: &str, answer: Value) {
        self.state().answers.insert(path.into(), answer.to_string().into());
    }

    /// The text of the job's comment, of which there must be exactly one.
    #[track_caller]
    pub fn comment(&self) -> String {
        let state = self.state();
        let own = Vec::from_iter(state.comments.iter().filter(|it| it["user"]["type"] == "Bot"));
        assert_eq!(own.len(), 1, "{own:?}");
        own[0]["body"].as_str().unwrap().to_owned()
    }
}

impl Drop for Rest {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl State {
    fn serve(&mut self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().split('?').next().unwrap().to_owned();
        let path_is_a_file = path.contains("/assets/");
        let is_the_list = path.ends_with("/1/comments") || path.ends_with("/1/notes");
        let answer = match request.method().as_str() {
            "GET" if is_the_list => Some(json!(self.comments).to_string().into()),
            "POST" if path.ends_with("/graphql") => {
                Some(br#"{"data": {"repository": {"release": null}}}"#.into())
            }
            "GET" => {
                self.answers.iter().find(|(end, _)| path.ends_with(*end)).map(|it| it.1.clone())
            }
            _ => {
                if is_the_list {
                    let id = self.comments.len();
                    self.comments.push(json!({"id": id, "body": body["body"], "author": {"id": 7},
                        "user": {"login": "github-actions[bot]", "type": "Bot"}}));
                } else if let Ok(id) = path.rsplit('/').next().unwrap().parse::<usize>() {
                    self.comments[id]["body"] = body["body"].clone();
                }
                self.writes.push((path, body));
                Some(b"{}".into())
            }
        };
        let status = if answer.is_some() { 200 } else { 404 };
        let kind = if path_is_a_file { "application/octet-stream" } else { "application/json" };
        let header = Header::from_bytes("Content-Type", kind).unwrap();
        let response = Response::from_data(answer.unwrap_or(br#"{"message": "Not Found"}"#.into()));
        request.respond(response.with_header(header).with_status_code(status)).unwrap();
    }
}
