//! The whole tree, one file at a time, so that memory stays flat however large it is.

use bstr::BString;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::duplicates::{self, Shapes};
use super::limits::{self, FunctionMetrics, Measures};
use super::report::{Metrics, ReviewReport};
use super::survey_cache::{Cache, whole_findings};
use super::{added_lines, security};
use crate::lang::{self, NotMeasured, Parser};
use crate::model::{Finding, Result};
use crate::policy::Policy;
use crate::workspace::{Content, FileDiff, Repo, Snapshot};

/// What one file holds.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    pub path: String,
    /// Of a source file that is measured.
    pub lines: Option<usize>,
    pub functions: Vec<FunctionMetrics>,
    #[serde(with = "whole_findings")]
    pub over_limits: Vec<Finding>,
    #[serde(with = "whole_findings")]
    pub secrets: Vec<Finding>,
    #[serde(with = "whole_findings")]
    unfinished: Vec<Finding>,
    shapes: Option<Shapes>,
    not_measured: Option<NotMeasured>,
}

/// Looks at each `wanted` file as if it were new. Tests are only searched for secrets.
pub fn survey(
    repo: &Repo,
    wanted: &(impl Fn(&str) -> bool + Sync),
    limits: Measures,
) -> Result<Vec<Survey>> {
    let (parser, scanner) = (Parser::new(repo), security::Scanner::new(repo));
    let snapshot = Snapshot::take(repo)?;
    let files =
        snapshot.files.0.iter().filter(|(path, blob)| blob.is_file() && wanted(&path.to_string()));
    let paths: Vec<&BString> = files.map(|(path, _)| path).collect();
    let measure = |diff: &FileDiff| {
        let mut survey =
            Survey { path: diff.path.clone(), secrets: scanner.scan(diff), ..Survey::default() };
        if repo.test_side.holds(&diff.path) {
            return survey;
        }
        let parsed = parser.parse(diff);
        survey.not_measured = parsed.not_measured();
        let Ok(source) = &parsed.after else { return survey };
        for function in source.functions() {
            survey.functions.push(FunctionMetrics::of(&diff.path, function));
            let over = limits::over_limits(&diff.path, function, limits, Measures::default);
            survey.over_limits.extend(over.into_iter().map(|finding| finding.quote(source.text)));
        }
        survey.lines = Some(lang::line_count(source.text));
        survey.unfinished = added_lines::check(&parsed);
        survey.shapes = Some(Shapes::of(&parsed));
        survey
    };
    let cache = Cache::open(repo, limits);
    let look = |path: &&BString| {
        let (path, content) = (path.to_string(), Content::on_disk(repo, path)?);
        let key = cache.key(&path, &content);
        let survey = cache
            .get(&key)
            .unwrap_or_else(|| measure(&FileDiff::new(path, Content::default(), content)));
        Ok((key, survey))
    };
    let surveys: Vec<_> = paths.par_iter().with_max_len(1).map(look).collect::<Result<_>>()?;
    let is_whole = paths.len() == snapshot.files.0.values().filter(|it| it.is_file()).count();
    cache.keep(&surveys, is_whole);
    Ok(surveys.into_iter().map(|(_, survey)| survey).collect())
}

/// `review --all`.
pub fn review(
    repo: &Repo,
    policy: &Policy,
    wanted: &(impl Fn(&str) -> bool + Sync),
) -> Result<ReviewReport> {
    let files = survey(repo, wanted, Measures::allowed(&policy.settings.review.limits))?;
    let shapes: Vec<&Shapes> = files.iter().filter_map(|file| file.shapes.as_ref()).collect();
    let (mut findings, count) = (duplicates::pair_up(&shapes), files.len());
    let (mut functions, mut not_measured) = (Vec::new(), Vec::new());
    for file in files {
        findings.extend(file.over_limits.into_iter().chain(file.secrets).chain(file.unfinished));
        functions.extend(file.functions);
        not_measured.extend(file.not_measured);
    }
    Ok(ReviewReport::new(policy.apply(findings), Metrics::new(functions, not_measured), count))
}
