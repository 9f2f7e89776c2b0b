//! Programs that are not installed. That is a fault of the set-up, and no failure of the work.

use crate::check::shell;
use crate::model::Result;
use crate::plan::Step;
use crate::sys::files;
use crate::sys::process::{find_program, find_program_on};
use crate::workspace::{CheckResult, Repo, worktree};

const BUILTINS: &str = ". : [ [[ alias bg break builtin cd command continue declare dirs disown echo eval exec exit \
    export false getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return \
    set shift shopt source test time times trap true type typeset ulimit umask unalias unset wait";

/// The programs that a script starts by a plain name, and that are not on PATH.
pub fn programs_not_on_path(script: &str) -> Vec<String> {
    // Such a script may bring its own programs, or be asking whether one is there.
    if crate::regex!(r"PATH=|(?:^|[\s;&(])(?:source|\.|which|type|command -v|function) |\(\)")
        .is_match(script)
    {
        return Vec::new();
    }
    let mut names: Vec<String> = shell::invocations(script)
        .into_iter()
        .filter_map(|words| words.into_iter().next())
        .collect();
    names.sort();
    names.dedup();
    names.retain(|name| {
        crate::regex!(r"^[\w.+-]+$").is_match(name)
            && !BUILTINS.split_whitespace().any(|builtin| builtin == name)
            && find_program(name).is_none()
    });
    names
}

/// The program that a failed check could not find, unless it is the work's own to provide: one that
/// a changed file mentions, or that `steps` are about.
pub fn missing_program(
    repo: &Repo,
    run: &CheckResult,
    steps: &[Step],
    changed: impl IntoIterator<Item = String>,
) -> Result<Option<String>> {
    let pattern = crate::regex!(
        r"(?m)([^\s:]+): (?:command )?not found$|python[0-9.]*: No module named (\S+)$|no such command: `(\S+)`|([^\s:]*(?:venv|node_modules)/\S+): No such file or directory$"
    );
    let is_unknown_subcommand =
        run.output.contains("no such command") || run.output.contains("No module named");
    // In a long output those words are a test's own; make says 127 and exits 2.
    let is_cause = run.exit_code == Some(127)
        || run.output.trim_end().ends_with("Error 127")
        || (is_unknown_subcommand && run.output.lines().count() < 12);
    let Some(found) = pattern.captures(&run.output).filter(|_| is_cause && !run.passed()) else {
        return Ok(None);
    };
    let name = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str());
    if let Some(program) = found.get(1).map(|it| it.as_str()) {
        let path = worktree::environment(repo)?.remove(std::ffi::OsStr::new("PATH"));
        let path = path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let is_own_file = program.contains('/')
            && !program.contains("venv/")
            && !program.contains("node_modules/");
        if is_own_file || find_program_on(program, &path).is_some() {
            return Ok(None);
        }
    }
    let mentions = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|word| word == name)
    };
    if steps
        .iter()
        .any(|step| mentions(&step.title) || step.files.patterns().iter().any(|it| mentions(it)))
    {
        return Ok(None);
    }
    for path in changed {
        // A file that is no text names no program. A test's `import pytest` does not provide it.
        let text =
            files::read(&repo.root.join(&path), files::MIB).unwrap_or_default().unwrap_or_default();
        if text.lines().any(|line| {
            mentions(line) && !line.contains("import") && !line.contains(&format!("{name}."))
        }) {
            return Ok(None);
        }
    }
    Ok(Some(name.to_owned()))
}

/// The program that a command could not find.
pub fn missing_tool(run: &CheckResult) -> Option<String> {
    let pattern = crate::regex!(
        r"(?m)([^\s:]+): (?:command )?not found$|python[0-9.]*: No module named (\S+)$|no such command: `(\S+)`"
    );
    let named = pattern
        .captures(&run.output)
        .and_then(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()));
    match run.exit_code {
        Some(126 | 127) => {
            named.or_else(|| run.command.split_whitespace().next().map(str::to_owned))
        }
        Some(0) => None,
        // In a long output those words are a test's own.
        _ if run.output.lines().count() < 12 => named,
        _ => None,
    }
}

/// How to install a tool.
pub fn install_hint(tool: &str) -> String {
    match tool {
        "pytest" | "ruff" | "mypy" | "semgrep" | "bandit" | "pyright" | "flake8" => {
            format!("pip install {tool}")
        }
        "vitest" | "jest" | "eslint" => format!("npm install --save-dev {tool}"),
        "tsc" => "npm install --save-dev typescript".into(),
        "clippy" => "rustup component add clippy".into(),
        "cargo" => "see https://rustup.rs".into(),
        _ if tool.contains('/') => {
            format!("commit `{tool}`, or have `setup` under [dev] make it in worktrees")
        }
        _ => format!("put `{tool}` on PATH"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_plain_name_that_nothing_could_provide_is_missing() {
        for (script, missing) in [
            ("no_such_tool a.py", "no_such_tool"),
            ("cd src && A=1 no_such_tool | sh", "no_such_tool"),
            ("test -n \"$(no_such_tool)\"", "no_such_tool"),
            ("./build/tool && $TOOL", ""),
            (". env/bin/activate && no_such_tool", ""),
            ("PATH=bin:$PATH no_such_tool", ""),
            ("no_such_tool() { true; }; no_such_tool", ""),
        ] {
            assert_eq!(super::programs_not_on_path(script).join(" "), missing, "{script}");
        }
    }
}
