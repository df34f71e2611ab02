// Cuts a patch's entities down to what a view does not show yet, since moves may come twice.

import { isMap, setKey } from "../patch.js";
import type { EntityPatches } from "../scene/stage.js";
import type { Fields, Rules, View } from "../types.js";

const MOVE_FIELDS = new Set(["x", "y", "z", "vx", "vy", "vz", "angle"]);

/** A datagram adds no entity. */
export function knownOnly(moves: EntityPatches, view: View): EntityPatches {
  return Object.fromEntries(Object.entries(moves).filter(([id]) => Object.hasOwn(view.entities, id)));
}

/** Leaves out the positions that the view has already, and the entities of which nothing is then left. */
export function withoutRepeats(patches: EntityPatches, view: View, rules: Rules): EntityPatches {
  const news: EntityPatches = {};
  for (const [id, patch] of Object.entries(patches)) {
    const entity: Fields | undefined = view.entities[id];
    // For dead reckoning, the same position at a later time is news.
    if (!entity || !isMap(patch) || rules.kinds[entity.kind as string]?.velocity) {
      setKey(news, id, patch);
      continue;
    }
    const isNew = ([field, value]: [string, unknown]) =>
      !MOVE_FIELDS.has(field) || value !== (entity[field] ?? null);
    const fields = Object.entries(patch).filter(isNew);
    if (fields.length > 0) setKey(news, id, Object.fromEntries(fields));
  }
  return news;
}
