//! The command line. Each subcommand parses, calls one operation, and hands the result to `ui`.

mod accept;
mod checklist;
mod completions;
mod dev;
mod external;
mod gate;
mod ledger;
mod maintenance;
mod merge;
mod plan;
mod prove;
mod report;
mod request;
mod review;
mod setup;
mod try_files;
mod validate;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

pub use completions::script as completion_script;

use crate::agent::{Agent, Allowance, Choice};
use crate::model::{Code, Ctx, Error, Exit, OrIo, Result};
use crate::plan::Plan;
use crate::select::{self, Purpose};
use crate::sys::sandbox::supervisor;
use crate::ui::{self, Report, Style, Ui};
use crate::workspace::Repo;

const HELP: &str = "\
{about}

Start here:
  alfred prove         judge the work in this checkout; it needs no plan and no settings
  alfred install       have Claude Code, Codex or Gemini CLI prove its work before it stops
  alfred init          set a repository up for plans and agents
  alfred do REQUEST    have an agent plan a change, and make it
  alfred merge         land it

{usage-heading} {usage}

{all-args}{after-help}";

const AFTER_HELP: &str = "\
Example:
  alfred prove --base main
  alfred do \"Refuse expired coupons\" && alfred merge --pr

Exit codes:
  0  passed, or nothing to do       3  no checklist, or no active plan
  1  a check said no, work remains  4  a person must act
  2  usage, or could not tell       128+n  stopped by signal n";

/// Finds out by experiment whether a change does something, whether its tests hold it, and whether a test was bent
#[derive(Parser)]
#[command(name = "alfred", bin_name = "alfred", version, after_help = AFTER_HELP, help_template = HELP, arg_required_else_help = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, and never prompt
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Global options")]
    directory: Option<PathBuf>,
    /// When to use colour
    #[arg(
        long,
        value_name = "WHEN",
        default_value = "auto",
        global = true,
        help_heading = "Global options"
    )]
    color: ColorChoice,
    /// Say nothing unless something is wrong
    #[arg(short, long, global = true, help_heading = "Global options")]
    quiet: bool,
    /// Show every finding whole, and what agents are doing
    #[arg(short, long, global = true, help_heading = "Global options")]
    verbose: bool,
}

/// Declares the subcommands, each with the type that holds its arguments and runs it.
macro_rules! subcommands {
    ($($(#[$meta:meta])* $name:ident($args:ty),)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($(#[$meta])* $name($args),)*
            #[command(external_subcommand)]
            External(Vec<OsString>),
        }

        impl Command {
            fn run(self, app: &App) -> Result<Exit> {
                match self {
                    $(Self::$name(args) => args.run(app),)*
                    Self::External(words) => Err(external::run(&words)),
                }
            }
        }
    };
}

subcommands! {
    Prove(prove::Args),
    Try(try_files::Args),
    Do(request::Args),
    #[command(subcommand)]
    Plan(plan::Command),
    Dev(dev::Args),
    #[command(subcommand)]
    Checklist(checklist::Command),
    Validate(validate::Args),
    Report(report::Args),
    Review(review::Args),
    Explain(review::Explain),
    #[command(subcommand)]
    Ledger(ledger::Command),
    Merge(merge::Args),
    #[command(subcommand)]
    Gate(gate::Command),
    Trust(review::Trust),
    Status(maintenance::Status),
    Log(maintenance::Log),
    Clean(maintenance::Clean),
    Init(setup::Init),
    Install(setup::Install),
    Doctor(setup::Doctor),
    Hook(setup::Hook),
    Mcp(setup::Mcp),
    Schema(maintenance::Schema),
    Completions(completions::Args),
}

/// What every subcommand is given.
struct App {
    ui: Ui,
    ctx: Ctx,
}

impl App {
    fn repo(&self) -> Result<Repo> {
        Repo::open(Path::new("."))
    }

    /// The checkout that holds the work on a plan, which need not be this one.
    fn locate(&self, typed: Option<String>, purpose: Purpose) -> Result<select::Located> {
        select::locate(&self.repo()?, &self.ctx, typed, purpose)
    }

    /// The plan that the user named, or else the only active one.
    fn plan(&self, repo: &Repo, typed: Option<&str>) -> Result<Plan> {
        Plan::load(&select::one(repo, &self.ctx, typed, Purpose::Work)?)
    }

    /// Writes the reports for CI. With `repo`, they do not count as a change to its tree.
    fn publish(
        &self,
        repo: Option<&Repo>,
        summary: &ui::ci::Summary,
        outputs: &ui::ci::Outputs,
    ) -> Result<()> {
        let project = Repo::locate(Path::new(".")).map(|here| here.git.prefix);
        summary.publish(&self.ui, outputs, &project.unwrap_or_default())?;
        if let Some(repo) = repo {
            for path in outputs.junit.iter().chain(&outputs.sarif) {
                repo.leave_out(path)?;
            }
        }
        Ok(())
    }

    /// After a signal no result is believed, since the signal may have cut a child short.
    fn show(&self, report: Result<impl Report>) -> Result<Exit> {
        let report = report?;
        if report.error().is_none_or(|error| error.code != Code::Interrupted) {
            self.ctx.check()?;
        }
        Ok(self.ui.report(&report))
    }
}

/// The error for a flag or a command that cannot do without an agent.
fn needs_agent(what: &str) -> Error {
    Error::new(Code::Usage, format!("{what} needs an agent"))
        .hint("pass --agent claude, or set `preset` or `command` under [agent] in alfred.toml")
}

/// Who gives the independent review.
#[derive(Default, clap::Args)]
struct Reviewer {
    /// Have this preset (claude, codex, gemini, opencode) or command review
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Leave the configured reviewer out
    #[arg(long, conflicts_with = "reviewer")]
    no_reviewer: bool,
}

impl Reviewer {
    /// `None` with --no-reviewer.
    fn choice(&self, allowance: std::sync::Arc<Allowance>) -> Option<Choice> {
        (!self.no_reviewer).then(|| Choice { named: self.reviewer.clone(), allowance })
    }

    /// The reviewer under the checkout's own settings.
    fn agent(&self, repo: &Repo) -> Option<Agent> {
        self.choice(Allowance::new(None, false))?.agent(&repo.config.reviewer)
    }
}

/// The definition that completions and man pages are generated from.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs alfred with the arguments of this process.
pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    if args.get(1).is_some_and(|first| first == supervisor::COMMAND) {
        return ExitCode::from(supervisor::main(&args[2..]).unwrap_or_else(|cause| {
            ui::eprint(&format!("{cause}\n"));
            Exit::Usage.code()
        }));
    }
    let words: Vec<String> =
        args.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let asks_help = words.iter().any(|word| word == "-h" || word == "--help");
    let exit = match words.split_first() {
        // Not through clap: that costs time, and a host takes its usage error for a block.
        Some((first, flags)) if first == "hook" && !asks_help => {
            crate::hosts::hook::run(flags);
            Exit::Passed
        }
        Some((first, typed)) if first == completions::NAMES => completions::names(typed),
        _ => Cli::try_parse_from(&args)
            .or_else(|error| {
                ledger::as_plain_words(&args)
                    .and_then(|args| Cli::try_parse_from(args).ok())
                    .ok_or(error)
            })
            .map_or_else(|error| usage(&error, &words), run),
    };
    ExitCode::from(exit.code())
}

fn run(cli: Cli) -> Exit {
    let ui = Ui::new(Style { json: cli.json, quiet: cli.quiet, verbose: cli.verbose }, cli.color);
    let app = App { ctx: ui.ctx(), ui };
    let entered =
        cli.directory.map_or(Ok(()), |dir| std::env::set_current_dir(&dir).or_io("enter", dir));
    let is_late_json = matches!(&cli.command, Command::External(words) if words.iter().any(|word| word == "--json"));
    let mut error = match entered.and_then(|()| cli.command.run(&app)) {
        Ok(exit) => return exit,
        Err(error) => error,
    };
    // A signal may be what made a child fail, so it is the cause to report.
    if error.code != Code::Interrupted
        && let Err(signal) = app.ctx.check()
    {
        error = signal;
    }
    if is_late_json { json_ui().fail(&error) } else { app.ui.fail(&error) }
}

fn json_ui() -> Ui {
    Ui::new(Style { json: true, ..Style::default() }, ColorChoice::Auto)
}

fn usage(error: &clap::Error, words: &[String]) -> Exit {
    let (text, wants_json) = (
        error.render(),
        words.iter().take_while(|word| *word != "--").any(|word| word == "--json"),
    );
    match (error.use_stderr(), wants_json) {
        (false, true) => return json_ui().verbatim("text", &text.to_string()),
        (false, false) => ui::print(&text.ansi().to_string()),
        (true, true) => {
            let text = text.to_string();
            let (message, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
            json_ui().fail(
                &Error::new(Code::Usage, message.trim_start_matches("error: "))
                    .hint(rest.trim().replace("\n\n", "\n")),
            );
        }
        (true, false) => ui::eprint(&text.ansi().to_string()),
    }
    if error.use_stderr() { Exit::Usage } else { Exit::Passed }
}
