//! The routes under `/api`, and the OpenAPI document that is derived from them.

mod folder;
mod logs;
mod session;
mod zones;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::get;
use tower_http::timeout::RequestBodyDeadlineLayer;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};
use utoipa::{Modify, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Context;
use super::error::ApiError;

const MAX_BODY_BYTES: usize = 16 * 1024;
const MAX_BODY_TIME: Duration = Duration::from_secs(10);
const DEFAULT_PAGE_ITEMS: usize = 100;
const MAX_PAGE_ITEMS: usize = 1000;

#[derive(OpenApi)]
#[openapi(
    info(title = "Innkeep admin API", description = "Everything that the dashboard shows and does."),
    security(("token" = []), ("cookie" = [])),
    components(schemas(ApiError)),
    modifiers(&Credentials)
)]
struct Description;

struct Credentials;

impl Modify for Credentials {
    fn modify(&self, document: &mut utoipa::openapi::OpenApi) {
        let components = document.components.get_or_insert_default();
        components.add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
        let cookie = ApiKeyValue::with_description("innkeep_session_8081", "Named after the admin port.");
        components.add_security_scheme("cookie", SecurityScheme::ApiKey(ApiKey::Cookie(cookie)));
    }
}

pub(super) fn router(context: Arc<Context>) -> Router {
    let guarded = OpenApiRouter::new()
        .routes(routes!(session::session))
        .routes(routes!(session::logout))
        .routes(routes!(zones::list_zones))
        .routes(routes!(zones::list_rooms))
        .routes(routes!(zones::list_users))
        .routes(routes!(zones::reload_zone))
        .routes(routes!(folder::reload))
        .routes(routes!(folder::list_problems))
        .routes(routes!(logs::read_logs))
        .route_layer(from_fn_with_state(context.clone(), admit));
    let (router, document) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(session::setup))
        .routes(routes!(session::login))
        .merge(guarded)
        .split_for_parts();

    let document = document.to_pretty_json().expect("an OpenAPI document is JSON") + "\n";
    router
        .route("/api/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], document)))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "bad_request", "This route takes another method.")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(RequestBodyDeadlineLayer::new(MAX_BODY_TIME))
        .with_state(context)
}

/// Refuses strangers, and gives handlers the `Caller` as an extension.
async fn admit(
    State(context): State<Arc<Context>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let caller = context.auth.identify(request.method(), request.headers())?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Runs `work` off the threads that serve sockets.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> anyhow::Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}

fn page_size(limit: Option<usize>) -> Result<usize, ApiError> {
    let limit =
        Some(limit.unwrap_or(DEFAULT_PAGE_ITEMS)).filter(|limit| (1..=MAX_PAGE_ITEMS).contains(limit));
    limit.ok_or_else(|| ApiError::invalid("limit", format!("The limit must be from 1 to {MAX_PAGE_ITEMS}.")))
}
