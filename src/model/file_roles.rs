//! What a file's path says of its role in a project.

use crate::regex;

/// Whether a file is for people or for their tools, and no part of what the project does.
pub fn is_prose(path: &str) -> bool {
    regex!(
        r"(?x) \.(?:md|markdown|rst|adoc)$ | ^\.github/ | ^alfred\.toml$
        | ^docs?/.*\.(?:txt|png|jpe?g|gif|svg|html|css)$
        | (?:^|/)(?:LICEN[CS]E[A-Z0-9-]*|README|CHANGE(?:S|LOG)|NEWS|AUTHORS|NOTICE|COPYING)(?:\.txt)?$
        | (?:^|/)\.(?:gitignore|editorconfig|mailmap|pre-commit-config\.yaml|gitlab-ci\.yml)$"
    )
    .is_match(path)
}

/// Whether a package manager writes this file, and brings it up to date on its own.
pub fn is_lock_file(path: &str) -> bool {
    regex!(r"(?:\.lock|-lock\.(?:json|yaml)|\.sum)$").is_match(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_is_what_no_test_can_be_asked_to_see() {
        for (path, is_prose) in [
            ("README.md", true),
            ("docs/guide.rst", true),
            ("docs/img/a.png", true),
            ("LICENSE-MIT", true),
            ("pkg/CHANGES.txt", true),
            (".github/workflows/ci.yml", true),
            ("docs/conf.py", false),
            ("src/words.txt", false),
            ("src/README.rs", false),
            ("Cargo.lock", false),
        ] {
            assert_eq!(super::is_prose(path), is_prose, "{path}");
        }
    }
}
