// A zone's leaderboards, and their rules and periods in words.

import { $api } from "../api/client";
import type { Leaderboard } from "../api/schema";
import { SLOW_POLL } from "./ZonedPage";

const DAY_MS = 24 * 3600 * 1000;
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** Every whole digit counts in a score, and a time has fractions. */
export const score = (value: number): string => value.toLocaleString(undefined, { maximumFractionDigits: 6 });

export function useBoards(zone: string) {
  return $api.useQuery("get", "/api/zones/{zone}/leaderboards", { params: { path: { zone } } }, SLOW_POLL);
}

export function rules({ keep, order }: Leaderboard): string {
  const kept = { best: "Best score", latest: "Latest score" }[keep] ?? "Total of scores";
  return `${kept}, ${order === "low" ? "lowest" : "highest"} first`;
}

/** A past one is named after the day on which it began, in UTC. */
export function periodName({ reset, resets_at }: Leaderboard, ago: number): string {
  if (!resets_at) return "All time";
  const isWeekly = reset === "weekly";
  if (ago === 0) return isWeekly ? "This week" : "Today";
  const start = days.format(Date.parse(resets_at) - (ago + 1) * (isWeekly ? 7 : 1) * DAY_MS);
  return isWeekly ? `Week of ${start}` : start;
}
