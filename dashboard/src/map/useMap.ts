// Keeps a room's map up to date, as often as that is cheap for the room.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useCallback, useRef } from "react";

import { api, call } from "../api/client";
import { paceMs, POLL_MS } from "../api/queries";
import { AXES, PLANES, rangesOf, type Camera } from "./camera";

const FASTEST_MS = 200;
/** A little more than the canvas shows, so that a short drag finds it filled. */
const OVERSCAN = 1.25;

interface Wanted {
  room: string;
  /** Ids, or "". */
  member: string;
  entity: string;
  isLive: boolean;
}

/** `narrow` limits the next answers to what a camera shows. It asks nothing itself, however fast one pans. */
export function useMap({ room, member, entity, isLive }: Wanted) {
  const area = useRef({});
  const query = useQuery({
    queryKey: ["map", room, member],
    queryFn: ({ signal }) => {
      const params = { path: { room }, query: { ...area.current, member, entity } };
      return call(api.GET("/api/rooms/{room}/map", { params, signal }));
    },
    placeholderData: keepPreviousData,
    structuralSharing: false,
    refetchOnWindowFocus: isLive,
    refetchInterval: ({ state: { data, error } }) => isLive && paceMs(error ? POLL_MS : FASTEST_MS, data),
  });
  const narrow = useCallback((camera: Camera | undefined) => {
    const ranges = camera ? rangesOf(camera, OVERSCAN) : [];
    const axisOf = (side: number) => AXES[PLANES[camera!.plane.name][side]!];
    area.current = Object.fromEntries(ranges.map((range, side) => [axisOf(side), range.join(",")]));
  }, []);
  return [query, narrow] as const;
}
