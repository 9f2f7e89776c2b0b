//! The sandbox of Linux. It needs no privilege and no namespace, which CI runners and containers deny.
//!
//! Landlock confines writes. It cannot tell the job's own server from another on the same machine,
//! leaves `chmod` and its like alone, and does not say what it refused. So a seccomp filter also
//! hands the calls in `calls` to a monitor in the supervisor.

mod caller;
mod calls;
mod seccomp;
mod socket_table;
mod sockets;
mod writes;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use landlock::{
    ABI, AccessFs, LandlockStatus, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use self::caller::Caller;
use self::calls::Kind;
use self::seccomp::{Answer, Listener, Request};
use self::sockets::{NAME_SERVICES, Sockets};
use self::writes::{JVM_SOCKETS, SHARED_MEMORY, Writes};
use super::supervisor::Refusals;
use super::{Refusal, Rules, processes};

const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];
const REFUSALS_KEPT: usize = 200;

/// What confines jobs, or else why nothing can.
pub fn support() -> Result<String, String> {
    // Both kinds of restriction hold for the calling thread alone, and end with it.
    let trial = std::thread::spawn(|| {
        socket_table::bound(socket_table::Protocol::Tcp, 1)
            .map_err(|cause| format!("the kernel does not list its sockets: {cause}"))?;
        let (version, _) = confine_this_thread(&Rules::default())?;
        Ok(format!("Landlock {version} and seccomp"))
    });
    trial.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Starts a command under these rules.
pub fn spawn(mut command: Command, rules: &Rules) -> io::Result<(Child, Refusals)> {
    let monitor = Arc::new(Mutex::new(Monitor::new(rules)));
    let (sender, listeners) = mpsc::channel::<Listener>();
    let serving = monitor.clone();
    std::thread::spawn(move || {
        for listener in listeners {
            listener
                .serve(|call| serving.lock().unwrap_or_else(PoisonError::into_inner).answer(call));
        }
    });
    let child = std::thread::scope(|scope| {
        crate::model::join(scope.spawn(move || {
            let (_, listener) = confine_this_thread(rules).map_err(io::Error::other)?;
            sender.send(listener).map_err(io::Error::other)?;
            command.spawn()
        }))
    })?;
    let refusals = move || {
        let mut monitor = monitor.lock().unwrap_or_else(PoisonError::into_inner);
        monitor.writes.remove_what_was_made();
        std::mem::take(&mut monitor.refused)
    };
    Ok((child, Box::new(refusals)))
}

/// Gives Landlock's version, and the end at which the thread's calls arrive.
fn confine_this_thread(rules: &Rules) -> Result<(ABI, Listener), String> {
    let version = match restrict(rules).map_err(|cause| format!("Landlock failed: {cause}"))? {
        // The first version forbids every rename from one directory to another.
        LandlockStatus::Available { effective_abi, .. } if effective_abi >= ABI::V2 => {
            effective_abi
        }
        LandlockStatus::NotEnabled => return Err("Landlock was not enabled at boot".into()),
        _ => return Err("it takes Linux 5.19 or newer, with Landlock".into()),
    };
    let listener =
        Listener::install(&calls::watched(rules.network)).map_err(|cause| {
            match cause.raw_os_error() {
                Some(libc::EBUSY) => "another sandbox already supervises this process".to_owned(),
                _ => format!("seccomp failed: {cause}"),
            }
        })?;
    Ok((version, listener))
}

/// Whatever an older kernel leaves out of this, the monitor covers.
fn restrict(rules: &Rules) -> Result<LandlockStatus, landlock::RulesetError> {
    let mut handled = AccessFs::from_write(ABI::V3);
    let mut scopes = Scope::Signal.into();
    if !rules.network {
        handled |= AccessFs::ResolveUnix;
        scopes |= Scope::AbstractUnixSocket;
    }
    let granted = handled & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let mut ruleset = Ruleset::default()
        .handle_access(handled)?
        .scope::<landlock::BitFlags<Scope>>(scopes)?
        .create()?
        .add_rules(path_beneath_rules(&rules.writable, granted))?
        .add_rules(path_beneath_rules([SHARED_MEMORY], granted))?
        .add_rules(path_beneath_rules(DEVICES, AccessFs::WriteFile | AccessFs::Truncate))?;
    if rules.has_jvm {
        let sockets = AccessFs::MakeSock | AccessFs::RemoveFile;
        ruleset = ruleset.add_rules(path_beneath_rules([JVM_SOCKETS.0], sockets))?;
    }
    if !rules.network {
        ruleset = ruleset.add_rules(path_beneath_rules(NAME_SERVICES, AccessFs::ResolveUnix))?;
    }
    Ok(ruleset.restrict_self()?.landlock)
}

/// Decides each call that the filter hands over.
struct Monitor {
    writes: Writes,
    sockets: Sockets,
    refused: BTreeSet<Refusal>,
}

impl Monitor {
    fn new(rules: &Rules) -> Self {
        Self { writes: Writes::new(rules), sockets: Sockets::default(), refused: BTreeSet::new() }
    }

    fn answer(&mut self, request: &Request) -> Answer {
        let caller = Caller(request);
        let (answer, refusal) = match calls::kind_of(request.number) {
            Some(Kind::Files(operands)) => self.writes.judge(&caller, operands),
            Some(Kind::Socket(call)) => self.sockets.judge(&caller, call, &mut self.writes),
            Some(Kind::Kill) if signals_only_the_job(request.args[0] as i32) => (Answer::Run, None),
            Some(Kind::Kill) => (Answer::Fail(libc::EPERM), None),
            Some(Kind::Absent) | None => (Answer::Fail(libc::ENOSYS), None),
        };
        // However many writes there were, a server is still worth naming.
        let has_room = |it: &Refusal| {
            self.refused.len()
                < REFUSALS_KEPT * (1 + usize::from(matches!(it, Refusal::Connect(_))))
        };
        if let Some(refusal) = refusal.filter(has_room) {
            self.refused.insert(refusal);
        }
        answer
    }
}

/// `target` is as `kill` takes it: a process, a group if negative, 0 for the caller's, -1 for all.
fn signals_only_the_job(target: i32) -> bool {
    let all = processes::all();
    let family = processes::family(&all, &HashSet::new());
    let is_hit = |it: &&processes::Process| it.id == target || (target < 0 && -it.group == target);
    target != -1 && all.iter().filter(is_hit).all(|it| family.contains(&it.id))
}
