//! `--json`: exactly one object.

use serde_json::{Value, json};

use super::Report;
use crate::model::{Error, Exit};

/// The version of every JSON result.
pub const SCHEMA: u32 = 1;

/// A result as `--json` gives it.
pub fn result(report: &impl Report) -> Value {
    let mut object = json!({"schema": SCHEMA, "ok": report.exit() == Exit::Passed});
    if let (Some(object), Value::Object(fields)) = (object.as_object_mut(), json!(report)) {
        object.extend(fields);
        object.extend(report.error().map(|error| ("error".to_owned(), json!(error))));
    }
    object
}

/// An error as `--json` gives it.
pub fn failure(error: &Error) -> Value {
    json!({"schema": SCHEMA, "ok": false, "error": error})
}

/// One line. What JSON allows raw but a terminal or a CI runner would obey is escaped.
pub fn render(value: &Value) -> String {
    let mut text = value.to_string().replace("##[", r"#\u0023[");
    let is_harmful = |c: char| c.is_control() || crate::model::text::is_bidi_control(c);
    while let Some(found) = text.chars().find(|c| is_harmful(*c)) {
        text = text.replace(found, &format!("\\u{:04x}", found as u32));
    }
    text + "\n"
}
