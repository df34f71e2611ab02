//! The way of an event to a login's client: it is counted, kept for a resume, and put on the link, if any.

use std::sync::Arc;

use innkeep_core::id::RoomId;
use innkeep_core::protocol::{Event, Outgoing};
use innkeep_core::value::{Text, Value};

use super::link::{Link, Writes};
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
}

impl Outflow {
    pub fn is_on(&self, link: &Arc<Link>) -> bool {
        self.link.as_ref().is_some_and(|current| Arc::ptr_eq(current, link))
    }

    /// Returns whether the link was lagging before these. Without `writes`, the link's task is woken to write them.
    pub fn push<'a>(
        &mut self,
        events: impl IntoIterator<Item = &'a Outgoing>,
        limit_bytes: usize,
        writes: Option<&mut Writes>,
    ) -> bool {
        let Self { link, is_muted, stream, token, unseen, unanswered } = self;
        let mut writer = link.as_ref().filter(|_| !*is_muted).and_then(|link| link.writer());
        let is_lagging = writer.as_ref().is_some_and(|writer| writer.is_lagging());
        let link_dialect = link.as_ref().map(|link| link.dialect);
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
