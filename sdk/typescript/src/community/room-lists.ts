// Lists of rooms that stay current. The server keeps one watch for each group, which its lists here share.

import { Emitter } from "../listeners.js";
import { equal } from "../patch.js";
import type { Session } from "../session.js";
import type { RoomListing } from "../types.js";

export interface RoomListChange {
  /** The entries that are new or different. */
  changed: RoomListing[];
  /** The ids of those that have gone. */
  removed: string[];
}

export type RoomsEvent = { ev: "rooms"; group?: string } & RoomListChange;

export interface RoomListEvents {
  change: [rooms: RoomListing[], change: RoomListChange];
}

export class RoomList extends Emitter<RoomListEvents> {
  readonly group: string | undefined;
  readonly #entries = new Map<string, RoomListing>();
  readonly #onStop: () => Promise<void>;

  /** @internal */
  constructor(group: string | undefined, onStop: () => Promise<void>) {
    super();
    this.group = group;
    this.#onStop = onStop;
  }

  /** In the order in which they came into the list. */
  get rooms(): RoomListing[] {
    return [...this.#entries.values()];
  }

  /** From now on the list stays as it is. Never rejects. */
  stop(): Promise<void> {
    return this.#onStop();
  }

  /** @internal */
  replace(entries: RoomListing[]): void {
    const ids = new Set(entries.map(({ id }) => id));
    this.apply({ changed: entries, removed: [...this.#entries.keys()].filter((id) => !ids.has(id)) });
  }

  /** @internal */
  apply(change: RoomListChange): void {
    // A change may repeat what the list was loaded with.
    const removed = change.removed.filter((id) => this.#entries.delete(id));
    const changed = change.changed.filter((entry) => !equal(entry, this.#entries.get(entry.id)));
    for (const entry of changed) this.#entries.set(entry.id, entry);
    if (changed.length + removed.length > 0) this.emit("change", this.rooms, { changed, removed });
  }
}

export class RoomLists {
  readonly #session: Session;
  readonly #lists = new Set<RoomList>();

  constructor(session: Session) {
    this.#session = session;
  }

  async watch(group: string | undefined): Promise<RoomList> {
    const list: RoomList = new RoomList(group, () => this.#stop(list));
    // Already, so that another list of the group that stops meanwhile leaves the watch on.
    this.#lists.add(list);
    try {
      await this.#session.request({ op: "watch_rooms", group }, (ok) => {
        this.#session.pauseForCaller();
        this.#fill(group, ok);
      });
      return list;
    } catch (error) {
      this.#lists.delete(list);
      throw error;
    }
  }

  receive({ group, changed, removed }: RoomsEvent): void {
    for (const list of this.#of(group)) list.apply({ changed, removed });
  }

  async catchUp(): Promise<void> {
    const groups = new Set(Array.from(this.#lists, ({ group }) => group));
    const rewatch = (group: string | undefined) =>
      this.#session.refresh({ op: "watch_rooms", group }, (ok) => this.#fill(group, ok));
    await Promise.all(Array.from(groups, rewatch));
  }

  async #stop(list: RoomList): Promise<void> {
    const { group } = list;
    if (!this.#lists.delete(list) || this.#of(group).length > 0) return;
    // If the watch stays on, its changes are ignored.
    await this.#session.perform({ op: "unwatch_rooms", group }).catch(() => undefined);
  }

  #fill(group: string | undefined, entries: unknown): void {
    for (const list of this.#of(group)) list.replace(entries as RoomListing[]);
  }

  #of(group: string | undefined): RoomList[] {
    return [...this.#lists].filter((list) => list.group === group);
  }
}
