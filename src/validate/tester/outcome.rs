//! Runs the tester's files against the work, and finds out which of their tests to keep.

use crate::lang::{Source, TestCase};
use crate::model::Result;
use crate::outside::{Bench, Compared, Ended, TestFiles, Tree};
use crate::runners::{TestResult, TestStatus, Unloaded};
use crate::sides::{Files, Sides};

/// What came of them.
pub struct Outcome {
    pub files: TestFiles,
    /// On the work, each with its file. Where alfred cannot read the runner, one result stands for a file.
    pub tests: Vec<TestResult>,
    pub unloaded: Vec<Unloaded>,
    /// The names of those that pass, and do not without the work.
    pub evidence: Vec<String>,
}

impl Outcome {
    /// Runs each file on both sides, and each test that fails once more.
    pub fn of(bench: &mut Bench, files: &Files) -> Result<Self> {
        let files = TestFiles::new(files.clone());
        let (mut tests, mut unloaded, mut evidence) = (Vec::new(), Vec::new(), Vec::new());
        for seen in bench.compare_all(&files)? {
            let Compared { file, test, old, new, refused, limit_millis, .. } = &seen;
            let (status, reason) = match new {
                Ended::Passed => (TestStatus::Passed, String::new()),
                Ended::Skipped => (TestStatus::Skipped, String::new()),
                Ended::NotLoaded(reason) | Ended::NotRun(reason) => {
                    let (name, reason) = (file.clone(), reason.clone());
                    unloaded.push(Unloaded { name, file: Some(file.clone()), reason });
                    continue;
                }
                // What fails only now and then, or for the sandbox, is held against nobody.
                Ended::Failed(_) | Ended::Hung => {
                    let (again, refused) =
                        bench.run_alone(&Tree::change(), &files, (file, test), *limit_millis)?;
                    let counts = again.is_failure() && refused.is_empty();
                    (if counts { TestStatus::Failed } else { TestStatus::Skipped }, new.to_string())
                }
            };
            let needs_the_work = old.is_failure() || matches!(old, Ended::NotLoaded(_));
            let says_little = files.only_inspects(file, test, &[])
                || files.case_of(file, test).is_some_and(TestCase::only_asks_for_names);
            if status == TestStatus::Passed
                && needs_the_work
                && refused[0].is_empty()
                && !says_little
            {
                evidence.push(test.name.clone());
            }
            tests.push(TestResult { status, reason, file: Some(file.clone()), ..test.clone() });
        }
        Ok(Self { files, tests, unloaded, evidence })
    }

    /// The part to commit: the evidence alone, or else the whole files that hold it. The error says why
    /// neither can join the work.
    pub fn worth_keeping(&self, bench: &mut Bench) -> Result<Result<Files, String>> {
        bench.first_to_join(self.select(true), self.select(false))
    }

    /// The files that hold evidence, and those that hold no test, such as helpers and data. A test
    /// that fails is always cut out; with `only_evidence` so is any that shows nothing.
    fn select(&self, only_evidence: bool) -> Files {
        let mut selected = self.files.texts.clone();
        for file in self.files.runnable() {
            let all = || self.tests.iter().filter(|it| it.file.as_deref() == Some(file));
            let is_evidence = |test: &TestResult| self.evidence.contains(&test.name);
            // A group, or a test that is named at run time, may have no result under its own name.
            let is_cut = |case: &TestCase| {
                let line_of = |test: &TestResult| self.files.case_of(file, test).map(|it| it.line);
                let own = || all().filter(|it| line_of(it) == Some(case.line));
                own().any(|it| !it.reason.is_empty())
                    || (only_evidence && own().next().is_some() && !own().any(is_evidence))
            };
            let stays =
                |test: &TestResult| self.files.case_of(file, test).is_none_or(|it| !is_cut(it));
            match all().any(|it| is_evidence(it) && stays(it)) {
                true => selected.insert(file.to_owned(), self.files.without(file, is_cut)),
                false => selected.remove(file),
            };
        }
        selected
    }
}

/// The heads of what a change adds or alters, by file.
pub fn signatures(sides: &Sides, test_side: &crate::workspace::TestSide) -> Files {
    let mut heads = Files::new();
    for file in &sides.sources {
        let source = Source::parse(&file.path, &file.content, test_side);
        let mut lines = file.added.clone();
        lines.extend(file.functions.iter().map(|it| it.target.line));
        let found = source.map(|it| it.signatures(&lines)).unwrap_or_default();
        heads.insert(file.path.clone(), found.join("\n"));
    }
    heads.extend(sides.unparsed.iter().map(|path| (path.clone(), String::new())));
    heads
}
