//! A command's output for people, without the JSON that the shim has asked go and cargo for.

use std::collections::BTreeMap;

use super::cargo_metadata::Message;
use super::go::Event;
use super::output::{MARK, runner_of};
use crate::sys::capture::Capture;

/// Rewrites the output line by line, before its middle is cut out to bound its size.
#[derive(Default)]
pub struct Readable {
    text: Capture,
    /// The runners that have begun and not ended.
    runners: Vec<String>,
    /// How many of them are cargo, and have not finished their build.
    builds: usize,
    /// What each go package that is still running has printed. Packages run at the same time.
    packages: BTreeMap<String, Capture>,
    has_json: bool,
}

impl Readable {
    /// Takes in one line.
    pub fn read(&mut self, line: &str) {
        if let Some(start) = line.find(MARK) {
            self.text.push(&line.as_bytes()[..start]);
            match runner_of(&line[start..]) {
                Some(runner) => {
                    self.builds += usize::from(runner == "cargo");
                    self.runners.push(runner.to_owned());
                }
                None => self.end_runner(),
            }
        } else if self.builds > 0
            && let Some(message) = Message::parse(line)
        {
            self.has_json = true;
            self.builds -= usize::from(matches!(message, Message::BuildFinished {}));
        } else if self.runners.iter().any(|runner| runner == "go")
            && let Some(event) = Event::parse(line)
        {
            self.has_json = true;
            self.read_go(event);
        } else {
            self.text.push(line.as_bytes());
            self.text.push(b"\n");
        }
    }

    fn read_go(&mut self, event: Event) {
        if event.package.is_empty() {
            self.text.push(event.output.as_bytes());
        } else if event.ends_package() {
            let printed = self.packages.remove(&event.package).unwrap_or_default();
            self.text.push(printed.into_text().as_bytes());
        } else {
            self.packages.entry(event.package).or_default().push(event.output.as_bytes());
        }
    }

    fn end_runner(&mut self) {
        self.runners.pop();
        if self.runners.is_empty() {
            self.builds = 0;
            for printed in std::mem::take(&mut self.packages).into_values() {
                self.text.push(printed.into_text().as_bytes());
            }
        }
    }

    /// The text; `None` when there was no JSON to take out.
    pub fn finish(mut self) -> Option<String> {
        self.runners.clear();
        self.end_runner();
        self.has_json.then(|| self.text.into_text())
    }
}
