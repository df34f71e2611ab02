// Drives a player: samples and sends inputs at the tick rate, and keeps the prediction on the right entity.

import { upTo } from "../bounds.js";
import { InnkeepError } from "../error.js";
import type { Entity, Fields } from "../types.js";
import { DEFAULT_SMOOTHING_SECONDS, type Motion } from "./motion.js";
import { Pacing, type Timing } from "./pacing.js";
import { Prediction } from "./prediction.js";
import type { EntityPatches, Stage } from "./stage.js";
import { DEFAULT_TICK_SECONDS } from "./timeline.js";
import type { PredictOptions, SceneStats } from "./types.js";

const MAX_SMOOTHING_SECONDS = 10;

export class Pilot {
  /** Of one's own entity. */
  id: string | undefined;

  readonly #stage: Stage;
  readonly #options: PredictOptions<Entity, unknown>;
  readonly #smoothing: number;
  readonly #prediction: Prediction;
  readonly #pacing = new Pacing();
  /** Whether the view has news for the prediction. The game's code runs only in `update`, so it waits for that. */
  #isStale = true;

  constructor(stage: Stage, motion: Motion, options: PredictOptions<Entity, unknown>) {
    if (typeof options.input !== "function" || typeof options.step !== "function") {
      throw new InnkeepError("bad_request", "`predict` needs the functions `input` and `step`");
    }
    this.#stage = stage;
    this.#options = options;
    this.#smoothing = upTo(
      MAX_SMOOTHING_SECONDS,
      "smoothing",
      options.smoothing ?? DEFAULT_SMOOTHING_SECONDS,
    );
    this.#prediction = new Prediction(motion, (entity, input, dt) => options.step(entity, input, dt));
  }

  get stats(): SceneStats {
    return this.#prediction.stats;
  }

  note(patches: EntityPatches, ack: number | undefined): void {
    this.#isStale ||= ack !== undefined || this.id === undefined || this.id in patches;
    if (ack === undefined) return;
    this.#prediction.acknowledge(ack);
    this.#pacing.acknowledge(ack, this.#timing());
  }

  noteRules(): void {
    this.#isStale = true;
  }

  noteResume(): void {
    this.#pacing.restart();
  }

  /** The server has forgotten every input. */
  restart(): void {
    this.#pacing.restart();
    this.#prediction.restart();
    this.#isStale = true;
  }

  advance(elapsed: number, isPredicting: boolean): void {
    const timing = this.#timing();
    if (this.#isStale || !isPredicting) this.#reconcile(isPredicting, timing.tick);
    this.#pacing.advance(elapsed, timing, () => this.#sendInput(timing.tick));
  }

  draw(elapsed: number, isSmoothing: boolean): Fields | undefined {
    return this.#prediction.draw(this.#pacing.phase, elapsed, isSmoothing ? this.#smoothing : 0);
  }

  #reconcile(isPredicting: boolean, dt: number): void {
    const { view, rules } = this.#stage;
    const id = this.#findMine();
    const entity = id === undefined ? undefined : view.entities[id];
    if (id !== this.id || !isPredicting) this.#prediction.release();
    this.id = id;
    if (!isPredicting) return void (this.#isStale = true);
    if (entity) this.#prediction.reconcile(entity, rules.kinds[entity.kind]?.precision ?? {}, dt);
    this.#isStale = false;
  }

  #sendInput(dt: number): number | undefined {
    this.#prediction.rest();
    if (this.#stage.droppedAt !== undefined) return undefined;
    const input = this.#options.input();
    const seq = this.#stage.sendInput(input);
    if (seq !== undefined) this.#prediction.apply(seq, input, dt);
    return seq;
  }

  #findMine(): string | undefined {
    const { entities } = this.#stage.view;
    if (this.id !== undefined && this.#isMine(entities[this.id])) return this.id;
    return Object.keys(entities).find((id) => this.#isMine(entities[id]));
  }

  #isMine(entity: Entity | undefined): boolean {
    if (entity?.owner !== this.#stage.userId) return false;
    const { kind } = this.#options;
    if (kind !== undefined) return entity.kind === kind;
    return typeof entity.x === "number" && typeof entity.y === "number";
  }

  #timing(): Timing {
    const { rules, roundTrip } = this.#stage;
    return { now: this.#stage.localSeconds(), tick: rules.tick ?? DEFAULT_TICK_SECONDS, roundTrip };
  }
}
