//! Running a coding agent, and learning from exit codes and structured errors how it went.

mod confinement;
mod ending;
mod marks;
mod presets;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

pub use confinement::Confinement;
pub use presets::Invocation;

use self::ending::{Ending, Fault};
use crate::config::{AgentSettings, Preset};
use crate::model::{Code, Ctx, Error, Event, Result, Usage, text};
use crate::store::Store;
use crate::sys::files;
use crate::sys::process::{self, AGENT_MARK, Finished, Job};

const RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);

/// What an agent is asked to do; it sees this as `ALFRED_ROLE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Implement,
    Repair,
    Spec,
    Review,
    Security,
    Plan,
    Approve,
    Test,
    Challenge,
    Resolve,
}

/// What all agents of one run may spend, and have spent.
#[derive(Debug, Default)]
pub struct Allowance {
    pub max_cost: Option<f64>,
    /// Sit a quota out instead of stopping.
    pub wait: bool,
    spent: Mutex<Usage>,
}

/// What the command line says of an agent, before it is known whose settings apply.
#[derive(Clone)]
pub struct Choice {
    /// A preset or a command, in place of the configured one.
    pub named: Option<String>,
    pub allowance: Arc<Allowance>,
}

impl Choice {
    /// Whichever agent is configured, with no limit on cost.
    pub fn configured() -> Self {
        Self { named: None, allowance: Allowance::new(None, false) }
    }

    /// The agent under these settings; `None` when none is set up.
    pub fn agent(&self, settings: &AgentSettings) -> Option<Agent> {
        Agent::choose(settings, self.named.as_deref(), &self.allowance)
    }
}

impl Allowance {
    /// An allowance of which nothing is spent.
    pub fn new(max_cost: Option<f64>, wait: bool) -> Arc<Self> {
        Arc::new(Self { max_cost, wait, spent: Mutex::default() })
    }

    /// What the agents have reported so far.
    pub fn spent(&self) -> Usage {
        *self.usage()
    }

    fn usage(&self) -> std::sync::MutexGuard<'_, Usage> {
        self.spent.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// The dollars left; an error when there are none.
    fn left(&self) -> Result<Option<f64>> {
        let spent = self.spent().cost_usd.unwrap_or(0.0);
        match self.max_cost {
            Some(limit) if spent >= limit => {
                Err(over_budget(&format!("${spent:.4} is spent, and --max-cost is {limit}")))
            }
            limit => Ok(limit.map(|limit| limit - spent)),
        }
    }
}

/// The error for a limit on cost or time that was reached.
pub fn over_budget(why: &str) -> Error {
    Error::new(Code::Budget, format!("stopped: {why}"))
        .hint("the same command carries on from here")
}

/// A configured agent that can be asked.
#[derive(Clone, Debug)]
pub struct Agent {
    pub settings: AgentSettings,
    /// How many agents come before it.
    pub rank: usize,
    allowance: Arc<Allowance>,
    fallback: Option<Box<Agent>>,
    /// Its quota has run out in this run, so its fallback is asked in its place.
    is_out: Arc<AtomicBool>,
    confinement: Option<Arc<Confinement>>,
}

/// One prompt for an agent, and where it is to work.
pub struct Request<'a> {
    pub role: Role,
    pub plan: &'a str,
    pub step: &'a str,
    pub attempt: u32,
    pub prompt: &'a str,
    pub dir: &'a Path,
    /// Where prompt and output are logged, if anywhere.
    pub logs: Option<&'a Store>,
    pub env: Vec<(&'static str, Option<String>)>,
    /// The variables of the worktree that it works in.
    pub redirected: process::Variables,
}

/// What an agent answered, and what that cost.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Why it did not end well. Its work may be good all the same.
    pub trouble: Option<String>,
    pub usage: Usage,
}

impl Agent {
    /// `named` is a preset or a command from the command line. `None` when no agent is set up.
    pub fn choose(
        settings: &AgentSettings,
        named: Option<&str>,
        allowance: &Arc<Allowance>,
    ) -> Option<Self> {
        let mut settings = settings.clone();
        if let Some(name) = named {
            let preset = <Preset as clap::ValueEnum>::from_str(name, true).ok();
            if settings.preset.is_some_and(|configured| Some(configured) != preset) {
                (settings.model, settings.program, settings.args) = (None, None, Vec::new());
            }
            (settings.preset, settings.command) =
                (preset, preset.is_none().then(|| name.to_owned()));
            settings.fallback.clear();
        }
        let later = std::mem::take(&mut settings.fallback);
        let all: Vec<AgentSettings> = [settings].into_iter().chain(later).collect();
        let mut chain: Option<Self> = None;
        for (rank, settings) in all.into_iter().enumerate().rev().filter(|(_, it)| it.is_set()) {
            let (allowance, fallback) = (allowance.clone(), chain.map(Box::new));
            let (is_out, confinement) = (Arc::default(), None);
            chain = Some(Self { settings, rank, allowance, fallback, is_out, confinement });
        }
        chain
    }

    /// The first agent of this rank or a later one that has quota left, or else the last.
    pub fn of_rank(&self, rank: usize) -> Option<&Self> {
        match &self.fallback {
            Some(next) if self.rank < rank || self.is_out.load(Ordering::Relaxed) => {
                next.of_rank(rank)
            }
            _ => (self.rank >= rank).then_some(self),
        }
    }

    /// Its name with its model, which may be all that tells it from its fallback.
    pub fn full_name(&self) -> String {
        let model = self.settings.model.as_ref().filter(|_| self.settings.preset.is_some());
        self.name() + &model.map(|model| format!(" ({model})")).unwrap_or_default()
    }

    /// The preset's name, or the command.
    pub fn name(&self) -> String {
        self.settings.command.clone().unwrap_or_else(|| text::wire_name(&self.settings.preset))
    }

    /// Fails when its program, or a fallback's, is plainly not there.
    pub fn require_installed(&self, root: &Path) -> Result<()> {
        self.fallback.as_ref().map_or(Ok(()), |next| next.require_installed(root))?;
        let words = self.settings.command.as_deref().map(crate::check::shell::invocations);
        let program = match words.as_deref() {
            None => self.program(),
            Some([only])
                if only.len() == 1
                    && !only[0].contains(['$', '~', '/'])
                    && !["true", "false", ":"].contains(&&*only[0]) =>
            {
                only[0].clone()
            }
            Some(_) => return Ok(()),
        };
        let found = process::find_program(&program)
            .or_else(|| process::find_program(root.join(&program).to_str()?));
        found.map(drop).ok_or_else(|| {
            Error::new(
                Code::Agent,
                format!("the agent '{program}' is not installed, or not on PATH"),
            )
            .suggest(
                &program,
                ["claude", "codex", "gemini", "opencode"]
                    .into_iter()
                    .filter(|name| *name != program),
            )
            .hint("install it, or give its path as `program` in alfred.toml")
        })
    }

    /// Fails when it is not installed, or when there is no money left for it.
    pub fn require_ready(&self, root: &Path) -> Result<()> {
        self.allowance.left().and_then(|_| self.require_installed(root))
    }

    /// Asks the first agent that is available. A login or a fault of the client itself is an error,
    /// and so is the quota of the last.
    pub fn ask(&self, ctx: &Ctx, request: &Request) -> Result<Reply> {
        let Some(next) = &self.fallback else { return self.ask_alone(ctx, request) };
        if !self.is_out.load(Ordering::Relaxed) {
            match self.ask_alone(ctx, request) {
                Err(error) if error.code == Code::Quota => {
                    self.is_out.store(true, Ordering::Relaxed);
                    ctx.warn(format!("{}; {} takes over", error.message, next.full_name()));
                }
                reply => return reply,
            }
        }
        next.ask(ctx, request)
    }

    /// Retries what is transient.
    fn ask_alone(&self, ctx: &Ctx, request: &Request) -> Result<Reply> {
        let waits = self.allowance.wait && self.fallback.is_none();
        let (mut usage, mut pause) = (Usage::default(), self.settings.backoff.0);
        for round in 0.. {
            let Ending { reply, fault } = self.run_once(ctx, request)?;
            usage += reply.usage;
            let Some(fault) = fault else { return Ok(Reply { usage, ..reply }) };
            let why = match fault {
                Fault::Transient(why) if round < RETRIES => why,
                Fault::Transient(why) | Fault::Quota(why) if waits => why,
                fault => return Err(fault.into_error(&self.full_name())),
            };
            ctx.warn(format!(
                "{}: {why}; trying again in {}",
                self.name(),
                humantime::format_duration(pause)
            ));
            ctx.sleep(pause)?;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        unreachable!("the loop ends only by returning")
    }

    fn run_once(&self, ctx: &Ctx, request: &Request) -> Result<Ending> {
        let scratch = files::temp_dir()?;
        let invocation = self.invocation(request.role, scratch.path(), self.allowance.left()?);
        invocation
            .files
            .iter()
            .try_for_each(|(path, content)| files::write_unsynced(path, content))?;
        let log = |kind: &str, content: &str| {
            request
                .logs
                .map(|store| store.write_log(request.plan, request.step, kind, content))
                .transpose()
        };
        log("prompt", request.prompt)?;
        let mut on_line = |line: &str| {
            if let Some(doing) = ending::activity(self.settings.preset, line) {
                ctx.emit(Event::Activity {
                    plan: request.plan.into(),
                    step: request.step.into(),
                    doing,
                });
            }
        };
        let job = self.job(request, invocation);
        let finished: Finished = match &self.confinement {
            Some(confinement) => {
                confinement.run(self.settings.preset, job, scratch.path(), ctx, &mut on_line)?
            }
            None => job.run_watched(ctx, Some(&mut on_line))?,
        };
        let outcome = ending::read(self.settings.preset, &finished);
        *self.allowance.usage() += outcome.reply.usage;
        log("agent", &format!("{}{}", finished.stdout, finished.stderr))?;
        Ok(outcome)
    }

    fn job(&self, request: &Request, invocation: Invocation) -> Job {
        let set = |value: &str| Some(value.to_owned());
        let mut env = vec![
            (AGENT_MARK, set("1")),
            ("ALFRED_ROLE", Some(text::wire_name(&request.role))),
            ("ALFRED_PLAN", set(request.plan)),
            ("ALFRED_STEP", set(request.step)),
            ("ALFRED_ATTEMPT", Some(request.attempt.to_string())),
            ("GIT_COMMITTER_NAME", set(crate::sys::git::AGENT_COMMITTER)),
            // Some versions of Claude Code refuse to start inside another.
            ("CLAUDECODE", None),
            ("CLAUDE_CODE_CHILD_SESSION", None),
            ("CLAUDE_CODE_ENTRYPOINT", None),
        ];
        env.extend(
            invocation
                .env
                .iter()
                .map(|(name, value)| (*name, set(value)))
                .chain(request.env.clone()),
        );
        let job = Job::new(invocation.argv, request.dir, self.settings.timeout.0);
        let (stdin, mut redirected) =
            (Some(self.spell(request.prompt)), request.redirected.clone());
        // opencode works in this directory, wherever it was started.
        redirected.insert("PWD".into(), request.dir.into());
        Job { env, redirected, stdin, split_streams: true, ..job }
    }
}
