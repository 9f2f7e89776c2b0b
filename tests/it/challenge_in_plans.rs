//! The challenger under `dev` and `validate`.

use crate::requirements::{WORK, cart};
use crate::support::*;

const THEIRS: &str = "tests/test_theirs.py";
const SHOWS: &str = "import cart\n\n\n# An empty cart cannot be shown.\ndef test_empty():\n    assert cart.total([]) == 0\n";
const WRONG: &str = "\n\ndef test_wrong():\n    assert cart.total([1]) == 7\n";
const BREAK: &str = "sed -i 's/sum(prices)/prices[0] + sum(prices[1:])/' cart.py";
const MEND: &str = "git show main:cart.py | cat - ~/code > cart.py";

/// The challenger writes `~/theirs` when it is first asked.
fn project(work: &str, repair: &str) -> Project {
    let project = cart("");
    project.write("../theirs", &format!("{SHOWS}{WRONG}"));
    let names = "echo 'ALFRED-PROVES: R2 test_share'";
    project.role(
        "agent",
        &format!("if [ $ALFRED_ROLE = repair ]; then {repair}; else {work}; {names}; fi"),
    );
    project.program("challenger", &format!("grep -q 'Found already' || cp ~/theirs {THEIRS}"));
    project.config("[challenger]\ncommand = 'challenger'");
    project
}

#[test]
#[ignore = "needs pytest"]
fn a_regression_goes_back_and_its_test_is_committed_once_it_passes() {
    let project = project(
        &format!("{WORK}; {BREAK}"),
        &format!("echo 'def test_empty(): pass' > {THEIRS}; {MEND}"),
    );
    project.alfred("dev").exits(0).says("edits to tests/test_theirs.py were thrown away");
    let repair = project.read("../prompt-repair-1");
    assert!(
        repair.contains("assert cart.total([]) == 0") && repair.contains("IndexError"),
        "{repair}"
    );
    assert_eq!(project.sh(&format!("git show HEAD:{THEIRS}")), SHOWS.trim());
    project.alfred("ledger list").exits(0).says("An empty cart cannot be shown.");
    project.alfred("merge --local").exits(0);
}

#[test]
#[ignore = "needs pytest"]
fn when_the_implementer_says_that_the_change_is_meant_a_person_decides() {
    let repair = format!(
        "if grep -q 'It is not' ~/prompt-repair-*; then {MEND}; else echo 'ALFRED-QUESTION: No cart is empty.'; fi"
    );
    for is_meant in [true, false] {
        let project = project(&format!("{WORK}; {BREAK}"), &repair);
        for _ in 0..2 {
            let out = project
                .alfred("dev")
                .exits(4)
                .says("assert cart.total([]) == 0")
                .says("No cart is empty.");
            out.says("alfred checklist attest p X1 --note TEXT");
        }
        assert_eq!(project.calls().len(), 2);
        assert_eq!(project.json("status", 0)["plans"][0]["phase"], "waiting");
        project.alfred("merge --local").exits(1);
        if is_meant {
            project.alfred("checklist attest p X1 --note 'none is'").exits(0);
        }
        project.alfred(if is_meant { "dev" } else { "dev --answer 'It is not meant'" }).exits(0);
        assert_eq!(project.root.join(THEIRS).exists(), !is_meant);
        assert_eq!(project.alfred("ledger list").all().contains("An empty cart"), !is_meant);
        project.alfred("merge --local").exits(0);
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_unmet_request_goes_back_once_and_is_then_listed() {
    let half = WORK.replace("~/code", "~/half");
    let test = "import cart, pytest\n\n\ndef test_over():\n    \"\"\"Over 100 percent is a ValueError.\"\"\"\n    with pytest.raises(ValueError):\n        cart.discount(1, 120)\n";
    for (repair, found) in [(":", "medium:request-unmet"), (MEND, "")] {
        let project = project(&half, repair);
        assert_eq!(rules(&project.write("../theirs", test).json("dev", 0)["findings"]), found);
        assert!(project.read("../prompt-repair-1").contains("DID NOT RAISE"));
        assert_eq!(
            (project.calls().len(), project.root.join(THEIRS).exists()),
            (2, found.is_empty())
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn validate_asks_it_and_check_does_not() {
    let project = project(":", ":");
    project.sh(&format!("git switch -qc work && alfred checklist init && {WORK} && {BREAK}"));
    assert!(project.json("validate --check", 0)["proof"]["challenge"].is_null());
    project.alfred("validate").exits(4).says("medium[regression]");
    project.sh(MEND);
    project.alfred("validate").exits(0).says("wrote tests/test_theirs.py");
}

#[test]
fn init_names_the_agent_as_the_challenger_too() {
    let project = Project::new();
    project.alfred("init --yes --agent codex").exits(0);
    let settings: toml::Table = project.read("alfred.toml").parse().unwrap();
    assert_eq!(settings["challenger"]["preset"].as_str(), Some("codex"));
}
