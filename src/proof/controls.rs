//! Tells a failure that the altered code has caused from one that the sandbox has.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use super::lab::{Lab, Trial};
use super::run::{Run, Witness, tests_of};
use super::sides::Edits;
use crate::model::Result;
use crate::runners::TestStatus;
use crate::sys::sandbox::Refusal;

/// So many tests are run one by one to see which was refused something. Any more count as refused.
const TRIED_ALONE: usize = 8;

/// Runs some tests of one check on the change, confined as altered code is.
pub fn in_sandbox(lab: &mut Lab, witnesses: &[&Witness]) -> Result<Rc<Run>> {
    let (check, only) = (witnesses[0].check, tests_of(witnesses.iter().copied()));
    let what = "the same tests in the sandbox, unaltered";
    let whole = Trial { what, check, is_detail: true, is_confined: true, ..Trial::default() };
    let run = lab.run(&Edits::new(), Trial { only, ..whole.clone() })?;
    let may_need_other_tests = witnesses.iter().any(|it| !run.passes(it) && it.can_run_alone());
    if may_need_other_tests && run.refused.is_empty() {
        return lab.run(&Edits::new(), whole);
    }
    Ok(run)
}

/// The run whose refusals may explain `failing`. A repeat of just those tests leaves out what other
/// tests were refused.
pub fn narrowest<'a>(first: &'a Run, again: Option<&'a Run>, failing: &[&Witness]) -> &'a Run {
    let fails = |run: &Run, it: &Witness| run.status(&it.name) == Some(TestStatus::Failed);
    again.filter(|run| failing.iter().all(|it| fails(run, it))).unwrap_or(first)
}

/// The names of those of `failing`, which did not pass in `run` on `tree`, that may have failed
/// for something that the sandbox refused them.
pub fn refused_tests(
    lab: &mut Lab,
    tree: &Edits,
    run: &Run,
    failing: &[&Witness],
) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    if run.refused.is_empty() || failing.is_empty() {
        return Ok(names);
    }
    let (check, control) = (failing[0].check, in_sandbox(lab, failing)?);
    let now = lab.now[check].clone();
    let (lost, others): (Vec<&Witness>, Vec<&Witness>) =
        failing.iter().partition(|it| now.passes(it) && !control.passes(it));
    if !lost.is_empty() {
        lab.hindrances.add_control(&control);
        names.extend(lost.iter().map(|it| it.name.clone()));
    }
    if beyond(&run.refused, &control.refused).is_empty() {
        return Ok(names);
    }
    for (index, witness) in others.into_iter().enumerate() {
        let mut refused = run.refused.clone();
        if index < TRIED_ALONE && witness.can_run_alone() && run.all().count() > 1 {
            let (what, only) = ("one of those tests alone", tests_of([witness]));
            let alone = Trial { what, check, only, is_detail: true, ..Trial::default() };
            refused = lab.run(tree, alone)?.refused.clone();
        }
        let own = beyond(&refused, &control.refused);
        if !own.is_empty() {
            lab.hindrances.add_refusals(own);
            names.insert(witness.name.clone());
        }
    }
    Ok(names)
}

/// What a run was refused and its control was not. Where each was refused a file of its own in one
/// directory, those are taken for one file with a random name.
fn beyond<'a>(run: &'a BTreeSet<Refusal>, control: &BTreeSet<Refusal>) -> Vec<&'a Refusal> {
    let are_alike = |one: &Refusal, other: &Refusal| match (one, other) {
        (Refusal::Write(one), Refusal::Write(other)) => {
            Path::new(one).parent() == Path::new(other).parent()
        }
        _ => false,
    };
    let has_twin = |one: &Refusal| control.difference(run).any(|other| are_alike(one, other));
    run.iter().filter(|it| !control.contains(it) && !has_twin(it)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_that_the_control_did_without_can_explain_a_failure() {
        let set = |words: &str| -> BTreeSet<Refusal> {
            let one = |it: &str| match it.starts_with('/') {
                true => Refusal::Write(it.into()),
                false => Refusal::Connect(it.into()),
            };
            words.split_whitespace().map(one).collect()
        };
        for (run, control, own) in [
            ("/a/log db:1", "/a/log db:1", ""),
            ("/a/log db:1", "/a/log", "db:1"),
            ("db:1", "db:2", "db:1"),
            ("/a/log /a/data", "/a/log", "/a/data"),
            ("/a/x81 /b/data", "/a/x27", "/b/data"),
        ] {
            let run = set(run);
            assert_eq!(beyond(&run, &set(control)), Vec::from_iter(&set(own)), "{run:?}");
        }
    }
}
