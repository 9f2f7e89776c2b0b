//! Has test runners name every test, and reads what came of each.
//!
//! A [`Reading`] goes with one command. It learns of tests in three ways: from hooks that runners
//! load, and that write a journal; from the command's output; and from JUnit reports.

mod cargo;
mod cargo_failures;
mod cargo_metadata;
mod cargo_targets;
mod coverage;
mod ctest;
mod go;
mod hooks;
mod jest;
mod journal;
mod junit;
mod nextest;
mod node_spec;
mod output;
mod phpunit;
mod prove;
mod pytest;
mod readable;
mod reading;
mod reason;
mod reports;
mod results;
mod session;
mod tap;
mod unittest;

pub use coverage::Coverage;
pub use junit::{parse_xml, read_junit};
pub use output::read_output;
pub use reading::{READING, Reading, RunOptions};
pub use reason::says_name_is_missing;
pub use reports::Reports;
pub use results::{Origin, TestResult, TestResults, TestStatus, Unloaded};
