//! The one path from a policy and a change to a verdict. It writes nothing of its own.

use super::context::Context;
use super::{StageName, StageReport, Verdict, conditions, reviews, spec};
use crate::model::{Finding, Result, Rule};
use crate::workspace::{Change, Snapshot};

/// Judges a change; `None` stands for one that this clone cannot know. `terms` is what the
/// caller has found about the policy itself. A stage runs only if none before it has failed.
pub fn judge(context: &Context, terms: StageReport, change: Option<&Change>) -> Result<Verdict> {
    let mut verdict =
        Verdict { fingerprint: context.snapshot.fingerprint.clone(), ..Verdict::default() };
    verdict.add(StageName::Spec, terms);
    if let Some(change) = change {
        verdict.add(StageName::Spec, spec::of_change(context, change));
    }
    if verdict.has_failed() {
        return Ok(verdict);
    }
    let checked = conditions::run(context, change, &mut verdict)?;
    if !verdict.has_failed()
        && let Some(change) = change
    {
        reviews::run(context, change, &mut verdict)?;
    }
    if !verdict.has_failed() && tree_has_changed_since(context, &checked)? {
        let finding =
            Finding::new(Rule::TreeChanged, "the tree changed while it was being validated");
        verdict.add(StageName::Conditions, vec![finding]);
    }
    verdict.fingerprint = checked.fingerprint;
    Ok(verdict)
}

/// Without a journal no artifact is remembered, so then a new file means nothing.
fn tree_has_changed_since(context: &Context, checked: &Snapshot) -> Result<bool> {
    let now = Snapshot::take(context.repo)?;
    let mut paths = now.files.differences(&checked.files).into_iter();
    Ok(paths.any(|path| checked.files.get(path).is_some() || context.journal.is_some()))
}
