// The real client on a virtual clock, and a model of a server that sends it moves by datagram over a bad network.

import { Client } from "../../sdk/typescript/src/client.js";
import type { Fields, Room } from "../../sdk/typescript/src/index.js";
import { Network } from "../../sdk/typescript/src/network.js";
import { difference } from "../../sdk/typescript/src/patch.js";
import type { Carrier, CarrierOwner } from "../../sdk/typescript/src/transport/carrier.js";
import { binary, packValue, unpackValues } from "../../sdk/typescript/src/wire/binary.js";
import { joined } from "../../sdk/typescript/src/wire/frames.js";
import type { Bytes } from "../../sdk/typescript/src/wire/protocol.js";
import { handedOver } from "./model.js";
import { VirtualClock } from "./virtual-clock.js";

export const TICK_MS = 50;
const ROOM = "r.1";
const REST_TICKS = 3;
const MOVE_FIELDS = ["x", "y"];

type Entities = Record<string, Fields>;

export class LossyModel {
  readonly clock = new VirtualClock();
  room!: Room;
  /** How long the next message of the stream takes, if none before it takes longer. */
  streamDelayMs: () => number = () => 0;
  /** When the next datagram arrives: never, once or several times. */
  datagramDelaysMs: () => number[] = () => [0];
  /** What the client has sent: on the stream, and in each datagram. */
  readonly requests: Fields[] = [];
  readonly datagrams: Fields[][] = [];

  #link!: CarrierOwner;
  #sent: unknown[] = [];
  #streamFreeAt = 0;
  #told: Entities;
  /** The moves that the stream has not carried yet. */
  readonly #owed = new Map<string, { fields: Fields; idleTicks: number }>();
  #patchedAtMs = 0;

  private constructor(readonly entities: Entities) {
    this.#told = structuredClone(entities);
  }

  static async start(entities: Entities): Promise<LossyModel> {
    const model = new LossyModel(entities);
    const { clock } = model;
    const dialer = {
      dial: (link: CarrierOwner) => clock.after(0, () => model.#open(link)),
      noteLoss: () => undefined,
    };
    const opening = Client.open({
      endpoint: { dialer, url: "ws://model", timeoutSeconds: 60, clock, network: new Network() },
      codec: binary,
      reconnectSeconds: Infinity,
      loginRequest: { op: "login" },
      token: undefined,
    });
    const client = await handedOver(clock.until(opening));
    model.room = await handedOver(clock.until(client.join(ROOM)));
    return model;
  }

  /** Sends what has changed in `entities`, as the end of a tick does. */
  flush(ack?: number): void {
    const changes = difference(this.#told, this.entities) as Record<string, Fields | null>;
    const [kept, moves]: [Fields, Fields] = [{}, {}];
    for (const [id, change] of Object.entries(changes)) {
      const fields = change && { ...this.#owed.get(id)?.fields, ...change };
      const isMove =
        fields && id in this.#told && Object.keys(fields).every((it) => MOVE_FIELDS.includes(it));
      this.#owed.delete(id);
      if (isMove) this.#owed.set(id, { fields, idleTicks: 0 });
      (isMove ? moves : kept)[id] = fields;
    }
    this.#told = structuredClone(this.entities);
    if (ack !== undefined || Object.keys(changes).length > 0) this.#patchedAtMs = this.clock.now();
    if (ack !== undefined || Object.keys(kept).length > 0) this.#send(this.#patch(kept, ack));
    // One to a datagram, so that a tick's moves can be lost in part.
    for (const [id, fields] of Object.entries(moves))
      this.sendDatagram(this.#sent.length, this.#patch({ [id]: fields }));
    this.#settle(REST_TICKS);
  }

  sendDatagram(after: number | null, message: unknown): void {
    const [link, datagram] = [this.#link, joined([packValue(after), packValue(message)])];
    for (const ms of this.datagramDelaysMs()) this.clock.after(ms, () => link.onDatagram(datagram));
  }

  deliver(datagram: Bytes): void {
    this.#link.onDatagram(datagram);
  }

  /** Breaks the link. The client resumes by itself. */
  cut(): void {
    this.#link.onLost("it was cut");
    this.#settle(0);
  }

  #settle(idleTicks: number): void {
    const resting = [...this.#owed].filter(([, owed]) => owed.idleTicks++ >= idleTicks);
    for (const [id] of resting) this.#owed.delete(id);
    if (resting.length > 0)
      this.#send(this.#patch(Object.fromEntries(resting.map(([id, it]) => [id, it.fields]))));
  }

  #patch(entities: Fields, ack?: number): unknown {
    return [1, ROOM, this.#patchedAtMs, { entities }, ...(ack === undefined ? [] : [ack])];
  }

  #open(link: CarrierOwner): void {
    const read = (bytes: Bytes) => unpackValues(bytes) as Fields[];
    const carrier: Carrier = {
      transport: "webtransport",
      subprotocol: "innkeep.v1",
      datagrams: { maxBytes: 1100, send: (datagram) => this.datagrams.push(read(datagram)) },
      send: (frame) => read(frame as Bytes).forEach((request) => this.#take(request)),
      close: () => undefined,
      abandon: () => undefined,
    };
    this.#link = link;
    link.onOpen(carrier);
  }

  #take(request: Fields): void {
    const { op, id } = request;
    if (op === "login") {
      const limits = { messages_per_second: 120, message_bytes: 4096 };
      return this.#write([
        0,
        id,
        { user: { id: "u.1", name: "Ann" }, role: "guest", resume: "token", limits },
      ]);
    }
    if (op === "resume") {
      this.#write([0, id, { received: this.requests.length }]);
      return this.#sent.slice(request.received as number).forEach((message) => this.#write(message));
    }
    const received = this.requests.push(request);
    const view = { vars: {}, users: {}, entities: this.#told };
    const rules = { tick: TICK_MS / 1000, datagrams: true, kinds: {} };
    if (op === "join") this.#send([0, id, { room: ROOM, view, rules, time: this.clock.now() / 1000 }]);
    else if (id !== undefined) this.#send([0, id, { received }]);
  }

  #send(message: unknown): void {
    this.#sent.push(structuredClone(message));
    this.#write(message);
  }

  #write(message: unknown): void {
    const [link, frame, now] = [this.#link, packValue(message), this.clock.now()];
    this.#streamFreeAt = Math.max(this.#streamFreeAt, now + this.streamDelayMs());
    this.clock.after(this.#streamFreeAt - now, () => link.onFrame(frame, "main"));
  }
}
