// One WebSocket: carries frames, and notices when it has gone silent.

import { InnkeepError } from "./error.js";
import type { Cancel, LocalClock } from "./local-clock.js";
import { DelayLine, type Network } from "./network.js";
import type { Frame } from "./wire/protocol.js";

const BEAT_MS = 1000;
const BEATS_BETWEEN_CHECKS = 2;

export interface LinkOwner {
  onOpen(): void;
  onFrame(frame: string | ArrayBuffer): void;
  /** Every few beats. If the link `isQuiet`, send something that the server answers. */
  onCheck(isQuiet: boolean): void;
  /** Called once at most, and not after `close`. */
  onLost(error: InnkeepError): void;
}

export interface Endpoint {
  Socket: typeof WebSocket;
  url: string;
  subprotocols: string[];
  timeoutSeconds: number;
  clock: LocalClock;
  network: Network;
}

export async function socketClass(): Promise<typeof WebSocket> {
  const global = (globalThis as { WebSocket?: typeof WebSocket }).WebSocket;
  return global ?? ((await import("ws")).WebSocket as unknown as typeof WebSocket);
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
  readonly #endpoint: Endpoint;
  readonly #socket: WebSocket | undefined;
  readonly #up: DelayLine;
  readonly #down: DelayLine;
  #stopBeating: Cancel;
  #owner: LinkOwner | undefined;
  #hasOpened = false;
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
    try {
      this.#socket = this.#listen(new endpoint.Socket(endpoint.url, endpoint.subprotocols));
    } catch (cause) {
      queueMicrotask(() => this.#lose("disconnected", String(cause), cause));
    }
  }

  /** The one that the server chose. */
  get subprotocol(): string | undefined {
    return this.#socket?.protocol;
  }

  send(frame: Frame): void {
    this.#up.pass(() => {
      if (this.#socket?.readyState === this.#endpoint.Socket.OPEN) this.#socket.send(frame);
    });
  }

  close(): void {
    this.#owner = undefined;
    this.#stopBeating();
    this.#up.flush();
    this.#down.clear();
    this.#socket?.close();
  }

  /** Closes a link whose other side may never answer. */
  abandon(): void {
    this.#up.clear();
    this.close();
    // `ws` would keep the process alive while it waits for the other side to close too.
    (this.#socket as { terminate?: () => void } | undefined)?.terminate?.();
  }

  #listen(socket: WebSocket): WebSocket {
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#hasOpened = true;
      this.#silentBeats = 0;
      this.#owner?.onOpen();
    };
    socket.onmessage = (event: MessageEvent<string | ArrayBuffer>) => {
      this.#arrive(() => {
        this.#silentBeats = 0;
        this.#owner?.onFrame(event.data);
      });
    };
    socket.onerror = (event: Event & { error?: Error }) => {
      // Browsers keep the cause to themselves.
      const detail = event.error?.message ? ` (${event.error.message})` : "";
      this.#arrive(() => this.#lose("disconnected", `the connection failed${detail}`, event.error));
    };
    socket.onclose = () => this.#arrive(() => this.#lose("disconnected", "the connection was closed"));
    return socket;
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
    const owner = this.#owner;
    if (!owner) return;
    this.abandon();
    owner.onLost(
      this.#hasOpened
        ? new InnkeepError(code, message, cause)
        : new InnkeepError("connection_failed", `cannot connect to ${this.#endpoint.url}: ${message}`, cause),
    );
  }
}
