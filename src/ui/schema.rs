//! JSON Schemas, generated from the types that are read and written.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Value, json};

use super::Report;
use crate::model::{Code, Error, Event, Result};
use crate::{checklist, config, dev, gate, ledger, merge, review, trust, validate};

type Generator = fn() -> Value;

/// Each schema, by its name.
pub const SCHEMAS: [(&str, Generator); 32] = [
    ("config", input::<config::Config>),
    ("checklist-file", input::<checklist::Checklist>),
    ("event", output::<Event>),
    ("plan-new", result::<crate::planning::plans::Written>),
    ("plan-import", result::<crate::planning::plans::Written>),
    ("plan-check", result::<crate::planning::plans::Checked>),
    ("plan-ready", result::<crate::planning::plans::Checked>),
    ("plan-abandon", result::<crate::planning::abandon::Abandoned>),
    ("plan-list", result::<crate::planning::plans::PlanList>),
    ("plan-show", result::<crate::planning::plans::Shown>),
    ("checklist", result::<checklist::ChecklistReport>),
    ("dev", result::<dev::DevReport>),
    ("dev-dry-run", result::<dev::Preview>),
    ("prove", result::<crate::validate::prove::ProveReport>),
    ("try", result::<crate::outside::Tried>),
    ("validate", result::<validate::ValidateReport>),
    ("report", result::<crate::status::report::Reports>),
    ("review", result::<review::ReviewReport>),
    ("explain", result::<crate::setup::explain::Explained>),
    ("ledger-upsert", result::<ledger::Upserted>),
    ("ledger-digest", result::<ledger::Digest>),
    ("ledger", result::<ledger::Entries>),
    ("merge", result::<merge::MergeReport>),
    ("gate", result::<gate::GateReport>),
    ("gate-watch", result::<crate::approval::watch::Watched>),
    ("trust", result::<trust::TrustReport>),
    ("status", result::<crate::status::overview::StatusReport>),
    ("log", result::<crate::status::log::Logs>),
    ("clean", result::<crate::status::clean::Cleaned>),
    ("init", result::<crate::setup::init::Initialised>),
    ("install", result::<crate::setup::install::Installed>),
    ("doctor", result::<crate::setup::doctor::DoctorReport>),
];

/// The schema of something that alfred reads.
pub fn input<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>().to_value()
}

fn output<T: JsonSchema>() -> Value {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// A command's own fields are required unless it could not do its job.
fn result<T: Report>() -> Value {
    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "it only describes the output")]
    struct Result<T> {
        #[schemars(extend("const" = super::json::SCHEMA))]
        schema: u32,
        /// True exactly when the exit code is 0.
        ok: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
        #[serde(flatten)]
        fields: T,
    }
    let mut schema = output::<Result<T>>();
    schema["anyOf"] = json!([{"required": schema["required"]}, {"required": ["error"]}]);
    schema["required"] = json!(["schema", "ok"]);
    schema
}

/// By its own name, by the file's, or by the words of a command.
pub fn named(words: &[String]) -> Result<Value> {
    let typed = words.join("-").replace(' ', "-");
    let name = match typed.as_str() {
        "alfred.toml" => "config",
        "checklist.json" => "checklist-file",
        other => other,
    };
    let find = |name: &str| SCHEMAS.iter().find(|(known, _)| *known == name);
    let of_group = || {
        find(
            name.split_once('-')
                .filter(|(group, _)| ["checklist", "ledger", "gate"].contains(group))?
                .0,
        )
    };
    find(name).or_else(of_group).map(|(_, generate)| generate()).ok_or_else(|| {
        Error::new(Code::Usage, format!("there is no schema '{typed}'"))
            .suggest(name, SCHEMAS.iter().map(|(name, _)| *name))
            .hint("`alfred schema` lists them")
    })
}
