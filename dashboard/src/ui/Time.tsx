// How long ago something was, kept up to date.

import { useSyncExternalStore } from "react";
import { dateTime, duration } from "./format";

const STEP_MS = 10_000;

function subscribe(listener: () => void): () => void {
  const timer = setInterval(listener, STEP_MS);
  return () => clearInterval(timer);
}

/** `time` is RFC 3339, or milliseconds since 1970. */
export function Ago({ time }: { time: string | number }) {
  const then = new Date(time);
  const text = useSyncExternalStore(subscribe, () => {
    const ms = Date.now() - then.getTime();
    return ms < 60_000 ? "just now" : `${duration(ms)} ago`;
  });
  return (
    <time dateTime={then.toISOString()} title={dateTime(time)}>
      {text}
    </time>
  );
}
