// This user's place in a matchmaking queue, alone or with their party.

import { Emitter } from "../listeners.js";
import { without } from "../patch.js";
import type { Session } from "../session.js";
import type { Fields, User } from "../types.js";

export interface QueueOptions {
  /** A value for each of the queue's `match_on`. */
  properties?: Fields;
  /** Needs `client_skill`. */
  skill?: number;
}

export interface Ticket {
  queue: string;
  /** How long it has waited. */
  seconds: number;
}

export interface Matched extends User {
  team?: number;
  skill: number;
  /** The id of the party that they queued with. */
  party?: string;
}

/** `lost`: after a fresh resume the ticket was gone. If it was matched meanwhile, `joined` comes too. */
export type QueueChange = { queue: string } & (
  | { state: "waiting" | "left" | "timeout" | "lost" }
  | { state: "failed"; message: string }
  | { state: "matched"; room: string; roster: Matched[] }
);

export type QueueEvent = { ev: "queue" } & QueueChange;

export interface QueueEvents {
  /** After `matched` comes the client's `joined`, with the room. */
  change: [change: QueueChange];
}

export class Queue extends Emitter<QueueEvents> {
  readonly #session: Session;
  #place: { queue: string; sinceMs: number } | undefined;

  /** @internal */
  constructor(session: Session) {
    super();
    this.#session = session;
  }

  /** Nothing unless this user is waiting. */
  get ticket(): Ticket | undefined {
    const place = this.#place;
    return place && { queue: place.queue, seconds: (this.#session.clock.now() - place.sinceMs) / 1000 };
  }

  /** Replaces any earlier place. A party's leader brings the whole party. */
  join(queue: string, { properties, skill }: QueueOptions = {}): Promise<void> {
    return this.#session.perform({ op: "queue", queue, properties, skill });
  }

  leave(): Promise<void> {
    return this.#session.perform({ op: "unqueue" });
  }

  /** @internal */
  receive(event: QueueEvent): void {
    if (event.state === "waiting") this.#wait({ queue: event.queue, seconds: 0 });
    else if (event.queue === this.#place?.queue) this.#place = undefined;
    this.emit("change", without(event, "ev") as QueueChange);
  }

  /** @internal */
  restore(ticket: Ticket | undefined): void {
    const old = this.#place?.queue;
    this.#place = undefined;
    if (old !== undefined && old !== ticket?.queue) this.emit("change", { queue: old, state: "lost" });
    if (!ticket) return;
    this.#wait(ticket);
    if (old !== ticket.queue) this.emit("change", { queue: ticket.queue, state: "waiting" });
  }

  #wait({ queue, seconds }: Ticket): void {
    this.#place = { queue, sinceMs: this.#session.clock.now() - seconds * 1000 };
  }
}
