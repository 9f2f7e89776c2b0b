//! A person's word for what no command can show.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ChecklistReport;
use crate::model::{Code, Error, Fingerprint, PlanKey, Result, secret::redact, text};
use crate::plan::{Plan, results::Attestation};
use crate::store::Record;
use crate::workspace::{Repo, Snapshot};

/// A plan's attestations.
#[derive(Default, Serialize, Deserialize)]
pub struct Attestations {
    pub given: Vec<Attestation>,
    /// What a validation asked a person for beside the plan's own items, by id.
    pub asked: BTreeMap<String, String>,
}

impl Record for Attestations {
    type Key = PlanKey;
    const KIND: &'static str = "attestations";
}

/// Something that only a person can vouch for, with their word if they gave it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Manual {
    pub id: String,
    pub text: String,
    pub attestation: Option<Attestation>,
    /// The tree has changed since the attestation.
    pub tree_changed: bool,
}

impl Manual {
    /// The item with this text, attested if `given` vouches for it.
    pub fn new(id: &str, text: &str, given: &[Attestation], fingerprint: &Fingerprint) -> Self {
        let attestation = Attestation::about(text, given).cloned();
        let tree_changed = attestation
            .as_ref()
            .is_some_and(|word| !word.fingerprint.is_empty() && word.fingerprint != *fingerprint);
        Self { id: id.to_owned(), text: text.to_owned(), attestation, tree_changed }
    }
}

/// The manual steps and conditions of a plan.
pub fn manual_items(plan: &Plan, given: &[Attestation], fingerprint: &Fingerprint) -> Vec<Manual> {
    let steps = plan
        .steps
        .iter()
        .filter(|step| step.manual && step.verify.is_none())
        .map(|step| (&step.id, &step.title));
    let conditions = plan.manual_conditions().map(|condition| (&condition.id, &condition.text));
    steps.chain(conditions).map(|(id, text)| Manual::new(id, text, given, fingerprint)).collect()
}

/// Refuses inside an agent that alfred started.
pub fn require_person(command: &str) -> Result<()> {
    if !crate::sys::process::inside_agent() {
        return Ok(());
    }
    Err(Error::new(
        Code::NeedsPerson,
        format!("`alfred {command}` is a person's word, and this is an agent that alfred started"),
    )
    .hint("ask for it: end your output with a line `ALFRED-QUESTION: …`"))
}

/// Records a person's word for a manual condition or step.
pub fn attest(
    repo: &Repo,
    plan: &Plan,
    id: &str,
    note: &str,
    by: Option<&str>,
) -> Result<ChecklistReport> {
    require_person("checklist attest")?;
    if note.trim().is_empty() {
        return Err(
            Error::new(Code::Usage, "the note is empty").hint("say what you saw: --note TEXT")
        );
    }
    repo.remember_plan(&plan.at)?;
    let fingerprint = Snapshot::take(repo)?.fingerprint;
    let by = text::one_line(&by.map_or_else(|| repo.git.user(), str::to_owned));
    repo.store.try_update(&plan.at.key, |record: &mut Attestations| {
        let text = redact(&subject(plan, record, id)?);
        record.given.retain(|earlier| earlier.text != text);
        let (note, fingerprint) = (redact(&text::one_line(note)), fingerprint.clone());
        record.given.push(Attestation { text, by, at: crate::store::now(), note, fingerprint });
        Ok(())
    })?;
    ChecklistReport::on(repo, &plan.at, &fingerprint)
}

fn subject(plan: &Plan, record: &Attestations, id: &str) -> Result<String> {
    let steps = plan.steps.iter().map(|step| (&step.id, &step.title, step.verify.is_some()));
    let conditions = plan
        .conditions
        .iter()
        .map(|condition| (&condition.id, &condition.text, condition.command.is_some()));
    let requirements = plan.requirements();
    let all: Vec<_> = steps
        .chain(conditions)
        .chain(requirements.iter().map(|it| (&it.id, &it.text, false)))
        .chain(record.asked.iter().map(|(id, text)| (id, text, false)))
        .collect();
    match all.iter().find(|(known, ..)| known.eq_ignore_ascii_case(id)) {
        Some((_, text, false)) => Ok((*text).clone()),
        Some((id, _, true)) => Err(Error::new(
            Code::Usage,
            format!("{id} is a command, and nobody's word can pass a command"),
        )
        .hint(format!("run it: alfred checklist complete {} {id}", plan.at.arg()))),
        None => Err(Error::new(
            Code::Usage,
            format!("{} has no manual condition or step '{id}'", plan.name),
        )
        .suggest(id, all.iter().filter(|(.., is_command)| !is_command).map(|(id, ..)| id.as_str()))
        .hint(format!("alfred plan show {}", plan.at.arg()))),
    }
}
