// The `webtransport` transport: a stream for the protocol, one for media, and datagrams.

import type { LocalClock } from "../local-clock.js";
import type { Bytes } from "../wire/protocol.js";
import type { CarrierOwner, Datagrams, Destination, Lane } from "./carrier.js";
import type { WebTransportOffer } from "./offers.js";
import { StreamCarrier } from "./stream.js";

/** Fits in the smallest packet that QUIC allows, whatever a browser claims. */
const MAX_DATAGRAM_BYTES = 1100;
/** With more than this many waiting in the browser, a datagram is lost at once rather than sent late. */
const MAX_WAITING_DATAGRAMS = 64;
const FINISH_MS = 1000;

type Writer = WritableStreamDefaultWriter<Bytes>;

/** Browsers have either `writable` or its successor. */
interface DatagramStreams {
  readable: ReadableStream<Bytes>;
  maxDatagramSize: number;
  writable?: WritableStream<Bytes>;
  createWritable?: () => WritableStream<Bytes>;
}

export function hasWebTransport(): boolean {
  return "WebTransport" in globalThis;
}

export class WebTransportCarrier extends StreamCarrier {
  readonly transport = "webtransport";
  datagrams: Datagrams | undefined;

  readonly #session: WebTransport;
  readonly #clock: LocalClock;
  readonly #writers: Partial<Record<Lane, Writer>> = {};

  constructor({ url, hashes }: WebTransportOffer, { subprotocols, clock }: Destination, owner: CarrierOwner) {
    super(subprotocols, owner);
    const serverCertificateHashes = hashes.map((value) => ({ algorithm: "sha-256", value }));
    this.#session = new WebTransport(url, hashes.length > 0 ? { serverCertificateHashes } : {});
    this.#clock = clock;
    // The main stream tells of the end, and only after a `bye` that it still holds.
    this.#session.closed.catch(ignore);
    this.dependOn(this.#run(subprotocols.length > 0, owner));
  }

  protected write(bytes: Bytes, lane: Lane): void {
    (this.#writers[lane] ?? this.#writers.main)?.write(bytes).catch(ignore);
  }

  protected finish(): void {
    this.#writers.main?.close().catch(ignore);
    // Closing the session would discard what is still on its way.
    this.#clock.after(FINISH_MS, () => this.destroy());
  }

  protected destroy(): void {
    this.#session.close();
  }

  async #run(isBinary: boolean, owner: CarrierOwner): Promise<void> {
    await this.#session.ready;
    const main = await this.#session.createBidirectionalStream();
    this.#writers.main = main.writable.getWriter();
    this.write(this.hello(), "main");
    if (isBinary) this.#openDatagrams(owner);
    this.#runMedia().catch(ignore);
    await readAll(main.readable as ReadableStream<Bytes>, (bytes) => this.receive(bytes, "main"));
    this.lose("the connection was closed");
  }

  async #runMedia(): Promise<void> {
    const streams = this.#session
      .incomingBidirectionalStreams as ReadableStream<WebTransportBidirectionalStream>;
    const { value: media } = await streams.getReader().read();
    if (!media) return;
    this.#writers.media = media.writable.getWriter();
    await readAll(media.readable as ReadableStream<Bytes>, (bytes) => this.receive(bytes, "media"));
  }

  #openDatagrams(owner: CarrierOwner): void {
    const streams = this.#session.datagrams as DatagramStreams;
    readAll(streams.readable, (datagram) => owner.onDatagram(datagram)).catch(ignore);
    const writer = (streams.createWritable?.() ?? streams.writable)?.getWriter();
    this.datagrams = writer && {
      maxBytes: Math.min(streams.maxDatagramSize, MAX_DATAGRAM_BYTES),
      send(datagram) {
        if ((writer.desiredSize ?? 0) > -MAX_WAITING_DATAGRAMS) writer.write(datagram).catch(ignore);
      },
    };
  }
}

async function readAll(stream: ReadableStream<Bytes>, take: (bytes: Bytes) => void): Promise<void> {
  const reader = stream.getReader();
  for (let chunk; !(chunk = await reader.read()).done;) take(chunk.value);
}

function ignore(): void {
  // Whatever has failed, reading the main stream fails too, and that is reported.
}
