//! `alfred ledger`.

use std::ffi::OsString;

use super::App;
use crate::ledger;
use crate::model::{Category, Exit, Result, Severity};

/// Defects that keep coming back
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  alfred ledger digest")]
pub enum Command {
    /// Add a defect, or count it again
    #[command(after_help = "Example:\n  alfred ledger upsert test high Tests depend on the clock")]
    Upsert {
        /// The kind of defect
        #[arg(ignore_case = true)]
        category: Category,
        /// How bad it is
        #[arg(ignore_case = true)]
        severity: Severity,
        /// What goes wrong, in words that fit any file
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// The most frequent defects, as agents are told them
    #[command(after_help = "Example:\n  alfred ledger digest 3")]
    Digest {
        /// How many
        #[arg(value_name = "K", default_value_t = ledger::DIGEST_ROWS)]
        rows: usize,
    },
    /// Every entry
    #[command(after_help = "Example:\n  alfred ledger list --json")]
    List,
    /// Remove an entry, and show it
    #[command(after_help = "Example:\n  alfred ledger remove F-003")]
    Remove {
        /// Its id
        #[arg(value_name = "ID")]
        entry: String,
    },
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let repo = &app.repo()?;
        match self {
            Self::Upsert { category, severity, words } => {
                app.show(ledger::upsert(repo, category, severity, &words.join(" ")))
            }
            Self::Digest { rows } => app.show(ledger::digest(repo, rows)),
            Self::List => app.show(ledger::list(repo)),
            Self::Remove { entry } => app.show(ledger::remove(repo, &entry)),
        }
    }
}

/// A lesson may name a flag, as in `upsert lint low avoid --force`. When that does not parse, the
/// words are tried again as plain text.
pub(super) fn as_plain_words(args: &[OsString]) -> Option<Vec<OsString>> {
    let first_word = args.windows(2).position(|pair| pair == ["ledger", "upsert"])? + 4;
    let (head, words) = args.split_at_checked(first_word)?;
    let is_ours = |word: &OsString| ["--help", "-h", "--json"].iter().any(|flag| word == flag);
    let (flags, words): (Vec<OsString>, Vec<OsString>) = words.iter().cloned().partition(is_ours);
    Some([head, &flags, &["--".into()], &words].concat())
}
