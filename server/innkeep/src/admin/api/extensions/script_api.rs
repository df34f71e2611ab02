//! The script API as a flat list, from which an editor completes names.

use innkeep_core::api::{self, HOOKS, Owner, Param};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::admin::api::extract::Json;
use crate::admin::api::routes::Routes;
use crate::admin::auth::Role;

pub(super) fn routes() -> Routes {
    Routes::default().read(Role::Viewer, routes!(describe_script_api))
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ScriptApiKind {
    /// A global, or a member of a module such as `store`.
    Function,
    Method,
    Property,
    /// What a script may define.
    Handler,
}

#[derive(Serialize, ToSchema)]
struct ScriptApiItem {
    kind: ScriptApiKind,
    /// `room`, `zone`, `user`, `entity` or a module's name. Null for a global.
    #[schema(required)]
    owner: Option<&'static str>,
    name: &'static str,
    params: Vec<&'static str>,
    doc: &'static str,
}

/// List what scripts can call, read and define
#[utoipa::path(get, path = "/api/script-api", tag = "extensions", responses((status = OK, body = Vec<ScriptApiItem>)))]
async fn describe_script_api() -> Json<Vec<ScriptApiItem>> {
    let item = |kind, owner: Owner, name, params: &[Param], doc| ScriptApiItem {
        kind,
        owner: name_of(owner),
        name,
        params: params.iter().map(|param| param.name).collect(),
        doc,
    };
    let mut items = Vec::new();
    for function in api::functions() {
        for &owner in function.owners {
            let is_plain = matches!(owner, Owner::Global | Owner::Module(_));
            let kind = if is_plain { ScriptApiKind::Function } else { ScriptApiKind::Method };
            items.push(item(kind, owner, function.name, function.params, function.doc));
        }
    }
    for property in api::properties() {
        let owners = property.owners.iter();
        items.extend(
            owners.map(|&owner| item(ScriptApiKind::Property, owner, property.name, &[], property.doc)),
        );
    }
    items.extend(
        HOOKS.iter().map(|hook| item(ScriptApiKind::Handler, hook.owner, hook.name, hook.params, hook.doc)),
    );
    Json(items)
}

fn name_of(owner: Owner) -> Option<&'static str> {
    match owner {
        Owner::Global => None,
        Owner::Module(name) => Some(name),
        Owner::Room => Some("room"),
        Owner::Zone => Some("zone"),
        Owner::User => Some("user"),
        Owner::Entity => Some("entity"),
    }
}
