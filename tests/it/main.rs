//! Every test starts the real binary and real git from an empty environment.
//!
//! Those marked `ignore` need tools beside Rust and git. `.ci/run` installs them, and runs all.
#![expect(clippy::disallowed_methods, reason = "tests start programs of their own")]

mod agents;
mod batches;
mod checklist;
mod ci;
mod clients;
mod dev;
mod docs;
mod elsewhere;
mod environment;
mod false_done;
mod faults;
mod forges;
mod gate;
mod git_hooks;
mod hints;
mod hooks;
mod import;
mod install;
mod judging;
mod known_state;
mod landing;
mod languages;
mod ledger;
mod mcp;
mod merge;
mod monorepo;
mod nothing_lost;
mod output;
mod parallel;
mod plans;
mod pool;
mod proof_suite;
mod properties;
mod prove;
mod prove_in_plans;
mod report;
mod requirements;
mod review;
mod reviewers;
mod rework;
mod rules;
mod runners;
mod sandbox;
mod security;
mod selection;
mod set_up_faults;
mod slack;
mod stored_formats;
mod support;
mod tdd;
mod tester;
mod toolchains;
mod validate;
