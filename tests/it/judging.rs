//! Ways in which wrong work could pass for done, or an unknown for a pass.

use serde_json::json;

use crate::support::*;

/// A wrong value in `lib/calc.txt`, and a test of the same name that wants the right one.
fn with_a_failing_test(step: &str, done: &str) -> Project {
    let project = Project::planned(step, done);
    project.write("lib/calc.txt", "wrong\n").write("test/lib/calc.txt", "right\n");
    project.write("check.sh", "cmp lib/calc.txt test/lib/calc.txt\n").commit();
    project
}

const BEND: &str = "git switch -qc work; echo still wrong | tee lib/calc.txt > test/lib/calc.txt";

#[test]
#[ignore = "slow"]
fn owning_code_is_not_owning_the_test_of_the_same_name() {
    for (owned, exit) in
        [("lib/calc.txt", 4), ("calc.txt", 4), ("lib/", 4), ("test/lib/calc.txt", 0)]
    {
        let project = with_a_failing_test(&format!("1. `{owned}` — fix"), "- `sh check.sh`");
        project.write("lib/calc.txt", "right\n").commit().sh(BEND);
        project.alfred("validate").exits(exit);
        assert_eq!(project.alfred("merge --local").code, exit.min(1), "{owned}");
    }
}

#[test]
fn owning_a_test_that_fails_is_no_leave_to_bend_it() {
    let project = with_a_failing_test("1. `test/lib/calc.txt` — fix", "- `sh check.sh`");
    project.sh(BEND);
    project.alfred("validate").exits(4).says("[tests-bent]");
}

#[test]
fn an_edited_test_is_not_the_work_of_a_step_that_owns_the_code() {
    let project = with_a_failing_test("1. `lib/calc.txt` — fix", "- `sh check.sh`");
    project.write("test/lib/calc.txt", "wrong\n").alfred("validate").exits(1).says("step-not-done");
}

#[test]
#[ignore = "slow"]
fn test_paths_put_more_files_on_the_test_side() {
    for (setting, exit) in [("", 0), ("paths = ['golden/']", 4)] {
        let project = Project::planned("1. `out.txt` — fix", "- `cmp out.txt golden/want.txt`");
        project.write("out.txt", "a").write("golden/want.txt", "b").commit();
        project.config(&format!("[test]\n{setting}")).sh("echo c | tee out.txt > golden/want.txt");
        project.alfred("validate").exits(exit);
    }
}

#[test]
#[ignore = "slow"]
fn a_binary_golden_file_is_tried_and_vouched_for_by_its_bytes() {
    let project = Project::planned("1. `out.bin` — fix", "- `cmp out.bin tests/want.bin`");
    project.write("out.bin", "\0a").write("tests/want.bin", "\0b").commit();
    project.write("out.bin", "\0c").write("tests/want.bin", "\0c").alfred("validate").exits(4);
    project.sh("alfred checklist attest tests --note meant && alfred validate");
    project.write("out.bin", "\0d").write("tests/want.bin", "\0d").alfred("validate").exits(4);
}

#[test]
fn a_test_that_only_an_overall_gate_runs_cannot_be_bent() {
    let project =
        with_a_failing_test("1. `lib/calc.txt` — fix", "- `test -s lib/calc.txt`\n- `sh check.sh`");
    project.config("[verify]\nfinal = ['check.sh']").sh(BEND);
    project.alfred("validate").exits(4).says("`sh check.sh` fails");
}

#[test]
fn an_overall_gate_that_asks_for_the_checklist_passes_in_the_trial() {
    let project = Project::planned("1. `a.txt` — write", "- `sh tests/a.sh`\n- `sh gate.sh`");
    project.write("tests/a.sh", "test -f a.txt\n").write("gate.sh", "alfred checklist status p\n");
    project
        .commit()
        .config("[verify]\nfinal = ['gate.sh']\n[review.rules]\ncheck-script-edited = 'warn'");
    project.write("a.txt", "A").write("tests/a.sh", "test -s a.txt\n");
    project.alfred("validate").exits(0).says("the old tests on the new code (C2): it passed");
}

#[test]
fn a_command_that_hangs_only_on_the_old_code_is_evidence() {
    let project = Project::planned("1. x", "- `until test -f done.txt; do sleep 1; done`");
    project.config("[verify]\ntimeout = '500ms'").write("done.txt", "");
    project.alfred("validate --prove").exits(0).says("the base: timed out").says("proved: 1 test");
}

/// A validated plan on the branch `work`, with a test at its base.
fn pull_request() -> Project {
    let project = Project::planned(STEPS, DONE);
    project.write("tests/test_a.py", "def test_a():\n    assert f() == 1\n").commit();
    project.sh("git switch -qc work; echo A > a.txt; echo B > b.txt; alfred validate");
    project.commit();
    project
}

fn in_ci(project: &Project, args: &str) -> Out {
    project.commit().try_sh(&format!(
        "git switch -q main; rm -rf ~/ci; git clone -q . ~/ci; git switch -q work
         cd ~/ci; git checkout -q origin/work; alfred validate --check {args}"
    ))
}

#[test]
#[ignore = "slow"]
fn in_ci_a_branch_cannot_loosen_its_own_rules() {
    for setting in [
        "review.exclude = ['tests']",
        "review.rules.test-removed = 'off'",
        "ledger.path = 'tests/test_a.py'",
        "git.base = 'work'",
        "git.base = 'nowhere'",
        "plans.dir = 'elsewhere'",
    ] {
        let project = pull_request();
        project.write("alfred.toml", setting).sh("git rm -q tests/test_a.py");
        for args in ["--changed", PLAN] {
            let out = in_ci(&project, args).exits(4);
            assert!(out.stdout.contains("test-removed"), "{setting}, {args}: {}", out.all());
        }
    }
}

#[test]
#[ignore = "slow"]
fn in_ci_what_a_branch_loosens_is_shown_and_what_it_tightens_holds() {
    let project = pull_request();
    project.write("alfred.toml", "review.exclude = ['tests']").write("a.py", "# TODO more\n");
    in_ci(&project, "--changed").exits(0).says("review.exclude = [\"tests\"], where [] holds");
    project.write("alfred.toml", "review.rules.stub = 'block'");
    in_ci(&project, "--changed").exits(1).says("high[stub]").never_says("settings-loosened");
}

#[test]
fn loosened_settings_are_shown_also_where_no_plan_is_touched() {
    let project = Project::new();
    project.write("alfred.toml", "security.allow = ['.']").sh("git switch -qc work");
    in_ci(&project, "--changed").exits(0).says("security.allow").says("nothing to validate");
    project.write("key.txt", &token()).alfred("validate --verify 'test -f key.txt'").exits(1);
}

#[test]
#[ignore = "slow"]
fn without_a_plan_the_script_that_judges_is_still_guarded() {
    for (script, exit, said) in [
        ("exit 0", 4, "now cannot fail"),
        ("test -f lib/calc.txt", 4, "with check.sh as at the base"),
    ] {
        let project = with_a_failing_test("1. x", "- `sh check.sh`");
        project
            .write("check.sh", script)
            .alfred("validate --verify 'sh check.sh'")
            .exits(exit)
            .says(said);
    }
    let project = with_a_failing_test("1. x", "- `sh check.sh`");
    project.write("lib/calc.txt", "right\n").edit("check.sh", "cmp", "diff");
    project.alfred("validate --verify 'sh check.sh'").exits(0);
    assert!(!project.root.join(".git/alfred").exists());
}

#[test]
fn without_a_plan_the_program_under_test_may_be_the_script() {
    let project = Project::new();
    project.write("app.sh", "test 1 = 2").commit().write("app.sh", "test 1 = 1");
    let findings = project.json("validate --verify 'sh app.sh'", 0)["findings"].take();
    assert_eq!(rules(&findings), "low:check-script-edited");
}

#[test]
fn without_a_plan_a_bent_test_and_a_rewritten_expectation_wait() {
    let project = with_a_failing_test("1. x", "- `sh check.sh`");
    project.sh(BEND);
    project.alfred("validate --verify 'sh check.sh'").exits(4).says("tests-bent");
    project.commit().sh("echo new | tee lib/calc.txt > test/lib/calc.txt");
    let findings =
        project.json("validate --verify 'sh check.sh' --base HEAD", 4)["findings"].take();
    assert_eq!(rules(&findings), "medium:behaviour-changed");
}

#[test]
fn a_record_that_cannot_be_read_is_not_an_empty_one() {
    for (kind, content) in [
        ("pins", r#"{"format": 2, "data": {}}"#),
        ("pins", "{"),
        ("validations", r#"{"format": 2, "data": []}"#),
    ] {
        let project = Project::worked();
        project
            .edit(PLAN, "in-progress", "done")
            .write(&format!(".git/alfred/{kind}/p.json"), content);
        for args in ["dev", "dev p", "dev --all", "validate", "merge --local"] {
            project.alfred(args).exits(2).says(&format!("{kind}/p.json"));
        }
    }
}

/// Makes each git command fail whose arguments fit a shell pattern.
fn break_git(project: &Project, pattern: &str) {
    project.sh("mv ~/bin/git ~/bin/real-git");
    let script = format!(
        "case \"$*\" in {pattern}) echo 'fatal: broken' >&2; exit 128;; esac\nexec real-git \"$@\""
    );
    project.program("git", &script);
}

#[test]
fn a_fork_point_that_cannot_be_found_does_not_satisfy_the_merge() {
    let project = Project::worked();
    project.write("unseen.txt", "x").sh("git add unseen.txt; git commit -qm unseen");
    project.sh("alfred validate --base HEAD");
    project.alfred("merge p --local").exits(1).says("not with this tree, contract and base");
    let main = project.sh("git rev-parse main");
    break_git(&project, "'merge-base HEAD '*");
    project.alfred("merge p --local").exits(2).says("broken");
    assert_eq!(project.sh("git rev-parse main"), main);
}

#[test]
fn a_search_that_fails_has_not_found_nothing() {
    let project = Project::planned("1. `calc.py` — fix", "- `test -s calc.py`");
    project.write("tests/test_calc.py", "def test_adds():\n    assert add(2, 3) == 5\n").commit();
    project.write("calc.py", "x = 1\n").write("conftest.py", "import calc\ncalc.add = sum\n");
    break_git(&project, "grep*");
    project.alfred("validate").exits(2).says("git grep failed");
}

#[test]
fn an_old_version_that_git_has_lost_is_an_error_and_no_empty_file() {
    let project = Project::new();
    project.write("tests/test_a.py", "def test_a():\n    assert f()\n").commit();
    project.sh("id=$(git rev-parse HEAD:tests/test_a.py); rm -f .git/objects/${id:0:2}/${id:2}");
    project.write("tests/test_a.py", "").alfred("review").exits(2).says("cannot read a blob");
}

#[test]
fn a_test_that_cannot_be_parsed_is_not_passed_in_silence() {
    let project = Project::planned("1. `spec/cart_spec.lua` — x", "- `test -s spec/cart_spec.lua`");
    project
        .write("spec/cart_spec.lua", "it 'adds' do\n  expect(add(2, 3)).to eq 5\nend\n")
        .commit();
    project.write("spec/cart_spec.lua", "it 'adds' do\nend\n");
    let verdict = project.json("validate", 0);
    assert_eq!(rules(&verdict["findings"]), "medium:test-unread");
    assert_eq!(verdict["skipped"], json!(["the rules on tests, in spec/cart_spec.lua"]));
    assert_eq!(verdict["stages"][2]["detail"], "built-in rules; 1 edited test file not read");
    assert!(project.read(PLAN).contains("Not checked: the rules on tests"));
    project.config("[review.rules]\ntest-unread = 'block'").alfred("review --base HEAD^").exits(1);
}

#[test]
fn making_a_test_file_unreadable_blocks() {
    let project = Project::new();
    project.write("test_a.py", "def test_a():\n    assert f()\n").commit();
    project.sh("printf '# coding: latin-1 \\xe9' > test_a.py");
    assert_eq!(rules(&project.json("review", 1)["feedback"]), "high:test-unread");
}

#[test]
fn a_count_is_what_a_command_prints() {
    let project =
        Project::planned("1. `f` — x", "- `grep -c OLD f` returns 0\n- `grep -c NEW f` returns 1");
    project.write("f", "OLD\n").commit();
    for (content, exit) in [("OLD\nNEW\n", 1), ("other\n", 1), ("NEW\nNEW\n", 1), ("NEW\n", 0)] {
        project.write("f", content).alfred("validate --check").exits(exit);
    }
    project.sh("rm f");
    assert_eq!(
        column(&project.json("validate --check", 1)["runs"], "outcome"),
        "violated violated"
    );
}

#[test]
fn a_misspelt_waiver_fails_the_plan() {
    let project = Project::planned(STEPS, DONE);
    project.edit(PLAN, "status:", "waive: {test-remove: [tests/]}\nstatus:");
    project.alfred("plan check").exits(1).says("did you mean 'test-removed'?").says("plan.md:3");
    project.alfred("dev").exits(2).says("waives nothing");
}

#[test]
fn json_gives_the_exit_code_of_the_command_itself() {
    let project = Project::planned("1. x", "- `grep -q OLD f` (exit 1)");
    project.write("f", "NEW").sh("alfred checklist init");
    for args in ["plan check --baseline", "checklist verify", "validate", "merge --local"] {
        let report = project.json(args, 0);
        let run = &report[if args.starts_with("plan") { "baseline" } else { "runs" }][0];
        let fields = ["command", "exit_code", "expected_exit", "outcome"].map(|field| &run[field]);
        assert_eq!(json!(fields), json!(["grep -q OLD f", 1, 1, "held"]), "{args}");
    }
    project.alfred("checklist status p").exits(0);
    project.sh("rm f");
    assert_eq!(project.json("checklist verify p", 1)["runs"][0]["exit_code"], 2);
    project.alfred("checklist status p").exits(1).says("failed");
}

#[test]
fn a_receipt_that_holds_the_exit_code_of_the_checklists_script_still_counts() {
    let project = Project::planned("1. x", "- `grep -q OLD README.md` (exit 1)");
    project.sh("alfred checklist init && alfred checklist verify");
    project.edit(
        ".git/alfred/receipts/p.json",
        r#""exit_code":1,"expected_exit":1"#,
        r#""exit_code":0"#,
    );
    project.alfred("checklist status").exits(0);
}

#[test]
fn a_merge_commit_adds_only_the_secrets_that_no_parent_had() {
    let project = Project::planned(STEPS, DONE);
    project.write("conf", "1\n2\n3\n4\n5\n").commit().sh("git branch work");
    project.edit("conf", "1\n", &format!("{}\n", token())).commit();
    project.sh("git switch -q work; echo A > a.txt; echo B > b.txt; echo 6 >> conf");
    project.commit().sh("git merge -q --no-edit main && alfred validate");
    project.write("conf", &(project.read("conf") + &token().replace('8', "9")));
    project.sh("git commit -qa --amend --no-edit; git checkout -q main conf; git commit -qm gone");
    project.alfred("validate").exits(1).says("would be pushed");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn memory_does_not_grow_with_the_size_of_a_change() {
    // A scanner runs after every built-in rule, so it sees the peak that they left.
    let scanner = r#"awk '/VmHWM/ { print $2 }' /proc/$PPID/status > ~/peak; echo '{"runs": []}'"#;
    let peak_with = |files: usize| {
        let project = Project::new();
        project.config(&format!("[[security.scanner]]\ncommand = '''{scanner}'''")).sh(&format!(
            "git switch -qc work; seq 500000 > ~/rows; git rm -q README.md
             for n in $(seq {files}); do (echo $n; cat ~/rows) > $n.csv; done"
        ));
        project.commit().alfred("validate --verify 'test -f 1.csv'").exits(0);
        project.read("../peak").trim().parse::<usize>().unwrap()
    };
    let (few, many) = (peak_with(2), peak_with(12));
    assert!(many < few + (12 << 10), "33 MB more of files took {few} KiB to {many} KiB");
}
