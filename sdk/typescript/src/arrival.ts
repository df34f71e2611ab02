// The start of a client: it is handed over only once it knows all about a login that it takes back.

import type { InnkeepError } from "./error.js";
import type { GameEvent } from "./wire/protocol.js";

export class Arrival {
  /** What came meanwhile, and waits for the game's listeners. */
  readonly held: (() => void)[] = [];
  /** The ids of the rooms that owe their views, and the requests that are unanswered. */
  #awaited = new Set<string | Promise<void>>();

  constructor(
    readonly resolve: () => void,
    readonly reject: (error: InnkeepError | undefined) => void,
  ) {}

  get isComplete(): boolean {
    return this.#awaited.size === 0;
  }

  /** What was held for an earlier list is older than the views that are to come. */
  expect(rooms: string[]): void {
    this.#awaited = new Set(rooms);
    this.held.length = 0;
  }

  /** The arrival is not complete before `work` is done. */
  async include(work: Promise<void>): Promise<void> {
    this.#awaited.add(work);
    await work;
    this.#awaited.delete(work);
  }

  /** Whether this event is the word that an awaited room owed. */
  settles(event: GameEvent): boolean {
    return (event.ev === "joined" || event.ev === "left") && this.#awaited.delete(event.room);
  }
}
