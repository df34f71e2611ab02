// The figures over a range of time. After the first request, each poll fetches only the newest steps.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import type { FigureHistory, Figures } from "../api/schema";

export const RANGES = ["hour", "day", "week"] as const;
export type Range = (typeof RANGES)[number];

/** A young server's few points are not stretched over the whole chart. */
const MIN_STEPS = 30;

export interface Timeline {
  range: Range;
  /** Every step, in seconds since 1970. */
  times: number[];
  /** For each of them; null while the server was down. */
  steps: (Figures | null)[];
  /** Where the figures begin, if that is well into the range. */
  begins?: number;
}

type History = FigureHistory & { range: Range };

function timeline({ range, start, end, step_seconds: step, points }: History): Timeline {
  const first = points[0]?.time ?? end;
  const from = Math.max(start, Math.min(first, end - MIN_STEPS * step));
  const byTime = new Map(points.map(({ time, figures }) => [time, figures]));
  const times = Array.from({ length: (end - from) / step + 1 }, (_, index) => from + index * step);
  const steps = times.map((time) => byTime.get(time) ?? null);
  return { range, times, steps, begins: first > start + MIN_STEPS * step ? first : undefined };
}

export function useHistory(range: Range) {
  return useQuery({
    queryKey: ["figure history", range],
    queryFn: async ({ client, queryKey }): Promise<History> => {
      const known = client.getQueryData<History>(queryKey);
      const query = { range, since: known?.end };
      const news = await call(api.GET("/api/figures/history", { params: { query } }));
      const kept = known?.points.filter(({ time }) => time >= news.start && time < news.since) ?? [];
      return { ...news, range, points: [...kept, ...news.points] };
    },
    select: timeline,
    placeholderData: keepPreviousData,
  });
}
