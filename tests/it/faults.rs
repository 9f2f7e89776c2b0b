//! Odd repositories, failing disks and runaway children.

use crate::support::*;

const PIPELINE: &str = "alfred dev p && alfred merge p --local && git cat-file -e main:b.txt";

#[test]
#[ignore = "slow"]
fn a_timeout_or_ctrl_c_leaves_no_child_and_waits_on_no_pipe() {
    let project = Project::planned(
        "1. x",
        "- run: `trap '' TERM; sleep 600 & echo $! > ~/pid; wait $!`\n- run: `sleep 600 & echo $! > ~/pid; test -d .`",
    );
    project.sh("alfred checklist init");
    let run = project.spawn("checklist complete C1 --json");
    project.wait_for("test -s ~/pid");
    signal(&run, rustix::process::Signal::INT);
    Out::of(run).exits(130).says("\"interrupted\"");
    project.wait_for_end("pid");
    project.alfred("checklist complete C2").exits(0);
    project.wait_for_end("pid");
    project
        .config("[verify]\ntimeout = '300ms'")
        .alfred("checklist complete C1")
        .exits(1)
        .says("timed out");
    project.wait_for_end("pid");
}

#[test]
#[cfg(target_os = "linux")]
fn a_gibibyte_of_output_costs_under_32_mebibytes() {
    // The peak before and after, since an unoptimised binary's own pages count too.
    let peak = "- run: `awk '/VmHWM/ { print $2 }' /proc/$PPID/status >> ~/peaks; test -d .`";
    let project = Project::planned(
        "1. x",
        &format!("{peak}\n- run: `head -c 1G /dev/zero; echo; echo the end; false`\n{peak}"),
    );
    project.sh("alfred checklist init");
    project.alfred("checklist verify").exits(1).says("the end");
    let kibibytes: Vec<usize> =
        project.read("../peaks").lines().map(|line| line.parse().unwrap()).collect();
    assert!(kibibytes[1] - kibibytes[0] < 16 << 10, "{kibibytes:?} KiB");
}

#[test]
#[ignore = "slow"]
fn the_pipeline_runs_in_odd_checkouts() {
    let setups = [
        "git worktree add -q ~/linked -b work && cd ~/linked/docs",
        "git clone -q --depth 1 \"file://$PWD\" ~/shallow && cd ~/shallow",
        "mkdir far && touch far/x && git add . && git commit -qm far && git sparse-checkout set docs",
        "git clone -q . ~/lib && git submodule -q add ~/lib lib && git commit -qm lib",
        "mkdir ~/state && ln -s ~/state .git/alfred",
        "git config core.autocrlf true && git config merge.ff false && git config status.showUntrackedFiles no && git config color.ui always",
        "git init -q nested && touch nested/x",
        "export GIT_DIR=\"$PWD/.git\" GIT_INDEX_FILE=\"$PWD/.git/index\"",
    ];
    for setup in setups {
        Project::with_agent(HONEST)
            .try_sh(&format!("echo {0:?}; {setup}\n{PIPELINE}", &setup[..12]))
            .exits(0);
    }
}

#[test]
fn an_edit_inside_a_submodule_makes_a_pass_stale() {
    let project = Project::worked();
    project.sh("git clone -q . ~/lib && git submodule -q add ~/lib lib && alfred checklist verify && echo x >> lib/README.md");
    project.alfred("checklist status").exits(1).says("stale");
}

#[test]
fn without_commits_detached_or_mid_rebase_it_says_what_to_do() {
    let fresh = Project::empty();
    fresh
        .write(PLAN, &plan_text(STEPS, DONE))
        .alfred("dev --agent true")
        .exits(2)
        .says("no commits yet");
    fresh.sh("echo A > a.txt; echo B > b.txt; alfred review && alfred validate");
    let project = Project::with_agent(HONEST);
    project.try_sh("git switch -q --detach && alfred dev").exits(2).says("git switch -c");
    project
        .try_sh("git switch -q main; git rebase -q --exec false HEAD^ || alfred dev")
        .exits(2)
        .says("rebase --continue");
    project.try_sh("cd / && alfred status").exits(2).says("not inside a git repository");
}

#[test]
fn called_from_a_git_hook_it_sees_the_commit_and_harms_no_index() {
    let project =
        Project::planned("1. x", "- run: `cd ~ && git init -q other && git -C other add -A`");
    project
        .write(".git/hooks/pre-commit", "alfred checklist verify && alfred review --staged")
        .sh("chmod +x .git/hooks/pre-commit && alfred checklist init");
    project
        .write("README.md", &token())
        .try_sh("git commit -am leak")
        .exits(1)
        .says("secret-token");
    assert_eq!(
        project
            .write("README.md", "fine")
            .sh("git commit -qam fine 2> /dev/null; git show --name-only --format="),
        "README.md"
    );
}

#[test]
#[ignore = "needs ssh-keygen"]
fn commits_and_merges_are_signed_where_the_user_signs() {
    let project = Project::with_agent(HONEST);
    project.sh("ssh-keygen -qt ed25519 -N '' -f ~/key && git config gpg.format ssh && git config user.signingkey ~/key && git config commit.gpgsign true");
    project.sh("git tag start && alfred dev && git branch -f main $(git commit-tree -S -m other -p main main^{tree}) && alfred merge --local");
    assert_eq!(
        project.sh(
            "git rev-list --count start..main; git log --format=raw start..main | grep -c ^gpgsig"
        ),
        "5\n5"
    );
}

#[test]
#[ignore = "needs a mount namespace"]
fn on_a_full_or_read_only_disk_nothing_is_half_written_and_it_carries_on() {
    let script = r#"
        mkdir ~/disk && mount -t tmpfs -o size=8m none ~/disk && cp -r . ~/disk/repo && cd ~/disk/repo && export XDG_CACHE_HOME=~/disk/cache
        head -c 9M /dev/zero > ~/disk/filler || truncate -s -$1K ~/disk/filler
        alfred dev p && echo roomy; rm ~/disk/filler
        alfred dev p && alfred merge p --local && test "$(git show main:a.txt main:b.txt | tr -d '\n')" = AB || exit 1
        mount -o remount,ro ~/disk && alfred status && ! alfred checklist verify p || exit 1
        alfred validate p --check; test $? = 2"#;
    let mut cramped = 0;
    for free in (0..260).step_by(12) {
        let project = Project::with_agent(HONEST);
        let out = project
            .write("../script", script)
            .try_sh(&format!("unshare --map-root-user --mount bash ~/script {free}"));
        cramped += usize::from(
            !out.exits(0)
                .says("Read-only file system")
                .never_says("panicked")
                .stdout
                .contains("roomy"),
        );
    }
    assert!(cramped > 5);
}

#[test]
#[ignore = "slow"]
fn text_cannot_drive_the_terminal_or_become_a_git_option() {
    let project = Project::planned(
        "1. --amend \x1b[2J\u{9b}\u{202e} $(touch ~/owned)",
        "- run: `printf '\\033]0;x\\007\\r'; test -f a.txt`",
    );
    project.role(
        "agent",
        "printf '\\033[H\\n'; [ $ALFRED_ROLE = repair ] && touch a.txt || touch ./--force",
    );
    for args in ["plan show", "plan show --json", "dev -v", "log S1", "log C1", "merge --local"] {
        let said = project.alfred(args).exits(0).all();
        assert!(!said.contains(['\x1b', '\u{9b}', '\u{202e}', '\x07', '\r']), "{args}: {said:?}");
    }
    project.alfred("review --base=--output=owned").exits(2);
    project.sh("test ! -e ~/owned -a ! -e owned -a -e ./--force");
}

#[test]
fn colour_and_closed_pipes_behave_as_in_git() {
    let project = Project::planned(&"1. a step with a long title\n".repeat(5000), DONE);
    project.alfred("plan check").never_says("\x1b");
    project.try_sh("NO_COLOR=1 alfred plan check --color always").says("\x1b[");
    assert_eq!(
        project.try_sh("alfred plan show | head -c 1 > /dev/null; echo ${PIPESTATUS[0]}").all(),
        "141\n"
    );
}
