// What one input does to the player who sent it. extensions/arena/step.lua does the same, and
// where the two differ, the server's result counts. Change the two together.

import { clamp } from "../kit/geometry.js";

/** @import { Point } from "../kit/geometry.js" */
/** @import { Input, Me, Plan, Vars } from "./types.js" */

/**
 * Columns and rows count from 0. All that lies outside the plan is wall.
 * @param {Plan} map
 * @param {number} column
 * @param {number} row
 */
export function isWall(map, column, row) {
  return map.rows[row]?.[column] !== ".";
}

/**
 * Moves a circle out of the walls that it overlaps, so that it slides along them and round their corners.
 * @param {Plan} map
 * @param {Point} centre
 * @param {number} radius
 * @returns {Point}
 */
function clearOfWalls(map, { x, y }, radius) {
  const { tile } = map;
  const [top, bottom] = [Math.floor((y - radius) / tile), Math.floor((y + radius) / tile)];
  const [left, right] = [Math.floor((x - radius) / tile), Math.floor((x + radius) / tile)];
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      if (!isWall(map, column, row)) continue;
      const dx = x - clamp(x, column * tile, (column + 1) * tile);
      const dy = y - clamp(y, row * tile, (row + 1) * tile);
      const distance = Math.hypot(dx, dy);
      if (distance > 0 && distance < radius) {
        x += dx * (radius / distance - 1);
        y += dy * (radius / distance - 1);
      }
    }
  }
  return { x, y };
}

/**
 * The SDK runs this again for the inputs that the server has yet to answer, so it only changes the player.
 * A shot is drawn when `shots` is seen to rise.
 * @param {Me} player
 * @param {Input} input
 * @param {number} dt
 * @param {Vars} vars
 */
export function step(player, input, dt, { map, tuning }) {
  if (player.health === 0) return;
  const stride = (tuning.speed * dt) / Math.max(1, Math.hypot(input.dx, input.dy));
  const goal = { x: player.x + input.dx * stride, y: player.y + input.dy * stride };
  Object.assign(player, clearOfWalls(map, goal, tuning.radius));
  player.aim = input.aim;

  player.reload = Math.max(0, player.reload - 1);
  if (!input.fire || player.reload > 0 || player.ammo === 0) return;
  player.reload = tuning.reload_ticks;
  player.ammo -= 1;
  player.shots += 1;
  player.shot_aim = input.aim;
}
