//! Has test runners name every test, and reads what came of each.
//!
//! A [`Reading`] goes with one command. It learns of tests in three ways: from hooks that runners
//! load, and that write a journal; from the command's output; and from JUnit reports.

mod cargo;
mod cargo_failures;
mod cargo_metadata;
mod cargo_targets;
mod choice;
mod coverage;
mod ctest;
mod go;
mod hooks;
mod ids;
mod jest;
mod journal;
mod junit;
mod labels;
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

pub use choice::{Choice, TestsInFile, TimeLimit};
pub use coverage::Coverage;
pub use ids::TestId;
pub use junit::{parse_xml, read_junit};
pub use labels::Labels;
pub use output::read_output;
pub use reading::{READING, Reading, RunOptions, checks_output};
pub use reason::{
    Missing, is_assertion, is_crash, is_same_cause, missing_member, missing_names, missing_path,
    says_command_is_unknown, says_coverage_is_low, says_data_is_missing, says_import_is_circular,
    says_import_is_missing, says_name_is_missing, says_no_test_was_found,
};
pub use reports::Reports;
pub use results::{TestResult, TestResults, TestStatus, Unloaded};
