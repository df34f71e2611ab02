// Drawing on a canvas in the units of a game, sharply at any size of screen.

/** @import { Point } from "./geometry.js" */

const PLAYER_COLORS = [
  "#6cc7ff",
  "#f5b84b",
  "#7ee0a3",
  "#c9a2ff",
  "#ff9ed2",
  "#5fe3dc",
  "#d9e86c",
  "#e6e1f2",
];

/** @param {number} number counted from 1 */
export function playerColor(number) {
  return PLAYER_COLORS[(number - 1) % PLAYER_COLORS.length] ?? "white";
}

/**
 * Calls `draw` before each frame, for as long as the page is open.
 * @param {() => void} draw
 */
export function eachFrame(draw) {
  requestAnimationFrame(function frame() {
    requestAnimationFrame(frame);
    draw();
  });
}

export class Pen {
  /** CSS pixels to one of the game's units. */
  scale = 1;
  /** The place in the game that is at the canvas's top left corner. */
  corner = { x: 0, y: 0 };

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * Clears the canvas for a new frame, and fits it to the screen's pixels.
   * @param {number} scale
   * @param {Point} corner
   */
  begin(scale, corner = { x: 0, y: 0 }) {
    const { canvas, context } = this;
    this.scale = scale;
    this.corner = corner;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    context.resetTransform();
    context.clearRect(0, 0, width, height);
    context.scale(scale * devicePixelRatio, scale * devicePixelRatio);
    context.translate(-corner.x, -corner.y);
    context.lineCap = "round";
  }

  /**
   * The place in the game that is under a pointer.
   * @param {{ clientX: number, clientY: number }} pointer
   * @returns {Point}
   */
  placeOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return {
      x: this.corner.x + (clientX - left) / this.scale,
      y: this.corner.y + (clientY - top) / this.scale,
    };
  }

  /**
   * @param {Point} centre
   * @param {number} radius
   * @param {string} color
   */
  disc({ x, y }, radius, color, opacity = 1) {
    const context = this.#start(color, opacity);
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }

  /**
   * A circle's outline, or a `part` of it that runs clockwise from the top.
   * @param {Point} centre
   * @param {number} radius
   * @param {string} color
   */
  ring({ x, y }, radius, color, { width = 2, opacity = 1, part = 1 } = {}) {
    const context = this.#start(color, opacity);
    context.lineWidth = width;
    context.arc(x, y, radius, -Math.PI / 2, (2 * part - 0.5) * Math.PI);
    context.stroke();
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @param {string} color
   */
  line(from, to, color, { width = 2, opacity = 1 } = {}) {
    const context = this.#start(color, opacity);
    context.lineWidth = width;
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    context.stroke();
  }

  /**
   * @param {Point} centre
   * @param {number} width
   * @param {number} height
   * @param {string} color
   * @param {{ opacity?: number, round?: number | number[] }} style
   */
  box({ x, y }, width, height, color, { opacity = 1, round = 0 } = {}) {
    const context = this.#start(color, opacity);
    const [left, top] = [x - width / 2, y - height / 2];
    if (round) {
      context.roundRect(left, top, width, height, round);
      context.fill();
    } else {
      context.fillRect(left, top, width, height); // much faster than a path
    }
  }

  /**
   * Centred on a place but kept on the canvas, and as large on a phone as anywhere else.
   * @param {Point} place
   * @param {string} text
   */
  label({ x, y }, text, color = "#f3f0fa") {
    const context = this.#start(color, 1);
    const size = 13 / this.scale;
    context.font = `600 ${size}px Inter, system-ui, sans-serif`;
    context.textBaseline = "middle";
    const length = Math.min(context.measureText(text).width, size * 14);
    const right = this.corner.x + this.canvas.clientWidth / this.scale;
    context.fillText(
      text,
      Math.max(this.corner.x + 4, Math.min(x - length / 2, right - length - 4)),
      y,
      length,
    );
  }

  /**
   * @param {string} color
   * @param {number} opacity
   */
  #start(color, opacity) {
    const { context } = this;
    context.fillStyle = context.strokeStyle = color;
    context.globalAlpha = opacity;
    context.beginPath();
    return context;
  }
}
