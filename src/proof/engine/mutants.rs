//! With `--mutants`: does any test notice when a changed line is wrong?

use super::probes::{Effect, Probes, Trial};
use super::{Analysis, Step};
use crate::model::{Finding, Rule, secret};
use crate::proof::result::{MutantProof, MutantState};

impl<'a> Analysis<'a> {
    /// Tries this shard's mutants, each with the tests that execute it.
    pub(super) fn try_mutants(&mut self, probes: &Probes<'a>) -> Step {
        let own = self.subject.mutants.iter().enumerate().filter(|(at, _)| self.shard.holds(*at));
        let mutants = Vec::from_iter(own.map(|(_, mutant)| mutant));
        let is_all_seen = self.blind_spot(probes).is_none();
        let mut states: Vec<Option<MutantState>> = vec![None; mutants.len()];
        for baseline in &probes.baselines {
            let is_open = |at: &usize| matches!(states[*at], None | Some(MutantState::Missed));
            let open: Vec<usize> = (0..mutants.len())
                .filter(|at| is_open(at) && baseline.executes(mutants[*at].id))
                .collect();
            let trials = open.iter().map(|at| mutants[*at]).map(|mutant| Trial {
                what: format!("{}:{} with `{}`", mutant.file, mutant.line, mutant.shown),
                on: vec![mutant.id],
                baseline,
                tests: baseline.likely_to_execute(mutant.id),
                stops_at_failure: true,
            });
            for (at, effect) in open.iter().zip(self.try_all(&trials.collect::<Vec<_>>())?) {
                states[*at] = Some(match effect {
                    Effect::NoticedBy(_, run) if run.was_stopped() => MutantState::TimedOut,
                    Effect::NoticedBy(..) => MutantState::Caught,
                    Effect::Unnoticed => MutantState::Missed,
                    _ => MutantState::Unknown,
                });
            }
        }
        for (mutant, state) in mutants.iter().zip(states) {
            let state = match state {
                None | Some(MutantState::Missed)
                    if !is_all_seen || probes.is_unbuilt(mutant.id) =>
                {
                    MutantState::Unknown
                }
                state => state.unwrap_or(MutantState::Unreached),
            };
            if state == MutantState::Missed {
                let finding = Finding::new(
                    Rule::MutantMissed,
                    format!("no test fails with `{}`", mutant.shown),
                );
                // As a note, no level in the settings can make it block.
                self.add(finding.at(&mutant.file, mutant.line).into_note());
            }
            let (file, mutation) = (mutant.file.clone(), secret::redact(&mutant.shown));
            self.out.proof.mutants.push(MutantProof { file, line: mutant.line, mutation, state });
        }
        Ok(())
    }
}
