use serde_json::Value;

use crate::support::*;

fn imported(project: &Project, name: &str, flags: &str) -> Value {
    project.json(&format!("plan import '{SOURCE}/tests/fixtures/import/{name}' {flags}"), 0)
}

#[test]
fn each_format_is_detected_and_gives_its_steps_checks_and_order() {
    let cases = [
        (
            "superpowers.md",
            "pytest tests/test_dim.py null",
            r#"[] ["S1"]"#,
            "pytest tests/test_dim.py",
        ),
        ("ralphex.md", "just lint null", r#"[] ["S1"]"#, "go test ./..."),
        (
            "spec-kit.md",
            "null null null null npm test",
            r#"[] ["S1"] ["S1"] ["S1","S3"] ["S2","S3","S4"]"#,
            "npm test",
        ),
        ("openspec.md", "null null go vet ./...", r#"[] ["S1"] ["S2"]"#, "go vet ./..."),
        ("kiro.md", "null null null", r#"[] [] ["S1","S2"]"#, ""),
        (
            "ralph.json",
            "just test test -f switch.py",
            r#"[] ["S1"]"#,
            "just test test -f switch.py",
        ),
    ];
    let project = Project::new();
    for (name, verifies, order, conditions) in cases {
        let result = imported(&project, name, "--dry-run");
        let (steps, status) = (
            &result["plan"]["steps"],
            if conditions.is_empty() { "planning" } else { "in-progress" },
        );
        assert_eq!(
            [
                column(steps, "verify"),
                column(steps, "after"),
                column(&result["plan"]["conditions"], "command")
            ],
            [verifies, order, conditions],
            "{name}"
        );
        assert_eq!(
            [&result["format"], &result["plan"]["status"]],
            [name.split('.').next().unwrap(), status]
        );
        let saved = format!(
            "\u{feff}{}",
            project.read(&format!("{SOURCE}/tests/fixtures/import/{name}")).replace('\n', "\r\n")
        );
        assert_eq!(
            project.write("../saved", &saved).json("plan import ../saved --dry-run", 0)["plan"]["steps"],
            *steps,
            "{name}"
        );
    }
    assert_eq!(project.sh("git status -s"), "");
}

#[test]
fn what_is_meant_to_fail_or_is_no_check_is_never_imported() {
    let expectations = ["ImportError: no x", "3 tests fail", "does not compile yet", "exit code 2"];
    let runs: String = expectations
        .iter()
        .map(|expected| format!("Run: `pytest x`\n\nExpected: {expected}\n\n"))
        .collect();
    let tasks = "- [ ] T001 Run `pytest b` (should be red)\n- [ ] T002 Run `terraform apply` (depends on T003)\n- [ ] T003 Run `npm test` in `web/`";
    let project = Project::new();
    let import =
        |text: &str| project.write("../plan", text).json("plan import ../plan --dry-run", 0);
    assert_eq!(
        column(&import(&format!("### Task 1: x\n\n{runs}"))["plan"]["steps"], "verify"),
        "null"
    );
    assert_eq!(column(&import(tasks)["plan"]["steps"], "verify"), "null null cd web/ && npm test");
    assert_eq!(column(&import("- [x] 1 a\n \u{a0} - [ ] 2 b\n")["plan"]["steps"], "title"), "a b");
    assert!(import(tasks)["left_out"].to_string().contains("later T003"));
}

#[test]
fn details_and_files_are_kept_and_the_rest_is_reported() {
    let project = Project::new();
    let result = imported(&project, "superpowers.md", "");
    assert_eq!(
        column(&result["plan"]["steps"], "files"),
        r#"["lamp/dim.py","tests/test_dim.py"] []"#
    );
    let text = project.read(result["plan"]["path"].as_str().unwrap());
    assert!(text.contains("A lamp that dims.") && text.contains("Try it again"));
    assert!(
        [
            "test_half`: it is expected to fail",
            "test_off",
            "git housekeeping",
            "no output",
            "1 tick"
        ]
        .iter()
        .all(|part| result["left_out"].to_string().contains(part)),
        "{result}"
    );
    assert_eq!(
        imported(&project, "kiro.md", "--done 'make test'")["plan"]["status"],
        "in-progress"
    );
    assert_eq!(
        imported(&project, "kiro.md", "--from openspec")["plan"]["steps"].as_array().unwrap().len(),
        4
    );
    project.alfred("plan import README.md").exits(2).says("--from");
}

#[test]
fn plans_in_prose_give_their_own_steps_files_and_commands() {
    let both = "Add a level Wire the knob";
    let cases = [
        (
            "claude.md",
            "Add a level (`lamp/dim.py`) Wire the knob",
            "lamp/dim.py",
            "pytest tests/test_dim.py null",
        ),
        (
            "cursor.md",
            "Phase 1: add a level to lamp/dim.py Wire the knob, then run `npm test`",
            "lamp/dim.py",
            "npm test",
        ),
        (
            "execplan.md",
            "Milestone 1 adds a level. It lives in `lamp/dim.py`. Milestone 2 wires the knob. Edit `lamp/knob.py`.",
            "lamp/dim.py",
            "npm test",
        ),
        ("gsd.md", both, "lamp/dim.py", "cd lamp && pytest -q make test null"),
        ("task-master.json", both, "null", "go test ./..."),
        ("bmad.md", "Add a level (AC: 1) Wire the knob", "lamp/dim.py", "npm test"),
        ("phases.md", both, "lamp/dim.py", "make test make lint null"),
        ("issue.md", "Dim the lamp", "null", "cargo test"),
    ];
    let project = Project::new();
    for (name, titles, first_file, conditions) in cases {
        let result = imported(&project, name, "--dry-run");
        let plan = &result["plan"];
        assert_eq!(result["format"], name.split('.').next().unwrap());
        assert_eq!(column(&plan["steps"], "title"), titles);
        assert_eq!(plan["steps"][0]["files"][0].as_str().unwrap_or("null"), first_file, "{name}");
        assert_eq!(column(&plan["conditions"], "command"), conditions, "{name}");
        assert_eq!(plan["status"], "in-progress", "{name}");

        let text = project.read(&format!("{SOURCE}/tests/fixtures/import/{name}"));
        project.write("../saved", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let saved = project.json("plan import ../saved --dry-run", 0);
        assert_eq!(saved["plan"]["steps"], plan["steps"], "{name}");
    }
}

#[test]
fn what_would_be_lost_is_said() {
    let project = Project::new();
    for (name, lost) in [
        ("cursor.md", "the cancelled task 'Paint it'"),
        ("execplan.md", "the section 'Progress'"),
        ("execplan.md", "`npm install`: set-up"),
        ("task-master.json", "the tag 'later'"),
        ("task-master.json", "task 2 depends on 9, which is no task"),
    ] {
        let left_out = imported(&project, name, "--dry-run")["left_out"].to_string();
        assert!(left_out.contains(lost), "{name}: {left_out}");
    }
}

#[test]
fn an_issue_comes_from_standard_input_and_its_criteria_are_requirements() {
    let project = Project::new();
    let issue = project.read(&format!("{SOURCE}/tests/fixtures/import/issue.md"));
    project.feed("plan import -", &issue).exits(0).says("the whole work is one");
    let plan = &project.json("plan show", 0);
    assert_eq!(column(&plan["requirements"], "text"), "The lamp is half as bright at 50");
    project.feed("plan import -", "").exits(2).says("standard input holds no tasks");
}

#[test]
fn a_list_with_no_tools_marks_is_called_a_guess() {
    let project = Project::new();
    project.write("../todo.md", "# Lamp\n\n- [ ] Add a level\n- [ ] Wire the knob\n");
    project.alfred("plan import ../todo.md --dry-run").exits(0).says("its steps are a guess");
    assert_eq!(project.json("plan import ../todo.md --dry-run", 0)["format"], "outline");
}

#[test]
fn a_flat_file_among_the_plans_is_pointed_out_until_it_is_imported() {
    let project = Project::new();
    let text = plan_text("1. Add a level\n   - verify: `test -f dim.py`", "- `test -f dim.py`");
    project.write("docs/plans/lamp.md", &text);
    project.alfred("status").says("alfred plan import docs/plans/lamp.md");
    let result = project.json("plan import docs/plans/lamp.md", 0);
    assert_eq!(result["plan"]["path"], "docs/plans/lamp/plan.md");
    assert_eq!(column(&result["plan"]["steps"], "verify"), "test -f dim.py");
    project.alfred("status").never_says("plan import");
}

#[test]
fn an_agent_converts_only_what_no_reader_knows_and_its_own_commands_are_named() {
    let project = Project::new();
    project
        .write("../notes.txt", "Two files, please.\nCheck with grep -q A a.txt\n")
        .write("../converted", &plan_text(STEPS, "- `grep -q A a.txt`\n- `make own`"))
        .role("agent", "cat ~/converted");
    project.alfred("plan import ../notes.txt").exits(2).says("--agent");
    project.alfred("plan import ../notes.txt --agent agent").exits(0).says("`make own`");
    assert!(project.read("../prompt-plan-1").contains("Check with grep -q A a.txt"));
    assert_eq!(project.json("plan show", 0)["plan"]["status"], "planning");

    assert_eq!(imported(&project, "gsd.md", "--agent agent")["format"], "gsd");
    assert_eq!(project.calls().len(), 1);
}
