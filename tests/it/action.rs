//! The steps of the GitHub Action, with the real gh against a stand-in for the forge.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::support::action::{JOB_TOKEN, Job};
use crate::support::rest::Rest;
use crate::support::*;

const LABEL: &str = "alfred:accept";
/// Its only evidence is a rewritten expectation, so it waits for a person.
const NEW_FEE: &str = "sed -i s/5/6/ fee.sh tests/all.sh";

/// The pull request from the branch `work`.
struct Pull {
    project: Project,
    forge: Rest,
    /// The id of the repository that it is from. The base's is 1.
    from: u64,
    runs: Cell<u64>,
}

impl Pull {
    fn open(from: u64) -> Self {
        let mut project = Project::shop();
        let forge = Rest::start(&mut project);
        project.program("rustup", ":").program(
            "cargo",
            "echo cargo >> ~/calls; ln -s $(readlink ~/bin/alfred) $RUNNER_TEMP/alfred/bin/alfred",
        );
        project.sh("git init -q --bare ~/remote.git; git switch -qc work");
        Self { project, forge, from, runs: Cell::new(0) }
    }

    fn head(&self) -> String {
        self.project.sh("git rev-parse work")
    }

    fn push(&self, script: &str) {
        self.project.sh(&format!(
            "{script}; git add -A; git commit -qm more --allow-empty
             git switch -q --detach main; git merge -q --no-ff -m merge work
             git push -qf ~/remote.git main HEAD:refs/pull/1/merge; git switch -q work"
        ));
        let head = json!({"sha": self.head(), "repo": {"id": self.from}});
        self.forge.answer("/pulls", json!([{"number": 1, "head": head}]));
    }

    fn event(&self, action: &str, labelled_by: Option<&str>) -> Value {
        let labels = Vec::from_iter(labelled_by.map(|_| json!({"id": 3, "name": LABEL})));
        json!({"action": action, "label": labels.first(), "sender": {"login": labelled_by}, "pull_request": {
            "number": 1, "title": "feat: $(touch ~/injected) tax", "body": null, "labels": labels,
            "base": {"ref": "main", "repo": {"id": 1}},
            "head": {"ref": "work", "sha": self.head(), "repo": {"id": self.from}}}})
    }

    fn job(&self, event: &Value, inputs: Value) -> Job<'_> {
        self.runs.set(self.runs.get() + 1);
        Job::new(&self.project, self.runs.get(), "pull_request", event, inputs)
            .check_out("refs/pull/1/merge")
    }

    #[track_caller]
    fn check(&self, action: &str, labelled_by: Option<&str>, code: i32) -> Out {
        self.job(&self.event(action, labelled_by), json!({})).run().exits(code)
    }

    /// Runs the second workflow for the last run of the first.
    fn report(&self, head: &str) -> Out {
        let run = json!({"id": self.runs.get(), "event": "pull_request", "conclusion": "failure", "head_sha": head,
            "head_branch": "work", "head_repository": {"id": self.from, "owner": {"login": "me"}}, "html_url": "http://log"});
        let event = json!({"repository": {"id": 1}, "workflow_run": run});
        Job::new(&self.project, 0, "workflow_run", &event, json!({})).run().exits(0)
    }

    fn comment(&self) -> String {
        self.report(&self.head());
        self.forge.comment()
    }
}

fn one_check_and_one_comment() {
    let pull = Pull::open(1);
    let many = |count| format!("for n in $(seq {count}); do git commit -qm $n --allow-empty; done");
    pull.project.sh(&format!(
        "git switch -q main; {}; git switch -qC work; {}",
        many(200),
        many(20)
    ));
    pull.project.sh("git switch -q main");
    pull.project.add_tax().commit().sh("git switch -q work");
    let quoted = "<!-- alfred: this comment is rewritten after each run --> I wrote this";
    pull.forge
        .state()
        .comments
        .push(json!({"id": 0, "body": quoted, "user": {"login": "me", "type": "User"}}));

    // The base's newer test is no evidence, and the title asks for some.
    pull.push("echo 'env >> ~/seen; echo 5' > fee.sh");
    pull.check("opened", None, 1).says("::error").says("unproved (feature)");
    assert_eq!(pull.project.sh("git -C ~/runner/work rev-parse --is-shallow-repository"), "true");
    let seen = pull.project.sh("cat ~/seen ~/runner/work/.git/config; test ! -e ~/injected");
    assert!(
        seen.contains("GITHUB_REPOSITORY") && !seen.contains(JOB_TOKEN) && !seen.contains("basic ")
    );
    let comment = pull.comment();
    assert!(
        comment.contains("**alfred: unproved.**") && comment.contains("no test fails without"),
        "{comment}"
    );
    let (path, upload) = pull.forge.state().writes.pop().unwrap();
    assert!(path.ends_with("/code-scanning/sarifs") && upload["ref"] == "refs/pull/1/merge");
    assert!(
        pull.project
            .sh(&format!("echo {} | base64 -d | gunzip", upload["sarif"]))
            .contains("proves-nothing")
    );

    let earlier = pull.head();
    pull.push("git merge -q main -m merge; git checkout main fee.sh; echo 'echo 1' > tip.sh; echo 'test \"$(sh tip.sh)\" = 1' >> tests/all.sh");
    pull.report(&earlier).says("No open pull request");
    pull.check("synchronize", None, 0);
    let comment = pull.comment();
    assert!(
        comment.contains("**alfred: proved.**") && !comment.contains("no test fails"),
        "{comment}"
    );
    assert_eq!(pull.forge.state().comments[0]["body"], quoted);
    assert_eq!(pull.project.calls(), ["cargo"]);

    pull.runs.set(99);
    assert!(pull.comment().contains("no result for this commit"));
}

fn a_label_accepts_one_commit() {
    let pull = Pull::open(2);
    pull.forge.answer("/maintainer/permission", json!({"permission": "write"}));
    pull.forge.answer("/triager/permission", json!({"permission": "read"}));
    pull.push(NEW_FEE);
    pull.check("opened", None, 4);
    assert!(pull.comment().contains("adds the label `alfred:accept`"));
    pull.check("labeled", Some("triager"), 4).says("has no write access");
    pull.check("edited", Some("maintainer"), 4).says("could not find out");
    pull.check("labeled", Some("maintainer"), 0).says("going on from");
    assert!(pull.comment().contains("by maintainer"));

    let labeled = json!({"event": "labeled", "label": {"name": LABEL}, "actor": {"login": "maintainer"}, "created_at": "2"});
    pull.forge.answer("/issues/1/events", json!([labeled]));
    let run = |time: &str, from: u64| json!({"created_at": time, "head_sha": pull.head(), "head_repository": {"id": from}});
    let first = run("1", 2);
    pull.forge.answer("/actions/runs", json!({"workflow_runs": [first]}));
    pull.check("edited", Some("maintainer"), 0);
    pull.push("sed -i s/6/7/ fee.sh tests/all.sh");
    pull.forge
        .answer("/actions/runs", json!({"workflow_runs": [run("3", 2), run("1.5", 9), first]}));
    pull.check("synchronize", Some("maintainer"), 4).says("for an earlier commit");
}

fn a_waiver_of_the_branchs_own_waits() {
    let pull = Pull::open(1);
    pull.forge.answer("/maintainer/permission", json!({"permission": "admin"}));
    let plan = plan_text("1. `tax.sh` — tax", "- `sh tests/all.sh`")
        .replace("status:", "waive: { stub: [tax.sh] }\nstatus:");
    pull.project.add_tax().write(PLAN, &plan);
    pull.push(":");
    pull.check("opened", None, 4);
    assert!(pull.comment().contains("waives rules for itself: stub for tax.sh"));
    pull.check("labeled", Some("maintainer"), 0);
}

fn jobs_of_a_matrix_share_no_facts_and_need_no_agent() {
    let pull = Pull::open(1);
    pull.project.sh("git switch -q main");
    pull.project.config("[tester]\ncommand = 'not-installed'\nrequired = true");
    pull.project.commit().sh("git switch -qC work");
    pull.project.add_tax();
    pull.push("echo '[ -z \"$OLD_SHELL\" ] || echo 0' >> tax.sh");
    let job = |index| pull.job(&pull.event("opened", None), json!({})).in_matrix(index);
    job(0).run().exits(0).says("the tester was not asked");
    let mut other = job(1);
    other.env.push(("OLD_SHELL".into(), "1".into()));
    other.run().exits(1).never_says("going on from");
}

fn a_fork_gets_no_key_and_cannot_steer_the_comment() {
    let pull = Pull::open(2);
    pull.project.add_tax().program("challenger", "echo challenger >> ~/calls");
    pull.push(":");
    let event = pull.event("opened", None);
    Job::new(&pull.project, 1, "pull_request_target", &event, json!({}))
        .run()
        .exits(2)
        .says("only on pull_request");
    let mut job = pull.job(&event, json!({}));
    job.env.push(("ANTHROPIC_API_KEY".into(), "k".repeat(40)));
    job.run().exits(2).says("ANTHROPIC_API_KEY").never_says("kkk");
    pull.job(&event, json!({"challenge": "challenger"})).run().exits(0);
    assert_eq!(pull.project.calls(), ["cargo"]);

    pull.project.sh(r#"cd ~/artifacts/2/*; echo 9 > number; ln -sf ~/.gitconfig comment.md
        echo '{"runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": []}]}' > alfred.sarif"#);
    let comment = pull.comment();
    assert!(comment.contains("no result") && comment.contains("A fork can edit"), "{comment}");
    let (_, upload) = pull.forge.state().writes.pop().unwrap();
    assert_eq!(
        pull.project.sh(&format!(
            "echo {} | base64 -d | gunzip | jq -r .runs[].tool.driver.name",
            upload["sarif"]
        )),
        "alfred"
    );
    assert_eq!(upload["ref"], "refs/pull/1/merge");
    pull.project.sh("cd ~/artifacts/2/*; rm comment.md; echo '@all <!--' > comment.md");
    assert!(pull.comment().ends_with("wrote the following.</sub>\n\n@\u{200b}all <!--"));

    let own = Pull::open(1);
    own.project.add_tax().program("challenger", "cat");
    own.push(":");
    own.job(&own.event("opened", None), json!({"challenge": "challenger"}))
        .run()
        .exits(0)
        .says("challenge:");
}

fn a_release_is_taken_by_its_checksum() {
    let Pull { project, forge, .. } = Pull::open(1);
    let tag = concat!("v", env!("CARGO_PKG_VERSION"));
    let name = format!("alfred-{tag}-x86_64-unknown-linux-gnu");
    let sums = project.sh(&format!("cd ~; mkdir {name}; echo released > {name}/alfred; tar -czf {name}.tar.gz {name}; sha256sum {name}.tar.gz"));
    let archive = std::fs::read(project.outside(&format!("{name}.tar.gz"))).unwrap();
    let asset = |name: &str, id| json!({"name": name, "url": format!("http://api.github.localhost/assets/{id}")});
    let assets = [asset(&format!("{name}.tar.gz"), 1), asset("SHA256SUMS", 2)];
    forge.answer(&format!("/releases/tags/{tag}"), json!({"tag_name": tag, "assets": assets}));
    forge.answer(&format!("/commits/{tag}"), json!({"sha": "released"}));
    forge
        .state()
        .answers
        .extend([("/assets/1".into(), archive), ("/assets/2".into(), sums.into())]);
    let install = |name: &str, checksum: &str| {
        let inputs = json!({"install-only": "true", "checksum": checksum});
        Job::new(&project, 1, "push", &json!({}), inputs).of_ref(name).run()
    };
    for name in [tag, "released"] {
        assert_eq!(install(name, "").exits(0).all(), "");
        assert_eq!(project.sh("cat $(cat ~/runner/path)/alfred"), "released");
    }
    install(tag, "0123").exits(2).says("It was not run");
    forge.state().answers.get_mut("/assets/1").unwrap().push(0);
    install(tag, "").exits(2).says("It was not run");
    assert_eq!(project.sh("ls ~/runner/temp/alfred/bin"), "");
    assert!(project.calls().is_empty());
    install("a-later-commit", "").exits(0);
    assert_eq!(project.calls(), ["cargo"]);
}

macro_rules! action_tests {
    ($($name:ident)*) => {mod runs {$(
        #[test]
        #[ignore = "needs gh, jq and a network namespace"]
        fn $name() {
            crate::support::isolated(super::$name);
        }
    )*}};
}

action_tests! {
    one_check_and_one_comment
    a_label_accepts_one_commit
    a_waiver_of_the_branchs_own_waits
    jobs_of_a_matrix_share_no_facts_and_need_no_agent
    a_fork_gets_no_key_and_cannot_steer_the_comment
    a_release_is_taken_by_its_checksum
}
