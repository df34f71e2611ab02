// Positions and distances as people read them.

import type { MapPoint } from "../api/schema";

/** Without separators of thousands, which would run into the commas between coordinates. */
export const coordinate = (value: number): string =>
  String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));

export const place = (point: MapPoint, isDeep: boolean): string =>
  point
    .slice(0, isDeep ? 3 : 2)
    .map(coordinate)
    .join(", ");
