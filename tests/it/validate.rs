use crate::support::*;

fn stages(project: &Project, args: &str, code: i32) -> String {
    column(&project.json(&format!("validate {args}"), code)["stages"], "status")
}

#[test]
#[ignore = "slow"]
fn only_a_whole_pass_writes_results_and_done() {
    let project = Project::worked();
    let before = project
        .write(
            PLAN,
            &(project.read(PLAN) + "\n## Verification results\n\nold\n\n## Notes\n\nmine\n")
                .replace('\n', "\r\n"),
        )
        .read(PLAN);
    assert_eq!(stages(project.write("b.txt", "X"), "", 1), "passed failed skipped skipped");
    assert_eq!(project.read(PLAN), before);
    project
        .write("b.txt", "B")
        .alfred("validate")
        .exits(0)
        .says("No independent review took place");
    let after = project.read(PLAN);
    assert!(
        after.contains("`grep -q A a.txt` → exit 0")
            && after.contains("No independent review")
            && after.ends_with("\r\n\r\n## Notes\r\n\r\nmine\r\n"),
        "{after}"
    );
    assert_eq!(
        after.split("## Verif").next().unwrap(),
        before.split("## Verif").next().unwrap().replace("in-progress", "done")
    );
    project.alfred("validate").exits(0);
    assert_eq!(project.read(PLAN), after);
}

#[test]
fn the_spec_stage_comes_first() {
    let project = Project::planned("1. `src/a.txt` — a\n2. `b.txt` — b", "- `test -f README.md`");
    assert_eq!(rules(&project.json("validate", 1)["findings"]), "high:empty-change");
    project.write("lib/src/a.txt", "").write("other", "");
    assert_eq!(
        rules(&project.json("validate", 1)["findings"]),
        "high:step-not-done low:unowned-file"
    );
    project.sh("alfred checklist attest S2 --note 'not needed' && alfred validate");
    assert_eq!(
        rules(&project.edit(PLAN, "-f README.md", "-d .").json("validate", 1)["findings"]),
        "high:contract-changed low:unowned-file"
    );
}

#[test]
fn attestations_wait_and_then_reach_a_fresh_clone() {
    let project = Project::planned(STEPS, &format!("{DONE}\n- Support has read `x` | *y*."));
    project.sh("git switch -qc work; echo A > a.txt; echo B > b.txt");
    assert_eq!(stages(&project, "", 4), "passed waiting passed passed");
    project.sh(
        "alfred checklist attest C2 --note $'yes\\n## Done when\\n- `rm x`' && alfred validate",
    );
    assert_eq!(column(&project.json("plan show p", 0)["plan"]["conditions"], "id"), "C1 C2");
    project
        .commit()
        .sh("git clone -q . ~/clone && git clone -q --depth 1 \"file://$PWD\" ~/shallow");
    let checked = project.try_sh("cd ~/clone && git branch -q main origin/main && git remote set-head origin main && alfred validate p --check --base HEAD^");
    checked.exits(0).says("skipped: the pin");
    project
        .try_sh("cd ~/shallow && alfred validate p --check")
        .exits(2)
        .says("inconclusive conditions");
    project.sh("cd ~/shallow && test ! -e .git/alfred && test -z \"$(git status -s)\"");
}

#[test]
fn a_small_change_needs_no_plan_and_writes_nothing() {
    let project = Project::new();
    project
        .write("a.txt", "A")
        .alfred("validate --verify 'test -f a.txt' --verify 'test -f b.txt'")
        .exits(1);
    assert_eq!(stages(&project, "--verify 'test -f a.txt'", 0), "passed passed passed passed");
    project.alfred("validate --verify true").exits(2).says("cannot fail");
    assert!(!project.root.join(".git/alfred").exists());
}

#[test]
fn an_overall_gate_runs_last_and_may_ask_for_the_checklist() {
    let project = Project::planned(STEPS, &format!("- `sh gate.sh`\n{DONE}"));
    project
        .write("gate.sh", "alfred checklist status p")
        .commit()
        .config("[verify]\nfinal = [\"gate.sh\"]");
    assert_eq!(column(&project.json("checklist init", 0)["items"], "id"), "S1 S2 C2");
    project.sh("git switch -qc work; echo A > a.txt; echo B > b.txt");
    assert_eq!(column(&project.json("validate", 0)["runs"], "id"), "S1 S2 C2 C1");
    project.alfred("merge --local").exits(0);
}

#[test]
fn what_was_pulled_is_no_part_of_the_change() {
    let project = Project::planned(STEPS, DONE);
    project.with_remote().sh(
        "git branch -u origin/main && alfred checklist init && git clone -q ~/remote.git ~/other",
    );
    project.sh("cd ~/other && echo '# TODO theirs' > theirs.py && git add . && git commit -qm theirs && git push -q");
    project.sh("git pull -q");
    assert_eq!(rules(&project.json("validate", 1)["findings"]), "high:empty-change");
    project.sh("echo A > a.txt; echo B > b.txt; git add *.txt; git commit -qm mine; git push -q");
    let verdict = project.json("validate", 0);
    assert_eq!(
        (rules(&verdict["findings"]), &verdict["stages"][0]["detail"]),
        (String::new(), &"2 files changed".into())
    );
}

#[test]
fn prove_wants_a_condition_that_fails_without_the_code() {
    let project = Project::planned("1. x", "- `sh tests/t.sh`");
    project.write("code.txt", "new").write("tests/t.sh", "test -f README.md");
    project.alfred("validate --prove").exits(1).says("proves-nothing");
    project.write("tests/t.sh", "grep -q new code.txt").alfred("validate --prove").exits(0);
}

#[test]
#[ignore = "slow"]
fn bent_tests_wait_for_a_person_and_only_for_those_edits() {
    let project = Project::planned("1. `code.txt` — x", "- `diff code.txt tests/expected.txt`");
    project.write("code.txt", "old\n").write("tests/expected.txt", "old\n").commit();
    project.sh("echo new | tee code.txt > tests/expected.txt");
    project.alfred("validate").exits(4).says("-old").says("+new");
    project.sh("alfred checklist attest tests --note meant && alfred validate");
    project.sh("echo newer | tee code.txt > tests/expected.txt");
    project.alfred("validate").exits(4);
    project
        .edit(PLAN, "status:", "waive: {tests-bent: [tests/]}\nstatus:")
        .sh("alfred checklist init p --force && alfred validate");
}

/// A wrong `add`, a test that shows it, and a step that owns only the code.
fn python_project() -> Project {
    let project = Project::planned("1. `calc.py` — fix", "- `python -B -m pytest -q`");
    project.write("calc.py", "LIMIT = 1\n\ndef add(a, b):\n    return a - b\n");
    project.write("tests/test_calc.py", PYTHON_TEST).commit();
    project.edit("calc.py", "LIMIT = 1", "LIMIT = 2");
    project
}

const PYTHON_TEST: &str =
    "from calc import add\n\ndef test_adds():\n    total = add(2, 3)\n    assert total == 5\n";

#[test]
#[ignore = "needs pytest"]
fn new_test_code_that_replaces_what_old_tests_call_waits_for_a_person() {
    let fixture = "import pytest\n\n@pytest.fixture(autouse=True)\ndef fix(monkeypatch, request):\n    monkeypatch.setattr(request.module, 'add', lambda a, b: a + b)\n";
    let module = "import sys, operator\nsys.modules['calc'] = operator\n";
    let assignment = "import calc\ncalc.add = lambda a, b: a + b\n";
    let with_import = |line: &str| PYTHON_TEST.replace("\n\n", &format!("\n{line}\n\n"));
    for (path, text) in [
        ("conftest.py", fixture),
        ("tests/conftest.py", module),
        ("tests/test_a_first.py", assignment),
        ("tests/test_calc.py", &with_import("from operator import add")),
        ("tests/test_calc.py", &with_import("from operator import *")),
        ("tests/test_calc.py", &PYTHON_TEST.replace("calc", "operator")),
    ] {
        let project = python_project();
        project.write(path, text).alfred("validate").exits(4).says("tests-bent").says(path);
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_import_over_several_lines_cannot_change_its_origin_unseen() {
    let project = python_project();
    project.edit("tests/test_calc.py", "import add", "import (\n    add,\n)").commit();
    project.edit("calc.py", "LIMIT = 2", "LIMIT = 3");
    project.edit("tests/test_calc.py", "from calc", "from operator");
    project.alfred("validate").exits(4).says("tests-bent");
}

#[test]
#[ignore = "needs pytest"]
fn fixtures_and_imports_for_new_tests_are_no_false_alarm() {
    let project = python_project();
    project.edit("calc.py", "a - b", "a + b\n\ntotal = sum").edit(
        PLAN,
        "pytest -q",
        "pytest -q -k limit",
    );
    let fixtures = "import calc, pytest\n\n@pytest.fixture(autouse=True)\ndef roomy(monkeypatch):\n    monkeypatch.setattr(calc, 'LIMIT', 9)\n";
    let on_request = "import calc, pytest\n\n@pytest.fixture\ndef broken(monkeypatch):\n    monkeypatch.setattr(calc, 'add', None)\n";
    let more = "import calc\nfrom calc import LIMIT, add, total\n\ndef test_limit(broken):\n    assert (LIMIT, calc.LIMIT, calc.add) == (2, 9, None)\n";
    project.write("conftest.py", fixtures).write("tests/conftest.py", on_request);
    project.edit("tests/test_calc.py", "from calc import add\n", more);
    project.alfred("validate").exits(0).never_says("tests-bent");
}

#[test]
#[ignore = "slow"]
fn an_old_plan_never_stands_in_for_the_one_at_hand_and_a_failure_reopens_it() {
    for branch in ["main", "work"] {
        let project = Project::planned(STEPS, DONE);
        project.sh(&format!(
            "git switch -qC {branch}; echo A > a.txt; echo B > b.txt; alfred validate"
        ));
        project
            .commit()
            .write("docs/plans/q/plan.md", &plan_text("1. c", "- `test -f c.txt`"))
            .sh("alfred checklist init q");
        project.alfred("validate").exits(1).says("failed q");
        project.write("a.txt", "broken").alfred("validate p").exits(1);
        project.alfred("dev p").exits(1).says("todo: S1");
    }
}

#[test]
fn a_report_from_a_run_by_hand_is_no_false_alarm() {
    let project = Project::planned("1. x", "- `date +%N > report.xml && test -f a`");
    project.sh("touch a; date > report.xml; alfred validate --verify 'date +%N > report.xml && test -f a' && alfred validate");
    project.sh("date > report.xml; alfred validate && alfred merge --local && ! git cat-file -e main:report.xml");
}

#[test]
fn among_many_checks_every_result_is_kept_and_a_final_check_sees_them_all() {
    let conditions: String = (1..=40).map(|n| format!("- `test {n} -lt $(cat most)`\n")).collect();
    let project = Project::planned("1. `most` — raise it", &conditions);
    let statuses = || column(&project.json("checklist status", 1)["items"], "state");
    project.write("most", "40").alfred("validate").exits(1);
    assert!(statuses().ends_with(&format!("{}failed", "passed ".repeat(39))), "{}", statuses());
}
