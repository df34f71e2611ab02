// Keeps the page live by polling, and knows who is logged in. A hidden tab asks for nothing.

import { MutationCache, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { api, hasCode } from "./client";
import type { Session } from "./types";

export const POLL_MS = 1000;

export type Visitor = Session | "not_logged_in" | "setup_required";

function asStranger(error: unknown): Visitor | undefined {
  return (["not_logged_in", "setup_required"] as const).find((code) => hasCode(error, code));
}

/** A session can end at any time, and any request may be the one to find out. */
function onError(error: unknown): void {
  const stranger = asStranger(error);
  if (stranger) setVisitor(stranger);
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    // "always": a server on this machine is within reach even when the browser is offline.
    queries: { refetchInterval: POLL_MS, retry: false, networkMode: "always", gcTime: 0 },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

export const visitorQuery = queryOptions({
  queryKey: ["visitor"],
  queryFn: (): Promise<Visitor> =>
    api.session().catch((error: unknown) => {
      const stranger = asStranger(error);
      if (stranger) return stranger;
      throw error;
    }),
  refetchInterval: ({ state }) => (state.status === "error" ? POLL_MS : false),
});

export function setVisitor(visitor: Visitor): void {
  queryClient.setQueryData(visitorQuery.queryKey, visitor);
}

export const zonesQuery = queryOptions({ queryKey: ["zones"], queryFn: api.zones });
export const problemsQuery = queryOptions({ queryKey: ["problems"], queryFn: api.problems });
