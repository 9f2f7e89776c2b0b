//! Has an agent write outside tests in a copy, and runs what it wants to try meanwhile.

use std::fmt::Write;

use super::{AgentCopy, Bench, relay};
use crate::agent::{Agent, Confinement, Reply, Request, Role};
use crate::model::{Event, OrIo, Result, secret::redact, text};
use crate::proof::Access;
use crate::store::Store;
use crate::sys::files;
use crate::sys::process::Variables;
use crate::workspace::worktree;

/// One question to an agent.
pub struct Commission<'a> {
    pub agent: &'a Agent,
    /// The challenger sees how its tests do on the change, and the tester does not.
    pub role: Role,
    pub copy: &'a AgentCopy,
    /// The plan or the branch, and the step, that logs and events are kept under.
    pub key: &'a str,
    pub step: &'a str,
    pub logs: &'a Store,
    pub title: String,
    pub attempt: u32,
}

/// A task, and under a heading each text that is not empty.
pub fn prompt_of(task: &str, parts: &[(&str, String)]) -> String {
    let mut prompt = format!("{}\n", task.trim_end());
    for (heading, body) in parts.iter().filter(|(_, body)| !body.trim().is_empty()) {
        let _ = write!(prompt, "\n# {heading}\n\n{}", text::fenced("text", body));
    }
    redact(&prompt)
}

impl Commission<'_> {
    /// Unless the bench trusts what it writes, the agent can write only in its copy.
    pub fn ask(&self, bench: &mut Bench, prompt: &str) -> Result<Reply> {
        let (terms, copy) = (bench.terms, self.copy.repo());
        let agent = match terms.is_trusted {
            true => self.agent.clone(),
            false => self.agent.confined(&Confinement {
                writable: worktree::writable_in(copy)?,
                has_sandbox: terms.access != Access::Unconfined,
            }),
        };
        let (plan, step, title) = (self.key.into(), self.step.into(), self.title.clone());
        terms.ctx.emit(Event::StepStarted { plan, step, title, attempt: self.attempt });

        let programs = files::temp_dir()?;
        let alfred = std::env::current_exe().or_io("find", "alfred")?;
        let link = programs.path().join("alfred");
        std::os::unix::fs::symlink(alfred, &link).or_io("write", &link)?;
        // A client that confines itself must not find its programs among those that the change brings.
        let mut redirected = match terms.is_trusted || !agent.has_a_preset() {
            true => worktree::environment_of_agent(copy)?,
            false => Variables::new(),
        };
        let path = redirected.remove(std::ffi::OsStr::new("PATH")).or(std::env::var_os("PATH"));
        let path = [programs.path().into(), path.unwrap_or_default().into()];
        redirected.insert("PATH".into(), worktree::joined(path).into());
        redirected.insert(relay::VARIABLE.into(), files::resolve(&copy.root).into());
        let request = Request {
            role: self.role,
            plan: self.key,
            step: self.step,
            attempt: self.attempt,
            prompt,
            dir: &copy.root,
            logs: Some(self.logs),
            // This would point it at the user's checkout.
            env: vec![("OLDPWD", None)],
            redirected,
        };
        self.serve_while(bench, || agent.ask(terms.ctx, &request))
    }

    fn serve_while(
        &self,
        bench: &mut Bench,
        agent: impl FnOnce() -> Result<Reply> + Send,
    ) -> Result<Reply> {
        let was_quiet = std::mem::replace(&mut bench.is_quiet, true);
        let reply = std::thread::scope(|scope| {
            let running = scope.spawn(agent);
            while !running.is_finished() {
                // An agent that has wrecked its copy gets no answer, and ends by its time limit.
                let _ = relay::answer(self.copy, bench, self.role == Role::Challenge);
                std::thread::sleep(relay::PAUSE);
            }
            crate::model::join(running)
        });
        bench.is_quiet = was_quiet;
        reply
    }
}
