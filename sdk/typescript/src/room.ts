// One's seat in a room: its live view, its events and the requests that go to it.

import { RoomClock } from "./clock.js";
import { InnkeepError } from "./error.js";
import { callSafely, Listeners, type Listener, type Unsubscribe } from "./listeners.js";
import { difference, equal, merge, reaches, snapshot, valueAt } from "./patch.js";
import type { Session } from "./session.js";
import type {
  AnyCommands,
  AnyView,
  ArgsOf,
  At,
  Chat,
  Departure,
  Fields,
  MemberOf,
  Message,
  Patch,
  Path,
  ResultOf,
  View,
} from "./types.js";
import type { Request, Seat } from "./wire/protocol.js";

export interface RoomEvents<V extends AnyView = View, Messages = Fields> {
  change: [view: V, patch: Patch<V>];
  message: [message: Message<Messages>];
  chat: [chat: Chat];
  userJoined: [id: string, user: MemberOf<V>];
  userLeft: [id: string, user: MemberOf<V>];
  /** Always the last event, whatever ended the seat. */
  left: [departure: Departure];
}

export interface VarsChange<V extends AnyView = View> {
  vars?: Patch<MemberOf<V>["vars"]>;
  roomVars?: Patch<V["vars"]>;
}

export interface Room<V extends AnyView = View, Commands = AnyCommands, Messages = Fields> {
  readonly id: string;
  readonly name: string;
  /** Changed in place as patches arrive. Do not write to it. */
  readonly view: V;
  /** One's own entry in `view.users`. */
  readonly me: MemberOf<V> & Required<Pick<MemberOf<V>, "secret">>;
  /** The room's clock in seconds. It runs on between patches, and backwards only after a resume. */
  readonly time: number;

  /** Runs `cmd_NAME` in the room's script. When this resolves, the view shows what it did. */
  call<Name extends keyof Commands & string>(
    cmd: Name,
    ...args: ArgsOf<Commands[Name]>
  ): Promise<ResultOf<Commands[Name]>>;
  /** As `call`, with no reply. A failure is the client's `error` event. Does nothing once one has left. */
  send<Name extends keyof Commands & string>(cmd: Name, ...args: ArgsOf<Commands[Name]>): void;
  /** Merges patches into one's own vars and the room's. Needs `client_vars`. */
  set(change: VarsChange<V>): Promise<void>;
  /** Sends a message to the other members. Needs `client_vars`. */
  relay<Name extends keyof Messages & string>(name: Name, data?: Messages[Name]): Promise<void>;
  chat(text: string): Promise<void>;
  /** Does nothing if one has left already. */
  leave(): Promise<void>;

  on<Name extends keyof RoomEvents>(
    event: Name,
    listener: Listener<RoomEvents<V, Messages>[Name]>,
  ): Unsubscribe;
  /** Listens for the messages of one name. */
  onMessage<Name extends keyof Messages & string>(
    name: Name,
    listener: Listener<[data: Messages[Name], from: string | undefined]>,
  ): Unsubscribe;
  /** Listens for changes at or below a path in the view, such as `"vars.round"` or `["users", id, "vars"]`. */
  watch<const P extends Path>(path: P, listener: Listener<[value: At<V, P>, old: At<V, P>]>): Unsubscribe;
}

interface Watcher {
  path: string[];
  listener: Listener<[value: unknown, old: unknown]>;
}

/** A room as the client drives it. It knows no game's types: `Client` casts it to the game's `Room`. */
export class SeatedRoom {
  readonly id: string;
  readonly name: string;
  readonly view: View;
  readonly me: unknown;
  readonly clock: RoomClock;

  readonly #session: Session;
  readonly #listeners = new Listeners<RoomEvents>();
  readonly #watchers = new Set<Watcher>();
  readonly #onLeft: () => void;
  #departure: Departure | undefined;

  constructor(session: Session, seat: Seat, userId: string, onLeft: () => void) {
    this.id = seat.room;
    this.name = seat.name;
    this.view = seat.view as View;
    this.me = this.view.users[userId];
    this.#session = session;
    this.#onLeft = onLeft;
    this.clock = new RoomClock(seat.time);
  }

  get time(): number {
    return this.clock.now();
  }

  call(cmd: string, args?: unknown): Promise<unknown> {
    return this.#request({ op: "call", cmd, args });
  }

  send(cmd: string, args?: unknown): void {
    if (!this.#departure) this.#session.notify({ op: "call", room: this.id, cmd, args });
  }

  async set({ vars, roomVars }: VarsChange): Promise<void> {
    await this.#request({ op: "set", vars, room_vars: roomVars });
  }

  async relay(name: string, data?: unknown): Promise<void> {
    await this.#request({ op: "relay", name, data });
  }

  async chat(text: string): Promise<void> {
    await this.#request({ op: "chat", text });
  }

  async leave(): Promise<void> {
    if (this.#departure) return;
    try {
      await this.#session.request({ op: "leave", room: this.id }, () => this.depart({ reason: "left" }));
    } catch (error) {
      // Something else may have ended the seat meanwhile, which serves as well.
      if (!this.#hasLeft()) throw error;
    }
  }

  on<Name extends keyof RoomEvents>(event: Name, listener: Listener<RoomEvents[Name]>): Unsubscribe {
    return this.#listeners.add(event, listener);
  }

  onMessage(name: string, listener: Listener<[unknown, string | undefined]>): Unsubscribe {
    return this.on("message", (message) => message.name === name && listener(message.data, message.from));
  }

  watch(path: Path, listener: Watcher["listener"]): Unsubscribe {
    const watcher = { path: typeof path === "string" ? splitPath(path) : path.map(String), listener };
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** Takes a whole new view as one patch, so that references and watchers carry on. */
  reseat({ time, view }: Seat): void {
    this.clock.set(time);
    const patch = difference({ ...this.view }, view as Fields);
    if (Object.keys(patch).length > 0) this.applyPatch(time, patch);
  }

  /** Listeners run only once the whole patch is in the view. */
  applyPatch(time: number, patch: Patch<View>): void {
    this.clock.follow(time);
    const users = Object.keys(patch.users ?? {}).map((id) => ({ id, old: this.view.users[id] }));
    const watched = [...this.#watchers]
      .filter((watcher) => reaches(patch, watcher.path))
      .map((watcher) => ({ watcher, old: snapshot(valueAt(this.view, watcher.path)) }));

    merge(this.view, patch);

    for (const { id, old } of users) {
      const user = this.view.users[id];
      if (user && !old) this.#listeners.emit("userJoined", id, user);
      if (old && !user) this.#listeners.emit("userLeft", id, old);
    }
    for (const { watcher, old } of watched) {
      const value = valueAt(this.view, watcher.path);
      if (this.#watchers.has(watcher) && !equal(value, old)) callSafely(watcher.listener, value, old);
    }
    this.#listeners.emit("change", this.view, patch);
  }

  deliverMessage(message: Message): void {
    this.#listeners.emit("message", message);
  }

  deliverChat(chat: Chat): void {
    this.#listeners.emit("chat", chat);
  }

  depart(departure: Departure): void {
    if (this.#departure) return;
    this.#departure = departure;
    this.#onLeft();
    this.#listeners.emit("left", departure);
  }

  #hasLeft(): boolean {
    return this.#departure !== undefined;
  }

  #request(request: Request): Promise<unknown> {
    // The same id may stand for a later seat in this room, which this object does not speak for.
    if (this.#departure && !this.#session.ended) {
      return Promise.reject(new InnkeepError("denied", "you are no longer in this room"));
    }
    return this.#session.request({ ...request, room: this.id }, (ok) => ok);
  }
}

/** Ids hold a dot, so the key after `users` or `entities` takes two parts. */
function splitPath(dotted: string): string[] {
  const [, map, id, rest] = /^(users|entities)\.([a-z]\.\d+)(?:\.(.*))?$/.exec(dotted) ?? [];
  return map && id ? [map, id, ...(rest?.split(".") ?? [])] : dotted.split(".");
}
