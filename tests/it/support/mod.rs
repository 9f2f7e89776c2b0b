//! A throwaway repository, and what came of running something in it.

pub mod action;
pub mod forge;
pub mod model;
pub mod python;
pub mod rest;
pub mod slack;

use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const ALFRED: &str = env!("CARGO_BIN_EXE_alfred");
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// Two steps, each of which writes one file.
pub const STEPS: &str = "1. `a.txt` — write a\n   - verify: `grep -q A a.txt`\n2. `b.txt` — write b\n   - verify: `grep -q B b.txt`";
pub const DONE: &str = "- `test -s a.txt && test -s b.txt` (exit 0)";
pub const HONEST: &str = "case $ALFRED_STEP in S1) echo A > a.txt;; S2) echo B > b.txt;; esac";
/// Has an agent or a hook wait, the first time, until the test lets it go on.
pub const PAUSE: &str = "touch ~/paused; until [ -e ~/go -o ! -d ~/tmp ]; do sleep 0.05; done";

pub const ACCEPT: &str = r#"echo '{"verdict": "accept", "findings": []}'"#;
pub const PLAN: &str = "docs/plans/p/plan.md";
pub const CHECKLIST: &str = "docs/plans/p/checklist.json";

pub struct Project {
    scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
}

/// Where `.ci/run` put the tools that the ignored tests need.
pub fn tools() -> PathBuf {
    std::env::var_os("ALFRED_TEST_TOOLS")
        .map_or_else(|| Path::new(SOURCE).join("target/tools"), PathBuf::from)
}

pub fn plan_text(steps: &str, done: &str) -> String {
    format!(
        "---\ntitle: \"The work\"\nstatus: in-progress\n---\n\n## Requirements\n\nIt works.\n\n## Implementation plan\n\n{steps}\n\n## Done when\n\n{done}\n"
    )
}

/// Shaped like a GitHub token. Put together here, so that no file holds one.
pub fn token() -> String {
    ["ghp", "_", "R8kq2ZpL7vXw", "4NbT1mYc9HdE", "6sGf3JuA5oWi"].concat()
}

impl Project {
    pub fn empty() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("the repo");
        let project = Self { scratch, root, env: Vec::new() };
        for dir in [&project.root, &project.outside("bin"), &project.outside("tmp")] {
            std::fs::create_dir(dir).unwrap();
        }
        symlink(ALFRED, project.outside("bin/alfred")).unwrap();
        // These by name, so that nothing else of the developer's PATH comes along.
        for (name, path) in ["git", "node"]
            .iter()
            .filter_map(|name| Some((name, alfred::internals::find_program(name)?)))
        {
            symlink(path, project.outside("bin").join(name)).unwrap();
        }
        std::fs::write(
            project.outside(".gitconfig"),
            "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n",
        )
        .unwrap();
        project.sh("git init -q");
        project
    }

    pub fn new() -> Self {
        let project = Self::empty();
        project.write("README.md", "A project.\n").commit();
        project
    }

    pub fn planned(steps: &str, done: &str) -> Self {
        let project = Self::new();
        project.write(PLAN, &plan_text(steps, done)).commit();
        project
    }

    /// A script that prints a fee, and its test as the project's test command.
    pub fn shop() -> Self {
        let project = Self::new();
        project
            .write("fee.sh", "echo 5\n")
            .write("tests/all.sh", "test $(sh fee.sh) = 5 || exit 1\n");
        project.commit().config("[test]\ncommand = 'sh tests/all.sh'");
        project
    }

    /// Adds a script to [`Self::shop`], with a test that needs it.
    pub fn add_tax(&self) -> &Self {
        self.sh("echo 'echo 2' > tax.sh; echo 'test \"$(sh tax.sh)\" = 2' >> tests/all.sh");
        self
    }

    /// The standard plan, with this script as the agent.
    pub fn with_agent(script: &str) -> Self {
        let project = Self::planned(STEPS, DONE);
        project.role("agent", script);
        project
    }

    /// The standard plan, pinned and done by hand on the branch `work`, with nothing committed.
    pub fn worked() -> Self {
        let project = Self::planned(STEPS, DONE);
        project
            .sh("git switch -qc work && alfred checklist init && echo A > a.txt && echo B > b.txt");
        project
    }

    /// Configures a script as the agent or the reviewer. Each call of it adds a line to `$HOME/calls`.
    pub fn role(&self, table: &str, script: &str) -> &Self {
        let note = "echo \"$ALFRED_ROLE $ALFRED_STEP $ALFRED_ATTEMPT\" >> ~/calls; cat > ~/\"prompt-$ALFRED_STEP-$ALFRED_ATTEMPT\"";
        self.program(table, &format!("{note}\n{script}"));
        if self.root.join("alfred.toml").exists()
            && self.read("alfred.toml").contains(&format!("[{table}]"))
        {
            return self;
        }
        self.config(&format!("[{table}]\ncommand = \"{table}\"\nbackoff = \"10ms\""))
    }

    pub fn config(&self, toml: &str) -> &Self {
        let earlier = std::fs::read_to_string(self.root.join("alfred.toml")).unwrap_or_default();
        self.write("alfred.toml", &format!("{earlier}{toml}\n"))
            .sh("git add alfred.toml && git commit -qm settings alfred.toml");
        self
    }

    /// Puts a shell script on PATH.
    pub fn program(&self, name: &str, script: &str) -> &Self {
        let path = self.outside("bin").join(name);
        std::fs::write(self.outside("script"), format!("#!/bin/bash\n{script}\n")).unwrap();
        // Copied by another process: a file that this one had open cannot be run while any fork of it lives.
        assert!(
            Command::new("cp").arg(self.outside("script")).arg(&path).status().unwrap().success()
        );
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Installs a git hook.
    pub fn hook(&self, name: &str, script: &str) -> &Self {
        self.write(&format!(".git/hooks/{name}"), &format!("#!/bin/bash\n{script}\n"));
        self.sh(&format!("chmod +x .git/hooks/{name}"));
        self
    }

    /// Runs `script` while the agent of `dev` waits at [`PAUSE`].
    #[track_caller]
    pub fn during_dev(&self, args: &str, script: &str) -> Out {
        let run = self.spawn(&format!("dev {args}"));
        self.wait_for("test -e ~/paused");
        self.sh(&format!("{script}\ntouch ~/go"));
        Out::of(run)
    }

    /// Runs `dev` with a git that runs `script` before each call, and expects the script to kill it.
    #[track_caller]
    pub fn dev_killed_by_git(&self, script: &str) {
        self.program("fatal-git", &format!("{script}\nexec ~/bin/git \"$@\""));
        self.sh("mkdir ~/first; mv ~/bin/fatal-git ~/first/git");
        self.try_sh("PATH=~/first:$PATH alfred dev || exit $?").exits(137);
    }

    /// A bare remote, and a stand-in gh that keeps one pull request in `$HOME/pr`.
    pub fn with_remote(&self) -> &Self {
        self.sh("git init -q --bare ~/remote.git && git remote add origin ~/remote.git && git push -q origin main");
        self.program("gh", include_str!("gh.sh"))
    }

    /// In the home directory, beside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    pub fn calls(&self) -> Vec<String> {
        std::fs::read_to_string(self.outside("calls"))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from:?}:\n{text}");
        self.write(path, &text.replace(from, to))
    }

    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q --allow-empty -m work");
        self
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().to_owned();
        let installed =
            ["py/bin", "npm/node_modules/.bin", "conda/bin"].map(|dir| tools().join(dir));
        let dirs = [self.outside("bin"), toolchain]
            .into_iter()
            .chain(installed)
            .chain(["/usr/bin", "/bin"].map(PathBuf::from));
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
            .env("PATH", std::env::join_paths(dirs).unwrap())
            .env("HOME", self.scratch.path())
            .env("TMPDIR", self.outside("tmp"));
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ALLOW_PROTOCOL", "file")
            .env("LANG", "C.UTF-8")
            .envs(self.env.iter().cloned());
        command
    }

    pub fn try_sh(&self, script: &str) -> Out {
        Out::of(self.command("bash").args(["-ec", script]).spawn().unwrap())
    }

    /// Its stdout, trimmed. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).exits(0).stdout.trim().to_owned()
    }

    pub fn spawn(&self, args: &str) -> Child {
        self.command(ALFRED).args(shlex::split(args).unwrap()).spawn().unwrap()
    }

    #[track_caller]
    pub fn alfred(&self, args: &str) -> Out {
        Out::of(self.spawn(args))
    }

    pub fn feed(&self, args: &str, input: &str) -> Out {
        let mut child = self
            .command(ALFRED)
            .args(shlex::split(args).unwrap())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Out::of(child)
    }

    /// Runs with `--json`, and holds the output to its published schema and `ok` to the exit code.
    #[track_caller]
    pub fn json(&self, args: &str, code: i32) -> Value {
        let out = self.alfred(&format!("--json {args}")).exits(code);
        let value: Value =
            serde_json::from_str(&out.stdout).unwrap_or_else(|cause| panic!("{cause}: {out:?}"));
        assert_eq!((&value["schema"], &value["ok"]), (&1.into(), &(code == 0).into()));
        let words: Vec<String> = args
            .replace("dev --dry-run", "dev dry-run")
            .split(' ')
            .take(2)
            .map(str::to_owned)
            .collect();
        let named = |words: &[String]| alfred::internals::schema(words);
        if let Ok(schema) = named(&words).or_else(|_| named(&words[..1])) {
            jsonschema::validate(&schema, &value)
                .unwrap_or_else(|cause| panic!("{cause}: {value}"));
        }
        value
    }

    #[track_caller]
    pub fn wait_for(&self, script: &str) {
        let start = Instant::now();
        while self.try_sh(script).code != 0 {
            assert!(start.elapsed() < Duration::from_secs(60), "never true: {script}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits until the process whose id is in this file of the home directory has ended.
    #[track_caller]
    pub fn wait_for_end(&self, pid_file: &str) {
        self.wait_for(&format!(
            "test -s ~/{pid_file} && ! ps -o stat= -p $(cat ~/{pid_file}) | grep -q '^[^Z]'"
        ));
    }
}

#[derive(Debug)]
pub struct Out {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Out {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }
}

/// One field of each element of a list, joined by spaces.
pub fn column(list: &Value, field: &str) -> String {
    let cell =
        |item: &Value| item[field].as_str().map_or_else(|| item[field].to_string(), str::to_owned);
    list.as_array()
        .unwrap_or_else(|| panic!("no list: {list}"))
        .iter()
        .map(cell)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each finding as `severity:rule`.
pub fn rules(findings: &Value) -> String {
    let (severities, rules) = (column(findings, "severity"), column(findings, "rule"));
    severities
        .split_whitespace()
        .zip(rules.split(' '))
        .map(|(severity, rule)| format!("{severity}:{rule}"))
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// Runs the calling test again, in a network namespace that has only loopback.
pub fn isolated(body: impl FnOnce()) {
    if std::env::var_os("ALFRED_TEST_ISOLATED").is_some() {
        let links = Command::new("ip").args(["-o", "link", "show", "up"]).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&links).lines().count(), 1, "only loopback may be up");
        return body();
    }
    let mut unshare = Command::new("unshare");
    unshare.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    unshare
        .args(["--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
        .arg(std::env::current_exe().unwrap());
    unshare
        .args(["--exact", "--ignored", std::thread::current().name().unwrap()])
        .env("ALFRED_TEST_ISOLATED", "1");
    Out::of(unshare.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        .exits(0)
        .says("1 passed");
}

/// These findings, without what the experiments say of code that has no test.
pub fn without_experiments(findings: &Value) -> Value {
    let is_kept = |it: &&Value| it["rule"] != "unreached" && it["rule"] != "proves-nothing";
    findings.as_array().unwrap().iter().filter(is_kept).cloned().collect()
}
