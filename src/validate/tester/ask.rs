//! Has the tester write its tests, from the request and the signatures alone.

use std::fmt::Write;

use super::outcome::Outcome;
use crate::agent::{Agent, Role};
use crate::checklist::Ties;
use crate::model::{Event, Result, Usage, text};
use crate::outside::{AgentCopy, Bench, Commission, Terms, free_name, prompt_of};
use crate::runners::Unloaded;
use crate::sides::Files;
use crate::store::Store;

/// What its logs and events are kept under.
pub const STEP: &str = "tester";

const TASK: &str = "\
You are an independent tester. Someone else has done the work that is asked for below. This repository
holds the code as it was before their work, which you do not get to see. Write tests that find out whether
the work does all that is asked.

- Test each requirement, its edges and its errors, through the code that a user would really call.
- Take expected values from what is asked. Where it is silent, assert nothing: a wrong test stops good work.
- Use only names that the request, this repository or the signatures below give you.
- Write new test files only, named and placed like the tests here, and in their style. Edits to existing
  files are thrown away.
- Your tests should fail here, since the work is missing. Do not implement it. `alfred try FILE` runs them.";

const TIES: &str = "\n- For each requirement, print a line of the form `ALFRED-PROVES: R1 NAME`, with the name of its test.";

/// The questions to the tester about one piece of work.
pub struct Questions<'a> {
    pub terms: Terms<'a>,
    pub agent: &'a Agent,
    /// The plan, or the intent.
    pub request: &'a str,
    pub signatures: &'a Files,
    pub key: &'a str,
    pub store: &'a Store,
}

/// What the tester has handed in.
#[derive(Default)]
pub struct Written {
    /// Those that load.
    pub files: Files,
    /// Why there are none.
    pub trouble: Option<String>,
    /// What came of them, if all have loaded.
    pub outcome: Option<Outcome>,
}

impl Questions<'_> {
    /// Asks, and asks once more if what it wrote does not load.
    pub fn ask(&self, bench: &mut Bench) -> Result<Written> {
        let Self { terms: Terms { work, ctx, policy, .. }, agent, key, store: logs, .. } = *self;
        agent.require_ready(&work.repo.root)?;
        let copy = &AgentCopy::before_change(work, ctx)?;
        let (mut written, mut usage, mut complaint) =
            (Written::default(), Usage::default(), String::new());
        for attempt in 1..=2 {
            let title = "Write tests from the request, without seeing the work".to_owned();
            let commission =
                Commission { agent, role: Role::Test, copy, key, step: STEP, logs, title, attempt };
            let reply = commission.ask(bench, &self.prompt(&complaint))?;
            ctx.emit(reply.as_event(key, STEP, false));
            usage += reply.usage;
            if let Some(plan) = &policy.plan {
                Ties::note(work.repo, plan, &reply.claims())?;
            }
            written.files = self.under_free_names(copy.new_tests(work.repo)?);
            if written.files.is_empty() {
                let why = reply.trouble.unwrap_or_else(|| "wrote no new test file".to_owned());
                written.trouble = Some(format!("the tester {}", why.trim_end_matches([':', ' '])));
                break;
            }
            let outcome = Outcome::of(bench, &written.files)?;
            if outcome.unloaded.is_empty() {
                (written.trouble, written.outcome) = (None, Some(outcome));
                break;
            }
            complaint = self.without_the_work(&outcome.unloaded)?;
            written.files.retain(|path, _| outcome.unloaded.iter().all(|it| it.name != *path));
            if outcome.tests.is_empty() {
                written.files.clear();
            }
            written.trouble = Some(format!("what the tester wrote does not load\n{complaint}"));
        }
        ctx.emit(Event::StepFinished {
            plan: key.into(),
            step: STEP.into(),
            ok: !written.files.is_empty(),
            outcome: format!("wrote {}", text::plural(written.files.len(), "test file")),
            usage,
        });
        Ok(written)
    }

    /// The work may have added a file of the same name.
    fn under_free_names(&self, written: Files) -> Files {
        let mut files = Files::new();
        for (path, text) in written {
            let work = &self.terms.work.change.after;
            let name = free_name(&path, |it| work.get(it).is_some() || files.contains_key(it));
            files.insert(name, text);
        }
        files
    }

    fn prompt(&self, complaint: &str) -> String {
        let mut signatures = String::new();
        for (path, heads) in self.signatures {
            let _ = writeln!(signatures, "{path}\n{}", text::indent(heads, "    "));
        }
        let plan = self.terms.policy.plan.as_ref();
        let parts = [
            (if plan.is_some() { "The plan" } else { "The request" }, self.request.to_owned()),
            ("Its requirements", plan.map(|it| it.numbered_requirements()).unwrap_or_default()),
            (
                "The files that the work changes, with the signatures that it adds or alters",
                signatures,
            ),
            ("The test command", self.terms.commands().join("\n")),
            (
                "Your files are still here, and did not load with the work. Fix them",
                complaint.into(),
            ),
        ];
        prompt_of(&(TASK.to_owned() + if plan.is_some() { TIES } else { "" }), &parts)
    }

    /// The errors, without any line that quotes the work, as a compiler or a traceback may.
    fn without_the_work(&self, unloaded: &[Unloaded]) -> Result<String> {
        let added = self.terms.work.change.diffs(self.terms.work.repo)?.map(|diff| {
            diff.added_lines().map(|(_, line)| line.trim().to_owned()).collect::<Vec<_>>()
        })?;
        let mut added = added.concat();
        added.retain(|line| line.chars().filter(|c| c.is_alphanumeric()).count() > 3);
        let errors: String =
            unloaded.iter().map(|it| format!("{}:\n{}\n", it.name, it.reason)).collect();
        Ok(added.iter().fold(errors, |errors, code| errors.replace(&text::one_line(code), "…")))
    }
}
