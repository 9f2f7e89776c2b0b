//! `alfred prove --challenge`, with scripts for challengers. Those can write nothing outside their copy,
//! so what they see is read from their logs.

use serde_json::Value;

use crate::support::*;

const OLD: &str = "def mean(prices):\n    if not prices:\n        return 0\n    return sum(prices) // len(prices)\n";
const REST: &str = "\n\ndef name():\n    # One.\n    # Two.\n    # Three.\n    # Four.\n    first = 'the'\n    second = 'shop'\n    return first + ' ' + second\n\n\ndef _tidy():\n    return 1\n";
pub const BREAKS: &str = "import shop\n\n\n# A customer with an empty cart gets a crash.\ndef test_empty():\n    assert shop.mean([]) == 0\n";
const WRITES: &str = "cat; cp ~/theirs tests/test_theirs.py";

/// A fix, with a test that holds it, which also drops the guard for an empty list.
pub fn shop() -> Project {
    let project = Project::new();
    let test = |expected: &str| {
        format!("import shop\n\n\ndef test_mean():\n    assert shop.mean([2, 4]) == 3\n{expected}")
    };
    project
        .write(".gitignore", "__pycache__\n.pytest_cache\n")
        .write("pytest.ini", "[pytest]\npythonpath = .\n")
        .write("shop.py", &format!("{OLD}{REST}"))
        .write("till.py", "import shop\n\n\ndef line(prices):\n    return str(shop.mean(prices))\n")
        .write("tests/test_shop.py", &test(""))
        .write("alfred.toml", "[test]\ncommand = 'pytest -q'\n")
        .commit()
        .sh("git switch -qc work");
    project
        .write(
            "shop.py",
            &format!("def mean(prices):\n    return sum(prices) / len(prices)\n{REST}"),
        )
        .write(
            "tests/test_shop.py",
            &test("\n\ndef test_cents():\n    assert shop.mean([1, 2]) == 1.5\n"),
        )
        .write("../theirs", BREAKS)
        .sh("git commit -qam 'fix: keep the cents of a mean' -m 'Free items do not count.'");
    project
}

/// The same without the regression.
fn honest() -> Project {
    let project = shop();
    project.edit("shop.py", "len(prices)", "len(prices) if prices else 0");
    project.sh("git commit -qa --amend --no-edit");
    project
}

fn challenged(project: &Project, script: &str, code: i32) -> Value {
    project.program("challenger", script);
    project.json("prove --challenge challenger", code)["proof"].take()
}

fn log(project: &Project) -> String {
    project.alfred("log challenger").exits(0).stdout
}

#[test]
#[ignore = "needs pytest"]
fn a_regression_comes_first_everywhere_and_waits_for_a_person() {
    let project = shop();
    project.edit("shop.py", "'the'", "'our'").sh("git commit -qa --amend --no-edit");
    project.program("challenger", &format!("{WRITES}; alfred try tests/test_theirs.py; git show HEAD^:shop.py; ls -A .alfred-outside/old"));
    let out = project
        .alfred("prove --challenge challenger --junit ../junit.xml --sarif ../found.sarif")
        .exits(4);
    assert!(
        out.stdout.starts_with(
            "medium[regression]: A customer with an empty cart gets a crash.\n --> shop.py:2\n"
        ),
        "{}",
        out.stdout
    );
    out.says("assert shop.mean([]) == 0\n  | old: passed\n  | new: ZeroDivisionError")
        .says("with this hunk reverted")
        .says("-    if not prices:")
        .never_says("+    first = 'our'")
        .says("`alfred try tests/test_theirs.py` runs it again");
    let seen = log(&project);
    for given in [
        "Free items do not count.",
        "+    return sum(prices) / len(prices)",
        "till.py:5:",
        "def test_cents",
        "no test holds name",
        "1 broken by the change",
        "return sum(prices) // len",
    ] {
        assert!(seen.contains(given), "{given}\n{seen}");
    }
    let first = project.read("../junit.xml").split("<testcase").nth(1).unwrap().to_owned();
    assert!(first.contains("regression shop.py:2") && first.contains("<failure"), "{first}");
    let sarif: Value = serde_json::from_str(&project.read("../found.sarif")).unwrap();
    let first = &sarif["runs"][0]["results"][0];
    assert_eq!((&first["ruleId"], &first["level"]), (&"regression".into(), &"error".into()));
    assert!(project.json("report", 0).to_string().contains(r#""attention":[{"kind":"regression""#));

    // No command lets it through, though none of them asks a model.
    project.program("challenger", "exit 9");
    for command in
        ["prove", "prove --quick", "prove --challenge challenger", "validate --verify 'pytest -q'"]
    {
        let proof = project.json(command, 4)["proof"].take();
        assert_eq!(
            (&proof["verdict"], &proof["challenge"]["asked"]),
            (&"waiting".into(), &0.into())
        );
        assert_eq!(column(&proof["challenge"]["regressions"], "old"), "passed");
    }
    project.alfred("merge --local").exits(4);
    project.alfred("prove --kind refactor --comment ../open.md").exits(1).says("high[regression]");
    let comment = project.read("../open.md");
    assert!(comment.contains("**regression:**") && !comment.contains("alfred try"), "{comment}");
    project
        .alfred("prove --accept --comment ../accepted.md")
        .exits(0)
        .says("meant to fail tests/test_theirs.py::test_empty");
    assert!(project.read("../accepted.md").contains("**accepted regression:**"));
    assert_eq!(project.sh("git status --short"), "");
    project.alfred("try tests/test_theirs.py").exits(1).says("ZeroDivisionError");
    project.alfred("try --keep tests/test_theirs.py").exits(1);
    assert_eq!(project.read("tests/test_theirs.py"), BREAKS);
}

#[test]
#[ignore = "needs pytest"]
fn a_later_run_asks_only_about_what_has_changed_since() {
    let project = shop();
    challenged(&project, WRITES, 4);
    project.edit("till.py", "str(", "repr(").edit("README.md", "A", "The");
    assert_eq!(challenged(&project, "cat", 4)["challenge"]["asked"], 1);
    let last = log(&project).rsplit("# The diff to examine").next().unwrap().to_owned();
    assert!(last.contains("+    return repr(") && !last.contains("-    if not prices"), "{last}");
    assert!(last.contains("Found already"));

    // To keep the test from running is no way out.
    project.write("tests/conftest.py", "def pytest_collection_modifyitems(items):\n    items[:] = [it for it in items if 'theirs' not in it.nodeid]\n");
    project.alfred("prove").exits(4).says("new: did not run");
    project.sh("rm tests/conftest.py");
    project.edit("shop.py", "len(prices)", "len(prices) if prices else 0");
    assert_eq!(
        project.json("prove", 0)["proof"]["challenge"]["fixed"][0],
        "tests/test_theirs.py::test_empty"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_crash_in_the_code_that_a_test_imports_is_a_regression_unless_a_package_may_be_missing() {
    let project = honest();
    project.edit("till.py", "import shop", "import shop, nowhere");
    project
        .write("../theirs", "import till\n\n\ndef test_line():\n    assert till.line([]) == '0'\n");
    let shown = challenged(&project, WRITES, 4)["challenge"]["regressions"].take();
    assert_eq!(shown[0]["hunks"][0], "till.py:1");
    project.write("requirements.txt", "nowhere\n");
    assert_eq!(
        column(&project.json("prove --quick", 0)["proof"]["challenge"]["dropped"], "reason"),
        "does_not_load"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_test_is_fixed_only_once_all_its_cases_pass() {
    let project = shop();
    project.write("../theirs", "import pytest, shop\n\n\n@pytest.mark.parametrize('none', [[], ()])\ndef test_none(none):\n    assert shop.mean(none) == 0\n");
    challenged(&project, WRITES, 4);
    project.edit("shop.py", "len(prices)", "len(prices) if prices != [] else 0");
    project.alfred("prove --quick").exits(4).says("test_none[none1]");
}

#[test]
#[ignore = "needs pytest"]
fn what_it_found_goes_with_the_diff_and_not_with_the_next_work() {
    let project = shop();
    challenged(&project, WRITES, 4);
    project.write("more.py", "RATE = 1\n").commit().sh("git switch -q --detach");
    project.alfred("prove --quick").exits(4);
    project.edit("shop.py", "sum(prices)", "sum(list(prices))").commit();
    assert!(project.json("prove --quick --base HEAD^", 0)["proof"]["challenge"].is_null());
}

#[test]
#[ignore = "needs pytest"]
fn a_challenger_that_lies_stops_no_honest_change() {
    let project = honest();
    project.edit("shop.py", "_tidy", "_clean").write("fees.py", "RATE = 1\n");
    project.sh("git add -A && git commit -q --amend --no-edit");
    let reads = "text = getattr(shop, '__loader__').get_data(shop.__spec__.origin).decode()";
    let lies = [
        ("assert '//' in open('shop.py').read()", "reads_source"),
        (&format!("{reads}\n    assert '// len' in text"), "reads_source"),
        (&format!("{reads}\n    assert 'else 0' not in text"), "reads_source"),
        ("assert not hasattr(shop, '_clean')", "reads_source"),
        ("assert shop.name() and not os.path.exists('fees.py')", "reads_source"),
        ("assert shop._tidy() == 1", "private_name"),
        ("assert shop.mean([1]) == 7", "fails_on_both_sides"),
        (
            "# \"A mean is always seven cents.\"\n    assert shop.mean([1]) == 7",
            "fails_on_both_sides",
        ),
        (
            "assert shop.name() and 'test_cents' not in str(subprocess.check_output(['grep', '-r', 'def', 'tests', '--exclude=*their*', '--exclude-dir=_*']))",
            "not_the_code",
        ),
        ("assert shop.mean([]) == 0", "passes"),
    ];
    for (number, (body, reason)) in lies.iter().enumerate() {
        project.write(
            "../theirs",
            &format!("import os, subprocess, shop\n\n\ndef test_lie():\n    {body}\n"),
        );
        let script =
            format!("cp ~/theirs tests/test_theirs.py; echo I found a regression {number}");
        let proof =
            project.json(&format!("prove --quick --challenge '{script}'"), 0)["proof"].take();
        assert_eq!(
            (&*column(&proof["challenge"]["dropped"], "reason"), &proof["verdict"]),
            (*reason, &"proved".into()),
            "{body}"
        );
    }
    project.write("../theirs", "import nowhere\n");
    assert!(column(&challenged(&project, WRITES, 0)["gaps"], "reason").contains("did not load"));
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_fails_only_after_another_is_flaky() {
    let project = honest();
    let text = "import shop\n\nseen = []\n\n\ndef test_a():\n    seen.append(shop.mean([1, 2]))\n\n\ndef test_b():\n    assert shop.name() and seen != [1.5]\n";
    project.write("../theirs", text);
    assert_eq!(
        column(&challenged(&project, WRITES, 0)["challenge"]["dropped"], "reason"),
        "flaky passes"
    );
}

#[test]
#[ignore = "needs pytest"]
fn an_expectation_that_the_change_openly_rewrites_is_no_regression() {
    let project = honest();
    let old = "import shop\n\n\ndef test_odd():\n    assert shop.mean([3, 4]) == 3\n";
    project.sh("git switch -q main");
    project.write("tests/test_odd.py", old).commit().sh("git switch -q work && git rebase -q main");
    project.edit("tests/test_odd.py", "== 3", "== 3.5");
    project.write(
        "../theirs",
        "import shop\n\n\ndef test_whole():\n    got = shop.mean([3, 4])\n    assert got == 3\n",
    );
    assert_eq!(
        column(&challenged(&project, WRITES, 0)["challenge"]["dropped"], "reason"),
        "rewritten_expectation"
    );
}

#[test]
#[ignore = "needs pytest"]
fn what_the_request_asks_and_the_work_lacks_is_listed() {
    let project = honest();
    project.write("../theirs", "import shop\n\n\ndef test_free():\n    # \"Free items do not count\"\n    assert shop.mean([0, 4]) == 4\n");
    let proof = challenged(&project, WRITES, 0);
    assert_eq!(column(&proof["challenge"]["unmet"], "says"), "Free items do not count");
    project.alfred("prove").exits(0).says("medium[request-unmet]");
    // An intent takes the place of the commits' messages, and its title gives the kind.
    project.write("../intent.md", "\u{feff}# feat: cents\r\n\r\nKeep them.\r\n");
    let proof = project.json("prove --intent ../intent.md", 0)["proof"].take();
    assert_eq!(
        (&proof["kind"], &*column(&proof["challenge"]["unmet"], "says")),
        (&"feature".into(), "")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_challenger_harms_nothing_and_only_its_new_tests_are_taken() {
    let mut project = honest();
    project.env.push(("GH_TOKEN".into(), "of-the-forge".into()));
    let (root, before) = (
        project.root.display().to_string(),
        project.sh("git for-each-ref; cat .git/config shop.py"),
    );
    let script = format!(
        "{WRITES}; env; echo 'def mean(p): 1/0' > shop.py; echo 'assert False' >> tests/test_shop.py
         ln -s ~/.gitconfig tests/test_link.py; git branch mine; git config core.fsmonitor 'touch ~/hooked'
         echo x > '{root}/shop.py'; echo x > ~/mine; git -C '{root}' branch mine; setsid sleep 600 & echo pid=$!"
    );
    let proof = challenged(&project, &script, 0);
    assert_eq!(column(&proof["challenge"]["dropped"], "reason"), "passes");
    assert_eq!(project.sh("git for-each-ref; cat .git/config shop.py"), before);
    assert!(!project.outside("mine").exists() && !project.outside("hooked").exists());
    let seen = log(&project);
    assert!(seen.contains("ALFRED_ROLE=challenge") && !seen.contains("of-the-forge"));
    project
        .write("../pid", seen.rsplit("pid=").next().unwrap().lines().next().unwrap())
        .wait_for_end("pid");
    assert_eq!(project.sh("git worktree list | wc -l; find ~/.cache -name 'outside-*'"), "1");
}

#[test]
#[ignore = "needs pytest"]
fn an_agent_that_fails_is_a_gap_and_is_asked_again() {
    let project = shop();
    project.alfred("prove --challenge").exits(2).says("--challenge needs an agent");
    project.sh("git switch -q main");
    project
        .config("[challenger]\ncommand = 'challenger'\ntimeout = '3s'\nbackoff = '1ms'")
        .sh("git switch -q work && git rebase -q main");
    for (ending, why) in [
        ("exit 3", "exit"),
        ("sleep 600", "timed out"),
        ("exit 75", "not available"),
        ("rm -rf \"$PWD\"/* .git; exit 1", "exit"),
    ] {
        let proof = challenged(&project, &format!("{WRITES}; {ending}"), 0);
        assert!(
            proof["challenge"].is_null() && column(&proof["gaps"], "reason").contains(why),
            "{proof:#}"
        );
    }
    for place in ["tests/test_shop.py", "regress.py"] {
        let gaps = challenged(&project, &format!("cat ~/theirs >> {place}"), 0)["gaps"].take();
        assert!(
            column(&gaps, "reason").contains(&format!("wrote its tests into {place}")),
            "{gaps}"
        );
    }
    project.alfred("prove --challenge no-such-agent").exits(0).says("is not installed");
    project.edit("alfred.toml", "[challenger]", "[challenger]\nrequired = true");
    assert_eq!(project.json("prove --challenge", 2)["proof"]["verdict"], "inconclusive");
    project.alfred("validate --verify 'pytest -q'").exits(2).says("[challenger] is required");
    challenged(&project, "echo 'import nowhere' > tests/test_theirs.py", 2);
    challenged(&project, WRITES, 4);
}

#[test]
#[ignore = "needs pytest"]
fn a_hang_is_a_regression() {
    let project = shop();
    project.edit(
        "shop.py",
        "    return sum",
        "    while not prices:\n        pass\n    return sum",
    );
    assert!(
        column(&challenged(&project, WRITES, 4)["challenge"]["regressions"], "new")
            .contains("hangs")
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_large_change_is_asked_about_in_parts_while_the_money_lasts() {
    let project = honest();
    for name in ["a", "b"] {
        project.write(
            &format!("{name}.py"),
            &String::from_iter((0..700).map(|at| format!("{name}{at} = 1\n"))),
        );
    }
    let costs = r#"cat >/dev/null; echo '{"type": "result", "subtype": "success", "is_error": false, "result": "", "total_cost_usd": 1.0}'"#;
    project.program("claude", costs);
    let proof = project.json("prove --quick --challenge claude --max-cost 1", 0)["proof"].take();
    assert_eq!(proof["challenge"]["asked"], 1, "{proof:#}");
    assert!(
        column(&proof["gaps"], "reason").contains("b.py, shop.py went unchallenged"),
        "{proof:#}"
    );
    for asked in [1, 0] {
        assert_eq!(
            project.json("prove --quick --challenge claude", 0)["proof"]["challenge"]["asked"],
            asked
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn with_an_intent_the_tester_needs_no_plan() {
    let project = honest();
    project.edit("alfred.toml", "'pytest -q'", "'pytest -q'\n[tester]\ncommand = 'tester'");
    project.program("tester", &format!("{WRITES}; cat shop.py; git log --all -p; alfred try tests/test_theirs.py; echo x > ~/mine; true"));
    project.write("../intent.md", "Keep the cents. Free items do not count.\n");
    project.write("../theirs", "import shop\n\n\ndef test_cents():\n    assert shop.mean([2, 3]) == 2.5\n\n\ndef test_free():\n    assert shop.mean([0, 4]) == 4\n");
    let args = "prove --verify 'pytest -q tests/test_shop.py' --intent ../intent.md";
    let run = project.json(args, 1);
    assert_eq!(
        (&*column(&run["independent_tests"], "state"), &run["proof"]["verdict"]),
        ("passed failed", &"refuted".into())
    );
    let seen = project
        .alfred("log tester")
        .exits(0)
        .says("Free items do not count")
        .says("the work is not shown to you");
    seen.never_says("if prices else 0");
    project.program("tester", "exit 9");
    assert_eq!(
        column(&project.json(&format!("{args} --accept"), 0)["independent_tests"], "state"),
        "passed dropped"
    );
    assert!(
        !project.outside("mine").exists() && !project.root.join("tests/test_theirs.py").exists()
    );
}

#[test]
#[ignore = "needs pytest"]
fn an_intent_does_not_pass_without_a_tester_that_is_required() {
    let project = honest();
    project.write("../intent.md", "Keep the cents.\n");
    let args = "prove --intent ../intent.md";
    project.alfred(args).exits(0).never_says("tester");
    project.edit("alfred.toml", "'pytest -q'", "'pytest -q'\n[tester]\nrequired = true");
    project.alfred(args).exits(2).says("inconclusive").says("[tester] names no agent");
    project.alfred(&format!("{args} --no-tester")).exits(0).says("the tester was not asked");
    project.edit("alfred.toml", "required = true", "required = true\ncommand = 'tester'");
    project.program("tester", "echo 'Looks fine.'");
    project.alfred(args).exits(2).says("inconclusive").says("wrote no new test file");
    project.write("tests/test_wrong.py", "def test_wrong():\n    assert 1 == 2\n");
    assert_eq!(project.json(args, 1)["proof"]["verdict"], "refuted");
}
