//! What a validation leaves behind: lessons always, and `done` only when everything holds.

use super::{Case, StageName, Verdict, blocker, reviews, spec};
use crate::checklist::{Validation, Validations, pin};
use crate::model::{Exit, Finding, Result, text};
use crate::plan::results::{Attestation, Results};
use crate::plan::{Contract, Plan, Status};
use crate::review::{reviewer, scanners};

pub fn conclude(
    case: &Case,
    plan: &Plan,
    contract: &Contract,
    verdict: &mut Verdict,
) -> Result<()> {
    let repo = case.repo;
    // A check may have edited the plan, and a person may have saved it meanwhile.
    let plan = &Plan::load(&plan.at)?;
    let difference = pin::contract_of(repo, plan)?.since(contract);
    if !difference.is_empty() {
        let finding = blocker(
            spec::CONTRACT_CHANGED,
            format!("the contract changed during the validation:\n{difference}"),
        );
        verdict.add(
            StageName::Spec,
            vec![finding.in_file(&plan.path).suggest("undo that, and validate again")],
        );
    }
    verdict.next = next_command(case.options, &plan.at.arg(), verdict);
    if case.options.check {
        return Ok(());
    }
    if let Err(error) = crate::ledger::learn(repo, &plan.at.key, &verdict.findings) {
        case.ctx.warn(format!("the ledger was not updated: {error}"));
    }
    match verdict.exit() {
        Exit::Passed => record(case, plan, contract, verdict),
        Exit::Failed => Validations::revoke_unmerged(repo, &plan.at),
        _ => Validations::revoke(repo, &plan.at, &verdict.fingerprint),
    }
}

fn next_command(options: &super::Options, plan: &str, verdict: &Verdict) -> Option<String> {
    match verdict.exit() {
        Exit::Passed => (!options.check).then(|| format!("alfred merge {plan}")),
        Exit::Person => Some(format!(
            "alfred checklist attest {plan} {} --note TEXT",
            verdict.waiting().next()?.id
        )),
        _ => Some(format!("alfred validate {plan}{}", if options.prove { " --prove" } else { "" })),
    }
}

fn record(case: &Case, plan: &Plan, contract: &Contract, verdict: &Verdict) -> Result<()> {
    let results = render_results(case, plan, verdict);
    let done = plan.with_results(&results)?.with_status(&Status::Done)?;
    let validation = Validation {
        contract: contract.hash(),
        base: case.change.as_ref().and_then(|change| change.base.clone()),
        fingerprint: verdict.fingerprint.clone(),
        change: case.change.as_ref().map(|change| change.digest()).unwrap_or_default(),
        independent_review: verdict.independent_review,
        branch: pin::branch_key(case.repo),
        at: crate::store::now(),
        merged: false,
        revoked: false,
        results,
    };
    // In this order a crash between the two leaves a plan that is still active, and is validated again.
    done.save()?;
    Validations::add(case.repo, &plan.at, validation)
}

fn render_results(case: &Case, plan: &Plan, verdict: &Verdict) -> String {
    let attestations = attestations(case, plan, verdict);
    let checks = plan.checks(&case.repo.config);
    let commands = verdict
        .runs
        .iter()
        .filter(|run| !case.options.also.iter().any(|(id, _)| *id == run.id))
        .map(|run| {
            let written = checks
                .iter()
                .find(|check| check.id == run.id && check.command.script() == run.command)
                .map(|check| &check.command);
            written.map_or((&*run.id, &*run.command, run.exit_code), |command| {
                (&run.id, &command.text, Some(command.expected_exit.into()))
            })
        });
    let results = Results {
        fingerprint: &verdict.fingerprint,
        commands: commands.collect(),
        stages: verdict
            .stages
            .iter()
            .map(|stage| (text::wire_name(&stage.name), text::wire_name(&stage.status)))
            .collect(),
        independent_review: verdict.independent_review,
        attestations: &attestations,
    };
    results.render(plan.lang)
}

fn attestations(case: &Case, plan: &Plan, verdict: &Verdict) -> Vec<Attestation> {
    let on_steps = case
        .given
        .iter()
        .filter(|word| plan.steps.iter().any(|step| !step.manual && step.title == word.text));
    verdict
        .manual
        .iter()
        .filter_map(|item| item.attestation.as_ref())
        .chain(on_steps)
        .cloned()
        .collect()
}

impl Verdict {
    /// Whether an agent could mend what failed. It cannot mend a reviewer, a pin or history.
    pub fn is_repairable(&self) -> bool {
        let rules = [
            spec::CONTRACT_CHANGED,
            reviewer::FAULT,
            scanners::FAULT,
            reviews::REVIEW_REQUIRED,
            "cannot-fail",
            "own-gate",
            "no-command",
        ];
        let is_beyond =
            |finding: &Finding| rules.contains(&finding.rule.as_str()) || finding.in_history;
        self.has_failed() && !self.findings.iter().any(is_beyond)
    }
}
