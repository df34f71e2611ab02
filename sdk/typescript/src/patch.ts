// Merge patches (RFC 7386) and paths, on maps in which `__proto__` is a key like any other.

import type { Fields } from "./types.js";

export function isMap(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export function setKey(map: Fields, key: string, value: unknown): void {
  if (key === "__proto__") {
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    map[key] = value;
  }
}

export function without<T extends object, Key extends keyof T>(map: T, key: Key): Omit<T, Key> {
  const rest = { ...map };
  Reflect.deleteProperty(rest, key);
  return rest;
}

/** Never finds what is inherited, such as `constructor`. */
function getKey(value: unknown, key: string): unknown {
  const isOwn = typeof value === "object" && value !== null && Object.hasOwn(value, key);
  return isOwn ? (value as Fields)[key] : undefined;
}

/** Changes the maps of `target` in place, and returns the result. */
export function merge(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const map = isMap(target) ? target : {};
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) Reflect.deleteProperty(map, key);
    else setKey(map, key, merge(getKey(map, key), change));
  }
  return map;
}

/** The merge patch that turns one map into another. */
export function difference(from: Fields, to: Fields): Fields {
  const patch: Fields = {};
  for (const key of Object.keys(from)) {
    if (!Object.hasOwn(to, key)) setKey(patch, key, null);
  }
  for (const [key, value] of Object.entries(to)) {
    const old = getKey(from, key);
    if (!equal(old, value)) setKey(patch, key, isMap(old) && isMap(value) ? difference(old, value) : value);
  }
  return patch;
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce(getKey, root);
}

/** Whether a patch names the path, or replaces something on the way to it. */
export function reaches(patch: unknown, path: readonly string[]): boolean {
  let part = patch;
  for (const key of path) {
    if (!isMap(part)) break;
    part = getKey(part, key);
  }
  return part !== undefined;
}

/** A copy that later merges leave alone. They replace lists whole, so only maps are copied. */
export function snapshot(value: unknown): unknown {
  return merge(undefined, value);
}

/** A copy that shares nothing but bytes with the original. */
export function clone<T>(value: T): T {
  if (Array.isArray(value)) return value.map(clone) as T;
  if (!isMap(value)) return value;
  const map: Fields = {};
  for (const key of Object.keys(value)) setKey(map, key, clone(value[key]));
  return map as T;
}

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(getKey(a, key), getKey(b, key)));
}
