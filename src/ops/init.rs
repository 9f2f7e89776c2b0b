//! Sets a repository up.

use schemars::JsonSchema;
use serde::Serialize;

use super::install::{self, Host, Installed};
use crate::config::{self, Preset};
use crate::model::{Ctx, Result, Rule, text};
use crate::sys::files;
use crate::workspace::Repo;

/// The result of `alfred init`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Initialised {
    /// False when alfred.toml was there already, and was left alone.
    pub created: bool,
    pub test_command: Option<String>,
    pub agent: Option<Preset>,
    pub install: Option<Installed>,
}

/// What the command line says, in place of being asked.
#[derive(Default)]
pub struct Options {
    pub test: Option<String>,
    pub agent: Option<Preset>,
    pub hosts: Vec<Host>,
    /// Ask nothing.
    pub yes: bool,
}

const CLIENTS: [(&str, Option<Preset>); 4] = [
    ("none", None),
    ("Claude Code", Some(Preset::Claude)),
    ("Codex", Some(Preset::Codex)),
    ("Gemini CLI", Some(Preset::Gemini)),
];

/// Writes alfred.toml if there is none, and installs the hooks that are wanted.
pub fn init(repo: &Repo, ctx: &Ctx, options: Options) -> Result<Initialised> {
    let ask =
        |question: &str| (!options.yes).then(|| ctx.choose(question, &CLIENTS)).flatten().flatten();
    let (path, mut hosts) = (repo.root.join(config::FILE), options.hosts.clone());
    let created = !path.exists();
    let agent = options
        .agent
        .or_else(|| created.then(|| ask("Which agent should `alfred dev` run?")).flatten());
    if hosts.is_empty() {
        hosts.extend(ask("Install the hooks and the skill for"));
    }
    ctx.check()?;
    if created {
        files::write(
            &path,
            render(
                options.test.or_else(|| detect_tests(repo)).as_deref(),
                detect_setup(repo),
                agent,
            ),
        )?;
    } else if options.agent.is_some() || options.test.is_some() {
        ctx.warn("alfred.toml is there already and was left alone: set the agent and the test command in it");
    }
    let repo = repo.configured()?;
    crate::trust::allow_in_hooks(&repo)?;
    let install = (!hosts.is_empty())
        .then(|| {
            install::install(Some(&repo.root), &install::Options { hosts, ..Default::default() })
        })
        .transpose()?;
    Ok(Initialised {
        created,
        test_command: repo.config.test.command.clone(),
        agent: repo.config.agent.preset,
        install,
    })
}

fn detect_tests(repo: &Repo) -> Option<String> {
    // A file, what it must hold, and the command that follows from that.
    const SIGNS: [(&str, &str, &str); 13] = [
        ("Cargo.toml", "", "cargo test"),
        ("go.mod", "", "go test ./..."),
        ("pnpm-lock.yaml", "", "pnpm test"),
        ("yarn.lock", "", "yarn test"),
        ("package.json", "\"test\"", "npm test"),
        ("uv.lock", "pytest", "uv run pytest"),
        ("pytest.ini", "", "pytest"),
        ("pyproject.toml", "", "pytest"),
        ("setup.py", "", "pytest"),
        ("pom.xml", "", "mvn test"),
        ("gradlew", "", "./gradlew test"),
        ("Makefile", "test:", "make test"),
        ("conftest.py", "", "pytest"),
    ];
    let shows = |(file, mark, _): &&(&str, &str, &str)| {
        std::fs::read_to_string(repo.root.join(file))
            .is_ok_and(|text| text.contains(mark) && !text.contains("no test specified"))
    };
    let has_python_tests = || {
        files::entries(&repo.root.join("tests"))
            .iter()
            .any(|path| path.extension().is_some_and(|extension| extension == "py"))
    };
    SIGNS
        .iter()
        .find(shows)
        .map(|sign| sign.2)
        .or_else(|| has_python_tests().then_some("pytest"))
        .map(str::to_owned)
}

/// A new worktree has no installed dependencies, so without this the first merge would fail.
fn detect_setup(repo: &Repo) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 4] = [
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("package.json", "npm install --no-package-lock"),
    ];
    SIGNS.iter().find(|(file, _)| repo.root.join(file).exists()).map(|(_, command)| *command)
}

fn render(test: Option<&str>, setup: Option<&str>, agent: Option<Preset>) -> String {
    let set = |key: &str, value: Option<&str>, example: &str| match value {
        Some(value) => format!("{key} = {}", toml_edit::Value::from(value)),
        None => format!("# {key} = \"{example}\""),
    };
    let agent = agent.map(|preset| text::wire_name(&preset));
    let size_limits = Rule::SIZE_LIMITS.map(|rule| format!("{rule} = \"warn\"\n")).concat();
    format!(
        "# Every key is optional. `alfred schema config` lists them all.\n\n\
         [test]\n# For `alfred trust` and the TDD stages.\n{}\n\n\
         [agent]\n# Who implements: claude, codex or gemini. With none, `alfred dev` guides you.\n{}\n\n\
         [reviewer]\n# Who gives an independent review.\n# preset = \"codex\"\n\n\
         [dev]\n# Runs once in each new worktree, which has no ignored files.\n{}\n\n\
         [review.rules]\n# Any rule: \"block\", \"warn\" or \"off\". `alfred explain` lists them.\n{size_limits}",
        set("command", test, "make test"),
        set("preset", agent.as_deref(), "claude"),
        set("setup", setup, "npm ci"),
    )
}
