//! GitLab, through `glab api`. Its `mr` commands ask questions, and find the project by rules of
//! their own.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Program, http_status};
use super::types::{
    Host, NewPullRequest, Project, PullRequest, PullState, Remark, RemarkKind, Remarks, place,
};
use crate::model::{Ctx, OrIo, Result};
use crate::sys::files::Lock;

/// The lowest role that may push.
const DEVELOPER: u64 = 30;

pub struct GitLab {
    pub program: Program,
    /// The base's project and the fork, when those are two.
    pub fork: Option<(Project, Project)>,
}

#[derive(Deserialize)]
struct MergeRequest {
    web_url: String,
    state: PullState,
    description: Option<String>,
    sha: Option<String>,
    source_project_id: u64,
    detailed_merge_status: Option<String>,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct Pipeline {
    id: u64,
    project_id: u64,
    status: String,
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        let pipeline = |status: &str| {
            let own = request.head_pipeline.iter().filter(|it| it.status == status);
            own.map(|it| format!("pipeline {}", it.id)).collect()
        };
        let status = request.detailed_merge_status.as_deref();
        Self {
            failed_checks: pipeline("failed"),
            waiting_checks: pipeline("manual"),
            changes_requested: matches!(
                status,
                Some("requested_changes" | "discussions_not_resolved")
            ),
            url: request.web_url,
            state: request.state,
            head: request.sha,
            body: request.description.unwrap_or_default(),
        }
    }
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// Where a project is in the API.
struct Api {
    path: String,
    /// `None` for this checkout's own.
    host: Option<String>,
}

impl GitLab {
    fn api(&self, project: &Project) -> Result<Api> {
        // A host without a dot or a port is an alias of ssh's.
        let host = Some(project.host.clone()).filter(|host| host.contains(['.', ':']));
        let mut path = project.path.as_str();
        // Only glab's settings tell a GitLab under a sub-path from a group.
        if let Some(host) = host.as_ref().filter(|_| path.matches('/').count() > 1) {
            let setting = |key| self.program.run(&["config", "get", key, "--host", host], None);
            let (subfolder, api_host) = (setting("subfolder")?, setting("api_host")?);
            let in_api_host = api_host.split_once('/').map_or("", |(_, folder)| folder);
            let folders = [subfolder.trim(), in_api_host.trim()].map(|it| it.trim_matches('/'));
            let below = folders.iter().find_map(|it| path.strip_prefix(it)?.strip_prefix('/'));
            path = below.unwrap_or(path);
        }
        Ok(Api { path: format!("projects/{}", encoded(path)), host })
    }

    /// The project of the merge request at a URL, and that request's path in it.
    fn request_at(&self, url: &str) -> Result<(Api, String)> {
        let (project, number) = Project::of_pull_request(url)?;
        Ok((self.api(&project)?, format!("/merge_requests/{number}")))
    }

    /// glab's `--hostname` takes no port.
    fn program_for(&self, api: &Api) -> Program {
        self.program.with(api.host.clone().map(|host| ("GITLAB_HOST", host)))
    }

    fn call(&self, api: &Api, rest: &str, more: &[&str], stdin: Option<File>) -> Result<String> {
        let path = format!("{}{rest}", api.path);
        self.program_for(api).run(&[&["api", &path], more].concat(), stdin)
    }

    fn get<T: serde::de::DeserializeOwned>(&self, api: &Api, rest: &str) -> Result<T> {
        self.program.read(&self.call(api, rest, &[], None)?)
    }

    fn list(&self, api: &Api, rest: &str) -> Result<Vec<Value>> {
        let pages = self.call(api, rest, &["--paginate"], None)?;
        Ok(self.program.pages::<Vec<Value>>(&pages)?.concat())
    }

    /// The fields travel in `file`.
    fn send(
        &self,
        api: &Api,
        rest: &str,
        method: &str,
        fields: Value,
        mut file: File,
    ) -> Result<String> {
        let written = file.set_len(0).and_then(|()| file.write_all(fields.to_string().as_bytes()));
        written.and_then(|()| file.rewind()).or_io("write", "the merge request")?;
        let more =
            ["--method", method, "--header", "Content-Type: application/json", "--input", "-"];
        self.call(api, rest, &more, Some(file))
    }

    fn change(&self, url: &str, more: &str, method: &str, fields: Value) -> Result<()> {
        let (api, request) = self.request_at(url)?;
        let file = tempfile::tempfile().or_io("write in", std::env::temp_dir())?;
        self.send(&api, &(request + more), method, fields, file).map(drop)
    }

    /// The base's project, and the one that the branch is in.
    fn ends(&self) -> Result<(Api, Api)> {
        let own = || Api { path: "projects/:fullpath".into(), host: None };
        match &self.fork {
            Some((base, fork)) => Ok((self.api(base)?, self.api(fork)?)),
            None => Ok((own(), own())),
        }
    }

    fn id_of(&self, project: &Api) -> Result<u64> {
        let id = self.get::<Value>(project, "")?["id"].as_u64();
        id.ok_or_else(|| self.program.unreadable("the project has no id"))
    }

    fn may_write(&self, api: &Api, user: u64) -> Result<bool> {
        match self.get::<Value>(api, &format!("/members/all/{user}")) {
            Ok(member) => Ok(member["access_level"].as_u64().is_some_and(|it| it >= DEVELOPER)),
            Err(error) if http_status(&error.message) == Some(404) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Those of a pipeline, and of the child pipelines that have failed it.
    fn failed_jobs(&self, project: &Api, pipeline: u64) -> Result<Vec<Remark>> {
        let failed = |what: &str| {
            let all = self.list(project, &format!("/pipelines/{pipeline}/{what}?scope=failed"));
            all.map(|all| all.into_iter().filter(|job| job["allow_failure"] != true))
        };
        let mut jobs = Vec::from_iter(failed("jobs")?.map(|job| failed_job(&job, true)));
        for trigger in failed("bridges")? {
            let downstream = &trigger["downstream_pipeline"];
            let is_a_child = project.path == format!("projects/{}", downstream["project_id"]);
            match downstream["id"].as_u64().filter(|_| is_a_child) {
                Some(child) => jobs.extend(self.failed_jobs(project, child)?),
                None => jobs.push(failed_job(&trigger, false)),
            }
        }
        Ok(jobs)
    }

    /// The project that ran the last pipeline, which may be the fork, and that pipeline.
    fn pipeline(&self, url: &str) -> Result<Option<(Api, u64)>> {
        let (api, request) = self.request_at(url)?;
        let pipeline = self.get::<MergeRequest>(&api, &request)?.head_pipeline;
        Ok(pipeline.map(|it| (Api { path: format!("projects/{}", it.project_id), ..api }, it.id)))
    }
}

impl Host for GitLab {
    fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let (base, head) = self.ends()?;
        let query = format!("/merge_requests?source_branch={}", encoded(branch));
        // Other people's forks may have a branch of this name too.
        let (newest_first, own) =
            (self.get::<Vec<MergeRequest>>(&base, &query)?, self.id_of(&head)?);
        Ok(newest_first.into_iter().find(|it| it.source_project_id == own).map(Into::into))
    }

    fn view(&self, url: &str) -> Result<Option<PullRequest>> {
        let (api, request) = self.request_at(url)?;
        Ok(Some(self.get::<MergeRequest>(&api, &request)?.into()))
    }

    fn glance(&self, ctx: &Ctx, url: &str, patience: Duration) -> Result<PullRequest> {
        let (api, request) = self.request_at(url)?;
        let path = format!("{}{request}", api.path);
        let json = self.program_for(&api).run_for(ctx, &["api", &path], patience)?;
        Ok(self.program.read::<MergeRequest>(&json)?.into())
    }

    fn create(&self, new: &NewPullRequest, lock: &Lock) -> Result<String> {
        let (base, head) = self.ends()?;
        let fields = json!({
            "source_branch": new.head,
            "target_branch": new.base,
            "target_project_id": self.id_of(&base)?,
            "title": new.title,
            "description": new.body,
        });
        let made = self.send(&head, "/merge_requests", "POST", fields, lock.share()?)?;
        Ok(self.program.read::<MergeRequest>(&made)?.web_url)
    }

    fn set_body(&self, url: &str, body: &str) -> Result<()> {
        self.change(url, "", "PUT", json!({"description": body}))
    }

    fn close(&self, url: &str, comment: &str) -> Result<()> {
        self.change(url, "/notes", "POST", json!({"body": comment}))?;
        self.change(url, "", "PUT", json!({"state_event": "close"}))
    }

    fn remarks(&self, url: &str) -> Result<Remarks> {
        let (api, request) = self.request_at(url)?;
        let (mut remarks, mut writers) = (Remarks::default(), HashMap::new());
        let discussions = self.list(&api, &format!("{request}/discussions"))?;
        let notes = discussions.iter().filter_map(|it| it["notes"].as_array()).flatten();
        for note in notes.filter(|note| note["resolvable"] == true && note["resolved"] == false) {
            let user = note["author"]["id"].as_u64().unwrap_or_default();
            let may_write = match writers.get(&user) {
                Some(known) => *known,
                None => self.may_write(&api, user)?,
            };
            writers.insert(user, may_write);
            remarks.add_comment(comment(note), may_write);
        }
        if let Some((project, pipeline)) = self.pipeline(url)? {
            remarks.taken.extend(self.failed_jobs(&project, pipeline)?);
        }
        Ok(remarks)
    }

    fn log(&self, url: &str, job: u64) -> Result<String> {
        let no_pipeline = || self.program.unreadable("the merge request has no pipeline");
        let (project, _) = self.pipeline(url)?.ok_or_else(no_pipeline)?;
        self.call(&project, &format!("/jobs/{job}/trace"), &[], None)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn comment(note: &Value) -> Remark {
    let place = place(note["position"]["new_path"].as_str(), note["position"]["new_line"].as_u64());
    Remark {
        id: format!("note {}", note["id"]),
        kind: RemarkKind::Comment { author: text(&note["author"]["username"]), place },
        text: text(&note["body"]),
    }
}

fn failed_job(job: &Value, has_log: bool) -> Remark {
    Remark {
        id: format!("job {}", job["id"]),
        kind: RemarkKind::Check {
            name: text(&job["name"]),
            job: job["id"].as_u64().filter(|_| has_log),
        },
        text: text(&job["web_url"]),
    }
}
