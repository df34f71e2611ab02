//! Serves the dashboard's files out of the binary.

use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::error::ApiError;

/// The dashboard's views. All of them get `index.html`, whose script reads the URL.
const VIEWS: [&str; 3] = ["", "setup", "zones"];

pub(super) async fn serve(method: Method, uri: Uri) -> Result<Response, ApiError> {
    let path = uri.path().trim_start_matches('/');
    let is_view = path.split('/').next().is_some_and(|first| VIEWS.contains(&first));
    let name = if is_view { "index.html" } else { path };
    let file =
        innkeep_dashboard::FILES.get_file(name).filter(|_| matches!(method, Method::GET | Method::HEAD));
    let file =
        file.ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "not_found", "There is no such route."))?;

    // An asset's name holds a hash of its content.
    let cache = if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let kind = mime_guess::from_path(name).first_or_octet_stream();
    Ok(([(header::CONTENT_TYPE, kind.as_ref()), (header::CACHE_CONTROL, cache)], file.contents())
        .into_response())
}
