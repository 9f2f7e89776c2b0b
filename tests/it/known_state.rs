//! Every run starts from the change as it was when the proof began, and from nothing that another run left.

use crate::support::*;

/// `tests/run.sh` is the suite, in TAP. The branch `work` is checked out.
fn scripted(files: &[(&str, &str)], tests: &str, settings: &str) -> Project {
    let project = Project::new();
    for (path, text) in files {
        project.write(path, text);
    }
    let check = "check() { n=$((n + 1)); if eval \"$2\"; then echo \"ok $n - $1\"; else echo \"not ok $n - $1\"; bad=1; fi; }";
    project
        .write("tests/run.sh", &format!("{check}\n{tests}\necho 1..$n; exit ${{bad:-0}}\n"))
        .write(".gitignore", "dist\n*.db\nnode_modules\n")
        .write("alfred.toml", &format!("[test]\ncommand = 'sh tests/run.sh'\n{settings}\n"))
        .commit()
        .sh("git switch -qc work");
    project
}

#[test]
#[ignore = "slow"]
fn what_the_base_has_built_does_not_make_a_broken_change_flaky() {
    for (make, need) in [
        ("mkdir -p dist; touch dist/module", "test -f dist/module"),
        ("mkdir -p empty", "test -d empty"),
        ("test -p pipe || mkfifo pipe", "test -p pipe"),
        ("mkdir -p node_modules/made", "test -d node_modules/made"),
    ] {
        let tests = format!("sh build.sh; check built '{need}'; check other true");
        let project = scripted(&[("build.sh", make)], &tests, "");
        project.write("build.sh", "true");
        for _ in 0..2 {
            project.alfred("prove").exits(1).says("built passed at the base, and fails now");
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_row_that_a_broken_test_leaves_does_not_excuse_it() {
    let tests = "check adds 'test ! -s test.db && echo ann >> test.db && test $(cat name) = ann && : > test.db'; check other true";
    for settings in ["", "[dev]\nsetup = 'echo ran >> ~/setups; : > test.db'"] {
        let project = scripted(&[("name", "ann")], tests, settings);
        project.write("name", "ANN");
        for _ in 0..2 {
            project.alfred("prove").exits(1).says("adds passed at the base, and fails now");
        }
        assert_eq!(project.try_sh("cat ~/setups").stdout.lines().count(), settings.len().min(1));
    }
}

#[test]
fn an_installed_package_that_a_run_has_rewritten_is_installed_again_and_then_kept() {
    let setup =
        "[dev]\nsetup = 'echo ran >> ~/setups; mkdir -p node_modules/a; echo 1 > node_modules/a/v'";
    let tests = "check fresh 'test $(cat node_modules/a/v) = 1'; echo 22 > node_modules/a/v; check fee 'test $(cat fee) = 1'";
    let project = scripted(&[("fee", "1")], tests, setup);
    project.write("fee", "2");
    project.alfred("prove").exits(1).says("fee passed at the base").never_says("fresh");
    assert_eq!(project.read("../setups"), "ran\nran\n");
}

#[test]
#[ignore = "slow"]
fn the_last_proof_of_a_merge_finds_no_earlier_build() {
    let project = Project::planned("1. x", "- `sh build.sh && test -f dist/a`");
    project.write(".gitignore", "dist").write("build.sh", "mkdir -p dist; cp src/* dist");
    project.write("src/a", "a").write("src/b", "b").commit();
    project.sh("git switch -qc work; touch x; alfred validate p; alfred merge p --local");
    project.sh("git switch -qC work; git rm -q src/a; alfred validate p");
    project.alfred("merge p --local").exits(1).says("fails on the commit that would land");
}

#[test]
#[ignore = "slow"]
fn a_command_gets_what_an_earlier_one_builds_from_the_same_tree() {
    let tests = "check old 'test -f dist/fee'";
    let project = scripted(&[("fee", "1"), ("build.sh", "mkdir -p dist; cp fee dist")], tests, "");
    project.write("fee", "2").edit(
        "tests/run.sh",
        "check old",
        "check two 'grep -q 2 dist/fee'; check old",
    );
    for command in ["prove --kind fix", "validate --prove"] {
        let report = project
            .json(&format!("{command} --verify 'sh build.sh' --verify 'sh tests/run.sh'"), 0);
        assert_eq!(
            report["proof"]["tests"]["now_passing"],
            serde_json::json!(["two"]),
            "{command}"
        );
    }
}

#[test]
fn borrowed_packages_follow_an_edit_inside_one() {
    let files = [
        ("package.json", "{}"),
        ("node_modules/.hooks/pre-push", ""),
        ("node_modules/a/lib/rate", "5"),
    ];
    let project =
        scripted(&files, "check rate 'grep -qx 5 node_modules/a/lib/rate'; check other true", "");
    project.write("code", "1").sh("git config core.hooksPath node_modules/.hooks");
    project.alfred("prove").exits(0).says("the change: 2 passed");
    project.write("node_modules/a/lib/rate", "4").alfred("prove").says("the change: 1 failed");
    project.sh("echo 5 > node_modules/a/lib/rate; mv node_modules/a node_modules/b");
    project.alfred("prove").says("the change: 1 failed");
}

#[test]
fn what_tsc_has_noted_among_the_users_packages_is_not_borrowed() {
    let files =
        [("package.json", "{}"), ("node_modules/.tmp/a.tsbuildinfo", ""), ("node_modules/a", "")];
    let tests = "check lent 'test -e node_modules/a'; check fresh 'test ! -e node_modules/.tmp/a.tsbuildinfo'";
    let project = scripted(&files, tests, "");
    project.write("code", "1").alfred("prove").exits(0).says("the change: 2 passed");
}

#[test]
#[ignore = "slow"]
fn the_change_is_what_the_checkout_held_when_the_proof_began() {
    for (commits, meanwhile) in
        [(true, "git switch -q main"), (false, "git stash -q"), (false, "echo 1 > fee")]
    {
        let tests = format!("{PAUSE}\ncheck fee 'grep -qx 1 fee'; check other true");
        let project = scripted(&[("fee", "1")], &tests, "");
        project.write("fee", "2");
        if commits {
            project.commit();
        }
        let run = project.spawn("prove");
        project.wait_for("test -e ~/paused");
        project.sh(&format!("{meanwhile}; touch ~/go"));
        Out::of(run).exits(1).says("fee passed at the base, and fails now");
    }
}

#[test]
#[ignore = "slow"]
fn files_behind_a_link_that_took_a_directorys_place_are_left_alone() {
    let swap = "mv data ~/shared; ln -s ~/shared data; echo edited >> data/big.csv";
    let back = format!(
        "{swap}; git add -A; git commit -qm link; git branch -f main; rm data; cp -R ~/shared data"
    );
    for change in [swap, &format!("{swap}; git add -A; git commit -qm link"), &back] {
        let project =
            scripted(&[("data/big.csv", "row\n")], "check data 'test -s data/big.csv'", "");
        project.role("reviewer", ACCEPT).sh(change);
        project.alfred("prove").exits(0).says("the base: 1 passed");
        project.alfred("validate --verify 'sh tests/run.sh'").exits(0);
        assert_eq!(
            project.sh("ls ~/shared; cat ~/shared/big.csv"),
            "big.csv\nrow\nedited",
            "{change}"
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn validate_in_a_worktree_of_the_users_tests_that_worktree() {
    for place in ["~/linked", ".worktrees/linked"] {
        let project = Project::new();
        project
            .write("src/shop.py", "FEE = 5\n")
            .write(".gitignore", ".worktrees\n__pycache__\n")
            .commit();
        let site = "$(python3 -m site --user-site || true)";
        let python = "PATH=~/bin:/usr/bin:/bin; export PYTHONDONTWRITEBYTECODE=1";
        project.sh(&format!("{python}; mkdir -p {site}; echo \"$PWD/src\" > {site}/shop.pth"));
        project.sh(&format!(
            "git worktree add -q -b work {place}; echo 'FEE = 7' > {place}/src/shop.py"
        ));
        for (fee, code) in [(5, 1), (7, 0)] {
            let check = format!("python3 -c 'import shop; assert shop.FEE == {fee}'");
            project
                .try_sh(&format!("{python}; cd {place}; alfred validate --verify \"{check}\""))
                .exits(code);
        }
    }
}

#[test]
fn validate_refuses_a_workspace_package_that_is_another_checkouts() {
    let project = Project::new();
    project
        .write("packages/a/index.js", "")
        .write(".gitignore", "node_modules\n.worktrees\n")
        .commit();
    project.sh("mkdir node_modules; ln -s ../packages/a node_modules/a; git worktree add -q -b work .worktrees/w; touch new .worktrees/w/new");
    let validate = "validate --verify 'test -d packages'";
    project.alfred(validate).exits(0);
    project
        .alfred(&format!("-C .worktrees/w {validate}"))
        .exits(2)
        .says("a link to another checkout");
    project.sh("cd .worktrees/w; mkdir node_modules; ln -s ../packages/a node_modules/a");
    project.alfred(&format!("-C .worktrees/w {validate}")).exits(0);
}
