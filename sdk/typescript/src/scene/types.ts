// What a game sees of a scene.

import type { Listener, Unsubscribe } from "../listeners.js";
import type { Entity, Fields } from "../types.js";

export interface SceneOptions<E = Entity, Input = Fields> {
  /** The numeric fields that glide, `x`, `y` and `z` by default. The others change in a step. */
  fields?: readonly string[];
  /** Fields in radians, which glide the short way round. */
  angles?: readonly string[];
  /** How many seconds in the past others are drawn. The default is two ticks, or 0.1 without ticks. */
  delay?: number;
  /** For how many seconds an entity runs on when patches are late. The default is 0.1. */
  maxExtrapolation?: number;
  /** A longer move or correction is a jump. A change of `teleports` always is. */
  snapDistance?: number;
  predict?: PredictOptions<E, Input>;
}

export interface PredictOptions<E = Entity, Input = Fields> {
  /** The kind of one's own entity. Without it, the first owned entity that has `x` and `y`. */
  kind?: string;
  /** Called once a tick, from `update`. The result goes to the script's `on_input`. */
  input(): Input;
  /** Changes `entity` as `on_input` does. An input is replayed many times, so this must do nothing else. */
  step(entity: E, input: Input, dt: number): void;
  /** Over how many seconds a correction is blended out. The default is 0.1. */
  smoothing?: number;
}

export interface SceneStats {
  /** How often the server has disagreed with the prediction. */
  corrections: number;
  /** In the units of the fields. */
  lastCorrection: number;
  largestCorrection: number;
  /** Inputs that are sent and not yet acknowledged. */
  pendingInputs: number;
}

export interface SceneEvents<E = Entity> {
  added: [id: string, entity: E];
  removed: [id: string, entity: E];
}

/** A room's entities as they should be drawn: one's own predicted, and the others interpolated. */
export interface Scene<E = Entity> {
  /** Call it once a frame, before drawing. It also samples and sends the inputs that are due. */
  update(): void;
  /** As of the last `update`. An entity keeps its object while it is drawn. Do not write to them. */
  readonly entities: Readonly<Record<string, E>>;
  /** One's own entity among `entities`. Needs `predict`. */
  readonly me: E | undefined;
  readonly myId: string | undefined;
  /** The room time at which others are drawn. Inputs and calls tell it to the server, for `room:rewind`. */
  readonly time: number;
  readonly stats: Readonly<SceneStats>;

  /** Off, others are drawn as the newest patch has them. */
  interpolation: boolean;
  /** Off, nothing runs on when patches are late, and nothing is dead-reckoned. */
  extrapolation: boolean;
  /** Off, inputs are still sent, and one's own entity is drawn like the others. */
  prediction: boolean;
  /** Off, corrections snap. */
  smoothing: boolean;
  /** In seconds. */
  delay: number;

  /** The events come from `update`, when an entity is first drawn and when it no longer is. */
  on<Name extends keyof SceneEvents>(event: Name, listener: Listener<SceneEvents<E>[Name]>): Unsubscribe;
  /** From now on `update` does nothing. The end of the seat does this too. */
  stop(): void;
}
