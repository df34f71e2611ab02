// The round trip to the server: the median of the last few pings, which one stall does not move.

const KEPT_SAMPLES = 3;

export class RoundTrip {
  #samples: number[] = [];
  #ms = 0;

  get ms(): number {
    return this.#ms;
  }

  /** Forgets the samples. `guessMs` stands until the next one. */
  restart(guessMs = this.#ms): void {
    this.#samples = [];
    this.#ms = guessMs;
  }

  note(ms: number): void {
    this.#samples = [...this.#samples, ms].slice(-KEPT_SAMPLES);
    const sorted = [...this.#samples].sort((a, b) => a - b);
    this.#ms = sorted[(sorted.length - 1) >> 1] ?? ms;
  }
}
