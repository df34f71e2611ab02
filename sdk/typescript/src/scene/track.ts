// One stay of one entity in the view: its states over time, and a curve for each field that glides.

import { setKey, snapshot } from "../patch.js";
import type { Fields } from "../types.js";
import { Curve, type Outlook } from "./curve.js";
import type { Motion } from "./motion.js";

/** Updates more than this many ticks apart had a pause between them. */
const STEADY_TICKS = 1.5;
/** The same where up to three in a row may have been lost. */
const LOSSY_STEADY_TICKS = 4.5;
/** Under a byte budget, an entity that was silent for longer is taken to have stood still. */
const MAX_SPARSE_SECONDS = 2;

/** How an entity's updates come. */
export interface Cadence {
  /** In seconds. */
  tick: number;
  /** Whether a byte budget may hold updates back, so that silence does not mean standing still. */
  isSparse: boolean;
  /** Whether its moves come by datagram. */
  isLossy: boolean;
  /** If it is dead-reckoned, the field that holds the velocity along each axis. */
  velocity: Record<string, string> | undefined;
}

export class Track {
  readonly since: number;
  /** When it left the view. */
  until = Infinity;

  readonly #motion: Motion;
  readonly #states: { time: number; fields: Fields }[];
  #latest: Fields;
  /** The curves that are dead-reckoned are apart, since a patch renews either all of them or none. */
  readonly #plain: Curves;
  readonly #reckoned: Curves;

  /** `time` is when the entity was where `entity` has it. */
  constructor(motion: Motion, entity: Fields, since: number, time: number, cadence: Cadence) {
    this.since = since;
    this.#motion = motion;
    this.#latest = snapshot(entity) as Fields;
    this.#states = [{ time, fields: this.#latest }];
    this.#plain = new Curves(motion);
    this.#reckoned = new Curves(motion);
    this.#plain.renew(this.#plainFields(cadence), entity, time, { ...cadence, velocity: undefined }, true);
    this.#reckoned.renew(Object.keys(cadence.velocity ?? {}), entity, time, cadence, true);
  }

  /** `entity` has the `patch` in it already. One that datagrams have overtaken counts as of their time. */
  change(entity: Fields, patch: Fields, patchTime: number, cadence: Cadence): void {
    const time = Math.max(patchTime, this.#states.at(-1)?.time ?? patchTime);
    const old = this.drawLatest(time, Infinity);
    this.#note(entity, patch, time);

    const plain = this.#plainFields(cadence);
    const isRenewed = movesReckoned(patch, cadence.velocity);
    const isJump = this.#motion.isJump(old, isRenewed ? entity : this.drawLatest(time, Infinity));
    // Those datagrams told of the far side of the jump, and must not be glided to.
    if (isJump && patchTime < time) this.#plain.forgetAfter(patchTime);
    if (isJump || "owner" in patch || plain.some((field) => field in patch)) {
      this.#plain.renew(plain, entity, time, { ...cadence, velocity: undefined }, isJump);
    }
    if (isRenewed || !cadence.velocity) {
      const axes = Object.keys(cadence.velocity ?? {});
      this.#reckoned.renew(axes, entity, time, { ...cadence, isSparse: false }, isJump);
    }
  }

  /** A new object with the entity's fields at the drawn time. */
  draw(outlook: Outlook, elapsed: number): Fields {
    let index = this.#states.length - 1;
    while (index > 0 && (this.#states[index]?.time ?? 0) > outlook.time) index -= 1;
    const fields = { ...this.#states[index]?.fields };
    this.#plain.draw(fields, outlook, elapsed);
    this.#reckoned.draw(fields, outlook, elapsed);
    return fields;
  }

  /** The same as the newest patch has them. */
  drawLatest(time: number, reckonUntil: number | undefined): Fields {
    const fields = { ...this.#latest };
    this.#reckoned.latest(fields, time, reckonUntil);
    return fields;
  }

  forgetBefore(time: number): void {
    while ((this.#states[1]?.time ?? Infinity) <= time) this.#states.shift();
    this.#plain.forgetBefore(time);
    this.#reckoned.forgetBefore(time);
  }

  #note(entity: Fields, patch: Fields, time: number): void {
    const fields = { ...this.#latest };
    for (const key of Object.keys(patch)) {
      if (Object.hasOwn(entity, key)) setKey(fields, key, snapshot(entity[key]));
      else Reflect.deleteProperty(fields, key);
    }
    this.#latest = fields;
    this.#states.push({ time, fields });
  }

  #plainFields({ velocity }: Cadence): readonly string[] {
    return velocity ? this.#motion.fields.filter((field) => !(field in velocity)) : this.#motion.fields;
  }
}

/** Whether dead reckoning starts again at this patch of an entity. */
export function movesReckoned(patch: Fields, velocity: Cadence["velocity"]): boolean {
  if (!velocity) return false;
  return ["x", "y", "z", "owner", ...Object.values(velocity)].some((field) => Object.hasOwn(patch, field));
}

/** Curves that are renewed together. */
class Curves {
  readonly #motion: Motion;
  readonly #curves = new Map<string, Curve>();
  #renewedAt = -Infinity;
  #lastGap = Infinity;

  constructor(motion: Motion) {
    this.#motion = motion;
  }

  renew(fields: readonly string[], entity: Fields, time: number, cadence: Cadence, isJump: boolean): void {
    const [start, end] = this.#span(time, cadence);
    for (const field of this.#curves.keys()) {
      if (!fields.includes(field) || typeof entity[field] !== "number") this.#curves.delete(field);
    }
    for (const field of fields) {
      const value = entity[field];
      if (typeof value !== "number") continue;
      const target = { time, value, velocity: velocityOf(entity, cadence.velocity?.[field]) };
      const curve = this.#curves.get(field);
      if (!curve) this.#curves.set(field, new Curve(target, this.#motion.change.bind(this.#motion, field)));
      else if (isJump) curve.jump(target);
      else curve.glide(target, start, end, cadence.tick);
    }
  }

  draw(fields: Fields, outlook: Outlook, elapsed: number): void {
    for (const [field, curve] of this.#curves) {
      if (typeof fields[field] === "number") fields[field] = curve.draw(outlook, elapsed);
    }
  }

  latest(fields: Fields, time: number, reckonUntil: number | undefined): void {
    for (const [field, curve] of this.#curves) fields[field] = curve.latest(time, reckonUntil);
  }

  forgetBefore(time: number): void {
    for (const curve of this.#curves.values()) curve.forgetBefore(time);
  }

  forgetAfter(time: number): void {
    for (const curve of this.#curves.values()) curve.forgetAfter(time);
  }

  /** When the glide to an update at `time` starts and ends. */
  #span(time: number, { tick, isSparse, isLossy }: Cadence): [start: number, end: number] {
    const [previous, lastGap] = [this.#renewedAt, this.#lastGap];
    const gap = time - previous;
    [this.#renewedAt, this.#lastGap] = [time, Math.max(gap, tick)];
    if (gap <= tick * (isLossy ? LOSSY_STEADY_TICKS : STEADY_TICKS)) return [previous, time];
    const start = time - tick;
    if (!isSparse || gap > MAX_SPARSE_SECONDS) return [start, time];
    // The gap has been drawn by now, so the glide comes after it, and lasts until the next update is likely.
    return [start, start + Math.min(gap, 2 * lastGap)];
  }
}

function velocityOf(entity: Fields, field: string | undefined): number | undefined {
  if (field === undefined) return undefined;
  const velocity = entity[field];
  return typeof velocity === "number" ? velocity : 0;
}
