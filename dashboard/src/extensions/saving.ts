// Reading a file, checking drafts as they are typed, and saving them.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { useCheck } from "../api/check";
import { api, call, hasCode } from "../api/client";
import { POLL_MS, queryClient } from "../api/queries";
import type { ExtensionChange, ExtensionDetail, ExtensionSaved, ExtensionText } from "../api/schema";
import { toast } from "../ui/toast";
import { asChanges, type FileDraft, setFileDrafts } from "./drafts";

const TYPING_PAUSE_MS = 600;

const fileKey = (path: string) => ["extension file", path];

/** It is read again only while its revision is not the listed one. Without a listed one, it is not read. */
export function useFileText(name: string, path: string, listed: string | undefined) {
  return useQuery({
    queryKey: fileKey(path),
    queryFn: ({ signal }) =>
      call(api.GET("/api/extensions/{name}/file", { params: { path: { name }, query: { path } }, signal })),
    enabled: listed !== undefined,
    refetchInterval: ({ state }) => (state.data?.revision === listed ? false : POLL_MS / 2),
  });
}

export function changeFiles(
  name: string,
  changes: ExtensionChange[],
  force: boolean,
): Promise<ExtensionSaved> {
  return call(api.PATCH("/api/extensions/{name}", { params: { path: { name } }, body: { changes, force } }));
}

/** `did` is such as "Saved". */
export function announce(did: string, { extension, manual_zones }: ExtensionSaved): void {
  if (extension.status !== "loaded") toast(`${did}, but it does not load.`, "warn");
  else if (manual_zones.length > 0) toast(`${did}. It waits for a reload in ${manual_zones.join(", ")}.`);
  else toast(extension.running.length > 0 ? `${did}. Its rooms are taking it up.` : `${did}.`);
}

export function useFilesCheck({ name, files_version }: ExtensionDetail, drafts: FileDraft[]) {
  return useCheck({
    key: ["extension check", name, files_version],
    draft: drafts.length > 0 ? asChanges(drafts) : undefined,
    pauseMs: TYPING_PAUSE_MS,
    ask: (changes) =>
      call(api.POST("/api/extensions/{name}/check", { params: { path: { name } }, body: { changes } })),
  });
}

/** Takes whether to save even what does not load. What is typed meanwhile stays a draft. */
export function useSave(name: string, drafts: FileDraft[]) {
  const latest = useRef(drafts);
  useEffect(() => {
    latest.current = drafts;
  });

  return useMutation({
    mutationFn: async (force: boolean) => {
      const sent = latest.current;
      const saved = await changeFiles(name, asChanges(sent), force);
      await queryClient.cancelQueries({ queryKey: ["extension file"] });
      const written = saved.extension.files.flatMap(({ path, bytes, revision }) =>
        sent.filter((draft) => draft.path === path).map(({ text }) => ({ path, bytes, revision, text })),
      );
      // Before the drafts go, so that the editor never shows the old text in between.
      written.forEach((file) => queryClient.setQueryData<ExtensionText>(fileKey(file.path), file));
      const left = latest.current.flatMap((draft) => {
        const file = written.find(({ path }) => path === draft.path);
        return file?.text === draft.text ? [] : [{ ...draft, revision: (file ?? draft).revision }];
      });
      setFileDrafts(name, left);
      announce("Saved", saved);
    },
    onError(error) {
      if (!hasCode(error, "invalid_file")) toast(error.message, "error");
      if (hasCode(error, "conflict")) void queryClient.invalidateQueries();
    },
  });
}
