//! Axum's extractors, made to refuse in the API's own form and to name the field at fault.

use std::error::Error;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::admin::auth::Caller;
use crate::admin::error::ApiError;

pub(super) struct Json<T>(pub T);
pub(super) struct Path<T>(pub T);
pub(super) struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        match axum::Json::from_request(request, state).await {
            Ok(axum::Json(value)) => Ok(Self(value)),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                Err(ApiError::too_large("The request's body is too large."))
            }
            Err(rejection) => Err(unreadable::<serde_json::Error>(&rejection, rejection.body_text())),
        }
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| ApiError::bad_request(rejection.body_text()))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|rejection| unreadable::<serde::de::value::Error>(&rejection, rejection.body_text()))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(parts.extensions.get().cloned().ok_or_else(|| anyhow::anyhow!("this route admits strangers"))?)
    }
}

/// `Cause` is the error of the format that was being read.
fn unreadable<Cause: Error + 'static>(rejection: &(dyn Error + 'static), message: String) -> ApiError {
    let mut causes = std::iter::successors(Some(rejection), |&error| error.source());
    match causes.find_map(|error| error.downcast_ref::<serde_path_to_error::Error<Cause>>()) {
        Some(error) if error.path().iter().len() > 0 => {
            ApiError::invalid(error.path().to_string(), error.inner().to_string())
        }
        _ => ApiError::bad_request(message),
    }
}
