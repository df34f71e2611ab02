// Which fields of an entity glide, and the arithmetic on them that interpolation and prediction share.

import { upTo } from "../bounds.js";
import { InnkeepError } from "../error.js";
import type { Fields } from "../types.js";
import type { SceneOptions } from "./types.js";

export const AXES = ["x", "y", "z"];
export const DEFAULT_SMOOTHING_SECONDS = 0.1;

const TURN = 2 * Math.PI;
/** After this many time constants, a twentieth is left. */
const FADE_CONSTANTS = 3;
const NEGLIGIBLE = 1e-6;

export class Motion {
  /** The angles too. */
  readonly fields: readonly string[];
  readonly #angles: readonly string[];
  readonly #snapDistance: number;

  constructor({ fields = AXES, angles = [], snapDistance = Infinity }: Omit<SceneOptions, "predict">) {
    this.#angles = names("angles", angles);
    this.fields = [...new Set([...names("fields", fields), ...this.#angles])];
    this.#snapDistance = upTo(Infinity, "snapDistance", snapDistance);
  }

  /** What to add to `from` to reach `to`; for an angle, by the short way. */
  change(field: string, from: number, to: number): number {
    const change = to - from;
    return this.#angles.includes(field) ? change - TURN * Math.round(change / TURN) : change;
  }

  /** The same between two states of an entity, or 0 unless both have the number. */
  changeIn(field: string, from: Fields, to: Fields): number {
    const [a, b] = [from[field], to[field]];
    return typeof a === "number" && typeof b === "number" ? this.change(field, a, b) : 0;
  }

  /** Whether nothing may glide between these two states. */
  isJump(from: Fields, to: Fields): boolean {
    if (from.teleports !== to.teleports) return true;
    return Math.hypot(...AXES.map((axis) => this.changeIn(axis, from, to))) > this.#snapDistance;
  }
}

/** What is left of an error after `elapsed`, if it is to be blended out over `seconds`. */
export function fade(error: number, elapsed: number, seconds: number): number {
  const left = seconds > 0 ? error * Math.exp((-FADE_CONSTANTS * elapsed) / seconds) : 0;
  return Math.abs(left) > NEGLIGIBLE ? left : 0;
}

function names(option: string, list: unknown): string[] {
  if (Array.isArray(list) && list.every((name) => typeof name === "string")) return [...list];
  throw new InnkeepError("bad_request", `\`${option}\` must be a list of field names`);
}
