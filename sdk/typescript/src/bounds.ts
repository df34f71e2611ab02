// Keeps numbers within their bounds, and refuses options that are not.

import { InnkeepError } from "./error.js";

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

/** Returns the option `name`, if it is a number from 0 to `most`. */
export function upTo(most: number, name: string, value: unknown): number {
  if (typeof value === "number" && value >= 0 && value <= most) return value;
  const range = most === Infinity ? "from 0 up" : `from 0 to ${most}`;
  throw new InnkeepError("bad_request", `\`${name}\` must be a number ${range}`);
}
