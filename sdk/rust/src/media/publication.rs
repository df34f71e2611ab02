//! Sending a stream.

use std::fmt;

use serde::Serialize;

use super::roster::{Claim, Part};
use crate::driver::now;
use crate::session::Answer;
use crate::value::MAX_INTEGER;
use crate::wire::side;
use crate::{Client, Error, Reply, Result, Room, Value};

/// A stream that you publish. Clones share it, and it lasts through resumes. Dropping it does not unpublish.
#[derive(Clone)]
pub struct Publication {
    room: Room,
    claim: Claim,
}

impl Room {
    /// Starts one of the streams that the room's zone file names. `info` is a map of up to 1 KiB that members see in
    /// [`View::streams`](crate::View::streams), such as a decoder's settings, or `()`. Asking again replaces it.
    pub fn publish(&self, stream: &str, info: impl Serialize) -> Reply<Publication> {
        let request =
            self.request("publish", [("stream", Ok(stream.into())), ("info", Value::from_serde(info))]);
        self.ask_for_media(Part::Publisher, stream, request, Publication::of)
    }

    /// Ends a stream of yours.
    pub fn unpublish(&self, stream: &str) -> Reply<()> {
        self.end_media(Part::Publisher, stream);
        self.ask("unpublish", [("stream", Ok(stream.into()))])
    }
}

impl Publication {
    /// The stream's name.
    pub fn stream(&self) -> &str {
        &self.claim.stream
    }

    /// Whether it goes on. It ends with `unpublish` or the seat, and by a mute or a script.
    pub fn is_active(&self) -> bool {
        let mut session = self.room.client().session();
        session.seat(self.room.ticket()).is_ok_and(|seat| seat.media.entry(&self.claim).is_some())
    }

    /// Sends one frame. `time` is any clock of yours, up to 2^53; a `key` frame is one that can be decoded alone.
    ///
    /// It gives `false` if the frame was dropped, as while there is no link or the link is behind. So then are all
    /// up to the next key frame: make one soon. Once the publication has ended, it fails with `denied`.
    pub fn send(&self, time: u64, key: bool, data: &[u8]) -> Result<bool> {
        if time > MAX_INTEGER {
            return Err(Error::new("bad_request", "a frame's time is beyond 2^53"));
        }
        let frame = side::media(self.room.id(), self.stream(), time, key, data);
        let mut session = self.room.client().session();
        let ended = || Error::new("denied", format!("you no longer publish `{}`", self.stream()));
        let entry = session.seat(self.room.ticket())?.media.entry(&self.claim).ok_or_else(ended)?;
        let outcome = match entry.is_live && (key || !entry.needs_key) {
            true => session.channel.send_media(frame, data.len(), now()),
            false => Ok(false),
        };
        if let Some(entry) = session.seat(self.room.ticket())?.media.entry(&self.claim) {
            entry.needs_key = outcome != Ok(true);
        }
        session.driver.wake_by_ref();
        outcome
    }

    fn of(answer: Answer, client: &Client) -> Result<Self> {
        let Answer::Media(ticket, claim) = answer else { unreachable!("a publish is answered with a claim") };
        Ok(Self { room: Room::new(client.clone(), ticket), claim })
    }
}

impl fmt::Debug for Publication {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Publication").field("room", &self.room.id()).field("stream", &self.stream()).finish()
    }
}
