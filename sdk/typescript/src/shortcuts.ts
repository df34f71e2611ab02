// What goes round a connection's counted stream: datagrams and media. None of it outlives the connection.

import { Referee } from "./datagrams/referee.js";
import { Repeater } from "./datagrams/repeater.js";
import type { Link } from "./link.js";
import type { LocalClock } from "./local-clock.js";
import { Uplink } from "./media/uplink.js";
import type { Datagrams } from "./transport/carrier.js";
import { readDatagram } from "./wire/datagram.js";
import type { Bytes, Counted, Frame, GameEvent } from "./wire/protocol.js";

export class Shortcuts {
  readonly uplink: Uplink;
  readonly #datagrams: Datagrams | undefined;
  readonly #repeater: Repeater | undefined;
  readonly #referee = new Referee();

  constructor(link: Link, clock: LocalClock, roundTripMs: number) {
    this.uplink = new Uplink((frame) => link.send(frame, "media"), clock, roundTripMs);
    this.#datagrams = link.datagrams;
    this.#repeater = this.#datagrams && new Repeater(this.#datagrams, clock);
  }

  get hasDatagrams(): boolean {
    return this.#datagrams !== undefined;
  }

  /** Returns false if the request must go on the stream, as does `sendInput`. */
  sendOnce(frame: Frame): boolean {
    if (!this.#datagrams || typeof frame === "string" || frame.length > this.#datagrams.maxBytes)
      return false;
    this.#datagrams.send(frame);
    return true;
  }

  sendInput(room: string, seq: number, frame: Frame): boolean {
    return typeof frame !== "string" && this.#repeater?.send(room, seq, frame) === true;
  }

  forgetInputs(room: string): void {
    this.#repeater?.forget(room);
  }

  /** What a datagram has that is news, when `count` messages of the stream have been read. */
  read(bytes: Bytes, count: number): GameEvent | undefined {
    const datagram = readDatagram(bytes);
    if (datagram?.ev !== "moves") return datagram;
    return this.#referee.admits(datagram, datagram.after, count) ? datagram : undefined;
  }

  /** Sees each message of the stream, which `count` includes, and may change it. */
  noteMessage(message: Counted, count: number): void {
    if (!("re" in message) && message.ev === "patch") {
      this.#referee.amend(message.room, message.patch, count);
      if (message.ack !== undefined) this.#repeater?.acknowledge(message.room, message.ack);
    }
    this.#referee.advance(count);
  }

  close(): void {
    this.#repeater?.stop();
  }
}
