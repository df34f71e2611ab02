// One WebSocket: carries frames, and notices when it has gone silent.

import { InnkeepError } from "./error.js";

const BEAT_MS = 1000;
const BEATS_BETWEEN_PROBES = 2;

export interface LinkOwner {
  onFrame(frame: unknown): void;
  /** Nothing has come for a while: send something that the server answers. */
  onQuiet(): void;
  /** Called once at most, and not after `close`. */
  onLost(error: InnkeepError): void;
}

/** Takes an http, https, ws or wss address, with or without the final `/ws`. */
export function socketUrl(address: string | URL | undefined): string {
  const page = (globalThis as { location?: Location }).location?.href;
  if (address === undefined && page === undefined) {
    throw new InnkeepError("connection_failed", "outside a web page, `connect` needs a `url`");
  }
  const wanted = "is not an http, https, ws or wss URL";
  let url;
  try {
    url = new URL(address ?? "/", page);
  } catch (cause) {
    throw new InnkeepError("connection_failed", `${String(address)} ${wanted}`, cause);
  }
  if (!/^(http|ws)s?:$/.test(url.protocol))
    throw new InnkeepError("connection_failed", `${url.href} ${wanted}`);
  url.protocol = url.protocol.replace("http", "ws");
  url.pathname = url.pathname.replace(/(\/ws)?\/?$/, "/ws");
  url.hash = "";
  return url.href;
}

export class Link {
  readonly #socket: WebSocket;
  readonly #heartbeat: ReturnType<typeof setInterval>;
  #owner: LinkOwner | undefined;
  /**
   * Silence is counted in beats, not read off a clock. A background tab's timers are slowed and a busy or
   * sleeping program's stand still, so there a beat lasts longer, and a probe always has time to be answered.
   */
  #silentBeats = 0;

  /** Once the socket is open, and before any frame can arrive, resolves with the owner that `own` makes. */
  static async open<Owner extends LinkOwner>(
    url: string,
    subprotocols: string[],
    timeoutSeconds: number,
    own: (link: Link) => Owner,
  ): Promise<Owner> {
    const socket = await newSocket(url, subprotocols);
    return new Promise((resolve, reject) => {
      const link = new Link(socket, timeoutSeconds);
      link.#owner = {
        onFrame: () => undefined,
        onQuiet: () => undefined,
        onLost: (error) => {
          reject(
            new InnkeepError("connection_failed", `cannot connect to ${url}: ${error.message}`, error.cause),
          );
        },
      };
      socket.onopen = () => {
        link.#silentBeats = 0;
        const owner = own(link);
        link.#owner = owner;
        resolve(owner);
      };
    });
  }

  private constructor(socket: WebSocket, timeoutSeconds: number) {
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onmessage = (event) => {
      this.#silentBeats = 0;
      this.#owner?.onFrame(event.data);
    };
    socket.onerror = (event: Event & { error?: Error }) => {
      // Browsers keep the cause to themselves.
      const detail = event.error?.message ? ` (${event.error.message})` : "";
      this.#lose(new InnkeepError("disconnected", `the connection failed${detail}`, event.error));
    };
    socket.onclose = () => this.#lose(new InnkeepError("disconnected", "the connection was closed"));
    this.#heartbeat = setInterval(() => this.#beat(timeoutSeconds), BEAT_MS);
  }

  send(frame: string | Uint8Array<ArrayBuffer>): void {
    if (this.#socket.readyState === this.#socket.OPEN) this.#socket.send(frame);
  }

  close(): void {
    this.#owner = undefined;
    clearInterval(this.#heartbeat);
    this.#socket.close();
  }

  #beat(timeoutSeconds: number): void {
    this.#silentBeats += 1;
    if (this.#silentBeats * BEAT_MS > timeoutSeconds * 1000) {
      this.#lose(new InnkeepError("timeout", `the server has been silent for ${timeoutSeconds} seconds`));
    } else if (this.#silentBeats % BEATS_BETWEEN_PROBES === 0) {
      this.#owner?.onQuiet();
    }
  }

  #lose(error: InnkeepError): void {
    const owner = this.#owner;
    if (!owner) return;
    this.close();
    // `ws` would keep the process alive while it waits for the other side to close too.
    (this.#socket as { terminate?: () => void }).terminate?.();
    owner.onLost(error);
  }
}

async function newSocket(url: string, subprotocols: string[]): Promise<WebSocket> {
  const Socket =
    (globalThis as { WebSocket?: typeof WebSocket }).WebSocket ??
    ((await import("ws")).WebSocket as unknown as typeof WebSocket);
  try {
    return new Socket(url, subprotocols);
  } catch (cause) {
    throw new InnkeepError("connection_failed", `cannot connect to ${url}: ${String(cause)}`, cause);
  }
}
