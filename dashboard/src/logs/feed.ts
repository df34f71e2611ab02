// The lines on the page: a stretch of the log with no gap in it, and of bounded length, which slides as
// one reads. What falls off either end can be read from the server again.

import type { LogRecord, LogStop, LogStretch } from "../api/schema";

const MAX_LINES = 1000;

export interface Feed {
  records: LogRecord[];
  /** Where the search for older lines goes on; absent at the start of the log. */
  older?: LogStop;
  /** Where the newer lines begin. */
  cursor: number;
  /** Newer lines are known to be there. */
  isBehind: boolean;
  /** The last lines that came did not follow on from those before. */
  hasSkipped: boolean;
}

export function start({ records, cursor, stopped_at }: LogStretch): Feed {
  return { records, cursor, older: stopped_at, isBehind: false, hasSkipped: false };
}

/** `stretch` holds the newest lines after the feed's cursor. */
export function withNewest(feed: Feed, stretch: LogStretch, lines: number): Feed {
  if (stretch.stopped_at) return { ...start(stretch), hasSkipped: true };
  return { ...append(feed, stretch, lines), isBehind: false };
}

/** `stretch` holds the oldest lines after the feed's cursor. */
export function withNewer(feed: Feed, stretch: LogStretch): Feed {
  return { ...append(feed, stretch, MAX_LINES), isBehind: stretch.stopped_at !== undefined };
}

export function withOlder(feed: Feed, stretch: LogStretch): Feed {
  const records = [...stretch.records, ...feed.records];
  const last = records.length > MAX_LINES ? records[MAX_LINES - 1] : undefined;
  const cut = last && { records: records.slice(0, MAX_LINES), cursor: last.seq, isBehind: true };
  return { ...feed, records, older: stretch.stopped_at, ...cut };
}

function append(feed: Feed, { records: added, cursor }: LogStretch, lines: number): Feed {
  if (added.length === 0) return { ...feed, cursor };
  const all = [...feed.records, ...added];
  const records = all.slice(-lines);
  const older = all.length > lines ? records[0] : feed.older;
  return { ...feed, records, older, cursor, hasSkipped: false };
}
