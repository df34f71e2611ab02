// Puts a frame together: moves the drawn time on, and takes each entity from the timeline or the prediction.

import { clamp, upTo } from "../bounds.js";
import { Listeners, type Listener, type Unsubscribe } from "../listeners.js";
import { setKey } from "../patch.js";
import type { Entity, Fields } from "../types.js";
import { Motion } from "./motion.js";
import { Pilot } from "./pilot.js";
import type { EntityPatches, Stage } from "./stage.js";
import { DEFAULT_TICK_SECONDS, Timeline } from "./timeline.js";
import type { Scene, SceneEvents, SceneOptions, SceneStats } from "./types.js";

const DELAY_TICKS = 2;
const MAX_DELAY_SECONDS = 10;
const DEFAULT_EXTRAPOLATION_SECONDS = 0.1;
/** The drawn time closes on where it should be at this pace, by running up to `MAX_SLEW` fast or slow. */
const SLEW_SECONDS = 0.25;
const MAX_SLEW = 0.5;
/** Any farther off, and it jumps. The timeline reaches this far behind the delay. */
const MAX_DRIFT_SECONDS = 1;

const NO_STATS: SceneStats = { corrections: 0, lastCorrection: 0, largestCorrection: 0, pendingInputs: 0 };

/** One entity in a frame. */
interface Figure {
  fields: Fields;
  /** Tells its stays in the view apart. The predicted entity needs none: it cannot leave and come back. */
  since?: number;
}

/** A scene as its room drives it. */
export class LiveScene implements Scene {
  readonly entities: Record<string, Entity> = {};
  interpolation = true;
  extrapolation = true;
  prediction = true;
  smoothing = true;

  readonly #stage: Stage;
  readonly #timeline: Timeline;
  readonly #pilot: Pilot | undefined;
  readonly #maxExtrapolation: number;
  readonly #listeners = new Listeners<SceneEvents>();
  #figures = new Map<string, Figure>();
  #delay: number | undefined;
  #time: number;
  /** The drawn time while interpolation is on. It runs while that is off too. */
  #delayedTime: number;
  #updatedAt: number | undefined;
  #sweptAt = -Infinity;
  #isStopped = false;

  constructor(stage: Stage, options: SceneOptions<Entity, unknown>) {
    const { delay, maxExtrapolation = DEFAULT_EXTRAPOLATION_SECONDS, predict } = options;
    const motion = new Motion(options);
    this.#stage = stage;
    this.#maxExtrapolation = upTo(MAX_DELAY_SECONDS, "maxExtrapolation", maxExtrapolation);
    if (delay !== undefined) this.delay = delay;
    this.#pilot = predict && new Pilot(stage, motion, predict);
    this.#timeline = new Timeline(stage, motion);
    this.#time = this.#delayedTime = stage.time - this.delay;
  }

  get myId(): string | undefined {
    return this.#pilot?.id;
  }

  get me(): Entity | undefined {
    return this.myId === undefined ? undefined : this.entities[this.myId];
  }

  get time(): number {
    return this.#time;
  }

  get stats(): SceneStats {
    return this.#pilot?.stats ?? NO_STATS;
  }

  get delay(): number {
    return this.#delay ?? DELAY_TICKS * (this.#stage.rules.tick ?? DEFAULT_TICK_SECONDS);
  }

  set delay(seconds: number) {
    this.#delay = upTo(MAX_DELAY_SECONDS, "delay", seconds);
  }

  /** The room time that the player is looking at, if any. */
  get seen(): number | undefined {
    if (this.#isStopped || this.#updatedAt === undefined) return undefined;
    return Math.max(0, Math.round(this.#time * 1000) / 1000);
  }

  update(): void {
    if (this.#isStopped) return;
    const now = this.#stage.localSeconds();
    const elapsed = now - (this.#updatedAt ?? now);
    if (this.#updatedAt === undefined) this.#moveTime(Infinity);
    this.#updatedAt = now;

    // Inputs go first: they answer to the frame that is on the screen, and carry its time.
    const oldId = this.myId;
    this.#pilot?.advance(elapsed, this.prediction);
    if (this.prediction && oldId !== undefined && oldId !== this.myId) this.#timeline.forget(oldId);
    this.#moveTime(elapsed);
    this.#show(this.#compose(elapsed));
  }

  on<Name extends keyof SceneEvents>(event: Name, listener: Listener<SceneEvents[Name]>): Unsubscribe {
    return this.#listeners.add(event, listener);
  }

  stop(): void {
    this.#isStopped = true;
  }

  notePatch(time: number, patches: EntityPatches, ack: number | undefined): void {
    if (this.#isStopped) return;
    this.#timeline.note(patches, time);
    this.#pilot?.note(patches, ack);
    // Here and not in `update`, which a hidden tab never calls.
    if (time - this.#sweptAt < MAX_DRIFT_SECONDS) return;
    this.#sweptAt = time;
    this.#timeline.forgetBefore(time - this.delay - MAX_DRIFT_SECONDS);
  }

  noteRules(): void {
    this.#pilot?.noteRules();
  }

  noteResume(): void {
    this.#pilot?.noteResume();
  }

  /** The room has a whole new view, perhaps of an earlier time. */
  restart(): void {
    if (this.#isStopped) return;
    this.#timeline.restart();
    this.#pilot?.restart();
    this.#sweptAt = -Infinity;
    this.#delayedTime = -Infinity;
  }

  #moveTime(elapsed: number): void {
    const { time, patchedAt, rules } = this.#stage;
    const goal = time - this.delay;
    const drift = goal - (this.#delayedTime + elapsed);
    const slew = clamp(drift * Math.min(elapsed / SLEW_SECONDS, 1), -elapsed * MAX_SLEW, elapsed * MAX_SLEW);
    this.#delayedTime = Math.abs(drift) > MAX_DRIFT_SECONDS ? goal : this.#delayedTime + elapsed + slew;
    const newest = Math.max(patchedAt, time - (rules.tick ?? 0));
    this.#time = this.interpolation ? this.#delayedTime : newest;
  }

  #compose(elapsed: number): Map<string, Figure> {
    const { time: now, patchedAt: newest, droppedAt } = this.#stage;
    const reckonUntil = this.extrapolation ? (droppedAt ?? Infinity) : undefined;
    const maxExtrapolation = this.extrapolation ? this.#maxExtrapolation : 0;
    const isPatchOwed = this.stats.pendingInputs > 0;
    const outlook = { time: this.#time, newest, maxExtrapolation, isPatchOwed, reckonUntil };

    const figures = new Map<string, Figure>();
    for (const [id, track] of this.#timeline.at(this.interpolation ? this.#time : newest)) {
      const fields = this.interpolation ? track.draw(outlook, elapsed) : track.drawLatest(now, reckonUntil);
      figures.set(id, { fields, since: track.since });
    }
    const mine = this.#pilot?.draw(elapsed, this.smoothing);
    if (mine && this.myId !== undefined) figures.set(this.myId, { fields: mine });
    return figures;
  }

  /** Listeners run only once `entities` is the whole frame. */
  #show(figures: Map<string, Figure>): void {
    const events: [keyof SceneEvents, string, Entity][] = [];
    for (const [id, entity] of Object.entries(this.entities)) {
      if (isSameStay(this.#figures.get(id), figures.get(id))) continue;
      Reflect.deleteProperty(this.entities, id);
      events.push(["removed", id, entity]);
    }
    for (const [id, { fields }] of figures) {
      const entity = this.entities[id];
      if (entity) overwrite(entity, fields);
      else events.push(["added", id, (this.entities[id] = fields as Entity)]);
    }
    this.#figures = figures;
    for (const [event, id, entity] of events) this.#listeners.emit(event, id, entity);
  }
}

function isSameStay(old: Figure | undefined, next: Figure | undefined): boolean {
  if (!old || !next) return false;
  if (old.since === undefined || next.since === undefined) return true;
  // After a restart, the timeline does not know since when an entity has been there.
  return old.since === next.since || next.since === -Infinity;
}

function overwrite(entity: Fields, fields: Fields): void {
  for (const key of Object.keys(entity)) {
    if (!Object.hasOwn(fields, key)) Reflect.deleteProperty(entity, key);
  }
  for (const key of Object.keys(fields)) setKey(entity, key, fields[key]);
}
