// What the inn and the race share on the page: the camera, and the words over the canvas.

import { byId, setText } from "../kit/dom.js";
import { clamp } from "../kit/geometry.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */

/** How much of the world the canvas shows from top to bottom, in the game's units. */
export const HEIGHT = 440;
export const INK = "#17151f";

/**
 * @param {number} x
 * @param {number} y
 */
export const at = (x, y) => ({ x, y });

/**
 * Begins a frame that shows `x`, with more room ahead of it than behind.
 * @param {Pen} pen
 * @param {number} x
 * @param {number} worldWidth
 * @returns {{ left: number, right: number }} what is in sight
 */
export function lookAt(pen, x, worldWidth) {
  const scale = pen.canvas.clientHeight / HEIGHT;
  const width = pen.canvas.clientWidth / scale;
  const left = width > worldWidth ? (worldWidth - width) / 2 : clamp(x - width * 0.35, 0, worldWidth - width);
  pen.begin(scale, at(left, 0));
  return { left, right: left + width };
}

/**
 * @param {Pen} pen
 * @param {string} color
 * @param {Point[]} corners
 */
export function fillShape({ context }, color, corners, opacity = 1) {
  context.fillStyle = color;
  context.globalAlpha = opacity;
  context.beginPath();
  for (const { x, y } of corners) context.lineTo(x, y);
  context.fill();
}

/** @param {"The inn" | "The race"} place */
export function setStage(place) {
  byId("stage", HTMLCanvasElement).ariaLabel = place;
  for (const id of ["finish", "back"]) byId(id, HTMLElement).hidden = true;
}

/**
 * Shows the hints and buttons that go with it; style.css picks those for keys or for fingers.
 * @param {"walking" | "running" | "watching"} activity
 */
export function showControls(activity) {
  for (const name of ["walking", "running"]) byId(name, HTMLElement).hidden = name !== activity;
}

/**
 * @param {string} status
 * @param {string} count in large figures
 */
export function announce(status, count = "") {
  setText(byId("status", HTMLElement), status);
  setText(byId("count", HTMLElement), count);
}

/**
 * For a countdown, which never shows 0.
 * @param {number} moment
 * @param {number} now
 */
export function secondsUntil(moment, now) {
  return Math.max(1, Math.ceil(moment - now));
}
