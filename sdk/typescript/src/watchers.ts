// Listeners for changes at or below paths in a view.

import { callSafely, type Listener, type Unsubscribe } from "./listeners.js";
import { equal, reaches, snapshot, valueAt } from "./patch.js";
import type { Path, View } from "./types.js";

export type WatchListener = Listener<[value: unknown, old: unknown]>;

/** Ids hold a dot, so one that is the key of a user, an entity or a publisher takes two parts. */
const PATH_WITH_ID = /^(users|entities|streams\.[^.]+)\.([a-z]\.\d+)(?:\.(.*))?$/;

export class Watchers {
  readonly #all = new Set<{ path: string[]; listener: WatchListener }>();

  add(path: Path, listener: WatchListener): Unsubscribe {
    const watcher = { path: typeof path === "string" ? split(path) : path.map(String), listener };
    this.#all.add(watcher);
    return () => void this.#all.delete(watcher);
  }

  /** Notes what a patch is about to change. Once it is in the view, the result tells the listeners. */
  before(view: View, patch: unknown): () => void {
    const reached = [...this.#all]
      .filter((watcher) => reaches(patch, watcher.path))
      .map((watcher) => ({ watcher, old: snapshot(valueAt(view, watcher.path)) }));
    return () => {
      for (const { watcher, old } of reached) {
        const value = valueAt(view, watcher.path);
        if (this.#all.has(watcher) && !equal(value, old)) callSafely(watcher.listener, value, old);
      }
    };
  }
}

function split(dotted: string): string[] {
  const [, map, id, rest] = PATH_WITH_ID.exec(dotted) ?? [];
  return map && id ? [...map.split("."), id, ...(rest?.split(".") ?? [])] : dotted.split(".");
}
