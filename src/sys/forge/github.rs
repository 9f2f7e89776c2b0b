//! GitHub, through `gh`.

use std::fs::File;
use std::io::{Seek, Write};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::client::Program;
use super::types::{
    Host, NewPullRequest, Project, PullRequest, PullState, Remark, RemarkKind, Remarks, place,
};
use crate::model::{Ctx, OrIo, Result};
use crate::sys::files::Lock;

const FIELDS: &str = "url,state,body";
/// These need more of a token than opening a pull request does.
const FIELDS_WITH_CHECKS: &str = "url,state,headRefOid,reviewDecision,statusCheckRollup";

pub struct GitHub {
    pub program: Program,
    /// The base's project and the fork, when those are two.
    pub fork: Option<(Project, Project)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Viewed {
    url: String,
    state: PullState,
    #[serde(default)]
    body: String,
    head_ref_oid: Option<String>,
    review_decision: Option<String>,
    status_check_rollup: Option<Vec<Value>>,
}

impl From<Viewed> for PullRequest {
    fn from(viewed: Viewed) -> Self {
        let checks = latest(viewed.status_check_rollup.iter().flatten());
        let names = |wanted: fn(&Value) -> bool| {
            checks.iter().filter(|it| wanted(it)).map(|it| name_of(it)).collect()
        };
        Self {
            failed_checks: names(has_failed),
            waiting_checks: names(|check| check["conclusion"] == "ACTION_REQUIRED"),
            changes_requested: viewed.review_decision.as_deref() == Some("CHANGES_REQUESTED"),
            url: viewed.url,
            state: viewed.state,
            head: viewed.head_ref_oid,
            body: viewed.body,
        }
    }
}

/// A check run has a conclusion and a name, and a commit status a state and a context.
fn has_failed(check: &Value) -> bool {
    let ending = check["conclusion"].as_str().or(check["state"].as_str());
    matches!(ending, Some("FAILURE" | "ERROR" | "TIMED_OUT" | "STARTUP_FAILURE"))
}

/// Of each check, its last run. A commit keeps the earlier ones, as after an edit of the title.
fn latest<'a>(checks: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let identity = |check: &Value| {
        let nested = &check["checkSuite"]["workflowRun"]["workflow"]["name"];
        (name_of(check), check["workflowName"].as_str().or(nested.as_str()).map(str::to_owned))
    };
    // One that is still queued has no time yet, or from gh that of the year 1.
    let started = |check: &'a Value| {
        let time = check["startedAt"].as_str().filter(|it| !it.starts_with("0001"));
        (time.is_none(), time)
    };
    let all = Vec::from_iter(checks);
    let is_superseded = |check: &'a Value| {
        all.iter().any(|it| identity(it) == identity(check) && started(it) > started(check))
    };
    all.iter().copied().filter(|check| !is_superseded(check)).collect()
}

fn name_of(check: &Value) -> String {
    check["name"].as_str().or(check["context"].as_str()).unwrap_or_default().to_owned()
}

fn nodes(connection: &Value) -> impl Iterator<Item = &Value> {
    connection["nodes"].as_array().into_iter().flatten()
}

fn filled(mut file: File, body: &str) -> Result<File> {
    let written = file.set_len(0).and_then(|()| file.write_all(body.as_bytes()));
    written.and_then(|()| file.rewind()).or_io("write", "the pull request's body")?;
    Ok(file)
}

impl GitHub {
    /// How gh is told of a branch, and the arguments that name the project if that takes any.
    fn head(&self, branch: &str) -> (String, Vec<String>) {
        let Some((base, fork)) = &self.fork else { return (branch.to_owned(), Vec::new()) };
        // A host without a dot is an alias of ssh's, which gh would take for the forge's own name.
        let host = if base.host.contains('.') { format!("{}/", base.host) } else { String::new() };
        (format!("{}:{branch}", fork.owner()), vec!["--repo".into(), host + &base.path])
    }

    fn view_with(&self, which: &str, more: &[String]) -> Result<Option<PullRequest>> {
        let mut args = vec!["pr", "view", which, "--json", FIELDS];
        args.extend(more.iter().map(String::as_str));
        match self.program.run(&args, None) {
            Ok(json) => Ok(Some(self.program.read::<Viewed>(&json)?.into())),
            Err(error) if error.message.contains("no pull requests found") => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Host for GitHub {
    fn find(&self, branch: &str) -> Result<Option<PullRequest>> {
        let (head, project) = self.head(branch);
        self.view_with(&head, &project)
    }

    fn view(&self, url: &str) -> Result<Option<PullRequest>> {
        self.view_with(url, &[])
    }

    fn glance(&self, ctx: &Ctx, url: &str, patience: Duration) -> Result<PullRequest> {
        let args = ["pr", "view", url, "--json", FIELDS_WITH_CHECKS];
        Ok(self.program.read::<Viewed>(&self.program.run_for(ctx, &args, patience)?)?.into())
    }

    /// The body travels in the lock's own file.
    fn create(&self, new: &NewPullRequest, lock: &Lock) -> Result<String> {
        let (head, project) = self.head(new.head);
        let mut args = vec!["pr", "create", "--head", &head, "--base", new.base];
        args.extend(["--title", new.title, "--body-file", "-"]);
        args.extend(project.iter().map(String::as_str));
        let said = match self.program.run(&args, Some(filled(lock.share()?, new.body)?)) {
            Err(error) if error.message.contains("already exists") => error.message,
            other => other?,
        };
        Ok(said.split_whitespace().next_back().unwrap_or_default().to_owned())
    }

    fn set_body(&self, url: &str, body: &str) -> Result<()> {
        let file = tempfile::tempfile().or_io("write in", std::env::temp_dir())?;
        let args = ["pr", "edit", url, "--body-file", "-"];
        self.program.run(&args, Some(filled(file, body)?)).map(drop)
    }

    fn close(&self, url: &str, comment: &str) -> Result<()> {
        self.program.run(&["pr", "close", url, "--comment", comment], None).map(drop)
    }

    fn remarks(&self, url: &str) -> Result<Remarks> {
        let query = format!("query={}", include_str!("remarks.graphql"));
        let (project, _) = Project::of_pull_request(url)?;
        let mut args = vec!["api", "graphql", "--hostname", &project.host, "--paginate"];
        let url = format!("url={url}");
        args.extend(["-f", &query, "-f", &url]);
        let pages: Vec<Value> = self.program.pages(&self.program.run(&args, None)?)?;
        let pulls: Vec<&Value> = pages.iter().map(|page| &page["data"]["resource"]).collect();
        let Some(first) = pulls.first().filter(|pull| pull["reviewThreads"].is_object()) else {
            return Err(self.program.unreadable("it holds no pull request"));
        };
        let mut remarks = Remarks::default();
        add_reviews(&mut remarks, first);
        for thread in pulls.iter().flat_map(|pull| nodes(&pull["reviewThreads"])) {
            add_thread(&mut remarks, thread);
        }
        for commit in nodes(&first["commits"]) {
            let checks = latest(nodes(&commit["commit"]["statusCheckRollup"]["contexts"]));
            remarks
                .taken
                .extend(checks.into_iter().filter(|check| has_failed(check)).map(failed_check));
        }
        Ok(remarks)
    }

    fn log(&self, url: &str, job: u64) -> Result<String> {
        let (project, _) = Project::of_pull_request(url)?;
        let path = format!("repos/{}/actions/jobs/{job}/logs", project.path);
        let mut args = vec!["api", &path, "--hostname", &project.host];
        match self.program.run(&args, None) {
            // Logs have colours. Only a newer gh minds that, and only that one knows the flag.
            Err(error) if error.message.contains("--allow-escape-sequences") => {
                args.push("--allow-escape-sequences");
                self.program.run(&args, None)
            }
            other => other,
        }
    }
}

fn comment(node: &Value, place: Option<String>) -> Remark {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let author = node["author"]["login"].as_str().unwrap_or("ghost").to_owned();
    Remark {
        id: text(&node["id"]),
        kind: RemarkKind::Comment { author, place },
        text: text(&node["body"]),
    }
}

/// The words of each review that asks for changes, unless its author has approved since.
fn add_reviews(remarks: &mut Remarks, pull: &Value) {
    for review in nodes(&pull["latestOpinionatedReviews"]) {
        if review["state"] == "CHANGES_REQUESTED" {
            remarks.add_comment(comment(review, None), review["authorCanPushToRepository"] == true);
        }
    }
}

fn add_thread(remarks: &mut Remarks, thread: &Value) {
    if thread["isResolved"] != false {
        return;
    }
    // A pending comment is a draft that only its author, the user, can see.
    for node in nodes(&thread["comments"]).filter(|node| node["state"] != "PENDING") {
        let place = place(thread["path"].as_str(), thread["line"].as_u64());
        let may_write = node["pullRequestReview"]["authorCanPushToRepository"] == true;
        remarks.add_comment(comment(node, place), may_write);
    }
}

fn failed_check(check: &Value) -> Remark {
    let is_a_job = check["detailsUrl"].as_str().is_some_and(|url| url.contains("/actions/runs/"));
    let said = ["title", "summary", "description", "detailsUrl", "targetUrl"];
    let said: Vec<&str> = said.iter().filter_map(|field| check[field].as_str()).collect();
    Remark {
        id: check["id"].as_str().unwrap_or_default().to_owned(),
        kind: RemarkKind::Check {
            name: name_of(check),
            job: check["databaseId"].as_u64().filter(|_| is_a_job),
        },
        text: said.join("\n"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_last_run_of_a_check_counts() {
        let run = |workflow: &str, ending: &str, time: &str| json!({"name": "lint", "workflowName": workflow, "conclusion": ending, "startedAt": time});
        let failed = run("ci", "FAILURE", "2026-01-02");
        for (other, failures, waits) in [
            (run("ci", "SUCCESS", "2026-01-03"), 0, 0),
            (run("ci", "SUCCESS", "2026-01-01"), 1, 0),
            (run("ci", "", "0001-01-01"), 0, 0),
            (run("nightly", "SUCCESS", "2026-01-03"), 1, 0),
            (run("ci", "ACTION_REQUIRED", "2026-01-03"), 0, 1),
        ] {
            let viewed = json!({"url": "", "state": "OPEN", "statusCheckRollup": [failed, other]});
            let pull = PullRequest::from(serde_json::from_value::<Viewed>(viewed).unwrap());
            assert_eq!(
                (pull.failed_checks.len(), pull.waiting_checks.len()),
                (failures, waits),
                "{other}"
            );
        }
    }
}
