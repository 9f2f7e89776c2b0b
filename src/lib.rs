//! alfred finds out by experiment whether a change does something, whether its tests hold it, and
//! whether a test was bent. With the same judge it carries a written plan to a merged branch.
//!
//! The public interface is the command line, its files and its JSON. **This Rust API is not**: it
//! is public for the project's own tests and benchmarks, and changes without notice.
//!
//! A module imports only from the rows below its own:
//!
//! | Modules | Job |
//! |---|---|
//! | [`cli`] | parse, call one operation, hand the result to `ui` |
//! | [`hosts`] | hook and MCP protocols |
//! | [`ui`] | the only code that prints or prompts |
//! | [`approval`] | acting on the gate's decisions |
//! | [`setup`], [`planning`], [`status`] | setting up; writing plans; where work stands |
//! | [`dev`] | scheduling steps, workers, batches |
//! | [`merge`] | proving and landing |
//! | [`validate`], [`trust`] | verdicts |
//! | [`report`] | the record of a run, and what a person should look at |
//! | [`judge`] | the one verdict on a change |
//! | [`review`] | metrics, security, TDD stages, reviewers' reports |
//! | [`gate`], [`policy`], [`select`] | approvals; what work is judged by; which plan is meant |
//! | [`checklist`], [`ledger`], [`agent`] | receipts, lessons, agents |
//! | [`proof`] | the experiments: what to run, and what it has shown |
//! | [`sides`] | a change's code, functions and tests |
//! | [`lang`] | reading and altering source code |
//! | [`workspace`] | snapshots, changes, worktrees, running checks |
//! | [`runners`] | having test runners name each test, and reading that |
//! | [`plan`], [`store`], [`config`] | what is read from disk |
//! | [`check`] | the commands that work is judged by |
//! | [`sys`] | git, forges, processes, HTTP, files |
//! | [`model`] | findings, errors, events, text, secrets |

pub mod agent;
pub mod approval;
pub mod check;
pub mod checklist;
pub mod cli;
pub mod config;
pub mod dev;
pub mod gate;
pub mod hosts;
pub mod judge;
pub mod lang;
pub mod ledger;
pub mod merge;
pub mod model;
pub mod plan;
pub mod planning;
pub mod policy;
pub mod proof;
pub mod report;
pub mod review;
pub mod runners;
pub mod select;
pub mod setup;
pub mod sides;
pub mod status;
pub mod store;
pub mod sys;
pub mod trust;
pub mod ui;
pub mod validate;
pub mod workspace;
