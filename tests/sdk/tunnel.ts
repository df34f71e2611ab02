// A loopback TCP proxy whose connections a test can cut, stall, silence or leave half open.

import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** `up` is from the client to the server. */
export type Direction = "up" | "down";

/** How one connection breaks. The client sees it close in each case. */
export interface Fault {
  direction: Direction;
  /** How many chunks pass whole in that direction first. The first of all is the WebSocket handshake. */
  after: number;
  /** How much of the next chunk passes, from 0 to 1. */
  part: number;
  /** Whether the server's side stays open. The rest of a chunk that goes up then waits for `release`. */
  halfOpen: boolean;
}

/** What a firewall does with an HTTP request. `missing` answers 404, as a proxy or an older server would. */
export type Verdict = "pass" | "refuse" | "swallow" | "missing";

const REQUEST_LINE = /^(?:GET|POST) (\/[^ ?]*)\S* HTTP\/1\.1\r\n/;
const NOT_FOUND = "HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

interface Wire {
  near: Socket;
  far: Socket;
  /** Directions in which everything vanishes, even a close. */
  deaf: Set<Direction>;
  fault: Fault | undefined;
}

export class Tunnel {
  /** What becomes of new connections. */
  admits: "all" | "none" | "silently" = "all";
  /** Asked once for each new connection. */
  nextFault: () => Fault | undefined = () => undefined;
  /** Asked with the path of each HTTP request. */
  screen: (path: string) => Verdict = () => "pass";
  readonly paths: string[] = [];
  /** When each connection came, in milliseconds. */
  readonly arrivals: number[] = [];
  faults = 0;

  readonly #listener = createServer((near) => this.#admit(near));
  readonly #wires = new Set<Wire>();
  #held: (() => void)[] = [];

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

  /** What the present connections carry from now on is lost, one way or both. */
  silence(direction?: Direction): void {
    for (const { deaf } of this.#wires) {
      for (const each of direction ? [direction] : (["up", "down"] as const)) deaf.add(each);
    }
  }

  /** What the present connections carry waits for `release`. */
  stall(): void {
    for (const { near, far } of this.#wires) {
      for (const socket of [near, far]) this.#held.push(socket.pause().resume.bind(socket));
    }
  }

  release(): void {
    for (const go of this.#held.splice(0)) go();
  }

  /** Breaks the present connections, at both ends. */
  cut(): void {
    for (const { near, far } of this.#wires) for (const socket of [near, far]) socket.destroy();
    this.#wires.clear();
  }

  /** Cuts, and refuses new connections until `mend`. */
  block(): void {
    this.admits = "none";
    this.cut();
  }

  mend(): void {
    this.admits = "all";
  }

  close(): void {
    this.#listener.close();
    this.cut();
  }

  #admit(near: Socket): void {
    this.arrivals.push(performance.now());
    if (this.admits === "none") return void near.destroy();
    const far = connect(this.port, "127.0.0.1");
    const deaf = new Set<Direction>(this.admits === "silently" ? ["up", "down"] : []);
    const wire = { near, far, deaf, fault: this.nextFault() };
    this.#wires.add(wire);
    this.#pass(wire, "up", near, far);
    this.#pass(wire, "down", far, near);
  }

  #stops({ near, deaf }: Wire, bytes: Buffer): boolean {
    const path = REQUEST_LINE.exec(bytes.toString("latin1", 0, 512))?.[1];
    if (path === undefined) return false;
    this.paths.push(path);
    const verdict = this.screen(path);
    if (verdict === "refuse") near.destroy();
    else if (verdict === "missing") near.end(NOT_FOUND);
    else if (verdict === "swallow") deaf.add("up").add("down");
    return verdict !== "pass";
  }

  #pass(wire: Wire, direction: Direction, from: Socket, to: Socket): void {
    let chunks = 0;
    from.setNoDelay();
    from.on("error", () => from.destroy());
    from.on("close", () => wire.deaf.has(direction) || to.end());
    from.on("data", (bytes: Buffer) => {
      const { fault } = wire;
      if (wire.deaf.has(direction) || (direction === "up" && this.#stops(wire, bytes))) return;
      if (fault?.direction !== direction || chunks++ < fault.after) return void to.write(bytes);

      const length = Math.round(bytes.length * fault.part);
      to.write(bytes.subarray(0, length));
      wire.deaf.add("up").add("down");
      wire.near.end();
      if (!fault.halfOpen) wire.far.end();
      else if (direction === "up") this.#held.push(() => to.write(bytes.subarray(length)));
      this.faults += 1;
    });
  }
}
