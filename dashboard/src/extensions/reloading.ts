// Asking the server to take up what it has not taken up by itself.

import { api, call } from "../api/client";
import type { ExtensionSummary } from "../api/schema";
import { plural } from "../ui/format";
import { toast, useAction } from "../ui/toast";

/** For a game folder whose changes the server is not told of. */
export function useReadFolder(): () => void {
  const { mutate } = useAction(async () => {
    const { length } = await call(api.POST("/api/reload"));
    if (length === 0) toast("The game folder has been read, and all of it loads.");
    else toast(`The game folder has been read, and has ${plural(length, "fault")}.`, "warn");
  });
  return () => mutate();
}

export function useReloadZone(): (zone: string) => void {
  return useAction(async (zone: string) => {
    await call(api.POST("/api/zones/{zone}/reload", { params: { path: { zone } } }));
    toast(`The rooms of ${zone} have been handed the newest scripts.`);
  }).mutate;
}

/** The zones that run an older version until they are told to reload. */
export function waitingZones({ version, running, uses }: ExtensionSummary): string[] {
  const isManual = (name: string) => uses.some(({ zone, manual_reload }) => zone === name && manual_reload);
  const behind = running.filter(
    (used) => version !== null && used.version !== version && isManual(used.zone),
  );
  return [...new Set(behind.map(({ zone }) => zone))];
}
