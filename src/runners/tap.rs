//! TAP, as `node --test`, tape, bats, Perl and many scripts print it.

use super::reason::cause;
use super::results::TestStatus;
use super::session::{Place, Reader, Session};
use crate::regex;

/// A reader for TAP. Lines that start with `ok` are TAP only together with a version or a plan.
pub fn reader(place: Place) -> Box<dyn Reader> {
    Box::new(Tap { place, ..Tap::default() })
}

#[derive(Default)]
struct Tap {
    place: Place,
    stream: Stream,
    sessions: Vec<Session>,
}

/// One program's TAP.
#[derive(Default)]
struct Stream {
    has_version: bool,
    planned: Option<usize>,
    has_bailed_out: bool,
    /// A subtest comes before the line of its group.
    points: Vec<Point>,
    /// How many of them are at the top.
    count: usize,
    is_in_yaml: bool,
    /// The last error in a comment, which is where `node --test` puts what a file prints.
    printed_error: String,
    /// Each comment, with the number of points before it. tape names its tests so.
    headings: Vec<(usize, String)>,
    /// Some point has the dash before its description that all but tape write.
    has_dashes: bool,
}

struct Point {
    indent: usize,
    /// Its own title first, and then those of its groups.
    titles: Vec<String>,
    status: TestStatus,
    /// The YAML and the comments after it.
    details: String,
    printed_error: String,
}

impl Reader for Tap {
    fn read(&mut self, line: &str) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if self.stream.is_in_yaml && indent > 0 || text.is_empty() {
            self.stream.is_in_yaml &= text != "...";
            return self.stream.add_detail(text);
        }
        self.stream.is_in_yaml = text == "---" && indent > 0;
        if line.starts_with("TAP version 1") {
            self.end_stream();
            self.stream.has_version = true;
        } else if let Some(plan) = line.strip_prefix("1..")
            && let Some(Ok(planned)) = plan.split(' ').next().map(str::parse)
        {
            if self.stream.planned.is_some() {
                self.end_stream();
            }
            self.stream.planned = Some(planned);
        } else if line.starts_with("Bail out!") {
            self.stream.has_bailed_out = true;
        } else if (text.starts_with("ok") || text.starts_with("not ok"))
            && let Some(found) =
                regex!(r"^(not )?ok(?: ([0-9]+))?(?: -)?(?: (.*))?$").captures(text)
        {
            let number = found.get(2).map_or("", |it| it.as_str());
            let is_complete =
                self.stream.planned.is_some_and(|planned| self.stream.count >= planned);
            if indent == 0 && (is_complete || (number == "1" && self.stream.count > 0)) {
                self.end_stream();
            }
            self.stream.has_dashes |=
                indent > 0 || regex!(r"^(?:not )?ok(?: [0-9]+)? - ").is_match(text);
            self.stream.add_point(
                indent,
                found.get(1).is_none(),
                found.get(3).map_or("", |it| it.as_str()),
            );
        } else if let Some(comment) = text.strip_prefix('#') {
            if regex!(r"^ \w*Error\b").is_match(comment) {
                self.stream.printed_error = comment.trim().to_owned();
            }
            if self.stream.planned.is_none() {
                self.stream.headings.push((self.stream.points.len(), comment.trim().to_owned()));
            }
            self.stream.add_detail(comment.trim());
        }
    }

    fn finish(mut self: Box<Self>) -> Vec<Session> {
        self.end_stream();
        self.sessions
    }
}

impl Stream {
    fn add_point(&mut self, indent: usize, is_ok: bool, description: &str) {
        let directive = regex!(r"(?i)(?:^|\s)# *(?:(skip|todo)|(expected failure)|time=)")
            .captures(description);
        let end = directive
            .as_ref()
            .and_then(|found| found.get(0))
            .map_or(description.len(), |it| it.start());
        let mut title = description[..end]
            .trim_end_matches(" {")
            .trim()
            .replace("\\#", "#")
            .replace("\\\\", "\\");
        self.count += usize::from(indent == 0);
        if title.is_empty() {
            title = "unnamed".to_owned();
        }
        for inner in self.points.iter_mut().rev().take_while(|point| point.indent > indent) {
            inner.titles.push(title.clone());
        }
        let status = match directive {
            Some(found) if found.get(1).is_some() => TestStatus::Skipped,
            Some(found) if found.get(2).is_some() && is_ok => TestStatus::Skipped,
            _ if is_ok => TestStatus::Passed,
            _ => TestStatus::Failed,
        };
        let printed_error = std::mem::take(&mut self.printed_error);
        self.points.push(Point {
            indent,
            titles: vec![title],
            status,
            details: String::new(),
            printed_error,
        });
    }

    fn is_cut_short(&self) -> bool {
        self.has_bailed_out || self.planned.is_none_or(|planned| self.count < planned)
    }

    fn is_from_tape(&self) -> bool {
        self.has_version
            && !self.has_dashes
            && self.headings.first().is_some_and(|(at, _)| *at == 0)
    }

    /// There a point is an assertion, and belongs to the test in the comment above it.
    fn add_tape_tests(&self, session: &mut Session) {
        for (index, (start, heading)) in self.headings.iter().enumerate() {
            let next = self.headings.get(index + 1).map(|(at, _)| *at);
            let points = &self.points[*start..next.unwrap_or(self.points.len())];
            let skipped = heading.strip_prefix("SKIP ").or(heading.strip_prefix("TODO "));
            let title = skipped.unwrap_or(heading);
            if let Some(failed) = points.iter().find(|it| it.status == TestStatus::Failed) {
                let values = failed.field("expected").zip(failed.field("actual"));
                session.add(title, title, TestStatus::Failed).reason = match values {
                    Some((expected, actual)) => format!("expected {expected}, got {actual}"),
                    None => failed.titles[0].clone(),
                };
            } else if skipped.is_some() {
                session.add(title, title, TestStatus::Skipped);
            } else if next.is_some() || !self.is_cut_short() {
                session.add(title, title, TestStatus::Passed);
            }
        }
    }

    fn add_detail(&mut self, text: &str) {
        if let Some(point) = self.points.last_mut()
            && point.details.len() < 4000
        {
            point.details += &format!("{text}\n");
        }
    }
}

impl Point {
    /// A value in its YAML. One of several lines starts on the next.
    fn field(&self, key: &str) -> Option<&str> {
        let mut lines = self.details.lines();
        let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?.trim_start();
        let value = if value.starts_with(['|', '>']) { lines.next()? } else { value };
        let unquoted =
            ['\'', '"'].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
        Some(unquoted.unwrap_or(value))
    }

    fn reason(&self) -> String {
        match (self.field("name"), self.field("error").or(self.field("message"))) {
            (Some(kind), Some(message)) => format!("{kind}: {message}"),
            (None, Some(message)) => message.to_owned(),
            _ => {
                let is_telling = |line: &&str| {
                    !regex!(r"^(?:Subtest|(?:tests|pass|fail) +[0-9]|duration_ms|\.\.\.)")
                        .is_match(line)
                };
                cause(&self.details.lines().filter(is_telling).collect::<Vec<_>>().join("\n"))
            }
        }
    }
}

impl Tap {
    fn end_stream(&mut self) {
        let mut stream = std::mem::take(&mut self.stream);
        // A plan alone may be any program's range of numbers.
        let is_planned = stream.planned.is_some_and(|planned| planned == 0 || stream.count > 0);
        if !stream.has_version && !is_planned {
            return;
        }
        let mut session = Session::new("tap");
        if stream.is_from_tape() {
            stream.add_tape_tests(&mut session);
            stream.points.clear();
        }
        for point in &stream.points {
            let title = &point.titles[0];
            if point.field("exitCode").is_some() {
                let reason = if point.printed_error.is_empty() {
                    point.reason()
                } else {
                    point.printed_error.clone()
                };
                session.add_unloaded(title, self.place.file(title), reason);
            } else if point.field("type") != Some("suite") {
                let name: Vec<&str> = point.titles.iter().rev().map(String::as_str).collect();
                let test = session.add(
                    &name.join(" > "),
                    title.rsplit(" > ").next().unwrap_or(title),
                    point.status,
                );
                if point.status == TestStatus::Failed {
                    test.reason = point.reason();
                }
            }
        }
        session.number_repeats();
        session.results.is_cut_short = stream.is_cut_short();
        self.sessions.push(session);
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::brief;
    use super::*;

    #[test]
    fn reads_points_groups_and_plans() {
        for (output, results) in [
            (
                "1..4\nok 1 - a \\# b\nnot ok 2 c\n# expected 4\nok 3 d # SKIP no\nnot ok 4 - e # TODO",
                "+a # b | -c: expected 4 | ~d | ~e",
            ),
            ("ok\nok 2\n1..2", "+unnamed | +unnamed #2"),
            (
                "TAP version 13\n    not ok 1 - b\n      ---\n      error: |-\n        1 == 2\n        ok 9\n      name: 'AssertionError'\n      ...\n    1..1\nnot ok 1 - cart\n  ---\n  type: 'suite'\n  ...\n1..1",
                "-cart > b: AssertionError: 1 == 2",
            ),
            (
                "TAP version 13\n# Error: no f\nnot ok 1 - a.js\n  ---\n  exitCode: 1\n  ...\n1..1",
                "!a.js: Error: no f",
            ),
            ("ok 1 - a\n1..1\nok 1 - b\n1..1\n1..1\nok 1 - c", "+a | +b | +c"),
            // tape, to its end and to a throw.
            (
                "TAP version 13\n# a\nok 1 should be equal\n# b\nok 2 x\nnot ok 3 y\n  ---\n    expected: 1\n    actual:   2\n  ...\n# SKIP c\n\n1..3\n# tests 3",
                "+a | -b: expected 1, got 2 | ~c",
            ),
            ("TAP version 13\n# a\nok 1 x\n# b\nok 2 y", "+a | cut short"),
            ("1..3\nok 1 - a", "+a | cut short"),
            ("TAP version 14\nok 1 - a", "+a | cut short"),
            ("1..1\nok 1 - a\nBail out! no database", "+a | cut short"),
            ("1..0 # SKIP", ""),
            (
                "1..2\nok 1 - a # EXPECTED FAILURE\nnot ok 2 - b # EXPECTED FAILURE",
                "~a | -b: no reason given",
            ),
            ("ok 1 - a", "not read"),
            ("1..5", "not read"),
        ] {
            assert_eq!(brief(reader(Place::default()), output), results, "{output}");
        }
    }
}
