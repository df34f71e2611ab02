// Decides between the moves that datagrams bring and the stream's patches, which overtake each other.

import { isMap, setKey } from "../patch.js";
import type { Fields } from "../types.js";
import type { Moves } from "../wire/protocol.js";

/** With this many entities remembered for a room, further datagrams are as good as lost. */
const MAX_ENTITIES = 65_536;

/** What datagrams have said about one room, for as long as the stream has not passed them. */
interface Lead {
  after: number;
  time: number;
  /** By entity and field, with the last of the stream's messages that the value is newer than. */
  entities: Map<string, Map<string, { value: unknown; after: number }>>;
}

/** It lasts as long as one connection. `count` is always how many messages of the stream have been read. */
export class Referee {
  readonly #leads = new Map<string, Lead>();

  /** Whether these moves are news. If so, they are to be merged into the view. */
  admits({ room, time, entities }: Moves, after: number, count: number): boolean {
    const lead: Lead = this.#leads.get(room) ?? { after, time, entities: new Map() };
    if (count > after || lead.after > after || lead.time > time) return false;
    if (lead.entities.size >= MAX_ENTITIES) return false;
    this.#leads.set(room, Object.assign(lead, { after, time }));
    if (count === after) return true;
    for (const [id, fields] of Object.entries(entities)) {
      const remembered = lead.entities.get(id) ?? new Map<string, { value: unknown; after: number }>();
      for (const [field, value] of Object.entries(fields)) remembered.set(field, { value, after });
      lead.entities.set(id, remembered);
    }
    return true;
  }

  /** Changes a patch of the stream, which `count` includes, so that it undoes no later move. */
  amend(room: string, patch: Fields, count: number): void {
    const lead = this.#leads.get(room);
    if (!lead || lead.entities.size === 0 || !isMap(patch.entities)) return;
    for (const [id, fields] of Object.entries(patch.entities)) {
      if (!isMap(fields)) continue;
      for (const [field, { value, after }] of lead.entities.get(id) ?? []) {
        if (count <= after && Object.hasOwn(fields, field)) setKey(fields, field, value);
      }
    }
  }

  /** Forgets what the stream has caught up with. For after `amend`. */
  advance(count: number): void {
    for (const [room, lead] of this.#leads) {
      if (count >= lead.after) lead.entities.clear();
      // From here on, the count alone turns away any datagram that is older than this one.
      if (count > lead.after) this.#leads.delete(room);
    }
  }
}
