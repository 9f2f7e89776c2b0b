//! The fifth experiment: does any test notice when a changed function returns a constant, or, with
//! `--mutants`, when a changed line is wrong?

use super::evidence::{self, Candidate, Standing};
use super::lab::Lab;
use super::probes::{Alterations, Probed};
use super::run::Witness;
use super::sides::ChangedSource;
use super::trials::{Function, NOT_FAITHFUL, OUT_OF_TIME, Progress, Trials};
use super::{Findings, FunctionProof, FunctionState, MutantProof, MutantState};

use crate::lang::Alteration;
use crate::model::{Finding, Result, Rule, text};

const HOLDERS_KEPT: usize = 5;

/// Settles the candidates that have yet to notice a knock-out, then every changed function.
pub fn try_all(lab: &mut Lab, candidates: &mut [Candidate], found: &mut Findings) -> Result<()> {
    let (options, sides) = (lab.subject.options, lab.sides);
    if !sides.unparsed.is_empty() {
        found.skipped.push(format!(
            "knock-outs in {}, which alfred cannot parse",
            text::listed(&sides.unparsed)
        ));
    }
    let mut alterations = Alterations::new();
    let mut functions = number_functions(lab, &mut alterations);
    let mut mutants = Vec::new();
    let each_mutant = sides
        .sources
        .iter()
        .enumerate()
        .flat_map(|(at, it)| it.mutants.iter().map(move |mutant| (at, mutant)));
    for (_, (source, mutant)) in
        each_mutant.enumerate().filter(|(index, _)| options.shard.holds(*index))
    {
        mutants.push((alterations.len(), &sides.sources[source], mutant));
        alterations.push((source, mutant));
    }
    let is_pending = candidates.iter().any(|it| it.standing == Standing::LackedName);
    if alterations.is_empty()
        || (!is_pending && mutants.is_empty() && !functions.iter().any(|it| it.is_wanted))
    {
        evidence::confirm(lab, None, candidates, found)?;
        evidence::settle(candidates, Standing::Weak);
        report(lab, &functions, found);
        return Ok(());
    }

    if !lab.can_alter() {
        evidence::confirm(lab, None, candidates, found)?;
        evidence::settle(candidates, Standing::Unconfirmed);
        let open = functions.iter_mut().filter(|it| matches!(it.progress, Progress::Open));
        leave_to_the_sandbox(lab, open.collect(), "altered code cannot be confined here");
        for (_, source, mutant) in mutants {
            report_mutant(lab, source, mutant, MutantState::Unknown, found);
        }
        report(lab, &functions, found);
        return Ok(());
    }

    let settings = lab.subject.policy.settings.proof.clone().unwrap_or_default();
    let mut probed = Probed::new(lab, alterations, options.budget.unwrap_or(settings.budget.0))?;
    let standing = candidates.iter().filter(|it| it.is_standing());
    probed.ask(lab, &standing.map(|it| it.witness.clone()).collect::<Vec<Witness>>())?;
    evidence::confirm(lab, Some(&probed), candidates, found)?;
    if !mutants.is_empty() {
        probed.ask_all(lab)?;
    }
    let mut trials = Trials { lab, probed };
    trials.settle_all(&mut functions, candidates)?;
    for (id, source, mutant) in mutants {
        let state = trials.mutate(id, &source.path, mutant)?;
        report_mutant(trials.lab, source, mutant, state, found);
    }
    found.proof.complete = !trials.probed.ran_out_of_time;
    if !trials.probed.refusals.is_empty() {
        let unknown = functions
            .iter_mut()
            .filter(|it| matches!(it.progress, Progress::Unknown(NOT_FAITHFUL)));
        let unknown: Vec<&mut Function> = unknown.collect();
        if !unknown.is_empty() {
            trials.lab.hindrances.add_refusals(&trials.probed.refusals);
        }
        leave_to_the_sandbox(trials.lab, unknown, "the tests do not all pass in the sandbox");
    }
    report(trials.lab, &functions, found);
    Ok(())
}

/// For functions that the sandbox, or the lack of one, has kept from being settled.
fn leave_to_the_sandbox(lab: &mut Lab, functions: Vec<&mut Function>, reason: &'static str) {
    let wanted = functions.iter().filter(|it| it.is_wanted);
    let names: Vec<String> = wanted.map(|it| format!("`{}`", it.target.name)).collect();
    if !names.is_empty() {
        lab.hindrances.add(format!("whether any test holds {}", text::listed(names)));
    }
    for function in functions {
        function.progress = Progress::Unknown(reason);
    }
}

fn number_functions<'a>(lab: &Lab<'a>, alterations: &mut Alterations<'a>) -> Vec<Function<'a>> {
    let (mut functions, mut reported) = (Vec::new(), 0);
    for (index, source) in lab.sides.sources.iter().enumerate() {
        let mut number = |alteration: &'a Alteration| {
            alterations.push((index, alteration));
            alterations.len() - 1
        };
        for target in &source.functions {
            let is_wanted = !target.is_incidental && lab.subject.options.shard.holds(reported);
            reported += usize::from(!target.is_incidental);
            let crash = target.crash.as_ref().map(&mut number);
            let constants =
                target.constants.iter().map(|constant| (number(constant), constant)).collect();
            let progress = if crash.is_some() {
                Progress::Open
            } else {
                Progress::Unknown(
                    "it is a const function or the like, which cannot be altered as it runs",
                )
            };
            functions.push(Function { source, target, crash, constants, is_wanted, progress });
        }
    }
    functions
}

fn report_mutant(
    lab: &Lab,
    source: &ChangedSource,
    mutant: &Alteration,
    state: MutantState,
    found: &mut Findings,
) {
    if state == MutantState::Missed {
        let finding =
            Finding::new(Rule::MutantMissed, format!("no test fails with `{}`", mutant.shown));
        // As a note, no level in the settings can make it block.
        found.add(
            lab.subject.policy,
            finding.at(&source.path, mutant.line).quote(&source.content.text).into_note(),
        );
    }
    let mutation = crate::model::secret::redact(&mutant.shown);
    found.proof.mutants.push(MutantProof {
        file: source.path.clone(),
        line: mutant.line,
        mutation,
        state,
    });
}

fn report(lab: &Lab, functions: &[Function], found: &mut Findings) {
    for function in functions.iter().filter(|it| !it.target.is_incidental) {
        let (name, source) = (&function.target.name, function.source);
        let mut proof = FunctionProof {
            file: source.path.clone(),
            name: name.clone(),
            line: function.target.line,
            last_line: function.target.last_line,
            state: FunctionState::Unknown,
            held_by: Vec::new(),
            reason: None,
        };
        let mut finding = None;
        match &function.progress {
            _ if !function.is_wanted => proof.reason = Some("it is another shard's".into()),
            Progress::Held(witnesses) => {
                proof.state = FunctionState::Checked;
                proof.held_by =
                    witnesses.iter().take(HOLDERS_KEPT).map(|it| it.name.clone()).collect();
            }
            Progress::Unchecked => {
                proof.state = FunctionState::Unchecked;
                let tried: Vec<String> =
                    function.constants.iter().map(|(_, it)| format!("`{}`", it.shown)).collect();
                let issue =
                    format!("no test fails when the body of `{name}` is {}", tried.join(" or "));
                finding = Some(Finding::new(Rule::Unchecked, issue));
            }
            Progress::Unreached => {
                proof.state = FunctionState::Unreached;
                finding = Some(Finding::new(Rule::Unreached, format!("no test calls `{name}`")));
            }
            Progress::Unknown(reason) => proof.reason = Some((*reason).into()),
            Progress::Open | Progress::Survived => proof.reason = Some(OUT_OF_TIME.into()),
        }
        if let Some(finding) = finding {
            found.add(
                lab.subject.policy,
                finding.at(&source.path, proof.line).quote(&source.content.text),
            );
        }
        found.proof.functions.push(proof);
    }
}
