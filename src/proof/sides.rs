//! Splits a change into its code and its test side.

use std::collections::BTreeMap;

use bstr::BString;

use super::Subject;
use crate::check::shell;
use crate::lang::mixed;
use crate::lang::{Alteration, Language, MatchedTests, Parsed, Parser, Target, TestCase};
use crate::model::Result;
use crate::model::is_prose;
use crate::regex;
use crate::review::FileFacts;
use crate::review::check_scripts::is_named_like_a_check;
use crate::runners::TestResult;
use crate::workspace::{Content, FileDiff};

/// What an experiment does to one file of the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// It is as at the base, or gone if it was not there.
    PutBack,
    Write(String),
}

/// A tree, as its difference from the change's new side.
pub type Edits = BTreeMap<BString, Edit>;

/// A change, as the experiments need it.
#[derive(Default)]
pub struct Sides {
    /// Something has changed that is no test, no prose and no comment.
    pub changes_code: bool,
    pub changes_prose: bool,
    /// Takes the change's code out, and leaves its tests.
    pub old_code: Edits,
    pub test_edits: Vec<TestEdit>,
    /// The parsed files whose code has changed.
    pub sources: Vec<ChangedSource>,
    /// Changed program files in which nothing can be knocked out.
    pub unparsed: Vec<String>,
    /// Of the files that were read: all that are parsed or on the test side.
    pub facts: Vec<FileFacts>,
    pub new_tests: Vec<TestCase>,
    /// Old tests as they were, each with what it is now; only those that were edited or removed.
    pub edited_tests: Vec<(TestCase, Option<TestCase>)>,
}

/// The part of one changed file that is on the test side.
pub struct TestEdit {
    /// The index of its file in `facts`.
    pub file: usize,
    pub part: TestPart,
    /// For a file that also holds code: that code with the tests as they were, and what differs from it.
    pub old_form: Option<FileDiff>,
}

/// What puts a file on the test side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestPart {
    /// Its name or place: tests, their data and golden files.
    File,
    Inline,
    /// It decides which tests run: a runner's settings, or a recipe.
    Settings,
    /// A command starts it in order to judge.
    Script,
}

/// A parsed file whose code has changed.
pub struct ChangedSource {
    pub path: String,
    pub content: Content,
    /// The numbers of its new lines.
    pub added: Vec<usize>,
    /// Those that have changed.
    pub functions: Vec<Target>,
    pub mutants: Vec<Alteration>,
}

/// What one file gave while it was in memory.
struct Seen {
    facts: FileFacts,
    changes_code: bool,
    part: Option<TestPart>,
    crossed: Option<(String, FileDiff)>,
    source: Option<ChangedSource>,
}

impl Sides {
    /// Reads the files that can hold tests or functions. All others are known by their names.
    pub fn read(subject: Subject) -> Result<Self> {
        let Subject { repo, change, .. } = subject;
        let places = Places::of(subject)?;
        let is_read = |path: &str| {
            places.part_of(path).is_some() || Language::of(path).is_some() || is_manifest(path)
        };
        let mut sides = Self::default();
        for file in &change.files {
            let path = file.path.to_string();
            if places.part_of(&path).is_some() {
                continue;
            }
            sides.old_code.insert(file.path.clone(), Edit::PutBack);
            if is_prose(&path) {
                sides.changes_prose = true;
            } else if !is_read(&path) {
                sides.changes_code = true;
                sides.unparsed.extend(is_program(&path).then_some(path));
            }
        }
        let parser = Parser::new(repo);
        let diffs = change.diffs(repo)?.only(|file| is_read(&file.path) || is_read(&file.old_path));
        for seen in diffs.map(|diff| look_at(subject, &places, &parser.parse(diff)))? {
            sides.take_in(seen);
        }
        sides.match_tests();
        Ok(sides)
    }

    fn take_in(&mut self, seen: Seen) {
        let Seen { facts, changes_code, part, crossed, source } = seen;
        self.changes_code |= changes_code;
        if changes_code && facts.exists && !facts.is_exempt && !facts.after.is_parsed {
            self.unparsed.extend(Language::of(&facts.path).map(|_| facts.path.clone()));
        }
        let (old_code, old_form) = crossed.unzip();
        if let Some(text) = old_code {
            self.old_code.insert(facts.old_path.as_str().into(), Edit::Write(text));
        }
        self.test_edits.extend(part.map(|part| TestEdit {
            file: self.facts.len(),
            part,
            old_form,
        }));
        self.sources.extend(source);
        self.facts.push(facts);
    }

    fn match_tests(&mut self) {
        let MatchedTests { pairs, new } =
            MatchedTests::of(&Vec::from_iter(self.facts.iter().map(FileFacts::tests)));
        self.new_tests = new.into_iter().cloned().collect();
        for (old, now) in pairs {
            if now.is_none_or(|now| (now.body_hash, &now.head) != (old.body_hash, &old.head)) {
                self.edited_tests.push((old.clone(), now.cloned()));
            }
        }
    }

    /// Whether anything on the test side has changed.
    pub fn changes_tests(&self) -> bool {
        !self.test_edits.is_empty()
    }

    /// Whether the change adds this test, or edits it.
    pub fn writes(&self, test: &TestResult) -> bool {
        // CTest knows a program of tests by a name that no source has.
        if test.runner == "ctest" && test.title == test.name {
            return self.changes_tests();
        }
        let edited = self.edited_tests.iter().filter_map(|(_, now)| now.as_ref());
        self.new_tests.iter().chain(edited).any(|case| is_result_of(test, case))
    }

    /// Whether an edit to the test side can have altered this test's outcome.
    pub fn may_affect(&self, test: &TestResult) -> bool {
        self.test_edits.iter().any(|edit| {
            let file = &self.facts[edit.file];
            let holds_tests =
                !(file.before.tests.cases.is_empty() && file.after.tests.cases.is_empty());
            // Data, helpers and settings may be any test's.
            !holds_tests
                || test.file.as_ref().is_none_or(|own| [&file.path, &file.old_path].contains(&own))
                || file
                    .before
                    .tests
                    .cases
                    .iter()
                    .chain(&file.after.tests.cases)
                    .any(|it| it.name == test.title)
        })
    }
}

/// Whether a runner's result is that of a test in the source. Its file need not be the same,
/// since a class may inherit its tests, and a module's tests run in its crate's binary.
pub fn is_result_of(result: &TestResult, case: &TestCase) -> bool {
    result.title == case.name || result.is_written_as(&case.name)
}

fn look_at(subject: Subject, places: &Places, parsed: &Parsed) -> Seen {
    let Parsed { diff, before, after, .. } = parsed;
    let facts = FileFacts::of(subject.repo, parsed);
    let part = places.part_of(&diff.old_path).or(places.part_of(&diff.path));
    let mut seen = Seen { facts, changes_code: false, part, crossed: None, source: None };
    if part.is_some() || is_prose(&diff.path) {
        return seen;
    }
    let (crossed, part) = match (before, after) {
        (Ok(before), Ok(after)) => {
            seen.changes_code = before.code_digest() != after.code_digest();
            (mixed::cross_sources(before, after), TestPart::Inline)
        }
        _ => {
            seen.changes_code = true;
            (
                mixed::cross_manifests(&diff.path, &diff.before.text, &diff.after.text),
                TestPart::Settings,
            )
        }
    };
    if let Some(crossed) = crossed {
        let old_form = Content::of(crossed.new_code_with_old_tests.into_bytes());
        let old_form = FileDiff::new(diff.path.clone(), old_form, diff.after.clone());
        seen.crossed = Some((crossed.old_code_with_new_tests, old_form));
        (seen.part, seen.changes_code) = (Some(part), crossed.changes_code);
    }
    seen.changes_code |= diff.path != diff.old_path;
    if seen.changes_code && subject.policy.proves {
        seen.source = changed_source(parsed, subject.options.mutants);
    }
    seen
}

fn changed_source(parsed: &Parsed, with_mutants: bool) -> Option<ChangedSource> {
    let after = parsed.after.as_ref().ok()?;
    let old = parsed.before.as_ref().map_or(Vec::new(), |source| source.targets());
    let mut functions = after.targets();
    functions
        .retain(|now| !old.iter().any(|was| (&was.name, was.digest) == (&now.name, now.digest)));
    // Nobody expects a test of these.
    if regex!("^(?:examples|benches|benchmarks?)/").is_match(&parsed.diff.path) {
        functions.iter_mut().for_each(|function| function.is_incidental = true);
    }
    let added = parsed.diff.added().to_vec();
    Some(ChangedSource {
        path: parsed.diff.path.clone(),
        content: parsed.diff.after.clone(),
        mutants: if with_mutants { after.mutants(&added) } else { Vec::new() },
        added,
        functions,
    })
}

/// Knows the files that are wholly on the test side.
struct Places<'a> {
    subject: Subject<'a>,
    /// The commands, with the recipes that they reach.
    reached: String,
    scripts: Vec<String>,
}

impl<'a> Places<'a> {
    fn of(subject: Subject<'a>) -> Result<Self> {
        let commands = subject.policy.checks.iter().map(|check| check.command.text.as_str());
        let mut places =
            Self { subject, reached: commands.collect::<Vec<_>>().join("\n"), scripts: Vec::new() };
        let mut lines: Vec<String> = vec![places.reached.clone()];
        // As they were at the base: a change may not say that its own code is a test.
        for name in ["Makefile", "justfile", "tox.ini", "package.json"] {
            if let Some(blob) = subject.change.before.get(name).filter(|it| it.is_file())
                && places.reaches_recipes_in(name)
            {
                let text = Content::of(subject.repo.git.blob(&blob.id)?).text;
                let recipes = recipes(name, &text);
                places.reached += &format!("\n{}", recipes.join("\n"));
                lines.extend(recipes);
            }
        }
        places.scripts = lines.iter().flat_map(|line| shell::scripts_run(line)).collect();
        Ok(places)
    }

    fn reaches_recipes_in(&self, name: &str) -> bool {
        let tool = match name {
            "Makefile" | "makefile" | "GNUmakefile" => regex!(r"\bg?make\b"),
            "justfile" | "Justfile" => regex!(r"\bjust\b"),
            "tox.ini" => regex!(r"\b(?:tox|pytest)\b"),
            "Rakefile" => regex!(r"\brake\b"),
            "noxfile.py" => regex!(r"\bnox\b"),
            "package.json" => regex!(r"\b(?:npm|pnpm|yarn|bun)\b"),
            _ => return false,
        };
        tool.is_match(&self.reached)
    }

    fn part_of(&self, path: &str) -> Option<TestPart> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_started =
            self.scripts.iter().any(|it| path == it || path.ends_with(&format!("/{it}")));
        // A program of the project's may well be called validate.py.
        let is_for_judging = if Language::of(path).is_some() {
            name.contains("test")
        } else {
            is_named_like_a_check(path)
        };
        let is_test = self.subject.repo.test_side.holds(path);
        let is_settings = regex!(
            r"^(?:\.?pytest\.(?:ini|toml)|(?:jest|vitest)\.(?:config|setup|workspace)\..*|setupTests\..*|\.mocharc\..*|nextest\.toml|\.rspec|phpunit(?:\.dist)?\.xml(?:\.dist)?|\.proverc)$"
        );
        if is_started && is_for_judging && (!is_test || path.ends_with(".sh")) {
            Some(TestPart::Script)
        } else if is_test {
            Some(TestPart::File)
        } else if is_settings.is_match(name)
            || (!is_manifest(path) && self.reaches_recipes_in(name))
        {
            Some(TestPart::Settings)
        } else {
            None
        }
    }
}

/// The shell lines in a file of recipes.
fn recipes(name: &str, text: &str) -> Vec<String> {
    if name == "package.json" {
        // npm itself reports a manifest that cannot be read.
        let manifest: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        return scripts.filter_map(|(_, script)| Some(script.as_str()?.to_owned())).collect();
    }
    let indented = text.lines().filter(|line| line.starts_with([' ', '\t']));
    indented.map(|line| line.trim_start_matches([' ', '\t', '@', '-']).to_owned()).collect()
}

fn is_manifest(path: &str) -> bool {
    ["package.json", "pyproject.toml"].contains(&path.rsplit('/').next().unwrap_or(path))
}

fn is_program(path: &str) -> bool {
    regex!(r"\.(?:cs|kt|scala|swift|pl|pm|lua|exs?|erl|hs|ml|zig|dart|sh|bash|vue|svelte)$")
        .is_match(path)
}
