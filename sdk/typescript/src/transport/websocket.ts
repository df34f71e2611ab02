// The `ws` transport.

import type { Frame } from "../wire/protocol.js";
import { failure, type Carrier, type CarrierOwner, type Destination } from "./carrier.js";

export async function socketClass(): Promise<typeof WebSocket> {
  const global = (globalThis as { WebSocket?: typeof WebSocket }).WebSocket;
  return global ?? ((await import("ws")).WebSocket as unknown as typeof WebSocket);
}

export class WebSocketCarrier implements Carrier {
  readonly transport = "ws";
  readonly #socket: WebSocket;

  constructor(Socket: typeof WebSocket, { url, subprotocols }: Destination, owner: CarrierOwner) {
    const socket = (this.#socket = new Socket(url, subprotocols));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => owner.onOpen(this);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
      owner.onFrame(typeof data === "string" ? data : new Uint8Array(data), "main");
    socket.onerror = ({ error }: Event & { error?: Error }) => owner.onLost(failure(error), error);
    socket.onclose = () => owner.onLost("the connection was closed");
  }

  get subprotocol(): string {
    return this.#socket.protocol;
  }

  send(frame: Frame): void {
    if (this.#socket.readyState === this.#socket.OPEN) this.#socket.send(frame);
  }

  close(): void {
    this.#socket.close();
  }

  abandon(): void {
    this.close();
    // `ws` would keep the process alive while it waits for the other side to close too.
    (this.#socket as { terminate?: () => void }).terminate?.();
  }
}
