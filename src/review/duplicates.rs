//! Logic that a change adds though the tree has it already.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use crate::lang::{self, Language, Parsed, Shape, Source};
use crate::model::{Finding, Result, Rule};
use crate::sys::files;
use crate::workspace::{Blob, Content, Repo, Tree};

/// The shapes of a file that are not test code.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Shapes {
    pub path: String,
    pub all: Vec<Shape>,
    /// Those that are mostly new lines.
    pub added: Vec<Shape>,
}

impl Shapes {
    /// The shapes of a file as it is now.
    pub fn of(file: &Parsed) -> Self {
        let all = file.after.as_ref().map_or(Vec::new(), shapes_of);
        // Code that was only renamed or indented anew is not added.
        let mut old: Vec<u64> =
            file.before.iter().flat_map(shapes_of).map(|shape| shape.hash).collect();
        let is_new = |shape: &&Shape| {
            let lines = shape.first_line..=shape.last_line;
            lines.clone().filter(|line| file.diff.is_added(*line)).count() * 2 > lines.count()
        };
        let (new, kept): (Vec<&Shape>, Vec<&Shape>) = all.iter().partition(is_new);
        let mut take_old = |shape: &Shape| {
            old.iter().position(|hash| *hash == shape.hash).map(|at| old.swap_remove(at)).is_some()
        };
        for shape in kept {
            take_old(shape);
        }
        let added = new.into_iter().filter(|shape| !take_old(shape)).cloned().collect();
        Self { path: file.diff.path.clone(), all, added }
    }
}

fn shapes_of(source: &Source) -> Vec<Shape> {
    source
        .measured
        .shapes
        .iter()
        .filter(|shape| !source.is_test_code(shape.offset))
        .cloned()
        .collect()
}

/// The added logic of the changed files that stands elsewhere in them or in `tree`.
pub fn check(
    repo: &Repo,
    changed: &[&Shapes],
    tree: &Tree,
    keep_index: bool,
) -> Result<Vec<Finding>> {
    let wanted: HashSet<u64> =
        changed.iter().flat_map(|file| &file.added).map(|shape| shape.hash).collect();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let paths: HashSet<&str> = changed.iter().map(|file| file.path.as_str()).collect();
    let is_candidate = |path: &str| {
        Language::of(path).is_some()
            && !paths.contains(path)
            && !repo.test_side.holds(path)
            && !lang::is_vendored(path)
    };
    let others = tree.0.iter().filter_map(|(path, blob)| {
        Some((std::str::from_utf8(path).ok().filter(|path| is_candidate(path))?, blob))
    });
    let holders = Index::load(repo).holders(repo, others.collect(), &wanted, keep_index)?;
    let mut unchanged = Vec::new();
    for path in holders.into_iter().take(200) {
        unchanged.push(Shapes {
            path: path.to_owned(),
            all: read_shapes(repo, path)?,
            added: Vec::new(),
        });
    }
    let all: Vec<&Shapes> = unchanged.iter().chain(changed.iter().copied()).collect();
    Ok(pair_up(&all))
}

/// One finding for each stretch of added code that stands somewhere else too.
pub fn pair_up(files: &[&Shapes]) -> Vec<Finding> {
    let mut original: HashMap<u64, (&str, &Shape)> = HashMap::new();
    let is_added = |file: &Shapes, shape: &Shape| {
        file.added.len() == file.all.len()
            || file.added.iter().any(|added| added.offset == shape.offset)
    };
    for added in [false, true] {
        for (file, shape) in files
            .iter()
            .flat_map(|file| file.all.iter().map(move |shape| (file, shape)))
            .filter(|(file, shape)| is_added(file, shape) == added)
        {
            original.entry(shape.hash).or_insert((&file.path, shape));
        }
    }
    files.iter().flat_map(|file| copies_in(file, &original)).collect()
}

fn copies_in(file: &Shapes, original: &HashMap<u64, (&str, &Shape)>) -> Vec<Finding> {
    let mut added: Vec<&Shape> = file.added.iter().collect();
    added.sort_by_key(|shape| shape.offset);
    let (mut findings, mut covered) = (Vec::new(), 0);
    for shape in added {
        let Some((path, other)) = original.get(&shape.hash) else { continue };
        if *path == file.path
            && other.first_line <= shape.last_line
            && shape.first_line <= other.last_line
        {
            continue;
        }
        if shape.first_line > covered {
            let issue = format!(
                "{} lines repeat the logic at {path}:{}",
                shape.last_line + 1 - shape.first_line,
                other.first_line
            );
            findings
                .push(Finding::new(Rule::DuplicateLogic, issue).at(&file.path, shape.first_line));
        }
        covered = covered.max(shape.last_line + 1);
    }
    findings
}

fn read_shapes(repo: &Repo, path: &str) -> Result<Vec<Shape>> {
    let content = Content::on_disk(repo, path.as_bytes())?;
    if lang::is_generated(path, &content.text) {
        return Ok(Vec::new());
    }
    Ok(Source::parse(path, &content, &repo.test_side).as_ref().map_or(Vec::new(), shapes_of))
}

/// A cache of every blob's shapes, so that only the first review of a tree parses all of it.
/// One line a blob: its id, then 16 hex digits a shape.
struct Index(String);

impl Index {
    fn path(repo: &Repo) -> std::path::PathBuf {
        repo.store.dir.join(concat!("cache/shapes-2-", env!("CARGO_PKG_VERSION")))
    }

    fn load(repo: &Repo) -> Self {
        // Without the cache every file is parsed, which gives the same answer.
        Self(std::fs::read_to_string(Self::path(repo)).unwrap_or_default())
    }

    /// The files that hold one of the `wanted` shapes.
    fn holders<'a>(
        &self,
        repo: &Repo,
        files: Vec<(&'a str, &Blob)>,
        wanted: &HashSet<u64>,
        keep: bool,
    ) -> Result<Vec<&'a str>> {
        let mut known: HashMap<&str, &str> =
            self.0.lines().filter_map(|line| line.split_once(' ')).collect();
        let unknown: Vec<_> =
            files.iter().filter(|(_, blob)| !known.contains_key(blob.id.as_str())).collect();
        let digits = |path: &str| -> Result<String> {
            Ok(read_shapes(repo, path)?
                .iter()
                .map(|shape| format!("{:016x}", shape.hash))
                .collect())
        };
        let fresh: Vec<(&str, String)> = unknown
            .par_iter()
            .map(|(path, blob)| Ok((blob.id.as_str(), digits(path)?)))
            .collect::<Result<_>>()?;
        known.extend(fresh.iter().map(|(id, digits)| (*id, digits.as_str())));
        if keep && !fresh.is_empty() {
            let lines =
                files.iter().map(|(_, blob)| format!("{} {}\n", blob.id, known[blob.id.as_str()]));
            // A cache that cannot be written costs time, and nothing else.
            let _ = files::write_unsynced(&Self::path(repo), lines.collect::<String>());
        }
        let mut wanted: Vec<String> = wanted.iter().map(|hash| format!("{hash:016x}")).collect();
        wanted.sort();
        let holds = |blob: &Blob| {
            known[blob.id.as_str()]
                .as_bytes()
                .chunks(16)
                .any(|hash| wanted.binary_search_by(|w| w.as_bytes().cmp(hash)).is_ok())
        };
        Ok(files.iter().filter(|(_, blob)| holds(blob)).map(|(path, _)| *path).collect())
    }
}
