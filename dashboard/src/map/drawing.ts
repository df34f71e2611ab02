// Paints the map: a grid, a member's range, the entities and their owners' names.

import type { MapEntity, MapRange } from "../api/schema";
import { AXES, pixelOf, PLANES, rangesOf, type Camera, type Flat } from "./camera";
import { PLAIN_LOOK, type Look } from "./looks";

export interface Picture {
  camera: Camera;
  /** Those in sight, oldest first. */
  entities: MapEntity[];
  looks: Map<string, Look>;
  range: MapRange | null;
  /** By user id. */
  names: Map<string, string>;
  chosen?: MapEntity;
  hovered?: MapEntity;
}

type Pen = CanvasRenderingContext2D;
type Ink = (variable: string) => string;

const LEAST_GRID_PX = 72;
const MOST_NAMES = 40;
const NAME_CHARACTERS = 16;
const UNSENT_OPACITY = 0.28;

export function draw(canvas: HTMLCanvasElement, picture: Picture): void {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [width, height] = picture.camera.size.map((pixels) => Math.round(pixels * devicePixelRatio)) as Flat;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const style = getComputedStyle(canvas);
  const ink: Ink = (variable) => style.getPropertyValue(variable);
  for (const layer of [grid, range, marks, names, rings]) {
    pen.save();
    if (layer === grid) pen.clearRect(0, 0, width, height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${style.fontFamily}`;
    layer(pen, ink, picture);
    pen.restore();
  }
}

/** The entity nearest to a pixel, if one is within `reach` of it. */
export function entityAt({ camera, entities }: Picture, [x, y]: Flat, reach: number): MapEntity | undefined {
  let nearest: MapEntity | undefined;
  for (const entity of entities) {
    const [atX, atY] = pixelOf(camera, entity.at);
    const distance = Math.hypot(atX - x, atY - y);
    if (distance < reach) [nearest, reach] = [entity, distance];
  }
  return nearest;
}

const markRadius = (count: number) => (count > 1000 ? 2.5 : count > 250 ? 3.5 : 5);

function grid(pen: Pen, ink: Ink, { camera }: Picture): void {
  const least = LEAST_GRID_PX / camera.scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  const [width, height] = camera.size;
  rangesOf(camera).forEach(([from, to], side) => {
    // Counted, since far from the origin a small step may not change a coordinate.
    for (let line = 0; line <= (to - from) / step; line++) {
      const value = Number(((Math.ceil(from / step) + line) * step).toPrecision(14));
      const at = Math.round(pixelOf(camera, [value, value, value])[side]!);
      pen.fillStyle = ink(value === 0 ? "--edge" : "--line");
      if (side === 0) pen.fillRect(at, 0, 1, height);
      else pen.fillRect(0, at, width, 1);
      pen.fillStyle = ink("--muted");
      if (side === 0 && at > 40 && at < width - 70) pen.fillText(String(value), at + 4, height - 6);
      if (side === 1 && at > 40 && at < height - 20) pen.fillText(String(value), 6, at - 4);
    }
  });
  const [across, down] = PLANES[camera.plane.name];
  pen.fillStyle = ink("--text");
  pen.fillText(`${AXES[down]} ${camera.plane.isFlipped ? "↑" : "↓"}`, 6, 16);
  pen.fillText(`${AXES[across]} →`, width - 28, height - 6);
}

function circles(centres: Flat[], radius: number): Path2D {
  const path = new Path2D();
  for (const [x, y] of centres) {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  }
  return path;
}

function range(pen: Pen, ink: Ink, { camera, range }: Picture): void {
  if (!range) return;
  const eyes = range.eyes.map((eye) => pixelOf(camera, eye));
  pen.fillStyle = pen.strokeStyle = ink("--accent");
  pen.lineWidth = 1.5;
  pen.stroke(circles(eyes, 9));
  if (range.enter_radius === null || range.leave_radius === null) return;
  const entering = circles(eyes, range.enter_radius * camera.scale);
  pen.stroke(entering);
  const leaving = range.leave_radius * camera.scale;
  // The dashes of a circle far larger than the canvas would take long to lay out.
  if (leaving < 10 * camera.size[0]) pen.setLineDash([5, 5]);
  pen.lineWidth = 1;
  pen.stroke(circles(eyes, leaving));
  pen.globalAlpha = 0.07;
  pen.fill(entering);
}

function marks(pen: Pen, ink: Ink, { camera, entities, looks }: Picture): void {
  const byKind = new Map<string, MapEntity[]>();
  for (const entity of entities) {
    if (!byKind.get(entity.kind)?.push(entity)) byKind.set(entity.kind, [entity]);
  }
  // The rarest kinds go on top.
  for (const [kind, ofKind] of [...byKind].sort(([, a], [, b]) => b.length - a.length)) {
    const { colour, shape } = looks.get(kind) ?? PLAIN_LOOK;
    const [path, radius] = [new Path2D(shape), markRadius(ofKind.length) * devicePixelRatio];
    pen.fillStyle = ink(colour);
    for (const { at, sent } of ofKind) {
      const [x, y] = pixelOf(camera, at);
      pen.setTransform(radius, 0, 0, radius, x * devicePixelRatio, y * devicePixelRatio);
      pen.globalAlpha = sent === false ? UNSENT_OPACITY : 1;
      pen.fill(path);
    }
  }
}

/** Above each owner's oldest entity, which is most often the player. */
function names(pen: Pen, ink: Ink, { camera, entities, names }: Picture): void {
  const oldest = new Map<string, MapEntity>();
  for (const entity of entities) {
    if (entity.owner && !oldest.has(entity.owner)) oldest.set(entity.owner, entity);
  }
  if (oldest.size > MOST_NAMES) return;
  Object.assign(pen, { textAlign: "center", lineWidth: 3, lineJoin: "round", strokeStyle: ink("--card") });
  for (const [owner, { at, sent }] of oldest) {
    const [[x, y], letters] = [pixelOf(camera, at), [...(names.get(owner) ?? owner)]];
    const name = letters.slice(0, NAME_CHARACTERS).join("") + (letters.length > NAME_CHARACTERS ? "…" : "");
    pen.fillStyle = ink(sent === false ? "--muted" : "--text");
    pen.strokeText(name, x, y - 15);
    pen.fillText(name, x, y - 15);
  }
}

function rings(pen: Pen, ink: Ink, { camera, chosen, hovered }: Picture): void {
  pen.strokeStyle = ink("--text");
  for (const entity of [hovered, chosen]) {
    pen.lineWidth = entity === chosen ? 2 : 1;
    if (entity) pen.stroke(circles([pixelOf(camera, entity.at)], 12));
  }
}
