//! Which edits to the test side may have bent a test, who may make them, and who must vouch for them.

use std::collections::HashMap;

use super::{Case, Judged};
use crate::checklist::Manual;
use crate::model::{Finding, Kind, Level, Result, Rule, text};
use crate::policy::Ownership;
use crate::proof::{EditedTests, Outcome};
use crate::sides::{Edit, Edits, Sides, TestEdit, TestFile, TestPart, Work};

/// The id under which a person vouches for edited tests.
pub const EDITED_TESTS: &str = "tests";
/// What a person does about that where there is no plan.
pub const ACCEPT: &str = "if this is meant, a person says so with --accept";
const DIFFERENCE_SHOWN: usize = 4000;
const WAIVERS: [Rule; 5] = [
    Rule::TestsBent,
    Rule::BehaviourChanged,
    Rule::TestRemoved,
    Rule::TestSkipped,
    Rule::AssertionWeakened,
];

/// The edits to a change's tests, in the sets in which they are undone.
#[derive(Default)]
pub struct Edited {
    /// First those that the work was not free to make, then all.
    pub sets: Vec<(EditedTests, Edits)>,
    /// For each set, what a person would vouch for. It names these very edits.
    questions: Vec<Manual>,
    /// The sets that a person has vouched for, and that are not tried.
    vouched: Vec<(EditedTests, Manual)>,
}

/// Whether an edit can alter an older test's outcome, and whether the work was free to make it.
enum Bending {
    Impossible,
    Possible,
    NotAllowed,
}

impl Edited {
    /// Sorts the edits by the plan's steps and waivers.
    pub fn of(case: Case, sides: &Sides) -> Result<Self> {
        let (policy, mut edited) = (case.policy, Self::default());
        if policy.level(Rule::TestsBent) == Some(Level::Off) && policy.kind != Some(Kind::Refactor)
        {
            return Ok(edited);
        }
        let is_waived =
            |file: &TestFile| WAIVERS.iter().any(|it| policy.waives(*it, &file.old_path));
        let mut all: Vec<&TestFile> = sides.test_files.iter().collect();
        all.retain(|file| file.part != TestPart::WithItsCode && !is_waived(file));
        let (mut guarded, mut free) = (Vec::new(), Vec::new());
        for file in all.iter().copied() {
            match bending(case, sides, file)? {
                Bending::Impossible => {}
                Bending::Possible => free.push(file),
                Bending::NotAllowed => guarded.push(file),
            }
        }
        edited.add(case, sides, &guarded, &guarded, true)?;
        if !edited.vouched.is_empty() {
            all.retain(|file| !guarded.iter().any(|it| it.path == file.path));
        }
        edited.add(case, sides, &free, &all, false)?;
        Ok(edited)
    }

    /// Adds a set in which `files` are suspected and `undone` are put back.
    fn add(
        &mut self,
        case: Case,
        sides: &Sides,
        files: &[&TestFile],
        undone: &[&TestFile],
        must_hold: bool,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let (diff, digest) = difference(case.work, files)?;
        let set = EditedTests {
            files: files.iter().map(|file| file.old_path.clone()).collect(),
            diff,
            must_hold,
            changes_data: sides.changes_data(files),
            scopes: files.iter().map(|it| it.edit_scope(case.work)).collect::<Result<_>>()?,
            adds_file_of_tests: files.iter().any(|it| !it.existed && !it.after.cases.is_empty()),
            may_change: case.policy.plan.is_some(),
            must_keep_results: is_refactor(case, files),
        };
        let question = format!(
            "The edits to {} are meant (edits {})",
            text::listed(&set.files),
            text::short(&digest)
        );
        let question = case.question(EDITED_TESTS, &question);
        if question.attestation.is_some() && case.policy.accepted_by.is_none() {
            self.vouched.push((set, question));
        } else {
            self.sets.push((set, old_form(undone)));
            self.questions.push(question);
        }
        Ok(())
    }

    /// The files whose edits a person has vouched for.
    pub fn vouched_files(&self) -> Vec<String> {
        self.vouched.iter().flat_map(|(set, _)| set.files.clone()).collect()
    }

    /// Adds what a person has vouched for, and what one has yet to.
    pub fn ask_about(self, case: Case, outcome: &Outcome, judged: &mut Judged) {
        let policy = case.policy;
        let is_enforced = |rule| case.enforces(rule);
        // Whoever reviews the work later should see what was vouched for.
        for (set, question) in self.vouched {
            let issue = format!(
                "a person vouches for the edits to {}\n{}",
                text::listed(&set.files),
                set.diff
            );
            judged.findings.extend(
                policy.apply([Finding::new(Rule::TestsBent, issue)
                    .in_file(&set.files[0])
                    .into_note()]),
            );
            judged.manual.extend(is_enforced(Rule::TestsBent).then_some(question));
        }
        let mut asked = outcome
            .questions
            .iter()
            .filter(|it| is_enforced(Rule::TestsBent) && is_enforced(it.rule));
        // They share an id, so the next is asked once the first is answered.
        let Some(first) = asked.next() else { return };
        judged.manual.push(self.questions[first.edits].clone());
        for finding in judged
            .findings
            .iter_mut()
            .filter(|it| it.rule == first.rule && !it.is_note && !it.blocks())
        {
            match (&policy.plan, first.rule) {
                (None, Rule::TestsBent) => {
                    finding.suggestion = format!("put the old tests back; {ACCEPT}")
                }
                (None, _) => finding.suggestion += &format!("; {ACCEPT}"),
                (Some(_), Rule::BehaviourChanged) if self.sets[first.edits].0.must_hold => {
                    finding.suggestion = "no step owns these files: if the new behaviour is meant, a person attests `tests`".into();
                }
                _ => {}
            }
        }
    }
}

fn bending(case: Case, sides: &Sides, file: &TestFile) -> Result<Bending> {
    let Case { work, policy, .. } = case;
    let is_named = |path: &str| policy.checks.iter().any(|check| check.command.text.contains(path));
    let is_guarded = match &policy.plan {
        Some(plan) => {
            !Ownership::new(&work.repo.test_side, work.change).plan_owns(Some(plan), &file.old_path)
        }
        None => file.part == TestPart::Script,
    };
    let suspicion = if is_guarded { Bending::NotAllowed } else { Bending::Possible };

    let may_leave_state = sides
        .written
        .iter()
        .any(|it| it.may_leave_state && it.after.as_ref().is_some_and(|now| now.file == file.path));
    let only_added = if may_leave_state { Bending::Possible } else { Bending::Impossible };

    if !file.existed {
        // Data, a mock or a setting may be picked up by tests that do not name it.
        let sets_shared_state = !file.after.replaced_for_all.is_empty()
            || crate::regex!(
                r"\b(?:environ|sys \. modules|process \. env|globalThis|func init|func TestMain)\b"
            )
            .is_match(&file.after.helpers);
        let may_be_loaded =
            (file.after.cases.is_empty() || sets_shared_state) && file.part != TestPart::Script;
        return Ok(if !is_named(&file.path) && replaces_tested_code(work, file)? {
            suspicion
        } else if may_be_loaded {
            Bending::Possible
        } else {
            only_added
        });
    }
    // A file may have moved to where no runner looks, unless a command names its new place.
    let may_not_run = file.path != file.old_path && !is_named(&file.path);
    let edits_a_test = || {
        let mut edited = sides
            .written
            .iter()
            .filter(|it| matches!(it.edit, TestEdit::Edited | TestEdit::Removed));
        edited.any(|it| it.before.as_ref().is_some_and(|was| was.file == file.old_path))
    };
    Ok(match file.part {
        TestPart::Inline if edits_a_test() => suspicion,
        // A helper or a doctest may have been edited.
        TestPart::Inline if file.old_form.as_ref().is_some_and(removes_lines) => Bending::Possible,
        TestPart::Inline => Bending::Impossible,
        _ if !may_not_run && file.keeps_old_tests => only_added,
        _ => suspicion,
    })
}

fn removes_lines(diff: &crate::workspace::FileDiff) -> bool {
    let mut balance: HashMap<&str, isize> = HashMap::new();
    for (text, step) in [(&diff.before.text, 1), (&diff.after.text, -1)] {
        text.lines().for_each(|line| *balance.entry(line.trim()).or_default() += step);
    }
    balance.iter().any(|(line, lost)| !line.is_empty() && *lost > 0)
}

/// Whether a new file, such as a conftest.py, swaps out a function that a test at the base calls,
/// or a module that one imports.
fn replaces_tested_code(work: Work, file: &TestFile) -> Result<bool> {
    let Some(base) = &work.change.base else { return Ok(false) };
    for name in &file.after.replaced_for_all {
        let usage =
            format!(r"(^|[^[:alnum:]_]){name}\(|^(import|from) ([^ ]+\.)?{name}([^[:alnum:]_]|$)");
        let users = work.repo.git.files_with(&["-e", &usage], Some(base), &["*.py"])?;
        if users.iter().any(|path| work.repo.test_side.holds(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The tree in which these edits are undone.
fn old_form(files: &[&TestFile]) -> Edits {
    let mut tree = Edits::new();
    for file in files {
        if let Some(diff) = &file.old_form {
            tree.insert(file.path.as_str().into(), Edit::Write(diff.before.text.clone()));
        } else {
            tree.extend([&file.path, &file.old_path].map(|it| (it.as_str().into(), Edit::PutBack)));
        }
    }
    tree
}

/// Whether the work as a whole is a refactor, or every step that owns one of these files is.
fn is_refactor(case: Case, files: &[&TestFile]) -> bool {
    let ownership = Ownership::new(&case.work.repo.test_side, case.work.change);
    let steps = case.policy.plan.iter().flat_map(|plan| &plan.steps);
    let owners: Vec<_> = steps
        .filter(|step| files.iter().any(|it| ownership.step_owns(step, &it.old_path)))
        .collect();
    case.policy.kind == Some(Kind::Refactor)
        || (!owners.is_empty() && owners.iter().all(|step| step.kind == Some(Kind::Refactor)))
}

/// The start of what was taken out of these files or replaced, and a digest of all their edits.
fn difference(work: Work, files: &[&TestFile]) -> Result<(String, String)> {
    let diffs = work.change.diffs(work.repo)?;
    let (mut hasher, mut shown) = (blake3::Hasher::new(), String::new());
    for file in files {
        let whole =
            || Ok(diffs.only(|pair| pair.path == file.path).map(|diff| diff.unified())?.concat());
        let mut difference =
            file.old_form.as_ref().map_or_else(whole, |diff| Result::Ok(diff.unified()))?;
        hasher.update(difference.as_bytes());
        // Nobody wrote what stands in for the doctest of a function that is gone.
        if crate::regex!(r"(?m)^-(?:def _alfred_doctest|#\[cfg\(doctest\)\])").is_match(&difference)
        {
            difference = whole()?;
        }
        shown = text::clip(&(shown + &without_pure_additions(&difference)), DIFFERENCE_SHOWN);
        // The difference does not show a binary file, and a person's word must not outlive it.
        if let Some(blob) = work.change.after.get(&file.path).filter(|_| !file.has_text) {
            hasher.update(blob.id.as_bytes());
        }
    }
    Ok((shown.trim_end().to_owned(), hasher.finalize().to_hex().to_string()))
}

/// Hunks that only add lines are new tests as a rule, and would bury the changed ones.
fn without_pure_additions(unified: &str) -> String {
    let mut parts = unified.split("\n@@ ");
    let header = parts.next().unwrap_or_default();
    let replacing: Vec<&str> = parts.filter(|hunk| hunk.contains("\n-")).collect();
    if replacing.is_empty() {
        return unified.to_owned();
    }
    format!("{header}\n@@ {}\n", replacing.join("\n@@ ").trim_end_matches('\n'))
}
