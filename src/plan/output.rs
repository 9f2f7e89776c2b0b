//! Commands that are run for what they print. "`grep -c OLD f` returns 0" is about a count, and
//! grep exits 1 for that count, so reading it as an exit code would turn the condition around.

use crate::check::Command;
use crate::check::shell;

/// What a command's output is to someone who says that it "returns" a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prints {
    /// One number and nothing else, so that is what they mean.
    Count,
    /// An answer of some kind, so they may mean that or the exit code.
    Value,
    /// A log or nothing, as a test runner does, so they mean the exit code.
    Report,
}

/// Programs whose answer may well be a number.
const QUERIES: &str =
    "awk cat curl cut echo expr head jq mysql printf psql sed sqlite3 tail tr uniq xargs yq";

/// Judges by the last command of a pipeline or a list, whose output is the one that shows.
pub fn of(command: &str) -> Prints {
    let Some(words) = shell::last_invocation(command) else { return Prints::Report };
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let has = |short: char, long: &str| {
        let is_short = |word: &&str| word.starts_with('-') && !word.starts_with("--");
        words.contains(&long) || words.iter().copied().filter(is_short).any(|w| w.contains(short))
    };
    let operands = words.iter().skip(1).filter(|word| !word.starts_with('-')).count();
    // Over several files grep prints a count for each.
    let reads_several_files = operands > 2
        || (operands == 2 && words.last().is_some_and(|file| file.contains('*')))
        || has('r', "--recursive")
        || has('R', "--dereference-recursive");
    match words[..] {
        ["wc", ..] if operands == 0 => Prints::Count,
        ["wc", ..] => Prints::Value,
        ["grep" | "egrep", ..] if has('c', "--count") && !reads_several_files => Prints::Count,
        ["grep" | "egrep" | "rg", ..] | ["git", "grep", ..] if has('c', "--count") => Prints::Value,
        ["git", "rev-list", ..] if words.contains(&"--count") => Prints::Count,
        // These flags are there for the exit code.
        ["jq" | "yq", ..] if has('e', "--exit-status") => Prints::Report,
        ["curl", ..] if has('f', "--fail") => Prints::Report,
        [name, ..] if QUERIES.split_whitespace().any(|query| query == name) => Prints::Value,
        _ if words.iter().any(|word| word.contains("print(") || word.contains("console.log(")) => {
            Prints::Value
        }
        _ => Prints::Report,
    }
}

/// A command that passes when `command` prints this number. A search exits 1 when it counts none;
/// anything above that is an error, such as a missing file, and no count.
pub fn equals(command: &str, number: u64) -> Command {
    Command::line(&format!("n=$({command}); test $? -le 1 && test \"$n\" -eq {number}"), 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_told_from_other_output() {
        for (command, prints) in [
            ("grep -c OLD f", Prints::Count),
            ("grep -c 'a.*b' f", Prints::Count),
            ("cat f | grep -Ec OLD", Prints::Count),
            ("cd src && ls | wc -l", Prints::Count),
            ("git rev-list --count HEAD", Prints::Count),
            ("wc -l f", Prints::Value),
            ("grep -rc OLD src", Prints::Value),
            ("grep -c OLD a b", Prints::Value),
            ("grep -c OLD *.py", Prints::Value),
            ("rg -c OLD f", Prints::Value),
            ("grep OLD f", Prints::Report),
            ("jq -e .ok a.json", Prints::Report),
            ("curl -s localhost", Prints::Value),
            ("grep -q OLD f", Prints::Report),
            ("test $(grep -c OLD f) -eq 0", Prints::Report),
            ("cargo test", Prints::Report),
        ] {
            assert_eq!(of(command), prints, "{command}");
        }
    }
}
