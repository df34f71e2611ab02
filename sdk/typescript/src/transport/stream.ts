// What the transports that are streams of bytes have in common: framing, the hello, heartbeats and the close.

import type { Transport } from "../types.js";
import { framed, FrameReader } from "../wire/frames.js";
import type { Bytes, Frame } from "../wire/protocol.js";
import { isSide, readSide, side } from "../wire/side.js";
import { failure, type Carrier, type CarrierOwner, type Lane } from "./carrier.js";

const utf8 = new TextDecoder();

export abstract class StreamCarrier implements Carrier {
  abstract readonly transport: Transport;
  subprotocol: string | undefined;

  readonly #owner: CarrierOwner;
  readonly #subprotocols: string[];
  readonly #readers = { main: new FrameReader(), media: new FrameReader() };
  readonly #ending = new AbortController();
  #hasOpened = false;

  constructor(subprotocols: string[], owner: CarrierOwner) {
    this.#subprotocols = subprotocols;
    this.#owner = owner;
  }

  send(frame: Frame, lane: Lane): void {
    if (!this.#isOver()) this.write(framed(frame), lane);
  }

  close(): void {
    if (this.#isOver()) return;
    this.send(side.close(), "main");
    this.#ending.abort();
    this.finish();
  }

  abandon(): void {
    this.#ending.abort();
    this.destroy();
  }

  protected abstract write(bytes: Bytes, lane: Lane): void;
  /** Ends the connection once all that was written has gone, or in a short while. */
  protected abstract finish(): void;
  protected abstract destroy(): void;

  /** The first bytes to write. */
  protected hello(): Bytes {
    return framed(side.hello(this.#subprotocols));
  }

  /** Throws if the bytes cannot be the server's. */
  protected receive(bytes: Bytes, lane: Lane): void {
    for (const frame of this.#readers[lane].read(bytes)) {
      if (this.#isOver()) return;
      if (this.#hasOpened) this.#take(frame, lane);
      else if (lane === "main") this.#open(frame);
    }
  }

  /** The connection is lost once `work` has failed. */
  protected dependOn(work: Promise<unknown>): void {
    work.catch((cause: unknown) => this.lose(failure(cause), cause));
  }

  protected lose(why: string, cause?: unknown): void {
    if (this.#isOver()) return;
    this.abandon();
    this.#owner.onLost(why, cause);
  }

  #open(frame: Bytes): void {
    const hello = readSide(frame);
    if (hello?.kind !== "hello") throw new Error("the server did not say hello");
    const { subprotocol } = hello;
    const isAgreed = subprotocol ? this.#subprotocols.includes(subprotocol) : this.#subprotocols.length === 0;
    if (!isAgreed) throw new Error("the server chose a dialect that was not offered");
    this.subprotocol = subprotocol;
    this.#hasOpened = true;
    // A browser says this by itself for a WebSocket. It frees the name of a player who has closed the tab.
    const page = globalThis as Partial<Pick<Window, "addEventListener">>;
    page.addEventListener?.("pagehide", () => this.send(side.close(), "main"), {
      signal: this.#ending.signal,
    });
    this.#owner.onOpen(this);
  }

  #take(frame: Bytes, lane: Lane): void {
    if (isSide(frame)) {
      const heard = lane === "main" ? readSide(frame) : undefined;
      if (heard?.kind === "heartbeat") this.send(side.pong(heard.number), lane);
      else this.#owner.onFrame(frame, lane);
    } else if (lane === "main") {
      this.#owner.onFrame(this.subprotocol ? frame : utf8.decode(frame), lane);
    }
  }

  #isOver(): boolean {
    return this.#ending.signal.aborted;
  }
}
