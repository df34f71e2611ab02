// Lets media out only as fast as it arrives, which the server shows by answering the marks behind it.

import type { LocalClock } from "../local-clock.js";
import type { Bytes } from "../wire/protocol.js";
import { side } from "../wire/side.js";

const MARK_EVERY_MS = 100;
/** A mark is overdue when it takes this much longer than it does on an idle link. */
const SLACK_MS = 250;
/** Bounds a burst, which is over before any mark can be overdue. */
const MAX_UNANSWERED_BYTES = 1024 * 1024;

/** It lasts as long as one connection. */
export class Uplink {
  readonly #transmit: (frame: Bytes) => void;
  readonly #clock: LocalClock;
  /** Oldest first, each with the total of bytes that had been sent before it. */
  #marks: { number: number; at: number; bytes: number }[] = [];
  #lastMark = { number: 0, at: -Infinity, bytes: 0 };
  #sentBytes = 0;
  #answeredBytes = 0;
  #idleTripMs: number;
  /** Once it is jammed, nothing goes until all has arrived. The next mark then measures the idle link anew. */
  #isJammed = false;
  #measuringMark = 1;

  constructor(transmit: (frame: Bytes) => void, clock: LocalClock, roundTripMs: number) {
    this.#transmit = transmit;
    this.#clock = clock;
    this.#idleTripMs = roundTripMs;
  }

  /** Returns false if the frame is dropped. */
  send(frame: Bytes): boolean {
    const now = this.#clock.now();
    const isOverdue = now - (this.#marks[0]?.at ?? now) > this.#idleTripMs + SLACK_MS;
    this.#isJammed ||= isOverdue || this.#sentBytes - this.#answeredBytes > MAX_UNANSWERED_BYTES;
    if (this.#isJammed) {
      if (this.#lastMark.bytes < this.#sentBytes) this.#mark(now);
      return false;
    }
    this.#transmit(frame);
    this.#sentBytes += frame.length;
    if (now - this.#lastMark.at >= MARK_EVERY_MS) this.#mark(now);
    return true;
  }

  /** An answer covers the marks before its own. */
  noteMarked(number: number): void {
    const mark = this.#marks.find((it) => it.number === number);
    if (!mark) return;
    this.#marks = this.#marks.filter((it) => it.number > number);
    this.#answeredBytes = mark.bytes;
    const tripMs = this.#clock.now() - mark.at;
    this.#idleTripMs = number === this.#measuringMark ? tripMs : Math.min(this.#idleTripMs, tripMs);
    if (this.#isJammed && this.#marks.length === 0)
      [this.#isJammed, this.#measuringMark] = [false, number + 1];
  }

  #mark(at: number): void {
    this.#lastMark = { number: this.#lastMark.number + 1, at, bytes: this.#sentBytes };
    this.#marks.push(this.#lastMark);
    this.#transmit(side.mark(this.#lastMark.number));
  }
}
