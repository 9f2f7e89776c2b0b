//! Validates the finished steps, and sends what an agent can fix back to it.

use super::Dispatcher;
use crate::dev::task::Task;
use crate::dev::{PlanRun, Progress};
use crate::model::{Code, Error, Event, Finding, Result, Rule, Severity, text};
use crate::plan::Plan;
use crate::validate::{self, Verdict};
use crate::workspace::Snapshot;

const REPAIRS: u32 = 2;

const IF_THE_TEST_IS_WRONG: &str = "someone else wrote it from the plan, and it is not in your tree. Make the code do \
what the plan says. If the test is wrong, change nothing, and say why on a last line that starts with `ALFRED-QUESTION:`";

const IF_THE_CHANGE_IS_MEANT: &str = "this worked before your change. Make it work again; the test is not in your \
tree, and you cannot edit it. If the plan means this change, change nothing, and say why on a last line that starts with \
`ALFRED-QUESTION:`";

const IF_THE_PLAN_IS_MISREAD: &str = "make the code do what the plan says. If the test misreads the plan, change nothing, and say why";

/// The agent whose turn it is to repair, and how many repairs it has had.
#[derive(Default)]
struct Repairer {
    rank: usize,
    repairs: u32,
}

/// What goes back to an agent.
#[derive(Default)]
struct Homework<'a> {
    /// What has to be fixed.
    defects: Vec<&'a Finding>,
    /// Changed functions that no test holds. They go back once.
    functions: Vec<&'a Finding>,
    /// Requirements that have no test. They go back once.
    requirements: Vec<&'a Finding>,
    /// What the challenger has shown the plan to ask for, and the work not to do. It goes back once.
    unmet: Vec<&'a Finding>,
    /// What a reviewer or a scanner found and did not block on. It goes along with the rest.
    remarks: Vec<&'a Finding>,
}

impl<'a> Homework<'a> {
    /// `None` when there is nothing that an agent could and should do.
    fn of(verdict: &'a Verdict, progress: &Progress) -> Option<Self> {
        let mut work = Self::default();
        for finding in &verdict.findings {
            if finding.rule == Rule::RequirementUntested {
                work.requirements.extend((!progress.was_asked_for_ties).then_some(finding));
            } else if finding.rule == Rule::RequestUnmet {
                work.unmet.extend((!progress.was_told_of_unmet).then_some(finding));
            } else if super::independent::is_disputable(finding) && progress.dispute.is_some() {
                return None;
            } else if verdict.defects().any(|it| std::ptr::eq(it, finding)) {
                work.defects.push(finding);
            } else if finding.is_foreign() && finding.severity == Severity::Medium {
                work.remarks.push(finding);
            }
        }
        if !progress.was_asked_for_tests {
            work.functions.extend(verdict.untested_functions());
        }
        let goes_back = match work.defects.is_empty() {
            true => work.functions.len() + work.requirements.len() + work.unmet.len() > 0,
            false => verdict.is_repairable(),
        };
        goes_back.then_some(work)
    }

    fn all(&self) -> impl Iterator<Item = &&'a Finding> {
        self.defects
            .iter()
            .chain(&self.unmet)
            .chain(&self.requirements)
            .chain(&self.functions)
            .chain(&self.remarks)
    }

    fn headlines(&self) -> Vec<String> {
        self.all().filter_map(|it| it.issue.lines().next()).map(str::to_owned).collect()
    }

    /// For the commit of an agent that does not say what it did.
    fn subject(&self, plan: &Plan) -> String {
        let Some(first) = self.all().next() else { return String::new() };
        let headline = first.issue.lines().next().unwrap_or_default();
        let function = crate::regex!("`[^`]+`").find(headline).map(|it| it.as_str());
        match (Rule::named(first.rule.as_str()), function) {
            (Some(Rule::Unreached | Rule::Unchecked), Some(name)) => {
                format!("Add a test for {name}")
            }
            (Some(Rule::ProvesNothing | Rule::RequirementUntested), _) => {
                format!("Add a test for \"{}\"", plan.header.title)
            }
            _ => match &first.file {
                Some(file) if *file != plan.path => format!("Fix {file}: {headline}"),
                _ => format!("Fix \"{headline}\""),
            },
        }
    }

    fn for_the_agent(&self) -> String {
        let told = self.all().map(|finding| {
            let advice = match Rule::named(finding.rule.as_str()) {
                Some(Rule::IndependentTestFailed) => IF_THE_TEST_IS_WRONG,
                _ if finding.is_open_regression() && !finding.blocks() => IF_THE_CHANGE_IS_MEANT,
                Some(Rule::RequestUnmet) => IF_THE_PLAN_IS_MISREAD,
                _ => &finding.suggestion,
            };
            format!("{finding}\n  → {advice}")
        });
        told.collect::<Vec<_>>().join("\n\n")
    }
}

impl Dispatcher<'_> {
    /// Validates and repairs in turn, until the work passes or an agent can do no more.
    pub fn settle(&mut self, options: &validate::Options, run: &mut PlanRun) -> Result<()> {
        let (repo, mut repairer, mut words) = (self.session.repo, Repairer::default(), None);
        let mut round = 0;
        'validations: loop {
            let plan = Plan::load(&self.plan.at)?;
            let tested = Some(self.try_independently(&plan, options, run)?);
            let options = validate::Options { tested, ..options.clone() };
            run.set_verdict(validate::validate(repo, self.ctx, &plan, &options)?);

            let verdict = run.verdict.clone();
            let Some(work) = Homework::of(&verdict, &self.progress()?) else { break };
            // Uncommitted work is the user's, and no agent goes near it.
            if !Snapshot::take(repo)?.uncommitted.is_empty() {
                break;
            }
            // Once for each agent that fails to change anything.
            loop {
                if !work.defects.is_empty() && !self.count_repair(&mut repairer) {
                    break 'validations;
                }
                round += 1;
                let mut task = Task { rank: repairer.rank, ..self.assign(&work, round)? };
                let repaired = self.repair(&mut task, run);
                words = Some(task.last_words.clone());
                repairer.rank = self.agent.of_rank(task.rank).map_or(task.rank, |it| it.rank);
                match repaired {
                    Ok(()) if task.is_idle && !task.has_new_ties => break 'validations,
                    Ok(()) => break,
                    Err(Error { code: Code::StepFailed, .. }) if task.is_optional => {
                        break 'validations;
                    }
                    Err(Error { code: Code::StepFailed, message, .. }) => {
                        self.ctx.warn(message);
                        repairer.repairs = REPAIRS;
                    }
                    Err(Error { code: Code::Question, .. })
                        if super::independent::is_disputed(&verdict) =>
                    {
                        self.update(|progress| progress.question = None)?;
                        break 'validations;
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        self.leave_dispute_to_a_person(&run.verdict, words)
    }

    /// Takes one of the agent's repairs, or else one of the next agent's. False when nobody has any left.
    fn count_repair(&self, repairer: &mut Repairer) -> bool {
        if repairer.repairs >= REPAIRS {
            let Some(next) = self.agent.of_rank(repairer.rank + 1) else { return false };
            self.ctx.warn(format!("{} takes over the repair", next.full_name()));
            *repairer = Repairer { rank: next.rank, repairs: 0 };
        }
        repairer.repairs += 1;
        true
    }

    fn assign(&mut self, work: &Homework, round: u32) -> Result<Task> {
        self.get_ready()?;
        self.update(|progress| {
            progress.was_asked_for_tests |= !work.functions.is_empty();
            progress.was_asked_for_ties |= !work.requirements.is_empty();
            progress.was_told_of_unmet |= !work.unmet.is_empty();
        })?;
        let issues = work.headlines();
        let listed = text::indent(&issues.join("\n"), "  ");
        if work.defects.is_empty() && !work.unmet.is_empty() {
            self.ctx.note(format!(
                "the work may not do all that is asked; the agent is told once:\n{listed}"
            ));
        } else if work.defects.is_empty() {
            let counts = [
                (work.functions.len(), "changed function"),
                (work.requirements.len(), "requirement"),
            ];
            let counts = counts.iter().filter(|(count, _)| *count > 0);
            let what: Vec<String> =
                counts.map(|(count, noun)| text::plural(*count, noun)).collect();
            self.ctx.note(format!(
                "no test holds {}; the agent is asked for tests once:\n{listed}",
                what.join(" and ")
            ));
        } else {
            let what = if issues.len() == 1 { "its finding goes" } else { "its findings go" };
            self.ctx.warn(format!("validation failed; {what} back to the agent:\n{listed}"));
        }
        self.ctx.emit(Event::SentBack { plan: self.plan.at.key.to_string(), issues });
        Ok(Task {
            is_optional: work.defects.is_empty(),
            attempts: round - 1,
            failure: Some(work.for_the_agent()),
            subject: Some(work.subject(self.plan)),
            resume: self.progress()?.resume.remove("repair"),
            finished: self.steps_of_agents(),
            ..Task::default()
        })
    }

    pub(super) fn steps_of_agents(&self) -> Vec<usize> {
        (0..self.plan.steps.len()).filter(|at| !self.plan.steps[*at].manual).collect()
    }

    /// Leaves `task` as its last attempt ended.
    pub(super) fn repair(&self, task: &mut Task, run: &mut PlanRun) -> Result<()> {
        loop {
            let returned = self.perform(task.clone());
            *task = returned.task.clone();
            match self.receive(returned, run)? {
                Some(again) => *task = again,
                None => return self.leave_out_strays(),
            }
        }
    }
}
