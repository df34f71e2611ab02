// A room as the client drives it: keeps the view current, tells the listeners, and sends the requests.

import { RoomClock } from "./clock.js";
import { inviteRequest, type InviteOptions } from "./community/invitations.js";
import { knownOnly, withoutRepeats } from "./datagrams/news.js";
import { InnkeepError } from "./error.js";
import { Listeners, type Listener, type Unsubscribe } from "./listeners.js";
import type { MediaHost } from "./media/host.js";
import { Publications } from "./media/publications.js";
import { Subscriptions } from "./media/subscriptions.js";
import type { MediaFrame, Publication, SubscribeOptions, Subscription } from "./media/types.js";
import { difference, equal, merge, without } from "./patch.js";
import type { Delivery, Reach, RoomEdit, RoomEvents, VarsChange } from "./room.js";
import { LiveScene } from "./scene/scene.js";
import type { EntityPatches, Stage } from "./scene/stage.js";
import { movesReckoned } from "./scene/track.js";
import type { Scene, SceneOptions } from "./scene/types.js";
import type { Session } from "./session.js";
import type {
  Chat,
  Departure,
  Entity,
  Fields,
  Message,
  PastChat,
  Patch,
  Path,
  RoomInfo,
  Rules,
  View,
} from "./types.js";
import { Watchers, type WatchListener } from "./watchers.js";
import type { Request, Seat } from "./wire/protocol.js";
import type { HeardMedia } from "./wire/side.js";

/** It knows no game's types: `Client` casts it to the game's `Room`. */
export class SeatedRoom implements Stage, MediaHost {
  readonly id: string;
  readonly name: string;
  readonly view: View;
  readonly me: unknown;
  readonly userId: string;
  readonly session: Session;
  rules: Rules;
  history: PastChat[];
  patchedAt: number;
  droppedAt: number | undefined;

  readonly #clock: RoomClock;
  readonly #listeners = new Listeners<RoomEvents>();
  readonly #watchers = new Watchers();
  readonly #publications = new Publications(this);
  readonly #subscriptions = new Subscriptions(this);
  readonly #onLeft: () => void;
  /** For each dead-reckoned entity, when it was where the view has it. A scene may be made at any time. */
  readonly #reckonedFrom = new Map<string, number>();
  #scene: LiveScene | undefined;
  /**
   * Of the last input. The server counts from 0 at each seating, but this never goes back: an input that is
   * still on its way from before would make the server ignore lower numbers.
   */
  #seq: number;
  #departure: Departure | undefined;

  constructor(session: Session, seat: Seat, userId: string, onLeft: () => void) {
    this.id = seat.room;
    this.name = seat.name;
    this.view = seat.view as View;
    this.me = this.view.users[userId];
    this.session = session;
    this.#onLeft = onLeft;
    this.userId = userId;
    this.rules = seat.rules ?? { kinds: {} };
    this.history = seat.history ?? [];
    this.patchedAt = seat.time;
    this.#clock = new RoomClock(seat.time, session.clock);
    this.#seq = session.highestSeq;
    this.#noteReckoning(this.view.entities, seat.time);
  }

  get info(): RoomInfo | undefined {
    return this.view.room;
  }

  get time(): number {
    return this.#clock.now();
  }

  get serverTime(): number {
    return this.time + this.roundTrip / 2;
  }

  get roundTrip(): number {
    return this.session.roundTripMs / 1000;
  }

  get hasDatagrams(): boolean {
    return this.rules.datagrams === true && this.session.hasDatagrams;
  }

  get hasLeft(): boolean {
    return this.#departure !== undefined;
  }

  call(cmd: string, args?: unknown): Promise<unknown> {
    return this.#request({ op: "call", cmd, args, seen: this.#scene?.seen });
  }

  send(cmd: string, args?: unknown, { unreliable }: Delivery = {}): void {
    if (this.#departure) return;
    const request = { op: "call", room: this.id, cmd, args, seen: this.#scene?.seen };
    if (unreliable) this.session.notifyUnreliably(request);
    else this.session.notify(request);
  }

  input(input: unknown): void {
    this.sendInput(input);
  }

  createScene(options: SceneOptions<Entity, unknown> = {}): Scene {
    const scene = new LiveScene(this, options);
    this.#scene?.stop();
    this.#scene = scene;
    if (this.#departure) scene.stop();
    return scene;
  }

  async set({ vars, roomVars, entities }: VarsChange): Promise<void> {
    await this.#request({ op: "set", vars, room_vars: roomVars, entities });
  }

  async relay(name: string, data?: unknown, { nearby, unreliable }: Reach & Delivery = {}): Promise<void> {
    const request = { op: "relay", name, data, nearby };
    if (!unreliable) await this.#request(request);
    else if (!this.#departure) this.session.notifyUnreliably({ ...request, room: this.id, unreliable });
  }

  publish(stream: string, info?: object): Promise<Publication> {
    return this.#publications.publish(stream, info);
  }

  subscribe(
    stream: string,
    listener: Listener<[MediaFrame]>,
    options?: SubscribeOptions,
  ): Promise<Subscription> {
    return this.#subscriptions.subscribe(stream, listener, options);
  }

  async chat(text: string, { nearby }: Reach = {}): Promise<void> {
    await this.#request({ op: "chat", text, nearby });
  }

  async invite(user: string, options?: InviteOptions): Promise<string> {
    return ((await this.#request(inviteRequest(user, options))) as { invitation: string }).invitation;
  }

  async switchSeat({ spectate }: { spectate: boolean }): Promise<void> {
    await this.#request({ op: "switch_seat", spectate });
  }

  async edit({ title, password, hidden, locked, maxUsers, owner }: RoomEdit): Promise<void> {
    await this.#request({ op: "edit_room", title, password, hidden, locked, max_users: maxUsers, owner });
  }

  async removeUser(user: string, reason?: string): Promise<void> {
    await this.#request({ op: "remove_user", user, reason });
  }

  async close(): Promise<void> {
    await this.#request({ op: "close_room" });
  }

  async leave(): Promise<void> {
    if (this.#departure) return;
    this.session.forgetInputs(this.id);
    try {
      await this.session.request({ op: "leave", room: this.id }, () => this.depart({ reason: "left" }));
    } catch (error) {
      // Something else may have ended the seat meanwhile, which serves as well.
      if (!this.hasLeft) throw error;
    }
  }

  on<Name extends keyof RoomEvents>(event: Name, listener: Listener<RoomEvents[Name]>): Unsubscribe {
    return this.#listeners.add(event, listener);
  }

  onMessage(name: string, listener: Listener<[unknown, string | undefined]>): Unsubscribe {
    return this.on("message", (message) => message.name === name && listener(message.data, message.from));
  }

  watch(path: Path, listener: WatchListener): Unsubscribe {
    return this.#watchers.add(path, listener);
  }

  localSeconds(): number {
    return this.session.clock.now() / 1000;
  }

  reckonedFrom(id: string): number | undefined {
    return this.#reckonedFrom.get(id);
  }

  sendInput(input: unknown): number | undefined {
    if (this.#departure || this.droppedAt !== undefined) return undefined;
    const seq = this.#seq + 1;
    const request = { op: "input", room: this.id, input, seq, seen: this.#scene?.seen };
    return this.session.input(request, this.hasDatagrams) ? (this.#seq = seq) : undefined;
  }

  /** Until `resume` or `reseat`. */
  drop(isServerDown: boolean): void {
    this.droppedAt ??= this.time;
    this.#publications.noteDrop();
    if (isServerDown) this.#clock.stop();
  }

  resume(): void {
    this.droppedAt = undefined;
    this.#clock.resume();
    this.#scene?.noteResume();
  }

  /** Takes a whole new view as one patch, so that references and watchers carry on. */
  reseat({ time, view, rules = { kinds: {} }, history }: Seat): void {
    const oldRules = this.rules;
    this.rules = rules;
    this.history = history ?? [];
    this.droppedAt = undefined;
    this.patchedAt = time;
    this.#clock.set(time);
    this.#publications.renew();
    this.#subscriptions.renew();
    this.#change(difference({ ...this.view }, view as Fields), () => {
      this.#reckonedFrom.clear();
      this.#noteReckoning(this.view.entities, time);
      this.#scene?.restart();
    });
    if (!equal(rules, oldRules)) this.#listeners.emit("rules", rules);
    if (history) this.#listeners.emit("history", history);
  }

  applyPatch(time: number, whole: Patch<View>, ack: number | undefined): void {
    let [patch, entities] = [whole, (whole.entities ?? {}) as EntityPatches];
    if (this.rules.datagrams) {
      entities = withoutRepeats(entities, this.view, this.rules);
      patch = Object.keys(entities).length > 0 ? { ...whole, entities } : without(whole, "entities");
    }
    // A patch that datagrams have overtaken says nothing about the time.
    if (time >= this.patchedAt) this.#clock.follow((this.patchedAt = time));
    this.#change(patch, () => {
      this.#noteReckoning(entities, time);
      this.#scene?.notePatch(time, entities, ack);
    });
    if (patch.streams !== undefined) this.#publications.review();
  }

  applyMoves(time: number, moves: EntityPatches): void {
    this.applyPatch(time, { entities: knownOnly(moves, this.view) }, undefined);
  }

  changeRules(rules: Rules): void {
    this.rules = rules;
    this.#scene?.noteRules();
    this.#listeners.emit("rules", rules);
  }

  deliverMessage(message: Message): void {
    this.#listeners.emit("message", message);
  }

  deliverChat(chat: Chat): void {
    this.#listeners.emit("chat", chat);
  }

  deliverMedia(media: HeardMedia): void {
    this.#subscriptions.deliver(media);
  }

  depart(departure: Departure): void {
    if (this.#departure) return;
    this.#departure = departure;
    this.#scene?.stop();
    this.session.forgetInputs(this.id);
    this.#onLeft();
    this.#publications.end();
    this.#listeners.emit("left", departure);
  }

  request<T>(request: Request, read: (ok: unknown) => T): Promise<T> {
    // The same id may stand for a later seat in this room, which this object does not speak for.
    if (this.#departure && !this.session.ended) {
      return Promise.reject(new InnkeepError("denied", "you are no longer in this room"));
    }
    return this.session.request({ ...request, room: this.id }, read);
  }

  /** Listeners run only once the whole patch is in the view, and `onMerged` has run. */
  #change(patch: Patch<View>, onMerged: () => void): void {
    const users = Object.keys(patch.users ?? {}).map((id) => ({ id, old: this.view.users[id] }));
    const entities = Object.keys(patch.entities ?? {}).map((id) => ({ id, old: this.view.entities[id] }));
    const tellWatchers = this.#watchers.before(this.view, patch);

    merge(this.view, patch);
    onMerged();

    for (const { id, old } of users) {
      const user = this.view.users[id];
      if (user && !old) this.#listeners.emit("userJoined", id, user);
      if (old && !user) this.#listeners.emit("userLeft", id, old);
    }
    for (const { id, old } of entities) {
      const entity = this.view.entities[id];
      if (entity && old) this.#listeners.emit("entityChanged", id, entity, patch.entities?.[id] ?? {});
      else if (entity) this.#listeners.emit("entityAdded", id, entity);
      else if (old) this.#listeners.emit("entityRemoved", id, old);
    }
    tellWatchers();
    // A patch may be there only for its `ack`.
    if (Object.keys(patch).length > 0) this.#listeners.emit("change", this.view, patch);
  }

  #noteReckoning(patches: EntityPatches, time: number): void {
    for (const [id, patch] of Object.entries(patches)) {
      const kind = this.view.entities[id]?.kind;
      if (!patch || kind === undefined) this.#reckonedFrom.delete(id);
      else if (movesReckoned(patch, this.rules.kinds[kind]?.velocity)) this.#reckonedFrom.set(id, time);
    }
  }

  #request(request: Request): Promise<unknown> {
    return this.request(request, (ok) => ok);
  }
}
