// Asks the server, as someone types, what is wrong with their draft.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSettled } from "../ui/useSettled";
import { hasCode } from "./client";
import { POLL_MS } from "./queries";

export interface Check<Found> {
  /** Of the newest check that has ended. */
  found: Found | undefined;
  /** Whether that was a check of the draft as it is. */
  isCurrent: boolean;
  /** Why the server did not check. That it is busy with other checks does not count. */
  error: Error | null;
}

interface Question<Draft, Found> {
  /** All else that the answer depends on. */
  key: unknown[];
  /** Anything that JSON can hold. Without one, nothing is asked. */
  draft: Draft | undefined;
  pauseMs: number;
  ask: (draft: Draft) => Promise<Found>;
}

export function useCheck<Draft, Found>({ key, draft, pauseMs, ask }: Question<Draft, Found>): Check<Found> {
  const typed = draft === undefined ? undefined : JSON.stringify(draft);
  const settled = useSettled(typed, pauseMs);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: [...key, settled],
    queryFn: async () => (settled === undefined ? null : { found: await ask(JSON.parse(settled) as Draft) }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.error ? POLL_MS : false),
    refetchOnWindowFocus: false,
  });
  return {
    found: data?.found,
    isCurrent: !!data && typed === settled && !isPlaceholderData,
    error: hasCode(error, "rate_limited") ? null : error,
  };
}
