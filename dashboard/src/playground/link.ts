// One connection in the protocol's JSON dialect: it pairs replies with requests, and logs every frame.

import { isObject, type Fields } from "../value/json";
import { preview } from "../value/spell";
import type { FrameLog } from "./frames";

export interface Refusal {
  code: string;
  message: string;
}

export type Reply = ({ ok: unknown; error?: undefined } | { error: Refusal }) & { roundTripMs?: number };

export interface Joined {
  room: string;
  name: string;
  view: unknown;
}

export type ServerEvent =
  | { ev: "patch"; room: string; patch: unknown }
  | { ev: "message"; room?: string; name: string; data: unknown; from?: string }
  | { ev: "chat"; room?: string; to?: string; from: { id: string; name: string }; text: string }
  | ({ ev: "joined" } & Joined)
  | { ev: "left"; room: string; reason: string; message?: string }
  | ({ ev: "error" | "bye" } & Refusal);

interface Listener {
  opened(): void;
  /** Runs before the next frame is read, which a promise would not promise. */
  succeeded(request: Fields, ok: unknown): void;
  event(event: ServerEvent): void;
  logged(): void;
  /** The other side ended it, without a `bye`. */
  lost(hadOpened: boolean): void;
}

interface Waiting {
  request: Fields;
  sentAt: number;
  settle: (reply: Reply) => void;
}

const NO_REPLY: Reply = {
  error: { code: "outcome_unknown", message: "The connection ended before the reply came." },
};

export function parsedObject(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function summaryOf(message: Fields, without: string[]): string {
  return preview(Object.fromEntries(Object.entries(message).filter(([key]) => !without.includes(key))));
}

export class Link {
  readonly #socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/playground`);
  readonly #listening = new AbortController();
  /** By id, oldest first: raw frames may use an id twice. */
  readonly #waiting = new Map<number, Waiting[]>();
  #lastId = 0;

  constructor(
    private readonly log: FrameLog,
    private readonly listener: Listener,
  ) {
    const options = { signal: this.#listening.signal };
    let hadOpened = false;
    const opened = () => {
      hadOpened = true;
      listener.opened();
    };
    const closed = () => {
      this.close();
      listener.lost(hadOpened);
    };
    this.#socket.addEventListener("open", opened, options);
    this.#socket.addEventListener("message", ({ data }) => this.#receive(String(data)), options);
    this.#socket.addEventListener("close", closed, options);
  }

  async request(op: string, fields: Fields = {}): Promise<Reply> {
    do this.#lastId++;
    while (this.#waiting.has(this.#lastId));
    return (await this.send(JSON.stringify({ op, id: this.#lastId, ...fields }))) ?? NO_REPLY;
  }

  /** Sends the text as it is. Without an id in it there is no reply to wait for. */
  send(text: string): Promise<Reply | undefined> {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.resolve(NO_REPLY);
    const request = parsedObject(text);
    const kind = typeof request?.op === "string" ? request.op.slice(0, 16) : "raw";
    const summary = request ? summaryOf(request, ["op", "id", "room"]) : preview(text);
    this.log.add({ sent: true, kind, summary, text, failed: false });
    this.listener.logged();
    const sentAt = performance.now();
    this.#socket.send(text);
    const id = request?.id;
    if (!request || typeof id !== "number" || !Number.isSafeInteger(id)) return Promise.resolve(undefined);
    return new Promise((settle) => {
      this.#waiting.set(id, [...(this.#waiting.get(id) ?? []), { request, sentAt, settle }]);
    });
  }

  /** The listener hears no more. */
  close(): void {
    this.#listening.abort();
    this.#socket.close();
    for (const { settle } of [...this.#waiting.values()].flat()) settle(NO_REPLY);
    this.#waiting.clear();
  }

  #receive(text: string): void {
    const message = parsedObject(text) ?? {};
    if (typeof message.re === "number") {
      this.#reply(message.re, message as Reply, text);
    } else {
      const kind = String(message.ev);
      const summary = kind === "patch" ? preview(message.patch) : summaryOf(message, ["ev", "room"]);
      this.log.add({ sent: false, kind, summary, text, failed: kind === "error" || kind === "bye" });
      this.listener.event(message as ServerEvent);
    }
    this.listener.logged();
  }

  #reply(id: number, reply: Reply, text: string): void {
    const waiting = this.#waiting.get(id)?.shift();
    if (this.#waiting.get(id)?.length === 0) this.#waiting.delete(id);
    const roundTripMs = waiting && performance.now() - waiting.sentAt;
    const summary = reply.error ? `${reply.error.code}: ${reply.error.message}` : preview(reply.ok);
    const failed = reply.error !== undefined;
    this.log.add({ sent: false, kind: failed ? "error" : "ok", summary, text, failed, roundTripMs });
    if (waiting && !reply.error) this.listener.succeeded(waiting.request, reply.ok);
    waiting?.settle({ ...reply, roundTripMs });
  }
}
