// A loopback load balancer, through which a player reaches another node once theirs has gone.

import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

import type { Server } from "../server.js";

const HOST = "127.0.0.1";

export class Balancer {
  readonly #sockets = new Set<Socket>();
  readonly #listener = createServer((near) => this.#splice(near));

  /** New connections go to `target`, which can be changed. Those that are open stay where they are. */
  private constructor(public target: Server) {}

  static async open(target: Server): Promise<Balancer> {
    const balancer = new Balancer(target);
    await once(balancer.#listener.listen(0, HOST), "listening");
    return balancer;
  }

  /** A game address. */
  get url(): string {
    return `http://${HOST}:${(this.#listener.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#listener.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #splice(near: Socket): void {
    const far = connect(Number(new URL(this.target.url).port), HOST);
    near.pipe(far).pipe(near);
    near.on("error", () => far.destroy());
    far.on("error", () => near.destroy());
    this.#sockets.add(near).add(far);
  }
}
