//! Seeded property tests, and a mutation fuzzer. `ALFRED_FUZZ_SECONDS` gives each reader that long.

use std::time::{Duration, Instant};

use crate::support::*;
use alfred::internals::PathSet;
use alfred::internals::Role;
use alfred::internals::{Plan, PlanRef, Status, import};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PIECES: [&str; 34] = [
    "\n",
    "\r\n",
    "\r",
    "`",
    "```",
    "---\n",
    "## ",
    "##",
    "- ",
    "1. ",
    "   ",
    "\t",
    "|",
    "[ ] ",
    "> ",
    "<!--",
    "\u{feff}",
    "•",
    "\u{a0}",
    "완료 조건",
    "Steps",
    "verify: ",
    "after: ",
    "(exit 1)",
    ":",
    "\"",
    "{",
    "}",
    "\\",
    "\u{1}",
    "İ",
    "T001 ",
    "Task 1: ",
    "→",
];

fn fuzz(seeds: &[String], mut read: impl FnMut(&str)) {
    let seconds: Option<u64> =
        std::env::var("ALFRED_FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let (mut random, start) = (fastrand::Rng::with_seed(seconds.unwrap_or(0)), Instant::now());
    for _ in (0..).take_while(|round| {
        seconds.map_or(*round < 400, |seconds| start.elapsed() < Duration::from_secs(seconds))
    }) {
        let mut text: Vec<char> = seeds[random.usize(..seeds.len())].chars().collect();
        for _ in 0..random.usize(1..8) {
            let at = random.usize(..=text.len());
            let end = (at + random.usize(..20) * random.usize(..2)).min(text.len());
            let moved: Vec<char> = text
                .iter()
                .skip(random.usize(..=text.len()))
                .take(random.usize(..40))
                .copied()
                .collect();
            text.splice(
                at..end,
                if random.bool() {
                    PIECES[random.usize(..PIECES.len())].chars().collect()
                } else {
                    moved
                },
            );
        }
        let text = String::from_iter(text);
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&text))).is_ok(),
            "on {text:?}"
        );
    }
}

fn parse(text: &str) -> alfred::internals::Result<Plan> {
    Plan::parse(&PlanRef::default(), text.to_owned())
}

/// Whether `after` is `before` with one stretch replaced, of which nothing outside `allowed` was lost.
fn keeps_the_rest(before: &str, after: &str, allowed: impl Fn(&str) -> bool) -> bool {
    let head: usize = before
        .chars()
        .zip(after.chars())
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum();
    let tail: usize = before[head..]
        .chars()
        .rev()
        .zip(after[head..].chars().rev())
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum();
    allowed(&before[head..before.len() - tail])
}

#[test]
fn fuzz_plans_never_panic_and_an_edit_keeps_every_other_byte() {
    let rich = plan_text(
        STEPS,
        "| a | b |\n|---|---|\n| x | `make` → rc0 |\n\n```sh\na && b\nc\n```\n\n## Verification results\n\nold\n\n## Notes\n\nmine",
    );
    fuzz(&[plan_text(STEPS, DONE), rich], |text| {
        let Ok(plan) = parse(text) else { return };
        let terms =
            |plan: &Plan| alfred::internals::Contract::new(Some(plan), [], &Default::default());
        plan.checks(&Default::default())
            .iter()
            .for_each(|check| _ = (check.command.script(), check.command.cannot_fail()));
        if let Ok(done) = plan.with_status(&Status::Done) {
            assert!(
                done.header.status == Status::Done
                    && keeps_the_rest(text, &done.text, |lost| !lost.contains(['\n', '\r']))
            );
        }
        if let Ok(done) = plan.with_results("- new\n") {
            assert!(
                terms(&done) == terms(&plan)
                    && keeps_the_rest(text, &done.text, |lost| plan
                        .results()
                        .contains(lost.trim()))
            );
        }
    });
}

#[test]
fn fuzz_imports_never_panic_or_gain_a_command() {
    let files = std::fs::read_dir(format!("{SOURCE}/tests/fixtures/import"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let seeds: std::collections::BTreeSet<String> =
        files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    fuzz(&Vec::from_iter(seeds), |text| {
        let Some(Ok(found)) = import::detect("x".as_ref(), text)
            .map(|format| import::import("x".as_ref(), text, format, "/project".as_ref()))
        else {
            return;
        };
        let plan = parse(&found.draft.render()).unwrap();
        assert!(
            plan.conditions.iter().filter(|condition| condition.command.is_some()).count()
                <= found.draft.commands.len()
        );
    });
}

#[test]
fn fuzz_reports_never_panic() {
    let seeds = [
        r#"{"verdict": "reject", "findings": [{"severity": "high", "file": "a", "line": 1, "issue": "x"}]}"#,
        "## 판정: [CONDITIONAL]\n### [H] ATK-001: x\n- **위치**: `a:1`\n### 의존성 취약점\n| a | High |\n## 완료: 전체",
        "<testsuite><testcase name='a'><failure message='m'>E Error</failure></testcase></testsuite>",
        "FAILED a.py::b - x\n___ ERROR collecting a ___\n1 failed, 2 passed in 0.1s\n--- FAIL: T (0s)\nFAIL\tp\ntest result: ok. 1 passed\nTests: 1 total\n  ● x",
        "SF:a\nDA:1,1\nend_of_record",
        "mode: set\na.go:1.1,2.2 1 1",
    ];
    fuzz(&seeds.map(str::to_owned), |text| {
        let _ = (
            alfred::internals::read_review(text, Role::Review),
            alfred::internals::read_junit(text),
            alfred::internals::read_output(text),
        );
        assert!(
            alfred::internals::Coverage::read(text)
                .ok()
                .is_none_or(|coverage| (0.0..=100.0).contains(&coverage.percent()))
        );
    });
}

#[test]
fn fuzz_hook_events_never_panic_or_grant() {
    let project = Project::new();
    let seeds = [
        "<hook_context>x</hook_context> 계획 : y",
        "cd x && sh -c 'alfred gate approve' > docs/plans/p/checklist.json",
        "*** Add File: .git/alfred/x",
    ];
    fuzz(&seeds.map(str::to_owned), |text| {
        for (name, tool) in
            [("UserPromptSubmit", ""), ("PreToolUse", "Bash"), ("PreToolUse", "Write")]
        {
            let event = serde_json::json!({"hook_event_name": name, "cwd": project.root, "prompt": text, "tool_name": tool, "tool_input": {"command": text, "file_path": text}});
            let answer = alfred::internals::answer_hook(event.to_string().as_bytes(), false)
                .unwrap_or_default();
            assert_ne!(answer["hookSpecificOutput"]["permissionDecision"], "allow");
        }
    });
}

const PATTERNS: [&str; 9] =
    ["src/a.rs", "a.rs", "src/", "src/*.rs", "**/*.rs", "lib/b.py", "*.py", "docs", "docs/x.md"];
const PATHS: [&str; 6] =
    ["src/a.rs", "app/src/a.rs", "src/c.py", "lib/b.py", "docs/x.md", "docs/a.rs"];

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_ledger_round_trips(lessons in prop::collection::vec("[a-z][ -~가-힣\n]{0,20}", 1..8)) {
        let mut ledger = alfred::internals::Ledger::parse("").unwrap();
        for lesson in &lessons {
            ledger.upsert(alfred::internals::Category::Test, alfred::internals::Severity::Low, lesson);
        }
        prop_assert_eq!(alfred::internals::Ledger::parse(&ledger.render()).unwrap(), ledger);
    }

    #[test]
    fn the_checklist_round_trips(verify in "[a-z].{0,20}", key in "x.{0,8}", value in any::<String>()) {
        let json = serde_json::json!([{key: [value], "id": "A", "verify": verify, "passes": false}]).to_string();
        prop_assert_eq!(serde_json::to_string(&alfred::internals::Checklist::parse(&json, &[]).unwrap()).unwrap(), json);
    }

    #[test]
    fn steps_that_could_share_a_file_never_run_together(
        steps in prop::collection::vec((prop::sample::subsequence(&PATTERNS[..], 0..3), any::<bool>()), 1..9),
        ends in prop::collection::vec(any::<prop::sample::Index>(), 9),
        jobs in 1..5_usize,
    ) {
        let step = |(files, is_free): &(Vec<&str>, bool)| format!("1. x\n   - files: {}\n{}", files.iter().map(|file| format!("`{file}` ")).collect::<String>(), if *is_free { "   - after: none\n" } else { "" });
        let plan = parse(&plan_text(&steps.iter().map(step).collect::<String>(), DONE)).unwrap();
        let mut schedule = alfred::internals::Schedule::new(&plan.steps, &vec![false; steps.len()], PathSet::default(), jobs);
        for end in ends.iter().take(steps.len()) {
            while schedule.start_next().is_some() {}
            let running = schedule.running().to_vec();
            let owners = |path: &str| running.iter().filter(|at| plan.steps[**at].files.is_empty() || plan.steps[**at].files.matches(path)).count();
            prop_assert!((1..=jobs).contains(&running.len()) && PATHS.iter().all(|path| owners(path) <= 1), "{running:?}");
            schedule.end(*end.get(&running), true);
        }
    }
}
