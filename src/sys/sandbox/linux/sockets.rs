//! Lets a job reach the sockets that it has opened itself, and no others.

use std::collections::HashSet;
use std::io;
use std::mem::offset_of;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::caller::{Caller, up_to_nul};
use super::calls::{Effect, SocketCall};
use super::seccomp::Answer;
use super::socket_table::{self, Bound, Protocol, bytes};
use super::writes::{Judged, Writes};
use crate::sys::sandbox::Refusal;

/// The sockets through which the C library looks up users and groups.
pub const NAME_SERVICES: [&str; 3] = ["/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes/nss"];
const ALLOWED: Judged = (Answer::Run, None);

/// A `sockaddr`.
#[derive(Debug, PartialEq)]
enum Address {
    Inet(SocketAddr),
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// The kernel, or nobody.
    NoServer,
    Other(u16),
}

/// The sockets that the job has opened.
#[derive(Default)]
pub struct Sockets {
    inodes: HashSet<u64>,
    abstract_names: HashSet<Vec<u8>>,
}

impl Sockets {
    /// The answer to a call, and what it is refused. What cannot be looked at is not allowed.
    pub fn judge(&mut self, caller: &Caller, call: SocketCall, writes: &mut Writes) -> Judged {
        self.try_to_judge(caller, call, writes).unwrap_or_else(|cause| match cause.kind() {
            io::ErrorKind::NotFound => (Answer::Fail(libc::EBADF), None),
            _ => (Answer::Fail(libc::EACCES), None),
        })
    }

    fn try_to_judge(
        &mut self,
        caller: &Caller,
        call: SocketCall,
        writes: &mut Writes,
    ) -> io::Result<Judged> {
        self.inodes.insert(caller.descriptor(0).metadata()?.ino());
        for address in addresses(caller, call)? {
            let judged = match (call, address) {
                (SocketCall::Bind, Address::Path(path)) if !path.as_os_str().is_empty() => {
                    writes.judge_file(Effect::Create, &caller.resolve(None, &path, false)?)
                }
                (SocketCall::Bind, Address::Abstract(name)) => {
                    self.abstract_names.insert(name);
                    ALLOWED
                }
                (SocketCall::Bind, _) => ALLOWED,
                (_, address) => self.judge_address(caller, address, writes)?,
            };
            if judged != ALLOWED {
                return Ok(judged);
            }
        }
        Ok(ALLOWED)
    }

    fn judge_address(
        &self,
        caller: &Caller,
        address: Address,
        writes: &Writes,
    ) -> io::Result<Judged> {
        Ok(match address {
            Address::NoServer => ALLOWED,
            Address::Inet(address) => self.judge_port(protocol_of(caller)?, address)?,
            Address::Abstract(name) if self.abstract_names.contains(&name) => ALLOWED,
            Address::Abstract(name) => {
                refuse(libc::ECONNREFUSED, format!("@{}", String::from_utf8_lossy(&name)))
            }
            Address::Path(path) => {
                let path = caller.resolve(None, &path, true)?;
                if writes.is_own(&path) || NAME_SERVICES.iter().any(|dir| path.starts_with(dir)) {
                    ALLOWED
                } else if path.exists() {
                    refuse(libc::ECONNREFUSED, path.display())
                } else {
                    (Answer::Fail(libc::ENOENT), None)
                }
            }
            Address::Other(family) => refuse(libc::EACCES, format!("a socket of family {family}")),
        })
    }

    /// To the job it looks as if the machine were offline, and no other server were running.
    fn judge_port(&self, protocol: Protocol, address: SocketAddr) -> io::Result<Judged> {
        let shown = match address.port() {
            53 => format!("a name server ({address})"),
            _ => address.to_string(),
        };
        let ip = address.ip();
        // Only an address of this machine can be bound.
        if !ip.is_loopback() && (ip.is_multicast() || UdpSocket::bind((ip, 0)).is_err()) {
            return Ok(refuse(libc::ENETUNREACH, shown));
        }
        let receivers = receivers(socket_table::bound(protocol, address.port())?, ip);
        Ok(if receivers.iter().any(|inode| !self.inodes.contains(inode)) {
            refuse(libc::ECONNREFUSED, shown)
        } else if receivers.is_empty() && protocol == Protocol::Tcp {
            // A firewall may forward a port on which nothing listens.
            (Answer::Fail(libc::ECONNREFUSED), None)
        } else {
            ALLOWED
        })
    }
}

fn refuse(errno: i32, server: impl ToString) -> Judged {
    (Answer::Fail(errno), Some(Refusal::Connect(server.to_string())))
}

/// The inodes of the sockets that the kernel would choose from: those that fit `ip` best.
fn receivers(bound: Vec<Bound>, ip: IpAddr) -> Vec<u64> {
    let wildcards = [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()];
    let fitting = [ip].into_iter().chain(wildcards).filter(|it| ip.is_ipv4() || it.is_ipv6());
    let on = |address| bound.iter().filter(|it| it.address == address).map(|it| it.inode).collect();
    fitting.map(on).find(|inodes: &Vec<u64>| !inodes.is_empty()).unwrap_or_default()
}

fn protocol_of(caller: &Caller) -> io::Result<Protocol> {
    let mut name = [0; 32];
    rustix::fs::getxattr(caller.descriptor(0), "system.sockprotoname", &mut name)?;
    Ok(if name.starts_with(b"UDP") { Protocol::Udp } else { Protocol::Tcp })
}

/// The addresses that a call names.
fn addresses(caller: &Caller, call: SocketCall) -> io::Result<Vec<Address>> {
    const MESSAGE: usize = size_of::<libc::mmsghdr>();
    let in_messages = |count: usize| -> io::Result<Vec<(u64, u64)>> {
        let name = |message: &[u8]| {
            let length = bytes(message, offset_of!(libc::msghdr, msg_namelen))?;
            Some((u64::from_ne_bytes(bytes(message, 0)?), u32::from_ne_bytes(length).into()))
        };
        Ok(caller.read(caller.arg(1), count * MESSAGE)?.chunks(MESSAGE).filter_map(name).collect())
    };
    let places = match call {
        SocketCall::Listen => Vec::new(),
        SocketCall::Bind | SocketCall::Connect => vec![(caller.arg(1), caller.arg(2))],
        SocketCall::SendTo => vec![(caller.arg(4), caller.arg(5))],
        SocketCall::SendMessage => in_messages(1)?,
        SocketCall::SendMessages => in_messages((caller.arg(2) as u32).min(1024) as usize)?,
    };
    let read = |(pointer, length): (u64, u64)| {
        let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
        Ok(parse(&caller.read(pointer, length)?).unwrap_or(Address::NoServer))
    };
    places.into_iter().filter(|(pointer, _)| *pointer != 0).map(read).collect()
}

/// `None` for one that is too short, which the kernel rejects.
fn parse(address: &[u8]) -> Option<Address> {
    let family = u16::from_ne_bytes(bytes(address, 0)?);
    let inet = |ip: IpAddr| {
        // A connection to "any address" goes to loopback.
        let ip = match ip.to_canonical() {
            IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_unspecified() => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        Some(Address::Inet(SocketAddr::new(ip, u16::from_be_bytes(bytes(address, 2)?))))
    };
    match (i32::from(family), &address[2..]) {
        (libc::AF_INET, _) => inet(bytes::<4>(address, 4)?.into()),
        (libc::AF_INET6, _) => inet(bytes::<16>(address, 8)?.into()),
        (libc::AF_UNIX, [0, name @ ..]) => Some(Address::Abstract(name.to_vec())),
        (libc::AF_UNIX, path) => Some(Address::Path(up_to_nul(path).into())),
        (libc::AF_UNSPEC | libc::AF_NETLINK | libc::AF_ALG, _) => Some(Address::NoServer),
        _ => Some(Address::Other(family)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_socket_that_fits_an_address_best_receives_for_it() {
        for (bound, target, receiver) in [
            ("127.0.0.1 ::1", "127.0.0.1", Some(0)),
            ("127.0.0.1 ::1", "::1", Some(1)),
            ("127.0.0.1", "127.0.0.2", None),
            (":: 0.0.0.0", "127.0.0.1", Some(1)),
            ("0.0.0.0 127.0.0.1", "127.0.0.1", Some(1)),
            ("::", "127.0.0.1", Some(0)),
            ("0.0.0.0", "::1", None),
        ] {
            let each = bound.split(' ').zip(0..);
            let all = each.map(|(ip, inode)| Bound { address: ip.parse().unwrap(), inode });
            let found = receivers(all.collect(), target.parse().unwrap());
            assert_eq!(found, Vec::from_iter(receiver), "{target} among {bound}");
        }
    }

    #[test]
    fn an_address_is_read_as_the_kernel_would_use_it() {
        let inet = |text: &str| Some(Address::Inet(text.parse().unwrap()));
        let mapped =
            [&[0, 80, 0, 0, 0, 0][..], &Ipv4Addr::new(10, 0, 0, 1).to_ipv6_mapped().octets()];
        for (family, rest, address) in [
            (libc::AF_INET, &[0, 80, 0, 0, 0, 0][..], inet("127.0.0.1:80")),
            (libc::AF_INET6, &mapped.concat(), inet("10.0.0.1:80")),
            (libc::AF_INET, &[0, 80], None),
            (libc::AF_UNIX, b"/a\0junk", Some(Address::Path("/a".into()))),
            (libc::AF_UNIX, b"\0a", Some(Address::Abstract(b"a".into()))),
            (libc::AF_VSOCK, b"", Some(Address::Other(libc::AF_VSOCK as u16))),
        ] {
            assert_eq!(parse(&[&(family as u16).to_ne_bytes(), rest].concat()), address);
        }
    }
}
