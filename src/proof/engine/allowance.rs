//! What a proof spends on experiments that cannot change its verdict, unless the user has said.

use super::{Analysis, Step};
use crate::proof::facts::Observation;
use crate::proof::scenario::{Request, Scenario};

/// So many runs with probes are made whatever they cost.
const FREE_KNOCK_OUTS: usize = 4;
/// Knock-outs get at least this long, however quick the suite is.
const OWN_MILLIS: u64 = 6000;

/// Which experiments, the more telling first.
#[derive(Clone, Copy, PartialEq)]
pub enum Allowance {
    KnockOuts,
    /// Reverts, which lines all tests execute, and old tests on the old code where nothing depends on those.
    Extras,
}

impl Allowance {
    /// They go on until the whole proof has taken this long, given the time of its suite.
    fn millis(self, suite: u64) -> u64 {
        let slow = match self {
            Self::KnockOuts => suite * 3,
            Self::Extras => suite * 9 / 5,
        };
        (suite * 5).clamp(5_000, 50_000).max(slow)
    }
}

impl<'a> Analysis<'a> {
    /// As [`Self::ask_within_budget`], and without the runs that would go beyond an allowance.
    pub(super) fn ask_if_affordable(
        &mut self,
        requests: Vec<Request>,
        allowance: Allowance,
    ) -> Step<Vec<Option<&'a Observation>>> {
        let found: Vec<_> = requests.iter().map(|it| self.facts.get(&it.scenario)).collect();
        let missing = requests.into_iter().zip(&found).filter(|it| it.1.is_none()).map(|it| it.0);
        // A few at a time, since an estimate may be far off.
        let most = if self.subject.effort.is_unlimited {
            usize::MAX
        } else {
            self.subject.effort.jobs.max(1)
        };
        let left = self.left_of(allowance);
        let affordable =
            missing.filter(|it| self.estimate(&it.scenario) <= left).take(most).collect();
        self.ask_within_budget(affordable)?;
        Ok(found)
    }

    /// Whether a scenario has run, or fits into an allowance.
    pub(super) fn can_afford(&self, scenario: &Scenario, allowance: Allowance) -> bool {
        self.facts.get(scenario).is_some() || self.estimate(scenario) <= self.left_of(allowance)
    }

    fn left_of(&self, allowance: Allowance) -> u64 {
        let runs = || self.facts.iter().filter(|(_, run)| run.runs > 0);
        let probed = runs().filter(|(scenario, _)| scenario.altered.is_some()).count();
        let effort = &self.subject.effort;
        if effort.is_quick && !effort.is_unlimited {
            return 0;
        }
        if effort.is_unlimited || (allowance == Allowance::KnockOuts && probed < FREE_KNOCK_OUTS) {
            return u64::MAX;
        }
        let suite = self.suites.iter().map(|it| it.now.millis).sum();
        let spent = runs().map(|(_, run)| run.spent_millis.unwrap_or(run.millis)).sum();
        let left = allowance.millis(suite).saturating_sub(spent);
        // However much the other experiments have needed, these get some time of their own.
        let knock_outs =
            runs().filter(|(it, _)| it.altered.as_ref().is_some_and(|on| !on.is_empty()));
        let own =
            (suite / 2).max(OWN_MILLIS).saturating_sub(knock_outs.map(|(_, run)| run.millis).sum());
        if allowance == Allowance::KnockOuts { left.max(own) } else { left }
    }

    /// The time of the command's quickest run, and the chosen tests' share of the rest.
    fn estimate(&self, scenario: &Scenario) -> u64 {
        let (now, chosen) = (self.now(scenario.command), scenario.only.tests());
        if chosen.is_empty() {
            return now.millis;
        }
        let own =
            self.facts.iter().filter(|(it, run)| it.command == scenario.command && run.ran() > 0);
        let start = own.map(|(_, run)| run.millis).min().unwrap_or_default().min(now.millis);
        let all: u64 = now.tests().map(|it| it.test.millis + 1).sum();
        let share: u64 =
            chosen.iter().filter_map(|id| now.find(id)).map(|it| it.test.millis + 1).sum();
        start + (now.millis - start) * share / all.max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::Allowance;

    #[test]
    fn the_slower_the_suite_the_fewer_runs_of_it_are_spent() {
        for (suite, knock_outs, extras) in [(0, 5, 5), (4, 20, 20), (10, 50, 50), (100, 300, 180)] {
            let seconds =
                [Allowance::KnockOuts, Allowance::Extras].map(|it| it.millis(suite * 1000) / 1000);
            assert_eq!(seconds, [knock_outs, extras], "{suite}");
        }
    }
}
