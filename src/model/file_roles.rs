//! What a file's path says of its role in a project.

use crate::regex;

/// Whether a file is for people or for their tools, and no part of what the project does.
pub fn is_prose(path: &str) -> bool {
    regex!(
        r"(?x) \.(?:md|markdown|rst|adoc)$ | ^\.github/ | ^alfred\.toml$
        | ^\.(?:claude|codex|gemini)/(?:commands/.*|[^/]*)\.(?:json|toml)$ | ^\.mcp\.json$
        | (?:^|/)docs?/.*\.mdx$ | ^docs?/.*\.(?:txt|png|jpe?g|gif|svg|html|css)$
        | (?:^|/)(?:LICEN[CS]E[A-Z0-9-]*|README|CHANGE(?:S|LOG)|NEWS|AUTHORS|NOTICE|COPYING)(?:\.txt)?$
        | (?:^|/)\.(?:gitignore|editorconfig|mailmap|pre-commit-config\.yaml|gitlab-ci\.yml)$"
    )
    .is_match(path)
}

/// Whether a package manager writes this file, and brings it up to date on its own.
pub fn is_lock_file(path: &str) -> bool {
    regex!(r"(?:\.lock|-lock\.(?:json|yaml)|\.sum)$").is_match(path)
}

/// Whether a file is a manifest, a lock file or a list of requirements.
pub fn declares_dependencies(path: &str) -> bool {
    is_lock_file(path)
        || regex!(
            r"(?x) (?:^|/)(?: (?:package|composer|npm-shrinkwrap)\.json | (?:pyproject|Cargo|pylock)\.toml
            | setup\.(?:py|cfg) | go\.mod | pom\.xml | build\.gradle(?:\.kts)? | Gemfile | Pipfile | bun\.lockb
            | pnpm-workspace\.yaml | (?:[\w.-]*requirements[\w.-]*|requirements/[^/]+|constraints)\.(?:txt|in) )$"
        )
        .is_match(path)
}

/// Whether a file changes a database's schema or data once, when it is deployed.
pub fn is_migration(path: &str) -> bool {
    regex!(
        r"(?x) (?:^|/)(?:migrations?|migrate|alembic|drizzle)/(?:[^/]+/)*[^/]*\.sql$
        | (?:^|/)(?:migrations?|migrate)/(?:[^/]+/)*[vVm]?[0-9][^/]*\.(?:py|rb|php|[cm]?[jt]s|go|rs|java|exs)$
        | (?:^|/)(?:migrations?|alembic)/(?:[^/]+/)*versions/[^/_][^/]*\.py$
        | (?:^|/)V[0-9][0-9_.]*__[^/]*\.sql$ | \.up\.sql$"
    )
    .is_match(path)
}

/// Whether a file only decides how things look: a style sheet, a picture or a font.
pub fn is_only_for_eyes(path: &str) -> bool {
    regex!(r"(?i)\.(?:p?css|s[ac]ss|less|styl|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot)$")
        .is_match(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_migration_is_known_by_its_place_and_name() {
        for (path, is_migration) in [
            ("shop/migrations/0002_rename.py", true),
            ("alembic/versions/ab12_drop.py", true),
            ("db/migrate/20260101_drop.rb", true),
            ("prisma/migrations/2026_init/migration.sql", true),
            ("sql/V1_2__drop.sql", true),
            ("shop/migrations/__init__.py", false),
            ("django/db/migrations/loader.py", false),
            ("migrations/env.py", false),
            ("queries/orders.sql", false),
        ] {
            assert_eq!(super::is_migration(path), is_migration, "{path}");
        }
    }

    #[test]
    fn prose_is_what_no_test_can_be_asked_to_see() {
        for (path, is_prose) in [
            ("README.md", true),
            ("docs/guide.rst", true),
            ("docs/img/a.png", true),
            ("website/docs/guide.mdx", true),
            ("src/pages/home.mdx", false),
            ("LICENSE-MIT", true),
            ("pkg/CHANGES.txt", true),
            (".github/workflows/ci.yml", true),
            (".claude/settings.local.json", true),
            (".claude/hooks/check.py", false),
            ("docs/conf.py", false),
            ("src/words.txt", false),
            ("src/README.rs", false),
            ("Cargo.lock", false),
        ] {
            assert_eq!(super::is_prose(path), is_prose, "{path}");
        }
    }
}
