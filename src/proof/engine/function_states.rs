//! What the knock-outs say of each changed function.

use super::Analysis;
use super::knock_outs::{Miss, Misses};
use super::probes::Probes;
use super::weighing::Noticed;
use crate::model::{Finding, Rule, text};
use crate::proof::result::{FunctionProof, FunctionState, Gap, GapKind};
use crate::proof::subject::Function;

const HOLDERS_KEPT: usize = 5;
const OUT_OF_TIME: &str = "there was no time to knock it out; --budget gives more";

impl<'a> Analysis<'a> {
    /// Gives each function its state, and a finding or a gap unless it is held.
    pub(super) fn report_functions(
        &mut self,
        probes: &Probes<'a>,
        noticed: &Noticed,
        misses: &Misses,
    ) {
        let (blind_spot, mut hindered) = (self.blind_spot(probes), Vec::new());
        let lost = probes.baselines.iter().filter(|it| it.has_lost_some);
        let lost: Vec<_> = lost
            .filter(|it| self.hindrances.denies(it.run) || !it.run.refused.is_empty())
            .collect();
        let (subject, effort) = (self.subject, self.subject.effort);
        let is_reported = |it: &Function| match effort.is_quick || effort.shards().len() > 1 {
            true => self.is_wanted(it),
            false => !it.is_incidental,
        };
        let reported = subject.functions.iter().enumerate().filter(|(_, it)| is_reported(it));
        for (index, function) in Vec::from_iter(reported) {
            let Function { file, name, line, last_line, .. } = function.clone();
            let mut proof = FunctionProof {
                file,
                name,
                line,
                last_line,
                state: FunctionState::Checked,
                held_by: Vec::new(),
                reason: None,
            };
            let seen = match noticed.holders.get(&index) {
                _ if !self.is_wanted(function) => Err("it is another shard's"),
                Some(tests) => {
                    proof.held_by =
                        tests.iter().take(HOLDERS_KEPT).map(|it| it.name.clone()).collect();
                    self.out.proof.functions.push(proof);
                    continue;
                }
                None => self.what_was_seen(probes, index, misses.get(&index)),
            };
            let (kind, reason) = match (seen, &blind_spot) {
                (Ok((state, issue)), None) => {
                    let rule = if state == FunctionState::Unreached {
                        Rule::Unreached
                    } else {
                        Rule::Unchecked
                    };
                    self.add(Finding::new(rule, issue).at(&proof.file, line));
                    self.out.proof.functions.push(FunctionProof { state, ..proof });
                    continue;
                }
                (Ok(_), Some(_)) if !lost.is_empty() => {
                    hindered.push(format!("`{}`", proof.name));
                    (GapKind::NotChecked, "the tests do not all pass in the sandbox".to_owned())
                }
                (Ok((FunctionState::Unreached, _)), Some(why)) => (
                    GapKind::NeverExecuted,
                    format!("no test that passed here calls it, but {why}"),
                ),
                (Ok(_), Some(why)) => (
                    GapKind::NotChecked,
                    format!("no test that passed here notices its knock-out, but {why}"),
                ),
                (Err(why), _) => (GapKind::NotChecked, why.to_owned()),
            };
            let gap = Gap::new(kind, format!("`{}`: {reason}", proof.name));
            self.out.proof.gaps.push(gap.at(&proof.file, line, last_line));
            self.out.proof.functions.push(FunctionProof {
                state: FunctionState::Unknown,
                reason: Some(reason),
                ..proof
            });
        }
        if !hindered.is_empty() {
            lost.iter().for_each(|it| self.hindrances.add_refusals(&it.run.refused));
            self.hindrances.add(format!("whether any test holds {}", text::listed(hindered)));
        }
    }

    /// For a function that no test is known to hold: its state and the words for that, or why it has none.
    fn what_was_seen(
        &self,
        probes: &Probes,
        index: usize,
        miss: Option<&Miss>,
    ) -> Result<(FunctionState, String), &'static str> {
        let function = &self.subject.functions[index];
        let name = &function.name;
        let crash = function
            .crash
            .ok_or("it is a const function or the like, which cannot be altered as it runs")?;
        let tried: Vec<String> =
            self.constants(probes, index).map(|(_, shown)| format!("`{shown}`")).collect();
        match miss {
            _ if probes.is_unbuilt(crash) => Err("its knock-out does not build"),
            None if probes.executes(crash) && tried.is_empty() => {
                Err("no constant fits its return type")
            }
            _ if probes.is_out_of_time => Err(OUT_OF_TIME),
            None if !probes.executes(crash) => {
                Ok((FunctionState::Unreached, format!("no test calls `{name}`")))
            }
            Some(Miss::Unnoticed) => Ok((
                FunctionState::Unchecked,
                format!("no test fails when the body of `{name}` is {}", tried.join(" or ")),
            )),
            Some(Miss::NotSeen) => Err("the command did not run the code again"),
            _ => Err(OUT_OF_TIME),
        }
    }
}
