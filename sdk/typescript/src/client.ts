// A login to a zone: connects, joins rooms, and routes each event to its room.

import { InnkeepError } from "./error.js";
import { Link, socketUrl } from "./link.js";
import { Listeners, type Listener, type Unsubscribe } from "./listeners.js";
import { SeatedRoom, type Room } from "./room.js";
import { Session } from "./session.js";
import type {
  AnyCommands,
  AnyView,
  ArgsOf,
  Dialect,
  Fields,
  Limits,
  Message,
  PrivateChat,
  ResultOf,
  RoomFilter,
  RoomListing,
  User,
  View,
} from "./types.js";
import { binary } from "./wire/binary.js";
import { json } from "./wire/json.js";
import type { GameEvent, Request, Seat } from "./wire/protocol.js";

const DEFAULT_TIMEOUT_SECONDS = 8;
/** Any less, and a quiet link would be given up before its probe could be answered. */
const MIN_TIMEOUT_SECONDS = 3;

export interface ConnectOptions {
  /** An http, https, ws or wss address. In a web page it defaults to the page's own server. */
  url?: string | URL;
  zone: string;
  /** Without one, the server picks a guest's name. */
  name?: string;
  /** For the zone script's `on_login`. */
  data?: unknown;
  /** `"json"` is larger, and readable in a browser's network panel. The default is `"binary"`. */
  dialect?: Dialect;
  /** How long the server may be silent before the link counts as lost. The default is 8, the least 3. */
  timeoutSeconds?: number;
}

export interface JoinOptions {
  /** For the script's `on_join`, and `on_create` if this makes a room. */
  options?: unknown;
}

export interface JoinTypeOptions extends JoinOptions {
  /** Makes a new room even if another has a free seat. */
  create?: boolean;
}

export interface ClientEvents<Messages = Fields> {
  /** A script has moved this user into a room. */
  joined: [room: Room];
  /** From the zone's script. A room's messages go to that room. */
  message: [message: Message<Messages>];
  /** Private chat, to or from this user. */
  chat: [chat: PrivateChat];
  /** A `send` or a move has failed. Without a listener the error goes to the console. */
  error: [error: InnkeepError];
  /** Always the last event. It has no error after `close()`. */
  close: [error?: InnkeepError];
}

interface Login {
  user: User;
  limits: Limits;
}

/** Connects and logs in. The type parameters describe the zone script's commands and messages. */
export async function connect<Commands = AnyCommands, Messages = Fields>(
  options: ConnectOptions,
): Promise<Client<Commands, Messages>> {
  const { url, zone, name, data, dialect, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = options;
  if (!(timeoutSeconds >= MIN_TIMEOUT_SECONDS)) {
    throw new InnkeepError("bad_request", `\`timeoutSeconds\` must be at least ${MIN_TIMEOUT_SECONDS}`);
  }
  const codec = dialect === "json" ? json : binary;
  const session = await Link.open(
    socketUrl(url),
    codec.subprotocols,
    timeoutSeconds,
    (link) => new Session(link, codec),
  );
  try {
    return await session.request({ op: "login", zone, name, data }, (ok) => {
      session.pauseForCaller();
      return new Client<Commands, Messages>(session, ok as Login);
    });
  } catch (error) {
    session.end();
    // A login does not outlive its connection, so what matters is why that ended.
    const isLost = error instanceof InnkeepError && error.code === "outcome_unknown";
    throw isLost ? error.cause : error;
  }
}

export class Client<Commands = AnyCommands, Messages = Fields> {
  readonly user: User;
  readonly limits: Limits;

  readonly #session: Session;
  readonly #rooms = new Map<string, SeatedRoom>();
  readonly #listeners = new Listeners<ClientEvents<Messages>>();
  #closing: Promise<void> | undefined;

  constructor(session: Session, { user, limits }: Login) {
    this.user = user;
    this.limits = limits;
    this.#session = session;
    session.maxMessageBytes = limits.message_bytes;
    session.owner = {
      onEvent: (event) => this.#route(event),
      onError: (error) => this.#report(error),
      onEnd: (error) => this.#end(this.#closing ? undefined : error),
    };
  }

  /** Joins a room by its name or id. */
  join<V extends AnyView = View, C = AnyCommands, M = Fields>(
    room: string,
    { options }: JoinOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({ op: "join", room, options });
  }

  /** Joins a room of this type that has a free seat, or else a new one. */
  joinType<V extends AnyView = View, C = AnyCommands, M = Fields>(
    type: string,
    { options, create }: JoinTypeOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({ op: "join", type, options, create });
  }

  listRooms(filter: RoomFilter = {}): Promise<RoomListing[]> {
    return this.#session.request({ ...filter, op: "rooms" }, (ok) => ok as RoomListing[]);
  }

  /** Runs `cmd_NAME` in the zone's script. */
  call<Name extends keyof Commands & string>(
    cmd: Name,
    ...args: ArgsOf<Commands[Name]>
  ): Promise<ResultOf<Commands[Name]>> {
    return this.#session.request({ op: "call", cmd, args: args[0] }, (ok) => ok as ResultOf<Commands[Name]>);
  }

  /** Sends private chat to a user of this zone. */
  chat(userId: string, text: string): Promise<void> {
    return this.#session.request({ op: "chat", to: userId, text }, () => undefined);
  }

  /** Measures the round trip to the server, in milliseconds. */
  ping(): Promise<number> {
    const start = performance.now();
    return this.#session.request({ op: "ping" }, () => performance.now() - start);
  }

  /** Logs out, and then closes the connection. Never rejects. */
  close(): Promise<void> {
    const end = () => this.#session.end();
    return (this.#closing ??= this.#session.request({ op: "logout" }, end).catch(end));
  }

  on<Name extends keyof ClientEvents>(
    event: Name,
    listener: Listener<ClientEvents<Messages>[Name]>,
  ): Unsubscribe {
    return this.#listeners.add(event, listener);
  }

  #join<R>(request: Request): Promise<R> {
    return this.#session.request(request, (ok) => {
      this.#session.pauseForCaller();
      return this.#seat(ok as Seat) as R;
    });
  }

  #seat(seat: Seat): unknown {
    const room = new SeatedRoom(this.#session, seat, this.user.id, () => this.#rooms.delete(seat.room));
    this.#rooms.set(seat.room, room);
    return room;
  }

  #route(event: GameEvent): void {
    const room = event.room === undefined ? undefined : this.#rooms.get(event.room);
    switch (event.ev) {
      case "patch":
        room?.applyPatch(event.time, event.patch);
        break;
      case "message": {
        const message = { name: event.name, data: event.data, from: event.from };
        if (event.room === undefined) this.#listeners.emit("message", message as Message<Messages>);
        else room?.deliverMessage(message);
        break;
      }
      case "chat": {
        const { from, to, text } = event;
        if (to === undefined) room?.deliverChat({ from, text });
        else this.#listeners.emit("chat", { from, to, text });
        break;
      }
      case "joined":
        this.#listeners.emit("joined", this.#seat(event) as Room);
        break;
      case "left":
        room?.depart({ reason: event.reason, message: event.message });
        break;
    }
  }

  #report(error: InnkeepError): void {
    if (this.#listeners.has("error")) this.#listeners.emit("error", error);
    else console.error(`An Innkeep request failed with ${error.code}: ${error.message}`);
  }

  #end(error: InnkeepError | undefined): void {
    for (const room of this.#rooms.values()) room.depart({ reason: error ? "disconnected" : "left" });
    this.#listeners.emit("close", error);
  }
}
