// Turns the keys that are down, or a held finger or mouse button, into a direction to run in.

/** @import { Point } from "./trail.js" */

/** A runner slows down this near to the pointer, in the arena's units, so as not to overshoot it. */
const BRAKING_DISTANCE = 70;

/**
 * @param {HTMLElement} surface
 * @param {(pointer: PointerEvent) => Point} offsetFromMe
 * @returns {() => { dx: number, dy: number }} the direction right now, each part from -1 to 1
 */
export function watchSteering(surface, offsetFromMe) {
  /** @type {Set<string>} */
  const keys = new Set();
  /** @type {PointerEvent | undefined} */
  let pointer;

  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.code.startsWith("Arrow")) event.preventDefault();
    keys.add(event.code);
  });
  addEventListener("keyup", (event) => keys.delete(event.code));
  addEventListener("blur", () => keys.clear());

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    pointer = event;
  });
  surface.addEventListener("pointermove", (event) => (pointer &&= event));
  surface.addEventListener("lostpointercapture", () => (pointer = undefined));

  /** @param {string[]} codes */
  const held = (...codes) => Number(codes.some((code) => keys.has(code)));

  return () => {
    if (pointer) return toward(offsetFromMe(pointer));
    return {
      dx: held("ArrowRight", "KeyD") - held("ArrowLeft", "KeyA"),
      dy: held("ArrowDown", "KeyS") - held("ArrowUp", "KeyW"),
    };
  };
}

/**
 * Rounded to tenths, so that the direction changes, and is sent, only now and then.
 * @param {Point} offset
 */
function toward({ x, y }) {
  const length = Math.max(Math.hypot(x, y), BRAKING_DISTANCE);
  return { dx: Math.round((10 * x) / length) / 10, dy: Math.round((10 * y) / length) / 10 };
}
