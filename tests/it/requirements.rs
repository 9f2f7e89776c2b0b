//! Each requirement and its test, and what the agents are told.

use serde_json::json;

use crate::support::*;

pub const CODE: &str = "def discount(cents, percent):\n    if percent > 100:\n        raise ValueError(percent)\n    return cents - cents * percent // 100\n";
pub const HALF: &str = "def discount(cents, percent):\n    return cents - cents * percent // 100\n";
pub const FIRST: &str =
    "import cart\n\ndef test_share():\n    assert cart.discount(2000, 15) == 1700\n";
const SECOND: &str = "import cart, pytest\n\ndef test_refused():\n    with pytest.raises(ValueError):\n        cart.discount(1, 120)\n";

/// A cart on pytest, with a plan of two requirements. Each text above is a file in the home directory.
pub fn cart(settings: &str) -> Project {
    let project = Project::new();
    let step = "1. Give discounts\n   - files: `cart.py`, `tests/`\n   - verify: `pytest -q`";
    let requirements = "- `discount` takes that share off.\n- Over 100 percent is a ValueError.";
    let plan = plan_text(step, "- `pytest -q`").replace("It works.", requirements);
    project
        .write(".gitignore", "__pycache__\n.pytest_cache\n")
        .write("pytest.ini", "[pytest]\npythonpath = .\n")
        .write("cart.py", "def total(prices):\n    return sum(prices)\n")
        .write(
            "tests/test_total.py",
            "import cart\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n",
        )
        .write(PLAN, &plan.replace("status:", "kind: feature\nstatus:"))
        .commit();
    for (name, text) in [("code", CODE), ("half", HALF), ("first", FIRST), ("second", SECOND)] {
        project.write(&format!("../{name}"), text);
    }
    project.config(&format!("[test]\ncommand = 'pytest -q'\n[proof]\n{settings}"));
    project
}

/// The work, with a test of the first requirement only.
pub const WORK: &str =
    "cat ~/code >> cart.py; cp ~/first tests/test_share.py; echo 'ALFRED-PROVES: R1 test_share'";

fn states(run: &serde_json::Value) -> String {
    column(&run["proof"]["requirements"], "state")
}

#[test]
fn plan_show_numbers_the_requirements() {
    let project = cart("");
    project.edit(PLAN, "share off.", "share off.\n  - test: `test_share`");
    project
        .alfred("plan show")
        .exits(0)
        .says("R1  `discount` takes that share off.\n      test: test_share\n  R2  Over 100");
    assert_eq!(column(&project.json("plan show", 0)["requirements"], "id"), "R1 R2");
}

#[test]
#[ignore = "needs pytest"]
fn an_untested_requirement_goes_back_once_and_is_then_listed() {
    let project = cart("");
    // The claim is false: that test passed before the work.
    project.role(
        "agent",
        &format!("[ $ALFRED_ROLE = repair ] || {{ {WORK}; }}; echo 'ALFRED-PROVES: R2 test_total'"),
    );
    let run = project.json("dev", 0);
    assert_eq!(states(&run), "proved untested");
    assert_eq!(column(&run["plans"][0]["steps"], "state"), "passed unchanged");
    assert_eq!(column(&run["plans"][0]["attention"], "kind"), "untested_requirement gap");
    assert!(project.read("../prompt-S1-1").contains("R2: Over 100 percent"));
    let repair = project.read("../prompt-repair-1");
    assert!(repair.contains("R2 has no test") && repair.contains("passes without the change too"));
    project.sh("git commit -q --allow-empty -m more && echo x > notes.md && git add notes.md && git commit -qm notes");
    project.alfred("dev p").exits(0).says("untested requirement: R2 has no test");
    assert_eq!(project.calls().len(), 2);
}

#[test]
#[ignore = "needs pytest"]
fn naming_a_test_is_repair_enough_and_ci_checks_the_tie_again() {
    let project = cart("require = 'requirements'");
    let script = format!(
        "if [ $ALFRED_ROLE = repair ]; then echo 'ALFRED-PROVES: R2 test_refused'; else {WORK}; cp ~/second tests/test_refused.py; fi"
    );
    project.role("agent", &script).role("reviewer", ACCEPT);
    assert_eq!(states(&project.json("dev", 0)), "proved proved");
    let spec = project.read("../prompt-spec-1");
    let shown = "R2: Over 100 percent is a ValueError.\nits tests: tests/test_refused.py::test_refused\ntests/test_refused.py:3\n    def test_refused():\n        with pytest";
    assert!(spec.contains(shown), "{spec}");
    assert!(project.read(PLAN).contains("← `tests/test_refused.py::test_refused`"));

    project.commit().sh("git clone -q . ~/ci && git -C ~/ci branch -q main origin/main");
    let check = "-C ../ci validate p --check --base main --no-reviewer";
    assert_eq!(states(&project.json(check, 0)), "proved proved");
    project.write("../ci/tests/test_refused.py", "def test_refused():\n    assert 1 + 1 == 2\n");
    assert_eq!(states(&project.json(check, 1)), "proved untested");
}

#[test]
#[ignore = "needs pytest"]
fn where_requirements_are_required_one_without_a_test_blocks_until_a_person_attests_it() {
    let project = cart("require = 'requirements'");
    project.role("agent", &format!("[ $ALFRED_ROLE = repair ] || {{ {WORK}; }}"));
    project.alfred("dev").exits(1).says("high[requirement-untested]: R2").says("attest p R2");
    project.alfred("merge --local").exits(1);
    project.alfred("checklist attest p R2 --note 'tried by hand'").exits(0);
    project.alfred("dev").exits(0);
    assert_eq!(project.calls().len(), 2);
    assert_eq!(
        column(&project.json("report", 0)["reports"][0]["requirements"], "state"),
        "proved attested"
    );
    // A requirement that is taken out of the plan is no way round.
    project.edit(PLAN, "\n- Over 100 percent is a ValueError.", "");
    project.alfred("validate p").exits(1).says("contract-changed");
}

#[test]
fn code_that_a_step_owns_and_left_untouched_is_pointed_out() {
    let step = "1. Wire it in\n   - files: `a.py`, `page.py`, `docs/a.md`, `tests/`\n   - verify: `test -s a.py`";
    let project = Project::planned(step, "- `test -s a.py`");
    let run = project.role("agent", "echo 'a = 1' > a.py").json("dev", 0);
    assert_eq!(rules(&run["findings"]), "medium:code-untouched");
    assert_eq!(run["findings"][0]["issue"], "S1 owns page.py, and left that as it was");
}

#[test]
fn an_implementer_reads_which_steps_are_finished_and_what_their_agents_noted() {
    let project = Project::with_agent(&format!("{HONEST}; echo \"Note of $ALFRED_STEP.\""));
    project.alfred("dev").exits(0);
    let (first, second) = (project.read("../prompt-S1-1"), project.read("../prompt-S2-1"));
    assert!(!first.contains("Steps that are finished") && !first.contains("core logic"));
    assert!(second.contains("write a\n    Note of S1.\n"), "{second}");
}

#[test]
#[ignore = "slow"]
fn a_reviewers_medium_findings_go_along_and_it_sees_its_last_round() {
    let finding = |severity, issue, lesson| json!({"severity": severity, "rule": "scripted", "file": "a.txt", "issue": issue, "lesson": lesson});
    let findings = [
        finding("high", "a.txt lacks its title", "Files need titles"),
        finding("medium", "A is terse", "Say more"),
    ];
    let report = json!({"verdict": "reject", "findings": findings});
    let project = Project::with_agent(&format!(
        "{HONEST}; [ $ALFRED_ROLE != repair ] || echo Title >> a.txt"
    ));
    project.role("reviewer", &format!("if [ $ALFRED_ROLE != review ] || grep -q Title a.txt; then {ACCEPT}; else echo '{report}'; fi"));
    project.alfred("dev").exits(0);
    let repair = project.read("../prompt-repair-1");
    assert!(
        repair.contains("lacks its title") && repair.contains("medium[scripted] a.txt: A is terse")
    );
    let last_round =
        |role: &str| project.read(&format!("../prompt-{role}-1")).contains("a.txt lacks its title");
    assert!(last_round("review") && !last_round("security"));
    project.alfred("ledger list").says("Files need titles").never_says("lacks its title");
}

#[test]
fn the_planner_gets_the_commands_a_prepared_worktree_and_a_way_to_ask() {
    let project = Project::new();
    project.write(".gitignore", "installed\n").write("../plan", &plan_text(STEPS, DONE)).commit();
    project.config("[test]\ncommand = 'make test'\n[trust]\nlint = 'make lint'\n[dev]\nsetup = 'touch installed'");
    let script = "cat > ~/prompt; test -e installed || exit 1\n\
        if grep -q 'A: In euros' ~/prompt; then cat ~/plan; else echo 'ALFRED-QUESTION: Which currency?'; fi";
    project.program("planner", script);
    project
        .alfred("plan new Prices --agent planner")
        .exits(4)
        .says("asks: Which currency?")
        .says("--answer");
    assert_eq!(project.sh("git status --porcelain"), "");
    project.alfred("plan new Prices --agent planner --answer 'In euros'").exits(0);
    let prompt = project.read("../prompt");
    for told in
        ["tests: make test\nlint: make lint", "Q: Which currency?", "must fail before that step"]
    {
        assert!(prompt.contains(told), "no {told:?} in:\n{prompt}");
    }
}
