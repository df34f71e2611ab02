// Turns keys, a mouse and thumbs into inputs. On a touch screen, each half of the canvas is a stick that
// begins where the thumb lands: the left one runs, and the right one aims and fires.

import { isDown, isForPage, keyDirection } from "../kit/keys.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Input } from "./types.js" */

/** @typedef {{ side: "left" | "right", start: PointerEvent, latest: PointerEvent }} Stick */

const STICK_PIXELS = 40;
/** The right stick fires once it is pushed this far, from 0 to 1. */
const TRIGGER = 0.4;

export class Controls {
  #pen;
  /** @type {Map<number, Stick>} by pointer id */
  #sticks = new Map();
  /** @type {PointerEvent | undefined} the latest, while the mouse is over the canvas */
  #mouse;
  /** Kept until the next input, so that a click shorter than a tick still fires. */
  #pressed = false;
  #aim = 0;

  /** @param {Pen} pen */
  constructor(pen) {
    this.#pen = pen;
    const { canvas } = pen;
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#move(event));
    canvas.addEventListener("pointerleave", () => (this.#mouse = undefined));
    canvas.addEventListener("lostpointercapture", (event) => this.#sticks.delete(event.pointerId));
    addEventListener("keydown", (event) => (this.#pressed ||= event.code === "Space" && !isForPage(event)));
  }

  /**
   * The input for the next tick.
   * @param {Point | undefined} me where my player is drawn
   * @returns {Input}
   */
  read(me) {
    const { dx, dy } = this.#push("left") ?? keyDirection();
    const trigger = this.#push("right");
    const isTriggered = trigger !== undefined && Math.hypot(trigger.dx, trigger.dy) >= TRIGGER;

    if (isTriggered) {
      this.#aim = Math.atan2(trigger.dy, trigger.dx);
    } else if (this.#mouse && me) {
      const target = this.#pen.placeOf(this.#mouse);
      this.#aim = Math.atan2(target.y - me.y, target.x - me.x);
    } else if (dx || dy) {
      this.#aim = Math.atan2(dy, dx);
    }

    const fire = this.#pressed || isTriggered || isDown("Space") || this.#mouse?.buttons === 1;
    this.#pressed = false;
    return { dx, dy, aim: this.#aim, fire };
  }

  /** Shows each stick under its thumb. */
  draw() {
    const pen = this.#pen;
    const reach = STICK_PIXELS / pen.scale;
    for (const stick of this.#sticks.values()) {
      const centre = pen.placeOf(stick.start);
      const { dx, dy } = pushOf(stick);
      pen.disc(centre, reach, "white", 0.1);
      pen.disc({ x: centre.x + dx * reach, y: centre.y + dy * reach }, reach / 2, "white", 0.3);
    }
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const { canvas } = this.#pen;
    canvas.setPointerCapture(event.pointerId);
    if (event.pointerType === "mouse") {
      this.#mouse = event;
      this.#pressed ||= event.button === 0;
    } else {
      const side = event.offsetX < canvas.clientWidth / 2 ? "left" : "right";
      this.#sticks.set(event.pointerId, { side, start: event, latest: event });
    }
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const stick = this.#sticks.get(event.pointerId);
    if (stick) stick.latest = event;
    if (event.pointerType === "mouse") this.#mouse = event;
  }

  /** @param {Stick["side"]} side */
  #push(side) {
    const stick = [...this.#sticks.values()].find((stick) => stick.side === side);
    return stick && pushOf(stick);
  }
}

/**
 * Which way a stick is pushed, with a length of 1 at most.
 * @param {Stick} stick
 */
function pushOf({ start, latest }) {
  const [x, y] = [latest.clientX - start.clientX, latest.clientY - start.clientY];
  const length = Math.max(Math.hypot(x, y), STICK_PIXELS);
  return { dx: x / length, dy: y / length };
}
