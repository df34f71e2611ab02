//! The way of an event to a login's client: it is counted, kept for a resume, and put on the link, if any.

use std::sync::Arc;

use innkeep_core::id::{RoomId, UserId};
use innkeep_core::protocol::{Event, Outgoing, datagram};
use innkeep_core::value::{Text, Value};

use super::link::{Link, Writes};
use super::moves::{self, Moves};
use super::stream::Stream;

#[derive(Default)]
pub(super) struct Outflow {
    /// `None` while the login is dropped.
    pub link: Option<Arc<Link>>,
    /// Set while the link waits to resume fresh, and so gets nothing of the old stream.
    pub is_muted: bool,
    /// `None` if there is nothing to go on from: before the login's reply, and after a crash.
    pub stream: Option<Stream>,
    /// The token for the reply to a login that is under way. Rooms never see one.
    pub token: Option<Text>,
    /// Rooms whose events would mean nothing to a client that has resumed fresh, until they send a view.
    pub unseen: Vec<RoomId>,
    /// Requests that have an id and no answer yet.
    pub unanswered: u32,
    pub moves: Option<Box<Moves>>,
    /// Sent, and not yet in the login's figures.
    pub datagram_bytes: usize,
}

/// An event as a room gave it, or one that was made in its place.
enum Held<'a> {
    Given(&'a Outgoing),
    Made(Arc<Outgoing>),
}

impl Held<'_> {
    fn get(&self) -> &Outgoing {
        match self {
            Self::Given(outgoing) => outgoing,
            Self::Made(outgoing) => outgoing,
        }
    }
}

impl Outflow {
    pub fn is_on(&self, link: &Arc<Link>) -> bool {
        self.link.as_ref().is_some_and(|current| Arc::ptr_eq(current, link))
    }

    /// Returns whether the link was lagging before these. Without `writes`, the link's task is woken to write them.
    /// With `viewer`, they are from a room whose moves may go by datagram.
    pub fn push<'a>(
        &mut self,
        events: impl IntoIterator<Item = &'a Outgoing>,
        limit_bytes: usize,
        writes: Option<&mut Writes>,
        viewer: Option<UserId>,
    ) -> bool {
        let is_flowing = !self.is_muted && self.stream.is_some();
        let outlet = self.link.as_ref().filter(|_| is_flowing).and_then(|link| link.datagrams());
        if outlet.is_none() && self.moves.is_none() {
            return self.push_to_stream(events, limit_bytes, writes);
        }
        let (mut for_stream, mut loose) = (Vec::new(), Vec::new());
        let moves = self.moves.get_or_insert_default();
        let was_settled = moves.settle_at.is_none();
        for outgoing in events {
            let is_seen = outgoing.event.room().is_none_or(|room| !self.unseen.contains(&room));
            match (&outgoing.event, &outlet) {
                (Event::Patch { patch, ack }, _) => {
                    let (rest, moved) = moves.split(patch, viewer.filter(|_| is_seen && outlet.is_some()));
                    if ack.is_some() || rest.shared().is_some() || !rest.pieces().is_empty() {
                        for_stream.push(Held::Made(Outgoing::new(Event::patch(rest, *ack))));
                    }
                    loose.extend(moved);
                    continue;
                }
                (Event::Joined(_) | Event::Left { .. }, _) => {
                    outgoing.event.room().into_iter().for_each(|room| moves.forget(room))
                }
                (_, Some((outlet, dialect))) if outgoing.is_unreliable && is_seen => {
                    let whole = datagram(None, outgoing.encoded(*dialect));
                    if whole.len() <= outlet.max_bytes() {
                        self.datagram_bytes += outlet.send(whole);
                        continue;
                    }
                }
                _ => {}
            }
            for_stream.push(Held::Given(outgoing));
        }
        let is_lagging = self.push_to_stream(for_stream.iter().map(Held::get), limit_bytes, writes);
        if let (Some((outlet, dialect)), Some(stream)) = (outlet, &self.stream) {
            let all =
                loose.iter().flat_map(|it| moves::datagrams(it, stream.sent(), dialect, outlet.max_bytes()));
            self.datagram_bytes += all.map(|datagram| outlet.send(datagram)).sum::<usize>();
        }
        if was_settled && !loose.is_empty() {
            self.link.iter().for_each(|link| link.wake());
        }
        is_lagging
    }

    /// Puts on the stream the moves of the entities that are at rest, or of `all`.
    pub fn settle(&mut self, all: bool, limit_bytes: usize) {
        let Some(patches) = self.moves.as_mut().map(|moves| moves.settle(all)) else { return };
        self.moves.take_if(|_| all);
        self.push_to_stream(patches.iter().map(|patch| &**patch), limit_bytes, None);
    }

    fn push_to_stream<'a>(
        &mut self,
        events: impl IntoIterator<Item = &'a Outgoing>,
        limit_bytes: usize,
        writes: Option<&mut Writes>,
    ) -> bool {
        let Self { link, is_muted, stream, token, unseen, unanswered, .. } = self;
        let mut writer = link.as_ref().filter(|_| !*is_muted).and_then(|link| link.writer());
        let is_lagging = writer.as_ref().is_some_and(|writer| writer.is_lagging());
        let link_dialect = link.as_ref().map(|link| link.origin.dialect);
        for outgoing in events {
            let event = &outgoing.event;
            if let Event::Reply { .. } | Event::Refused { .. } = event {
                *unanswered = unanswered.saturating_sub(1);
            }
            if !unseen.is_empty() && is_held_back(unseen, event) {
                continue;
            }
            let greeting = greeting(token, event);
            // A link that is not muted has the dialect of the stream, if there is one.
            if let Some(stream) = stream.as_mut().filter(|_| greeting.is_none()) {
                let message = stream.encode(outgoing);
                writer.iter_mut().for_each(|writer| writer.push(message.clone()));
                stream.keep(message, limit_bytes);
                continue;
            }
            if let (Some(writer), Some(dialect)) = (&mut writer, link_dialect) {
                writer.push(greeting.as_deref().unwrap_or(outgoing).encoded(dialect).clone());
            }
            if greeting.is_some() {
                *stream = link_dialect.map(|dialect| Stream::new(0, dialect));
            }
        }
        if let (Some(writer), Some(writes)) = (writer, writes) {
            writer.finish(writes);
        }
        if *is_muted && *unanswered == 0 {
            link.iter().for_each(|link| link.wake());
        }
        is_lagging
    }
}

/// Nothing else is taken while a login is under way, so the next reply is its own.
fn greeting(token: &mut Option<Text>, event: &Event) -> Option<Arc<Outgoing>> {
    let Event::Reply { re, ok: Value::Map(fields) } = event else { return None };
    let token = Value::Text(token.take()?);
    let fields = fields.clone().into_iter().chain([("resume".into(), token)]);
    Some(Outgoing::new(Event::Reply { re: *re, ok: Value::Map(fields.collect()) }))
}

fn is_held_back(unseen: &mut Vec<RoomId>, event: &Event) -> bool {
    let Some(room) = event.room().filter(|room| unseen.contains(room)) else { return false };
    let is_news = matches!(event, Event::Joined(_) | Event::Left { .. });
    if is_news {
        unseen.retain(|&other| other != room);
    }
    !is_news
}
