//! The outside world: git, gh, processes, HTTP and files. Nothing else spawns.
#![expect(clippy::disallowed_methods, reason = "this is the one module that may call them")]

pub(crate) mod capture;
pub mod credentials;
pub mod files;
pub mod forge;
pub mod git;
pub mod http;
pub mod listing;
pub mod prefix;
pub mod process;
pub mod sandbox;
pub mod scratch_dir;
pub mod signals;
