// The start of a client: it is handed over only once the seats that it takes back all have their views.

import type { InnkeepError } from "./error.js";
import type { GameEvent } from "./wire/protocol.js";

export class Arrival {
  /** What came meanwhile, and waits for the game's listeners. */
  readonly held: (() => void)[] = [];
  #awaited = new Set<string>();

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

  /** Whether this event is the word that an awaited room owed. */
  settles(event: GameEvent): boolean {
    return (event.ev === "joined" || event.ev === "left") && this.#awaited.delete(event.room);
  }
}
