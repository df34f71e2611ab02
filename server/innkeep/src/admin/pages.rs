//! Serves the dashboard's files out of the binary, and says what a browser may do with any answer.

use axum::http::{HeaderName, HeaderValue, Method, Uri, header};
use axum::response::{Html, IntoResponse, Response};

use super::auth::new_token;
use super::error::ApiError;

const POLICY: &str = "default-src 'none'; script-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; style-src 'self'";
/// What Vite leaves in `index.html`. The code editor needs a nonce for the style sheet that it makes.
const NONCE_PLACEHOLDER: &str = "NONCE_OF_THIS_PAGE";

/// Any path outside `/api` and `/assets` gets `index.html`, whose script reads the URL.
pub(super) async fn serve(method: Method, uri: Uri) -> Result<Response, ApiError> {
    let path = uri.path().trim_start_matches('/');
    let is_view = !matches!(path.split('/').next(), Some("api" | "assets"));
    let file = innkeep_dashboard::FILES
        .get_file(if is_view { "index.html" } else { path })
        .filter(|_| matches!(method, Method::GET | Method::HEAD))
        .ok_or_else(|| ApiError::not_found("There is no such route."))?;

    if is_view {
        let nonce = new_token();
        let page = String::from_utf8_lossy(file.contents()).replace(NONCE_PLACEHOLDER, &nonce);
        let policy = format!("{POLICY} 'nonce-{nonce}'");
        return Ok(([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response());
    }
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    // An asset's name holds a hash of its content.
    let headers =
        [(header::CONTENT_TYPE, kind.as_ref()), (header::CACHE_CONTROL, "max-age=31536000, immutable")];
    Ok((headers, file.contents()).into_response())
}

pub(super) async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer` a browser may send `Origin: null` even to the page's own origin.
        (header::REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
