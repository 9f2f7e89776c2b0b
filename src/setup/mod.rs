//! Sets a repository and its agents up, and checks that they still are.

pub mod doctor;
pub mod explain;
pub mod init;
pub mod install;
