// Which part of a world the map shows, and between its coordinates and the canvas's pixels.

import type { MapExtent, MapPoint } from "../api/schema";

export const AXES = ["x", "y", "z"] as const;
export const PLANES = { xy: [0, 1], xz: [0, 2], zy: [2, 1] } as const;
export type PlaneName = keyof typeof PLANES;

/** Across and down: in pixels, or in the world's units once it is laid flat. */
export type Flat = [number, number];

export interface Plane {
  name: PlaneName;
  /** Whether the second axis grows upwards. */
  isFlipped: boolean;
}

export interface Camera {
  plane: Plane;
  size: Flat;
  centre: Flat;
  /** Pixels to a unit. */
  scale: number;
}

const MARGIN_PX = 32;
/** Wide enough for positions of ±1e9, and for a precision of 1e-6. */
const SCALES = [1e-8, 1e7] as const;
/** What is shown around a lone point, in units. */
const LONE_SPAN = 20;

export const bounded = (scale: number): number => Math.max(SCALES[0], Math.min(scale, SCALES[1]));

export function flatten({ name, isFlipped }: Plane, point: MapPoint): Flat {
  const [across, down] = PLANES[name];
  return [point[across]!, isFlipped ? -point[down]! : point[down]!];
}

export function pixelOf({ plane, size, centre, scale }: Camera, point: MapPoint): Flat {
  const [across, down] = flatten(plane, point);
  return [(across - centre[0]) * scale + size[0] / 2, (down - centre[1]) * scale + size[1] / 2];
}

export function isInSight(camera: Camera, point: MapPoint): boolean {
  return pixelOf(camera, point).every((pixel, axis) => pixel >= 0 && pixel <= camera.size[axis]!);
}

export function around(points: MapPoint[], reach = 0): MapExtent {
  const along = (axis: number) => points.map((point) => point[axis]!);
  return {
    min: AXES.map((_, axis) => Math.min(...along(axis)) - reach),
    max: AXES.map((_, axis) => Math.max(...along(axis)) + reach),
  };
}

export function fitted(plane: Plane, size: Flat, { min, max }: MapExtent): Camera {
  const [from, to] = [flatten(plane, min), flatten(plane, max)];
  const spans = [Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1])];
  const isPoint = spans.every((span) => span === 0);
  const scales = spans.map((span, axis) => (size[axis]! - 2 * MARGIN_PX) / (isPoint ? LONE_SPAN : span));
  const centre: Flat = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
  return { plane, size, centre, scale: bounded(Math.min(...scales)) };
}

/** The camera that draws at `pixel * factor + shift` what this one draws at `pixel`. */
export function moved(camera: Camera, factor: number, shift: Flat): Camera {
  const { size, centre } = camera;
  const scale = bounded(camera.scale * factor);
  if (scale !== camera.scale * factor) return camera;
  const along = (axis: 0 | 1) => centre[axis] + ((size[axis] / 2) * (1 - factor) - shift[axis]) / scale;
  return { ...camera, scale, centre: [along(0), along(1)] };
}

/** The world's coordinates at the canvas's edges, lower first, for each axis of the plane. */
export function rangesOf({ plane, size, centre, scale }: Camera, overscan = 1): [Flat, Flat] {
  const range = (middle: number, pixels: number): Flat => {
    const half = (pixels / 2 / scale) * overscan;
    return [middle - half, middle + half];
  };
  return [range(centre[0], size[0]), range(plane.isFlipped ? -centre[1] : centre[1], size[1])];
}
