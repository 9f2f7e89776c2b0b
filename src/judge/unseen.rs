//! What the commands cannot have looked at: new versions of dependencies, the project's other checks,
//! and how things look.

use super::{Case, Judged, edited_tests};
use crate::model::{
    Finding, Result, Rule, declares_dependencies, is_only_for_eyes, is_prose, text,
};
use crate::proof::{Gap, GapKind, Outcome, ProofVerdict};
use crate::regex;
use crate::sides::{Sides, has_example};
use crate::workspace::FileDiff;
use crate::workspace::detect::{self, Ecosystem};

/// The id under which a person vouches for how things look.
const LOOKS: &str = "looks";

/// Adds a gap for each, and for looks a question in place of `proves-nothing`.
pub fn check(case: Case, sides: &Sides, outcome: &Outcome, judged: &mut Judged) -> Result<()> {
    let commands = case.policy.checks.iter().map(|it| it.command.text.as_str());
    let commands = &Vec::from_iter(commands).join("\n");
    note_dependencies(case, commands, judged)?;
    if sides.changes_code || !sides.test_files.is_empty() {
        note_checks(case, commands, judged);
        note_doctests(case, sides, commands, judged);
    }
    if outcome.provisional == ProofVerdict::Unproved && case.policy.needs_evidence() {
        ask_about_looks(case, sides, judged);
    }
    Ok(())
}

fn note_dependencies(case: Case, commands: &str, judged: &mut Judged) -> Result<()> {
    let (repo, change) = (case.work.repo, case.work.change);
    let is_borrowed = |path: &str| {
        let installs = match Ecosystem::of(path) {
            Some(Ecosystem::Python) => {
                regex!(r"\b(?:uv run|[tn]ox|(?:pip3?|poetry|pdm|uv) (?:install|sync))\b")
            }
            Some(Ecosystem::Node) => regex!(r"\b(?:npm|pnpm|yarn|bun) (?:ci|i|install)\b"),
            Some(Ecosystem::Php) => regex!(r"\bcomposer install\b"),
            // The others' tools fetch what a manifest names, or refuse to run.
            _ => return false,
        };
        declares_dependencies(path)
            && !installs.is_match(commands)
            && !is_prose(path)
            && !repo.test_side.holds(path)
    };
    if repo.config.dev.setup.is_some() || !change.paths().any(|it| is_borrowed(&it)) {
        return Ok(());
    }
    let diffs = change.diffs(repo)?.only(|it| is_borrowed(&it.path));
    let files = diffs.map(|it| changes_dependencies(it).then(|| it.path.clone()))?;
    let files: Vec<String> = files.into_iter().flatten().collect();
    if let Some(first) = files.first() {
        let reason = format!(
            "the tests ran with the packages that you have installed, which may not be those in {}; `setup` under [dev] installs them",
            text::listed(&files)
        );
        judged.proof.gaps.push(Gap::new(GapKind::Dependencies, reason).in_file(first));
    }
    Ok(())
}

/// A manifest has much else in it.
fn changes_dependencies(diff: &FileDiff) -> bool {
    let [was, now] = [&diff.before.text, &diff.after.text].map(|text| {
        let parsed = match diff.path.rsplit('/').next() {
            Some("package.json" | "composer.json") => serde_json::from_str(text).ok(),
            Some("pyproject.toml") => toml::from_str(text).ok(),
            _ => None,
        };
        parsed.as_ref().map(dependencies_in)
    });
    let has_a_requirement = |(_, line): (usize, &str)| {
        regex!("requires|[=<>~]=.*[0-9]").is_match(line) && !line.contains("version")
    };
    match regex!(r"setup\.(?:py|cfg)$").is_match(&diff.path) {
        true => diff.added_lines().any(has_a_requirement),
        false => was.is_none() || was != now,
    }
}

fn dependencies_in(manifest: &serde_json::Value) -> Vec<serde_json::Value> {
    let entries = manifest.as_object().into_iter().flatten();
    let own = entries.flat_map(|(key, value)| {
        match regex!("(?i)dependenc|^require|^overrides$|^resolutions$").is_match(key) {
            true => vec![value.clone()],
            false => dependencies_in(value),
        }
    });
    own.collect()
}

fn note_checks(case: Case, commands: &str, judged: &mut Judged) {
    let (repo, change) = (case.work.repo, case.work.change);
    let changed: Vec<Ecosystem> = change.paths().filter_map(|it| Ecosystem::of(&it)).collect();
    let mut checks = detect::checks(&repo.root);
    checks.retain(|it| changed.contains(&it.ecosystem) && !it.is_run_by(&repo.root, commands));
    if !checks.is_empty() {
        let names = text::listed(checks.iter().map(|it| format!("`{}`", it.command)));
        let reason =
            format!("the project's {names} did not run; `always` under [verify] takes such checks");
        judged.not_run(reason);
    }
    let runs = |suite: &&String| case.policy.checks.iter().any(|it| it.command.text == **suite);
    if let Some(suite) = case
        .policy
        .settings
        .test
        .command
        .as_ref()
        .filter(|it| !runs(it) && case.policy.plan.is_none())
    {
        let reason = format!(
            "the project's `{}` did not run, since --verify took its place",
            text::one_line(suite)
        );
        judged.not_run(reason);
    }
}

/// A project may run the examples in its docstrings through tox alone.
fn note_doctests(case: Case, sides: &Sides, commands: &str, judged: &mut Judged) {
    let sources = sides.sources.iter().filter(|it| it.path.ends_with(".py"));
    let files =
        Vec::from_iter(sources.filter(|it| has_example(&it.content.text)).map(|it| &it.path));
    if !files.is_empty()
        && let Some(recipe) = detect::doctests_left_to(&case.work.repo.root, commands)
    {
        judged.not_run(format!(
            "the doctests in {} did not run; {recipe} runs them with --doctest-modules, and `command` under [test] can too",
            text::listed(files)
        ));
    }
}

/// No test can be asked of a feature or a fix that changes only style sheets, pictures and fonts.
fn ask_about_looks(case: Case, sides: &Sides, judged: &mut Judged) {
    let mut files: Vec<String> = sides.old_code.keys().map(ToString::to_string).collect();
    files.retain(|it| !is_prose(it));
    let is_unproved = judged.findings.iter().any(|it| it.rule == Rule::ProvesNothing);
    if files.is_empty() || !is_unproved || !files.iter().all(|it| is_only_for_eyes(it)) {
        return;
    }
    let names = text::listed(&files);
    let mut finding =
        Finding::new(Rule::CheckByEye, format!("only {names} changed, which no test can see"))
            .in_file(&files[0]);
    if case.policy.plan.is_none() {
        finding.suggestion += &format!("; {}", edited_tests::ACCEPT);
    }
    judged.findings.retain(|it| it.rule != Rule::ProvesNothing);
    judged.findings.push(finding);
    let digest = case.work.change.digest();
    judged.manual.push(case.question(
        LOOKS,
        &format!("The edits to {names} look right (edits {})", text::short(&digest)),
    ));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Content;

    #[test]
    fn only_a_manifests_dependencies_count() {
        for (path, was, now, counts) in [
            (
                "package.json",
                r#"{"version": "1", "dependencies": {"a": "1"}}"#,
                r#"{"version": "2", "dependencies": {"a": "1"}}"#,
                false,
            ),
            (
                "package.json",
                r#"{"devDependencies": {"a": "1"}}"#,
                r#"{"devDependencies": {"a": "2"}}"#,
                true,
            ),
            (
                "pyproject.toml",
                "project.dependencies = ['a']",
                "project.dependencies = ['a', 'b']",
                true,
            ),
            ("pyproject.toml", "tool.ruff.line-length = 80", "tool.ruff.line-length = 99", false),
            ("setup.py", "version='1'", "version='2'", false),
            ("requirements.txt", "a==1", "a==2", true),
        ] {
            let diff = FileDiff::new(path.into(), Content::of(was.into()), Content::of(now.into()));
            assert_eq!(changes_dependencies(&diff), counts, "{now}");
        }
    }
}
