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
