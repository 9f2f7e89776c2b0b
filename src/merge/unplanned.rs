//! A change that was too small for a plan. It is validated on its way, since nothing keeps its verdict.

use crate::checklist::{Validation, Validations};
use crate::judge::{Acceptance, Flags, Terms};
use crate::model::{Code, CommitId, Ctx, Error, Exit, Result, secret, text};
use crate::plan::PlanRef;
use crate::policy::Policy;
use crate::report::{About, History, RunReport, markdown};
use crate::select::{self, Purpose};
use crate::validate;
use crate::workspace::{Change, Repo, Snapshot, detect};

use super::options::{Options, which_way};

/// The plans that are to land; none for a change without one.
pub fn plans_or_none(
    repo: &Repo,
    ctx: &Ctx,
    typed: Option<&str>,
    options: &Options,
) -> Result<Vec<PlanRef>> {
    let selected = select::plans(repo, ctx, typed, Purpose::Land);
    let no_plan = match selected {
        Err(error) if error.code == Code::NoPlan => error,
        _ if options.verify.is_empty() => return selected,
        _ => require_none_begun(repo, ctx)?,
    };
    let (now, base) = (Snapshot::take(repo)?, repo.base(None, None)?);
    let change = Change::since(repo, base.clone(), &now, None)?;
    if change.files.is_empty() {
        return Err(no_plan);
    }
    if let Some(base) = &base {
        require_no_commit_of_a_plan(repo, base)?;
    }
    if options.verify.is_empty()
        && detect::test_commands(repo, &change.after, &Vec::from_iter(change.paths())).is_empty()
    {
        return Err(no_plan.hint("or land this change without one: alfred merge --verify CMD"));
    }
    // The change may be what turns the gate off.
    let is_gated_at_the_base = match &base {
        Some(base) => repo.settings_in(base)?.gate.required,
        None => false,
    };
    if repo.config.gate.required || is_gated_at_the_base {
        return Err(Error::new(
            Code::Approval,
            "here work needs an approved plan, and this change has none",
        )
        .hint("alfred plan new TITLE"));
    }
    if options.way.is_none() && !ctx.can_ask() {
        return Err(which_way());
    }
    Ok(Vec::new())
}

/// `--verify` is no way around a plan. Gives the error for the case that there is no change either.
fn require_none_begun(repo: &Repo, ctx: &Ctx) -> Result<Error> {
    let begun = select::begun_here(repo, &select::active(repo, ctx)?)?;
    for at in select::on_branch(repo)?.iter().chain(&begun) {
        if !repo.store.read::<Validations>(&at.key)?.is_merged() {
            let message =
                format!("this branch has work on {}, which its own commands judge", at.name);
            return Err(Error::new(Code::Usage, message).hint(format!(
                "leave --verify out; or give the plan up: alfred plan abandon {}",
                at.arg()
            )));
        }
    }
    Ok(Error::new(Code::NoPlan, "there is no change to merge"))
}

/// A plan that was never committed is not in every checkout of its branch.
fn require_no_commit_of_a_plan(repo: &Repo, base: &CommitId) -> Result<()> {
    for plan in repo.trailers(base)?.iter().flat_map(|commit| &commit.plans) {
        if !repo.store.read::<Validations>(plan)?.is_merged() {
            let message =
                format!("this branch has work on {plan}, and that plan is not in this checkout");
            return Err(
                Error::new(Code::NoPlan, message).hint("put its plan.md back, and validate it")
            );
        }
    }
    Ok(())
}

/// What a change without a plan is.
pub struct Validated {
    pub policy: Policy,
    pub validation: Validation,
}

/// Runs the commands, the experiments and the review.
pub fn validate(repo: &Repo, ctx: &Ctx, options: &Options) -> Result<Validated> {
    let judging = validate::Options { reviewer: options.reviewer.clone(), ..Default::default() };
    let acceptance = options.accept.then(Acceptance::default);
    let flags = Flags {
        verify: &options.verify,
        message: options.message.as_deref(),
        accept: acceptance.as_ref(),
        ..Flags::default()
    };
    let change = Terms::unplanned(repo, ctx, flags)?;
    let verdict = validate::validate_unplanned(&change, ctx, &judging)?;
    if verdict.exit() != Exit::Passed {
        let mut lines: Vec<String> = verdict
            .findings
            .iter()
            .filter(|it| it.blocks() || verdict.exit() == Exit::Person)
            .map(ToString::to_string)
            .collect();
        lines.extend(verdict.waiting().map(|item| format!("a person must vouch: {}", item.text)));
        let message = format!(
            "this change is not validated, so nothing has landed:\n{}",
            text::indent(&lines.join("\n"), "  ")
        );
        let error = Error::new(Code::ProofFailed, message).exit(verdict.exit());
        return Err(error.hint(match verdict.exit() {
            Exit::Person => "if that is meant, a person runs the same command with --accept",
            Exit::Usage => {
                "alfred could not see enough to say; nothing was found against the change"
            }
            _ => "fix that, and run the same command again",
        }));
    }
    for finding in &verdict.findings {
        ctx.warn(finding.to_string());
    }
    let judgement = secret::redact_all(verdict.judgement(false));
    let about = About::branch(repo, change.base.as_deref())?;
    let validation = Validation {
        results: markdown::render(&RunReport::new(
            about,
            &History::default(),
            Some(judgement),
            None,
        )),
        base: change.base,
        fingerprint: verdict.fingerprint,
        proof: verdict.proof.map(|proof| serde_json::json!(proof)),
        ..Validation::default()
    };
    Ok(Validated { policy: change.policy, validation })
}

/// The first line of `-m`, or else the subject of the branch's first commit.
pub fn title(repo: &Repo, options: &Options) -> Result<Option<String>> {
    if let Some(line) = options.message.iter().flat_map(|it| it.lines()).next() {
        return Ok(Some(line.to_owned()));
    }
    let about = About::branch(repo, repo.base(None, None)?.as_deref())?;
    Ok(about.purpose.into_iter().next())
}

/// For uncommitted edits that nobody has named.
pub fn title_of_edits(now: &Snapshot) -> String {
    let paths = now.uncommitted.difference(&now.unrelated).map(ToString::to_string);
    format!("Update {}", text::listed(paths))
}
