//! The system calls that the monitor sees, and what their arguments are.

use libc::c_long;

use super::seccomp::When;

/// What a call is about.
#[derive(Clone, Copy)]
pub enum Kind {
    Files(&'static [Operand]),
    Socket(SocketCall),
    Kill,
    /// It would get around the monitor, so the job is told that the kernel lacks it.
    Absent,
}

/// A call whose first argument is a socket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SocketCall {
    Bind,
    Listen,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
}

/// One file that a call changes. The numbers are the indices of arguments.
#[derive(Clone, Copy)]
pub struct Operand {
    /// The descriptor that the path starts from; without one, the working directory.
    pub dir: Option<usize>,
    /// Without one, the descriptor's own file is meant.
    pub path: Option<usize>,
    pub effect: Effect,
    pub follows: Follows,
}

/// What a call does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Opens it for writing, and may make it.
    Write,
    /// Makes it, and changes nothing if it is there.
    Create,
    Remove,
    /// Changes its length, mode, owner or attributes, which Landlock may let through.
    Alter,
    /// Sets its times, which Landlock lets through.
    Touch,
}

/// Whether a symlink at the end of the path is followed.
#[derive(Clone, Copy)]
pub enum Follows {
    Yes,
    No,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    UnlessFlagIn(usize),
    /// As the flags of `open` in this argument say. They decide the effect too.
    ByOpenFlagsIn(usize),
}

impl Operand {
    /// The effect in a call with these arguments, and whether it follows a symlink.
    pub fn in_call(&self, args: &[u64]) -> (Effect, bool) {
        let has = |index: usize, flags: i32| args[index] as i32 & flags != 0;
        match self.follows {
            Yes => (self.effect, true),
            No => (self.effect, false),
            UnlessFlagIn(index) => (self.effect, !has(index, libc::AT_SYMLINK_NOFOLLOW)),
            ByOpenFlagsIn(at) if has(at, libc::O_CREAT) && has(at, libc::O_EXCL) => (Create, false),
            ByOpenFlagsIn(at) => {
                let writes = has(at, libc::O_WRONLY | libc::O_RDWR | libc::O_TRUNC);
                (if writes { Write } else { Create }, !has(at, libc::O_NOFOLLOW))
            }
        }
    }
}

use Effect::*;
use Follows::*;

const fn named(path: usize, effect: Effect, follows: Follows) -> Operand {
    Operand { dir: None, path: Some(path), effect, follows }
}

const fn at(dir: usize, effect: Effect, follows: Follows) -> Operand {
    Operand { dir: Some(dir), path: Some(dir + 1), effect, follows }
}

const OPENED: Operand = Operand { dir: Some(0), path: None, effect: Alter, follows: Yes };
const WRITING: u64 = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u64;
// These are newer than `libc`'s tables, and the same on every architecture.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

type Call = (c_long, When, Kind);

const fn files(number: c_long, operands: &'static [Operand]) -> Call {
    (number, When::Always, Kind::Files(operands))
}

const fn socket(number: c_long, call: SocketCall) -> Call {
    (number, When::Always, Kind::Socket(call))
}

const fn absent(number: c_long) -> Call {
    (number, When::Always, Kind::Absent)
}

const CALLS: &[Call] = &[
    (libc::SYS_openat, When::Has(2, WRITING), Kind::Files(&[at(0, Write, ByOpenFlagsIn(2))])),
    files(libc::SYS_mkdirat, &[at(0, Create, No)]),
    files(libc::SYS_mknodat, &[at(0, Create, No)]),
    files(libc::SYS_symlinkat, &[at(1, Create, No)]),
    files(libc::SYS_linkat, &[at(2, Create, No)]),
    files(libc::SYS_unlinkat, &[at(0, Remove, No)]),
    files(libc::SYS_renameat2, &[at(0, Remove, No), at(2, Write, No)]),
    #[cfg(target_arch = "x86_64")]
    files(libc::SYS_renameat, &[at(0, Remove, No), at(2, Write, No)]),
    #[cfg(target_arch = "aarch64")]
    files(38, &[at(0, Remove, No), at(2, Write, No)]), // renameat, which `libc` lacks here
    files(libc::SYS_truncate, &[named(0, Alter, Yes)]),
    files(libc::SYS_fchmod, &[OPENED]),
    files(libc::SYS_fchmodat, &[at(0, Alter, Yes)]),
    files(FCHMODAT2, &[at(0, Alter, UnlessFlagIn(3))]),
    files(libc::SYS_fchown, &[OPENED]),
    files(libc::SYS_fchownat, &[at(0, Alter, UnlessFlagIn(4))]),
    files(libc::SYS_setxattr, &[named(0, Alter, Yes)]),
    files(libc::SYS_lsetxattr, &[named(0, Alter, No)]),
    files(libc::SYS_fsetxattr, &[OPENED]),
    files(libc::SYS_removexattr, &[named(0, Alter, Yes)]),
    files(libc::SYS_lremovexattr, &[named(0, Alter, No)]),
    files(libc::SYS_fremovexattr, &[OPENED]),
    files(libc::SYS_utimensat, &[at(0, Touch, UnlessFlagIn(3))]),
    socket(libc::SYS_bind, SocketCall::Bind),
    socket(libc::SYS_listen, SocketCall::Listen),
    socket(libc::SYS_connect, SocketCall::Connect),
    (libc::SYS_sendto, When::Has(4, u64::MAX), Kind::Socket(SocketCall::SendTo)),
    socket(libc::SYS_sendmsg, SocketCall::SendMessage),
    socket(libc::SYS_sendmmsg, SocketCall::SendMessages),
    // Signal 0 only asks whether a process is there.
    (libc::SYS_kill, When::Has(1, u32::MAX as u64), Kind::Kill),
    absent(libc::SYS_io_uring_setup),
    absent(libc::SYS_openat2),
    absent(SETXATTRAT),
    absent(REMOVEXATTRAT),
    absent(FILE_SETATTR),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[Call] = &[
    (libc::SYS_open, When::Has(1, WRITING), Kind::Files(&[named(0, Write, ByOpenFlagsIn(1))])),
    files(libc::SYS_creat, &[named(0, Write, Yes)]),
    files(libc::SYS_mkdir, &[named(0, Create, No)]),
    files(libc::SYS_mknod, &[named(0, Create, No)]),
    files(libc::SYS_symlink, &[named(1, Create, No)]),
    files(libc::SYS_link, &[named(1, Create, No)]),
    files(libc::SYS_unlink, &[named(0, Remove, No)]),
    files(libc::SYS_rmdir, &[named(0, Remove, No)]),
    files(libc::SYS_rename, &[named(0, Remove, No), named(1, Write, No)]),
    files(libc::SYS_chmod, &[named(0, Alter, Yes)]),
    files(libc::SYS_chown, &[named(0, Alter, Yes)]),
    files(libc::SYS_lchown, &[named(0, Alter, No)]),
    files(libc::SYS_utime, &[named(0, Touch, Yes)]),
    files(libc::SYS_utimes, &[named(0, Touch, Yes)]),
    files(libc::SYS_futimesat, &[at(0, Touch, Yes)]),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[Call] = &[];

/// The calls to hand over. A job that may use the network is not asked where it connects.
pub fn watched(network: bool) -> Vec<(c_long, When)> {
    let all = CALLS.iter().chain(OLDER_CALLS);
    let connects = |kind: &Kind| matches!(kind, Kind::Socket(call) if *call != SocketCall::Bind);
    let wanted = all.filter(|(.., kind)| !(network && connects(kind)));
    wanted.map(|(number, when, _)| (*number, *when)).collect()
}

/// What the call with this number is about.
pub fn kind_of(number: c_long) -> Option<Kind> {
    CALLS.iter().chain(OLDER_CALLS).find(|call| call.0 == number).map(|call| call.2)
}

#[cfg(test)]
mod tests {
    use libc::{O_CREAT, O_EXCL, O_NOFOLLOW, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};

    use super::*;

    #[test]
    fn the_flags_of_open_say_what_it_does_and_to_which_file() {
        for (flags, effect, follows) in [
            (O_WRONLY | O_CREAT, Write, true),
            (O_WRONLY | O_CREAT | O_EXCL, Create, false),
            (O_WRONLY | O_EXCL, Write, true),
            (O_RDWR | O_NOFOLLOW, Write, false),
            (O_RDONLY | O_CREAT, Create, true),
            (O_RDONLY | O_TRUNC, Write, true),
        ] {
            let open = named(0, Write, ByOpenFlagsIn(1));
            assert_eq!(open.in_call(&[0, flags as u64]), (effect, follows), "{flags:o}");
        }
    }
}
