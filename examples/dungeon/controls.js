// Turns keys and fingers into inputs: steering as in tag, and the space bar or a button to swing.

import { isDown, isForPage } from "../kit/keys.js";
import { watchSteering } from "../kit/steering.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { Input } from "./types.js" */

/**
 * @param {Pen} pen
 * @param {HTMLButtonElement} button
 * @returns {(me: Point | undefined) => Input} the input for the next tick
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
  button.addEventListener("mousedown", (event) => event.preventDefault()); // with the focus, it would keep the arrows
  addEventListener("keydown", (event) => (wasPressed ||= event.code === "Space" && !isForPage(event)));

  return (me) => {
    const swing = wasPressed || isHeld || isDown("Space");
    wasPressed = false;
    return { ...direction(me), swing };
  };
}
