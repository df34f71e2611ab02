//! What a clean stop keeps of watched lists, invitations, parties and queues.

use std::time::Duration;

use super::Directory;
use super::invitations::Invitation;
use super::queues::Ticket;
use crate::config::Name;
use crate::id::{RoomId, UserId};
use crate::snapshot::codec::stored_struct;
use crate::value::Text;

#[derive(Clone, Debug, Default)]
pub(super) struct SavedLobby {
    clock: Duration,
    watches: Vec<(UserId, Option<Text>)>,
    /// The rooms that watchers may know of, each under its group.
    shown: Vec<(RoomId, Option<Name>)>,
    invitations: Vec<(u64, Invitation)>,
    parties: Vec<(u64, Vec<UserId>)>,
    tickets: Vec<Ticket>,
}

stored_struct!(SavedLobby { clock, watches, shown, invitations, parties, tickets });

impl Directory {
    pub(super) fn saved_lobby(&self) -> SavedLobby {
        let watches = self.lists.watches();
        let changed = self
            .lists
            .changed
            .iter()
            .flat_map(|(&room, groups)| groups.iter().map(move |it| (room, it.clone())));
        let shown = self.rooms.iter().filter_map(|(&room, listing)| Some((room, listing.shown.clone()?)));
        SavedLobby {
            clock: self.clock,
            shown: changed.chain(shown).filter(|_| !watches.is_empty()).collect(),
            watches,
            invitations: self.invitations.saved(),
            parties: self.parties.saved(),
            tickets: self.queues.saved(),
        }
    }

    /// Takes all of it, and then sees off those who have not come back.
    pub(super) fn take_over_lobby(&mut self, saved: SavedLobby) {
        let SavedLobby { clock, watches, shown, invitations, parties, tickets } = saved;
        self.clock = clock;
        let mut users: Vec<UserId> = parties.iter().flat_map(|(_, members)| members.clone()).collect();
        users.extend(invitations.iter().flat_map(|(_, invitation)| invitation.sides()));
        users.extend(tickets.iter().flat_map(Ticket::users));
        for (user, group) in watches.into_iter().filter(|(user, _)| self.logins.contains_key(user)) {
            self.lists.watch(user, group).ok();
        }
        shown.into_iter().for_each(|(room, group)| self.note_change(room, group));
        Vec::from_iter(self.rooms.keys().copied()).into_iter().for_each(|room| self.note_for_lists(room));
        invitations.into_iter().for_each(|(id, invitation)| self.invitations.insert(id, invitation));
        parties.into_iter().for_each(|(id, members)| self.parties.insert(id, members));
        tickets.into_iter().for_each(|ticket| self.queues.insert(ticket, clock));
        users.retain(|user| !self.logins.contains_key(user));
        users.into_iter().for_each(|user| self.drop_out(user));
    }
}
