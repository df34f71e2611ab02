// Values as short text. The work is bounded by the room that there is, however large the value.

import { isBytes, isObject } from "./json";

/** Characters that would hide, or reorder the text around them. */
const UNSEEN = /[\u007f-\u009f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

export function quoted(text: string, room = Infinity): string {
  const spelled = JSON.stringify(text.slice(0, room)).replace(
    UNSEEN,
    (unseen) => `\\u${unseen.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return text.length > room ? `${spelled.slice(0, -1)}…` : spelled;
}

/** A key is quoted only if it would be hard to read bare. */
export function keyText(key: string): string {
  return /^[\p{L}\p{N}_$.:/@#-]{1,80}$/u.test(key) ? key : quoted(key, 80);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function byteCount(base64: string): number {
  const padding = base64.endsWith("==") ? 2 : base64.endsWith("=") ? 1 : 0;
  return Math.max(0, Math.floor((base64.length * 3) / 4) - padding);
}

/** The first `most` bytes, in hexadecimal. */
export function hex(base64: string, most: number): string {
  let bytes: string;
  try {
    bytes = atob(base64.slice(0, Math.ceil(most / 3) * 4)).slice(0, most);
  } catch {
    return "not base64";
  }
  const pairs = Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  return pairs.join(" ") + (byteCount(base64) > most ? " …" : "");
}

/** One line of about `room` characters, such as `{x: 1, path: [3, 4, …]}`. */
export function preview(value: unknown, room = 80): string {
  if (typeof value === "string") return quoted(value, Math.max(room, 8));
  if (isBytes(value)) return `‹${counted(byteCount(value.$bytes), "byte")}›`;
  if (Array.isArray(value)) return `[${listed(value as unknown[], room, preview)}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  return `{${listed(Object.keys(value), room, (key, left) => `${keyText(key)}: ${preview(value[key], left - key.length)}`)}}`;
}

function listed<T>(items: T[], room: number, spell: (item: T, room: number) => string): string {
  const parts: string[] = [];
  let left = room - 2;
  for (const item of items) {
    if (left <= 0) return [...parts, "…"].join(", ");
    const part = spell(item, left);
    parts.push(part);
    left -= part.length + 2;
  }
  return parts.join(", ");
}
