//! The engine against a lab that only pretends.

mod fake_lab;
mod properties;
mod tables;
