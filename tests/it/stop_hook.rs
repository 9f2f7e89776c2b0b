//! The stop hook, for work without a plan.

use serde_json::json;

use crate::hooks::{hook, prompt, shell};
use crate::support::*;

const BREAK: &str = "echo 'echo 6' > fee.sh";

/// What the agent is told, after "block: ", or else what the user is.
fn stop(project: &Project) -> String {
    let answer = hook(project, "Stop", json!({}));
    match answer["reason"].as_str() {
        Some(reason) => format!("block: {reason}"),
        None => answer["systemMessage"].as_str().unwrap_or_default().to_owned(),
    }
}

#[track_caller]
fn stop_says(project: &Project, start: &str, words: &str) -> String {
    let said = stop(project);
    assert!(said.starts_with(start) && said.contains(words), "{said}");
    said
}

fn command_in(refusal: &str) -> &str {
    refusal.lines().find_map(|line| line.strip_prefix("Run: ")).unwrap()
}

#[test]
fn a_false_done_is_refused_until_that_very_tree_has_a_verdict() {
    let project = Project::shop();
    prompt(&project, "raise the fee");
    project.sh(BREAK);
    let refusal = stop_says(&project, "block", "You have changed fee.sh");
    assert_eq!(command_in(&refusal), "alfred prove --quick");
    project.alfred("prove --quick").exits(1);
    stop_says(&project, "block", "test-broken");
    assert_eq!(stop_says(&project, "alfred: the agent has stopped", "refuted").lines().count(), 1);

    prompt(&project, "add a tax instead");
    project.sh("git checkout -q fee.sh");
    project.add_tax().alfred("prove --quick").exits(0);
    project.sh("echo '# later' >> tax.sh");
    stop_says(&project, "block", "no verdict");
    project.sh("alfred prove --quick; git add -A; git commit -qm tax; alfred prove");
    assert_eq!(stop(&project), "");
}

#[test]
fn only_code_that_the_turn_wrote_counts() {
    for (before, during, blocks) in [
        (BREAK, ":", false),
        (BREAK, "git commit -qam fee", false),
        (BREAK, "git stash -q; git stash pop -q; echo more >> README.md", false),
        (BREAK, "git stash -q", false),
        ("git rm -q fee.sh", "echo more > NOTES.md", false),
        (":", "mkdir .claude; echo {} > .claude/settings.local.json", false),
        (
            "git switch -qc old; echo > x.sh; git add .; GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm x; git switch -q main",
            "git merge -q old",
            false,
        ),
        (BREAK, "echo 'echo 7' > fee.sh", true),
        (":", "git mv fee.sh price.sh", true),
        (":", "chmod +x fee.sh", true),
        (":", "echo > new.sh; touch -t 202001010000 new.sh", true),
        (":", "echo > fee.sh; printf '[hooks]\\nstop = \"off\"' >> alfred.toml", true),
        ("printf '[hooks]\\nstop = \"off\"' >> alfred.toml", BREAK, false),
    ] {
        let project = Project::shop();
        hook(&project, "SessionStart", json!({}));
        project.sh(before);
        prompt(&project, "go");
        project.sh(during);
        hook(&project, "SessionStart", json!({"source": "compact"}));
        let said = stop(&project);
        assert!(
            if blocks { said.starts_with("block") } else { said.is_empty() },
            "{during}: {said}"
        );
    }
}

#[test]
fn a_resolved_conflict_is_the_turns_work_and_a_pull_is_not() {
    let theirs = |edit: &str| {
        format!(
            "git clone -q . ~/up; git remote add up ~/up; (cd ~/up; {edit}; git add -A
             GIT_COMMITTER_EMAIL=forge@example.com git commit -qm theirs)"
        )
    };
    let ours = "sed -i '1i # ours' fee.sh; git commit -qam ours";
    let pull = "git pull -q --no-rebase --no-edit up main";
    for (edit, during, blocks) in [
        ("echo > x.sh", pull.to_owned(), false),
        ("echo '# theirs' >> fee.sh", pull.to_owned(), false),
        ("sed -i '1i # theirs' fee.sh", format!("! {pull}; {BREAK}; git commit -qam merge"), true),
        ("echo > x.sh", format!("{BREAK}; git commit -qam fee; git push -q up HEAD:work"), true),
    ] {
        let project = Project::shop();
        project.sh(&format!(
            "printf '\\n\\n\\n' >> fee.sh; export GIT_COMMITTER_DATE=2020-01-01T00:00; git commit -qam room
             (unset GIT_COMMITTER_DATE; {}); {ours}",
            theirs(edit)
        ));
        prompt(&project, "go");
        project.sh(&during);
        let said = stop(&project);
        assert!(
            if blocks { said.contains("changed fee.sh,") } else { said.is_empty() },
            "{during}: {said}"
        );
    }
}

#[test]
fn the_user_hears_of_work_that_was_left_on_another_branch() {
    for (work, told) in [
        (BREAK, "alfred: the agent's work on side has no proof"),
        ("echo 'echo 6' > fee.sh; ! alfred prove", "alfred: the agent's work on side is refuted"),
        (
            "echo 'echo 1' > tip.sh; echo 'test \"$(sh tip.sh)\" = 1' >> tests/all.sh; alfred prove",
            "",
        ),
        ("echo more >> NOTES.md", ""),
    ] {
        let project = Project::shop();
        prompt(&project, "go");
        project.sh(&format!(
            "git switch -qc side; {work}; git add -A; git commit -qm x; git switch -q main"
        ));
        assert_eq!(stop(&project), told, "{work}");
    }
}

#[test]
fn a_document_counts_where_a_program_or_a_test_reads_it() {
    for (document, blocks) in [
        ("prompts/greet.md", true),
        ("tests/expected.md", true),
        ("docs/guide.md", false),
        ("README.md", false),
    ] {
        let project = Project::shop();
        project.write("app.py", "# See guide.md\nopen('prompts/greet.md'), open('README.md')\n");
        project.write("tests/more.sh", "cat \"tests/expected.md\"\n");
        project.write("mkdocs.yml", "nav: ['guide.md']\n").write(document, "old\n").commit();
        prompt(&project, "go");
        let said = stop(project.write(document, "new\n"));
        assert!(
            if blocks { said.contains(document) } else { said.is_empty() },
            "{document}: {said}"
        );
    }
}

#[test]
fn a_break_that_was_committed_to_main_is_not_the_next_turns_old_code() {
    let project = Project::shop();
    let prove = || project.try_sh(command_in(&stop_says(&project, "block", "no verdict")));
    prompt(&project, "raise the fee");
    project.sh(&format!("{BREAK}; git commit -qam fee"));
    prove().exits(1);
    stop_says(&project, "block", "refuted");
    stop_says(&project, "alfred: the agent has stopped", "refuted");
    prompt(&project, "why?");
    assert_eq!(stop(&project), "");

    prompt(&project, "mend that, and add a tax");
    project.add_tax();
    prove().exits(1).says("test-broken");
    project.sh("echo 'echo 5' > fee.sh");
    prove().exits(0);
    assert_eq!(stop(&project), "");
    project.commit().sh("sleep 1");
    prompt(&project, "go on");
    project.sh("echo > more.sh");
    assert_eq!(command_in(&stop(&project)), "alfred prove --quick");
}

#[test]
fn the_user_hears_that_a_first_commit_has_no_proof() {
    let project = Project::shop();
    let first_commit = "git update-ref -d HEAD; git commit -qam first";
    prompt(&project, "go");
    project.sh(&format!("{BREAK}; {first_commit}"));
    stop_says(&project, "alfred: ", "a first commit has no old code");
    prompt(&project, "go");
    project.sh(&format!("{first_commit}; echo 'echo 7' > fee.sh"));
    assert_eq!(command_in(&stop(&project)), "alfred prove --quick");
}

#[test]
fn undoing_a_branchs_work_has_nothing_to_prove() {
    let project = Project::shop();
    project.sh(&format!("git switch -qc work; {BREAK}; git commit -qam fee"));
    prompt(&project, "undo that");
    project.sh("git revert --no-edit HEAD");
    project.sh(command_in(&stop_says(&project, "block", "fee.sh")));
    assert_eq!(stop(&project), "");
}

#[test]
fn a_proof_that_misses_the_turns_work_or_the_projects_tests_does_not_count() {
    let project = Project::shop();
    prompt(&project, "go");
    project.sh(&format!("{BREAK}; git commit -qam fee; echo > other.sh; ! alfred prove"));
    project.sh("alfred prove --base HEAD^ --verify 'test -s fee.sh'");
    let refusal = stop_says(&project, "block", "--base");
    project.try_sh(command_in(&refusal)).exits(1);
    stop_says(&project, "block", "refuted");
}

#[test]
fn what_the_agent_cannot_mend_lets_it_go_and_the_user_is_told() {
    for (work, told) in [
        ("sed -i s/5/6/ fee.sh tests/all.sh; ! alfred prove --quick", "waits for your word"),
        ("echo 'echo $((2 + 3))' > fee.sh; alfred prove --quick", "unproved"),
        ("echo > x.sh; git branch -m trunk; ! alfred prove --quick", "no branch called main"),
        ("echo 'sleep 9' >> fee.sh; ! alfred prove --budget 200ms", "has no proof"),
    ] {
        let project = Project::shop();
        prompt(&project, "go");
        project.sh(work);
        assert_eq!(stop_says(&project, "alfred: ", told).lines().count(), 1);
    }
    let project = Project::new();
    prompt(&project, "go");
    stop_says(project.write("a.sh", ""), "alfred: ", "no tests were found");
    project.alfred("install").exits(0).says("no tests were found");
}

#[test]
fn auto_is_not_escaped_by_writing_no_plan() {
    let project = Project::shop();
    prompt(&project, "AUTO: add a tax");
    project.sh("echo 'echo 2' > tax.sh");
    stop_says(&project, "block", "no verdict");
    project.sh("alfred prove --quick");
    stop_says(&project, "block", "alfred plan new");
}

#[test]
fn work_beside_an_open_plan_is_judged_without_it_and_a_merge_needs_no_second_proof() {
    let project = Project::shop();
    project.write(PLAN, &plan_text(STEPS, DONE)).commit().sh("alfred checklist init");
    prompt(&project, "add a tax");
    project.add_tax().sh(command_in(&stop_says(&project, "block", "--verify")));
    shell(&project, "PostToolUse", "alfred prove --quick");
    assert_eq!(stop(&project), "");

    let project = Project::shop();
    project.sh(
        "git branch work; echo > other.sh; git add .; git commit -qm other; git switch -q work",
    );
    prompt(&project, "add a tax, and merge it");
    project.add_tax().sh("alfred merge --local -m tax; git switch -q main");
    assert_eq!(stop(&project), "");
}

#[test]
fn an_agent_cannot_give_the_users_word() {
    let project = Project::shop();
    for (command, decision) in [
        ("alfred prove --accept", "ask"),
        ("cd . && alfred merge --local --accept", "ask"),
        ("timeout 60 alfred try a.py --network", "ask"),
        ("git config alfred.network true", "ask"),
        ("echo {} > ~/x; echo alfred prove --accept", ""),
        ("git config alfred.network", ""),
        ("alfred prove --quick", ""),
    ] {
        let answer = shell(&project, "PreToolUse", command);
        let given = answer["hookSpecificOutput"]["permissionDecision"].as_str();
        assert_eq!(given.unwrap_or_default(), decision, "{command}");
    }
    for command in ["prove --accept", "prove --network", "try tests/all.sh --network"] {
        project
            .try_sh(&format!("ALFRED_AGENT=1 alfred {command}"))
            .exits(4)
            .says("a person's word");
    }
}
