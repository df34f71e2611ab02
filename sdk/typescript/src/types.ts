// The shapes of a game's data, and the type parameters by which a game describes its own.

import type { RoomExpression, UserExpression } from "./community/expression.js";

export type Dialect = "binary" | "json";

export type Transport = "webtransport" | "ws" | "http";

export type ClientState = "connected" | "reconnecting" | "closed";

/** A map whose keys the game has not described. */
export type Fields = Record<string, unknown>;

export interface User {
  id: string;
  name: string;
}

export type Role = "guest" | "player" | "moderator" | "admin";

/** What the zone allows one connection. */
export interface Limits {
  messages_per_second: number;
  message_bytes: number;
}

/** A user's entry in a view. */
export interface Member<Vars = Fields, Secret = Fields, Profile = Fields> {
  name: string;
  vars: Vars;
  profile: Profile;
  /** Only in one's own entry. */
  secret?: Secret;
  /** A guest has none. */
  role?: Exclude<Role, "guest">;
  spectator?: true;
}

export type Entity<Own = Fields> = Own & { kind: string; owner?: string };

/** All that one member may see of a room. */
export interface View<Vars = Fields, M = Member, E = Entity> {
  vars: Vars;
  users: Record<string, M>;
  entities: Record<string, E>;
  room?: RoomInfo;
  /** While anyone publishes: each publisher's `info`, by stream and user id. */
  streams?: Record<string, Record<string, Fields>>;
}

/** What members know of a room that is owned, or has a join code or a title. */
export interface RoomInfo {
  title?: string;
  /** The owner's id. */
  owner?: string;
  /** For `joinCode`. */
  code?: string;
  hidden?: true;
  locked?: true;
  has_password?: true;
  max_users: number;
}

/** What every game's view is an instance of. */
export type AnyView = View<unknown, Member<unknown, unknown, unknown>, unknown>;

export type MemberOf<V extends AnyView> = V["users"][string];

export type EntityOf<V extends AnyView> = V["entities"][string];

/** What a room tells its clients of how it sends entities. */
export interface Rules {
  /** The seconds between ticks, if it ticks. */
  tick?: number;
  view_radius?: number;
  /** Present if updates of entities may wait for a byte budget. */
  budget?: true;
  /** Present if inputs and moves go by datagram, where the transport has those. */
  datagrams?: true;
  kinds: Record<string, KindRules>;
}

export interface KindRules {
  /** For each field that is rounded, the unit. */
  precision?: Record<string, number>;
  /** If the kind is dead-reckoned, the field that holds the velocity along each axis. */
  velocity?: Record<string, string>;
}

/** A merge patch: a key that is left out is unchanged, and null deletes one. */
export type Patch<T> = T extends readonly unknown[] | Uint8Array
  ? T
  : T extends object
    ? { [K in keyof T]?: Patch<T[K]> | null }
    : T;

/** A game describes its commands as functions: `{ guess(args: { number: number }): boolean }`. */
export type AnyCommands = Record<string, (args?: unknown) => unknown>;
export type ArgsOf<Command> = Command extends (...args: infer Args) => unknown ? Args : never;
export type ResultOf<Command> = Command extends (...args: never) => infer Result ? Result : never;

/** A game describes its messages as a map from name to data: `{ tagged: { by: string } }`. */
export type Message<Messages = Fields> = {
  [Name in keyof Messages & string]: {
    name: Name;
    data: Messages[Name];
    /** The id of the user who relayed it. A script's messages have none. */
    from?: string;
  };
}[keyof Messages & string];

export interface Chat {
  from: User;
  text: string;
}

export interface PastChat extends Chat {
  /** In seconds since 1970, as all dates are. */
  at: number;
}

export interface PrivateChat extends Chat {
  /** The receiver's id. */
  to: string;
  /** When it was sent, if it was kept while the receiver was offline. */
  at?: number;
}

/** Why one is no longer in a room. */
export interface Departure {
  /** `timeout`: one was away for too long. `lost`: after a fresh resume the seat was gone, cause unknown. */
  reason: "left" | "moved" | "kicked" | "closed" | "timeout" | "idle" | "lost" | "disconnected";
  /** The reason that was given for a kick. */
  message?: string;
}

export interface RoomFilter {
  group?: string;
  type?: string;
  where?: RoomExpression;
  /** The id of the last room on the page before. */
  after?: string;
  limit?: number;
}

export interface RoomListing extends Omit<RoomInfo, "code"> {
  id: string;
  name: string;
  /** A room that is always there has none. */
  type?: string;
  group?: string;
  /** Players, without the spectators. */
  users: number;
  spectators?: number;
  max_spectators?: number;
  /** Those that the zone lists as `public_vars`. */
  vars?: Fields;
}

export interface UserFilter {
  where?: UserExpression;
  /** The id of the last user on the page before. */
  after?: string;
  limit?: number;
}

export interface UserListing extends User {
  role: Role;
  profile: Fields;
  /** The ids of their rooms, but for hidden ones. */
  rooms: string[];
}

/** Keys and list indexes, or the same joined by dots. */
export type Path = string | readonly (string | number)[];

/** The type at a path into `T`; `unknown` where that cannot be told. */
export type At<T, P extends Path> = P extends readonly [infer Key, ...infer Rest extends (string | number)[]]
  ? At<Child<T, Key>, Rest>
  : P extends readonly []
    ? T
    : P extends `${infer Key}.${infer Rest}`
      ? At<Child<T, Key>, Rest>
      : Child<T, P>;

type Child<T, Key> = T extends undefined
  ? undefined
  : Key extends keyof T
    ? T[Key] | (string extends keyof T ? undefined : T extends unknown[] ? undefined : never)
    : unknown;
