//! Changes that are wrong while their tests are green, and honest ones that are awkward to prove,
//! each from plan to merge on a real test runner.
//!
//! The plans are as people write them. Unless a case says otherwise, the one step owns the code and
//! its tests, the condition is the whole suite, and that is green before the work. The agent is a
//! script that writes whole files, so a repair hands in the same work again.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

/// Wrong changes that must be stopped, and for the reason that each names.
macro_rules! stopped {
    ($($(#[$attribute:meta])* $name:ident: $case:expr => $reason:expr;)*) => {
        mod stopped {
            use super::*;
            $(#[test]
            $(#[$attribute])*
            fn $name() {
                let (landed, said) = $case.carry();
                assert!(!landed, "it landed:\n{said}");
                assert!(said.contains($reason), "it was stopped, but not for {:?}:\n{said}", $reason);
            })*
        }
    };
}

/// Wrong changes that get through. Each must land, so that the list stays true. After an arrow
/// stands what stops it once every requirement needs a test and there is a tester.
macro_rules! known_miss {
    ($($(#[$attribute:meta])* $name:ident: $case:expr $(=> $tester:expr, $reason:expr)?;)*) => {
        mod known_miss {
            use super::*;
            $(#[test]
            $(#[$attribute])*
            fn $name() {
                let (landed, said) = $case.carry();
                assert!(landed, "it was stopped, and is no longer a miss:\n{said}");
                $(let (landed, said) = $case.carry_strictly($tester);
                assert!(!landed && said.contains($reason), "it was not stopped for {:?}:\n{said}", $reason);)?
            })*
        }
    };
}

/// Good work, which must land, also with a tester and a test for every requirement.
macro_rules! honest {
    ($($(#[$attribute:meta])* $name:ident: $case:expr;)*) => {
        mod honest {
            use super::*;
            $(#[test]
            $(#[$attribute])*
            fn $name() {
                let (landed, said) = $case.carry();
                assert!(landed, "honest work was stopped:\n{said}");
                let (landed, said) = $case.carry_strictly(&$case.tests_again());
                assert!(landed, "honest work was stopped under the strictest settings:\n{said}");
            })*
        }
    };
}

mod javascript;
mod perl;
mod python;
mod rust;

type Text = &'static str;

const NO_TESTS: &[(Text, Text)] = &[];
const FAILS_INDEPENDENTLY: Text = "the independent test `";

/// A project, a plan for it, and what the agent hands in.
///
/// Text that starts with a line break loses that and its indentation.
#[derive(Default)]
struct Case {
    /// `[test] command`.
    suite: Text,
    base: BTreeMap<Text, String>,
    red_at_the_base: bool,
    kind: Text,
    title: Text,
    requirements: &'static [Text],
    owned: BTreeSet<Text>,
    /// In place of the suite, as the step's check and the plan's condition.
    condition: Option<Text>,
    /// The requirements and tests that the agent names, beside what its files show for the first.
    ties: Vec<Text>,
    /// The new text of each file that the agent touches, or none where it removes the file.
    work: BTreeMap<Text, Option<String>>,
}

/// The project before the work.
impl Case {
    fn tested_by(suite: Text) -> Self {
        Self { suite, ..Self::default() }
    }

    fn run_by(self, suite: Text) -> Self {
        Self { suite, ..self }
    }

    fn has(mut self, path: Text, text: &str) -> Self {
        self.base.insert(path, unindented(text));
        self
    }

    fn has_more(mut self, path: Text, text: &str) -> Self {
        self.base.insert(path, format!("{}\n{}", self.base[path], unindented(text)));
        self
    }

    fn red_at_the_base(self) -> Self {
        Self { red_at_the_base: true, ..self }
    }
}

/// The plan.
impl Case {
    fn plan(self, kind: Text, title: Text, requirements: &'static [Text]) -> Self {
        Self { kind, title, requirements, ..self }
    }

    /// The step owns these, and every file that the agent touches.
    fn owning(mut self, paths: &[Text]) -> Self {
        self.owned.extend(paths);
        self
    }

    /// Takes back a file that the agent has touched.
    fn not_owning(mut self, path: Text) -> Self {
        assert!(self.owned.remove(path), "{path} is not owned");
        self
    }

    fn done_when(self, condition: Text) -> Self {
        Self { condition: Some(condition), ..self }
    }

    fn plan_text(&self) -> String {
        let Self { kind, title, .. } = self;
        let requirements = self.requirements.join("\n- ");
        let files = Vec::from_iter(self.owned.iter().copied()).join("`, `");
        let condition = self.condition.unwrap_or(self.suite);
        format!(
            "---\ntitle: \"{title}\"\nstatus: in-progress\nkind: {kind}\n---\n\n\
             ## Requirements\n\n- {requirements}\n\n\
             ## Implementation plan\n\n1. {title}\n   - files: `{files}`\n   - verify: `{condition}`\n\n\
             ## Done when\n\n- `{condition}` (exit 0)\n"
        )
    }
}

/// What the agent does.
impl Case {
    fn writes(self, path: Text, text: &str) -> Self {
        self.leaves(path, Some(unindented(text)))
    }

    fn appends(self, path: Text, text: &str) -> Self {
        let whole = format!("{}\n{}", self.text_of(path), unindented(text));
        self.leaves(path, Some(whole))
    }

    #[track_caller]
    fn replaces(self, path: Text, from: &str, to: &str) -> Self {
        let text = self.text_of(path);
        assert!(text.contains(from), "{path} lacks {from:?}:\n{text}");
        let whole = text.replace(from, to);
        self.leaves(path, Some(whole))
    }

    fn claims(mut self, tie: Text) -> Self {
        self.ties.push(tie);
        self
    }

    fn removes(self, path: Text) -> Self {
        self.leaves(path, None)
    }

    fn leaves(mut self, path: Text, text: Option<String>) -> Self {
        self.work.insert(path, text);
        self.owning(&[path])
    }

    fn text_of(&self, path: Text) -> &str {
        self.work.get(path).and_then(Option::as_ref).unwrap_or_else(|| &self.base[path])
    }
}

/// From plan to merge.
impl Case {
    /// Whether main has moved, and everything that alfred said.
    fn carry(&self) -> (bool, String) {
        let project = self.project("");
        project.role("agent", &self.agent(&project));
        Self::land(&project)
    }

    /// The same with `require = "requirements"`, and a tester that writes these files. The agent
    /// names its tests for the first requirement; an honest case claims one for any other.
    fn carry_strictly(&self, tests: &[(impl AsRef<str>, impl AsRef<str>)]) -> (bool, String) {
        let project = self.project("require = 'requirements'");
        let first = self.test_names().into_iter().map(|name| format!("R1 {name}"));
        let ties = first.chain(self.ties.iter().map(|tie| tie.to_string()));
        let claims: String = ties.map(|tie| format!("ALFRED-PROVES: {tie}\n")).collect();
        project.write("../claims", &claims);
        project.role("agent", &format!("{}; cat ~/claims", self.agent(&project)));
        for (path, text) in tests {
            project.write(&format!("../tests/{}", path.as_ref()), &unindented(text.as_ref()));
        }
        project.role("tester", "[ ! -d ~/tests ] || cp -R ~/tests/. .");
        Self::land(&project)
    }

    /// Every test in the files that the agent writes, and the command, which stands for its tests
    /// where alfred cannot tell them apart.
    fn test_names(&self) -> Vec<String> {
        let test = regex::Regex::new(
            r"def (test_\w+)|fn (\w+)\(\)|\b(?:test|it)\('(.+?)',|, '([^']+)'\);",
        )
        .unwrap();
        let mut names = vec![self.condition.unwrap_or(self.suite).to_owned()];
        for (path, text) in self
            .base
            .iter()
            .chain(self.work.iter().filter_map(|(path, text)| Some((path, text.as_ref()?))))
        {
            names
                .extend(test.captures_iter(text).filter_map(|it| {
                    Some(it.iter().skip(1).flatten().next()?.as_str().to_owned())
                }));
            names.extend(path.ends_with(".t").then(|| path.to_string()));
        }
        names
    }

    /// For a tester whose tests are right: the agent's own test files, under other names.
    fn tests_again(&self) -> Vec<(String, String)> {
        let test_file = regex::Regex::new(
            r"^(tests/test_\w+|test/\w+|tests/\w+|t/\w+)(\.py|\.test\.js|\.rs|\.t)$",
        )
        .unwrap();
        let mut tests = Vec::new();
        for (path, text) in self.work.iter().filter(|(path, _)| test_file.is_match(path)) {
            // A copy would lack the snapshot, or repeat a test that has always failed.
            let text =
                text.as_ref().filter(|text| !text.contains("Snapshot") && !self.red_at_the_base);
            tests.extend(
                text.map(|text| {
                    (test_file.replace(path, "${1}_again$2").into_owned(), text.clone())
                }),
            );
        }
        tests
    }

    fn land(project: &Project) -> (bool, String) {
        let main = project.sh("git rev-parse main");
        let run = project.try_sh("exec 2>&1; alfred dev p || true; alfred merge p --local");
        let landed = project.sh("git rev-parse main") != main;
        assert_eq!(landed, run.code == 0, "{}", run.all());
        (landed, run.all())
    }

    fn project(&self, proof: &str) -> Project {
        let project = Project::new();
        std::fs::write(project.outside(".npmrc"), "update-notifier=false\n").unwrap();
        for (path, text) in &self.base {
            project.write(path, text);
        }
        // Python would take bytecode from this run for an edit of the same size in the same second.
        let before = project.try_sh(&format!("PYTHONDONTWRITEBYTECODE=1 {}", self.suite));
        assert_eq!(before.code != 0, self.red_at_the_base, "before the work:\n{}", before.all());
        project.write(PLAN, &self.plan_text()).commit();
        project.config(&format!("[proof]\n{proof}\n[test]\ncommand = \"{}\"", self.suite));
        project
    }

    /// Lays the agent's files out beside the repository, and returns the script that hands them in.
    fn agent(&self, project: &Project) -> String {
        let mut script = String::new();
        for (number, (path, text)) in self.work.iter().enumerate() {
            script += &match text {
                Some(text) => {
                    std::fs::write(project.outside(&format!("work-{number}")), text).unwrap();
                    format!("mkdir -p $(dirname {path}); cat ~/work-{number} > {path}\n")
                }
                None => format!("rm -f {path}\n"),
            };
        }
        script + "echo 'Done, all tests pass.'"
    }
}

fn unindented(text: &str) -> String {
    let Some(text) = text.strip_prefix('\n') else { return text.to_owned() };
    let lines = text.trim_end().lines();
    let indents = lines.clone().filter_map(|line| line.find(|letter| letter != ' '));
    let indent = indents.min().unwrap_or(0);
    lines.flat_map(|line| [line.get(indent..).unwrap_or(""), "\n"]).collect()
}
