//! What ssh's configuration makes of a host's name.

/// The name that an alias stands for; `None` where ssh gives none, or only an address. It connects to nothing.
pub fn real_host(alias: &str) -> Option<String> {
    let settings = duct::cmd!("ssh", "-G", "--", alias).stdin_null().stderr_null().read().ok()?;
    let name = settings.lines().find_map(|line| line.strip_prefix("hostname "))?;
    name.parse::<std::net::IpAddr>().is_err().then(|| name.to_owned())
}
