//! The commands of a plan, as far as they can be understood without running them.

use serde::Serialize;
use tree_sitter::{Node, Parser, Tree};

/// A command as a plan gives it, with the exit code that it must end with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "String")]
pub struct Command {
    /// As written in the plan.
    pub text: String,
    pub expected_exit: u8,
    is_fence: bool,
}

impl From<Command> for String {
    fn from(command: Command) -> Self {
        command.text
    }
}

impl Command {
    /// A command that is run as it is written.
    pub fn line(text: &str, expected_exit: u8) -> Self {
        Self { text: text.to_owned(), expected_exit, is_fence: false }
    }

    /// `None` unless the fence holds a shell script. Of a transcript, the prompts' lines count.
    pub fn fence(language: &str, text: &str) -> Option<Self> {
        let lines = text.lines().map(|line| line.trim_end_matches('\r'));
        let is_transcript = text.trim_start().starts_with("$ ");
        let script: Vec<&str> = match language {
            "sh" | "bash" | "shell" | "zsh" | "console" | "" if is_transcript => {
                lines.filter_map(|line| line.strip_prefix("$ ")).collect()
            }
            "sh" | "bash" | "shell" | "zsh" => lines.collect(),
            _ => return None,
        };
        let text = script.join("\n").trim().to_owned();
        (!text.is_empty()).then_some(Self { text, expected_exit: 0, is_fence: true })
    }

    /// One command that passes when both do.
    pub fn and(self, next: Self) -> Self {
        let part = |command: &Self| match command.script() {
            script if script.contains(['\n', ';', '|', '&', '#']) => subshell(&script),
            script => script,
        };
        Self::line(&format!("{} && {}", part(&self), part(&next)), 0)
    }

    /// What bash is given. It passes when it ends with `expected_exit`.
    pub fn source(&self) -> String {
        if self.is_fence && self.text.contains(['\n', ';']) {
            stop_at_first_failure(&self.text)
        } else {
            self.text.clone()
        }
    }

    /// The same as a script that passes with exit 0. Checklists hold this form, since other tools
    /// run their items too, and receipts are found by it.
    pub fn script(&self) -> String {
        match self.expected_exit {
            0 => self.source(),
            exit => format!("{}; test $? -eq {exit}", subshell(&self.text)),
        }
    }

    /// Whether this runs `gate`, with or without `./` or an interpreter before it.
    pub fn runs(&self, gate: &str) -> bool {
        let plain = |text: &str| -> Vec<String> {
            let words = text.split(|c: char| c.is_whitespace() || ";&|()".contains(c));
            words.filter(|w| !w.is_empty()).map(|w| w.trim_start_matches("./").to_owned()).collect()
        };
        let gate = plain(gate);
        !gate.is_empty() && plain(&self.text).windows(gate.len()).any(|words| words == gate)
    }

    /// Whether it passes whatever the tree holds, as `true` and `… || true` do.
    pub fn cannot_fail(&self) -> bool {
        let exit = self.expected_exit;
        if exit != 0 {
            return self.text == format!("exit {exit}") || (self.text == "false" && exit == 1);
        }
        let Some(tree) = parse(&self.text) else { return false };
        let root = tree.root_node();
        let script =
            Script { source: &self.text, errexit: self.is_fence || self.text.contains("set -e") };
        !root.has_error() && !script.can_fail(root, 0)
    }

    /// Whether it asks alfred for a verdict that waits for this very command.
    pub fn calls_own_gate(&self) -> bool {
        invocations(&self.text).iter().filter_map(|words| alfred_arguments(words)).any(|rest| {
            let rest: Vec<&str> = rest.iter().map(String::as_str).collect();
            let verbs: Vec<&str> =
                rest.iter().copied().filter(|word| !word.starts_with('-')).collect();
            let elsewhere =
                rest.iter().any(|word| ["-C", "--help", "-h", "--verify"].contains(word));
            let is_gate = matches!(
                verbs[..],
                ["validate" | "dev" | "merge", ..]
                    | ["checklist", "status" | "verify" | "complete" | "pass", ..]
            );
            is_gate && !elsewhere
        })
    }
}

fn subshell(script: &str) -> String {
    let end = if script.contains(['#', '\n']) { "\n" } else { " " };
    format!("( {script}{end})")
}

fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(script, None)
}

fn statements(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// `set -e` overlooks a failed `a && b` or `! a`, so their status is raised after them.
fn stop_at_first_failure(script: &str) -> String {
    let mut strict = script.to_owned();
    if let Some(tree) = parse(script) {
        for statement in statements(tree.root_node()).iter().rev().skip(1) {
            let inner = match statement.kind() {
                "redirected_statement" => statement.child_by_field_name("body"),
                "pipeline" => statement.named_child(0),
                _ => None,
            };
            let overlooked =
                matches!(inner.unwrap_or(*statement).kind(), "list" | "negated_command");
            let rest = script[statement.end_byte()..].trim_start_matches([' ', '\t']);
            if overlooked && !rest.starts_with('&') {
                strict.insert_str(statement.end_byte(), "\n(exit $?)");
            }
        }
    }
    format!("set -e\n{strict}")
}

/// What `read` makes of each node of one kind, in the script's order.
fn each<T>(script: &str, kind: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
    let Some(tree) = parse(script) else { return Vec::new() };
    let (mut found, mut open) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = open.pop() {
        found.extend((node.kind() == kind).then(|| read(node)).flatten());
        open.extend(statements(node).into_iter().rev());
    }
    found
}

/// The words of every simple command in a script, without their quotes.
pub fn invocations(script: &str) -> Vec<Vec<String>> {
    each(script, "command", |command| Some(words_of(command, script)))
}

/// The words of the command that ends a script, leaving aside those inside substitutions.
pub fn last_invocation(script: &str) -> Option<Vec<String>> {
    let tree = parse(script)?;
    let mut node = tree.root_node();
    while node.kind() != "command" {
        node = match node.kind() {
            "redirected_statement" => node.child_by_field_name("body")?,
            "program" | "list" | "pipeline" | "subshell" => statements(node).pop()?,
            _ => return None,
        };
    }
    Some(words_of(node, script))
}

/// The files that a script sends output to.
pub fn redirect_targets(script: &str) -> Vec<String> {
    each(script, "file_redirect", |redirect| {
        let writes = script[redirect.byte_range()].contains('>');
        if writes { words_of(redirect, script).pop() } else { None }
    })
}

/// The arguments, if these words start alfred.
pub fn alfred_arguments(words: &[String]) -> Option<&[String]> {
    const WRAPPERS: [&str; 9] =
        ["env", "command", "exec", "time", "timeout", "nice", "nohup", "sudo", "xargs"];
    let is_lead = |word: &String| {
        WRAPPERS.contains(&word.as_str())
            || word.contains('=')
            || word.starts_with(|c: char| c.is_numeric() || c == '-' || c.is_uppercase())
    };
    let (program, arguments) =
        words[words.iter().position(|word| !is_lead(word))?..].split_first()?;
    (program.rsplit('/').next() == Some("alfred")).then_some(arguments)
}

fn words_of(command: Node, source: &str) -> Vec<String> {
    let parts = statements(command).into_iter().filter(|part| part.kind() != "variable_assignment");
    parts.map(|part| source[part.byte_range()].replace(['"', '\''], "")).collect()
}

/// The files that a script starts, directly or through an interpreter.
pub fn scripts_run(script: &str) -> Vec<String> {
    const INTERPRETERS: [&str; 11] =
        ["bash", "sh", "zsh", "source", ".", "python", "python3", "node", "ruby", "perl", "tsx"];
    let started = |words: Vec<String>| match words.first()?.as_str() {
        name if INTERPRETERS.contains(&name)
            && !words.iter().any(|word| word == "-m" || word == "-c") =>
        {
            words.into_iter().skip(1).find(|word| !word.starts_with('-'))
        }
        name => name.contains('/').then(|| name.to_owned()),
    };
    let paths = invocations(script).into_iter().filter_map(started);
    paths.map(|path| path.trim_start_matches("./").to_owned()).collect()
}

struct Script<'a> {
    source: &'a str,
    errexit: bool,
}

impl Script<'_> {
    /// In doubt it can: a wrong "cannot fail" would refuse an honest plan.
    fn can_fail(&self, node: Node, depth: usize) -> bool {
        let parts = statements(node);
        let fails = |part: &Node| depth > 64 || self.can_fail(*part, depth + 1);
        match node.kind() {
            "program" | "subshell" | "compound_statement" => self.sequence_can_fail(&parts, fails),
            "list" if node.child(1).is_some_and(|operator| operator.kind() == "||") => {
                parts.iter().all(fails)
            }
            "list" | "pipeline" => parts.iter().any(fails),
            "redirected_statement" => parts.first().is_none_or(fails),
            // The condition picks a branch, and only a branch gives the status.
            "if_statement" | "else_clause" => {
                parts.iter().skip(usize::from(node.kind() == "if_statement")).any(fails)
            }
            "negated_command" => {
                self.source[node.byte_range()].trim_start_matches(['!', ' ']) != "false"
            }
            _ => self.simple_can_fail(node, depth),
        }
    }

    fn simple_can_fail(&self, node: Node, depth: usize) -> bool {
        match node.kind() {
            "variable_assignment" => self.source[node.byte_range()].contains(['(', '`']),
            "command" => command_can_fail(&words_of(node, self.source), depth),
            _ => true,
        }
    }

    fn sequence_can_fail(&self, parts: &[Node], fails: impl Fn(&Node) -> bool) -> bool {
        let in_background =
            |part: &Node| part.next_sibling().is_some_and(|next| next.kind() == "&");
        for (index, part) in parts.iter().enumerate() {
            let text = &self.source[part.byte_range()];
            let may_end_here = self.errexit
                || index + 1 == parts.len()
                || text.contains("exit")
                || text.contains("exec");
            if text == "exit 0" {
                return false;
            }
            if may_end_here && fails(part) && !in_background(part) {
                return true;
            }
        }
        false
    }
}

fn command_can_fail(words: &[String], depth: usize) -> bool {
    let words: Vec<&str> = words
        .iter()
        .map(|word| word.trim_start_matches("/usr").trim_start_matches("/bin/"))
        .collect();
    match words[..] {
        ["true" | ":" | "echo" | "printf" | "pwd" | "sleep" | "date" | "set", ..]
        | ["exit", "0"] => false,
        ["bash" | "sh", "-c", script] if depth < 8 => !Command::line(script, 0).cannot_fail(),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scripts_that_a_command_starts() {
        for (command, scripts) in [
            ("sh check.sh", "check.sh"),
            ("bash -e ./ci/check.sh --fast", "ci/check.sh"),
            ("./check && python3 tools/lint.py", "check tools/lint.py"),
            ("python -m pytest tests/a.py", ""),
            ("cargo test", ""),
        ] {
            assert_eq!(scripts_run(command).join(" "), scripts, "{command}");
        }
    }

    #[test]
    fn a_checklist_holds_the_form_that_passes_with_zero() {
        let command = Command::line("grep OLD f", 1);
        assert_eq!(command.source(), "grep OLD f");
        assert_eq!(command.script(), "( grep OLD f ); test $? -eq 1");
    }
}
