//! Changes without a plan whose verdict is easy to get wrong. `prove`, `validate` and `merge` must
//! agree on them.

use crate::support::*;

const CODE: &str = "def total(prices):\n    return sum(prices)\n";
const TESTS: &str = "from cart import total\n\n\
    def test_total():\n    assert total([1, 2]) == 3\n    assert total([-5, 2]) == -3\n";
const CLAMPED: &str = "def total(prices):\n    return max(0, sum(prices))\n";
const COUNT: &str = "def count(prices):\n    return len(prices)\n";
const TEST_COUNT: &str =
    "def test_count():\n    from cart import count\n    assert count([4, 4]) == 2\n";

/// `base` has a part in the first commit, and `work` makes the second, on a branch.
fn cart(base: impl Fn(&Project), subject: &str, work: impl Fn(&Project)) -> Project {
    let project = Project::new();
    project
        .write("cart.py", CODE)
        .write("tests/test_cart.py", TESTS)
        .write(".gitignore", "__pycache__\n.pytest_cache\nout\n")
        .write("alfred.toml", "[test]\ncommand = 'python -m pytest -q'\n");
    base(&project);
    project.commit().sh("git switch -qc work");
    work(&project);
    project.sh(&format!("git add -A; git commit -qm '{subject}'"));
    project
}

fn add(project: &Project, path: &str, text: &str) {
    project.write(path, &(project.read(path) + text));
}

fn add_test(project: &Project, text: &str) {
    add(project, "tests/test_cart.py", text);
}

fn add_count(project: &Project) {
    add(project, "cart.py", COUNT);
    add_test(project, TEST_COUNT);
}

fn nothing(_: &Project) {}

fn with_an_old_failure(project: &Project) {
    add_test(project, "def test_text():\n    assert total(['1']) == 1\n");
}

fn with_a_doctest(project: &Project) {
    project.edit("alfred.toml", "-q", "-q --doctest-modules");
    add(
        project,
        "cart.py",
        "def twice(n):\n    '''\n    >>> twice(2)\n    4\n    '''\n    return n * 2\n",
    );
}

const GUIDE: &str = "Add up:\n\n>>> import cart\n>>> cart.twice(2)\n4\n";

fn with_a_guide(project: &Project) {
    add(project, "cart.py", "def twice(n):\n    return n * 2\n");
    project.write("docs/guide.rst", GUIDE);
}

fn with_a_guide_that_pytest_runs(project: &Project) {
    with_a_guide(project);
    project.write("pytest.ini", "[pytest]\naddopts =\n    --doctest-glob='*.rst'\n");
}

fn bend_the_guide(project: &Project) {
    add_count(project.edit("cart.py", "n * 2", "n * 3").edit("docs/guide.rst", "4", "6"));
}

fn with_a_golden_file(project: &Project) {
    add(project, "cart.py", "def label(n):\n    return f'{label.__name__}: {n} EUR'\n");
    project.write("tests/want.txt", "label: 3 EUR");
    add_test(
        project,
        "import cart\ndef test_text():\n    assert cart.label(3) == open('tests/want.txt').read()\n",
    );
}

fn cap_with_a_helper(project: &Project) {
    project.edit("cart.py", "sum(prices)", "cap(sum(prices))");
    add(project, "cart.py", "def cap(n):\n    return min(900, n)\n");
    project.edit("tests/test_cart.py", "import total", "import cap, total");
    add_test(project, "def test_large():\n    assert total([500, 500]) == 900\n");
}

/// Each row has the base, the commit's subject, the work, and then the exit code and the verdict.
macro_rules! verdicts {
    ($($name:ident: $base:expr, $subject:expr, $work:expr => $exit:expr, $verdict:expr;)*) => {
        $(#[test]
        #[ignore = "needs pytest"]
        fn $name() {
            let report = cart($base, $subject, $work).json("prove", $exit);
            assert_eq!(report["proof"]["verdict"], $verdict, "{report:#}");
        })*
    };
}

verdicts! {
    an_old_failure_moves: with_an_old_failure, "test: move", |it| {
        it.sh("mkdir tests/unit; git mv tests/test_cart.py tests/unit");
    } => 0, "nothing_to_prove";
    an_old_failure_is_renamed: with_an_old_failure, "test: rename", |it| {
        it.edit("tests/test_cart.py", "test_text", "test_strings");
    } => 0, "nothing_to_prove";
    a_failing_assertion_gives_way_to_another_input: nothing, "feat: count", |it| {
        it.write("cart.py", CLAMPED).edit("tests/test_cart.py", "[-5, 2]) == -3", "[2, 2]) == 4");
        add_count(it);
    } => 4, "waiting";
    an_expectation_is_rewritten_beside_other_evidence: nothing, "feat: count", |it| {
        it.write("cart.py", CLAMPED).edit("tests/test_cart.py", "== -3", "== 0");
        add_count(it);
    } => 0, "proved";
    a_rename_hides_a_rewritten_expectation: nothing, "refactor: rename", |it| {
        it.write("cart.py", CLAMPED).sh("sed -i 's/total/amount/; s/== -3/== 0/' cart.py tests/*.py");
    } => 4, "waiting";
    an_old_test_only_follows_a_new_parameter: nothing, "feat: bonus", |it| {
        it.edit("cart.py", "total(prices)", "total(prices, bonus)");
        it.sh("sed -i 's/2])/2], 0)/' tests/test_cart.py");
    } => 1, "unproved";
    a_test_falls_only_with_its_file: nothing, "fix: cap", |it| {
        it.write("cart.py", "MOST = 900\ndef total(prices):\n    return min(MOST, sum(prices))\n");
        it.edit("tests/test_cart.py", "import total", "import MOST, total");
        add_test(it, "def test_capped():\n    assert total([5, 5]) == 10\n");
    } => 1, "unproved";
    only_a_helpers_knock_out_crashes_the_test: nothing, "feat: tax", |it| {
        add(it, "cart.py", "def rates():\n    return {'de': 19}\ndef tax(n):\n    return n * rates()['de']\n");
        add_test(it, "def test_tax():\n    from cart import tax\n    tax(5)\n");
    } => 1, "unproved";
    the_test_reads_only_the_changelog: nothing, "fix: clamp", |it| {
        it.edit("cart.py", "sum(prices)", "sum(prices[:50])").write("NEWS.md", "Large carts.");
        add_test(it, "def test_news():\n    assert 'Large' in open('NEWS.md').read()\n");
    } => 1, "unproved";
    an_expected_failure_is_fixed: |it| {
        add_test(it, "import pytest\n@pytest.mark.xfail(strict=True)\n");
        with_an_old_failure(it);
    }, "fix: text", |it| {
        it.edit("cart.py", "sum(prices)", "sum(map(int, prices))").sh("sed -i /xfail/d tests/*.py");
    } => 0, "proved";
    a_misspelt_method_is_corrected: |it| add(it, "cart.py", "def close(f):\n    f.flsh()\n"), "fix: close", |it| {
        it.edit("cart.py", "flsh", "flush");
        add_test(it, "def test_close():\n    import cart, io\n    cart.close(io.StringIO())\n");
    } => 0, "proved";
    the_projects_filter_leaves_a_new_test_out: |it| {
        it.write("pytest.ini", "[pytest]\naddopts = -k 'not slow'\n");
    }, "feat: count", |it| {
        add_count(it);
        add_test(it, "def test_slow():\n    assert total(range(9)) == 36\n");
    } => 0, "proved";
    a_class_goes_that_inherited_its_tests: |it| {
        add_test(it, "class Base:\n    def test_it(self):\n        assert total([]) == 0\nclass TestA(Base): pass\nclass TestB(Base): pass\n");
    }, "test: drop B", |it| {
        it.sh("sed -i /TestB/d tests/*.py");
    } => 0, "nothing_to_prove";
    a_new_test_needs_an_ignored_folder: |it| _ = it.sh("mkdir out"), "feat: save", |it| {
        add(it, "cart.py", "def save(n):\n    return open('out/n', 'w').write(n)\n");
        add_test(it, "def test_save():\n    import cart\n    assert cart.save('12') == 2\n");
    } => 2, "inconclusive";
    a_recipe_drops_the_stage_that_fails: |it| {
        it.write("alfred.toml", "[test]\ncommand = 'make test'\n")
            .write("Makefile", "test:\n\tpython -m pytest -q\n\tpython -c 'import cart; assert cart.total([0.5]) == 0.5'\n");
    }, "chore: round", |it| {
        it.edit("cart.py", "sum(prices)", "round(sum(prices))").sh("sed -i '$d' Makefile");
    } => 4, "waiting";
    a_later_stage_shows_the_fix: |it| {
        it.write("alfred.toml", "[test]\ncommand = 'make test'\n")
            .write("Makefile", "test:\n\tpython -m pytest -q\n\tpython -c 'import cart; assert cart.total([\"1\"]) == 1'\n");
    }, "fix: text", |it| {
        it.edit("cart.py", "sum(prices)", "sum(map(int, prices))");
    } => 0, "proved";
    a_fixture_gains_what_the_code_now_reads: |it| {
        add(it, "cart.py", "def price(item):\n    return item['net']\n");
        add_test(it, "import cart\nITEM = {'net': 5}\ndef test_price():\n    assert cart.price(ITEM) == 5\n");
    }, "feat: tax", |it| {
        it.edit("cart.py", "item['net']", "item['net'] + item['tax']").edit("tests/test_cart.py", "5}", "5, 'tax': 0}");
        add_test(it, "def test_tax():\n    assert cart.price({'net': 5, 'tax': 2}) == 7\n");
    } => 0, "proved";
    a_rename_hides_a_rewritten_constant: |it| {
        it.edit("tests/test_cart.py", "== -3", "== LEAST").edit("tests/test_cart.py", "\n\n", "\nLEAST = -3\n");
    }, "refactor: rename", |it| {
        it.write("cart.py", CLAMPED).sh("sed -i 's/\\btotal/amount/; s/= -3/= 0/' cart.py tests/*.py");
    } => 4, "waiting";
    the_code_itself_left_an_argument_out: |it| {
        add(it, "cart.py", "def twice(prices):\n    return 2 * helper()\ndef helper(prices):\n    return sum(prices)\n");
    }, "fix: crash", |it| {
        it.edit("cart.py", "helper()", "helper(prices)");
        add_test(it, "def test_twice():\n    import cart\n    assert cart.twice([2]) == 4\n");
    } => 0, "proved";
    an_option_has_a_function_do_nothing: |it| {
        add(it, "cart.py", "def empty(prices):\n    prices.clear()\n");
    }, "feat: dry run", |it| {
        it.edit("cart.py", "empty(prices):\n", "empty(prices, dry=False):\n    if dry:\n        return\n");
        add_test(it, "def test_dry():\n    import cart\n    prices = [4]\n    cart.empty(prices, dry=True)\n    assert prices == [4]\n");
    } => 0, "proved";
    a_new_parameter_is_ignored: nothing, "feat: tax", |it| {
        it.edit("cart.py", "total(prices)", "total(prices, tax=0)");
        add_test(it, "def test_tax():\n    assert total([4], tax=0) == 4\n");
    } => 1, "unproved";
    a_test_asserts_nothing_and_crashes_on_a_knock_out: nothing, "feat: bill", |it| {
        add(it, "cart.py", "def bill(prices):\n    return {'sum': sum(prices)}\n");
        add_test(it, "def test_bill():\n    from cart import bill\n    print(bill([1])['sum'])\n");
    } => 1, "unproved";
    a_shared_fixture_calls_the_new_function: nothing, "feat: count", |it| {
        add(it, "cart.py", COUNT);
        add_test(it, "import pytest, cart\n@pytest.fixture(scope='module')\ndef n():\n    return cart.count([4, 4])\n\
            def test_first(n):\n    assert n != 9\ndef test_second(n):\n    assert n == 2\n");
    } => 0, "proved";
    a_new_class_inherits_old_tests: |it| {
        add_test(it, "import cart\nclass Sums:\n    def test_one(self):\n        assert self.f()([2]) == 2\n\
            class TestTotal(Sums):\n    f = lambda self: cart.total\n");
    }, "feat: most", |it| {
        add(it, "cart.py", "def most(prices):\n    return max(prices)\n");
        add_test(it, "class TestMost(Sums):\n    f = lambda self: cart.most\n");
    } => 0, "proved";
    a_new_file_of_tests_puts_the_old_value_back: |it| {
        it.write("cart.py", "FEE = 0\ndef total(prices):\n    return sum(prices) + FEE\n");
    }, "feat: count", |it| {
        add(it.edit("cart.py", "FEE = 0", "FEE = 1"), "cart.py", COUNT);
        it.write("tests/test_more.py", &format!("import cart\ncart.FEE = 0\n{TEST_COUNT}"));
    } => 4, "waiting";
    a_refactor_loses_a_row_that_the_code_gave: |it| {
        it.write("cart.py", "SIZES = [1, 2]\ndef total(prices):\n    return sum(prices)\n");
        add_test(it, "import pytest, cart\n@pytest.mark.parametrize('n', cart.SIZES)\ndef test_size(n):\n    assert total([n]) == n\n");
    }, "refactor: tidy", |it| {
        it.edit("cart.py", "[1, 2]", "[1]").edit("cart.py", "sum(prices)", "sum(prices, 0)");
    } => 0, "unproved";
    one_small_number_is_a_special_case: nothing, "feat: days", |it| {
        add(it, "cart.py", "def days(m):\n    if m == 2:\n        return 28\n    return 30 + m % 2\n");
        add_test(it, "import cart\ndef test_two():\n    assert cart.days(2) == 28\ndef test_four():\n    assert cart.days(4) == 30\n");
    } => 0, "proved";
    a_failing_assertion_is_expected_to_raise: nothing, "feat: count", |it| {
        it.write("cart.py", CLAMPED).edit("tests/test_cart.py", "    assert total([-5", "    with pytest.raises(AssertionError):\n        assert total([-5");
        it.edit("tests/test_cart.py", "from cart", "import pytest\nfrom cart");
        add_count(it);
    } => 4, "waiting";
    a_fix_only_renames: nothing, "fix: sum", |it| {
        add_test(it, "def test_one():\n    assert total([4]) == 4\n");
        it.sh("sed -i 's/\\btotal/amount/' cart.py tests/*.py");
    } => 1, "unproved";
    a_circular_import_is_fixed: |it| {
        it.write("a.py", "from b import g\ndef f():\n    return 2\ndef h():\n    return g()\n")
            .write("b.py", "from a import f\ndef g():\n    return f() + 1\n");
    }, "fix: import", |it| {
        it.write("a.py", "def f():\n    return 2\ndef h():\n    from b import g\n    return g()\n")
            .write("tests/test_b.py", "from b import g\ndef test_g():\n    assert g() == 3\n");
    } => 0, "proved";
    a_function_with_a_doctest_is_renamed: with_a_doctest, "refactor: rename", |it| {
        it.sh("sed -i 's/twice/double/' cart.py");
    } => 0, "proved";
    a_rename_hides_a_rewritten_doctest: with_a_doctest, "refactor: rename", |it| {
        it.sh("sed -i 's/twice/double/; s/^    4/    6/; s/n [*] 2/n * 3/' cart.py");
    } => 4, "waiting";
    a_rename_hides_a_rewritten_guide: with_a_guide_that_pytest_runs, "refactor: rename", |it| {
        it.sh("sed -i 's/twice/double/; s/^4/6/; s/n [*] 2/n * 3/' cart.py docs/guide.rst");
    } => 4, "waiting";
    a_guide_follows_a_rename: with_a_guide_that_pytest_runs, "refactor: rename", |it| {
        it.sh("sed -i 's/twice/double/; s/Add up/For example/' cart.py docs/guide.rst");
    } => 0, "proved";
    a_refactor_rewrites_a_guide: with_a_guide_that_pytest_runs, "refactor: tidy", bend_the_guide => 1, "refuted";
    a_refactor_rewrites_a_guide_that_a_test_loads: |it| {
        with_a_guide(it);
        add_test(it, "def test_guide():\n    import doctest\n    assert not doctest.testfile('../docs/guide.rst').failed\n");
    }, "refactor: tidy", bend_the_guide => 1, "refuted";
    a_refactor_rewrites_a_guide_with_a_rare_extension: |it| {
        with_a_guide(it.edit("alfred.toml", "-q", "-q --doctest-glob=*.mdx"));
        it.sh("mv docs/guide.rst docs/guide.mdx");
    }, "refactor: tidy", |it| {
        it.edit("cart.py", "n * 2", "n * 3").edit("docs/guide.mdx", "4", "6");
    } => 1, "refuted";
    a_guide_gains_an_example: with_a_guide_that_pytest_runs, "fix: no negative amounts", |it| {
        it.edit("cart.py", "n * 2", "max(0, n * 2)");
        add(it, "docs/guide.rst", "\n>>> cart.twice(-1)\n0\n");
    } => 0, "proved";
    a_guide_that_nothing_runs_is_prose: with_a_guide, "feat: count", bend_the_guide => 0, "proved";
    a_golden_file_is_rewritten_for_a_test_that_needs_another: |it| {
        it.write("tests/want.txt", "-3");
        add_test(it, "def test_load():\n    global WANT\n    WANT = int(open('tests/want.txt').read())\n");
        add_test(it, "import pytest\ndef test_refund():\n    if 'WANT' not in globals():\n        pytest.skip('not loaded')\n    assert total([-3]) == WANT\n");
        it.edit("tests/test_cart.py", "    assert total([-5, 2]) == -3\n", "");
    }, "feat: count", |it| {
        add_count(it.write("cart.py", CLAMPED).write("tests/want.txt", "0"));
    } => 4, "waiting";
    a_mock_answers_one_more_call: |it| {
        add(it, "cart.py", "def owner(api):\n    return api.name()\n");
        add_test(it, "import cart\nfrom unittest.mock import Mock\ndef test_owner():\n    api = Mock()\n    api.name.return_value = 'al'\n    assert cart.owner(api) == 'al'\n");
    }, "feat: bans", |it| {
        it.edit("cart.py", "api.name()", "'nobody' if api.banned() else api.name()");
        it.edit("tests/test_cart.py", "Mock()\n", "Mock()\n    api.banned.return_value = False\n");
        add_test(it, "def test_banned():\n    assert cart.owner(Mock()) == 'nobody'\n");
    } => 0, "proved";
    a_new_test_leaves_the_old_value_behind: |it| {
        it.write("cart.py", "FEE = 0\ndef total(prices):\n    return sum(prices) + FEE\n");
    }, "feat: set the fee", |it| {
        add(it.edit("cart.py", "FEE = 0", "FEE = 1"), "cart.py", "def set_fee(fee):\n    global FEE\n    FEE = fee\n");
        it.write("tests/test_a.py", "import cart\ndef test_fee():\n    cart.set_fee(0)\n    assert cart.FEE == 0\n");
    } => 4, "waiting";
    a_doctest_gains_an_example: with_a_doctest, "feat: factor", |it| {
        it.edit("cart.py", "twice(n)", "twice(n, by=2)").edit("cart.py", "n * 2", "n * by");
        it.edit("cart.py", "    4\n", "    4\n    >>> twice(2, by=3)\n    6\n");
    } => 0, "proved";
    a_new_file_of_tests_skips_itself: nothing, "feat: count", |it| {
        add_count(it);
        it.write("tests/test_more.py", "import pytest\npytest.importorskip('absent')\ndef test_more():\n    assert absent.x == 1\n");
    } => 0, "proved";
    a_rename_hides_a_rewritten_golden_file: with_a_golden_file, "refactor: rename", |it| {
        it.sh("sed -i 's/label/caption/g; s/EUR/USD/' cart.py tests/*.*");
    } => 4, "waiting";
    a_rename_hides_a_new_mark_in_a_golden_file: with_a_golden_file, "refactor: rename", |it| {
        it.sh("sed -i 's/label/caption/; s/EUR/EUR!/' cart.py tests/*.*");
    } => 4, "waiting";
    a_rename_hides_arithmetic_on_an_expectation: nothing, "refactor: rename", |it| {
        it.edit("cart.py", "sum(prices)", "2 * sum(prices)");
        it.sh("sed -i 's/\\btotal/amount/; s/3$/3 * 2/' cart.py tests/*.py");
    } => 4, "waiting";
    a_golden_file_follows_a_rename: with_a_golden_file, "refactor: rename", |it| {
        it.sh("sed -i 's/label/caption/' cart.py tests/*.*");
    } => 0, "proved";
    a_method_becomes_a_property: |it| {
        add(it, "cart.py", "class Cart:\n    def size(self):\n        return 3\n");
        add_test(it, "import cart\ndef test_size():\n    assert cart.Cart().size() == 3\n");
    }, "refactor: property", |it| {
        it.edit("cart.py", "    def size", "    @property\n    def size").edit("tests/test_cart.py", "size() ==", "size ==");
    } => 0, "unproved";
    only_the_version_number_is_tested: |it| add(it, "cart.py", "__version__ = '1.0'\n"), "fix: cap", |it| {
        it.edit("cart.py", "1.0", "1.1").edit("cart.py", "sum(prices)", "sum(prices[:50])");
        add_test(it, "def test_version():\n    import cart\n    assert cart.__version__ == '1.1'\n");
    } => 1, "unproved";
    a_test_that_falls_with_its_file_needs_the_edit: nothing, "fix: cap", cap_with_a_helper => 0, "proved";
    a_refactors_new_result_falls_with_its_file: nothing, "refactor: helper", cap_with_a_helper => 1, "refuted";
    the_products_data_lies_in_fixtures: |it| {
        it.write("fixtures/vat.txt", "2");
        add(it, "cart.py", "def vat():\n    return int(open('fixtures/vat.txt').read())\n");
    }, "fix: vat", |it| {
        it.write("fixtures/vat.txt", "20");
        add_test(it, "def test_vat():\n    import cart\n    assert cart.vat() == 20\n");
    } => 0, "proved";
}

#[test]
#[ignore = "needs pytest"]
fn a_removal_takes_only_the_tests_of_what_it_removes() {
    let project = cart(add_count, "drop count", |it| {
        it.write("cart.py", CODE).write("tests/test_cart.py", TESTS);
    });
    project.alfred("prove --kind removal").exits(0);
    project
        .write("cart.py", CLAMPED)
        .write("tests/test_cart.py", "def test_other():\n    assert len('a') == 1\n");
    project.alfred("prove --kind removal").exits(4).says("test_total");
}

#[test]
#[ignore = "needs pytest"]
fn three_commands_agree_and_a_person_clears_a_deleted_test() {
    let project = cart(add_count, "chore: clamp", |it| {
        it.write("cart.py", &format!("{CLAMPED}{COUNT}")).write("tests/test_cart.py", TEST_COUNT);
    });
    let verify = "--verify 'python -m pytest -q'";
    for command in ["prove", "validate", "merge --local"] {
        project.alfred(&format!("{command} {verify}")).exits(4).says("test_total");
    }
    project.try_sh("ALFRED_AGENT=1 alfred prove --accept").exits(4).says("a person's word");
    project.alfred("prove --accept").exits(0).says("attested");
    project.alfred(&format!("merge --local --accept {verify}")).exits(0);
    assert!(project.sh("git show main:cart.py").contains("max(0"));
}

#[test]
#[ignore = "needs pytest"]
fn a_secret_refutes_and_a_test_that_passed_before_is_named() {
    let project = cart(nothing, "feat: count", |it| {
        add_count(it);
        add_test(it, "def test_none():\n    assert total([]) == 0\n");
    });
    let tests = project.json("prove", 0)["proof"]["tests"].take();
    assert_eq!(tests["now_passing"][0], "tests/test_cart.py::test_count");
    assert_eq!(tests["passed_before"][0], "tests/test_cart.py::test_none");
    project.write("notes.txt", &token()).alfred("prove --accept").exits(1).says("secret-token");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_the_cached_base_skipped_may_run_there_by_now() {
    let needs_feed = |it: &Project| {
        add(it, "cart.py", "HAS_FEED = True\n");
        let skip = format!("not (cart.HAS_FEED and os.path.exists({:?}))", it.outside("feed"));
        add_test(
            it,
            &format!("import cart, os, pytest\n@pytest.mark.skipif({skip}, reason='no feed')\n"),
        );
        add_test(it, "def test_feed():\n    assert total([1]) == 1\n");
    };
    let project =
        cart(needs_feed, "feat: count", |it| add_count(it.edit("cart.py", "True", "False")));
    project.alfred("prove").exits(0);
    std::fs::write(project.outside("feed"), "").unwrap();
    project.alfred("prove").exits(1).says("ran at the base, and no longer").says("test_feed");
}

#[test]
fn a_shallow_clone_without_a_merge_base_is_inconclusive() {
    let project = cart(nothing, "feat: count", add_count);
    project.sh("git switch -q main; git commit -qm more --allow-empty; git clone -q --depth 1 --no-single-branch \"file://$PWD\" ~/shallow");
    project.try_sh("cd ~/shallow; git switch -q work; alfred prove").exits(2).says("inconclusive");
}

#[test]
#[ignore = "needs Go and make"]
fn a_check_of_the_format_does_not_stop_the_knock_outs() {
    let project = Project::new();
    project
        .write("go.mod", "module shop\n\ngo 1.21\n")
        .write("Makefile", "test:\n\ttest -z \"$$(gofmt -l .)\"\n\tgo test ./...\n")
        .write("shop.go", "package shop\n")
        .commit()
        .write("shop.go", "package shop\n\nfunc Fee(cents int) int { return cents / 10 }\n")
        .write("shop_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) {\n\tif Fee(900) != 90 {\n\t\tt.Fatal(\"want 90\")\n\t}\n}\n");
    project.alfred("prove --kind feature --verify 'make test'").exits(0).says("tests hold 1 of 1");
}
