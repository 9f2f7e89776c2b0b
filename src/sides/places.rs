//! The files that are wholly on the test side: tests, runner settings, and what the commands start.

use std::collections::HashSet;

use super::doctest_files;
use crate::check::{Check, shell};
use crate::lang::Language;
use crate::model::Result;
use crate::regex;
use crate::workspace::{Change, Content, Diffs, Repo, TestSide};

/// What puts a file on the test side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestPart {
    /// Its name or place: tests, their data and golden files.
    File,
    /// It holds code too, and its tests have changed.
    Inline,
    /// It holds code too, and was added, removed or moved as a whole.
    WithItsCode,
    /// It decides which tests run: a runner's settings, or a recipe.
    Settings,
    /// A command starts it in order to judge.
    Script,
}

/// Knows the files that are wholly on the test side.
pub struct Places<'a> {
    pub test_side: &'a TestSide,
    /// The commands, with the recipes that they reach.
    reached: String,
    scripts: Vec<String>,
    doctest_files: HashSet<String>,
}

impl<'a> Places<'a> {
    /// For a change that these commands judge.
    pub fn of(repo: &'a Repo, change: &Change, diffs: &Diffs, checks: &[Check]) -> Result<Self> {
        let commands = checks.iter().map(|check| check.command.text.as_str());
        let mut places = Self {
            test_side: &repo.test_side,
            reached: commands.collect::<Vec<_>>().join("\n"),
            scripts: Vec::new(),
            doctest_files: HashSet::new(),
        };
        let mut lines: Vec<String> = vec![places.reached.clone()];
        // As they were at the base: a change may not say that its own code is a test.
        for name in ["Makefile", "justfile", "tox.ini", "package.json"] {
            if let Some(blob) = change.before.get(name).filter(|it| it.is_file())
                && places.reaches_recipes_in(name)
            {
                let text = Content::of(repo.git.blob(&blob.id)?).text;
                let recipes = recipes(name, &text);
                places.reached += &format!("\n{}", recipes.join("\n"));
                lines.extend(recipes);
            }
        }
        places.scripts = lines.iter().flat_map(|line| shell::scripts_run(line)).collect();
        places.doctest_files = doctest_files::changed(repo, change, diffs, &places.reached)?;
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

    /// Whether it is a changed document whose examples are run as tests.
    pub fn is_doctest_file(&self, path: &str) -> bool {
        self.doctest_files.contains(path)
    }

    /// `None` for code, and for a file that is only partly on the test side.
    pub fn part_of(&self, path: &str) -> Option<TestPart> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_started =
            self.scripts.iter().any(|it| path == it || path.ends_with(&format!("/{it}")));
        // A program of the project's may well be called validate.py.
        let is_for_judging = if Language::of(path).is_some() {
            regex!(r"test|^(?:check|verify|smoke|repro)").is_match(name)
        } else {
            is_named_like_a_check(path)
        };
        let is_test = self.test_side.holds(path) || self.is_doctest_file(path);
        let is_settings = regex!(
            r"^(?:\.?pytest\.(?:ini|toml)|(?:jest|vitest)\.(?:config|setup|workspace)\..*|\.env\.test|setupTests\..*|\.mocharc\..*|nextest\.toml|\.rspec|phpunit(?:\.dist)?\.xml(?:\.dist)?|\.proverc)$"
        );
        if is_started && is_for_judging && (!is_test || path.ends_with(".sh")) {
            Some(TestPart::Script)
        } else if is_test {
            Some(TestPart::File)
        } else if is_settings.is_match(name)
            || (name.starts_with("vite.config.") && self.reached.contains("vitest"))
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

/// Whether a file may hold a runner's settings beside those of the project.
pub fn is_manifest(path: &str) -> bool {
    ["package.json", "pyproject.toml", "setup.cfg"]
        .contains(&path.rsplit('/').next().unwrap_or(path))
}

/// Whether a file's name says that it is there to judge, and is not the program under test.
fn is_named_like_a_check(path: &str) -> bool {
    regex!(r"(?i)(?:^|[/._-])(?:checks?|tests?|verify|validate|lint|ci|gate|smoke)(?:$|[/._-])")
        .is_match(path)
}
