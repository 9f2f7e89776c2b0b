//! Why a Rust test failed, or a crate did not build. cargo and nextest print the same.

use std::collections::BTreeMap;

use super::reason::cause;
use super::session::{Place, Session};

/// Why tests failed: from their panics, and from what is printed under their names.
#[derive(Default)]
pub struct Reasons {
    /// The test under whose name the output stands.
    heading: Option<String>,
    /// The test whose panic's message is being printed.
    panicking: Option<String>,
    panics: BTreeMap<String, String>,
    printed: BTreeMap<String, String>,
}

impl Reasons {
    /// Takes in a line. `running` is the test that must have printed it, if that is known.
    pub fn read(&mut self, line: &str, running: Option<&str>) {
        if let Some(name) =
            line.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"))
        {
            (self.heading, self.panicking) = (Some(without_mode(name).to_owned()), None);
            return;
        }
        let test = self.heading.as_deref().or(running);
        if let Some(name) = overflowed(line) {
            self.panics.insert(name.to_owned(), "stack overflow".to_owned());
        } else if line.contains(" panicked at ")
            && let Some((_, thread)) = line.split_once("thread '")
        {
            let name = test.or(thread.split('\'').next()).unwrap_or_default().to_owned();
            // A later panic follows from the first, as a rule.
            self.panicking = (!self.panics.contains_key(&name)).then_some(name);
        } else if let Some(name) = &self.panicking {
            let message = self.panics.entry(name.clone()).or_default();
            let line = line.trim();
            if message.is_empty() {
                *message += line;
            } else if line.starts_with("left:") || line.starts_with("right:") {
                *message += &format!("; {line}");
            } else {
                self.panicking = None;
            }
        } else if let Some(name) = test
            && ["Error: ", "error", "note: test did not", "note: panic did not"]
                .iter()
                .any(|it| line.starts_with(it))
        {
            self.printed.entry(name.to_owned()).or_insert_with(|| cause(line));
        }
    }

    /// Why this test failed; empty if nothing says.
    pub fn of(&self, name: &str) -> String {
        self.panics.get(name).or(self.printed.get(name)).cloned().unwrap_or_default()
    }
}

/// The compiler's errors.
#[derive(Default)]
pub struct Build {
    /// Each with the file that it is in.
    errors: Vec<(String, Option<String>)>,
    is_place_next: bool,
    has_failed: bool,
}

impl Build {
    /// Takes in a line that cargo printed before any test ran.
    pub fn read(&mut self, line: &str) {
        let is_place_next = std::mem::take(&mut self.is_place_next);
        if line.starts_with("error: could not compile ") {
            self.has_failed = true;
        } else if line.starts_with("error") && !line.starts_with("error: command `") {
            self.errors.push((cause(line), None));
            self.is_place_next = true;
        } else if is_place_next
            && let Some(place) = line.trim_start().strip_prefix("--> ")
            && let Some((_, file)) = self.errors.last_mut()
        {
            *file = place.split(':').next().map(str::to_owned);
        }
    }

    /// The run that these errors have prevented. Cargo starts no binary unless all are built.
    pub fn into_session(self, runner: &str, place: &Place) -> Option<Session> {
        let is_missing = |(reason, _): &(String, _)| reason.starts_with("error: no test target");
        if !self.has_failed && !self.errors.iter().any(is_missing) {
            return None;
        }
        let mut session = Session::new(runner);
        for (reason, path) in self.errors {
            let file =
                path.and_then(|it| place.dir.ancestors().find_map(|dir| place.file(dir.join(&it))));
            // Any other file is part of the library, which every test needs.
            let file = file.filter(|it| {
                it.starts_with("tests/") || (it.contains("/tests/") && !it.contains("src/"))
            });
            session.add_unloaded(&file.clone().unwrap_or("the crate".to_owned()), file, reason);
        }
        session.results.has_unnamed = true;
        Some(session)
    }
}

/// A test's name without the words that say how it is run.
pub fn without_mode(name: &str) -> &str {
    let modes = [" - should panic", " - compile fail", " - compile"];
    modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)
}

/// The test that a line says has overflowed its stack.
pub fn overflowed(line: &str) -> Option<&str> {
    let thread = line.strip_suffix(" has overflowed its stack")?;
    thread.split('\'').nth(1).filter(|name| *name != "main")
}
