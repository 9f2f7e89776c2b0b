//! Operations that span several parts.

pub mod abandon;
pub mod cancel;
pub mod clean;
mod detect;
pub mod doctor;
pub mod draft;
pub mod explain;
pub mod import;
pub mod init;
pub mod install;
mod landed;
pub mod log;
pub mod modes;
pub mod notify;
pub mod plans;
mod position;
pub mod prove;
pub mod report;
pub mod status;
pub mod watch;
