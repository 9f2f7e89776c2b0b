//! Every key of `alfred.toml`, with its default. The doc comments become the JSON Schema.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Span;
use crate::model::Level;

/// Declares a table in which every key is optional and an unknown key is an error.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $key:ident: $type:ty $(= $default:expr)?),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$meta])* pub $key: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: table!(@default $($default)?),)* }
            }
        }
    };
    (@default $default:expr) => { $default };
    (@default) => { Default::default() };
}

table!(
    /// alfred.toml. Its directory is the project.
    Config {
        plans: Plans,
        git: GitSettings,
        verify: Verify,
        /// Who implements.
        agent: AgentSettings,
        /// Who reviews.
        reviewer: AgentSettings,
        /// Who writes tests from the plan, without seeing the work.
        tester: AgentSettings,
        /// Who writes tests for what a change has broken.
        challenger: AgentSettings,
        dev: Dev,
        test: Test,
        /// With this table, every validation runs the experiments.
        proof: Option<ProofSettings>,
        review: Review,
        security: Security,
        trust: Trust,
        ledger: Ledger,
        hooks: Hooks,
        gate: Gate,
        notify: Notify,
    }
);

table!(Plans { dir: String = "docs/plans".into() });

table!(GitSettings {
    /// Default: the remote's default branch, else main, else master.
    base: Option<String>,
    /// The subject of alfred's commits, with {type}, {title}, {plan} and {step}. Default: as the history has them.
    commit: Option<String>,
    /// The name of a plan's branch, with {plan}.
    branch: String = "alfred/{plan}".into(),
    /// Default: gitlab if the remote's host has that in its name, else github.
    forge: Option<ForgeKind>,
});

/// Where pull requests are opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    GitLab,
}

table!(Notify {
    /// Runs when `dev` ends or needs a person, with the first lines of the report on stdin.
    command: Option<String>,
});

table!(Verify {
    timeout: Span = Span::minutes(10),
    /// The project's final checks: they get no checklist item, and run last.
    #[serde(rename = "final")]
    finals: Vec<String>,
    /// Commands that are conditions of every plan.
    always: Vec<String>,
});

table!(ProofSettings {
    require: Require,
    /// The time for knock-outs and mutants.
    budget: Span = Span::minutes(5),
    /// Lets altered code reach servers that it did not start. It counts once the base has it too.
    #[serde(skip_serializing_if = "is_default")]
    network: bool,
    /// "off" runs altered code unconfined. It counts once the base has it too.
    #[serde(skip_serializing_if = "is_default")]
    sandbox: SandboxMode,
});

/// A contract holds every key of `[proof]` that is written out, and stored ones must stay the same.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Whether altered code runs only where it can be confined. Ordered by strictness.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    /// For a machine that is itself disposable.
    Off,
    #[default]
    Required,
}

/// What work has to show. Ordered by how much that is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Require {
    /// Work that is not proved passes, with a warning.
    Nothing,
    /// A feature or a fix needs evidence.
    #[default]
    Change,
    /// Each of its requirements does too.
    Requirements,
}

table!(AgentSettings {
    preset: Option<Preset>,
    /// A shell command that reads its prompt on stdin.
    command: Option<String>,
    model: Option<String>,
    /// The preset's client, when it is not on PATH under its usual name.
    program: Option<String>,
    /// More arguments for the preset's client.
    args: Vec<String>,
    timeout: Span = Span::minutes(30),
    /// The first pause after a transient fault; it doubles each time.
    backoff: Span = Span(std::time::Duration::from_secs(2)),
    /// Not for [agent]: validation does not pass without this review, test or challenge.
    required: bool,
    /// Agents that take over, in order, when the one before is out of quota or of attempts on a step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fallback: Vec<AgentSettings>,
});

impl AgentSettings {
    /// Whether it names an agent.
    pub fn is_set(&self) -> bool {
        self.preset.is_some() || self.command.is_some()
    }
}

/// An agent's client that alfred knows how to run.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

table!(Dev {
    jobs: NonZeroUsize = NonZeroUsize::MIN,
    /// Makes a worktree ready. It runs again only when it or a lock file has changed.
    setup: Option<String>,
    /// Run each plan's branch in a worktree, as `dev --worktree` does.
    worktree: bool,
    /// Files that no parallel worker may own.
    shared: Vec<String>,
});

table!(Test {
    command: Option<String>,
    /// More tests and test data, beside the files that alfred knows by their names.
    paths: Vec<String>,
    /// Files that are not tests, whatever their names and directories. It counts once the base has it too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    code: Vec<String>,
    /// The JUnit XML that the command writes: a file, a directory or a glob.
    report: Option<String>,
    /// The LCOV, Cobertura or Go profile that the command writes.
    coverage: Option<String>,
    /// A regular expression for the names of new tests.
    name_pattern: Option<String>,
    /// Percent, for the green and refactor stages.
    min_coverage: f64 = 80.0,
});

table!(Review {
    limits: Limits,
    /// More generated or vendored paths, which are not measured.
    exclude: Vec<String>,
    /// A level for any rule; `alfred explain` lists them.
    rules: BTreeMap<String, Level>,
});

table!(
    /// The highest value allowed.
    Limits {
        function_length: usize = 40,
        condition_depth: usize = 3,
        cyclomatic_complexity: usize = 10,
        parameters: usize = 5,
    }
);

table!(Security {
    scanner: Vec<Scanner>,
    /// Paths in which secrets are expected, such as keys for tests.
    allow: Vec<String>,
});

/// A security scanner that writes SARIF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scanner {
    pub name: Option<String>,
    /// Writes SARIF to stdout, to `$ALFRED_SARIF`, or to `report`.
    pub command: String,
    pub report: Option<String>,
    /// Shown when the scanner is missing.
    pub install: Option<String>,
}

table!(Trust {
    lint: Option<String>,
    #[serde(alias = "type", alias = "types")]
    typecheck: Option<String>,
    /// Percent; less is a warning.
    min_coverage: f64 = 85.0,
    limits: TrustLimits,
});

table!(TrustLimits {
    file_length: usize = 300,
    function_length: usize = 50,
    parameters: usize = 5,
    cyclomatic_complexity: usize = 10,
});

table!(Ledger {
    /// Relative to the root. Default: kit/ledger.md in git's common directory.
    path: Option<String>,
});

table!(Hooks { stop: StopPolicy });

/// When the stop hook keeps a turn from ending.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StopPolicy {
    #[default]
    Default,
    Strict,
    Off,
}

table!(Gate {
    required: bool,
    /// A preset's name, or a command that reads the briefing.
    approver: Option<String>,
    on_pr: OnPullRequest,
    on_approve: Option<String>,
    on_cancel: Option<String>,
    slack: Option<Slack>,
});

/// What a cancel does to an open pull request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnPullRequest {
    #[default]
    Close,
    Keep,
}

/// Where the gate posts, and whose answers count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slack {
    /// The channel's id.
    pub channel: String,
    /// User or bot ids.
    #[serde(default)]
    pub approvers: Vec<String>,
    /// The user id that gets direct messages, and may cancel.
    pub owner: Option<String>,
    /// The pause between polls. Default: 10s.
    pub poll: Option<Span>,
}
