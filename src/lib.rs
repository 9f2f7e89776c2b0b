//! alfred finds out by experiment whether a change does something, whether its tests hold it, and
//! whether a test was bent. With the same judge it carries a written plan to a merged branch.
//!
//! The public interface is the command line, its files and its JSON. The modules are private, so
//! that the compiler finds dead code.
//!
//! A module imports only from the rows below its own:
//!
//! | Modules | Job |
//! |---|---|
//! | `cli` | parse, call one operation, hand the result to `ui` |
//! | `hosts` | hook and MCP protocols |
//! | `ui` | the only code that prints or prompts |
//! | `approval` | acting on the gate's decisions |
//! | `setup`, `planning`, `status` | setting up; writing plans; where work stands |
//! | `dev` | scheduling steps, workers, batches |
//! | `merge` | proving and landing |
//! | `validate`, `trust` | verdicts |
//! | `report` | the record of a run, and what a person should look at |
//! | `judge` | the one verdict on a change |
//! | `outside` | tests that are no part of a change: having an agent write them, and running them |
//! | `review` | metrics, security, TDD stages, reviewers' reports |
//! | `gate`, `policy`, `select` | approvals; what work is judged by; which plan is meant |
//! | `checklist`, `ledger`, `agent` | receipts, lessons, agents |
//! | `proof` | the experiments: what to run, and what it has shown |
//! | `sides` | a change's code, functions and tests |
//! | `lang` | reading and altering source code |
//! | `workspace` | snapshots, changes, worktrees, running checks |
//! | `runners` | having test runners name each test, and reading that |
//! | `plan`, `store`, `config` | what is read from disk |
//! | `check` | the commands that work is judged by |
//! | `sys` | git, forges, processes, HTTP, files |
//! | `model` | findings, errors, events, text, secrets |

mod agent;
mod approval;
mod check;
mod checklist;
mod cli;
mod config;
mod dev;
mod gate;
mod hosts;
mod judge;
mod lang;
mod ledger;
mod merge;
mod model;
mod outside;
mod plan;
mod planning;
mod policy;
mod proof;
mod report;
mod review;
mod runners;
mod select;
mod setup;
mod sides;
mod status;
mod store;
mod sys;
mod trust;
mod ui;
mod validate;
mod workspace;

pub use cli::main;

/// What the project's own tests call directly. It changes without notice.
#[doc(hidden)]
pub mod internals {
    pub use crate::agent::Role;
    pub use crate::check::Command as CheckCommand;
    pub use crate::checklist::Checklist;
    pub use crate::cli::{command, completion_script};
    pub use crate::dev::schedule::Schedule;
    pub use crate::hosts::hook::answer as answer_hook;
    pub use crate::ledger::Ledger;
    pub use crate::model::order::sorted;
    pub use crate::model::secret::{find as find_secrets, redact};
    pub use crate::model::text::indent;
    pub use crate::model::{Category, Ctx, Event, PathSet, Result, Rule, Severity, Silent};
    pub use crate::plan::{Contract, Plan, PlanRef, Status, import};
    pub use crate::review::reviewer::read as read_review;
    pub use crate::runners::{
        Choice, Coverage, Reading, RunOptions, TestResult, TestResults, TestStatus, TestsInFile,
        TimeLimit, read_junit, read_output,
    };
    pub use crate::sys::files::entries;
    pub use crate::sys::process::{Job, find_program};
    pub use crate::ui::schema::named as schema;
}
