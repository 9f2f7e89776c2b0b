//! The results section: what alfred writes there, and the attestations that CI reads back.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::markdown::{CLOSE, spans};
use super::{Lang, Plan, Section};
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

impl Results<'_> {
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

    /// The results section as it stands in the file.
    pub fn results(&self) -> &str {
        self.outline
            .body_of(Section::Results)
            .and_then(|range| self.text.get(range))
            .unwrap_or_default()
            .trim()
    }
}
