// A loopback proxy for all of a server's ports, in which a scenario can break each transport by itself.

import { createSocket, type RemoteInfo, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import * as http from "node:http";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { json } from "node:stream/consumers";

import type { Server } from "../server.js";
import type { Transport } from "./puppet.js";

const LOOPBACK = "127.0.0.1";

/** `deaf`: what the client sends arrives, and what the server sends is lost. */
type State = "open" | "deaf" | "blocked";

interface Link {
  transport: Transport;
  /** Something that it carried was lost, so nothing later may reach the client. */
  hasGap: boolean;
  cut(): void;
}

export class Gate {
  /** Set it before the first client comes. */
  server!: Server;

  readonly #states: Record<Transport, State> = {
    ws: "open",
    tcp: "open",
    webtransport: "open",
    http: "open",
  };
  readonly #links = new Set<Link>();
  /** A socket towards the server for each client's port. */
  readonly #flows = new Map<number, UdpSocket>();
  readonly #web = http.createServer({ keepAliveTimeout: 0 }, (...exchange) => this.#forward(...exchange));
  readonly #tcp = createServer((near) => this.#splice("tcp", near, this.#portOf("TCP")));
  readonly #udp = createSocket("udp4", (packet, from) => this.#relay(packet, from));

  static async open(): Promise<Gate> {
    const gate = new Gate();
    gate.#web.on("upgrade", (request, near: Socket) => gate.#upgrade(request, near));
    const listeners = [
      gate.#web.listen(0, LOOPBACK),
      gate.#tcp.listen(0, LOOPBACK),
      gate.#udp.bind(0, LOOPBACK),
    ];
    await Promise.all(listeners.map((listener) => once(listener, "listening")));
    return gate;
  }

  /** A game address, whose `/transports` names the gate's own ports. */
  get url(): string {
    return `http://${LOOPBACK}:${(this.#web.address() as AddressInfo).port}`;
  }

  /** The settings with which a server itself sends TCP and WebTransport through the gate. */
  get settings(): Record<string, string> {
    return {
      INNKEEP_TCP_PUBLIC: `${LOOPBACK}:${this.#ports.tcp}`,
      INNKEEP_WEBTRANSPORT_PUBLIC: `${LOOPBACK}:${this.#ports.webtransport}`,
    };
  }

  get #ports() {
    return { tcp: (this.#tcp.address() as AddressInfo).port, webtransport: this.#udp.address().port };
  }

  /** Blocking cuts what is open. On UDP that is mere silence, which a client has to notice. */
  set(transport: Transport, state: State): void {
    this.#states[transport] = state;
    for (const link of this.#links) {
      if (link.transport === transport && (state === "blocked" || link.hasGap)) link.cut();
    }
  }

  close(): void {
    for (const link of this.#links) link.cut();
    for (const socket of [this.#web, this.#tcp, this.#udp, ...this.#flows.values()]) socket.close();
    this.#web.closeAllConnections();
  }

  /** From the server's latest banner, since a restart takes new ports. */
  #portOf(label: "Game" | "TCP" | "WebTransport"): number {
    const lines = [...this.server.output.matchAll(new RegExp(`^${label}: \\S+:(\\d+)$`, "gm"))];
    return Number(lines.at(-1)![1]);
  }

  #track(transport: Transport, ...ends: { destroy(): void }[]): Link {
    const link = {
      transport,
      hasGap: false,
      cut: () => {
        this.#links.delete(link);
        for (const end of ends) end.destroy();
      },
    };
    this.#links.add(link);
    return link;
  }

  #splice(transport: Transport, near: Socket, port: number, head = ""): void {
    if (this.#states[transport] === "blocked") return void near.destroy();
    const far = connect({ port, host: LOOPBACK, noDelay: true });
    const link = this.#track(transport, near, far);
    far.write(head);
    near.setNoDelay().pipe(far);
    near.on("error", () => link.cut());
    far.on("error", () => near.end());
    far.on("end", () => near.end());
    far.on("data", (bytes) => {
      link.hasGap ||= this.#states[transport] === "deaf";
      if (!link.hasGap) near.write(bytes);
    });
  }

  #upgrade({ url, headers }: http.IncomingMessage, near: Socket): void {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    this.#splice("ws", near, this.#portOf("Game"), `GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
  }

  #forward(request: http.IncomingMessage, response: http.ServerResponse): void {
    const { method, headers, url: path = "" } = request;
    const isPolling = path.startsWith("/transports/http");
    if (isPolling && this.#states.http === "blocked") return void response.destroy();

    const far = http.request({
      host: LOOPBACK,
      port: this.#portOf("Game"),
      method,
      path,
      headers,
      agent: false,
    });
    const link = isPolling ? this.#track("http", response, far) : undefined;
    response.on("close", () => {
      if (link) this.#links.delete(link);
      far.destroy();
    });
    far.on("error", () => response.destroy());
    far.on("response", (answer) => {
      answer.on("error", () => response.destroy());
      if (link && path.includes("/receive") && this.#states.http === "deaf") link.hasGap = true;
      else if (method === "GET" && path === "/transports")
        this.#offer(answer, response).catch(() => response.destroy());
      else answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    request.pipe(far);
  }

  async #offer(answer: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const offers = (await json(answer)) as Record<string, object>;
    for (const [name, port] of Object.entries(this.#ports)) offers[name] = { ...offers[name], port };
    const body = JSON.stringify(offers);
    response.writeHead(200, { ...answer.headers, "content-length": Buffer.byteLength(body) }).end(body);
  }

  #relay(packet: Buffer, from: RemoteInfo): void {
    if (this.#states.webtransport === "blocked") return;
    let flow = this.#flows.get(from.port);
    if (!flow) {
      flow = createSocket("udp4", (answer) => {
        if (this.#states.webtransport === "open") this.#udp.send(answer, from.port, from.address);
      });
      this.#flows.set(from.port, flow.bind(0, LOOPBACK));
    }
    flow.send(packet, this.#portOf("WebTransport"), LOOPBACK);
  }
}
