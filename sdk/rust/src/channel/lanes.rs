//! What goes round the counts, and ends with its link: datagrams, media, and the answers to heartbeats and marks.

use std::collections::VecDeque;
use std::time::Instant;

use bytes::Bytes;

use super::datagrams::Datagrams;
use super::uplink::Uplink;
use super::{Channel, Kind, News, Phase};
use crate::wire::datagram::Datagram;
use crate::wire::side::Side;
use crate::wire::unreadable;
use crate::{Error, Result, Text, Value};

/// For each way. Past it the link is given up, as the server needs every answer.
const MAX_ANSWERS: usize = 4096;

#[derive(Default)]
pub struct Lanes {
    pub datagrams: Datagrams,
    uplink: Uplink,
    /// Indexed by `Way`.
    answers: [VecDeque<Bytes>; 2],
}

/// A link's streams.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Main,
    Media,
}

impl Lanes {
    pub fn new(datagram_bytes: usize) -> Self {
        Self { datagrams: Datagrams::new(datagram_bytes), ..Self::default() }
    }

    pub fn poll_answer(&mut self, way: Way) -> Option<Bytes> {
        self.answers[way as usize].pop_front()
    }
}

impl Channel {
    /// By datagram if it can be. While there is no link it is dropped.
    pub fn send_unreliable(&mut self, request: &Value, now: Instant) -> Result<()> {
        let frame = self.within_limit(request.to_frame())?;
        match self.phase {
            Phase::Open if self.lanes.datagrams.fits(&frame) => self.lanes.datagrams.send(frame),
            Phase::Open => self.enqueue(frame, Kind::Perishable, now)?,
            _ => {}
        }
        Ok(())
    }

    /// For a room that wants its inputs by datagram.
    pub fn send_loose_input(&mut self, room: &Text, seq: u64, input: &Value, now: Instant) -> Result<()> {
        let frame = self.within_limit(input.to_frame())?;
        if self.lanes.datagrams.leaves_to_stream(room, seq, &frame, now) {
            return self.enqueue(frame, Kind::Perishable, now);
        }
        self.lanes.datagrams.send_input(room, seq, frame, now);
        Ok(())
    }

    /// The room's inputs up to this one need not go again.
    pub fn settle_inputs(&mut self, room: &str, ack: u64) {
        self.lanes.datagrams.settle(room, ack);
    }

    /// Returns whether it was taken. The zone's limit is on the data, without the frame's header.
    pub fn send_media(&mut self, frame: Bytes, data_bytes: usize, now: Instant) -> Result<bool> {
        self.check_size(data_bytes)?;
        Ok(self.phase == Phase::Open && self.lanes.uplink.send(frame, self.round_trip.get(), now))
    }

    pub fn handle_datagram(&mut self, bytes: &[u8]) {
        self.traffic.received_bytes += bytes.len() as u64;
        self.traffic.received_datagrams += 1;
        // Until the greeting is answered, it is not known which count it goes by.
        if let Some(datagram) = Datagram::read(bytes).filter(|_| self.phase == Phase::Open) {
            self.news.push_back(News::Datagram { datagram, read: self.receipts.count });
        }
    }

    /// Returns whether it was a side frame.
    pub fn handle_side_frame(&mut self, frame: &[u8], way: Way, now: Instant) -> bool {
        let Some(side) = Side::read(frame) else { return false };
        match side {
            _ if !matches!(self.phase, Phase::Greeting | Phase::Open) => {}
            Ok(Side::Heartbeat { answer } | Side::Mark { answer }) => {
                let answers = &mut self.lanes.answers[way as usize];
                answers.push_back(answer);
                if answers.len() > MAX_ANSWERS {
                    self.handle_lost(
                        Error::new(Error::DISCONNECTED, "the server asks, and does not read"),
                        now,
                    );
                }
            }
            Ok(Side::MarkAnswer(number)) => self.lanes.uplink.note_answer(number),
            Ok(Side::Media(media)) => {
                self.traffic.received_bytes += frame.len() as u64;
                self.news.push_back(News::Media(media));
            }
            Ok(Side::Hello(_) | Side::Unknown) => {}
            Err(cause) => self.end(unreadable(&cause.message())),
        }
        true
    }

    pub fn poll_datagram(&mut self) -> Option<Bytes> {
        let datagram = self.lanes.datagrams.poll_transmit()?;
        self.traffic.sent_bytes += datagram.len() as u64;
        self.traffic.sent_datagrams += 1;
        Some(datagram)
    }

    /// For the stream that media goes on, when it has nothing else to write.
    pub fn poll_media(&mut self) -> Option<Bytes> {
        if let Some(answer) = self.lanes.poll_answer(Way::Media) {
            return Some(answer);
        }
        self.lanes.uplink.poll_transmit().inspect(|frame| self.traffic.sent_bytes += frame.len() as u64)
    }
}
