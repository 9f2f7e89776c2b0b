//! The processes that descend from this one.

use std::collections::HashSet;

/// One process of the system.
pub struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// Resident bytes.
    pub memory: u64,
}

/// Every process that is running. One that ends meanwhile is left out.
#[cfg(target_os = "linux")]
pub fn all() -> Vec<Process> {
    let all = procfs::process::all_processes().into_iter().flatten().flatten();
    let running = all.filter_map(|process| process.stat().ok()).filter(|it| it.state != 'Z');
    let page = procfs::page_size();
    running
        .map(|it| Process { id: it.pid, parent: it.ppid, group: it.pgrp, memory: it.rss * page })
        .collect()
}

/// Every process that is running, but for the `ps` that lists them.
#[cfg(not(target_os = "linux"))]
pub fn all() -> Vec<Process> {
    let table = duct::cmd!("/bin/ps", "-A", "-o", "pid=,ppid=,pgid=,rss=").stdin_null().read();
    let numbers: Vec<i32> =
        table.iter().flat_map(|it| it.split_whitespace()).flat_map(str::parse).collect();
    let rows = numbers.chunks_exact(4).filter(|row| row[2] != std::process::id() as i32);
    rows.map(|it| Process { id: it[0], parent: it[1], group: it[2], memory: it[3] as u64 * 1024 })
        .collect()
}

/// The bytes that these processes, this one, and all that they have waited for have written.
#[cfg(target_os = "linux")]
pub fn written(family: &HashSet<i32>) -> Option<u64> {
    let ids = family.iter().copied().chain([std::process::id() as i32]);
    let counters = ids.filter_map(|id| procfs::process::Process::new(id).ok()?.io().ok());
    counters.map(|io| io.wchar.max(io.write_bytes)).reduce(u64::saturating_add)
}

/// This system does not say.
#[cfg(not(target_os = "linux"))]
pub fn written(_: &HashSet<i32>) -> Option<u64> {
    None
}

/// Those of `all` that descend from this process or from one of `known`, which are among them.
pub fn family(all: &[Process], known: &HashSet<i32>) -> HashSet<i32> {
    let own = std::process::id() as i32;
    let mut family = HashSet::new();
    loop {
        let is_kin = |it: &&Process| {
            it.parent == own
                || family.contains(&it.parent)
                || known.contains(&it.id)
                || family.contains(&it.group)
        };
        let found: HashSet<i32> = all.iter().filter(is_kin).map(|it| it.id).collect();
        if found.len() == family.len() {
            return family;
        }
        family = found;
    }
}
