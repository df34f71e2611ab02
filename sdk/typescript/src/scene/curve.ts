// One number of one entity over time: a chain of glides, each from wherever the one before had got to.

import { clamp } from "../bounds.js";
import { DEFAULT_SMOOTHING_SECONDS, fade } from "./motion.js";

/** What is known and allowed when a frame is drawn. */
export interface Outlook {
  /** The room time that is drawn. */
  time: number;
  /** The time of the room's newest patch. Past it, all is guesswork. */
  newest: number;
  maxExtrapolation: number;
  /** The time at which dead reckoning stops, if it is on at all. */
  reckonUntil: number | undefined;
}

/** A value that a patch told. */
export interface Target {
  time: number;
  value: number;
  /** For dead reckoning, in units a second from `time` on. */
  velocity: number | undefined;
}

interface Glide extends Target {
  start: number;
  end: number;
  from: number;
  /** Glides with no jump between them have the same number. */
  run: number;
}

export class Curve {
  readonly #change: (from: number, to: number) => number;
  /** By `start`. The first also stands for all earlier times. */
  readonly #glides: Glide[] = [];
  #last: Glide;
  #drawn: { time: number; value: number; run: number } | undefined;
  /** How far the drawn value is from the curve, because it was drawn on a wrong guess. */
  #error = 0;

  /** `change` says what to add to one value to reach another. */
  constructor(target: Target, change: (from: number, to: number) => number) {
    this.#change = change;
    this.#last = { ...target, start: target.time, end: target.time, from: target.value, run: 0 };
    this.#glides.push(this.#last);
  }

  jump(target: Target): void {
    const { time, value } = target;
    this.#add({ ...target, start: time, end: time, from: value, run: this.#last.run + 1 });
  }

  glide(target: Target, start: number, end: number): void {
    const from = target.value - this.#change(valueOn(this.#last, start, Infinity), target.value);
    this.#add({ ...target, start, end, from, run: this.#last.run });
  }

  /** The newest value that was told, reckoned up to `time`. */
  latest(time: number, reckonUntil: number | undefined): number {
    return reckoned(this.#last, time, reckonUntil);
  }

  /** The value for this frame. Where news has changed what was drawn already, the difference fades out. */
  draw(outlook: Outlook, elapsed: number): number {
    const { time } = outlook;
    const glide = this.#glideAt(time);
    const value = this.#valueAt(time, outlook);
    const drawn = this.#drawn;
    if (drawn?.run === glide.run && drawn.time >= (this.#glides[0] ?? glide).start && drawn.time <= time) {
      const wasSameRun = this.#glideAt(drawn.time).run === glide.run;
      const surprise = wasSameRun ? this.#change(this.#valueAt(drawn.time, outlook), drawn.value) : 0;
      this.#error = fade(this.#error + surprise, elapsed, DEFAULT_SMOOTHING_SECONDS);
    } else {
      this.#error = 0;
    }
    this.#drawn = { time, value, run: glide.run };
    return value + this.#error;
  }

  forgetBefore(time: number): void {
    while ((this.#glides[1]?.start ?? Infinity) <= time) this.#glides.shift();
  }

  #add(glide: Glide): void {
    this.#last = glide;
    this.#glides.push(glide);
  }

  #glideAt(time: number): Glide {
    let index = this.#glides.length - 1;
    while (index > 0 && (this.#glides[index]?.start ?? time) > time) index -= 1;
    return this.#glides[index] ?? this.#last;
  }

  #valueAt(time: number, { newest, maxExtrapolation, reckonUntil }: Outlook): number {
    const glide = this.#glideAt(time);
    const { start, end, from, value } = glide;
    const mayRunOn = glide.velocity === undefined && glide.time === newest && start < end && end < time;
    if (!mayRunOn) return valueOn(glide, time, reckonUntil);
    // A room in which everything has stopped is as silent as a late one, so the guess is taken back again.
    const overrun = Math.max(0, Math.min(time - end, 2 * maxExtrapolation - (time - end)));
    return value + ((value - from) / (end - start)) * overrun;
  }
}

function valueOn(glide: Glide, time: number, reckonUntil: number | undefined): number {
  const { start, end, from, value } = glide;
  if (time >= end || start === end) return reckoned(glide, time, reckonUntil);
  if (glide.velocity !== undefined && reckonUntil === undefined) return from;
  return from + (value - from) * clamp((time - start) / (end - start), 0, 1);
}

function reckoned(target: Target, time: number, until: number | undefined): number {
  if (!target.velocity || until === undefined) return target.value;
  return target.value + target.velocity * Math.max(0, Math.min(time, until) - target.time);
}
