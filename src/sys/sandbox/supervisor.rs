//! The process between alfred and a job. It has a session of its own and adopts the job's orphans,
//! so it can end them all, even after alfred has been killed. A closed stdin tells it to.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process};

use super::{ORDERS, REPORT, Refusal, Report, Resource, Rules, Supervision, Usage, processes};
use crate::sys::process::{GRACE, LINGER};
use crate::sys::{files, signals};

/// The first argument that makes alfred a supervisor.
pub const COMMAND: &str = "__supervise";
const SAMPLE: Duration = Duration::from_millis(100);
/// A process that waits for a dead disk survives any signal.
const KILL_WAIT: Duration = Duration::from_secs(5);

/// Tells what the sandbox refused, once the job is over.
pub(super) type Refusals = Box<dyn FnOnce() -> BTreeSet<Refusal>>;

enum Event {
    Exited(u8),
    /// No descendant is left.
    Alone,
    AskedToStop,
}

/// Runs the job that `args` name after the directory of the orders, and gives its exit code.
pub fn main(args: &[OsString]) -> io::Result<u8> {
    let [exchange, program, arguments @ ..] = args else {
        return Err(io::Error::other("only alfred itself starts a supervisor"));
    };
    let exchange = Path::new(exchange);
    let orders: Supervision = serde_json::from_slice(&std::fs::read(exchange.join(ORDERS))?)?;
    signals::catch();
    rustix::process::setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;

    if orders.limit.is_some() {
        // Should memory run out below the limit, Linux ends the job and none of the user's programs.
        let _ = std::fs::write("/proc/self/oom_score_adj", "500");
    }
    let mut meter = Meter::new(&orders);
    let (child, refusals) = start(program, arguments, orders.rules.as_ref())?;
    let events = listen(Pid::from_child(&child));
    let (code, stopped_for) = meter.watch(&events);
    meter.end_all(&events, code.is_some());

    let report = Report { peak: meter.peak, stopped_for, refused: refusals() };
    if let Some(dir) = &orders.scratch {
        // alfred, if it is still there, tries again and says what is wrong.
        let _ = files::remove(Path::new(dir));
    }
    std::fs::write(exchange.join(REPORT), serde_json::to_vec(&report)?)?;
    Ok(code.unwrap_or(128 + Signal::KILL.as_raw() as u8))
}

fn start(
    program: &OsString,
    arguments: &[OsString],
    rules: Option<&Rules>,
) -> io::Result<(Child, Refusals)> {
    let mut argv = match rules {
        Some(rules) if cfg!(target_os = "macos") => super::seatbelt::launcher(rules)?,
        _ => Vec::new(),
    };
    argv.extend([program].into_iter().chain(arguments).cloned());
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]).stdin(Stdio::null()).process_group(0);
    #[cfg(target_os = "linux")]
    if let Some(rules) = rules {
        return super::linux::spawn(command, rules);
    }
    Ok((command.spawn()?, Box::new(BTreeSet::new)))
}

fn listen(job: Pid) -> Receiver<Event> {
    let (sender, events) = mpsc::channel();
    let to_stop = sender.clone();
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        to_stop.send(Event::AskedToStop)
    });
    std::thread::spawn(move || reap(job, &sender));
    events
}

fn reap(job: Pid, events: &Sender<Event>) -> Result<(), mpsc::SendError<Event>> {
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == job => {
                let signalled = 128 + status.terminating_signal().unwrap_or(0);
                events.send(Event::Exited(status.exit_status().unwrap_or(signalled) as u8))?;
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return events.send(Event::Alone),
        }
    }
}

/// Follows the job's processes, and what they take.
struct Meter<'a> {
    orders: &'a Supervision,
    /// For each disk, the bytes that were free at the start.
    free: Vec<Option<u64>>,
    family: HashSet<i32>,
    peak: Usage,
}

impl<'a> Meter<'a> {
    fn new(orders: &'a Supervision) -> Self {
        let free = orders.disks.iter().map(free_bytes).collect();
        Self { orders, free, family: HashSet::new(), peak: Usage::default() }
    }

    /// Waits for the job's exit code, or for a reason to stop it.
    fn watch(&mut self, events: &Receiver<Event>) -> (Option<u8>, Option<Resource>) {
        while signals::flag().load(Ordering::Relaxed) == 0 {
            match events.recv_timeout(SAMPLE) {
                Ok(Event::Exited(code)) => return (Some(code), None),
                Ok(_) => break,
                Err(_) => {}
            }
            if let Some(resource) = self.sample() {
                return (None, Some(resource));
            }
        }
        (None, None)
    }

    /// Gives what the job has taken too much of.
    fn sample(&mut self) -> Option<Resource> {
        let all = processes::all();
        self.family = processes::family(&all, &self.family);
        let memory = all.iter().filter(|it| self.family.contains(&it.id)).map(|it| it.memory).sum();
        // Other programs fill the disk too, and much of what is written goes to pipes or is
        // deleted again. Only what both figures show is this job's.
        let written = processes::written(&self.family).unwrap_or(u64::MAX);
        let (mut disk, mut is_filling_one) = (0, false);
        for (dir, free) in self.orders.disks.iter().zip(&self.free) {
            let (Some(before), Some(now)) = (*free, free_bytes(dir)) else { continue };
            let filled = before.saturating_sub(now).min(written);
            disk = disk.max(filled);
            is_filling_one |= filled > before / 4 * 3;
        }
        self.peak = self.peak.max(Usage { memory, disk });
        let limit = self.orders.limit?;
        let memory = (memory > limit.memory).then_some(Resource::Memory);
        memory.or((disk > limit.disk || is_filling_one).then_some(Resource::Disk))
    }

    /// What a job that has exited leaves behind may still be printing. Otherwise all get a moment
    /// to tidy up.
    fn end_all(&mut self, events: &Receiver<Event>, has_exited: bool) {
        if !has_exited {
            self.signal(Signal::TERM);
        }
        let deadline = Instant::now() + if has_exited { LINGER } else { GRACE };
        let next = || events.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        let is_alone = std::iter::from_fn(next).any(|event| matches!(event, Event::Alone));
        // Only on Linux do orphans come here, so only there does that mean that none is left.
        if is_alone && cfg!(target_os = "linux") {
            return;
        }
        let start = Instant::now();
        while self.signal(Signal::KILL) && start.elapsed() < KILL_WAIT {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Whether there was anyone to signal.
    fn signal(&mut self, signal: Signal) -> bool {
        self.family = processes::family(&processes::all(), &self.family);
        let pids = self.family.iter().filter_map(|id| Pid::from_raw(*id));
        pids.filter(|pid| kill_process(*pid, signal).is_ok()).count() > 0
    }
}

fn free_bytes(dir: &OsString) -> Option<u64> {
    rustix::fs::statvfs(Path::new(dir)).ok().map(|disk| disk.f_bavail * disk.f_frsize)
}
