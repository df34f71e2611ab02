// One connection, on whichever transport opens: carries frames, and notices when it has gone silent.

import { InnkeepError } from "./error.js";
import type { Cancel, LocalClock } from "./local-clock.js";
import { DelayLine, type Network } from "./network.js";
import type { Carrier, Datagrams, Dialer, Lane } from "./transport/carrier.js";
import type { Transport } from "./types.js";
import type { Bytes, Frame } from "./wire/protocol.js";
import { isSide, readSide, side, type HeardMedia } from "./wire/side.js";

const BEAT_MS = 1000;
const BEATS_BETWEEN_CHECKS = 2;

export interface LinkOwner {
  onOpen(transport: Transport): void;
  onFrame(frame: Frame): void;
  onDatagram(datagram: Bytes): void;
  onMedia(media: HeardMedia): void;
  /** The server has answered a mark. */
  onMarked(number: number): void;
  /** Every few beats. If the link `isQuiet`, send something that the server answers. */
  onCheck(isQuiet: boolean): void;
  /** Called once at most, and not after `close`. */
  onLost(error: InnkeepError): void;
}

export interface Endpoint {
  dialer: Dialer;
  url: string;
  timeoutSeconds: number;
  clock: LocalClock;
  network: Network;
}

export class Link {
  readonly #endpoint: Endpoint;
  readonly #stopDialing: Cancel;
  readonly #up: DelayLine;
  readonly #down: DelayLine;
  #stopBeating: Cancel;
  #owner: LinkOwner | undefined;
  #carrier: Carrier | undefined;
  #openedAt = 0;
  #beats = 0;
  /**
   * Silence is counted in beats, not read off a clock. A background tab's timers are slowed and a busy or
   * sleeping program's stand still, so there a beat lasts longer, and a probe always has time to be answered.
   */
  #silentBeats = 0;

  constructor(endpoint: Endpoint, owner: LinkOwner) {
    this.#endpoint = endpoint;
    this.#owner = owner;
    this.#up = new DelayLine(endpoint.network, endpoint.clock);
    this.#down = new DelayLine(endpoint.network, endpoint.clock);
    this.#stopBeating = endpoint.clock.after(BEAT_MS, () => this.#beat());
    this.#stopDialing = endpoint.dialer.dial({
      onOpen: (carrier) => {
        [this.#carrier, this.#openedAt, this.#silentBeats] = [carrier, endpoint.clock.now(), 0];
        this.#owner?.onOpen(carrier.transport);
      },
      onFrame: (frame, lane) => this.#arrive(() => this.#take(frame, lane)),
      onDatagram: (datagram) => this.#passLoosely(() => this.#owner?.onDatagram(datagram)),
      onLost: (why, cause) => this.#arrive(() => this.#lose("disconnected", why, cause)),
    });
  }

  /** The one that the server chose. */
  get subprotocol(): string | undefined {
    return this.#carrier?.subprotocol;
  }

  get datagrams(): Datagrams | undefined {
    const real = this.#carrier?.datagrams;
    return (
      real && { maxBytes: real.maxBytes, send: (datagram) => this.#passLoosely(() => real.send(datagram)) }
    );
  }

  send(frame: Frame, lane: Lane = "main"): void {
    this.#up.pass(() => this.#carrier?.send(frame, lane));
  }

  close(): void {
    this.#up.flush();
    this.#release()?.close();
  }

  /** Closes a link whose other side may never answer. */
  abandon(): void {
    this.#up.clear();
    this.#release()?.abandon();
  }

  #release(): Carrier | undefined {
    const carrier = this.#carrier;
    [this.#owner, this.#carrier] = [undefined, undefined];
    this.#stopBeating();
    this.#stopDialing();
    this.#down.clear();
    return carrier;
  }

  /** Only the protocol's own frames break a silence: media and datagrams may flow past a stream that is stuck. */
  #take(frame: Frame, lane: Lane): void {
    if (!isSide(frame)) {
      this.#silentBeats = 0;
      return this.#owner?.onFrame(frame);
    }
    const heard = readSide(frame);
    if (heard?.kind === "media") this.#owner?.onMedia(heard);
    else if (heard?.kind === "mark") this.send(side.marked(heard.number), lane);
    else if (heard?.kind === "marked") this.#owner?.onMarked(heard.number);
  }

  #passLoosely(deliver: () => void): void {
    const delay = this.#endpoint.network.nextDatagramDelayMs();
    if (delay === undefined || !this.#owner) return;
    if (delay === 0) deliver();
    else this.#endpoint.clock.after(delay, () => this.#owner && deliver());
  }

  #arrive(handle: () => void): void {
    if (this.#owner) this.#down.pass(handle);
  }

  #beat(): void {
    const { timeoutSeconds, clock } = this.#endpoint;
    this.#stopBeating = clock.after(BEAT_MS, () => this.#beat());
    this.#beats += 1;
    this.#silentBeats += 1;
    if (this.#silentBeats * BEAT_MS > timeoutSeconds * 1000) {
      this.#lose("timeout", `the server has been silent for ${timeoutSeconds} seconds`);
    } else if (this.#silentBeats % BEATS_BETWEEN_CHECKS === 0) {
      this.#owner?.onCheck(true);
    } else if (this.#silentBeats === 1 && this.#beats % BEATS_BETWEEN_CHECKS === 0) {
      this.#owner?.onCheck(false);
    }
  }

  #lose(code: string, message: string, cause?: unknown): void {
    const [owner, carrier, { dialer, clock }] = [this.#owner, this.#carrier, this.#endpoint];
    if (!owner) return;
    if (carrier) dialer.noteLoss(carrier.transport, clock.now() - this.#openedAt);
    this.abandon();
    owner.onLost(
      carrier
        ? new InnkeepError(code, message, cause)
        : new InnkeepError("connection_failed", `cannot connect to ${this.#endpoint.url}: ${message}`, cause),
    );
  }
}
