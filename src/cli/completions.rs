//! `alfred completions`: clap's scripts, extended to ask alfred for plan names and item ids.

use std::path::Path;
use std::sync::Arc;

use clap_complete::Shell;

use super::App;
use crate::checklist::{self, Checklist};
use crate::model::{Ctx, Exit, Result, Silent, text};
use crate::plan::{PLAN_FILE, Plan};
use crate::select::{self, Purpose};
use crate::workspace::Repo;

/// The hidden command that the scripts call with the words typed so far.
pub const NAMES: &str = "__complete";

const BASH: &str = r#"
_alfred_with_names() {
    _alfred "$@"
    local name names=()
    while IFS= read -r name; do
        [[ $name == "$2"* ]] && names+=("$(printf %q "$name")")
    done < <(alfred __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
    ((${#names[@]} == 0)) || COMPREPLY=("${names[@]}")
}
complete -F _alfred_with_names -o bashdefault -o default alfred
"#;
const ZSH: &str = r#"_alfred() {
    local -a names
    names=(${(f)"$(alfred __complete "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
    compadd -a names && return
"#;
const FISH: &str =
    "complete -c alfred -a '(alfred __complete (commandline -opc)[2..] 2>/dev/null)'\n";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  alfred completions fish > ~/.config/fish/completions/alfred.fish"
)]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<Exit> {
        Ok(app.ui.verbatim("script", &script(self.shell)))
    }
}

/// The completion script for a shell.
pub fn script(shell: Shell) -> String {
    let mut bytes = Vec::new();
    clap_complete::generate(shell, &mut super::command(), "alfred", &mut bytes);
    let script = String::from_utf8_lossy(&bytes).into_owned();
    match shell {
        Shell::Bash => script + BASH,
        Shell::Zsh => script.replacen("_alfred() {\n", ZSH, 1),
        Shell::Fish => script + FISH,
        _ => script,
    }
}

/// Prints what may follow the words typed so far. Whatever fails only means fewer names, since a
/// shell has no place to show an error.
pub fn names(typed: &[String]) -> Exit {
    let names = Repo::open(Path::new(".")).map(|repo| candidates(&repo, typed)).unwrap_or_default();
    crate::ui::print(&names.iter().map(|name| text::one_line(name) + "\n").collect::<String>());
    Exit::Passed
}

/// Where the words typed so far have led.
struct Position<'a> {
    command: &'a clap::Command,
    /// The positional arguments.
    given: Vec<&'a str>,
    /// The option that waits for its value.
    option: Option<&'a clap::Arg>,
}

impl<'a> Position<'a> {
    fn after(root: &'a clap::Command, typed: &'a [String]) -> Self {
        let (mut command, mut given, mut option) = (root, Vec::new(), None);
        for word in typed {
            match command.find_subcommand(word) {
                _ if option.take().is_some() => {}
                Some(inner) => command = inner,
                None if word.starts_with('-') => {
                    option = command.get_arguments().find(|arg| takes_value(arg, word))
                }
                None => given.push(word.as_str()),
            }
        }
        Self { command, given, option }
    }
}

fn candidates(repo: &Repo, typed: &[String]) -> Vec<String> {
    let mut root = super::command();
    root.build();
    let Position { command, given, option } = Position::after(&root, typed);
    let has = |id: &str| {
        option.map_or_else(
            || command.get_positionals().any(|arg| arg.get_id() == id),
            |option| option.get_id() == id,
        )
    };
    let wants_plan = has("plans") || (has("plan") && (given.is_empty() || option.is_some()));
    let mut names = Vec::new();
    if wants_plan {
        names.extend(repo.plans.holding(PLAN_FILE).into_iter().flatten().map(|at| at.name));
    }
    if has("id") && given.len() < 2 {
        names.extend(ids(repo, given.first().copied(), command.get_name()).into_iter().flatten());
    }
    names
}

fn takes_value(arg: &clap::Arg, word: &str) -> bool {
    let is_named = word.strip_prefix("--").map_or_else(
        || arg.get_short().is_some_and(|short| word == format!("-{short}")),
        |long| arg.get_long() == Some(long),
    );
    is_named && arg.get_action().takes_values() && !arg.is_require_equals_set()
}

fn ids(repo: &Repo, plan: Option<&str>, command: &str) -> Option<Vec<String>> {
    let at =
        select::one(repo, &Ctx::new(Arc::new(Silent), Arc::default()), plan, Purpose::Work).ok()?;
    Some(match command {
        "attest" => checklist::manual_items(&Plan::load(&at).ok()?, &[], &Default::default())
            .into_iter()
            .map(|item| item.id)
            .collect(),
        _ => Checklist::load(&at).ok()??.0.iter().map(checklist::Item::id).collect(),
    })
}
