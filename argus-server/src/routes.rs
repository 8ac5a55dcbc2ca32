//! Every route, once: the router, the access rules and the OpenAPI document all come from here.

use std::sync::Arc;

use argus_store::Capability::{self, Approve, Execute, Ingest, View};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::{from_fn, from_fn_with_state, map_request};
use axum::routing::{MethodRouter, get, post};

use crate::failure::Failure;
use crate::{App, api, cookie, guard, ingest, metrics, openapi, pages};

pub(crate) const LARGEST_BODY: usize = 20 << 20;
const LARGEST_FORM: usize = 64 << 10;

/// Who may use a route.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Nothing,
    /// A token that is not limited to a cluster, since the route is not about one.
    Everywhere(Capability),
    /// Any token with it. The handler keeps it to its cluster.
    InReach(Capability),
}

pub(crate) struct Route {
    pub(crate) method: &'static str,
    pub(crate) path: &'static str,
    pub(crate) need: Need,
    pub(crate) summary: &'static str,
    handler: MethodRouter<Arc<App>>,
}

macro_rules! table {
    ($($method:ident $path:literal, $need:expr, $handler:expr, $summary:literal;)+) => {
        vec![$(Route { method: stringify!($method), path: $path, need: $need, summary: $summary, handler: $method($handler) }),+]
    };
}

pub(crate) fn all() -> Vec<Route> {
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
    table! {
        get "/healthz", Nothing, async || "ok\n", "Whether the process is up";
        get "/signin", Nothing, pages::session::form, "The sign-in page";
        post "/signin", Nothing, pages::session::sign_in, "Keep a token in a cookie";
        post "/signout", Nothing, pages::session::sign_out, "Forget the cookie";
        get "/assets/argus.css", Nothing, pages::stylesheet, "The pages' styles";
        get "/assets/argus.js", Nothing, pages::script, "The pages' script";
        get "/", InReach(View), pages::overview::page, "The overview page";
        get "/runs", Everywhere(View), pages::runs::list, "The page that lists runs";
        get "/runs/{id}", Everywhere(View), pages::run::page, "A run's page";
        get "/compare", Everywhere(View), pages::runs::compare, "The page that compares two runs";
        get "/incidents", InReach(View), pages::incidents::list, "The page that lists incidents";
        get "/incidents/{id}", InReach(View), pages::incidents::page, "An incident's page";
        post "/incidents/{id}", InReach(Approve), pages::incidents::decide, "Decide on an incident, from its page";
        get "/metrics", Everywhere(View), metrics::page, "Prometheus metrics";
        post "/v1/traces", Everywhere(Ingest), http(Traces), "OTLP/HTTP, as protobuf or JSON";
        post "/v1/logs", Everywhere(Ingest), http(Logs), "OTLP/HTTP. Records with GenAI content join their trace";
        post "/v1/metrics", Everywhere(Ingest), http(Metrics), "OTLP/HTTP. Every data point is reported as rejected";
        post "/opentelemetry.proto.collector.trace.v1.TraceService/Export", Everywhere(Ingest), grpc(Traces), "OTLP/gRPC, as /v1/traces";
        post "/opentelemetry.proto.collector.logs.v1.LogsService/Export", Everywhere(Ingest), grpc(Logs), "OTLP/gRPC, as /v1/logs";
        post "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", Everywhere(Ingest), grpc(Metrics), "OTLP/gRPC, as /v1/metrics";
        get "/api/v1/openapi.json", InReach(View), openapi::document, "This document";
        get "/api/v1/overview", Everywhere(View), api::overview, "Failures over time, and the nodes most often to blame";
        get "/api/v1/runs", Everywhere(View), api::runs, "List runs, newest first";
        post "/api/v1/runs", Everywhere(Ingest), api::save_run, "Store a run that Argus has packed";
        get "/api/v1/runs/{id}", Everywhere(View), api::run, "A run, with its steps";
        get "/api/v1/runs/{id}/packed", Everywhere(View), api::packed_run, "A whole run, for another Argus";
        get "/api/v1/diff", Everywhere(View), api::diff, "Where two runs part";
        get "/api/v1/incidents", InReach(View), api::incidents, "List incidents, newest first";
        get "/api/v1/incidents/{id}", InReach(View), api::incident, "An incident";
        get "/api/v1/incidents/{id}/runs", Everywhere(View), api::runs_during, "Runs that failed on its workloads meanwhile";
        post "/api/v1/incidents/{id}/decisions", InReach(Approve), api::decide, "Approve, reject, undo, mute or close";
        get "/api/v1/audit", Everywhere(View), api::audit, "The audit log, oldest first";
        get "/api/v1/agents", InReach(View), api::agents, "Clusters' agents, and what each can see";
        get "/api/v1/agent/key", InReach(Ingest), api::key, "The public key of approvals";
        post "/api/v1/agent/reports", InReach(Ingest), api::report, "An agent's findings. Plans come back only with `execute`";
        post "/api/v1/agent/progress/{id}", InReach(Execute), api::progress, "How far an agent has come with a plan";
    }
}

pub(crate) fn router(app: Arc<App>) -> Router {
    let add = |router: Router<Arc<App>>, route: Route| {
        let is_upload = matches!(route.need, Need::Everywhere(Ingest) | Need::InReach(Ingest));
        let limited = route.handler.layer(DefaultBodyLimit::max(if is_upload {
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
    let routes = all().into_iter().fold(Router::new(), add).fallback(missing);
    let guarded = routes
        .layer(from_fn_with_state(app.clone(), guard::check_origin))
        .layer(from_fn(guard::finish))
        .with_state(app);
    // A router's layers run once it has chosen a route, so a path can only be changed outside it.
    Router::new()
        .fallback_service(guarded)
        .layer(from_fn(cookie::under_secret_path))
        .layer(map_request(guard::name_host))
}
