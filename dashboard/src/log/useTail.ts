// Follows the server's log with a cursor, keeping the newest records that pass a filter.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type LogFilter } from "../api/client";
import { POLL_MS, queryClient } from "../api/queries";
import type { LogRecord, LogTail } from "../api/types";

const KEPT_RECORDS = 300;

async function follow(filter: LogFilter, known: LogTail | undefined): Promise<LogTail> {
  const query = { ...filter, limit: KEPT_RECORDS };
  if (known) {
    const next = await api.logs({ ...query, after: known.cursor });
    if (!next.more && !next.gap) {
      return { ...next, records: [...known.records, ...next.records].slice(-KEPT_RECORDS) };
    }
  }
  // What is known does not join up with the newest records, so start again from those.
  return api.logs(query);
}

export function useTail(filter: LogFilter, paused: boolean): LogRecord[] | undefined {
  const queryKey = ["log", filter];
  return useQuery({
    queryKey,
    queryFn: () => follow(filter, queryClient.getQueryData<LogTail>(queryKey)),
    // Paused, a new filter is still looked up once.
    enabled: ({ state }) => !paused || state.data === undefined,
    refetchInterval: POLL_MS,
    placeholderData: keepPreviousData,
    // Old records keep their identity as they are, which is what lets their lines skip rendering.
    structuralSharing: false,
  }).data?.records;
}

/** Drops an answer that is on its way, so that nothing moves after a pause. */
export function holdTail(): void {
  void queryClient.cancelQueries({ queryKey: ["log"], predicate: ({ state }) => state.data !== undefined });
}
