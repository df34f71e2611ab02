// What `innkeep.v2` adds to `innkeep.v1`: patches whose entities are rows of tables, and short inputs.

import { isMap, setKey } from "../patch.js";
import type { Fields } from "../types.js";

/** A compact patch as it came: the items of its array after the first. Only an `Expander` can read it. */
export interface CompactPatch {
  ev: "compact";
  items: unknown[];
}

export interface ExpandedPatch {
  ev: "patch";
  room: string;
  time: number;
  patch: Fields;
  ack?: number;
}

/** The millionths in a patch's decimal cells, by entity and field. */
type Decimals = Map<number, Map<string, number>>;

/** The fields that a column names by number, counting from 1. */
const SHORT_NAMES = ["x", "y", "z", "vx", "vy", "vz", "angle", "kind", "owner"];
/** What a step is in millionths, for the column types that are decimals. */
const UNITS = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const SINGLE_TYPE = 10;
const VALUE_TYPE = 11;
const MAX_MILLIONTHS = 2 ** 31 * 1e6;
const MAX_INTEGER = 2 ** 53;
const MAX_VARINT_BYTES = 8;
const COMPACT_INPUT = 0;
const ROOM_ID = /^r\.([1-9]\d{0,14})$/;

/** The short form of a request that has one, and otherwise the request. */
export function shorten(request: Fields): unknown {
  const { op, room, seq, input, seen, ...rest } = request;
  if (op !== "input" || Object.values(rest).some((value) => value !== undefined)) return request;
  const number = typeof room === "string" ? ROOM_ID.exec(room)?.[1] : undefined;
  if (number === undefined) return request;
  const short = [COMPACT_INPUT, Number(number), seq, input];
  if (seen === undefined) return short;
  const ms = typeof seen === "number" ? Math.round(seen * 1000) : NaN;
  return ms / 1000 === seen ? [...short, ms] : request;
}

/** Reads one login's compact patches. It keeps the numbers of the last one, and never needs a reset. */
export class Expander {
  #previous?: { room: string; timeMs: number; decimals: Decimals };

  /** Each must be given once, in order. One that is malformed throws, and changes nothing. */
  expand({ items }: CompactPatch): ExpandedPatch {
    const [room, time, ack, rest, bytes] = items;
    if (!(bytes instanceof Uint8Array)) malformed("an item is missing");
    if (rest !== null && (!isMap(rest) || "entities" in rest)) {
      malformed("the rest of the patch is no map of other parts");
    }
    const start =
      room === null
        ? (this.#previous ?? malformed("it follows a patch that was not read"))
        : { room: `r.${whole(room)}`, timeMs: 0, decimals: new Map() as Decimals };
    const timeMs = whole(start.timeMs + whole(time));
    const acked = ack === null ? {} : { ack: whole(ack) };
    const tables = new Tables(bytes, items.slice(5), start.decimals);
    const patch = { entities: tables.read(), ...rest };
    this.#previous = { room: start.room, timeMs, decimals: tables.decimals };
    return { ev: "patch", room: start.room, time: timeMs / 1000, patch, ...acked };
  }
}

function malformed(why: string): never {
  throw new Error(`a compact patch is malformed: ${why}`);
}

function whole(item: unknown): number {
  if (typeof item !== "number" || !Number.isInteger(item) || item < 0)
    malformed("an item is no whole number");
  return item <= MAX_INTEGER ? item : malformed("a number is too large");
}

class Tables {
  readonly decimals: Decimals = new Map();
  readonly #entities: Fields = {};
  readonly #bytes: DataView;
  readonly #values: unknown[];
  readonly #old: Decimals;
  #bytesRead = 0;
  #valuesRead = 0;

  constructor(bytes: Uint8Array, values: unknown[], old: Decimals) {
    this.#bytes = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#values = values;
    this.#old = old;
  }

  read(): Fields {
    while (this.#bytesRead < this.#bytes.byteLength) this.#table();
    if (this.#valuesRead < this.#values.length) malformed("a value is left over");
    return this.#entities;
  }

  /** Every column and row takes at least a byte, so a false count soon runs out of them. */
  #table(): void {
    const rows = this.#varint();
    const width = this.#varint();
    const columns = new Map<string, number>();
    for (let column = 1; column < width; column++) {
      const head = this.#bytes.getUint8(this.#advance(1));
      const name = head >> 4 === 0 ? this.#value() : SHORT_NAMES[(head >> 4) - 1];
      if (typeof name !== "string") malformed("a column has no name");
      if (columns.has(name)) malformed("a field comes twice");
      columns.set(name, head & 0xf);
    }
    for (let row = 0, id = 0; row < rows; row++) {
      id = whole(id + this.#varint());
      if (this.decimals.has(id)) malformed("an entity comes twice");
      const [fields, decimals] = [{}, new Map<string, number>()];
      for (const [name, type] of columns) setKey(fields, name, this.#cell(id, name, type, decimals));
      this.decimals.set(id, decimals);
      this.#entities[`e.${id}`] = width === 0 ? null : fields;
    }
  }

  #cell(id: number, name: string, type: number, decimals: Map<string, number>): unknown {
    if (type === VALUE_TYPE) return this.#value();
    if (type === SINGLE_TYPE) {
      const number = this.#bytes.getFloat32(this.#advance(4));
      return Number.isFinite(number) ? number : malformed("a number is not finite");
    }
    const unit = UNITS[type] ?? malformed("a column has no known type");
    // JavaScript's bit operators stop at 32 bits.
    const zigzag = this.#varint();
    const steps = zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    const millionths = (this.#old.get(id)?.get(name) ?? 0) + steps * unit;
    if (Math.abs(millionths) >= MAX_MILLIONTHS) malformed("a number is too large");
    decimals.set(name, millionths);
    return millionths / 1e6;
  }

  #varint(): number {
    for (let index = 0, number = 0, weight = 1; index < MAX_VARINT_BYTES; index++, weight *= 0x80) {
      const byte = this.#bytes.getUint8(this.#advance(1));
      number += (byte & 0x7f) * weight;
      if (byte < 0x80) return whole(number);
    }
    return malformed("a number is too large");
  }

  #value(): unknown {
    return this.#valuesRead < this.#values.length
      ? this.#values[this.#valuesRead++]
      : malformed("it is cut short");
  }

  /** Passes over some bytes, and says where they begin. */
  #advance(count: number): number {
    if (this.#bytesRead + count > this.#bytes.byteLength) malformed("it is cut short");
    return (this.#bytesRead += count) - count;
  }
}
