//! The routes under `/api`, and the OpenAPI document that is derived from them.

mod admins;
mod backups;
mod behaviours;
mod cluster;
mod config;
mod data;
mod declarations;
mod extensions;
mod extract;
mod logs;
mod monitor;
mod overview;
mod paging;
mod players;
mod playground;
mod recordings;
mod routes;
mod session;
mod settings;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state, map_request};
use axum::response::Response;
use axum::routing::get;
use tower_http::timeout::DeadlineBody;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};
use utoipa::{Modify, OpenApi};
use utoipa_axum::router::OpenApiRouter;

use super::Context;
use super::error::ApiError;
pub use monitor::answer_visit;
pub use recordings::answer_for_recordings;
use routes::Routes;

const MAX_BODY_BYTES: usize = 16 * 1024;
const MAX_BODY_TIME: Duration = Duration::from_secs(10);

#[derive(OpenApi)]
#[openapi(
    info(title = "Innkeep admin API", description = "Everything that the dashboard shows and does. \
        Each operation's `x-role` is the least role that may use it, of viewer, operator and owner. \
        Those with `x-runs-code` are refused while the setting `script_editing` is off."),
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
    let features = [
        session::routes(),
        overview::routes(),
        config::routes(),
        monitor::routes(),
        cluster::routes(),
        players::routes(),
        extensions::routes(),
        behaviours::routes(),
        logs::routes(),
        data::routes(),
        playground::routes(),
        backups::routes(),
        recordings::routes(),
        settings::routes(),
        admins::routes(),
    ];
    let Routes(guarded) = features.into_iter().fold(Routes::default(), Routes::merge);
    let (router, document) = OpenApiRouter::with_openapi(Description::openapi())
        .merge(session::routes_for_strangers())
        .merge(guarded.route_layer(from_fn_with_state(context.clone(), admit)))
        .split_for_parts();

    let mut document = serde_json::json!(document);
    // utoipa keeps an operation's `x-` keys in a hash map, and the document must be the same at every start.
    document["paths"].sort_all_objects();
    let document = format!("{document:#}\n");
    router
        .route("/api/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], document)))
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "bad_request", "This route takes another method.")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_request(limit_time))
        .with_state(context)
}

/// A backup may take any time to arrive, and its handler has limits of its own.
async fn limit_time(request: Request) -> Request {
    match request.uri().path() {
        backups::UPLOAD_PATH => request,
        _ => request.map(|body| Body::new(DeadlineBody::new(MAX_BODY_TIME, body))),
    }
}

/// Refuses strangers, and leaves in the request what each route's own guard needs.
async fn admit(
    State(context): State<Arc<Context>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (asked, method, headers) = (context.clone(), request.method().clone(), request.headers().clone());
    let caller = blocking(move || asked.auth.identify(from.ip(), &method, &headers)).await??;
    request.extensions_mut().insert(caller);
    request.extensions_mut().insert(context);
    Ok(next.run(request).await)
}

/// Runs `work` off the threads that serve sockets.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> anyhow::Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}
