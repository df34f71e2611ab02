// The order in which a client tries its transports: as it prefers them, but for those that have let it down.

import type { LocalClock } from "../local-clock.js";
import type { Transport } from "../types.js";

/** For this long, one that has failed goes last. */
const DISGRACE_MS = 60_000;
/** One that is lost this soon after opening, so many times in a row, counts as having failed. */
const SHORT_LIFE_MS = 30_000;
const MAX_SHORT_LIVES = 2;

export class Ranking {
  readonly #preferred: readonly Transport[];
  readonly #clock: LocalClock;
  /** The oldest failure is first. */
  readonly #failedAt = new Map<Transport, number>();
  readonly #shortLives = new Map<Transport, number>();

  constructor(preferred: readonly Transport[], clock: LocalClock) {
    this.#preferred = preferred;
    this.#clock = clock;
  }

  order(): Transport[] {
    for (const [transport, at] of this.#failedAt) {
      if (this.#clock.now() - at >= DISGRACE_MS) this.#failedAt.delete(transport);
    }
    return [...this.#preferred.filter((it) => !this.#failedAt.has(it)), ...this.#failedAt.keys()];
  }

  /** Only a race that was won says anything. When all fail, it is the server or the network that is down. */
  noteRace(winner: Transport, overtaken: Transport[]): void {
    this.#failedAt.delete(winner);
    for (const transport of overtaken) this.#disgrace(transport);
  }

  noteLoss(transport: Transport, livedMs: number): void {
    const shortLives = livedMs < SHORT_LIFE_MS ? (this.#shortLives.get(transport) ?? 0) + 1 : 0;
    this.#shortLives.set(transport, shortLives % MAX_SHORT_LIVES);
    if (shortLives === MAX_SHORT_LIVES) this.#disgrace(transport);
  }

  #disgrace(transport: Transport): void {
    this.#failedAt.delete(transport);
    this.#failedAt.set(transport, this.#clock.now());
  }
}
