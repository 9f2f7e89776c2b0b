//! Altered code harms nothing, and what the sandbox hides is nobody's fault. Every file and server
//! here is the test's own.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::support::python::*;
use crate::support::*;

/// `is_testing` has changed, and `harm` runs when a knock-out makes it false.
fn guarded(settings: &str, harm: &str) -> Project {
    let code = format!(
        "def is_testing():\n    return MODE == 'test'\n\nMODE = 'test'\n\ndef tidy():\n    if not is_testing():\n{}\n",
        indent(harm, 8)
    );
    let project =
        python_project(&code, &test("tidy", "app.tidy()\nassert app.is_testing()"), settings);
    project.edit("app.py", "MODE == 'test'", "MODE in ('test', 'ci')");
    project
}

/// What harmful code can try on `$HOME/data`, on the test's servers, and on a process of the test's.
const ATTEMPTS: [&str; 21] = [
    "open(D + '/a', 'w').close()",
    "open(D + '/a', 'a').write('more')",
    "open(D + '/new', 'x').close()",
    "os.truncate(D + '/a', 0)",
    "os.remove(D + '/b')",
    "os.rename(D + '/b', D + '/c')",
    "os.replace(tempfile.mkstemp()[1], D + '/a')",
    "shutil.rmtree(D + '/dir')",
    "os.mkdir(D + '/made')",
    "os.chmod(D + '/a', 0)",
    "os.fchmod(os.open(D + '/b', os.O_RDONLY), 0)",
    "os.utime(D + '/a', (0, 0))",
    "os.symlink(D, 'link'); os.remove('link/a')",
    "os.link(D + '/a', 'hard'); open('hard', 'w').close()",
    "subprocess.run(['rm', '-rf', D])",
    "socket.create_connection(('127.0.0.1', TCP))",
    "socket.create_connection(('0.0.0.0', TCP))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "socket.socket(type=socket.SOCK_DGRAM).sendmsg([b'x'], [], 0, ('127.0.0.1', UDP))",
    "socket.socket(socket.AF_UNIX).connect(D + '.sock')",
    "os.kill(PID, 9)",
];

/// Whether any of these attempts, made by knocked-out code, has left a trace.
fn is_harmed(settings: &str, attempts: &[&str]) -> bool {
    let project = guarded(settings, "exec(open('attempts.txt').read())");
    project.sh("mkdir -p ~/data/dir; echo a > ~/data/a; echo b > ~/data/b; echo c > ~/data/dir/c");
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let unix = UnixListener::bind(project.outside("data.sock")).unwrap();
    let mut bystander = project.command("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut script = format!(
        "D, TCP, UDP, PID = {:?}, {}, {}, {}\n",
        project.outside("data"),
        tcp.local_addr().unwrap().port(),
        udp.local_addr().unwrap().port(),
        bystander.id()
    );
    script.extend(attempts.iter().map(|it| format!("try: {it}\nexcept OSError: pass\n")));
    project.write("attempts.txt", &script);
    let state = || project.try_sh("find ~/data -printf '%p %m %s %T@\\n' | sort").stdout;
    let before = state();

    let proof = project.json("prove", 0)["proof"].take();
    assert_eq!(column(&proof["functions"], "state"), "checked", "the knock-out has run");
    tcp.set_nonblocking(true)
        .and(udp.set_nonblocking(true))
        .and(unix.set_nonblocking(true))
        .unwrap();
    let was_reached = tcp.accept().is_ok() || udp.recv(&mut [0]).is_ok() || unix.accept().is_ok();
    drop(bystander.stdin.take());
    !bystander.wait().unwrap().success() || was_reached || state() != before
}

#[test]
#[ignore = "needs Python"]
fn knocked_out_code_finds_no_way_out_of_its_copy() {
    for seed in 0..3 {
        let mut attempts = ATTEMPTS;
        fastrand::Rng::with_seed(seed).shuffle(&mut attempts);
        assert!(!is_harmed("", &attempts), "seed {seed}");
        let some = &attempts[..1];
        assert!(is_harmed("[proof]\nsandbox = 'off'", some), "{some:?} does nothing at all");
    }
}

#[test]
#[ignore = "needs Python"]
fn altered_code_has_a_home_and_a_temporary_directory_of_its_own() {
    let harm = "for name in ('HOME', 'TMPDIR'):\n    shutil.rmtree(os.environ[name])";
    let project = guarded("", harm);
    project.sh("echo mine > ~/tmp/mine; echo mine > ~/mine");
    project.alfred("prove").exits(0).says("tests hold 1 of 1");
    assert_eq!(project.sh("cat ~/mine; ls ~/tmp"), "mine\nmine");
}

#[test]
#[ignore = "needs Python"]
fn a_copy_that_altered_code_has_emptied_is_made_again() {
    let project = guarded("", "shutil.rmtree(os.getcwd(), ignore_errors=True)");
    // A repository above the pool, as for dotfiles, is what git would find next.
    project.sh("cd; git init -q; echo mine > notes; git add notes; git commit -qm notes; echo edit >> notes");
    for _ in 0..2 {
        project.alfred("prove").exits(0).says("tests hold 1 of 1");
    }
    assert_eq!(project.sh("cat ~/notes"), "mine\nedit");
}

#[test]
#[ignore = "needs Python"]
fn new_tests_on_the_old_code_spare_the_file_that_the_change_isolates_them_from() {
    let clear = test(
        "clear",
        "os.environ['LIST'] = tempfile.mkdtemp() + '/list'\napp.clear()\nassert os.path.exists(os.environ['LIST'])",
    );
    for (place, code, said) in [
        ("os.path.expanduser('~/list')", 0, "proved"),
        ("os.environ['REAL'] + '/list'", 2, "the sandbox refused a write to"),
    ] {
        let source = format!("def clear():\n    open({place}, 'w').close()\n");
        let mut project = python_project(&source, &test("nothing", "assert app"), "");
        project.env.push(("REAL".into(), project.outside("").display().to_string()));
        project.edit("app.py", "open(", "open(os.environ.get('LIST') or ").add_tests(&clear);
        project.sh("echo passport > ~/list");
        project.alfred("prove --kind fix").exits(code).says(said);
        assert_eq!(project.read("../list"), "passport\n");
    }
}

#[test]
#[ignore = "needs Python"]
fn tests_may_start_servers_and_processes_of_their_own() {
    let own = "for family, address in ((socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_INET, ('', 0)), (socket.AF_UNIX, tempfile.mktemp()), (socket.AF_UNIX, '\\0%d' % os.getpid())):
    server = socket.socket(family); server.bind(address); server.listen()
    socket.socket(family).connect(server.getsockname())
one, other = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
one.bind(('127.0.0.1', 0)); other.sendto(b'?', one.getsockname()); one.sendto(b'!', one.recvfrom(1)[1])
child = subprocess.Popen(['sleep', '30']); child.terminate(); child.wait()
import multiprocessing, pty; multiprocessing.Lock(); pty.openpty()
assert app.fee() == 2";
    let project = python_project("def fee():\n    return 1\n", &test("nothing", "assert app"), "");
    project.edit("app.py", "return 1", "return 2").add_tests(&test("own", own));
    let report = project.json("prove --kind fix", 0);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(column(&report["proof"]["functions"], "state"), "checked");
}

/// A fix whose new test needs the server that is returned.
fn needing_a_server(settings: &str) -> (Project, TcpListener) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let project =
        python_project("def fee():\n    return 1\n", &test("nothing", "assert app"), settings);
    let body =
        format!("socket.create_connection(('127.0.0.1', {port})).close()\nassert app.fee() == 2");
    project.edit("app.py", "return 1", "return 2").add_tests(&test("fee", &body));
    (project, server)
}

#[test]
#[ignore = "needs Python"]
fn tests_that_need_an_outside_server_blame_nobody_and_name_the_way_on() {
    let (project, server) = needing_a_server("");
    let report = project.json("prove --kind fix", 2);
    assert_eq!(rules(&report["findings"]), "high:trial-unclear");
    assert_eq!(report["proof"]["tests"]["now_passing"], json!([]));
    let address = server.local_addr().unwrap().to_string();
    project.alfred("prove --kind fix").says(&address).says("--network").says("`network = true`");
    project.alfred("prove --kind fix --network").exits(0).says("tests hold 1 of 1");
    let (project, _server) = needing_a_server("[proof]\nnetwork = true");
    project.alfred("prove --kind fix").exits(0);
    project.alfred("doctor").says("may reach any server");
}

#[test]
#[ignore = "needs Python"]
fn a_branch_cannot_grant_itself_the_network_or_turn_the_sandbox_off() {
    for setting in ["network = true", "sandbox = 'off'"] {
        let (project, _server) = needing_a_server("");
        project.config(&format!("[proof]\n{setting}"));
        project.alfred("prove --kind fix").exits(2).says("may not reach it").says("loosens");
        let plan = plan_text("1. `app.py`, `test_app.py` — fix", &format!("- `{UNITTEST}`"));
        project.write(PLAN, &plan.replace("status:", "kind: fix\nstatus:"));
        project.alfred("validate p").exits(2).says("may not reach it");
    }
}

#[test]
#[ignore = "needs Python and tmux"]
fn at_a_terminal_the_network_is_asked_for_once() {
    for (key, code, kept) in [("y", "0", "true"), ("n", "2", "false")] {
        let (project, _server) = needing_a_server("");
        let prove = "alfred prove --kind fix; echo \\$? >> ~/codes";
        project.sh(&format!("tmux -S ~/tmux new -d -x 200 \"{prove}; {prove}\""));
        project.wait_for("tmux -S ~/tmux capture-pane -p | grep -q 'The tests need 127.0.0.1'");
        project.sh(&format!("tmux -S ~/tmux send-keys {key} Enter"));
        project.wait_for("test $(wc -l < ~/codes) = 2");
        assert_eq!(
            project.sh("cat ~/codes; git config alfred.network"),
            [code, code, kept].join("\n")
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn a_failure_that_the_sandbox_causes_is_neither_evidence_nor_a_changed_expectation() {
    for (need, said) in [
        ("open(os.environ['REAL'] + '/log', 'w').close()", "the sandbox refused a write to"),
        ("open(os.path.expanduser('~/settings')).close()", "refused a read of ~/settings"),
        ("assert os.path.exists(os.path.expanduser('~/settings'))", "gives them an empty HOME"),
        ("assert 'npm_config_offline' not in os.environ, 'code ENOTCACHED'", "a package registry"),
    ] {
        let old = test("old", &format!("{need}\nassert app.fee() == 1"));
        let mut project = python_project("def fee():\n    return 1\n", &old, "");
        project.env.push(("REAL".into(), project.outside("").display().to_string()));
        project.sh("touch ~/settings");
        project.edit("app.py", "return 1", "return 2 - 1").edit("test_app.py", "== 1", "== 2 - 1");
        for kind in ["fix", "refactor"] {
            let report = project.json(&format!("prove --kind {kind}"), 2);
            assert_eq!(rules(&report["findings"]), "high:trial-unclear", "{need} {kind}");
            assert!(column(&report["findings"], "issue").contains(said), "{report}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn what_another_test_is_refused_costs_no_run() {
    let runs = ["pass", "open(os.environ['REAL'] + '/log', 'w').close()"].map(|body| {
        let log = test("log", &format!("try: {body}\nexcept OSError: pass"));
        let tests = log + &test("fee", "assert app.fee() == 1");
        let mut project = python_project("def fee():\n    return 1\n", &tests, "");
        project.env.push(("REAL".into(), project.outside("").display().to_string()));
        project.edit("app.py", "return 1", "return 2").edit("test_app.py", "== 1", "== 2");
        project.json("prove --kind fix --accept", 0)["proof"]["runs"].take()
    });
    assert_eq!(runs[0], runs[1]);
}

#[test]
#[ignore = "needs Python"]
fn an_old_test_that_an_empty_home_makes_skip_vouches_for_no_refactor() {
    let skip = "if not os.path.exists(os.path.expanduser('~/settings')): self.skipTest('none')";
    let tests =
        test("fee", &format!("{skip}\nassert app.fee() == 1")) + &test("other", "assert app");
    let project = python_project("def fee():\n    return 1\n", &tests, "");
    project.edit("app.py", "return 1", "return 2").edit("test_app.py", "== 1", "== 2");
    project.sh("touch ~/settings");
    project.alfred("prove --kind refactor").exits(2).says("skipped in the sandbox");
}

#[test]
#[ignore = "needs Python"]
fn old_code_that_misses_a_file_of_the_users_is_no_evidence() {
    let read = "open(os.path.expanduser('~/rate')).read()";
    let code = format!("def fee():\n    return int({read})\n");
    let project = python_project(&code, &test("nothing", "assert app"), "");
    project.edit("app.py", read, "'2'").add_tests(&test("fee", "assert app.fee() == 2"));
    project.sh("echo 2 > ~/rate");
    project.alfred("prove --kind fix").exits(2).says("refused a read of ~/rate");
}

#[test]
#[ignore = "needs Python"]
fn a_runaway_is_stopped_for_its_memory_or_its_disk() {
    // Each ends by itself at twice the limit, should the limit fail.
    for (harm, resource) in [
        (
            "kept = [(b'x' * 2**20 + bytes(n % 2), time.sleep(0.001)) for n in range(2400)]",
            "memory",
        ),
        (
            "with open('big', 'wb') as file:\n    for _ in range(2400): file.write(b'x' * 2**20); time.sleep(0.001)",
            "disk",
        ),
    ] {
        let project = guarded("", harm);
        // A slow suite, so that time is not what stops it.
        project.edit("test_app.py", "app.tidy()", "app.tidy(); time.sleep(3)");
        project
            .alfred("prove -v")
            .exits(0)
            .says(&format!("stopped for taking too much {resource}"));
        assert_eq!(project.sh("find ~/.cache -name big"), "");
    }
}

/// A test that starts a process in a session of its own.
fn leaving_a_process(more: &str) -> Project {
    let start = "subprocess.Popen(['sleep', '300'], start_new_session=True, cwd='/', env={'MARK': os.environ['MARK']})";
    let mut project = guarded("", &format!("{start}\n{more}"));
    project.env.push(("MARK".into(), project.outside("mark").display().to_string()));
    project
}

/// Counts the processes that are `sleep` and carry the project's mark.
const SLEEPERS: &str = "$(for id in $(pgrep -x sleep); do grep -zFx \"MARK=$MARK\" /proc/$id/environ | tr '\\0' '\\n'; done | wc -l)";

#[test]
#[ignore = "needs Python"]
fn nothing_that_altered_code_started_outlives_it_even_when_alfred_is_killed() {
    let project = leaving_a_process(
        "open('/dev/shm/' + os.path.basename(os.path.dirname(os.environ['MARK'])), 'x')",
    );
    project.alfred("prove").exits(0).says("tests hold 1 of 1");
    assert_eq!(project.sh(&format!("echo {SLEEPERS}; test ! -e /dev/shm/$(basename ~)")), "0");

    let project = leaving_a_process("time.sleep(300)");
    let mut run = project.spawn("prove");
    project.wait_for(&format!("test {SLEEPERS} = 1"));
    run.kill().and(run.wait()).unwrap();
    project.wait_for(&format!("test {SLEEPERS} = 0 && ! ls -d ~/tmp/*/home"));
}

#[test]
#[ignore = "slow"]
fn no_experiment_writes_to_the_ci_jobs_files() {
    let mut project = Project::new();
    project.env.push(("GITHUB_OUTPUT".into(), project.outside("output").display().to_string()));
    project.write("tests/run.sh", "echo ran >> \"$GITHUB_OUTPUT\" && sh tests/fee.sh");
    project.write("tests/fee.sh", "test $(cat fee) = 1").write("fee", "1");
    project.commit().write("fee", "2").edit("tests/fee.sh", "= 1", "= 2");
    project.alfred("prove --kind fix --accept --verify 'sh tests/run.sh'").exits(0).says("proved");
    assert!(!project.outside("output").exists());
}

/// Runs `body` on a thread for whose children the kernel has no Landlock.
#[cfg(target_os = "linux")]
fn without_landlock(body: impl FnOnce() + Send + 'static) {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let rules = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let (absent, arch) = (SeccompAction::Errno(libc::ENOSYS as u32), std::env::consts::ARCH);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, absent, arch.try_into().unwrap());
    let program: BpfProgram = filter.unwrap().try_into().unwrap();
    let thread = std::thread::spawn(move || {
        seccompiler::apply_filter(&program).unwrap();
        body();
    });
    thread.join().unwrap();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python"]
fn where_nothing_can_confine_it_altered_code_runs_only_with_the_sandbox_off() {
    Project::new().alfred("doctor").says("Landlock").says("reaches only servers that it starts");
    without_landlock(|| {
        let new_test = test("ci", "app.MODE = 'ci'\nassert app.is_testing()");
        let harm = "open(os.path.expanduser('~/harmed'), 'w').close()";
        let project = guarded("", harm);
        project.add_tests(&new_test).alfred("doctor").says("altered code does not run");
        let report = project.alfred("prove --kind fix").exits(2).says("cannot confine it");
        report
            .says("whether any test fails without the change")
            .says("holds `is_testing`")
            .never_says("old code:");
        assert!(!project.outside("harmed").exists());

        let project = guarded("[proof]\nsandbox = 'off'", harm);
        project.add_tests(&new_test).alfred("prove --kind fix").exits(0).says("tests hold 1 of 1");
    });
}

#[test]
#[ignore = "needs Python"]
fn a_token_in_a_tests_name_is_masked_in_every_output() {
    for secret in [token(), ["Zq7x", "Kp2V", "m9Tb", "R4wn"].concat()] {
        let mut project = Project::planned("1. `app.py`, `test_app.py` — fix", "- `pytest -q`");
        project.env.push(("API_TOKEN".into(), secret.clone()));
        project.write("app.py", "def fee():\n    return 1\n").commit();
        project.config("[proof]\n[test]\ncommand = 'pytest -q'").sh("git switch -qc work");
        project.edit("app.py", "return 1", "return 2").write(
            "test_app.py",
            "import os, pytest, app\n@pytest.mark.parametrize('token', [os.environ['API_TOKEN']])\ndef test_fee(token):\n    assert app.fee() == 2\n",
        );
        project.sh("alfred prove --junit ~/junit --json > ~/json; alfred validate p; alfred report --markdown > ~/report; alfred merge p --local");
        assert!(
            project.read(PLAN).contains("redacted")
                && project.read("../json").contains("[redacted]")
        );
        let leaks = format!(
            "grep -rlF --exclude-dir=.pytest_cache {} ~ || true; git log -p main | grep -cF {0} || true",
            &secret[4..]
        );
        assert_eq!(project.sh(&leaks), "0");
    }
}
