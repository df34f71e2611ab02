// How each character looks. A figure is drawn around the point 0, 0, and takes its pose from its states.

/** @import { Pen } from "../kit/pen.js" */
/** @import { Role } from "./types.js" */

/** @typedef {(pen: Pen, color: string, states: string[], time: number) => void} Figure */

const INK = "#17151f";
const SKIN = "#f2d3b3";
const STEEL = "#c9c3da";
const WOOD = "#a8733f";

/** @type {Record<Role, { color: string, height: number, draw: Figure }>} */
export const ROLES = {
  shopkeeper: { color: "#5fe3dc", height: 22, draw: drawShopkeeper },
  guard: { color: "#ffa06b", height: 26, draw: drawGuard },
  bat: { color: "#ff9ed2", height: 14, draw: drawBat },
  mage: { color: "#c9a2ff", height: 34, draw: drawMage },
  ogre: { color: "#9ccc65", height: 36, draw: drawOgre },
};

/**
 * @param {number} x
 * @param {number} y
 */
const at = (x, y) => ({ x, y });

/**
 * @param {Pen} pen
 * @param {string} color
 */
function drawPerson(pen, color) {
  pen.box(at(0, 5), 22, 18, color, { round: [9, 9, 4, 4] });
  pen.disc(at(0, -9), 9, SKIN);
  for (const x of [-3.5, 3.5]) pen.disc(at(x, -8), 1.5, INK);
}

/**
 * @param {Pen} pen
 * @param {string} color
 * @param {boolean} isSwinging
 */
export function drawHero(pen, color, isSwinging) {
  drawPerson(pen, color);
  pen.box(at(0, -15), 19, 8, color, { round: [8, 8, 0, 0] });
  if (isSwinging) return;
  pen.line(at(14, 8), at(17, -14), "white", { width: 3 });
  pen.line(at(10, 2), at(19, 3), WOOD, { width: 3 });
}

/** @type {Figure} */
function drawShopkeeper(pen, color, [state], time) {
  drawPerson(pen, color);
  pen.box(at(0, 8), 12, 12, "white", { round: 3 });
  if (state === "sweep") {
    const x = 19 + 5 * Math.sin(time * 5);
    pen.line(at(13, -10), at(x, 10), WOOD, { width: 3 });
    pen.box(at(x, 12), 13, 7, "#ffd777", { round: 2 });
  }
  if (state === "greet") pen.line(at(10, 1), at(18 + 3 * Math.sin(time * 10), -10), SKIN, { width: 5 });
  if (state === "sell") {
    pen.box(at(18, -6), 5, 8, STEEL);
    pen.disc(at(18, 2), 7, "#ff8577");
  }
}

/** @type {Figure} */
function drawGuard(pen, color, [state], time) {
  drawPerson(pen, color);
  pen.box(at(0, -16), 22, 9, STEEL, { round: [9, 9, 0, 0] });
  if (state === "eat") {
    pen.line(at(10, 2), at(17, -3 + 4 * Math.sin(time * 12)), STEEL, { width: 4 });
  } else {
    const tip = state === "stab" ? at(34, 2) : at(15, -22);
    pen.line(at(13, 12), tip, WOOD, { width: 3 });
    pen.disc(tip, 3.5, STEEL);
  }
}

/** @type {Figure} */
function drawBat(pen, color, states, time) {
  const lift = states.includes("flap") ? 9 * Math.sin(time * 22) : 0;
  for (const side of [-1, 1]) {
    pen.line(at(0, 0), at(13 * side, -3 - lift), color, { width: 7, opacity: 0.7 });
    pen.line(at(13 * side, -3 - lift), at(22 * side, 2 - lift), color, { width: 4, opacity: 0.7 });
    pen.line(at(4 * side, -5), at(5 * side, -11), color, { width: 3 });
  }
  pen.disc(at(0, 0), 8, color);
  for (const x of [-3, 3]) pen.disc(at(x, -1), 1.5, INK);
}

/** @type {Figure} */
function drawMage(pen, color, [state], time) {
  drawPerson(pen, color);
  for (const [tier, width] of [28, 16, 10, 5].entries())
    pen.box(at(0, -15 - 5 * tier), width, 6, color, { round: 2 });
  pen.line(at(17, 13), at(17, -14), WOOD, { width: 3 });
  pen.disc(at(17, -16), 4, "#5fe3dc");
  if (state === "cast") pen.disc(at(17, -16), 11 + 2 * Math.sin(time * 20), "#ff8577", 0.7);
  if (state === "study") pen.box(at(0, 5), 16, 10, "white", { round: 2 });
  if (state === "taunt") pen.box(at(0, -2), 4, 6, "#ff8577", { round: 2 });
}

/** @type {Figure} */
function drawOgre(pen, color, [phase, move], time) {
  const hide = phase === "roar" || phase === "rage" ? "#e8705f" : color;
  const isSpent = phase === "sleep" || move === "rest" || move === "pant";
  const breath = isSpent ? Math.sin(time * 4) : 0;
  pen.line(at(26, 8), isSpent ? at(48, 20) : at(40, -26), WOOD, { width: 10 });
  pen.box(at(0, 6), 54 + 2 * breath, 40, hide, { round: [20, 20, 10, 10] });
  pen.box(at(0, 21), 52, 10, "#6b4527", { round: 4 });
  pen.disc(at(0, -16 + breath), 17, hide);
  pen.box(at(0, -8), 18, phase === "roar" ? 11 : 3, INK, { round: 2 });
  for (const x of [-7, 7]) {
    pen.box(at(x, -20), 6, isSpent ? 2 : 6, INK, { round: 3 });
    pen.line(at(x, -8), at(x * 1.15, -12), "white", { width: 3 });
  }
}
