//! The scripts of examples/ci/gitlab.yml, with the variables that GitLab documents.

use serde_json::json;

use crate::support::rest::Rest;
use crate::support::*;

/// GitLab runs a job's `before_script` and `script` in one shell.
fn job(project: &Project, name: &str, variables: &str) -> Out {
    let job = action::yaml("examples/ci/gitlab.yml")[name].take();
    let lines = ["before_script", "script"].iter().flat_map(|key| job[key].as_array().unwrap());
    let script = Vec::from_iter(lines.map(|line| line.as_str().unwrap())).join("\n");
    project.try_sh(&format!(
        "set -o pipefail; CI_API_V4_URL=http://gitlab.localhost/api/v4 CI_MERGE_REQUEST_IID=1 GITLAB_USER_LOGIN=maintainer
         CI_PROJECT_ID=1 CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_TITLE='feat: a higher fee'
         CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git merge-base main work) CI_MERGE_REQUEST_TARGET_BRANCH_SHA=$(git rev-parse main)
         CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=$(git rev-parse work) {variables}\n{script}"
    ))
}

#[test]
#[ignore = "needs curl, jq and a network namespace"]
fn a_merged_result_waits_is_accepted_by_label_and_has_one_comment() {
    isolated(|| {
        let mut project = Project::shop();
        let forge = Rest::start(&mut project);
        forge.answer("/user", json!({"id": 7}));
        project.program("apk", ":").program(
            "cargo",
            "echo cargo >> ~/calls; [ ! -e .git ] && ln -s ~/bin/alfred \"$8/bin\"",
        );
        project.sh(
            "echo >> tests/all.sh; echo >> tests/all.sh; git commit -qam room; git switch -qc work
            sed -i s/5/6/ fee.sh tests/all.sh; git commit -qam fee; git switch -q main",
        );
        project.add_tax().commit().sh("git switch -q --detach; git merge -q --no-ff -m merge work");
        let label = format!("alfred:accept:{}", &project.sh("git rev-parse work")[..12]);
        let comment = || {
            job(&project, "alfred-comment", "").exits(0);
            project.sh("rm body.json");
            forge.comment()
        };

        job(&project, "alfred", "CI_MERGE_REQUEST_LABELS=alfred:accept:0123456789ab")
            .exits(4)
            .never_says("\n  tax.sh:");
        assert!(comment().contains("**alfred: waiting.**") && comment().contains(&label));
        let labelled = format!("CI_MERGE_REQUEST_LABELS=bug,{label}");
        job(&project, "alfred", &format!("{labelled} CI_PROJECT_ID=2")).exits(4);
        job(&project, "alfred", &labelled).exits(0).says("going on from");
        assert!(comment().contains("by maintainer"));
        assert_eq!((project.calls().len(), project.sh("git status -s")), (1, String::new()));
    });
}
