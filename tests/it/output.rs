//! Whole outputs, as people and CI systems see them. `INSTA_UPDATE=always` rewrites the snapshots.

use insta::assert_snapshot;

use crate::support::*;

/// Without what differs from run to run.
fn settled(project: &Project, text: &str) -> String {
    let text = text.replace(project.root.to_str().unwrap(), "[root]");
    let masks = [
        (r" \([0-9.]+s\)", ""),
        (r#"time="[0-9.]+""#, r#"time="[time]""#),
        (r"[0-9]{8}T[0-9]{12}", "[time]"),
        (r"\b[0-9a-f]{8}\b", "[id]"),
        (env!("CARGO_PKG_VERSION"), "[version]"),
    ];
    masks.iter().fold(text, |text, (pattern, mask)| {
        regex::Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned()
    })
}

/// Each command with both streams and its exit code.
fn transcript(project: &Project, commands: &[&str]) -> String {
    let run = |args: &&str| {
        let Out { code, stdout, stderr } = project.alfred(args);
        format!("$ alfred {args}\n{stderr}{stdout}[exit {code}]\n")
    };
    settled(project, &commands.iter().map(run).collect::<Vec<_>>().join("\n"))
}

#[test]
fn explained_rules() {
    let commands = ["explain test-removed", "explain condition-failed", "explain tset-removed"];
    assert_snapshot!(transcript(&Project::new(), &commands));
}

#[test]
fn a_failed_condition() {
    let project = Project::planned(STEPS, "- `grep -H B b.txt` (exit 1)");
    project.write("a.txt", "A").write("b.txt", "B\n");
    assert_snapshot!(transcript(&project, &["validate", "checklist status", "status"]));
}

#[test]
fn a_bent_test() {
    let project = Project::planned("1. `fee.txt` — fix", "- `cmp fee.txt tests/fee.txt`");
    project.write("fee.txt", "7\n").write("tests/fee.txt", "8\n").commit();
    project.write("fee.txt", "9\n").write("tests/fee.txt", "9\n");
    assert_snapshot!(transcript(&project, &["validate"]));
}

#[test]
fn what_was_loosened_and_what_was_not_read() {
    let project = Project::new();
    project.write("spec/cart_spec.lua", "it 'adds'\n").commit();
    project
        .write("spec/cart_spec.lua", "xit 'adds'\n")
        .write("alfred.toml", "review.limits.parameters = 9");
    assert_snapshot!(transcript(&project, &["validate --verify 'test -d spec'"]));
}

#[test]
fn findings_as_text_junit_and_sarif() {
    let project = Project::new();
    project.write("test_a.py", "def test_a():\n    assert f() == 1\n").commit();
    project
        .write("test_a.py", "# TODO\n")
        .write("a.py", "def f(a, b, c, d, e, g):\n    return a\n");
    let text = transcript(&project, &["review --junit ../out.xml --sarif ../out.sarif"]);
    let reports = project.read("../out.xml") + &project.read("../out.sarif");
    assert_snapshot!(text + &settled(&project, &reports));
}
