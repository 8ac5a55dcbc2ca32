//! Every route, once: the router, the access rules and the OpenAPI document all come from here.

use std::sync::Arc;

use argus_service::requests::*;
use argus_service::{Need, Request, Route};
use argus_store::Capability::{Approve, Ingest, View};
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::{from_fn, from_fn_with_state, map_request};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};

use crate::failure::Failure;
use crate::limits::{LARGEST_BODY, LARGEST_FORM};
use crate::{App, api, cookie, guard, ingest, metrics, openapi, pages, replies};

struct Entry {
    route: Route,
    describe: openapi::Describe,
    handler: MethodRouter<Arc<App>>,
}

fn request<R: Request>() -> Entry {
    let handler = if R::ROUTE.method == "get" { get(api::get::<R>) } else { post(api::post::<R>) };
    Entry { route: R::ROUTE, describe: openapi::request::<R>, handler }
}

macro_rules! table {
    ($describe:expr; $($method:ident $path:literal, $need:expr, $handler:expr, $summary:literal;)+) => {
        [$(Entry {
            route: Route { method: stringify!($method), path: $path, need: $need, summary: $summary },
            describe: $describe,
            handler: $method($handler),
        }),+].into_iter()
    };
}

fn all() -> impl Iterator<Item = Entry> {
    let requests = [
        request::<GetOverview>(),
        request::<ListRuns>(),
        request::<GetRun>(),
        request::<Label>(),
        request::<MarkFalseAlarm>(),
        request::<GetThread>(),
        request::<DiffRuns>(),
        request::<GetStats>(),
        request::<Compare>(),
        request::<ListIncidents>(),
        request::<GetIncident>(),
        request::<ListRunsDuring>(),
        request::<Decide>(),
        request::<ListAudit>(),
        request::<ListAgents>(),
        request::<RetireAgents>(),
        request::<GetKey>(),
        request::<SendReport>(),
        request::<SendProgress>(),
    ];
    not_in_json().chain(requests)
}

fn not_in_json() -> impl Iterator<Item = Entry> {
    use Need::{Everywhere, InReach, Nothing};
    use argus_import::Telemetry::{Logs, Metrics, Traces};
    let http = |telemetry| {
        move |app, permit, headers, body| {
            ingest::http::export(telemetry, app, permit, headers, body)
        }
    };
    let grpc = |telemetry| {
        move |app, permit, request| ingest::grpc::export(telemetry, app, permit, request)
    };
    let plain = table! {
        openapi::plain;
        get "/healthz", Nothing, async || "ok\n", "Whether the process is up";
        get "/signin", Nothing, pages::session::form, "The sign-in page";
        post "/signin", Nothing, pages::session::sign_in, "Keep a token in a cookie";
        post "/signout", Nothing, pages::session::sign_out, "Forget the cookie";
        get "/assets/argus.css", Nothing, pages::stylesheet, "The pages' styles";
        get "/assets/argus.js", Nothing, pages::script, "The pages' script";
        get "/", InReach(View), pages::overview::page, "The overview page";
        get "/runs", Everywhere(View), pages::runs::list, "The page that lists runs";
        get "/runs/{id}", Everywhere(View), pages::run::page, "A run's page";
        post "/runs/{id}", Everywhere(Ingest), pages::run::label, "Label a run, from its page";
        get "/runs/{id}/export", Everywhere(View), pages::run::export, "A run's page as one file";
        get "/runs/{id}/text", Everywhere(View), pages::run::text, "The whole of a value that a run's page cuts";
        get "/compare", Everywhere(View), pages::compare::runs, "The page that compares two runs";
        get "/releases", Everywhere(View), pages::compare::releases, "The page that compares two releases";
        get "/thread", Everywhere(View), pages::thread::page, "A thread's page";
        get "/incidents", InReach(View), pages::incidents::list, "The page that lists incidents";
        get "/incidents/{id}", InReach(View), pages::incident::page, "An incident's page";
        post "/incidents/{id}", InReach(Approve), pages::incident::decide, "Decide on an incident, from its page";
        get "/metrics", Everywhere(View), metrics::page, "Prometheus metrics";
        post "/opentelemetry.proto.collector.trace.v1.TraceService/Export", Everywhere(Ingest), grpc(Traces), "OTLP/gRPC, as /v1/traces";
        post "/opentelemetry.proto.collector.logs.v1.LogsService/Export", Everywhere(Ingest), grpc(Logs), "OTLP/gRPC, as /v1/logs";
        post "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", Everywhere(Ingest), grpc(Metrics), "OTLP/gRPC, as /v1/metrics";
        get "/api/v1/openapi.json", InReach(View), api_document, "This document";
    };
    let otlp = table! {
        openapi::otlp;
        post "/v1/traces", Everywhere(Ingest), http(Traces), "OTLP/HTTP, as protobuf or JSON";
        post "/v1/logs", Everywhere(Ingest), http(Logs), "OTLP/HTTP. Records with GenAI content join their trace";
        post "/v1/metrics", Everywhere(Ingest), http(Metrics), "OTLP/HTTP. Every data point is reported as rejected";
    };
    let packed_in = table! {
        openapi::takes_packed_run;
        post "/api/v1/runs", Everywhere(Ingest), api::save_run, "Store a run that Argus has packed";
    };
    let packed_out = table! {
        openapi::gives_packed_run;
        get "/api/v1/runs/{id}/packed", Everywhere(View), api::packed_run, "A whole run, for another Argus";
    };
    plain.chain(otlp).chain(packed_in).chain(packed_out)
}

async fn api_document() -> Json<serde_json::Value> {
    Json(openapi::document(all().map(|entry| (entry.route, entry.describe))))
}

pub(crate) fn router(app: Arc<App>) -> Router {
    let add = |router: Router<Arc<App>>, Entry { route, handler, .. }| {
        let is_upload = matches!(route.need, Need::Everywhere(Ingest) | Need::InReach(Ingest));
        let limited = handler.layer(DefaultBodyLimit::max(if is_upload {
            LARGEST_BODY
        } else {
            LARGEST_FORM
        }));
        router.route(
            route.path,
            limited.route_layer(from_fn_with_state((app.clone(), route.need), guard::admit)),
        )
    };
    let missing = async || Failure(StatusCode::NOT_FOUND, "there is no such page".to_owned());
    let routes = all().fold(Router::new(), add).fallback(missing);
    let guarded = routes
        .layer(from_fn_with_state(app.clone(), guard::check_origin))
        .layer(from_fn(replies::finish))
        .with_state(app);
    // A router's layers run once it has chosen a route, so a path can only be changed outside it.
    Router::new()
        .fallback_service(guarded)
        .layer(from_fn(cookie::under_secret_path))
        .layer(map_request(guard::name_host))
}
