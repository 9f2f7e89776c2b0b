//! `alfred report`.

use std::path::PathBuf;

use super::App;
use crate::model::{Exit, Result};
use crate::status::{log, report};
use crate::sys::files;
use crate::ui::html;

/// Say what happened in a run, and what to look at before the merge
#[derive(clap::Args)]
#[command(after_help = "Example:\n  alfred report\n  alfred report coupons --html report.html")]
pub struct Args {
    /// A plan's name, a part of it, or its path [default: the last run or proof on this branch]
    plan: Option<String>,
    /// Print Markdown, as for a pull request
    #[arg(long, conflicts_with = "html")]
    markdown: bool,
    /// Write one page that also holds the diff and the logs, and loads nothing
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let repo = &app.repo()?;
        let reports = report::report(repo, self.plan.as_deref())?;
        if self.markdown {
            return Ok(app.ui.verbatim("markdown", &reports.markdown()));
        }
        let Some(path) = &self.html else { return app.show(Ok(reports)) };
        let logs = reports.keys.iter().map(|key| log::outputs(repo, key));
        files::write(path, html::render(&reports, &logs.collect::<Result<Vec<_>>>()?)?)?;
        repo.leave_out(path)?;
        if app.ui.is_json() {
            return app.show(Ok(reports));
        }
        app.ctx.note(format!("wrote {}", path.display()));
        Ok(Exit::Passed)
    }
}
