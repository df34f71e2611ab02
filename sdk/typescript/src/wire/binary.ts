// The binary dialect: any number of MessagePack values per frame.

/*! Uses @msgpack/msgpack. Copyright 2019 The MessagePack Community. Permission to use, copy, modify, and/or
distribute this software for any purpose with or without fee is hereby granted, provided that the above
copyright notice and this permission notice appear in all copies. */
import { Decoder, Encoder } from "@msgpack/msgpack";

import { isMap, setKey } from "../patch.js";
import type { Fields } from "../types.js";
import { shorten } from "./compact.js";
import { BYTES_KEY, type Bytes, type Codec, type Incoming } from "./protocol.js";

type Packed =
  | [kind: 0, re: number, ok: unknown]
  | [kind: 1, room: string, timeMs: number, patch: Fields, ack?: number]
  | [kind: 2, room: string | null, name: string, data: unknown, from: string | null]
  | [kind: 3, ...items: unknown[]];

const COMPACT = "innkeep.v2";

const PROTO_KEY = "__proto__";
/** The decoder refuses `__proto__`, so it is shown the one key that this dialect never carries. */
const PROTO_STAND_IN = BYTES_KEY;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new Encoder();
const decoder = new Decoder({
  keyDecoder: {
    canBeCached: (length) => length === PROTO_KEY.length,
    decode(bytes, start, length) {
      const key = utf8.decode(bytes.subarray(start, start + length));
      return key === PROTO_KEY ? PROTO_STAND_IN : key;
    },
  },
});

export const binary: Codec = {
  subprotocols: [COMPACT, "innkeep.v1"],
  encode: (request, subprotocol) => packValue(subprotocol === COMPACT ? shorten(request) : request),
  decode(frame) {
    if (typeof frame === "string") throw new Error("a text frame in the binary dialect");
    return unpackValues(frame as Bytes).map(toIncoming);
  },
};

export function packValue(value: unknown): Bytes {
  return encoder.encode(value);
}

export function unpackValues(bytes: Bytes): unknown[] {
  return Array.from(decoder.decodeMulti(bytes), restore);
}

export function toIncoming(value: unknown): Incoming {
  if (Array.isArray(value)) return unpack(value as Packed);
  if (isMap(value)) return value as unknown as Incoming;
  throw new Error("a message is neither a map nor an array");
}

/** Puts `__proto__` back, and gives bytes a buffer of their own in place of a window on the frame. */
function restore(value: unknown): unknown {
  if (value instanceof Uint8Array) return value.slice();
  if (Array.isArray(value)) return value.map(restore);
  if (!isMap(value)) return value;
  const map: Fields = {};
  for (const key of Object.keys(value)) {
    setKey(map, key === PROTO_STAND_IN ? PROTO_KEY : key, restore(value[key]));
  }
  return map;
}

function unpack(packed: Packed): Incoming {
  switch (packed[0]) {
    case 0:
      return { re: packed[1], ok: packed[2] };
    case 1: {
      const [, room, timeMs, patch, ack] = packed;
      return { ev: "patch", room, time: timeMs / 1000, patch, ...(ack !== undefined && { ack }) };
    }
    case 2: {
      const [, room, name, data, from] = packed;
      return { ev: "message", room: room ?? undefined, name, data, from: from ?? undefined };
    }
    case 3:
      return { ev: "compact", items: packed.slice(1) };
    default:
      // A newer server may have more kinds, and a resume counts them too.
      return { ev: "unknown" };
  }
}
