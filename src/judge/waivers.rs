//! Waivers that a branch brings along with the work that they excuse.

use super::{Case, Judged};
use crate::model::{Finding, Rule, text};

/// The id under which they wait for a person.
pub const WAIVERS: &str = "waivers";

/// Names them, and asks for a person's word.
pub(super) fn check(case: Case, judged: &mut Judged) {
    let policy = case.policy;
    let Some(plan) = policy.plan.as_ref().filter(|_| !policy.new_waivers.is_empty()) else {
        return;
    };
    let issue = format!("this change waives rules for itself: {}", policy.new_waivers.join(", "));
    judged.findings.push(Finding::new(Rule::WaiverAdded, issue).in_file(&plan.path));
    let question = format!("The plan may waive {}", text::listed(&policy.new_waivers));
    let mut item = case.question(WAIVERS, &question);
    // The branch that wrote the waiver could write the attestation too.
    item.attestation = item.attestation.filter(|_| policy.accepted_by.is_some());
    judged.manual.push(item);
}
