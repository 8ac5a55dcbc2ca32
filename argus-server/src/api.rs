//! The JSON API. The pages call the same functions, so both obey the same rules.

use std::time::Duration;

use argus_core::{Run, RunSummary};
use argus_incident::{AuditRecord, Incident, Orders, Progress, Report};
use argus_store::{
    Agent, Capability, DecisionRequest, Filter, IncidentFilter, Overview, Store, StoreError, Token,
};
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use crate::failure::{Failure, Reply};
use crate::{Shared, blocking};

pub(crate) type Caller = Extension<Token>;

fn page_size(limit: Option<u32>) -> Reply<Option<u32>> {
    match limit.unwrap_or(100) {
        size @ ..=1000 => Ok(Some(size)),
        _ => Err(Failure::bad("`limit` may be at most 1000; ask for one page after another")),
    }
}

#[derive(Deserialize)]
pub(crate) struct Period {
    pub(crate) days: Option<u32>,
}

pub(crate) async fn overview(
    State(app): Shared,
    Query(period): Query<Period>,
) -> Reply<Json<Overview>> {
    let (hours, count) = match period.days.unwrap_or(7) {
        1 => (1, 24),
        days @ 2..=7 => (6, 4 * days),
        days @ 8..=90 => (24, days),
        _ => return Err(Failure::bad("`days` must be from 1 to 90")),
    };
    Ok(Json(
        blocking(&app.pool, move |store| store.overview(Duration::from_secs(3600 * hours), count))
            .await?,
    ))
}

pub(crate) async fn runs(
    State(app): Shared,
    Query(mut filter): Query<Filter>,
) -> Reply<Json<Vec<RunSummary>>> {
    filter.limit = page_size(filter.limit)?;
    Ok(Json(blocking(&app.pool, move |store| store.list(&filter)).await?))
}

pub(crate) async fn run(State(app): Shared, Path(id): Path<String>) -> Reply<Json<Run>> {
    let mut run = blocking(&app.pool, move |store| store.load(&id)).await?;
    // Each step's input repeats the state, and would grow with the square of the run.
    run.steps.iter_mut().for_each(|step| step.input = Default::default());
    Ok(Json(run))
}

pub(crate) async fn packed_run(
    State(app): Shared,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    Ok((
        [("content-type", "application/x-argus-run")],
        blocking(&app.pool, move |store| argus_store::pack(&store.load(&id)?)).await?,
    ))
}

pub(crate) async fn save_run(State(app): Shared, body: Bytes) -> Reply<StatusCode> {
    let unpacked = tokio::task::spawn_blocking(move || argus_store::unpack(&body))
        .await
        .map_err(Failure::bad)?;
    let run = unpacked.map_err(|_| {
        Failure::bad("the body is not a run that Argus packed, or is over 256 MB unpacked")
    })?;
    if !(1..=200).contains(&run.summary.id.len())
        || run.steps.iter().zip(0..).any(|(step, index)| step.index != index)
    {
        return Err(Failure::bad("a run needs an id of up to 200 bytes, and its steps in order"));
    }
    blocking(&app.pool, move |store| store.save(&run)).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
pub(crate) struct Pair {
    pub(crate) a: String,
    pub(crate) b: String,
}

pub(crate) async fn diff(
    State(app): Shared,
    Query(Pair { a, b }): Query<Pair>,
) -> Reply<Json<argus_forensics::Diff>> {
    Ok(Json(
        blocking(&app.pool, move |store| {
            Ok(argus_forensics::diff(&store.load(&a)?, &store.load(&b)?))
        })
        .await?,
    ))
}

pub(crate) async fn incidents(
    State(app): Shared,
    Extension(token): Caller,
    Query(mut filter): Query<IncidentFilter>,
) -> Reply<Json<Vec<Incident>>> {
    filter.check().map_err(Failure::bad)?;
    if filter.cluster.is_some() && !token.reaches(filter.cluster.as_deref()) {
        return Ok(Json(Vec::new()));
    }
    (filter.limit, filter.cluster) = (page_size(filter.limit)?, token.cluster.or(filter.cluster));
    Ok(Json(blocking(&app.pool, move |store| store.incidents(&filter)).await?))
}

/// An incident in another cluster does not exist, as far as the token can tell.
fn within_reach(store: &Store, token: &Token, id: &str) -> Result<Incident, StoreError> {
    let found = Some(store.incident(id)?)
        .filter(|incident| token.reaches(incident.subject.cluster.as_deref()));
    found.ok_or(StoreError::NotFound { what: "incident", id: id.to_owned() })
}

pub(crate) async fn incident(
    State(app): Shared,
    Extension(token): Caller,
    Path(id): Path<String>,
) -> Reply<Json<Incident>> {
    Ok(Json(blocking(&app.pool, move |store| within_reach(store, &token, &id)).await?))
}

pub(crate) async fn runs_during(
    State(app): Shared,
    Path(id): Path<String>,
) -> Reply<Json<Vec<RunSummary>>> {
    Ok(Json(blocking(&app.pool, move |store| store.runs_during(&store.incident(&id)?)).await?))
}

pub(crate) async fn decide(
    State(app): Shared,
    Extension(token): Caller,
    Path(id): Path<String>,
    Json(request): Json<DecisionRequest>,
) -> Reply<Json<Incident>> {
    let decide = move |store: &Store| {
        store.decide(
            &within_reach(store, &token, &id)?.id,
            request.decision,
            &token.name,
            &request.reason,
        )
    };
    Ok(Json(blocking(&app.pool, decide).await?))
}

#[derive(Deserialize)]
pub(crate) struct Page {
    limit: Option<u32>,
    after: Option<u64>,
}

pub(crate) async fn audit(
    State(app): Shared,
    Query(page): Query<Page>,
) -> Reply<Json<Vec<AuditRecord>>> {
    let limit = page_size(page.limit)?.unwrap_or_default();
    Ok(Json(blocking(&app.pool, move |store| store.audit(page.after.unwrap_or(0), limit)).await?))
}

pub(crate) async fn agents(
    State(app): Shared,
    Extension(token): Caller,
) -> Reply<Json<Vec<Agent>>> {
    let all = blocking(&app.pool, Store::agents).await?;
    Ok(Json(all.into_iter().filter(|agent| token.reaches(Some(&agent.cluster))).collect()))
}

pub(crate) async fn key(State(app): Shared) -> Reply<Json<serde_json::Value>> {
    Ok(Json(json!({"key": blocking(&app.pool, Store::verifier).await?.to_string()})))
}

pub(crate) async fn report(
    State(app): Shared,
    Extension(token): Caller,
    Json(report): Json<Report>,
) -> Reply<Json<Orders>> {
    let is_here = |subject: &argus_core::Subject| subject.cluster.as_ref() == Some(&report.cluster);
    let is_its_own = report.faults.iter().all(|fault| {
        let mut plans = fault.recommendation.plan.iter().chain(&fault.recommendation.menu);
        is_here(&fault.subject)
            && plans.all(|proposal| {
                proposal.is_intact()
                    && is_here(&proposal.plan.target)
                    && proposal.plan.basis.cluster_id == report.cluster_id
            })
    });
    if !is_its_own
        || report.cluster.is_empty()
        || !(1..=200).contains(&report.cluster_id.len())
        || report.cluster_id.starts_with("graph:")
    {
        return Err(Failure::bad(
            "a report must name its cluster, speak only of that one, and give its plans their true digests",
        ));
    }
    if token.cluster.is_none() && !token.may(Capability::Execute) {
        return Err(Failure::forbidden(
            "a token for traces cannot speak for a cluster; make one with --cluster",
        ));
    }
    // A cluster is known by its identity, so a limited token must not bring another's.
    let known = blocking(&app.pool, Store::agents).await?;
    let is_foreign = |name: &String| !token.reaches(Some(name));
    if is_foreign(&report.cluster)
        || known
            .iter()
            .any(|agent| agent.cluster_id == report.cluster_id && is_foreign(&agent.cluster))
    {
        return Err(Failure::forbidden(format!(
            "the token of {} is limited to another cluster",
            token.name
        )));
    }
    let mut orders = blocking(&app.pool, move |store| store.report(&report)).await?;
    orders.work.retain(|_| token.may(Capability::Execute));
    Ok(Json(orders))
}

pub(crate) async fn progress(
    State(app): Shared,
    Extension(token): Caller,
    Path(id): Path<String>,
    Json(progress): Json<Progress>,
) -> Reply<StatusCode> {
    blocking(&app.pool, move |store| {
        store.progress(&within_reach(store, &token, &id)?.id, progress, &token.name)
    })
    .await?;
    Ok(StatusCode::NO_CONTENT)
}
