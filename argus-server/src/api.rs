//! The service's requests over HTTP.

use argus_service::{Request, requests};
use argus_store::Token;
use axum::body::Bytes;
use axum::extract::{Path, RawPathParams, RawQuery, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde_json::{Map, Value};

use crate::failure::{Failure, Reply};
use crate::{App, Shared, blocking};

pub(crate) type Caller = Extension<Token>;

impl App {
    /// The pages ask this way too, so they obey the same rules as the API.
    pub(crate) async fn ask<R: Request>(&self, token: &Token, mut request: R) -> Reply<R::Reply> {
        if request.page().is_some_and(|page| *page.limit.get_or_insert(100) > 1000) {
            return Err(Failure::bad(
                "`limit` may be at most 1000; ask for one page after another",
            ));
        }
        let token = token.clone();
        Ok(blocking(&self.pool, move |store| argus_service::ask(store, &token, request)).await?)
    }
}

fn in_path(path: &RawPathParams) -> impl Iterator<Item = (String, String)> {
    path.iter().map(|(name, value)| (name.to_owned(), value.to_owned()))
}

pub(crate) async fn get<R: Request>(
    State(app): Shared,
    caller: Caller,
    path: RawPathParams,
    RawQuery(query): RawQuery,
) -> Reply {
    let query = query.unwrap_or_default();
    let pairs = url::form_urlencoded::parse(query.as_bytes()).into_owned().chain(in_path(&path));
    let request: R = argus_service::from_query(pairs)?;
    Ok(Json(app.ask(&caller, request).await?).into_response())
}

pub(crate) async fn post<R: Request>(
    State(app): Shared,
    caller: Caller,
    path: RawPathParams,
    Json(mut fields): Json<Map<String, Value>>,
) -> Reply {
    fields.extend(in_path(&path).map(|(name, value)| (name, value.into())));
    let request: R = serde_json::from_value(fields.into()).map_err(Failure::bad)?;
    let reply = app.ask(&caller, request).await?;
    Ok(if size_of::<R::Reply>() == 0 {
        StatusCode::NO_CONTENT.into_response()
    } else {
        Json(reply).into_response()
    })
}

pub(crate) async fn packed_run(
    State(app): Shared,
    Path(id): Path<String>,
) -> Reply<impl IntoResponse> {
    let packed = blocking(&app.pool, move |store| argus_store::pack(&store.load(&id)?)).await?;
    Ok(([("content-type", "application/x-argus-run")], packed))
}

pub(crate) async fn save_run(State(app): Shared, caller: Caller, body: Bytes) -> Reply<StatusCode> {
    blocking(&app.pool, move |store| requests::save_packed(store, &caller, &body)).await?;
    Ok(StatusCode::NO_CONTENT)
}
