//! alfred carries a written plan to a merged branch, and believes nothing it has not seen for itself.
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
//! | [`ops`] | what spans several parts |
//! | [`dev`] | scheduling steps, workers, batches |
//! | [`merge`] | proving and landing |
//! | [`validate`], [`trust`] | verdicts |
//! | [`report`] | the record of a run, and what a person should look at |
//! | [`proof`] | the experiments on a change |
//! | [`review`] | metrics, security, TDD stages, reviewers' reports |
//! | [`gate`], [`policy`], [`select`] | approvals; what work is judged by; which plan is meant |
//! | [`checklist`], [`ledger`], [`agent`], [`testrun`] | proof, lessons, agents, test reports |
//! | [`workspace`] | snapshots, changes, worktrees, running checks |
//! | [`runners`] | having test runners name each test, and reading that |
//! | [`plan`], [`store`], [`config`] | what is read from disk |
//! | [`sys`] | git, forges, processes, HTTP, files |
//! | [`model`] | findings, errors, events, text, secrets |

pub mod agent;
pub mod checklist;
pub mod cli;
pub mod config;
pub mod dev;
pub mod gate;
pub mod hosts;
pub mod ledger;
pub mod merge;
pub mod model;
pub mod ops;
pub mod plan;
pub mod policy;
pub mod proof;
pub mod report;
pub mod review;
pub mod runners;
pub mod select;
pub mod store;
pub mod sys;
pub mod testrun;
pub mod trust;
pub mod ui;
pub mod validate;
pub mod workspace;
