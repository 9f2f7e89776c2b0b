//! Perl's test harness, behind `prove` and `make test`. It prints little, but keeps each file's TAP.

use std::path::Path;

use super::reports::files_under;
use super::session::{Place, Session};
use super::tap;
use crate::model::{OrIo, Result, text};

/// Has the harness keep the TAP.
pub const VARIABLE: &str = "PERL_TEST_HARNESS_DUMP_TAP";
/// Where it is kept, among the hooks.
pub const DIRECTORY: &str = "tap";

/// What test files have said on stderr, which is not kept with their TAP.
#[derive(Default)]
pub struct Prove {
    /// Lines such as `Can't locate A.pm … at t/a.t line 3.`
    errors: Vec<String>,
}

impl Prove {
    /// Takes in a line of the command's output.
    pub fn read(&mut self, line: &str) {
        let is_error = line.ends_with('.') && line.contains(" line ") && !line.starts_with('#');
        if is_error && self.errors.len() < 1000 {
            self.errors.push(line.to_owned());
        }
    }

    /// A run for each test file.
    pub fn finish(self, hooks: &Path, place: &Place) -> Result<Vec<Session>> {
        let dir = hooks.join(DIRECTORY);
        let mut sessions = Vec::new();
        for path in files_under(&dir) {
            let name = path.strip_prefix(&dir).unwrap_or(&path).to_string_lossy();
            let kept = std::fs::read(&path).or_io("read", &path)?;
            let mut reader = tap::reader(place.clone());
            // This is known to be TAP, even if the file died before its plan.
            reader.read("TAP version 13");
            for line in
                String::from_utf8_lossy(&kept).lines().filter(|it| !it.starts_with("TAP version"))
            {
                reader.read(line);
            }
            let Some(mut session) = reader.finish().into_iter().next() else { continue };
            let file = place.file(&*name);
            for test in &mut session.results.tests {
                test.name = format!("{name} > {}", test.name);
                test.file = file.clone();
            }
            let error = self.errors.iter().find(|line| line.contains(&format!(" at {name} line ")));
            if let Some(error) = error.filter(|_| session.results.is_cut_short) {
                // The start of a line may be the harness's own.
                let error = error.split_once(".. ").map_or(error.as_str(), |(_, own)| own);
                session.results.is_cut_short = !session.results.tests.is_empty();
                session.add_unloaded(&name, file, text::clip(error, 300));
            }
            sessions.push(session);
        }
        Ok(sessions)
    }
}
