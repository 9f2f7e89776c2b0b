//! The hook and MCP protocols: a second way in to the same operations.

mod context;
pub mod hook;
pub mod mcp;
mod surrogates;
mod tools;
