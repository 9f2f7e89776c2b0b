//! The results section: what alfred writes there, and the attestations that CI reads back.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::markdown::{CLOSE, spans};
use super::{Lang, Plan, Section, Tie};
use crate::model::Fingerprint;
use crate::model::secret::redact;
use crate::model::text::{code_span, markdown_text, short};

/// A person's word for something that no command can show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attestation {
    /// What was vouched for. Ids shift, so the text is what counts.
    pub text: String,
    pub by: String,
    pub at: String,
    pub note: String,
    /// Of the tree at the time; empty when it was read back from a plan.
    pub fingerprint: Fingerprint,
}

impl Attestation {
    /// The latest of `given` that vouches for this text.
    pub fn about<'a>(text: &str, given: &'a [Self]) -> Option<&'a Self> {
        given.iter().rfind(|word| word.text == redact(text))
    }
}

/// What a passed validation writes into its plan.
pub struct Results<'a> {
    pub fingerprint: &'a Fingerprint,
    /// The commands, all of which have passed.
    pub checks: Vec<&'a super::Check>,
    /// What the experiments have shown, in one line.
    pub proof: Option<String>,
    /// Each requirement's id and text, with the tests that show it.
    pub requirements: Vec<(&'a str, &'a str, &'a [String])>,
    /// How many of the tester's tests have passed, and those that are in the tree.
    pub independent_tests: Option<(usize, &'a [String])>,
    /// Each stage's name and status.
    pub stages: Vec<(String, String)>,
    /// What could not be checked.
    pub skipped: &'a [String],
    pub independent_review: bool,
    pub attestations: &'a [Attestation],
}

fn attested(lang: Lang) -> &'static str {
    lang.pick("Attested:", "확인:")
}

fn independent(lang: Lang) -> &'static str {
    lang.pick("Independent tests that pass:", "통과한 독립 테스트:")
}

/// More would make a test with parameters fill the page.
const TESTS_NAMED: usize = 12;

fn named(tests: &[String]) -> String {
    tests.iter().take(TESTS_NAMED).map(|it| code_span(it)).collect::<Vec<_>>().join(", ")
}

impl Results<'_> {
    fn tests(&self, lang: Lang) -> String {
        let mut lines = String::new();
        for (id, text, tests) in &self.requirements {
            let shown_by = match tests {
                [] => lang.pick("— no test", "— 테스트 없음").to_owned(),
                _ => format!("← {}", named(tests)),
            };
            let _ = writeln!(lines, "- {id}: {} {shown_by}", code_span(text));
        }
        match self.independent_tests {
            Some((count, [])) => lines += &format!("- {} {count}\n", independent(lang)),
            Some((count, kept)) => {
                lines += &format!("- {} {count} ({})\n", independent(lang), named(kept));
            }
            None => {}
        }
        lines
    }
    /// Users' text is in code spans or escaped, and on one line, so that it stays in this section.
    pub fn render(&self, lang: Lang) -> String {
        let (today, tree) = (crate::store::today(), short(self.fingerprint));
        let mut body = lang.pick(
            format!("Validated by alfred on {today}, on tree `{tree}`.\n\n"),
            format!("{today}에 alfred가 트리 `{tree}`를 검증했다.\n\n"),
        );
        for check in &self.checks {
            let (id, command) = (markdown_text(&check.id), code_span(&check.command.text));
            let _ = writeln!(body, "- {id}: {command} → exit {}", check.command.expected_exit);
        }
        if let Some(proof) = &self.proof {
            let _ = writeln!(body, "- {} {}", lang.pick("Proof:", "증명:"), markdown_text(proof));
        }
        body += &self.tests(lang);
        for what in self.skipped {
            let _ = writeln!(
                body,
                "- {} {}",
                lang.pick("Not checked:", "확인하지 못함:"),
                markdown_text(what)
            );
        }
        for Attestation { text, by, at, note, fingerprint } in self.attestations {
            let (text, by, day) =
                (code_span(text), code_span(by), code_span(at.get(..10).unwrap_or(at)));
            let _ =
                write!(body, "- {} {text} — {by}, {day}: {}", attested(lang), markdown_text(note));
            let changed = lang.pick(" (the tree has changed since)", " (그 뒤 트리가 바뀌었다)");
            body += if fingerprint == self.fingerprint { "" } else { changed };
            body.push('\n');
        }
        let stages: Vec<String> =
            self.stages.iter().map(|(name, status)| format!("{name} {status}")).collect();
        let review = if self.independent_review {
            lang.pick(
                "An independent review found nothing that blocks.",
                "독립 리뷰에서 막을 결함이 나오지 않았다.",
            )
        } else {
            lang.pick("No independent review took place.", "독립 리뷰는 하지 않았다.")
        };
        let _ =
            writeln!(body, "\n{}: {}. {review}", lang.pick("Stages", "단계"), stages.join(", "));
        redact(&body)
    }
}

impl Plan {
    /// The attestations that the results section lists.
    pub fn recorded_attestations(&self) -> Vec<Attestation> {
        let read = |line: &str| {
            let rest =
                [Lang::En, Lang::Ko].iter().find_map(|lang| line.strip_prefix(attested(*lang)))?;
            let [text, by, at] =
                spans(rest).map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
            let note = rest.rsplit(CLOSE).next()?.trim_start_matches([':', ' ']).to_owned();
            Some(Attestation { text, by, at, note, fingerprint: Fingerprint::default() })
        };
        self.outline.nodes(Section::Results).filter_map(|node| read(&node.text)).collect()
    }

    /// The ties that the results section lists. Like any other, each is only a claim.
    pub fn recorded_ties(&self) -> Vec<Tie> {
        let mut ties = Vec::new();
        for node in self.outline.nodes(Section::Results) {
            let mut spans = spans(&node.text).map(str::to_owned);
            if crate::regex!("^R[0-9]+: ").is_match(&node.text)
                && let Some(requirement) = spans.next()
            {
                ties.extend(spans.map(|test| Tie { requirement: requirement.clone(), test }));
            }
        }
        ties
    }

    /// The tester's tests that the results section names; `None` when it says that none passed.
    pub fn recorded_independent_tests(&self) -> Option<Vec<String>> {
        let is_the_line =
            |line: &str| [Lang::En, Lang::Ko].iter().any(|it| line.starts_with(independent(*it)));
        let node = self.outline.nodes(Section::Results).find(|node| is_the_line(&node.text))?;
        Some(spans(&node.text).map(str::to_owned).collect())
    }

    /// The results section as it stands in the file.
    pub fn results(&self) -> &str {
        self.outline
            .body_of(Section::Results)
            .and_then(|range| self.text.get(range))
            .unwrap_or_default()
            .trim()
    }
}
