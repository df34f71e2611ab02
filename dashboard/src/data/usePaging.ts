// Pages that each start after a key. The URL holds that key, and the history's entry the way back.

import { navigate, useHistoryState } from "wouter/use-browser-location";
import { useParams, withParams } from "../ui/useParams";

export function usePaging() {
  const [param] = useParams();
  const trail = useHistoryState<{ trail?: string[] } | null>()?.trail ?? [];
  // Marked, since a page may start after the empty key.
  const marked = param("after");

  function turn(after: string | undefined, trail: string[]) {
    const params = { ...Object.fromEntries(new URLSearchParams(location.search)), after };
    navigate(withParams(location.pathname, params), { state: { trail } });
    scrollTo({ top: 0 });
  }

  return {
    after: marked ? marked.slice(1) : undefined,
    /** For `Turn`, given where the next page starts. */
    turns: (next: string | null, forward = "Next") => ({
      labels: [marked && trail.length === 0 ? "First" : "Previous", forward] as [string, string],
      onBack: marked ? () => turn(trail.at(-1), trail.slice(0, -1)) : undefined,
      onForward: next === null ? undefined : () => turn(`.${next}`, [...trail, marked]),
    }),
  };
}
