//! Putting a request to a zone's room, which alone changes its players' records, and wording its answer.

use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::StatusCode;
use axum::http::request::Parts;
use innkeep_core::id::UserId;
use innkeep_core::protocol::Op;
use innkeep_core::refusal::{Refusal, quoted};
use innkeep_core::room::{Act, Chore, Question};
use innkeep_core::value::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use utoipa::{IntoParams, ToSchema};

use crate::admin::Context;
use crate::admin::api::monitor::running_zone;
use crate::admin::api::paging::limit_within;
use crate::admin::auth::Caller;
use crate::admin::error::ApiError;
use crate::admin::table::convert;
use crate::zone::Zone;

/// The zone's room reads a page between its players' requests, and a record can be large.
const MAX_PAGE_ITEMS: u32 = 100;
/// No `next` is longer.
const MAX_AFTER_BYTES: usize = 600;

/// The running zone that a route's `{zone}` names, and who asks it.
pub(super) struct Desk {
    pub zone: Arc<Zone>,
    caller: Caller,
}

/// A record has it in seconds since 1970.
#[derive(Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime, description = "In whole seconds.")]
pub(super) struct Moment(i64);

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct PlayerMention {
    pub id: String,
    /// Null for a guest who has gone, and for a deleted account.
    pub name: Option<String>,
}

/// A page of a list that is not counted.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Batch<T> {
    items: Vec<T>,
    /// Pass this as `after` to go on; null at the end. A page may have it with few items or none.
    #[schema(required)]
    next: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct BatchQuery {
    /// The `next` of the page before.
    pub after: Option<String>,
    #[param(minimum = 1, maximum = 100, default = 100)]
    pub limit: Option<u32>,
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&jiff::Timestamp::from_second(self.0).unwrap_or(jiff::Timestamp::MAX))
    }
}

impl BatchQuery {
    pub fn fields(&self) -> Result<Value, ApiError> {
        if self.after.as_ref().is_some_and(|after| after.len() > MAX_AFTER_BYTES) {
            return Err(ApiError::invalid("after", "Pass the `next` of the page before."));
        }
        Ok(Value::map([("after", self.after.as_deref().into()), ("limit", page_size(self.limit)?.into())]))
    }
}

pub(super) fn page_size(limit: Option<u32>) -> Result<u32, ApiError> {
    limit_within(limit.unwrap_or(MAX_PAGE_ITEMS) as usize, MAX_PAGE_ITEMS as usize).map(|limit| limit as u32)
}

pub(super) fn user_id(text: &str) -> Result<UserId, ApiError> {
    text.parse().map_err(|()| ApiError::not_found(format!("{} is no user's id, such as u.7.", quoted(text))))
}

/// Holds the fields to the rules of a player's request, and names the one at fault.
pub(super) fn check(op: Op, fields: &Value) -> Result<(), ApiError> {
    op.check(fields).map_err(|Refusal { message, .. }| match message.split('`').collect::<Vec<_>>()[..] {
        ["", field, rule] => ApiError::invalid(field, format!("The {field}{rule}.")),
        _ => ApiError::bad_request(sentence(&message)),
    })
}

impl FromRequestParts<Arc<Context>> for Desk {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, context: &Arc<Context>) -> Result<Self, ApiError> {
        let path = RawPathParams::from_request_parts(parts, context).await;
        let path = path.map_err(|rejection| ApiError::bad_request(rejection.body_text()))?;
        let zone = path.iter().find_map(|(key, value)| (key == "zone").then_some(value));
        let zone = running_zone(context, zone.unwrap_or_default())?;
        Ok(Self { zone, caller: Caller::from_request_parts(parts, context).await? })
    }
}

impl Desk {
    /// Answers once all that it did is on disk. Nothing checks `fields` on the way.
    pub async fn ask<T: DeserializeOwned>(&self, chore: Chore, fields: Value) -> Result<T, ApiError> {
        let act = Act { chore, fields, by: self.caller.name().into() };
        Ok(convert(&self.zone.ask(Question::Act(act)).await.map_err(refused)?)?)
    }

    /// Makes a request that a moderator could make.
    pub async fn request<T: DeserializeOwned>(&self, op: Op, fields: Value) -> Result<T, ApiError> {
        check(op, &fields)?;
        self.ask(Chore::Request(op), fields).await
    }
}

pub(super) fn refused(Refusal { code, message }: Refusal) -> ApiError {
    let (status, code) = match &*code.0 {
        "not_found" => (StatusCode::NOT_FOUND, "not_found"),
        "bad_request" => (StatusCode::BAD_REQUEST, "bad_request"),
        "weak_password" => return ApiError::invalid("password", sentence(&message)),
        "bad_words" => return ApiError::invalid("name", "The zone's word filter refuses that name."),
        "name_taken" => return ApiError::conflict(sentence(&message)).at("name"),
        "rate_limited" => return ApiError::rate_limited(1),
        "store_busy" => (StatusCode::CONFLICT, "busy"),
        "store_failed" => (StatusCode::INTERNAL_SERVER_ERROR, "store_failed"),
        "script_error" => (StatusCode::CONFLICT, "script_error"),
        "shutting_down" | "zone_closed" => (StatusCode::SERVICE_UNAVAILABLE, "zone_stopping"),
        own => {
            let message = format!("The zone's script refuses, with {}: {message}", quoted(own));
            return ApiError::new(StatusCode::CONFLICT, "script_refused", message);
        }
    };
    ApiError::new(status, code, sentence(&message))
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
