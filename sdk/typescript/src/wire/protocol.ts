// The messages of the protocol, as the JSON dialect spells them, and what a dialect must do.

import type { ErrorCode } from "../error.js";
import type { Departure, Fields, User } from "../types.js";

/** How JSON spells bytes, and so a key that no map may have. */
export const BYTES_KEY = "$bytes";

export type Request = Fields & { op: string };

export interface Refusal {
  code: ErrorCode;
  message: string;
}

export interface Seat {
  room: string;
  name: string;
  view: unknown;
  time: number;
}

export interface Reply {
  re: number;
  ok?: unknown;
  error?: Refusal;
}

export type GameEvent =
  | { ev: "patch"; room: string; time: number; patch: Fields }
  | { ev: "message"; room?: string; name: string; data: unknown; from?: string }
  | { ev: "chat"; room?: string; to?: string; from: User; text: string }
  | ({ ev: "joined" } & Seat)
  | ({ ev: "left"; room: string } & Departure);

export type Incoming = Reply | GameEvent | ({ ev: "error" } & Refusal) | ({ ev: "bye" } & Refusal);

export interface Codec {
  subprotocols: string[];
  encode(request: Fields): string | Uint8Array<ArrayBuffer>;
  decode(frame: unknown): Incoming[];
}
