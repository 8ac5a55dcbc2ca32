//! A request that is refused. `replies` words it for whoever asked: a browser, an OTLP exporter
//! or a program.

use argus_store::StoreError;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub(crate) type Reply<T = Response> = Result<T, Failure>;

pub(crate) struct Failure(pub(crate) StatusCode, pub(crate) String);

impl Failure {
    pub(crate) fn bad(why: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    pub(crate) fn forbidden(why: impl ToString) -> Self {
        Self(StatusCode::FORBIDDEN, why.to_string())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let status = match &error {
            // The cause names the database, which callers need not know.
            StoreError::Unusable { .. } => {
                return Self(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the store cannot be used now; try again soon".to_owned(),
                );
            }
            StoreError::NotFound { .. } => StatusCode::NOT_FOUND,
            StoreError::Forbidden(_) => StatusCode::FORBIDDEN,
            StoreError::Ambiguous { .. }
            | StoreError::Invalid(_)
            | StoreError::Refused(argus_incident::Refusal::NoReason) => StatusCode::BAD_REQUEST,
            StoreError::Refused(argus_incident::Refusal::Replayed) => StatusCode::GONE,
            StoreError::Refused(_) | StoreError::Denied(_) => StatusCode::CONFLICT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

impl From<askama::Error> for Failure {
    fn from(error: askama::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}
