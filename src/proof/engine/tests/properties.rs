//! Losing an observation never improves a verdict, and never blames the author.

use std::time::Duration;

use super::fake_lab::World;
use crate::model::{Kind, Rule};
use crate::proof::engine::Outcome;
use crate::proof::facts::{Facts, Listing, Observation};
use crate::proof::result::ProofVerdict;
use crate::proof::scenario::Scenario;

const SEEDS: u64 = 400;

/// A change with a few tests, most of which behave.
fn world(seed: u64) -> (String, World) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut pick =
        |choices: &str| rng.choice(Vec::from_iter(choices.split(' '))).unwrap().to_owned();
    let kind = Kind::read(&pick("fix fix feature refactor chore removal none"));
    let functions = pick("a a A ab aB AB");
    let mut tests = String::new();
    for name in ["t", "u", "v", "w"].iter().take(pick("1 2 3 4").parse().unwrap()) {
        let (now, old) = (pick("p p p p p p p p p p f s c h m u"), pick("p p p p p p f s"));
        let (crossed, undone) = (pick("p f f f n n h d e"), pick("p p f f n h"));
        let fates = match &*pick("kept kept added added edited removed") {
            "kept" => format!("{name}:{old}{now}{now}{old}"),
            "added" => format!("+{name}:.{now}.{crossed}"),
            "edited" => format!("~{name}:{old}{now}{undone}{crossed}"),
            _ => format!("-{name}:{old}.{undone}."),
        };
        tests += &format!("{fates}:{} ", pick("A A a AB aB b z"));
    }
    (format!("{kind:?} {functions} {tests}"), World::new(kind, &functions, &tests))
}

/// The facts without each run in turn, and without each single result.
fn with_one_lost(facts: &Facts) -> Vec<(String, Facts)> {
    let runs: Vec<(Scenario, Observation)> = facts.clone().into();
    let mut all = Vec::new();
    for (at, (scenario, run)) in runs.iter().enumerate() {
        let Scenario { code, tests, altered, only, attempt, .. } = scenario;
        let name = format!(
            "run {attempt} of {code:?} code and {tests:?} tests {:?} {altered:?}",
            only.tests()
        );
        let mut fewer = runs.clone();
        fewer.remove(at);
        all.push((name.clone(), fewer.into()));
        for index in 0..run.results.len() {
            let mut fewer = runs.clone();
            let run = &mut fewer[at].1;
            let lost = run.results.remove(index);
            // The runner's summary still counts it.
            (run.listing, run.index) = (Listing::Partial, Default::default());
            run.unnamed_failed += usize::from(lost.status.is_failure());
            run.unnamed_passed += usize::from(lost.status.has_run() && !lost.status.is_failure());
            all.push((format!("{} in {name}", lost.test.name), fewer.into()));
        }
    }
    all
}

/// Holds `is_kept` of every world's outcome and of that outcome with one fact less.
fn check(is_kept: fn(&Outcome, &Outcome) -> bool) {
    let (mut verdicts, mut wrong) = (Vec::new(), Vec::new());
    let shown = |it: &Outcome| {
        let rules = it.findings.iter().map(|it| format!("{}[{}]", it.severity, it.rule));
        format!("{:?} {:?}", it.proof.verdict, Vec::from_iter(rules))
    };
    for seed in 0..SEEDS {
        let (words, mut world) = world(seed);
        let facts = world.facts(Duration::from_secs(3600));
        let whole = world.verdict(&facts);
        for (lost, fewer) in with_one_lost(&facts) {
            let less = world.verdict(&fewer);
            if !is_kept(&whole, &less) {
                wrong.push(format!(
                    "seed {seed}: {words}\n  without {lost}\n  {}\n  {}",
                    shown(&whole),
                    shown(&less)
                ));
            }
        }
        verdicts.push(whole.proof.verdict);
    }
    assert!(
        wrong.is_empty(),
        "{} in all:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(25)].join("\n")
    );
    verdicts.sort();
    verdicts.dedup();
    assert_eq!(verdicts.len(), 5, "the worlds reach only {verdicts:?}");
}

#[test]
fn removing_a_fact_never_improves_the_verdict() {
    fn passes(outcome: &Outcome) -> bool {
        outcome.questions.is_empty() && !outcome.findings.iter().any(|it| it.blocks())
    }
    let is_kept = |whole: &Outcome, less: &Outcome| {
        let is_proved = |it: &Outcome| it.proof.verdict == ProofVerdict::Proved;
        (passes(whole) || !passes(less)) && (is_proved(whole) || !is_proved(less))
    };
    check(is_kept);
}

#[test]
fn removing_a_fact_never_creates_a_finding_against_the_author() {
    check(|whole, less| {
        // What refutes a change ends the experiments, so the findings after that were never made.
        let mut against = less.findings.iter().filter(|it| it.rule != Rule::TrialUnclear);
        whole.proof.verdict == ProofVerdict::Refuted && less.proof.verdict == ProofVerdict::Refuted
            || against.all(|new| {
                whole.findings.iter().any(|it| it.rule == new.rule && it.severity <= new.severity)
            })
    });
}
