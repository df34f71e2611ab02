// The streams that this user publishes in one room.

import { InnkeepError } from "../error.js";
import { Emitter } from "../listeners.js";
import { clone, valueAt } from "../patch.js";
import { isCount } from "../wire/side.js";
import { isMoot, withdraw, type MediaHost } from "./host.js";
import type { FrameOptions, Publication, PublicationEvents } from "./types.js";

export class Publications {
  readonly #host: MediaHost;
  readonly #live = new Map<string, LivePublication>();
  /** By stream, the end of the newest `publish` of the game's that the server has yet to answer. */
  readonly #asked = new Map<string, Promise<void>>();

  constructor(host: MediaHost) {
    this.#host = host;
  }

  async publish(stream: string, info: object | undefined): Promise<Publication> {
    const reply = this.#host.request({ op: "publish", stream, info }, () => {
      const publication =
        this.#live.get(stream) ?? new LivePublication(this.#host, stream, () => this.#live.delete(stream));
      publication.noteGranted();
      this.#live.set(stream, publication);
      // It may be over already, and the caller has yet to listen for that.
      this.#host.session.pauseForCaller([() => this.review()]);
      return publication;
    });
    const forget = () => {
      if (this.#asked.get(stream) === answered) this.#asked.delete(stream);
    };
    const answered = reply.then(forget, forget);
    this.#asked.set(stream, answered);
    return reply;
  }

  /** Ends those that the view no longer has. */
  review(): void {
    for (const publication of this.#live.values()) publication.review();
  }

  noteDrop(): void {
    for (const publication of this.#live.values()) publication.needsKey = true;
  }

  /** The server has forgotten them. */
  renew(): void {
    for (const publication of this.#live.values()) void this.#renew(publication);
  }

  end(): void {
    for (const publication of this.#live.values()) publication.end("left");
  }

  async #renew(publication: LivePublication): Promise<void> {
    publication.noteForgotten();
    // The old `info` would replace one that the game has given meanwhile.
    while (this.#asked.has(publication.stream)) await this.#asked.get(publication.stream);
    publication.askAgain();
  }
}

class LivePublication extends Emitter<PublicationEvents> implements Publication {
  readonly stream: string;
  needsKey = false;

  readonly #host: MediaHost;
  readonly #onOver: () => void;
  #info: unknown;
  #state: "live" | "renewing" | "over" = "live";
  #hasReportedSize = false;

  constructor(host: MediaHost, stream: string, onOver: () => void) {
    super();
    this.#host = host;
    this.stream = stream;
    this.#onOver = onOver;
  }

  send(bytes: ArrayBuffer | ArrayBufferView, options: FrameOptions = {}): boolean {
    const { id: room, session, droppedAt } = this.#host;
    const data = bytesOf(bytes);
    const time = Math.round(options.time ?? session.clock.now() * 1000);
    const key = options.key !== false;
    if (!isCount(time)) throw new InnkeepError("bad_request", "a frame's `time` must be from 0 to 2^53");

    const mayGo = this.#state === "live" && droppedAt === undefined && (key || !this.needsKey);
    const isSent =
      mayGo && this.#fits(data) && session.sendMedia({ room, stream: this.stream, time, key, data });
    this.needsKey = !isSent;
    return isSent;
  }

  async stop(): Promise<void> {
    if (this.#finish()) await withdraw(this.#host, "unpublish", this.stream);
  }

  noteGranted(): void {
    if (this.#state === "over") return;
    this.#state = "live";
    this.#info = clone(this.#shown());
  }

  review(): void {
    if (this.#state === "live" && this.#shown() === undefined) this.end("unpublished");
  }

  noteForgotten(): void {
    this.#state = "renewing";
    this.needsKey = true;
  }

  askAgain(): void {
    if (this.#state !== "renewing") return;
    const granted = () => {
      this.noteGranted();
      this.review();
    };
    this.#host
      .request({ op: "publish", stream: this.stream, info: this.#info }, granted)
      .catch((error: unknown) => {
        if (!isMoot(error, this.#host)) this.end("refused", error as InnkeepError);
      });
  }

  end(...why: PublicationEvents["end"]): void {
    if (this.#finish()) this.emit("end", ...why);
  }

  /** Returns false if it was over already. */
  #finish(): boolean {
    if (this.#state === "over") return false;
    this.#state = "over";
    this.#onOver();
    return true;
  }

  /** Its `info`, as the view has it. */
  #shown(): unknown {
    return valueAt(this.#host.view, ["streams", this.stream, this.#host.userId]);
  }

  #fits({ length }: Uint8Array): boolean {
    const { session } = this.#host;
    if (length <= session.maxMessageBytes) return true;
    const message = `a frame is ${length} bytes, and the zone takes ${session.maxMessageBytes} at most`;
    if (!this.#hasReportedSize) session.report(new InnkeepError("too_large", message));
    this.#hasReportedSize = true;
    return false;
  }
}

function bytesOf(bytes: unknown): Uint8Array {
  if (bytes instanceof ArrayBuffer) return new Uint8Array(bytes);
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  throw new InnkeepError("bad_request", "a frame must be a typed array or an ArrayBuffer");
}
