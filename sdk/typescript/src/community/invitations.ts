// The invitations that wait for this user, and the answers to them.

import { Emitter } from "../listeners.js";
import { without } from "../patch.js";
import type { Room } from "../room.js";
import type { Session } from "../session.js";
import type { AnyCommands, AnyView, Fields, RoomListing, User, View } from "../types.js";
import type { Request } from "../wire/protocol.js";
import type { PartyDetails } from "./party.js";

interface AnyInvitation {
  /** Its id. */
  invitation: string;
  /** A script's has none. */
  from?: User;
  /** What was left when it arrived. */
  seconds: number;
  data?: unknown;
}

export type RoomInvitation = AnyInvitation & { room: RoomListing; party?: undefined };
export type PartyInvitation = AnyInvitation & { party: true; room?: undefined };
export type Invitation = RoomInvitation | PartyInvitation;

export interface InviteOptions {
  /** How long it lasts. The default is 60. */
  seconds?: number;
  data?: unknown;
}

export interface InvitationEnd {
  invitation: string;
  /** The id of the one who was invited. */
  to: string;
  /** `lost`: after a fresh resume it was gone, cause unknown. */
  outcome: "accepted" | "declined" | "cancelled" | "expired" | "lost";
}

export type InvitationEvent =
  ({ ev: "invitation" } & Invitation) | ({ ev: "invitation_ended" } & InvitationEnd);

export interface InvitationsEvents {
  received: [invitation: Invitation];
  /** For those that this user sent, too. */
  ended: [end: InvitationEnd];
}

/** Sends a request that is answered as `join` is, and resolves with the room. */
export type Join = <R>(request: Request) => Promise<R>;

/** Still without the room or party that it is to. */
export function inviteRequest(to: string, { seconds, data }: InviteOptions = {}): Request {
  return { op: "invite", to, seconds, data };
}

export class Invitations extends Emitter<InvitationsEvents> {
  readonly #session: Session;
  readonly #join: Join;
  readonly #waiting = new Map<string, Invitation>();

  /** @internal */
  constructor(session: Session, join: Join) {
    super();
    this.#session = session;
    this.#join = join;
  }

  /** Oldest first. */
  get waiting(): Invitation[] {
    return [...this.#waiting.values()];
  }

  accept<V extends AnyView = View, C = AnyCommands, M = Fields>(
    invitation: RoomInvitation,
  ): Promise<Room<V, C, M>>;
  accept(invitation: PartyInvitation): Promise<PartyDetails>;
  accept(invitation: Invitation): Promise<Room | PartyDetails>;
  accept({ invitation, party }: Invitation): Promise<unknown> {
    const request = { op: "answer_invitation", invitation, accept: true };
    return party ? this.#session.ask(request) : this.#join(request);
  }

  decline({ invitation }: Invitation): Promise<void> {
    return this.#session.perform({ op: "answer_invitation", invitation, accept: false });
  }

  /** Withdraws one that this user sent, by the id that `invite` gave. */
  cancel(invitation: string): Promise<void> {
    return this.#session.perform({ op: "cancel_invitation", invitation });
  }

  /** @internal */
  receive(event: InvitationEvent): void {
    if (event.ev === "invitation") this.#add(without(event, "ev") as Invitation);
    else this.#end(without(event, "ev"));
  }

  /** @internal */
  restore(invitations: Invitation[], userId: string): void {
    const live = new Set(invitations.map(({ invitation }) => invitation));
    for (const { invitation } of this.waiting) {
      if (!live.has(invitation)) this.#end({ invitation, to: userId, outcome: "lost" });
    }
    for (const invitation of invitations) this.#add(invitation);
  }

  #add(invitation: Invitation): void {
    const isNew = !this.#waiting.has(invitation.invitation);
    this.#waiting.set(invitation.invitation, invitation);
    if (isNew) this.emit("received", invitation);
  }

  #end(end: InvitationEnd): void {
    this.#waiting.delete(end.invitation);
    this.emit("ended", end);
  }
}
