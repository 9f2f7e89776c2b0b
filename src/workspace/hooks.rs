//! The user's git hooks. They run in alfred's worktrees as they do in the user's checkout, and
//! stop when alfred is stopped.

use std::path::{Path, PathBuf};

use super::worktree::{environment, is_ours, user_top};
use super::{Repo, Snapshot, submodules};
use crate::model::{Code, Ctx, Error, Result};
use crate::sys::files;
use crate::sys::git::{Call, Git, path_of};
use crate::sys::process::find_program;

/// Where the user's hooks are for one checkout.
#[derive(Clone, Debug)]
pub struct Hooks {
    dir: PathBuf,
    /// git would look elsewhere: a relative path that leads out of the user's tree leads nowhere
    /// from a worktree.
    must_be_named: bool,
}

impl Repo {
    fn hooks(&self) -> Result<Hooks> {
        self.hooks.get_or_init(|| self.find_hooks()).clone()
    }

    fn find_hooks(&self) -> Result<Hooks> {
        let own = hooks_dir_of(&self.git);
        if !is_ours(self) {
            return Ok(Hooks { dir: own?, must_be_named: false });
        }
        let user = user_top(self)?;
        let theirs = hooks_dir_of(&Git::at(&user))?;
        let dir = match theirs.strip_prefix(&user) {
            // Such hooks find the project from their own place, so they must run from the worktree.
            Ok(inside) if !inside.starts_with(".git") => self.top().join(inside),
            _ => theirs,
        };
        // git has no answer for a path under `.git`, which in a worktree is a file.
        Ok(Hooks { must_be_named: !own.is_ok_and(|own| own == dir), dir })
    }

    /// Copies the hooks that no commit holds, such as husky's `.husky/_`, into a worktree.
    fn copy_hooks(&self) -> Result<()> {
        let dir = self.hooks()?.dir;
        let (true, Ok(inside)) = (is_ours(self), dir.strip_prefix(self.top())) else {
            return Ok(());
        };
        let user = Git::at(user_top(self)?);
        for path in user.call("--literal-pathspecs ls-files -z --others --").arg(inside).fields()? {
            let tree = self.scratch_dir()?.starting_at("");
            tree.copy_with_time(&user.dir.join(path_of(&path)), path_of(&path))?;
            self.leave_out(&self.top().join(path_of(&path)))?;
        }
        Ok(())
    }

    /// Whether git would run a hook of this name here.
    pub fn has_hook(&self, name: &str) -> Result<bool> {
        self.copy_hooks()?;
        Ok(is_hook(&self.hooks()?.dir, name))
    }

    /// A git command that runs the user's hooks.
    pub fn with_hooks(&self, words: &str) -> Result<Call<'_>> {
        self.copy_hooks()?;
        let mut call = self.git.call("-c gc.auto=0 -c maintenance.auto=false");
        let Hooks { dir, must_be_named } = self.hooks()?;
        if must_be_named {
            call = call.arg("-c").arg(format!("core.hooksPath={}", dir.display()));
        }
        Ok(call.words(words).envs(environment(self)?))
    }

    /// Runs a hook that only hears of something. Its failure is a warning.
    pub fn notify_hook(&self, ctx: &Ctx, name: &str, arguments: &[&str]) -> Result<()> {
        let call = self.with_hooks("hook run --ignore-missing")?.args([name, "--"]).args(arguments);
        let ended = call.run_unless_stopped(ctx);
        ctx.check()?;
        if let Err(error) = ended {
            ctx.warn(format!("the {name} hook failed: {error}"));
        }
        Ok(())
    }

    /// The tree once hooks have run. What they created is an artifact.
    pub fn snapshot_after_hook(&self, before: &Snapshot) -> Result<Snapshot> {
        Snapshot::after_check(self, before, &[], true)
    }

    /// Moves this checkout's branch and its files forward, overwriting nothing of the user's.
    /// `lock` stays held until git ends.
    pub fn fast_forward(&self, ctx: &Ctx, to: &str, lock: Option<std::fs::File>) -> Result<()> {
        let from = self.git.head()?;
        let merge = "-c gc.auto=0 -c maintenance.auto=false merge -q --ff-only --no-overwrite-ignore \
            --no-autostash --no-verify-signatures --no-squash";
        self.rewrite(ctx, &from, "post-merge", &["0"], |call| {
            let call = call.words(merge).arg(to);
            if let Some(lock) = lock { call.holding(lock) } else { call }
        })
    }

    /// Runs `git switch` with these arguments, overwriting nothing of the user's.
    pub fn switch(&self, ctx: &Ctx, arguments: &[&str], to: &str) -> Result<()> {
        let from = self.git.head()?;
        self.rewrite(ctx, &from, "post-checkout", &[&from, to, "1"], |call| {
            call.words("switch -q --no-overwrite-ignore").args(arguments)
        })
    }

    /// Nothing may stop git while it rewrites a checkout, so its hook runs afterwards, where it can be.
    fn rewrite<'a>(
        &'a self,
        ctx: &Ctx,
        from: &str,
        hook: &str,
        hook_arguments: &[&str],
        command: impl FnOnce(Call<'a>) -> Call<'a>,
    ) -> Result<()> {
        let has_hook = self.has_hook(hook)?;
        let call = self.git.call(if has_hook { "-c core.hooksPath=/dev/null" } else { "" });
        command(call).run_to_the_end()?;
        submodules::follow(self, ctx, &self.git, from)?;
        let changed = self.git.call("diff-tree -r --name-only -z").args([from, "HEAD"]).paths()?;
        self.settle_index(&changed)?;
        // The checkout has moved, whatever stops the hook.
        if has_hook && ctx.check().is_ok() {
            let _ = self.notify_hook(ctx, hook, hook_arguments);
        }
        Ok(())
    }
}

fn hooks_dir_of(git: &Git) -> Result<PathBuf> {
    match git.call("rev-parse --path-format=absolute --git-path hooks").bytes() {
        Ok(dir) => Ok(files::resolve(path_of(dir.trim_ascii_end()))),
        // Gemini CLI's shell turns hooks off that way, and git cannot make it a path.
        Err(_) if git.config("core.hooksPath")?.as_deref() == Some("") => Ok("/dev/null".into()),
        Err(error) => Err(error),
    }
}

fn is_hook(dir: &Path, name: &str) -> bool {
    find_program(&dir.join(name).to_string_lossy()).is_some()
}

/// Names what refused a commit.
pub fn refused_commit(error: &Error) -> Error {
    let said = crate::regex!("^git (?:commit|hook) failed: ").replace(&error.message, "");
    let said = said.trim();
    if crate::regex!("failed to sign|failed to write commit object").is_match(said) {
        return Error::new(
            Code::CommitRefused,
            format!("git could not sign or write the commit: {said}"),
        )
        .hint("check your signing key, or turn commit.gpgsign off");
    }
    let why = if said.is_empty() { String::new() } else { format!(": {said}") };
    let refusal = Error::new(Code::CommitRefused, format!("a git hook refused the commit{why}"));
    Error { hint: error.hint.clone(), ..refusal }
}
