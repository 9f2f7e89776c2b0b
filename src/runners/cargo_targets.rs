//! Which of a crate's targets a test binary was built from, and how to run only some.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::cargo_metadata::{CargoTarget, KnownTargets};
use super::choice::Choice;
use super::session::Place;
use crate::regex;

const DOCTESTS: &str = "--doc";

/// A test binary, or a crate's doctests.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Its main source file, or the crate's name for doctests.
    pub scope: String,
    /// That file, for an integration test.
    pub file: Option<String>,
    /// The option with which cargo runs it.
    pub option: Option<String>,
    /// Another harness than Rust's own may not take several names.
    pub takes_names: bool,
}

impl Target {
    /// The target that a line of cargo's announces.
    pub fn announced(line: &str, place: &Place, known: &KnownTargets) -> Option<Self> {
        let line = line.strip_prefix("   ")?.trim_start();
        if let Some(name) = line.strip_prefix("Doc-tests ") {
            let option = Some(DOCTESTS.to_owned());
            return Some(Self { scope: name.to_owned(), option, ..Self::default() });
        }
        let running = line.strip_prefix("Running ")?;
        let Some(found) =
            regex!(r"^(unittests )?(.+?\.rs) \(((?:.*/)?([^/]+)-[0-9a-f]+(?:\.\w+)?)\)$")
                .captures(running)
        else {
            // With --verbose there is only the command.
            let found = regex!(r"^`(?:[A-Z_]+=.* )?'?(/[^`]*?/deps/([^/ ]+)-[0-9a-f]{16})[ '`]")
                .captures(running)?;
            let target = known.built_as(Path::new(&found[1])).and_then(|it| Self::of(it, place));
            return target.or(Some(Self { scope: found[2].to_owned(), ..Self::default() }));
        };
        let (is_unit, path, name) = (found.get(1).is_some(), &found[2], &found[4]);
        let target = known.built_as(Path::new(&found[3])).or_else(|| known.only_one_at(name, path));
        target.and_then(|it| Self::of(it, place)).or_else(|| {
            // The path is from the root of a package, and cargo does not say of which. Unit tests
            // of every package are at the same few paths.
            let file = place.file(path).filter(|_| !is_unit);
            let scope = file.clone().unwrap_or_else(|| format!("{name} {path}"));
            Some(Self { scope, file, ..Self::default() })
        })
    }

    /// `None` for a target outside the checkout.
    fn of(target: &CargoTarget, place: &Place) -> Option<Self> {
        let source = place.file(&target.src_path)?;
        // Unlike a name, a glob does not demand missing features.
        let glob: String = target.name.chars().map(|c| format!("[{c}]")).collect();
        let option = if target.is("bench") || target.is("example") {
            None
        } else if target.is("test") {
            Some(format!("--test={glob}"))
        } else if target.is("bin") {
            Some(format!("--bin={glob}"))
        } else {
            Some("--lib".to_owned())
        };
        Some(Self {
            file: (target.is("test") || target.is("bench")).then(|| source.clone()),
            scope: source,
            option,
            takes_names: !target.has_own_harness(),
        })
    }
}

/// The files from which the shim takes more arguments for `cargo test`. Targets are chosen only
/// for the very call that ran them before, since another may be for a package that lacks them.
pub fn selection(only: &Choice) -> Vec<(String, Vec<String>)> {
    if let Some(written) = only.written_in(".rs") {
        let mut names: Vec<String> = written.iter().flat_map(|it| it.names.clone()).collect();
        // With no filter all would run, and no test has a space in its name.
        names.push("no other test".to_owned());
        let files = vec![("no-doctests".to_owned(), Vec::new()), ("cargo".to_owned(), names)];
        return if fits_command_line(&files[1].1) { files } else { Vec::new() };
    }
    let mut calls: BTreeMap<&str, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    for test in only.results().iter().filter(|test| test.runner == "cargo") {
        let (Some((call, option)), Some(key)) = (&test.origin.target, &test.origin.key) else {
            return Vec::new();
        };
        let (options, names) = calls.entry(call).or_default();
        options.insert(option);
        names.insert(key);
    }
    let words = |set: &BTreeSet<&str>| set.iter().map(|it| it.to_string()).collect();
    let mut files = Vec::new();
    if !calls.values().any(|(options, _)| options.contains(DOCTESTS)) {
        files.push(("no-doctests".to_owned(), Vec::new()));
    }
    for (call, (options, names)) in &calls {
        // Cargo takes no other target together with the doctests.
        if options.contains(DOCTESTS) && options.len() > 1 {
            continue;
        }
        files.push((format!("cargo-{call}.targets"), words(options)));
        if !names.contains("") && fits_command_line(&words(names)) {
            files.push((format!("cargo-{call}.names"), words(names)));
        }
    }
    files
}

fn fits_command_line(names: &[String]) -> bool {
    names.iter().map(String::len).sum::<usize>() < 100_000
}
