//! Which old tests of a slow suite the edits to the test side can reach.

use super::Analysis;
use super::suites::Suite;
use crate::proof::facts::Test;
use crate::sides::EditScope;

impl<'a> Analysis<'a> {
    /// The only files whose tests a set of edits can reach. `None` where it may reach any.
    pub(super) fn files_in_reach(&self, set: usize, suite: Suite<'a>) -> Option<Vec<&'a String>> {
        let edits = &self.subject.edited_tests[set];
        let may_leave_state =
            edits.adds_file_of_tests || self.subject.written.iter().any(|it| it.may_leave_state);
        if may_leave_state && !suite.now.tests().all(|it| it.test.is_isolated) {
            return None;
        }
        let mut files = Vec::new();
        for scope in &edits.scopes {
            match scope {
                EditScope::File(file) => files.push(file),
                EditScope::Case(name) if suite.now.tests().any(|it| is_case(&it.test, name)) => {}
                _ => return None,
            }
        }
        Some(files)
    }

    /// Whether a test is named after a file of data that the change adds.
    pub(super) fn is_new_case(&self, test: &Test) -> bool {
        let mut scopes = self.subject.edited_tests.iter().flat_map(|it| &it.scopes);
        scopes.any(|it| matches!(it, EditScope::Case(name) if is_case(test, name)))
    }
}

/// A case has its name from no source, so a test that the change writes is none.
fn is_case(test: &Test, name: &str) -> bool {
    let is_in_word = |it: Option<char>| it.is_some_and(|it| it.is_alphanumeric() || it == '_');
    test.sources.is_empty()
        && test.name.match_indices(name).any(|(at, _)| {
            !is_in_word(test.name[..at].chars().next_back())
                && !is_in_word(test.name[at + name.len()..].chars().next())
        })
}
