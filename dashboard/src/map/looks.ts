// A colour and a shape for each kind of entity, so that colour alone never has to tell them apart.

import { useState } from "react";

import type { EntityKind } from "../api/schema";

export interface Look {
  /** The name of a CSS variable. */
  colour: string;
  /** An SVG path within ±1.3. */
  shape: string;
}

/** As in `map.css`. It shares no factor with the number of shapes, so that 35 kinds all differ. */
const COLOURS = 7;
const SHAPES = [
  "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0z",
  "M-.88-.88h1.76v1.76h-1.76z",
  "M0-1.2L1.2.9h-2.4z",
  "M0-1.25L1.25 0 0 1.25-1.25 0z",
  "M-.42-1.15h.84v.73h.73v.84h-.73v.73h-.84v-.73h-.73v-.84h.73z",
];
/** As many as the server counts. */
const MOST_KINDS = 100;

export const PLAIN_LOOK: Look = { colour: "--muted", shape: SHAPES[0]! };

/** By kind, in the order they were first seen. A kind keeps its look while there is none of it. */
export function useLooks(kinds: EntityKind[]): Map<string, Look> {
  const [looks, setLooks] = useState(new Map<string, Look>());
  const fresh = kinds.filter(({ kind }) => !looks.has(kind)).slice(0, MOST_KINDS - looks.size);
  if (fresh.length === 0) return looks;
  const grown = new Map(looks);
  for (const { kind } of fresh) {
    grown.set(kind, { colour: `--map-${grown.size % COLOURS}`, shape: SHAPES[grown.size % SHAPES.length]! });
  }
  setLooks(grown);
  return grown;
}
