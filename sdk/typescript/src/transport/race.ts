// One attempt to connect: starts the transports one after another, and keeps the first that opens.

import type { Cancel, LocalClock } from "../local-clock.js";
import type { Transport } from "../types.js";
import { failure, type Carrier, type CarrierOwner } from "./carrier.js";
import { USUAL_OFFERS, type Offers } from "./offers.js";
import type { Ranking } from "./ranking.js";

/** How long the offers, and then each transport, have to themselves. */
const HEAD_START_MS = 1000;

export interface Course {
  clock: LocalClock;
  ranking: Ranking;
  /** Never rejects. Without it, the race begins at once. */
  ask: ((signal: AbortSignal) => Promise<Offers>) | undefined;
  /** Gives nothing for a transport that is not on offer. */
  start(transport: Transport, offers: Offers, owner: CarrierOwner): Carrier | undefined;
}

export class Race {
  readonly #course: Course;
  readonly #owner: CarrierOwner;
  readonly #order: Transport[];
  readonly #started: Transport[] = [];
  readonly #running = new Map<Transport, Carrier>();
  readonly #failures: { why: string; cause: unknown }[] = [];
  #offers = USUAL_OFFERS;
  #asking: AbortController | undefined;
  #cancelNext: Cancel | undefined;
  #winner: Transport | undefined;
  #isOver = false;

  constructor(course: Course, owner: CarrierOwner) {
    this.#course = course;
    this.#owner = owner;
    this.#order = course.ranking.order();
    if (course.ask) {
      this.#asking = new AbortController();
      this.#cancelNext = course.clock.after(HEAD_START_MS, () => this.#startNext());
    }
    const offers = this.#asking && course.ask?.(this.#asking.signal);
    void Promise.resolve(offers ?? USUAL_OFFERS).then((answer) => {
      [this.#offers, this.#asking] = [answer, undefined];
      this.#startNext();
    });
  }

  /** Gives up all that have not won. */
  stop(): void {
    this.#isOver = true;
    this.#cancelNext?.();
    this.#asking?.abort();
    for (const carrier of this.#running.values()) carrier.abandon();
    this.#running.clear();
  }

  #startNext(): void {
    if (this.#isOver) return;
    this.#cancelNext?.();
    for (const transport of this.#order) {
      if (this.#started.includes(transport) || !this.#start(transport)) continue;
      this.#cancelNext = this.#course.clock.after(HEAD_START_MS, () => this.#startNext());
      return;
    }
    if (this.#running.size > 0 || this.#asking) return;
    this.stop();
    const whys = this.#failures.map(({ why }) => why).join("; ");
    this.#owner.onLost(
      whys || `the server does not offer ${this.#order.join(" or ")}`,
      this.#failures[0]?.cause,
    );
  }

  #start(transport: Transport): boolean {
    try {
      const carrier = this.#course.start(transport, this.#offers, this.#ownerFor(transport));
      if (!carrier) return false;
      this.#running.set(transport, carrier);
    } catch (cause) {
      this.#failures.push({ why: `by ${transport}, ${failure(cause)}`, cause });
    }
    this.#started.push(transport);
    return this.#running.has(transport);
  }

  #ownerFor(transport: Transport): CarrierOwner {
    const owner = () => (this.#winner === transport ? this.#owner : undefined);
    return {
      onOpen: (carrier) => this.#running.delete(transport) && this.#win(carrier),
      onFrame: (frame, lane) => owner()?.onFrame(frame, lane),
      onDatagram: (datagram) => owner()?.onDatagram(datagram),
      onLost: (why, cause) => {
        if (!this.#running.delete(transport)) return owner()?.onLost(why, cause);
        this.#failures.push({ why: `by ${transport}, ${why}`, cause });
        this.#startNext();
      },
    };
  }

  #win(carrier: Carrier): void {
    const { transport } = carrier;
    this.#winner = transport;
    this.stop();
    this.#course.ranking.noteRace(transport, this.#started.slice(0, this.#started.indexOf(transport)));
    this.#owner.onOpen(carrier);
  }
}
