// One login's connection, in the JSON dialect: it pairs replies with requests, logs every frame, and resumes.

import { isObject, type Fields } from "../value/json";
import { preview } from "../value/spell";
import { Counts } from "./counts";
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
  rules?: unknown;
}

export type ServerEvent =
  | { ev: "patch"; room: string; patch: unknown; ack?: number }
  | { ev: "rules"; room: string; rules: unknown }
  | { ev: "message"; room?: string; name: string; data: unknown; from?: string }
  | { ev: "chat"; room?: string; to?: string; from: { id: string; name: string }; text: string }
  | ({ ev: "joined" } & Joined)
  | { ev: "left"; room: string; reason: string; message?: string }
  | { ev: "queue"; queue: string; state: string; message?: string }
  | { ev: "account"; name: string; role: string }
  | ({ ev: "error" | "bye" } & Refusal);

interface Listener {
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

function patchSummary({ ack, patch }: Fields): string {
  return typeof ack === "number" ? `ack ${ack} ${preview(patch)}` : preview(patch);
}

export class Link {
  #socket: WebSocket | undefined;
  #listening = new AbortController();
  /** By id, oldest first: raw frames may use an id twice. */
  readonly #waiting = new Map<number, Waiting[]>();
  #lastId = 0;
  #counts: Counts | undefined;

  constructor(
    private readonly log: FrameLog,
    private readonly listener: Listener,
  ) {}

  get hasLogin(): boolean {
    return this.#counts !== undefined;
  }

  /** Opens a socket, in place of any other. */
  open(): Promise<boolean> {
    this.drop();
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/playground`);
    const { signal } = (this.#listening = new AbortController());
    let hadOpened = false;
    const closed = () => {
      this.drop();
      this.listener.lost(hadOpened);
    };
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => this.#receive(String(data)), { signal });
    socket.addEventListener("close", closed, { signal });
    return new Promise((resolve) => {
      socket.addEventListener("open", () => resolve((hadOpened = true)), { signal });
      signal.addEventListener("abort", () => resolve(false));
    });
  }

  /** Exact if the server can do that, and otherwise fresh. Undefined if this socket is lost too. */
  async resume(): Promise<Reply | undefined> {
    const counts = this.#counts;
    if (!counts || !(await this.open())) return undefined;
    const { token, received, stream } = counts;
    let reply = await this.request("resume", { token, received, stream });
    if (reply.error?.code === "resume_expired") reply = await this.request("resume", { token });
    return reply.error?.code === "outcome_unknown" ? undefined : reply;
  }

  /** Ends the login at once, even one that has dropped, and closes. */
  async logOut(): Promise<void> {
    if (this.#socket?.readyState !== WebSocket.OPEN) await this.resume();
    await this.request("logout");
    this.close();
  }

  async request(op: string, fields: Fields = {}): Promise<Reply> {
    do this.#lastId++;
    while (this.#waiting.has(this.#lastId));
    return (await this.send(JSON.stringify({ op, id: this.#lastId, ...fields }))) ?? NO_REPLY;
  }

  /** Sends the text as it is. Without an id in it there is no reply to wait for. */
  send(text: string): Promise<Reply | undefined> {
    if (this.#socket?.readyState !== WebSocket.OPEN) return Promise.resolve(NO_REPLY);
    const request = parsedObject(text);
    const sentAt = performance.now();
    this.#transmit(text, request);
    const id = request?.id;
    if (!request || typeof id !== "number" || !Number.isSafeInteger(id)) return Promise.resolve(undefined);
    return new Promise((settle) => {
      this.#waiting.set(id, [...(this.#waiting.get(id) ?? []), { request, sentAt, settle }]);
    });
  }

  /** Closes the socket. Requests go on waiting, since a resume brings their replies. */
  drop(): void {
    this.#listening.abort();
    this.#socket?.close();
    this.#socket = undefined;
    this.#giveUp(({ op }) => op === "resume" || op === "login" || op === "logout");
  }

  /** The listener hears no more. */
  close(): void {
    this.drop();
    this.#counts = undefined;
    this.#giveUp(() => true);
  }

  #giveUp(isLost: (request: Fields) => boolean): void {
    for (const [id, all] of this.#waiting) {
      if (!all.some(({ request }) => isLost(request))) continue;
      this.#waiting.delete(id);
      for (const { settle } of all) settle(NO_REPLY);
    }
  }

  #transmit(text: string, request = parsedObject(text)): void {
    const kind = typeof request?.op === "string" ? request.op.slice(0, 16) : "raw";
    const unsaid = kind === "join" ? ["op", "id"] : ["op", "id", "room"];
    const summary = request ? summaryOf(request, unsaid) : preview(text);
    this.log.add({ sent: true, kind, summary, text, failed: false });
    this.listener.logged();
    if (kind !== "resume") this.#counts?.noteSent(text);
    this.#socket?.send(text);
  }

  #receive(text: string): void {
    const message = parsedObject(text) ?? {};
    if (typeof message.re === "number") {
      this.#reply(message.re, message as Reply, text);
    } else {
      if (this.#counts && message.ev !== "bye") this.#counts.received++;
      const kind = String(message.ev);
      const summary = kind === "patch" ? patchSummary(message) : summaryOf(message, ["ev", "room"]);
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
    if (this.#counts && waiting?.request.op !== "resume") this.#counts.received++;
    if (waiting && !reply.error) {
      this.#recount(waiting.request, reply.ok);
      this.listener.succeeded(waiting.request, reply.ok);
    }
    waiting?.settle({ ...reply, roundTripMs });
  }

  #recount({ op }: Fields, ok: unknown): void {
    if (op !== "login" && op !== "resume" && (op !== "register" || this.hasLogin)) return;
    const { resume, stream, received } = ok as { resume?: string; stream?: number; received: number };
    if (resume === undefined) {
      for (const text of this.#counts?.takeBack(received) ?? []) this.#transmit(text);
    } else {
      this.#counts = new Counts(resume, stream);
      if (op === "resume") this.#giveUp(() => true);
    }
  }
}
