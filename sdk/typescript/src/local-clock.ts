// The SDK's one source of time, which a test may replace.

export type Cancel = () => void;

export interface LocalClock {
  /** Milliseconds since any fixed moment. Never goes backwards. */
  now(): number;
  /** Calls `run` once, about `ms` from now. */
  after(ms: number, run: () => void): Cancel;
}

export const systemClock: LocalClock = {
  now: () => performance.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
};
