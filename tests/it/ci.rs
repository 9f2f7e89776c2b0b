use crate::support::*;

#[test]
fn users_text_stays_text_in_every_ci_format() {
    let mut project = Project::planned("1. x", "- `cat evil; test -f '<a>&\"'`");
    project.env = vec![
        ("GITHUB_ACTIONS".into(), "true".into()),
        ("GITHUB_STEP_SUMMARY".into(), project.outside("summary").display().to_string()),
    ];
    project
        .write("evil", "::stop-commands::x\n##[error]y\n\x1b[2J\x07]]></failure>\n<img src=x>\n")
        .write("a, b:.py", "def f(a, b, c, d, e, g): pass");
    for args in ["validate", "checklist verify", "review", "trust"] {
        let out = project
            .alfred(&format!("{args} --junit ../j.xml --sarif ../s.json"))
            .exits(1)
            .says("::error ")
            .never_says("\x1b");
        assert!(
            out.all()
                .lines()
                .all(|line| ["::error ", "::notice "].iter().any(|own| line.starts_with(own))
                    || !(line.trim().starts_with("::") || line.contains("##["))),
            "{out:?}"
        );
        assert!(alfred::internals::read_junit(&project.read("../j.xml")).unwrap().failed() > 0);
        let sarif: serde_json::Value = serde_json::from_str(&project.read("../s.json")).unwrap();
        assert_eq!(
            [&sarif["version"], &sarif["runs"][0]["results"][0]["level"]],
            ["2.1.0", "error"]
        );
    }
    project.alfred("review").says("::error file=a%2C b%3A.py,line=1,title=parameters::");
    assert!(project.read("../s.json").contains("a%2C%20b%3A.py"));
    let summary = project.read("../summary");
    assert!(
        summary.contains("### alfred trust")
            && !pulldown_cmark::Parser::new(&summary).any(|event| matches!(
                event,
                pulldown_cmark::Event::InlineHtml(_) | pulldown_cmark::Event::Html(_)
            ))
    );
}

#[test]
fn changed_finds_the_plans_of_a_pull_request_and_what_it_did_to_their_terms() {
    let project = Project::worked();
    project.sh("alfred validate && git add -A && git commit -qm work && git switch -q main && git clone -q . ~/ci");
    project
        .try_sh("cd ~/ci && alfred validate --check --changed")
        .exits(0)
        .says("nothing to validate");
    project
        .try_sh("cd ~/ci && git checkout -q origin/work && alfred validate --check --changed")
        .exits(0)
        .says("validated p");
    let weakened = project.try_sh(&format!("cd ~/ci && sed -i.old 's/-q B/-q ./' {PLAN} && rm {PLAN}.old && alfred validate --check --changed"));
    weakened.exits(1).says("conditions-altered").says("- verify: grep -q B");
    project.try_sh("git clone -q --depth 1 -b work \"file://$PWD\" ~/shallow && cd ~/shallow && alfred validate --check --changed").exits(2).says("fetch-depth: 0");
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn the_workflows_and_the_action_pass_actionlint_and_zizmor() {
    let project = Project::new();
    // With the action at hand, actionlint also checks the inputs that the examples give it.
    project.sh(&format!(
        "mkdir -p .github/workflows; cp '{SOURCE}'/action.yml .
         cp '{SOURCE}'/examples/ci/github*.yml '{SOURCE}'/.github/workflows/*.yml .github/workflows
         zizmor --offline --strict-collection .
         sed -i 's|OWNER/alfred@0*|./|' .github/workflows/*; actionlint"
    ));
}

#[test]
fn a_title_that_fixes_a_typo_asks_for_a_test_only_if_code_has_changed() {
    for (edit, kind, code) in
        [("echo more >> NOTES.md", "chore", 0), ("echo : >> fee.sh", "fix", 1)]
    {
        let project = Project::shop();
        project.write("../title", "fix: typo in README\n").sh(edit);
        assert_eq!(project.json("prove --intent ../title", code)["proof"]["kind"], kind);
    }
}

#[test]
fn accept_also_answers_the_manual_conditions_of_a_plan() {
    let project = Project::planned(STEPS, "- `test -s a.txt`\n- manual: it looks right");
    project.sh("echo A > a.txt; echo B > b.txt");
    project.alfred("validate --check").exits(4);
    project.alfred("validate --check --accept --by Reviewer").exits(0);
    project.alfred("validate --check").exits(4);
}

#[test]
fn a_waiver_that_a_branch_brings_is_named_and_waits_whatever_its_plan_says() {
    let project = Project::planned(STEPS, DONE);
    project.sh("git switch -qc work; echo A > a.txt; echo B > b.txt");
    project.edit(PLAN, "status:", "waive: { stub: [a.txt] }\nstatus:").sh("alfred validate");
    project.alfred("validate --check").exits(0);
    project.commit().sh("rm -r .git/alfred");
    for flags in ["--changed", "p"] {
        let verdict = project.json(&format!("validate --check {flags}"), 4);
        assert_eq!(verdict["proof"]["verdict"], "waiting");
        assert!(column(&verdict["findings"], "issue").contains("stub for a.txt"));
        project.sh(verdict["next"].as_str().unwrap());
    }
    project.alfred("validate --check --changed --accept --by Ada").exits(0).says("by Ada");
    project.alfred("validate --accept").exits(2).says("attest");
    project.sh("git branch -f main; echo AA > a.txt; alfred validate --check p");
}

#[test]
#[ignore = "needs pytest"]
fn the_comment_is_one_line_when_all_is_well_and_else_leads_with_what_is_wrong() {
    let project = Project::new();
    project.write("fee.py", "def fee():\n    return 5\n");
    project.write("test_fee.py", "import fee\ndef test_fee():\n    assert fee.fee() == 5\n");
    project.sh("alfred prove --comment ~/comment.md");
    assert_eq!(
        project.read("../comment.md").trim(),
        "**alfred: proved.** 1 test passes now and did not before; tests hold 1 of 1 changed function."
    );
    project.commit().edit("fee.py", "5", "'@everyone <img src=x>'");
    project.try_sh("alfred prove --comment ~/comment.md").exits(1);
    let comment = project.read("../comment.md");
    assert!(
        comment.starts_with("**alfred: refuted.** 1 thing to look at:\n\n- **high"),
        "{comment}"
    );
    let is_an_image = |event| matches!(event, pulldown_cmark::Event::InlineHtml(html) | pulldown_cmark::Event::Html(html) if html.contains("img"));
    assert!(
        comment.contains("test_fee") && !pulldown_cmark::Parser::new(&comment).any(is_an_image)
    );
}

#[test]
fn the_tenth_annotation_counts_those_that_github_would_drop() {
    let project = Project::new();
    project.sh("for n in $(seq 12); do echo 'def f(a, b, c, d, e, g): pass' > $n.py; done");
    let out = project.try_sh("GITHUB_ACTIONS=true alfred review").says("::3 more are in");
    assert_eq!(out.stdout.matches("::error ").count(), 10);
}

#[test]
#[ignore = "needs prek"]
fn the_pre_commit_example_stops_a_secret() {
    let project = Project::new();
    project.sh(&format!("cp '{SOURCE}/examples/ci/pre-commit-config.yaml' .pre-commit-config.yaml && git add -A && prek install && git commit -qm hook"));
    project
        .write("README.md", &token())
        .try_sh("git commit -am leak")
        .exits(1)
        .says("secret-token");
}
