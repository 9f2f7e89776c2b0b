//! The outside world: git, gh, processes, HTTP and files. Nothing else spawns.
#![allow(clippy::disallowed_methods)]

mod capture;
pub mod files;
pub mod gh;
pub mod git;
pub mod http;
pub mod process;
pub mod signals;
