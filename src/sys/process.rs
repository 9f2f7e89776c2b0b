//! Runs other people's commands: with a time limit, bounded output, and no child left behind.

use std::ffi::OsString;
use std::io::{IsTerminal, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::capture::{Capture, Lines};
use crate::model::{Code, Ctx, Error, OrIo, Result};

/// Between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_millis(1000);
/// How long a job with a lifeline gets to end what it started, and to tidy up.
const WIND_DOWN: Duration = Duration::from_secs(60);
/// How long a grandchild that holds the pipe is listened to after the child has gone.
pub(super) const LINGER: Duration = Duration::from_millis(100);
const TICK: Duration = Duration::from_millis(20);

/// Marks everything under an agent that alfred started.
pub const AGENT_MARK: &str = "ALFRED_AGENT";
/// The inode of a job's stdout, by which a process can tell that nothing but alfred reads its own.
const OUTPUT_MARK: &str = "ALFRED_OUTPUT";
/// The variable that holds the gate's token.
pub const SLACK_TOKEN: &str = "SLACK_BOT_TOKEN";

/// What a git hook exports. alfred finds the repository from its directory, and works in others.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_NAMESPACE",
];

/// Environment variables by name.
pub type Variables = std::collections::BTreeMap<OsString, OsString>;

/// Whether this process runs under an agent that alfred started.
pub fn inside_agent() -> bool {
    std::env::var_os(AGENT_MARK).is_some()
}

/// A program to run, with its limits.
pub struct Job {
    pub argv: Vec<String>,
    pub dir: PathBuf,
    pub timeout: Duration,
    /// `None` takes the variable away.
    pub env: Vec<(&'static str, Option<String>)>,
    /// The credentials that it does not get, whatever else sets them.
    pub withheld: Vec<OsString>,
    /// The variables that a worktree sets, so that nothing points out of it.
    pub redirected: Variables,
    pub stdin: Option<String>,
    /// Otherwise stderr goes into `stdout`, in the order in which it was written.
    pub split_streams: bool,
    /// Its stdin is a pipe that closes when it is to stop, or when alfred dies.
    pub has_lifeline: bool,
}

/// How a job ended, and what it printed.
pub struct Finished {
    /// `None` when it ran out of time. Death by a signal counts as a shell counts it.
    pub exit: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Job {
    /// A job for this program and its arguments.
    pub fn new(argv: Vec<String>, dir: &Path, timeout: Duration) -> Self {
        let (env, redirected) = (Vec::new(), Variables::new());
        Self {
            argv,
            dir: dir.to_owned(),
            timeout,
            env,
            withheld: Vec::new(),
            redirected,
            stdin: None,
            split_streams: false,
            has_lifeline: false,
        }
    }

    /// A job that runs a script under bash.
    pub fn shell(script: &str, dir: &Path, timeout: Duration) -> Self {
        Self::new(shell_argv(script), dir, timeout)
    }

    /// The value that a variable will have for the program.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        if let Some(value) = self.redirected.get(std::ffi::OsStr::new(name)) {
            return Some(value.clone());
        }
        match self.env.iter().rfind(|(own, _)| *own == name) {
            Some((_, value)) => value.clone().map(OsString::from),
            None => std::env::var_os(name),
        }
    }

    /// Runs it to its end, its time limit, or a cancel.
    pub fn run(&self, ctx: &Ctx) -> Result<Finished> {
        self.run_watched(ctx, None)
    }

    /// `on_line` sees each line of stdout as it comes.
    pub fn run_watched(&self, ctx: &Ctx, on_line: Option<OnLine>) -> Result<Finished> {
        super::signals::catch();
        ctx.check()?;
        super::files::require_dir(&self.dir)?;
        let start = Instant::now();
        let group = Group::new().or_io("run", "sh")?;
        let lifeline = self.has_lifeline.then(std::io::pipe).transpose().or_io("open", "a pipe")?;
        let (watched, lifeline) = lifeline.unzip();
        let (child, streams) = self.spawn(&group, watched).or_io("run", &self.argv[0])?;
        let mut running = Running { child, streams, lines: Lines::default(), on_line };
        let overdue = || ctx.check().is_err() || start.elapsed() > self.timeout;
        let status = running.wait_until(overdue).or_io("wait for", &self.argv[0])?;
        if status.is_none() {
            let grace = if self.has_lifeline { WIND_DOWN } else { GRACE };
            match lifeline {
                Some(lifeline) => drop(lifeline),
                None => group.signal(Signal::TERM),
            }
            let asked = Instant::now();
            running.wait_until(|| asked.elapsed() > grace).or_io("wait for", &self.argv[0])?;
            let _ = running.child.kill();
        }
        let elapsed = start.elapsed();
        running.drain();
        drop(group);
        ctx.check()?;
        let mut texts = running.streams.into_iter().map(|stream| stream.capture.into_text());
        let (stdout, stderr) = (texts.next().unwrap_or_default(), texts.next().unwrap_or_default());
        let exit = status.map(|s| s.code().unwrap_or_else(|| 128 + s.signal().unwrap_or(0)));
        Ok(Finished { exit, stdout, stderr, elapsed })
    }

    fn spawn(
        &self,
        group: &Group,
        lifeline: Option<PipeReader>,
    ) -> std::io::Result<(duct::Handle, Vec<Stream>)> {
        let mut command = isolated(duct::cmd(&self.argv[0], &self.argv[1..]).dir(&self.dir));
        for (name, value) in &self.env {
            command = match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        for name in &self.withheld {
            command = command.env_remove(name);
        }
        for (name, value) in &self.redirected {
            command = command.env(name, value);
        }
        // A file, so that a child that never reads its input blocks nobody.
        command = match (lifeline, &self.stdin) {
            (Some(lifeline), _) => command.stdin_file(lifeline),
            (None, Some(text)) => command.stdin_file(file_holding(text)?),
            (None, None) => command.stdin_null(),
        };
        let (stdout, writer) = std::io::pipe()?;
        command = command.env(OUTPUT_MARK, rustix::fs::fstat(&writer)?.st_ino.to_string());
        let mut streams = vec![Stream::new(stdout)];
        let errors = if self.split_streams {
            let (stderr, writer) = std::io::pipe()?;
            streams.push(Stream::new(stderr));
            writer
        } else {
            writer.try_clone()?
        };
        let command = command.stdout_file(writer).stderr_file(errors).unchecked();
        Ok((in_group(command, group.leader()).start()?, streams))
    }
}

/// Hears each line that a job prints.
pub type OnLine<'a> = &'a mut dyn FnMut(&str);

/// The arguments with which bash runs a script.
pub fn shell_argv(script: &str) -> Vec<String> {
    ["bash", "-o", "pipefail", "-c", "--", script].map(str::to_owned).into()
}

/// Takes away what no child may inherit: alfred's token, and the repository of a git hook.
pub(super) fn isolated(command: duct::Expression) -> duct::Expression {
    let names = REPOSITORY_VARIABLES.iter().chain(&[SLACK_TOKEN]);
    let set = names.filter(|name| std::env::var_os(name).is_some());
    set.fold(command, |command, name| command.env_remove(name))
}

/// Group 0 is a new one.
pub(super) fn in_group(command: duct::Expression, group: i32) -> duct::Expression {
    command.before_spawn(move |command| {
        command.process_group(group);
        Ok(())
    })
}

fn file_holding(text: &str) -> std::io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

/// A process group whose leader kills it as soon as alfred is gone, even by SIGKILL.
struct Group {
    guard: std::process::Child,
    _lifeline: PipeWriter,
}

impl Group {
    fn new() -> std::io::Result<Self> {
        let (watched, lifeline) = std::io::pipe()?;
        let guard = Command::new("/bin/sh")
            .args(["-c", "trap '' TERM INT HUP; read line; kill -KILL 0"])
            .env_clear()
            .stdin(watched)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { guard, _lifeline: lifeline })
    }

    fn leader(&self) -> i32 {
        self.guard.id() as i32
    }

    fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.guard), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.guard.wait();
    }
}

/// Runs a command to its end, or stops it with all that it started once `ctx` says so.
///
/// At a terminal it stays in the foreground, where a hook or a signing key can prompt. Elsewhere
/// it gets a process group, which also dies when alfred is killed.
pub(super) fn run_unless_stopped(command: duct::Expression, ctx: &Ctx) -> Result<ExitStatus> {
    super::signals::catch();
    ctx.check()?;
    let mut group = None;
    let mut command = command.unchecked();
    if !std::io::stdin().is_terminal() {
        command = in_group(command, group.insert(Group::new().or_io("run", "sh")?).leader());
    }
    let child = command.start().or_io("run", "git")?;
    while ctx.check().is_ok() {
        if let Some(output) = child.wait_timeout(TICK).or_io("wait for", "git")? {
            return Ok(output.status);
        }
    }
    let family = if group.is_none() { with_descendants(child.pids()) } else { Vec::new() };
    for signal in [Signal::TERM, Signal::KILL] {
        if let Some(group) = &group {
            group.signal(signal);
        }
        for pid in family.iter().filter_map(|pid| Pid::from_raw(*pid as i32)) {
            let _ = kill_process(pid, signal);
        }
        child.wait_timeout(GRACE).or_io("wait for", "git")?;
    }
    Ok(child.wait().or_io("wait for", "git")?.status)
}

/// Where `ps` is missing, only these processes themselves are found.
fn with_descendants(mut family: Vec<u32>) -> Vec<u32> {
    let table = duct::cmd!("ps", "-A", "-o", "pid=", "-o", "ppid=").stdin_null().read();
    let numbers: Vec<u32> =
        table.iter().flat_map(|it| it.split_whitespace()).flat_map(str::parse).collect();
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(numbers.chunks_exact(2).filter(|row| row[1] == parent).map(|row| row[0]));
        next += 1;
    }
    family
}

struct Stream {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    capture: Capture,
}

impl Stream {
    fn new(pipe: PipeReader) -> Self {
        Self { pipe: Some(pipe), capture: Capture::default() }
    }
}

struct Running<'a> {
    child: duct::Handle,
    streams: Vec<Stream>,
    lines: Lines,
    on_line: Option<OnLine<'a>>,
}

impl Running<'_> {
    fn wait_until(&mut self, give_up: impl Fn() -> bool) -> std::io::Result<Option<ExitStatus>> {
        let mut pause = Duration::from_micros(100);
        while !give_up() {
            if let Some(output) = self.child.try_wait()? {
                return Ok(Some(output.status));
            }
            // With its pipes closed the child is about to exit, as a rule.
            if !self.read() {
                std::thread::sleep(pause);
                pause = (pause * 2).min(TICK);
            }
        }
        Ok(None)
    }

    fn drain(&mut self) {
        let start = Instant::now();
        while self.read() && start.elapsed() < LINGER {}
        if let Some(on_line) = &mut self.on_line {
            self.lines.finish(on_line);
        }
    }

    /// Takes what arrives within one tick. False when no pipe is open.
    fn read(&mut self) -> bool {
        let pipes = self.streams.iter().filter_map(|stream| stream.pipe.as_ref());
        let mut polled: Vec<PollFd> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        if polled.is_empty() {
            return false;
        }
        let _ = poll(&mut polled, Timespec::try_from(TICK).ok().as_ref());
        let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
        let open = self.streams.iter_mut().enumerate().filter(|(_, stream)| stream.pipe.is_some());
        let mut buffer = [0; 64 << 10];
        for ((index, stream), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            let count = match stream.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(count)) => count,
                Some(Err(cause)) if cause.kind() == std::io::ErrorKind::Interrupted => continue,
                _ => 0,
            };
            stream.capture.push(&buffer[..count]);
            if let (0, Some(on_line)) = (index, &mut self.on_line) {
                self.lines.push(&buffer[..count], on_line);
            }
            if count == 0 {
                stream.pipe = None;
            }
        }
        true
    }
}

/// What bash says against a script, without running it.
pub fn syntax_error(script: &str) -> Result<Option<String>> {
    let command = duct::cmd!("bash", "-O", "extglob", "-n").stdin_bytes(script).env("LC_ALL", "C");
    let output = command.stdout_null().stderr_capture().unchecked().run().or_io("run", "bash")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let cause = said.lines().next().unwrap_or_default().splitn(3, ": ").last().unwrap_or_default();
    Ok((!output.status.success()).then(|| cause.to_owned()))
}

/// The program that a shell would run for this name.
pub fn find_program(name: &str) -> Option<PathBuf> {
    find_program_on(name, &std::env::var_os("PATH").unwrap_or_default())
}

/// As [`find_program`], with another PATH.
pub fn find_program_on(name: &str, path: &std::ffi::OsStr) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(runs);
    }
    std::env::split_paths(path).map(|dir| dir.join(name)).find(runs)
}

/// Becomes `program`, and so returns only on failure.
pub fn replace_with(program: &Path, args: &[OsString]) -> Error {
    let alfred = std::env::current_exe().unwrap_or_default();
    let cause = Command::new(program).args(args).env("ALFRED", alfred).exec();
    Error::new(Code::Io, format!("cannot run {}: {cause}", program.display()))
}

/// Starts alfred itself to outlive this process. It keeps `lock` until it ends.
pub fn detach_self(args: &[&str], dir: &Path, lock: std::fs::File) -> Result<()> {
    let alfred = std::env::current_exe().or_io("find", "alfred")?;
    let mut command = Command::new(&alfred);
    command.args(args).current_dir(dir).stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
    // The caller exits at once, so init adopts the child and no zombie stays.
    command.process_group(0).spawn().map(drop).or_io("run", alfred)
}
