// A zone's file as the pages hold it: where its parts are, and how a change is previewed and saved.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { $api, api, call } from "../api/client";
import { queryClient, untilAnswered } from "../api/queries";
import type { FileFault, TomlEdit, ZoneDocument } from "../api/schema";
import { zoneLink } from "../ui/links";
import { setDraft, useDrafts } from "../ui/useDraft";
import { useSettled } from "../ui/useSettled";
import { child } from "../value/json";

const TYPING_PAUSE_MS = 250;
/** A preview parses the file several times, so it is repeated less often than a plain read. */
const PREVIEW_POLL_MS = 3000;

export type Change = { edits: TomlEdit[] } | { toml: string } | { delete: true };

const JOINING = "Clients will have to join by the new name.";

/** The tables whose entries have names, each with the tab that lists them. */
export const KINDS = {
  rooms: { one: "room", title: "Rooms", tab: "rooms", renaming: JOINING },
  room_types: { one: "room type", title: "Room types", tab: "rooms", renaming: JOINING },
  queues: {
    one: "queue",
    title: "Queues",
    tab: "queues",
    renaming: "Those who wait in it lose their places.",
  },
  leaderboards: {
    one: "leaderboard",
    title: "Leaderboards",
    tab: "leaderboards",
    renaming: "Its scores stay with the old name, so it starts empty.",
  },
  hosts: {
    one: "host",
    title: "Hosts",
    tab: "hosts",
    renaming: "Scripts go by its address, and do not notice.",
  },
  streams: {
    one: "stream",
    title: "Media streams",
    tab: "rooms",
    renaming: "It ends for all who publish it, and clients will have to use the new name.",
  },
};
export type EntryKind = keyof typeof KINDS;
export type RoomKind = "rooms" | "room_types";
export type PartKind = Exclude<EntryKind, RoomKind>;

/** Where such a table is. Only a room's streams are `within` anything: the room's own table. */
export interface Place {
  kind: EntryKind;
  within?: string[];
}

export const pathOf = ({ kind, within = [] }: Place, ...rest: string[]): string[] => [
  ...within,
  kind,
  ...rest,
];

/** The part of the zone whose page lists the table's entries. */
export const listOf = ({ kind, within }: Place): string[] => within ?? [KINDS[kind].tab];

export const forZone = (zone: string) => ({ params: { path: { zone } } });

export const useZoneSchema = () =>
  $api.useQuery("get", "/api/zone-files/schema.json", undefined, { refetchInterval: untilAnswered }).data;

/** A part is a tab, such as `["limits"]`, or a room or type, such as `["rooms", "lobby"]`. */
export const partLink = (zone: string, part: string[]): string =>
  [zoneLink(zone), ...part.map(encodeURIComponent)].join("/");

export const draftKey = (zone: string, part: string[]): string => ["zone", zone, ...part].join("/");

/** The parts of a zone that have unsaved changes. */
export function useUnsaved(zone: string) {
  const prefix = draftKey(zone, [""]);
  const drafts = [...useDrafts()].filter(([key]) => key.startsWith(prefix));
  return {
    drafts: drafts.map(([key, draft]) => ({ part: key.slice(prefix.length).split("/"), draft })),
    discard: () => drafts.forEach(([key]) => setDraft(key, undefined)),
  };
}

export const valuesAt = (zone: ZoneDocument, path: string[]): unknown =>
  path.reduce<unknown>(child, zone.values);

/** By key, the faults of the table at `path`. */
export function faultsAt(faults: FileFault[], path: string[]): Record<string, string> {
  const prefix = path.map((key) => `${key}.`).join("");
  const own = faults.filter(({ field }) => field?.startsWith(prefix));
  return Object.fromEntries(
    own.map(({ field, cause }) => [
      field!.slice(prefix.length).split(".")[0]!,
      cause.replace(/^`[^`]*`: /, ""),
    ]),
  );
}

/** Follows the typing once it pauses, and the players as they come and go. */
export function usePreview(zone: string, revision: string, change: Change | undefined) {
  const asked = useSettled(change && JSON.stringify({ revision, ...change }), TYPING_PAUSE_MS);

  const query = useQuery({
    queryKey: ["zone preview", zone, asked],
    queryFn: () =>
      asked === undefined
        ? null
        : call(
            api.POST("/api/zone-files/{zone}/preview", {
              ...forZone(zone),
              body: JSON.parse(asked) as Change,
            }),
          ),
    placeholderData: keepPreviousData,
    refetchInterval: PREVIEW_POLL_MS,
  });
  return { preview: (change && query.data) ?? undefined, error: query.error };
}

/** Once it has succeeded, the page holds the file as it was saved. */
export async function commit(zone: string, revision: string, change: Change): Promise<void> {
  if ("delete" in change) {
    await api.DELETE("/api/zone-files/{zone}", { params: { path: { zone }, query: { revision } } });
    return;
  }
  const saved = await call(
    api.PUT("/api/zone-files/{zone}", { ...forZone(zone), body: { revision, ...change } }),
  );
  const { queryKey } = $api.queryOptions("get", "/api/zone-files/{zone}", forZone(zone));
  await queryClient.cancelQueries({ queryKey });
  queryClient.setQueryData(queryKey, saved);
}
