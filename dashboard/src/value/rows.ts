// Flattens a value into the rows that its tree shows, given what the reader has opened and paged to.

import { child, equal, isBytes, isObject, type Path } from "./json";
import { byteCount } from "./spell";

export const PAGE_ROWS = 100;
export const SHORT_TEXT = 120;
export const SHORT_BYTES = 16;

/** A branch opens by itself only if it is this small, and while the tree is shorter than `SELF_OPENED_ROWS`. */
const SMALL_BRANCH = 12;
const SELF_OPENED_ROWS = 60;

interface Placed {
  id: string;
  parent: string;
  depth: number;
}

export interface ValueRow extends Placed {
  kind: "value";
  path: Path;
  value: unknown;
  /** Absent if there is nothing more to show. */
  open?: boolean;
  changed: boolean;
  position: number;
  siblings: number;
}

/** Stands above the children of a branch that has more than a page of them. */
export interface PagerRow extends Placed {
  kind: "pager";
  page: number;
  total: number;
}

export type Row = ValueRow | PagerRow;

/** By row id. A branch is entered in `open` when first seen, so that it does not shut as it grows. */
export interface Folds {
  open: Map<string, boolean>;
  page: Map<string, number>;
}

/** How many children a list or a map has; anything else has none. */
export function sizeOf(value: unknown): number {
  if (Array.isArray(value)) return value.length;
  return isObject(value) && !isBytes(value) ? Object.keys(value).length : 0;
}

function isLong(value: unknown): boolean {
  if (typeof value === "string") return value.length > SHORT_TEXT;
  return isBytes(value) && byteCount(value.$bytes) > SHORT_BYTES;
}

/** Also gives the folds of the branches that it saw, for the next call. */
export function flatten(root: unknown, earlier: unknown, folds: Folds, openDepth: number) {
  const rows: Row[] = [];
  const seen = new Map<string, boolean>();

  function addValue(value: unknown, before: unknown, path: Path, parent: string, place: [number, number]) {
    const id = `${parent}/${JSON.stringify(path.at(-1) ?? null)}`;
    const depth = Math.max(0, path.length - 1);
    const size = sizeOf(value);
    const opensItself =
      size > 0 && size <= SMALL_BRANCH && depth < openDepth && rows.length < SELF_OPENED_ROWS;
    const open = size > 0 || isLong(value) ? (folds.open.get(id) ?? opensItself) : undefined;
    if (open !== undefined) seen.set(id, open);
    const showsChildren = open === true && size > 0;
    const changed = showsChildren ? sizeOf(before) !== size : !equal(value, before);
    const [position, siblings] = place;
    rows.push({ kind: "value", id, parent, depth, path, value, open, changed, position, siblings });
    if (showsChildren) addChildren(value, before, path, id);
  }

  function addChildren(branch: unknown, before: unknown, path: Path, parent: string) {
    const keys = Array.isArray(branch) ? undefined : Object.keys(branch as object);
    const total = keys?.length ?? sizeOf(branch);
    const page = Math.min(folds.page.get(parent) ?? 0, Math.ceil(total / PAGE_ROWS) - 1);
    if (total > PAGE_ROWS) {
      rows.push({ kind: "pager", id: `${parent}#`, parent, depth: path.length, page, total });
    }
    for (let at = page * PAGE_ROWS; at < Math.min(total, (page + 1) * PAGE_ROWS); at++) {
      const key = keys?.[at] ?? at;
      addValue(child(branch, key), child(before, key), [...path, key], parent, [at + 1, total]);
    }
  }

  if (sizeOf(root) > 0) addChildren(root, earlier, [], "");
  else addValue(root, earlier, [], "", [1, 1]);
  return { rows, seen };
}
