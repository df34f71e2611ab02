// Sends inputs by datagram, each again and again until the room has acknowledged it.

import type { Cancel, LocalClock } from "../local-clock.js";
import type { Datagrams } from "../transport/carrier.js";
import { joined } from "../wire/frames.js";
import type { Bytes } from "../wire/protocol.js";

const MAX_INPUTS = 32;
const LIFETIME_MS = 1000;
/** A little over the usual tick, so that a player who is steering sends nothing extra. */
const REPEAT_MS = 60;

interface Input {
  seq: number;
  frame: Bytes;
  sentAt: number;
}

interface Queue {
  /** Oldest first. */
  inputs: Input[];
  cancelRepeat?: Cancel;
}

/** It lasts as long as one connection. */
export class Repeater {
  readonly #datagrams: Datagrams;
  readonly #clock: LocalClock;
  readonly #queues = new Map<string, Queue>();

  constructor(datagrams: Datagrams, clock: LocalClock) {
    this.#datagrams = datagrams;
    this.#clock = clock;
  }

  /**
   * Returns false if the input must go on the stream: it is too large, or an earlier one that was is still
   * under way. The room would ignore that one if this overtook it.
   */
  send(room: string, seq: number, frame: Bytes): boolean {
    const queue = this.#queues.get(room) ?? { inputs: [] };
    this.#queues.set(room, queue);
    queue.inputs.push({ seq, frame, sentAt: this.#clock.now() });
    return this.#transmit(room, queue);
  }

  acknowledge(room: string, ack: number): void {
    const queue = this.#queues.get(room);
    if (!queue) return;
    queue.inputs = queue.inputs.filter(({ seq }) => seq > ack);
    if (queue.inputs.length === 0) this.forget(room);
  }

  forget(room: string): void {
    this.#queues.get(room)?.cancelRepeat?.();
    this.#queues.delete(room);
  }

  stop(): void {
    for (const room of this.#queues.keys()) this.forget(room);
  }

  #transmit(room: string, queue: Queue): boolean {
    const { maxBytes } = this.#datagrams;
    const now = this.#clock.now();
    queue.cancelRepeat?.();
    queue.inputs = queue.inputs.filter(({ sentAt }) => now - sentAt < LIFETIME_MS).slice(-MAX_INPUTS);
    if (queue.inputs.length === 0) this.forget(room);
    if (queue.inputs.length === 0 || queue.inputs.some(({ frame }) => frame.length > maxBytes)) return false;

    // If not all fit, the oldest have had their chances.
    const frames = queue.inputs.map(({ frame }) => frame);
    let bytes = frames.reduce((sum, frame) => sum + frame.length, 0);
    while (bytes > maxBytes) bytes -= frames.shift()?.length ?? bytes;
    this.#datagrams.send(joined(frames));
    queue.cancelRepeat = this.#clock.after(REPEAT_MS, () => this.#transmit(room, queue));
    return true;
  }
}
