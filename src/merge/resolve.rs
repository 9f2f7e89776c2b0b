//! Has an agent settle a conflict with the base. The merge goes on the work's branch, and is
//! validated there like any other edit.

use std::collections::HashSet;
use std::fmt::Write;

use super::candidate::{Candidate, Target, are_superseded};
use super::commit::{commit_work, merge_message};
use super::work::Work;
use crate::agent::{Agent, Request, Role};
use crate::model::{Code, CommitId, Error, Event, Result, secret::redact, text};
use crate::sys::files;
use crate::sys::git::Merged;
use crate::workspace::guard::Guarded;
use crate::workspace::worktree::{self, Use};
use crate::workspace::{Side, Worktree, conflict};

const STEP: &str = "resolve";

const RULES: &str = "\
- Keep what both sides meant. Leave no conflict marker.
- Edit only the files in conflict, or delete one that should go. Any other edit is thrown away.
- Do not remove, skip or weaken a test. alfred validates the result.
- Do not commit, abort the merge, or switch branches.
- If the two sides cannot both be had, change nothing, and end with a line that starts with `ALFRED-QUESTION:`.";

/// The work with the base merged in, if there is an agent for that and a conflict.
pub fn by_agent<'a>(work: Work<'a>, target: &Target) -> Result<Work<'a>> {
    let Some(agent) = &work.options.resolver else { return Ok(work) };
    let Some(own) = Candidate::unmerged(&work, target)? else { return Ok(work) };
    let Merged::Conflict(files) = work.repo.git.merge_tree(&own.commit, &target.tip)? else {
        return Ok(work);
    };
    if are_superseded(&work, &target.tip, &files)? {
        return Ok(work);
    }
    if work.options.resolve.is_none() {
        let question = format!(
            "{} conflicts with {}. Have the agent settle it?",
            text::listed(&files),
            target.name
        );
        if !work.ctx.agrees(&question)? {
            return Ok(work);
        }
    }
    agent.require_installed(&work.repo.root)?;
    let tree = Conflict { work: &work, target, files: &files }.settle(agent, &own.commit)?;
    let merge = commit_merge(&work, target, &own, &tree)?;

    let (base, short) = (&target.name, text::short(&merge));
    let show = work.repo.git_command(&format!("show --remerge-diff {short}"));
    work.ctx.note(format!("the agent has merged {base} into {}; to see how: {show}", work.branch));
    let undo = work.repo.git_command(&format!("reset --keep {short}^"));
    let keeps = format!("the merge stays on {}; to take it back: {undo}", work.branch);
    if let Some((plan, findings)) = work.revalidate()? {
        let message = format!(
            "{} fails with the agent's merge, so nothing has landed:\n{findings}",
            plan.name
        );
        return Err(Error::new(Code::ProofFailed, message)
            .hint(format!("to have that fixed: alfred dev {}", plan.at.arg()))
            .hint(keeps));
    }
    work.again().map_err(|error| error.hint(keeps))
}

fn commit_merge(work: &Work, target: &Target, own: &Candidate, tree: &str) -> Result<CommitId> {
    let tip = commit_work(work, own)?;
    let message = merge_message(work, &target.name, "")?;
    let merge = work.repo.git.commit_tree(tree, &[&tip, &target.tip], &message)?;
    work.repo.fast_forward(work.ctx, &merge, None).map(|()| merge)
}

/// The side of a conflict of which nothing is left, where the other is kept word for word.
fn dropped_side(marked: &str, settled: &str) -> Option<Side> {
    let hunk = crate::regex!(r"(?ms)^<{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} ");
    let lines = |text| str::lines(text).map(str::trim).filter(|line| !line.is_empty());
    let left: HashSet<&str> = lines(settled).collect();
    let is_dropped_for = |side, other| {
        let mut own = lines(side).filter(|line| lines(other).all(|it| it != *line)).peekable();
        own.peek().is_some()
            && own.all(|line| !left.contains(line) || marked.matches(line).count() > 1)
            && lines(side).any(|line| !left.contains(line))
            && lines(other).all(|line| left.contains(line))
    };
    hunk.captures_iter(marked).find_map(|found| match found.extract().1 {
        [ours, theirs] if is_dropped_for(theirs, ours) => Some(Side::Theirs),
        [ours, theirs] if is_dropped_for(ours, theirs) => Some(Side::Ours),
        _ => None,
    })
}

struct Conflict<'a> {
    work: &'a Work<'a>,
    target: &'a Target,
    files: &'a [String],
}

impl Conflict<'_> {
    /// The tree of the merge.
    fn settle(&self, agent: &Agent, commit: &CommitId) -> Result<String> {
        let Work { repo, ctx, .. } = *self.work;
        // The settings say what the work is judged by, and a plan what it is.
        let plan_files = repo.plan_files()?;
        if self.files.iter().any(|it| it == crate::config::FILE || plan_files.holds(it.as_bytes()))
        {
            return Err(self.left("no agent may edit a plan or alfred.toml"));
        }
        let slot = Worktree::prepared(repo, ctx, Use::Agent, commit)?;
        slot.apply(
            "-c merge.conflictStyle=merge merge -q --no-ff --no-commit",
            &self.target.tip,
            None,
        )?;
        // git's own merge of the other files, whatever the agent does to them or to the index.
        let scratch = files::temp_dir()?;
        let index = scratch.path().join("index");
        files::copy(&slot.repo.git_dir.join("index"), &index)?;

        let content = |path: &String| std::fs::read(slot.repo.root.join(path)).ok();
        let before: Vec<_> = self.files.iter().map(content).collect();
        self.ask(agent, &slot)?;
        for (path, before) in self.files.iter().zip(before) {
            let after = content(path);
            let text = String::from_utf8_lossy(after.as_deref().unwrap_or_default());
            if crate::regex!(r"(?m)^(?:<{7}|>{7}) ").is_match(&text) {
                return Err(self.left(&format!("the agent left conflict markers in {path}")));
            }
            // A binary file, or one that a side deleted, has none; git has just left one side there.
            let marked = String::from_utf8_lossy(before.as_deref().unwrap_or_default());
            let why = match dropped_side(&marked, &text) {
                _ if after == before => format!("the agent left {path} as it was"),
                Some(Side::Ours) => {
                    format!("the agent dropped what {} has in {path}", self.work.branch)
                }
                Some(_) => format!("the agent dropped what {} has in {path}", self.target.name),
                None => continue,
            };
            return Err(self.left(&why).hint("or take one side: --resolve ours|theirs"));
        }
        let git = |words| slot.repo.git.call(words).env("GIT_INDEX_FILE", &index);
        git("update-index -z --add --remove --stdin").stdin_paths(self.files).run()?;
        git("write-tree").line()
    }

    fn ask(&self, agent: &Agent, slot: &Worktree) -> Result<()> {
        let Work { repo, ctx, branch, base, .. } = self.work;
        let key = self.work.key().cloned().unwrap_or_else(|| crate::model::PlanKey::new("merge"));
        let (plan, step) = (key.to_string(), STEP.to_owned());
        let title = format!("Settle the conflict in {}", text::listed(self.files));
        ctx.emit(Event::StepStarted { plan: plan.clone(), step: step.clone(), title, attempt: 1 });
        let guarded = Guarded::note(repo, &[branch.clone(), base.clone()])?;
        let request = Request {
            role: Role::Resolve,
            plan: &key,
            step: STEP,
            attempt: 1,
            prompt: &self.prompt()?,
            dir: &slot.repo.root,
            logs: Some(&repo.store),
            env: Vec::new(),
            redirected: worktree::environment_of_agent(&slot.repo)?,
        };
        let reply = agent.ask(ctx, &request);
        guarded.check(repo, &key)?;
        let reply = reply?;
        let asked = reply.question().map(|it| format!("asks: {}", redact(&text::clip(it, 2000))));
        let trouble = asked.or(reply.trouble.clone());
        let outcome = trouble.clone().unwrap_or_else(|| reply.last_words());
        let outcome = text::clip_words(&text::one_line(&outcome), 60);
        ctx.emit(Event::StepFinished {
            plan,
            step,
            ok: trouble.is_none(),
            outcome,
            usage: reply.usage,
        });
        trouble.map_or(Ok(()), |why| Err(self.left(&format!("the agent {why}"))))
    }

    fn prompt(&self) -> Result<String> {
        let (work, base) = (self.work, &self.target.name);
        let mut prompt = format!(
            "In this directory {base} is being merged into {}, and that has conflicts. Settle them.\n\n# Rules\n\n{RULES}\n",
            work.branch
        );
        let log = work
            .repo
            .git
            .call("--literal-pathspecs log --no-show-signature --no-merges -20 --format=%s");
        let theirs =
            log.args([&format!("HEAD..{}", self.target.tip), "--"]).args(self.files).line()?;
        let checks = work.policies.iter().flat_map(|policy| &policy.checks);
        let ours: String = work.plans.iter().map(|plan| plan.authored_text() + "\n").collect();
        for (heading, body) in [
            ("The files in conflict", self.files.join("\n")),
            ("What this branch is for", format!("{}\n\n{ours}", work.title)),
            ("What the base did to those files", theirs),
            ("What must pass", checks.map(|check| check.command.script() + "\n").collect()),
        ] {
            let _ = write!(prompt, "\n# {heading}\n\n{}", text::fenced("text", &body));
        }
        Ok(redact(&prompt))
    }

    fn left(&self, why: &str) -> Error {
        let (branch, base) = (&self.work.branch, &self.target.name);
        let merge = self.work.repo.git_command(&format!("merge {}", text::shell_word(base)));
        conflict(
            &format!("{why}\n{branch} conflicts with {base}, and both are left as they were"),
            self.files,
        )
        .hint(format!("by hand: `{merge}`, fix these files, commit, and validate again"))
    }
}

#[cfg(test)]
mod tests {
    use super::{Side, dropped_side};

    #[test]
    fn keeping_one_side_is_no_merge() {
        let marked = "a {\n}\n<<<<<<< HEAD\nours {\n}\n=======\ntheirs {\n}\n>>>>>>> main\n";
        for (settled, dropped) in [
            ("a {\n}\nours {\n}\ntheirs {\n}\n", None),
            ("a {\n}\nours and theirs {\n}\n", None),
            ("a {\n}\nours {\n}\n", Some(Side::Theirs)),
            ("a {\n}\n  theirs {\n}\n", Some(Side::Ours)),
        ] {
            assert_eq!(dropped_side(marked, settled), dropped, "{settled}");
        }
    }
}
