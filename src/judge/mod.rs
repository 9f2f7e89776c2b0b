//! The one judge. A proof, the rules on weakened tests and secrets, the waivers and a person's word
//! give the verdict and its exit code. Every command that says "done" comes through [`judge`].

mod access;
pub mod challenge;
mod edited_tests;
mod experiments;
mod migrations;
mod requirements;
mod test_aware;
mod trial;
mod unplanned;
mod unseen;
mod waivers;
mod weakened;

pub use access::{NETWORK_KEY, access_of, access_under};
pub use experiments::Options;
pub use trial::{Trial, try_in_a_copy};
pub use unplanned::{Acceptance, Flags, Terms};
pub use waivers::WAIVERS;
pub use weakened::is_weakening;

use crate::checklist::Manual;
use crate::config::Require;
use crate::model::{
    Code, Ctx, Error, Exit, Finding, Fingerprint, Level, Result, Rule, Severity, is_prose,
};
use crate::plan::results::Attestation;
use crate::policy::Policy;
use crate::proof::{Claim, Gap, GapKind, Outcome, Proof, ProofVerdict};
use crate::review::{self, security};
use crate::sides::{NewSide, Sides, Work};
use crate::workspace::{Change, CheckResult};

/// The id under which a plan is asked for its kind.
const KIND: &str = "kind";

/// A change, and what it is judged by.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub work: Work<'a>,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    pub options: &'a Options,
}

/// The verdict on a change, with its grounds.
#[derive(Debug, Default)]
pub struct Judged {
    pub proof: Proof,
    pub findings: Vec<Finding>,
    /// What only a person can settle.
    pub manual: Vec<Manual>,
    /// What could not be checked, and does not stop the work.
    pub skipped: Vec<String>,
}

/// Judges a change. `results` are those of the policy's checks on it, where the caller has run
/// them; otherwise they run in a copy, like all others.
pub fn judge(case: Case, results: Option<&[CheckResult]>) -> Result<Judged> {
    let Case { work, policy, .. } = case;
    let sides = &Sides::read(work, &policy.checks, case.options.mutants)?;
    let edits = edited_tests::Edited::of(case, sides)?;
    let outcome = experiments::run(case, sides, &edits.sets, results)?;
    let inspection = review::inspect_tests_and_secrets(work.repo, policy, work.change)?;
    let mut judged = Judged {
        proof: outcome.proof.clone(),
        skipped: outcome.skipped.clone(),
        ..Judged::default()
    };
    judged.skipped.extend(work.change.left_to_neighbours());
    judged.findings = findings_of(case, sides, &outcome, &inspection.findings);
    judged.findings.extend(secrets(case, inspection.security)?);
    let vouched = edits.vouched_files();
    edits.ask_about(case, &outcome, &mut judged);
    weakened::weigh(case, sides, &outcome, inspection.findings, &vouched, &mut judged)?;
    test_aware::check(case, sides, &outcome.evidence, &mut judged)?;
    migrations::check(case, &mut judged)?;
    unseen::check(case, sides, &outcome, &mut judged)?;
    waivers::check(case, &mut judged);
    challenge::check(case, sides, &mut judged)?;
    judged.conclude(case, sides, &outcome);
    Ok(judged)
}

/// Whether a change holds anything but prose, so that it cannot be judged without a test command.
pub fn needs_commands(change: &Change) -> bool {
    !change.paths().all(|path| is_prose(&path))
}

/// Why nothing can be proved in a new repository.
pub fn no_commit_yet() -> Error {
    Error::new(Code::NoBase, "there is no commit yet, so there is no old code to try")
        .hint("commit what the work starts from")
}

/// The exit code for these findings and questions.
pub fn exit(findings: &[Finding], manual: &[Manual]) -> Exit {
    match ProofVerdict::of(ProofVerdict::Proved, findings, waits(manual)) {
        ProofVerdict::Inconclusive => Exit::Usage,
        ProofVerdict::Waiting => Exit::Person,
        verdict => Exit::passed_if(verdict == ProofVerdict::Proved),
    }
}

fn waits<'a>(manual: impl IntoIterator<Item = &'a Manual>) -> bool {
    manual.into_iter().any(|item| item.attestation.is_none())
}

/// The experiments' findings that count, each with its source line.
fn findings_of(
    case: Case,
    sides: &Sides,
    outcome: &Outcome,
    weakenings: &[Finding],
) -> Vec<Finding> {
    let policy = case.policy;
    let may_be_skipped = |file: &String| {
        let is_marked =
            |it: &Finding| it.rule == Rule::TestSkipped && it.file.as_ref() == Some(file);
        let has_marker = sides
            .written
            .iter()
            .any(|it| it.gains_a_marker && it.after.as_ref().is_some_and(|now| now.file == *file));
        policy.waives(Rule::TestSkipped, file)
            || (policy.accepted_by.is_some() && (has_marker || weakenings.iter().any(is_marked)))
    };
    let counts = |it: &&Finding| {
        it.rule != Rule::TestVanished || !may_be_skipped(&it.file.clone().unwrap_or_default())
    };
    let quoted = outcome.findings.iter().filter(counts).map(|finding| {
        match sides.sources.iter().find(|it| finding.file.as_ref() == Some(&it.path)) {
            Some(source) => finding.clone().quote(&source.content.text),
            None => finding.clone(),
        }
    });
    policy.apply(quoted)
}

/// Those that the change adds, also in a commit that a later one has undone.
fn secrets(case: Case, mut found: Vec<Finding>) -> Result<Vec<Finding>> {
    let Work { repo, change, files } = case.work;
    if let NewSide::Checkout(snapshot) = files
        && change.base != snapshot.head
    {
        let range = change.base.as_ref().map_or("HEAD".into(), |base| format!("{base}..HEAD"));
        let mut past = security::scan_history(repo, &range, &change.foreign)?;
        past.retain(|old| !found.iter().any(|now| now.rule == old.rule && now.file == old.file));
        found.extend(case.policy.apply(past));
    }
    Ok(found)
}

impl Judged {
    /// For a change that could not be looked at.
    pub fn inconclusive(policy: &Policy, why: &Error) -> Self {
        let mut finding =
            Finding::new(Rule::TrialUnclear, format!("the change is not known: {}", why.message));
        finding.suggestion = why.hint.clone().unwrap_or(finding.suggestion);
        let proof = Proof { verdict: ProofVerdict::Inconclusive, ..Proof::untried(policy.kind) };
        Self { proof, findings: vec![finding], ..Self::default() }
    }

    /// For the first work in a repository, which has no old code to try.
    pub fn before_any_commit(policy: &Policy) -> Self {
        if policy.needs_evidence() {
            return Self::inconclusive(policy, &no_commit_yet());
        }
        let proof = Proof { verdict: ProofVerdict::Unproved, ..Proof::untried(policy.kind) };
        let skipped = vec![format!("the experiments: {}", no_commit_yet().message)];
        Self { proof, skipped, ..Self::default() }
    }

    /// The exit code.
    pub fn exit(&self) -> Exit {
        exit(&self.findings, &self.manual)
    }

    fn not_run(&mut self, reason: String) {
        self.proof.gaps.push(Gap::new(GapKind::NotRun, &reason));
        self.skipped.push(reason);
    }

    fn conclude(&mut self, case: Case, sides: &Sides, outcome: &Outcome) {
        let policy = case.policy;
        // Whether the work has a test is asked once a person has said which tests stand.
        let must_look = waits(&self.manual);
        for finding in
            self.findings.iter_mut().filter(|it| must_look && it.rule == Rule::ProvesNothing)
        {
            finding.severity = Severity::Medium;
        }
        let is_unproved = outcome.provisional == ProofVerdict::Unproved;
        if policy.is_history_cut && is_unproved && !policy.needs_evidence() {
            let issue = "this clone is shallow, so the commits that say whether evidence is needed are out of sight";
            let advice =
                "fetch the whole history (`fetch-depth: 0`, `GIT_DEPTH: 0`), or pass --kind";
            self.findings.push(Finding::new(Rule::TrialUnclear, issue).suggest(advice));
        } else if policy.is_history_cut {
            self.skipped.push("secrets in the commits that this shallow clone lacks".into());
        }
        let is_open = !self.findings.iter().any(Finding::blocks);
        if policy.ties_requirements() {
            requirements::tie(policy, sides, outcome, self);
            if is_open
                && outcome.provisional == ProofVerdict::Proved
                && self.proof.wants_requirements_tested()
            {
                requirements::object_to_untested(case, self);
            }
        }
        self.proof.verdict =
            ProofVerdict::of(outcome.provisional, &self.findings, waits(&self.manual));

        let wants_kind = policy.settings.proof.is_some() && policy.require() != Require::Nothing;
        if is_open
            && is_unproved
            && wants_kind
            && policy.plan.is_some()
            && policy.kind.is_none()
            && !policy.needs_evidence()
        {
            let question =
                "This work needs no proof; else give the plan a `kind:`, such as feature or chore";
            self.manual.push(case.question(KIND, question));
        }
        self.findings.sort_by_key(Finding::rank);
        self.proof.gaps.sort_by_key(|gap| gap.kind);
    }
}

impl Case<'_> {
    /// What the work has to show.
    pub fn claim(&self) -> Claim {
        Claim {
            kind: self.policy.kind,
            needs_evidence: self.policy.needs_evidence(),
            needs_no_proof: self.policy.require() == Require::Nothing,
        }
    }

    /// Whether the settings leave a rule able to stop the work.
    fn enforces(&self, rule: Rule) -> bool {
        !matches!(self.policy.level(rule), Some(Level::Warn | Level::Off))
    }

    fn question(&self, id: &str, text: &str) -> Manual {
        question(self.policy, &self.work.change.after.fingerprint(), (id, text))
    }
}

/// An item that a person must vouch for, with their word if they have given it.
pub fn question(policy: &Policy, tree: &Fingerprint, (id, text): (&str, &str)) -> Manual {
    let mut item = Manual::new(id, text, &policy.attestations, tree);
    if let Some(by) = policy.accepted_by.clone() {
        let (text, note, fingerprint) = (text.to_owned(), "--accept".to_owned(), tree.clone());
        item.attestation =
            Some(Attestation { text, by, at: crate::store::now(), note, fingerprint });
    }
    item
}
