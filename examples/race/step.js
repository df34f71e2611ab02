// What one input does to the player who sent it. extensions/race/step.lua and the lobby's `on_input` do the
// same, and where they differ, the server's result counts. Change them together.

import { clamp } from "../kit/geometry.js";

/** @import { Course, Hall, Input, RaceVars, Runner, Walker } from "./types.js" */

const SOLID = "#=*";

/**
 * @param {Walker} walker
 * @param {number} dx
 * @param {Hall} hall
 */
export function stroll(walker, dx, hall) {
  walker.x = clamp(walker.x + dx * hall.stride, hall.left, hall.right);
}

/**
 * Only the server says who has fallen or finished.
 * @param {Runner} runner
 * @param {Input} input
 * @param {RaceVars} vars
 */
export function run(runner, { dx, jump }, vars) {
  moveAcross(runner, runner.is_racing ? dx : 0, vars);
  moveUpAndDown(runner, jump, vars);
}

/**
 * @param {Runner} runner
 * @param {number} dx
 * @param {RaceVars} vars
 */
function moveAcross(runner, dx, vars) {
  const { speed, acceleration } = vars.tuning;
  runner.vx += clamp(dx * speed - runner.vx, -acceleration, acceleration);
  while (runner.vx !== 0 && !fits(vars, runner.x + runner.vx, runner.y)) runner.vx -= Math.sign(runner.vx);
  runner.x += runner.vx;
}

/**
 * @param {Runner} runner
 * @param {boolean} jump
 * @param {RaceVars} vars
 */
function moveUpAndDown(runner, jump, vars) {
  const { course, tuning } = vars;
  if (jump && runner.grip > 0) Object.assign(runner, { vy: -tuning.jump_speed, grip: 0 });
  const isCutShort = runner.vy < 0 && !jump && !runner.sprung;
  runner.vy = Math.min(runner.vy + tuning.gravity * (isCutShort ? 2 : 1), tuning.fall_speed);
  while (runner.vy !== 0 && !fits(vars, runner.x, runner.y + runner.vy)) runner.vy -= Math.sign(runner.vy);
  runner.y += runner.vy;

  if (fits(vars, runner.x, runner.y + 1)) {
    runner.grip = Math.max(0, runner.grip - 1);
  } else if (tileAt(course, runner.x, runner.y) === "*") {
    Object.assign(runner, { vy: -tuning.spring_speed, grip: 0, sprung: true });
  } else {
    Object.assign(runner, { vy: 0, grip: tuning.grip_ticks, sprung: false });
  }
}

/**
 * @param {RaceVars} vars
 * @param {number} x
 * @param {number} y
 */
function fits({ course, tuning: { half_width, height } }, x, y) {
  return [x - half_width, x + half_width - 1].every((cornerX) =>
    [y - 1, y - height].every((cornerY) => !SOLID.includes(tileAt(course, cornerX, cornerY))),
  );
}

/**
 * There is a wall at either end, and air above and below.
 * @param {Course} course
 * @param {number} x
 * @param {number} y
 */
function tileAt({ tile, rows }, x, y) {
  const column = Math.floor(x / tile);
  if (rows[0]?.[column] === undefined) return "#";
  return rows[Math.floor(y / tile)]?.[column] ?? ".";
}
