// How the inn looks: a timbered hall with a hearth, a bar, and the door.

import { at, fillShape, HEIGHT, INK } from "./stage.js";

/** @import { Pen } from "../kit/pen.js" */
/** @import { Hall } from "./types.js" */

export const INN_WIDTH = 800;
export const FLOOR = 360;

const BEAM = "#2c1f26";
const WOOD = "#7a4e34";
const GLOW = "#ffc46b";

/**
 * @param {Pen} pen
 * @param {Hall} hall
 * @param {boolean} isCountingDown
 * @param {number} time
 */
export function drawInn(pen, hall, isCountingDown, time) {
  drawWalls(pen);
  drawHearth(pen, 110, time);
  drawWindow(pen, 305);
  drawBar(pen, 505);
  drawDoor(pen, hall, isCountingDown, time);
  for (const x of [210, 400, 610]) drawLantern(pen, x + 2 * Math.sin(time + x));
}

/** @param {Pen} pen */
function drawWalls(pen) {
  const middle = INN_WIDTH / 2;
  const wide = INN_WIDTH * 3; // past the edges of any window
  pen.box(at(middle, HEIGHT / 2), wide, HEIGHT, "#4a3540");
  pen.box(at(middle, FLOOR - 35), wide, 70, "#3b2a33");
  for (const y of [14, 70, FLOOR - 70]) pen.box(at(middle, y), wide, y === 14 ? 28 : 10, BEAM);
  for (const x of [8, 210, 400, 610, 792]) {
    pen.box(at(x, FLOOR / 2), 16, FLOOR, BEAM);
    for (const side of [-44, 44]) pen.line(at(x, 118), at(x + side, 72), BEAM, { width: 9 });
  }
  pen.box(at(middle, FLOOR + 40), wide, 80, "#5c3b2a");
  for (const y of [2, 24, 52])
    pen.box(at(middle, FLOOR + y), wide, y === 2 ? 4 : 2, y === 2 ? WOOD : "#48301f");
}

/**
 * @param {Pen} pen
 * @param {number} x
 * @param {number} time
 */
function drawHearth(pen, x, time) {
  pen.box(at(x, 150), 84, 150, "#5d5568");
  pen.box(at(x, FLOOR - 68), 140, 136, "#6b6277");
  pen.box(at(x, FLOOR - 138), 158, 14, WOOD, { round: 3 });
  pen.box(at(x, FLOOR - 46), 88, 92, INK, { round: [44, 44, 0, 0] });
  pen.disc(at(x, FLOOR - 36), 36, "#ff7a3d", 0.18);
  for (const [index, color] of ["#ff6b3d", "#ff9f43", "#ffe08a"].entries()) {
    const [width, height] = [28 - 8 * index, 62 - 15 * index + 5 * Math.sin(time * 9 + index * 2)];
    const tip = at(x + 5 * Math.sin(time * 6 + index), FLOOR - 8 - height);
    fillShape(pen, color, [
      at(x - width, FLOOR - 24),
      tip,
      at(x + width, FLOOR - 24),
      at(x + 12, FLOOR - 8),
      at(x - 12, FLOOR - 8),
    ]);
  }
  pen.line(at(x - 28, FLOOR - 6), at(x + 28, FLOOR - 6), WOOD, { width: 10 });
}

/**
 * @param {Pen} pen
 * @param {number} x
 */
function drawWindow(pen, x) {
  pen.box(at(x, 196), 104, 124, BEAM, { round: [52, 52, 4, 4] });
  pen.box(at(x, 196), 88, 108, "#3d3576", { round: [44, 44, 0, 0] });
  pen.disc(at(x + 20, 176), 11, "#fdf3d0");
  for (const star of [at(x - 24, 172), at(x - 14, 222), at(x + 28, 230)]) pen.disc(star, 1.5, "white");
  pen.box(at(x, 196), 5, 110, BEAM);
  pen.box(at(x, 202), 90, 5, BEAM);
}

/**
 * @param {Pen} pen
 * @param {number} x
 */
function drawBar(pen, x) {
  for (const [index, color] of ["#7ee0a3", "#ff8577", "#6cc7ff", "#f5b84b", "#c9a2ff"].entries()) {
    const bottleX = x - 52 + 26 * index;
    pen.box(at(bottleX, 214), 13, 24, color, { round: [6, 6, 1, 1], opacity: 0.75 });
    pen.box(at(bottleX, 197), 5, 10, color, { opacity: 0.75 });
  }
  pen.box(at(x, 229), 144, 7, WOOD, { round: 2 });
  pen.box(at(x, FLOOR - 26), 150, 52, "#523426");
  pen.box(at(x, FLOOR - 54), 166, 9, WOOD, { round: 3 });
  for (const mugX of [x - 44, x + 30]) {
    pen.box(at(mugX, FLOOR - 66), 12, 15, GLOW, { round: 2 });
    pen.box(at(mugX, FLOOR - 74), 14, 5, "white", { round: 3 });
  }
}

/**
 * @param {Pen} pen
 * @param {Hall} hall
 * @param {boolean} isCountingDown
 * @param {number} time
 */
function drawDoor(pen, { door, right }, isCountingDown, time) {
  const [x, width] = [(door + right) / 2, right - door + 30];
  const light = isCountingDown ? 0.75 + 0.25 * Math.sin(time * 6) : 0.35;
  pen.box(at(x, FLOOR - 88), width + 22, 176, "#6b6277", { round: [66, 66, 0, 0] });
  pen.box(at(x, FLOOR - 82), width, 164, "#4b3a78", { round: [55, 55, 0, 0] });
  pen.box(at(x, FLOOR - 82), width, 164, "#e58a6f", { round: [55, 55, 0, 0], opacity: light });
  pen.disc(at(x + 26, FLOOR - 70), 17, "#ffd9a0");
  const ridge = [78, 96, 70, 58, 66].map((height, index) =>
    at(x + width * (index / 4 - 0.5), FLOOR - height),
  );
  fillShape(pen, "#372c5e", [...ridge, at(x + width / 2, FLOOR), at(x - width / 2, FLOOR)]);
  const spill = [
    at(x - width / 2, FLOOR),
    at(x + width / 2, FLOOR),
    at(x + width, HEIGHT),
    at(x - width, HEIGHT),
  ];
  fillShape(pen, GLOW, spill, light * 0.3);
  pen.box(at(x, 158), 104 / pen.scale, 28 / pen.scale, WOOD, { round: 6 });
  pen.label(at(x, 158), "To the race", "#fdf3d0");
}

/**
 * @param {Pen} pen
 * @param {number} x
 */
function drawLantern(pen, x) {
  for (const radius of [46, 26]) pen.disc(at(x, 160), radius, GLOW, 0.09);
  pen.box(at(x, 160), 14, 20, GLOW, { round: 5 });
  pen.box(at(x, 149), 18, 5, INK, { round: 2 });
}
