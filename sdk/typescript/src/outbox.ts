// The requests that the server is not known to have taken, in order, so that each is taken exactly once.

import { InnkeepError } from "./error.js";
import type { Cancel, LocalClock } from "./local-clock.js";
import type { Frame } from "./wire/protocol.js";

const MAX_REQUESTS = 10_000;
const MAX_BYTES = 8 * 1024 * 1024;
/** The part of the zone's rate at which a backlog goes out. The rest is left for pings. */
const BACKLOG_SHARE = 0.8;
const BACKLOG_STEP_MS = 50;

export interface Outgoing {
  readonly frame: Frame;
  readonly bytes: number;
  /** An input or a probe, which is worth nothing on a later link. */
  readonly isPerishable?: boolean;
  /** For a probe, which is a ping of the SDK's own: when it went out. */
  readonly probedAt?: number;
  /** Whether the server may have taken it. */
  isSent: boolean;
}

export class Outbox {
  readonly #clock: LocalClock;
  /** The server's last word on how many requests it has taken. `#sent` begins with the next. */
  #taken = 0;
  #sent: Outgoing[] = [];
  /** What waits for a link, or for its turn on a new one. */
  #backlog: Outgoing[] = [];
  #bytes = 0;
  #transmit: ((frame: Frame) => void) | undefined;
  /** How much of a backlog may go out at once. Like the server's, it carries over from link to link. */
  #allowance = Infinity;
  #allowedAt = 0;
  #stopPacing: Cancel | undefined;

  constructor(clock: LocalClock) {
    this.#clock = clock;
  }

  get isOpen(): boolean {
    return this.#transmit !== undefined;
  }

  /** Whether the server's count would let any request of the game's be forgotten. */
  get isUnconfirmed(): boolean {
    return this.#sent.some((request) => request.probedAt === undefined);
  }

  get isFilling(): boolean {
    return this.#sent.length > MAX_REQUESTS / 8 || this.#bytes > MAX_BYTES / 8;
  }

  add(request: Outgoing): void {
    if (this.#sent.length + this.#backlog.length >= MAX_REQUESTS || this.#bytes >= MAX_BYTES) {
      const limit = this.#bytes >= MAX_BYTES ? `${MAX_BYTES} bytes of` : MAX_REQUESTS;
      throw new InnkeepError("queue_full", `${limit} requests are waiting for the server already`);
    }
    this.#bytes += request.bytes;
    if (this.#transmit && this.#backlog.length === 0) this.#send(request);
    else this.#backlog.push(request);
  }

  /** Goes ahead of any backlog. The server counts it like any other request. */
  probe(frame: Frame): void {
    if (!this.#transmit) return;
    this.#send({ frame, bytes: 0, isPerishable: true, probedAt: this.#clock.now(), isSent: false });
  }

  /** When the probe went out that brings the server's count to `taken`. */
  probedAt(taken: number): number | undefined {
    return this.#sent[taken - this.#taken - 1]?.probedAt;
  }

  /** Forgets what the server has taken. Returns false for a count that cannot be of these requests. */
  confirm(taken: number): boolean {
    const more = taken - this.#taken;
    if (!(more >= 0 && more <= this.#sent.length)) return false;
    for (const { bytes } of this.#sent.splice(0, more)) this.#bytes -= bytes;
    this.#taken = taken;
    return true;
  }

  /** After a resume has been confirmed: the rest never arrived, and so goes out again. */
  requeue(): void {
    const lost = this.#withoutPerishables(this.#sent);
    for (const request of lost) request.isSent = false;
    this.#backlog = [...lost, ...this.#backlog];
    this.#sent = [];
  }

  /** After a fresh resume: nobody knows what became of the sent requests, so they are never sent again. */
  restart(): void {
    this.confirm(this.#taken + this.#sent.length);
    this.#taken = 0;
  }

  /** Starts sending. A backlog keeps to the zone's rate, past which the server would refuse it. */
  open(transmit: (frame: Frame) => void, messagesPerSecond: number): void {
    this.#transmit = transmit;
    const rate = messagesPerSecond * BACKLOG_SHARE;
    const step = () => {
      const now = this.#clock.now();
      const earned = ((now - this.#allowedAt) / 1000) * rate;
      this.#allowance = Math.min(this.#allowance + earned, Math.max(rate, 1));
      this.#allowedAt = now;
      const batch = this.#backlog.splice(0, Math.floor(this.#allowance));
      this.#allowance -= batch.length;
      for (const request of batch) this.#send(request);
      if (this.#backlog.length > 0) this.#stopPacing = this.#clock.after(BACKLOG_STEP_MS, step);
    };
    step();
  }

  /** Holds everything back until the next `open`. */
  close(): void {
    this.#transmit = undefined;
    this.#stopPacing?.();
    this.#backlog = this.#withoutPerishables(this.#backlog);
  }

  #withoutPerishables(requests: Outgoing[]): Outgoing[] {
    for (const { bytes, isPerishable } of requests) if (isPerishable) this.#bytes -= bytes;
    return requests.filter((request) => !request.isPerishable);
  }

  #send(request: Outgoing): void {
    request.isSent = true;
    this.#sent.push(request);
    this.#transmit?.(request.frame);
  }
}
