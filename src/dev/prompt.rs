//! What an implementing agent is told.

use std::fmt::Write;

use super::Progress;
use super::task::Task;
use crate::model::{Result, secret::redact, text};
use crate::plan::{Plan, Step};
use crate::review::tdd::Stage;
use crate::workspace::Repo;

const RULES: &str = "\
- Work in this directory only. Do not commit, push, stash, or switch branches: alfred runs the checks and commits.
- Saying that it is done counts for nothing. Only the commands decide.
- Do not remove, skip or weaken a test or a check to make it pass.
- Edits to the plan, its checklist or alfred.toml are thrown away.
- If the step needs approval, or a decision on data, security, payments or core logic, do not guess.
  Stop, and end your output with one line that starts with `ALFRED-QUESTION:` and holds the question.";

const REPAIR: &str =
    "Every step of the plan below is implemented, but its validation failed. Mend what it found.\n";

fn step_task(step: &Step) -> String {
    let mut task = format!(
        "Implement step {} of the plan below, and no other step.\n\n# The step\n\n{}\n",
        step.id, step.source
    );
    let files = Some(step.files.patterns().join(", ")).filter(|files| !files.is_empty());
    let _ = writeln!(task, "\nIts files: {}", files.as_deref().unwrap_or("not named"));
    let _ = match &step.verify {
        Some(verify) => write!(
            task,
            "It is finished when this exits 0:\n\n{}",
            text::fenced("sh", &verify.script())
        ),
        None => writeln!(
            task,
            "It has no verify of its own. It must change something; the done conditions will prove it."
        ),
    };
    task
}

fn stage_task(stage: Stage) -> &'static str {
    match stage {
        Stage::Red => {
            "This is the RED stage. Write only tests for this step: at least three clearly named cases, each with an input \
            and an asserted outcome. Each must fail because the behaviour is missing. Older tests must still pass."
        }
        Stage::Green => {
            "This is the GREEN stage. Write the least code that makes every test pass. Keep the tests as they are."
        }
        Stage::Refactor => {
            "This is the REFACTOR stage. Make the code simpler and remove duplication, with every test kept and passing. \
            If nothing needs it, change nothing."
        }
    }
}

/// The plan is read again, so that an agent sees what a person has added meanwhile.
pub fn write(
    repo: &Repo,
    plan: &Plan,
    task: &Task,
    stage: Option<Stage>,
    failure: Option<&str>,
) -> Result<String> {
    let mut prompt = task.step.as_ref().map_or_else(|| REPAIR.to_owned(), step_task);
    if let Some(stage) = stage {
        let _ = writeln!(prompt, "\n{}", stage_task(stage));
    }
    if task.is_resumed {
        prompt += "\nAn earlier run was stopped, and its work is in this directory: see `git status`. Carry on from it.\n";
    }
    let _ = writeln!(prompt, "\n# Rules\n\n{RULES}");
    let answers = repo.store.read::<Progress>(&plan.at.key)?.answers;
    let parts = [
        ("The plan", plan.at.read()?),
        ("Defects that keep coming back in this project", crate::ledger::lessons(repo)),
        (
            "Questions that were asked, and their answers",
            answers
                .iter()
                .map(|(question, answer)| format!("Q: {question}\nA: {answer}\n"))
                .collect(),
        ),
        ("What failed last time", failure.unwrap_or_default().to_owned()),
    ];
    for (heading, body) in parts.iter().filter(|(_, body)| !body.is_empty()) {
        let _ = write!(prompt, "\n# {heading}\n\n{}", text::fenced("text", body));
    }
    Ok(redact(&prompt))
}
