// A room as the client drives it: keeps the view current, tells the listeners, and sends the requests.

import { RoomClock } from "./clock.js";
import { inviteRequest, type InviteOptions } from "./community/invitations.js";
import { InnkeepError } from "./error.js";
import { callSafely, Listeners, type Listener, type Unsubscribe } from "./listeners.js";
import { difference, equal, merge, reaches, snapshot, valueAt } from "./patch.js";
import type { Reach, RoomEdit, RoomEvents, VarsChange } from "./room.js";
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
import type { Request, Seat } from "./wire/protocol.js";

interface Watcher {
  path: string[];
  listener: Listener<[value: unknown, old: unknown]>;
}

/** It knows no game's types: `Client` casts it to the game's `Room`. */
export class SeatedRoom implements Stage {
  readonly id: string;
  readonly name: string;
  readonly view: View;
  readonly me: unknown;
  readonly userId: string;
  rules: Rules;
  history: PastChat[];
  patchedAt: number;
  droppedAt: number | undefined;

  readonly #clock: RoomClock;
  readonly #session: Session;
  readonly #listeners = new Listeners<RoomEvents>();
  readonly #watchers = new Set<Watcher>();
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
    this.#session = session;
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
    return this.#session.roundTripMs / 1000;
  }

  call(cmd: string, args?: unknown): Promise<unknown> {
    return this.#request({ op: "call", cmd, args, seen: this.#scene?.seen });
  }

  send(cmd: string, args?: unknown): void {
    if (this.#departure) return;
    this.#session.notify({ op: "call", room: this.id, cmd, args, seen: this.#scene?.seen });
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

  async relay(name: string, data?: unknown, { nearby }: Reach = {}): Promise<void> {
    await this.#request({ op: "relay", name, data, nearby });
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

  localSeconds(): number {
    return this.#session.clock.now() / 1000;
  }

  reckonedFrom(id: string): number | undefined {
    return this.#reckonedFrom.get(id);
  }

  sendInput(input: unknown): number | undefined {
    if (this.#departure || this.droppedAt !== undefined) return undefined;
    const seq = this.#seq + 1;
    const isSent = this.#session.input({ op: "input", room: this.id, input, seq, seen: this.#scene?.seen });
    return isSent ? (this.#seq = seq) : undefined;
  }

  /** Until `resume` or `reseat`. */
  drop(isServerDown: boolean): void {
    this.droppedAt ??= this.time;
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
    this.#clock.set(time);
    this.#change(time, difference({ ...this.view }, view as Fields), () => {
      this.#reckonedFrom.clear();
      this.#noteReckoning(this.view.entities, time);
      this.#scene?.restart();
    });
    if (!equal(rules, oldRules)) this.#listeners.emit("rules", rules);
    if (history) this.#listeners.emit("history", history);
  }

  applyPatch(time: number, patch: Patch<View>, ack: number | undefined): void {
    const entities = (patch.entities ?? {}) as EntityPatches;
    this.#clock.follow(time);
    this.#change(time, patch, () => {
      this.#noteReckoning(entities, time);
      this.#scene?.notePatch(time, entities, ack);
    });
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

  depart(departure: Departure): void {
    if (this.#departure) return;
    this.#departure = departure;
    this.#scene?.stop();
    this.#onLeft();
    this.#listeners.emit("left", departure);
  }

  /** Listeners run only once the whole patch is in the view, and `onMerged` has run. */
  #change(time: number, patch: Patch<View>, onMerged: () => void): void {
    const users = Object.keys(patch.users ?? {}).map((id) => ({ id, old: this.view.users[id] }));
    const entities = Object.keys(patch.entities ?? {}).map((id) => ({ id, old: this.view.entities[id] }));
    const watched = [...this.#watchers]
      .filter((watcher) => reaches(patch, watcher.path))
      .map((watcher) => ({ watcher, old: snapshot(valueAt(this.view, watcher.path)) }));

    merge(this.view, patch);
    this.patchedAt = time;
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
    for (const { watcher, old } of watched) {
      const value = valueAt(this.view, watcher.path);
      if (this.#watchers.has(watcher) && !equal(value, old)) callSafely(watcher.listener, value, old);
    }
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
