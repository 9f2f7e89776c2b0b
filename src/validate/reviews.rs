//! The review and security stages: the built-in rules, then a reviewer for each, side by side.

use super::{Case, StageName, StageStatus, Verdict, blocker, trial};
use crate::agent::{Agent, Role};
use crate::checklist::{Attestations, Manual, Validations};
use crate::model::{Finding, Result, text};
use crate::review::reviewer::{self, Brief};
use crate::review::{self, Subject, scanners, security};

/// The id under which a person vouches for edited tests.
const EDITED_TESTS: &str = "tests";
pub const REVIEW_REQUIRED: &str = "review-required";

pub fn run(case: &Case, verdict: &mut Verdict) -> Result<()> {
    let subject = Subject::new(case.repo, case.plan, &case.diffs);
    verdict.add(
        StageName::Review,
        review::measure(&subject, &case.snapshot.files, !case.options.check),
    );
    verdict.add(StageName::Security, review::without_waived(case.plan, built_in_security(case)?));
    if !verdict.has_failed() {
        check_edited_tests(case, &subject, verdict)?;
    }
    if is_reviewed_already(case)? {
        verdict.independent_review = true;
    } else if let Some(agent) = &case.options.reviewer {
        ask(case, agent, verdict)?;
    } else if case.repo.config.reviewer.required {
        let finding = blocker(
            REVIEW_REQUIRED,
            "[reviewer] required is set, and no independent review took place",
        );
        verdict.add(
            StageName::Review,
            vec![finding.suggest("configure a reviewer, and leave out --no-reviewer")],
        );
    }
    describe_stages(case, verdict);
    Ok(())
}

fn describe_stages(case: &Case, verdict: &mut Verdict) {
    let by = if verdict.independent_review {
        "built-in rules and an independent reviewer"
    } else {
        "built-in rules"
    };
    verdict.describe(StageName::Review, by.to_owned());
    let scanners = case.repo.config.security.scanner.len();
    verdict.describe(
        StageName::Security,
        if scanners == 0 {
            "built-in rules".into()
        } else {
            format!("built-in rules and {}", text::plural(scanners, "scanner"))
        },
    );
}

fn built_in_security(case: &Case) -> Result<Vec<Finding>> {
    let mut findings = security::scan(case.repo, &case.diffs);
    if let Some(change) = case.change.as_ref().filter(|change| change.base != case.snapshot.head) {
        let range = change.base.as_ref().map_or("HEAD".into(), |base| format!("{base}..HEAD"));
        let mut earlier = security::scan_history(case.repo, &range, &change.foreign)?;
        earlier
            .retain(|old| !findings.iter().any(|now| now.rule == old.rule && now.file == old.file));
        findings.extend(earlier);
    }
    findings.extend(scanners::run(case.repo, case.ctx, Some(&case.diffs))?);
    Ok(findings)
}

/// Without a plan nobody has said which tests the work may edit.
fn check_edited_tests(case: &Case, subject: &Subject, verdict: &mut Verdict) -> Result<()> {
    let Some(plan) = case.plan else { return Ok(()) };
    let item = |question: &str| {
        Manual::new(EDITED_TESTS, question, &case.given, &case.snapshot.fingerprint)
    };
    let Some(bent) =
        trial::bent_tests(case, subject, |question| item(question).attestation.is_some())?
    else {
        return Ok(());
    };
    verdict.add(StageName::Review, vec![bent.finding]);
    verdict.manual.push(item(&bent.question));
    if item(&bent.question).attestation.is_none() {
        verdict.mark(StageName::Review, StageStatus::Waiting);
    }
    if case.options.check {
        return Ok(());
    }
    case.repo.store.update(&plan.at.key, |record: &mut Attestations| {
        _ = record.asked.insert(EDITED_TESTS.into(), bent.question)
    })
}

fn is_reviewed_already(case: &Case) -> Result<bool> {
    let Some((plan, change)) =
        case.plan.zip(case.change.as_ref()).filter(|_| case.options.carry_review)
    else {
        return Ok(false);
    };
    let Validations(earlier) = case.repo.store.read(&plan.at.key)?;
    Ok(earlier.last().is_some_and(|held| {
        held.independent_review && !held.revoked && held.change == change.digest()
    }))
}

fn ask(case: &Case, agent: &Agent, verdict: &mut Verdict) -> Result<()> {
    let Case { repo, plan, snapshot, diffs, .. } = case;
    let brief = Brief {
        repo,
        agent,
        plan: *plan,
        snapshot,
        diffs,
        focus: "",
        keep_logs: !case.options.check,
    };
    let roles = [
        (Role::Review, StageName::Review, true),
        (Role::Security, StageName::Security, plan.is_some() || reviewer::is_sensitive(diffs)),
        // Last, since of two alike findings the first is kept, and only the others teach a lesson.
        (Role::Spec, StageName::Spec, plan.is_some()),
    ];
    let answers: Vec<(StageName, Result<Vec<Finding>>)> = std::thread::scope(|scope| {
        let brief = &brief;
        let asked = roles
            .iter()
            .filter(|role| role.2)
            .map(|(role, stage, _)| scope.spawn(move || (*stage, brief.ask(case.ctx, *role))));
        asked
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    for (stage, findings) in answers {
        add_answer(verdict, stage, findings?);
    }

    verdict.independent_review =
        !verdict.findings.iter().any(|finding| finding.rule == reviewer::FAULT);
    Ok(())
}

fn add_answer(verdict: &mut Verdict, stage: StageName, mut findings: Vec<Finding>) {
    verdict.mark(
        stage,
        if findings.iter().any(Finding::blocks) {
            StageStatus::Failed
        } else {
            StageStatus::Passed
        },
    );
    findings.retain(|finding| {
        !verdict
            .findings
            .iter()
            .any(|known| (&known.issue, known.place()) == (&finding.issue, finding.place()))
    });
    verdict.add(stage, findings);
}
