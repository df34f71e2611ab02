//! All that the API does inside a room, as data, so that it can be done on the node where the room runs.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use innkeep_core::room::Intervention;
use innkeep_core::snapshot::codec::{Stored, decode, encode};
use serde::{Deserialize, Serialize};

use super::machines::{self, MachineQuery};
use super::map::{self, MapQuery};
use super::room::{self, RoomInterest};
use super::values::{self, LookQuery, VarQuery};
use super::{reach, snippets};
use crate::admin::error::ApiError;
use crate::cluster::Ask;
use crate::zone::Door;

#[derive(Deserialize, Serialize)]
pub(super) enum Visit {
    Read {
        interest: RoomInterest,
        with_secrets: bool,
    },
    Map(MapQuery),
    Machines(MachineQuery),
    Machine {
        holder: String,
    },
    Look(LookQuery),
    Var(VarQuery),
    Snippet(String),
    /// As it is recorded, in Base64.
    Intervention(String),
}

/// A visit's answer, as JSON.
pub(super) struct Seen(pub String);

impl IntoResponse for Seen {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}

fn seen(answer: impl Serialize) -> Result<Seen, ApiError> {
    Ok(Seen(serde_json::to_string(&answer).map_err(anyhow::Error::from)?))
}

impl Visit {
    pub fn intervention(intervention: &Intervention) -> Self {
        Self::Intervention(BASE64_STANDARD.encode(encode(intervention)))
    }

    pub async fn pay(self, door: &Door) -> Result<Seen, ApiError> {
        if let Self::Snippet(_) | Self::Intervention(_) = self {
            door.wake_if_persistent().await?;
        }
        let ask = |zone| Ask::Visit(zone, door.room, serde_json::json!(self).to_string());
        match door.ask_host::<Result<String, ApiError>>(ask).await? {
            Some(answer) => answer.map(Seen),
            None => self.pay_here(door).await,
        }
    }

    async fn pay_here(self, door: &Door) -> Result<Seen, ApiError> {
        match self {
            Self::Read { interest, with_secrets } => {
                seen(room::look_inside(door, interest, with_secrets).await?)
            }
            Self::Map(query) => seen(map::draw(door, query).await?),
            Self::Machines(query) => seen(machines::list(door, query).await?),
            Self::Machine { holder } => seen(machines::watch(door, holder).await?),
            Self::Look(query) => seen(values::look(door, query).await?),
            Self::Var(query) => seen(values::whole_var(door, query).await?),
            Self::Snippet(code) => seen(snippets::run(door, code).await?),
            Self::Intervention(text) => {
                let bytes = BASE64_STANDARD.decode(text).map_err(anyhow::Error::from)?;
                reach::intervene(door, decode(&bytes).map_err(anyhow::Error::from)?)
                    .await
                    .and_then(|_| seen(()))
            }
        }
    }
}

/// On a room's node, for the lead, which has checked who asks.
pub async fn answer_visit(door: Door, visit: String) -> impl Stored + Send {
    let answer =
        async { serde_json::from_str::<Visit>(&visit).map_err(anyhow::Error::from)?.pay_here(&door).await };
    answer.await.map(|Seen(json)| json)
}
