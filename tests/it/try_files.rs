//! `alfred try`, and the challenger, under each runner. Every command names another file, or filters by name.

use crate::challenge::{BREAKS, shop};
use crate::support::*;

/// A project whose `mean` loses its guard for no numbers.
struct Sample<'a> {
    files: &'a [(&'a str, &'a str)],
    /// The first file holds this, and the change takes it out.
    guard: &'a str,
    /// One test that the change breaks and one that it does not, and the places to try that at.
    hunch: &'a str,
    places: &'a [&'a str],
}

impl Sample<'_> {
    #[track_caller]
    fn is_shown_under(&self, command: &str) {
        let project = Project::new();
        project
            .write(".gitignore", "__pycache__\nnode_modules\ntarget\nCargo.lock\nother/hunch*\n");
        self.files.iter().for_each(|(path, text)| _ = project.write(path, text));
        project
            .config(&format!("[test]\ncommand = '{command}'"))
            .commit()
            .sh("git switch -qc work");
        project.edit(self.files[0].0, self.guard, "").commit().write("../hunch", self.hunch);
        for place in self.places {
            let tried = project.write(place, self.hunch).json(&format!("try {place}"), 1);
            let mut outcomes =
                Vec::from_iter(column(&tried["tests"], "outcome").split(' ').map(String::from));
            outcomes.sort();
            assert_eq!(outcomes, ["broken", "passes"], "{command}, {place}: {tried:#}");
            project.sh(&format!("rm {place}"));
        }
        let writes = format!("mkdir -p $(dirname {0}); cp ~/hunch {0}", self.places[0]);
        let proof = project.json(&format!("prove --challenge '{writes}'"), 4)["proof"].take();
        let (shown, dropped) = (&proof["challenge"]["regressions"], &proof["challenge"]["dropped"]);
        assert_eq!(column(shown, "says"), "An empty cart crashes.", "{command}: {proof:#}");
        assert!(column(shown, "hunks").contains(self.files[0].0), "{shown}");
        assert_eq!(column(dropped, "reason"), "passes");
        assert_eq!(project.sh("git status --short"), "");
    }
}

const PYTHON: (&str, &str) = (
    "shop.py",
    "def mean(all):\n    if not all:\n        return 0\n    return sum(all) // len(all)\n",
);
const PYTHON_GUARD: &str = "    if not all:\n        return 0\n";
const UNITTEST: &str = "import unittest, shop\n\nclass Own(unittest.TestCase):\n    def test_own(self):\n        self.assertEqual(shop.mean([2]), 2)\n";
const UNITTEST_HUNCH: &str = "import unittest, shop\n\nclass Hunch(unittest.TestCase):\n    def test_none(self):\n        \"\"\"An empty cart crashes.\"\"\"\n        self.assertEqual(shop.mean([]), 0)\n\n    def test_two(self):\n        self.assertEqual(shop.mean([1, 3]), 2)\n";

#[test]
#[ignore = "needs pytest"]
fn under_pytest() {
    let settings = "[pytest]\npythonpath = .\ntestpaths = tests\naddopts = --ignore=tests/more\n";
    let sample = Sample {
        files: &[PYTHON, ("tests/test_own.py", UNITTEST), ("pytest.ini", settings)],
        guard: PYTHON_GUARD,
        hunch: "import pytest, shop\n\n# An empty cart crashes.\n@pytest.mark.parametrize('none', [[]])\ndef test_none(none):\n    assert shop.mean(none) == 0\n\ndef test_two():\n    assert shop.mean([1, 3]) == 2\n",
        places: &["tests/more/test_hunch.py", "hunch.py", "../hunch.py"],
    };
    sample.is_shown_under("pytest -q tests/test_own.py -k own");
}

#[test]
#[ignore = "slow"]
fn under_unittest() {
    let files = &[PYTHON, ("tests/test_own.py", UNITTEST), ("tests/__init__.py", "")];
    let places = &["tests/test_hunch.py", "other/hunch.py"];
    let sample = Sample { files, guard: PYTHON_GUARD, hunch: UNITTEST_HUNCH, places };
    sample.is_shown_under("python3 -m unittest tests.test_own");
    sample.is_shown_under("python3 -m unittest discover -p test_own.py -k own");
}

/// `import` is how a file of tests gets `test` and `assert`.
fn under_javascript(script: &str, import: &str, more: (&str, &str)) {
    let is_module = import.starts_with("import");
    let (kind, export, mean) = match is_module {
        true => ("module", "export const mean", "import { mean } from '../shop.js';"),
        false => ("commonjs", "exports.mean", "const { mean } = require('../shop.js');"),
    };
    let guard = "  if (all.length === 0) return 0;\n";
    let code = format!(
        "{export} = (all) => {{\n{guard}  return all.reduce((a, b) => a + b) / all.length;\n}};\n"
    );
    let test = |name: &str, call: &str| {
        format!("test('{name}', () => {{\n  assert.equal({call});\n}});\n")
    };
    let own = format!("{import}\n{mean}\n{}", test("own", "mean([2]), 2"));
    let hunch = format!(
        "{import}\n{mean}\n// An empty cart crashes.\n{}{}",
        test("none (at all)", "mean([]), 0"),
        test("two", "mean([1, 3]), 2")
    );
    let package = format!(r#"{{"type": "{kind}", "scripts": {{"test": "{script}"}}}}"#);
    let files =
        &[("shop.js", &*code), ("test/own.test.js", &own), ("package.json", &package), more];
    let places = &["test/hunch.test.js", "other/hunch.js"];
    Sample { files, guard, hunch: &hunch, places }.is_shown_under("npm test");
}

#[test]
#[ignore = "needs jest"]
fn under_jest() {
    let settings = ("jest.config.js", "module.exports = { roots: ['<rootDir>/test'] };\n");
    under_javascript("jest test/own -t own", "const assert = require('assert');", settings);
}

#[test]
#[ignore = "needs vitest"]
fn under_vitest() {
    let settings = (
        "vitest.config.js",
        "export default { test: { globals: true, include: ['test/*.test.js'] } };\n",
    );
    under_javascript("vitest run test/own -t own", "import assert from 'node:assert';", settings);
}

#[test]
#[ignore = "needs Node.js"]
fn under_node() {
    let import = "import assert from 'node:assert';\nimport { test } from 'node:test';";
    under_javascript(
        "node --test --test-name-pattern=own test/own.test.js",
        import,
        ("notes.md", ""),
    );
}

#[test]
#[ignore = "slow"]
fn under_cargo() {
    let guard = "    if all.is_empty() {\n        return 0;\n    }\n";
    let code = format!(
        "pub fn mean(all: &[usize]) -> usize {{\n{guard}    all.iter().sum::<usize>() / all.len()\n}}\n"
    );
    let files = &[
        ("src/lib.rs", &*code),
        ("Cargo.toml", "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n"),
        ("tests/own.rs", "#[test]\nfn own() {\n    assert_eq!(shop::mean(&[2]), 2);\n}\n"),
    ];
    let hunch = "/// An empty cart crashes.\n#[test]\nfn none() {\n    assert_eq!(shop::mean(&[]), 0);\n}\n\n#[test]\nfn two() {\n    assert_eq!(shop::mean(&[1, 3]), 2);\n}\n";
    let places = &["tests/hunch.rs", "other/hunch.rs", "../hunch.rs"];
    Sample { files, guard, hunch, places }.is_shown_under("cargo test --offline --test own own");
}

#[test]
#[ignore = "needs go"]
fn under_go() {
    let guard = "\tif len(all) == 0 {\n\t\treturn 0\n\t}\n";
    let code = format!(
        "package shop\n\nfunc Mean(all []int) int {{\n{guard}\treturn (all[0] + all[len(all)-1]) / 2\n}}\n"
    );
    let test = |name: &str, wrong: &str| {
        format!(
            "\nfunc Test{name}(t *testing.T) {{\n\tif {wrong} {{\n\t\tt.Fatal(\"wrong\")\n\t}}\n}}\n"
        )
    };
    let own = format!("package other\n\nimport \"testing\"\n{}", test("Own", "len(t.Name()) == 0"));
    let hunch = format!(
        "package shop\n\nimport \"testing\"\n\n// An empty cart crashes.{}{}",
        test("None", "Mean(nil) != 0"),
        test("Two", "Mean([]int{1, 3}) != 2")
    );
    let files = &[
        ("shop/shop.go", &*code),
        ("go.mod", "module m\n\ngo 1.20\n"),
        ("other/own_test.go", &own),
    ];
    let places = &["shop/hunch_test.go", "../hunch.go"];
    Sample { files, guard, hunch: &hunch, places }.is_shown_under("go test -run TestOwn ./other");
}

#[test]
#[ignore = "needs pytest"]
fn each_test_gets_both_results_and_the_exit_code_is_of_the_change() {
    let project = shop();
    let fixed = "def test_a():\n    import shop\n    assert shop.mean([1, 2]) == 1.5\n";
    for (text, code, says) in [
        (BREAKS, 1, "old: passed\n         new: ZeroDivisionError"),
        (fixed, 0, "1 test: 1 fixed by the change"),
        ("import nowhere\n", 2, "new: does not load: ModuleNotFoundError"),
        ("x = 1\n", 2, "the runner found no such test"),
    ] {
        project.write("test_hunch.py", text).alfred("try test_hunch.py").exits(code).says(says);
    }
    project.write("../a/test_h.py", BREAKS).write("../b/test_h.py", fixed);
    assert_eq!(
        column(&project.json("try ../a/test_h.py ../b/test_h.py", 1)["tests"], "outcome"),
        "broken fixed"
    );
    project.write("new.py", "RATE = 1\n").alfred("try new.py").exits(2).says("new.py is code");
    project.alfred("try none.py").exits(2).says("there is no file none.py");
    project.alfred("try shop.py").exits(2).says("shop.py is code");
}

#[test]
#[ignore = "needs pytest"]
fn the_files_run_in_the_sandbox_and_without_credentials() {
    let mut project = shop();
    let names = ["ANTHROPIC_API_KEY", "GH_TOKEN", "OPENAI_API_KEY"];
    project.env.extend(names.map(|name| (name.into(), "dummy".into())));
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, mine) = (server.local_addr().unwrap().port(), project.outside("mine"));
    let text = format!(
        "import os, socket\n\ndef test_keys():\n    assert not set({names:?}) & set(os.environ)\n\n\
         def test_server():\n    socket.create_connection(('127.0.0.1', {port}))\n\n\
         def test_write():\n    open({mine:?}, 'w')\n"
    );
    let tried = project.write("test_hunch.py", &text).json("try test_hunch.py", 1);
    assert_eq!(column(&tried["tests"], "outcome"), "passes fails fails");
    assert!(column(&tried["files"], "refused").contains(&format!("127.0.0.1:{port}")));
    assert!(!mine.exists());
}
