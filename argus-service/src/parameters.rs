//! Reads a request from a query or from keyword arguments, by its schema.

use argus_core::excerpt;
use argus_store::StoreError;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value as Json};

use crate::{Request, Result};

/// The schema of each of a request's fields, by name, and whether it is required.
pub fn parameters_of<R: Request>() -> Vec<(String, Json, bool)> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<R>().to_value();
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let fields = schema["properties"].as_object().into_iter().flatten();
    fields.map(|(name, field)| (name.clone(), field.clone(), is_required(name))).collect()
}

/// Refuses a name that the request does not have, and a value that does not fit, by name.
pub fn from_arguments<R: Request>(arguments: Map<String, Json>) -> Result<R> {
    let known: Vec<String> = parameters_of::<R>().into_iter().map(|(name, ..)| name).collect();
    if let Some(unknown) = arguments.keys().find(|name| !known.contains(name)) {
        let there_are = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        let why =
            format!("there is no parameter `{}`; there are {there_are}", excerpt(unknown, 80));
        return Err(StoreError::Invalid(why));
    }
    let read =
        |fields: Map<_, _>| serde_json::from_value(fields.into()).map_err(|it| it.to_string());
    read(arguments.clone()).map_err(|error| {
        // Serde does not say which field it was, so see which one it was not without.
        let is_at_fault = |name: &&String| {
            let mut rest = arguments.clone();
            rest.remove(*name);
            let left = read(rest).err();
            left.as_ref() != Some(&error) && !left.is_some_and(|it| it.starts_with("missing"))
        };
        let name = arguments.keys().find(is_at_fault).map(|name| format!("`{name}` is wrong: "));
        StoreError::Invalid(name.unwrap_or_default() + &excerpt(&error, 300))
    })
}

/// The same, where every value is text, and a list repeats its name.
pub fn from_query<R: Request>(pairs: impl IntoIterator<Item = (String, String)>) -> Result<R> {
    let fields = parameters_of::<R>();
    let mut arguments = Map::new();
    for (name, text) in pairs {
        let field = fields.iter().find(|(known, ..)| *known == name);
        let kind =
            field.and_then(|(_, field, _)| field["type"].as_str().or(field["type"][0].as_str()));
        let value = match kind {
            Some("boolean" | "integer") => serde_json::from_str(&text).unwrap_or(text.into()),
            Some("array") => {
                let earlier = arguments.get(&name).and_then(Json::as_array).into_iter().flatten();
                earlier.cloned().chain([text.into()]).collect()
            }
            _ => text.into(),
        };
        arguments.insert(name, value);
    }
    from_arguments(arguments)
}
