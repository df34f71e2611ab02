// A login to a zone: joins rooms, tells how the connection stands, and routes each event to its room.

import { Arrival } from "./arrival.js";
import type { ChannelOptions } from "./channel.js";
import type { Account } from "./community/account.js";
import { Community } from "./community/community.js";
import type { Friends } from "./community/friends.js";
import type { Invitations } from "./community/invitations.js";
import type { Leaderboards } from "./community/leaderboards.js";
import type { Moderation } from "./community/moderation.js";
import type { Party } from "./community/party.js";
import type { Queue } from "./community/queue.js";
import type { RoomList } from "./community/room-lists.js";
import type { InnkeepError } from "./error.js";
import type { CreateRoomOptions, JoinOptions, JoinTypeOptions, QuickJoinOptions } from "./joining.js";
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
  Role,
  RoomFilter,
  RoomListing,
  Transport,
  User,
  UserFilter,
  UserListing,
  View,
} from "./types.js";
import type { GameEvent, Login, Request, Seat } from "./wire/protocol.js";

export interface ClientEvents<Messages = Fields> {
  /** A script or a match has moved this user into a room. */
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
  readonly account: Account;
  readonly friends: Friends;
  readonly invitations: Invitations;
  readonly party: Party;
  readonly queue: Queue;
  readonly leaderboards: Leaderboards;
  readonly moderation: Moderation;

  readonly #session: Session;
  readonly #community: Community;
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
      onMedia: (media) => this.#rooms.get(media.room)?.deliverMedia(media),
      onError: (error) => this.#report(error),
      onDrop: (error) => this.#drop(error),
      onResume: () => this.#resume(),
      onEnd: (error) => this.#end(this.#closing ? undefined : error),
    });
    const token = options.loginRequest.token as string | undefined;
    const community = new Community(this.#session, (request) => this.#join(request), token);
    this.#community = community;
    this.account = community.account;
    this.friends = community.friends;
    this.invitations = community.invitations;
    this.party = community.party;
    this.queue = community.queue;
    this.leaderboards = community.leaderboards;
    this.moderation = community.moderation;
  }

  get user(): User {
    return this.account.user;
  }

  get role(): Role {
    return this.account.role;
  }

  /** Logs in to this account again, as `token`. It comes with a password, or is the one that was given. */
  get token(): string | undefined {
    return this.account.token;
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

  /** The one in use, or last used. A resume may change it. */
  get transport(): Transport {
    return this.#session.transport;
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
    { options, password, spectate }: JoinOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({ op: "join", room, options, password, spectate });
  }

  /** Joins a room of this type that has a free seat, or else a new one. */
  joinType<V extends AnyView = View, C = AnyCommands, M = Fields>(
    type: string,
    { options, create, password, spectate }: JoinTypeOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({ op: "join", type, options, create, password, spectate });
  }

  /** Joins the room that has this `info.code`. */
  joinCode<V extends AnyView = View, C = AnyCommands, M = Fields>(
    code: string,
    { options, password, spectate }: JoinOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({ op: "join", code, options, password, spectate });
  }

  /** Joins the oldest open room that fits. */
  quickJoin<V extends AnyView = View, C = AnyCommands, M = Fields>({
    type,
    group,
    where,
    orCreate,
    spectate,
    options,
  }: QuickJoinOptions = {}): Promise<Room<V, C, M>> {
    return this.#join({ op: "quick_join", type, group, where, or_create: orCreate, spectate, options });
  }

  /** Makes a room of an `ownable` type, which this user is in and owns. */
  createRoom<V extends AnyView = View, C = AnyCommands, M = Fields>(
    type: string,
    { title, password, hidden, maxUsers, vars, options }: CreateRoomOptions = {},
  ): Promise<Room<V, C, M>> {
    return this.#join({
      op: "create_room",
      type,
      title,
      password,
      hidden,
      max_users: maxUsers,
      vars,
      options,
    });
  }

  listRooms(filter: RoomFilter = {}): Promise<RoomListing[]> {
    return this.#session.ask({ ...filter, op: "rooms" });
  }

  /** The rooms of a group, or all, kept current until the list's `stop`. */
  watchRooms(group?: string): Promise<RoomList> {
    return this.#community.roomLists.watch(group);
  }

  /** Searches those who are online. */
  findUsers(filter: UserFilter = {}): Promise<UserListing[]> {
    return this.#session.ask({ ...filter, op: "find_users" });
  }

  /** Runs `cmd_NAME` in the zone's script. */
  call<Name extends keyof Commands & string>(
    cmd: Name,
    ...args: ArgsOf<Commands[Name]>
  ): Promise<ResultOf<Commands[Name]>> {
    return this.#session.ask({ op: "call", cmd, args: args[0] });
  }

  /** Sends private chat to a user of this zone. */
  chat(userId: string, text: string): Promise<void> {
    return this.#session.perform({ op: "chat", to: userId, text });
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
    if (this.#arrival !== arrival || !arrival.isComplete) return;
    this.#arrival = undefined;
    this.#session.pauseForCaller(arrival.held);
    arrival.resolve();
  }

  #route(event: GameEvent): void {
    const room = "room" in event && typeof event.room === "string" ? this.#rooms.get(event.room) : undefined;
    switch (event.ev) {
      case "patch":
        room?.applyPatch(event.time, event.patch, event.ack);
        break;
      case "moves":
        room?.applyMoves(event.time, event.entities);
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
        const { from, to, text, at } = event;
        if (to === undefined) room?.deliverChat({ from, text });
        else this.#listeners.emit("chat", { from, to, text, ...(at !== undefined && { at }) });
        break;
      }
      case "joined":
        if (room) room.reseat(event);
        else this.#listeners.emit("joined", this.#seat(event) as Room);
        break;
      case "left":
        room?.depart({ reason: event.reason, message: event.message });
        break;
      default:
        this.#community.receive(event);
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
    this.account.begin(login);
    this.#become("connected");
    this.#listeners.emit("missed");
    for (const room of this.#rooms.values()) {
      if (!rooms.includes(room.id)) room.depart({ reason: "lost" });
    }
    // Only a resume has `rooms`. A new login has nothing to catch up with.
    const caughtUp = login.rooms && this.#community.catchUp();
    const arrival = this.#arrival;
    if (!arrival) return;
    arrival.expect(rooms);
    if (caughtUp) void arrival.include(caughtUp).then(() => this.#handOverIfComplete(arrival));
    else this.#handOverIfComplete(arrival);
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
