// The unsaved work on one behaviour: its draft, what can be undone, its check and its saving.

import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { useCheck } from "../api/check";
import { $api, api, call, hasCode } from "../api/client";
import { queryClient } from "../api/queries";
import type { BehaviourDetail, BehaviourSaved, ExtensionDetail } from "../api/schema";
import { behaviourDraftKey } from "../extensions/drafts";
import { toast } from "../ui/toast";
import { useDraft } from "../ui/useDraft";
import { outline, tidied } from "./changes";
import type { Machine, Part } from "./machine";

const TYPING_PAUSE_MS = 300;
const UNDO_STEPS = 200;

interface Draft {
  machine: Machine;
  /** Of the file that it began as. Absent if saving is to make the file anew. */
  revision?: string;
}

interface Step {
  machine: Machine;
  chosen?: Part;
}

interface Steps {
  past: Step[];
  future: Step[];
  /** The field that made the newest step. */
  field?: string;
  /** The steps lead back from this revision, and are void for any other. */
  revision?: string;
}

export interface Change {
  /** What is chosen afterwards, if that changes; `null` is nothing. */
  choose?: Part | null;
  /** Changes in a row by the same field are undone together. */
  field?: string;
}

export type Work = ReturnType<typeof useWork>;

export const detailQuery = (name: string, behaviour: string) =>
  $api.queryOptions("get", "/api/extensions/{name}/behaviours/{behaviour}", {
    params: { path: { name, behaviour } },
  });

/** `did` is such as "Saved". */
export function announce(did: string, { behaviour, manual_zones }: BehaviourSaved): void {
  if (behaviour.faults.length > 0) toast(`${did}, but it does not load.`, "warn");
  else if (manual_zones.length > 0) toast(`${did}. It waits for a reload in ${manual_zones.join(", ")}.`);
  else toast(`${did}.`);
}

/** Without `saved`, the file is gone. There must be a draft, or a saved definition. */
export function useWork(
  extension: ExtensionDetail,
  behaviour: string,
  saved: BehaviourDetail | undefined,
  canEdit: boolean,
) {
  const path = { name: extension.name, behaviour };
  const [draft, setDraft] = useDraft<Draft>(behaviourDraftKey(extension.name, behaviour));
  const machine: Machine = draft?.machine ?? saved!.definition!;
  const savedRevision = saved?.revision ?? undefined;
  const revision = draft ? draft.revision : savedRevision;
  const [kept, setSteps] = useState<Steps>({ past: [], future: [] });
  const steps: Steps = kept.revision === revision ? kept : { past: [], future: [] };
  const [picked, choose] = useState<Part>();
  const chosen = picked && picked.index < machine[`${picked.kind}s`].length ? picked : undefined;

  const latest = useRef(machine);
  useEffect(() => {
    latest.current = machine;
  });
  const save = useMutation({
    mutationFn: async (force: boolean) => {
      const body = { definition: tidied(machine), revision, force };
      const answer = await call(
        api.PUT("/api/extensions/{name}/behaviours/{behaviour}", { params: { path }, body }),
      );
      const { queryKey } = detailQuery(extension.name, behaviour);
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, answer.behaviour);
      const written = answer.behaviour.revision ?? undefined;
      // What was changed meanwhile stays a draft.
      setDraft(latest.current === machine ? undefined : { machine: latest.current, revision: written });
      setSteps((steps) =>
        steps.revision === revision ? { ...steps, revision: written, field: undefined } : steps,
      );
      announce("Saved", answer);
    },
    onError(error) {
      if (!hasCode(error, "invalid_file")) toast(error.message, "error");
      if (hasCode(error, "conflict")) void queryClient.invalidateQueries();
    },
  });

  // Whether by undoing, or because the same was saved elsewhere, a draft may come to differ in nothing.
  const isNeedless =
    !save.isPending && draft && saved?.definition && outline(machine) === outline(saved.definition);
  useEffect(() => {
    if (isNeedless) setDraft(undefined);
  });

  function go(to: Step, steps: Steps) {
    setDraft({ machine: to.machine, revision });
    setSteps({ ...steps, revision });
    choose(to.chosen);
    if (save.isError) save.reset();
  }

  const now: Step = { machine, chosen };
  const { past, future } = steps;
  function change(next: Machine, { choose = chosen, field }: Change = {}) {
    const place = field && `${chosen?.kind} ${chosen?.index} ${field}`;
    const before = place && place === steps.field ? past : [...past, now].slice(-UNDO_STEPS);
    go({ machine: next, chosen: choose ?? undefined }, { past: before, future: [], field: place });
  }

  const check = useCheck({
    key: ["behaviour check", extension.name, behaviour, extension.files_version],
    draft: canEdit && draft ? tidied(draft.machine) : undefined,
    pauseMs: TYPING_PAUSE_MS,
    ask: (definition) =>
      call(
        api.POST("/api/extensions/{name}/behaviours/{behaviour}/check", {
          params: { path },
          body: { definition },
        }),
      ),
  });
  return {
    machine,
    chosen,
    choose,
    change,
    undo:
      past.length > 0
        ? () => go(past.at(-1)!, { past: past.slice(0, -1), future: [...future, now] })
        : undefined,
    redo:
      future.length > 0
        ? () => go(future.at(-1)!, { past: [...past, now], future: future.slice(0, -1) })
        : undefined,
    hasDraft: draft !== undefined,
    isConflict: draft !== undefined && !save.isPending && revision !== savedRevision,
    keepMine: () => {
      setDraft({ machine, revision: savedRevision });
      setSteps({ ...steps, revision: savedRevision });
    },
    discard: () => {
      setDraft(undefined);
      setSteps({ past: [], future: [] });
      choose(undefined);
      save.reset();
    },
    save,
    /** Of the newest check that has ended, or else of the saved file. */
    findings: (draft && check.found) ?? saved ?? { faults: [], warnings: [] },
    check,
  };
}
