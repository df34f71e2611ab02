//! A route is added together with who may use it. That one statement is its guard, its line in the
//! OpenAPI document, and whether it is audited.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponseParts, Response, ResponseParts};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use super::blocking;
use crate::admin::Context;
use crate::admin::auth::{Caller, Role};
use crate::admin::error::ApiError;

type Route = UtoipaMethodRouter<Arc<Context>>;

#[derive(Default)]
pub(super) struct Routes(pub OpenApiRouter<Arc<Context>>);

/// What a change did, in words for the audit log, such as "kicked Ada from arcade".
#[derive(Clone)]
pub(super) struct Did(pub String);

impl IntoResponseParts for Did {
    type Error = std::convert::Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Self::Error> {
        parts.extensions_mut().insert(self);
        Ok(parts)
    }
}

#[derive(Clone)]
struct Access {
    role: Role,
    runs_code: bool,
    is_change: bool,
    operation: String,
}

impl Routes {
    /// Changes nothing, whatever its method.
    pub fn read(self, role: Role, route: Route) -> Self {
        self.add(role, false, false, route)
    }

    pub fn write(self, role: Role, route: Route) -> Self {
        self.add(role, false, true, route)
    }

    /// Puts the caller's code on the server, or runs it there.
    pub fn code(self, route: Route) -> Self {
        self.add(Role::Owner, true, true, route)
    }

    /// Runs the caller's code away from any room, and keeps nothing.
    pub fn code_trial(self, route: Route) -> Self {
        self.add(Role::Owner, true, false, route)
    }

    /// For the routes that have been added so far.
    pub fn body_limit(self, bytes: usize) -> Self {
        Self(self.0.layer(DefaultBodyLimit::max(bytes)))
    }

    pub fn merge(self, other: Self) -> Self {
        self.0.get_openapi().components.iter().flat_map(|ours| &ours.schemas).for_each(|(name, schema)| {
            let theirs = other.0.get_openapi().components.as_ref().and_then(|all| all.schemas.get(name));
            assert!(theirs.is_none_or(|theirs| theirs == schema), "two schemas are both called {name}");
        });
        Self(self.0.merge(other.0))
    }

    fn add(self, role: Role, runs_code: bool, is_change: bool, route: Route) -> Self {
        let (schemas, mut paths, handler) = route;
        let items = paths.paths.values_mut();
        let methods = items.flat_map(|item| {
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
        });
        let [operation] = &mut methods.flatten().collect::<Vec<_>>()[..] else {
            panic!("each handler is added by itself");
        };
        let refusal = ResponseBuilder::new()
            .description("A refusal")
            .content("application/json", Content::new(Some(Ref::from_schema_name("ApiError"))));
        operation.responses.responses.insert("4XX".into(), refusal.into());
        let notes = operation.extensions.get_or_insert_default();
        notes.insert("x-role".into(), serde_json::json!(role));
        notes.extend(runs_code.then(|| ("x-runs-code".into(), true.into())));

        let operation = operation.operation_id.clone().unwrap_or_default();
        let guard = from_fn_with_state(Access { role, runs_code, is_change, operation }, authorize);
        self.merge(Self(OpenApiRouter::new().routes((schemas, paths, handler.route_layer(guard)))))
    }
}

/// Comes before the request's path, query and body are read.
async fn authorize(
    State(access): State<Access>,
    Extension(context): Extension<Arc<Context>>,
    caller: Caller,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if caller.role < access.role {
        let message = format!("This takes the role {}, and yours is {}.", access.role, caller.role);
        return Err(ApiError::new(StatusCode::FORBIDDEN, "denied", message));
    }
    if access.runs_code && !context.settings.current().script_editing {
        let message = "This server takes no scripts or snippets from here: script_editing is off.";
        return Err(ApiError::new(StatusCode::FORBIDDEN, "editing_off", message));
    }
    if !access.is_change {
        return Ok(next.run(request).await);
    }
    // A task of its own, so that hanging up neither stops a change halfway nor keeps it out of the log.
    let change = tokio::spawn(async move {
        let route = Did(format!("{} {}", request.method(), request.uri().path()));
        let mut response = next.run(request).await;
        if response.status().is_success() || response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let Did(what) = response.extensions_mut().remove().unwrap_or(route);
            blocking(move || context.audit.record(&caller, &access.operation, &what)).await?;
        }
        Ok(response)
    });
    change.await.map_err(anyhow::Error::from)?
}
