// Checking a change to the settings as it is typed, and saving it.

import { keepPreviousData } from "@tanstack/react-query";
import { $api, api, call } from "../api/client";
import { queryClient } from "../api/queries";
import type { SettingsChange } from "../api/schema";
import { useAction } from "../ui/toast";

/** Without a `change`, there is nothing that could be saved. */
export function useChange(change: SettingsChange | undefined, onSaved: () => void) {
  const preview = $api.useQuery(
    "post",
    "/api/settings/preview",
    { body: change ?? {} },
    { enabled: !!change, placeholderData: keepPreviousData, refetchInterval: false },
  );
  const { mutate, isPending } = useAction(async (body: SettingsChange) => {
    const saved = await call(api.PUT("/api/settings", { body }));
    const { queryKey } = $api.queryOptions("get", "/api/settings");
    await queryClient.cancelQueries({ queryKey });
    onSaved();
    queryClient.setQueryData(queryKey, saved);
  }, "Saved the settings.");
  return {
    faults: change && preview.data?.faults,
    isSaving: isPending,
    save: change && !isPending ? () => mutate(change) : undefined,
  };
}
