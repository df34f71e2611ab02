// Fills a feed from the server, at whichever end its reader is.

import { useEffect, useEffectEvent, useState } from "react";
import { api, call, hasCode } from "../api/client";
import { POLL_MS } from "../api/queries";
import type { LogStretch } from "../api/schema";
import { useLead } from "../nodes/useCluster";
import { type Feed, start, withNewer, withNewest, withOlder } from "./feed";
import type { LogFilter } from "./filter";

/** Each may cost the server 200 ms, so a fruitless search asks before it goes on. */
const MAX_SEARCHES_IN_A_ROW = 25;

interface Wants {
  /** How many lines come at a time, and are kept while following. */
  lines: number;
  /** Start at this `seq` rather than at the newest line. */
  around?: number;
  /** Keep to the newest lines. */
  follows: (feed: Feed) => boolean;
  older?: boolean;
  newer?: boolean;
}

type Step = (signal: AbortSignal) => Promise<void>;

/** A feed is of one filter and of one lead, since each node numbers the lines of its log by itself. */
export function useFeedKey(filter: LogFilter): string {
  return JSON.stringify([filter, useLead()?.id]);
}

/** Give the component a `key` from `useFeedKey`. */
export function useFeed(filter: LogFilter, { lines, around, follows, older, newer }: Wants) {
  const [feed, setFeed] = useState<Feed>();
  const [error, setError] = useState<Error>();
  const [searches, setSearches] = useState(0);
  const isFollowing = feed !== undefined && follows(feed);
  const isSearching = older === true && feed?.older !== undefined && searches < MAX_SEARCHES_IN_A_ROW;

  function read(range: { after?: number; before?: number; oldest_first?: boolean }, signal: AbortSignal) {
    const query = { ...filter, ...range, limit: lines };
    return call<LogStretch>(api.GET("/api/logs", { params: { query }, signal }));
  }

  /** An answer counts only if the feed still ends where it did when it was asked. */
  const extend = (fits: (now: Feed) => boolean, change: (now: Feed) => Feed) =>
    setFeed((now) => (now && fits(now) ? change(now) : now));

  useStep(!feed && "first", setError, async (signal) => {
    const first = start(await read({ before: around && around + 1 }, signal));
    const rest = around && (await read({ after: first.cursor, oldest_first: true }, signal));
    setFeed(rest ? withNewer(first, rest) : first);
  });

  useStep(isSearching && feed.older?.seq, setError, async (signal) => {
    const before = feed?.older?.seq;
    const stretch = await read({ before }, signal);
    setSearches(stretch.records.length < lines ? searches + 1 : 0);
    extend(
      (now) => now.older?.seq === before,
      (now) => withOlder(now, stretch),
    );
  });

  const wantsNewer = newer === true && feed?.isBehind === true;
  useStep(isFollowing ? "newest" : wantsNewer && feed.cursor, setError, async (signal) => {
    const after = feed?.cursor;
    const stretch = await read({ after, oldest_first: !isFollowing }, signal);
    extend(
      (now) => now.cursor === after,
      (now) => (isFollowing ? withNewest(now, stretch, lines) : withNewer(now, stretch)),
    );
  });

  return {
    feed,
    error,
    isFollowing,
    isSearching,
    searchOn: () => setSearches(0),
    /** Forgets the lines in between. */
    leap: () => setFeed((now) => now && { ...now, isBehind: false }),
  };
}

/** Runs `step` at once for each new `key`, and then once a second for as long as that stays. */
function useStep(key: string | number | false | undefined, report: (error?: Error) => void, step: Step) {
  const run = useEffectEvent(async (signal: AbortSignal) => {
    try {
      await step(signal);
      report(undefined);
    } catch (error) {
      if (!signal.aborted) report(error as Error);
      return !hasCode(error, "bad_request");
    }
    return true;
  });
  useEffect(() => {
    if (key === false || key === undefined) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    const turn = async (isFirst = false) => {
      const goesOn = (document.hidden && !isFirst) || (await run(stop.signal));
      if (goesOn && !stop.signal.aborted) timer = setTimeout(() => void turn(), POLL_MS);
    };
    void turn(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key]);
}
