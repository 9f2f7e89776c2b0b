//! Real toolchains work in the sandbox, stay warm, and leave nothing of an experiment with the user.

use crate::prove::fixed_shop;
use crate::support::*;

const HELD: &str = "1 test passes now and did not before; tests hold 1 of 1 changed function";
const FEE: &str = "def fee():\n    return 1\n";
const FEE_TEST: &str = "import shop\ndef test_fee():\n    assert shop.fee() == 2\n";

#[test]
#[ignore = "slow"]
fn no_experiment_is_built_into_a_target_directory_of_the_users() {
    let settings = "printf '[build]\\ntarget-dir = \"%s\"\\n'";
    for share in [
        format!("mkdir .cargo; {settings} ~/shared > .cargo/config.toml"),
        format!("mkdir .cargo; {settings} ../../../../../shared > .cargo/config"),
        format!("mkdir -p ~/.cargo; {settings} shared > ~/.cargo/config.toml"),
        "export CARGO_BUILD_TARGET_DIR=~/shared".to_owned(),
    ] {
        let project = fixed_shop();
        project.try_sh(&format!("{share}; alfred prove")).exits(0).says(HELD);
        assert!(!project.outside("shared").exists(), "{share}");
    }
}

#[test]
#[ignore = "slow"]
fn cargo_builds_a_dependency_once_for_all_runs_and_proofs() {
    let project = fixed_shop();
    let count = "fn main() { println!(\"cargo:rerun-if-changed=build.rs\"); }";
    project.write("../dep/Cargo.toml", "[package]\nname = 'dep'\nedition = '2021'\n");
    project.write("../dep/src/lib.rs", "").write("../dep/build.rs", count);
    project.sh("printf '[dependencies]\\ndep.path = \"%s\"\\n' ~/dep >> Cargo.toml; cargo generate-lockfile -q --offline; git commit -qm dep Cargo.*");
    let built = || {
        project.alfred("prove").exits(0).says(HELD);
        project.sh("find ~/.cache -name 'libdep-*.rlib' -printf '%T@\\n'")
    };
    let first = built();
    assert_eq!((first.lines().count(), built()), (1, first.clone()));
}

#[test]
#[ignore = "slow"]
fn a_source_that_a_build_script_writes_is_there_for_every_run() {
    let project = fixed_shop();
    let script = "fn main() { println!(\"cargo:rerun-if-changed=build.rs\"); std::fs::write(\"src/made.rs\", \"\").unwrap(); }";
    project.write("build.rs", script).write(".gitignore", "/target\n/src/made.rs\n");
    project.write("src/main.rs", "#[rustfmt::skip]\nmod made;\nfn main() {}\n");
    project
        .sh("git add build.rs src/main.rs; git commit -qm script build.rs src/main.rs .gitignore");
    for _ in 0..2 {
        project.alfred("prove").exits(0).says(HELD).never_says("unclear");
    }
}

fn python_package() -> Project {
    let mut project = Project::new();
    let wheels = tools().join("wheels").display().to_string();
    let links = ["PIP_FIND_LINKS", "UV_FIND_LINKS"].map(|name| (name.into(), wheels.clone()));
    let offline = ["PIP_NO_INDEX", "UV_OFFLINE"].map(|name| (name.into(), "1".into()));
    project.env.extend(links.into_iter().chain(offline));
    project.write(
        "pyproject.toml",
        "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n[dependency-groups]\ndev = ['pytest']\n[tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\n",
    );
    project.write("src/shop/__init__.py", FEE).write(".gitignore", ".venv\nuv.lock\n__pycache__\n");
    project
        .write("tests/test_old.py", "import shop\ndef test_old():\n    assert shop.fee()\n")
        .commit();
    project
}

fn fix(project: &Project) {
    project.edit("src/shop/__init__.py", "1", "2").write("tests/test_fee.py", FEE_TEST);
}

#[test]
#[ignore = "needs uv and wheels"]
fn uv_installs_in_the_sandbox_from_the_users_cache_and_writes_nothing_there() {
    let project = python_package();
    fix(&project);
    // With another manifest, uv builds and installs the project again for the old code.
    project.edit("pyproject.toml", "version = '1'", "version = '2'").sh("uv run -q pytest -q");
    for _ in 0..2 {
        project
            .alfred("prove --verify 'uv run pytest -q'")
            .exits(0)
            .says(HELD)
            .never_says("unclear");
    }
    project.sh("uv run -q pytest -q; ! grep -rq _alfred_on ~/.cache/uv .venv");
}

#[test]
#[ignore = "needs uv and wheels"]
fn a_module_that_an_editable_install_builds_is_there_for_every_run() {
    let project = python_package();
    let hook = "from hatchling.builders.hooks.plugin.interface import BuildHookInterface
class Hook(BuildHookInterface):
    def initialize(self, *_): open('src/shop/built.py', 'w').close()";
    project.write("hatch_build.py", hook).edit(".gitignore", ".venv", ".venv\nbuilt.py");
    project.edit("pyproject.toml", "[tool.uv]", "[tool.hatch.build.hooks.custom]\n[tool.uv]");
    project.edit("src/shop/__init__.py", "def", "from . import built\ndef").commit();
    fix(&project);
    for _ in 0..2 {
        let said = project.alfred("prove --verify 'uv run pytest -q'").exits(0);
        said.says(HELD).never_says("unclear");
    }
}

#[test]
#[ignore = "needs tox and wheels"]
fn tox_keeps_its_environment_for_all_runs_and_proofs() {
    let project = python_package();
    let settings = "[testenv]\nskip_install = true\ndeps = pytest\nsetenv = PYTHONPATH = src\ncommands = pytest -q\n";
    project.write("tox.ini", settings).edit(".gitignore", ".venv", ".tox").commit();
    fix(&project);
    project.edit("tests/test_old.py", "fee()", "fee() > 0");
    let installed = || {
        project
            .alfred("prove --verify 'tox -e py'")
            .exits(0)
            .says(HELD)
            .says("::test_")
            .never_says("unclear");
        project.sh("find ~/.cache -path '*/.tox/py/*/pytest-*/RECORD' -printf '%T@\\n'")
    };
    let first = installed();
    assert_eq!((first.lines().count(), installed()), (1, first.clone()));
}

#[test]
#[ignore = "needs pip and wheels"]
fn an_editable_install_outside_a_venv_stays_the_users() {
    for install in ["python3 -m pip install -q -e .", "python3 -m pip install -q --user -e ."] {
        let project = python_package();
        let python = "PATH=~/bin:/usr/bin:/bin; export PIP_BREAK_SYSTEM_PACKAGES=1 PYTHONDONTWRITEBYTECODE=1";
        project.sh(
            "uv pip install -q --target $(/usr/bin/python3 -m site --user-site || true) pip pytest",
        );
        project.sh(&format!("{python}; python3 -m pip install -q --user -e ."));
        project.config(&format!("[dev]\nsetup = '{install}'"));
        fix(&project);
        project
            .try_sh(&format!("{python}; alfred prove --verify 'python3 -m pytest -q'"))
            .exits(0)
            .says(HELD);
        let found =
            project.sh(&format!("{python}; cd; python3 -c 'import shop; print(shop.__file__)'"));
        assert_eq!(found, project.root.join("src/shop/__init__.py").display().to_string());
    }
}

#[test]
#[ignore = "needs Go"]
fn go_reads_the_users_build_cache_and_adds_no_altered_code_to_it() {
    let project = Project::new();
    project
        .write("go.mod", "module shop\ngo 1.22\n")
        .write("shop.go", "package shop\nfunc Fee() int { return 1 }\n");
    project.commit().edit("shop.go", "return 1", "return 2").write(
        "shop_test.go",
        "package shop\nimport \"testing\"\nfunc TestFee(t *testing.T) { if Fee() != 2 { t.Fatal(Fee()) } }\n",
    );
    project.alfred("prove").exits(0).says(HELD);
    let count = |dir: &str, test: &str| {
        project.sh(&format!("find {dir} -type f {test} | wc -l")).parse::<usize>().unwrap()
    };
    let (theirs, own) =
        ("~/.cache/go-build", "~/.cache/alfred-worktrees/*/*/.alfred/caches/go-build");
    let is_probed = "-exec grep -qaF /hits {} ';' -print";
    assert!(count(theirs, is_probed) == 0 && count(own, is_probed) > 0);
    assert!(count(own, "") * 4 < count(theirs, ""), "the standard library was built again");
}

#[test]
#[ignore = "needs npm and pnpm"]
fn a_command_may_install_its_packages_with_npm_or_pnpm() {
    let npm = alfred::internals::find_program("npm").unwrap();
    for (first, command) in [
        ("npm install", "npm ci && npm test"),
        ("pnpm install", "pnpm install --frozen-lockfile && pnpm test"),
    ] {
        let project = Project::new();
        std::os::unix::fs::symlink(npm.canonicalize().unwrap(), project.outside("bin/npm"))
            .unwrap();
        project.write("../.npmrc", "offline=true\naudit=false\nupdate-notifier=false\n");
        project.write("../package/package.json", r#"{"name": "rate", "version": "1.0.0"}"#);
        project
            .write("../package/index.js", "exports.rate = 2;")
            .sh("tar -czf rate.tgz -C ~ package");
        let manifest =
            r#"{"scripts": {"test": "node --test"}, "dependencies": {"rate": "file:rate.tgz"}}"#;
        project.write("package.json", manifest).write(".gitignore", "node_modules\n");
        project.write("shop.js", "exports.fee = function fee() { return 1; };\n").sh(first);
        project.commit().edit("shop.js", "return 1", "return require('rate').rate").write(
            "shop.test.js",
            "require('node:test')('fee', () => require('node:assert').equal(require('./shop').fee(), 2));\n",
        );
        project.alfred(&format!("prove --verify '{command}'")).exits(0).says(HELD);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_jvm_has_its_temporary_directory_and_can_attach_to_itself() {
    let project = Project::new();
    let check = "public class FeeTest { public static void main(String[] all) throws Exception {
        java.io.File.createTempFile(\"fee\", null);
        com.sun.tools.attach.VirtualMachine.attach(\"\" + ProcessHandle.current().pid()).detach();
        if (Shop.fee() != 1) throw new AssertionError(); } }";
    project
        .write("Shop.java", "class Shop {\n    static int fee() {\n        return 1;\n    }\n}\n");
    project.write("FeeTest.java", check).write(".gitignore", "*.class\n").commit();
    project.edit("Shop.java", "1", "2").edit("FeeTest.java", "!= 1", "!= 2");
    project
        .write("run.sh", "javac *.java && java -Djdk.attach.allowAttachSelf=true FeeTest")
        .sh("git add run.sh; git commit -qm run run.sh");
    project.alfred("prove --accept --verify 'sh run.sh'").exits(0).says(HELD);
}
