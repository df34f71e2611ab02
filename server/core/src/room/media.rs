//! Who publishes and subscribes to a room's media streams, and so where frames go. The frames never come here.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::ToCompactString;

use super::script::Returned;
use super::{Member, Room, World};
use crate::config::{StreamConfig, StreamReach};
use crate::fault::did_you_mean;
use crate::id::{Handle, UserId};
use crate::protocol::Op;
use crate::refusal::{Code, Refusal, quoted};
use crate::snapshot::Unreadable;
use crate::snapshot::codec::{decode, encode, stored_struct};
use crate::value::{Text, Tracked, Value};

#[derive(Clone)]
pub(crate) struct Media {
    streams: BTreeMap<Text, Stream>,
    /// The view's `streams`.
    pub(super) shown: Tracked,
    /// Goes up with all that may change a route, other than a move.
    edition: u64,
    reviewed: u64,
}

#[derive(Clone, Default)]
struct Stream {
    /// Each with their `info`.
    publishers: BTreeMap<UserId, Value>,
    /// Each with the only publishers whom they want, if they have named any.
    subscribers: BTreeMap<UserId, Option<BTreeSet<UserId>>>,
    /// By publisher, as the script has set them.
    audiences: BTreeMap<UserId, BTreeSet<UserId>>,
}

stored_struct!(Stream { publishers, subscribers, audiences });

/// Where one member's frames of one stream go.
#[derive(Debug, PartialEq)]
pub struct Route {
    pub from: UserId,
    pub stream: Text,
    pub config: StreamConfig,
    pub to: Vec<UserId>,
}

impl Default for Media {
    fn default() -> Self {
        Self { streams: BTreeMap::new(), shown: Tracked::new(Value::Null), edition: 0, reviewed: 0 }
    }
}

impl Media {
    pub(super) fn pack(&self) -> Vec<u8> {
        if self.streams.is_empty() { Vec::new() } else { encode(&self.streams) }
    }

    pub(super) fn unpack(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut media = Self { streams: decode(bytes)?, edition: 1, ..Self::default() };
        media.shown = Tracked::new(media.listing());
        Ok(media)
    }

    /// Something about the members or the settings has changed.
    pub(super) fn doubt(&mut self) {
        self.edition += u64::from(!self.streams.is_empty());
    }

    pub(super) fn is_unreviewed(&self) -> bool {
        self.edition != self.reviewed
    }

    /// What they asked for is of no use to a client that starts afresh.
    pub(super) fn forget_wishes(&mut self, user: UserId) {
        self.doubt();
        for stream in self.streams.values_mut() {
            stream.publishers.remove(&user);
            stream.subscribers.remove(&user);
        }
    }

    pub(super) fn forget_member(&mut self, user: UserId) {
        self.forget_wishes(user);
        self.streams.values_mut().for_each(|stream| drop(stream.audiences.remove(&user)));
    }

    /// Goes back to what it was, as a new edition.
    pub(super) fn roll_back(&mut self, earlier: Self) {
        (self.streams, self.edition) =
            (earlier.streams, self.edition + u64::from(self.edition != earlier.edition));
    }

    pub fn publishers(&self, stream: &str) -> impl Iterator<Item = UserId> {
        self.streams.get(stream).into_iter().flat_map(|stream| stream.publishers.keys().copied())
    }

    pub fn unpublish(&mut self, user: UserId, stream: &str) {
        self.change(stream).publishers.remove(&user);
    }

    pub fn set_audience(&mut self, user: UserId, stream: &str, audience: Option<BTreeSet<UserId>>) {
        let audiences = &mut self.change(stream).audiences;
        match audience {
            Some(audience) => audiences.insert(user, audience),
            None => audiences.remove(&user),
        };
    }

    fn change(&mut self, stream: &str) -> &mut Stream {
        self.edition += 1;
        self.streams.entry(stream.into()).or_default()
    }

    fn listing(&self) -> Value {
        let published = self.streams.iter().filter(|(_, stream)| !stream.publishers.is_empty());
        let entry = |(user, info): (&UserId, &Value)| (user.to_compact_string(), info.clone());
        let listing: crate::value::Map = published
            .map(|(name, stream)| (name.clone(), Value::Map(stream.publishers.iter().map(entry).collect())))
            .collect();
        if listing.is_empty() { Value::Null } else { Value::Map(listing) }
    }
}

impl World {
    pub fn stream_config(&self, name: &str) -> Result<StreamConfig, String> {
        self.config.streams.get(name).copied().ok_or_else(|| {
            let hint = did_you_mean(name, self.config.streams.keys().map(|name| name.as_str()));
            format!("the zone file gives this room no stream {}{hint}", quoted(name))
        })
    }

    fn check_publisher(&self, user: UserId, config: &StreamConfig) -> Result<(), Refusal> {
        if !config.spectators && self.members.get(&user).is_some_and(|member| member.is_spectator) {
            return Err(Code::DENIED.because("a spectator may not publish that stream"));
        }
        self.check_not_muted(user)
    }

    /// Ends what may not go on, and gives the patch to the view's `streams`.
    pub(super) fn review_media(&mut self) -> Option<Value> {
        if !self.media.is_unreviewed() {
            return None;
        }
        let mut streams = std::mem::take(&mut self.media.streams);
        streams.retain(|name, stream| {
            let Some(config) = self.config.streams.get(name.as_str()) else { return false };
            stream.publishers.retain(|&user, _| self.check_publisher(user, config).is_ok());
            !(stream.publishers.is_empty() && stream.subscribers.is_empty() && stream.audiences.is_empty())
        });
        let media = &mut self.media;
        (media.streams, media.reviewed) = (streams, media.edition);
        media.shown.set(media.listing());
        media.shown.take_patch()
    }
}

impl Room {
    /// `publish`, `subscribe` and their ends.
    pub(super) fn tune(&mut self, user: UserId, op: Op, fields: &Value) -> Result<Returned, Refusal> {
        let name = fields.get("stream").as_str().unwrap_or_default();
        let config = self.world.stream_config(name).map_err(|cause| Code::NOT_FOUND.because(cause))?;
        let info =
            Some(fields.get("info").clone()).filter(|info| !info.is_null()).unwrap_or(Value::empty_map());
        let args = [self.this(), Handle::User(user).into(), name.into(), info.clone()];
        let mut returned = Returned::default();
        match op {
            Op::Publish => {
                self.world.check_publisher(user, &config)?;
                let (others, most) = (
                    self.world.media.publishers(name).filter(|&it| it != user).count(),
                    config.max_publishers,
                );
                if others >= most.as_usize() {
                    return Err(
                        Code::LIST_FULL.because(format!("that stream has {} publishers already", most.0))
                    );
                }
                returned = self.run("on_publish", &args, None)?;
                self.world.media.change(name).publishers.insert(user, info);
            }
            Op::Subscribe => {
                returned = self.run("on_subscribe", &args[..3], None)?;
                let users = fields.get("users");
                let wanted =
                    (!users.is_null()).then(|| users.items().iter().filter_map(Value::parse).collect());
                self.world.media.change(name).subscribers.insert(user, wanted);
            }
            Op::Unpublish => self.world.media.unpublish(user, name),
            _ => drop(self.world.media.change(name).subscribers.remove(&user)),
        }
        Ok(returned)
    }

    /// While it stays the same, only moves can change [`Self::routes`].
    pub fn routes_edition(&self) -> u64 {
        self.world.media.edition
    }

    pub fn routes(&self) -> Vec<Route> {
        let world = &self.world;
        let mut routes = Vec::new();
        for (name, stream) in &world.media.streams {
            let Some(&config) = self.config.streams.get(name.as_str()) else { continue };
            for &from in stream.publishers.keys().filter(|&&it| world.check_publisher(it, &config).is_ok()) {
                let mut to = match (config.reach, self.config.radius_of(&config)) {
                    (StreamReach::Nearby, Some(radius)) => self.in_earshot(from, radius),
                    _ => stream.subscribers.keys().copied().filter(|&user| user != from).collect(),
                };
                let team = world.members.get(&from).map(|member| &member.team).filter(|team| !team.is_null());
                let may_hear = |member: &Member| {
                    !member.persona.has_blocked(from)
                        && (config.reach != StreamReach::Team || team == Some(&member.team))
                };
                to.retain(|user| {
                    let wanted = stream.subscribers.get(user);
                    wanted.is_some_and(|wanted| wanted.as_ref().is_none_or(|wanted| wanted.contains(&from)))
                        && stream.audiences.get(&from).is_none_or(|audience| audience.contains(user))
                        && world.members.get(user).is_some_and(may_hear)
                });
                routes.push(Route { from, stream: name.clone(), config, to });
            }
        }
        routes
    }
}
