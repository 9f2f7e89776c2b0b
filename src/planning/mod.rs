//! Writing, importing, checking and abandoning plans.

pub mod abandon;
pub mod draft;
pub mod import;
pub mod modes;
pub mod plans;
