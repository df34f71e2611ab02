// A room's clock, kept running between the patches that tell its time.

import type { LocalClock } from "./local-clock.js";

/** For this long after a resume, a patch may be one that was missed, and so tell of a time long past. */
const CATCH_UP_SECONDS = 1;
/** The clock follows the least delayed patch of this long, since jitter only ever makes one late. */
const WINDOW_SECONDS = 1;

export class RoomClock {
  readonly #local: LocalClock;
  /** The room's clock less the local one. */
  #offset = 0;
  /** The offsets of recent patches that no later one has beaten, so the greatest is first. */
  #recent: { at: number; offset: number }[] = [];
  #latest = 0;
  #isStopped = false;
  /** Set from a resume until the first patch that is surely new. */
  #resumedAt: number | undefined;

  constructor(time: number, local: LocalClock) {
    this.#local = local;
    this.set(time);
  }

  now(): number {
    if (!this.#isStopped) this.#latest = Math.max(this.#latest, this.#localSeconds() + this.#offset);
    return this.#latest;
  }

  set(time: number): void {
    this.#offset = time - this.#localSeconds();
    this.#recent = [];
    this.#latest = time;
    this.#isStopped = false;
    this.#resumedAt = undefined;
  }

  follow(time: number): void {
    const at = this.#localSeconds();
    const offset = time - at;
    if (this.#resumedAt === undefined) this.#offset = this.#bestWith(at, offset);
    else if (at - this.#resumedAt < CATCH_UP_SECONDS) this.#offset = Math.max(this.#offset, offset);
    // The server may have been down unannounced, and its rooms standing still while this ran on.
    else if (this.now() - time > CATCH_UP_SECONDS) this.set(time);
    else [this.#offset, this.#resumedAt] = [offset, undefined];
  }

  /** Room time stands still while the server is down. */
  stop(): void {
    this.now();
    this.#isStopped = true;
  }

  resume(): void {
    if (this.#isStopped) this.set(this.#latest);
    this.#resumedAt = this.#localSeconds();
  }

  #bestWith(at: number, offset: number): number {
    this.#recent = this.#recent.filter((old) => old.offset > offset && at - old.at < WINDOW_SECONDS);
    this.#recent.push({ at, offset });
    return this.#recent[0]?.offset ?? offset;
  }

  #localSeconds(): number {
    return this.#local.now() / 1000;
  }
}
