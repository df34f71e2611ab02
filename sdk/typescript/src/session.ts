// The protocol over a channel: numbers requests, matches their replies, and hands on events in order.

import { Channel, FIRST_REQUEST_ID, type ChannelOptions } from "./channel.js";
import { InnkeepError } from "./error.js";
import type { LocalClock } from "./local-clock.js";
import type { NetworkConditions } from "./network.js";
import type { Outgoing } from "./outbox.js";
import type { Transport } from "./types.js";
import type { Codec, Counted, Frame, GameEvent, Login, Reply, Request } from "./wire/protocol.js";
import { sendable } from "./wire/sendable.js";
import { side, type HeardMedia, type Media } from "./wire/side.js";

export interface SessionOwner {
  /** At the login, and at each fresh resume. */
  onLogin(login: Login): void;
  onEvent(event: GameEvent): void;
  onMedia(media: HeardMedia): void;
  /** A request that nobody awaits has failed. */
  onError(error: InnkeepError): void;
  onDrop(error: InnkeepError): void;
  onResume(): void;
  /** Without an error if the end was asked for. */
  onEnd(error: InnkeepError | undefined): void;
}

interface Pending {
  request: Outgoing;
  accept(ok: unknown): void;
  reject(error: InnkeepError): void;
}

const utf8 = new TextEncoder();

export class Session {
  readonly clock: LocalClock;
  readonly #owner: SessionOwner;
  readonly #channel: Channel;
  readonly #codec: Codec;
  readonly #pending = new Map<number, Pending>();
  #nextId = FIRST_REQUEST_ID;
  #maxMessageBytes = Infinity;
  #ended = false;
  #highestSeq = 0;
  /** What has happened and is not yet handled: messages, and in their turn drops, resumes and the end. */
  #inbox: (() => void)[] = [];
  #paused = false;

  constructor(options: ChannelOptions, owner: SessionOwner) {
    this.clock = options.endpoint.clock;
    this.#owner = owner;
    this.#codec = options.codec;
    this.#channel = new Channel(options, {
      onLogin: (login) => this.#startAfresh(login),
      onMessage: (message) => this.#inTurn(() => this.#handle(message)),
      onMedia: (media) => this.#inTurn(() => owner.onMedia(media)),
      onDrop: (error) => this.#inTurn(() => owner.onDrop(error)),
      onResume: () => this.#inTurn(() => owner.onResume()),
      onEnd: (error) => this.#inTurn(() => this.end(error)),
    });
  }

  get ended(): boolean {
    return this.#ended;
  }

  get roundTripMs(): number {
    return this.#channel.roundTrip.ms;
  }

  get transport(): Transport {
    return this.#channel.transport;
  }

  get hasDatagrams(): boolean {
    return this.#channel.shortcuts?.hasDatagrams === true;
  }

  get maxMessageBytes(): number {
    return this.#maxMessageBytes;
  }

  /** The greatest number that an input to any room has had. */
  get highestSeq(): number {
    return this.#highestSeq;
  }

  simulate(conditions: NetworkConditions): void {
    this.#channel.simulate(conditions);
  }

  /** `read` runs as the reply is handled, and so before any later message is. */
  request<T>(fields: Request, read: (ok: unknown) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw new InnkeepError("disconnected", "this client is closed");
      const id = this.#nextId++;
      const request = this.#write({ ...fields, id });
      this.#pending.set(id, { request, accept: (ok) => resolve(read(ok)), reject });
    });
  }

  /** Resolves with the reply as it is. */
  ask<T>(fields: Request): Promise<T> {
    return this.request(fields, (ok) => ok as T);
  }

  /** For a request whose reply says only that it worked. */
  perform(fields: Request): Promise<void> {
    return this.request(fields, () => undefined);
  }

  /** For the SDK's own reads, which are safe to repeat. A refusal goes to the owner, so this never rejects. */
  async refresh(fields: Request, read: (ok: unknown) => void): Promise<void> {
    while (!this.#ended) {
      try {
        return await this.request(fields, read);
      } catch (error) {
        if (!(error instanceof InnkeepError)) throw error;
        if (this.ended) return;
        if (error.code !== "outcome_unknown") return this.#owner.onError(error);
      }
    }
  }

  /** Asks for no reply. A failure, here or at the server, goes to the owner. */
  notify(request: Request): void {
    if (!this.#ended) this.#reporting(() => this.#write(request));
  }

  /** As `notify`, but it never waits for a link, and goes in a datagram if it can. */
  notifyUnreliably(request: Request): void {
    this.#sendPerishable(request, (frame) => this.#channel.shortcuts?.sendOnce(frame));
  }

  /** As `notify`, but an input never waits for a link. Returns whether it is on its way. */
  input(request: Request & { room: string; seq: number }, wantsDatagram: boolean): boolean {
    const { room, seq } = request;
    this.#highestSeq = Math.max(this.#highestSeq, seq);
    const shortcuts = wantsDatagram ? this.#channel.shortcuts : undefined;
    return this.#sendPerishable(request, (frame) => shortcuts?.sendInput(room, seq, frame));
  }

  /** Stops repeating those that went by datagram. */
  forgetInputs(room: string): void {
    this.#channel.shortcuts?.forgetInputs(room);
  }

  /** Returns false if the frame is dropped. */
  sendMedia(media: Media): boolean {
    return this.#channel.shortcuts?.uplink.send(side.media(media)) === true;
  }

  /** For a failure that nobody awaits. */
  report(error: InnkeepError): void {
    this.#owner.onError(error);
  }

  /**
   * Holds later messages back until the code that awaits this reply has run and added its listeners.
   * What the owner has itself `held` back comes first after that.
   */
  pauseForCaller(held: (() => void)[] = []): void {
    this.#paused = true;
    // Unlike a timer, a channel is not slowed in a background tab.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      this.#paused = false;
      this.#inbox = [...held, ...this.#inbox];
      this.#drain();
    };
    port2.postMessage(null);
  }

  end(error?: InnkeepError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#channel.close();
    const why = error?.message ?? "the client was closed";
    for (const pending of this.#pending.values()) {
      pending.reject(
        pending.request.isSent
          ? new InnkeepError("outcome_unknown", `no reply came: ${why}`, error)
          : new InnkeepError("disconnected", `this was never sent: ${why}`, error),
      );
    }
    this.#pending.clear();
    this.#owner.onEnd(error);
  }

  #startAfresh(login: Login): void {
    this.#maxMessageBytes = login.limits.message_bytes;
    // Chosen now, since the requests that were still waiting are about to be sent.
    const orphans = [...this.#pending].filter(([, { request }]) => request.isSent);
    this.#inTurn(() => {
      const cause = new InnkeepError("resume_expired", "the server could not resume without a gap");
      for (const [id, pending] of orphans) {
        this.#pending.delete(id);
        pending.reject(new InnkeepError("outcome_unknown", `no reply came: ${cause.message}`, cause));
      }
      this.#owner.onLogin(login);
    });
  }

  #sendPerishable(request: Request, takeShortcut: (frame: Frame) => boolean | undefined): boolean {
    if (this.#ended || !this.#channel.isOpen) return false;
    return this.#reporting(() => {
      const outgoing = this.#encode(request, true);
      if (!takeShortcut(outgoing.frame)) this.#channel.send(outgoing);
    });
  }

  #reporting(send: () => unknown): boolean {
    try {
      send();
      return true;
    } catch (error) {
      if (!(error instanceof InnkeepError)) throw error;
      this.#owner.onError(error);
      return false;
    }
  }

  #write(fields: Request): Outgoing {
    const request = this.#encode(fields, false);
    this.#channel.send(request);
    return request;
  }

  #encode(fields: Request, isPerishable: boolean): Outgoing {
    // Any other request may be sent again on a later link, with another subprotocol.
    const frame = this.#codec.encode(sendable(fields), isPerishable ? this.#channel.subprotocol : undefined);
    const bytes = (typeof frame === "string" ? utf8.encode(frame) : frame).length;
    if (bytes > this.#maxMessageBytes) {
      const message = `this message is ${bytes} bytes, and the zone takes ${this.#maxMessageBytes} at most`;
      throw new InnkeepError("too_large", message);
    }
    return { frame, bytes, isPerishable, isSent: false };
  }

  #inTurn(step: () => void): void {
    if (this.#paused) this.#inbox.push(step);
    else if (!this.#ended) step();
  }

  #drain(): void {
    for (const step of this.#inbox.splice(0)) this.#inTurn(step);
  }

  #handle(message: Counted): void {
    if ("re" in message) this.#settle(message);
    else if (message.ev === "error") this.#owner.onError(new InnkeepError(message.code, message.message));
    else if (message.ev !== "unknown") this.#owner.onEvent(message);
  }

  #settle({ re, ok, error }: Reply): void {
    const pending = this.#pending.get(re);
    this.#pending.delete(re);
    if (error) pending?.reject(new InnkeepError(error.code, error.message));
    else pending?.accept(ok);
  }
}
