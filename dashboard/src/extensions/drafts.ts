// An extension's unsaved files. They are checked and saved together, since one may need another.

import type { ExtensionChange, ExtensionDetail } from "../api/schema";
import { setDraft, useDraft, useDrafts } from "../ui/useDraft";

export interface FileDraft {
  path: string;
  text: string;
  /** Of the file that the text began as. Absent if saving is to make the file anew. */
  revision?: string;
  isMain: boolean;
}

const PREFIX = "extension/";

export function useDraftedNames(): Set<string> {
  const keys = [...useDrafts().keys()].filter((key) => key.startsWith(PREFIX));
  return new Set(keys.map((key) => key.slice(PREFIX.length)));
}

/** A draft of the main script follows it, as when an extension of one file becomes a folder. */
export function useFileDrafts({ name, files }: ExtensionDetail): FileDraft[] {
  const [drafts = []] = useDraft<FileDraft[]>(PREFIX + name);
  const main = files.find(({ is_main, path }) => is_main && !drafts.some((draft) => draft.path === path));
  const hasMoved = ({ isMain, path }: FileDraft) => isMain && !files.some((file) => file.path === path);
  return drafts.map((draft) => (main && hasMoved(draft) ? { ...draft, path: main.path } : draft));
}

export function setFileDrafts(name: string, drafts: FileDraft[]): void {
  setDraft(PREFIX + name, drafts.length > 0 ? drafts : undefined);
}

/** Without `draft`, that file has none afterwards. */
export function replaced(drafts: FileDraft[], path: string, draft?: FileDraft): FileDraft[] {
  return drafts.filter((other) => other.path !== path).concat(draft ?? []);
}

export function asChanges(drafts: FileDraft[]): ExtensionChange[] {
  return drafts.map(({ path, text, revision }) => ({ op: "write", path, text, revision }));
}
