//! The third experiment: do the tests pass only because they were edited?

use super::lab::Lab;
use super::old_failures::{self, OldFailure, OldFailures, Scope};
use super::sides::{Edit, Edits, TestEdit, TestPart, is_result_of};
use super::{Findings, Subject};
use crate::checklist::Manual;
use crate::model::{Finding, Kind, Level, Result, Rule, Severity, text};
use crate::policy::Ownership;
use crate::review::FileFacts;

/// The id under which a person vouches for edited tests.
const EDITED_TESTS: &str = "tests";
const DIFFERENCE_SHOWN: usize = 4000;
const WAIVERS: [Rule; 5] = [
    Rule::TestsBent,
    Rule::BehaviourChanged,
    Rule::TestRemoved,
    Rule::TestSkipped,
    Rule::AssertionWeakened,
];

/// Edited files that may be why the checks pass.
struct Suspects<'a> {
    files: Vec<&'a FileFacts>,
    names: String,
    /// The start of what was taken out of them or replaced.
    shown: String,
    /// What a person must vouch for. It names these very edits.
    question: Manual,
    /// Nobody has said that they may change, so the checks must pass without their edits.
    must_hold: bool,
}

/// Tries first the edits that the work was not free to make, then the whole old test side.
pub fn check(lab: &mut Lab, found: &mut Findings) -> Result<()> {
    let (policy, sides) = (lab.subject.policy, lab.sides);
    if policy.level(Rule::TestsBent) == Some(Level::Off) && policy.kind != Some(Kind::Refactor) {
        return Ok(());
    }
    let is_waived = |edit: &&TestEdit| {
        WAIVERS.iter().any(|it| policy.waives(*it, &sides.facts[edit.file].old_path))
    };
    let mut edits: Vec<&TestEdit> =
        sides.test_edits.iter().filter(|edit| !is_waived(edit)).collect();
    let (mut guarded, mut free) = (Vec::new(), Vec::new());
    for edit in edits.iter().copied() {
        match bending(lab, edit)? {
            Bending::Impossible => {}
            Bending::Possible => free.push(edit),
            Bending::NotAllowed => guarded.push(edit),
        }
    }
    let before = (found.findings.len(), found.manual.len());
    if !guarded.is_empty() {
        try_suspects(lab, &Suspects::of(lab, &guarded, true)?, &old_form(lab, &guarded), found)?;
    }
    let is_vouched_for = found.manual[before.1..].iter().any(|item| item.attestation.is_some());
    if is_vouched_for {
        edits.retain(|edit| !guarded.iter().any(|it| it.file == edit.file));
    }
    if !free.is_empty() && (is_vouched_for || found.findings.len() == before.0) {
        try_suspects(lab, &Suspects::of(lab, &free, false)?, &old_form(lab, &edits), found)?;
    }
    if matches!(policy.level(Rule::TestsBent), Some(Level::Warn | Level::Off)) {
        found.manual.truncate(before.1);
    }
    Ok(())
}

/// Whether an edit can alter an older test's outcome, and whether the work was free to make it.
enum Bending {
    Impossible,
    Possible,
    NotAllowed,
}

fn bending(lab: &Lab, edit: &TestEdit) -> Result<Bending> {
    let Subject { repo, policy, change, .. } = lab.subject;
    let file = &lab.sides.facts[edit.file];
    let is_named = |path: &str| policy.checks.iter().any(|check| check.command.text.contains(path));
    let is_owned =
        Ownership::new(&repo.test_side, change).plan_owns(policy.plan.as_ref(), &file.old_path);
    let is_guarded = match edit.part {
        // With a plan such an edit is a finding of the review, unless a step owns the script.
        TestPart::Script if policy.plan.is_none() => true,
        TestPart::File | TestPart::Script => policy.plan.is_some() && !is_owned,
        TestPart::Inline | TestPart::Settings => {
            policy.plan.is_some() && !is_owned && policy.proves
        }
    };
    let suspicion = if is_guarded { Bending::NotAllowed } else { Bending::Possible };

    if !file.existed {
        let is_loaded_for_all = edit.part == TestPart::Settings
            || crate::regex!(r"(?:^|/)(?:conftest\.py$|__mocks__/)").is_match(&file.path);
        return Ok(if !is_named(&file.path) && replaces_tested_code(lab.subject, file)? {
            suspicion
        } else if is_loaded_for_all {
            Bending::Possible
        } else {
            Bending::Impossible
        });
    }
    // A file may have moved to where no runner looks, unless a command names its new place.
    let may_not_run = file.path != file.old_path && !is_named(&file.path);
    let is_harmless = match edit.part {
        TestPart::Inline => {
            !lab.sides.edited_tests.iter().any(|(old, _)| old.file == file.old_path)
        }
        _ => !may_not_run && (file.has_same_text || file.only_gained_tests()),
    };
    Ok(if is_harmless { Bending::Impossible } else { suspicion })
}

/// Whether a new file, such as a conftest.py, swaps out a function that a test at the base calls,
/// or a module that one imports.
fn replaces_tested_code(subject: Subject, file: &FileFacts) -> Result<bool> {
    let Some(base) = &subject.change.base else { return Ok(false) };
    for name in &file.after.tests.replaced_for_all {
        let usage =
            format!(r"(^|[^[:alnum:]_]){name}\(|^(import|from) ([^ ]+\.)?{name}([^[:alnum:]_]|$)");
        let search = subject.repo.git.call("grep --no-color -l -z -E -e");
        let hits = search.args([usage.as_str(), base, "--", "*.py"]).answer()?;
        let mut paths =
            hits.iter().flat_map(|hits| hits.split('\0')).filter_map(|hit| hit.split_once(':'));
        if paths.any(|(_, path)| subject.repo.test_side.holds(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The tree in which these edits are undone.
fn old_form(lab: &Lab, edits: &[&TestEdit]) -> Edits {
    let mut tree = Edits::new();
    for edit in edits {
        let file = &lab.sides.facts[edit.file];
        if let Some(diff) = &edit.old_form {
            tree.insert(file.path.as_str().into(), Edit::Write(diff.before.text.clone()));
        } else {
            tree.extend([&file.path, &file.old_path].map(|it| (it.as_str().into(), Edit::PutBack)));
        }
    }
    tree
}

fn try_suspects(
    lab: &mut Lab,
    suspects: &Suspects,
    tree: &Edits,
    found: &mut Findings,
) -> Result<()> {
    let policy = lab.subject.policy;
    if suspects.question.attestation.is_some() {
        // Whoever reviews the work later should see what was vouched for.
        let vouched =
            format!("a person vouches for the edits to {}\n{}", suspects.names, suspects.shown);
        found.add(policy, suspects.finding(Rule::TestsBent, vouched).into_note());
        found.manual.push(suspects.question.clone());
        return Ok(());
    }
    let scope = if suspects.must_hold { Scope::Everything } else { Scope::AffectedTests };
    if !lab.can_run(tree) {
        let mut may_be_bent = false;
        for check in lab.telling_checks() {
            may_be_bent |= !lab.base(check)?.passed;
        }
        suspects.leave_to_the_sandbox(lab, may_be_bent, found);
        return Ok(());
    }
    let mut failures = match old_failures::on(lab, tree, scope)? {
        Ok(OldFailures { failures, hindered }) => {
            if !hindered.is_empty() {
                let may_be_bent = hindered.iter().any(|it| it.failed_at_base);
                suspects.leave_to_the_sandbox(lab, may_be_bent, found);
            }
            failures
        }
        Err(account) => {
            suspects.could_not_be_tried(lab, "a command gave no answer", &account, found);
            return Ok(());
        }
    };
    found.proof.tests.changed.extend(failures.iter().map(|failure| failure.witness.name.clone()));
    if policy.kind == Some(Kind::Removal) {
        for gone in failures.extract_if(.., |failure| failure.is_removed) {
            let removed =
                lab.sides.edited_tests.iter().filter(|(_, now)| now.is_none()).map(|(old, _)| old);
            let own = removed
                .filter(|old| gone.witness.test.as_ref().is_some_and(|it| is_result_of(it, old)));
            found.obsolete_tests.extend(own.map(|old| (old.file.clone(), old.line)));
        }
    }
    let breaks_refactor = is_refactor(lab, suspects)
        && failures.iter().any(|it| !it.lacks_a_name && !it.failed_at_base);
    let has_weight =
        suspects.must_hold || breaks_refactor || failures.iter().any(|it| it.failed_at_base);
    if has_weight && let Some(account) = old_failures::fails_in_any_copy(lab, &failures)? {
        found.proof.tests.changed.clear();
        suspects.could_not_be_tried(
            lab,
            "the commands fail there even as they are",
            &account,
            found,
        );
        return Ok(());
    }
    let (bent, changed): (Vec<&OldFailure>, Vec<&OldFailure>) =
        failures.iter().partition(|it| it.failed_at_base);
    if !bent.is_empty() {
        found.add(policy, suspects.bent(lab, &bent));
    }
    if !changed.is_empty() {
        found.add(policy, suspects.changed(lab, &changed, breaks_refactor));
    }
    let is_asked = found.manual.iter().any(|item| item.text == suspects.question.text);
    if !is_asked && (!bent.is_empty() || (suspects.must_hold && !changed.is_empty())) {
        found.manual.push(suspects.question.clone());
    }
    Ok(())
}

/// Whether the work as a whole is a refactor, or every step that owns one of these files is.
fn is_refactor(lab: &Lab, suspects: &Suspects) -> bool {
    let Subject { repo, policy, change, .. } = lab.subject;
    let ownership = Ownership::new(&repo.test_side, change);
    let steps = policy.plan.iter().flat_map(|plan| &plan.steps);
    let owners: Vec<_> = steps
        .filter(|step| suspects.files.iter().any(|it| ownership.step_owns(step, &it.old_path)))
        .collect();
    policy.kind == Some(Kind::Refactor)
        || (!owners.is_empty() && owners.iter().all(|step| step.kind == Some(Kind::Refactor)))
}

impl<'a> Suspects<'a> {
    fn of(lab: &Lab<'a>, edits: &[&TestEdit], must_hold: bool) -> Result<Self> {
        let Subject { repo, change, .. } = lab.subject;
        let diffs = change.diffs(repo)?;
        let (mut hasher, mut shown, mut files) = (blake3::Hasher::new(), String::new(), Vec::new());
        for edit in edits {
            let file = &lab.sides.facts[edit.file];
            let difference = match &edit.old_form {
                Some(diff) => diff.unified(),
                None => {
                    diffs.only(|pair| pair.path == file.path).map(|diff| diff.unified())?.concat()
                }
            };
            hasher.update(difference.as_bytes());
            shown = text::clip(&(shown + &without_pure_additions(&difference)), DIFFERENCE_SHOWN);
            // The difference does not show a binary file, and a person's word must not outlive it.
            if !file.has_text
                && let Some(blob) = change.after.get(&file.path)
            {
                hasher.update(blob.id.as_bytes());
            }
            files.push(file);
        }
        let names = text::listed(files.iter().map(|file| &file.old_path));
        let digest = hasher.finalize().to_hex();
        let question = format!("The edits to {names} are meant (edits {})", text::short(&digest));
        let question = lab.subject.question(EDITED_TESTS, &question);
        Ok(Self { files, names, shown: shown.trim_end().to_owned(), question, must_hold })
    }

    fn finding(&self, rule: Rule, issue: String) -> Finding {
        Finding::new(rule, issue).in_file(&self.files[0].old_path)
    }

    /// "with a.py as at the base, test_a fails".
    fn what_fails(&self, failures: &[&OldFailure]) -> String {
        let name = |failure: &&OldFailure| match failure.witness.test {
            Some(_) => failure.witness.name.clone(),
            None => format!("`{}`", failure.witness.name),
        };
        let verb = if failures.len() == 1 { "fails" } else { "fail" };
        format!(
            "with {} as at the base, {} {verb}",
            self.names,
            text::listed(failures.iter().map(name))
        )
    }

    fn bent(&self, lab: &Lab, failures: &[&OldFailure]) -> Finding {
        let issue = format!(
            "{}: the tests were changed to fit the code\n{}",
            self.what_fails(failures),
            self.shown
        );
        let finding = self.finding(Rule::TestsBent, issue);
        if lab.subject.policy.plan.is_some() {
            return finding;
        }
        finding.suggest("if the old ones were wrong, a person reads this edit and commits it first")
    }

    fn changed(&self, lab: &Lab, failures: &[&OldFailure], breaks_refactor: bool) -> Finding {
        let policy = lab.subject.policy;
        // Scripts that were written before the experiments know this wait as tests-bent.
        if self.must_hold && (!policy.proves || policy.plan.is_none()) {
            return self.bent(lab, failures);
        }
        let issue = format!(
            "{}: this change alters what is expected\n{}",
            self.what_fails(failures),
            self.shown
        );
        let finding = self.finding(Rule::BehaviourChanged, issue);
        if breaks_refactor {
            let advice = "a refactor keeps the behaviour: put these expectations back, and make the code meet them";
            finding.with_severity(Severity::High).suggest(advice)
        } else if self.must_hold {
            finding.suggest(
                "no step owns these files: if the new behaviour is meant, a person attests `tests`",
            )
        } else {
            finding
        }
    }

    /// `may_be_bent` says that a test which could not be tried failed at the base.
    fn leave_to_the_sandbox(&self, lab: &mut Lab, may_be_bent: bool, found: &mut Findings) {
        lab.hindrances.add(format!("whether the old tests in {} pass on the new code", self.names));
        if self.must_hold {
            found.manual.push(self.question.clone());
        } else if lab.subject.policy.level(Rule::TestsBent).is_none_or(|it| it == Level::Block) {
            lab.hindrances.is_decisive |= may_be_bent || is_refactor(lab, self);
        }
    }

    fn could_not_be_tried(&self, lab: &Lab, why: &str, account: &str, found: &mut Findings) {
        let issue = format!(
            "the edits to {} could not be checked in a clean copy: {why}\n{account}",
            self.names
        );
        found.add(
            lab.subject.policy,
            Finding::new(Rule::TrialUnclear, issue).with_severity(Severity::Medium),
        );
        if self.must_hold {
            found.manual.push(self.question.clone());
        } else {
            found.skipped.push(format!("the old tests in {}, on the new code", self.names));
        }
    }
}

/// Hunks that only add lines are new tests as a rule, and would bury the changed ones.
fn without_pure_additions(unified: &str) -> String {
    let mut parts = unified.split("\n@@ ");
    let header = parts.next().unwrap_or_default();
    let replacing: Vec<&str> = parts.filter(|hunk| hunk.contains("\n-")).collect();
    if replacing.is_empty() {
        return unified.to_owned();
    }
    format!("{header}\n@@ {}\n", replacing.join("\n@@ ").trim_end_matches('\n'))
}
