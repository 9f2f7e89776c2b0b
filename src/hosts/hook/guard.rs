//! Before a tool: what an agent may not do for itself.

use super::{Hook, Intervention, Reply};
use crate::check::shell;
use crate::judge::NETWORK_KEY;
use crate::model::Result;
use crate::plan::{CHECKLIST_FILE, PLAN_FILE};
use crate::store::Store;
use crate::sys::files;
use crate::workspace::worktree;

/// Denies a tool call that writes alfred's state, and asks about one that gives a person's word.
pub fn judge(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let calls = alfred_calls(shell_command(hook), 0);
    let denial = edited_paths(hook).iter().find_map(|path| protection(hook, path));
    let ask = |name| {
        format!("`{name}` is a person's word. The user must allow it, or run it themselves.")
    };
    let word = calls.iter().find_map(|words| persons_word(words));
    let word = word.or_else(|| allows_the_network(shell_command(hook)));
    reply.intervention = denial.map(Intervention::Deny).or(word.map(ask).map(Intervention::Ask));
    note_calls(hook, &calls)
}

/// Remembers that this turn works with alfred. A proof, or a check without a plan, is no work on one.
pub fn note_call(hook: &Hook) -> Result<()> {
    note_calls(hook, &alfred_calls(shell_command(hook), 0))
}

fn note_calls(hook: &Hook, calls: &[Vec<String>]) -> Result<()> {
    let is_a_proof = |word: &str| matches!(word, "prove" | "try");
    let tool = hook.field("tool_name");
    let is_tool = tool.starts_with("mcp")
        && tool.contains("alfred")
        && !tool.rsplit('_').next().is_some_and(is_a_proof);
    let is_for_plan = |words: &Vec<String>| {
        !words.iter().any(|it| it.starts_with("--verify") || it == "--help" || is_a_proof(it))
    };
    if is_tool || calls.iter().any(is_for_plan) {
        hook.update_turn(|turn| turn.called_alfred = true)?;
    }
    Ok(())
}

fn shell_command(hook: &Hook) -> &str {
    match hook.field("tool_name") {
        "Bash" | "Monitor" | "run_shell_command" => {
            hook.event["tool_input"]["command"].as_str().unwrap_or_default()
        }
        _ => "",
    }
}

/// The arguments of each call of alfred in a script, also under a wrapper or another shell.
fn alfred_calls(script: &str, depth: usize) -> Vec<Vec<String>> {
    if !script.contains("alfred") || depth > 3 {
        return Vec::new();
    }
    let calls = |words: Vec<String>| match words
        .first()
        .map(|program| program.rsplit('/').next().unwrap_or_default())
    {
        Some("bash" | "sh" | "zsh" | "eval") => {
            words.iter().skip(1).flat_map(|inner| alfred_calls(inner, depth + 1)).collect()
        }
        _ => {
            shell::alfred_arguments(&words).map(<[String]>::to_vec).into_iter().collect::<Vec<_>>()
        }
    };
    shell::invocations(script).into_iter().flat_map(calls).collect()
}

fn persons_word(words: &[String]) -> Option<&'static str> {
    let has = |word: &str| words.iter().any(|own| own == word);
    let commands = [
        ("alfred checklist attest", &["checklist", "attest"][..]),
        ("alfred checklist init --force", &["checklist", "init", "--force"]),
        ("alfred gate approve", &["gate", "approve"]),
        ("alfred plan abandon", &["plan", "abandon"]),
        ("--accept", &["--accept"]),
        ("--network", &["--network"]),
    ];
    commands
        .iter()
        .find(|(_, parts)| parts.iter().all(|part| has(part)) && !has("--help"))
        .map(|(name, _)| *name)
}

/// The setting that stands for `--network` in every later proof.
fn allows_the_network(script: &str) -> Option<&'static str> {
    let sets = |words: &Vec<String>| {
        let key = words.iter().position(|word| word.eq_ignore_ascii_case(NETWORK_KEY));
        words.iter().any(|word| word == "config") && key.is_some_and(|at| at + 1 < words.len())
    };
    (script.contains(NETWORK_KEY) && shell::invocations(script).iter().any(sets))
        .then_some("git config alfred.network")
}

fn edited_paths(hook: &Hook) -> Vec<String> {
    let input = &hook.event["tool_input"];
    let named =
        ["file_path", "notebook_path", "path"].iter().filter_map(|field| input[field].as_str());
    let patched = input["command"].as_str().unwrap_or_default().lines().filter_map(|line| {
        ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"]
            .iter()
            .find_map(|mark| line.strip_prefix(mark))
    });
    match hook.field("tool_name") {
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "write_file" | "replace" => {
            named.map(str::to_owned).collect()
        }
        _ => patched
            .map(|path| path.trim().to_owned())
            .chain(written_by(shell_command(hook)))
            .collect(),
    }
}

/// The files that a script plainly writes or removes. Reading them is free.
fn written_by(script: &str) -> Vec<String> {
    if !script.contains(CHECKLIST_FILE) && !script.contains("/alfred") {
        return Vec::new();
    }
    let targets = |words: Vec<String>| match words.first().map(String::as_str) {
        Some("tee" | "rm" | "mv" | "truncate" | "sponge") => words,
        Some("sed" | "perl")
            if words.iter().any(|word| {
                word.starts_with("-i") || word.starts_with("-pi") || word == "--in-place"
            }) =>
        {
            words
        }
        Some("cp" | "ln") => words.last().cloned().into_iter().collect(),
        _ => Vec::new(),
    };
    let commands = shell::invocations(script);
    let dirs: Vec<String> = commands
        .iter()
        .filter(|words| words.first().is_some_and(|word| word == "cd"))
        .filter_map(|words| words.get(1).cloned())
        .collect();
    let paths = commands
        .into_iter()
        .flat_map(targets)
        .chain(shell::redirect_targets(script))
        .chain(opened_for_writing(script));
    paths
        .map(|path| {
            dirs.iter()
                .chain([&path])
                .collect::<std::path::PathBuf>()
                .to_string_lossy()
                .into_owned()
        })
        .collect()
}

/// By a line of Python or JavaScript.
fn opened_for_writing(script: &str) -> impl Iterator<Item = String> {
    let calls = crate::regex!(r#"open\(["']([^"']+)["'], *["'][wa]|writeFileSync\(["']([^"']+)"#)
        .captures_iter(script);
    calls.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
}

fn protection(hook: &Hook, typed: &str) -> Option<String> {
    let path = files::resolve(&hook.cwd.join(typed));
    if path.starts_with(files::resolve(&Store::new(&hook.repo.common_dir).dir)) {
        return Some("This is alfred's own state, which only alfred writes. To pass an item, run: alfred checklist complete PLAN ID".into());
    }
    if path.starts_with(worktree::store_outside(&hook.repo).dir) {
        return Some("These are alfred's verdicts, which only alfred writes. To get one, run: alfred prove --quick".into());
    }
    if !files::name_of(&path).eq_ignore_ascii_case(CHECKLIST_FILE) {
        return None;
    }
    let dir = path.parent()?;
    let is_known = || {
        hook.repo.configured().and_then(|repo| {
            Ok(repo.plan_files()?.holds(repo.relative(&path).unwrap_or_default().as_bytes()))
        })
    };
    let advice = "Only alfred writes a plan's checklist.json. To pass an item, run: alfred checklist complete PLAN ID. To change the items, edit plan.md and run: alfred checklist init PLAN";
    (dir.join(PLAN_FILE).exists() || is_known().unwrap_or(false)).then(|| advice.to_owned())
}
