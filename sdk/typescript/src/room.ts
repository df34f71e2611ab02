// What a game sees of its seat in a room: the live view, the events and the requests.

import type { InviteOptions } from "./community/invitations.js";
import type { Listener, Unsubscribe } from "./listeners.js";
import type { MediaFrame, Publication, SubscribeOptions, Subscription } from "./media/types.js";
import type { Scene, SceneOptions } from "./scene/types.js";
import type {
  AnyCommands,
  AnyView,
  ArgsOf,
  At,
  Chat,
  Departure,
  EntityOf,
  Fields,
  MemberOf,
  Message,
  PastChat,
  Patch,
  Path,
  ResultOf,
  RoomInfo,
  Rules,
  View,
} from "./types.js";

export interface RoomEvents<V extends AnyView = View, Messages = Fields> {
  change: [view: V, patch: Patch<V>];
  message: [message: Message<Messages>];
  chat: [chat: Chat];
  /** A fresh resume has renewed `room.history`. */
  history: [lines: PastChat[]];
  userJoined: [id: string, user: MemberOf<V>];
  userLeft: [id: string, user: MemberOf<V>];
  entityAdded: [id: string, entity: EntityOf<V>];
  entityChanged: [id: string, entity: EntityOf<V>, patch: Patch<EntityOf<V>>];
  /** It is gone, or no longer in this user's view. */
  entityRemoved: [id: string, entity: EntityOf<V>];
  rules: [rules: Rules];
  /** Always the last event, whatever ended the seat. */
  left: [departure: Departure];
}

export interface VarsChange<V extends AnyView = View> {
  vars?: Patch<MemberOf<V>["vars"]>;
  roomVars?: Patch<V["vars"]>;
  /** By id, for entities that this user owns. The script must declare each field writable. */
  entities?: Record<string, Patch<EntityOf<V>>>;
}

export interface RoomEdit {
  /** Empty for none. */
  title?: string;
  /** Empty for none. */
  password?: string;
  hidden?: boolean;
  locked?: boolean;
  maxUsers?: number;
  /** The id of the member who takes over. */
  owner?: string;
}

export interface Reach {
  /** Only for members within the room's `chat_radius`, or else its `view_radius`. */
  nearby?: boolean;
}

export interface Delivery {
  /** It goes in a datagram if it can, and may be lost or overtaken. It never waits for a link or a reply. */
  unreliable?: boolean;
}

/** A command's arguments, which may be none, and then how to send it. */
type SendArgs<Args extends unknown[]> = Args extends []
  ? [args?: undefined, delivery?: Delivery]
  : [...Args, delivery?: Delivery];

export interface Room<V extends AnyView = View, Commands = AnyCommands, Messages = Fields> {
  readonly id: string;
  readonly name: string;
  /** Changed in place as patches arrive. Do not write to it. */
  readonly view: V;
  /** One's own entry in `view.users`. */
  readonly me: MemberOf<V> & Required<Pick<MemberOf<V>, "secret">>;
  /** The room's clock in seconds. It runs on between patches, and backwards only after a resume. */
  readonly time: number;
  /** What the room's clock shows at the server now: `time` and half a round trip. */
  readonly serverTime: number;
  readonly rules: Rules;
  /** `view.room`: the title, the owner, the join code and the like. */
  readonly info: RoomInfo | undefined;
  /** With `chat_history`, the last lines from before the join, oldest first. */
  readonly history: readonly PastChat[];

  /** Runs `cmd_NAME` in the room's script. When this resolves, the view shows what it did. */
  call<Name extends keyof Commands & string>(
    cmd: Name,
    ...args: ArgsOf<Commands[Name]>
  ): Promise<ResultOf<Commands[Name]>>;
  /** As `call`, with no reply. A failure is the client's `error` event. Does nothing once one has left. */
  send<Name extends keyof Commands & string>(cmd: Name, ...args: SendArgs<ArgsOf<Commands[Name]>>): void;
  /** As `send`, for the script's `on_input`. It is dropped while the link is down. */
  input(input: object): void;
  /** Interpolates the entities, and predicts one's own. It stops any earlier scene of this room. */
  createScene<Input extends object = Fields>(options?: SceneOptions<EntityOf<V>, Input>): Scene<EntityOf<V>>;
  /** Merges patches into one's own entities and, with `client_vars`, one's own vars and the room's. */
  set(change: VarsChange<V>): Promise<void>;
  /** Sends a message to the other members. Needs `client_vars`. */
  relay<Name extends keyof Messages & string>(
    name: Name,
    data?: Messages[Name],
    options?: Reach & Delivery,
  ): Promise<void>;
  chat(text: string, reach?: Reach): Promise<void>;
  /** Starts one of the room's media streams. `info` shows in `view.streams`; asking again replaces it. */
  publish(stream: string, info?: object): Promise<Publication>;
  /** Receives a media stream, from those who publish it now or later. It replaces an earlier subscription. */
  subscribe(
    stream: string,
    listener: Listener<[frame: MediaFrame]>,
    options?: SubscribeOptions,
  ): Promise<Subscription>;
  /** Resolves with the invitation's id. */
  invite(user: string, options?: InviteOptions): Promise<string>;
  /** Changes between playing and watching. */
  switchSeat(seat: { spectate: boolean }): Promise<void>;
  /** For the owner or a moderator, as are `removeUser` and `close`. */
  edit(change: RoomEdit): Promise<void>;
  /** They need an invitation to return. */
  removeUser(user: string, reason?: string): Promise<void>;
  /** Closes the room for everyone. */
  close(): Promise<void>;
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
