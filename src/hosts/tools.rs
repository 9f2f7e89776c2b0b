//! The tools of the MCP server. None attests, forces a pin, approves or merges.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::agent::Choice;
use crate::config::Span;
use crate::model::{Category, Code, Ctx, Error, Kind, Result, Severity};
use crate::plan::{Plan, PlanRef};
use crate::review::{self, tdd};
use crate::select::{self, Located, Purpose};
use crate::ui::{Report, json, schema};
use crate::workspace::Repo;
use crate::{checklist, ledger, validate};

type Call = Box<dyn Fn(&Ctx, Value) -> Result<Value> + Send + Sync>;

/// One tool: its name, its arguments' schema, and what it does.
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
    pub call: Call,
}

fn tool<A: DeserializeOwned + JsonSchema + 'static, R: Report + 'static>(
    name: &'static str,
    description: &'static str,
    run: fn(&Ctx, A) -> Result<R>,
) -> Tool {
    let call = move |ctx: &Ctx, arguments: Value| {
        let arguments = serde_json::from_value(arguments)
            .map_err(|cause| Error::new(Code::Usage, format!("bad arguments: {cause}")))?;
        run(ctx, arguments).map(|report| json::result(&report))
    };
    let mut schema = schema::input::<A>();
    schema["properties"] = schema.get("properties").cloned().unwrap_or(serde_json::json!({}));
    Tool { name, description, schema, call: Box::new(call) }
}

/// Declares a tool's arguments. An unknown one, such as `force`, is an error.
macro_rules! arguments {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        struct $name { $($(#[$meta])* $field: $type),* }
    )*};
}

arguments! {
    Nothing {}
    Prompt { prompt: String }
    OnPlan {
        /// A plan's name or a part of it. Default: the only active plan.
        plan: Option<String>,
    }
    Check {
        plan: Option<String>,
        /// Also run the conditions, and warn if all pass before the work.
        #[serde(default)]
        baseline: bool,
    }
    Complete { plan: Option<String>, id: String }
    Validate {
        plan: Option<String>,
        /// Commands to judge a small change by, in place of a plan.
        #[serde(default)]
        verify: Vec<String>,
    }
    Prove {
        plan: Option<String>,
        /// Commands that run tests. Default: the plan's and the project's.
        #[serde(default)]
        verify: Vec<String>,
        kind: Option<Kind>,
        /// Where the work began. Default: the merge base with the base branch.
        base: Option<String>,
        /// Run only the tests near the change. This never stands for a merge.
        #[serde(default)]
        quick: bool,
        /// Try everything for at most this long. The next call goes on from there.
        budget: Option<Span>,
        /// Also make each changed line wrong.
        #[serde(default)]
        mutants: bool,
    }
    Try {
        /// Files of tests, and helpers that they need.
        files: Vec<std::path::PathBuf>,
        /// Where the work began. Default: the merge base with the base branch.
        base: Option<String>,
        /// Commands that run tests. Default: the project's.
        #[serde(default)]
        verify: Vec<String>,
    }
    Review { base: Option<String>, stage: Option<tdd::Stage> }
    Upsert { category: Category, severity: Severity, pattern: String }
}

fn repo() -> Result<Repo> {
    Repo::open(Path::new("."))
}

fn on_plan<R>(
    ctx: &Ctx,
    plan: Option<String>,
    run: impl FnOnce(&Repo, &PlanRef) -> Result<R>,
) -> Result<R> {
    let Located { repo, typed } = select::locate(&repo()?, ctx, plan, Purpose::Work)?;
    run(&repo, &select::one(&repo, ctx, typed.as_deref(), Purpose::Work)?)
}

/// Every tool, in the order in which they are listed.
pub fn all() -> Vec<Tool> {
    vec![
        tool(
            "parse_mode",
            "Read the PLAN, ACT, EVAL or AUTO keyword of a prompt, and get that mode's instructions.",
            |ctx, Prompt { prompt }| {
                Ok(crate::planning::modes::Parsed {
                    state: repo().and_then(|repo| super::context::state_of(&repo, ctx)).ok(),
                    ..crate::planning::modes::parse(&prompt)
                })
            },
        ),
        tool(
            "status",
            "Where every active plan stands, and the command to run next.",
            |ctx, Nothing {}| crate::status::overview::status(&repo()?, ctx),
        ),
        tool(
            "plan_check",
            "Report what is wrong with a plan, with line numbers.",
            |ctx, Check { plan, baseline }| {
                on_plan(ctx, plan, |repo, at| {
                    crate::planning::plans::check(repo, ctx, Plan::load(at)?, baseline)
                })
            },
        ),
        tool(
            "checklist_init",
            "Derive the checklist from a plan, and pin what the work is judged by.",
            |ctx, OnPlan { plan }| {
                on_plan(ctx, plan, |repo, at| {
                    checklist::init_from_plan(repo, &Plan::load(at)?, false)
                })
            },
        ),
        tool(
            "checklist_complete",
            "Run one item's command. Only exit 0 passes it.",
            |ctx, Complete { plan, id }| {
                on_plan(ctx, plan, |repo, at| checklist::complete(repo, ctx, at, &id))
            },
        ),
        tool(
            "checklist_verify",
            "Run every item again, and take back passes that no longer hold.",
            |ctx, OnPlan { plan }| {
                on_plan(ctx, plan, |repo, at| checklist::verify(repo, ctx, at, 1, None))
            },
        ),
        tool(
            "validate",
            "Spec, done conditions, review and security: the one verdict on whether work is done.",
            run_validate,
        ),
        tool(
            "prove",
            "Show by experiment which tests need the change, which old ones had to change, and which changed functions no test holds. Needs no plan, and writes nothing in the repository.",
            |ctx, Prove { plan, verify, kind, base, budget, mutants, quick }| {
                let experiments = crate::judge::Options {
                    budget: budget.map(|span| span.0),
                    mutants,
                    quick,
                    can_resume: true,
                    ..Default::default()
                };
                crate::validate::prove::prove(
                    &repo()?,
                    ctx,
                    &crate::validate::prove::Options {
                        plan,
                        verify,
                        kind,
                        base,
                        experiments,
                        ..Default::default()
                    },
                )
            },
        ),
        tool(
            "try",
            "Run test files on the base and on the change, in the sandbox, and get both results for each test. Writes nothing in the repository.",
            |ctx, Try { files, base, verify }| {
                let options =
                    validate::try_files::Options { files, base, verify, ..Default::default() };
                validate::try_files::try_files(repo, ctx, &options)
            },
        ),
        tool(
            "report",
            "What happened in the last run of a plan or proof of this branch, and what a person should look at before the merge.",
            |_, OnPlan { plan }| crate::status::report::report(&repo()?, plan.as_deref()),
        ),
        tool("review", "Review the change against its base, or one TDD stage.", run_review),
        tool("ledger_list", "The defects that keep coming back.", |_, Nothing {}| {
            ledger::list(&repo()?)
        }),
        tool("ledger_digest", "The five most frequent defects.", |_, Nothing {}| {
            ledger::digest(&repo()?, ledger::DIGEST_ROWS)
        }),
        tool(
            "ledger_upsert",
            "Record a defect, in words that fit any file.",
            |_, Upsert { category, severity, pattern }| {
                ledger::upsert(&repo()?, category, severity, &pattern)
            },
        ),
    ]
}

fn run_validate(
    ctx: &Ctx,
    Validate { plan, verify }: Validate,
) -> Result<validate::ValidateReport> {
    let repo = repo()?;
    let options = validate::Options { reviewer: Some(Choice::configured()), ..Default::default() };
    if !verify.is_empty() {
        return validate::validate_commands(&repo, ctx, &verify, &options);
    }
    let Located { repo, typed } = select::locate(&repo, ctx, plan, Purpose::Validate)?;
    validate::validate_all(
        &repo,
        ctx,
        &select::plans(&repo, ctx, typed.as_deref(), Purpose::Validate)?,
        &options,
    )
}

fn run_review(ctx: &Ctx, Review { base, stage }: Review) -> Result<review::ReviewReport> {
    let repo = repo()?;
    let options = review::Options {
        base,
        plan: select::pinned(&repo)?,
        reviewer: Choice::configured().agent(&repo.config.reviewer),
        ..Default::default()
    };
    match stage {
        Some(stage) => tdd::review(&repo, ctx, &tdd::Request::new(stage, None), &options),
        None => review::review(&repo, ctx, &options),
    }
}
