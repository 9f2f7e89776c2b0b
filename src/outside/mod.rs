//! Outside tests: test files that are no part of a change. `alfred try`, the tester and the challenger
//! all run them here, and both agents write theirs in an [`AgentCopy`].

mod agent_copy;
mod bench;
mod commission;
mod compare;
mod joining;
pub mod relay;
mod run;
mod test_files;
mod tried;

pub use agent_copy::{AgentCopy, OLD_FILES};
pub use bench::{Bench, Terms, Tree};
pub use commission::{Commission, prompt_of};
pub use compare::Compared;
pub use run::Ended;
pub use test_files::{TestFiles, free_name};
pub use tried::{Outcome, Tried};
