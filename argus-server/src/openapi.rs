//! The OpenAPI document: the table of routes, with the shapes in `openapi.json`.

use axum::Json;
use serde_json::{Value, json};

use crate::routes::{self, Need};

pub(crate) async fn document() -> Json<Value> {
    let mut document: Value =
        serde_json::from_str(include_str!("openapi.json")).unwrap_or_default();
    for route in routes::all() {
        let is_api = route.path.starts_with("/api/") || crate::ingest::is_path(route.path);
        let item = &mut document["paths"][route.path];
        if route.path.contains("{id}") {
            item["parameters"] = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}, "description": "An id, or a unique prefix"}]);
        }
        let operation = &mut item[route.method];
        (operation["summary"], operation["tags"]) =
            (route.summary.into(), json!([if is_api { "api" } else { "pages" }]));
        if operation["responses"].is_null() {
            operation["responses"]["200"] = json!({"description": route.summary});
        }
        if route.path.starts_with("/api/") {
            operation["responses"]["default"] = json!({"$ref": "#/components/responses/Error"});
        }
        match route.need {
            Need::Nothing => operation["security"] = json!([]),
            Need::Everywhere(capability) | Need::InReach(capability) => {
                operation["x-capability"] = capability.to_string().into();
                operation["x-for-one-cluster"] = matches!(route.need, Need::InReach(_)).into();
            }
        }
    }
    Json(document)
}
