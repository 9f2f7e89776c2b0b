//! The review and security stages: the built-in rules, then a reviewer for each, side by side. The
//! experiments come between the two, since they cost more than the one and less than the other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::context::{Context, Reviewer};
use super::{StageName, StageReport, Verdict, experiments};
use crate::agent::{Agent, Role};
use crate::model::{self, Finding, PlanKey, Result, Rule, text};
use crate::review::reviewer::{self, Background, Brief};
use crate::review::{self, Inspection, scanners, security};
use crate::store::Record;
use crate::workspace::{Change, Content, Diffs};

const SOURCES_SHOWN: usize = 5;

/// Adds both stages to the verdict.
pub fn run(context: &Context, change: &Change, verdict: &mut Verdict) -> Result<()> {
    let inspection =
        review::inspect(context.repo, context.policy, change, context.journal.is_some())?;
    verdict.add(StageName::Security, security_report(context, change, &inspection)?);
    experiments::run(context, change, verdict)?;
    let findings = inspection.findings.iter().filter(|it| !crate::judge::is_weakening(it));
    verdict.add(StageName::Review, findings.cloned().collect::<Vec<_>>());
    match &context.reviewer {
        Reviewer::AcceptedEarlier => {
            let mut remarks: Vec<Finding> = last_round(context)?.into_values().flatten().collect();
            remarks.retain(|finding| !finding.blocks());
            verdict.add(StageName::Review, remarks);
            drop_repeats(verdict);
            verdict.independent_review = true;
        }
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
    let Context { repo, ctx, snapshot, .. } = *context;
    let scanned = scanners::Scanned { repo, ctx, snapshot, change, diffs: &inspection.diffs };
    let mut report = StageReport::from(context.policy.apply(scanned.new_findings()?));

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
    let background = &Background {
        requirements: requirements_with_tests(context, verdict),
        doubts: plan.map_or(Ok(Vec::new()), |it| crate::report::doubts(&repo.store, &it.at.key))?,
        measured: measured(verdict),
        last_round: last_round(context)?,
    };
    let keep_logs = journal.is_some();
    let brief = &Brief { repo, agent, plan, snapshot, diffs, focus: "", background, keep_logs };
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
    let mut round = BTreeMap::new();
    for ((role, stage), findings) in roles.into_iter().zip(answers) {
        let mut findings = findings?;
        // Each stage fails on its own answer, also when another has said the same.
        verdict.add(stage, findings.clone());
        findings.retain(Finding::is_foreign);
        round.insert(text::wire_name(&role), findings);
    }
    if let Some(plan) = plan.filter(|_| keep_logs) {
        repo.store.update(&plan.at.key, |last| *last = LastRound(round))?;
    }
    drop_repeats(verdict);
    verdict.independent_review =
        !verdict.findings.iter().any(|finding| finding.rule == Rule::ReviewerFault);
    Ok(())
}

fn measured(verdict: &Verdict) -> Vec<String> {
    let findings = verdict.findings.iter().filter(|it| !it.is_note).map(ToString::to_string);
    let gaps = verdict.proof.iter().flat_map(|proof| &proof.gaps);
    let gaps = gaps.filter_map(|gap| Some(format!("{}: {}", gap.place()?, gap.reason)));
    findings.chain(gaps).map(|line| text::clip(&line, 400)).collect()
}

fn drop_repeats(verdict: &mut Verdict) {
    let mut seen = std::collections::HashSet::new();
    verdict.findings.retain(|finding| seen.insert((finding.issue.clone(), finding.place())));
}

/// What the reviewer found when it was last asked about a plan, by role.
#[derive(Default, Serialize, Deserialize)]
struct LastRound(BTreeMap<String, Vec<Finding>>);

impl Record for LastRound {
    type Key = PlanKey;
    const KIND: &'static str = "last-review";
    const DURABLE: bool = false;
}

fn last_round(context: &Context) -> Result<BTreeMap<String, Vec<Finding>>> {
    let Some(plan) = &context.policy.plan else { return Ok(BTreeMap::new()) };
    Ok(context.repo.store.read::<LastRound>(&plan.at.key)?.0)
}

fn requirements_with_tests(context: &Context, verdict: &Verdict) -> String {
    let mut shown = String::new();
    for requirement in
        verdict.proof.iter().filter(|it| it.asked_for).flat_map(|it| &it.requirements)
    {
        let tests = Some(text::listed(&requirement.tests)).filter(|names| !names.is_empty());
        let (id, tests) = (&requirement.id, tests.unwrap_or_else(|| "none".to_owned()));
        shown += &format!("{id}: {}\nits tests: {tests}\n", requirement.text);
        for place in requirement.places.iter().take(SOURCES_SHOWN) {
            let file = Content::on_disk(context.repo, place.file.as_bytes()).unwrap_or_default();
            let file = security::masked(&place.file, &file.text);
            let source = text::clip(&text::lines_in(&file, place.line..=place.last_line), 4000);
            shown += &format!("{}:{}\n{}\n", place.file, place.line, text::indent(&source, "    "));
        }
        shown.push('\n');
    }
    shown
}
