//! The rules that look at each added line: those with `patterns`, and stubs.

use std::sync::LazyLock;

use regex::Regex;

use crate::lang::{Parsed, Source};
use crate::model::{Finding, Pattern, Rule};
use crate::regex;

/// The patterns of every rule, compiled.
static PATTERNS: LazyLock<Vec<(Rule, Pattern, Regex)>> = LazyLock::new(|| {
    let mut compiled = Vec::new();
    for rule in Rule::all() {
        for pattern in rule.definition().patterns {
            let (Pattern::Code(text) | Pattern::Comment(text)) = pattern;
            let regex =
                Regex::new(text).unwrap_or_else(|cause| panic!("a pattern of {rule}: {cause}"));
            compiled.push((rule, *pattern, regex));
        }
    }
    compiled
});

/// The findings on the lines that a change adds to one file.
pub fn check(file: &Parsed) -> Vec<Finding> {
    let Ok(source) = &file.after else { return Vec::new() };
    let mut findings: Vec<Finding> = Vec::new();
    for (rule, offset) in offences(source) {
        let line = source.line_at(offset);
        let is_known = findings.iter().any(|known| known.rule == rule && known.line == Some(line));
        if !is_known && file.diff.is_added(line) {
            let finding = Finding::new(rule, rule.definition().message);
            findings.push(finding.at(source.path, line).quote(source.text));
        }
    }
    findings
}

/// Each place in a file where a rule is broken, by its offset.
fn offences(source: &Source) -> Vec<(Rule, usize)> {
    let code = source.without_comments_and_strings();
    let mut found = Vec::new();
    for (rule, pattern, regex) in PATTERNS.iter() {
        match pattern {
            Pattern::Code(_) => found.extend(regex.find_iter(&code).map(|it| (*rule, it.start()))),
            Pattern::Comment(_) => {
                for comment in &source.measured.comments {
                    let hit = regex.find(&source.text[comment.clone()]);
                    found.extend(hit.map(|it| (*rule, comment.start + it.start())));
                }
            }
        }
    }
    found.extend(raised_stubs(source.text, &code).map(|offset| (Rule::Stub, offset)));
    found
}

/// Stubs that a pattern alone cannot tell, since a string or a decorator decides.
fn raised_stubs<'a>(text: &'a str, code: &'a str) -> impl Iterator<Item = usize> {
    let raised = code.match_indices("raise NotImplementedError").map(|(at, _)| at);
    let thrown =
        regex!(r#"(?:throw new \w+|panic)\(["'`](?i:not (?:yet )?implemented|unimplemented|todo)"#)
            .find_iter(text)
            .map(|found| found.start());
    let in_code = thrown.filter(|at| !code[*at..].starts_with(' '));
    raised.filter(|at| !is_abstract(&code[..*at])).chain(in_code)
}

/// A method that subclasses must provide raises by design.
fn is_abstract(before: &str) -> bool {
    let decorator =
        before.rsplit_once("def ").and_then(|(above, _)| above.trim_end().lines().next_back());
    decorator.is_some_and(|line| line.contains("abstract"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Content;

    #[test]
    fn patterns_tell_code_from_comments_and_strings() {
        for (path, text, rules) in [
            ("a.rs", "fn f() { todo!() }", "stub"),
            ("a.rs", "fn f() { say(\"todo!()\") } // see todo!()", ""),
            ("a.rs", "#[allow(dead_code)]\nfn f() {} // TODO: more", "lint-suppressed stub"),
            ("a.py", "import os  # noqa", "lint-suppressed"),
            ("a.py", "x = '# noqa'  # no noqa here", ""),
            ("a.py", "def f():\n    raise NotImplementedError", "stub"),
            ("a.py", "@abstractmethod\ndef f():\n    raise NotImplementedError", ""),
            ("a.ts", "throw new Error('Not implemented')", "stub"),
            ("a.ts", "// throw new Error('not implemented')", ""),
        ] {
            let content = Content::of(text.into());
            let source = Source::parse(path, &content, &Default::default()).unwrap();
            let found: Vec<&str> = offences(&source).iter().map(|(rule, _)| rule.name()).collect();
            assert_eq!(found.join(" "), rules, "{text}");
        }
    }
}
