// One player's room on a virtual clock: the real client, and a model of the server that a test can steer.

import { Client } from "../../sdk/typescript/src/client.js";
import type { Entity, Member, NetworkConditions, Room, Rules, View } from "../../sdk/typescript/src/index.js";
import { Network } from "../../sdk/typescript/src/network.js";
import { difference } from "../../sdk/typescript/src/patch.js";
import type { CarrierOwner, Dialer } from "../../sdk/typescript/src/transport/carrier.js";
import { json } from "../../sdk/typescript/src/wire/json.js";
import { seeded, VirtualClock } from "./virtual-clock.js";

export const ME = "u.1";
export const SPEED = 10;
const ROOM = "r.1";
const BANK_SECONDS = 0.25;

export type Thing = Entity<{
  x: number;
  y: number;
  vx?: number;
  angle?: number;
  hp?: number;
  teleports?: number;
}>;
export type Steering = { dx: number };
type Request = { op: string; id?: number; received?: number; input: Steering; seq: number; seen?: number };

export function walk(player: Thing, { dx }: Steering, dt: number): void {
  player.x += dx * SPEED * dt;
}

export interface Setup {
  entities?: Record<string, Thing>;
  rules?: Partial<Rules>;
  network?: NetworkConditions;
}

export class Model {
  readonly clock = new VirtualClock();
  client!: Client;
  room!: Room<View<object, Member, Thing>>;
  entities: Record<string, Thing>;
  rules: Rules;
  /** Runs after the inputs of each tick. */
  onTick: (dt: number) => void = () => undefined;
  /** How long a tick really takes, as a multiple of what it should. */
  slowness = 1;
  refusesInputs = false;
  /** Every request that has arrived, and the inputs that wait for a tick. */
  readonly requests: Request[] = [];
  queue: Request[] = [];

  #told: Record<string, Thing>;
  #lastSeq = 0;
  #banked = 0;
  #link: CarrierOwner | undefined;
  #isReachable = true;
  #stalled: (() => void)[] | undefined;
  /** What a resume counts, which is nothing once the server has crashed. */
  #counts: { sent: object[]; taken: number } | undefined;
  #startedAt = 0;

  private constructor({ entities = {}, rules }: Setup) {
    this.entities = entities;
    this.rules = { tick: 0.05, kinds: {}, ...rules };
    this.#told = this.#visible();
  }

  static async start(setup: Setup = {}): Promise<Model> {
    const model = new Model(setup);
    const { clock } = model;
    const network = new Network(seeded(1));
    network.simulate(setup.network ?? {});
    const opening = Client.open({
      endpoint: { dialer: model.#dialer(), url: "ws://model", timeoutSeconds: 8, clock, network },
      codec: json,
      reconnectSeconds: Infinity,
      loginRequest: { op: "login" },
      token: undefined,
    });
    model.client = (await handedOver(clock.until(opening))) as Client;
    model.room = await handedOver(clock.until(model.client.join(ROOM)));
    model.#planTick();
    return model;
  }

  get time(): number {
    return Math.floor(this.clock.now() - this.#startedAt) / 1000;
  }

  get inputs(): Request[] {
    return this.requests.filter(({ op }) => op === "input");
  }

  entity(id: string): Thing {
    const entity = this.entities[id];
    if (!entity) throw new Error(`there is no ${id}`);
    return entity;
  }

  /** Calls `frame` at this rate, and returns what it returned each time. */
  play<T>(seconds: number, frame: () => T, framesPerSecond = 100): T[] {
    return Array.from({ length: Math.round(seconds * framesPerSecond) }, () => {
      this.clock.advance(1000 / framesPerSecond);
      return frame();
    });
  }

  changeRules(change: Partial<Rules>): void {
    this.rules = { ...this.rules, ...change };
    this.#send({ ev: "rules", room: ROOM, rules: this.rules });
  }

  /** Nothing passes either way until `mend`, and nothing is lost. */
  stall(): void {
    this.#stalled = [];
  }

  /** Breaks the link, and what was stalled on it is lost. No other can be made until `mend`. */
  cut(): void {
    const link = this.#link;
    [this.#link, this.#stalled, this.#isReachable] = [undefined, undefined, false];
    link?.onLost("it was cut");
  }

  /** As `cut`, and the room goes back to an earlier time. Only a fresh resume will work. */
  crash(lostSeconds: number): void {
    this.cut();
    this.#counts = undefined;
    this.#startedAt += lostSeconds * 1000;
  }

  mend(): void {
    const stalled = this.#stalled ?? [];
    [this.#stalled, this.#isReachable] = [undefined, true];
    for (const go of stalled) go();
  }

  #dialer(): Dialer {
    const nothing = () => undefined;
    const open = (link: CarrierOwner) => {
      if (!this.#isReachable) return link.onLost("it is unreachable");
      this.#link = link;
      const send = (frame: unknown) =>
        this.#carry(() => link === this.#link && this.#take(JSON.parse(frame as string) as Request));
      link.onOpen({ transport: "ws", subprotocol: undefined, send, close: nothing, abandon: nothing });
    };
    return { dial: (link) => this.clock.after(0, () => open(link)), noteLoss: nothing };
  }

  #carry(deliver: () => unknown): void {
    if (this.#stalled) this.#stalled.push(() => this.#carry(deliver));
    else this.clock.after(0, deliver);
  }

  #write(message: object): void {
    const [link, frame] = [this.#link, JSON.stringify(message)];
    this.#carry(() => link?.onFrame(frame, "main"));
  }

  #send(message: object): void {
    this.#counts?.sent.push(message);
    this.#write(message);
  }

  #take(request: Request): void {
    const { op, id: re } = request;
    if (op === "login" || op === "resume") return this.#greet(request);
    this.requests.push(request);
    const received = this.#counts && ++this.#counts.taken;
    if (op === "ping") this.#send({ re, ok: { received } });
    else if (op === "join") this.#send({ re, ok: this.#seat() });
    else if (op === "status") this.#send({ re, ok: { invitations: [] } });
    else if (op !== "input") this.#send({ re, ok: null });
    else if (this.refusesInputs) this.#send({ ev: "error", code: "bad_arguments", message: "no" });
    else if (request.seq > this.#lastSeq) [this.#lastSeq] = [request.seq, this.queue.push(request)];
  }

  #greet({ op, id: re, received }: Request): void {
    if (received === undefined) {
      const limits = { messages_per_second: 120, message_bytes: 4096 };
      const rooms = op === "resume" ? [ROOM] : undefined;
      this.#counts = { sent: [], taken: 0 };
      const guest = { user: { id: ME, name: "Ann" }, role: "guest", account: false };
      this.#write({ re, ok: { ...guest, resume: "token", limits, rooms } });
      if (op === "resume") this.#send({ ev: "joined", ...this.#seat() });
    } else if (this.#counts) {
      this.#write({ re, ok: { received: this.#counts.taken } });
      for (const message of this.#counts.sent.slice(received)) this.#write(message);
    } else {
      this.#write({ re, error: { code: "resume_expired", message: "crashed" } });
    }
  }

  #seat(): object {
    [this.#told, this.queue, this.#lastSeq] = [this.#visible(), [], 0];
    const view = { vars: {}, users: { [ME]: { name: "Ann" } }, entities: this.#told };
    return { room: ROOM, name: "model", view, time: this.time, rules: this.rules };
  }

  #planTick(): void {
    const dt = this.rules.tick ?? 0.05;
    this.clock.after(dt * 1000 * this.slowness, () => {
      this.#tick(this.rules.tick ?? dt);
      this.#planTick();
    });
  }

  #tick(dt: number): void {
    const inputs = this.queue.splice(0, this.#banked + 1);
    this.#banked = Math.min(this.#banked + 1 - inputs.length, Math.floor(BANK_SECONDS / dt));
    const player = Object.values(this.entities).find(({ kind, owner }) => kind === "player" && owner === ME);
    if (player) for (const { input } of inputs) walk(player, input, dt);
    this.onTick(dt);

    const visible = this.#visible();
    const [entities, ack] = [difference(this.#told, visible), inputs.at(-1)?.seq];
    this.#told = visible;
    const patch = Object.keys(entities).length > 0 ? { entities } : {};
    if (patch.entities || ack) this.#send({ ev: "patch", room: ROOM, time: this.time, patch, ack });
  }

  #visible(): Record<string, Thing> {
    const entities = structuredClone(this.entities);
    for (const entity of Object.values(entities)) {
      const unit = this.rules.kinds[entity.kind]?.precision?.x;
      if (unit) entity.x = Math.round(entity.x / unit) * unit;
    }
    return entities;
  }
}

/** Waits out the pause in which the SDK lets a caller add listeners. */
export async function handedOver<T>(promise: Promise<T>): Promise<T> {
  const result = await promise;
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  await new Promise(setImmediate);
  return result;
}

/** The differences between neighbours. */
export function strides(values: number[]): number[] {
  return values.slice(1).map((value, index) => value - (values[index] ?? NaN));
}

/** How far the farthest of the values is from `wanted`. */
export function farthest(values: number[], wanted: number): number {
  if (values.length === 0) throw new Error("there are no values");
  return Math.max(...values.map((value) => Math.abs(value - wanted)));
}
