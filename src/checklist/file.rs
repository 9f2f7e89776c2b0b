//! `checklist.json`, in the format that hiway-kit reads and writes too.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::check::Check;
use crate::model::{Code, Error, Result};
use crate::plan::{CHECKLIST_FILE, PlanRef, SIZE_LIMIT};
use crate::sys::files::{self, Lock};
use crate::workspace::Repo;

/// Kept as it was read, so that unknown fields and their order survive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item(#[schemars(with = "Fields")] Map<String, Value>);

/// One command that must pass. Other fields are kept.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only describes the file")]
struct Fields {
    id: String,
    description: String,
    acceptance: String,
    verify: String,
    /// A claim. The proof is a receipt in alfred's state.
    passes: bool,
    evidence: Option<String>,
}

impl Item {
    /// The item for a command of the plan, with whatever else `earlier` held.
    pub fn derive(check: &Check, earlier: Option<&Self>) -> Self {
        let mut fields = earlier.map(|item| item.0.clone()).unwrap_or_default();
        fields.insert("id".into(), json!(check.id));
        fields.insert("description".into(), json!(check.description));
        fields
            .entry("acceptance")
            .or_insert(json!(format!("exit {}", check.command.expected_exit)));
        fields.insert("verify".into(), json!(check.command.script()));
        fields.entry("passes").or_insert(json!(false));
        Self(fields)
    }

    /// Its id; other tools write numbers too.
    pub fn id(&self) -> String {
        self.0
            .get("id")
            .and_then(Value::as_number)
            .map_or_else(|| self.text("id").to_owned(), ToString::to_string)
    }

    /// The script that must exit 0.
    pub fn verify(&self) -> &str {
        self.text("verify")
    }

    /// A field as text; empty when it is missing.
    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    /// What the item means: the plan's own check where `known` has it, else its script as it stands.
    pub fn check(&self, known: &[Check]) -> Check {
        match known.iter().find(|check| check.command.script() == self.verify()) {
            Some(check) => Check { id: self.id(), ..check.clone() },
            None => Check::new(self.id(), self.verify()),
        }
    }

    /// Whether its id is one that `init` gives.
    pub fn is_derived(&self) -> bool {
        self.id().strip_prefix(['S', 'C']).is_some_and(|number| number.parse::<usize>().is_ok())
    }

    /// Whether the file says that it passes, which is no proof.
    pub fn claims_pass(&self) -> bool {
        self.0.get("passes") == Some(&Value::Bool(true))
    }

    /// Sets `passes`, and the evidence that goes with it.
    pub fn set_passes(&mut self, passes: bool) {
        self.0.insert("passes".into(), json!(passes));
        if passes {
            self.0.insert("evidence".into(), json!(format!("verify exit 0: {}", self.verify())));
        } else {
            self.0.shift_remove("evidence");
        }
    }
}

/// The items of a checklist.json.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checklist(pub Vec<Item>);

impl Checklist {
    /// The error says what is wrong. Each item needs an id, a command, and the `required` fields.
    pub fn parse(json: &str, required: &[&str]) -> Result<Self, String> {
        let checklist: Self = serde_json::from_str(json)
            .map_err(|cause| format!("expected a JSON array of items: {cause}"))?;
        let mut seen = HashSet::new();
        for (number, item) in (1..).zip(&checklist.0) {
            let empty = [("id", item.id().is_empty()), ("verify", item.verify().trim().is_empty())];
            let absent = required.iter().map(|field| (*field, !item.0.contains_key(*field)));
            if let Some((field, _)) = empty.into_iter().chain(absent).find(|(_, missing)| *missing)
            {
                return Err(format!("item {number} has no `{field}`"));
            }
            if !seen.insert(item.id()) {
                return Err(format!("the id '{}' stands twice", item.id()));
            }
        }
        if checklist.0.is_empty() { Err("it has no items".into()) } else { Ok(checklist) }
    }

    /// A plan's checklist; `None` when it has none.
    pub fn load(at: &PlanRef) -> Result<Option<Self>> {
        let damaged = |why: String| {
            Error::new(
                Code::DamagedChecklist,
                format!("{} is damaged: {why}", at.shown(CHECKLIST_FILE)),
            )
            .hint(format!(
                "it was left as it is; fix it, or delete it and run: alfred checklist init {}",
                at.arg()
            ))
        };
        if at.checklist_file().is_symlink() {
            return Err(damaged("it is a symlink, which is never followed".into()));
        }
        let json = files::read(&at.checklist_file(), 4 * SIZE_LIMIT)
            .map_err(|error| damaged(error.message))?;
        json.map(|json| Self::parse(&json, &[]).map_err(damaged)).transpose()
    }

    /// As [`Self::load`], where a missing checklist is an error.
    pub fn require(at: &PlanRef) -> Result<Self> {
        Self::load(at)?.ok_or_else(|| {
            Error::new(Code::NoChecklist, format!("{} has no checklist", at.name))
                .hint(format!("alfred checklist init {}", at.arg()))
        })
    }

    /// The item with this id, in any letter case.
    pub fn find(&self, id: &str) -> Option<&Item> {
        self.0
            .iter()
            .find(|item| item.id() == id)
            .or_else(|| self.0.iter().find(|item| item.id().eq_ignore_ascii_case(id)))
    }

    /// Held from reading the file to writing it.
    pub(super) fn lock(repo: &Repo, at: &PlanRef) -> Result<Lock> {
        Lock::wait(&repo.store.lock_path("checklist", &at.key))
    }

    pub(super) fn save(&self, at: &PlanRef) -> Result<()> {
        files::write(&at.checklist_file(), format!("{:#}\n", json!(self)))
    }
}
