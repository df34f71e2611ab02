// The server's datagrams: an unreliable message, or moves of entities.

import { isMap } from "../patch.js";
import type { Fields } from "../types.js";
import { toIncoming, unpackValues } from "./binary.js";
import { Expander } from "./compact.js";
import type { Bytes, GameEvent, Moves } from "./protocol.js";
import { isCount } from "./side.js";

export type Datagram =
  | Extract<GameEvent, { ev: "message" }>
  /** `after` is the count of messages that the stream had carried. */
  | (Moves & { after: number });

/** One that cannot be read is as good as lost. */
export function readDatagram(bytes: Bytes): Datagram | undefined {
  try {
    const [after, value] = unpackValues(bytes);
    const incoming = toIncoming(value);
    if ("re" in incoming) return undefined;
    const event = incoming.ev === "compact" ? new Expander().expand(incoming) : incoming;
    if (after === null && event.ev === "message") {
      const { room = "", name, from = "" } = event;
      return [room, name, from].every((text) => typeof text === "string") ? event : undefined;
    }
    if (!isCount(after) || event.ev !== "patch") return undefined;
    const { room, time, patch } = event;
    if (typeof room !== "string" || !Number.isFinite(time) || !isMoves(patch.entities)) return undefined;
    return { ev: "moves", after, room, time, entities: patch.entities };
  } catch {
    return undefined;
  }
}

function isMoves(entities: unknown): entities is Record<string, Fields> {
  return isMap(entities) && Object.values(entities).every(isMap);
}
