//! The review and security stages: the built-in rules, then a reviewer for each, side by side.

use super::context::{Context, Reviewer};
use super::{StageName, StageReport, Verdict, bent};
use crate::agent::{Agent, Role};
use crate::model::{self, Finding, Result, Rule, text};
use crate::review::reviewer::{self, Brief};
use crate::review::{self, Inspection, scanners, security};
use crate::workspace::{Change, Diffs};

/// Adds both stages to the verdict.
pub fn run(context: &Context, change: &Change, verdict: &mut Verdict) -> Result<()> {
    let inspection =
        review::inspect(context.repo, context.policy, change, context.journal.is_some())?;
    verdict.add(StageName::Review, inspection.findings.clone());
    verdict.add(StageName::Security, security_report(context, change, &inspection)?);
    if !verdict.has_failed() {
        verdict.add(StageName::Review, bent::check(context, change, &inspection)?);
    }
    match &context.reviewer {
        Reviewer::AcceptedEarlier => verdict.independent_review = true,
        Reviewer::Agent(agent) => ask(context, agent, &inspection.diffs, verdict)?,
        Reviewer::Nobody if context.policy.settings.reviewer.required => {
            let issue = "[reviewer] required is set, and no independent review took place";
            verdict.add(StageName::Review, vec![Finding::new(Rule::ReviewRequired, issue)]);
        }
        Reviewer::Nobody => {}
    }
    verdict.add(StageName::Review, what_was_reviewed(&inspection, verdict.independent_review));
    Ok(())
}

fn what_was_reviewed(inspection: &Inspection, independently: bool) -> StageReport {
    let mut report = StageReport::default();
    let mut detail = "built-in rules".to_owned();
    if independently {
        detail += " and an independent reviewer";
    }
    let unread = inspection.findings.iter().filter(|finding| finding.rule == Rule::TestUnread);
    let unread: Vec<&String> = unread.filter_map(|finding| finding.file.as_ref()).collect();
    if !unread.is_empty() {
        detail += &format!("; {} not read", text::plural(unread.len(), "edited test file"));
        report.skipped.push(format!("the rules on tests, in {}", text::listed(unread)));
    }
    StageReport { detail: Some(detail), ..report }
}

fn security_report(
    context: &Context,
    change: &Change,
    inspection: &Inspection,
) -> Result<StageReport> {
    let mut more = Vec::new();
    if change.base != context.snapshot.head {
        let range = change.base.as_ref().map_or("HEAD".into(), |base| format!("{base}..HEAD"));
        more = security::scan_history(context.repo, &range, &change.foreign)?;
        more.retain(|old| {
            !inspection.security.iter().any(|now| now.rule == old.rule && now.file == old.file)
        });
    }
    more.extend(scanners::run(context.repo, context.ctx, Some(&inspection.diffs))?);
    let mut report = StageReport::from(inspection.security.clone());
    report.findings.extend(context.policy.apply(more));

    let mut detail = "built-in rules".to_owned();
    let scanners = context.policy.settings.security.scanner.len();
    if scanners > 0 {
        detail += &format!(" and {}", text::plural(scanners, "scanner"));
    }
    if !inspection.unscanned.is_empty() {
        detail += &format!("; {} not read", text::plural(inspection.unscanned.len(), "large file"));
        let names = text::listed(&inspection.unscanned);
        report.skipped.push(format!("the search for secrets, in files over 16 MiB: {names}"));
    }
    Ok(StageReport { detail: Some(detail), ..report })
}

fn ask(context: &Context, agent: &Agent, diffs: &Diffs, verdict: &mut Verdict) -> Result<()> {
    let Context { repo, ctx, policy, snapshot, journal, .. } = *context;
    let plan = policy.plan.as_ref();
    let brief =
        &Brief { repo, agent, plan, snapshot, diffs, focus: "", keep_logs: journal.is_some() };
    let mut roles = vec![(Role::Review, StageName::Review)];
    if plan.is_some() || reviewer::is_sensitive(diffs)? {
        roles.push((Role::Security, StageName::Security));
    }
    // Last, since of two alike findings the first is kept, and only the others are lessons.
    if plan.is_some() {
        roles.push((Role::Spec, StageName::Spec));
    }
    let answers: Vec<Result<Vec<Finding>>> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            roles.iter().map(|(role, _)| scope.spawn(|| brief.ask(ctx, *role))).collect();
        threads.into_iter().map(model::join).collect()
    });
    for ((_, stage), findings) in roles.into_iter().zip(answers) {
        // Each stage fails on its own answer, also when another has said the same.
        verdict.add(stage, findings?);
    }
    let mut seen = std::collections::HashSet::new();
    verdict.findings.retain(|finding| seen.insert((finding.issue.clone(), finding.place())));
    verdict.independent_review =
        !verdict.findings.iter().any(|finding| finding.rule == Rule::ReviewerFault);
    Ok(())
}
