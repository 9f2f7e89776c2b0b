//! The temporary directory that runners load their hooks from, and the variables that lead there.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::choice::{Choice, TimeLimit};
use super::results::TestResult;
use super::{cargo_targets, go, nextest, phpunit, prove, pytest};
use crate::model::{OrIo, Result};
use crate::sys::files;
use crate::sys::process::{Variables, find_program_on};

macro_rules! hook_files {
    ($($dir:literal: [$($name:literal),*]),*) => {
        &[$($((concat!($dir, "/", $name), include_str!(concat!("hooks/", $name)))),*),*]
    };
}

const FILES: &[(&str, &str)] = hook_files! {
    "python": [
        "sitecustomize.py", "alfred_journal.py", "alfred_pytest.py", "alfred_unittest.py",
        "alfred_tox.py", "alfred_django.py"
    ],
    "select": ["one_file.sh"],
    "ruby": ["alfred_hook.rb"],
    "node": [
        "preload.cjs", "journal.cjs", "jest.cjs", "jest_filter.cjs", "mocha.cjs", "node_test.cjs",
        "vitest.cjs", "vitest_loader.cjs", "time_limit.cjs"
    ]
};

const DIRECTORIES: [&str; 9] =
    ["python", "node", "ruby", "bin", "select", "journal", "logs", "cargo", "phpunit"];

/// The files in which a command's own variables are set, as a rule.
const RECIPES: [&str; 6] =
    ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", "package.json"];

/// The hooks for one command. They are removed when this is dropped.
pub struct Hooks {
    _temporary: tempfile::TempDir,
    /// Without symlinks, as Node.js will see it.
    pub dir: PathBuf,
    /// What the command is to be given.
    pub variables: Variables,
}

/// What the hooks are to do.
pub struct HookConfig<'a> {
    pub root: &'a Path,
    pub script: &'a str,
    pub only: &'a Choice,
    pub time_limit: Option<&'a TimeLimit>,
    pub skips_later_stages: bool,
    pub stops_at_failure: bool,
    pub skips_format_checks: bool,
    /// The command writes a report of its own, which no shim may send elsewhere.
    pub has_report: bool,
}

/// Ruby's hook loads no library, and so reads no JSON.
fn keys_for_ruby(only: &[TestResult]) -> Vec<(String, Vec<String>)> {
    let own = only.iter().filter(|test| ["minitest", "rspec"].contains(&test.runner.as_str()));
    vec![("ruby".to_owned(), own.filter_map(|test| test.origin.key.clone()).collect())]
}

/// The name of the package's script that is all that a command runs, so that its exit code is the command's.
fn package_script(command: &str) -> Option<&str> {
    let found =
        crate::regex!(r"^(?:npm|pnpm|yarn)(?: run)? (\w[\w:-]*)$").captures(command.trim())?;
    Some(found.extract::<1>().1[0])
}

/// The files in `select`, each with its lines.
fn selections(only: &Choice) -> Vec<(String, Vec<String>)> {
    if matches!(only, Choice::All) {
        return Vec::new();
    }
    let mut all =
        [cargo_targets::selection(only), nextest::selection(only), go::selection(only)].concat();
    if let Choice::Results(results) = only {
        all.extend([phpunit::selection(results), keys_for_ruby(results)].concat());
    }
    if let Choice::File { tests, .. } = only {
        all.push(("file".to_owned(), vec![tests.file.clone()]));
        all.extend(tests.is_whole.then(|| ("whole".to_owned(), Vec::new())));
    }
    all
}

impl Hooks {
    /// Writes the hooks. `inherited` gives the value that a variable would have without them.
    pub fn write(config: &HookConfig, inherited: &dyn Fn(&str) -> OsString) -> Result<Self> {
        let temporary = files::temp_dir()?;
        let dir = files::resolve(temporary.path());
        let mut hooks = Self { _temporary: temporary, dir, variables: Variables::new() };
        for name in DIRECTORIES {
            let dir = hooks.dir.join(name);
            std::fs::create_dir(&dir).or_io("create", &dir)?;
        }
        for (name, text) in FILES {
            hooks.put(name, text)?;
        }
        hooks.put("root", config.root.as_os_str().as_encoded_bytes())?;
        hooks.put("addopts", inherited("PYTEST_ADDOPTS").as_encoded_bytes())?;
        if config.stops_at_failure {
            hooks.put("stop", "")?;
        }
        if config.skips_format_checks {
            hooks.put("unformatted", "")?;
        }
        for (name, words) in selections(config.only) {
            let lines: String = words.iter().map(|word| format!("{word}\n")).collect();
            hooks.put(&format!("select/{name}"), lines)?;
        }
        hooks.write_shims(config, inherited("PATH"))?;
        hooks.lead_here(inherited);

        // These alter a runner that has no hook, so a hook takes them back before tests run.
        let mut added =
            BTreeMap::from([("PYTEST_ADDOPTS", pytest::options(config.stops_at_failure))]);
        if inherited(prove::VARIABLE).is_empty() {
            added.insert(prove::VARIABLE, hooks.dir.join(prove::DIRECTORY).display().to_string());
        }
        for (name, words) in &added {
            hooks.set(name, [inherited(name), words.into()], " ");
        }
        let chosen = |test: &TestResult| json!({"runner": test.runner, "file": test.file, "key": test.origin.key});
        let (only, file) = match config.only {
            Choice::Results(tests) => (Some(Vec::from_iter(tests.iter().map(chosen))), None),
            Choice::File { tests, is_forced } => {
                (None, Some(json!({"path": tests.file, "is_forced": is_forced})))
            }
            Choice::All | Choice::Written(_) => (None, None),
        };
        let settings = json!({
            "root": config.root.to_string_lossy(),
            "stops_at_failure": config.stops_at_failure,
            "only": only,
            "written": config.only.written(),
            "file": file,
            "time_limit": config.time_limit,
            "script_to_end": package_script(config.script).filter(|_| config.skips_later_stages),
            "added": added,
        });
        hooks.put("settings.json", settings.to_string())?;
        Ok(hooks)
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.dir.join(name);
        std::fs::write(&path, content).or_io("write", &path)
    }

    fn set(&mut self, name: &str, parts: impl IntoIterator<Item = OsString>, between: &str) {
        let parts: Vec<OsString> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        self.variables.insert(name.into(), parts.join(OsStr::new(between)));
    }

    fn lead_here(&mut self, inherited: &dyn Fn(&str) -> OsString) {
        let preload = self.dir.join("node/preload.cjs");
        let preload = format!("--require {}", json!(preload.to_string_lossy()));
        self.set("NODE_OPTIONS", [inherited("NODE_OPTIONS"), preload.into()], " ");

        // tox takes away every variable that it is not told to pass.
        let passed = ["ALFRED_*", "PYTHONPATH"].map(|it| format!("testenv.pass_env+={it}").into());
        self.set("TOX_OVERRIDE", [inherited("TOX_OVERRIDE")].into_iter().chain(passed), ";");

        // RUBYOPT has no quotes, and a command that sets RUBYLIB would lose a hook that is found there.
        let ruby = self.dir.join("ruby/alfred_hook.rb").display().to_string();
        if !ruby.contains(char::is_whitespace) {
            self.set("RUBYOPT", [inherited("RUBYOPT"), format!("-r{ruby}").into()], " ");
        }

        // A worktree's own sitecustomize stays first, and runs the next one.
        let (theirs, own) = (inherited("PYTHONPATH"), self.dir.join("python").into_os_string());
        let first = std::env::split_paths(&theirs).next().unwrap_or_default();
        let parts = match theirs.to_str() {
            Some(text) if first.ends_with(".alfred/python") => {
                let rest = text.split_once(':').map_or("", |(_, rest)| rest);
                vec![first.into(), own, rest.into()]
            }
            _ => vec![own, theirs],
        };
        self.set("PYTHONPATH", parts, ":");
    }

    /// A shim stands only for a program that is there. Build tools remember where they found
    /// Python and Node.js, so those get one only when the command would drop their hook.
    fn write_shims(&mut self, config: &HookConfig, path: OsString) -> Result<()> {
        let mut recipes = config.script.to_owned();
        for name in RECIPES {
            // Whoever runs a recipe says that it cannot be read.
            if let Ok(Some(text)) = files::read(&config.root.join(name), files::MIB) {
                recipes += &text;
            }
        }
        let mut programs = vec!["cargo", "go"];
        if !config.has_report {
            programs.extend(["php", "phpunit"]);
        }
        if config.skips_format_checks {
            programs.extend(["gofmt", "gofumpt", "goimports"]);
        }
        if recipes.contains("PYTHONPATH") {
            programs.extend(["python", "python3", "pytest", "uv", "poetry", "pipenv", "coverage"]);
        }
        let filters = matches!(config.only, Choice::File { .. }) && recipes.contains("--test-");
        if filters || recipes.contains("NODE_OPTIONS") {
            programs.push("node");
        }
        programs.retain(|name| find_program_on(name, &path).is_some());
        let bin = self.dir.join("bin");
        for name in &programs {
            files::write_program(&bin.join(name), include_str!("hooks/shim.sh"))?;
        }
        if !programs.is_empty() {
            self.set("PATH", [bin.into_os_string(), path], ":");
        }
        Ok(())
    }
}
