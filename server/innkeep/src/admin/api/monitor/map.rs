//! Where a room's entities are, and which of them one member is sent.

use std::sync::Arc;

use axum::extract::State;
use cpu_time::ThreadTime;
use innkeep_core::room::{Extent, MapInterest, Mark, MemberRange};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::reach;
use super::room::{EntityKind, ms};
use super::search::given;
use super::visit::{Seen, Visit};
use crate::admin::Context;
use crate::admin::api::extract::{Path, Query};
use crate::admin::error::ApiError;
use crate::zone::Door;

#[derive(Serialize, ToSchema)]
pub(super) struct RoomMap {
    entity_count: usize,
    /// How many have a position.
    placed_count: usize,
    /// How many of those are within the ranges that were asked for.
    area_count: usize,
    /// Around all that have a position, whatever the ranges.
    #[schema(required)]
    extent: Option<MapExtent>,
    /// The first 100, by name, counted over the whole room.
    kinds: Vec<EntityKind>,
    /// Up to 3,000, oldest first. If there are more: all of the rarest kinds, and an even sample of the rest.
    entities: Vec<MapEntity>,
    /// The first 200 to join, the owners of `entities`, and `member`.
    members: Vec<MapMember>,
    /// Of `member`. Null without one, or if they are not in the room.
    #[schema(required)]
    range: Option<MapRange>,
    /// The processor time that the room spent on this answer.
    cpu_ms: f64,
}

/// x, y and z. An entity without `z` is at 0.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Vec<f64>)]
pub(super) struct MapPoint([f64; 3]);

#[derive(Serialize, ToSchema)]
pub(super) struct MapExtent {
    min: MapPoint,
    max: MapPoint,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MapEntity {
    id: String,
    kind: String,
    /// As the script holds it.
    at: MapPoint,
    /// A user's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    owner: Option<String>,
    /// Whether it is in the view of `member`. Only with a `range`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    sent: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MapMember {
    id: String,
    name: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct MapRange {
    /// Their viewpoint, or else the first 100 of their entities that give sight.
    eyes: Vec<MapPoint>,
    /// An entity enters their view this near to an eye. Null if distance hides nothing from them.
    #[schema(required)]
    enter_radius: Option<f64>,
    /// It leaves beyond this.
    #[schema(required)]
    leave_radius: Option<f64>,
}

#[derive(Deserialize, Serialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct MapQuery {
    /// Only entities whose `x` is within this range, such as `-50,120.5`.
    x: Option<String>,
    /// The same for `y`.
    y: Option<String>,
    /// The same for `z`.
    z: Option<String>,
    /// A member's id, for their range and for what they are sent.
    member: Option<String>,
    /// An entity's id, to have it in the answer wherever it is.
    entity: Option<String>,
}

impl MapQuery {
    fn interest(&self) -> Result<MapInterest, ApiError> {
        let mut area = Extent::EVERYWHERE;
        for (axis, (name, text)) in [("x", &self.x), ("y", &self.y), ("z", &self.z)].into_iter().enumerate() {
            let Some(text) = given(text) else { continue };
            (area.min[axis], area.max[axis]) = range(text).ok_or_else(|| {
                ApiError::invalid(name, "Give a range as two numbers, the lower first, such as -50,120.5.")
            })?;
        }
        let member = given(&self.member).map(str::parse).transpose();
        let entity = given(&self.entity).map(str::parse).transpose();
        Ok(MapInterest {
            area,
            member: member
                .map_err(|()| ApiError::invalid("member", "Name the member by their id, such as u.7."))?,
            entity: entity
                .map_err(|()| ApiError::invalid("entity", "Name the entity by its id, such as e.7."))?,
        })
    }
}

fn range(text: &str) -> Option<(f64, f64)> {
    let (min, max) = text.split_once(',')?;
    Some((min.trim().parse().ok()?, max.trim().parse().ok()?)).filter(|(min, max)| min <= max)
}

impl From<Mark> for MapEntity {
    fn from(Mark { id, kind, owner, at, is_sent }: Mark) -> Self {
        let owner = owner.map(|user| user.to_string());
        Self { id: id.to_string(), kind: kind.into(), at: MapPoint(at), owner, sent: is_sent }
    }
}

impl From<MemberRange> for MapRange {
    fn from(MemberRange { eyes, radii }: MemberRange) -> Self {
        let (enter_radius, leave_radius) = radii.unzip();
        Self { eyes: eyes.into_iter().map(MapPoint).collect(), enter_radius, leave_radius }
    }
}

/// Read where a room's entities are
///
/// It costs the room one pass over the positions. A room that is busy, asleep or stranded answers as it does
/// to `GET /api/rooms/{room}`.
#[utoipa::path(get, path = "/api/rooms/{room}/map", tag = "monitor", params(("room" = String, Path), MapQuery),
    responses((status = OK, body = RoomMap), (status = CONFLICT, body = ApiError),
        (status = SERVICE_UNAVAILABLE, body = ApiError)))]
pub(super) async fn read_room_map(
    State(context): State<Arc<Context>>,
    Path(room): Path<String>,
    Query(query): Query<MapQuery>,
) -> Result<Seen, ApiError> {
    query.interest()?;
    Visit::Map(query).pay(&reach::room(&context, &room)?).await
}

pub(super) async fn draw(door: &Door, query: MapQuery) -> Result<RoomMap, ApiError> {
    let interest = query.interest()?;
    let look = door.look(move |room, _| {
        let start = ThreadTime::now();
        (room.map(&interest), start.elapsed())
    });
    let (map, took) = look.await?;
    let members =
        map.members.into_iter().map(|(id, name)| MapMember { id: id.to_string(), name: name.into() });
    Ok(RoomMap {
        entity_count: map.entity_count,
        placed_count: map.placed_count,
        area_count: map.area_count,
        extent: map.extent.map(|Extent { min, max }| MapExtent { min: MapPoint(min), max: MapPoint(max) }),
        kinds: map.kinds.into_iter().map(Into::into).collect(),
        entities: map.marks.into_iter().map(Into::into).collect(),
        members: members.collect(),
        range: map.range.map(Into::into),
        cpu_ms: ms(took),
    })
}
