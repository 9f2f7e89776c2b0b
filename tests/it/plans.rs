use serde_json::{Value, json};

use crate::support::*;

fn shown(text: &str) -> Value {
    Project::new().write(PLAN, text).json("plan show p", 0)["plan"].take()
}

#[test]
fn new_plans_read_back_as_typed_and_never_clash() {
    let project = Project::new();
    let new = r#"plan new 'fix: "쿠폰" #1' --lang ko --size small --step '`a b/c.py` — x' --done 'Make `it`' --done 'manual: look'"#;
    let (first, second) = (project.json(new, 0), project.json(new, 0));
    assert_eq!(second["plan"]["name"], format!("{}-2", first["plan"]["name"].as_str().unwrap()));
    assert_eq!(
        (&first["plan"]["title"], &first["plan"]["steps"][0]["files"]),
        (&json!("fix: \"쿠폰\" #1"), &json!(["a b/c.py"]))
    );
    assert_eq!(column(&first["plan"]["conditions"], "command"), "Make `it` null");
    assert!(project.read(first["plan"]["path"].as_str().unwrap()).contains("## 완료 조건"));
    assert_eq!(column(&project.json("plan list", 0)["plans"], "status"), "planning planning");
    project.alfred(&format!("plan new '{}'", "seven77 ".repeat(9))).says("-seven77/plan.md");
    project.alfred("plan show 쿠폰").exits(2).says("several plans");
}

#[test]
fn commands_are_told_from_mentions() {
    let commands = [
        "`cargo test`",
        "`cargo test` (병합 뒤, exit 0)",
        "`cargo test` rc 0",
        "`cargo test` → rc 0. 새 테스트 포함",
        "`cargo test` → 12 pass / 0 fail",
        "`cargo test` → rc0; 잘못된 입력은 rc1",
        "Old toolchain: `cargo test`",
        "[ ] `cargo test` 가 통과",
        "[x] **`cargo test`** passes.",
        "`cargo test` must exit 0",
        "`$ cargo test` exits with code 0",
        "run: `cargo test` on Tuesdays",
    ];
    let mentions = [
        "두 버전에서 `tool run <dir> …` 를 비교",
        "설정을 깨뜨리면 `ci/check.sh` 는 rc 1",
        "`git diff \"$START\"` 빈 출력",
        "`tests/api` 전체 통과",
        "`GET /health` 가 200",
        "`cargo run --bin ui` 로 창이 뜬다",
        "Never: `git push --force`",
        "`make deploy` is run by the operator and must exit 0",
        "manual: `cargo test`",
        "`total == 3`",
        "`README.md`",
        "`make deploy` passes on staging",
        "`cargo test` does not pass",
    ];
    let list: String = commands.iter().chain(&mentions).map(|line| format!("- {line}\n")).collect();
    let conditions = shown(&plan_text(STEPS, &list))["conditions"].take();
    let expected =
        [vec!["cargo test"; commands.len()], vec!["null"; mentions.len()]].concat().join(" ");
    assert_eq!(column(&conditions, "command"), expected);
}

#[test]
fn tables_fences_and_exit_codes() {
    let done = "All of these:\n\n- `pytest`, `make` 이 각각 rc 0\n- `grep -rn TODO src` 가 0건\n- `./x bad` (exit 2)\n- Never run:\n  - `rm -r data`\n\n\
        | what | how |\n|---|---|\n| lint | `ruff check` → rc0 |\n| by hand | `make demo` |\n\n```sh\ncd api\npytest\n```\n\n### More\n\n```python\nx = 1\n```";
    let conditions = shown(&plan_text(STEPS, done))["conditions"].take();
    assert_eq!(
        column(&conditions, "command"),
        "pytest make grep -rn TODO src ./x bad null null ruff check null cd api\npytest null"
    );
    assert_eq!(column(&conditions, "expected_exit"), "0 0 1 2 null null 0 null 0 null");
}

#[test]
fn steps_with_files_order_and_details() {
    let steps = "Lead words.\n\n1. `a.py` — one\n   wrapped\n   - 1a. detail\n2. `Cart.total` two\n  - 바꿀 파일: `b.py`(신규, `x.py`), `t/*.py`\n  - after: none\n\n\
        **Batch 2**\n\n3. (선행: 1) three\n   - verify:\n     ```sh\n     make\n     ```\n4. manual: sign\n\n```\n5. an example\n```";
    let steps = shown(&plan_text(steps, DONE))["steps"].take();
    assert_eq!(column(&steps, "files"), r#"["a.py"] ["b.py","t/*.py"] [] []"#);
    assert_eq!(column(&steps, "after"), r#"[] [] ["S1"] ["S3"]"#);
    assert_eq!(
        (column(&steps, "verify"), column(&steps, "manual")),
        ("null null make null".into(), "false false false true".into())
    );
}

#[test]
fn a_plan_as_people_save_it_reads_the_same_and_keeps_every_other_byte() {
    let clean = plan_text(STEPS, DONE)
        .replace("status: in-progress", "status: \"planning\"  # mine\nowner: me");
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace("- ", "+ ").replace(". `", ") `"),
        clean.replace("- `test", "• `test"),
        clean.replace("## Done when", "## 3. **DONE WHEN** ✅"),
        clean.replace("## Done", "##Done"),
        clean.replace("verify:", "Verify :"),
        clean.replace("- `test", "-\u{a0}`test"),
        clean.trim_end().to_owned(),
    ];
    let reference = shown(&clean);
    for variant in variants {
        let project = Project::new();
        assert_eq!(
            project.write(PLAN, &variant).json("plan show", 0)["plan"],
            reference,
            "{variant:?}"
        );
        project.alfred("plan ready").exits(0);
        assert_eq!(project.read(PLAN), variant.replace("\"planning\"", "\"in-progress\""));
    }
}

#[test]
fn check_names_each_problem_with_its_line() {
    let project = Project::planned(
        "1. a\n   - after: 2\n2. b\n3. c\n   - after: 9\n   - verify: `if x`",
        "- `echo ok`\n- `alfred validate p`",
    );
    let findings = project.json("plan check", 1)["findings"].take();
    assert_eq!(
        column(&findings, "rule"),
        "cyclic-after unknown-after shell-syntax cannot-fail own-gate"
    );
    assert_eq!(column(&findings, "line"), "13 16 17 21 22");
    project.write(PLAN, "---\nstatus: planning\n---\n## Steps\n## Done when\n- It is nice.\n");
    assert_eq!(
        column(&project.json("plan ready", 1)["findings"], "rule"),
        "missing-section empty-section no-command"
    );
    assert!(project.read(PLAN).contains("planning"));
    project.write(
        PLAN,
        &plan_text("1. a\n   - verfy: `make`", DONE).replace("in-progress", "inprogres"),
    );
    project.alfred("plan check").exits(1).says("did you mean 'verify:'").says("read as planning");
    project
        .write(PLAN, "---\nsize: small\ntitle: fix: x\n---\n")
        .alfred("plan show p")
        .exits(2)
        .says("plan.md:3:");
    project.write(PLAN, &"x".repeat(5 << 20)).alfred("plan show p").exits(2).says("4 MiB");
}

#[test]
fn only_what_truly_cannot_fail_is_refused() {
    let cannot_fail =
        |command: &str| alfred::internals::CheckCommand::line(command, 0).cannot_fail();
    for command in [
        "true",
        ":",
        "echo ok",
        "pytest || true",
        "pytest; exit 0",
        "(pytest || :)",
        "pytest || echo failed",
        "pytest; true",
        "sh -c 'x || true'",
        "pytest &",
        "if pytest; then echo ok; fi",
    ] {
        assert!(cannot_fail(command), "{command}");
    }
    for command in [
        "pytest && echo ok",
        "if grep x f; then exit 1; fi",
        "rm x || true; pytest",
        "echo a | grep b",
        "grep 'a || true' f",
        "pytest || exit 1; echo ok",
        "(rm x || true) && pytest",
    ] {
        assert!(!cannot_fail(command), "{command}");
    }
}

#[test]
fn baseline_warns_when_done_looks_like_not_started() {
    Project::planned(STEPS, "- `test -f README.md`")
        .alfred("plan check --baseline")
        .exits(0)
        .says("passes already");
    Project::planned(STEPS, DONE)
        .alfred("plan check --baseline")
        .exits(0)
        .never_says("passes already");
}

#[test]
fn what_is_active() {
    let project = Project::planned(STEPS, DONE);
    for (name, keys) in [
        ("a", "status: current\nexecution_status: done"),
        ("b", "status: superseded-by-c"),
        ("c", "status: historical"),
        ("d", "status: Done"),
    ] {
        project.write(&format!("docs/plans/{name}/plan.md"), &format!("---\n{keys}\n---\n"));
    }
    project.alfred("checklist init").exits(0);
    project.edit(PLAN, "in-progress", "done");
    assert_eq!(
        column(&project.json("plan list", 0)["plans"], "active"),
        "false false false false true"
    );
}

#[test]
fn the_graph_shows_order_and_escapes_titles() {
    let project =
        Project::planned("1. a\n2. b\"] --> x\n   - after: none\n3. c\n   - after: 1, 2", DONE);
    assert_eq!(
        project.sh("alfred plan show --graph"),
        "┌ S1 a\n└ S2 b\"] --> x\n↓\n─ S3 c  ← S1, S2"
    );
    project
        .alfred("plan show --graph=mermaid")
        .says("S2[\"S2 b#34;#93; --#62; x\"]")
        .says("S2 --> S3");
}

#[test]
fn mistakes_get_suggestions_and_usage_errors_are_json() {
    let project = Project::new();
    assert_eq!(project.json("plan show", 3)["error"]["code"], "no_plan");
    project
        .write("docs/plans/2026-01-02-coupons/plan.md", &plan_text(STEPS, DONE))
        .alfred("plan show cupons")
        .exits(2)
        .says("did you mean 'coupons'");
    assert_eq!(project.json("plan show --nope", 2)["error"]["code"], "usage");
    project.alfred("valdate").exits(2).says("did you mean 'validate'");
    project
        .program("alfred-hello", "echo \"hello $1\"; exit 7")
        .alfred("hello you")
        .exits(7)
        .says("hello you");
    project.sh("cd docs/plans && alfred plan show 2026-01-02-coupons/plan.md && cd / && alfred -C ~/'the repo' plan show");
    project
        .write("alfred.toml", "[verify]\n\ntimout = \"1m\"")
        .alfred("plan list")
        .exits(2)
        .says("alfred.toml:3")
        .says("did you mean 'timeout'");
}
