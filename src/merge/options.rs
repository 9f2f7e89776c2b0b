//! What `alfred merge` is asked to do.

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, Choice};
use crate::model::{Code, Error};
use crate::workspace::Side;

/// What to do with validated work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Local,
    Pr,
    Review,
    Keep,
}

/// The flags of `alfred merge`.
#[derive(Default)]
pub struct Options {
    pub way: Option<Way>,
    pub in_place: bool,
    /// Land one commit.
    pub squash: bool,
    /// The commands for a change without a plan.
    pub verify: Vec<String>,
    /// Without a plan: a person has looked at whatever would wait for one.
    pub accept: bool,
    /// For the commit of what is not committed yet, and for a squash.
    pub message: Option<String>,
    pub resolve: Option<Side>,
    /// Settles a conflict, in place of a side. Without `resolve`, a person is asked first.
    pub resolver: Option<Agent>,
    /// `None` leaves the reviewer out.
    pub reviewer: Option<Choice>,
}

/// The error for a merge with no way, where nobody can be asked.
pub fn which_way() -> Error {
    Error::new(Code::Usage, "merge needs to know which way")
        .hint("pass --local, --pr, --review or --keep")
}
