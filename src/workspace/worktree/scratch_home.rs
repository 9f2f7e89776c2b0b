//! The home and temporary directories of one confined run. They start empty, but for links to the
//! user's toolchains, which the run can read, and to caches of the worktree's own, which it can write.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::cache_layer;
use super::redirect::inherited_path;
use crate::model::{OrIo, Result};
use crate::sys::files;
use crate::sys::process::Variables;
use crate::sys::scratch_dir::ScratchDir;
use crate::workspace::Tree;

/// The variables that name a part of the home directory, and where that is without them.
const BASES: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// These keep their real path, which builds remember.
const NAMED: [(&str, &str); 5] = [
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("GOPATH", "go"),
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
];

/// Toolchains, their settings, and what they have downloaded.
const LINKED: &str = "
    .gitconfig .config/git .tool-versions .asdf .config/mise .local/share/mise .local/state/mise
    .cargo .rustup go .config/go/env .pyenv .python-version .pip .config/pip .config/uv
    .local/share/uv .local/share/virtualenvs .config/pypoetry .cache/pypoetry/virtualenvs .conda
    .condarc .cache/huggingface .npmrc
    .config/pnpm .local/share/pnpm .cache/pnpm .yarnrc .yarnrc.yml .yarn .cache/yarn .nvm .volta
    .bun .cache/node/corepack .cache/deno .cache/ms-playwright .cache/puppeteer .cache/Cypress
    .gem .bundle .local/share/gem .composer .config/composer .sdkman .m2/settings.xml
    .m2/toolchains.xml .m2/wrapper .mavenrc .gradle/gradle.properties .gradle/jdks .nuget/packages
    .mix .hex Library/Python Library/pnpm Library/Caches/ms-playwright";

/// npm reads these while it is offline. Online, it has to write to them.
const LINKED_OFFLINE: [&str; 3] =
    [".npm/_npx", ".npm/_cacache/content-v2", ".npm/_cacache/index-v5"];

/// A cache that its tool cannot do without writing to.
struct Layered {
    /// The endings of the files that show the tool to be in use.
    used_by: &'static [&'static str],
    variable: Option<&'static str>,
    path: &'static str,
}

const LAYERED: [Layered; 4] = [
    Layered {
        used_by: &["go.mod"],
        variable: Some("GOCACHE"),
        path: if cfg!(target_os = "macos") { "Library/Caches/go-build" } else { ".cache/go-build" },
    },
    Layered {
        used_by: &["pyproject.toml", "uv.lock", "requirements.txt"],
        variable: Some("UV_CACHE_DIR"),
        path: ".cache/uv",
    },
    Layered { used_by: &["pom.xml"], variable: None, path: ".m2/repository" },
    Layered { used_by: &["gradlew"], variable: None, path: ".gradle/wrapper" },
];

/// Without these, their tools write under the scratch home or in the tree.
const UNSET: [&str; 12] = [
    "PIP_CACHE_DIR",
    "PYTHONPYCACHEPREFIX",
    "MYPY_CACHE_DIR",
    "RUFF_CACHE_DIR",
    "COVERAGE_FILE",
    "npm_config_cache",
    "NPM_CONFIG_CACHE",
    "NODE_COMPILE_CACHE",
    "GOTMPDIR",
    "CCACHE_DIR",
    "SCCACHE_DIR",
    "GRADLE_USER_HOME",
];

/// The directories of one run, and what leads its tools there.
pub struct ScratchHome {
    pub dir: tempfile::TempDir,
    pub variables: Variables,
    /// The user's directories that the run's tools are led to.
    pub shared: Vec<PathBuf>,
}

impl ScratchHome {
    /// The variables to take away.
    pub const UNSET: &[&str] = &UNSET;

    /// `caches` outlasts the run.
    pub fn new(caches: &Path, tree: &Tree, has_network: bool) -> Result<Self> {
        // The names are short, since the path of a socket in there may have only a hundred bytes.
        let dir = tempfile::Builder::new().prefix("al").rand_bytes(4).tempdir();
        let dir = dir.or_io("write in", std::env::temp_dir())?;
        let top = files::resolve(dir.path());
        let mut scratch = Self { dir, variables: Variables::new(), shared: Vec::new() };
        let (home, tmp) = (top.join("home"), top.join("t"));
        scratch.set("HOME", &home);
        for (name, path) in BASES.iter().filter(|(name, _)| std::env::var_os(name).is_some()) {
            scratch.set(name, home.join(path));
        }
        scratch.set("TMPDIR", &tmp);
        for name in ["TMP", "TEMP", "XDG_RUNTIME_DIR", "RUNNER_TEMP"] {
            if std::env::var_os(name).is_some() {
                scratch.set(name, &tmp);
            }
        }
        // sccache's server is the user's, and would write the compiler's output for it.
        scratch.set("SCCACHE_SERVER_UDS", tmp.join("sccache"));

        let (home_dir, caches_dir) = (ScratchDir::open(&home)?, ScratchDir::open(caches)?);
        scratch.link_toolchains(&home_dir, has_network)?;
        for cache in LAYERED.iter().filter(|it| has_any(tree, it.used_by)) {
            let own = caches.join(files::name_of(cache.path.as_ref()));
            let named = cache.variable.and_then(std::env::var_os).map(PathBuf::from);
            caches_dir.create_dir(files::name_of(&own).as_ref())?;
            if let Some(theirs) = named.or_else(|| users(cache.path)).filter(|it| it.is_absolute())
            {
                cache_layer::follow(&theirs, &own)?;
                scratch.shared.push(theirs);
            }
            match cache.variable {
                Some(name) => scratch.set(name, own),
                None => home_dir.link(&own, cache.path.as_ref())?,
            }
        }
        let tmp_dir = ScratchDir::open(&tmp)?;
        if has_any(tree, &["package.json"]) {
            caches_dir.create_dir("jest".as_ref())?;
            tmp_dir.link(&caches.join("jest"), jest_cache().as_ref())?;
        }
        // pnpm reinstalls everything when its store has another path than before.
        if has_any(tree, &["pnpm-lock.yaml"])
            && std::env::var_os("npm_config_store_dir").is_none()
            && let Some(store) = users(".local/share/pnpm/store").filter(|it| it.exists())
        {
            scratch.set("npm_config_store_dir", store);
        }
        if is_for_the_jvm(tree) {
            scratch.tell_the_jvm(&home, &tmp);
        }
        Ok(scratch)
    }

    /// The user's files that a run's output says it did not find here, as `~/name`.
    pub fn missed_in(&self, output: &str) -> impl Iterator<Item = String> {
        let home = format!("{}/", self.variables[OsStr::new("HOME")].display());
        let is_missing = crate::regex!(r"(?i)no such file|ENOENT|not ?found|cannot find|not exist");
        let lines = output.lines().filter_map(move |line| Some((line, line.split_once(&home)?.1)));
        let names = lines.filter(|(line, _)| is_missing.is_match(line)).filter_map(|(_, rest)| {
            rest.split(['\'', '"', '`', ':', ',', ')', ' ']).next().filter(|it| !it.is_empty())
        });
        let is_hidden = |theirs: PathBuf| {
            theirs.exists() && !self.shared.iter().any(|dir| theirs.starts_with(dir))
        };
        names.filter(move |name| users(name).is_some_and(is_hidden)).map(|it| format!("~/{it}"))
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    fn link_toolchains(&mut self, home: &ScratchDir, has_network: bool) -> Result<()> {
        for (name, path) in NAMED {
            let theirs = std::env::var_os(name).map(PathBuf::from);
            if let (None, Some(default)) = (&theirs, users(path).filter(|it| it.exists())) {
                self.set(name, default);
            }
            self.shared.extend(theirs);
        }
        // A version manager such as rbenv has its directory on PATH, and looks for it under HOME.
        let real = std::env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
        let first =
            |dir: PathBuf| Some(dir.strip_prefix(&real).ok()?.iter().next()?.to_str()?.to_owned());
        let mut on_path: Vec<String> = inherited_path().into_iter().filter_map(first).collect();
        on_path
            .retain(|name| name.starts_with('.') && !BASES.iter().any(|it| it.1.starts_with(name)));

        let offline = LINKED_OFFLINE.into_iter().filter(|_| !has_network);
        for path in LINKED.split_whitespace().chain(offline).chain(on_path.iter().map(|it| &**it)) {
            if let Some(theirs) = users(path).filter(|it| it.exists()) {
                home.link(&theirs, path.as_ref())?;
                self.shared.push(theirs);
            }
        }
        Ok(())
    }

    /// It takes neither directory from the usual variables.
    fn tell_the_jvm(&mut self, home: &Path, tmp: &Path) {
        let theirs = std::env::var("JAVA_TOOL_OPTIONS").unwrap_or_default();
        let (home, tmp) = (home.display(), tmp.display());
        let own = format!(r#"-XX:-UsePerfData "-Duser.home={home}" "-Djava.io.tmpdir={tmp}""#);
        self.set("JAVA_TOOL_OPTIONS", format!("{theirs} {own}").trim_start());
        if let Some(downloads) = users(".gradle/caches").filter(|it| it.exists()) {
            self.set("GRADLE_RO_DEP_CACHE", downloads);
        }
    }
}

/// Whether the project's tests are likely to start a JVM.
pub fn is_for_the_jvm(tree: &Tree) -> bool {
    has_any(tree, &[".java", ".kt", ".scala", ".groovy", ".clj", "pom.xml"])
}

fn has_any(tree: &Tree, endings: &[&str]) -> bool {
    tree.0.keys().any(|path| endings.iter().any(|end| path.ends_with(end.as_bytes())))
}

/// Where the user has what is usually at this path in the home directory.
fn users(path: &str) -> Option<PathBuf> {
    let moved = BASES.iter().find_map(|(name, base)| {
        let rest = Path::new(path).strip_prefix(base).ok()?;
        Some(PathBuf::from(std::env::var_os(name)?).join(rest))
    });
    let in_home = || Some(PathBuf::from(std::env::var_os("HOME")?).join(path));
    moved.filter(|it| it.is_absolute()).or_else(in_home).filter(|it| it.is_absolute())
}

/// jest names it after the user's id, in base 36.
fn jest_cache() -> String {
    let quotients = std::iter::successors(Some(rustix::process::getuid().as_raw()), |id| {
        Some(id / 36).filter(|rest| *rest > 0)
    });
    let digits: Vec<char> = quotients.filter_map(|id| char::from_digit(id % 36, 36)).collect();
    format!("jest_{}", String::from_iter(digits.iter().rev()))
}
