//! The documents whose `>>>` examples a project runs as tests.

use std::collections::HashSet;

use crate::model::{PathSet, Result};
use crate::regex;
use crate::workspace::{Change, Content, Diffs, Repo, detect};

/// The changed documents that hold an example, and that `commands` or the tests at the base name.
pub fn changed(
    repo: &Repo,
    change: &Change,
    diffs: &Diffs,
    commands: &str,
) -> Result<HashSet<String>> {
    let globbed = doctest_globs(commands);
    let documents = diffs.only(|file| is_document(&file.path) || globbed.matches(&file.path));
    let with_examples = documents.map(|diff| {
        let has_examples = has_example(&diff.before.text) || has_example(&diff.after.text);
        has_examples.then(|| [diff.old_path.clone(), diff.path.clone()])
    })?;
    let mut paths: HashSet<String> = with_examples.into_iter().flatten().flatten().collect();
    if !paths.is_empty() {
        let set_up = format!("{commands}\n{}", set_up_at_base(repo, change)?);
        paths.retain(|path| globbed.matches(path) || names(&set_up, path));
    }
    Ok(paths)
}

/// What commands give to pytest's `--doctest-glob`, which may have any extension.
fn doctest_globs(commands: &str) -> PathSet {
    let found = regex!(r#"doctest-glob[= ]["']?(\*\.[\w.]+)"#).captures_iter(commands);
    PathSet::new(found.map(|it| it[1].to_owned()))
}

/// Whether a file's name is that of a text which doctest may be given.
fn is_document(path: &str) -> bool {
    regex!(r"\.(?:md|markdown|re?st|txt|adoc|doctest)$").is_match(path)
}

/// Whether a line starts with Python's prompt.
pub fn has_example(text: &str) -> bool {
    regex!(r"(?m)^\s*>>> ").is_match(text)
}

/// pytest's settings, and the Python files that load doctests from documents.
fn set_up_at_base(repo: &Repo, change: &Change) -> Result<String> {
    const SIGNS: &str = r"^\[(tool[.:])?pytest|(DocFileSuite|DocFileTest|testfile|Sybil)\(";
    let Some(base) = &change.base else { return Ok(String::new()) };
    let kinds = ["*.py", "*.ini", "*.toml", "*.cfg"];
    let mut set_up = String::new();
    for path in repo.git.files_with(&["-e", SIGNS], Some(base), &kinds)? {
        let text = Content::of(repo.git.file_in(base, &path)?.unwrap_or_default()).text;
        set_up += if path.ends_with(".py") { &text } else { pytest_section(&text) };
        set_up.push('\n');
    }
    Ok(set_up)
}

/// Elsewhere in a manifest the README is named for other reasons.
fn pytest_section(settings: &str) -> &str {
    detect::pytest_sections(settings).next().unwrap_or_default()
}

/// Whether `set_up` has the document's name, or a pattern for it. Folders are not compared, since
/// they may be relative to anything.
fn names(set_up: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_sphinx = regex!(r"(?i)sphinx.*-[bm] doctest").is_match(set_up);
    let written = regex!(r"[\w*?.-]+").find_iter(set_up).map(|it| it.as_str());
    let patterns = written.filter(|it| is_document(it)).chain(is_sphinx.then_some("*.rst"));
    PathSet::new(patterns.map(str::to_owned)).matches(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_named_outright_or_by_a_pattern() {
        for (set_up, path, is_named) in [
            ("pytest --doctest-glob='*.rst'", "docs/use.rst", true),
            ("addopts = [\"--doctest-glob\", \"us*.md\"]", "docs/usage.md", true),
            ("pytest --doctest-glob=*.rst", "README.md", false),
            ("pytest --doctest-modules", "README.rst", false),
            ("python -m doctest README.md", "README.md", true),
            ("python -m doctest README.md", "NEWS.md", false),
            ("DocFileSuite('../docs/use.txt')", "docs/use.txt", true),
            ("sphinx-build -b doctest docs out", "docs/use.rst", true),
            ("sphinx-build -b html docs out", "docs/use.rst", false),
            ("rm -f out/*", "README.md", false),
        ] {
            assert_eq!(names(set_up, path), is_named, "{set_up}: {path}");
        }
    }

    #[test]
    fn only_pytests_part_of_a_manifest_counts() {
        let manifest = "[project]\nreadme = 'README.rst'\n\
            [tool.pytest.ini_options]\ntestpaths = ['use.rst']\n\
            [tool.towncrier]\nfilename = 'NEWS.rst'\n";
        let named = ["README.rst", "use.rst", "NEWS.rst"];
        assert_eq!(named.map(|it| names(pytest_section(manifest), it)), [false, true, false]);
    }
}
