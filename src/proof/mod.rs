//! Judges a change by experiment. Every command that says "done" comes through [`prove`].
//!
//! | | Tree | Asks | Module |
//! |---|---|---|---|
//! | 1 | the base | What passed before? | `lab` |
//! | 2 | the change | Did the tests really run, and pass? | `ran`, `missing_tests` |
//! | 3 | old tests, new code | Were tests bent to fit? | `bent` |
//! | 4 | new tests, old code | Does the change do something that a test sees? | `evidence` |
//! | 5 | a function knocked out | Do the tests hold the new code? | `knock_outs`, `trials`, `probes` |

mod access;
mod bent;
mod builders;
mod conclusion;
mod controls;
mod copy;
mod evidence;
mod hindrance;
pub mod independent;
mod knock_outs;
mod lab;
mod limits;
mod missing_tests;
mod old_failures;
mod packages;
mod passes;
mod probes;
mod ran;
mod reach;
mod requirements;
mod result;
mod run;
mod sides;
mod test_aware;
mod trials;

use std::str::FromStr;
use std::time::Duration;

pub use access::Access;
pub use result::{
    FunctionProof, FunctionState, MutantProof, MutantState, PackageTests, Proof, ProofVerdict,
    RequirementProof, RequirementState, TestPlace, Tests,
};

use self::lab::{Controls, Lab};
use self::sides::Sides;
use crate::checklist::Manual;
use crate::model::{CommitId, Ctx, Finding, Fingerprint, Result, Rule};
use crate::policy::Policy;
use crate::workspace::{Change, CheckResult, Repo, Snapshot};

/// A change, and what it is judged by.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    pub change: &'a Change,
    pub work: Work<'a>,
    pub options: &'a Options,
}

/// Where the files of a change's new side are.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Checkout(&'a Snapshot),
    Commit(&'a CommitId),
    /// A checkout, with these files written over it.
    With(&'a Snapshot, &'a independent::Files),
}

/// How far the experiments go.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of `[proof] budget`.
    pub budget: Option<Duration>,
    pub mutants: bool,
    pub shard: Shard,
    /// Altered code may reach servers that it did not start.
    pub network: bool,
}

/// One of several jobs that share the knock-outs and mutants between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

/// What the experiments have found.
#[derive(Debug, Default)]
pub struct Findings {
    pub proof: Proof,
    pub findings: Vec<Finding>,
    /// What only a person can settle.
    pub manual: Vec<Manual>,
    /// What could not be checked, and does not stop the work.
    pub skipped: Vec<String>,
    /// The file and line of each removed test that can no longer pass, in work that is a removal.
    pub obsolete_tests: Vec<(String, usize)>,
    /// The sandbox, or the lack of one, has left something unknown.
    pub was_hindered: bool,
    /// The servers that it kept the tests from.
    needed_servers: Option<String>,
    /// The sandbox has turned out to fail tests, and some failures were believed without a control.
    has_unchecked_failures: bool,
    /// The budget ended before some test had been tried against the knock-outs.
    has_undecided_tests: bool,
}

/// Runs the experiments that the policy asks for. `results` are those of its checks on the change,
/// where the caller has run them; otherwise they run in a copy, like all others.
pub fn prove(subject: Subject, results: Option<&[CheckResult]>) -> Result<Findings> {
    let found = run_experiments(subject, results, Controls::WhereItMatters)?;
    match &found.needed_servers {
        Some(servers) if access::ask_for_network(subject, servers)? => prove(subject, results),
        _ if found.has_unchecked_failures => run_experiments(subject, results, Controls::Always),
        _ => Ok(found),
    }
}

fn run_experiments(
    subject: Subject,
    results: Option<&[CheckResult]>,
    controls: Controls,
) -> Result<Findings> {
    let (policy, sides) = (subject.policy, Sides::read(subject)?);
    let mut found = Findings { proof: Proof::untried(policy), ..Findings::default() };
    let mut lab = Lab::new(subject, &sides)?;
    lab.controls = controls;
    // Prose can be the very thing that a feature is, and a condition may look at it.
    let may_be_seen = sides.changes_code || (sides.changes_prose && policy.needs_evidence());

    if may_be_seen || sides.changes_tests() || results.is_some() {
        lab.run_change(results)?;
        ran::check(&mut lab, &mut found)?;
        packages::count(&lab, &mut found);
        let has_failed = found.findings.iter().any(|finding| finding.rule == Rule::ConditionFailed);
        if lab.has_learnt_something() && !has_failed {
            missing_tests::check(&mut lab, &mut found)?;
            bent::check(&mut lab, &mut found)?;
        }
        let is_open = !found.findings.iter().any(Finding::blocks);
        if policy.proves && may_be_seen && is_open {
            let mut candidates = evidence::candidates(&mut lab, &mut found)?;
            knock_outs::try_all(&mut lab, &mut candidates, &mut found)?;
            evidence::list(&candidates, &mut found);
            test_aware::check(&lab, &candidates, &mut found)?;
        }
    }
    if policy.proves && may_be_seen {
        found.skipped.extend(ran::unread_runners(&lab));
    }
    found.skipped.extend(subject.change.left_to_neighbours());
    found.proof.runs = lab.runs;
    if let Some(finding) = lab.hindrances.finding(lab.access) {
        (found.was_hindered, found.needed_servers) = (true, lab.hindrances.servers());
        found.has_unchecked_failures = lab.controls == Controls::SomeLeftOut;
        found.add(policy, finding);
    }
    requirements::tie(&lab, &mut found);
    conclusion::draw(subject, &sides, &mut found);
    Ok(found)
}

/// Whether a change holds anything that a test could see.
pub fn needs_commands(change: &Change) -> bool {
    !change.paths().all(|path| crate::model::is_prose(&path))
}

impl Subject<'_> {
    fn fingerprint(&self) -> Fingerprint {
        self.change.after.fingerprint()
    }

    /// An item that a person must vouch for, with their word if they have given it.
    fn question(&self, id: &str, text: &str) -> Manual {
        Manual::new(id, text, &self.policy.attestations, &self.fingerprint())
    }

    /// What `git grep` prints for these arguments on the change's new side.
    fn grep(&self, arguments: &[&str], paths: &[&str]) -> Result<String> {
        const PLAIN: &str = "--no-color -h -I";
        let call = match self.work {
            Work::Checkout(_) | Work::With(..) => {
                self.change.grep(self.repo)?.words(PLAIN).args(arguments)
            }
            Work::Commit(commit) => {
                self.repo.git.call("grep").words(PLAIN).args(arguments).arg(commit)
            }
        };
        Ok(call.arg("--").args(paths).answer()?.unwrap_or_default())
    }
}

impl Findings {
    /// Adds a finding at the level that the policy gives it, and once, however many checks show it.
    fn add(&mut self, policy: &Policy, finding: Finding) {
        let is_same = |known: &Finding| {
            (&known.issue, &known.file, known.line) == (&finding.issue, &finding.file, finding.line)
        };
        if !self.findings.iter().any(is_same) {
            self.findings.extend(policy.apply([finding]));
        }
    }
}

impl Shard {
    /// For when only the evidence matters, and no function is to be reported.
    const EMPTY: Self = Self { number: 2, count: 1 };
    /// Whether the item with this index is this shard's to try.
    fn holds(self, index: usize) -> bool {
        index % self.count == self.number - 1
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, count) = text.split_once('/').unwrap_or_default();
        match (number.parse(), count.parse()) {
            (Ok(number), Ok(count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write K/N with K from 1 to N, such as 2/4".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shard;

    #[test]
    fn shards_are_counted_from_one_and_share_everything_out() {
        for wrong in ["0/2", "3/2", "1", "1/0", "a/b", "-1/2", ""] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        for index in 0..7 {
            assert_eq!(shards.iter().filter(|shard| shard.holds(index)).count(), 1);
        }
    }
}
