//! The sandbox of macOS. Its rules know a port and not who listens on it, so the ports that are
//! taken when a job starts are closed to it. None of this has run on a Mac.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;

use super::Rules;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// What confines jobs, or else why nothing can. Inside another sandbox this one does not start.
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "it is compiled here to be checked"))]
pub fn support() -> Result<String, String> {
    let trial = || -> io::Result<std::process::Output> {
        let mut argv = launcher(&Rules::default())?;
        argv.push("/usr/bin/true".into());
        duct::cmd(&argv[0], &argv[1..]).stdin_null().stderr_capture().unchecked().run()
    };
    match trial() {
        Ok(ended) if ended.status.success() => Ok("sandbox-exec (untested)".into()),
        Ok(ended) => Err(String::from_utf8_lossy(&ended.stderr).trim().to_owned()),
        Err(cause) => Err(format!("cannot run {SANDBOX_EXEC}: {cause}")),
    }
}

/// The words that go before a command to confine it.
pub fn launcher(rules: &Rules) -> io::Result<Vec<OsString>> {
    let sockets = duct::cmd!("/usr/sbin/netstat", "-an", "-p", "tcp").stdin_null().read()?;
    let mut argv: Vec<OsString> = vec![SANDBOX_EXEC.into()];
    for (index, dir) in rules.writable.iter().enumerate() {
        // As a parameter, a path is never read as a part of the profile.
        let mut parameter = OsString::from(format!("-DDIR{index}="));
        parameter.push(dir);
        argv.push(parameter);
    }
    argv.extend(["-p".into(), profile(rules, &listening_ports(&sockets)).into()]);
    Ok(argv)
}

/// The last rule that matches decides.
fn profile(rules: &Rules, taken_ports: &BTreeSet<u16>) -> String {
    let mut lines = vec![
        "(version 1) (allow default)".to_owned(),
        "(deny signal) (allow signal (target same-sandbox))".to_owned(),
        "(deny file-write*)".to_owned(),
        r#"(allow file-write* (regex #"^/dev/(null|zero|ptmx|ttys?[0-9]*|fd/[0-9]+|std(out|err))$"))"#
            .to_owned(),
    ];
    if !rules.network {
        lines.push("(deny network-outbound)".into());
        lines.push(r#"(allow network-outbound (remote ip "localhost:*"))"#.into());
        for port in taken_ports {
            lines.push(format!(r#"(deny network-outbound (remote ip "localhost:{port}"))"#));
        }
    }
    for index in 0..rules.writable.len() {
        let dir = format!(r#"(subpath (param "DIR{index}"))"#);
        lines.push(format!("(allow file-write* {dir})"));
        lines.push(format!("(allow network-outbound (remote unix-socket {dir}))"));
    }
    lines.join("\n")
}

fn listening_ports(netstat: &str) -> BTreeSet<u16> {
    let listening = netstat.lines().filter(|line| line.trim_end().ends_with("LISTEN"));
    listening
        .filter_map(|line| line.split_whitespace().nth(3)?.rsplit('.').next()?.parse().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ports_that_are_taken_are_closed_unless_the_network_is_allowed() {
        let ports = listening_ports(
            "Proto Recv-Q Send-Q  Local Address   Foreign Address  (state)\n\
             tcp4       0      0  127.0.0.1.5432  *.*              LISTEN     \n\
             tcp46      0      0  *.8080          *.*              LISTEN\n\
             tcp6       0      0  ::1.50123       ::1.5432         ESTABLISHED",
        );
        assert_eq!(ports, [5432, 8080].into());
        for (network, is_closed) in [(false, true), (true, false)] {
            let rules = Rules { writable: vec!["/a\")".into()], network, ..Rules::default() };
            let profile = profile(&rules, &ports);
            assert_eq!(profile.contains(r#"(remote ip "localhost:5432")"#), is_closed);
            assert!(profile.contains(r#"(param "DIR0")"#) && !profile.contains("/a"));
        }
    }
}
