//! Rewrites source code so that it can be made wrong at run time: knock-outs and mutants.
//!
//! All alterations of a file are written into it at once, each behind a probe, so that it is built
//! once. An alteration only adds text around the original, which runs as before while its probe is off.
//!
//! Probes talk through two files in one directory:
//!
//! | File | Holds |
//! |---|---|
//! | `on` | the ids that are switched on, separated by white space; it is read once |
//! | `hits` | `ID<tab>LABEL` for each probe that was evaluated, once for each id and label |
//!
//! The label names the running test, and is empty where that is unknown. A probe that cannot use
//! either file throws.

mod compiler_errors;
pub(super) mod dialect;
mod digest;
mod instrument;
mod marks;
mod mutants;
pub(super) mod nodes;
mod noise;
mod scope;
mod targets;
pub(super) mod type_text;

pub use instrument::Instrumented;
pub use marks::{Mark, Marked};

use super::signature::Signature;
use dialect::Wrap;

/// One way to make code wrong.
#[derive(Clone, Debug)]
pub struct Alteration {
    pub line: usize,
    /// For people: `return 0`, `crash`, `a < b → a <= b`.
    pub shown: String,
    layer: Layer,
    wrap: Wrap,
    /// What it needs around it, which is written once however many alterations ask for it.
    frame: Option<Wrap>,
}

impl Alteration {
    /// Whether it only shows that some lines run.
    pub fn is_mark(&self) -> bool {
        self.layer == Layer::Mark
    }
}

/// Of two wraps around the same bytes, the earlier layer is the outer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Header,
    Frame,
    Crash,
    Constant,
    Mark,
    Mutant,
}

/// A function outside test code.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    /// What stands around it, from the outside in: `shop.<Cart as Display>`. Only overloads, and
    /// functions that are anonymous or defined twice, share both scope and name.
    pub scope: Option<String>,
    pub line: usize,
    pub last_line: usize,
    /// Of its signature and body, without comments, docstrings, layout and Python's annotations.
    pub digest: u64,
    /// Where it stands in the file's text.
    pub bytes: std::ops::Range<usize>,
    pub body: std::ops::Range<usize>,
    pub body_hash: u64,
    pub signature: Signature,
    /// Logging, formatting for people and the like, for which nobody expects a test.
    pub is_incidental: bool,
    /// Its body becomes a crash. `None` where no probe can stand, as in a Rust `const fn`.
    pub crash: Option<Alteration>,
    /// Its body becomes `return <constant>`: at most two that fit the return type.
    ///
    /// In Rust the compiler may have the last word: where the type turns out to have no default,
    /// the probe is never evaluated.
    pub constants: Vec<Alteration>,
}

#[cfg(test)]
mod tests;
