//! What the commit of a task says.

use super::task::Task;
use crate::plan::Plan;
use crate::review::tdd::Stage;
use crate::workspace::{CommitType, Message};

/// The message for a task, or for one of its stages.
pub fn of<'a>(plan: &'a Plan, task: &'a Task, stage: Option<Stage>) -> Message<'a> {
    let kind = match (stage, &task.step) {
        (Some(Stage::Red), _) => CommitType::Test,
        (Some(Stage::Refactor), _) => CommitType::Refactor,
        (_, Some(step)) => CommitType::of(step.kind.or(plan.header.kind)),
        // These fix what no release has had, so no changelog should list them.
        _ if task.is_optional && task.feedback.is_none() => CommitType::Test,
        _ => CommitType::Chore,
    };
    Message {
        kind,
        title: task.subject.clone().unwrap_or_else(|| task.title().to_owned()),
        mark: stage.map(Stage::prefix),
        plan: Some(&plan.at.key),
        step: task.step.as_ref(),
        finishes_step: matches!(stage, None | Some(Stage::Refactor)),
        ..Message::default()
    }
}
