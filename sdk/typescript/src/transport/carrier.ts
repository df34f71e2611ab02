// What every transport is to a link: one connection that carries whole frames.

import type { Cancel, LocalClock } from "../local-clock.js";
import type { Transport } from "../types.js";
import type { Bytes, Frame } from "../wire/protocol.js";

/** Only WebTransport keeps the two apart. On any other transport, `media` is the main stream too. */
export type Lane = "main" | "media";

export interface Datagrams {
  readonly maxBytes: number;
  send(datagram: Bytes): void;
}

export interface Carrier {
  readonly transport: Transport;
  /** The one that the server chose. */
  readonly subprotocol: string | undefined;
  readonly datagrams?: Datagrams | undefined;
  send(frame: Frame, lane: Lane): void;
  /** Sends what it has been given, and tells the server that this is on purpose. */
  close(): void;
  /** Closes without waiting for a server that may never answer. */
  abandon(): void;
}

/** Nothing is called from within a carrier's constructor. */
export interface CarrierOwner {
  onOpen(carrier: Carrier): void;
  onFrame(frame: Frame, lane: Lane): void;
  onDatagram(datagram: Bytes): void;
  onLost(why: string, cause?: unknown): void;
}

export interface Dialer {
  /** Starts a connection. The result gives it up, and does nothing once it has opened. */
  dial(owner: CarrierOwner): Cancel;
  /** One that had opened has broken or gone silent. */
  noteLoss(transport: Transport, livedMs: number): void;
}

export interface Destination {
  /** That of the WebSocket. The others are beside it. */
  url: string;
  subprotocols: string[];
  clock: LocalClock;
}

/** Words for an error of `fetch` or a socket. Browsers keep most of the cause to themselves. */
export function failure(cause: unknown): string {
  const error = cause instanceof Error && cause.cause instanceof Error ? cause.cause : cause;
  return `the connection failed${error instanceof Error && error.message ? ` (${error.message})` : ""}`;
}
