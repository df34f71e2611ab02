//! A gate's ways to a login's rooms, and the answers that it is owed by them.

use std::sync::Arc;

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::RoomId;
use innkeep_core::protocol::{Event, RequestId, RoomRequest};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::room::Input;
use innkeep_core::stored_enum;
use innkeep_core::value::Text;

use super::Papers;
use crate::cluster::{Message, NodeId};
use crate::session::peer::{Standing, State};
use crate::session::{Frame, Peer};
use crate::zone::{Errand, Mail};

/// For a room that is between two nodes: what one login may have waiting.
const MAX_HELD: usize = 1024;
const MAX_HELD_BYTES: usize = 1 << 20;

pub(super) enum Way {
    At(NodeId),
    /// What waits for the room's next host, and its bytes.
    Held(Vec<Input>, usize),
    /// Its host has died. If it comes back, that is as it was earlier, so no request is kept for it.
    Lost(Vec<Input>),
}

/// Who owes an answer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Debtor {
    /// That of this term.
    Lead(u64),
    /// With its host, unless it is moving.
    Room(RoomId, Option<NodeId>),
}

stored_enum!(Way { 0 => At(host), 1 => Held(inputs, bytes), 2 => Lost(inputs) });
stored_enum!(Debtor { 0 => Lead(term), 1 => Room(room, host) });

impl Way {
    pub fn to(host: Option<NodeId>) -> Self {
        host.map_or(Self::Held(Vec::new(), 0), Self::At)
    }

    fn into_held(self) -> Vec<Input> {
        if let Self::Held(inputs, _) | Self::Lost(inputs) = self { inputs } else { Vec::new() }
    }
}

fn request_in(input: &Input) -> RequestId {
    if let Input::Request { id, .. } = input { *id } else { None }
}

fn outcome_unknown(id: RequestId) -> Event {
    Event::refusal(
        id,
        Code::OUTCOME_UNKNOWN.because("the node that had this request has gone; it may have been done"),
    )
}

impl Papers {
    pub(in crate::session) fn note_event(&mut self, event: &Event) {
        self.relies_on_lead |= matches!(event, Event::News(_));
        if let Event::Reply { re, .. } | Event::Refused { re, .. } = event
            && let Some(index) = self.awaited.iter().position(|(id, _)| id == re)
        {
            self.awaited.remove(index);
        }
    }

    /// For a fresh resume.
    pub(in crate::session) fn forget_requests(&mut self) {
        self.awaited.clear();
        self.ways
            .iter_mut()
            .filter(|(_, way)| matches!(way, Way::Held(..)))
            .for_each(|(_, way)| *way = Way::to(None));
    }

    /// Gives whether the room is on another node. If that is not known just now, the frame is dropped.
    pub(in crate::session) fn send_frame(&self, room: RoomId, stream: &Text, frame: &Arc<Frame>) -> bool {
        let way = self.ways.iter().find(|(far, _)| *far == room);
        if let Some(&(_, Way::At(host))) = way {
            let (login, stream, frame) = (self.login, stream.clone(), frame.clone());
            self.cluster.send(host, Message::Published { login, room, stream, frame });
        }
        way.is_some()
    }

    fn take_way(&mut self, room: RoomId) -> Option<Way> {
        self.relays.retain(|relay| relay.room != room);
        self.ways.extract_if(.., |(far, _)| *far == room).next().map(|(_, way)| way)
    }

    fn change_debtor(&mut self, is_old: impl Fn(Debtor) -> bool, new: Debtor) {
        self.awaited.iter_mut().filter(|(_, debtor)| is_old(*debtor)).for_each(|(_, debtor)| *debtor = new);
    }
}

impl State {
    /// For a cluster's peer, and one of its rooms wherever that is.
    pub(in crate::session) fn tell_room(&mut self, room: RoomId, input: Input) -> Result<(), Refusal> {
        if room == ZONE_ROOM {
            return self.send_errand(Errand::ToZone(input.into()));
        }
        let (request, papers) = (request_in(&input), self.papers.as_mut().ok_or_else(Refusal::not_a_member)?);
        let host = match papers.ways.iter_mut().find(|(far, _)| *far == room) {
            Some((_, Way::At(host))) => {
                papers.cluster.send(*host, Message::Input { login: papers.login, room, input });
                Some(*host)
            }
            Some((_, Way::Held(inputs, bytes))) => {
                if let Input::Request { request, .. } = &input {
                    if inputs.len() >= MAX_HELD || *bytes >= MAX_HELD_BYTES {
                        return Err(
                            Code::RATE_LIMITED.because("the room is moving, and too much is waiting for it")
                        );
                    }
                    *bytes += request.size();
                }
                inputs.push(input);
                None
            }
            Some((_, Way::Lost(inputs))) => {
                match input {
                    Input::Request { id: None, request: RoomRequest::Input { .. }, .. } => {}
                    Input::Request { .. } => {
                        return Err(Code::SHUTTING_DOWN.because("the room's node has gone; try again"));
                    }
                    input => inputs.push(input),
                }
                None
            }
            None => {
                let here = papers.cluster.id;
                self.tell_room_here(room, input).map(|()| Some(here))?
            }
        };
        self.papers
            .iter_mut()
            .for_each(|papers| papers.awaited.extend(request.map(|id| (id, Debtor::Room(room, host)))));
        Ok(())
    }

    fn tell_room_here(&self, room: RoomId, input: Input) -> Result<(), Refusal> {
        let (mailbox, peer) =
            (self.mailbox(room)?, self.papers.as_ref().and_then(|papers| papers.peer.upgrade()));
        match (input, peer) {
            (Input::Request { user, id, request }, Some(peer)) => {
                let bytes = request.size();
                mailbox.offer(Mail::Request { peer, user, id, request }, bytes)
            }
            (input, _) => {
                mailbox.tell(Mail::Input(input));
                Ok(())
            }
        }
    }

    pub(super) fn find_way(&mut self, room: RoomId, host: NodeId) {
        let Some(papers) = &mut self.papers else { return };
        let held = papers.take_way(room).map(Way::into_held).unwrap_or_default();
        papers.change_debtor(|debtor| debtor == Debtor::Room(room, None), Debtor::Room(room, Some(host)));
        if host != papers.cluster.id {
            papers.ways.push((room, Way::At(host)));
            self.rooms.retain(|(near, _)| *near != room);
            return held.into_iter().for_each(|input| {
                papers.cluster.send(host, Message::Input { login: papers.login, room, input })
            });
        }
        held.into_iter().for_each(|input| self.pass_to_room(room, input));
    }

    pub(super) fn hold(&mut self, room: RoomId) {
        if !self.seats().contains(&room) {
            return;
        }
        let Some(papers) = &mut self.papers else { return };
        let way = papers.take_way(room).filter(|way| matches!(way, Way::Held(..)));
        papers.ways.push((room, way.unwrap_or(Way::to(None))));
        papers.change_debtor(
            |debtor| matches!(debtor, Debtor::Room(of, _) if of == room),
            Debtor::Room(room, None),
        );
        self.rooms.retain(|(near, _)| *near != room);
    }

    /// Answers what was still waiting for a room in which the login has no seat any more.
    pub(in crate::session) fn close_way(&mut self, room: RoomId) {
        let Some(papers) = &mut self.papers else { return };
        for input in papers.take_way(room).map(Way::into_held).unwrap_or_default() {
            request_in(&input).inspect(|&id| self.send(Event::refusal(Some(id), Refusal::not_a_member())));
        }
        self.write_off(|debtor| debtor == Debtor::Room(room, None));
    }

    fn write_off(&mut self, is_lost: impl Fn(Debtor) -> bool) {
        let awaited = self.papers.iter().flat_map(|papers| &papers.awaited);
        let lost: Vec<_> = awaited.filter(|(_, debtor)| is_lost(*debtor)).map(|&(id, _)| id).collect();
        lost.into_iter().for_each(|id| self.send(outcome_unknown(Some(id))));
    }

    pub(super) fn write_off_the_gone(&mut self) {
        let Some(papers) = self.papers.as_mut().filter(|papers| papers.is_here()) else { return };
        let (cluster, changing) = (papers.cluster.clone(), papers.changing);
        let term = cluster.upstream.term();
        for (_, way) in
            papers.ways.iter_mut().filter(|(_, way)| matches!(*way, Way::At(host) if cluster.is_gone(host)))
        {
            *way = Way::Lost(Vec::new());
        }
        self.write_off(|debtor| match debtor {
            Debtor::Lead(of) => of < term,
            Debtor::Room(_, host) => host.is_some_and(|host| cluster.is_gone(host)),
        });
        if let Some((id, _)) = changing.filter(|&(_, of)| of < term && self.standing == Standing::Changing) {
            self.logged_out(Some(outcome_unknown(id)));
        }
    }

    fn pass_to_room(&mut self, room: RoomId, input: Input) {
        let request = if let Input::Request { id, .. } = input { Some(id) } else { None };
        if let Some((id, refusal)) = request.zip(self.tell_room_here(room, input).err()) {
            self.hear(super::Word::Send(Event::refusal(id, refusal)));
        }
    }
}

impl Peer {
    /// On the room's node, for what the login's gate has sent.
    pub fn pass_to_room(&self, room: RoomId, input: Input) {
        self.state.lock().pass_to_room(room, input);
    }

    /// Answers the requests that went to nodes which are gone, and holds back what is for their rooms.
    pub fn write_off_the_gone(&self) {
        self.state.lock().write_off_the_gone();
    }
}
