// A login to a zone: joins rooms, tells how the connection stands, and routes each event to its room.

import { Arrival } from "./arrival.js";
import type { ChannelOptions } from "./channel.js";
import type { InnkeepError } from "./error.js";
import { Listeners, type Listener, type Unsubscribe } from "./listeners.js";
import type { NetworkConditions } from "./network.js";
import type { Room } from "./room.js";
import { SeatedRoom } from "./seat.js";
import { Session } from "./session.js";
import type {
  AnyCommands,
  AnyView,
  ArgsOf,
  ClientState,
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
import type { GameEvent, Login, Request, Seat } from "./wire/protocol.js";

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
  /** `connected` comes before anything that was missed. The others come with their cause, if there is one. */
  state: [state: ClientState, cause?: InnkeepError];
  /** The client has resumed, but some messages are lost for good. Each room's view is about to be renewed. */
  missed: [];
  /** Always the last event. It has no error after `close()`. */
  close: [error?: InnkeepError];
}

export class Client<Commands = AnyCommands, Messages = Fields> {
  readonly #session: Session;
  readonly #rooms = new Map<string, SeatedRoom>();
  readonly #listeners = new Listeners<ClientEvents<Messages>>();
  #login!: Login;
  #state: ClientState = "connected";
  /** Until `open` has handed this client over. */
  #arrival: Arrival | undefined;
  #closing: Promise<void> | undefined;

  /** For `connect`. */
  static open<Commands, Messages>(options: ChannelOptions): Promise<Client<Commands, Messages>> {
    return new Promise((resolve, reject) => {
      const client: Client<Commands, Messages> = new Client(
        options,
        new Arrival(() => resolve(client), reject),
      );
    });
  }

  private constructor(options: ChannelOptions, arrival: Arrival) {
    this.#arrival = arrival;
    this.#session = new Session(options, {
      onLogin: (login) => this.#startAfresh(login),
      onEvent: (event) => this.#receive(event),
      onError: (error) => this.#report(error),
      onDrop: (error) => this.#drop(error),
      onResume: () => this.#resume(),
      onEnd: (error) => this.#end(this.#closing ? undefined : error),
    });
  }

  get user(): User {
    return this.#login.user;
  }

  get limits(): Limits {
    return this.#login.limits;
  }

  /** Lets a later `connect` take this login over. Whoever has it can play as this user. */
  get resumeToken(): string {
    return this.#login.resume;
  }

  get state(): ClientState {
    return this.#state;
  }

  /** The usual round trip to the server, by the SDK's own pings. */
  get roundTripMs(): number {
    return this.#session.roundTripMs;
  }

  /** The rooms that this user is in. Straight after `connect`, those of a login that it took over. */
  get rooms(): Room[] {
    return [...this.#rooms.values()] as unknown as Room[];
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
    const { clock } = this.#session;
    const start = clock.now();
    return this.#session.request({ op: "ping" }, () => clock.now() - start);
  }

  /** For development: makes the network worse, in place of any earlier setting. `{}` turns that off. */
  simulate(conditions: NetworkConditions): void {
    this.#session.simulate(conditions);
  }

  /** Logs out, and then closes the connection. While reconnecting, it only stops that. Never rejects. */
  close(): Promise<void> {
    const end = () => this.#session.end();
    this.#closing ??= this.#session.request({ op: "logout" }, end).catch(end);
    // Not at once: a `state` listener may be calling, and the others have yet to hear the same.
    if (this.#state === "reconnecting") queueMicrotask(end);
    return this.#closing;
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

  #receive(event: GameEvent): void {
    const arrival = this.#arrival;
    if (!arrival) return this.#route(event);
    if (arrival.settles(event)) this.#route(event);
    else arrival.held.push(() => this.#route(event));
    this.#handOverIfComplete(arrival);
  }

  #handOverIfComplete(arrival: Arrival): void {
    if (!arrival.isComplete) return;
    this.#arrival = undefined;
    this.#session.pauseForCaller(arrival.held);
    arrival.resolve();
  }

  #route(event: GameEvent): void {
    const room = event.room === undefined ? undefined : this.#rooms.get(event.room);
    switch (event.ev) {
      case "patch":
        room?.applyPatch(event.time, event.patch, event.ack);
        break;
      case "rules":
        room?.changeRules(event.rules);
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
        if (room) room.reseat(event);
        else this.#listeners.emit("joined", this.#seat(event) as Room);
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

  #drop(error: InnkeepError): void {
    if (this.#closing) return this.#session.end();
    for (const room of this.#rooms.values()) room.drop(error.code === "shutting_down");
    this.#become("reconnecting", error);
  }

  #resume(): void {
    for (const room of this.#rooms.values()) room.resume();
    this.#become("connected");
  }

  #startAfresh(login: Login): void {
    const { rooms = [] } = (this.#login = login);
    this.#become("connected");
    this.#listeners.emit("missed");
    for (const room of this.#rooms.values()) {
      if (!rooms.includes(room.id)) room.depart({ reason: "lost" });
    }
    this.#arrival?.expect(rooms);
    if (this.#arrival) this.#handOverIfComplete(this.#arrival);
  }

  #end(error: InnkeepError | undefined): void {
    this.#arrival?.reject(error);
    this.#become("closed", error);
    for (const room of this.#rooms.values()) room.depart({ reason: error ? "disconnected" : "left" });
    this.#listeners.emit("close", error);
  }

  #become(state: ClientState, cause?: InnkeepError): void {
    this.#state = state;
    this.#listeners.emit("state", state, cause);
  }
}
