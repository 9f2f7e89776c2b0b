//! Which tests an edit to the test side can reach. A slow suite runs only those on the other trees.

use std::path::Path;

use super::{TestFile, TestPart, Work};
use crate::model::Result;

/// A directory holds the cases of a data-driven test if it had so many files of one kind.
const CASES_BEFORE: usize = 3;

/// The tests that an edit to one file can reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditScope {
    AnyTest,
    /// Those in this file, and any that they leave state for.
    File(String),
    /// A new file among the cases of a data-driven test. If a result is named after it, only that one.
    Case(String),
}

impl TestFile {
    /// The tests that its edits can reach.
    pub fn edit_scope(&self, work: Work) -> Result<EditScope> {
        if let Some(owner) = &self.snapshots_of {
            return Ok(EditScope::File(owner.clone()));
        }
        if let Some(name) = self.name_as_a_case(work)? {
            return Ok(EditScope::Case(name));
        }
        Ok(match self.is_edited_only_for_itself(work)? {
            true => EditScope::File(self.old_path.clone()),
            false => EditScope::AnyTest,
        })
    }

    /// The name of a new file that lies among many of its kind, and that nothing at the base names.
    fn name_as_a_case(&self, work: Work) -> Result<Option<String>> {
        let path = Path::new(&self.path);
        let (Some(name), Some(base)) = (path.file_stem(), &work.change.base) else {
            return Ok(None);
        };
        let name = name.to_string_lossy().into_owned();
        if self.existed || self.part != TestPart::File || is_loaded_by_its_name(&name) {
            return Ok(None);
        }
        let old = work.change.before.0.keys().map(|it| crate::sys::git::path_of(it));
        let beside: Vec<&Path> = old.filter(|it| it.parent() == path.parent()).collect();
        let is_one_of_many = self.after.cases.is_empty()
            && beside.iter().filter(|it| it.extension() == path.extension()).count()
                >= CASES_BEFORE
            // Such a file may give an old case another expectation.
            && !beside.iter().any(|it| it.file_prefix() == path.file_prefix());
        let is_case = is_one_of_many
            && work.repo.git.files_with(&["-wF", "-e", &name], Some(base), &["."])?.is_empty();
        Ok(is_case.then_some(name))
    }

    /// Whether it holds tests, and all that stands around them is as it was, or no other file imports it.
    fn is_edited_only_for_itself(&self, work: Work) -> Result<bool> {
        let (before, after) = (&self.before, &self.after);
        let own = if self.existed { before } else { after };
        if own.cases.is_empty() || self.changes_doctests() {
            return Ok(false);
        }
        // In Go and Rust, the files of a package or a crate share their names.
        let name = self.old_path.rsplit('/').next().and_then(|it| it.rsplit_once('.'));
        let Some((name, _)) =
            name.filter(|it| !["go", "rs"].contains(&it.1) && before.helpers != after.helpers)
        else {
            return Ok(before.helpers == after.helpers);
        };
        let naming = work.grep(
            &["-wF", "-e", name],
            &["*.py", "*.js", "*.jsx", "*.ts", "*.tsx", "*.[cm][jt]s", "*.rb", "*.java", "*.php"],
        )?;
        Ok(!naming.lines().any(|line| imports(line, name)))
    }
}

/// Whether a line that has the name of a module or a class in it takes that from another file.
fn imports(line: &str, name: &str) -> bool {
    let statement = crate::regex!(r"^\s*(?:from|import|use)\s");
    let mut named =
        crate::regex!(r#"\bextends\s+([\w.\\]+)|(?:import|require|from).*?["'`]([^"'`]+)"#)
            .captures_iter(line)
            .filter_map(|it| it.get(1).or(it.get(2)));
    statement.is_match(line) || named.any(|it| it.as_str().contains(name))
}

fn is_loaded_by_its_name(stem: &str) -> bool {
    ["conftest", "sitecustomize", "__init__", "index", "mod"].contains(&stem)
}

/// The file of tests whose snapshots jest, vitest, `node --test` or syrupy keep at this path.
pub fn owner_of_snapshots(path: &str) -> Option<String> {
    let kept = crate::regex!(r"^(.*/)?__snapshots__/([^/]+)\.(snap|ambr)$").captures(path);
    let Some(found) = kept else { return path.strip_suffix(".snapshot").map(str::to_owned) };
    let (dir, ending) = (found.get(1).map_or("", |it| it.as_str()), &found[3]);
    Some(format!("{dir}{}{}", &found[2], if ending == "ambr" { ".py" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_imported_where_a_line_names_it_as_a_module_or_a_parent() {
        for (line, is_imported) in [
            ("from tests.base import Case", true),
            ("    import base", true),
            ("} from './base.js';", true),
            ("const { a } = require('../base');", true),
            ("require_relative 'base'", true),
            ("importlib.import_module('tests.base')", true),
            ("class A extends base {", true),
            ("createDraft<T extends Objectish>(base: T) {", false),
            (" * Makes a draft from the base.", false),
        ] {
            assert_eq!(imports(line, "base"), is_imported, "{line}");
        }
    }

    #[test]
    fn snapshots_belong_to_the_file_that_they_are_named_after() {
        for (path, owner) in [
            ("src/__snapshots__/Cart.test.tsx.snap", Some("src/Cart.test.tsx")),
            ("__snapshots__/test_cart.ambr", Some("test_cart.py")),
            ("src/cart.test.js.snapshot", Some("src/cart.test.js")),
            ("src/snapshots/shop__receipt.snap", None),
            ("tests/data/cart.json", None),
        ] {
            assert_eq!(owner_of_snapshots(path).as_deref(), owner, "{path}");
        }
    }
}
