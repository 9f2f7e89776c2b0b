//! Finds out whether the checks pass only because the tests were edited.

use super::StageReport;
use super::context::Context;
use super::trial::{self, Trial};
use crate::checklist::Manual;
use crate::model::{Finding, Level, Result, Rule, Severity, text};
use crate::policy::Ownership;
use crate::review::check_scripts::{Scripts, is_named_like_a_check};
use crate::review::{FileFacts, Inspection};
use crate::workspace::{Change, CheckResult, Diffs, Outcome};

/// The id under which a person vouches for edited tests.
pub const EDITED_TESTS: &str = "tests";
const DIFFERENCE_SHOWN: usize = 4000;

/// Edited files that may be why the checks pass.
struct Suspects<'a> {
    files: Vec<&'a FileFacts>,
    names: String,
    /// The start of their difference.
    shown: String,
    /// What a person must vouch for. It names these very edits.
    question: String,
}

/// Runs every check again with the test side as it was, where the plan did not say that it may change.
pub fn check(context: &Context, change: &Change, inspection: &Inspection) -> Result<StageReport> {
    let policy = context.policy;
    if policy.level(Rule::TestsBent) == Some(Level::Off) {
        return Ok(StageReport::default());
    }
    let mut report = StageReport::default();
    if policy.plan.is_none() {
        let scripts = edited_check_scripts(context, change, inspection);
        report = try_suspects(
            context,
            change,
            &Suspects::of(scripts, change, &inspection.diffs)?,
            true,
        )?;
    }
    if report.findings.is_empty() {
        let tests =
            Suspects::of(edited_tests(context, change, inspection)?, change, &inspection.diffs)?;
        // A change without a plan may edit its tests along with the behaviour that they describe.
        report = try_suspects(context, change, &tests, policy.plan.is_some())?;
    }
    if policy.level(Rule::TestsBent) == Some(Level::Warn) {
        report.manual.clear();
    }
    report.findings = policy.apply(report.findings);
    Ok(report)
}

/// With `must_hold`, the checks have to pass with these files as they were, or a person must look.
fn try_suspects(
    context: &Context,
    change: &Change,
    suspects: &Suspects,
    must_hold: bool,
) -> Result<StageReport> {
    let Some(first) = suspects.files.first() else { return Ok(StageReport::default()) };
    let (names, policy) = (&suspects.names, context.policy);
    let item = Manual::new(
        EDITED_TESTS,
        &suspects.question,
        &policy.attestations,
        &context.snapshot.fingerprint,
    );
    let for_a_person =
        |finding: Finding| StageReport { manual: vec![item.clone()], ..vec![finding].into() };
    if item.attestation.is_some() {
        let vouched =
            Finding::new(Rule::TestsBent, format!("a person vouches for the edits to {names}"));
        return Ok(for_a_person(vouched.in_file(&first.old_path).into_note()));
    }

    let is_suspect = |path: &bstr::BString| {
        suspects.files.iter().any(|it| it.old_path == *path || it.path == *path)
    };
    let edited = || change.files.iter().filter(|file| is_suspect(&file.path));
    Ok(match trial::run(context, &policy.checks, |copy| trial::put_back(copy, edited()))? {
        Trial::Passes => StageReport::default(),
        Trial::Unclear(result) => {
            let finding =
                trial::unclear(&format!("the edits to {names} could not be checked"), &result);
            let finding = finding.with_severity(Severity::Medium);
            let skipped = vec![format!("the trial with {names} as at the base")];
            if must_hold {
                for_a_person(finding)
            } else {
                StageReport { skipped, ..vec![finding].into() }
            }
        }
        Trial::Fails(result) => {
            let command = &result.check.command.text;
            let fails = format!("with {names} as at the base, `{command}` fails");
            if !must_hold && !failed_at_the_base(context, change, &result)? {
                let issue =
                    format!("{fails}: this change alters what they expect\n{}", suspects.shown);
                return Ok(vec![
                    Finding::new(Rule::BehaviourChanged, issue).in_file(&first.old_path),
                ]
                .into());
            }
            let issue =
                format!("{fails}: the tests were changed to fit the code\n{}", suspects.shown);
            let mut finding = Finding::new(Rule::TestsBent, issue).in_file(&first.old_path);
            if policy.plan.is_none() {
                finding = finding.suggest(
                    "if the old ones were wrong, a person reads this edit and commits it first, or a plan's step owns the file",
                );
            }
            for_a_person(finding)
        }
    })
}

/// A check that failed before the change, and still fails with its old tests, was not mended by the code.
fn failed_at_the_base(context: &Context, change: &Change, failure: &CheckResult) -> Result<bool> {
    let command = &failure.check.command;
    let mut new_files = change.files.iter().filter(|file| file.before.is_none());
    if new_files.any(|file| command.text.contains(&file.path.to_string())) {
        return Ok(false);
    }
    let mut check = failure.check.clone();
    check.id = "at the base".to_owned();
    let results =
        trial::run_in_copy(context, &[check], |copy| trial::put_back(copy, change.files.iter()))?;
    Ok(results.iter().any(|result| result.outcome != Outcome::Held))
}

impl<'a> Suspects<'a> {
    fn of(files: Vec<&'a FileFacts>, change: &Change, diffs: &Diffs) -> Result<Self> {
        let (mut hasher, mut shown) = (blake3::Hasher::new(), String::new());
        for file in &files {
            for difference in
                diffs.only(|pair| pair.path == file.path).map(|diff| diff.unified())?
            {
                hasher.update(difference.as_bytes());
                shown = text::clip(&(shown + &difference), DIFFERENCE_SHOWN);
            }
            // The difference does not show a binary file, and a person's word must not outlive it.
            if !file.has_text
                && let Some(blob) = change.after.get(&file.path)
            {
                hasher.update(blob.id.as_bytes());
            }
        }
        let names = text::listed(files.iter().map(|file| &file.old_path));
        let digest = hasher.finalize().to_hex();
        let question = format!("The edits to {names} are meant (edits {})", text::short(&digest));
        Ok(Self { files, names, shown: shown.trim_end().to_owned(), question })
    }
}

/// With a plan such an edit is a finding by itself, unless a step owns the script.
fn edited_check_scripts<'a>(
    context: &Context,
    change: &Change,
    inspection: &'a Inspection,
) -> Vec<&'a FileFacts> {
    let test_side = &context.repo.test_side;
    let scripts = Scripts::of(context.policy, Ownership::new(test_side, change));
    let is_check_script = |path: &str| {
        let is_test = test_side.holds(path) && !path.ends_with(".sh");
        scripts.run_by(path).is_some() && is_named_like_a_check(path) && !is_test
    };
    let edited = inspection.files.iter().filter(|file| file.existed && !file.has_same_text);
    edited.filter(|file| is_check_script(&file.old_path)).collect()
}

/// The files on the test side that no step owns and whose edit can alter an older test's outcome.
fn edited_tests<'a>(
    context: &Context,
    change: &Change,
    inspection: &'a Inspection,
) -> Result<Vec<&'a FileFacts>> {
    let (policy, test_side) = (context.policy, &context.repo.test_side);
    let ownership = Ownership::new(test_side, change);
    let waivers = [Rule::TestsBent, Rule::TestRemoved, Rule::TestSkipped, Rule::AssertionWeakened];
    let is_named = |path: &str| policy.checks.iter().any(|check| check.command.text.contains(path));

    let (mut edited, mut added) = (Vec::new(), Vec::new());
    for file in &inspection.files {
        let path = &file.old_path;
        if !test_side.holds(path)
            || ownership.plan_owns(policy.plan.as_ref(), path)
            || waivers.iter().any(|rule| policy.waives(*rule, path))
        {
            continue;
        }
        if file.existed {
            // A file may have moved to where no runner looks, unless a command names its new place.
            let may_not_run = file.path != file.old_path && !is_named(&file.path);
            if may_not_run || !(file.has_same_text || file.only_gained_tests()) {
                edited.push(file);
            }
        } else if !is_named(path) && replaces_tested_code(context, change, file)? {
            added.push(file);
        }
    }
    Ok([edited, added].concat())
}

/// Whether a new file, such as a conftest.py, swaps out a function that a test at the base calls,
/// or a module that one imports.
fn replaces_tested_code(context: &Context, change: &Change, file: &FileFacts) -> Result<bool> {
    let Some(base) = &change.base else { return Ok(false) };
    for name in &file.after.tests.replaced_for_all {
        let usage =
            format!(r"(^|[^[:alnum:]_]){name}\(|^(import|from) ([^ ]+\.)?{name}([^[:alnum:]_]|$)");
        let search = context.repo.git.call("grep --no-color -l -z -E -e");
        let hits = search.args([usage.as_str(), base, "--", "*.py"]).answer()?;
        let mut paths =
            hits.iter().flat_map(|hits| hits.split('\0')).filter_map(|hit| hit.split_once(':'));
        if paths.any(|(_, path)| context.repo.test_side.holds(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}
