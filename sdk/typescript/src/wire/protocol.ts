// The messages of the protocol, as the JSON dialect spells them, and what a dialect must do.

import type { Standing } from "../community/account.js";
import type { CommunityEvent } from "../community/community.js";
import type { ErrorCode } from "../error.js";
import type { Departure, Fields, Limits, PastChat, Rules, User } from "../types.js";
import type { CompactPatch } from "./compact.js";

/** How JSON spells bytes, and so a key that no map may have. */
export const BYTES_KEY = "$bytes";

export type Request = Fields & { op: string };

export type Bytes = Uint8Array<ArrayBuffer>;

export type Frame = string | Bytes;

export interface Refusal {
  code: ErrorCode;
  message: string;
}

/** The reply to a `login`, a `register` or a fresh `resume`. */
export interface Login extends Standing {
  user: User;
  limits: Limits;
  resume: string;
  /** For later logins. It comes with a `register` or a password. */
  token?: string;
  /** After a fresh resume, the rooms that are about to send `joined` or `left`. */
  rooms?: string[];
  /** Names this start of the counts. After a `login` it is 0. */
  stream?: number;
}

export interface Seat {
  room: string;
  name: string;
  view: unknown;
  time: number;
  rules?: Rules;
  history?: PastChat[];
}

export interface Reply {
  re: number;
  ok?: unknown;
  error?: Refusal;
}

/** What a datagram says of a room's entities. */
export interface Moves {
  ev: "moves";
  room: string;
  time: number;
  entities: Record<string, Fields>;
}

export type GameEvent =
  | Moves
  | { ev: "patch"; room: string; time: number; patch: Fields; ack?: number }
  | { ev: "rules"; room: string; rules: Rules }
  | { ev: "message"; room?: string; name: string; data: unknown; from?: string }
  | { ev: "chat"; room?: string; to?: string; from: User; text: string; at?: number }
  | ({ ev: "joined" } & Seat)
  | ({ ev: "left"; room: string } & Departure)
  | CommunityEvent;

/** What a resume counts, if it came on the stream. */
export type Counted = Reply | GameEvent | ({ ev: "error" } & Refusal) | { ev: "unknown" };

export type Incoming = Counted | CompactPatch | ({ ev: "bye" } & Refusal);

export interface Codec {
  subprotocols: string[];
  /** With the `subprotocol` of an open link, the frame may be one that only such a link can carry. */
  encode(request: Fields, subprotocol?: string): Frame;
  decode(frame: unknown): Incoming[];
}
