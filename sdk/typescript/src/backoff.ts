// When to try the server again: ever more rarely, at random, and at once when the page has cause to hope.

import type { LocalClock } from "./local-clock.js";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;

/** The attempts of one outage. */
export class Backoff {
  readonly #clock: LocalClock;
  readonly #deadline: number;
  #attempts = 0;
  #waiting: AbortController | undefined;

  constructor(seconds: number, clock: LocalClock) {
    this.#clock = clock;
    this.#deadline = this.#clock.now() + seconds * 1000;
  }

  /** Calls `attempt` later, unless the time is up: then it returns false. The first attempt is always made. */
  schedule(attempt: () => void): boolean {
    const left = this.#deadline - this.#clock.now();
    if (left <= 0 && this.#attempts > 0) return false;
    // Random, so that the players of a restarted server do not all come back in the same instant.
    const delay = Math.random() * Math.min(FIRST_DELAY_MS * 2 ** this.#attempts, LONGEST_DELAY_MS);
    this.#attempts += 1;

    const { signal } = (this.#waiting = new AbortController());
    const now = () => {
      this.cancel();
      attempt();
    };
    signal.addEventListener("abort", this.#clock.after(Math.max(0, Math.min(delay, left)), now));

    const page = globalThis as Partial<Pick<Window, "addEventListener" | "document">>;
    page.addEventListener?.("online", now, { signal });
    page.document?.addEventListener("visibilitychange", () => page.document?.hidden || now(), { signal });
    return true;
  }

  cancel(): void {
    this.#waiting?.abort();
  }
}
