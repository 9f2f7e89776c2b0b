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
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    Project::new().sh(&format!(
        "actionlint '{SOURCE}'/examples/ci/github.yml '{SOURCE}'/.github/workflows/*.yml"
    ));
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
