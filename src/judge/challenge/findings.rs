//! What a challenge has shown, in words.

use super::hunks::{self, Hunk, Hunks};
use crate::judge::{Case, Judged};
use crate::model::{Finding, Kind, Rule, Severity, secret::redact, text};
use crate::outside::{Compared, TestFiles};
use crate::proof::{Challenge, ShownTest};

const TEST_LINES: usize = 25;
const HUNK_LINES: usize = 20;
/// With more hunks than this, nothing has been narrowed down.
const HUNKS_NAMED: usize = 4;

/// One test that fails on the change.
pub struct Shown<'a> {
    pub files: &'a TestFiles,
    pub seen: &'a Compared,
    pub says: &'a str,
}

impl Shown<'_> {
    /// Adds it as a regression, which `cause` has brought about.
    pub fn as_regression(
        &self,
        case: Case,
        (hunks, cause): (&Hunks, &[&Hunk]),
        judged: &mut Judged,
    ) {
        let cause = if cause.len() <= HUNKS_NAMED { cause } else { &[] };
        let mut issue =
            format!("{}\n{}", self.says, self.details("passes on the base, and fails now"));
        if !cause.is_empty() {
            let which = if cause.len() == 1 { "this hunk" } else { "these hunks" };
            let diff = text::indent(hunks::shown(cause, HUNK_LINES).trim_end(), "    ");
            issue += &format!("\nit passes again with {which} reverted:\n{diff}");
        }
        let mut finding =
            Finding { test: Some(self.name()), ..Finding::new(Rule::Regression, issue) };
        if let Some(hunk) = cause.first().copied().or(hunks.in_code().first().copied()) {
            finding.line = hunk.line.filter(|_| !cause.is_empty());
            finding = finding.in_file(&hunk.path).quote(hunks.text_of(&hunk.path));
        }

        let challenge = challenge_of(judged);
        challenge.regressions.push(self.record(cause));
        let id = format!("{}{}", super::ID, challenge.regressions.len());
        let item = case.question(&id, &meant(&self.seen.test.name));
        let advice = self.advice();
        if case.policy.kind == Some(Kind::Refactor) {
            let advice = format!("a refactor may not change this. {advice}");
            return judged.findings.push(finding.with_severity(Severity::High).suggest(advice));
        }
        let word = match &case.policy.plan {
            Some(plan) => format!("alfred checklist attest {} {id} --note TEXT", plan.at.arg()),
            None => "--accept".to_owned(),
        };
        judged.findings.push(match item.attestation {
            Some(_) => finding.into_note().suggest(advice),
            None => {
                finding.suggest(format!("{advice}; if the change is meant, a person says `{word}`"))
            }
        });
        judged.manual.push(item);
    }

    /// Adds it as a part of the request that is not met.
    pub fn as_unmet(&self, judged: &mut Judged) {
        let details = self.details("fails before and after the change");
        let issue = format!("the request says: {}\n{details}", self.says);
        let finding = Finding::new(Rule::RequestUnmet, issue).suggest(self.advice());
        judged.findings.push(Finding { test: Some(self.name()), ..finding });
        challenge_of(judged).unmet.push(self.record(&[]));
    }

    fn name(&self) -> String {
        redact(&text::one_line(&self.seen.test.name))
    }

    fn details(&self, what: &str) -> String {
        let Compared { file, test, old, new, .. } = self.seen;
        let source = self.files.source_of(file, test);
        // The comment above it is the headline.
        let source = crate::regex!(r"\A(?:\s*(?:# |//).*\n)+").replace(&source, "");
        let mut lines =
            Vec::from_iter(source.lines().take(TEST_LINES).map(|it| text::clip(it, 200)));
        lines.extend((source.lines().count() > TEST_LINES).then(|| "…".to_owned()));
        let margin = |line: &String| line.len() - line.trim_start_matches([' ', '\t']).len();
        let least = lines.iter().filter(|it| !it.trim().is_empty()).map(margin).min().unwrap_or(0);
        let source =
            Vec::from_iter(lines.iter().map(|it| format!("    {}", it.get(least..).unwrap_or(""))));
        format!("{} {what}:\n{}\nold: {old}\nnew: {new}", self.name(), source.join("\n"))
    }

    fn advice(&self) -> String {
        let file = text::shell_word(&self.seen.file);
        format!("`alfred try {file}` runs it again, and with --keep adds it to your tests")
    }

    fn record(&self, cause: &[&Hunk]) -> ShownTest {
        let Compared { file, old, new, .. } = self.seen;
        ShownTest {
            test: self.name(),
            says: self.says.to_owned(),
            old: old.to_string(),
            new: new.to_string(),
            file: file.clone(),
            source: redact(&self.files.texts[file]),
            hunks: cause.iter().map(|it| it.place()).collect(),
        }
    }
}

/// What a person vouches for in order to accept a regression.
pub fn meant(test: &str) -> String {
    format!("The change is meant to fail {}", redact(&text::one_line(test)))
}

/// The proof's `challenge`, which is there from now on.
pub fn challenge_of(judged: &mut Judged) -> &mut Challenge {
    judged.proof.challenge.get_or_insert_default()
}
