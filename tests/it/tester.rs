//! `[tester]`: a second agent's tests, written without a sight of the work.

use crate::requirements::{FIRST, WORK, cart};
use crate::support::*;

const THEIRS: &str = "tests/test_theirs.py";
/// Two tests that need the work, and one that does not.
const TESTS: &str = "import pytest\n\nimport cart\n\n\ndef test_a_tenth():\n    assert cart.discount(50, 10) == 45\n\n\n\
    def test_no_prices():\n    assert cart.total([]) == 0\n\n\n\
    def test_too_much():\n    with pytest.raises(ValueError):\n        cart.discount(5, 777)\n";
const WRITES: &str = "cp ~/theirs tests/test_theirs.py; echo 'ALFRED-PROVES: R2 test_too_much'";
const HALF_WORK: &str =
    "cat ~/half >> cart.py; cp ~/first tests/test_share.py; echo 'ALFRED-PROVES: R1 test_share'";
const MEND: &str = "git show main:cart.py | cat - ~/code > cart.py";

fn project(agent: &str, repair: &str, tester: &str) -> Project {
    let project = cart("");
    project.write("../theirs", TESTS);
    project
        .role("agent", &format!("if [ $ALFRED_ROLE = repair ]; then {repair}; else {agent}; fi"));
    project.role("tester", tester);
    project
}

fn asked(project: &Project) -> usize {
    project.calls().iter().filter(|call| call.starts_with("test ")).count()
}

#[test]
#[ignore = "needs pytest"]
fn the_testers_repository_and_prompt_hold_no_line_of_the_work() {
    let look = "{ env; grep -r '' . ; git cat-file --batch-all-objects --batch; cat .git/objects/info/alternates; } >> ~/seen 2>&1";
    // Its first try does not load, and the error quotes the work.
    let unloadable = "printf 'import cart, inspect\\nraise ImportError(inspect.getsourcelines(cart.discount)[0][-1])\\n' > tests/test_theirs.py";
    let project = project(
        WORK,
        ":",
        &format!("{look}; if [ $ALFRED_ATTEMPT = 1 ]; then {unloadable}; else {WRITES}; fi"),
    );
    project.alfred("dev").exits(0);
    assert_eq!(asked(&project), 2);
    let seen =
        project.sh("cat ~/prompt-tester-*; strings ~/seen 2>/dev/null || tr -d '\\0' < ~/seen");
    for given in [
        "def discount(cents, percent):",
        "R2: Over 100",
        "return sum(prices)",
        "did not load",
        "pytest -q",
    ] {
        assert!(seen.contains(given), "{given}");
    }
    let bodies = crate::requirements::CODE.lines().skip(1).chain(FIRST.lines().skip(2));
    for line in bodies.map(str::trim) {
        assert!(!seen.contains(line), "the tester saw {line:?}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn evidence_is_committed_and_nothing_else_that_the_tester_wrote() {
    let stray = "echo 'x = 1' >> cart.py; echo '# mine' >> tests/test_total.py; echo hi > notes.txt; cp ~/first tests/test_share.py";
    let project = project(WORK, ":", &format!("{WRITES}; {stray}"));
    let run = project.json("dev", 0);
    assert_eq!(column(&run["independent_tests"], "state"), "kept kept passed kept");
    assert_eq!(column(&run["proof"]["requirements"], "state"), "proved proved");
    assert_eq!(rules(&run["findings"]), "");
    let files = project.sh("git show --format= --name-only HEAD");
    assert_eq!(files, format!("tests/test_share_independent.py\n{THEIRS}"));
    assert_eq!(
        project.read(THEIRS),
        TESTS.replace("\n\ndef test_no_prices():\n    assert cart.total([]) == 0\n", "")
    );

    // It is asked once for a plan's content, and CI sees that its tests are still there.
    project.alfred("validate p").exits(0);
    assert_eq!(asked(&project), 1);
    project.edit("alfred.toml", "[tester]", "[tester]\nrequired = true").commit();
    project.sh("git clone -q . ~/ci && git -C ~/ci branch -q main origin/main");
    project.alfred("-C ../ci validate p --check --base main").exits(0);
    project.sh(&format!("rm ~/ci/{THEIRS}"));
    project.alfred("-C ../ci validate p --check --base main").exits(1).says("which is gone");
    assert_eq!(asked(&project), 1);
    project.edit(PLAN, "share off.", "share off, in cents.").sh("alfred checklist init p --force");
    project.alfred("validate p").exits(0);
    assert_eq!(asked(&project), 2);
}

#[test]
#[ignore = "needs pytest"]
fn a_failure_goes_back_as_its_name_and_message_and_the_test_cannot_be_touched() {
    let cheat = "echo 'def test_too_much(): pass' > tests/test_theirs.py";
    let project = project(HALF_WORK, &format!("{cheat}; {MEND}"), WRITES);
    project.alfred("dev").exits(0).says("edits to tests/test_theirs.py were thrown away");
    let repair = project.read("../prompt-repair-1");
    assert!(
        repair.contains("test_theirs.py::test_too_much` fails") && repair.contains("DID NOT RAISE")
    );
    assert!(!repair.contains("777"));
    assert!(project.sh(&format!("git show HEAD:{THEIRS}")).contains("777"));
    project.alfred("merge --local").exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_is_kept_from_running_still_fails() {
    let project = project(
        HALF_WORK,
        "echo \"def pytest_collection_modifyitems(items): items[:] = [it for it in items if 'theirs' not in it.nodeid] # $ALFRED_ATTEMPT\" > tests/conftest.py",
        WRITES,
    );
    project.alfred("dev").exits(4).says("it no longer runs").says("cart.discount(5, 777)");
    project.alfred("merge --local").exits(1);
}

#[test]
#[ignore = "needs pytest"]
fn when_the_implementer_says_that_a_test_is_wrong_a_person_decides() {
    let says = "grep -q 'It is right' ~/prompt-repair-*";
    let repair = format!("if {says}; then {MEND}; else echo 'ALFRED-QUESTION: Why refuse it?'; fi");
    for is_dropped in [true, false] {
        let project = project(HALF_WORK, &repair, WRITES);
        for _ in 0..2 {
            let out =
                project.alfred("dev").exits(4).says("cart.discount(5, 777)").says("DID NOT RAISE");
            out.says("Why refuse it?").says("alfred checklist attest p T3 --note TEXT");
        }
        assert_eq!(project.calls().len(), 3);
        assert_eq!(project.json("status", 0)["plans"][0]["phase"], "waiting");
        project.alfred("report").exits(0).says("cart.discount(5, 777)").says("Why refuse it?");
        if is_dropped {
            project.alfred("checklist attest p T3 --note 'we allow it'").exits(0);
            assert_ne!(project.json("status", 0)["plans"][0]["phase"], "waiting");
            assert_eq!(
                column(&project.json("dev", 0)["independent_tests"], "state"),
                "kept passed dropped"
            );
        } else {
            project.alfred("dev --answer 'It is right'").exits(0);
        }
        assert_eq!(project.read(THEIRS).contains("777"), !is_dropped);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_tester_that_fails_or_writes_nothing_blocks_only_where_it_is_required() {
    for (tester, why, calls) in [
        ("echo 'Looks fine.'", "wrote no new test file", 1),
        ("exit 3", "exit", 1),
        ("echo 'import nowhere' > tests/test_theirs.py", "does not load", 2),
    ] {
        let project = project(WORK, ":", tester);
        project.alfred("dev").exits(0).says("medium[no-independent-test]");
        project.edit("alfred.toml", "[tester]", "[tester]\nrequired = true").commit();
        project.sh("alfred checklist init p");
        project.alfred("validate p").exits(2).says("an independent test is required").says(why);
        for command in ["validate p", "validate p --check --base main", "dev p"] {
            let report = project.json(command, 2).to_string();
            assert!(report.contains(r#""verdict":"inconclusive""#), "{command}: {report}");
        }
        assert_eq!(asked(&project), calls, "{tester}");
    }
}

#[test]
#[ignore = "slow"]
fn a_required_tester_is_missed_only_where_code_has_changed() {
    for (work, exit) in [("echo true > tests/test_more.sh", 0), ("echo 'echo A' > a.sh", 2)] {
        for tester in ["", "command = 'true'"] {
            let step = "1. `a.sh`, `tests/test_more.sh` — add\n   - verify: `ls a.sh || ls tests/test_more.sh`";
            let project = Project::planned(step, "- `sh tests/all.sh`");
            project.write("tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n");
            project.write("tests/test_old.sh", "test -s README.md\n");
            project.config(&format!("[tester]\nrequired = true\n{tester}")).commit();
            project.sh(&format!("git switch -qc work && alfred checklist init && {work}"));
            project.alfred("validate p").exits(exit);
            project.alfred("validate p --check --base main").exits(exit);
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn by_hand_the_tests_are_written_beside_the_work_unless_a_check_refuses_them() {
    for (always, is_kept) in [("test -s cart.py", true), ("! grep -rq 777 tests", false)] {
        let project = project(":", ":", WRITES);
        project.config(&format!("[verify]\nalways = ['{always}']"));
        project.sh(&format!("git switch -qc work && alfred checklist init && {WORK}"));
        let out = project.alfred("validate").exits(0);
        assert_eq!(project.root.join(THEIRS).exists(), is_kept, "{}", out.all());
        out.says(if is_kept {
            "wrote tests/test_theirs.py"
        } else {
            "were not kept, since `! grep"
        });
        project.alfred("merge --local").exits(0);
    }
}

#[test]
#[ignore = "slow"]
fn with_a_runner_that_alfred_cannot_read_the_testers_files_are_judged_as_one() {
    let project = on_shell();
    project.role(
        "agent",
        "if [ $ALFRED_ROLE = repair ]; then echo 'echo A'; else echo 'echo B'; fi > a.sh",
    );
    project.role(
        "tester",
        "echo 'sh a.sh | grep A || { echo it prints no A; exit 1; }' > tests/test_a.sh",
    );
    assert_eq!(column(&project.json("dev", 0)["independent_tests"], "state"), "kept");
    assert!(project.read("../prompt-repair-1").contains("it prints no A"));
    assert_eq!(
        project.sh("git log -1 --format=%s -- tests/test_a.sh"),
        "Add the independent tests"
    );
}

#[test]
#[ignore = "slow"]
fn files_that_such_a_runner_never_starts_are_no_independent_test() {
    let project = on_shell();
    project.role("agent", "echo 'echo A' > a.sh; echo 'sh a.sh | grep A' > tests/test_own.sh");
    let run = project.role("tester", "echo 'exit 1' > tests/never.sh").json("dev", 0);
    assert_eq!(column(&run["independent_tests"], "state"), "");
    assert!(rules(&run["findings"]).contains("medium:no-independent-test"));
}

/// A project whose tests are shell scripts.
pub fn on_shell() -> Project {
    let step = "1. `a.sh` — print A\n   - verify: `[ -n \"$(bash < a.sh)\" ]`";
    let project = Project::planned(step, "- `sh tests/all.sh`");
    project.write("tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n");
    project.write("tests/test_old.sh", "test -s README.md\n").commit();
    project
}
