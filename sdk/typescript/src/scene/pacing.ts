// When the next input is due: once a tick, and a little more rarely while inputs queue up at the server.

/** The server makes up for this many seconds of late inputs at once. More would stay in its queue. */
const BANK_SECONDS = 0.25;
/** A longer time between frames is a pause, such as a hidden tab, and counts as one tick. */
const PAUSE_SECONDS = 1;
const MAX_UNANSWERED = 256;
/** With too many unanswered, one still goes out this often, in case the server refused them all. */
const TRICKLE_SECONDS = 1;
/** The quickest answer of this long shows how much of the wait is a standing queue, and not jitter. */
const WATCH_SECONDS = 0.5;
/** An input waits up to a tick for its turn in any case. */
const FAIR_WAIT_TICKS = 1.5;
/** The share of time that is given up while a queue drains. */
const SLOWDOWN = 0.2;

/** In seconds. */
export interface Timing {
  now: number;
  tick: number;
  roundTrip: number;
}

export class Pacing {
  /** How far the time since the last input has got towards a tick. At 1 the next is due. */
  phase = 1;
  #unanswered: { seq: number; sentAt: number }[] = [];
  /** Seconds that are still to be given up. */
  #debt = 0;
  /** Inputs from before this tell of a queue that has been dealt with. */
  #watchFrom = -Infinity;
  #watch: { since: number; quickest: number } | undefined;

  /** Moves on by a frame, and calls `send` for each input that is due. It returns that input's number. */
  advance(elapsed: number, timing: Timing, send: () => number | undefined): void {
    const usable = elapsed > PAUSE_SECONDS ? timing.tick : Math.min(elapsed, BANK_SECONDS);
    const repaid = Math.min(this.#debt, usable * SLOWDOWN);
    this.#debt -= repaid;
    if (repaid > 0) this.#watchFrom = timing.now;
    this.phase += (usable - repaid) / timing.tick;

    while (this.phase >= 1 && this.#hasRoom(timing)) {
      this.phase -= 1;
      const seq = send();
      if (seq !== undefined) this.#unanswered.push({ seq, sentAt: timing.now });
    }
    this.phase = Math.min(this.phase, 1);
    if (this.#unanswered.length > MAX_UNANSWERED) this.#unanswered.shift();
  }

  acknowledge(ack: number, { now, tick, roundTrip }: Timing): void {
    const input = this.#unanswered.find(({ seq }) => seq === ack);
    this.#unanswered = this.#unanswered.filter(({ seq }) => seq > ack);
    if (!input || input.sentAt <= this.#watchFrom || this.#debt > 0) return;

    const watch = (this.#watch ??= { since: now, quickest: Infinity });
    watch.quickest = Math.min(watch.quickest, now - input.sentAt);
    if (now - watch.since < WATCH_SECONDS) return;
    const wait = watch.quickest - roundTrip;
    if (wait > tick * FAIR_WAIT_TICKS) this.#debt = wait - tick;
    this.#watch = undefined;
  }

  /** On a new link, the inputs of the old one may never be answered. */
  restart(): void {
    this.#unanswered = [];
    this.#debt = 0;
    this.#watch = undefined;
  }

  #hasRoom({ now, tick, roundTrip }: Timing): boolean {
    const most = Math.min(Math.ceil((roundTrip + BANK_SECONDS) / tick) + 2, MAX_UNANSWERED);
    return this.#unanswered.length < most || now - (this.#unanswered.at(-1)?.sentAt ?? 0) >= TRICKLE_SECONDS;
  }
}
