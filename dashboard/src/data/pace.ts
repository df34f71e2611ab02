// How often to ask again for something that costs the server much to answer.

import { POLL_MS } from "../api/queries";

const SHARE_OF_A_CORE = 0.02;

export function pace({ state }: { state: { data?: { cpu_ms: number } | null } }): number {
  return Math.max(POLL_MS, (state.data?.cpu_ms ?? 0) / SHARE_OF_A_CORE);
}
