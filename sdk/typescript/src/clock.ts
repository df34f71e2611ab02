// A room's clock, kept running between the patches that tell its time.

/** For this long after a resume, a patch may be one that was missed, and so tell of a time long past. */
const CATCH_UP_SECONDS = 1;

export class RoomClock {
  /** The room's clock less the local one. */
  #offset = 0;
  #latest = 0;
  #isStopped = false;
  /** Set from a resume until the first patch that is surely new. */
  #resumedAt: number | undefined;

  constructor(time: number) {
    this.set(time);
  }

  now(): number {
    if (!this.#isStopped) this.#latest = Math.max(this.#latest, localSeconds() + this.#offset);
    return this.#latest;
  }

  set(time: number): void {
    this.#offset = time - localSeconds();
    this.#latest = time;
    this.#isStopped = false;
    this.#resumedAt = undefined;
  }

  follow(time: number): void {
    const offset = time - localSeconds();
    if (this.#resumedAt === undefined) this.#offset = offset;
    else if (localSeconds() - this.#resumedAt < CATCH_UP_SECONDS)
      this.#offset = Math.max(this.#offset, offset);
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
    this.#resumedAt = localSeconds();
  }
}

function localSeconds(): number {
  return performance.now() / 1000;
}
