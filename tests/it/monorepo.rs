//! Several projects in one repository, and workspaces of several packages.

use crate::support::*;

/// `apps/api` and `web`, each with the standard plan under the same name, and a library of nobody's.
fn two_projects(agent: &str) -> Project {
    let project = Project::new();
    project.program("agent", agent).write("lib/shared.txt", "shared\n");
    for dir in ["apps/api", "web"] {
        project.write(&format!("{dir}/alfred.toml"), "[agent]\ncommand = 'agent'\n");
        project.write(&format!("{dir}/{PLAN}"), &plan_text(STEPS, DONE));
        project.write(&format!("{dir}/src/old.txt"), "old\n");
    }
    project.commit();
    project
}

#[test]
#[ignore = "slow"]
fn each_project_takes_its_own_plan_to_a_merge_while_the_other_is_being_edited() {
    for flags in ["", "--worktree", "--jobs 2"] {
        let project = two_projects(HONEST);
        project.sh("git config diff.relative true");
        project.write("web/src/old.txt", "half done\n").write("web/new.txt", "new\n");
        project.alfred(&format!("-C apps/api/src dev {flags}")).exits(0);
        project.write("web/src/old.txt", "more\n");
        project.alfred("-C apps/api status").says("validated").says("alfred merge p");
        project.alfred("-C web status").never_says("validated");
        project.alfred("-C apps/api merge --local").exits(0);
        assert_eq!(project.sh("git show main:apps/api/a.txt main:web/src/old.txt"), "A\nold");
        assert_eq!(project.sh("git status -s"), "M web/src/old.txt\n?? web/new.txt");

        project.commit().alfred(&format!("-C web dev {flags}")).exits(0);
        project.alfred("-C web merge --local").exits(0);
        assert_eq!(project.sh("git ls-files '*b.txt'"), "apps/api/b.txt\nweb/b.txt");
        project.alfred("status").says("No active plan");
    }
}

#[test]
#[ignore = "slow"]
fn two_projects_work_side_by_side_in_worktrees_and_never_on_one_branch() {
    let project = two_projects(HONEST);
    project.alfred("-C apps/api dev").exits(0).says("alfred/apps-api-p");
    project.alfred("-C web dev").exits(2).says("apps/api/p, a plan of another project");
    project.write("web/src/old.txt", "edited\n");
    project.alfred("-C web merge --local --verify true").exits(2).says("another project");
    project.sh("git restore web");
    project.alfred("-C web dev --worktree").exits(0);
    project.alfred("-C apps/api clean").exits(0);
    project.alfred("-C apps/api merge --local").exits(0);
    project.alfred("-C web merge --local").exits(0);
    assert_eq!(project.sh("cat web/a.txt apps/api/a.txt"), "A\nA");
}

#[test]
#[ignore = "slow"]
fn what_an_agent_edits_outside_its_project_is_committed_and_judged() {
    let edits = "echo more >> ../../lib/shared.txt; echo more >> ../../web/src/old.txt";
    let project = two_projects(&format!("{HONEST}; {edits}"));
    let run = project.json("-C apps/api dev", 0);
    assert_eq!(
        run["plans"][0]["steps"][0]["outside"],
        serde_json::json!(["../../lib/shared.txt", "../../web/src/old.txt"])
    );
    project
        .alfred("-C apps/api merge --local")
        .exits(0)
        .says("../../web/, which another alfred.toml");
    assert_eq!(project.sh("git show main:lib/shared.txt | wc -l"), "3");

    let project = two_projects(&format!("{HONEST}; echo {} > ../../web/key", token()));
    project.alfred("-C apps/api dev").exits(1).says("../../web/key");
}

#[test]
fn one_project_neither_reviews_nor_cleans_away_what_is_the_others() {
    let project = two_projects("echo wrong > a.txt");
    project.write("alfred.toml", "").commit();
    project.alfred("-C web dev").exits(1).says("refs/alfred/saved/web+p/");
    project.sh("alfred clean --saved && alfred -C apps/api clean --saved");
    assert_ne!(project.sh("git for-each-ref refs/alfred/saved"), "");
    project.sh("alfred -C web clean --saved");
    assert_eq!(project.sh("git for-each-ref refs/alfred/saved"), "");

    project.write("web/key.py", &format!("KEY = '{}'\n", token())).sh("git add web/key.py");
    project.alfred("-C apps/api review").exits(0).says("not reviewed: the changes in ../../web/");
    project.alfred("review").exits(0);
    assert_eq!(
        project.json("-C web review --sarif ../../r.sarif", 1)["feedback"][0]["file"],
        "key.py"
    );
    assert!(project.read("../r.sarif").contains("\"web/key.py\""));

    // A project that the change itself makes is no place to hide.
    project.sh("git mv web/key.py lib/ && touch lib/alfred.toml && git add lib");
    project.alfred("review").exits(1).says("lib/key.py");
}

#[test]
fn a_new_project_is_made_proved_and_merged_on_a_branch() {
    let project = Project::new();
    project.hook("pre-commit", "test -f README.md && touch ~/hooked").sh("git switch -qc work");
    project.write("svc/calc.sh", "echo $(($1 * 2))\n");
    project.write("svc/tests/test_calc.sh", "test \"$(sh calc.sh 2)\" = 4\n");
    project.sh("cd svc && alfred init -y --here --test 'sh tests/test_calc.sh'");
    project.alfred("-C svc doctor").says("alfred.toml is valid");
    assert!(!project.root.join("alfred.toml").exists());
    let verify = "--verify 'sh tests/test_calc.sh'";
    assert_eq!(project.json(&format!("-C svc prove {verify}"), 0)["proof"]["verdict"], "proved");
    project.alfred(&format!("-C svc merge --local {verify}")).exits(0);
    assert_eq!(project.sh("test -e ~/hooked && git ls-tree -r --name-only main svc | wc -l"), "3");
}

#[test]
fn the_reviewer_and_the_tester_work_in_the_project() {
    let project = two_projects("echo 'printf A' > a.sh");
    let plan = plan_text("1. `a.sh` — print A\n   - verify: `test -s a.sh`", "- `sh tests/all.sh`");
    project.program("reviewer", &format!("test -s a.sh -a -s ../lib/shared.txt && {ACCEPT}"));
    project.program("tester", "test ! -e a.sh && echo 'sh a.sh | grep -q A' > tests/test_a.sh");
    let roles = ["agent", "reviewer", "tester"].map(|role| format!("{role}.command = '{role}'\n"));
    project.write(
        "web/alfred.toml",
        &(roles.concat() + "reviewer.required = true\ntester.required = true"),
    );
    project.write("web/tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n");
    project.write("web/tests/test_old.sh", "test -s src/old.txt\n");
    project.write(&format!("web/{PLAN}"), &plan).commit().alfred("-C web dev").exits(0);
    assert_eq!(project.sh("git ls-files '*test_a.sh'"), "web/tests/test_a.sh");
}

#[test]
#[ignore = "slow"]
fn the_challenger_works_in_the_project() {
    let project = two_projects(":");
    project.write("web/a.sh", "printf A\n").write("web/tests/test_old.sh", "test -s a.sh\n");
    project.write("web/tests/all.sh", "for t in tests/test_*.sh; do sh $t || exit 1; done\n");
    project.commit().write("web/a.sh", "printf B\n");
    let writes =
        "grep -q A .alfred-outside/old/web/a.sh && echo 'sh a.sh | grep -q A' > tests/test_a.sh";
    project.program("challenger", &format!("{writes}; alfred try tests/test_a.sh; true"));
    let args = "-C web prove --verify 'sh tests/all.sh' --challenge challenger";
    project.alfred(args).exits(4).says("medium[regression]").says("--> a.sh:1");
    project.alfred("-C web log challenger").exits(0).says("1 broken by the change");
}

/// Each package as `path:tests`, with a star where it has changed.
fn packages_tested(project: &Project, command: &str) -> String {
    let result = project.json("prove", 0);
    assert_eq!(
        [&result["commands"][0], &result["proof"]["verdict"]],
        [command, "proved"],
        "{result}"
    );
    let package = |it: &serde_json::Value| {
        let star = if it["changed"] == true { "*" } else { "" };
        format!("{}:{}{star}", it["path"].as_str().unwrap(), it["ran"])
    };
    let packages = result["proof"]["tests"]["packages"].as_array().unwrap();
    packages.iter().map(package).collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "slow"]
fn a_proof_in_a_cargo_workspace_runs_and_counts_every_package() {
    let project = Project::new();
    let manifest = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let code = "pub fn f(n: u32) -> u32 {\n    n\n}\n\n#[test]\nfn zero() {\n    assert_eq!(f(0), 0);\n}\n";
    project.write("Cargo.toml", &(manifest("app") + "[workspace]\nmembers = ['crates/*']\n"));
    project.write("src/lib.rs", code).write(".gitignore", "target\n");
    for name in ["cart", "tax"] {
        project.write(&format!("crates/{name}/Cargo.toml"), &manifest(name));
        project.write(&format!("crates/{name}/src/lib.rs"), code);
    }
    project.sh("cargo generate-lockfile -q");
    let test = "#[test]\nfn doubles() {\n    assert_eq!(f(2), 4);\n}\n";
    project
        .commit()
        .write("crates/tax/src/lib.rs", &(code.replace("    n\n", "    n * 2\n") + test));
    let counted = packages_tested(&project, "cargo test --workspace");
    assert_eq!(counted, ".:1 crates/cart:1 crates/tax:2*");
    project
        .alfred("prove --verify 'cargo test'")
        .says("none in crates/tax (changed)")
        .says("unproved");
}

#[test]
#[ignore = "needs pnpm"]
fn a_proof_in_a_pnpm_workspace_runs_and_counts_every_package() {
    let project = Project::new();
    let test = |n: u32, twice: u32| {
        format!(
            "test('f of {n}', () => {{\n  assert.equal(require('../f.js')({n}), {twice});\n}});\n"
        )
    };
    let head = "const test = require('node:test');\nconst assert = require('node:assert');\n";
    project.write("package.json", "{}").write("pnpm-workspace.yaml", "packages: ['packages/*']\n");
    for name in ["cart", "tax"] {
        let manifest = format!(r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}}}"#);
        project.write(&format!("packages/{name}/package.json"), &manifest);
        project.write(&format!("packages/{name}/f.js"), "module.exports = (n) => n;\n");
        project.write(&format!("packages/{name}/test/f.test.js"), &(head.to_owned() + &test(0, 0)));
    }
    project.commit().edit("packages/tax/f.js", "=> n", "=> n * 2");
    project.write("packages/tax/test/twice.test.js", &(head.to_owned() + &test(2, 4)));
    let counted = packages_tested(&project, "pnpm --recursive --no-bail test");
    assert_eq!(counted, "packages/cart:1 packages/tax:2*");
}

#[test]
#[ignore = "needs uv and wheels"]
fn a_proof_in_a_uv_workspace_runs_and_counts_every_package() {
    let mut project = Project::new();
    let wheels = tools().join("wheels").display().to_string();
    for (name, value) in [("UV_FIND_LINKS", &*wheels), ("UV_NO_INDEX", "1"), ("UV_OFFLINE", "1")] {
        project.env.push((name.into(), value.into()));
    }
    let manifest = |name: &str| format!("[project]\nname = '{name}'\nversion = '1'\n");
    let rest = "[dependency-groups]\ndev = ['pytest']\n[tool.uv.workspace]\nmembers = ['packages/*']\n\
        [tool.uv]\nenvironments = [\"sys_platform != 'win32'\"]\n";
    project.write("pyproject.toml", &(manifest("app") + rest)).write(".gitignore", ".venv\n");
    for name in ["cart", "tax"] {
        let build = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n";
        project.write(&format!("packages/{name}/pyproject.toml"), &(manifest(name) + build));
        project
            .write(&format!("packages/{name}/src/{name}/__init__.py"), "def f(n):\n    return n\n");
        let test = format!("from {name} import f\n\n\ndef test_zero():\n    assert f(0) == 0\n");
        project.write(&format!("packages/{name}/tests/test_{name}.py"), &test);
    }
    project.sh("uv sync -q --all-packages");
    project.commit().edit("packages/tax/src/tax/__init__.py", "return n", "return n * 2");
    let tests = "packages/tax/tests/test_tax.py";
    project.write(tests, &(project.read(tests) + "\n\ndef test_twice():\n    assert f(2) == 4\n"));
    let counted = packages_tested(&project, "uv run --all-packages pytest");
    assert_eq!(counted, "packages/cart:1 packages/tax:2*");

    // A member that is a project of its own has the workspace's environment.
    project.write("packages/tax/alfred.toml", "test.command = 'uv run pytest'\n");
    project.sh("git add packages/tax/alfred.toml && git commit -qm member");
    let proof = &project.json("-C packages/tax prove", 0)["proof"];
    assert_eq!(proof["tests"]["now_passing"][0], "tests/test_tax.py::test_twice", "{proof}");
    assert_eq!(project.sh("uv run python -c 'import tax; print(tax.f(3))'"), "6");
}
