//! The result of `alfred try`.

use crate::model::{Exit, text};
use crate::outside::{Outcome, Tried};
use crate::ui::page::{bold, dim, plain, state_of};
use crate::ui::{Page, Report};

const WIDTH: usize = 9;

impl Report for Tried {
    fn write(&self, page: &mut Page) {
        for file in if page.verbose { &self.files[..] } else { &[] } {
            for (side, output) in [("base", &file.old_output), ("change", &file.new_output)] {
                page.line([bold(format!("{} on the {side}:", file.file))]);
                output.lines().for_each(|line| page.line([dim("  | "), plain(line)]));
            }
        }
        page.gap();
        for test in &self.tests {
            page.line([state_of(&test.outcome, WIDTH), plain(text::one_line(&test.test))]);
            let sides = [("old", &test.old), ("new", &test.new)];
            for (side, words) in sides.into_iter().filter(|_| test.outcome != Outcome::Passes) {
                page.line([dim(format!("{:WIDTH$}{side}: ", "")), plain(text::one_line(words))]);
            }
        }
        for file in self.files.iter().filter(|it| !it.refused.is_empty()) {
            page.labelled(
                "note",
                &format!("the sandbox refused {} {}", file.file, text::listed(&file.refused)),
            );
        }
        self.written.iter().for_each(|path| page.labelled("wrote", path));
        let counts = [
            (Outcome::Broken, "broken by the change"),
            (Outcome::Fixed, "fixed by the change"),
            (Outcome::Fails, "failing on both sides"),
            (Outcome::Passes, "passing on both sides"),
            (Outcome::Skipped, "skipped"),
            (Outcome::Unknown, "without an answer"),
        ];
        let counts = counts.into_iter().filter(|(outcome, _)| self.count(*outcome) > 0);
        let counts = Vec::from_iter(
            counts.map(|(outcome, words)| format!("{} {words}", self.count(outcome))),
        );
        page.line([
            bold(text::plural(self.tests.len(), "test")),
            plain(format!(": {}", counts.join(", "))),
        ]);
    }

    fn exit(&self) -> Exit {
        Tried::exit(self)
    }
}
