//! The whole tree, one file at a time, so that memory stays flat however large it is.

use rayon::prelude::*;

use super::duplicates::{self, Shapes};
use super::limits::{self, FunctionMetrics, Measures};
use super::subject::{File, NotMeasured};
use super::{Metrics, ReviewReport, code, leftovers, security};
use crate::model::{Finding, Result};
use crate::plan::{PathSet, Plan};
use crate::workspace::{Content, FileDiff, Repo, Snapshot};

/// What one file holds.
pub struct Survey {
    pub path: String,
    /// Of a source file that is measured.
    pub lines: Option<usize>,
    pub functions: Vec<FunctionMetrics>,
    pub over_limits: Vec<Finding>,
    pub secrets: Vec<Finding>,
    leftovers: Vec<Finding>,
    shapes: Shapes,
    not_measured: Option<NotMeasured>,
}

pub fn survey(
    repo: &Repo,
    wanted: &(impl Fn(&str) -> bool + Sync),
    limits: Measures,
) -> Result<Vec<Survey>> {
    let (excluded, allowed) =
        (PathSet::of(&repo.config.review.exclude), PathSet::of(&repo.config.security.allow));
    let snapshot = Snapshot::take(repo)?;
    let present =
        snapshot.files.0.iter().filter(|(path, blob)| blob.is_file() && wanted(&path.to_string()));
    let look = |path: &&bstr::BString| {
        let diff =
            FileDiff::new(path.to_string(), Content::default(), Content::on_disk(repo, path));
        let secrets =
            if allowed.matches(&diff.path) { Vec::new() } else { security::scan_file(&diff) };
        Survey::of(&diff, &excluded, secrets, limits)
    };
    Ok(present
        .map(|(path, _)| path)
        .collect::<Vec<_>>()
        .par_iter()
        .with_max_len(1)
        .map(look)
        .collect())
}

impl Survey {
    fn of(diff: &FileDiff, excluded: &PathSet, secrets: Vec<Finding>, limits: Measures) -> Self {
        let unread = FileDiff::new(diff.path.clone(), Content::default(), Content::default());
        let file =
            File::new(if code::is_test_path(&diff.path) { &unread } else { diff }, excluded, false);
        Self {
            path: diff.path.clone(),
            lines: file.after.as_ref().map(|source| code::line_count(source.text)),
            functions: file
                .after
                .iter()
                .flat_map(|source| source.functions())
                .map(|function| FunctionMetrics::of(&diff.path, function))
                .collect(),
            over_limits: limits::check_file(&[], &file, limits),
            leftovers: leftovers::check(&file),
            shapes: Shapes::of(&file),
            not_measured: file.not_measured(),
            secrets,
        }
    }
}

pub fn review(
    repo: &Repo,
    wanted: &(impl Fn(&str) -> bool + Sync),
    plan: Option<&Plan>,
) -> Result<ReviewReport> {
    let (mut findings, mut functions, mut not_measured, mut shapes) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for file in survey(repo, wanted, Measures::allowed(&repo.config.review.limits))? {
        findings.extend(file.over_limits.into_iter().chain(file.secrets).chain(file.leftovers));
        functions.extend(file.functions);
        not_measured.extend(file.not_measured);
        shapes.push(file.shapes);
    }
    findings.extend(duplicates::pair_up(&shapes));
    Ok(ReviewReport::new(
        super::without_waived(plan, findings),
        Metrics::new(functions, not_measured),
        shapes.len(),
    ))
}
