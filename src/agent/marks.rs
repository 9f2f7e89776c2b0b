//! The lines in an agent's reply that are meant for alfred, or for the person who reads the report.

use super::Reply;
use crate::model::{Event, secret::redact, text};
use crate::regex;

const DOUBTS_KEPT: usize = 5;

impl Reply {
    /// The question that the agent ended with, if it did.
    pub fn question(&self) -> Option<&str> {
        let last = self.text.trim_end().lines().next_back()?;
        Some(last.trim().strip_prefix("ALFRED-QUESTION:")?.trim())
    }

    /// Each requirement's id with a test that the agent names for it.
    pub fn claims(&self) -> Vec<(String, String)> {
        let claim = regex!(r"^[\s>*`-]*ALFRED-PROVES:[*`]*\s*((?:[Rr][0-9]+[,:]?\s+)+)(.+)$");
        let mut claims = Vec::new();
        for found in self.text.lines().filter_map(|line| claim.captures(line)) {
            let test = text::clip(unquoted(&found[2]), 1000);
            for id in regex!("[0-9]+").find_iter(&found[1]) {
                claims.push((format!("R{}", id.as_str()), test.clone()));
            }
        }
        claims
    }

    /// The subject that it proposes for its commit.
    pub fn commit_subject(&self) -> Option<String> {
        let mark = regex!(r"^[\s>*`-]*ALFRED-COMMIT:[*`]*\s*(.*[^\s`*])");
        let found = self.text.lines().rev().find_map(|line| mark.captures(line))?;
        // alfred adds the type, where the repository has that convention.
        let subject = regex!(r"^[a-z]+(?:\([^)]*\))?!?: +").replace(found[1].trim_matches('"'), "");
        Some(redact(&text::one_line(&subject))).filter(|it| !it.is_empty() && it != "SUBJECT")
    }

    /// What it was unsure of: the lines that it marks so, and sentences that hedge.
    pub fn doubts(&self) -> Vec<String> {
        let hedge = regex!(
            r"(?ix) \b(?: (?:not|n't)\ (?:\w+\ )?(?:sure|certain|confident) | un(?:sure|certain|clear|tested|verified)
            | (?:I|we)(?:'ve|\ have)?\ (?:doubt|guess|assum|suspect|skipped|left|could\ not|couldn't|did\ not|didn't)\w*
            | (?:could\ not|couldn't|unable\ to|did\ not|didn't)\ (?:test|verify|run|check|confirm)
            | (?:may|might)\ (?:not|be\ wrong|break|fail) | ambiguous | caveat | workaround
            | please\ (?:check|verify|confirm|review) | double-check )\b"
        );
        let mut doubts = Vec::new();
        for line in self.text.lines().filter(|line| !line.contains("ALFRED-QUESTION:")) {
            if let Some(mark) = regex!(r"^[\s>*`-]*ALFRED-DOUBT:[*`]*").find(line) {
                doubts.push(&line[mark.end()..]);
            } else if hedge.is_match(line) && !regex!("ALFRED-(?:PROVES|COMMIT):").is_match(line) {
                doubts.push(line);
            }
        }
        doubts.retain(|doubt| !regex!(r"(?i)^\W*(?:none|nothing)?\W*$").is_match(doubt));
        let tidy = |doubt: &&str| text::clip(&redact(&text::one_line(doubt)), 500);
        doubts[doubts.len().saturating_sub(DOUBTS_KEPT)..].iter().map(tidy).collect()
    }

    /// What a run's record keeps of it.
    pub fn as_event(&self, plan: &str, step: &str, changed_nothing: bool) -> Event {
        let (words, doubts) = (self.last_words(), self.doubts());
        Event::AgentSaid { plan: plan.into(), step: step.into(), words, doubts, changed_nothing }
    }

    /// The end of what it said, without its claims.
    pub fn last_words(&self) -> String {
        let said = redact(&self.text);
        let is_for_alfred = |line: &&str| regex!("ALFRED-(?:PROVES|COMMIT):").is_match(line);
        let lines: Vec<&str> = said.lines().filter(|it| !is_for_alfred(it)).collect();
        text::clip(&text::last_lines(&lines.join("\n"), 10), 2000)
    }
}

/// A name without the code span or the quotes around it.
fn unquoted(name: &str) -> &str {
    let name = name.trim();
    let inside = regex!(r#"^(?:`([^`]+)`.*|"([^"]+)"|'([^']+)'|(.+?)[`*]+)$"#).captures(name);
    inside.and_then(|found| found.iter().skip(1).flatten().next()).map_or(name, |it| it.as_str())
}

#[cfg(test)]
mod tests {
    use super::Reply;

    fn reply(text: &str) -> Reply {
        Reply { text: text.to_owned(), ..Reply::default() }
    }

    #[test]
    fn claims_are_read_as_models_write_them() {
        for (said, claims) in [
            ("ALFRED-PROVES: R1 t.py::test_a", "R1 t.py::test_a"),
            ("- **ALFRED-PROVES:** R2: `a > it's b` (new)\r\n", "R2 a > it's b"),
            ("`ALFRED-PROVES: r1, R3 adds two`", "R1 adds two; R3 adds two"),
            ("ALFRED-PROVES: R1 \"adds\"", "R1 adds"),
            ("end with a line `ALFRED-PROVES: R1 TEST`", ""),
            ("ALFRED-PROVES: R1 \"/a\" + \"/b\"", "R1 \"/a\" + \"/b\""),
            ("ALFRED-PROVES: R1", ""),
            ("ALFRED-PROVES: test_a", ""),
        ] {
            let read = reply(said).claims();
            let read: Vec<String> = read.iter().map(|(id, test)| format!("{id} {test}")).collect();
            assert_eq!(read.join("; "), claims, "{said}");
        }
    }

    #[test]
    fn a_subject_is_read_as_models_write_it() {
        for (said, subject) in [
            ("ALFRED-COMMIT: Round down\nDone.", Some("Round down")),
            ("- **ALFRED-COMMIT:** fix(cart): round down\r\n", Some("round down")),
            ("`ALFRED-COMMIT: \"Round down\"`", Some("Round down")),
            ("Print one line `ALFRED-COMMIT: SUBJECT`", None),
            ("ALFRED-COMMIT: ", None),
        ] {
            assert_eq!(reply(said).commit_subject().as_deref(), subject, "{said}");
        }
    }

    #[test]
    fn a_doubt_is_marked_or_hedges() {
        for (said, is_doubt) in [
            ("ALFRED-DOUBT: the plan does not say how to round", true),
            ("ALFRED-DOUBT: none.", false),
            ("I'm not entirely sure that this handles leap years.", true),
            ("I assumed that prices are in cents.", true),
            ("Could not run the browser tests.", true),
            ("This might break old clients.", true),
            ("Done. All tests pass.", false),
            ("Made sure that it does not crash.", false),
            ("ALFRED-PROVES: R1 test_unclear_input", false),
        ] {
            assert_eq!(reply(said).doubts().len(), usize::from(is_doubt), "{said}");
        }
    }
}
