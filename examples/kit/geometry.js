// Points and numbers.

/** @typedef {{ x: number, y: number }} Point */

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/**
 * The point at a distance from another, in a direction.
 * @param {Point} from
 * @param {number} angle in radians, clockwise from the right
 * @param {number} distance
 * @returns {Point}
 */
export function along({ x, y }, angle, distance) {
  return { x: x + Math.cos(angle) * distance, y: y + Math.sin(angle) * distance };
}
