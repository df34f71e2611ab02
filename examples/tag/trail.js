// Smooth motion. Positions arrive once a tick and screens draw more often than that, so a runner is
// drawn a moment in the past, between two positions that have already arrived.

/** @typedef {{ x: number, y: number }} Point */

/** How far in the past: enough for a tick or two to arrive late without a stutter. */
const DELAY_SECONDS = 0.08;

/** The places where one runner has lately been. */
export class Trail {
  /** @type {Point & { time: number }} */
  #from;
  /** @type {(Point & { time: number })[]} */
  #ahead = [];

  /**
   * @param {Point} start
   * @param {number} time
   */
  constructor({ x, y }, time) {
    this.#from = { x, y, time };
  }

  /**
   * @param {Point} place
   * @param {number} time
   */
  add({ x, y }, time) {
    this.#advance(time - DELAY_SECONDS);
    // A runner who stands still sends nothing, so an old position held until a moment ago.
    if (this.#ahead.length === 0) this.#from.time = time - DELAY_SECONDS;
    this.#ahead.push({ x, y, time });
  }

  /**
   * @param {number} now
   * @returns {Point}
   */
  placeAt(now) {
    const time = now - DELAY_SECONDS;
    this.#advance(time);
    const from = this.#from;
    const to = this.#ahead[0];
    if (!to || time <= from.time) return from;
    const part = (time - from.time) / (to.time - from.time);
    return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
  }

  /** @param {number} time */
  #advance(time) {
    while (this.#ahead[0] && this.#ahead[0].time <= time) {
      this.#from = this.#ahead[0];
      this.#ahead.shift();
    }
  }
}
