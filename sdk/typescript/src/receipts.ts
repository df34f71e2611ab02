// Counts the server's messages, and says when to acknowledge them, which lets the server forget them.

import type { LocalClock } from "./local-clock.js";

const PROMPT_BYTES = 32 * 1024;
/** Acknowledgements are requests, so the prompt ones keep to this part of the zone's rate. */
const PROMPT_SHARE = 0.1;

export class Receipts {
  /** Messages read since the login, or since the last fresh resume. */
  count = 0;
  readonly #clock: LocalClock;
  #newBytes = 0;
  #hasNews = false;
  #acknowledgedAt = 0;

  constructor(clock: LocalClock) {
    this.#clock = clock;
  }

  /** Whether anything but the answers to acknowledgements has come since the last one. */
  get isOwed(): boolean {
    return this.#hasNews;
  }

  noteFrame(bytes: number): void {
    this.#newBytes += bytes;
  }

  noteMessage(isNews: boolean): void {
    this.count += 1;
    this.#hasNews ||= isNews;
  }

  /** Whether to acknowledge now, without waiting for the link's next beat. `isWanted` is for other reasons. */
  isUrgent(isWanted: boolean, messagesPerSecond: number): boolean {
    if (this.#newBytes < PROMPT_BYTES && !isWanted) return false;
    return this.#clock.now() - this.#acknowledgedAt >= 1000 / (messagesPerSecond * PROMPT_SHARE);
  }

  acknowledge(): number {
    this.#newBytes = 0;
    this.#hasNews = false;
    this.#acknowledgedAt = this.#clock.now();
    return this.count;
  }
}
