use crate::support::*;

const LEDGER: &str = ".git/kit/ledger.md";
const HEADER: &str =
    "| id | category | pattern | frequency | last_seen | severity |\n|---|---|---|---|---|---|\n";

#[test]
fn repeats_meet_and_the_digest_ranks_them() {
    let project = Project::new();
    assert_eq!(project.sh("alfred ledger upsert lint low Other; alfred ledger upsert test low 'A|b  c'; alfred ledger upsert test high a/B C"), "added\nadded\nincremented");
    assert_eq!(project.sh("alfred ledger digest 1"), "- [test/high] A/b c (×2)");
    project.json("ledger remove f-001", 0);
    assert_eq!(column(&project.json("ledger list", 0)["entries"], "id"), "F-002");
    project.alfred("ledger upsert style low x").exits(2);
    project
        .alfred("ledger upsert lint low avoid --force --json")
        .exits(0)
        .says("\"pattern\":\"avoid --force\"");
}

#[test]
fn twenty_upserts_at_once_lose_nothing() {
    let project = Project::new();
    let children: Vec<_> = (0..20).map(|_| project.spawn("ledger upsert test low same")).collect();
    children.into_iter().for_each(|child| _ = Out::of(child).exits(0));
    assert_eq!(column(&project.json("ledger list", 0)["entries"], "frequency"), "20");
}

#[test]
fn old_entries_fade_so_that_new_lessons_stay() {
    let project = Project::new();
    let rows: String = (1..=50)
        .map(|n| format!("| F-{n:03} | lint | old {n} | 9 | 2020-01-01 | low |\n"))
        .collect();
    project
        .write(LEDGER, &format!("# Mine\n\n{HEADER}{rows}\nA footnote.\n"))
        .sh("alfred ledger upsert test low first; alfred ledger upsert test low second");
    let text = project.read(LEDGER);
    assert!(
        text.starts_with("# Mine")
            && text.ends_with("A footnote.\n")
            && text.contains("first")
            && text.contains("second")
    );
    assert_eq!(text.matches("| F-").count(), 50);
}

#[test]
fn an_unreadable_ledger_is_never_overwritten_and_a_symlink_stays() {
    let project = Project::new();
    for text in [
        "just words\n".to_owned(),
        format!("{HEADER}| F-001 | lint | x | many | 2020-01-01 | low |\n"),
    ] {
        project.write(LEDGER, &text).alfred("ledger upsert test low x").exits(2).says("ledger.md:");
        assert_eq!(project.read(LEDGER), text);
    }
    project.sh(&format!("ln -sf ~/shared.md {LEDGER} && alfred ledger upsert test low x && test -L {LEDGER} && grep -q F-001 ~/shared.md"));
}

#[test]
fn validation_teaches_once_a_plan_and_a_committed_ledger_stales_nothing() {
    let project = Project::planned(STEPS, DONE);
    project
        .config("[ledger]\npath = \"LESSONS.md\"")
        .sh("echo A > a.txt; echo B > b.txt; echo '# TODO later' | tee x.py > y.py");
    project.sh("alfred validate && alfred validate && alfred merge --local");
    let entries = project.json("ledger list", 0)["entries"].take();
    assert_eq!(
        (column(&entries, "pattern"), column(&entries, "frequency")),
        ("TODOs and stubs are left in finished work".into(), "1".into())
    );
    assert_eq!(project.sh("git status --short"), "");
}
