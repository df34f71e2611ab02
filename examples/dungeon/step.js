// What one input does to the hero who sent it. `step` in extensions/dungeon/heroes.lua does the same, and
// where the two differ, the server's result counts. Change the two together.

/** @import { Hero, Input, Plan, Vars } from "./types.js" */

/**
 * @param {Plan} map
 * @param {number} x
 * @param {number} y
 */
function isBlocked({ tile, rows, is_gate_open }, x, y) {
  const mark = rows[Math.floor(y / tile)]?.[Math.floor(x / tile)] ?? "#";
  return mark === "#" || (mark === "=" && !is_gate_open);
}

/**
 * @param {Vars} vars
 * @param {number} x
 * @param {number} y
 */
function fits({ map, hero: { radius } }, x, y) {
  const sides = [-radius, radius];
  return sides.every((dx) => sides.every((dy) => !isBlocked(map, x + dx, y + dy)));
}

/**
 * Only the server knows whom a swing hits. Here it just starts the cooldown, from which it is drawn.
 * @param {Hero} hero
 * @param {Input} input
 * @param {number} dt
 * @param {Vars} vars
 */
export function step(hero, { dx, dy, swing }, dt, vars) {
  hero.cooldown = Math.max(0, hero.cooldown - 1);
  if (hero.health === 0) return;

  const stride = (vars.hero.speed * dt) / Math.max(1, Math.hypot(dx, dy));
  if (fits(vars, hero.x + dx * stride, hero.y)) hero.x += dx * stride;
  if (fits(vars, hero.x, hero.y + dy * stride)) hero.y += dy * stride;

  if (swing && hero.cooldown === 0) hero.cooldown = vars.hero.swing_ticks;
}
