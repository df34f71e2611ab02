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
  /** Whether a patch is known to be owed. If not, silence may mean that everything has stopped. */
  isPatchOwed: boolean;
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
  /** In units a second: its own pace, and as much of that as the glide before had too. */
  pace: number;
  steadyPace: number;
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
    this.#last = standAt(target, 0);
    this.#glides.push(this.#last);
  }

  jump(target: Target): void {
    this.#add(standAt(target, this.#last.run + 1));
  }

  glide(target: Target, start: number, end: number, tick: number): void {
    const last = this.#last;
    const change = this.#change(valueOn(last, start, Infinity), target.value);
    // A server that is catching up runs whole ticks in no time.
    const pace = change / Math.max(end - start, tick);
    const lastPace = last.end >= start ? last.pace : 0;
    const steadyPace = clamp(pace, Math.min(lastPace, 0), Math.max(lastPace, 0));
    this.#add({ ...target, start, end, from: target.value - change, run: last.run, pace, steadyPace });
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

  /** A `jump` must follow. */
  forgetAfter(time: number): void {
    while (this.#glides.length > 1 && (this.#glides.at(-1)?.time ?? time) > time) this.#glides.pop();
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

  #valueAt(time: number, { newest, maxExtrapolation, isPatchOwed, reckonUntil }: Outlook): number {
    const glide = this.#glideAt(time);
    const late = time - glide.end;
    const mayRunOn = glide.velocity === undefined && glide.time === newest && late > 0;
    if (!mayRunOn) return valueOn(glide, time, reckonUntil);
    // Unless a patch is owed, none may ever come to put the guess right, so it is taken back again.
    const most = isPatchOwed ? maxExtrapolation : Math.max(0, 2 * maxExtrapolation - late);
    return glide.value + glide.steadyPace * Math.min(late, most);
  }
}

function standAt(target: Target, run: number): Glide {
  return { ...target, start: target.time, end: target.time, from: target.value, run, pace: 0, steadyPace: 0 };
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
