// A loopback TCP proxy that a test can silence or cut.

import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export class Tunnel {
  readonly #listener = createServer((near) => this.#forward(near));
  readonly #sockets = new Set<Socket>();
  #silent = false;

  private constructor(private readonly port: number) {}

  /** Forwards to the port of `url`, on this machine. */
  static async to(url: string): Promise<Tunnel> {
    const tunnel = new Tunnel(Number(new URL(url).port));
    await once(tunnel.#listener.listen(0, "127.0.0.1"), "listening");
    return tunnel;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#listener.address() as AddressInfo).port}`;
  }

  /** From now on nothing passes either way, not even a close. */
  silence(): void {
    this.#silent = true;
  }

  /** Drops every connection and takes no more. */
  cut(): void {
    this.#listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #forward(near: Socket): void {
    const far = connect(this.port, "127.0.0.1");
    this.#pass(near, far);
    this.#pass(far, near);
  }

  #pass(from: Socket, to: Socket): void {
    this.#sockets.add(from.setNoDelay());
    from.on("data", (bytes) => this.#silent || to.write(bytes));
    from.on("close", () => this.#silent || to.end());
    from.on("error", () => from.destroy());
  }
}
