// The party that this user is in, if any.

import { Emitter } from "../listeners.js";
import { equal } from "../patch.js";
import type { Session } from "../session.js";
import type { User } from "../types.js";
import { inviteRequest, type InviteOptions } from "./invitations.js";

export interface PartyDetails {
  id: string;
  /** The id of the member who invites and queues. */
  leader: string;
  members: User[];
}

export type PartyEvent = { ev: "party"; party?: PartyDetails };

export interface PartyEvents {
  /** With nothing once this user is out. */
  change: [party: PartyDetails | undefined];
}

export class Party extends Emitter<PartyEvents> {
  readonly #session: Session;
  #current: PartyDetails | undefined;

  /** @internal */
  constructor(session: Session) {
    super();
    this.#session = session;
  }

  get current(): PartyDetails | undefined {
    return this.#current;
  }

  /** Resolves with the invitation's id. A party begins when the first is accepted. */
  invite(user: string, options?: InviteOptions): Promise<string> {
    const request = { ...inviteRequest(user, options), party: true };
    return this.#session.request(request, (ok) => (ok as { invitation: string }).invitation);
  }

  leave(): Promise<void> {
    return this.#session.perform({ op: "leave_party" });
  }

  /** For the leader: puts a member out. */
  remove(user: string): Promise<void> {
    return this.#session.perform({ op: "leave_party", user });
  }

  /** @internal */
  become(party: PartyDetails | undefined): void {
    if (equal(party, this.#current)) return;
    this.#current = party;
    this.emit("change", party);
  }
}
