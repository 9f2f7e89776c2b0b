//! Runs tests that are no part of a change against it, and finds out which of them to keep.

use std::collections::HashSet;

use bstr::BString;

use crate::check::Check;
use crate::check::uses::{self, Use};
use crate::judge::{self, Case};
use crate::lang::{Source, TestCase};
use crate::model::{Ctx, Finding, Result, text};
use crate::policy::Policy;
use crate::proof::{
    Claim, Code, Ending, Experiments, Listing, Observation, Scenario, Shard, Status, Tests,
};
use crate::runners::{self, TestResult, TestResults, TestStatus, Unloaded};
use crate::sides::{Files, NewSide, Sides, Work};
use crate::workspace::{Blob, Change, ChangedFile, Repo, Snapshot};

/// The work that outside tests are held against.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub repo: &'a Repo,
    pub ctx: &'a Ctx,
    pub policy: &'a Policy,
    pub change: &'a Change,
    pub snapshot: &'a Snapshot,
}

/// What came of outside tests on the work.
#[derive(Default)]
pub struct Outcome {
    /// Where alfred cannot read the runner, one result stands for all the files.
    pub tests: Vec<TestResult>,
    pub unloaded: Vec<Unloaded>,
    /// The tests as they are written, in the languages that alfred parses.
    pub cases: Vec<TestCase>,
    /// The names of those that are evidence, if that was asked.
    pub evidence: Vec<String>,
}

impl Outcome {
    /// Where a result's test is written.
    pub fn case_of(&self, test: &TestResult) -> Option<&TestCase> {
        let cases = self.cases.iter().filter(|case| is_result_of(test, case));
        cases.max_by_key(|case| test.file.as_ref() == Some(&case.file))
    }
}

impl Bench<'_> {
    /// Runs the project's tests with these files among them. `None` when the work's own tests
    /// do not run, so that nothing can be learnt. `wants_evidence` is asked once the results are in.
    pub fn run(
        &self,
        files: &Files,
        wants_evidence: impl FnOnce(&Outcome) -> bool,
    ) -> Result<Option<Outcome>> {
        let policy = Policy { checks: self.test_commands(), ..self.policy.clone() };
        self.in_lab(&policy, files, |case, sides, lab| {
            let cases = sides.test_files.iter().filter(|file| files.contains_key(&file.path));
            let cases = cases.flat_map(|file| file.after.cases.clone()).collect();
            let mut outcome = Outcome { cases, ..Outcome::default() };
            let mut passing = Vec::new();
            let mut has_run = false;
            for check in 0..policy.checks.len() {
                let without = Run::of_work_alone(lab, check)?;
                let with = Run::of(lab, Scenario::change(check).step("the independent tests"))?;
                if without.seen.passed()
                    || (without.seen.listing == Listing::Complete && without.seen.ran() > 0)
                {
                    has_run = true;
                    compare(lab, check, files, (&without, &with), &mut outcome)?;
                }
                passing.extend(with.seen.passed().then_some(check));
            }
            if has_run && wants_evidence(&outcome) {
                outcome.evidence = find_evidence(case, lab, &passing, &outcome.tests)?;
            }
            Ok(has_run.then_some(outcome))
        })
    }

    /// Those of the files that keep their tests from running.
    pub fn unloaded(&self, files: &Files) -> Result<Vec<Unloaded>> {
        let policy = Policy { checks: self.test_commands(), ..self.policy.clone() };
        let all_load = self.in_lab(&policy, files, |_, _, lab| {
            for check in 0..policy.checks.len() {
                let run = Run::of(
                    lab,
                    Scenario::change(check).detail("whether the independent tests load"),
                )?
                .seen;
                if run.unloaded().next().is_some()
                    || !(run.passed() || run.failures().next().is_some())
                {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        let outcome = if all_load { None } else { self.run(files, |_| false)? };
        Ok(outcome.map_or(Vec::new(), |it| it.unloaded))
    }

    /// The part of `files` to commit: the evidence alone, or else the whole files that hold it.
    /// The error says why neither can join the work.
    pub fn worth_keeping(&self, files: &Files, outcome: &Outcome) -> Result<Result<Files, String>> {
        let (cut, whole) = (select(files, outcome, true), select(files, outcome, false));
        let Some(objection) = self.objection_to(&cut)? else { return Ok(Ok(cut)) };
        // Cutting can leave an unused import behind, which a linter refuses.
        if whole != cut && self.objection_to(&whole)?.is_none() {
            return Ok(Ok(whole));
        }
        Ok(Err(objection))
    }

    /// What would fail with these files in the tree, and does not without them.
    fn objection_to(&self, files: &Files) -> Result<Option<String>> {
        self.in_lab(self.policy, files, |case, _, lab| {
            let mut theirs = case.work.change.clone();
            theirs.files.retain(|file| files.contains_key(&file.path.to_string()));
            let found = crate::review::inspect(self.repo, self.policy, &theirs, false)?;
            let mut findings = found.findings.iter().chain(&found.security);
            if let Some(finding) = findings.find(|it| Finding::blocks(it)) {
                return Ok(Some(finding.to_string()));
            }
            for check in 0..self.policy.checks.len() {
                let with = Run::of(lab, Scenario::change(check).step("the tests to keep"))?.seen;
                if with.passed() {
                    continue;
                }
                let without = Run::of_work_alone(lab, check)?.seen;
                if without.passed() || with.failures().count() > without.failures().count() {
                    return Ok(Some(format!(
                        "`{}` fails with them",
                        self.policy.checks[check].command.text
                    )));
                }
            }
            Ok(None)
        })
    }

    /// The project's test command, or else the plan's commands that run something.
    pub fn test_commands(&self) -> Vec<Check> {
        if let Some(command) = &self.policy.settings.test.command {
            return vec![Check::new("tests", command)];
        }
        let runs = |check: &&Check| {
            !check.is_final
                && check.command.expected_exit == 0
                && uses::use_of(&check.command.text) == Use::Runs
        };
        self.policy.checks.iter().filter(runs).cloned().collect()
    }

    /// The heads of what the change adds or alters, by file. `None` when it changes no code.
    pub fn signatures(&self) -> Result<Option<Files>> {
        self.in_lab(self.policy, &Files::new(), |_, sides, _| {
            let mut heads = Files::new();
            for file in &sides.sources {
                let test_side = &self.repo.test_side;
                let source = Source::parse(&file.path, &file.content, test_side);
                let mut lines = file.added.clone();
                lines.extend(file.functions.iter().map(|it| it.target.line));
                let found = source.map(|it| it.signatures(&lines)).unwrap_or_default();
                heads.insert(file.path.clone(), found.join("\n"));
            }
            heads.extend(sides.unparsed.iter().map(|path| (path.clone(), String::new())));
            Ok(sides.changes_code.then_some(heads))
        })
    }

    fn in_lab<T>(
        &self,
        policy: &Policy,
        files: &Files,
        run: impl FnOnce(Case, &Sides, &mut Experiments) -> Result<T>,
    ) -> Result<T> {
        let change = &self.change_with(files)?;
        let work = Work {
            repo: self.repo,
            change,
            files: NewSide::WithOutsideTests(self.snapshot, files),
        };
        let options = &judge::Options { shard: Shard::EMPTY, ..judge::Options::default() };
        let case = Case { work, ctx: self.ctx, policy, options };
        let sides = &Sides::read(work, &policy.checks, false)?;
        judge::experiment(case, sides, &[], |lab| run(case, sides, lab))
    }

    /// The change as if it had added these files too.
    fn change_with(&self, files: &Files) -> Result<Change> {
        let mut change = self.change.clone();
        change.files.retain(|file| !files.contains_key(&file.path.to_string()));
        for (path, text) in files {
            let id = self.repo.git.call("hash-object -w --stdin").stdin(text.as_str()).line()?;
            let (path, blob) = (BString::from(path.as_str()), Blob { mode: Blob::FILE, id });
            change.after.0.insert(path.clone(), blob.clone());
            change.files.push(ChangedFile {
                path,
                before: None,
                after: Some(blob),
                on_disk: false,
            });
        }
        Ok(change)
    }
}

/// One command's run.
struct Run {
    seen: Observation,
    tests: TestResults,
    output: String,
}

impl Run {
    fn of(lab: &mut Experiments, request: crate::proof::Request) -> Result<Self> {
        let (seen, tests, output) = lab.run(request)?;
        Ok(Self { seen, tests: tests.unwrap_or_default(), output: text::printable(&output) })
    }

    fn of_work_alone(lab: &mut Experiments, check: usize) -> Result<Self> {
        Self::of(lab, Scenario::new(Code::New, Tests::Own, check).detail("the work alone"))
    }
}

/// Whether a result is of a test in the tester's files.
fn is_result_of(test: &TestResult, case: &TestCase) -> bool {
    test.is_written_as(&case.name)
}

/// The outside tests are those that run only with the files in place.
fn compare(
    lab: &mut Experiments,
    check: usize,
    files: &Files,
    (without, with): (&Run, &Run),
    outcome: &mut Outcome,
) -> Result<()> {
    let is_new = |it: &&Unloaded| !without.tests.unloaded.iter().any(|old| old.name == it.name);
    let mut unloaded: Vec<Unloaded> = with.tests.unloaded.iter().filter(is_new).cloned().collect();
    let is_read = without.seen.listing == Listing::Complete;
    let known: HashSet<_> = without.tests.tests.iter().map(TestResult::identity).collect();
    let mut tests: Vec<TestResult> = with
        .tests
        .tests
        .iter()
        .filter(|it| is_read && !known.contains(&it.identity()))
        .cloned()
        .collect();

    let has_failed = tests.iter().any(|it| it.status == TestStatus::Failed);
    let fails_as_a_whole =
        without.seen.passed() && !with.seen.passed() && !has_failed && unloaded.is_empty();
    let (name, words) = (text::listed(files.keys()), text::last_lines(&with.output, 12));
    if fails_as_a_whole && !with.seen.was_stopped() && (is_read || does_not_load(&words)) {
        unloaded.push(Unloaded { name, file: None, reason: words });
    } else if fails_as_a_whole {
        let reason =
            if with.seen.was_stopped() { "it gave no answer in time".to_owned() } else { words };
        tests = vec![TestResult { reason, ..TestResult::new("", &name, "", TestStatus::Failed) }];
    } else if !is_read && with.seen.passed() {
        tests = vec![TestResult::new("", &name, "", TestStatus::Passed)];
    }

    // What fails only now and then is held against nobody.
    if tests.iter().any(|it| it.status == TestStatus::Failed) && !with.seen.was_stopped() {
        let again =
            Run::of(lab, Scenario::change(check).attempt(1).step("the independent tests again"))?
                .seen;
        for test in tests.iter_mut().filter(|it| it.status == TestStatus::Failed) {
            if again.passed()
                || again.find(&test.id()).is_some_and(|it| it.status == Status::Passed)
            {
                test.status = TestStatus::Skipped;
            }
        }
    }
    for test in tests {
        match outcome.tests.iter_mut().find(|known| known.name == test.name) {
            // To pass under one command does not make up for failing under another.
            Some(known) if test.status == TestStatus::Failed => *known = test,
            Some(_) => {}
            None => outcome.tests.push(test),
        }
    }
    outcome.unloaded.extend(unloaded);
    Ok(())
}

fn does_not_load(output: &str) -> bool {
    runners::says_name_is_missing(output) || crate::regex!("(?i)syntax ?error").is_match(output)
}

/// `passing` are the checks that pass with the outside tests.
fn find_evidence(
    case: Case,
    lab: &mut Experiments,
    passing: &[usize],
    tests: &[TestResult],
) -> Result<Vec<String>> {
    if let Some(all) = tests.iter().find(|test| test.runner.is_empty()) {
        // The work's own tests fail on the old code too, so they stay out of this run.
        for check in passing.iter().copied() {
            let old = Scenario::new(Code::Old, Tests::Outside, check);
            let old = Run::of(lab, old.detail("the independent tests on the old code"))?.seen;
            let has_failed = matches!(old.ending, Ending::Failed(_)) && old.refused.is_empty();
            if has_failed && Run::of(lab, Scenario::base(check).step("the base"))?.seen.passed() {
                return Ok(vec![all.name.clone()]);
            }
        }
        return Ok(Vec::new());
    }
    let claim = Claim { is_evidence_only: true, ..Claim::default() };
    let mut evidence = lab.conclude(claim, case.budget())?.proof.tests.now_passing;
    evidence.retain(|name| tests.iter().any(|test| test.name == *name));
    Ok(evidence)
}

/// The files that hold evidence, and those that hold no test, such as helpers and data. A test
/// that fails is always cut out; with `only_evidence` so is any that shows nothing.
fn select(files: &Files, outcome: &Outcome, only_evidence: bool) -> Files {
    let results = |case: &TestCase| -> Vec<&TestResult> {
        outcome.tests.iter().filter(|test| is_result_of(test, case)).collect()
    };
    let fails = |case: &TestCase| results(case).iter().any(|it| it.status == TestStatus::Failed);
    let is_evidence = |case: &TestCase| {
        !fails(case) && results(case).iter().any(|test| outcome.evidence.contains(&test.name))
    };
    let mut selected = Files::new();
    for (path, text) in files {
        let mut cases: Vec<&TestCase> =
            outcome.cases.iter().filter(|it| it.file == *path).collect();
        if !cases.is_empty() && !cases.iter().any(|case| is_evidence(case)) {
            continue;
        }
        // A group, or a test that is named at run time, may have no result under its own name.
        cases.retain(|it| {
            fails(it) || (only_evidence && !is_evidence(it) && !results(it).is_empty())
        });
        let cut: Vec<_> = cases.iter().map(|case| case.lines.clone()).collect();
        selected.insert(path.clone(), without_lines(text, &cut));
    }
    selected
}

/// A text without these lines, and without the blank ones that led up to them.
fn without_lines(text: &str, cut: &[std::ops::RangeInclusive<usize>]) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        if !cut.iter().any(|lines| lines.contains(&number)) {
            kept.push(line);
            continue;
        }
        while kept.last().is_some_and(|last| last.trim().is_empty()) {
            kept.pop();
        }
    }
    kept.concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_is_cut_out_with_the_blank_lines_before_it() {
        let text = "import a\n\n\ndef test_a():\n    a\n\n\ndef test_b():\n    b\n";
        for (cut, left) in [
            (4..=5, "import a\n\n\ndef test_b():\n    b\n"),
            (8..=9, "import a\n\n\ndef test_a():\n    a\n"),
        ] {
            assert_eq!(super::without_lines(text, &[cut]), left);
        }
    }
}
