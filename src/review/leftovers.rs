//! Stubs and silenced linters in added lines.

use super::code::Source;
use super::subject::File;
use crate::model::{Category, Finding, Severity};
use crate::regex;

pub fn check(file: &File) -> Vec<Finding> {
    let Some(source) = &file.after else { return Vec::new() };
    // Most files hold none of these words, and then need no closer look.
    if !regex!(
        r"(?i-u)todo|fixme|implemented|allow\(|suppress|noqa|ignore|disable|nocheck|nolint|nosec"
    )
    .is_match(source.text)
    {
        return Vec::new();
    }
    let bare = source.code(false);

    let stub = Finding::new(
        Severity::Medium,
        Category::Convention,
        "stub",
        "this marks work that is not done",
    )
    .suggest("finish it, or take it out");
    let silence = Finding::new(
        Severity::Medium,
        Category::Lint,
        "lint-suppressed",
        "a linter is silenced here",
    )
    .suggest("mend what the linter reports");
    let kinds = [
        (stubs(source, &bare), stub.teach("TODOs and stubs are left in finished work")),
        (silenced(source, &bare), silence.teach("Lints are suppressed instead of mended")),
    ];
    let placed = kinds.iter().flat_map(|(offsets, finding)| {
        offsets.iter().map(move |at| (source.line_at(*at), finding))
    });
    let added = placed.filter(|(line, _)| file.diff.is_added(*line));
    added.map(|(line, finding)| finding.clone().at(file.path(), line).quote(source.text)).collect()
}

fn stubs(source: &Source, bare: &str) -> Vec<usize> {
    let mut stubs =
        in_code(bare, regex!(r"(?-u:\b)(?:todo|unimplemented)!\(|raise NotImplementedError"));
    stubs.retain(|at| !is_abstract(&bare[..*at]));
    stubs.extend(in_comments(source, regex!(r"(?m)^[ \t/#*!]*(?:TODO|FIXME)(?-u:\b)")));
    let thrown = regex!(
        r#"(?i)(?:throw new \w+|panic)\(["'`](?:not (?:yet )?implemented|unimplemented|todo)"#
    );
    stubs.extend(
        thrown
            .find_iter(source.text)
            .map(|found| found.start())
            .filter(|at| !bare[*at..].starts_with(' ')),
    );
    stubs
}

fn silenced(source: &Source, bare: &str) -> Vec<usize> {
    let mut silenced = in_code(bare, regex!(r"#!?\[allow\(|@SuppressWarnings"));
    silenced.extend(in_comments(source, regex!(r"^[ /#*]*(?:(?:ruff: )?noqa|type: *ignore|pylint: *disable|pyright: *ignore|eslint-disable|@ts-(?:ignore|nocheck)|nolint|biome-ignore|nosec)")));
    silenced
}

fn in_code(bare: &str, pattern: &regex::Regex) -> Vec<usize> {
    pattern.find_iter(bare).map(|found| found.start()).collect()
}

fn in_comments(source: &Source, pattern: &regex::Regex) -> Vec<usize> {
    let comments = source.measured.comments.iter();
    comments
        .filter_map(|range| {
            Some(range.start + pattern.find(source.text.get(range.clone())?)?.start())
        })
        .collect()
}

/// A method that subclasses must provide raises by design.
fn is_abstract(before: &str) -> bool {
    let decorator =
        before.rsplit_once("def ").and_then(|(above, _)| above.trim_end().lines().next_back());
    decorator.is_some_and(|line| line.contains("abstract"))
}
