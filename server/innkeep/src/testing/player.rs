//! A fake player: what a client would know from the events that have reached it.

use std::collections::{BTreeMap, VecDeque};
use std::mem::take;
use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::protocol::{Event, Outgoing};
use innkeep_core::refusal::Refusal;
use innkeep_core::value::{Text, Value, merge};

/// Past this many events that the test has not read, the oldest go.
const MAX_UNREAD: usize = 100_000;

#[derive(Default)]
pub struct Player {
    pub name: Text,
    /// The last that a reply had.
    pub token: Option<Text>,
    /// In the order of joining.
    pub views: Vec<(RoomId, Value)>,
    /// The last that a patch had, since the room's welcome.
    pub acks: BTreeMap<RoomId, u64>,
    /// To the one request that is under way.
    pub reply: Option<Result<Value, Refusal>>,
    /// Whether that is one whose reply can be a welcome.
    pub is_joining: bool,
    pub link: Link,
    unread: VecDeque<Arc<Outgoing>>,
}

#[derive(Default)]
pub enum Link {
    #[default]
    Up,
    /// Holds what has been sent since.
    Dropped(Vec<Arc<Outgoing>>),
    /// What was sent since is lost, so only a fresh resume will do.
    Crashed,
    LoggedOut,
}

impl Player {
    pub fn receive(&mut self, outgoing: Arc<Outgoing>) {
        match &mut self.link {
            Link::Up => self.read(outgoing),
            Link::Dropped(missed) if missed.len() < MAX_UNREAD => missed.push(outgoing),
            Link::Dropped(_) => self.link = Link::Crashed,
            Link::Crashed | Link::LoggedOut => {}
        }
    }

    fn read(&mut self, outgoing: Arc<Outgoing>) {
        match &outgoing.event {
            Event::Reply { ok, .. } => {
                if take(&mut self.is_joining) && !ok.get("view").is_null() {
                    self.enter(ok);
                }
                return self.reply = Some(Ok(ok.clone()));
            }
            Event::Refused { error, .. } => return self.reply = Some(Err(error.clone())),
            event if let Some((room, patch, ack)) = event.as_patch() => {
                self.acks.extend(ack.map(|ack| (room, ack)));
                let views = self.views.iter_mut().filter(|(seat, _)| *seat == room);
                return views.for_each(|(_, view)| merge(view, &patch));
            }
            Event::Joined(welcome) => drop(self.enter(welcome)),
            Event::Left { room, .. } => self.exit(*room),
            Event::News(news) if news.get("ev").as_str() == Some("account") => {
                self.name = news.get("name").as_text().unwrap_or_default();
            }
            _ => {}
        }
        if self.unread.len() == MAX_UNREAD {
            self.unread.pop_front();
        }
        self.unread.push_back(outgoing);
    }

    /// `welcome` is a `join` reply or a `joined` event.
    fn enter(&mut self, welcome: &Value) -> Option<RoomId> {
        let (room, view) = (welcome.get("room").as_str()?.parse().ok()?, welcome.get("view").clone());
        self.acks.remove(&room);
        match self.views.iter_mut().find(|(seat, _)| *seat == room) {
            Some((_, old)) => *old = view,
            None => self.views.push((room, view)),
        }
        Some(room)
    }

    pub fn keep_token(&mut self, reply: &Value) {
        self.token = reply.get("token").as_text().or(self.token.take());
    }

    pub fn exit(&mut self, room: RoomId) {
        self.views.retain(|(seat, _)| *seat != room);
    }

    /// The room that they joined last, of those that they are still in.
    pub fn room(&self) -> Option<RoomId> {
        self.views.last().map(|&(room, _)| room)
    }

    pub fn lose_link(&mut self) {
        if let Link::Up = self.link {
            self.link = Link::Dropped(Vec::new());
        }
    }

    /// Reads what was missed.
    pub fn reconnect(&mut self) {
        if let Link::Dropped(missed) = take(&mut self.link) {
            missed.into_iter().for_each(|outgoing| self.read(outgoing));
        }
    }

    /// Takes the unread events that are `wanted`, as the JSON dialect's objects.
    pub fn take_events(&mut self, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut taken = Vec::new();
        self.unread.retain(|outgoing| {
            let event = serde_json::to_value(&outgoing.event).and_then(serde_json::from_value::<Value>);
            event.ok().filter(&wanted).map(|event| taken.push(event)).is_none()
        });
        taken
    }
}
