//! Which of the files that a turn has changed need a proof.

use crate::lang::Language;
use crate::model::{Result, is_prose};
use crate::workspace::Repo;

/// How many documents are looked for in the source.
const DOCUMENTS_SOUGHT: usize = 100;

/// All but prose. Where there is nothing else, the documents that a program or a test may read.
pub fn among(repo: &Repo, paths: &[String]) -> Result<Vec<String>> {
    let code = Vec::from_iter(paths.iter().filter(|path| !is_prose(path)).cloned());
    if !code.is_empty() {
        return Ok(code);
    }
    let documents = paths.iter().filter(|path| may_be_data(path)).take(DOCUMENTS_SOUGHT);
    let documents = Vec::from_iter(documents.cloned());
    let is_read =
        documents.iter().any(|it| repo.test_side.holds(it)) || source_names_one(repo, &documents)?;
    Ok(if is_read { documents } else { Vec::new() })
}

/// Packaging reads README.md and its like, and those are for people all the same.
fn may_be_data(path: &str) -> bool {
    let (stem, extension) = name_of(path).rsplit_once('.').unwrap_or_default();
    let is_in_capitals = stem.contains(char::is_uppercase) && !stem.contains(char::is_lowercase);
    ["md", "markdown", "rst", "adoc"].contains(&extension) && !is_in_capitals
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a string in a program or a test ends with the name of one of them.
fn source_names_one(repo: &Repo, documents: &[String]) -> Result<bool> {
    if documents.is_empty() {
        return Ok(false);
    }
    let quoted = |path: &String| ['"', '\''].map(|quote| format!("-e{}{quote}", name_of(path)));
    let patterns = Vec::from_iter(documents.iter().flat_map(quoted));
    let search = Vec::from_iter(["-F", "-I"].into_iter().chain(patterns.iter().map(|it| &**it)));
    let is_source = |file: &String| Language::of(file).is_some() || repo.test_side.holds(file);
    Ok(repo.git.files_with(&search, None, &[])?.iter().any(is_source))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_document_in_capitals_is_for_people() {
        for (path, may_be) in [
            ("shop/prompts/greet.md", true),
            ("tests/expected.rst", true),
            ("tests/cases/01.md", true),
            ("pkg/README.md", false),
            ("CHANGELOG.rst", false),
            (".claude/settings.json", false),
            ("LICENSE", false),
        ] {
            assert_eq!(super::may_be_data(path), may_be, "{path}");
        }
    }
}
