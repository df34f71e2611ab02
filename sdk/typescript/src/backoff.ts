// When to try the server again: ever more rarely, at random, and at once when the page has cause to hope.

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 5000;

/** The attempts of one outage. */
export class Backoff {
  readonly #deadline: number;
  #attempts = 0;
  #waiting: AbortController | undefined;

  constructor(seconds: number) {
    this.#deadline = performance.now() + seconds * 1000;
  }

  /** Calls `attempt` later, unless the time is up: then it returns false. The first attempt is always made. */
  schedule(attempt: () => void): boolean {
    const left = this.#deadline - performance.now();
    if (left <= 0 && this.#attempts > 0) return false;
    // Random, so that the players of a restarted server do not all come back in the same instant.
    const delay = Math.random() * Math.min(FIRST_DELAY_MS * 2 ** this.#attempts, LONGEST_DELAY_MS);
    this.#attempts += 1;

    const { signal } = (this.#waiting = new AbortController());
    const now = () => {
      this.cancel();
      attempt();
    };
    const timer = setTimeout(now, Math.max(0, Math.min(delay, left)));
    signal.addEventListener("abort", () => clearTimeout(timer));

    const page = globalThis as Partial<Pick<Window, "addEventListener" | "document">>;
    page.addEventListener?.("online", now, { signal });
    page.document?.addEventListener("visibilitychange", () => page.document?.hidden || now(), { signal });
    return true;
  }

  cancel(): void {
    this.#waiting?.abort();
  }
}
