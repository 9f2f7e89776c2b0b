//! What has become of the work: where it stands, its logs and reports, and what can be removed.

pub mod clean;
mod landed;
pub mod log;
pub mod notify;
pub mod overview;
mod position;
pub mod report;
