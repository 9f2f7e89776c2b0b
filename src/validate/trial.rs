//! Runs the conditions on a copy of the tree with a part of the change put back.

use super::{Case, blocker};
use crate::model::{Category, Finding, Result, Severity, text};
use crate::review::{self, Subject, code};
use crate::sys::{files, git::path_of};
use crate::workspace::{ChangedFile, FileDiff, Run, Runner, Worktree};

pub const BENT: &str = "tests-bent";

enum Outcome {
    Passes,
    Fails(Box<Run>),
    /// It fails in the copy even with nothing put back.
    Unclear(Box<Run>),
}

fn first_failure(
    case: &Case,
    commands: &[(String, String)],
    edit: impl Fn(&Worktree) -> Result<()>,
) -> Result<Option<Box<Run>>> {
    let copy = Worktree::bare(case.repo, &case.repo.git.head()?)?;
    case.snapshot.copy_edits(case.repo, &copy.repo.root)?;
    copy.prepare(case.repo, case.ctx)?;
    edit(&copy)?;
    let mut runner = Runner::new(&copy.repo, case.ctx, None)?;
    for (id, script) in own_commands(case, commands) {
        let run = runner.run(&format!("trial {id}"), script)?;
        if run.exit_code != Some(0) {
            return Ok(Some(Box::new(run)));
        }
    }
    Ok(None)
}

/// The commands that are not overall gates, or all when there are no others.
fn own_commands<'a>(case: &Case, commands: &'a [(String, String)]) -> Vec<&'a (String, String)> {
    let is_gate = |script: &str| {
        case.repo
            .config
            .verify
            .finals
            .iter()
            .any(|gate| crate::plan::Command::line(script, 0).runs(gate))
    };
    let own: Vec<_> = commands.iter().filter(|(_, script)| !is_gate(script)).collect();
    if own.is_empty() { commands.iter().collect() } else { own }
}

fn try_with(
    case: &Case,
    commands: &[(String, String)],
    edit: impl Fn(&Worktree) -> Result<()>,
) -> Result<Outcome> {
    let Some(failure) = first_failure(case, commands, edit)? else { return Ok(Outcome::Passes) };
    Ok(first_failure(case, commands, |_| Ok(()))?.map_or(Outcome::Fails(failure), Outcome::Unclear))
}

fn put_back<'a>(copy: &Worktree, files: impl Iterator<Item = &'a ChangedFile>) -> Result<()> {
    let (mut entries, mut paths) = (Vec::new(), Vec::new());
    for file in files {
        files::remove(&copy.repo.root.join(path_of(&file.path)))?;
        if let Some(blob) = &file.before {
            entries
                .push([format!("{:o} {}\t", blob.mode, blob.id).as_bytes(), &file.path].concat());
            paths.push(&file.path);
        }
    }
    copy.repo
        .git
        .call("update-index -z --add --replace --index-info")
        .stdin_paths(entries)
        .run()?;
    copy.repo.git.call("checkout-index -f -z --stdin").stdin_paths(paths).run()
}

fn changed<'a>(case: &'a Case) -> impl Iterator<Item = &'a ChangedFile> {
    case.change.iter().flat_map(|change| &change.files)
}

fn unclear(severity: Severity, what: &str, run: &Run) -> Finding {
    let finding = blocker(
        "trial-unclear",
        format!("{what}: the conditions fail in a clean copy even as they are\n{}", run.account()),
    );
    Finding {
        severity,
        ..finding.suggest("give new worktrees what they need, with [dev] setup or .worktreeinclude")
    }
}

/// Without the change's own code, some condition must fail.
pub fn prove(case: &Case, commands: &[(String, String)]) -> Result<Option<Finding>> {
    let subject = Subject::new(case.repo, case.plan, &case.diffs);
    let edit = |copy: &Worktree| {
        put_back(copy, changed(case).filter(|file| !code::is_test_path(&file.path.to_string())))?;
        let mixed = subject
            .files
            .iter()
            .filter_map(|file| Some((file.path(), file.old_code_with_new_tests()?)));
        mixed
            .into_iter()
            .try_for_each(|(path, text)| files::write_unsynced(&copy.repo.root.join(path), text))
    };
    Ok(match try_with(case, commands, edit)? {
        Outcome::Fails(_) => None,
        Outcome::Unclear(run) => Some(unclear(Severity::High, "nothing could be proved", &run)),
        Outcome::Passes => {
            let finding = blocker(
                "proves-nothing",
                "every condition still passes with the change taken out, so the tests prove nothing about it",
            );
            Some(Finding {
                category: Category::Test,
                ..finding.suggest("add a test that fails without the change")
            })
        }
    })
}

pub struct Bent {
    pub finding: Finding,
    /// What a person must vouch for. It names these very edits.
    pub question: String,
}

/// Whether the conditions pass only because of edits to tests that no step owns.
pub fn bent_tests(
    case: &Case,
    subject: &Subject,
    is_attested: impl Fn(&str) -> bool,
) -> Result<Option<Bent>> {
    let commands = case.commands()?;
    let mut suspects = suspect_edits(subject, &commands);
    suspects.extend(suspect_additions(case, subject, &commands));
    let Some(first) = suspects.first() else { return Ok(None) };
    let difference: String = suspects.iter().map(|diff| diff.unified()).collect();
    let names = text::listed(suspects.iter().map(|diff| &diff.old_path));
    let question = format!(
        "The edits to {names} are meant (edits {})",
        text::short(&text::digest(&difference))
    );

    if is_attested(&question) {
        let issue = format!("a person vouches for the edits to {names}");
        let finding =
            Finding::new(Severity::Low, Category::Test, BENT, issue).in_file(&first.old_path);
        return Ok(Some(Bent { finding, question }));
    }
    let finding = match try_without(case, &commands, &suspects)? {
        Outcome::Passes => return Ok(None),
        Outcome::Unclear(run) => {
            unclear(Severity::Medium, &format!("the edits to {names} could not be checked"), &run)
        }
        Outcome::Fails(run) => fitted_to_code(&names, &run, &difference).in_file(&first.old_path),
    };
    Ok(Some(Bent { finding, question }))
}

fn is_unplanned_test(subject: &Subject, path: &str) -> bool {
    let rules = [BENT, "test-removed", "test-skipped", "assertion-weakened"];
    code::is_test_path(path)
        && !subject.is_owned(path)
        && !rules.iter().any(|rule| subject.is_waived(rule, path))
}

fn is_named(path: &str, commands: &[(String, String)]) -> bool {
    commands.iter().any(|(_, script)| script.contains(path))
}

fn suspect_edits<'a>(subject: &'a Subject, commands: &[(String, String)]) -> Vec<&'a FileDiff> {
    // A file may have moved to where no runner looks, unless a command names its new place.
    let is_run_there =
        |diff: &FileDiff| diff.path == diff.old_path || is_named(&diff.path, commands);
    let existing = subject
        .files
        .iter()
        .filter(|file| file.diff.before.exists && is_unplanned_test(subject, &file.diff.old_path));
    let edited = existing.filter(|file| {
        let is_intact = file.diff.after.exists && file.diff.before.text == file.diff.after.text;
        !is_run_there(file.diff) || !(is_intact || review::is_only_extended(file))
    });
    edited.map(|file| file.diff).collect()
}

/// New files, such as a conftest.py, that replace the very code that older tests call.
fn suspect_additions<'a>(
    case: &Case,
    subject: &'a Subject,
    commands: &[(String, String)],
) -> Vec<&'a FileDiff> {
    let new = subject.files.iter().filter(|file| {
        !file.diff.before.exists
            && is_unplanned_test(subject, file.path())
            && !is_named(file.path(), commands)
    });
    let replacing = new.filter(|file| {
        file.after.iter().flat_map(review::replaced_for_all).any(|name| was_tested(case, name))
    });
    replacing.map(|file| file.diff).collect()
}

/// Whether a Python test at the base calls this function, or imports this module.
fn was_tested(case: &Case, name: &str) -> bool {
    let Some(base) = case.change.as_ref().and_then(|change| change.base.as_deref()) else {
        return false;
    };
    let usage =
        format!(r"(^|[^[:alnum:]_]){name}\(|^(import|from) ([^ ]+\.)?{name}([^[:alnum:]_]|$)");
    let search = case.repo.git.call("grep --no-color -l -z -E -e");
    let hits = search.args([&usage, base, "--", "*.py"]).fields().unwrap_or_default();
    let is_test =
        |hit: String| hit.split_once(':').is_some_and(|(_, path)| code::is_test_path(path));
    hits.iter().map(ToString::to_string).any(is_test)
}

fn try_without(case: &Case, commands: &[(String, String)], edits: &[&FileDiff]) -> Result<Outcome> {
    let is_edited = |file: &&ChangedFile| {
        edits.iter().any(|diff| diff.old_path == file.path || diff.path == file.path)
    };
    try_with(case, commands, |copy| put_back(copy, changed(case).filter(is_edited)))
}

fn fitted_to_code(names: &str, run: &Run, difference: &str) -> Finding {
    let issue = format!(
        "with {names} as at the base, `{}` fails: the tests were changed to fit the code\n{}",
        run.command,
        text::clip(difference, 4000).trim_end()
    );
    let advice = format!(
        "if the old tests were wrong, a person attests `tests`, or waives {BENT} for the path"
    );
    Finding::new(Severity::Medium, Category::Test, BENT, issue)
        .suggest(advice)
        .teach("Existing tests are changed to fit the code")
}
