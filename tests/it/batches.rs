use crate::support::*;

const WRITES: &str = "echo $ALFRED_STEP >> $ALFRED_PLAN.txt";

/// Each plan's name, more front matter, and more conditions.
fn batch(plans: &[(&str, &str, &str)], agent: &str) -> Project {
    let project = Project::new();
    for (name, keys, done) in plans {
        let steps = format!(
            "1. `{name}.txt` — first\n2. `{name}.txt` — second\n   - verify: `grep -q S2 {name}.txt`"
        );
        let text = plan_text(&steps, &format!("- `test -f {name}.txt`\n{done}"))
            .replace("status:", &format!("{keys}\nstatus:"));
        project.write(&format!("docs/plans/{name}/plan.md"), &text);
    }
    project.commit().role("agent", agent);
    project
}

#[test]
#[ignore = "slow"]
fn plans_run_in_order_on_one_branch_and_merge_proves_them_all() {
    let project = batch(
        &[
            ("a", "depends_on: [b]", "- `test -f b.txt`"),
            ("b", "", ""),
            ("c", "", "- Someone looked."),
        ],
        WRITES,
    );
    let run = project.role("reviewer", ACCEPT).json("dev --all", 4);
    assert_eq!(
        (column(&run["plans"], "plan"), column(&run["plans"], "outcome")),
        ("b a c".into(), "validated validated waiting".into())
    );
    assert_eq!(
        (
            rules(&run["findings"]),
            project.calls().iter().filter(|call| call.starts_with("spec")).count()
        ),
        (String::new(), 3)
    );
    project.alfred("status").says("attest c C2");
    project.alfred("merge a --local").exits(1).says("c has no validation");
    project.sh("alfred checklist attest c C2 --note yes && alfred validate c");
    assert_eq!(project.json("merge --local", 0)["plans"], serde_json::json!(["b", "a", "c"]));
}

#[test]
#[ignore = "slow"]
fn a_failed_plan_is_set_aside_with_its_dependents_and_can_be_taken_up_again() {
    let project = batch(
        &[("a", "", ""), ("b", "", ""), ("c", "depends_on: b", ""), ("d", "", "")],
        &format!("[ $ALFRED_PLAN$ALFRED_STEP = bS2 ] || {WRITES}"),
    );
    assert_eq!(
        column(&project.json("dev --all", 1)["plans"], "outcome"),
        "validated set_aside set_aside validated"
    );
    assert_eq!(project.sh("ls *.txt; git show alfred/aside/b:b.txt"), "a.txt\nd.txt\nS1");
    project.alfred("merge --keep").exits(0);
    project.alfred("status").says("set aside on alfred/aside/b: S2 failed");
    project.sh("git switch -q alfred/aside/b && touch fixed && git add fixed && git commit -qm fixed && git switch -q -");
    project.role("agent", WRITES).alfred("dev --all").exits(0).says("4 plans");
    assert_eq!(
        project.sh(
            "alfred -q merge --local; git show main:b.txt main:c.txt main:fixed; git branch --list '*aside*'"
        ),
        "S1\nS2\nS1\nS2"
    );
}

#[test]
fn a_plan_that_breaks_an_earlier_one_is_the_one_that_fails() {
    let project = batch(&[("a", "", "- `test ! -f b.txt`"), ("b", "", "")], WRITES);
    assert_eq!(column(&project.json("dev a b", 1)["plans"], "outcome"), "validated set_aside");
    project.alfred("merge --local").exits(0);
}

#[test]
fn a_question_stops_the_batch_and_a_cycle_is_an_error() {
    let project = batch(&[("a", "", ""), ("b", "", "")], "echo 'ALFRED-QUESTION: may I?'");
    assert_eq!(column(&project.json("dev --all", 4)["plans"], "outcome"), "waiting not_started");
    let project = batch(&[("a", "depends_on: [b]", ""), ("b", "depends_on: [a]", "")], WRITES);
    project.alfred("dev --all").exits(2).says("a → b → a");
    project.alfred("dev a").exits(2).says("alfred dev b a");
}
