//! A stand-in for GitHub's and GitLab's APIs on loopback, for the real gh and glab. It has one
//! pull request, in the project up/shop.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::Project;

const GITHUB_URL: &str = "http://github.localhost/up/shop/pull/1";
const LOG: &str = "2026-01-02T03:04:05.1Z \x1b[31mlint: b.txt lacks a full stop\x1b[0m\n";

pub struct Comment {
    pub author: &'static str,
    pub may_write: bool,
    pub is_resolved: bool,
    pub text: &'static str,
}

#[derive(Default)]
pub struct State {
    /// What the pull request was made from, in the forge's own fields.
    pub made: Option<Value>,
    pub title: String,
    pub body: String,
    /// In GitHub's words.
    pub state: &'static str,
    pub comments: Vec<Comment>,
    /// The id of a job that has failed.
    pub failed_job: Option<u64>,
    /// Where GitLab is, if not at `gitlab.localhost`.
    pub gitlab_root: Option<&'static str>,
}

pub struct Forge {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Forge {
    /// Serves `host` to this project. Its remotes are bare repositories behind a stand-in for ssh.
    pub fn start(project: &mut Project, host: &str) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let forge = Self { server: server.clone(), state: Arc::default() };
        let proxy = format!("http://{}", server.server_addr());
        let state = forge.state.clone();
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| state.lock().unwrap().serve(request))
        });
        let variables = format!(
            "HTTP_PROXY={proxy} GH_HOST=github.localhost GH_TOKEN=dummy GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1 \
             GLAB_CHECK_UPDATE=false GLAB_SEND_TELEMETRY=false GIT_ALLOW_PROTOCOL=file:ssh GIT_SSH=local-ssh GIT_SSH_VARIANT=simple"
        );
        let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        project.env.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        project.program("local-ssh", "cd ~/forge && exec sh -c \"git ${2#git-}\"");
        project.sh(&format!(
            "for owner in up me; do git init -q --bare ~/forge/$owner/shop.git; done
             git remote add origin git@{host}:up/shop.git; git push -q origin main
             glab config set api_protocol http --host gitlab.localhost
             glab config set token dummy --host gitlab.localhost"
        ));
        forge
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl State {
    fn serve(&mut self, mut request: Request) {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let (url, method) = (request.url().to_owned(), request.method().to_string());
        let answer = match url.split_once("/api/v4/projects/") {
            _ if url.ends_with("/logs") || url.ends_with("/trace") => {
                return request.respond(Response::from_string(LOG)).unwrap();
            }
            Some((root, _)) if !root.ends_with(self.root()) => None,
            Some((_, path)) => self.gitlab(&method, path, &body),
            None => Some(
                json!({"data": self.github(body["query"].as_str().unwrap(), &body["variables"])}),
            ),
        };
        let status = if answer.is_some() { 200 } else { 404 };
        let text = answer.unwrap_or(json!({"message": "404 Not found"})).to_string();
        let header = Header::from_bytes("Content-Type", "application/json").unwrap();
        request
            .respond(Response::from_string(text).with_header(header).with_status_code(status))
            .unwrap();
    }

    fn root(&self) -> &'static str {
        self.gitlab_root.unwrap_or("gitlab.localhost")
    }

    fn open(&mut self, fields: &Value, body: &str) {
        (self.made, self.state) = (Some(fields.clone()), "OPEN");
        (self.title, self.body) = (text(&fields["title"]), text(&fields[body]));
    }

    fn github(&mut self, query: &str, variables: &Value) -> Value {
        let name = regex::Regex::new(r"(?:query|mutation) (\w+)").unwrap();
        let (input, main) = (&variables["input"], json!({"name": "main"}));
        match &name.captures(query).unwrap()[1] {
            "RepositoryInfo" => {
                json!({"repository": {"id": text(&variables["owner"]), "name": "shop",
                "owner": {"login": variables["owner"]}, "defaultBranchRef": main, "viewerPermission": "WRITE"}})
            }
            "PullRequestForBranch" => {
                let found = self.pull().filter(|_| variables["owner"] == "up");
                json!({"repository": {"pullRequests": {"nodes": Vec::from_iter(found)}, "defaultBranchRef": main}})
            }
            "PullRequestByNumber" => json!({"repository": {"pullRequest": self.pull()}}),
            "PullRequestCreate" => {
                self.open(input, "body");
                json!({"createPullRequest": {"pullRequest": {"id": "P1", "url": GITHUB_URL}}})
            }
            "PullRequestUpdate" => {
                self.body = text(&input["body"]);
                json!({})
            }
            "PullRequestClose" => {
                self.state = "CLOSED";
                json!({})
            }
            "Remarks" => {
                self.remarks(variables["endCursor"].as_str().map_or(0, |at| at.parse().unwrap()))
            }
            _ => json!({}),
        }
    }

    fn pull(&self) -> Option<Value> {
        let head = text(&self.made.as_ref()?["headRefName"]);
        let (owner, branch) = head.split_once(':').unwrap_or(("up", &head));
        Some(
            json!({"id": "P1", "number": 1, "url": GITHUB_URL, "state": self.state, "body": self.body,
            "baseRefName": "main", "headRefName": branch, "isCrossRepository": owner != "up",
            "headRepositoryOwner": {"login": owner}, "statusCheckRollup": self.last_commit()}),
        )
    }

    fn last_commit(&self) -> Value {
        let passed =
            json!({"__typename": "CheckRun", "id": "C0", "name": "build", "conclusion": "SUCCESS"});
        let failed = self.failed_job.map(|job| json!({"__typename": "CheckRun", "id": format!("C{job}"), "databaseId": job,
            "name": "lint", "conclusion": "FAILURE", "detailsUrl": format!("http://github.localhost/up/shop/actions/runs/1/job/{job}")}));
        let checks = Vec::from_iter(failed.into_iter().chain([passed]));
        json!({"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]})
    }

    /// One thread a page.
    fn remarks(&self, at: usize) -> Value {
        let thread = self.comments.get(at).map(|it| json!({"isResolved": it.is_resolved, "path": "a.txt", "line": 1,
            "comments": {"nodes": [{"id": format!("N{at}"), "state": "SUBMITTED", "body": it.text, "author": {"login": it.author},
                "pullRequestReview": {"authorCanPushToRepository": it.may_write}}]}}));
        let page =
            json!({"hasNextPage": at + 1 < self.comments.len(), "endCursor": (at + 1).to_string()});
        json!({"resource": {"reviewThreads": {"pageInfo": page, "nodes": Vec::from_iter(thread)},
            "latestOpinionatedReviews": {"nodes": []}, "commits": self.last_commit()}})
    }

    fn gitlab(&mut self, method: &str, path: &str, fields: &Value) -> Option<Value> {
        let (project, rest) = path.split_once('/').unwrap_or((path, ""));
        let id = match project {
            "up%2Fshop" | "1" => 1,
            "me%2Fshop" => 2,
            _ => return None,
        };
        match (method, rest.split('?').next()?) {
            ("GET", "") => Some(json!({"id": id})),
            ("GET", "merge_requests") if id == 1 => {
                Some(Vec::from_iter(self.merge_request()).into())
            }
            ("POST", "merge_requests") => {
                let mut fields = fields.clone();
                fields["source_project_id"] = id.into();
                self.open(&fields, "description");
                self.merge_request()
            }
            ("GET", "merge_requests/1") => self.merge_request(),
            ("PUT", "merge_requests/1") => {
                match fields["description"].as_str() {
                    Some(body) => self.body = body.into(),
                    None if fields["state_event"] == "close" => self.state = "CLOSED",
                    None => return None,
                }
                self.merge_request()
            }
            ("POST", "merge_requests/1/notes") => Some(json!({})),
            ("GET", "merge_requests/1/discussions") => Some(self.discussions()),
            ("GET", "pipelines/9/jobs" | "pipelines/10/bridges") => Some(json!([])),
            ("GET", "pipelines/9/bridges") => {
                let child = json!({"id": 3, "name": "child", "downstream_pipeline": {"id": 10, "project_id": 1}});
                Some(Vec::from_iter(self.failed_job.map(|_| child)).into())
            }
            ("GET", "pipelines/10/jobs") => Some(
                Vec::from_iter(self.failed_job.map(|id| json!({"id": id, "name": "lint"}))).into(),
            ),
            ("GET", rest) => {
                let user: usize = rest.strip_prefix("members/all/")?.parse().ok()?;
                self.comments[user].may_write.then(|| json!({"access_level": 30}))
            }
            _ => None,
        }
    }

    fn merge_request(&self) -> Option<Value> {
        let state = if self.state == "OPEN" { "opened".into() } else { self.state.to_lowercase() };
        let status = if self.failed_job.is_some() { "failed" } else { "success" };
        let url = format!("http://{}/up/shop/-/merge_requests/1", self.root());
        Some(json!({"web_url": url, "state": state, "description": self.body,
            "source_project_id": self.made.as_ref()?["source_project_id"],
            "head_pipeline": {"id": 9, "project_id": 1, "status": status}}))
    }

    fn discussions(&self) -> Value {
        let discussion = |(at, it): (usize, &Comment)| {
            json!({"notes": [{"id": at, "body": it.text, "resolvable": true,
            "resolved": it.is_resolved, "author": {"id": at, "username": it.author}, "position": {"new_path": "a.txt", "new_line": 1}}]})
        };
        self.comments.iter().enumerate().map(discussion).collect()
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
