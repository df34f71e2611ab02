//! Hands each message from a node to the part that it is for. What needs no waiting is done before the next is read.

use std::sync::Arc;

use futures_util::future::join_all;
use innkeep_core::protocol::{Event, Parcel};
use innkeep_core::refusal::Refusal;
use innkeep_core::room::Input;
use innkeep_core::snapshot::codec::Stored;
use tokio::task::block_in_place;

use super::asking::Reply;
use super::{Ask, Message, Node, NodeId, Recess};
use crate::admin;
use crate::session::{Peer, Word, Writes};
use crate::zone::{Door, unknown_zone};

fn later<T: Stored>(reply: Reply, answer: impl Future<Output = T> + Send + 'static) {
    tokio::spawn(async move {
        let answer = answer.await;
        reply.send(&answer);
    });
}

impl Node {
    pub(super) fn take(self: &Arc<Self>, from: NodeId, message: Message) -> Option<()> {
        let (cluster, zones, logins) = (&self.cluster, &self.zones, &self.cluster.logins);
        match message {
            Message::Events(source, Parcel(entries)) => {
                let mut writes = Writes::default();
                for (login, events) in entries {
                    logins.get(login).inspect(|peer| peer.take_events(source, events, &mut writes));
                }
            }
            Message::Word(login, word) => logins.get(login)?.hear(word),
            Message::Frame(recipients, frame) => {
                frame.offer_to(&Vec::from_iter(recipients.into_iter().filter_map(|login| logins.get(login))))
            }
            Message::Input { login, room, input } => match (logins.get(login), input) {
                (Some(peer), input) => peer.pass_to_room(room, input),
                (None, Input::Request { id, .. }) => {
                    let refusal = Word::Send(Event::refusal(id, Refusal::not_a_member()));
                    cluster.send(from, Message::Word(login, refusal));
                }
                (None, _) => {}
            },
            Message::Published { login, room, stream, frame } => {
                logins.get(login)?.publish(room, &stream, &frame)
            }
            Message::Plan(plan) => block_in_place(|| zones.follow_plan(*plan)),
            Message::Duties { zone, clock, duties } => zones.find(&zone)?.do_duties(clock, duties),
            Message::Errand(login, errand) => logins.get(login)?.run_errand(errand),
            Message::Tidings { zone, clock, room, tidings } => {
                zones.find(&zone)?.hear(from, clock, room, tidings)
            }
            Message::Complaint(zone, complaint) => zones.get(&zone)?.take_complaint(*complaint),
            Message::Vitals(vitals) => self.take_vitals(from, *vitals),
            Message::Answer(number, answer) => cluster.take_answer(number, answer),
            Message::Ask(number, ask) => {
                self.answer(from, *ask, Reply { cluster: cluster.clone(), to: from, number, answer: None })?
            }
        }
        Some(())
    }

    fn answer(self: &Arc<Self>, from: NodeId, ask: Ask, reply: Reply) -> Option<()> {
        let (node, cluster, zones) = (self.clone(), self.cluster.clone(), self.zones.clone());
        let logins = &self.cluster.logins;
        match ask {
            Ask::Ping => reply.send(&()),
            Ask::Muster => {
                cluster.lease.poke();
                tokio::spawn(async move {
                    if node.sees_as_lead(from).await {
                        let zones =
                            zones.all().into_iter().map(async |it| (it.name().clone(), it.muster().await));
                        reply.send(&join_all(Vec::from_iter(zones)).await);
                    }
                });
            }
            Ask::Welcome => later(reply, async move {
                if node.sees_as_lead(from).await {
                    cluster.open_upstream(from);
                }
            }),
            Ask::Recess(recess) => later(reply, async move {
                if let Recess::Tidings = recess {
                    cluster.settle_tidings().await;
                }
                cluster.upstream.pause(recess);
            }),
            Ask::CloseZone(zone) => later(reply, zones.drop_zone(&zone)),
            Ask::Dismiss => {
                cluster.dismissed.cancel();
                reply.send(&());
            }
            Ask::Expect(zone, login) => {
                Peer::of_login(&zones.find(&zone)?, login, from).expect_arrival();
                reply.send(&());
            }
            Ask::Freeze(login) => {
                logins.get(login)?.freeze_for_move();
                reply.send(&());
            }
            Ask::Reroute(login, to) => {
                logins.get(login)?.reroute(to);
                drop(cluster.delivering.write());
                reply.send(&());
            }
            Ask::Surrender { login, to, hosts } => {
                let peer = logins.get(login)?;
                later(reply, async move {
                    cluster.catch_up_with(hosts).await;
                    peer.surrender(to)
                });
            }
            Ask::Settle(login, settlement) => {
                let peer = logins.get(login)?;
                peer.settle(settlement.map(|it| *it));
                tokio::spawn(peer.drop_unless_resumed());
                reply.send(&());
            }
            Ask::Evacuate(zone, rooms) => later(reply, zones.find(&zone)?.evacuate(rooms)),
            Ask::Visit(zone, room, visit) => {
                later(reply, admin::answer_visit(Door { zone: zones.get(&zone)?, room }, visit))
            }
            Ask::Recordings(request) => later(reply, admin::answer_for_recordings(zones, request)),
            Ask::Stay(zone, room) => {
                let door = Door { zone: zones.get(&zone)?, room };
                later(reply, async move { door.stay().await });
            }
            Ask::Traffic(wanted) => reply.send(&Vec::from_iter(
                wanted.into_iter().map(|login| logins.get(login).map(|it| it.traffic())),
            )),
            Ask::Admit { zone, applicant, origin } => match zones.get(&zone) {
                Some(zone) => later(reply, zone.admit_from(from, applicant, origin)),
                None => reply.send(&Err::<(), _>(unknown_zone(&zone))),
            },
            Ask::Question(zone, question) => {
                let zone = zones.get(&zone)?;
                later(reply, async move { zone.ask_here(question).await });
            }
            Ask::Fetch(_) | Ask::Drain if self.moves.is_closed() => {}
            Ask::Fetch(key) => {
                later(reply, self.moves.track_future(async move { zones.bring_login(&key, from).await }))
            }
            Ask::Drain => {
                cluster.members.change(from, |member| member.is_draining = true);
                later(reply, self.moves.track_future(async move { zones.clear_node(from).await }));
            }
        }
        Some(())
    }
}
