//! What a room has to say: its log and figures at once, and its flushes once the store has caught up.

use innkeep_core::directory::ZONE_ROOM;
use innkeep_core::id::UserId;
use innkeep_core::replay::Recorded;
use innkeep_core::room::{Flush, Input, Level, LogLine, Report};
use innkeep_store::Durable;
use tokio::sync::watch;
use tracing::{error, info, warn};

use super::Driver;
use crate::cluster::NodeId;
use crate::session::{Source, Writes};
use crate::zone::mailbox::Inbox;
use crate::zone::{Complaint, Tiding};

impl Driver {
    /// Takes what the room has to say, and sends as much of it as is on disk.
    pub fn collect(&mut self, room: &mut Recorded, durable: &mut watch::Receiver<Durable>, inbox: &Inbox) {
        // A copy: the borrow holds up the store's flusher, for which the holder of the zone's lock may wait.
        let durable = *durable.borrow_and_update();
        while let Some(line) = room.poll_log() {
            self.log(&line);
        }
        let tally = room.take_tally();
        self.zone.meters.ran(tally);
        inbox.add_handler_time(tally.time);
        while let Some(symptom) = room.poll_symptom() {
            let (name, extension) = (self.name.clone(), self.config.extension.clone());
            self.zone.complain(Complaint { room: self.id, name, extension, symptom });
            self.was_troubled = true;
        }
        // Ahead of the flush, so that media flows by the time a `publish` has its reply.
        self.routes.follow(self.id, room, &self.peers);
        self.held.extend(std::iter::from_fn(|| room.poll_flush()));
        while let Some(mut flush) =
            self.held.pop_front_if(|flush| flush.waits_for <= durable.up_to || durable.failed)
        {
            if flush.waits_for > durable.up_to {
                flush.disown();
            }
            if room.is_persistent() {
                self.put_off_sleep(&mut flush.reports);
            }
            let answers = std::mem::take(&mut flush.answers);
            for user in self.release(flush) {
                room.handle(self.now(), Input::Lagging(user));
            }
            for (ticket, answer) in answers {
                if let Some((_, reply)) = self.visitors.extract_if(.., |(held, _)| *held == ticket).next() {
                    reply.send(answer).ok();
                }
            }
        }
        if self.held.is_empty() {
            self.receipt = None;
        }
    }

    fn put_off_sleep(&mut self, reports: &mut Vec<Report>) {
        for report in reports.iter().filter(|report| matches!(report, Report::Idle | Report::Seated(_))) {
            self.dozing.is_idle = matches!(report, Report::Idle);
            self.dozing.used();
        }
        reports.retain(|report| !matches!(report, Report::Idle));
    }

    /// Returns the members who are lagging.
    fn release(&mut self, Flush { deliveries, reports, .. }: Flush) -> Vec<UserId> {
        // It outlives the zone's lock, under which no socket is written.
        let mut writes = Writes::default();
        let source = Source { room: Some(self.id), has_datagrams: self.config.datagrams };
        let mut deliver = || {
            let _delivering = self.zone.cluster().map(|cluster| cluster.delivering.read());
            let lagging = deliveries.chunk_by(|a, b| a.0 == b.0).filter_map(|events| {
                let (user, events) = (events[0].0, events.iter().map(|(_, outgoing)| outgoing));
                self.peers.get(&user)?.deliver(user, events, source, &mut writes).then_some(user)
            });
            let lagging = lagging.collect();
            writes.parcels.send();
            lagging
        };
        if reports.is_empty() {
            return deliver();
        }
        let is_last =
            |report: &Report| matches!(report, Report::Closed | Report::Asleep(_) | Report::Stopped { .. });
        let has_ended = reports.iter().any(is_last);
        let as_gone = |report: &Report| {
            if let Report::Left(user) | Report::Refused(user, _) = *report { Some(user) } else { None }
        };
        let gone: Vec<UserId> = reports.iter().filter_map(as_gone).collect();
        let idleness = |report: &Report| match report {
            Report::Idle => Some(true),
            Report::Seated(_) | Report::StaysAwake => Some(false),
            _ => None,
        };
        let is_idle = reports.iter().rev().find_map(idleness).unwrap_or(self.is_idle);
        let lagging = match self.zone.cluster_of(self.id) {
            Some(cluster) => {
                let (lagging, gates) =
                    (deliver(), reports.iter().filter_map(|it| self.gate_in(it)).collect());
                let tidings = reports.into_iter().map(|report| self.tiding(report)).collect();
                cluster.send_tidings(self.zone.tidings(self.id, tidings), gates);
                lagging
            }
            // Under the zone's lock, so that a client who sees a seat come free finds it free.
            None => self.zone.direct(|directory| {
                let lagging = deliver();
                reports.into_iter().for_each(|report| self.tiding(report).tell(directory, self.id));
                lagging
            }),
        };
        self.is_idle = is_idle;
        self.has_ended |= has_ended;
        gone.iter().for_each(|user| drop(self.peers.remove(user)));
        lagging
    }

    /// The other node whose client the directory may answer once it has this report.
    fn gate_in(&self, report: &Report) -> Option<NodeId> {
        let (Report::Seated(user) | Report::Left(user) | Report::Refused(user, _)) = report else {
            return None;
        };
        self.peers.get(user)?.far_gate()
    }

    fn tiding(&self, report: Report) -> Tiding {
        if matches!(report, Report::Closed)
            && self.is_left_on_disk
            && let Ok(Ok(header)) = self.zone.facilities.read_header(&self.zone.name, self.id)
        {
            return Tiding::Stranded(header.into(), "a fault in the server".into());
        }
        Tiding::Report(report)
    }

    fn log(&self, LogLine { level, message, user, place }: &LogLine) {
        let zone = self.zone.name.as_str();
        let room = (self.id != ZONE_ROOM).then(|| self.id.to_string());
        let (user, extension) = (user.map(|user| user.to_string()), self.config.extension.as_deref());
        let (file, line) = place.as_ref().map(|(file, line)| (file.as_str(), *line)).unzip();
        match level {
            Level::Info => info!(zone, room, user, extension, file, line, "{message}"),
            Level::Warn => warn!(zone, room, user, extension, file, line, "{message}"),
            Level::Error => error!(zone, room, user, extension, file, line, "{message}"),
        }
    }
}
