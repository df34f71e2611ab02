// Checking a change to the settings as it is typed, and saving it.

import { useCheck } from "../api/check";
import { $api, api, call } from "../api/client";
import { queryClient } from "../api/queries";
import type { SettingsChange } from "../api/schema";
import { useAction } from "../ui/toast";

const TYPING_PAUSE_MS = 250;

/** Without a `change`, there is nothing that could be saved. */
export function useChange(change: SettingsChange | undefined, onSaved: () => void) {
  const check = useCheck({
    key: ["settings preview"],
    draft: change,
    pauseMs: TYPING_PAUSE_MS,
    ask: (body) => call(api.POST("/api/settings/preview", { body })),
  });
  const { mutate, isPending } = useAction(async (body: SettingsChange) => {
    const saved = await call(api.PUT("/api/settings", { body }));
    const { queryKey } = $api.queryOptions("get", "/api/settings");
    await queryClient.cancelQueries({ queryKey });
    onSaved();
    queryClient.setQueryData(queryKey, saved);
  }, "Saved the settings.");
  return {
    faults: change && check.found?.faults,
    unchecked: change && check.error ? `Not checked: ${check.error.message}` : undefined,
    isSaving: isPending,
    save: change && !isPending ? () => mutate(change) : undefined,
  };
}
