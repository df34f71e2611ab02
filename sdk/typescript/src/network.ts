// A worse network than the real one, for development: it delays frames, and loses datagrams.

import { upTo } from "./bounds.js";
import type { Cancel, LocalClock } from "./local-clock.js";

const MAX_DELAY_MS = 10_000;
/** How long past a round trip a sender takes to notice a loss. */
const NOTICE_LOSS_MS = 100;
const MAX_LOSSES_IN_A_ROW = 5;

export interface NetworkConditions {
  /** Added to the real round trip, half each way. */
  roundTripMs?: number;
  /** Each frame, each way, waits up to this much longer, at random. */
  jitterMs?: number;
  /** The share that is lost, from 0 to 1. A datagram is gone; a frame is sent again, and holds up all behind it. */
  loss?: number;
}

export class Network {
  #conditions = { roundTripMs: 0, jitterMs: 0, loss: 0 };
  readonly #random: () => number;

  constructor(random: () => number = Math.random) {
    this.#random = random;
  }

  simulate({ roundTripMs = 0, jitterMs = 0, loss = 0 }: NetworkConditions): void {
    this.#conditions = {
      roundTripMs: upTo(MAX_DELAY_MS, "roundTripMs", roundTripMs),
      jitterMs: upTo(MAX_DELAY_MS, "jitterMs", jitterMs),
      loss: upTo(1, "loss", loss),
    };
  }

  /** How long the next frame takes, one way. */
  nextDelayMs(): number {
    const { roundTripMs, jitterMs, loss } = this.#conditions;
    let losses = 0;
    while (losses < MAX_LOSSES_IN_A_ROW && this.#random() < loss) losses += 1;
    return roundTripMs / 2 + this.#random() * jitterMs + losses * (roundTripMs + NOTICE_LOSS_MS);
  }

  /** The same for a datagram, or nothing if it is lost. */
  nextDatagramDelayMs(): number | undefined {
    const { roundTripMs, jitterMs, loss } = this.#conditions;
    return this.#random() < loss ? undefined : roundTripMs / 2 + this.#random() * jitterMs;
  }
}

/** One direction of a link. While nothing is simulated, a delivery happens within `pass`. */
export class DelayLine {
  readonly #network: Network;
  readonly #clock: LocalClock;
  readonly #waiting: { dueAt: number; deliver: () => void }[] = [];
  #cancel: Cancel | undefined;

  constructor(network: Network, clock: LocalClock) {
    this.#network = network;
    this.#clock = clock;
  }

  pass(deliver: () => void): void {
    const delay = this.#network.nextDelayMs();
    if (delay === 0 && this.#waiting.length === 0) return deliver();
    this.#waiting.push({ dueAt: this.#clock.now() + delay, deliver });
    this.#plan();
  }

  /** Delivers all that waits, at once. */
  flush(): void {
    for (const { deliver } of this.#waiting.splice(0)) deliver();
    this.clear();
  }

  clear(): void {
    this.#waiting.length = 0;
    this.#cancel?.();
    this.#cancel = undefined;
  }

  #plan(): void {
    const [first] = this.#waiting;
    if (!first || this.#cancel) return;
    this.#cancel = this.#clock.after(Math.max(0, Math.ceil(first.dueAt - this.#clock.now())), () => {
      this.#cancel = undefined;
      while ((this.#waiting[0]?.dueAt ?? Infinity) <= this.#clock.now()) this.#waiting.shift()?.deliver();
      this.#plan();
    });
  }
}
