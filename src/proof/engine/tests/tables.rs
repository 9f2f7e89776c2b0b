//! What is run, and what is concluded, for each kind of change. `World::new` has the notation.

use std::time::Duration;

use super::fake_lab::World;
use crate::model::{Kind, text};
use crate::proof::engine::{Budget, Outcome, next};
use crate::proof::facts::{Facts, Observation, Status};
use crate::proof::scenario::Scenario;

const FIX: Option<Kind> = Some(Kind::Fix);
const REFACTOR: Option<Kind> = Some(Kind::Refactor);
const ENOUGH: Duration = Duration::from_secs(3600);

/// The verdict, the rules of the findings, and each list of tests that is not empty.
fn brief(outcome: &Outcome) -> String {
    let mut rules: Vec<&str> = outcome.findings.iter().map(|it| it.rule.as_str()).collect();
    rules.sort_unstable();
    rules.dedup();
    let mut parts = vec![text::wire_name(&outcome.proof.verdict)];
    parts.extend(rules.into_iter().map(str::to_owned));
    let tests = &outcome.proof.tests;
    let lists = [
        ("evidence", &tests.now_passing),
        ("vacuous", &tests.passed_before),
        ("shallow", &tests.shallow),
        ("flaky", &tests.flaky),
        ("broken", &tests.broken),
        ("old", &tests.already_failing),
    ];
    let lists = lists.iter().filter(|(_, names)| !names.is_empty());
    parts.extend(lists.map(|(what, names)| format!("{what}={}", names.join(","))));
    parts.join(" ")
}

#[track_caller]
fn check(rows: &[(Option<Kind>, &str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|(kind, functions, tests, expected)| {
        let mut world = World::new(*kind, functions, tests);
        let facts = world.facts(ENOUGH);
        let found = brief(&world.verdict(&facts));
        (found != *expected)
            .then(|| format!("{kind:?} {functions} {tests}\n  is {found}\n  not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn evidence_passes_now_and_fails_alone_on_the_old_code() {
    check(&[
        (FIX, "a", "t:pppp +n:.p.f:A", "proved evidence=n"),
        (FIX, "a", "t:fppf:A", "proved evidence=t"),
        (FIX, "a", "t:pppp +n:.p.h:A +m:.p.p", "proved evidence=n vacuous=m"),
        (FIX, "a", "+n:.p.f:A +m:.p.d ~t:pppd", "proved evidence=n vacuous=m"),
        (FIX, "a", "t:pppp:A +n:.p.p:A", "unproved proves-nothing vacuous=n"),
        (FIX, "a", "t:pppp:A +n:.p.r:A", "unproved proves-nothing vacuous=n"),
        (FIX, "a", "t:pppp:A +n:.o.f:A", "unproved proves-nothing flaky=n"),
        (None, "a", "t:pppp:A", "unproved proves-nothing"),
        (FIX, "A", "t:pppp +n:.p.n:A", "proved evidence=n"),
        (FIX, "A", "t:pppp +n:.p.n:a", "unproved proves-nothing unchecked shallow=n"),
        (FIX, "A", "t:pppp +version:.p.f", "unproved proves-nothing unreached shallow=version"),
        (FIX, "AB", "+n:.p.n:aB +m:.p.n:a", "proved unchecked evidence=n shallow=m"),
        (FIX, "", "+n:.p.n", "proved evidence=n"),
    ]);
}

#[test]
fn a_failure_at_the_base_excuses_only_that_test() {
    check(&[
        (FIX, "a", "x:ffff t:pppp +n:.p.f:A", "proved evidence=n old=x"),
        (FIX, "a", "x:ffff t:pffp +n:.p.f:A", "refuted test-broken broken=t old=x"),
        (FIX, "a", "t:prpp +n:.p.f:A", "proved evidence=n flaky=t"),
        (FIX, "a", "t:p1pp u:p2pp +n:.p.f:A", "refuted test-broken broken=t,u"),
        (FIX, "a", "t:pssp +n:.p.f:A", "refuted test-vanished evidence=n"),
        (FIX, "a", "t:pppp:A +n:....", "refuted proves-nothing test-never-ran"),
        (FIX, "a", "t:phhp +n:.p.f:A", "refuted test-broken broken=suite"),
    ]);
}

#[test]
fn what_was_not_seen_is_no_pass_and_nobodys_fault() {
    check(&[
        (FIX, "a", "+n:.p.f:A slow:hhhh t:pffp", "inconclusive trial-unclear"),
        (None, "a", "x:ffff", "inconclusive trial-unclear old=x"),
        (FIX, "a", "t:pppp x:eeee +n:.e.e:A", "inconclusive trial-unclear old=x"),
        (FIX, "a", "t:pppp +n:.c.c:A", "inconclusive trial-unclear"),
        (FIX, "a", "t:pppp +n:.s.s:A", "inconclusive trial-unclear"),
        (Some(Kind::Chore), "a", "t:pppp +n:.s.s:A", "unproved"),
        (FIX, "ab", "t:ssss:B +n:.p.f:A", "proved evidence=n"),
        (FIX, "ab", "t:pppp +n:.p.f:A", "proved unreached evidence=n"),
        (FIX, "a", "~t:cccc +n:.p.f:A", "inconclusive trial-unclear evidence=n"),
        (FIX, "", "+n:.m.f", "inconclusive trial-unclear"),
        (FIX, "", "+n:.u.f", "unproved proves-nothing flaky=n"),
        (FIX, "a", "~t:pppf:A home:mmmm", "proved trial-unclear evidence=t"),
        (FIX, "a", "~t:pppf:A racy:pufp", "proved evidence=t flaky=racy"),
        (FIX, "a", "~t:pufp +n:.p.f:A", "inconclusive trial-unclear evidence=n"),
    ]);
}

#[test]
fn a_changed_result_waits_for_a_person_or_refutes_a_refactor() {
    check(&[
        (FIX, "a", "~t:fpfp:A", "unproved proves-nothing tests-bent"),
        (None, "a", "~t:ppff:A", "waiting behaviour-changed evidence=t"),
        (FIX, "a", "~t:ppff:A +n:.p.f:A", "proved behaviour-changed evidence=t,n"),
        (FIX, "a", "~t:pppf:A", "proved evidence=t"),
        (FIX, "a", "~t:pppf:A racy:pptp", "proved evidence=t"),
        (FIX, "a", "~t:pppf:A other:ppfp", "waiting behaviour-changed evidence=t"),
        (FIX, "a", "~t:ppfp +n:.p.f:A", "waiting behaviour-changed evidence=n"),
        (FIX, "a", "-t:p.f. +n:.p.f:A", "waiting behaviour-changed evidence=n"),
        (FIX, "a", "-t:p.p. +n:.p.f:A", "proved evidence=n"),
        (Some(Kind::Removal), "", "-t:p.f. u:pppp", "unproved proves-nothing"),
        (REFACTOR, "a", "t:pppp:A", "proved"),
        (REFACTOR, "ab", "t:pppp:Ab", "unproved unchecked"),
        (REFACTOR, "A", "~t:ppnn:A", "proved behaviour-changed"),
        (REFACTOR, "a", "~t:ppfp:A", "refuted behaviour-changed"),
        (REFACTOR, "a", "~t:pphp:A", "refuted behaviour-changed"),
        (REFACTOR, "a", "t:pppp:A +n:.p.f:A", "refuted behaviour-changed"),
    ]);
}

#[test]
fn a_cached_base_saves_a_run_and_decides_nothing() {
    for (kind, tests, cached, saves_a_run) in [
        (FIX, "t:pppp +n:.p.f:A", Status::Passed, true),
        (FIX, "t:fppf:A", Status::Passed, false),
        (FIX, "~t:fpfp:A", Status::Passed, false),
        (FIX, "x:ffff +n:.p.f:A", Status::Passed, false),
        (FIX, "t:pssp +n:.p.f:A", Status::Skipped, false),
        (FIX, "t:p..p +n:.p.f:A", Status::Skipped, false),
        (REFACTOR, "t/1:pppp:A t/2:x...", Status::Passed, false),
    ] {
        let [cold, warm] = [None, Some(cached)].map(|cached_base| {
            let mut world = World::new(kind, "a", tests);
            world.cached_base = cached_base;
            let facts = world.facts(ENOUGH);
            world.verdict(&facts)
        });
        assert_eq!(brief(&cold), brief(&warm), "{tests}");
        assert_eq!(warm.proof.runs < cold.proof.runs, saves_a_run, "{tests}");
    }
}

#[test]
fn old_functions_stand_for_the_old_code_only_if_the_old_tests_pass_with_them() {
    for (tests, is_refuted) in [
        ("t:ppppp:A +n:.p.lf:A", true),
        ("t:ppppp:A +n:.p.lp:A", false),
        ("t:ppppf:A +n:.p.lf:A", false),
    ] {
        // A test that was skipped then may run now, as when a package has been installed.
        for cached_base in [None, Some(Status::Passed), Some(Status::Skipped)] {
            let mut world = World::new(REFACTOR, "a", tests);
            world.cached_base = cached_base;
            let facts = world.facts(ENOUGH);
            let found = brief(&world.verdict(&facts));
            assert_eq!(
                found.starts_with("refuted"),
                is_refuted,
                "{tests} {cached_base:?}: {found}"
            );
        }
    }
}

#[test]
fn next_asks_for_each_experiment_in_turn() {
    for (tests, steps) in [
        (
            "t:pppp +n:.p.f:A",
            "change, base, new on old: n, new on old: n, probes: n, a with `return 0`: n",
        ),
        ("t:pfpp", "change, base, change again, change again"),
        ("t:prpp u:pppp:A", "change, base, change again, probes, a with `return 0`"),
        (
            "~t:ppfp:A u:pppp",
            "change, base, old on new, old on new: t, new on old: t, unaltered: t, probes, a with `return 0`: t, noticed, alone: t, other on old: u",
        ),
    ] {
        let mut world = World::new(FIX, "a", tests);
        let (all, mut facts, mut asked) = (world.facts(ENOUGH), Facts::default(), Vec::new());
        while let Some(request) = next(&world.subject, &facts, world.claim, Budget::Left).pop() {
            let run = all.get(&request.scenario).unwrap().clone();
            let names = run.results.iter().filter(|_| !request.scenario.only.tests().is_empty());
            let names: String = names.map(|it| format!(": {}", it.test.name)).collect();
            let what = crate::regex!("what the evidence reaches|which tests reach.*")
                .replace(&request.what, "probes");
            let filler = crate::regex!(r"\b(?:the |tests,? |same |that )| code\b");
            asked.push(filler.replace_all(&what, "").into_owned() + &names);
            facts.add(request.scenario, run);
        }
        assert_eq!(asked.join(", "), steps);
    }
}

#[test]
fn a_spent_budget_leaves_functions_unknown_and_blames_nobody() {
    for (functions, tests, expected) in [
        ("a", "t:pppp +n:.p.f:a", "proved evidence=n"),
        ("A", "t:pppp +n:.p.n:a", "inconclusive trial-unclear"),
        ("A", "t:pppp +version:.p.f", "unproved proves-nothing shallow=version"),
    ] {
        let mut world = World::new(FIX, functions, tests);
        let facts = world.facts(Duration::ZERO);
        let outcome = world.verdict(&facts);
        assert_eq!((&*brief(&outcome), outcome.proof.complete), (expected, false));
    }
}

#[test]
fn facts_give_the_same_verdict_when_they_are_read_back() {
    let mut world = World::new(FIX, "aB", "x:ffff ~t:ppff:A +n:.p.n:B");
    let facts = world.facts(ENOUGH);
    let read: Vec<(Scenario, Observation)> =
        serde_json::from_value(serde_json::json!(facts)).unwrap();
    assert_eq!(brief(&world.verdict(&read.into())), "proved behaviour-changed evidence=n,t old=x");
}
