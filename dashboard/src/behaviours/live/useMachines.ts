// Keeps a room's list of machines, and one machine, up to date as often as that is cheap for the room.

import { keepPreviousData } from "@tanstack/react-query";

import { $api } from "../../api/client";
import { paceMs, POLL_MS } from "../../api/queries";

export const PAGE_SIZE = 25;

const LIST_MS = 500;
const MACHINE_MS = 200;

interface Filter {
  /** "" for all. */
  behaviour: string;
  state: string;
  offset: number;
}

export function useMachines(room: string, filter: Filter, isLive: boolean) {
  return $api.useQuery(
    "get",
    "/api/rooms/{room}/machines",
    { params: { path: { room }, query: { ...filter, limit: PAGE_SIZE } } },
    {
      placeholderData: keepPreviousData,
      refetchOnWindowFocus: isLive,
      refetchOnReconnect: isLive,
      refetchInterval: ({ state: { data, error } }) => isLive && paceMs(error ? POLL_MS : LIST_MS, data),
    },
  );
}

/** `holder` is an entity's id, or "room". A failure is asked again, since a holder may yet get a machine. */
export function useMachine(room: string, holder: string, isLive: boolean, everyMs = MACHINE_MS) {
  return $api.useQuery(
    "get",
    "/api/rooms/{room}/machines/{holder}",
    { params: { path: { room, holder } } },
    {
      refetchOnWindowFocus: isLive,
      refetchOnReconnect: isLive,
      refetchInterval: ({ state }) => isLive && (state.error ? POLL_MS : everyMs),
    },
  );
}
