//! Every git command is built here.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::{BStr, BString, ByteSlice};

use super::files;
use super::prefix::Prefix;
use super::process::{self, Variables, in_group, isolated};
use crate::model::{Code, CommitId, Error, OrIo, Result, text};

/// The name under which an agent's commits and ref updates show.
pub const AGENT_COMMITTER: &str = "alfred's agent";

/// git, run in one project's directory. Paths that it is given are from there.
#[derive(Clone, Debug)]
pub struct Git {
    pub dir: PathBuf,
    pub prefix: Prefix,
}

/// One checkout, as `git worktree list` names it.
#[derive(Debug)]
pub struct Worktree {
    pub dir: PathBuf,
    pub branch: Option<String>,
}

/// The tree of a merge, or the files in conflict.
pub enum Merged {
    Tree(String),
    Conflict(Vec<String>),
}

impl Git {
    /// git in this directory.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), prefix: Prefix::default() }
    }

    /// git for a project in the checkout at `top`.
    pub fn of_project(top: &Path, prefix: &Prefix) -> Self {
        Self { dir: prefix.root_in(top), prefix: prefix.clone() }
    }

    /// The top of its checkout.
    pub fn top(&self) -> &Path {
        self.prefix.top_of(&self.dir)
    }

    /// `words` are alfred's own. Anything from a user is added with [`Call::arg`].
    pub fn call(&self, words: &str) -> Call<'_> {
        let args = words.split_whitespace().map(OsString::from).collect();
        let (dir, env) = (&self.dir, Variables::new());
        Call { git: self, dir, args, env, stdin: Input::None, uninterrupted: false }
    }

    /// The commit that `revision` names, if any.
    pub fn commit(&self, revision: &str) -> Result<Option<CommitId>> {
        Ok(self.object(&format!("{revision}^{{commit}}"))?.map(CommitId::new))
    }

    /// The id of the object that `name` names, if any.
    pub fn object(&self, name: &str) -> Result<Option<String>> {
        self.call("rev-parse -q --verify --end-of-options").arg(name).answer()
    }

    /// The id of a commit's tree.
    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.call("rev-parse --verify --end-of-options").arg(format!("{commit}^{{tree}}")).line()
    }

    /// Where a local branch stands, if there is one of that name.
    pub fn branch_tip(&self, branch: &str) -> Result<Option<CommitId>> {
        self.commit(&format!("refs/heads/{branch}"))
    }

    /// The checked-out commit; an error before the first one.
    pub fn head(&self) -> Result<CommitId> {
        self.commit("HEAD")?.ok_or_else(|| {
            Error::new(Code::Git, "this repository has no commits yet")
                .hint("make the first one: git commit --allow-empty -m 'Start'")
        })
    }

    /// The checked-out branch; `None` on a detached HEAD.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = self.call("symbolic-ref -q HEAD").answer()?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The value of a git setting, if it has one.
    pub fn config(&self, key: &str) -> Result<Option<String>> {
        self.call("config --get").arg(key).answer()
    }

    /// The value of a git setting that is true or false, however it is spelt.
    pub fn config_flag(&self, key: &str) -> Result<Option<bool>> {
        Ok(self.call("config --type=bool --get").arg(key).answer()?.map(|value| value == "true"))
    }

    /// The id of what a commit has at a path, if anything.
    pub fn entry_in(&self, commit: &str, path: impl AsRef<[u8]>) -> Result<Option<String>> {
        self.object(&format!("{commit}:{}", self.prefix.to_top(path)))
    }

    /// The bytes of a file in a commit; `None` when the commit has no such path.
    pub fn file_in(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        match self.entry_in(commit, path)? {
            Some(id) => self.blob(&id).map(Some),
            None => Ok(None),
        }
    }

    /// The files in which `git grep` finds what `search` asks for: those of a commit, or with `None`
    /// those of the checkout, untracked ones too. No `paths` means all.
    pub fn files_with(
        &self,
        search: &[&str],
        commit: Option<&str>,
        paths: &[&str],
    ) -> Result<Vec<String>> {
        let call = self.call("grep --no-color --no-full-name -l -z -E").args(search);
        let hits = call.args([commit.unwrap_or("--untracked"), "--"]).args(paths).answer()?;
        let prefix = commit.map_or(String::new(), |it| format!("{it}:"));
        let hits = hits.iter().flat_map(|all| all.split_terminator('\0'));
        Ok(hits.map(|hit| hit.strip_prefix(&prefix).unwrap_or(hit).to_owned()).collect())
    }

    /// Who is at the keyboard, as far as git knows.
    pub fn user(&self) -> String {
        let ident = self.call("var GIT_AUTHOR_IDENT").line().ok();
        let name = ident.and_then(|ident| Some(ident.split_once(" <")?.0.to_owned()));
        name.or_else(|| std::env::var("USER").ok()).unwrap_or_else(|| "unknown".into())
    }

    /// Whether `of` has `ancestor` in its history. A commit that is not in this clone is in none.
    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> Result<bool> {
        Ok(self.relate("merge-base --is-ancestor --end-of-options", ancestor, of)?.is_some())
    }

    /// The latest commit that both have in their history, if any.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<CommitId>> {
        Ok(self.relate("merge-base --end-of-options", one, other)?.map(CommitId::new))
    }

    /// Asks about two commits. One that alfred stored may have been pruned since, which is a no.
    fn relate(&self, words: &str, one: &str, other: &str) -> Result<Option<String>> {
        match self.call(words).args([one, other]).answer() {
            Err(_) if self.commit(one)?.is_none() || self.commit(other)?.is_none() => Ok(None),
            answer => answer,
        }
    }

    /// The full names of the refs under `prefix`.
    pub fn refs(&self, prefix: &str) -> Result<Vec<String>> {
        self.call("for-each-ref --format=%(refname) --end-of-options").arg(prefix).lines()
    }

    /// Every checkout of the repository.
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let mut found: Vec<Worktree> = Vec::new();
        for field in self.call("worktree list --porcelain -z").fields()? {
            if let Some(dir) = field.strip_prefix(b"worktree ") {
                found.push(Worktree { dir: path_of(dir).to_owned(), branch: None });
            } else if let Some(name) = field.strip_prefix(b"branch refs/heads/")
                && let Some(last) = found.last_mut()
            {
                last.branch = Some(name.to_str_lossy().into_owned());
            }
        }
        Ok(found)
    }

    /// The top of the worktree that has `branch` checked out.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<Self>> {
        let has_it = |tree: &Worktree| tree.branch.as_deref() == Some(branch) && tree.dir.is_dir();
        Ok(self.worktrees()?.into_iter().find(has_it).map(|tree| Self::at(tree.dir)))
    }

    /// Merges two commits in memory.
    pub fn merge_tree(&self, one: &str, other: &str) -> Result<Merged> {
        let call =
            self.call("merge-tree --write-tree --name-only --no-messages -z").args([one, other]);
        let call = call.at_top();
        let output = call.output()?;
        // Exit 1 is a conflict or a bad revision; only the first comes with a tree.
        let mut fields = split_fields(&output.stdout);
        match (fields.next(), output.status.success()) {
            (Some(tree), true) => Ok(Merged::Tree(tree.to_string())),
            (Some(_), false) => Ok(Merged::Conflict(
                fields.map(|path| self.prefix.to_project(path).to_string()).collect(),
            )),
            (None, _) => Err(call.failure(&output)),
        }
    }

    /// A commit that no ref names yet; signed if the user's commits are.
    pub fn commit_tree(&self, tree: &str, parents: &[&str], message: &str) -> Result<CommitId> {
        let signed = self.config_flag("commit.gpgsign")? == Some(true);
        let call = self.call(if signed { "commit-tree -S" } else { "commit-tree" }).arg(tree);
        let call = call.args(parents.iter().flat_map(|parent| ["-p", parent]));
        call.stdin(message).line().map(CommitId::new)
    }

    /// A commit that only alfred needs. It is not signed, and works where git knows no user.
    pub fn scratch_commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<CommitId> {
        let call = self.call(
            "-c user.name=alfred -c user.email=alfred@localhost commit-tree --no-gpg-sign -m",
        );
        let call =
            call.args([message, tree]).args(parents.iter().flat_map(|parent| ["-p", parent]));
        call.line().map(CommitId::new)
    }

    /// Keeps a tree under the ref `name`, as a commit on `parent`.
    pub fn keep_tree(&self, tree: &str, parent: &str, name: &str, message: &str) -> Result<()> {
        let commit = self.scratch_commit(tree, &[parent], message)?;
        self.call("update-ref").args([name, &commit]).run_to_the_end()
    }

    /// Keeps a commit of another repository on this machine under the ref `name`.
    pub fn fetch_commit(&self, from: &Self, commit: &str, name: &str) -> Result<()> {
        from.call("update-ref").args([name, commit]).run()?;
        let fetch = "-c protocol.file.allow=always -c gc.auto=0 -c maintenance.auto=false fetch -q \
            --no-tags --no-write-fetch-head --no-recurse-submodules --update-shallow --";
        self.call(fetch).arg(&from.dir).arg(format!("+{name}:{name}")).run()
    }

    /// The bytes of one blob.
    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.call("cat-file blob").arg(id).bytes()
    }

    /// The sizes of blobs, in the order asked for. One that is missing is an error.
    pub fn blob_sizes(&self, ids: &[&str]) -> Result<Vec<u64>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let call = self.call("cat-file --batch-check=%(objectsize)").stdin(ids.join("\n"));
        let size = |line: &String| {
            line.parse()
                .map_err(|_| Error::new(Code::Git, format!("git cannot read a blob: {line}")))
        };
        call.lines()?.iter().map(size).collect()
    }

    /// The bytes of blobs, given by id and size, in one call.
    pub fn blobs(&self, wanted: &[(&str, u64)]) -> Result<Vec<Vec<u8>>> {
        match wanted {
            [] => return Ok(Vec::new()),
            // Without a second copy, which matters for a large one.
            [(id, _)] => return Ok(vec![self.blob(id)?]),
            _ => {}
        }
        let request: String = wanted.iter().map(|(id, _)| format!("{id}\n")).collect();
        let stream = self.call("cat-file --batch=").stdin(request).bytes()?;
        let mut blobs = Vec::new();
        let mut offset = 0;
        for (id, size) in wanted {
            // An empty header line comes before each blob, and a line feed after it.
            let end = offset + 1 + *size as usize;
            let cut_short = || Error::new(Code::Git, format!("git gave only a part of blob {id}"));
            blobs.push(stream.get(offset + 1..end).ok_or_else(cut_short)?.to_vec());
            offset = end + 1;
        }
        Ok(blobs)
    }
}

enum Input {
    None,
    Bytes(Vec<u8>),
    File(File),
}

/// One git command that is being put together.
pub struct Call<'a> {
    git: &'a Git,
    dir: &'a Path,
    args: Vec<OsString>,
    env: Variables,
    stdin: Input,
    uninterrupted: bool,
}

impl Call<'_> {
    /// Adds one argument, as it is.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    /// Adds several arguments.
    pub fn args<T: AsRef<OsStr>>(self, args: impl IntoIterator<Item = T>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// For a command that would otherwise see only the project's directory. Paths that it is given
    /// and that it prints are then from the top.
    pub fn at_top(self) -> Self {
        Self { dir: self.git.top(), ..self }
    }

    /// Sets a variable.
    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().to_owned());
        self
    }

    /// Sets several variables.
    pub fn envs(mut self, variables: Variables) -> Self {
        self.env.extend(variables);
        self
    }

    /// Adds more of alfred's own words.
    pub fn words(self, words: &str) -> Self {
        self.args(words.split_whitespace())
    }

    /// Gives it these bytes to read.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Input::Bytes(bytes.into()), ..self }
    }

    /// Paths on stdin, for `-z --stdin`.
    pub fn stdin_paths<T: AsRef<[u8]>>(self, paths: impl IntoIterator<Item = T>) -> Self {
        self.stdin(paths.into_iter().flat_map(|p| [p.as_ref(), b"\0"].concat()).collect::<Vec<_>>())
    }

    /// Exactly these paths, however many, for a command that takes a pathspec.
    pub fn pathspec<T: AsRef<[u8]>>(self, paths: impl IntoIterator<Item = T>) -> Self {
        let literal = paths.into_iter().map(|path| [b":(literal)", path.as_ref()].concat());
        self.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).stdin_paths(literal)
    }

    /// Hands git a lock, so that it stays held until git ends even if alfred is killed.
    pub fn holding(self, lock: File) -> Self {
        Self { stdin: Input::File(lock), ..self }
    }

    fn command(&self) -> Result<duct::Expression> {
        if !self.git.prefix.is_top() {
            // A commit from before the project began has no such directory. git says what else is wrong.
            files::require_dir(self.git.top())?;
            let _ = std::fs::create_dir_all(self.dir);
        }
        files::require_dir(self.dir)?;
        // Given a bare name and an environment, the standard library forks, which takes far longer.
        static GIT: std::sync::LazyLock<OsString> = std::sync::LazyLock::new(|| {
            let found = process::find_program("git").filter(|path| path.is_absolute());
            found.map_or("git".into(), Into::into)
        });
        let mut command = duct::cmd(&*GIT, &self.args).dir(self.dir);
        for (name, value) in &self.env {
            command = command.env(name, value);
        }
        command = isolated(command).env("LC_MESSAGES", "C").env("LANGUAGE", "C");
        Ok(match &self.stdin {
            Input::None => command.stdin_null(),
            Input::Bytes(bytes) => command.stdin_bytes(bytes.clone()),
            Input::File(file) => command.stdin_file(file.try_clone().or_io("run", "git")?),
        })
    }

    /// For a command whose hooks may take long. When `ctx` stops it, they stop too, and it fails.
    pub fn run_unless_stopped(self, ctx: &crate::model::Ctx) -> Result<()> {
        // A file, since a hook may leave a process behind that would hold a pipe open.
        let said = tempfile::NamedTempFile::new().or_io("write in", std::env::temp_dir())?;
        let command = self.command()?.stderr_to_stdout().stdout_path(said.path());
        let status = process::run_unless_stopped(command, ctx)?;
        if status.success() {
            return Ok(());
        }
        ctx.check()?;
        let stderr = std::fs::read(said.path()).or_io("read", said.path())?;
        Err(self.failure(&std::process::Output { status, stdout: Vec::new(), stderr }))
    }

    /// Runs it, whatever its exit code.
    pub fn output(&self) -> Result<std::process::Output> {
        let command = self.command()?;
        if self.uninterrupted {
            // A file, because a pipe would break with alfred's death and take git along.
            let said = tempfile::NamedTempFile::new().or_io("write in", std::env::temp_dir())?;
            let command = in_group(command, 0).stdout_null().stderr_path(said.path());
            let output = command.unchecked().run().or_io("run", "git")?;
            let stderr = std::fs::read(said.path()).unwrap_or_default();
            return Ok(std::process::Output { stderr, ..output });
        }
        command.stdout_capture().stderr_capture().unchecked().run().or_io("run", "git")
    }

    /// Whether it exits 0, for a command whose refusal needs no explanation.
    pub fn succeeds(self) -> bool {
        self.run().is_ok()
    }

    /// The output of a command that exits 1 for "no" or "none". Any other failure is an error.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout.to_str_lossy().trim_end_matches('\n').to_owned())),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// Runs it; any exit but 0 is an error.
    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// For a command that rewrites a checkout: no signal meant for alfred stops it halfway, and
    /// it waits a moment for another git's lock. It cannot prompt.
    pub fn run_to_the_end(mut self) -> Result<()> {
        self.uninterrupted = true;
        let start = Instant::now();
        loop {
            let output = self.output()?;
            if output.status.success() {
                return Ok(());
            }
            let locked = output.stderr.contains_str(".lock': File exists");
            if !locked || start.elapsed() > Duration::from_secs(3) {
                return Err(self.failure(&output));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Runs it, and returns its output.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    /// Its output without the last line feed.
    pub fn line(self) -> Result<String> {
        Ok(self.bytes()?.to_str_lossy().trim_end_matches('\n').to_owned())
    }

    /// The lines of its output.
    pub fn lines(self) -> Result<Vec<String>> {
        Ok(self.line()?.lines().map(str::to_owned).collect())
    }

    /// The output of a `-z` command.
    pub fn fields(self) -> Result<Vec<BString>> {
        Ok(split_fields(&self.bytes()?).map(BStr::to_owned).collect())
    }

    /// The paths that a `-z` command lists in the whole repository, as the project names them.
    pub fn paths(self) -> Result<Vec<BString>> {
        let prefix = &self.git.prefix;
        Ok(split_fields(&self.at_top().bytes()?).map(|path| prefix.to_project(path)).collect())
    }

    fn failure(&self, output: &std::process::Output) -> Error {
        if let Err(deleted) = files::require_dir(self.dir) {
            return deleted;
        }
        let mut words = self.args.iter().map(|arg| arg.to_string_lossy());
        let name =
            words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default();
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        let said = crate::model::secret::redact(&said.to_str_lossy());
        let message = format!("git {name} failed: {}", text::last_lines(&said, 20));
        let error = Error::new(Code::Git, message);
        let is_barred = crate::regex!(r"\.git/.*(?:Read-only file system|Operation not permitted)");
        if is_barred.is_match(&said) { error.hint(crate::model::IN_A_SANDBOX) } else { error }
    }
}

/// The fields of `-z` output.
pub fn split_fields(output: &[u8]) -> impl Iterator<Item = &BStr> {
    output.split_str(b"\0").filter(|field| !field.is_empty()).map(BStr::new)
}

/// A path that git printed.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}
