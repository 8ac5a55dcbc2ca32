//! The OpenAPI document, made from the table of routes and the types of their requests.

use argus_service::{Need, Request, Route};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

const ABOUT: &str = "Objects may gain fields, and enumerations values. x-capability is what a route's token \
                     needs, and x-for-one-cluster says whether a token that is limited to a cluster may use it.";

/// Gives the parameters, the body and the responses of a route.
pub(crate) type Describe = fn(&mut SchemaGenerator) -> Value;

pub(crate) fn request<R: Request>(schemas: &mut SchemaGenerator) -> Value {
    let of = |schema: schemars::Schema| json!({"application/json": {"schema": schema}});
    let mut operation = match size_of::<R::Reply>() {
        0 => json!({"responses": {"204": {"description": "Done"}}}),
        _ => {
            json!({"responses": {"200": {"description": "Done", "content": of(schemas.subschema_for::<R::Reply>())}}})
        }
    };
    if R::ROUTE.method == "get" {
        let fields =
            argus_service::parameters_of::<R>().into_iter().filter(|(name, ..)| name != "id");
        let parameter = |(name, schema, required)| json!({"name": name, "in": "query", "required": required, "schema": schema});
        operation["parameters"] = fields.map(parameter).collect();
    } else {
        let mut body = R::json_schema(schemas);
        // The path has the id.
        body.pointer_mut("/properties").and_then(Value::as_object_mut).map(|all| all.remove("id"));
        body.pointer_mut("/required")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|all| all.retain(|name| name != "id"));
        operation["requestBody"] = json!({"required": true, "content": of(body)});
    }
    operation
}

pub(crate) fn plain(_: &mut SchemaGenerator) -> Value {
    json!({"responses": {"200": {"description": "Done"}}})
}

pub(crate) fn otlp(_: &mut SchemaGenerator) -> Value {
    let content = json!({"application/x-protobuf": {}, "application/json": {}});
    json!({"requestBody": {"required": true, "content": content}, "responses": {"200": {"description": "Done", "content": content}}})
}

pub(crate) fn takes_packed_run(_: &mut SchemaGenerator) -> Value {
    let body = json!({"required": true, "content": {"application/x-argus-run": {}}});
    json!({"requestBody": body, "responses": {"204": {"description": "Done"}}})
}

pub(crate) fn gives_packed_run(_: &mut SchemaGenerator) -> Value {
    json!({"responses": {"200": {"description": "Done", "content": {"application/x-argus-run": {}}}}})
}

pub(crate) fn document(routes: impl Iterator<Item = (Route, Describe)>) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let mut paths = json!({});
    for (route, describe) in routes {
        let is_api = route.path.starts_with("/api/") || crate::ingest::is_path(route.path);
        let mut operation = describe(&mut schemas);
        operation["summary"] = route.summary.into();
        operation["tags"] = json!([if is_api { "api" } else { "pages" }]);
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
        paths[route.path][route.method] = operation;
        if route.path.contains("{id}") {
            paths[route.path]["parameters"] = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]);
        }
    }
    let error = json!({"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Argus", "version": "1", "description": ABOUT},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Error": {"description": "Why not", "content": {"application/json": {"schema": error}}}},
            "schemas": schemas.take_definitions(true),
        },
    })
}
