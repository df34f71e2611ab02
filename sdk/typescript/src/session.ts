// The protocol over a link: numbers requests, matches their replies, and hands on events in order.

import { InnkeepError } from "./error.js";
import type { Link, LinkOwner } from "./link.js";
import type { Codec, GameEvent, Incoming, Reply, Request } from "./wire/protocol.js";
import { sendable } from "./wire/sendable.js";

export interface SessionOwner {
  onEvent(event: GameEvent): void;
  /** A request that wanted no reply has failed. */
  onError(error: InnkeepError): void;
  /** Without an error if the end was asked for. */
  onEnd(error: InnkeepError | undefined): void;
}

interface Pending {
  accept(ok: unknown): void;
  reject(error: InnkeepError): void;
}

const utf8 = new TextEncoder();

export class Session implements LinkOwner {
  owner: SessionOwner | undefined;
  /** Known from the login on. */
  maxMessageBytes = Infinity;

  readonly #link: Link;
  readonly #codec: Codec;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #ended = false;
  /** What has arrived and is not yet handled. The loss of the link takes its turn here too. */
  #inbox: (Incoming | InnkeepError)[] = [];
  #paused = false;

  constructor(link: Link, codec: Codec) {
    this.#link = link;
    this.#codec = codec;
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** `read` runs as the reply is handled, and so before any later message is. */
  request<T>(request: Request, read: (ok: unknown) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw new InnkeepError("disconnected", "this client is closed");
      const id = ++this.#lastId;
      this.#write({ ...request, id });
      this.#pending.set(id, { accept: (ok) => resolve(read(ok)), reject });
    });
  }

  /** Asks for no reply. A failure, here or at the server, goes to the owner. */
  notify(request: Request): void {
    if (this.#ended) return;
    try {
      this.#write(request);
    } catch (error) {
      if (!(error instanceof InnkeepError)) throw error;
      this.owner?.onError(error);
    }
  }

  /** Holds later messages back until the code that awaits this reply has run and added its listeners. */
  pauseForCaller(): void {
    this.#paused = true;
    // Unlike a timer, a channel is not slowed in a background tab.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      this.#paused = false;
      this.#drain();
    };
    port2.postMessage(null);
  }

  end(error?: InnkeepError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#link.close();
    const message = `no reply came: ${error?.message ?? "the client was closed"}`;
    for (const pending of this.#pending.values()) {
      pending.reject(new InnkeepError("outcome_unknown", message, error));
    }
    this.#pending.clear();
    this.owner?.onEnd(error);
  }

  onFrame(frame: unknown): void {
    try {
      for (const message of this.#codec.decode(frame)) this.#inbox.push(message);
    } catch (cause) {
      this.#inbox.push(
        new InnkeepError("disconnected", "the server sent a frame that cannot be read", cause),
      );
    }
    this.#drain();
  }

  onQuiet(): void {
    // Any answer shows that the link is alive, so nothing waits for this one.
    this.#write({ op: "ping", id: ++this.#lastId });
  }

  onLost(error: InnkeepError): void {
    this.#inbox.push(error);
    this.#drain();
  }

  #write(request: Request): void {
    const frame = this.#codec.encode(sendable(request));
    const bytes = (typeof frame === "string" ? utf8.encode(frame) : frame).length;
    if (bytes > this.maxMessageBytes) {
      const message = `this message is ${bytes} bytes, and the zone takes ${this.maxMessageBytes} at most`;
      throw new InnkeepError("too_large", message);
    }
    this.#link.send(frame);
  }

  #drain(): void {
    let handled = 0;
    for (const message of this.#inbox) {
      if (this.#paused || this.#ended) break;
      handled += 1;
      this.#handle(message);
    }
    this.#inbox = this.#inbox.slice(handled);
  }

  #handle(message: Incoming | InnkeepError): void {
    if (message instanceof InnkeepError) this.end(message);
    else if ("re" in message) this.#settle(message);
    else if (message.ev === "bye") this.end(new InnkeepError(message.code, message.message));
    else if (message.ev === "error") this.owner?.onError(new InnkeepError(message.code, message.message));
    else this.owner?.onEvent(message);
  }

  #settle({ re, ok, error }: Reply): void {
    const pending = this.#pending.get(re);
    this.#pending.delete(re);
    if (error) pending?.reject(new InnkeepError(error.code, error.message));
    else pending?.accept(ok);
  }
}
