// The interpolation buffer: the recent past of every entity in a room's view.

import type { Entity } from "../types.js";
import type { Motion } from "./motion.js";
import type { EntityPatches, Stage } from "./stage.js";
import { Track, type Cadence } from "./track.js";

/** Stands in for the tick of a room that has none. */
export const DEFAULT_TICK_SECONDS = 0.05;
/** Where only clients' writes move entities, they are taken to come this often. */
const UNTICKED_SECONDS = 0.1;

export class Timeline {
  readonly #stage: Stage;
  readonly #motion: Motion;
  /** Each entity's stays in the view, oldest first. */
  readonly #stays = new Map<string, Track[]>();

  constructor(stage: Stage, motion: Motion) {
    this.#stage = stage;
    this.#motion = motion;
    this.restart();
  }

  /** Forgets the past. What is in the view counts as having always been there. */
  restart(): void {
    this.#stays.clear();
    for (const [id, entity] of Object.entries(this.#stage.view.entities)) {
      this.#begin(id, entity, -Infinity, this.#stage.reckonedFrom(id) ?? this.#stage.patchedAt);
    }
  }

  /** The view has the patch in it already. */
  note(patches: EntityPatches, time: number): void {
    for (const [id, patch] of Object.entries(patches)) {
      const entity = this.#stage.view.entities[id];
      const last = this.#stays.get(id)?.at(-1);
      const track = last?.until === Infinity ? last : undefined;
      if (entity && patch && track) track.change(entity, patch, time, this.#cadence(entity));
      else if (entity) this.#begin(id, entity, time, time);
      else if (track) track.until = time;
    }
  }

  /** The entities that were in the view at `time`. */
  *at(time: number): Iterable<[id: string, track: Track]> {
    for (const [id, stays] of this.#stays) {
      const track = stays.find(({ since, until }) => since <= time && time < until);
      if (track) yield [id, track];
    }
  }

  /** Drops the past of an entity that has left the view, so that it is not drawn again. */
  forget(id: string): void {
    if (!this.#stage.view.entities[id]) this.#stays.delete(id);
  }

  forgetBefore(time: number): void {
    for (const [id, stays] of this.#stays) {
      while ((stays[0]?.until ?? Infinity) <= time) stays.shift();
      if (stays.length === 0) this.#stays.delete(id);
      stays[0]?.forgetBefore(time);
    }
  }

  #begin(id: string, entity: Entity, since: number, time: number): void {
    const track = new Track(this.#motion, entity, since, time, this.#cadence(entity));
    this.#stays.set(id, [...(this.#stays.get(id) ?? []), track]);
  }

  #cadence({ kind, owner }: Entity): Cadence {
    const { rules, userId, hasDatagrams } = this.#stage;
    const tick = rules.tick ?? UNTICKED_SECONDS;
    // The server sends one's own entities at once and as they are.
    if (owner === userId) return { tick, isSparse: false, isLossy: false, velocity: undefined };
    const velocity = rules.kinds[kind]?.velocity;
    return { tick, isSparse: rules.budget === true, isLossy: hasDatagrams && !velocity, velocity };
  }
}
