//! The tests that agents have named for a plan's requirements.

use serde::{Deserialize, Serialize};

use crate::config::Require;
use crate::model::{PlanKey, Result, secret::redact, text};
use crate::plan::{Plan, Requirement, Tie};
use crate::store::Record;
use crate::workspace::Repo;

const KEPT: usize = 2000;

/// A plan's claims, oldest first. None counts until an experiment bears it out.
#[derive(Default, Serialize, Deserialize)]
pub struct Ties(Vec<Tie>);

impl Record for Ties {
    type Key = PlanKey;
    const KIND: &'static str = "ties";
}

impl Ties {
    /// Keeps each pair of a requirement's id and a test. True when any is new.
    pub fn note(repo: &Repo, plan: &Plan, claims: &[(String, String)]) -> Result<bool> {
        if claims.is_empty() {
            return Ok(false);
        }
        let requirements = plan.requirements();
        repo.store.update(&plan.at.key, |Self(all)| {
            let known = all.len();
            for (id, test) in claims {
                let Some(requirement) = requirements.iter().find(|it| it.id == *id) else {
                    continue;
                };
                let tie = Tie { requirement: as_recorded(requirement), test: redact(test) };
                if !all.contains(&tie) {
                    all.push(tie);
                }
            }
            let has_grown = all.len() > known;
            all.drain(..all.len().saturating_sub(KEPT));
            has_grown
        })
    }

    /// The plan's requirements, each with every test that the plan, its results or an agent names.
    pub fn requirements(repo: &Repo, plan: &Plan) -> Result<Vec<Requirement>> {
        let Self(mut ties) = repo.store.read(&plan.at.key)?;
        ties.extend(plan.recorded_ties());
        let mut requirements = plan.requirements();
        for requirement in &mut requirements {
            let text = as_recorded(requirement);
            for tie in ties.iter().filter(|tie| tie.requirement == text) {
                if !requirement.tests.contains(&tie.test) {
                    requirement.tests.push(tie.test.clone());
                }
            }
        }
        // Prose is asked for a test only where otherwise a plan could escape by having no list.
        let needs_tests =
            repo.config.proof.as_ref().is_some_and(|it| it.require == Require::Requirements);
        requirements.retain(|it| it.is_listed || needs_tests || !it.tests.is_empty());
        Ok(requirements)
    }
}

fn as_recorded(requirement: &Requirement) -> String {
    redact(&text::one_line(&requirement.text))
}
