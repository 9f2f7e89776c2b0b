//! A worktree tests its own code, whatever in the environment points to the user's checkout.

use crate::support::*;

/// A project whose one command must pass on the agent's work, and fails on the user's checkout.
fn seeing(check: &str) -> Project {
    let project = Project::planned(
        &format!("1. `lib/value` — set\n   - verify: `{check}`"),
        "- `test -s lib/value`",
    );
    project
        .write("lib/value", "old")
        .write("bin/show", "#!/bin/sh\necho old\n")
        .sh("chmod +x bin/show");
    project
        .commit()
        .role("agent", "echo new > lib/value; printf '#!/bin/sh\\necho new\\n' > bin/show");
    project
}

#[test]
#[ignore = "slow"]
fn variables_and_linked_programs_lead_to_the_worktree() {
    for (environment, check) in [
        ("export PATH=\"$PWD/bin:$PATH\"", "show | grep -q new"),
        ("ln -s \"$PWD/bin/show\" ~/bin/show", "show | grep -q new"),
        ("export LIB=\"$PWD/lib\"", "grep -q new \"$LIB/value\""),
        ("ln -s \"$PWD\" ~/short; export LIB=~/short/lib", "grep -q new \"$LIB/value\""),
        ("export FLAGS=\"-f$PWD/lib/value\"", "grep -q new \"${FLAGS#-f}\""),
    ] {
        let project = seeing(check);
        project.try_sh(&format!("{environment}; alfred dev && alfred merge --local")).exits(0);
        assert_eq!(project.calls().len(), 1, "{environment}");
    }
}

#[test]
fn a_worktrees_own_programs_come_first_and_a_tools_store_stays() {
    let project = Project::planned(
        "1. x",
        "- run: `echo $(one) $(two) $(cat \"$TOOL_HOME/key\") \"${CARGO_TARGET_DIR#$HOME}\" > ~/seen; test -d .`",
    );
    project
        .program("one", "echo theirs")
        .program("two", "echo theirs")
        .write(".gitignore", "store\n.venv\n");
    project.write("setup.sh", "mkdir -p .venv/bin node_modules/.bin; for it in .venv/bin/one node_modules/.bin/two; do echo 'echo own' > $it; chmod +x $it; done");
    project.write("store/key", "key").commit().config("[dev]\nsetup = 'sh setup.sh'");
    project.sh("export TOOL_HOME=\"$PWD/store\" CARGO_TARGET_DIR=~/shared; touch x; alfred validate; alfred merge --local");
    assert!(
        project.read("../seen").starts_with("own own key /.cache/alfred-worktrees/"),
        "{}",
        project.read("../seen")
    );
}

#[test]
fn what_cannot_be_redirected_is_refused_before_any_agent_works() {
    let absolute = Project::with_agent(HONEST);
    let named = format!("- `test -f '{}/README.md'`", absolute.root.display());
    absolute.write(PLAN, &plan_text(STEPS, &named));
    absolute.alfred("doctor").exits(1).says("p/C1 names");
    absolute.alfred("dev").exits(2).says("relative to the repository's root");

    let symlink = Project::with_agent(HONEST);
    symlink.sh("ln -s \"$PWD/README.md\" link");
    symlink.commit().alfred("dev").exits(2).says("the symlink link");

    let shared = Project::with_agent(HONEST);
    shared
        .write("package.json", "{}")
        .write("lib/a.js", "")
        .write(".gitignore", "node_modules")
        .commit();
    shared.sh("mkdir node_modules; ln -s ../lib node_modules/lib");
    shared.config("[dev]\nsetup = 'ln -s ~/the\\ repo/node_modules .'");
    shared.alfred("dev").exits(2).says("lib is a workspace package");
    assert!([absolute, symlink, shared].iter().all(|project| project.calls().is_empty()));
}

#[test]
fn an_included_link_to_a_workspace_package_leads_to_the_worktrees() {
    let project = seeing("grep -q new node_modules/@shop/lib/value");
    project
        .write("package.json", "{}")
        .write(".gitignore", "node_modules")
        .write(".worktreeinclude", "node_modules");
    project.commit().sh("mkdir -p node_modules/@shop; ln -s \"$PWD/lib\" node_modules/@shop/lib; alfred dev; alfred merge --local");
}

#[test]
fn init_proposes_only_what_is_installed() {
    let proposed = |programs: &[&str]| {
        let project = Project::new();
        project
            .write("uv.lock", "pytest")
            .write("pyproject.toml", "[project]\nname = 'a'")
            .write("yarn.lock", "");
        for name in programs {
            project.program(name, "");
        }
        let said = project.sh("PATH=~/bin alfred init --yes --json");
        let report: serde_json::Value = serde_json::from_str(&said).unwrap();
        format!("{} / {}", report["test_command"], report["setup"]).replace('"', "")
    };
    assert_eq!(proposed(&[]), "null / null");
    assert_eq!(proposed(&["uv", "pytest"]), "uv run pytest / uv sync --frozen");
    assert_eq!(
        proposed(&["python3", "pytest"]),
        "pytest / python3 -m venv .venv && .venv/bin/pip install -q -e . pytest"
    );
}

/// Takes `work` from plan to merge. Then `more` passes on its branch, and is wrong only together
/// with what `meanwhile` has put on the base.
struct Journey<'a> {
    /// Runs before every command.
    shell: &'a str,
    test: &'a str,
    work: &'a str,
    more: &'a str,
    meanwhile: &'a str,
}

impl Journey<'_> {
    fn take(&self, project: &Project) {
        let Self { shell, test, work, more, meanwhile } = self;
        let run = |script: &str| project.try_sh(&format!("{shell}\n{script}"));
        let plan = plan_text(&format!("1. do it\n   - verify: `{test}`"), &format!("- `{test}`"));
        project.write(PLAN, &plan).commit().role("agent", work);
        run(&format!("! {test}")).exits(0);
        run("alfred dev p && alfred merge p --local").exits(0);
        assert_eq!(project.calls().len(), 1);

        project.write("docs/plans/q/plan.md", &plan).commit().role("agent", more);
        run("alfred dev q").exits(0);
        project.sh(&format!("git worktree add -q ~/main main; cd ~/main; {meanwhile}; git add -A; git commit -qm other; cd -; git worktree remove ~/main"));
        run("alfred merge q --local").exits(1).says("fails on the commit that would land");
        // The user's own environment still leads to the user's checkout.
        run(&format!("alfred clean; {test}")).exits(0);
    }
}

const PYTHON: Journey = Journey {
    shell: ". .venv/bin/activate",
    test: "pytest -q",
    work: "echo 'def double(n): return 2 * n' > src/shop/calc.py",
    more: "printf 'from shop.rate import RATE\\ndef test_rate():\\n    assert RATE == 1\\n' > tests/test_rate.py",
    meanwhile: "echo 'RATE = 2' > src/shop/rate.py",
};

fn python_project(backend: &str, settings: &str) -> Project {
    let mut project = Project::new();
    let wheels = tools().join("wheels").display().to_string();
    for (name, value) in [
        ("PIP_NO_INDEX", "1"),
        ("PIP_FIND_LINKS", &wheels),
        ("UV_OFFLINE", "1"),
        ("UV_FIND_LINKS", &wheels),
    ] {
        project.env.push((name.into(), value.into()));
    }
    let package = backend.split('.').next().unwrap().replace("poetry", "poetry-core");
    let manifest = format!(
        "[build-system]\nrequires = ['{package}']\nbuild-backend = '{backend}'\n[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\n{settings}"
    );
    project
        .write("pyproject.toml", &manifest)
        .write(".gitignore", ".venv\n*.egg-info\nbuild\n__pycache__\n");
    project.write("src/shop/__init__.py", "").write("src/shop/rate.py", "RATE = 1\n");
    project.write("src/shop/calc.py", "def double(n): return n\n");
    project.write(
        "tests/test_calc.py",
        "from shop.calc import double\ndef test_double():\n    assert double(2) == 4\n",
    );
    project.sh("uv venv -q .venv && uv pip install -q pip pytest");
    project
}

#[test]
#[ignore = "needs pip, uv and wheels"]
fn a_src_layout_in_an_activated_editable_venv_goes_from_plan_to_merge() {
    let project = python_project("setuptools.build_meta", "");
    project.sh(".venv/bin/pip install -q -e .");
    PYTHON.take(&project);
}

#[test]
#[ignore = "needs pip, uv, Poetry and wheels"]
fn wrong_code_fails_in_a_worktree_however_the_editable_install_links() {
    let poetry = format!("'{}' -q install", tools().join("poetry/bin/poetry").display());
    let finder = "[tool.setuptools]\npackages = ['shop']\npackage-dir = {shop = 'src/shop'}";
    for (backend, settings, install) in [
        ("setuptools.build_meta", finder, "uv pip install -q -e ."),
        ("setuptools.build_meta", "", "uv pip install -q -e . -C editable_mode=strict"),
        (
            "hatchling.build",
            "[tool.hatch.build]\ndev-mode-exact = true",
            "uv pip install -q editables -e .",
        ),
        ("poetry.core.masonry.api", "", &poetry),
    ] {
        let project = python_project(backend, settings);
        // The command's own PYTHONPATH must not get round it.
        let plan = plan_text("1. x\n   - verify: `PYTHONPATH=tests pytest -q`", "- `pytest -q`");
        project.write(PLAN, &plan).sh(&format!("{}; {}; {install}", PYTHON.work, PYTHON.shell));
        project.commit().role("agent", "case $ALFRED_ATTEMPT in 1) echo 'import nonexistent' >> src/shop/calc.py;; 2) rm src/shop/calc.py;; 3) git checkout -q .; touch done;; esac");
        project
            .try_sh(&format!("{}; alfred doctor; alfred dev", PYTHON.shell))
            .exits(0)
            .says("editable install of shop");
        assert!(project.read("../prompt-S1-2").contains("nonexistent"), "{install}");
        assert!(project.read("../prompt-S1-3").contains("shop.calc"), "{install}");
    }
}

#[test]
#[ignore = "needs pip, uv and wheels"]
fn a_set_up_installs_into_the_worktree_and_never_into_the_users_environment() {
    for set_up in [
        "printf '[dev]\\nsetup = \"pip install -q -e .\"\\n' > alfred.toml",
        "alfred init --yes; sed -i.old '/^.agent.$/d' alfred.toml; rm *.old",
    ] {
        let project = python_project("setuptools.build_meta", "");
        project.write(PLAN, &plan_text("1. x\n   - verify: `pytest -q`", "- `pytest -q`"));
        project.sh(&format!("{}; uv pip install -q -e .; {set_up}", PYTHON.shell));
        let links = "cat .venv/lib/*/site-packages/*.pth";
        let before = project.commit().role("agent", PYTHON.work).sh(links);
        project.try_sh(&format!("{}; alfred dev", PYTHON.shell)).exits(0).says("passed  setup");
        assert_eq!(project.sh(links), before);
    }
}

#[test]
#[ignore = "needs pip, uv and wheels"]
fn outside_a_venv_an_editable_install_is_redirected_or_refused() {
    let project = python_project("setuptools.build_meta", "");
    let check = "/usr/bin/python3 -c 'from shop.calc import double; assert double(2) == 4'";
    project.sh("uv pip install -q --target $(/usr/bin/python3 -m site --user-site || true) -e .; ln -s /usr/bin/python3 ~/bin/python");
    project.write(
        PLAN,
        &plan_text(&format!("1. x\n   - verify: `PYTHONPATH=tests {check}`"), "- `test -d src`"),
    );
    project
        .commit()
        .role("agent", PYTHON.work)
        .alfred("dev")
        .exits(2)
        .says("does not keep PYTHONPATH");
    project.edit(PLAN, "PYTHONPATH=tests ", "").sh("alfred checklist init --force; alfred dev");
    assert_eq!(project.calls().len(), 1);
}

#[test]
#[ignore = "needs pnpm"]
fn a_pnpm_workspace_goes_from_plan_to_merge() {
    let project = Project::new();
    project
        .write("pnpm-workspace.yaml", "packages: ['packages/*']\n")
        .write(".gitignore", "node_modules\n");
    project.write(
        "package.json",
        r#"{"private": true, "scripts": {"test": "node --test packages/app/"}}"#,
    );
    project.write("packages/lib/package.json", r#"{"name": "lib", "version": "1.0.0"}"#);
    project
        .write("packages/lib/index.js", "exports.double = n => n;\n")
        .write("packages/lib/rate.js", "module.exports = 1;\n");
    project.write(
        "packages/app/package.json",
        r#"{"name": "app", "dependencies": {"lib": "workspace:*"}}"#,
    );
    project
        .write("packages/app/a.test.js", "require('assert').equal(require('lib').double(2), 4);\n");
    let shell = "export npm_config_offline=true npm_config_update_notifier=false";
    project.sh(&format!(
        "{shell}; pnpm install; alfred init --yes; sed -i.old '/^.agent.$/d' alfred.toml; rm *.old"
    ));
    assert!(project.read("alfred.toml").contains("setup = \"pnpm install"));
    let journey = Journey {
        shell,
        test: "pnpm test",
        work: "echo 'exports.double = n => 2 * n;' > packages/lib/index.js",
        more: "echo \"require('assert').equal(require('lib/rate'), 1);\" > packages/app/b.test.js",
        meanwhile: "echo 'module.exports = 2;' > packages/lib/rate.js",
    };
    journey.take(&project);
}

#[test]
#[ignore = "slow"]
fn a_crate_goes_from_plan_to_merge_also_with_a_shared_target_directory() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2024'\n[lib]\ndoctest = false\ntest = false\n",
    );
    project
        .write("src/lib.rs", "pub mod calc;\npub mod rate;\n")
        .write("src/rate.rs", "pub const RATE: u8 = 1;\n");
    project.write("src/calc.rs", "pub fn double(n: u8) -> u8 { n }\n");
    project
        .write("tests/calc.rs", "#[test] fn doubles() { assert_eq!(shop::calc::double(2), 4); }\n");
    project.sh("cargo generate-lockfile -q --offline");
    let journey = Journey {
        shell: "export CARGO_TARGET_DIR=~/target",
        test: "cargo test -q --offline",
        work: "echo 'pub fn double(n: u8) -> u8 { 2 * n }' > src/calc.rs",
        more: "echo '#[test] fn rate() { assert_eq!(shop::rate::RATE, 1); }' > tests/rate.rs",
        meanwhile: "echo 'pub const RATE: u8 = 2;' > src/rate.rs",
    };
    journey.take(&project);
}
