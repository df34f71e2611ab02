// The `http` transport: one request is always waiting to read, and at most one is writing.

import type { Cancel } from "../local-clock.js";
import { joined } from "../wire/frames.js";
import type { Bytes } from "../wire/protocol.js";
import { beside } from "./address.js";
import type { CarrierOwner, Destination } from "./carrier.js";
import { StreamCarrier } from "./stream.js";

/** Half of what the server takes, and no more than a proxy is likely to. */
const MAX_BODY_BYTES = 1024 * 1024;
/** A body this small is sent even if the page is closing. Browsers allow 64 KiB of those at once. */
const KEEPALIVE_BYTES = 1024;
const FINISH_MS = 1000;
const CONNECTION_ID = /^[\w-]{1,256}$/;

export class PollingCarrier extends StreamCarrier {
  readonly transport = "http";
  readonly #destination: Destination;
  /** The requests that are under way. */
  readonly #requests = new Set<AbortController>();
  #path = "transports/http";
  #unsent: Bytes[] = [];
  #sentBytes = 0;
  #sending: Promise<void> | undefined;
  #isDestroyed = false;
  #cancelFinish: Cancel | undefined;

  constructor(destination: Destination, owner: CarrierOwner) {
    super(destination.subprotocols, owner);
    this.#destination = destination;
    this.dependOn(this.#run());
  }

  protected write(bytes: Bytes): void {
    this.#unsent.push(bytes);
    if (this.#sending) return;
    // What is written in one turn goes in one request.
    this.#sending = Promise.resolve().then(() => this.#sendAll());
    this.dependOn(this.#sending);
  }

  protected finish(): void {
    const destroy = () => this.destroy();
    this.#cancelFinish = this.#destination.clock.after(FINISH_MS, destroy);
    this.#sending?.then(destroy, destroy);
  }

  protected destroy(): void {
    this.#isDestroyed = true;
    this.#cancelFinish?.();
    for (const request of this.#requests) request.abort();
  }

  async #run(): Promise<void> {
    const hello = this.hello();
    const id = new TextDecoder().decode(await this.#post("", undefined, hello));
    if (!CONNECTION_ID.test(id)) throw new Error("the answer is not Innkeep's");
    this.#path += `/${id}`;
    this.#sentBytes = hello.length;
    for (let at = 0; !this.#isDestroyed;) {
      const bytes = await this.#post("/receive", at);
      at += bytes.length;
      this.receive(bytes, "main");
    }
  }

  async #sendAll(): Promise<void> {
    while (this.#unsent.length > 0) {
      const all = joined(this.#unsent);
      const body = all.subarray(0, MAX_BODY_BYTES);
      this.#unsent = body.length < all.length ? [all.subarray(body.length)] : [];
      try {
        await this.#post("/send", this.#sentBytes, body);
      } catch (error) {
        // The server has ended it, and its `bye` may yet come by `receive`, which then fails too.
        if (error instanceof Refused && error.status === 410) return this.#awaitEnd();
        throw error;
      }
      this.#sentBytes += body.length;
    }
    this.#sending = undefined;
  }

  #awaitEnd(): void {
    if (this.#isDestroyed) return;
    this.#cancelFinish ??= this.#destination.clock.after(FINISH_MS, () =>
      this.lose("the connection was closed"),
    );
  }

  async #post(action: string, at: number | undefined, body?: Bytes): Promise<Bytes> {
    if (this.#isDestroyed) throw new Error("it was closed");
    const url = beside(this.#destination.url, this.#path + action);
    if (at !== undefined) url.searchParams.set("at", String(at));
    const keepalive = action === "/send" && (body?.length ?? 0) <= KEEPALIVE_BYTES;
    const request = new AbortController();
    this.#requests.add(request);
    try {
      const response = await fetch(url, { method: "POST", body, keepalive, signal: request.signal });
      const bytes = new Uint8Array(await response.arrayBuffer());
      if (response.status !== (action === "/send" ? 204 : 200)) throw new Refused(response.status);
      return bytes;
    } finally {
      this.#requests.delete(request);
    }
  }
}

class Refused extends Error {
  constructor(readonly status: number) {
    super(`status ${status}`);
  }
}
