//! `alfred try`.

use std::path::PathBuf;

use super::App;
use crate::model::{Exit, Result};
use crate::validate::try_files::{Options, try_files};

/// Run test files on the base and on the change, in the sandbox, and show both results
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred try tests/test_hunch.py\n  alfred try --base HEAD^ cart.test.ts"
)]
pub struct Args {
    /// Files of tests, and helpers that they need; or a file that the challenger has written
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where the work began [default: the merge base with the base branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// A command that runs tests; may be repeated [default: the project's]
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
    /// Also write the challenger's files into your checkout
    #[arg(long)]
    keep: bool,
    /// Let the tests reach servers that they did not start, such as your database
    #[arg(long)]
    network: bool,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let Self { files, base, verify, keep, network } = self;
        if network {
            crate::checklist::require_person("try --network")?;
        }
        app.show(try_files(
            || app.repo(),
            &app.ctx,
            &Options { files, base, verify, network, keep },
        ))
    }
}
