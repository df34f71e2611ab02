// One's own entity, ahead of the server: its last acknowledged state, with the later inputs replayed on it.

import { clamp } from "../bounds.js";
import { clone } from "../patch.js";
import type { Entity, Fields } from "../types.js";
import { fade, type Motion } from "./motion.js";
import type { SceneStats } from "./types.js";

const MAX_PENDING = 512;
/** Two languages' floating point may differ by this much and still agree. */
const ROUNDING = 1e-6;
/** A position with no declared precision may come as a 32-bit float. This share of it is over one step of those. */
const SINGLE_PRECISION = 2 ** -22;

export type Step = (entity: Entity, input: unknown, dt: number) => void;

interface Pending {
  seq: number;
  input: unknown;
  /** The state after it, if there was an entity to predict. */
  state: Entity | undefined;
}

export class Prediction {
  readonly stats: SceneStats = { corrections: 0, lastCorrection: 0, largestCorrection: 0, pendingInputs: 0 };

  readonly #motion: Motion;
  readonly #step: Step;
  #pending: Pending[] = [];
  /** What the server should say of the entity, as of the last acknowledged input. */
  #expected: Entity | undefined;
  /** After every input. */
  #current: Entity | undefined;
  /** For each field that glides: how far the last step took it, and how far it is drawn off. */
  readonly #stride = new Map<string, number>();
  readonly #error = new Map<string, number>();

  constructor(motion: Motion, step: Step) {
    this.#motion = motion;
    this.#step = step;
  }

  /** Takes an input that was just sent. */
  apply(seq: number, input: unknown, dt: number): void {
    const pending: Pending = { seq, input: clone(input), state: undefined };
    this.#setPending([...this.#pending, pending].slice(-MAX_PENDING));
    const before = this.#current;
    if (!before) return;
    const after = (this.#current = this.#run(before, pending, dt));
    if (this.#motion.isJump(before, after)) return this.#snap();
    for (const field of this.#motion.fields) {
      this.#stride.set(field, this.#motion.changeIn(field, before, after));
    }
  }

  /** A tick has passed with no input. */
  rest(): void {
    this.#stride.clear();
  }

  acknowledge(ack: number): void {
    const answered = this.#pending.filter(({ seq }) => seq <= ack).at(-1);
    if (answered) this.#expected = answered.state;
    this.#setPending(this.#pending.filter(({ seq }) => seq > ack));
  }

  /** Starts again from what the server says, which is as of the last acknowledged input. */
  reconcile(told: Entity, declared: Record<string, number>, dt: number): void {
    const [expected, before] = [this.#expected, this.#current];
    const precision = { ...this.#precisionOfSingles(told), ...declared };
    if (expected && expected.teleports === told.teleports) this.#judge(expected, told, precision);
    this.#expected = refine(told, expected, precision);
    const after = this.#pending.reduce((state, pending) => this.#run(state, pending, dt), this.#expected);
    this.#current = after;

    if (!before || this.#motion.isJump(before, after)) return this.#snap();
    for (const field of this.#motion.fields) {
      this.#error.set(field, (this.#error.get(field) ?? 0) + this.#motion.changeIn(field, after, before));
    }
  }

  /** Forgets the entity. The inputs stay, since the server will run them on the next one. */
  release(): void {
    this.#expected = this.#current = undefined;
    for (const pending of this.#pending) pending.state = undefined;
  }

  /** Forgets the inputs too. */
  restart(): void {
    this.release();
    this.#setPending([]);
  }

  /** A new object with the entity's fields, `phase` of the way through the last step. */
  draw(phase: number, elapsed: number, smoothing: number): Fields | undefined {
    if (!this.#current) return undefined;
    const fields: Fields = { ...this.#current };
    for (const field of this.#motion.fields) {
      const error = fade(this.#error.get(field) ?? 0, elapsed, smoothing);
      this.#error.set(field, error);
      const value = fields[field];
      if (typeof value !== "number") continue;
      fields[field] = value - (this.#stride.get(field) ?? 0) * (1 - phase) + error;
    }
    return fields;
  }

  #run(before: Entity, pending: Pending, dt: number): Entity {
    const state = clone(before);
    this.#step(state, clone(pending.input), dt);
    return (pending.state = state);
  }

  #precisionOfSingles(told: Entity): Record<string, number> {
    const precision: Record<string, number> = {};
    for (const field of this.#motion.fields) {
      const value = told[field];
      if (typeof value !== "number" || Math.fround(value) !== value) continue;
      precision[field] = Math.abs(value) * SINGLE_PRECISION;
    }
    return precision;
  }

  #judge(expected: Entity, told: Entity, precision: Record<string, number>): void {
    const misses = this.#motion.fields
      .map((field) => ({ field, miss: Math.abs(this.#motion.changeIn(field, expected, told)) }))
      // Half is the rounding of this state, and half that of the state that the prediction started from.
      .filter(({ field, miss }) => miss > (precision[field] ?? 0) + ROUNDING);
    if (misses.length === 0) return;
    const size = Math.hypot(...misses.map(({ miss }) => miss));
    this.stats.corrections += 1;
    this.stats.lastCorrection = size;
    this.stats.largestCorrection = Math.max(this.stats.largestCorrection, size);
  }

  #snap(): void {
    this.#stride.clear();
    this.#error.clear();
  }

  #setPending(pending: Pending[]): void {
    this.#pending = pending;
    this.stats.pendingInputs = pending.length;
  }
}

/** A rounded number stands for a range. Where the prediction agrees, it is the better guess within that. */
function refine(told: Entity, expected: Entity | undefined, precision: Record<string, number>): Entity {
  const state = clone(told);
  for (const [field, unit] of Object.entries(precision)) {
    const [value, guess] = [told[field], expected?.[field]];
    if (typeof value !== "number" || typeof guess !== "number") continue;
    if (Math.abs(guess - value) > unit + ROUNDING) continue;
    state[field] = clamp(guess, value - unit / 2, value + unit / 2);
  }
  return state;
}
