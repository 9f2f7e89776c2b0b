use crate::support::*;

fn free_steps(files: &[&str]) -> String {
    (1..)
        .zip(files)
        .map(|(n, file)| format!("{n}. step {n}\n   - files: {file}\n   - after: none\n"))
        .collect()
}

#[test]
fn a_step_starts_the_moment_it_is_free() {
    let project = Project::planned(
        &(free_steps(&["`S1.txt`", "`S2.txt`"]) + "3. `S3.txt` — last\n   - after: 2"),
        "- `test -f S1.txt`",
    );
    // S1 ends only once S3 has run, so waves would never finish.
    project.role("agent", "touch $ALFRED_STEP.txt ~/$ALFRED_STEP; pwd >> ~/dirs; [ $ALFRED_STEP != S1 ] || until [ -e ~/S3 ]; do sleep 0.05; done");
    project.alfred("dev --jobs 2 --max-time 60s").exits(0);
    assert_eq!(
        project.sh("sort -u ~/dirs | wc -l; git rev-list --count --no-merges main.."),
        "2\n3"
    );
}

#[test]
fn dry_run_says_what_runs_together_and_why_the_rest_does_not() {
    let project = Project::planned(
        &free_steps(&["`src/a.rs`", "`src/b.rs`", "`src/*.rs`", "`Cargo.lock`", "none"]),
        DONE,
    );
    project.config("[dev]\nshared = [\"*.lock\"]");
    let preview = project.json("dev --dry-run --jobs 4 --agent claude", 0);
    assert_eq!(column(&preview["plans"][0]["steps"], "round"), "1 1 2 3 4");
    project
        .alfred("dev --dry-run --jobs 4 --agent claude")
        .says("overlaps with S1")
        .says("shared Cargo.lock")
        .says("names no files")
        .says("claude -p --output-format");
    assert!(!project.root.join(".git/alfred").exists());
    let files: Vec<String> = (0..10).map(|n| format!("`f{n}.rs`")).collect();
    Project::planned(&free_steps(&files.iter().map(String::as_str).collect::<Vec<_>>()), DONE)
        .alfred("dev --dry-run")
        .says("--jobs 10");
}

const AFTER_S1: &str =
    "[ $ALFRED_STEP != S2 ] || until git cat-file -e alfred/p:S1.txt; do sleep 0.05; done";

#[test]
fn a_workers_green_is_checked_again_on_the_integrated_tree() {
    let project = Project::planned(
        &(free_steps(&["`S1.txt`", "`S2.txt`"])
            + "   - verify: `test ! -e S1.txt || grep -q 2 S2.txt`"),
        "- `test -f S2.txt`",
    );
    project
        .role("agent", &format!("echo $ALFRED_ATTEMPT > $ALFRED_STEP.txt; {AFTER_S1}"))
        .alfred("dev --jobs 2")
        .exits(0)
        .says("passed alone");
    assert_eq!(project.read("S2.txt"), "2\n");
}

#[test]
#[ignore = "slow"]
fn a_conflict_is_redone_once_and_then_goes_to_a_person() {
    let project = Project::planned(&free_steps(&["`S1.txt`", "`S2.txt`"]), "- `test -f S2.txt`");
    project
        .role(
            "agent",
            &format!("touch $ALFRED_STEP.txt; echo $ALFRED_STEP >> README.md; {AFTER_S1}"),
        )
        .alfred("dev --jobs 2")
        .exits(0)
        .says("done again");
    assert_eq!(project.read("README.md"), "A project.\nS1\nS2\n");

    let project = Project::planned("1. `S1.txt` — one", "- `test -f S1.txt`");
    let meanwhile = "cd ~/'the repo' && echo user $ALFRED_ATTEMPT > README.md && env -u GIT_COMMITTER_NAME git commit -qm user README.md";
    project
        .role("agent", &format!("touch S1.txt; echo agent > README.md; {meanwhile}"))
        .alfred("dev")
        .exits(4)
        .says("split wrongly")
        .says("README.md");
    project.alfred("dev --resolve theirs").exits(0);
    assert_eq!((project.read("README.md"), project.calls().len()), ("agent\n".into(), 2));
}
