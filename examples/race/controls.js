// Turns keys and fingers into inputs: left or right, and the space bar or a button to jump.

import { isDown, isForPage } from "../kit/keys.js";
import { watchSteering } from "../kit/steering.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Input } from "./types.js" */

/** @typedef {(me: Point | undefined) => Input} ReadInput gives the input for the next tick */

const JUMP_KEYS = ["Space", "ArrowUp", "KeyW"];

/**
 * @param {Pen} pen
 * @param {HTMLButtonElement} button
 * @returns {ReadInput}
 */
export function watchControls(pen, button) {
  const direction = watchSteering(pen);
  let isHeld = false;
  let wasPressed = false; // kept until the next input, so that a tap shorter than a tick still counts

  button.addEventListener("pointerdown", (event) => {
    button.setPointerCapture(event.pointerId);
    isHeld = wasPressed = true;
  });
  button.addEventListener("lostpointercapture", () => (isHeld = false));
  addEventListener(
    "keydown",
    (event) => (wasPressed ||= JUMP_KEYS.includes(event.code) && !isForPage(event)),
  );
  // A button that was clicked would keep the arrow keys and the space bar. One that a key pressed has no `detail`.
  document.querySelector("main")?.addEventListener("click", ({ detail }) => {
    if (detail > 0 && document.activeElement instanceof HTMLButtonElement)
      pen.canvas.focus({ preventScroll: true });
  });

  return (me) => {
    const jump = wasPressed || isHeld || isDown(...JUMP_KEYS);
    wasPressed = false;
    const { dx } = direction(me);
    return { dx: Math.abs(dx) < 0.2 ? 0 : Math.sign(dx), jump };
  };
}
