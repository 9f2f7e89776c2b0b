//! Operations that span several parts.

pub mod cancel;
pub mod clean;
mod detect;
pub mod doctor;
pub mod explain;
pub mod init;
pub mod install;
pub mod log;
pub mod modes;
pub mod plans;
pub mod status;
pub mod watch;
