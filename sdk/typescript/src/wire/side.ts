// Side frames: what a connection says besides requests and events. None is counted, or sent again.

import { packValue, unpackValues } from "./binary.js";
import { joined } from "./frames.js";
import type { Bytes, Frame } from "./protocol.js";

/** Neither MessagePack nor UTF-8 ever begins with it. */
const MARKER = 0xc1;
const HELLO = 0;
const HEARTBEAT = 1;
const PONG = 2;
const CLOSE = 3;
const MEDIA = 4;
const MARK = 5;
const MARKED = 6;

export interface Media {
  room: string;
  stream: string;
  time: number;
  key: boolean;
  data: Uint8Array;
}

export type HeardMedia = Media & { from: string };

/** From the server. */
export type Side =
  | { kind: "hello"; subprotocol: string | undefined }
  | { kind: "heartbeat" | "mark" | "marked"; number: number }
  | ({ kind: "media" } & HeardMedia);

/** The client's. */
export const side = {
  hello: (subprotocols: string[]) => write(HELLO, ...subprotocols),
  pong: (number: number) => write(PONG, number),
  close: () => write(CLOSE),
  media: ({ room, stream, time, key, data }: Media) =>
    write(MEDIA, Number(room.slice("r.".length)), stream, time, key, data),
  mark: (number: number) => write(MARK, number),
  marked: (number: number) => write(MARKED, number),
};

export function isSide(frame: Frame): boolean {
  return typeof frame !== "string" && frame[0] === MARKER;
}

/** Gives nothing for a kind that a later server has added, or a frame that is malformed. */
export function readSide(frame: Frame): Side | undefined {
  const [kind, ...items] = itemsOf(frame);
  const [first] = items;
  if (kind === HELLO) {
    return first === null || typeof first === "string"
      ? { kind: "hello", subprotocol: first ?? undefined }
      : undefined;
  }
  if (!isCount(first)) return undefined;
  if (kind === HEARTBEAT) return { kind: "heartbeat", number: first };
  if (kind === MARK) return { kind: "mark", number: first };
  if (kind === MARKED) return { kind: "marked", number: first };

  const [, stream, time, key, data, from] = items;
  if (kind !== MEDIA || typeof stream !== "string" || typeof key !== "boolean") return undefined;
  if (!isCount(time) || !isCount(from) || !(data instanceof Uint8Array)) return undefined;
  return { kind: "media", room: `r.${first}`, stream, time, key, data, from: `u.${from}` };
}

export function isCount(item: unknown): item is number {
  return typeof item === "number" && Number.isInteger(item) && item >= 0 && item <= 2 ** 53;
}

function itemsOf(frame: Frame): unknown[] {
  if (typeof frame === "string" || !isSide(frame)) return [];
  try {
    const [items] = unpackValues(frame.subarray(1));
    return Array.isArray(items) ? items : [];
  } catch {
    return [];
  }
}

function write(...items: unknown[]): Bytes {
  return joined([Uint8Array.of(MARKER), packValue(items)]);
}
