//! The one form in which the API refuses.

use std::borrow::Cow;
use std::io::ErrorKind;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use innkeep_core::fault::Fault;
use innkeep_core::snapshot::Unreadable;
use innkeep_core::snapshot::codec::{Reader, Stored};
use innkeep_core::store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

use crate::folder::edit::EditError;

#[derive(Debug, Serialize, ToSchema)]
pub(super) struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    /// For programs, such as `not_logged_in` or `not_found`.
    #[schema(value_type = String)]
    code: Cow<'static, str>,
    /// For people.
    message: String,
    /// The field of the request that is at fault, or the first key at fault in a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    field: Option<String>,
    /// All that is wrong with a file that was refused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    faults: Vec<FileFault>,
    #[serde(skip)]
    retry_seconds: Option<u16>,
}

/// What is wrong in a file, and where.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(super) struct FileFault {
    /// From the game folder.
    pub file: String,
    pub line: usize,
    pub cause: String,
    /// In a TOML file, the key's dotted path.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub field: Option<String>,
}

impl From<Fault> for FileFault {
    fn from(fault: Fault) -> Self {
        Self { file: fault.file, line: fault.line, cause: fault.cause, field: None }
    }
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code: code.into(),
            message: message.into(),
            field: None,
            faults: Vec::new(),
            retry_seconds: None,
        }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    pub fn invalid(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::bad_request(message).at(field)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, "conflict", message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    /// A file that would not load.
    pub fn faults(faults: impl IntoIterator<Item = impl Into<FileFault>>) -> Self {
        let faults: Vec<FileFault> = faults.into_iter().map(Into::into).collect();
        let first = faults.first();
        let message = first.map(|FileFault { file, line, cause, .. }| format!("{file}:{line}: {cause}"));
        let field = first.and_then(|fault| fault.field.clone());
        Self {
            field,
            faults,
            ..Self::new(StatusCode::BAD_REQUEST, "invalid_file", message.unwrap_or_default())
        }
    }

    pub fn rate_limited(seconds: u64) -> Self {
        let message = format!("Too many attempts. Try again in {seconds} s.");
        Self {
            retry_seconds: seconds.try_into().ok(),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message)
        }
    }

    /// Names the field at fault.
    pub fn at(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn message(&self) -> &str {
        &self.message
    }
}

/// From a room's node to the lead. No room is refused for a file, or for too many attempts.
impl Stored for ApiError {
    fn write(&self, out: &mut Vec<u8>) {
        (
            self.status.as_u16().to_le_bytes(),
            self.code.to_string(),
            (self.message.clone(), self.field.clone()),
        )
            .write(out);
    }

    fn read(from: &mut Reader) -> Result<Self, Unreadable> {
        let (status, code, (message, field)): (_, String, (String, _)) = from.take()?;
        let status =
            StatusCode::from_u16(u16::from_le_bytes(status)).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Ok(Self { code: code.into(), field, ..Self::new(status, "", message) })
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let retry = self.retry_seconds.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, retry, challenge, Json(self)).into_response()
    }
}

/// The server's own fault: the cause goes to the log, not to the caller.
impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("an admin request failed: {error:#}");
        let (code, message) = match error.chain().find_map(|cause| cause.downcast_ref()) {
            Some(StoreError::Failed(_)) => {
                ("store_failed", "The store failed; the server's log has the cause.")
            }
            _ => ("internal", "The server failed; its log has the cause."),
        };
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, code, message)
    }
}

impl From<EditError> for ApiError {
    fn from(error: EditError) -> Self {
        let message = error.to_string();
        match error {
            EditError::Changed(_) | EditError::Exists(_) => Self::conflict(message),
            EditError::Outside(_) => Self::bad_request(message),
            EditError::Io(_, cause) => match cause.kind() {
                ErrorKind::InvalidFilename | ErrorKind::IsADirectory | ErrorKind::NotADirectory => {
                    Self::bad_request(message)
                }
                _ => Self::new(StatusCode::INTERNAL_SERVER_ERROR, "file_failed", message),
            },
        }
    }
}
