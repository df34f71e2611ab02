// All that a login has outside its rooms: hands each event to its part, and renews them after a gap.

import type { Session } from "../session.js";
import { Account, type AccountEvent } from "./account.js";
import { Friends, type FriendEvent } from "./friends.js";
import { Invitations, type Invitation, type InvitationEvent, type Join } from "./invitations.js";
import { Leaderboards } from "./leaderboards.js";
import { Moderation, type WarningEvent } from "./moderation.js";
import { Party, type PartyDetails, type PartyEvent } from "./party.js";
import { Queue, type QueueEvent, type Ticket } from "./queue.js";
import { RoomLists, type RoomsEvent } from "./room-lists.js";

export type CommunityEvent =
  AccountEvent | FriendEvent | InvitationEvent | PartyEvent | QueueEvent | RoomsEvent | WarningEvent;

interface Status {
  queue?: Ticket;
  party?: PartyDetails;
  invitations: Invitation[];
}

export class Community {
  readonly account: Account;
  readonly friends: Friends;
  readonly invitations: Invitations;
  readonly leaderboards: Leaderboards;
  readonly moderation: Moderation;
  readonly party: Party;
  readonly queue: Queue;
  readonly roomLists: RoomLists;
  readonly #session: Session;

  constructor(session: Session, join: Join, token: string | undefined) {
    this.#session = session;
    this.account = new Account(session, token);
    this.friends = new Friends(session);
    this.invitations = new Invitations(session, join);
    this.leaderboards = new Leaderboards(session);
    this.moderation = new Moderation(session);
    this.party = new Party(session);
    this.queue = new Queue(session);
    this.roomLists = new RoomLists(session);
  }

  receive(event: CommunityEvent): void {
    switch (event.ev) {
      case "account":
        return this.account.receive(event);
      case "friend":
      case "presence":
        return this.friends.receive(event);
      case "invitation":
      case "invitation_ended":
        return this.invitations.receive(event);
      case "party":
        return this.party.become(event.party);
      case "queue":
        return this.queue.receive(event);
      case "rooms":
        return this.roomLists.receive(event);
      case "warning":
        return this.moderation.receive(event);
    }
  }

  /** After a fresh resume, asks again for all that events keep current. Never rejects. */
  async catchUp(): Promise<void> {
    await Promise.all([
      this.#session.refresh({ op: "status" }, (ok) => this.#restore(ok as Status)),
      this.friends.catchUp(),
      this.roomLists.catchUp(),
    ]);
  }

  #restore({ party, queue, invitations }: Status): void {
    this.party.become(party);
    this.queue.restore(queue);
    this.invitations.restore(invitations, this.account.user.id);
  }
}
