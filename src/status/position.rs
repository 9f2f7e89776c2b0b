//! How far one plan has come, and the command that leads on from there.

use schemars::JsonSchema;
use serde::Serialize;

use super::landed;
use crate::checklist::rework::{self, Rework};
use crate::checklist::{Attestations, ChecklistReport, Manual, Validations, pin};
use crate::dev::{self, Progress};
use crate::model::{Code, Result, text};
use crate::plan::results::Attestation;
use crate::plan::{CHECKLIST_FILE, Difference, PLAN_FILE, Plan, PlanRef, Status};
use crate::report::{Judgement, RunState};
use crate::select;
use crate::workspace::{Repo, Snapshot, worktree};

/// How far a plan has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    /// A person must act.
    Waiting,
    Running,
    InProgress,
    /// Its checks pass, or it is done on another tree.
    Unvalidated,
    Validated,
    /// The base branch has its work, and this checkout has yet to move on.
    Merged,
    /// Its work is on another branch, and this checkout's copy of it is untouched.
    Elsewhere,
    /// A file cannot be read; or the plan has been edited, and `edited` says how.
    Broken,
}

/// Where a plan stands, and what to do about it.
pub struct Position {
    pub phase: Phase,
    pub detail: Option<String>,
    pub next: String,
    pub edited: Option<Difference>,
}

impl Position {
    fn new(phase: Phase, next: String) -> Self {
        Self { phase, detail: None, next, edited: None }
    }

    fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

/// Where a plan stands on this tree.
pub fn of(
    repo: &Repo,
    plan: &Plan,
    report: &ChecklistReport,
    snapshot: &Snapshot,
) -> Result<Position> {
    if let Some(position) = held_up(repo, plan, snapshot)? {
        return Ok(position);
    }
    if let Some(difference) = &report.contract_changed {
        return differing(repo, plan, difference, snapshot);
    }
    match awaited(repo, plan, snapshot)? {
        Some(position) => Ok(position),
        None => by_proof(repo, plan, report, snapshot),
    }
}

/// For a plan whose work the base branch has, here or on a remote.
pub fn merged(repo: &Repo, at: &PlanRef, has_worktree: bool) -> Result<Position> {
    let base = repo.base_branch()?;
    let switch = format!("git switch {}", text::shell_word(&base));
    let is_here = repo
        .plan_in(&format!("refs/heads/{base}"), at)?
        .is_some_and(|it| it.header.status == Status::Done);
    let has_remote = crate::gate::pull_request(repo, at)?.is_some() && !is_here;
    let remote = || Ok::<_, crate::model::Error>(text::shell_word(&repo.remotes_for(&base)?.base));
    let pull = || {
        Ok::<_, crate::model::Error>(format!("git pull {} {}", remote()?, text::shell_word(&base)))
    };
    let next = match (repo.git.branch()? == Some(base.clone()), has_remote) {
        _ if has_worktree => "alfred clean".to_owned(),
        (true, true) => pull()?,
        (true, false) => "alfred clean".to_owned(),
        (false, true) => format!("{switch} && {}", pull()?),
        (false, false) => switch,
    };
    Ok(Position::new(Phase::Merged, next))
}

/// For a plan that is running, is still a draft, or waits for an approval or an answer.
fn held_up(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<Position>> {
    let progress: Progress = repo.store.read(&plan.at.key)?;
    if dev::is_running(repo, &plan.at) {
        let mut position = Position::new(Phase::Running, command(plan, "log --plan"));
        if !progress.running.is_empty() {
            position = position.because(format!("working on {}", progress.running.join(", ")));
        }
        return Ok(Some(position));
    }
    if let Status::Closed(word) = &plan.header.status {
        let is_clean = snapshot.uncommitted.is_empty() && snapshot.plan_files.is_empty();
        let stash = if is_clean { "" } else { "git stash && " };
        let leave = format!("{stash}git switch {}", text::shell_word(&repo.base_branch()?));
        let why = format!("it is {word}, and this branch still has its commits");
        return Ok(Some(Position::new(Phase::Waiting, leave).because(why)));
    }
    if plan.header.status == Status::Planning {
        return Ok(Some(Position::new(Phase::Planning, command(plan, "plan ready"))));
    }
    match crate::gate::require(repo, plan) {
        Err(error) if matches!(error.code, Code::Approval | Code::Cancelled) => {
            let next = error.next.unwrap_or_else(|| command(plan, "gate status"));
            return Ok(Some(Position::new(Phase::Waiting, next).because(error.message)));
        }
        allowed => allowed?,
    }
    if progress.dispute.is_some() && !is_dropped_since(repo, plan)? {
        let position = Position::new(Phase::Waiting, command(plan, "report"));
        return Ok(Some(
            position.because(
                "the work fails an independent test, and a person must say which is right",
            ),
        ));
    }
    Ok(progress.question.map(|question| {
        Position::new(Phase::Waiting, command(plan, "dev") + " --answer TEXT")
            .because(format!("the agent asks: {question}"))
    }))
}

/// Whether the tests that failed in the last judgement are no longer in dispute.
fn is_dropped_since(repo: &Repo, plan: &Plan) -> Result<bool> {
    let Some(last) = repo.store.read::<Option<Judgement>>(&plan.at.key)? else { return Ok(true) };
    let given = repo.store.read::<Attestations>(&plan.at.key)?.given;
    let is_a_test = |item: &&Manual| last.is_about_a_test(item);
    let mut disputed = last.manual.iter().filter(is_a_test);
    Ok(disputed.all(|item| Attestation::about(&item.text, &given).is_some()))
}

/// For a plan that is not what it was when its work began.
fn differing(
    repo: &Repo,
    plan: &Plan,
    difference: &Difference,
    snapshot: &Snapshot,
) -> Result<Position> {
    let is_left_behind = !plan.at.checklist_file().exists() && plan.header.status != Status::Done;
    if is_left_behind && landed::is_merged(repo, &plan.at)? {
        return merged(repo, &plan.at, false);
    }
    if let Some(position) = untouched_copy(repo, plan, snapshot)? {
        return Ok(position);
    }
    if let Some(position) = without_its_worktree(repo, plan)? {
        return Ok(position);
    }
    let position = Position::new(Phase::Broken, pin::accepting_command(&plan.at, difference));
    if !plan.at.checklist_file().exists() {
        return Ok(position.because("its checklist.json is missing"));
    }
    let why = format!("changed since its work began; the next command accepts that:\n{difference}");
    Ok(Position { edited: Some(difference.clone()), ..position.because(why) })
}

/// For a plan whose agent has changed nothing, and left it to a person whether that is right.
fn awaited(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<Position>> {
    let Progress { awaited, stopped, .. } = repo.store.read(&plan.at.key)?;
    let (Some((key, next)), Some(why)) = (awaited, stopped) else { return Ok(None) };
    let is_open = match plan.steps.iter().position(|step| step.key == key) {
        Some(at) => !dev::finished_steps(repo, plan)?[at],
        None => {
            let open = Rework::unanswered(repo, &plan.at, &snapshot.fingerprint)?;
            open.iter().any(|feedback| feedback.closing_command(&plan.at) == next)
        }
    };
    Ok(is_open.then(|| Position::new(Phase::Waiting, next).because(why)))
}

/// Why a plan has work left although none of its commands says so.
fn work_left(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<String>> {
    if let Some(feedback) = Rework::unanswered(repo, &plan.at, &snapshot.fingerprint)?.first() {
        return Ok(Some(format!("nobody has acted on {} yet: {}", feedback.id, feedback.title)));
    }
    let (key, store) = (&plan.at.key, &repo.store);
    if !store.has::<Progress>(key)? && !store.has::<Validations>(key)? {
        return Ok(None);
    }
    let has_agent = repo.config.agent.is_set();
    let mut reopened = rework::reopened(repo, plan, snapshot)?.into_iter();
    if let Some(open) = reopened.find(|open| has_agent || !open.may_be_done) {
        return Ok(Some(open.why));
    }
    // A step without a verify has no item, and so nothing else would miss it.
    if !has_agent || store.has::<Validations>(key)? {
        return Ok(None);
    }
    let mut steps = plan.steps.iter().zip(dev::finished_steps(repo, plan)?);
    let open =
        steps.find(|(step, is_finished)| !is_finished && !step.manual && step.verify.is_none());
    Ok(open.map(|(step, _)| format!("{} is not done yet", step.id)))
}

fn by_proof(
    repo: &Repo,
    plan: &Plan,
    report: &ChecklistReport,
    snapshot: &Snapshot,
) -> Result<Position> {
    let held: Validations = repo.store.read(&plan.at.key)?;
    if !held.0.is_empty()
        && held.find(plan, &pin::contract_of(repo, plan)?.hash(), &snapshot.fingerprint).is_some()
    {
        if landed::is_merged(repo, &plan.at)? {
            return merged(repo, &plan.at, worktree::is_ours(repo));
        }
        return Ok(Position::new(Phase::Validated, crate::gate::merge_command(repo, &plan.at)?));
    }
    let has_open_items = report.items.is_empty() || report.open_items().next().is_some();
    if (plan.header.status == Status::Done || !has_open_items)
        && let Some(why) = work_left(repo, plan, snapshot)?
    {
        return Ok(Position::new(Phase::InProgress, command(plan, "dev")).because(why));
    }
    if let Some(item) = asked_of_a_person(repo, plan, snapshot)? {
        return Ok(needs_word(plan, &item));
    }
    let unvalidated = Position::new(Phase::Unvalidated, command(plan, "validate"));
    if plan.header.status == Status::Done {
        return Ok(unvalidated.because(match held.0.last() {
            Some(last) if last.revoked => "a later run has taken its validation back",
            Some(last) if last.fingerprint == snapshot.fingerprint => {
                "its plan has changed since it was validated"
            }
            None if select::is_active(repo, &plan.at, &Status::Done)? => {
                "it says done, but was never validated"
            }
            _ => "this tree is not the one that was validated",
        }));
    }
    if has_open_items {
        let mut position = Position::new(Phase::InProgress, command(plan, "dev"));
        let progress: Progress = repo.store.read(&plan.at.key)?;
        if let Some(why) = progress.stopped {
            position = position
                .because(format!("the last run stopped: {}", why.lines().next().unwrap_or("")));
        }
        if let Some(name) = progress.resume.values().next() {
            let why = position.detail.take().map(|why| why + "\n").unwrap_or_default();
            position = position.because(format!("{why}the next run carries on from {name}"));
        }
        return Ok(position);
    }
    let unattested = report.manual.iter().find(|item| item.attestation.is_none());
    Ok(unattested.map_or(unvalidated, |item| needs_word(plan, item)))
}

/// What the last validation waited for, if that was of this tree and nobody has vouched since.
fn asked_of_a_person(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<Manual>> {
    let Attestations { given, asked } = repo.store.read(&plan.at.key)?;
    // The judgement holds a whole diff, and is read only where it can matter.
    if asked.is_empty() {
        return Ok(None);
    }
    let last = repo.store.read::<Option<Judgement>>(&plan.at.key)?;
    let last =
        last.filter(|it| it.state == RunState::Waiting && it.fingerprint == snapshot.fingerprint);
    let mut items = last.into_iter().flat_map(|it| it.manual);
    Ok(items.find(|item| {
        item.attestation.is_none() && Attestation::about(&item.text, &given).is_none()
    }))
}

fn needs_word(plan: &Plan, item: &Manual) -> Position {
    let next = format!("{} {} --note TEXT", command(plan, "checklist attest"), item.id);
    let why = format!("{} needs a person's word: {}", item.id, text::clip(&item.text, 200));
    Position::new(Phase::Waiting, next).because(why)
}

/// For a plan that differs from its pin only because that pin is another branch's, which has gone on.
fn untouched_copy(repo: &Repo, plan: &Plan, snapshot: &Snapshot) -> Result<Option<Position>> {
    let git = &repo.git;
    let Some((branch, pin)) = pin::nearest(repo, &plan.at)? else { return Ok(None) };
    let Some(head) = &snapshot.head else { return Ok(None) };
    let files = [PLAN_FILE, CHECKLIST_FILE].map(|file| plan.at.shown(file));
    let is_edited = snapshot.plan_files.iter().any(|path| files.iter().any(|file| file == path));
    if is_edited
        || branch == pin::branch_key(repo)?
        || std::path::Path::new(&files[0]).is_absolute()
    {
        return Ok(None);
    }
    let (tip, checkout) = (git.branch_tip(&branch)?, git.checkout_of(&branch)?);
    let parted = match &tip {
        Some(tip) => git.merge_base(tip, head)?,
        None => pin.base,
    };
    let Some(parted) = parted else { return Ok(None) };
    let unchanged =
        git.call("--literal-pathspecs diff --quiet").args([&parted, head]).arg("--").args(&files);
    if unchanged.answer()?.is_none() {
        return Ok(None);
    }

    // A branch that is gone, or that this one has grown out of, holds no work that is not here.
    if tip.is_none() || (tip == Some(parted) && checkout.is_none()) {
        let is_fresh = !plan.at.checklist_file().exists();
        return Ok(is_fresh.then(|| Position::new(Phase::InProgress, command(plan, "dev"))));
    }
    let Validations(held) = repo.store.read(&plan.at.key)?;
    let is_validated = held.last().is_some_and(|last| last.branch == branch && !last.revoked);
    let how = if is_validated { "it was validated" } else { "its work is" };
    let next = match checkout {
        Some(other) => {
            format!("alfred -C {} status", text::shell_word(&other.dir.to_string_lossy()))
        }
        None => format!("git switch {}", text::shell_word(&branch)),
    };
    Ok(Some(Position::new(Phase::Elsewhere, next).because(format!("{how} on the branch {branch}"))))
}

/// For a plan whose worktree was removed, and its checklist with that.
fn without_its_worktree(repo: &Repo, plan: &Plan) -> Result<Option<Position>> {
    let branch = worktree::branch_for(&repo.config, &plan.at.key);
    let is_left = !plan.at.checklist_file().exists()
        && pin::is_set_on(repo, &plan.at.key, &branch)?
        && repo.git.branch_tip(&branch)?.is_some()
        && repo.git.checkout_of(&branch)?.is_none();
    if !is_left {
        return Ok(None);
    }
    let there = repo.plan_in(&format!("refs/heads/{branch}"), &plan.at)?;
    let next = match there.is_some_and(|it| it.header.status == Status::Done) {
        true => format!("git switch {}", text::shell_word(&branch)),
        false => command(plan, "dev") + " --worktree",
    };
    Ok(Some(
        Position::new(Phase::Elsewhere, next)
            .because(format!("its work is on the branch {branch}")),
    ))
}

fn command(plan: &Plan, words: &str) -> String {
    format!("alfred {words} {}", plan.at.arg())
}
