//! The ledger, logs, and setting up.

use crate::ledger::{Digest, Entries, Upserted};
use crate::model::{Exit, text};
use crate::planning::modes::Parsed;
use crate::setup::doctor::DoctorReport;
use crate::setup::init::Initialised;
use crate::setup::install::Installed;
use crate::status::clean::Cleaned;
use crate::status::log::Logs;
use crate::ui::page::{bold, dim, plain, state, state_of};
use crate::ui::{Page, Report};

impl Report for Upserted {
    fn write(&self, page: &mut Page) {
        page.say(text::wire_name(&self.result));
    }
}

impl Report for Digest {
    fn write(&self, page: &mut Page) {
        for line in self.digest.lines() {
            page.say(line);
        }
    }
}

impl Report for Entries {
    fn write(&self, page: &mut Page) {
        for entry in &self.entries {
            let seen = format!("{}  {:>3}×  {}  ", entry.id, entry.frequency, entry.last_seen);
            page.line([
                plain(seen),
                state(&entry.severity, 9),
                plain(format!("{}: {}", entry.category, entry.pattern)),
            ]);
        }
    }
}

impl Report for Logs {
    fn write(&self, page: &mut Page) {
        for log in &self.logs {
            page.gap();
            page.line([
                bold(format!("== {} {}", log.step, log.kind)),
                dim(format!("  {}", log.path.display())),
            ]);
            page.say(log.text.trim_end());
        }
        if !self.whole {
            page.gap();
            page.labelled(
                "hint",
                "these are the ends of the logs; `alfred log STEP` shows one step's whole",
            );
        }
    }
}

impl Report for Cleaned {
    fn write(&self, page: &mut Page) {
        for what in &self.removed {
            page.say(format!("removed {what}"));
        }
        for name in &self.kept {
            page.say(format!("kept {name}"));
        }
        for failure in &self.failures {
            page.line([state("failed", 0), plain(format!(" {failure}"))]);
        }
        if !self.kept.is_empty() {
            page.labelled(
                "hint",
                "those hold unfinished work; `alfred clean --saved` removes them too",
            );
        } else if self.removed.is_empty() && self.failures.is_empty() {
            page.say("nothing to clean");
        }
    }

    fn exit(&self) -> Exit {
        if self.failures.is_empty() { Exit::Passed } else { Exit::Usage }
    }
}

impl Report for Installed {
    fn write(&self, page: &mut Page) {
        let here = std::env::current_dir().unwrap_or_default();
        for change in &self.changes {
            let verb = if self.dry_run {
                format!("would {}", change.action)
            } else {
                format!("{}d", change.action)
            };
            let path = change.path.strip_prefix(&here).unwrap_or(&change.path);
            page.say(format!("{verb} {}", path.display()));
        }
        if self.changes.is_empty() {
            page.say("nothing to change");
        }
        if let Some(command) = self.test_command.as_ref().filter(|_| !self.dry_run) {
            page.say(format!("From its next session, an agent that changes code has to prove it with `{command}`."));
        }
        for note in &self.notes {
            page.labelled("todo", note);
        }
    }
}

impl Report for Initialised {
    fn write(&self, page: &mut Page) {
        page.say(if self.created { "wrote alfred.toml" } else { "kept alfred.toml" });
        page.say(format!(
            "  tests: {}",
            self.test_command.as_deref().unwrap_or("none found; set `command` under [test]")
        ));
        if !self.always.is_empty() {
            page.say(format!("  checks: {}", self.always.join(", ")));
        }
        if let Some(setup) = &self.setup {
            page.say(format!("  setup: {setup}"));
        }
        page.say(format!(
            "  agent: {}",
            self.agent.map_or("none".into(), |agent| text::wire_name(&agent))
        ));
        if let Some(install) = &self.install {
            install.write(page);
        }
        for trial in self.trials.iter().filter(|it| !it.passed) {
            page.labelled(
                "warning",
                &format!("`{}` does not pass in a copy: {}", trial.command, trial.outcome),
            );
        }
        page.labelled("next", "commit that, then: alfred plan new TITLE");
    }
}

impl Report for DoctorReport {
    fn write(&self, page: &mut Page) {
        for check in &self.checks {
            page.line([
                state_of(&check.status, 9),
                plain(format!("{:12}{}", check.name, check.detail)),
            ]);
            for fix in check.fix.iter().flat_map(|fix| fix.lines()) {
                page.line([plain(" ".repeat(21)), state("help:", 0), plain(format!(" {fix}"))]);
            }
        }
    }

    fn exit(&self) -> Exit {
        DoctorReport::exit(self)
    }
}

impl Report for Parsed {
    fn write(&self, page: &mut Page) {
        page.say(self.instructions);
    }
}
