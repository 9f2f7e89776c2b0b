//! A proof of a change to a submodule: each side has it as that side says.

use crate::support::*;

const TEST: &str = "import unittest\nfrom lib.rate import RATE\n\n\n\
    class Rate(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(RATE, 1)\n";
const TESTS_THE_CAP: &str = "printf '\\n    def test_cap(self):\\n        from lib import rate\\n        \
    self.assertEqual(rate.CAP, 9)\\n' >> test_rate.py";

/// Its submodule `lib` stands at `v1`, and each other tag is one commit on from there.
fn project() -> Project {
    let project = Project::new();
    project.sh("git init -q ~/lib; cd ~/lib; echo __pycache__ > .gitignore
        tag() { git add .; git commit -qm $1; git tag $1; git checkout -q v1; }
        echo 'RATE = 1' > rate.py; tag v1
        echo 'RATE = 22' > rate.py; tag wrong
        echo hello > README; tag harmless
        echo 'CAP = 9' >> rate.py; tag capped");
    project.sh("git submodule -q add ~/lib lib; git -C lib checkout -q v1");
    project.write("test_rate.py", TEST).write(".gitignore", "__pycache__\n").commit();
    project.config("[test]\ncommand = 'python3 -m unittest'");
    project
}

#[test]
#[ignore = "slow"]
fn a_submodule_is_tried_as_it_was_and_as_it_is() {
    let new_file = "echo 'CAP = 9' > lib/cap.py; echo 'from .cap import CAP' >> lib/rate.py";
    // One project, so that each proof takes the worktree as the last one has left it.
    let project = project();
    for (work, verdict) in [
        ("echo 'RATE = 333' > lib/rate.py".to_owned(), "refuted"),
        ("git -C lib checkout -q harmless; git commit -qam bump".into(), "unproved"),
        ("git -C lib checkout -q wrong; git commit -qam bump".into(), "refuted"),
        (format!("git -C lib checkout -q capped; {TESTS_THE_CAP}"), "proved"),
        ("git -C lib checkout -q wrong".into(), "refuted"),
        (format!("{new_file}; {TESTS_THE_CAP}"), "proved"),
        (format!("git -C lib checkout -q capped; {TESTS_THE_CAP}; git commit -qam cap"), "proved"),
        ("git rm -q lib; mkdir lib; echo 'RATE = 1' > lib/rate.py; git add -A".into(), "unproved"),
    ] {
        project.sh("git switch -qfC work main; git -C lib checkout -qf v1; git -C lib clean -qf");
        project.sh(&work);
        let state = "git status -s; cat lib/*.py";
        let (before, exit) = (project.sh(state), i32::from(verdict != "proved"));
        for flags in ["--quick", ""] {
            let report = project.json(&format!("prove --kind fix {flags}"), exit);
            assert_eq!(report["proof"]["verdict"], verdict, "{work} {flags}: {report:#}");
        }
        assert_eq!(project.sh(state), before);
    }
}

#[test]
#[ignore = "slow"]
fn a_merge_judges_the_submodule_that_is_committed() {
    let project = project();
    for (work, exit, says) in [
        ("git -C lib checkout -q wrong".to_owned(), 1, "test-broken"),
        ("git -C lib checkout -q harmless".into(), 1, "proves-nothing"),
        (format!("git -C lib checkout -q capped; {TESTS_THE_CAP}"), 0, "merged"),
    ] {
        project.sh(&format!("git switch -qfC work main; {work}; git commit -qam 'fix: bump'"));
        project.alfred("merge --local").exits(exit).says(says);
    }
}
