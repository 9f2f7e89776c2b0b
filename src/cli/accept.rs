//! `--accept`, which `prove` and `validate` share.

use crate::judge::Acceptance;

/// A person's word.
#[derive(clap::Args)]
#[group(id = "acceptance")]
pub struct Args {
    /// Your word that what waits for a person is meant, such as a changed test or a regression
    #[arg(long)]
    accept: bool,
    /// Whose word --accept is [default: git's user]
    #[arg(long, value_name = "NAME", requires = "accept")]
    by: Option<String>,
}

impl Args {
    /// `None` without --accept.
    pub fn given(self) -> Option<Acceptance> {
        self.accept.then_some(Acceptance { by: self.by })
    }
}
