//! Acts on the gate's decisions: starts approved work, and stops cancelled work.

pub mod cancel;
pub mod watch;
