// A polled query that has no data yet forgets its error during each new attempt; a screen must not flicker so.

import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";

/** The error of the newest attempt that has ended. */
export function useLastError({ error, isPending }: UseQueryResult): Error | null {
  const [last, setLast] = useState(error);
  if (!isPending && error !== last) setLast(error);
  return last;
}
