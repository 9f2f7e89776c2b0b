//! What counts as a test: those inside source files, snapshots, and files with a test's name.

use crate::support::*;

const CARGO: &str = "--verify 'cargo test --offline'";
const PYTEST: &str = "--verify 'python3 -m pytest -q --doctest-modules'";
const UNITTEST: &str = "--verify 'python3 -m unittest'";
const FEE: &str = "pub fn fee(cents: u32) -> u32 { cents / 10 }\n";
const BENT: &str = "[behaviour-changed]";

fn crate_with(library: &str) -> Project {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    project.write(".gitignore", "target\n").write("src/lib.rs", library);
    project.sh("cargo generate-lockfile --offline");
    project.commit();
    project
}

fn doctest(claim: &str) -> String {
    format!("/// ```\n/// assert_eq!({claim});\n/// ```\n")
}

#[test]
#[ignore = "slow"]
fn a_rust_doctest_is_evidence_and_cannot_be_bent() {
    let project = crate_with(&(doctest("shop::fee(900), 90") + FEE));
    project.edit("src/lib.rs", "/ 10", "/ 5").edit("src/lib.rs", ", 90", ", 180");
    project.alfred(&format!("prove --kind refactor {CARGO}")).exits(1).says(BENT);
    project.alfred(&format!("prove --kind fix {CARGO}")).exits(4).says("src/lib.rs - fee");
}

#[test]
#[ignore = "slow"]
fn the_doctests_of_new_rust_items_are_evidence() {
    let project = crate_with("pub struct Cart;\n");
    let method = doctest("shop::Cart.count(), 3") + "pub fn count(&self) -> u32 { 3 }";
    let function = doctest("shop::fee(900), 90") + FEE;
    project
        .write("src/lib.rs", &format!("pub struct Cart;\nimpl Cart {{\n{method}\n}}\n{function}"));
    let said = project.alfred(&format!("prove --kind feature {CARGO}")).exits(0);
    said.says("2 tests pass now").says("hold 2 of 2");
}

#[test]
#[ignore = "slow"]
fn a_readme_that_a_crate_includes_holds_doctests() {
    let project = crate_with(&format!("#![doc = include_str!(\"../README.md\")]\n{FEE}"));
    project.write("README.md", "```\nassert_eq!(shop::fee(900), 90);\n```\n").commit();
    project.edit("src/lib.rs", "/ 10", "/ 5").edit("README.md", ", 90", ", 180");
    project.alfred(&format!("prove --kind refactor {CARGO}")).exits(1).says(BENT);
}

#[test]
#[ignore = "slow"]
fn a_snapshot_beside_the_code_cannot_be_bent() {
    let test = "#[test]\nfn is_as_before() { assert_eq!(fee(900).to_string(), include_str!(\"snapshots/fee.snap\")); }\n";
    let project = crate_with(&format!("{FEE}{test}"));
    project.write("src/snapshots/fee.snap", "90").commit();
    project.edit("src/lib.rs", "/ 10", "/ 5").write("src/snapshots/fee.snap", "180");
    project.alfred(&format!("prove --kind refactor {CARGO}")).exits(1).says(BENT);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_doctest_is_evidence_and_cannot_be_bent() {
    let function = |name: &str, share: u32| {
        let doc = format!("'''\n    >>> {name}(900)\n    {}\n    '''", 900 / share);
        format!("def {name}(cents):\n    {doc}\n    return cents // {share}\n")
    };
    let project = Project::new();
    project.write(".gitignore", "__pycache__\n").write("shop.py", &function("fee", 10)).commit();
    project.write("shop.py", &function("fee", 5));
    project.alfred(&format!("prove --kind refactor {PYTEST}")).exits(1).says(BENT);
    project.write("shop.py", &(function("fee", 10) + &function("tax", 5)));
    project.alfred(&format!("prove --kind feature {PYTEST}")).exits(0).says("shop.tax");
    project.commit().write("shop.py", &function("fee", 10));
    project.alfred(&format!("prove --kind removal {PYTEST}")).exits(0);
}

#[test]
#[ignore = "needs vitest"]
fn an_in_source_test_of_vitest_is_evidence_and_cannot_be_bent() {
    let project = Project::new();
    project.sh(&format!(
        "mkdir node_modules; ln -s '{}/npm/node_modules/vitest' node_modules",
        tools().display()
    ));
    project.write(".gitignore", "node_modules\n").write("package.json", r#"{"type": "module"}"#);
    project.write("vitest.config.js", "export default { test: { includeSource: ['*.js'] } }");
    let tests = "const { it, expect } = import.meta.vitest\nit('is a share', () => { expect(fee(900)).toBe(90) })";
    let code = format!(
        "export const fee = (cents) => cents / 10\nif (import.meta.vitest) {{\n{tests}\n}}\n"
    );
    project.write("fee.js", &code).commit();
    project.edit("fee.js", "/ 10", "/ 5").edit("fee.js", "(90)", "(180)");
    project.alfred("prove --kind refactor --verify 'vitest run'").exits(1).says(BENT);
    project.alfred("prove --kind fix --accept --verify 'vitest run'").exits(0).says("hold 1 of 1");
}

#[test]
#[ignore = "needs Go"]
fn the_output_of_a_go_example_cannot_be_bent() {
    let project = Project::new();
    project.write("go.mod", "module shop\ngo 1.22\n");
    project.write("shop.go", "package shop\nfunc Fee() int { return 4 }\n");
    let example = "func ExampleFee() {\n\tfmt.Println(Fee())\n\t// Output: 4\n}\n";
    project.write("shop_test.go", &format!("package shop\nimport \"fmt\"\n{example}")).commit();
    project.edit("shop.go", "4", "5").edit("shop_test.go", "4", "5");
    project.alfred("prove --kind refactor").exits(1).says(BENT);
}

/// A fix in `code`, and a test for it.
fn with_a_fix_in(code: &str, settings: &str) -> Project {
    let module = code.trim_end_matches(".py").replace('/', ".");
    let test = format!(
        "import unittest, {module}\nclass T(unittest.TestCase):\n    def test_odd(self): self.assertEqual({module}.group(3), 7)\n"
    );
    let project = Project::new();
    project.write(".gitignore", "__pycache__\n").config(settings);
    project.write(code, "def group(user): return user\n").commit();
    project.edit(code, "return user", "return user + 4").write("test_groups.py", &test);
    project
}

#[test]
#[ignore = "needs Python"]
fn a_file_with_the_name_or_place_of_a_test_may_be_code() {
    let setting = "[test]\ncode = ['shop/test/']";
    for (code, settings, exit) in
        [("shop/ab_test.py", "", 0), ("shop/test/ab.py", "", 1), ("shop/test/ab.py", setting, 0)]
    {
        with_a_fix_in(code, settings).alfred(&format!("prove --kind fix {UNITTEST}")).exits(exit);
    }
}

#[test]
#[ignore = "needs Python"]
fn python_with_bare_carriage_returns_is_knocked_out() {
    let project = with_a_fix_in("groups.py", "");
    project.write("groups.py", "# Groups.\rdef group(user):\r    return user + 4\r");
    project.alfred(&format!("prove --kind fix {UNITTEST}")).exits(0).says("hold 1 of 1");
}

#[test]
fn a_test_stays_one_when_a_commit_empties_it() {
    let project = Project::new();
    project.write("fee_test.py", "def test_fee():\n    assert fee() == 1\n").commit();
    project.sh("git switch -qc work");
    project.write("fee_test.py", "FEE = 1\n").commit();
    project.alfred("review").says("test-removed");
    project.alfred("prove --verify 'test -s fee_test.py'").exits(4).says("test-removed");
}

#[test]
#[ignore = "slow"]
fn rust_is_knocked_out_whichever_lints_the_crate_forbids() {
    let project = crate_with("//! A shop.\n#![no_std]\n#![forbid(warnings)]\n");
    let listing = project.sh("rustc -W help");
    let rows = regex::Regex::new(r"(?m)^ *([a-z0-9-]+) +(?:allow|warn|deny) ").unwrap();
    let lints = rows
        .captures_iter(&listing)
        .map(|row| format!("{} = 'forbid'\n", row[1].replace('-', "_")));
    // Cargo reports each lint that only a nightly compiler has as unknown.
    let lints: String = lints
        .filter(|it| !it.starts_with("unknown_lints") && !it.starts_with("warnings"))
        .collect();
    assert!(lints.contains("unused_must_use"), "{listing}");
    let manifest = project.read("Cargo.toml");
    project
        .write("Cargo.toml", &format!("{manifest}[lints.rust]\nunknown_lints = 'allow'\n{lints}"))
        .commit();
    let library = project.read("src/lib.rs")
        + "/// A fee.\npub fn fee(cents: u32) -> u32 { cents / 10 }\n\
           /// Prices.\npub mod prices {\n    use super::*;\n\
           /// A price.\n    pub fn price(cents: u32) -> [u32; 1] { [fee(cents)] }\n}\n\
           /// ```\n/// assert_eq!(shop::prices::price(900), [90]);\n/// ```\npub const TESTED: () = ();\n";
    project.write("src/lib.rs", &library);
    let said =
        project.alfred("prove --kind feature --mutants --verify 'cargo test --offline --doc'");
    said.exits(0).says("hold 2 of 2").says("mutants: 1 caught");

    // Here no probe asks for a default value.
    project.commit().edit("src/lib.rs", "cents / 10", "cents * 10 / 100");
    project
        .alfred("prove --kind refactor --verify 'cargo test --offline --doc'")
        .says("hold 1 of 1");
}
