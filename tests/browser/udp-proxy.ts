// A loopback UDP proxy that loses and reorders packets, by seeded chance.

import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";

import { seeded } from "../sdk/virtual-clock.js";

const HOST = "127.0.0.1";
/** Longer than a tick, so that a packet that is held back is overtaken. */
const MAX_HOLD_MS = 80;

export class UdpProxy {
  /** The shares of packets, each way, that vanish and that are held back. */
  loss = 0;
  reordering = 0;
  readonly counts = { lost: 0, held: 0 };

  readonly #near = createSocket("udp4");
  /** By the client's port. */
  readonly #fars = new Map<number, Socket>();
  readonly #random = seeded(1);
  #isClosed = false;

  static async start(): Promise<UdpProxy> {
    const proxy = new UdpProxy();
    await once(proxy.#near.bind(0, HOST), "listening");
    return proxy;
  }

  get address(): string {
    return `${HOST}:${this.#near.address().port}`;
  }

  /** Forwards to the port of `address`, on this machine. */
  forwardTo(address: string): void {
    const port = Number(address.split(":").at(-1));
    this.#near.on("message", (packet, client) => {
      const far = this.#farFor(client.port);
      this.#pass(() => far.send(packet, port, HOST));
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const socket of [this.#near, ...this.#fars.values()]) socket.close();
  }

  #farFor(clientPort: number): Socket {
    let far = this.#fars.get(clientPort);
    if (!far) {
      far = createSocket("udp4").bind(0, HOST);
      far.on("message", (packet) => this.#pass(() => this.#near.send(packet, clientPort, HOST)));
      this.#fars.set(clientPort, far);
    }
    return far;
  }

  #pass(send: () => void): void {
    if (this.#random() < this.loss) return void (this.counts.lost += 1);
    if (this.#random() >= this.reordering) return send();
    this.counts.held += 1;
    setTimeout(() => this.#isClosed || send(), this.#random() * MAX_HOLD_MS);
  }
}
