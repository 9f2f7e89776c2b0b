//! Sets a repository up.

use schemars::JsonSchema;
use serde::Serialize;

use super::install::{self, Host, Installed};
use crate::config::{self, Preset};
use crate::judge::{Trial, try_in_a_copy};
use crate::model::{Ctx, Result, Rule, text};
use crate::sys::files;
use crate::workspace::Repo;
use crate::workspace::detect;

/// The result of `alfred init`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Initialised {
    /// False when alfred.toml was there already, and was left alone.
    pub created: bool,
    pub test_command: Option<String>,
    pub setup: Option<String>,
    pub agent: Option<Preset>,
    /// `[verify] always`.
    pub always: Vec<String>,
    /// How the tests and the project's other checks did in a copy.
    pub trials: Vec<Trial>,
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
    /// Try none of the project's commands.
    pub runs_nothing: bool,
}

const CLIENTS: [(&str, Option<Preset>); 5] = [
    ("none", None),
    ("Claude Code", Some(Preset::Claude)),
    ("Codex", Some(Preset::Codex)),
    ("Gemini CLI", Some(Preset::Gemini)),
    ("opencode", Some(Preset::Opencode)),
];
const HOSTS: [(&str, Option<Host>); 4] = [
    ("none", None),
    ("Claude Code", Some(Host::Claude)),
    ("Codex", Some(Host::Codex)),
    ("Gemini CLI", Some(Host::Gemini)),
];

/// Writes alfred.toml if there is none, and installs the hooks that are wanted.
pub fn init(repo: &Repo, ctx: &Ctx, options: Options) -> Result<Initialised> {
    let (path, mut hosts) = (repo.root.join(config::FILE), options.hosts.clone());
    let created = !path.exists();
    let mut agent = options.agent;
    if agent.is_none() && created && !options.yes {
        agent = ctx.choose("Which agent should `alfred dev` run?", &CLIENTS).flatten();
    }
    if hosts.is_empty() && !options.yes {
        hosts.extend(ctx.choose("Install the hooks and the skill for", &HOSTS).flatten());
    }
    ctx.check()?;
    let mut trials = Vec::new();
    if created {
        let test = options.test.map_or_else(|| detect::tests(repo), |it| Ok(Some(it)))?;
        let setup = detect::setup(&repo.root);
        let mut checks = detect::checks(&repo.root);
        checks.retain(|it| !it.is_run_by(&repo.root, test.as_deref().unwrap_or_default()));
        let checks: Vec<String> = checks.into_iter().map(|it| it.command).collect();
        let write = |trials: &[Trial]| {
            files::write(
                &path,
                render(test.as_deref(), setup.as_deref(), agent, &always(&checks, trials)),
            )
        };
        write(&trials)?;
        if !options.runs_nothing && repo.git.commit("HEAD")?.is_some() {
            trials = try_all(&repo.configured()?, ctx, test.iter().chain(&checks))?;
            write(&trials)?;
        }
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
        setup: repo.config.dev.setup.clone(),
        agent: repo.config.agent.preset,
        always: repo.config.verify.always.clone(),
        trials,
        install,
    })
}

/// A set-up that fails is for the user to mend, and no reason to leave the project without settings.
fn try_all<'a>(
    repo: &Repo,
    ctx: &Ctx,
    commands: impl Iterator<Item = &'a String>,
) -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for command in commands {
        match try_in_a_copy(repo, ctx, command) {
            Ok(trial) => trials.push(trial),
            Err(error) => {
                ctx.check()?;
                trials.push(Trial {
                    command: command.clone(),
                    passed: false,
                    outcome: error.message,
                });
                break;
            }
        }
    }
    Ok(trials)
}

/// The lines for `[verify] always`. A check that has not been seen to pass would stop every change,
/// so it is only proposed.
fn always(checks: &[String], trials: &[Trial]) -> String {
    let line = |command: &String| {
        let has_passed = trials.iter().any(|it| it.passed && it.command == *command);
        let (lead, remark) = if has_passed { ("", "") } else { ("# ", "  # once it passes") };
        format!("    {lead}{},{remark}\n", toml_edit::Value::from(command))
    };
    match checks {
        [] => "# always = [\"make lint\"]".to_owned(),
        _ => format!("always = [\n{}]", String::from_iter(checks.iter().map(line))),
    }
}

fn render(test: Option<&str>, setup: Option<&str>, agent: Option<Preset>, always: &str) -> String {
    let set = |key: &str, value: Option<&str>, example: &str| match value {
        Some(value) => format!("{key} = {}", toml_edit::Value::from(value)),
        None => format!("# {key} = \"{example}\""),
    };
    let agent = agent.map(|preset| text::wire_name(&preset));
    let size_limits = Rule::SIZE_LIMITS.map(|rule| format!("{rule} = \"warn\"\n")).concat();
    format!(
        "# Every key is optional. `alfred schema config` lists them all.\n\n\
         [test]\n# The project's whole suite. It runs in every validation.\n{}\n\n\
         [verify]\n# Linters and type checks, which every change has to pass.\n{always}\n\n\
         [proof]\n# A feature or a fix needs a test that fails without it. See `alfred explain proves-nothing`.\nrequire = \"change\"\n\n\
         [agent]\n# Who implements: claude, codex, gemini or opencode. With none, `alfred dev` guides you.\n{}\n\n\
         [reviewer]\n# Who gives an independent review.\n# preset = \"codex\"\n\n\
         [tester]\n# Who writes tests from the plan, without seeing the work.\n# preset = \"codex\"\n\n\
         [challenger]\n# Who writes tests for what a change has broken, in `dev` and `validate`.\n{}\n\n\
         [dev]\n# Installs what the tests need in a worktree, which has none of your ignored files.\n{}\n\n\
         [review.rules]\n# Any rule: \"block\", \"warn\" or \"off\". `alfred explain` lists them.\n{size_limits}",
        set("command", test, "make test"),
        set("preset", agent.as_deref(), "claude"),
        set("preset", agent.as_deref(), "claude"),
        set("setup", setup, "npm ci"),
    )
}
