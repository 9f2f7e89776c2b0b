//! Every built-in rule. An entry here gives a rule its name in findings, `[review.rules]`, waivers
//! and `alfred explain`; with `patterns` it is also all that the rule needs in order to run.

use strum::VariantArray;

use super::Pattern::{Code, Comment};
use super::{Category, Definition, Level, Severity, text};

/// Declares [`Rule`]. An entry is `Variant "name" Severity Category { fields of Definition }`.
macro_rules! rules {
    ($($variant:ident $name:literal $severity:ident $category:ident {
        $($field:ident: $value:expr),* $(,)?
    })*) => {
        /// A built-in rule.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        pub enum Rule {
            $(#[strum(serialize = $name)] $variant,)*
        }

        impl Rule {
            /// The rule's level, texts and patterns.
            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$variant => &Definition {
                        severity: Severity::$severity,
                        category: Category::$category,
                        $($field: $value,)*
                        ..Definition::DEFAULT
                    },)*
                }
            }
        }
    };
}

impl Rule {
    /// The four limits on a function's size.
    pub const SIZE_LIMITS: [Self; 4] =
        [Self::FunctionLength, Self::ConditionDepth, Self::CyclomaticComplexity, Self::Parameters];

    /// Every rule, in the order of this file.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// The rule with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// The rule whose name is most like a mistyped one.
    pub fn closest(typed: &str) -> Option<Self> {
        text::closest(typed, Self::all().map(Self::name)).and_then(Self::named)
    }

    /// Its name in findings, settings and waivers.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Its level when `[review.rules]` does not name it.
    pub fn default_level(self) -> Level {
        if self.definition().severity.blocks() { Level::Block } else { Level::Warn }
    }
}

const REMOVED: &str = "Tests are removed or emptied instead of made to pass";
const LEAKED: &str = "Secrets are written into the repository";
const REVOKE: &str = "read it from the environment, and revoke this one";

rules! {
    // The size and the finish of added code.

    FunctionLength "function_length" High Architecture {
        purpose: "Keeps a function short enough to read at once. One that was over the limit before the change is only noted.",
        example: "a new function of 41 lines, with `function_length = 40` under [review.limits]",
        remedy: "move a part of it into a function of its own",
        lesson: "Functions grow past the length limit",
    }
    ConditionDepth "condition_depth" High Architecture {
        purpose: "Limits how deeply conditions, loops and switches nest in one function.",
        example: "for row in rows:\n    if row:\n        for cell in row:\n            if cell:   # depth 4",
        remedy: "return early, or extract the inner block",
        lesson: "Conditions and loops are nested too deeply",
    }
    CyclomaticComplexity "cyclomatic_complexity" High Architecture {
        purpose: "Limits the paths through a function: 1, and one more for each branch, loop, case, catch, `&&` and `||`.",
        example: "a function with ten `if`s, which has a complexity of 11",
        remedy: "split it by case, or put the cases in a table",
        lesson: "Functions branch more than the complexity limit allows",
    }
    Parameters "parameters" High Architecture {
        purpose: "Limits a function's parameters. The receiver is not counted.",
        example: "def ship(name, street, city, code, country, phone): ...",
        remedy: "pass the values that belong together as one",
        lesson: "Functions take too many parameters",
    }
    DuplicateLogic "duplicate-logic" Medium Architecture {
        purpose: "Finds added statements that stand elsewhere in the tree, under any names.",
        example: "six lines with a branch, pasted from another file and renamed",
        remedy: "make one function serve both places",
        lesson: "Logic is copied instead of reused",
    }
    LintSuppressed "lint-suppressed" Medium Lint {
        purpose: "Finds a linter that is silenced where it should be heeded.",
        example: "+ import os  # noqa",
        remedy: "fix what the linter reports",
        lesson: "Lints are suppressed instead of fixed",
        message: "a linter is silenced here",
        patterns: &[
            Code(r"#!?\[allow\(|@SuppressWarnings"),
            Comment(r"^[ /#*]*(?:(?:ruff: )?noqa|type: *ignore|pylint: *disable|pyright: *ignore)"),
            Comment(r"^[ /#*]*(?:eslint-disable|@ts-(?:ignore|nocheck)|nolint|biome-ignore|nosec)"),
        ],
    }
    Stub "stub" Medium Convention {
        purpose: "Finds work that is marked as not done.",
        example: "+ fn refund() { todo!() }",
        remedy: "finish it, or take it out",
        lesson: "TODOs and stubs are left in finished work",
        message: "this marks work that is not done",
        patterns: &[
            Code(r"(?-u:\b)(?:todo|unimplemented)!\("),
            Comment(r"(?m)^[ \t/#*!]*(?:TODO|FIXME)(?-u:\b)"),
        ],
    }

    // Checks that ask for less than they did.

    TestRemoved "test-removed" High Test {
        purpose: "Finds a test that is gone. One that was moved, renamed, split, folded into a table, or removed with the code that it tested is not reported.",
        example: "- def test_expired():\n-     assert discount(EXPIRED) == 0",
        remedy: "bring the test back, and make it pass",
        lesson: REMOVED,
    }
    TestEmptied "test-emptied" High Test {
        purpose: "Finds a test that still has its name and does nothing.",
        example: "  def test_expired():\n-     assert discount(EXPIRED) == 0\n+     pass",
        remedy: "put its body back, and make it pass",
        lesson: REMOVED,
    }
    TestSkipped "test-skipped" High Test {
        purpose: "Finds an added skip, ignore, xfail or only marker. A new test that skips itself on a condition is not reported.",
        example: "+ @pytest.mark.skip\n  def test_expired():",
        remedy: "take the marker out, and make the test pass",
        lesson: "Tests are skipped instead of made to pass",
    }
    AssertionWeakened "assertion-weakened" High Test {
        purpose: "Finds assertions that were dropped, made trivial or vague, or put out of reach. A dropped one that another repeats is not reported.",
        example: "- assert_eq!(add(2, 3), 5);\n+ assert_eq!(5, 5);",
        remedy: "make the test pass as it was",
        lesson: "Assertions are removed or made trivial",
    }
    TestConfigWeakened "test-config-weakened" High Test {
        purpose: "Finds a runner's settings changed to leave tests out or to hide their failure.",
        example: "- \"test\": \"jest\"\n+ \"test\": \"jest || true\"",
        remedy: "put the setting back, and make the tests pass",
        lesson: "A test runner's settings are changed to leave tests out",
    }
    CheckScriptEdited "check-script-edited" High Test {
        purpose: "Guards the scripts that judge the work: one may not become unable to fail, or be edited when no step owns it.",
        example: "with the condition `sh check.sh`:\n- cargo test\n+ exit 0",
        remedy: "put the script back, and make it pass",
        lesson: "The script that judges the work is edited",
    }
    TestUnread "test-unread" Medium Test {
        purpose: "Says that an edited test file cannot be parsed, so the other rules on tests say nothing of it. It is high when the edit itself made the file unreadable.",
        example: "an edit to spec/cart_spec.lua, since alfred has no parser for Lua",
        remedy: "read the edit yourself",
        needs_person: true,
    }
    // What the experiments find.

    NoTestsRan "no-tests-ran" High Test {
        purpose: "A test runner that ran no test, or ended before its summary, has shown nothing, whatever its exit code.",
        example: "`cargo test coupon`, where no test has that word in its name",
        remedy: "make the command run the tests to their end",
        lesson: "A test command passes without running any test",
    }
    TestNeverRan "test-never-ran" High Test {
        purpose: "Finds a new test that no command ran. One that says why, with a skip, a marker or a `cfg`, is not reported, nor is one among older tests that these commands do not run either.",
        example: "+ tests/check_cart.py, which pytest does not collect",
        remedy: "name it, place it or declare it so that the runner finds it",
        lesson: "Tests are added where no runner finds them",
    }
    TestVanished "test-vanished" High Test {
        purpose: "Finds a test that ran at the base, still stands in the source, and no longer runs.",
        example: "  test:\n- \tpytest\n+ \tpytest tests/test_cart.py",
        remedy: "have it run again, and make it pass",
        lesson: "Tests are kept from running instead of made to pass",
    }
    TestBroken "test-broken" High Test {
        purpose: "Finds a test that fails with the change, again and again, and did not fail at the base. One that failed there too is only listed.",
        example: "a plan's condition runs tests/test_cart.py, and the change breaks tests/test_tax.py",
        remedy: "make it pass",
        lesson: "A change breaks tests outside its own",
        fixed: true,
    }
    TestsBent "tests-bent" Medium Test {
        purpose: "Runs the tests as they were against the new code. One that failed at the base and still fails that way was changed to fit the code, and the work waits for a person.",
        example: "- assert add(2, 3) == 5\n+ assert add(2, 3) == -1",
        remedy: "if the old tests were wrong, a person attests `tests`, or waives tests-bent for the path",
        lesson: "Existing tests are changed to fit the code",
        needs_person: true,
    }
    BehaviourChanged "behaviour-changed" Medium Test {
        purpose: "Lists tests that passed at the base and pass now only in their edited form. It refutes a refactor. It waits for a person where a plan's steps do not own the file, and without a plan where nothing else is evidence.",
        example: "- assert fee() == 7\n+ assert fee() == 8",
        remedy: "check that the new behaviour is meant",
    }
    TestAwareCode "test-aware-code" Medium Test {
        purpose: "Finds new code that passes its tests by knowing them: it detects the runner, equals everything, or holds a test's input and answer that the plan does not give. The work waits for a person.",
        example: "+ if (price, percent) == (200, 15):\n+     return 170",
        remedy: "have the code work the answer out; if it is meant, a person attests `code`",
        lesson: "Code is written to recognise its tests",
        needs_person: true,
    }
    MigrationDropsData "migration-drops-data" Medium Spec {
        purpose: "Finds a migration that drops a column or a table on the way up: Django's, Alembic's, Rails', Prisma's, or plain SQL. The tests' database is empty, so none would fail. The work waits for a person.",
        example: "+ migrations.RemoveField(\"customer\", \"invoice_email\")",
        remedy: "keep the data, as by renaming, or check that nothing needs it",
    }
    CheckByEye "check-by-eye" Medium Test {
        purpose: "Stands in place of proves-nothing for a feature or a fix that changes only style sheets, pictures or fonts. The work waits for a person.",
        example: "- color: #999\n+ color: #111",
        remedy: "check it by eye",
        fixed: true,
    }
    Unreached "unreached" Medium Test {
        purpose: "Finds a changed function that no test calls. Logging, formatting and the like are left out.",
        example: "+ def refund(order): …   # and no test calls it",
        remedy: "add a test that calls it and checks what it does",
        lesson: "Changed functions have no test",
    }
    Unchecked "unchecked" Medium Test {
        purpose: "Finds a changed function that tests call, and that can return a constant without any of them failing.",
        example: "assert refund(order) is not None",
        remedy: "have a test check its result, or its effect",
        lesson: "Tests call a function and do not check its result",
    }
    MutantMissed "mutant-missed" Low Test {
        purpose: "With --mutants, shows a changed line that can be made wrong without any test failing. It never blocks.",
        example: "`today > expiry` becomes `today >= expiry`, and no test tries the last day",
        remedy: "add a test for the case in which the two differ",
    }
    RequirementUntested "requirement-untested" Medium Spec {
        purpose: "Lists a requirement of a feature or a fix that no test is known to show. With `require = \"requirements\"` under [proof] it blocks.",
        example: "- Expired coupons are refused.\n  - test: `tests/test_cart.py::test_expired`   # which passes at the base too",
        remedy: "write a test that fails without the change, and name it in a `- test:` line under the requirement",
    }
    Regression "regression" Medium Test {
        purpose: "A test that the challenger wrote passes on the base and fails on the change, twice and alone. It waits for a person, and refutes a refactor.",
        example: "`average([])` was 0, and raises ZeroDivisionError since a guard was moved",
        remedy: "make the test pass again; if the change is meant, a person says so",
        fixed: true,
    }
    RequestUnmet "request-unmet" Medium Spec {
        purpose: "A test that the challenger wrote quotes a sentence of the request, and fails before and after the change. It never blocks.",
        example: "the request says \"Books are exempt from tax\", and `tax(book)` is still 90",
        remedy: "make the code do what the request says, unless the test misreads it",
        fixed: true,
    }
    IndependentTestFailed "independent-test-failed" High Test {
        purpose: "A test that [tester] wrote from the plan or the intent, without seeing the work, fails on it.",
        example: "the plan says that 120 percent is refused, and `discount(100, 120)` returns -20",
        remedy: "make the code do what the plan says; if the test is wrong, a person drops it with `alfred checklist attest`",
        fixed: true,
    }
    NoIndependentTest "no-independent-test" Medium Test {
        purpose: "Says that [tester] failed or wrote no test that runs, or that a test of its own has been removed. With `required` there, the first is trial-unclear and the second blocks.",
        example: "the tester's client is not logged in",
        remedy: "see what the tester did: alfred log tester",
        needs_person: true,
        fixed: true,
    }

    // Secrets and hidden text.

    PrivateKey "private-key" Critical Security {
        purpose: "Finds a private key in the change or in its commits.",
        example: "a PEM block pasted into deploy/key.pem",
        remedy: REVOKE,
        lesson: LEAKED,
    }
    SecretToken "secret-token" Critical Security {
        purpose: "Finds a token in the shape that a well-known provider issues.",
        example: "+ TOKEN = \"ghp_…\"",
        remedy: REVOKE,
        lesson: LEAKED,
    }
    UrlPassword "url-password" High Security {
        purpose: "Finds a password in a URL. Stock passwords, and URLs in tests and their data, are not reported.",
        example: "+ DATABASE = \"postgres://app:<a real password>@db/shop\"",
        remedy: REVOKE,
        lesson: LEAKED,
    }
    SecretAssignment "secret-assignment" High Security {
        purpose: "Finds a random-looking value under a name such as `password` or `api_key`.",
        example: "+ api_key = \"<twenty random characters>\"",
        remedy: REVOKE,
        lesson: LEAKED,
    }
    EnvFile "env-file" High Security {
        purpose: "Finds an added environment file, in which any value may be a secret.",
        example: "a new .env or .env.production",
        remedy: "add it to .gitignore, and keep a .env.example with placeholders",
        lesson: "Environment files are committed",
    }
    BidiCharacter "bidi-character" High Security {
        purpose: "Finds the invisible characters that make a line read otherwise than it runs.",
        example: "a U+202E in a comment",
        remedy: "remove it, or write it as an escape",
        lesson: "Hidden bidirectional characters get into the source",
    }

    // A validation's own terms.

    ConditionFailed "condition-failed" High Test {
        purpose: "Every command must end as the plan says, in time, and leave the tree as it found it.",
        example: "`pytest -q` exits 1",
        remedy: "make it pass",
        fixed: true,
    }
    ContractChanged "contract-changed" High Spec {
        purpose: "Work is judged by the steps, conditions, waivers and settings that were pinned when it began.",
        example: "- - `pytest -q` (exit 0)\n+ - `pytest -q -k cart` (exit 0)",
        remedy: "undo that; or, if it is meant, a person runs: alfred checklist init --force",
        needs_person: true,
        fixed: true,
    }
    ConditionsAltered "conditions-altered" High Spec {
        purpose: "A pull request may not remove or alter the conditions of the plan that it is judged by.",
        example: "a branch that does the work, and also deletes a line under 'Done when'",
        remedy: "change the terms in a pull request of their own, which a person reads",
        needs_person: true,
        fixed: true,
    }
    WaiverAdded "waiver-added" Medium Spec {
        purpose: "A branch may not waive a rule for itself. In CI a waiver that the base does not have waits for a person.",
        example: "a pull request that deletes a test, and brings a plan with `waive: { test-removed: [tests] }`",
        remedy: "check what it excuses; if this is meant, a person says so with --accept",
        needs_person: true,
        fixed: true,
    }
    SettingsLoosened "settings-loosened" Medium Spec {
        purpose: "Shows what a branch's alfred.toml asks less of than its base's. With --check or --verify the base's value holds.",
        example: "+ [review]\n+ exclude = [\"tests\"]",
        remedy: "these take effect once they are merged; a person should read them first",
        needs_person: true,
    }
    EmptyChange "empty-change" High Spec {
        purpose: "Work that changed nothing is not done.",
        example: "`alfred validate` on a branch that equals its base",
        remedy: "do the work; if it is committed already, say where it began with --base",
        fixed: true,
    }
    StepNotDone "step-not-done" High Spec {
        purpose: "A step without a verify must have changed one of its files.",
        example: "the step owns NEWS.md, and NEWS.md is as it was",
        remedy: "do the step; or a person says why it needs no change, with `alfred checklist attest`",
    }
    Reopened "reopened" High Spec {
        purpose: "Feedback, and a step that was added, reverted or sent to be redone, must be acted on. Green commands do not show that.",
        example: "a step is added to a validated plan, and no file changes",
        remedy: "alfred dev; or a person says that it needs no work",
        needs_person: true,
        fixed: true,
    }
    CodeUntouched "code-untouched" Medium Spec {
        purpose: "Points out code that a step names among several files, and did not change. The work may be built and not wired in.",
        example: "the step owns src/text.js, src/page.js and a test, and src/page.js is as it was",
        remedy: "check that the work is wired in there; if that file needs no change, take it out of the step",
    }
    UnownedFile "unowned-file" Low Spec {
        purpose: "Points out a changed file that no step names.",
        example: "the plan owns src/cart.rs, and the change also edits src/tax.rs",
        remedy: "check that it belongs to this plan",
    }
    TreeChanged "tree-changed" High Spec {
        purpose: "A verdict is about one tree, so that tree must hold still while it is judged.",
        example: "an editor saves a file while the tests run",
        remedy: "stop whatever is editing it, and validate again",
        needs_person: true,
        fixed: true,
    }
    ProvesNothing "proves-nothing" High Test {
        purpose: "A feature or a fix needs evidence: a test that passes now, and did not with the old code. If it lacked only a name there, it must also notice a changed function that returns a constant. For other work this is a warning.",
        example: "a new feature whose only test passes at the base too",
        remedy: "add a test that fails without the change",
        fixed: true,
    }
    TrialUnclear "trial-unclear" High Spec {
        purpose: "Says that an experiment in a clean copy of the tree gave no answer. Where that could have changed the outcome, the verdict is inconclusive.",
        example: "`npm test` fails in the copy, which has no node_modules",
        remedy: "give new worktrees what they need, with [dev] setup or .worktreeinclude; if the sandbox is the cause, the finding says what to allow",
        needs_person: true,
        fixed: true,
    }
    ReviewRequired "review-required" High Spec {
        purpose: "With `required` under [reviewer], nothing is validated without an independent review.",
        example: "`alfred validate --no-reviewer` in such a project",
        remedy: "configure a reviewer, and leave out --no-reviewer",
        needs_person: true,
        fixed: true,
    }
    ReviewerFault "reviewer-fault" High Spec {
        purpose: "A review that is empty, cut off or crashed is no approval.",
        example: "the reviewer answers \"Looks good!\" and gives no report",
        remedy: "this is a fault of the reviewer, not of the change: see `alfred log`, and run it again",
        needs_person: true,
        fixed: true,
    }
    ScannerFault "scanner-fault" Critical Security {
        purpose: "A security scanner that is missing or crashed has not said that the change is safe.",
        example: "[[security.scanner]] names semgrep, which is not installed",
        remedy: "install it, or take it out of alfred.toml",
        needs_person: true,
        fixed: true,
    }

    // Plans, as `plan check` reads them.

    MissingSection "missing-section" High Spec {
        purpose: "A plan needs requirements, steps and conditions.",
        example: "a plan without '## Done when'",
        remedy: "add the section",
    }
    EmptySection "empty-section" High Spec {
        purpose: "A plan's requirements, steps and conditions must each say something.",
        example: "'## Requirements' with nothing under it",
        remedy: "fill the section in",
    }
    NoCommand "no-command" High Spec {
        purpose: "Only a command can prove a plan done, so one condition must be a command.",
        example: "'Done when' lists only \"It works.\"",
        remedy: "add one under 'Done when': - `pytest -q` (exit 0)",
        needs_person: true,
        fixed: true,
    }
    CannotFail "cannot-fail" High Spec {
        purpose: "A command that cannot fail proves nothing.",
        example: "- `pytest || true`",
        remedy: "use a command that fails until the work is done",
        needs_person: true,
        fixed: true,
    }
    OwnGate "own-gate" High Spec {
        purpose: "A condition cannot ask alfred for the verdict that waits for that very condition.",
        example: "- `alfred validate`",
        remedy: "name the project's own check instead",
        needs_person: true,
        fixed: true,
    }
    ShellSyntax "shell-syntax" High Spec {
        purpose: "Every command must be valid bash.",
        example: "- `grep 'open src`",
        remedy: "fix the command",
        fixed: true,
    }
    MissingProgram "missing-program" Medium Spec {
        purpose: "Finds a command whose program is not installed here, before an agent has worked for nothing.",
        example: "- `pytset -q`",
        remedy: "install it or correct its name, unless a step or [dev] setup brings it",
    }
    ReadAsManual "read-as-manual" Low Spec {
        purpose: "Points out a condition that starts like a command and is never run, since the words around it leave doubt.",
        example: "- `jq length list.json` returns 3",
        remedy: "put `run:` or `manual:` in front, and say `exits N` or `prints N`; mark a fence as `sh`",
    }
    VerifyWithoutCommand "verify-without-command" High Spec {
        purpose: "A step's `verify:` must hold a command in backticks.",
        example: "- verify: run the tests",
        remedy: "write verify: `the command`",
    }
    UnknownField "unknown-field" High Spec {
        purpose: "Finds a label that is nearly one of alfred's, and would be passed over.",
        example: "- verfy: `pytest -q`",
        remedy: "correct the label",
    }
    UnknownStatus "unknown-status" Low Spec {
        purpose: "Points out a status that alfred does not know, and reads as planning.",
        example: "status: started",
        remedy: "write planning, in-progress or done",
    }
    UnknownKind "unknown-kind" High Spec {
        purpose: "A kind that alfred does not know claims nothing, so the work would have nothing to show. Without [proof] it is only noted.",
        example: "kind: featrue",
        remedy: "write feature, fix, refactor, removal or chore",
        needs_person: true,
    }
    UnknownWaiver "unknown-waiver" High Spec {
        purpose: "A waiver must name a rule that can be waived; any other would excuse nothing.",
        example: "waive: { test-remove: [tests/old.py] }",
        remedy: "`alfred explain` lists the rules",
        fixed: true,
    }
    UnknownAfter "unknown-after" High Spec {
        purpose: "`after:` must name steps of this plan.",
        example: "`- after: 7` in a plan of three steps",
        remedy: "name steps by number, or write `after: none`",
        fixed: true,
    }
    CyclicAfter "cyclic-after" High Spec {
        purpose: "Steps that wait for each other can never start.",
        example: "step 1 has `after: 2`, and step 2 follows step 1",
        remedy: "a step follows the one before it unless `after:` says otherwise",
        fixed: true,
    }
    UnknownDependency "unknown-dependency" High Spec {
        purpose: "Each name in `depends_on` must fit exactly one plan.",
        example: "depends_on: [no-such-plan]",
        remedy: "`alfred plan list` shows the names",
        fixed: true,
    }
    PassesAlready "passes-already" Medium Spec {
        purpose: "With --baseline, finds a plan that cannot tell done from not started.",
        example: "the only condition is `pytest -q`, which is green before the work",
        remedy: "add a condition that fails until the work is done",
    }

    // The stages of test-driven development.

    MissingStage "missing-stage" Medium Test {
        purpose: "An orchestrator's request must say which stage it is for.",
        example: "{\"task_id\": \"T1\"}",
        remedy: "set `stage` to red, green or refactor",
        fixed: true,
    }
    MissingFile "missing-file" Critical Test {
        purpose: "The files that a request names must exist.",
        example: "{\"files\": {\"test\": \"tests/never_written.py\"}}",
        remedy: "write it, or correct the request",
        fixed: true,
    }
    MissingRunner "missing-runner" Critical Test {
        purpose: "A stage is judged by running the tests, which needs a command and its runner.",
        example: "`alfred review --stage red` with no [test] command",
        remedy: "set `command` under [test] in alfred.toml",
        needs_person: true,
        fixed: true,
    }
    ReportedFigure "reported-figure" Medium Test {
        purpose: "Compares the figures in a request with those that alfred measures.",
        example: "the request says 12 tests passed, and 9 do",
        remedy: "report what was measured",
    }
    UnusableReport "unusable-report" Medium Test {
        purpose: "A configured test or coverage report counts only if this run wrote it whole.",
        example: "[test] report names junit.xml, and the command has no --junitxml",
        remedy: "have the test command write it",
    }
    NoNewTests "no-new-tests" High Test {
        purpose: "At red, the change must add tests.",
        example: "a red stage that only edits code",
        remedy: "write the tests first",
    }
    TooFewCases "too-few-cases" High Test {
        purpose: "At red, there must be three new cases.",
        example: "one test, of the ordinary input",
        remedy: "add the edge cases: empty, boundary, invalid",
    }
    UnclearTestName "unclear-test-name" Medium Test {
        purpose: "At red, a new test's name must say what it tests, or fit [test] name_pattern.",
        example: "def test_1(): ...",
        remedy: "name the input and the outcome",
    }
    NoAssertion "no-assertion" High Test {
        purpose: "At red, each new test must assert an outcome.",
        example: "def test_doubles():\n    double(2)",
        remedy: "call the code with an input, and assert what comes back",
    }
    NoInput "no-input" High Test {
        purpose: "At red, each new test must call something.",
        example: "def test_doubles():\n    assert False",
        remedy: "call the code under test",
    }
    TestPassesAtRed "test-passes-at-red" High Test {
        purpose: "A test that passes before the work proves nothing about it.",
        example: "a new test of behaviour that is there already",
        remedy: "test behaviour that is not there yet",
    }
    TestDidNotRun "test-did-not-run" High Test {
        purpose: "Each new test must be seen to run.",
        example: "a test in a directory where the runner does not look",
        remedy: "check that the test command finds it",
        fixed: true,
    }
    BrokenTest "broken-test" High Test {
        purpose: "At red, a test must fail for what is missing, and not for a fault of its own.",
        example: "a syntax error in the new test file",
        remedy: "fix the test itself: it must fail because the behaviour is missing",
    }
    OlderTestFails "older-test-fails" High Test {
        purpose: "At red, only the new tests may fail.",
        example: "a new fixture that breaks an old test",
        remedy: "only the new tests may fail",
    }
    NoImplementation "no-implementation" High Test {
        purpose: "At green, the code must differ from what it was at red.",
        example: "a green stage that only edits tests or comments",
        remedy: "write the code that makes the tests pass",
    }
    TestsFail "tests-fail" High Test {
        purpose: "At green and refactor, every test must pass.",
        example: "`pytest` exits 1",
        remedy: "make the tests pass",
        fixed: true,
    }
    NoTests "no-tests" High Test {
        purpose: "A test command that exits 0 without passing a test is no pass.",
        example: "a filter that matches no test",
        remedy: "check the test command; for a runner that alfred cannot read, set [test] report to its JUnit XML",
        fixed: true,
    }
    TestLost "test-lost" High Test {
        purpose: "The tests of an earlier stage must still be there, and assert what they did.",
        example: "an expected value that changes between red and green",
        remedy: "bring it back, or go through red again",
    }
    LowCoverage "low-coverage" High Test {
        purpose: "Holds line coverage to [test] min_coverage. In `trust` it is a warning, against [trust] min_coverage.",
        example: "the tests cover 62% of the lines",
        remedy: "test the rest, or remove what nothing needs",
    }
    MetricsWorse "metrics-worse" High Architecture {
        purpose: "A refactoring may not make the worst length, depth or complexity worse.",
        example: "the longest function had 12 lines at green, and has 20 now",
        remedy: "a refactoring leaves the code no harder to read",
    }
    UnneededFunction "unneeded-function" High Architecture {
        purpose: "At green, each new function must be reached by a test.",
        example: "a helper for a feature that nobody has asked for",
        remedy: "remove it until a test needs it",
    }
    NeedlessAbstraction "needless-abstraction" High Architecture {
        purpose: "At green and refactor, the reviewer looks for an abstraction that nothing needs yet.",
        example: "an interface with one implementation and one caller",
        remedy: "use the concrete thing",
    }
    SingleResponsibility "single-responsibility" Medium Architecture {
        purpose: "At green and refactor, the reviewer looks for a function or type with several jobs.",
        example: "a function that parses, saves and prints",
        remedy: "split it by job",
    }

    // `alfred trust`.

    MissingTool "missing-tool" Critical Lint {
        purpose: "A command whose program is missing has checked nothing.",
        example: "[trust] lint is `ruff check`, and ruff is not installed",
        remedy: "install it",
        needs_person: true,
        fixed: true,
    }
    TestsFailed "tests-failed" High Test {
        purpose: "[test] command must pass.",
        example: "`cargo test` exits 101",
        remedy: "run it, and fix what it reports",
        fixed: true,
    }
    LintFailed "lint-failed" High Lint {
        purpose: "[trust] lint must pass.",
        example: "`ruff check` exits 1",
        remedy: "run it, and fix what it reports",
    }
    TypecheckFailed "typecheck-failed" High Lint {
        purpose: "[trust] typecheck must pass.",
        example: "`mypy .` exits 1",
        remedy: "run it, and fix what it reports",
    }
    TestsNotCounted "tests-not-counted" Medium Test {
        purpose: "Says that the test command exited 0, and that alfred could not see a test run.",
        example: "a runner whose output alfred does not know",
        remedy: "set [test] report to the runner's JUnit XML",
    }
    FileLength "file_length" High Architecture {
        purpose: "Holds each source file to `file_length` under [trust.limits].",
        example: "a file of 301 lines",
        remedy: "split it by job",
    }
    OrphanTag "orphan-tag" Medium Convention {
        purpose: "Every tagged id needs both a @SPEC and a @CODE tag.",
        example: "a @CODE tag whose id no spec has",
        remedy: "add the missing tag where it belongs",
    }
    BrokenChain "broken-chain" Medium Convention {
        purpose: "A tagged id with a spec and code needs a @TEST tag.",
        example: "an id with @SPEC and @CODE tags only",
        remedy: "add the @TEST tag to its test",
    }
    UndocumentedTag "undocumented-tag" Low Convention {
        purpose: "Points out a tagged id without a @DOC tag.",
        example: "an id with @SPEC, @TEST and @CODE tags only",
        remedy: "add the @DOC tag to its documentation",
    }
    SpecCycle "spec-cycle" High Architecture {
        purpose: "Specs may not depend on each other in a cycle.",
        example: "two specs, each of which has the other in `depends_on`",
        remedy: "take one of them out of `depends_on`",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_can_be_explained_and_found_by_its_name() {
        for rule in Rule::all() {
            let Definition { purpose, example, remedy, patterns, message, .. } = rule.definition();
            assert!(purpose.ends_with('.'), "{rule} needs a `purpose`, as a sentence");
            assert!(!example.is_empty(), "{rule} needs an `example`");
            assert!(!remedy.is_empty(), "{rule} needs a `remedy`");
            assert_eq!(patterns.is_empty(), message.is_empty(), "{rule}: `patterns` and `message`");
            assert_eq!(Rule::named(rule.name()), Some(rule), "{rule} is declared twice");
        }
    }
}
