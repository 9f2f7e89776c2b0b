//! Splits a change into its code and its test side, and finds its functions and its tests.
//!
//! All that the experiments need to know of languages and file names is here.

mod doctest_files;
mod edit_scope;
mod hunks;
mod imports;
mod inventory;
mod layout;
mod names;
mod nearby;
mod old_functions;
mod places;
mod read;
mod written;

use std::collections::{BTreeMap, HashSet};

use bstr::BString;

pub use doctest_files::has_example;
pub use edit_scope::EditScope;
pub use hunks::{RevertibleFile, reverted};
pub use inventory::Inventory;
pub use layout::Layout;
pub use names::ChangedNames;
pub use nearby::{Known, Nearby, nearby_tests};
pub use places::TestPart;
pub use written::{TestEdit, TestFinder, TestSource, WrittenTest};

use crate::lang::{Alteration, Mark, Target, TestCode};
use crate::model::CommitId;
use crate::runners::{TestResult, TestsInFile};
use crate::workspace::{Change, Content, FileDiff, Repo, Snapshot};

/// What an experiment does to one file of the change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// It is as at the base, or gone if it was not there.
    PutBack,
    Write(String),
}

/// A tree, as its difference from the change's new side.
pub type Edits = BTreeMap<BString, Edit>;

/// The text of some files, by path.
pub type Files = BTreeMap<String, String>;

/// A change, and where its files are.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub repo: &'a Repo,
    pub change: &'a Change,
    pub files: NewSide<'a>,
}

/// Where the files of a change's new side are.
#[derive(Clone, Copy)]
pub enum NewSide<'a> {
    Checkout(&'a Snapshot),
    Commit(&'a CommitId),
}

/// A change, as the experiments need it.
#[derive(Default)]
pub struct Sides {
    /// Something has changed that is no test, no prose and no comment.
    pub changes_code: bool,
    /// Takes the change's code out, and leaves its tests.
    pub old_code: Edits,
    /// Puts back the functions that it edits, and leaves the names that it adds.
    pub old_functions: Edits,
    /// Outside its functions it does more than import something, or give a value a name.
    pub changes_outside_functions: bool,
    /// The changed files that are on the test side, or have a part there.
    pub test_files: Vec<TestFile>,
    /// The parsed files whose code has changed.
    pub sources: Vec<ChangedSource>,
    /// The files with hunks that a test should miss if they were reverted.
    pub revertible: Vec<RevertibleFile>,
    /// Changed program files whose functions cannot all be read.
    pub unparsed: Vec<String>,
    /// It adds a file that is no test and no prose, and has no functions that alfred could read.
    pub adds_unparsed_file: bool,
    /// The files whose doctests have gained an assertion.
    pub with_more_doctests: HashSet<String>,
    /// The tests in the changed files.
    pub written: Vec<WrittenTest>,
    pub layout: Layout,
    /// The names that the code has on only one side.
    pub names: ChangedNames,
}

/// One changed file with a part on the test side.
pub struct TestFile {
    pub path: String,
    /// Differs from `path` when the file was moved.
    pub old_path: String,
    pub part: TestPart,
    pub existed: bool,
    /// For a file of snapshots: the file of tests that they belong to.
    pub snapshots_of: Option<String>,
    /// Only its place, its mode or its line ends have changed, or it has only gained tests.
    pub keeps_old_tests: bool,
    /// The same, or it has gained groups of tests too.
    pub only_grows: bool,
    /// It is neither binary nor too large to read.
    pub has_text: bool,
    /// The values that its data or its helpers had, and have no more.
    pub lost_values: HashSet<String>,
    /// The values that are new in its data.
    pub gained_values: HashSet<String>,
    pub before: TestCode,
    pub after: TestCode,
    /// For a file that also holds code: that code with the tests as they were, and what differs from it.
    pub old_form: Option<FileDiff>,
}

/// A parsed file whose code has changed.
pub struct ChangedSource {
    pub path: String,
    pub content: Content,
    /// The numbers of its new lines.
    pub added: Vec<usize>,
    pub functions: Vec<ChangedFunction>,
    pub mutants: Vec<Alteration>,
}

/// A function that the change adds or edits.
pub struct ChangedFunction {
    pub target: Target,
    pub marks: Vec<Mark>,
    /// No changed file had a function of this scope and name before.
    pub is_new: bool,
    /// Its body is that of a function which has gone.
    pub has_an_old_body: bool,
    /// It is in [`Sides::old_functions`] just as it was, with its old parameters.
    pub is_put_back: bool,
}

impl Sides {
    /// Whether a file's data, helpers or doctests have lost a value that is no name, and has not just moved.
    pub fn changes_data(&self, files: &[&TestFile]) -> bool {
        let all = self.test_files.iter();
        let literals = all.clone().flat_map(|it| it.after.literals());
        let gained = all.flat_map(|it| &it.gained_values).map(String::as_str);
        let kept: HashSet<String> =
            literals.chain(gained).map(|it| self.names.masked(it)).collect();
        let name_or_path = crate::regex!(r#"^"(?:_|[A-Za-z_.][\w-]*[./][\w./-]+)"$"#);
        files.iter().any(|it| it.after.changes_doctests_of(&it.before))
            || files
                .iter()
                .flat_map(|it| &it.lost_values)
                .map(|it| self.names.masked(it))
                .any(|it| !kept.contains(&it) && !name_or_path.is_match(&it))
    }

    /// The tests that the change adds or edits, as far as a runner can be asked for them.
    pub fn new_and_edited_tests(&self) -> Vec<TestsInFile> {
        let mut by_file: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let written = self.written.iter().filter(|it| it.is_new_or_edited());
        for source in written.filter_map(|it| it.after.as_ref()) {
            by_file.entry(&source.file).or_default().push(source.name.clone());
        }
        by_file.retain(|file, _| TestsInFile::can_be_chosen(file));
        by_file.into_iter().map(|(file, names)| TestsInFile::named(file, names)).collect()
    }

    /// Whether an edit to the test side is likely to alter this test's outcome.
    pub fn may_affect(&self, test: &TestResult) -> bool {
        self.test_files.iter().any(|file| {
            if let Some(owner) = &file.snapshots_of {
                return test.file.as_ref().is_none_or(|own| own == owner);
            }
            // Data, helpers and settings may be any test's.
            let holds_tests = !(file.before.cases.is_empty() && file.after.cases.is_empty());
            !holds_tests
                || test.file.as_ref().is_none_or(|own| [&file.path, &file.old_path].contains(&own))
        })
    }
}

impl TestFile {
    /// Whether an example in its documentation has come, gone or changed.
    pub fn changes_doctests(&self) -> bool {
        let [was, now] = [&self.before, &self.after]
            .map(|code| code.cases.iter().filter(|it| it.is_doctest).map(|it| &it.body));
        !was.eq(now)
    }
}

impl Work<'_> {
    /// The tree of the base.
    pub fn base_edits(&self) -> Edits {
        self.change.files.iter().map(|file| (file.path.clone(), Edit::PutBack)).collect()
    }

    /// Whether the change's new side has a word in it that the base has nowhere.
    pub fn is_first_to_name(&self, word: &str) -> crate::model::Result<bool> {
        const PATHS: [&str; 3] = [".", ":!*.gitignore", ":!*.md"];
        let is_old = match &self.change.base {
            Some(base) => {
                !self.repo.git.files_with(&["-wF", "-e", word], Some(base), &PATHS)?.is_empty()
            }
            None => false,
        };
        Ok(!is_old && !self.grep(&["-wF", "-e", word], &PATHS)?.is_empty())
    }

    /// What `git grep` prints for these arguments on the change's new side.
    fn grep(&self, arguments: &[&str], paths: &[&str]) -> crate::model::Result<String> {
        const PLAIN: &str = "--no-color -h -I";
        let call = match self.files {
            NewSide::Commit(commit) => {
                self.repo.git.call("grep").words(PLAIN).args(arguments).arg(commit)
            }
            _ => self.change.grep(self.repo)?.words(PLAIN).args(arguments),
        };
        Ok(call.arg("--").args(paths).answer()?.unwrap_or_default())
    }
}
