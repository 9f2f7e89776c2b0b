//! Asks the kernel which sockets are bound to a port; see sock_diag(7). /proc/net/tcp says the
//! same, but takes a hundred times as long, and tests may connect thousands of times.

use std::io;
use std::net::IpAddr;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER: usize = 16;
/// A header and an `inet_diag_req_v2`.
const REQUEST: usize = HEADER + 56;
const TCP_LISTEN: u32 = 10;

/// The protocols that have ports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Tcp,
    Udp,
}

/// A socket that takes what is sent to its address.
pub struct Bound {
    pub address: IpAddr,
    pub inode: u64,
}

/// The TCP sockets that listen on a port, or all UDP sockets on it.
pub fn bound(protocol: Protocol, port: u16) -> io::Result<Vec<Bound>> {
    let (family, kind) = (AddressFamily::NETLINK, SocketType::DGRAM);
    let kernel =
        rustix::net::socket_with(family, kind, SocketFlags::CLOEXEC, Some(netlink::SOCK_DIAG))?;
    let (mut found, mut buffer) = (Vec::new(), vec![0; 32 << 10]);
    for family in [libc::AF_INET, libc::AF_INET6] {
        rustix::net::send(&kernel, &request(family as u8, protocol), SendFlags::empty())?;
        'dump: loop {
            let (count, _) = rustix::net::recv(&kernel, &mut buffer[..], RecvFlags::empty())?;
            let mut rest = &buffer[..count];
            while let Some(length) = bytes(rest, 0).map(u32::from_ne_bytes) {
                if bytes(rest, 4).map(u16::from_ne_bytes) != Some(SOCK_DIAG_BY_FAMILY) {
                    // The last message holds 0, or an errno. A kernel may well lack IPv6.
                    match bytes(rest, HEADER).map_or(0, i32::from_ne_bytes) {
                        errno if errno < 0 && family == libc::AF_INET => {
                            return Err(io::Error::from_raw_os_error(-errno));
                        }
                        _ => break 'dump,
                    }
                }
                found.extend(read(&rest[HEADER..], port));
                rest = rest.get(length.next_multiple_of(4) as usize..).unwrap_or_default();
            }
        }
    }
    Ok(found)
}

fn request(family: u8, protocol: Protocol) -> Vec<u8> {
    let (number, states) = match protocol {
        Protocol::Tcp => (libc::IPPROTO_TCP, 1 << TCP_LISTEN),
        Protocol::Udp => (libc::IPPROTO_UDP, u32::MAX),
    };
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16;
    let mut request = [
        &(REQUEST as u32).to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &flags.to_ne_bytes(),
        &[0; 8],
        &[family, number as u8, 0, 0],
        &states.to_ne_bytes(),
    ]
    .concat();
    request.resize(REQUEST, 0);
    request
}

/// An `inet_diag_msg`, if it is about this port.
fn read(message: &[u8], port: u16) -> Option<Bound> {
    let address = match i32::from(*message.first()?) {
        libc::AF_INET => IpAddr::from(bytes::<4>(message, 8)?),
        _ => IpAddr::from(bytes::<16>(message, 8)?).to_canonical(),
    };
    let inode = u32::from_ne_bytes(bytes(message, 68)?).into();
    (u16::from_be_bytes(bytes(message, 4)?) == port).then_some(Bound { address, inode })
}

/// The bytes of one field of a C structure.
pub fn bytes<const N: usize>(structure: &[u8], offset: usize) -> Option<[u8; N]> {
    structure.get(offset..)?.first_chunk().copied()
}
