//! GitLab, through `glab api`. Its `mr` commands ask questions, and find the project by rules of
//! their own.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Program;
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
        let failed = request.head_pipeline.filter(|pipeline| pipeline.status == "failed");
        let status = request.detailed_merge_status.as_deref();
        Self {
            failed_checks: failed.iter().map(|it| format!("pipeline {}", it.id)).collect(),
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

impl Api {
    fn of(project: &Project) -> Self {
        // A host without a dot is an alias of ssh's.
        let host = Some(project.host.clone()).filter(|host| host.contains('.'));
        Self { path: format!("projects/{}", encoded(&project.path)), host }
    }

    /// The project of the merge request at a URL, and that request's path in it.
    fn of_request(url: &str) -> Result<(Self, String)> {
        let (project, number) = Project::of_pull_request(url)?;
        Ok((Self::of(&project), format!("/merge_requests/{number}")))
    }

    fn args(&self, rest: &str) -> Vec<String> {
        let mut args = vec!["api".to_owned(), format!("{}{rest}", self.path)];
        args.extend(self.host.iter().flat_map(|host| ["--hostname".to_owned(), host.clone()]));
        args
    }
}

impl GitLab {
    fn call(&self, api: &Api, rest: &str, more: &[&str], stdin: Option<File>) -> Result<String> {
        let args = api.args(rest);
        let args: Vec<&str> = args.iter().map(String::as_str).chain(more.iter().copied()).collect();
        self.program.run(&args, stdin)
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
        let (api, request) = Api::of_request(url)?;
        let file = tempfile::tempfile().or_io("write in", std::env::temp_dir())?;
        self.send(&api, &(request + more), method, fields, file).map(drop)
    }

    /// The base's project, and the one that the branch is in.
    fn ends(&self) -> (Api, Api) {
        let own = || Api { path: "projects/:fullpath".into(), host: None };
        self.fork
            .as_ref()
            .map_or_else(|| (own(), own()), |(base, fork)| (Api::of(base), Api::of(fork)))
    }

    fn id_of(&self, project: &Api) -> Result<u64> {
        let id = self.get::<Value>(project, "")?["id"].as_u64();
        id.ok_or_else(|| self.program.unreadable("the project has no id"))
    }

    fn may_write(&self, api: &Api, user: u64) -> Result<bool> {
        match self.get::<Value>(api, &format!("/members/all/{user}")) {
            Ok(member) => Ok(member["access_level"].as_u64().is_some_and(|it| it >= DEVELOPER)),
            Err(error) if error.message.contains("404") => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The project that ran the last pipeline, which may be the fork, and that pipeline.
    fn pipeline(&self, url: &str) -> Result<Option<(Api, u64)>> {
        let (api, request) = Api::of_request(url)?;
        let pipeline = self.get::<MergeRequest>(&api, &request)?.head_pipeline;
        Ok(pipeline.map(|it| (Api { path: format!("projects/{}", it.project_id), ..api }, it.id)))
    }
}

impl Host for GitLab {
    fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let (base, head) = self.ends();
        let query = format!("/merge_requests?source_branch={}", encoded(branch));
        // Other people's forks may have a branch of this name too.
        let (newest_first, own) =
            (self.get::<Vec<MergeRequest>>(&base, &query)?, self.id_of(&head)?);
        Ok(newest_first.into_iter().find(|it| it.source_project_id == own).map(Into::into))
    }

    fn view(&self, url: &str) -> Result<Option<PullRequest>> {
        let (api, request) = Api::of_request(url)?;
        Ok(Some(self.get::<MergeRequest>(&api, &request)?.into()))
    }

    fn glance(&self, ctx: &Ctx, url: &str, patience: Duration) -> Result<PullRequest> {
        let (api, request) = Api::of_request(url)?;
        let args = api.args(&request);
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        Ok(self.program.read::<MergeRequest>(&self.program.run_for(ctx, &args, patience)?)?.into())
    }

    fn create(&self, new: &NewPullRequest, lock: &Lock) -> Result<String> {
        let (base, head) = self.ends();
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
        let (api, request) = Api::of_request(url)?;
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
            let jobs = self.list(&project, &format!("/pipelines/{pipeline}/jobs?scope=failed"))?;
            remarks
                .taken
                .extend(jobs.iter().filter(|job| job["allow_failure"] != true).map(failed_job));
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

fn failed_job(job: &Value) -> Remark {
    Remark {
        id: format!("job {}", job["id"]),
        kind: RemarkKind::Check { name: text(&job["name"]), job: job["id"].as_u64() },
        text: text(&job["web_url"]),
    }
}
