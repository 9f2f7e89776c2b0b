//! `alfred validate`.

use super::{App, Reviewer};
use crate::agent::Allowance;
use crate::model::{Code, Error, Exit, Result};
use crate::select::{self, Located, Purpose};
use crate::status::report::Reports;
use crate::sys::files;
use crate::ui::ci::{Outputs, Summary};
use crate::validate;

/// Spec, done conditions, review and security: one verdict
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred validate coupons --prove\n  alfred validate --verify \"cargo test\"\n  alfred validate --check --changed"
)]
pub struct Args {
    /// A plan's name, a part of it, or its path [default: those worked on in this branch]
    plan: Option<String>,
    /// Write nothing; for CI, and works in a fresh clone
    #[arg(long)]
    check: bool,
    /// Take the plans that this branch touches, and flag terms that it altered
    #[arg(long, conflicts_with_all = ["plan", "verify"])]
    changed: bool,
    /// Judge a small change by this command, with no plan; may be repeated
    #[arg(long, value_name = "CMD", conflicts_with = "plan")]
    verify: Vec<String>,
    /// Fail without evidence, whatever the kind
    #[arg(long)]
    prove: bool,
    #[command(flatten)]
    accept: super::accept::Args,
    /// Where the work began [default: the merge base with the base branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    #[command(flatten)]
    reviewer: Reviewer,
    /// Also write the result as a short comment for a pull request, in Markdown
    #[arg(long, value_name = "FILE")]
    comment: Option<std::path::PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        let (mut repo, mut typed) = (app.repo()?, self.plan);
        if self.verify.is_empty() && !self.changed {
            Located { repo, typed } = select::locate(&repo, &app.ctx, typed, Purpose::Validate)?;
        }
        let (repo, ctx) = (&repo, &app.ctx);
        let reviewer = self.reviewer.choice(Allowance::new(None, false));
        let options = validate::Options {
            base: self.base,
            check: self.check,
            prove: self.prove,
            accept: self.accept.given(),
            reviewer,
            ..Default::default()
        };
        if options.accept.is_some() && self.verify.is_empty() && !self.check {
            return Err(Error::new(Code::Usage, "--accept goes with --verify or --check")
                .hint("under a plan, a person attests: alfred checklist attest ID --note TEXT"));
        }
        let report = if !self.verify.is_empty() {
            validate::validate_commands(repo, ctx, &self.verify, &options)
        } else if self.changed {
            validate::validate_changed(repo, ctx, &options)
        } else {
            let plans = select::plans(repo, ctx, typed.as_deref(), Purpose::Validate);
            validate::validate_all(repo, ctx, &plans.map_err(without_a_plan)?, &options)
        }?;
        let may_write = !self.check && self.verify.is_empty();
        let mut summary = Summary::of_verdict(&report.verdict);
        if crate::ui::ci::on_github() {
            summary.report = Reports::of_validation(repo, &report)?.markdown();
        }
        if let Some(path) = &self.comment {
            files::write(path, Reports::of_validation(repo, &report)?.comment())?;
            may_write.then(|| repo.leave_out(path)).transpose()?;
        }
        app.publish(may_write.then_some(repo), &summary, &self.outputs)?;
        app.show(Ok(report))
    }
}

fn without_a_plan(error: Error) -> Error {
    if error.code != Code::NoPlan {
        return error;
    }
    error.hint("to judge a change that has none: alfred prove, or alfred validate --verify CMD")
}
