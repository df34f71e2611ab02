// The streams that this user receives in one room.

import type { InnkeepError } from "../error.js";
import { callSafely, type Listener } from "../listeners.js";
import type { HeardMedia } from "../wire/side.js";
import { isMoot, withdraw, type MediaHost } from "./host.js";
import type { MediaFrame, SubscribeOptions, Subscription } from "./types.js";

interface Wish {
  /** None once it has been stopped. */
  listener: Listener<[frame: MediaFrame]> | undefined;
  users: string[] | undefined;
}

export class Subscriptions {
  readonly #host: MediaHost;
  /** By stream, what the server has granted. */
  readonly #granted = new Map<string, Wish>();
  /** By stream, the newest that it has yet to answer. It replaces the granted one, unless it is refused. */
  readonly #asked = new Map<string, { wish: Wish; answered: Promise<unknown> }>();

  constructor(host: MediaHost) {
    this.#host = host;
  }

  async subscribe(
    stream: string,
    listener: Listener<[frame: MediaFrame]>,
    { users }: SubscribeOptions = {},
  ): Promise<Subscription> {
    const wish = { listener, users: users && [...users] };
    const reply = this.#host.request({ op: "subscribe", stream, users }, () =>
      this.#granted.set(stream, wish),
    );
    const forget = () => this.#asked.get(stream)?.wish === wish && this.#asked.delete(stream);
    this.#asked.set(stream, { wish, answered: reply.then(forget, forget) });
    await reply;
    return { stream, stop: () => this.#stop(stream, wish) };
  }

  /** Frames do not pass through the room, so the first may come before the reply. */
  deliver({ stream, from, time, key, data }: HeardMedia): void {
    const listener = this.#granted.get(stream)?.listener ?? this.#asked.get(stream)?.wish.listener;
    if (listener) callSafely(listener, { from, time, key, data });
  }

  /** The server has forgotten them. */
  renew(): void {
    for (const [stream, wish] of this.#granted) void this.#renew(stream, wish);
  }

  async #renew(stream: string, wish: Wish): Promise<void> {
    while (this.#asked.has(stream)) await this.#asked.get(stream)?.answered;
    if (this.#granted.get(stream) !== wish || !wish.listener) return;
    try {
      await this.#host.request({ op: "subscribe", stream, users: wish.users }, () => undefined);
    } catch (error) {
      if (isMoot(error, this.#host)) return;
      if (this.#granted.get(stream) === wish) this.#granted.delete(stream);
      this.#host.session.report(error as InnkeepError);
    }
  }

  async #stop(stream: string, wish: Wish): Promise<void> {
    wish.listener = undefined;
    // An `unsubscribe` would end a later subscription too.
    while (this.#asked.has(stream)) await this.#asked.get(stream)?.answered;
    if (this.#granted.get(stream) !== wish) return;
    this.#granted.delete(stream);
    await withdraw(this.#host, "unsubscribe", stream);
  }
}
