//! What a command can say about a change, as far as its words tell.

use crate::check::shell;
use crate::regex;

/// What a command does with the project's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// It looks for a file or for words in one.
    Searches,
    /// It lints, formats or builds.
    Inspects,
    /// It may run the code.
    Runs,
}

/// The most that any part of a script does.
pub fn use_of(script: &str) -> Use {
    let uses = shell::invocations(script).into_iter().map(|words| use_of_one(&words.join(" ")));
    uses.max().unwrap_or(Use::Searches)
}

fn use_of_one(command: &str) -> Use {
    let command = without_launcher(command);
    if regex!(r"^(?:[ef]?grep|rg|git grep|test|ls|cat|wc|head|tail|cd|echo|set)(?: |$)")
        .is_match(command)
    {
        return Use::Searches;
    }
    let inspects = regex!(
        r"^(?:ruff|black|flake8|mypy|pyright|pylint|isort|eslint|prettier|biome|tsc|gofmt|golangci-lint|shellcheck|rubocop|phpstan|cmake -[BS]|cmake --build \S+$|cargo (?:fmt|clippy|check|build)|go (?:vet|build)|(?:make|just|(?:npm|pnpm|yarn)(?: run)?) (?:lint|fmt|format|typecheck))(?: |$)"
    );
    if inspects.is_match(command) { Use::Inspects } else { Use::Runs }
}

fn without_launcher(command: &str) -> &str {
    let launcher = regex!(
        r"^(?:(?:uv|poetry) run |bundle exec |npx |pnpm exec |\S*python[0-9.]* -m |\S*bin/)"
    );
    &command[launcher.find(command).map_or(0, |found| found.end())..]
}

/// Whether a script only runs a project's whole suite or its linters, which pass before any work.
pub fn is_project_wide(script: &str) -> bool {
    let whole_suite = regex!(
        r"^(?:pytest|unittest(?: discover)?|cargo (?:test|nextest run)|go test|jest|vitest(?: run)?|node --test|rspec|rake(?: test| spec)?|phpunit|ctest(?: --test-dir \S+)?|(?:npm|pnpm|yarn|composer)(?: run)? test|(?:make|just|mvn|\./gradlew) (?:test|check))(?: (?:-q|-v|-x|--[a-z-]+|\./\.\.\.|tests/?))*$"
    );
    let commands: Vec<String> = shell::invocations(script).iter().map(|it| it.join(" ")).collect();
    !commands.is_empty()
        && commands
            .iter()
            .all(|it| whole_suite.is_match(without_launcher(it)) || use_of_one(it) == Use::Inspects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_what_it_starts() {
        for (script, used, is_wide) in [
            ("grep -q 'def refund' cart.py && [ -f NEWS.md ]", Use::Searches, false),
            ("test \"$(./cli --version)\" = 2", Use::Runs, false),
            ("cargo fmt --check && cargo clippy", Use::Inspects, true),
            ("uv run ruff check", Use::Inspects, true),
            ("python3 -m mypy . && .venv/bin/pytest -q", Use::Runs, true),
            ("cargo test --offline", Use::Runs, true),
            ("cargo test expired", Use::Runs, false),
            ("pytest tests/test_cart.py", Use::Runs, false),
            ("cmp out.txt tests/want.txt", Use::Runs, false),
            ("make test", Use::Runs, true),
        ] {
            assert_eq!((use_of(script), is_project_wide(script)), (used, is_wide), "{script}");
        }
    }
}
