//! A settings file in JSON, edited in place so that its comments, layout and numbers stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

use crate::sys::files::BOM;

/// The text of a file that holds one object.
pub struct JsonFile {
    root: CstRootNode,
    object: CstObject,
}

impl JsonFile {
    /// An empty text is an empty object. The error says why the host would refuse the file too.
    pub fn parse(text: &str, may_have_comments: bool) -> Result<Self, String> {
        let text = Some(text.trim_start_matches(BOM)).filter(|it| !it.trim().is_empty());
        let options = ParseOptions {
            allow_comments: may_have_comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root =
            CstRootNode::parse(text.unwrap_or("{}\n"), &options).map_err(|it| it.to_string())?;
        let object = root.object_value_or_create().ok_or("it is not an object")?;
        Ok(Self { root, object })
    }

    /// What it says.
    pub fn settings(&self) -> Map<String, Value> {
        match self.object.to_serde_value() {
            Some(Value::Object(settings)) => settings,
            _ => Map::new(),
        }
    }

    /// Its text once it says this; `None` when nothing at all is left of it.
    pub fn rewritten(self, settings: &Map<String, Value>) -> Option<String> {
        update_object(&self.object, settings);
        let text = self.root.to_string();
        text.contains(|c: char| !c.is_whitespace() && !"{}".contains(c)).then_some(text)
    }
}

fn update_object(object: &CstObject, wanted: &Map<String, Value>) {
    for property in object.properties() {
        let Some(value) = property.decoded_name().and_then(|name| wanted.get(&name)) else {
            property.remove();
            continue;
        };
        match (property.object_value(), property.array_value(), value) {
            (Some(inner), _, Value::Object(members)) => update_object(&inner, members),
            (_, Some(inner), Value::Array(elements)) => update_array(&inner, elements),
            _ => {}
        }
    }
    for (name, value) in wanted.iter().filter(|(name, _)| object.get(name).is_none()) {
        object.append(name, input(value));
    }
}

/// alfred takes elements out and adds them at the end. One that has changed is written anew.
fn update_array(array: &CstArray, wanted: &[Value]) {
    let mut kept = 0;
    for element in array.elements() {
        let value = element.to_serde_value().unwrap_or_default();
        let Some(offset) = wanted[kept..].iter().position(|it| *it == value) else {
            element.remove();
            continue;
        };
        for (index, changed) in wanted.iter().enumerate().skip(kept).take(offset) {
            array.insert(index, input(changed));
        }
        kept += offset + 1;
    }
    for value in &wanted[kept..] {
        array.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(name, it)| (name.clone(), input(it))).collect(),
        ),
    }
}
