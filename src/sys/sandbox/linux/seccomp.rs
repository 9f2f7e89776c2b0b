//! A seccomp filter that hands calls to this process; see seccomp_unotify(2). The crates for this
//! either link libseccomp or cannot give the listener, so alfred's only unsafe code is here.
#![expect(unsafe_code, reason = "system calls that no dependency wraps")]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};

/// The kernel's name for the calling convention that the numbers in `calls` belong to.
const ARCHITECTURE: Option<u32> = cfg_select! {
    target_arch = "x86_64" => Some(0xC000_003E),
    target_arch = "aarch64" => Some(0xC000_00B7),
    target_arch = "riscv64" => Some(0xC000_00F3),
    _ => None,
};
/// The numbers from here on are those of x32, a second convention on x86-64.
const X32: u32 = 0x4000_0000;
/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, and the flag that wakes the other side on the same processor.
const SET_FLAGS: (libc::Ioctl, libc::c_ulong) = (0x4008_2104, 1);

/// Which calls of one number are handed over.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    /// The argument with this index has one of these bits.
    Has(u32, u64),
}

/// A call that waits for its answer.
pub struct Request {
    pub thread: u32,
    pub number: libc::c_long,
    pub args: [u64; 6],
}

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Run,
    /// With this errno.
    Fail(i32),
}

/// Where the calls arrive.
pub struct Listener(OwnedFd);

impl Listener {
    /// Filters the calling thread and all that it starts. It must have set `no_new_privs`.
    pub fn install(watched: &[(libc::c_long, When)]) -> io::Result<Self> {
        let architecture = ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
        let mut code = compile(architecture, watched);
        let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_mut_ptr() };
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: `program` and the code that it points to outlive the call, which copies them.
        let fd = unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &raw const program,
            )
        };
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the call has just opened this descriptor, and nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(fd as i32) }))
    }

    /// Answers calls until nothing is left that could make one.
    pub fn serve(&self, mut answer: impl FnMut(&Request) -> Answer) {
        let fd = self.0.as_raw_fd();
        // SAFETY: it takes a number. Before Linux 6.6 it fails, and answers are only slower.
        unsafe { libc::ioctl(fd, SET_FLAGS.0, SET_FLAGS.1) };
        loop {
            let mut polled = [PollFd::new(&self.0, PollFlags::IN)];
            if poll(&mut polled, None).is_ok() && !polled[0].revents().contains(PollFlags::IN) {
                return;
            }
            let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut call = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: `call` is the zeroed structure that this request fills.
            if unsafe { libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } < 0 {
                continue;
            }
            let request =
                Request { thread: call.pid, number: call.data.nr.into(), args: call.data.args };
            let (error, flags) = match answer(&request) {
                Answer::Run => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Answer::Fail(errno) => (-errno, 0),
            };
            let reply = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
            // SAFETY: `reply` is the structure that this request reads. It fails if the caller has died.
            unsafe { libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) };
        }
    }
}

/// The filter as classic BPF over `seccomp_data`. A jump counts the instructions that it skips.
fn compile(architecture: u32, watched: &[(libc::c_long, When)]) -> Vec<sock_filter> {
    let op = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| op(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let jump = |test, value, if_so, if_not| op(BPF_JMP | test, value, if_so, if_not);
    let end = |action| op(BPF_RET, action, 0, 0);
    let (allow, hand_over) = (end(libc::SECCOMP_RET_ALLOW), end(libc::SECCOMP_RET_USER_NOTIF));
    let absent = end(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

    let mut code = vec![load(4), jump(BPF_JEQ, architecture, 1, 0), absent];
    code.extend([load(0), jump(BPF_JGE, X32, 0, 1), absent]);
    for (number, when) in watched {
        let body = match *when {
            When::Always => vec![hand_over],
            When::Has(index, bits) => vec![
                load(16 + 8 * index),
                jump(BPF_JSET, bits as u32, 2, 0),
                load(20 + 8 * index),
                jump(BPF_JSET, (bits >> 32) as u32, 0, 1),
                hand_over,
                allow,
            ],
        };
        code.push(jump(BPF_JEQ, *number as u32, 0, body.len() as u8));
        code.extend(body);
    }
    code.push(allow);
    code
}
