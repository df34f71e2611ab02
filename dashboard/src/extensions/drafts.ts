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

/** A behaviour's draft is kept, and saved, apart from the files'. */
export const behaviourDraftKey = (name: string, behaviour: string): string => `${PREFIX}${name}/${behaviour}`;

function useKeysAfter(prefix: string): string[] {
  return [...useDrafts().keys()]
    .filter((key) => key.startsWith(prefix))
    .map((key) => key.slice(prefix.length));
}

export const useDraftedNames = (): Set<string> =>
  new Set(useKeysAfter(PREFIX).map((key) => key.split("/")[0]!));

export const useDraftedBehaviours = (name: string): string[] => useKeysAfter(behaviourDraftKey(name, ""));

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
