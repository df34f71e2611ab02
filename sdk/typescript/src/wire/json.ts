// The JSON dialect: one object per text frame, with bytes in base64.

import { isMap } from "../patch.js";
import { BYTES_KEY, type Codec, type Incoming } from "./protocol.js";

export const json: Codec = {
  subprotocols: [],
  encode: (request) => JSON.stringify(request, spellBytes),
  decode(frame) {
    if (typeof frame !== "string") throw new Error("a binary frame in the JSON dialect");
    // A reviver makes parsing several times slower, and few frames need one.
    return [JSON.parse(frame, frame.includes(BYTES_KEY) ? readBytes : undefined) as Incoming];
  },
};

function spellBytes(_key: string, value: unknown): unknown {
  if (!(value instanceof Uint8Array)) return value;
  return { [BYTES_KEY]: btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join("")) };
}

/** A patch between bytes and a map also clears the keys of the old spelling, which mean nothing here. */
function readBytes(key: string, value: unknown): unknown {
  if (key === BYTES_KEY && value === null) return undefined;
  const base64 = isMap(value) ? value[BYTES_KEY] : undefined;
  return typeof base64 === "string" ? Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)) : value;
}
