// A clock that moves only when a test says so, and random numbers that are the same in every run.

import type { LocalClock } from "../../sdk/typescript/src/index.js";

export class VirtualClock implements LocalClock {
  #now = 0;
  /** By `at`, and then in the order made. */
  #timers: { at: number; run: () => void }[] = [];

  get timers(): number {
    return this.#timers.length;
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, run: () => void): () => void {
    const timer = { at: this.#now + ms, run };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => (this.#timers = this.#timers.filter((other) => other !== timer));
  }

  advance(ms: number): void {
    const end = this.#now + ms;
    for (let timer; (timer = this.#timers[0]) && timer.at <= end;) {
      this.#timers.shift();
      this.#now = timer.at;
      timer.run();
    }
    this.#now = end;
  }

  /** Moves on until the promise has settled. */
  async until<T>(promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const settle = () => (isSettled = true);
    promise.then(settle, settle);
    while (!isSettled) {
      this.advance(1);
      await Promise.resolve();
    }
    return promise;
  }
}

/** A Lehmer generator, from 0 to 1. */
export function seeded(seed: number): () => number {
  let state = seed * 7919;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
