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
        r"^(?:(?:uv|poetry|pipenv|pdm) run |bundle exec |npx |pnpm exec |\S*python[0-9.]* -m |\S*bin/)+"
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

fn is_runner(command: &str) -> bool {
    regex!(r"^(?:pytest|unittest|(?:python[0-9.]* |\./)manage\.py test|django(?:-admin)? test|cargo (?:test|nextest)|go test|jest|vitest|mocha|node --test|rspec|phpunit|ctest|prove)(?: |$)")
        .is_match(without_launcher(command))
}

/// Whether a failing test can keep a script from running something else. A lone runner goes on.
pub fn may_stop_early(script: &str) -> bool {
    let commands: Vec<String> = shell::invocations(script).iter().map(|it| it.join(" ")).collect();
    let mut from_first_run = commands.iter().skip_while(|it| use_of_one(it) != Use::Runs);
    !(from_first_run.next().is_some_and(|it| is_runner(it)) && from_first_run.next().is_none())
}

/// `a && b` as a script that runs `b` whatever `a` does. `None` unless each part is a test runner
/// or a linter, since `&&` may be all that keeps a failed build from being published.
pub fn past_failures(script: &str) -> Option<String> {
    let parts: Vec<&str> = script.split(" && ").collect();
    let is_harmless = |part: &&str| match &shell::invocations(part)[..] {
        [words] if !part.contains([';', '|', '&', '\n', '#', '(', '"', '\'', '`']) => {
            let command = words.join(" ");
            is_runner(&command) || is_project_wide(part) || use_of_one(&command) == Use::Inspects
        }
        _ => false,
    };
    (parts.len() > 1 && parts.iter().all(is_harmless)).then(|| parts.join("; "))
}

/// Whether it is normal for a command to find no test. Most crates have no doctest, and their plans
/// may still ask that all of them pass.
pub fn may_find_no_test(script: &str) -> bool {
    script.contains("--doc")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_runners_and_linters_are_run_past_a_failure() {
        for (script, stops_early, rewritten) in [
            ("cd api && uv run pytest -q", false, None),
            (".venv/bin/python -m django test --settings=tests.settings", false, None),
            ("npm test", true, None),
            ("pytest a && python -m pytest b", true, Some("pytest a; python -m pytest b")),
            ("npm test && tsc", true, Some("npm test; tsc")),
            ("pytest && ./deploy.sh", true, None),
            ("pytest -k 'a && pytest b'", false, None),
        ] {
            let found = (may_stop_early(script), past_failures(script));
            assert_eq!((found.0, found.1.as_deref()), (stops_early, rewritten), "{script}");
        }
    }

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
