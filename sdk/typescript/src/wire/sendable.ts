// Holds a request to the server's value model before it is sent, so that nothing is silently rounded or lost.

import { InnkeepError, type ErrorCode } from "../error.js";
import { setKey } from "../patch.js";
import type { Fields } from "../types.js";
import { BYTES_KEY, type Request } from "./protocol.js";

const MAX_DEPTH = 64;
/** From here on JavaScript writes a number with an exponent, and nobody takes it for an exact integer. */
const PLAINLY_FLOAT = 1e21;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** Returns a copy made only of null, booleans, numbers, well-formed text, `Uint8Array`s, lists and maps. */
export function sendable(request: Request): Fields {
  return copyMap(request, []);
}

function copy(value: unknown, path: string[]): unknown {
  if (value === undefined || value === null) return null;
  if (typeof value === "boolean") return value;
  if (typeof value === "string") return wellFormed(value);
  if (typeof value === "number") return checkNumber(value, path);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);

  if (path.length > MAX_DEPTH) {
    throw refuse("too_large", path.slice(0, 4), `is nested more than ${MAX_DEPTH} deep, or holds itself`);
  }
  if (Array.isArray(value)) return Array.from(value, (item, index) => copyChild(item, String(index), path));
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object") throw refuse("bad_request", path, `is a ${kind}, which cannot be sent`);
  return copyMap(value, path);
}

function copyMap(source: object, path: string[]): Fields {
  const map: Fields = {};
  for (const [key, value] of Object.entries(source)) {
    if (key === BYTES_KEY) throw refuse("bad_request", path, `has the reserved key ${BYTES_KEY}`);
    if (value !== undefined) setKey(map, wellFormed(key), copyChild(value, key, path));
  }
  return map;
}

function copyChild(value: unknown, key: string, path: string[]): unknown {
  path.push(key);
  const child = copy(value, path);
  path.pop();
  return child;
}

function checkNumber(number: number, path: string[]): number {
  if (!Number.isFinite(number)) throw refuse("bad_request", path, `is ${number}, which cannot be sent`);
  const size = Math.abs(number);
  if (size > Number.MAX_SAFE_INTEGER && size < PLAINLY_FLOAT) {
    throw refuse("bad_request", path, "is an integer too large to be exact; send it as text");
  }
  return number;
}

/** Half an emoji, as `slice` can leave, has no UTF-8 form. It becomes U+FFFD, as everywhere on the web. */
function wellFormed(text: string): string {
  return text.replace(LONE_SURROGATE, "\uFFFD");
}

function refuse(code: ErrorCode, path: string[], problem: string): InnkeepError {
  return new InnkeepError(code, `\`${path.join(".")}\` ${problem}`);
}
