//! Which of a crate's targets a test binary was built from, and how to run only some.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::results::TestResult;
use super::session::Place;
use crate::regex;
use crate::sys::files;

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
    pub fn announced(line: &str, place: &Place) -> Option<Self> {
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
            let source = source_of(&found[1], place);
            let file = source.clone().filter(|it| it.split('/').any(|dir| dir == "tests"));
            return Some(Self {
                scope: source.unwrap_or(found[2].to_owned()),
                file,
                ..Self::default()
            });
        };
        let (is_unit, path, name) = (found.get(1).is_some(), &found[2], &found[4]);
        let source = source_of(&found[3], place).or_else(|| place.file(path));

        // A binary's name has `_` for `-`. Unlike a name, a glob does not demand missing features.
        let glob: String = name
            .chars()
            .map(|c| if c == '_' { "[-_]".to_owned() } else { format!("[{c}]") })
            .collect();
        let option = if path.starts_with("benches/") || path.starts_with("examples/") {
            None
        } else if !is_unit {
            Some(format!("--test={glob}"))
        } else if path == "src/lib.rs" {
            Some("--lib".to_owned())
        } else if path == "src/main.rs" || path.starts_with("src/bin/") {
            Some(format!("--bin={glob}"))
        } else {
            None
        };
        let manifest =
            source.as_ref().and_then(|it| Some(format!("{}Cargo.toml", it.strip_suffix(path)?)));
        Some(Self {
            scope: source.clone().unwrap_or_else(|| format!("{name} {path}")),
            file: if is_unit { None } else { source },
            option,
            takes_names: is_unit
                || !manifest.is_some_and(|it| has_own_harness(&place.root.join(it))),
        })
    }
}

fn has_own_harness(manifest: &Path) -> bool {
    let Ok(Some(text)) = files::read(manifest, files::MIB) else { return false };
    let mut tests = text.split("\n[").filter(|table| table.starts_with("[test]]"));
    tests.any(|table| regex!("harness *= *false").is_match(table))
}

/// Cargo does not say which package a binary is of. The list of its sources, which lies beside
/// it, starts with the main one, from the workspace's root.
fn source_of(binary: &str, place: &Place) -> Option<String> {
    let binary = place.dir.join(binary);
    let listing = files::read(&binary.with_extension("d"), 16 * files::MIB).ok()??;
    let sources = listing.lines().next()?.split_once(".d: ")?.1.replace("\\ ", "\0");
    let main = sources.split(' ').next()?.replace('\0', " ");
    binary.ancestors().chain(place.dir.ancestors()).find_map(|dir| place.file(dir.join(&main)))
}

/// The files from which the shim takes more arguments for `cargo test`. Targets are chosen only
/// for the very call that ran them before, since another may be for a package that lacks them.
pub fn selection(only: &[TestResult]) -> Vec<(String, Vec<String>)> {
    let mut calls: BTreeMap<&str, (BTreeSet<&str>, BTreeSet<&str>)> = BTreeMap::new();
    for test in only.iter().filter(|test| test.runner == "cargo") {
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
        let fits_command_line = names.iter().map(|name| name.len()).sum::<usize>() < 100_000;
        if !names.contains("") && fits_command_line {
            files.push((format!("cargo-{call}.names"), words(names)));
        }
    }
    files
}
