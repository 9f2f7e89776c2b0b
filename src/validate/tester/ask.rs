//! Has the tester write its tests, from the plan and the signatures alone.

use std::fmt::Write;

use super::bench::Bench;
use super::scratch::Scratch;
use crate::agent::{Agent, Reply, Request, Role};
use crate::checklist::Ties;
use crate::model::{Event, Result, Usage, secret::redact, text};
use crate::plan::Plan;
use crate::runners::Unloaded;
use crate::sides::Files;

/// What its logs and events are kept under.
pub const STEP: &str = "tester";

const TASK: &str = "\
You are an independent tester. Someone else has implemented the plan below. This repository holds the
code as it was before their work, which you do not get to see. Write tests that find out whether the
work does all that the plan requires.

- Test each requirement, its edges and its errors, through the code that a user would really call.
- Take expected values from the plan. Where it is silent, assert nothing: a wrong test stops good work.
- Use only names that the plan, this repository or the signatures below give you.
- Write new test files only, where the test command finds them, in the style of the tests here. Edits
  to existing files are thrown away.
- Your tests should fail here, since the work is missing. Do not implement it.
- For each requirement, print a line of the form `ALFRED-PROVES: R1 NAME`, with the name of its test.";

/// One plan's questions to the tester.
pub struct Commission<'a> {
    pub bench: Bench<'a>,
    pub plan: &'a Plan,
    pub agent: &'a Agent,
    pub signatures: &'a Files,
}

/// What the tester has handed in.
#[derive(Default)]
pub struct Written {
    /// Those that load.
    pub files: Files,
    /// Why there are none.
    pub trouble: Option<String>,
}

impl Commission<'_> {
    /// Asks, and asks once more if what it wrote does not load.
    pub fn carry_out(&self) -> Result<Written> {
        let Bench { repo, ctx, change, .. } = self.bench;
        self.agent.require_installed(&repo.root)?;
        let scratch = Scratch::new(repo, change)?;
        let (mut written, mut usage, mut complaint) =
            (Written::default(), Usage::default(), String::new());
        for attempt in 1..=2 {
            let reply = self.ask(&scratch, attempt, &complaint)?;
            usage += reply.usage;
            Ties::note(repo, self.plan, &reply.claims())?;
            written.files = scratch.new_tests(repo, &change.after)?;
            if written.files.is_empty() {
                let why = reply.trouble.unwrap_or_else(|| "wrote no new test file".to_owned());
                written.trouble = Some(format!("the tester {}", why.trim_end_matches([':', ' '])));
                break;
            }
            let unloaded = self.bench.unloaded(&written.files)?;
            if unloaded.is_empty() {
                written.trouble = None;
                break;
            }
            complaint = self.without_the_work(&unloaded)?;
            let is_named = |it: &Unloaded| it.file.iter().any(|at| written.files.contains_key(at));
            if unloaded.iter().all(is_named) {
                written
                    .files
                    .retain(|path, _| !unloaded.iter().any(|it| it.file.as_ref() == Some(path)));
            } else {
                written.files.clear();
            }
            written.trouble = Some(format!("what the tester wrote does not load\n{complaint}"));
        }
        ctx.emit(Event::StepFinished {
            plan: self.plan.at.key.to_string(),
            step: STEP.into(),
            ok: !written.files.is_empty(),
            outcome: format!("wrote {}", text::plural(written.files.len(), "test file")),
            usage,
        });
        Ok(written)
    }

    fn ask(&self, scratch: &Scratch, attempt: u32, complaint: &str) -> Result<Reply> {
        let (Bench { repo, ctx, .. }, plan) = (self.bench, &self.plan.at.key);
        let title = "Write tests from the plan, without seeing the work".to_owned();
        ctx.emit(Event::StepStarted { plan: plan.to_string(), step: STEP.into(), title, attempt });
        let request = Request {
            role: Role::Test,
            plan,
            step: STEP,
            attempt,
            prompt: &self.prompt(complaint),
            dir: scratch.dir(),
            logs: Some(&repo.store),
            // These would point it at the user's checkout.
            env: vec![("OLDPWD", None), ("PWD", None)],
            redirected: Default::default(),
        };
        let reply = self.agent.ask(ctx, &request)?;
        ctx.emit(reply.as_event(plan, STEP, false));
        Ok(reply)
    }

    fn prompt(&self, complaint: &str) -> String {
        let commands = self.bench.test_commands();
        let commands: Vec<&str> = commands.iter().map(|it| it.command.text.as_str()).collect();
        let mut signatures = String::new();
        for (path, heads) in self.signatures {
            let _ = writeln!(signatures, "{path}\n{}", text::indent(heads, "    "));
        }
        let parts = [
            ("The plan", self.plan.authored_text()),
            ("Its requirements", self.plan.numbered_requirements()),
            (
                "The files that the work changes, with the signatures that it adds or alters",
                signatures,
            ),
            ("The test command", commands.join("\n")),
            (
                "Your files are still here, and did not load with the work. Fix them",
                complaint.into(),
            ),
        ];
        let mut prompt = format!("{TASK}\n");
        for (heading, body) in parts.iter().filter(|(_, body)| !body.is_empty()) {
            let _ = write!(prompt, "\n# {heading}\n\n{}", text::fenced("text", body));
        }
        redact(&prompt)
    }

    /// The errors, without any line that quotes the work, as a compiler or a traceback may.
    fn without_the_work(&self, unloaded: &[Unloaded]) -> Result<String> {
        let added = self.bench.change.diffs(self.bench.repo)?.map(|diff| {
            diff.added_lines().map(|(_, line)| line.trim().to_owned()).collect::<Vec<_>>()
        })?;
        let mut added = added.concat();
        added.retain(|line| line.chars().filter(|c| c.is_alphanumeric()).count() > 3);
        let errors: String =
            unloaded.iter().map(|it| format!("{}:\n{}\n", it.name, it.reason)).collect();
        let is_quote = |line: &&str| added.iter().any(|code| line.contains(code.as_str()));
        Ok(errors.lines().filter(|line| !is_quote(line)).collect::<Vec<_>>().join("\n"))
    }
}
