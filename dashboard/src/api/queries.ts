// Keeps pages live by polling, and knows who is logged in. A hidden tab asks for nothing.

import { MutationCache, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { api, call, hasCode } from "./client";
import type { Session } from "./schema";

export const POLL_MS = 1000;
/** How much of the server one open page may take with one request that it repeats. */
const SHARE_OF_A_CORE = 0.02;

/** How long to wait before asking again for something that says what it cost the server. */
export function paceMs(leastMs: number, answer: { cpu_ms: number } | null | undefined): number {
  return Math.max(leastMs, (answer?.cpu_ms ?? 0) / SHARE_OF_A_CORE);
}

/** A `refetchInterval` for what does not change, such as a schema: only a failure is asked again. */
export function untilAnswered({ state }: { state: { data?: unknown } }): number | false {
  return state.data === undefined && POLL_MS;
}

export type Visitor = Session | "not_logged_in" | "setup_required";

function asStranger(error: Error): Visitor | undefined {
  return (["not_logged_in", "setup_required"] as const).find((code) => hasCode(error, code));
}

/** A session can end at any time, and any request may be the one to find out. */
function onError(error: Error): void {
  const stranger = asStranger(error);
  if (stranger) setVisitor(stranger);
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  // A change counts as done once the page shows it.
  mutationCache: new MutationCache({ onError, onSuccess: () => queryClient.invalidateQueries() }),
  defaultOptions: {
    // "always": a server on this machine is within reach even when the browser is offline.
    queries: { refetchInterval: POLL_MS, retry: false, networkMode: "always", gcTime: 0 },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

export const visitorQuery = queryOptions({
  queryKey: ["visitor"],
  queryFn: (): Promise<Visitor> =>
    call(api.GET("/api/session")).catch((error: Error) => {
      const stranger = asStranger(error);
      if (stranger) return stranger;
      throw error;
    }),
  refetchInterval: ({ state }) => (typeof state.data === "string" ? false : POLL_MS),
});

export function setVisitor(visitor: Visitor): void {
  queryClient.setQueryData(visitorQuery.queryKey, visitor);
}
