// Unsaved work, which outlives leaving its page, a reload and an expired session, but not the tab.

import { useSyncExternalStore } from "react";
import { createStore } from "./store";

const PREFIX = "innkeep.draft.";

const stored = Object.keys(sessionStorage).filter((name) => name.startsWith(PREFIX));
const drafts = createStore(
  new Map(
    stored.map((name) => [name.slice(PREFIX.length), JSON.parse(sessionStorage.getItem(name)!) as unknown]),
  ),
);

addEventListener("beforeunload", (event) => {
  if (drafts.get().size > 0) event.preventDefault();
});

/** A draft is anything that JSON can hold. Set it to `undefined` once it is saved, or no longer differs. */
export function useDraft<Draft>(key: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  return [useDrafts().get(key) as Draft | undefined, (draft) => setDraft(key, draft)];
}

export function useDrafts(): ReadonlyMap<string, unknown> {
  return useSyncExternalStore(drafts.subscribe, drafts.get);
}

export function setDraft(key: string, draft: unknown): void {
  const next = new Map(drafts.get());
  sessionStorage.removeItem(PREFIX + key);
  next.delete(key);
  if (draft !== undefined) {
    next.set(key, draft);
    try {
      sessionStorage.setItem(PREFIX + key, JSON.stringify(draft));
    } catch {
      // One too large for the browser's storage lasts until a reload, which asks first.
    }
  }
  drafts.set(next);
}

export function discardDrafts(): void {
  [...drafts.get().keys()].forEach((key) => setDraft(key, undefined));
}
